/* A block is loud if, whenever it runs, it reaches beyond its own row. A value is steady if nothing
 * can change it between the start of the pass and the row's turn, or in that turn while it is
 * quiet. A tick splits if steady values alone decide whether a row is loud. */
#include "scene/lower/parts.h"

#include "scene/lower/cells.h"
#include "scene/lower/habits.h"
#include "scene/lower/routine.h"
#include "scene/lower/services.h"

enum { LARGEST = 2000 }; /* instructions */

typedef struct splitter {
    flow_lowering *l;
    flow_ir_context *c;
    const flow_ir *ir;
    bool *loud;                    /* [place of an IF or ELSE]: its block */
    bool *stored;                  /* [column]: by a block that is not loud */
    bool *steady;                  /* [place] */
    flow_ref *in_probe, *in_quiet; /* [place] */
    bool failed;
} splitter;

/* The places of an IF's ELSE and END, which are the same if it has no ELSE. */
static flow_run sides_of(const flow_ir *ir, uint32_t place) {
    uint32_t middle = flow_ir_block_end(ir, place);
    return (flow_run){middle, ir->ops[middle].code == FLOW_OP_ELSE ? flow_ir_block_end(ir, middle)
                                                                   : middle};
}

static uint32_t column_touched(const splitter *s, const flow_op *op) {
    uint32_t cell = flow_cell_touched(s->l, op);
    if (cell == FLOW_NONE) return FLOW_NONE;
    return (uint32_t)(flow_column_of_cell(s->l, cell) - s->l->attachment->table->columns);
}

static bool is_skipped(const splitter *s, const flow_op *op) {
    return op->code == FLOW_OP_SERVICE && flow_is_left_out(s->l, op);
}

/* NOLINTBEGIN(misc-no-recursion): blocks nest at most FLOW_MAX_NESTING deep */
static bool mark_loud(splitter *s, uint32_t first, uint32_t end) {
    for (uint32_t place = first; place < end; place++) {
        const flow_op *op = &s->ir->ops[place];
        if (op->code == FLOW_OP_IF) {
            flow_run sides = sides_of(s->ir, place);
            s->loud[place] = mark_loud(s, place + 1, sides.first);
            s->loud[sides.first] = mark_loud(s, sides.first + 1, sides.end);
            if (s->loud[place] && s->loud[sides.first]) return true;
            place = sides.end;
        } else if (!flow_is_pure(op) && op->code != FLOW_IR_ARGUMENT &&
                   column_touched(s, op) == FLOW_NONE && !is_skipped(s, op)) {
            return true;
        }
    }
    return false;
}

/* The next place that is not within a loud block. */
static uint32_t next_quiet(const splitter *s, uint32_t place) {
    return s->loud[place] ? flow_ir_block_end(s->ir, place) : place + 1;
}

static bool is_steady(const splitter *s, flow_ref ref) {
    return !ref || flow_is_constant(ref) || s->steady[ref];
}

/* Neither the host nor another row can write node state. */
static void mark_steady(splitter *s) {
    const flow_column *columns = s->l->attachment->table->columns;
    for (uint32_t place = 1; place < s->ir->count; place = next_quiet(s, place)) {
        const flow_op *op = &s->ir->ops[place];
        if (column_touched(s, op) != FLOW_NONE && !flow_is_load(op))
            s->stored[column_touched(s, op)] = true;
    }
    for (uint32_t place = 1; place < s->ir->count; place = next_quiet(s, place)) {
        const flow_op *op = &s->ir->ops[place];
        if (flow_is_load(op))
            s->steady[place] =
                columns[column_touched(s, op)].hidden && !s->stored[column_touched(s, op)];
        else
            s->steady[place] = op->code == FLOW_IR_ARGUMENT ||
                               (flow_is_pure(op) && is_steady(s, op->in[0]) &&
                                is_steady(s, op->in[1]) && is_steady(s, op->in[2]));
    }
}

static void copy(splitter *s, uint32_t place, flow_split_part *part) {
    flow_op op = s->ir->ops[place];
    if (s->steady[place])
        s->in_probe[place] =
            flow_ir_add(s->c, &part->probe, flow_op_renamed(s->c, op, s->in_probe));
    s->in_quiet[place] = flow_ir_add(s->c, &part->quiet, flow_op_renamed(s->c, op, s->in_quiet));
}

static flow_ref logic(splitter *s, flow_split_part *part, flow_code code, flow_ref a, flow_ref b) {
    return flow_ir_add(s->c, &part->probe, (flow_op){(uint8_t)code, FLOW_KIND_B, .in = {a, b}});
}

/* These two take and give 0 for a condition that never holds. */
static flow_ref either(splitter *s, flow_split_part *part, flow_ref a, flow_ref b) {
    return a && b ? logic(s, part, FLOW_OP_OR_B, a, b) : a | b;
}

static flow_ref copy_block(splitter *s, uint32_t first, uint32_t end, flow_split_part *part);

/* The side that follows `place`, of the branch on `condition`. */
static flow_ref copy_side(splitter *s, flow_ref condition, uint32_t place, uint32_t end,
                          flow_split_part *part) {
    flow_ref within = s->loud[place] ? 0 : copy_block(s, place + 1, end, part);
    if (!s->loud[place] && !within) return 0;
    s->failed |= !is_steady(s, condition);
    if (s->failed) return 0;
    flow_ref taken = flow_is_constant(condition) ? condition : s->in_probe[condition];
    if (s->ir->ops[place].code != FLOW_OP_IF) taken = logic(s, part, FLOW_OP_NOT_B, taken, 0);
    return within ? logic(s, part, FLOW_OP_AND_B, taken, within) : taken;
}

