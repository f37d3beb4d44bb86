/* Which instructions the stepped executor takes in one step. From FLOW_FIRST_PAIR on
 * there is, for each first, a step with each second and with RETURN. */
#ifndef FLOW_VM_SUPERINSTRUCTIONS_H
#define FLOW_VM_SUPERINSTRUCTIONS_H

#include "blob/blob.h"

/* clang-format off */
#define FLOW_FIRST_STEPS(X) \
    X(LOAD_B) X(LOAD_I) X(LOAD_N) X(LOAD_W) X(STORE_B) X(STORE_I) X(STORE_N) X(STORE_W) \
    X(FETCH_N) X(SELF) X(RANDOM) X(ADD_N) X(SUB_N) X(MUL_N) X(MIN_N) X(MAX_N) X(LT_N) X(LE_N) \
    X(SELECT_N) X(ADD_I) X(EQ_I) X(LT_I) X(LE_I) X(WIDEN) X(AND_B) X(NOT_B) X(EQ_W) \
    X(ADD_MUL_N) X(SUB_MUL_N) X(LERP_N) X(CLOCK) X(DIV_N)

#define FLOW_SECOND_STEPS(X, first) \
    X(first, LOAD_B) X(first, LOAD_I) X(first, LOAD_N) X(first, STORE_B) X(first, STORE_I) \
    X(first, STORE_N) X(first, FETCH_N) X(first, SELF) X(first, ADD_N) X(first, SUB_N) \
    X(first, MUL_N) X(first, MIN_N) X(first, MAX_N) X(first, LT_N) X(first, LE_N) \
    X(first, SELECT_N) X(first, ADD_I) X(first, IF) X(first, ELSE) \
    X(first, ADD_MUL_N) X(first, LERP_N) X(first, SINCE) X(first, LOAD_W)
/* X(kind, operation, its function): a load, an operation on what it gave, and a store back to that cell. */
#define FLOW_CHANGE_STEPS(X) \
    X(I, ADD_I, flow_add_i) X(I, SUB_I, flow_sub_i) X(N, ADD_N, flow_add_n) X(N, SUB_N, flow_sub_n)
/* clang-format on */

/* After the steps of single instructions come those of the services that only append a record,
 * those that change a cell, and the pairs. */
#define FLOW_CHANGE_STEP_ENUM(K, code, function) FLOW_STEP_CHANGE_##code,
enum {
    FLOW_STEP_SEND = FLOW_CODE_COUNT,
    FLOW_STEP_POST,
    FLOW_STEP_REQUEST,
    FLOW_STEP_START,
    FLOW_CHANGE_STEPS(FLOW_CHANGE_STEP_ENUM) FLOW_FIRST_PAIR
};
#undef FLOW_CHANGE_STEP_ENUM

/* Gives each of these instructions its handler. Returns whether any had another. */
bool flow_choose_steps(flow_blob *blob, flow_span code);

#endif
