#include "lines.h"

#include "sockets.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_LINE = 1 << 28, PIECE = 1 << 16, PATIENCE_MS = 10000 };

flow_lines flow_lines_on(int socket) {
    flow_socket_prepare(socket);
    return (flow_lines){.socket = socket};
}

void flow_lines_free(flow_lines *lines) { free(lines->bytes); }

static const char *take_line(flow_lines *lines) {
    char *end = lines->searched < lines->end
                    ? memchr(lines->bytes + lines->searched, '\n', lines->end - lines->searched)
                    : NULL;
    lines->searched = end ? (size_t)(end - lines->bytes) + 1 : lines->end;
    if (!end) return NULL;
    const char *line = lines->bytes + lines->start;
    *end = 0;
    lines->start = lines->searched;
    return line;
}

static bool make_room(flow_lines *lines) {
    if (lines->start) memmove(lines->bytes, lines->bytes + lines->start, lines->end - lines->start);
    lines->searched = lines->end -= lines->start;
    lines->start = 0;
    if (lines->capacity - lines->end >= PIECE) return true;
    size_t capacity = 2 * lines->end + PIECE;
    char *bytes = lines->end < LONGEST_LINE ? realloc(lines->bytes, capacity) : NULL;
    if (!bytes) return false;
    lines->bytes = bytes;
    lines->capacity = capacity;
    return true;
}

bool flow_lines_receive(flow_lines *lines, double seconds, const char **line) {
    while (!(*line = take_line(lines))) {
        int ready = flow_socket_wait(lines->socket, false, (int)(seconds * 1000 + 0.999));
        if (ready <= 0) return !ready || flow_socket_should_retry();
        if (!make_room(lines)) return false;
        ptrdiff_t size = flow_socket_receive(lines->socket, lines->bytes + lines->end,
                                             lines->capacity - lines->end);
        if (size <= 0) return size && flow_socket_should_retry();
        lines->end += (size_t)size;
    }
    return true;
}

static bool send_all(int socket, const char *bytes, size_t size) {
    while (size) {
        if (!flow_socket_wait(socket, true, PATIENCE_MS)) return false;
        ptrdiff_t sent = flow_socket_send(socket, bytes, size);
        if (sent < 0 && !flow_socket_should_retry()) return false;
        if (sent < 0) continue;
        bytes += sent;
        size -= (size_t)sent;
    }
    return true;
}

bool flow_lines_send(const flow_lines *lines, const char *line, size_t size) {
    return send_all(lines->socket, line, size) && send_all(lines->socket, "\n", 1);
}

static bool receive(void *lines, double seconds, const char **line) {
    return flow_lines_receive(lines, seconds, line);
}

static bool send_line(void *lines, const char *line, size_t size) {
    return flow_lines_send(lines, line, size);
}

flow_debug_link flow_lines_link(flow_lines *lines) {
    return (flow_debug_link){.receive = receive, .send = send_line, .user = lines};
}
