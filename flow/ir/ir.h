/* A routine between the model and the blob: a list of steps, each of which defines at most one
 * value, named by its place. Branches and loops nest, and a value is used only inside the block
 * that defines it; whatever must outlive a block goes through a field. */
#ifndef FLOW_IR_IR_H
#define FLOW_IR_IR_H

#include "compiler/graph/model.h"

/* 0 is none. With FLOW_CONSTANT set, the rest is a place among the compiler's constants. */
typedef uint32_t flow_ref;
#define FLOW_CONSTANT 0x80000000U

/* Besides the blob's codes. RESULTs follow their SERVICE directly, and END closes an IF. */
enum { FLOW_IR_ARGUMENT = FLOW_CODE_COUNT, FLOW_IR_RESULT, FLOW_IR_END };

/* `index` is a slot for a LOAD or STORE (3 * field + component) and for a FETCH (3 * property +
 * component), the service's index, an EACH's query, a KEEP's count or a GOSUB's routine. */
typedef struct flow_op {
    uint8_t code, kind, flags;
    uint32_t index;
    flow_ref in[3];
    uint32_t count; /* a service's operands */
    flow_ref *words;
    const flow_node *origin;
} flow_op;

/* In scratch memory. Place 0 is unused. */
typedef struct flow_ir {
    flow_op *ops;
    uint32_t count, capacity;
} flow_ir;

typedef struct flow_constant {
    uint64_t bits, kind;
} flow_constant;

typedef struct flow_ir_field {
    const char *name, *was, *own_name;
    flow_type type;
    flow_role role;
    flow_value value[3];
    uint32_t switches;
    uint32_t number;            /* in order of making */
    struct flow_ir_field *next; /* of the same node */
    bool dropped;               /* nothing reads it */
    uint32_t index, cell;       /* in the blob */
} flow_ir_field;

/* An entry that the scene calls, or an in event that is compiled apart and reached by GOSUB. */
typedef struct flow_routine {
    flow_node **nodes; /* an entry starts at out event `out` of each */
    uint32_t node_count, out;
    flow_signature arguments;
    flow_in_event *in, *until;
    struct flow_routine *next; /* for the same in event */
    flow_ir ir;
    uint32_t number, index; /* in order of making, and in the blob */
} flow_routine;

/* What is known of a slot while one routine is worked on. Stamps only rise, so nothing is reset. */
typedef struct flow_slot_note {
    uint32_t stamp, depth, block;
    flow_ref value;
} flow_slot_note;

typedef struct flow_trace_point {
    const flow_node *node;
    const char *event;
    bool starts;
} flow_trace_point;

struct flow_compiler {
    flow_model *model;
    flow_work *work;
    FLOW_ARRAY(flow_constant) constants;
    flow_lookup constant_places, string_places;
    FLOW_ARRAY(flow_ir_field *) fields;
    FLOW_ARRAY(flow_routine *) routines;
    FLOW_ARRAY(flow_trace_point) trace_points;
    flow_slot_note *notes; /* [slot] */
    uint32_t note_count, stamp;
    uint32_t *registers; /* [constant], while a routine is scheduled */

    /* While a routine is lowered. */
    flow_ir ir;
    const flow_node *origin;
    flow_in_event *until; /* where the paths being lowered join: the caller goes on from there */
    FLOW_ARRAY(flow_ref) words;
    FLOW_ARRAY(struct flow_pending {
        flow_node *node;
        uint32_t next;
    })
    pending;
    FLOW_ARRAY(flow_node *) evaluated; /* for this action */
    uint32_t action, depth, nesting, loops, allowance;
    bool looped; /* the routine may be called from within a loop */
    uint64_t effort;

    flow_blob head;
    FLOW_ARRAY(const flow_node *) origins;
    struct {
#define FLOW_GROWING_TABLE(name, item) FLOW_ARRAY(item) name;
        FLOW_BLOB_TABLES(FLOW_GROWING_TABLE)
#undef FLOW_GROWING_TABLE
    } tables;
};

flow_ir flow_ir_new(flow_compiler *c, uint32_t room);
flow_ref flow_ir_add(flow_compiler *c, flow_ir *ir, flow_op op);
/* The op with its operands renamed by `map`, which is indexed by their places. */
flow_op flow_op_renamed(flow_compiler *c, flow_op op, const flow_ref *map);
/* The place of the ELSE, END or NEXT that ends the block opened at `place`. */
uint32_t flow_ir_block_end(const flow_ir *ir, uint32_t place);
flow_ref flow_constant_new(flow_compiler *c, flow_machine_type kind, flow_value value);
/* Makes room for a note on every slot. */
void flow_notes_fit(flow_compiler *c);

static inline bool flow_is_constant(flow_ref ref) { return ref & FLOW_CONSTANT; }
static inline flow_value flow_constant_value(const flow_compiler *c, flow_ref ref) {
    return (flow_value){.bits = c->constants.items[ref & ~FLOW_CONSTANT].bits};
}
static inline flow_machine_type flow_ref_kind(const flow_compiler *c, const flow_ir *ir,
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
/* Its value depends on its operands alone. Nothing dies within an impulse. */
static inline bool flow_is_pure(const flow_op *op) {
    return op->code < FLOW_OPERATION_COUNT || op->code == FLOW_OP_SELF ||
           op->code == FLOW_OP_CLOCK || op->code == FLOW_OP_ALIVE;
}
/* It can be left out, or done without need. */
static inline bool flow_is_harmless(const flow_op *op) {
    return flow_is_pure(op) || flow_is_load(op) || flow_is_fetch(op);
}
static inline bool flow_clobbers(const flow_op *op) {
    return op->code == FLOW_OP_GOSUB ||
           (op->code == FLOW_OP_SERVICE && flow_service_orders[op->flags] == FLOW_CLOBBERS);
}

static inline flow_declaration *flow_property_at(const flow_compiler *c, uint32_t slot) {
    return c->model->sections[FLOW_PROPERTIES].all.items[slot / 3];
}
/* The instance's own field for a property, or NULL. */
static inline flow_ir_field *flow_own_field(const flow_declaration *property) {
    return property->variable ? property->variable->field : property->field;
}

/* ---- Passes: each returns a new routine and leaves the old one as it was. ---------------------
 */

/* Folds constants, shares equal values, and forwards stores to loads. */
flow_ir flow_simplify(flow_compiler *c, const flow_ir *ir);
/* Removes what has no effect, and the services that `variant` does not call. */
flow_ir flow_prune(flow_compiler *c, const flow_ir *ir, flow_variant variant);
/* Hoists what loops do not change, and hands their tests to the scene's indexes. */
flow_ir flow_plan_loops(flow_compiler *c, const flow_ir *ir);
/* Joins chains of operations. Only the scheduler understands what it gives. */
flow_ir flow_fuse(flow_compiler *c, const flow_ir *ir);
/* Gives values registers and appends the instructions to the blob's tables. */
flow_blob_body flow_schedule(flow_compiler *c, const flow_ir *ir);

#endif
