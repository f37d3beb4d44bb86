/* Which instructions the stepped executor takes in one step. Those after the first stay whole, so
 * that a jump may land on them. */
#ifndef FLOW_VM_SUPERINSTRUCTIONS_H
#define FLOW_VM_SUPERINSTRUCTIONS_H

#include "blob/blob.h"

/* clang-format off */
/* The services that only append a record; a LOAD_B with its IF; and runs of loads or stores of a
 * number or a word. */
#define FLOW_JOINED_STEPS(X) \
    X(SEND) X(POST) X(REQUEST) X(START) X(TEST) X(TWO_LOADS) X(THREE_LOADS) X(THREE_STORES)
/* X(kind, operation, its function): a load, an operation on what it gave, and a store back to that cell. */
#define FLOW_CHANGE_STEPS(X) \
    X(I, ADD_I, flow_add_i) X(I, SUB_I, flow_sub_i) X(N, ADD_N, flow_add_n) X(N, SUB_N, flow_sub_n)

/* An instruction by itself has its code as its step, unless it is an operation. */
enum {
    FLOW_LAST_SINGLE_STEP = FLOW_CODE_COUNT - 1,
#define FLOW_JOINED_STEP_ENUM(name) FLOW_STEP_##name,
#define FLOW_CHANGE_STEP_ENUM(K, code, function) FLOW_STEP_CHANGE_##code,
    FLOW_JOINED_STEPS(FLOW_JOINED_STEP_ENUM)
    FLOW_CHANGE_STEPS(FLOW_CHANGE_STEP_ENUM)
#undef FLOW_JOINED_STEP_ENUM
#undef FLOW_CHANGE_STEP_ENUM
    FLOW_FIRST_OPERATION_STEP
};
/* clang-format on */

/* An operation has a step for each sum of WITH_LOAD, which takes in a load of its first operand's
 * kind before it, and one of the others. The store or the IF after it takes its result. Only a bool
 * is tested, and only an operation that gives a number is done THRICE, as for a vec3. */
enum {
    FLOW_WITH_LOAD = 1,
    FLOW_WITH_STORE = 2,
    FLOW_WITH_IF = 4,
    FLOW_THRICE = FLOW_WITH_IF,
    FLOW_OPERATION_STEPS = 6
};
#define FLOW_STEP_OF(operation) (FLOW_FIRST_OPERATION_STEP + FLOW_OPERATION_STEPS * (operation))

/* Gives each of these instructions its handler. Returns whether any had another. */
bool flow_choose_steps(flow_blob *blob, flow_span code);

#endif
