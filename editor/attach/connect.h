/* Connecting to flowedit. This needs nothing of libflow but its types. */
#ifndef FLOW_ATTACH_CONNECT_H
#define FLOW_ATTACH_CONNECT_H

#include "flow/debug.h"

/* `address` may be NULL, for the one in FLOW_EDITOR. `error` may not. */
flow_status flow_connect(const char *address, flow_debug_link *link, flow_error *error);

#endif
