#define _DEFAULT_SOURCE
#define _DARWIN_C_SOURCE
#include "sockets.h"

#ifdef _WIN32
#include <winsock2.h>
#else
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#endif

static struct sockaddr_in loopback(unsigned port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((unsigned short)port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return address;
}

#ifdef _WIN32

enum { MOST_AT_ONCE = 1 << 30 };

int flow_socket_connect_to_loopback(unsigned port) {
    WSADATA about;
    if (WSAStartup(MAKEWORD(2, 2), &about)) return -1;
    int handle = (int)WSASocketW(AF_INET, SOCK_STREAM, 0, NULL, 0, WSA_FLAG_NO_HANDLE_INHERIT);
    struct sockaddr_in address = loopback(port);
    if (handle >= 0 && !connect((SOCKET)handle, (struct sockaddr *)&address, sizeof address))
        return handle;
    int failure = WSAGetLastError();
    flow_socket_close(handle);
    WSASetLastError(failure);
    return -1;
}

void flow_socket_close(int handle) {
    closesocket((SOCKET)handle);
    WSACleanup();
}

void flow_socket_prepare(int handle) {
    setsockopt((SOCKET)handle, IPPROTO_TCP, TCP_NODELAY, (const char *)&(BOOL){TRUE}, sizeof(BOOL));
    ioctlsocket((SOCKET)handle, (long)FIONBIO, &(u_long){1});
}

int flow_socket_wait(int handle, bool to_write, int milliseconds) {
    return WSAPoll(&(WSAPOLLFD){(SOCKET)handle, to_write ? POLLOUT : POLLIN, 0}, 1, milliseconds);
}

ptrdiff_t flow_socket_receive(int handle, char *bytes, size_t size) {
    return recv((SOCKET)handle, bytes, size < MOST_AT_ONCE ? (int)size : MOST_AT_ONCE, 0);
}

ptrdiff_t flow_socket_send(int handle, const char *bytes, size_t size) {
    return send((SOCKET)handle, bytes, size < MOST_AT_ONCE ? (int)size : MOST_AT_ONCE, 0);
}

bool flow_socket_should_retry(void) { return WSAGetLastError() == WSAEWOULDBLOCK; }

const char *flow_socket_problem(void) {
    return WSAGetLastError() == WSAECONNREFUSED ? "Connection refused" : "Windows gave no socket";
}

#else

/* macOS lacks this flag, and older ones the next. */
#ifndef SOCK_CLOEXEC
#define SOCK_CLOEXEC 0
#endif
#ifndef MSG_NOSIGNAL
#define MSG_NOSIGNAL 0
#endif

int flow_socket_connect_to_loopback(unsigned port) {
    int handle = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (handle < 0) return handle;
    fcntl(handle, F_SETFD, FD_CLOEXEC);
    struct sockaddr_in address = loopback(port);
    if (!connect(handle, (const struct sockaddr *)&address, sizeof address)) return handle;
    int failure = errno;
    close(handle);
    errno = failure;
    return -1;
}

void flow_socket_close(int handle) { close(handle); }

void flow_socket_prepare(int handle) {
    setsockopt(handle, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
#ifdef __APPLE__
    /* There, send() disregards MSG_DONTWAIT. */
    fcntl(handle, F_SETFL, O_NONBLOCK);
    setsockopt(handle, SOL_SOCKET, SO_NOSIGPIPE, &(int){1}, sizeof(int));
#endif
}

int flow_socket_wait(int handle, bool to_write, int milliseconds) {
    return poll(&(struct pollfd){handle, to_write ? POLLOUT : POLLIN, 0}, 1, milliseconds);
}

ptrdiff_t flow_socket_receive(int handle, char *bytes, size_t size) {
    return recv(handle, bytes, size, MSG_DONTWAIT);
}

ptrdiff_t flow_socket_send(int handle, const char *bytes, size_t size) {
    return send(handle, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
}

bool flow_socket_should_retry(void) { return errno == EINTR || errno == EAGAIN; }
const char *flow_socket_problem(void) { return strerror(errno); }

#endif
