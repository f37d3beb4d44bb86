/* A routine as a list of steps, each of which defines at most one value, named by its place.
 * Branches and loops nest, and a value is used only inside the block that defines it; whatever must
 * outlive a block goes through a field. A loop's index or member belongs to its body.
 *
 * The compiler lowers nodes to this form, and from_blob.h lifts a blob's code to it. Each pass
 * returns a new routine, in the work's scratch memory, and leaves the old one as it was. */
#ifndef FLOW_IR_IR_H
#define FLOW_IR_IR_H

#include "blob/blob.h"
#include "ir/work.h"

/* 0 is none. With FLOW_CONSTANT set, the rest is a place among the context's constants. */
typedef uint32_t flow_ref;
#define FLOW_CONSTANT 0x80000000U

/* Besides the blob's codes. ARGUMENTs come first, RESULTs follow their SERVICE directly, and END
 * closes an IF. There is no RETURN. */
enum { FLOW_IR_ARGUMENT = FLOW_CODE_COUNT, FLOW_IR_RESULT, FLOW_IR_END };

/* Above what a blob may have, so that it is the verifier that refuses a graph nested too deeply. */
enum { FLOW_IR_MAX_NESTING = FLOW_MAX_NESTING + 32 };

/* A slot is one word of its owner, which is a field or a property. */
static inline uint32_t flow_slot_for(uint32_t owner, uint32_t word) {
    return FLOW_MAX_VALUE_WORDS * owner + word;
}
static inline uint32_t flow_slot_owner(uint32_t slot) { return slot / FLOW_MAX_VALUE_WORDS; }
static inline uint32_t flow_slot_word(uint32_t slot) { return slot % FLOW_MAX_VALUE_WORDS; }

/* `index` is a field's slot for a LOAD or STORE, a property's slot for a FETCH,
 * the service's index, an EACH's query, a KEEP's count or a GOSUB's routine.
 * `flags` is a SERVICE's service, an EACH's FLOW_FILTERS, or a GOSUB's FLOW_TAIL, with which the
 * routine ends there. `kind` is that of the value, or 0. */
typedef struct flow_op {
    uint8_t code, kind, flags;
    bool after_host; /* a CHANGED that the plain variant keeps: see host_turns.h */
    uint32_t index;
    flow_ref in[3];
    uint32_t count; /* a service's operands */
    flow_ref *words;
    uint32_t node; /* that it came from; a SERVICE or REPEAT stores it in flow_context's `node` */
    /* If it was lifted: the register of its value, or for a SERVICE or GOSUB its place in the body.
     */
    uint32_t source;
} flow_op;

/* In scratch memory. Place 0 is unused. */
typedef struct flow_ir {
    flow_op *ops;
    uint32_t count, capacity;
} flow_ir;

typedef struct flow_constant {
    uint64_t bits, kind;
} flow_constant;

/* What the passes know of something that each instance has. */
typedef struct flow_ir_field {
    flow_type type;
    flow_role role;
    bool dropped;         /* nothing reads it */
    uint32_t index, cell; /* in the blob */
} flow_ir_field;

/* And of something that is reached through a handle: one of the blob's remotes. */
typedef struct flow_ir_property {
    flow_type type;
    uint32_t own;  /* the field that it is on the instance itself, or FLOW_NONE */
    uint32_t cell; /* its first remote cell */
} flow_ir_property;

/* What is known of a slot while one routine is worked on. Stamps only rise, so nothing is reset. */
typedef struct flow_slot_note {
    uint32_t stamp, depth, block;
    flow_ref value;
} flow_slot_note;

/* What the routines of one graph share. Set `work` and zero the rest. */
typedef struct flow_ir_context {
    flow_work *work;
    FLOW_ARRAY(flow_constant) constants;
    flow_lookup constant_places;
    FLOW_ARRAY(flow_ir_field) fields;
    FLOW_ARRAY(flow_ir_property) properties;
    FLOW_ARRAY(flow_blob_query) queries;
    uint32_t settled_queries; /* so many of the first are planned already, and stay as they are */
    flow_slot_note *notes;    /* [slot] */
    uint32_t note_count, stamp;
} flow_ir_context;

flow_ir flow_ir_new(flow_ir_context *c, uint32_t room);
flow_ref flow_ir_add(flow_ir_context *c, flow_ir *ir, flow_op op);
/* The op with its operands renamed by `map`, which is indexed by their places. */
flow_op flow_op_renamed(flow_ir_context *c, flow_op op, const flow_ref *map);
/* The place of the ELSE, END or NEXT that ends the block opened at `place`. */
uint32_t flow_ir_block_end(const flow_ir *ir, uint32_t place);
flow_ref flow_constant_new(flow_ir_context *c, flow_machine_type kind, flow_value value);
/* Makes room for a note on every slot. */
void flow_notes_fit(flow_ir_context *c);

