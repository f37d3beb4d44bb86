/* What the parts of flow_emit_c() share. */
#ifndef FLOW_CODEGEN_C_WRITER_H
#define FLOW_CODEGEN_C_WRITER_H

#include "base/buffer.h"
#include "blob/analysis.h"

/* What one variant of a routine becomes. */
typedef struct flow_function_plan {
    bool entry;     /* the scene starts it: a flow_routine_fn */
    bool part;      /* a GOSUB leads to it: a flow_tail_fn */
    bool goes_on;   /* as a part, it may return FLOW_GO_ON */
    bool shared;    /* the watched variant is the plain one's function */
    uint32_t place; /* 1 + where it is in the table of parts, or 0 */
} flow_function_plan;

typedef struct flow_writer {
    flow_buffer text;
    const flow_tick_plan (*ticks)[FLOW_VARIANT_COUNT];
    const flow_blob *blob;
    const char *symbol;
    flow_function_plan (*functions)[2]; /* [routine][variant] */

    /* The body in hand. */
    uint32_t routine;
    flow_variant variant;
    const flow_blob_body *body;
    const flow_instruction *code;
    const uint8_t *kinds;
    flow_string origin; /* of the last instruction written */
    uint32_t indent;
    bool vector; /* its instructions are the body of a vector loop */
} flow_writer;

static inline char flow_kind_letter(uint32_t kind) { return "OBINW"[kind]; }

static inline bool flow_register_is_constant(const flow_writer *writer, uint32_t reg) {
    return reg - writer->body->arguments < writer->body->constants;
}

/* Whether an operand is a constant that is kept from the C compiler: see flow_unseen(). */
static inline bool flow_is_bound(const flow_writer *writer, const flow_instruction *at,
                                 uint32_t reg) {
    return (at->code == FLOW_OP_MIN_N || at->code == FLOW_OP_MAX_N) &&
           (reg == at->a || reg == at->b) && flow_register_is_constant(writer, reg);
}

/* Like printf, with only these:
 *   %s  a string                       %u  a uint32_t
 *   %k  a kind's letter                %r  a register of the body in hand, or a constant's value
 *   %t  a flow_string, as text that is harmless in a comment or between quotes
 *   %i  a flow_string, as part of an identifier
 *   %f  the function of a routine, in the variant in hand, without its suffix
 * Each line is indented. */
void flow_write(flow_writer *writer, const char *format, ...);
void flow_take_body(flow_writer *writer, uint32_t routine, flow_variant variant);
/* A comment with the instruction's node, if that is not the last one's. */
void flow_write_origin(flow_writer *writer, uint32_t index);
void flow_write_temporaries(flow_writer *writer);
void flow_write_operation(flow_writer *writer, const flow_instruction *at);
const char *flow_service_code(uint32_t service);

/* The statements of the body in hand, for one row. */
void flow_write_statements(flow_writer *writer, bool as_part);

/* Whether the body in hand, an independent tick, can be a vector loop and would gain by it. */
bool flow_suits_vectors(const flow_writer *writer);
/* Writes the inline function "%f_rows", which takes (context, first, end, dt). */
void flow_write_vector_loop(flow_writer *writer);

#endif
