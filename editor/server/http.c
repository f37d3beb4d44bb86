#include "http.h"

#include "debugging.h"
#include "describing.h"
#include "files.h"
#include "page.h"

#include <arpa/inet.h>
#include <microhttpd.h>
#include <stdio.h>
#include <string.h>

enum { MAX_CONNECTIONS = 64, IDLE_SECONDS = 60 };

static const struct route {
    const char *method, *url;
    reply (*answer)(const request *r);
} routes[] = {
    {"GET", "/api/files", list_files},       {"GET", "/api/file", get_file},
    {"PUT", "/api/file", put_file},          {"POST", "/api/move", move_file},
    {"GET", "/api/catalog", get_catalog},    {"POST", "/api/check", check_draft},
    {"POST", "/api/offers", offer_nodes},    {"POST", "/api/complete", complete_name},
    {"POST", "/api/rename", plan_rename},    {"GET", "/api/sessions", list_sessions},
    {"POST", "/api/play", play_draft},       {"POST", "/api/session", ask_session},
    {"DELETE", "/api/session", end_session},
};

static const char *header(struct MHD_Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* NULL if it is missing, or has a NUL inside. */
static const char *argument(struct MHD_Connection *connection, const char *name) {
    const char *value = NULL;
    size_t size = 0;
    MHD_lookup_connection_value_n(connection, MHD_GET_ARGUMENT_KIND, name, strlen(name), &value,
                                  &size);
    return value && strlen(value) == size ? value : NULL;
}

static enum MHD_Result queue(struct MHD_Connection *connection, unsigned status,
                             struct MHD_Response *response) {
    if (!response) return MHD_NO;
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, reply made) {
    const char *const headers[][2] = {
        {"Content-Type", made.type ? made.type : "application/json"},
        {"Content-Security-Policy",
         "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; object-src "
         "'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "same-origin"},
        {"Cache-Control", "no-store"},
        {"ETag", made.etag}};
    struct MHD_Response *response =
        MHD_create_response_from_buffer(made.size, made.body, MHD_RESPMEM_MUST_FREE);
    if (!response) free(made.body);
    for (size_t i = 0; response && i < sizeof headers / sizeof *headers; i++)
        if (*headers[i][1]) MHD_add_response_header(response, headers[i][0], headers[i][1]);
    return queue(connection, made.status, response);
}

/* ---- Who may ask ---------------------------------------------------------------------------- */

static const char *after(const char *text, const char *start) {
    return text && !strncmp(text, start, strlen(start)) ? text + strlen(start) : NULL;
}

/* Takes the same time wherever they differ. */
static bool is_secret(const char *given, const secret *wanted) {
    if (!given || strlen(given) != strlen(wanted->text)) return false;
    unsigned difference = 0;
    for (size_t i = 0; wanted->text[i]; i++)
        difference |= (unsigned char)(given[i] ^ wanted->text[i]);
    return !difference;
}

/* Another site can point a name of its own at loopback, but cannot send either of these. */
static bool is_own_host(const server *s, const char *host) {
    char port[16];
    snprintf(port, sizeof port, ":%u", (unsigned)s->port);
    const char *rest =
        after(host, "127.0.0.1") ? after(host, "127.0.0.1") : after(host, "localhost");
    return rest && !strcmp(rest, port);
}

/* All of this is known before any of a body is read. */
static reply admit(const server *s, struct MHD_Connection *connection, const char *url) {
    const char *origin = header(connection, "Origin"),
               *length = header(connection, "Content-Length");
    if (!is_own_host(s, header(connection, "Host")))
        return failure(403, "the request names another host");
    if (origin && !is_own_host(s, after(origin, "http://")))
        return failure(403, "the request comes from another site");
    bool api = after(url, "/api/");
    if (api && !is_secret(after(header(connection, "Authorization"), "Bearer "), &s->token))
        return failure(401, "the token is missing or wrong: use the address that flowedit printed");
    if (header(connection, "Transfer-Encoding"))
        return failure(411, "a body needs a Content-Length");
    if (length && strtoull(length, NULL, 10) > (api ? MAX_BODY : 0))
        return failure(413, "the request is larger than the limit of %d MiB",
                       api ? MAX_BODY >> 20 : 0);
    return no_reply;
}

static enum MHD_Result launch(server *s, struct MHD_Connection *connection) {
    if (!is_secret(argument(connection, "key"), &s->launch_key) ||
        atomic_exchange(&s->launched, true))
        return send_reply(
            connection,
            failure(401, "this link works once: use the address that flowedit printed"));
    char location[64];
    snprintf(location, sizeof location, "/#token=%s", s->token.text);
    struct MHD_Response *response =
        MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT);
    if (response) MHD_add_response_header(response, "Location", location);
    return queue(connection, MHD_HTTP_SEE_OTHER, response);
}

/* ---- Games ---------------------------------------------------------------------------------- */

static void give_back(void *upgrade) { MHD_upgrade_action(upgrade, MHD_UPGRADE_ACTION_CLOSE); }

/* A game says nothing before the 101, so there is no extra input. */
static void on_upgrade(void *user, struct MHD_Connection *connection, void *state,
                       const char *extra, size_t extra_size, MHD_socket socket,
                       struct MHD_UpgradeResponseHandle *upgrade) {
    (void)connection, (void)state, (void)extra, (void)extra_size;
    sessions_add(&((server *)user)->sessions, socket, NULL, give_back, upgrade);
}

static enum MHD_Result attach(server *s, struct MHD_Connection *connection) {
    const char *protocol = header(connection, "Upgrade");
    if (!protocol || strcmp(protocol, "flow-debug") != 0)
        return send_reply(connection, failure(426, "a game attaches with Upgrade: flow-debug"));
    struct MHD_Response *response = MHD_create_response_for_upgrade(on_upgrade, s);
    if (response) MHD_add_response_header(response, "Upgrade", protocol);
    return queue(connection, MHD_HTTP_SWITCHING_PROTOCOLS, response);
}

/* ---- Requests ------------------------------------------------------------------------------- */

static reply follow_route(server *s, struct MHD_Connection *connection, const struct route *route,
                          const flow_buffer *body) {
    request r = {s,
                 argument(connection, "path"),
                 argument(connection, "id"),
                 header(connection, "If-Match"),
                 header(connection, "If-None-Match"),
                 body,
                 NULL};
    if (body->failed) return failure(500, "out of memory");
    if (strcmp(route->method, "POST") != 0) return route->answer(&r);
    json_error_t error;
    r.json = json_loadb(body->size ? body->bytes : "", body->size, 0, &error);
    reply made = json_is_object(r.json) ? route->answer(&r)
                                        : failure(400, "the body must be a JSON object%s%s",
                                                  r.json ? "" : ": ", error.text);
    json_decref(r.json);
    return made;
}

static enum MHD_Result answer(server *s, struct MHD_Connection *connection, const char *url,
                              const char *method, const flow_buffer *body) {
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++)
        if (!strcmp(routes[i].url, url) && !strcmp(routes[i].method, method))
            return send_reply(connection, follow_route(s, connection, &routes[i], body));
    if (strcmp(method, "GET") != 0)
        return send_reply(connection, failure(404, "there is no such request"));
    if (!strcmp(url, "/api/attach")) return attach(s, connection);
    if (!strcmp(url, "/launch")) return launch(s, connection);
    return send_reply(connection, get_page(s->page_folder, url));
}

