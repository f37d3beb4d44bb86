/* One answer about a draft: its model, built as far as its faults allow, and the JSON so far. */
#ifndef FLOW_DESCRIBE_DESCRIPTION_H
#define FLOW_DESCRIBE_DESCRIPTION_H

#include "base/map.h"
#include "compiler/graph/model.h"
#include "compiler/json/writer.h"
#include "flow/describe.h"

typedef struct flow_description {
    flow_model model;
    flow_log log;
    flow_work *work;
    flow_scope *scope; /* the main file's; NULL if that could not be read */
    flow_buffer *json; /* an object is open */
    flow_map accepted; /* what trials.c has found out */
    flow_error *error;
} flow_description;

typedef void (*flow_answer_fn)(flow_description *d, const void *question);

/* Builds the model, and has `answer` fill in an object. */
flow_status flow_description_run(const flow_draft *draft, flow_answer_fn answer,
                                 const void *question, flow_write_fn write, void *user,
                                 flow_error *error);
_Noreturn void flow_description_refuse(flow_description *d, flow_status status, const char *format,
                                       ...) FLOW_PRINTF(3, 4);
/* A node of the main file, or else a refusal. */
flow_node *flow_described_node(flow_description *d, const char *id);
const char *flow_described_path(flow_description *d, const flow_file *file);
/* The names in a section that the main file can use, ending in NULL. */
const char **flow_declared_names(flow_description *d, flow_section section);
/* "" while it is unknown. */
static inline const char *flow_type_name(flow_type type, const flow_declaration *enumeration) {
    return enumeration ? enumeration->name : type ? flow_type_text(type) : "";
}
/* How many UTF-16 units the first `size` bytes of the text take. */
uint32_t flow_utf16_length(const char *text, size_t size);

#endif
