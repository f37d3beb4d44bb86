#include "lir/pauses.h"

/* The places of a register's first write and last read, from 1. */
typedef struct lifetime {
    uint32_t first, last;
} lifetime;

/* A register must be kept if it is written before `place` and read after `from`, which is the top
 * of the outermost loop around the pause, or else the pause itself. */
typedef struct pause {
    uint32_t place, from;
    flow_label label;
} pause;

typedef struct survey {
    const flow_lir_op *ops;
    uint32_t op_count, reg_count, pause_count;
    uint32_t preamble;   /* how many instructions run at each call */
    lifetime *lifetimes; /* [register] */
    uint32_t *labels;    /* [label]: its place */
    pause pauses[FLOW_LIR_MOST_PAUSES];
} survey;

static bool is_pause(const flow_lir_op *op) { return op->code == FLOW_LIR_RETURN && op->offset; }

static void note_loop(survey *s, uint32_t top) {
    for (pause *at = s->pauses; at < s->pauses + s->pause_count; at++)
        if (top < at->from) at->from = top;
}

static bool look_over(flow_lir *f, survey *s) {
    while (s->ops[s->preamble].code != FLOW_LIR_LABEL) s->preamble++;
    for (uint32_t place = 1; place <= s->op_count; place++) {
        const flow_lir_op *op = &s->ops[place - 1];
        for (size_t i = 0; i < FLOW_COUNT_OF(op->in); i++) s->lifetimes[op->in[i]].last = place;
        if (op->d && !s->lifetimes[op->d].first) s->lifetimes[op->d].first = place;
        if (op->code == FLOW_LIR_LABEL) s->labels[op->offset] = place;
        if ((op->code == FLOW_LIR_JUMP || op->code == FLOW_LIR_BRANCH) && s->labels[op->offset])
            note_loop(s, s->labels[op->offset]);
        if (!is_pause(op)) continue;
        if (s->pause_count == FLOW_LIR_MOST_PAUSES) return false;
        s->pauses[s->pause_count++] = (pause){place, place, flow_lir_label(f)};
    }
    return true;
}

static void add_dispatch(flow_lir *f, const survey *s, flow_address where) {
    if (!s->pause_count) return;
    flow_reg number = lir_load(f, FLOW_LIR_INT, sizeof(uint32_t), where);
    for (const pause *at = s->pauses; at < s->pauses + s->pause_count; at++) {
        flow_reg own = lir_int(f, (uint32_t)s->ops[at->place - 1].offset);
        lir_branch(f, lir_test(number, EQUAL, own), at->label);
    }
}

/* `code` is a STORE or a LOAD. */
static bool move_kept(flow_lir *f, const survey *s, const pause *at, flow_lir_code code,
                      flow_address room, uint32_t words) {
    for (flow_reg reg = 1; reg < s->reg_count; reg++) {
        const lifetime *life = &s->lifetimes[reg];
        flow_lir_type type = flow_lir_type_of(f, reg);
        if (life->first <= s->preamble || life->first > at->place || life->last <= at->from)
            continue;
        if (!words-- || flow_lir_is_vector(type)) return false;
        flow_lir_op op =
            lir_access(code, room, type == FLOW_LIR_INT ? 4 : 8, code == FLOW_LIR_STORE ? reg : 0);
        op.d = code == FLOW_LIR_LOAD ? reg : 0;
        flow_lir_add(f, op);
        room = lir_past(room, 8);
    }
    return true;
}

static bool rewrite(flow_lir *f, const survey *s, flow_address number, flow_address room,
                    uint32_t words) {
    const flow_lir_op *op = s->ops, *end = op + s->op_count;
    f->ops.count = 0;
    while (op < s->ops + s->preamble) flow_lir_add(f, *op++);
    add_dispatch(f, s, number);
    for (const pause *next = s->pauses; op < end; op++) {
        if (!is_pause(op)) {
            flow_lir_add(f, *op);
            continue;
        }
        if (!move_kept(f, s, next, FLOW_LIR_STORE, room, words)) return false;
        lir_return(f, op->in[0]);
        lir_place(f, next->label);
        move_kept(f, s, next++, FLOW_LIR_LOAD, room, words);
    }
    return true;
}

bool flow_lir_complete_pauses(flow_lir *f, flow_address number, flow_address room, uint32_t words) {
    if (f->failed) return false;
    flow_arena arena = {.allocator = f->allocator};
    flow_lir_op *ops = flow_arena_take(&arena, f->ops.count, sizeof *ops);
    survey s = {.ops = ops,
                .op_count = f->ops.count,
                .reg_count = f->regs.count,
                .lifetimes = flow_arena_take(&arena, f->regs.count, sizeof(lifetime)),
                .labels = flow_arena_take(&arena, f->labels + 1, sizeof(uint32_t))};
    f->failed = !ops || !s.lifetimes || !s.labels;
    if (!f->failed) memcpy(ops, f->ops.items, f->ops.count * sizeof *ops);
    bool done = !f->failed && look_over(f, &s) && rewrite(f, &s, number, room, words);
    flow_arena_free(&arena);
    return done;
}
