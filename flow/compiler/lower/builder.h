/* The words in which a node's meaning is written. Each adds steps to the routine being lowered,
 * with no thought for speed: later passes fold, share and drop them. */
#ifndef FLOW_COMPILER_LOWER_BUILDER_H
#define FLOW_COMPILER_LOWER_BUILDER_H

#include "abi/types.h"
#include "compiler/lower/compiler.h"

/* A typed value. One of a single word stands in every place, so that it can scale a vector. */
struct flow_typed_ref {
    flow_type type;
    flow_ref at[FLOW_MAX_VALUE_WORDS];
};

static inline flow_typed_ref flow_scalar(flow_type type, flow_ref ref) {
    flow_typed_ref term = {.type = type};
    for (uint32_t i = 0; i < FLOW_MAX_VALUE_WORDS; i++) term.at[i] = ref;
    return term;
}

/* Adds one step, of `kind` unless it is an operation. */
flow_ref flow_emit(flow_compiler *c, flow_op op);
#define FLOW_DO(name, ...) flow_emit(c, (flow_op){.code = FLOW_OP_##name, .in = {__VA_ARGS__}})

static inline flow_ref flow_bool(flow_compiler *c, bool x) { return flow_ir_bool(&c->context, x); }
static inline flow_ref flow_int(flow_compiler *c, int32_t x) {
    return flow_constant_new(&c->context, FLOW_KIND_I, flow_word_I(x));
}
static inline flow_ref flow_number(flow_compiler *c, double x) {
    return flow_ir_number(&c->context, x);
}
static inline flow_ref flow_word(flow_compiler *c, uint64_t x) {
    return flow_constant_new(&c->context, FLOW_KIND_W, flow_word_W(x));
}
static inline flow_ref flow_emit_self(flow_compiler *c) {
    return flow_emit(c, (flow_op){.code = FLOW_OP_SELF, .kind = FLOW_KIND_W});
}
static inline flow_ref flow_emit_clock(flow_compiler *c) {
    return flow_emit(c, (flow_op){.code = FLOW_OP_CLOCK, .kind = FLOW_KIND_W});
}
static inline flow_ref flow_emit_draw(flow_compiler *c) {
    return flow_emit(c, (flow_op){.code = FLOW_OP_RANDOM, .kind = FLOW_KIND_N});
}

flow_typed_ref flow_emit_literal(flow_compiler *c, flow_type type, const flow_value *words);
/* a ~= b */
flow_ref flow_emit_unequal(flow_compiler *c, flow_typed_ref a, flow_typed_ref b);
/* `yes` if the condition holds, else `no`. */
flow_typed_ref flow_emit_select(flow_compiler *c, flow_ref condition, flow_typed_ref yes,
                                flow_typed_ref no);
/* a + (b - a) * t */
flow_typed_ref flow_emit_lerp(flow_compiler *c, flow_typed_ref a, flow_typed_ref b, flow_ref t);

void flow_if(flow_compiler *c, flow_ref condition);
void flow_else(flow_compiler *c);
void flow_end(flow_compiler *c);
/* Opens a REPEAT or an EACH, and returns its index or member. */
flow_ref flow_loop(flow_compiler *c, flow_op head);
void flow_next(flow_compiler *c);

/* ---- Fields --------------------------------------------------------------------------------- */

flow_named_field *flow_field_new(flow_compiler *c, flow_named_field field);
/* A piece of the node's state in each instance, made on first use. It starts at zero. */
flow_named_field *flow_state(flow_compiler *c, flow_node *node, const char *name, flow_type type);
/* Likewise for a reading of the clock. It is kept as a FLOW_NAME, which saves copy as they find it.
 */
flow_named_field *flow_moment_field(flow_compiler *c, flow_node *node, const char *name);
flow_typed_ref flow_emit_load(flow_compiler *c, const flow_named_field *field);
/* A property or variable reports its change too. */
void flow_emit_store(flow_compiler *c, const flow_named_field *field, flow_typed_ref value);
static inline flow_ref flow_load_one(flow_compiler *c, const flow_named_field *field) {
    return flow_emit_load(c, field).at[0];
}
static inline void flow_store_one(flow_compiler *c, const flow_named_field *field, flow_ref ref) {
    flow_emit_store(c, field, flow_scalar(field->type, ref));
}
flow_typed_ref flow_fetch(flow_compiler *c, const flow_declaration *property, flow_ref entity);
/* The field that keeps an action's output. It exists only if some later impulse reads it. */
flow_named_field *flow_output_field(flow_compiler *c, flow_node *node, uint32_t output);

/* ---- Services: put the operands, call, then take the results at once. -------------------------
 */

void flow_put(flow_compiler *c, flow_ref ref);
void flow_put_term(flow_compiler *c, flow_typed_ref term);
/* The node's `args` or `properties`. */
void flow_put_args(flow_compiler *c, const flow_node *node, const flow_typed_ref *in);
void flow_serve(flow_compiler *c, unsigned service, uint32_t index);
flow_typed_ref flow_result(flow_compiler *c, flow_type type);

/* ---- Lists and text -------------------------------------------------------------------------- */

/* flow_serve() does this for the values of an event or a timer. */
void flow_emit_share(flow_compiler *c, flow_ref value, flow_sharing how);
/* A name as text. */
flow_typed_ref flow_emit_text(flow_compiler *c, flow_ref name);
/* Adds a site that has nothing but these pins, and returns its index. */
uint32_t flow_add_site(flow_compiler *c, const flow_signature *pins);

#endif
