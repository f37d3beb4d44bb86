/* Lines of text over a socket, as both ends of a debugger's link speak them. One thread may send
 * while another receives. */
#ifndef FLOW_ATTACH_LINES_H
#define FLOW_ATTACH_LINES_H

#include "flow/debug.h"

typedef struct flow_lines {
    int socket;
    char *bytes;
    size_t start, searched, end, capacity; /* the next line begins at `start` */
} flow_lines;

flow_lines flow_lines_on(int socket);
/* Leaves the socket open. */
void flow_lines_free(flow_lines *lines);
/* As flow_debug_link's. Sending fails if the other end takes nothing for ten seconds. */
bool flow_lines_receive(flow_lines *lines, double seconds, const char **line);
bool flow_lines_send(const flow_lines *lines, const char *line, size_t size);
/* A link with no `close`. */
flow_debug_link flow_lines_link(flow_lines *lines);

#endif
