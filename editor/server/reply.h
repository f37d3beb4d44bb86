/* What a request is answered with. */
#ifndef FLOWEDIT_REPLY_H
#define FLOWEDIT_REPLY_H

#include "base/buffer.h"

#include <jansson.h>

/* A status of 0 is no reply: a step that has succeeded. */
typedef struct reply {
    unsigned status;
    char *body; /* from malloc; NULL if memory ran out */
    size_t size;
    const char *type; /* NULL for JSON */
    char etag[20];
} reply;

static const reply no_reply = {.status = 0};

/* Returns from the caller if the step failed. */
#define TRY(step)                                                                                  \
    do {                                                                                           \
        reply tried = (step);                                                                      \
        if (tried.status) return tried;                                                            \
    } while (0)

reply failure(unsigned status, const char *format, ...) FLOW_PRINTF(2, 3);
/* Both take over what they are given. */
reply json_reply(json_t *value);
reply buffer_reply(flow_buffer *bytes);
/* Whether the step did, freeing its failure if not. */
bool succeeded(reply step);

#endif
