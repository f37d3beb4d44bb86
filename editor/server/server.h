/* The server's state, and what it does for each request of editor/protocol.md. */
#ifndef FLOWEDIT_SERVER_H
#define FLOWEDIT_SERVER_H

#include "folder.h"
#include "sessions.h"

#include <stdatomic.h>

typedef struct secret {
    char text[33];
} secret;

typedef struct server {
    folder folder;
    sessions sessions;
    const char *page_folder; /* NULL for the built-in page */
    secret token;
    /* Any user can see a browser's arguments, so it is started with this, which gives the token
     * once. */
    secret launch_key;
    atomic_bool launched;
    atomic_uint port;
} server;

typedef struct request {
    server *server;
    const char *path; /* from the query, as is `id`; either may be NULL */
    const char *id;
    const char *if_match, *if_none_match;
    const flow_buffer *body;
    json_t *json; /* the body of a POST, an object */
} request;

/* A text in the request's body, or NULL. */
static inline const char *text_in(const request *r, const char *key) {
    return json_string_value(json_object_get(r->json, key));
}

#endif
