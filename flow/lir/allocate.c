#include "lir/allocate.h"

#include "base/attributes.h"

enum { DEEPEST = 32, LOOP_WEIGHT = 6 };

typedef struct scan {
    const flow_lir *f;
    const flow_register_file *file;
    flow_lir_home *homes;
    uint32_t *calls; /* [instruction]: the weight of all calls up to it */
    flow_reg holders[FLOW_SPILLED];
} scan;

static bool is_variable(const flow_lir *f, flow_reg reg) {
    return reg && f->regs.items[reg].source == FLOW_LIR_VARIABLE;
}

/* ---- Lifetimes ------------------------------------------------------------------------------ */

/* For each label that a later branch returns to, the place of the last such branch. */
static void find_loops(const flow_lir *f, uint32_t *ends) {
    const uint32_t placed = 1;
    for (uint32_t at = 1; at <= f->ops.count; at++) {
        const flow_lir_op *op = &f->ops.items[at - 1];
        if (op->code == FLOW_LIR_LABEL) ends[op->offset] = placed;
        if ((op->code == FLOW_LIR_JUMP || op->code == FLOW_LIR_BRANCH) && ends[op->offset])
            ends[op->offset] = at;
    }
}

/* A variable that is used in a loop and made before it lives to the loop's end. */
static void measure(scan *s, const uint32_t *loop_ends, flow_allocation *result) {
    struct {
        uint32_t first, last;
    } loops[DEEPEST];
    uint32_t depth = 0, cold = 0;
    for (uint32_t at = 1; at <= s->f->ops.count; at++) {
        const flow_lir_op *op = &s->f->ops.items[at - 1];
        while (depth && loops[depth - 1].last < at) depth--;
        if (op->code == FLOW_LIR_LABEL && loop_ends[op->offset] > at) {
            loops[depth].first = at;
            loops[depth++].last = loop_ends[op->offset];
        }
        cold += (uint32_t)(op->code == FLOW_LIR_COLD) - (op->code == FLOW_LIR_HOT);
        uint32_t weight = cold        ? 0
                          : depth > 1 ? LOOP_WEIGHT * LOOP_WEIGHT
                          : depth     ? LOOP_WEIGHT
                                      : 1;
        s->calls[at] = s->calls[at - 1] + (op->code == FLOW_LIR_CALL ? weight : 0);
        result->calls |= op->code == FLOW_LIR_CALL;
        for (size_t i = 0; i <= FLOW_COUNT_OF(op->in); i++) {
            flow_reg reg = i < FLOW_COUNT_OF(op->in) ? op->in[i] : op->d;
            if (!reg) continue;
            if (!is_variable(s->f, reg)) {
                s->homes[reg].weight += depth ? weight : 0;
                continue;
            }
            flow_lir_home *home = &s->homes[reg];
            if (!home->first) home->first = at;
            uint32_t outer = 0;
            while (outer < depth && loops[outer].first < home->first) outer++;
            uint32_t last = outer < depth ? loops[outer].last : at;
            if (home->last < last) home->last = last;
            home->weight += weight;
        }
    }
}

/* ---- Choosing ------------------------------------------------------------------------------- */

/* Whether `a` is used less often than `b` for the time that it would still hold a register. */
static bool is_idler(const flow_lir_home *a, const flow_lir_home *b, uint32_t at) {
    return (uint64_t)a->weight * (b->last - at + 4) < (uint64_t)b->weight * (a->last - at + 4);
}

/* Takes one of `choices` that is free, or else from an idler variable. `hint` is tried first. */
static bool take(scan *s, flow_reg reg, uint64_t choices, unsigned hint, bool evicts) {
    flow_lir_home *home = &s->homes[reg];
    const flow_lir_home *idlest = home;
    unsigned place = FLOW_SPILLED;
    if (hint < FLOW_SPILLED && choices >> hint & 1 &&
        s->homes[s->holders[hint]].last <= home->first) {
        choices = (uint64_t)1 << hint;
    }
    for (; choices; choices &= choices - 1) {
        const flow_lir_home *held = &s->homes[s->holders[flow_lowest_bit(choices)]];
        if (held->last <= home->first) {
            place = flow_lowest_bit(choices);
            idlest = home;
            break;
        }
        if (!evicts || !is_idler(held, idlest, home->first)) continue;
        place = flow_lowest_bit(choices);
        idlest = held;
    }
    if (place == FLOW_SPILLED) return false;
    if (idlest != home) s->homes[s->holders[place]].place = FLOW_SPILLED;
    s->holders[place] = reg;
    home->place = (uint8_t)place;
    return true;
}

/* A register that calls do not preserve is saved and restored around each, where that costs less
 * than living on the stack. */
