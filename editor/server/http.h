/* Listening, and deciding which requests may pass. */
#ifndef FLOWEDIT_HTTP_H
#define FLOWEDIT_HTTP_H

#include "server.h"

/* Listens on loopback, at a free port if `port` is 0, and sets the server's port. NULL on failure.
 */
struct MHD_Daemon *http_start(server *s, uint16_t port);
/* End the sessions first. */
void http_stop(struct MHD_Daemon *daemon);

#endif
