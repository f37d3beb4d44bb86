/* A stream socket, by Berkeley's interface or by Winsock. */
#ifndef FLOW_ATTACH_SOCKETS_H
#define FLOW_ATTACH_SOCKETS_H

#include <stdbool.h>
#include <stddef.h>

/* Winsock's handles fit an int too. A failure is negative, and flow_socket_problem() names it. */
int flow_socket_connect_to_loopback(unsigned port);
void flow_socket_close(int handle);
/* Turns off the delay of small writes, and readies the socket for the calls below. */
void flow_socket_prepare(int handle);

/* Whether it became readable, or writable, in that time: 1 or 0, or a failure. */
int flow_socket_wait(int handle, bool to_write, int milliseconds);
/* Neither waits, or raises a signal. They return a count of bytes, or a failure. */
ptrdiff_t flow_socket_receive(int handle, char *bytes, size_t size);
ptrdiff_t flow_socket_send(int handle, const char *bytes, size_t size);

/* Of this thread's last failure. */
bool flow_socket_should_retry(void);
const char *flow_socket_problem(void);

#endif