static void choose(scan *s, const flow_lir_op *op) {
    flow_lir_home *home = &s->homes[op->d];
    bool is_float = flow_lir_type_of(s->f, op->d) >= FLOW_LIR_NUMBER;
    uint64_t usable = s->file->usable & (is_float ? UINT64_MAX << FLOW_FIRST_FLOAT : UINT32_MAX);
    uint64_t preserved =
        flow_lir_is_vector(flow_lir_type_of(s->f, op->d)) ? 0 : usable & s->file->preserved;
    uint32_t crossed =
        home->last > home->first ? s->calls[home->last - 1] - s->calls[home->first] : 0;
    flow_reg like = op->in[op->code == FLOW_LIR_SELECT ? 3 : 0];
    unsigned hint = op->code == FLOW_LIR_ARGUMENT ? s->file->arguments[op->offset]
                    : is_variable(s->f, like)     ? s->homes[like].place
                                                  : FLOW_SPILLED;
    home->place = FLOW_SPILLED;
    if (crossed && (take(s, op->d, preserved, hint, true) || 2 * crossed >= home->weight)) return;
    if (!take(s, op->d, usable & ~preserved, hint, false)) take(s, op->d, usable, hint, true);
}

/* ---- The stack, and what calls must keep ---------------------------------------------------- */

static void settle(scan *s, flow_allocation *result) {
    enum { REUSED = 64 };
    flow_reg spilled[REUSED], holders[FLOW_SPILLED] = {0};
    uint32_t spilled_count = 0;
    for (uint32_t at = 1; at <= s->f->ops.count; at++) {
        const flow_lir_op *op = &s->f->ops.items[at - 1];
        for (uint64_t left = op->code == FLOW_LIR_CALL ? result->used : 0; left; left &= left - 1) {
            flow_reg held = holders[flow_lowest_bit(left)];
            if (s->homes[held].last <= at || held == op->d) continue;
            result->live[at - 1] |= left & -left;
            if (flow_lir_is_vector(flow_lir_type_of(s->f, held)))
                result->wide[at - 1] |= left & -left;
        }
        flow_lir_home *home = &s->homes[op->d];
        if (!op->d || home->first != at) continue;
        bool vector = flow_lir_is_vector(flow_lir_type_of(s->f, op->d));
        result->vectors |= vector;
        if (home->place != FLOW_SPILLED) {
            holders[home->place] = op->d;
            result->used |= (uint64_t)1 << home->place;
            continue;
        }
        uint32_t i = 0;
        while (i < spilled_count &&
               (s->homes[spilled[i]].last >= at ||
                flow_lir_is_vector(flow_lir_type_of(s->f, spilled[i])) != vector))
            i++;
        uint32_t size = vector ? 8 * FLOW_LIR_LANES : 8;
        if (i == spilled_count) result->spill_size += (0 - result->spill_size) % size;
        home->slot = i < spilled_count ? s->homes[spilled[i]].slot : result->spill_size;
        if (i == spilled_count) result->spill_size += size;
        if (i == spilled_count && i < REUSED) spilled_count++;
        if (i < REUSED) spilled[i] = op->d;
    }
}

/* Registers that no variable needs go to the vector constants that loops read most. */
static void hold_constants(scan *s, flow_allocation *result) {
    const flow_lir *f = s->f;
    uint64_t free =
        s->file->usable & ~result->used & ~s->file->preserved & UINT64_MAX << FLOW_FIRST_FLOAT;
    for (; free; free &= free - 1) {
        flow_reg best = 0;
        for (flow_reg reg = 1; reg < f->regs.count; reg++) {
            const flow_lir_home *home = &s->homes[reg];
            if (flow_lir_is_constant(f, reg) && flow_lir_is_vector(flow_lir_type_of(f, reg)) &&
                !home->first && home->weight > (best ? s->homes[best].weight : 0))
                best = reg;
        }
        if (!best) return;
        s->homes[best] = (flow_lir_home){1, f->ops.count, .place = (uint8_t)flow_lowest_bit(free)};
        result->held[result->held_count++] = best;
    }
}

bool flow_allocate_registers(const flow_lir *f, const flow_register_file *file, flow_arena *arena,
                             flow_allocation *result) {
    scan s = {f,
              file,
              flow_arena_take(arena, f->regs.count, sizeof *s.homes),
              flow_arena_take(arena, f->ops.count + 1, sizeof *s.calls),
              {0}};
    uint32_t *loop_ends = flow_arena_take(arena, f->labels + 1, sizeof *loop_ends);
    *result = (flow_allocation){.homes = s.homes,
                                .live = flow_arena_take(arena, f->ops.count, sizeof(uint64_t)),
                                .wide = flow_arena_take(arena, f->ops.count, sizeof(uint64_t))};
    if (!s.homes || !s.calls || !loop_ends || !result->live || !result->wide) return false;
    find_loops(f, loop_ends);
    measure(&s, loop_ends, result);
    for (uint32_t at = 1; at <= f->ops.count; at++) {
        const flow_lir_op *op = &f->ops.items[at - 1];
        if (op->d && s.homes[op->d].first == at) choose(&s, op);
    }
    settle(&s, result);
    if (result->vectors && !s.calls[f->ops.count]) hold_constants(&s, result);
    return true;
}
