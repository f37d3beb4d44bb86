/* Register allocation by linear scan, for any processor. A variable keeps one place for all its
 * life, a register or the stack, so a back end may lay blocks out in any order. */
#ifndef FLOW_LIR_ALLOCATE_H
#define FLOW_LIR_ALLOCATE_H

#include "lir/lir.h"

/* Physical registers count from 0 for integers, and from FLOW_FIRST_FLOAT for numbers and vectors.
 */
enum { FLOW_FIRST_FLOAT = 32, FLOW_SPILLED = 64 };

typedef struct flow_register_file {
    uint64_t usable, preserved;                 /* bits; a call leaves the second alone */
    uint8_t arguments[FLOW_LIR_MOST_ARGUMENTS]; /* where each arrives, or FLOW_SPILLED */
} flow_register_file;

typedef struct flow_lir_home {
    uint32_t first, last; /* instructions, from 1 */
    uint32_t weight;      /* how often it is used, at a guess */
    uint32_t slot; /* if it is spilled: its offset in the spill area, a multiple of its size */
    uint8_t place; /* a physical register, or FLOW_SPILLED */
} flow_lir_home;

typedef struct flow_allocation {
    flow_lir_home *homes; /* [register] */
    uint64_t
        *live; /* [instruction]: for a CALL, the physical registers that hold something after it */
    uint64_t *wide; /* [instruction]: those of them that hold vectors */
    /* Constants that have homes. The back end loads them at the start, and after each CALL. */
    flow_reg held[FLOW_SPILLED - FLOW_FIRST_FLOAT];
    uint32_t held_count;
    uint64_t used; /* by variables */
    uint32_t spill_size;
    bool calls, vectors;
} flow_allocation;

/* Takes what it needs from `arena`. False when out of memory. */
bool flow_allocate_registers(const flow_lir *f, const flow_register_file *file, flow_arena *arena,
                             flow_allocation *result);

#endif
