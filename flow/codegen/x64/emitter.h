/* What the parts of the x86-64 back end share while one function is written. */
#ifndef FLOW_CODEGEN_X64_EMITTER_H
#define FLOW_CODEGEN_X64_EMITTER_H

#include "codegen/x64/encoder.h"
#include "lir/allocate.h"

/* No variable lives in these, and nothing stays in them from one instruction of the IR to the next.
 * Neither calling convention asks that they be preserved. */
enum { X64_SCRATCH = X64_RAX, X64_SPARE = X64_R11, X64_FLOAT_SCRATCH = 4, X64_FLOAT_SPARE = 5 };

/*   rsp -> | outgoing arguments | the function's own memory | spills | saved around calls | pushes
 */
typedef struct x64_emitter {
    x64_code code;
    const flow_lir *f;
    flow_allocation allocation;
    int32_t *pool; /* [register]: where a constant number or vector lies in the code */
    int32_t own_at, spills_at;
    /* A LOAD that is left to the next instruction, which finds its register spilled there. */
    flow_reg folded;
    x64_operand folded_at;
    const flow_lir_op *paired; /* a GATHER or SCATTER that the one before it has done */
} x64_emitter;

static inline const flow_lir_reg *x64_about(const x64_emitter *e, flow_reg reg) {
    return &e->f->regs.items[reg];
}
static inline flow_lir_type x64_type(const x64_emitter *e, flow_reg reg) {
    return (flow_lir_type)x64_about(e, reg)->type;
}

/* The physical register that holds it, numbered within its file, or X64_NONE. */
static inline unsigned x64_place(const x64_emitter *e, flow_reg reg) {
    const flow_lir_home *home = &e->allocation.homes[reg];
    return !home->first || home->place == FLOW_SPILLED || reg == e->folded
               ? X64_NONE
               : home->place % FLOW_FIRST_FLOAT;
}

static inline x64_operand x64_spill(const x64_emitter *e, flow_reg reg) {
    if (reg == e->folded) return e->folded_at;
    return x64_memory(X64_RSP, e->spills_at + (int32_t)e->allocation.homes[reg].slot);
}

/* Where to work out `d`: in its own register, or else in `scratch`. */
static inline unsigned x64_target(const x64_emitter *e, flow_reg d, unsigned scratch) {
    return x64_place(e, d) == X64_NONE ? scratch : x64_place(e, d);
}

/* ---- integers.c. None of these but the last two changes the flags. -------------------------- */

void flow_x64_load(x64_emitter *e, unsigned to, flow_reg reg);
/* The register or memory that holds it; a constant is first put in `scratch`. */
x64_operand flow_x64_operand(x64_emitter *e, flow_reg reg, unsigned scratch);
/* Moves a result from where it was worked out to d's home. */
void flow_x64_keep(x64_emitter *e, flow_reg d, unsigned from);
/* An instruction's [address]. It leaves X64_SCRATCH free. */
x64_operand flow_x64_address(x64_emitter *e, const flow_lir_op *op);
/* Sets the flags for the instruction's condition on two integers, and returns it as the
 * processor's. */
unsigned flow_x64_compare_integers(x64_emitter *e, const flow_lir_op *op);
/* An instruction on integers alone; for a COMPARE or SELECT, `condition` is in the flags. */
void flow_x64_integer(x64_emitter *e, const flow_lir_op *op, unsigned condition);

/* ---- floats.c ------------------------------------------------------------------------------- */

/* Sets the flags for the instruction's condition on operands of any type. */
unsigned flow_x64_compare(x64_emitter *e, const flow_lir_op *op);
/* Puts the constants that have homes there. */
void flow_x64_load_held(x64_emitter *e);
/* An instruction that makes, converts or stores a number or a vector. */
void flow_x64_float(x64_emitter *e, const flow_lir_op *op);

#endif