/* Called for the headers, for each piece of the body, and at the end. */
static enum MHD_Result on_request(void *user, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *http_version, const char *piece,
                                  size_t *size, void **state) {
    (void)http_version;
    if (!*state) {
        reply refusal = admit(user, connection, url);
        if (refusal.status) return send_reply(connection, refusal);
        *state = calloc(1, sizeof(flow_buffer));
        return *state ? MHD_YES : MHD_NO;
    }
    flow_buffer *body = *state;
    if (!*size) return answer(user, connection, url, method, body);
    flow_buffer_add(body, piece, *size);
    *size = 0;
    return body->size <= MAX_BODY ? MHD_YES : MHD_NO;
}

static void on_completed(void *user, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode reason) {
    (void)user, (void)connection, (void)reason;
    if (*state) flow_buffer_free(*state);
    free(*state);
    *state = NULL;
}

struct MHD_Daemon *http_start(server *s, uint16_t port) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_POLL |
            MHD_ALLOW_UPGRADE,
        port, NULL, NULL, on_request, s, MHD_OPTION_SOCK_ADDR, &address,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)IDLE_SECONDS, MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL, MHD_OPTION_END);
    if (daemon) s->port = MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
    return daemon;
}

void http_stop(struct MHD_Daemon *daemon) { MHD_stop_daemon(daemon); }
