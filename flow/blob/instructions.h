/* The scheduled form of a graph: typed instructions over registers and columns.
 *
 * A routine is straight-line code with properly nested branches and loops, and ends in RETURN. Its
 * registers are its own: first the arguments, then constants, then temporaries, each of one kind
 * for good. Only temporaries are ever written. A temporary holds one value from its definition to
 * its last use, all inside the block that defines it. */
#ifndef FLOW_INSTRUCTIONS_H
#define FLOW_INSTRUCTIONS_H

#include "abi/context.h"

/* r[] are registers, and "+ n" a distance in instructions from this one.
 *
 *   an operation  r[d] = function(r[a], r[b], r[c]); operands that it lacks are 0
 *   LOAD_k        r[d] = columns[a][row]
 *   STORE_k       columns[d][row] = r[a]
 *   FETCH_k       r[d] = remote cell b of entity r[a]
 *   SELF, CLOCK   r[d] = the row's entity; the clock
 *   RANDOM        r[d] = a draw from the row's stream
 *   ALIVE         r[d] = whether entity r[a] is alive
 *   IF            unless r[a], go to + d. With FLOW_HAS_ELSE, an ELSE stands just before that.
 *   ELSE          go to + d, the end of the else block that follows
 *   REPEAT        charge r[a] if it is positive; run the body with r[b] = 0 .. r[a] - 1; go to + d
 *   EACH          run the body with r[b] = each member of the top list; go to + d. With
 *                 FLOW_FILTERS, the list then holds only the members that a KEEP kept.
 *   NEXT          closes the loop that opened at - d, whose + d is the instruction after it
 *   KEEP          keep this member, with its first d (0, 1 or 3) values set to r[a], r[b], r[c]
 *   STOP          if r[a], this iteration of the innermost loop is the last
 *   SERVICE       service number `flags` with index d. operands[a ..] lists b registers that go in,
 *                 then c that take the results.
 *   GOSUB         run routine d, which has no arguments and a higher number than this one. With
 *                 FLOW_TAIL nothing is left to do here, and it takes no room on the call stack.
 *   RETURN */
/* clang-format off */
#define FLOW_INSTRUCTIONS(X) \
    X(LOAD_B) X(LOAD_I) X(LOAD_N) X(LOAD_W) X(STORE_B) X(STORE_I) X(STORE_N) X(STORE_W) \
    X(FETCH_B) X(FETCH_I) X(FETCH_N) X(FETCH_W) X(SELF) X(CLOCK) X(RANDOM) X(ALIVE) \
    X(IF) X(ELSE) X(REPEAT) X(EACH) X(NEXT) X(KEEP) X(STOP) X(SERVICE) X(GOSUB) X(RETURN)

typedef enum flow_code {
#define FLOW_OPERATION_ENUM(code, ...) FLOW_OP_##code,
#define FLOW_INSTRUCTION_ENUM(code) FLOW_OP_##code,
    FLOW_OPERATIONS(FLOW_OPERATION_ENUM)
    FLOW_INSTRUCTIONS(FLOW_INSTRUCTION_ENUM)
#undef FLOW_OPERATION_ENUM
#undef FLOW_INSTRUCTION_ENUM
    FLOW_CODE_COUNT,
    FLOW_OPERATION_COUNT = FLOW_OP_LOAD_B
} flow_code;
/* clang-format on */

enum {
    FLOW_HAS_ELSE = 1, /* IF */
    FLOW_FILTERS = 1,  /* EACH */
    FLOW_TAIL = 1,     /* GOSUB */
    FLOW_STEADY = 1    /* LOAD: the column is not stored to while this value is in use */
};

typedef struct flow_instruction {
    uint8_t code, flags;
    uint16_t replaces; /* only in a flow_trace_edit */
    uint32_t d, a, b, c;
    uint32_t node; /* the number of the node that it came from: see flow_blob_node_at() */
} flow_instruction;
_Static_assert(sizeof(flow_instruction) == 24, "part of the blob format");

static inline bool flow_code_loads(uint32_t code) {
    return code >= FLOW_OP_LOAD_B && code <= FLOW_OP_LOAD_W;
}
static inline bool flow_code_stores(uint32_t code) {
    return code >= FLOW_OP_STORE_B && code <= FLOW_OP_STORE_W;
}
static inline bool flow_code_fetches(uint32_t code) {
    return code >= FLOW_OP_FETCH_B && code <= FLOW_OP_FETCH_W;
}
static inline bool flow_is_call(const flow_instruction *at, uint32_t service) {
    return at->code == FLOW_OP_SERVICE && at->flags == service;
}

/* The row's own cell that the instruction loads or stores, or UINT32_MAX; and that cell's kind. */
static inline uint32_t flow_cell_used(const flow_instruction *at) {
    return flow_code_loads(at->code) ? at->a : flow_code_stores(at->code) ? at->d : UINT32_MAX;
}
static inline flow_machine_type flow_kind_used(const flow_instruction *at) {
    return (flow_machine_type)(FLOW_KIND_B + (at->code - FLOW_OP_LOAD_B) % 4);
}

static inline size_t flow_machine_size(flow_machine_type kind) {
    return kind == FLOW_KIND_B   ? sizeof(flow_B)
           : kind == FLOW_KIND_I ? sizeof(flow_I)
                                 : sizeof(flow_W);
}

/* LuaJIT keeps its type tags in the high half of a NaN, and its FFI reads numbers as they stand, so
 * no such NaN may come in from a blob or a save. A word of any other type is left as good as it
 * was. */
static inline flow_value flow_untagged(flow_value word) {
    if (isnan(word.number)) word.bits = (word.bits & 0x80000000FFFFFFFFU) | 0x7FF8000000000000U;
    return word;
}

/* What an operation's row says. */
typedef struct flow_operation {
    const char *function;
    uint8_t result, operands[3]; /* flow_machine_type */
    uint8_t cost;
} flow_operation;

extern const flow_operation flow_operations[FLOW_OPERATION_COUNT];
extern const uint8_t flow_service_orders[FLOW_SERVICE_COUNT]; /* flow_order */

#endif
