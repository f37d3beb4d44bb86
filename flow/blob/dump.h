/* A verified blob's code as text for people, and the words that the IR's dump shares with it. */
#ifndef FLOW_BLOB_DUMP_H
#define FLOW_BLOB_DUMP_H

#include "base/buffer.h"
#include "base/map.h"
#include "blob/blob.h"

typedef struct flow_dump {
    const flow_blob *blob;
    flow_buffer *text; /* fails if memory runs out */
    flow_map names;    /* from a name to its flow_string */
    uint32_t line;     /* where the line in hand starts */
    uint32_t node;     /* the last that was shown */
} flow_dump;

flow_dump flow_dump_new(const flow_blob *blob, flow_buffer *text);
void flow_dump_free(flow_dump *dump);

/* The graph's name and its fields. */
void flow_dump_fields(flow_dump *dump);
/* What starts each routine. */
void flow_dump_entries(flow_dump *dump);
void flow_dump_heading(flow_dump *dump, uint32_t routine);
void flow_dump_code(flow_dump *dump, uint32_t routine, flow_variant variant);

/* A line ends with its node's id, unless that is the one last shown. */
void flow_dump_begin_line(flow_dump *dump, uint32_t number, uint32_t depth);
void flow_dump_end_line(flow_dump *dump, uint32_t node);
/* The name of an instruction or service, and what it works on. `index` is a LOAD's or STORE's cell,
 * a FETCH's remote cell, a SERVICE's index or a GOSUB's routine. */
void flow_dump_action(flow_dump *dump, uint32_t code, uint32_t flags, uint32_t index);
void flow_dump_constant(flow_dump *dump, flow_machine_type kind, flow_value value);

#endif
