/* Attaching a running game to flowedit (docs/debugging.md). Link with -lflow_attach -lflow. */
#ifndef FLOW_ATTACH_H
#define FLOW_ATTACH_H

#include "flow/debug.h"

/* IDLE. Connects to the editor at the address that it printed, or with NULL at the one in the
 * environment variable FLOW_EDITOR, and calls flow_debug_attach(). `name` is for the editor to
 * show, and may be NULL. After a failure, as when there is no address, the game runs as it would
 * have. */
FLOW_LINKAGE flow_status flow_attach(flow_scene *scene, const char *address, const char *name,
                                     flow_error *error);

#endif
