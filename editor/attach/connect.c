#include "connect.h"

#include "lines.h"
#include "sockets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATIENCE_SECONDS = 5, TOKEN_LENGTH = 32, MOST_HEADERS = 64 };

static flow_status refuse(flow_error *error, flow_status status, const char *problem,
                          const char *cause) {
    *error = (flow_error){.status = status};
    snprintf(error->message, sizeof error->message, "%s%s%s", problem, *cause ? ": " : "", cause);
    return status;
}

/* The editor can replace a game's graphs, so no address but loopback is taken. */
static bool read_address(const char *address, unsigned long *port, const char **token) {
    static const char start[] = "http://127.0.0.1:", middle[] = "/#token=", spaces[] = " \t\r\n";
    address += strspn(address, spaces);
    if (strncmp(address, start, strlen(start)) != 0) return false;
    char *end;
    *port = strtoul(address + strlen(start), &end, 10);
    if (!*port || *port > UINT16_MAX || strncmp(end, middle, strlen(middle)) != 0) return false;
    *token = end + strlen(middle);
    return strspn(*token, "0123456789abcdef") == TOKEN_LENGTH &&
           !(*token)[TOKEN_LENGTH + strspn(*token + TOKEN_LENGTH, spaces)];
}

static flow_status shake_hands(flow_lines *lines, unsigned long port, const char *token,
                               flow_error *error) {
    int socket = flow_socket_connect_to_loopback((unsigned)port);
    if (socket < 0)
        return refuse(error, FLOW_ERROR_FILE, "cannot reach the editor", flow_socket_problem());
    *lines = flow_lines_on(socket);
    char request[256];
    int size =
        snprintf(request, sizeof request,
                 "GET /api/attach HTTP/1.1\r\nHost: 127.0.0.1:%lu\r\nAuthorization: Bearer %.*s\r\n"
                 "Connection: Upgrade\r\nUpgrade: flow-debug\r\n\r",
                 port, TOKEN_LENGTH, token);
    const char *line = NULL;
    bool heard = flow_lines_send(lines, request, (size_t)size) &&
                 flow_lines_receive(lines, PATIENCE_SECONDS, &line) && line;
    if (heard && strncmp(line, "HTTP/1.1 101", strlen("HTTP/1.1 101")) != 0)
        return refuse(error, FLOW_ERROR_ARGUMENT,
                      "the editor refused the token: each start of it prints a new address", "");
    for (int i = 0; heard && strcmp(line, "\r") != 0; i++)
        heard = i < MOST_HEADERS && flow_lines_receive(lines, PATIENCE_SECONDS, &line) && line;
    return heard ? FLOW_OK : refuse(error, FLOW_ERROR_FILE, "the editor does not answer", "");
}

static void disconnect(void *user) {
    flow_lines *lines = user;
    if (lines->socket >= 0) flow_socket_close(lines->socket);
    flow_lines_free(lines);
    free(lines);
}

flow_status flow_connect(const char *address, flow_debug_link *link, flow_error *error) {
    unsigned long port = 0;
    const char *token = NULL;
    if (!address) address = getenv("FLOW_EDITOR");
    if (!address || !*address)
        return refuse(error, FLOW_ERROR_UNKNOWN, "no address is given, and FLOW_EDITOR is not set",
                      "");
    if (!read_address(address, &port, &token))
        return refuse(error, FLOW_ERROR_ARGUMENT,
                      "the address must be the whole of what flowedit printed",
                      "http://127.0.0.1:PORT/#token=TOKEN");
    flow_lines *lines = malloc(sizeof *lines);
    if (!lines) return refuse(error, FLOW_ERROR_MEMORY, "out of memory", "");
    *lines = (flow_lines){.socket = -1};
    if (shake_hands(lines, port, token, error) != FLOW_OK) {
        disconnect(lines);
        return error->status;
    }
    *link = flow_lines_link(lines);
    link->close = disconnect;
    return FLOW_OK;
}