static inline flow_ref flow_ir_bool(flow_ir_context *c, bool x) {
    return flow_constant_new(c, FLOW_KIND_B, flow_word_B(x));
}
static inline flow_ref flow_ir_number(flow_ir_context *c, double x) {
    return flow_constant_new(c, FLOW_KIND_N, flow_word_N(x));
}

static inline bool flow_is_constant(flow_ref ref) { return ref & FLOW_CONSTANT; }
static inline flow_value flow_constant_value(const flow_ir_context *c, flow_ref ref) {
    return (flow_value){.bits = c->constants.items[ref & ~FLOW_CONSTANT].bits};
}
static inline flow_machine_type flow_ref_kind(const flow_ir_context *c, const flow_ir *ir,
                                              flow_ref ref) {
    return flow_is_constant(ref) ? (flow_machine_type)c->constants.items[ref & ~FLOW_CONSTANT].kind
                                 : (flow_machine_type)ir->ops[ref].kind;
}
/* The op that defines `ref` if it has this code, else NULL. */
static inline const flow_op *flow_defined_by(const flow_ir *ir, flow_ref ref, unsigned code) {
    return ref && !flow_is_constant(ref) && ir->ops[ref].code == code ? &ir->ops[ref] : NULL;
}
static inline uint32_t flow_operand_count(const flow_op *op) {
    return op->code == FLOW_OP_SERVICE ? op->count : 3;
}
static inline flow_ref flow_operand(const flow_op *op, uint32_t i) {
    return op->code == FLOW_OP_SERVICE ? op->words[i] : op->in[i];
}

/* Codes with a kind stand in the order of the kinds. */
static inline uint8_t flow_code_for(flow_code first, flow_machine_type kind) {
    return (uint8_t)(first + kind - FLOW_KIND_B);
}
static inline bool flow_is_load(const flow_op *op) { return flow_code_loads(op->code); }
static inline bool flow_is_store(const flow_op *op) { return flow_code_stores(op->code); }
static inline bool flow_is_fetch(const flow_op *op) { return flow_code_fetches(op->code); }
static inline bool flow_is_loop(const flow_op *op) {
    return op->code == FLOW_OP_REPEAT || op->code == FLOW_OP_EACH;
}
static inline bool flow_is_service(const flow_op *op, unsigned service) {
    return op->code == FLOW_OP_SERVICE && op->flags == service;
}
/* Its value depends on its operands alone. */
static inline bool flow_is_pure(const flow_op *op) {
    return op->code < FLOW_OPERATION_COUNT || op->code == FLOW_OP_SELF || op->code == FLOW_OP_CLOCK;
}
/* It can be left out, or done without need. */
static inline bool flow_is_harmless(const flow_op *op) {
    return flow_is_pure(op) || flow_is_load(op) || flow_is_fetch(op) || op->code == FLOW_OP_ALIVE;
}
static inline bool flow_clobbers(const flow_op *op) {
    return op->code == FLOW_OP_GOSUB ||
           (op->code == FLOW_OP_SERVICE && flow_service_orders[op->flags] == FLOW_CLOBBERS);
}
/* Whether it writes the property at its index, of some entity, and nothing else. */
static inline bool flow_assigns(const flow_op *op) {
    return op->code == FLOW_OP_SERVICE &&
           (op->flags == FLOW_SERVICE_SET || flow_edits_list(op->flags));
}
/* Whether an ALIVE may give another answer after it. */
static inline bool flow_may_destroy(const flow_op *op) {
    return flow_is_service(op, FLOW_SERVICE_DESTROY) || (flow_clobbers(op) && !flow_assigns(op));
}
/* Likewise a FIND. */
static inline bool flow_may_rename(const flow_op *op) {
    return flow_may_destroy(op) || flow_is_service(op, FLOW_SERVICE_SET_NAME);
}

static inline const flow_ir_property *flow_property_at(const flow_ir_context *c, uint32_t slot) {
    return &c->properties.items[flow_slot_owner(slot)];
}
/* The instance's own slot that a FETCH of this one may read, or FLOW_NONE. */
static inline uint32_t flow_own_slot(const flow_ir_context *c, uint32_t slot) {
    uint32_t own = flow_property_at(c, slot)->own;
    return own == FLOW_NONE ? FLOW_NONE : flow_slot_for(own, flow_slot_word(slot));
}
/* Whether the host, or a service that clobbers, can write the slot. */
static inline bool flow_is_visible(const flow_ir_context *c, uint32_t slot) {
    return c->fields.items[flow_slot_owner(slot)].role <= FLOW_ROLE_VARIABLE;
}

#endif
