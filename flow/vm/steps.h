/* The form in which the stepped executor runs a body: threaded code, with a step for each
 * instruction. A body is translated when it first runs, so one that is always linked never is.
 *
 * A step may also do the work of the next few, as a superinstruction. Those stay whole, so that a
 * jump may land on them. */
#ifndef FLOW_VM_STEPS_H
#define FLOW_VM_STEPS_H

#include "base/atomic.h"
#include "base/memory.h"
#include "blob/blob.h"

/* Where a step's code lies: its address in GNU C, and otherwise the number of its kind. */
#if defined(__GNUC__)
typedef const void *flow_step_handler;
#else
typedef uint32_t flow_step_handler;
#endif

/* The operands are the instruction's, except that:
 *
 *   a cell         is the offset of its flow_cells in the context
 *   a SERVICE      has the offset of its operands in the blob in `a`
 *   a short one    has its inputs in a, b and c, the last repeated if there are under three
 *   a loop         has a REPEAT's node, or an EACH's flags, in `c` */
typedef struct flow_instruction_step {
    flow_step_handler handler;
    uint32_t d, a, b, c;
    union {
        const struct flow_instruction_step *target; /* of a jump; for a NEXT, the loop's head */
        struct flow_stepped_body *callee;
        struct {
            uint32_t node;
            uint16_t service, count; /* of inputs */
        } call;
    };
} flow_instruction_step;

enum { FLOW_UNTRANSLATED, FLOW_TRANSLATING, FLOW_TRANSLATED };

/* One variant of one routine. */
typedef struct flow_stepped_body {
    atomic_uint state;
    uint32_t registers, arguments; /* the first of those, and how many of these */
    uint32_t routine;
    flow_instruction_step *steps;
    const flow_blob_body *source;
} flow_stepped_body;

/* All the routines in one variant. */
typedef struct flow_stepped_code {
    flow_stepped_body *bodies; /* and then the room for their steps */
    size_t size;
} flow_stepped_code;

/* clang-format off */
/* A service with one to three inputs and no results; the services that only append a record, by the
 * number of their words; a fetch from an entity that is an argument; a LOAD_B with its IF; and runs
 * of loads or stores of a number or a word. */
#define FLOW_SPECIAL_STEPS(X) \
    X(SHORT_SERVICE) X(SEND_1) X(SEND_2) X(SEND_3) X(SEND) X(POST) X(REQUEST) \
    X(START_0) X(START_1) X(START) X(TAIL_GOSUB) \
    X(FETCH_ARGUMENT_B) X(FETCH_ARGUMENT_I) X(FETCH_ARGUMENT_N) X(FETCH_ARGUMENT_W) \
    X(TEST) X(TWO_LOADS) X(THREE_LOADS) X(THREE_STORES)
/* X(kind, operation, its function): a load, an operation on what it gave, and a store back to that cell. */
#define FLOW_CHANGE_STEPS(X) \
    X(I, ADD_I, flow_add_i) X(I, SUB_I, flow_sub_i) X(N, ADD_N, flow_add_n) X(N, SUB_N, flow_sub_n)
/* X(first, second, third): operations that nodes put in a row. They are those of a vec3; a dot
 * product; whether a tween is due, whether it has just begun and how far it has come; and smoothstep. */
#define FLOW_TRIPLE_STEPS(X) \
    X(ADD_N, ADD_N, ADD_N) X(SUB_N, SUB_N, SUB_N) X(MUL_N, MUL_N, MUL_N) \
    X(ADD_MUL_N, ADD_MUL_N, ADD_MUL_N) X(LERP_N, LERP_N, LERP_N) X(SHARE_N, SHARE_N, SHARE_N) \
    X(MUL_N, ADD_MUL_N, ADD_MUL_N) X(UNITS, ADD_W, LE_W) X(EQ_W, LT_N, AND_B) \
    X(MAX_N, SINCE, DIV_N) X(MUL_N, SUB_MUL_N, MUL_N)

/* The kinds of step. An instruction by itself has its code as its kind, unless it is an operation. */
enum {
    FLOW_LAST_SINGLE_STEP = FLOW_CODE_COUNT - 1,
#define FLOW_SPECIAL_STEP_ENUM(name) FLOW_STEP_##name,
#define FLOW_CHANGE_STEP_ENUM(K, code, function) FLOW_STEP_CHANGE_##code,
#define FLOW_TRIPLE_STEP_ENUM(a, b, c) FLOW_STEP_##a##_##b##_##c,
    FLOW_SPECIAL_STEPS(FLOW_SPECIAL_STEP_ENUM)
    FLOW_TRIPLE_STEPS(FLOW_TRIPLE_STEP_ENUM)
    FLOW_CHANGE_STEPS(FLOW_CHANGE_STEP_ENUM)
#undef FLOW_SPECIAL_STEP_ENUM
#undef FLOW_CHANGE_STEP_ENUM
#undef FLOW_TRIPLE_STEP_ENUM
    FLOW_FIRST_OPERATION_STEP
};
/* clang-format on */

/* An operation has a kind for each sum of WITH_LOAD, which takes in a load of its first operand's
 * type before it, and one of the others. The store or the IF after it takes its result. */
enum { FLOW_WITH_LOAD = 1, FLOW_WITH_STORE = 2, FLOW_WITH_IF = 4, FLOW_OPERATION_STEPS = 6 };
#define FLOW_STEP_OF(operation) (FLOW_FIRST_OPERATION_STEP + FLOW_OPERATION_STEPS * (operation))

/* Makes room for a variant of a verified blob, so that running it never allocates. False if out of
 * memory. */
bool flow_stepped_code_new(const flow_allocator *allocator, const flow_blob *blob,
                           flow_variant variant, flow_stepped_code *code);
void flow_stepped_code_free(const flow_allocator *allocator, flow_stepped_code *code);

/* Returns once the body is translated, on this thread or another. `handlers` is by kind of step,
 * and NULL outside GNU C. */
void flow_translate_body(const flow_blob *blob, flow_stepped_body *body,
                         const flow_step_handler *handlers);

#endif