/* Returns when the block turns loud. A branch with a loud side leaves only its other side. */
static flow_ref copy_block(splitter *s, uint32_t first, uint32_t end, flow_split_part *part) {
    flow_ref loud = 0;
    for (uint32_t place = first; place < end; place++) {
        const flow_op *op = &s->ir->ops[place];
        if (op->code != FLOW_OP_IF) {
            if (!is_skipped(s, op)) copy(s, place, part);
            continue;
        }
        flow_run sides = sides_of(s->ir, place);
        bool stays = !s->loud[place] && !s->loud[sides.first];
        if (stays) copy(s, place, part);
        loud = either(s, part, loud, copy_side(s, op->in[0], place, sides.first, part));
        if (stays && sides.first < sides.end) copy(s, sides.first, part);
        loud = either(s, part, loud, copy_side(s, op->in[0], sides.first, sides.end, part));
        if (stays) copy(s, sides.end, part);
        place = sides.end;
    }
    return loud;
}
/* NOLINTEND(misc-no-recursion) */

/* The values of the tick's top level that come before the part, and then the part. */
static void make_part(splitter *s, uint32_t start, flow_split_part *part) {
    part->probe = flow_ir_new(s->c, s->ir->count);
    part->quiet = flow_ir_new(s->c, s->ir->count);
    for (uint32_t place = 1; place < start; place++) {
        if (s->ir->ops[place].code == FLOW_OP_IF)
            place = flow_ir_block_end(s->ir, place);
        else
            copy(s, place, part);
    }
    part->loud = s->loud[start] ? flow_ir_bool(s->c, true)
                                : copy_block(s, start + 1, flow_ir_block_end(s->ir, start), part);
    if (!part->loud) part->loud = flow_ir_bool(s->c, false);
}

/* Marks the columns on which it depends whether the part is loud. */
static void mark_deciding(const splitter *s, const flow_split_part *part, bool *decides) {
    bool *needed = flow_borrow(s->c->work, bool, part->probe.count);
    decides[part->column] = true;
    for (uint32_t place = part->probe.count; --place;) {
        const flow_op *op = &part->probe.ops[place];
        if (!needed[place] && place != part->loud) continue;
        if (flow_is_load(op)) decides[column_touched(s, op)] = true;
        for (size_t i = 0; i < FLOW_COUNT_OF(op->in); i++)
            if (!flow_is_constant(op->in[i])) needed[op->in[i]] = true;
    }
}

/* The parts start at `starts`. One sees other rows too if it may make a later one loud that does.
 */
static void mark_seeing(const splitter *s, flow_split_part *parts, const uint32_t *starts,
                        uint32_t count) {
    bool *decides = flow_borrow(s->c->work, bool, s->l->attachment->table->column_count);
    while (count--) {
        flow_split_part *part = &parts[count];
        uint32_t first = starts[count], end = flow_ir_block_end(s->ir, first);
        part->sees = flow_habits_within(s->l, s->ir, first, end).interrupts;
        for (const flow_op *op = s->ir->ops + first; op < s->ir->ops + end; op++)
            part->sees |= flow_is_fetch(op) || op->code == FLOW_OP_ALIVE ||
                          (flow_is_store(op) && decides[column_touched(s, op)]);
        if (part->sees) mark_deciding(s, part, decides);
    }
}

uint32_t flow_split_tick(flow_lowering *l, flow_split_part *parts) {
    flow_lowering_reset(l);
    const flow_ir *ir = flow_lifted(l, l->lifter->blob->ticks[FLOW_PHASE_TICK].routine);
    const flow_table *table = l->attachment->table;
    flow_work *work = l->lifter->context.work;
    if (ir->count > LARGEST || l->attachment->ticks[FLOW_PHASE_TICK].switch_count < 2) return 0;
    splitter s = {l,
                  &l->lifter->context,
                  ir,
                  flow_borrow(work, bool, ir->count),
                  flow_borrow(work, bool, table->column_count),
                  flow_borrow(work, bool, ir->count),
                  flow_borrow(work, flow_ref, ir->count),
                  .in_quiet = flow_borrow(work, flow_ref, ir->count)};
    if (mark_loud(&s, 1, ir->count)) return 0;
    mark_steady(&s);
    uint32_t count = 0, quiet = 0, starts[FLOW_MOST_PARTS];
    for (uint32_t place = 1; place < ir->count; place++) {
        const flow_op *op = &ir->ops[place];
        if (op->code != FLOW_OP_IF && !s.steady[place]) return 0;
        if (op->code != FLOW_OP_IF) continue;
        const flow_op *on = flow_defined_by(ir, op->in[0], FLOW_OP_LOAD_B);
        uint32_t end = flow_ir_block_end(ir, place);
        if (!on || count == FLOW_MOST_PARTS || ir->ops[end].code == FLOW_OP_ELSE ||
            table->columns[column_touched(&s, on)].in_record)
            return 0;
        parts[count].column = column_touched(&s, on);
        starts[count] = place;
        make_part(&s, place, &parts[count++]);
        quiet += !s.loud[place];
        place = end;
    }
    if (s.failed || quiet < 2) return 0;
    mark_seeing(&s, parts, starts, count);
    return count;
}
