#include "lir/lir.h"

#include "base/hash.h"

#include <string.h>

static flow_reg new_reg(flow_lir *f, flow_lir_reg reg) {
    if (flow_push(&f->allocator, &f->regs, reg)) return f->regs.count - 1;
    f->failed = true;
    return 0;
}

void flow_lir_begin(flow_lir *f, uint32_t arguments, uint32_t imports_argument) {
    f->arguments = arguments;
    f->imports_argument = imports_argument;
    f->ops.count = f->regs.count = f->imports.count = f->labels = f->frame_size = 0;
    f->failed = false;
    memset(f->recent, 0, sizeof f->recent);
    new_reg(f, (flow_lir_reg){0});
}

void flow_lir_free(flow_lir *f) {
    flow_array_free(&f->allocator, &f->ops);
    flow_array_free(&f->allocator, &f->regs);
    flow_array_free(&f->allocator, &f->imports);
}

flow_reg flow_lir_variable(flow_lir *f, flow_lir_type type) {
    return new_reg(f, (flow_lir_reg){.type = (uint8_t)type});
}

flow_reg flow_lir_constant(flow_lir *f, flow_lir_type type, uint64_t bits) {
    if (type == FLOW_LIR_INT || type == FLOW_LIR_INTS) bits = (uint32_t)bits;
    flow_reg *recent = &f->recent[((bits + type) * 0x9E3779B97F4A7C15U) >> 58];
    if (*recent && f->regs.items[*recent].bits == bits && f->regs.items[*recent].type == type)
        return *recent;
    return *recent = new_reg(f, (flow_lir_reg){bits, (uint8_t)type, FLOW_LIR_CONSTANT});
}

/* Each use gets a number of its own, so that the numbers do not depend on the addresses. */
flow_reg flow_lir_import(flow_lir *f, uintptr_t address) {
    f->failed |= !flow_push(&f->allocator, &f->imports, address);
    return new_reg(f, (flow_lir_reg){f->imports.count - 1, FLOW_LIR_WORD, FLOW_LIR_IMPORT});
}

flow_reg flow_lir_frame(flow_lir *f, uint32_t size) {
    flow_reg reg = new_reg(f, (flow_lir_reg){f->frame_size, FLOW_LIR_WORD, FLOW_LIR_FRAME});
    f->frame_size += (size + 7) / 8 * 8;
    return reg;
}

void flow_lir_add(flow_lir *f, flow_lir_op op) {
    f->failed |= !flow_push(&f->allocator, &f->ops, op);
}

flow_reg flow_lir_define(flow_lir *f, flow_lir_type type, flow_lir_op op) {
    op.d = flow_lir_variable(f, type);
    flow_lir_add(f, op);
    return op.d;
}

/* Whether `next` only moves the result of `op`, which nothing else reads, to its like. */
static bool only_moves(const flow_lir_reg *regs, const flow_lir_op *op, const flow_lir_op *next) {
    return next->code == FLOW_LIR_MOVE && next->in[0] == op->d && regs[op->d].bits == 1 &&
           regs[op->d].type == regs[next->d].type;
}

/* A variable's `bits` are otherwise unused, and count its readers here. */
void flow_lir_prune(flow_lir *f) {
#define PURE(code, pure) pure,
    static const bool is_pure[] = {FLOW_LIR_CODES(PURE)};
    if (f->failed) return;
    flow_lir_reg *regs = f->regs.items;
    flow_lir_op *ops = f->ops.items, *end = ops + f->ops.count, *kept = end;
    for (const flow_lir_op *op = ops; op < end; op++)
        for (size_t i = 0; i < FLOW_COUNT_OF(op->in); i++)
            regs[op->in[i]].bits += regs[op->in[i]].source == FLOW_LIR_VARIABLE;
    for (flow_lir_op *op = end; op-- > ops;) {
        if (is_pure[op->code] && kept < end && only_moves(regs, op, kept)) op->d = kept++->d;
        if (!is_pure[op->code] || regs[op->d].bits) {
            *--kept = *op;
            continue;
        }
        for (size_t i = 0; i < FLOW_COUNT_OF(op->in); i++)
            regs[op->in[i]].bits -= regs[op->in[i]].source == FLOW_LIR_VARIABLE;
    }
    f->ops.count = (uint32_t)(end - kept);
    memmove(ops, kept, f->ops.count * sizeof *ops);
    for (uint32_t i = 0; i < f->regs.count; i++)
        if (regs[i].source == FLOW_LIR_VARIABLE) regs[i].bits = 0;
}

uint64_t flow_lir_hash(const flow_lir *f) {
    uint64_t hash =
        flow_mix(flow_hash(f->ops.items, f->ops.count * sizeof *f->ops.items) + f->frame_size);
    for (const flow_lir_reg *reg = f->regs.items; reg < f->regs.items + f->regs.count; reg++)
        hash = flow_mix(hash ^ reg->bits) + (uint64_t)(reg->type << 8 | reg->source);
    return hash;
}
