#include "scene/ticks/parts.h"

#include "scene/storage/layout.h"
#include "scene/ticks/part_lists.h"

enum {
    FEWEST = 32,            /* rows that tick */
    ROWS_FOR_A_LOUD_ONE = 6 /* with fewer, the lists cost more than they save */
};

/* Where a part stands in its list. The rows from `next` on have not run, and `loud` is the first of
 * them that is. Those before `loud` may be out of order, but only below the last loud row. */
typedef struct cursor {
    uint32_t *first, *next, *loud;
    const bool *flags; /* which are loud; the list's end counts as one */
} cursor;

static void find_loud(cursor *at, size_t from) {
    const bool *found = memchr(at->flags + from, true, FLOW_LIST_ROOM - from);
    at->loud = at->first + (found - at->flags);
}

static void run_below(const flow_attachment *attachment, cursor *cursors, uint32_t row,
                      const flow_value *args) {
    const flow_ticker *ticker = &attachment->ticks[FLOW_PHASE_TICK];
    for (uint32_t i = 0; i < ticker->part_count; i++) {
        const flow_tick_part *part = &ticker->parts[i];
        uint32_t *next = cursors[i].next;
        cursors[i].next += part->run(attachment->context, row, next, args, part->run_data) - next;
    }
}

/* Takes the row out of a list in which it is quiet. */
static void leave_out(cursor *at, uint32_t row) {
    uint32_t *item = at->next;
    for (size_t count = (size_t)(at->loud - item); count > 1; count -= count / 2)
        item += item[count / 2] <= row ? count / 2 : 0;
    if (*item == row) *item = *at->next++;
}

/* A loud row leaves each list by changing places with the next to run. Returns the row at which it
 * gave up, or UINT32_MAX. */
static uint32_t run_stretch(flow_attachment *attachment, flow_part_lists *all, flow_value *args) {
    const flow_ticker *ticker = &attachment->ticks[FLOW_PHASE_TICK];
    const flow_tick_part *parts = ticker->parts;
    flow_context *context = attachment->context;
    cursor cursors[FLOW_MOST_PARTS];
    bool flags[FLOW_MOST_PARTS][FLOW_LIST_ROOM];
    const bool *switches[FLOW_MOST_PARTS];
    uint32_t count = ticker->part_count, seeing = 0;
    for (uint32_t i = 0; i < count; i++) {
        switches[i] = flow_column_cells(attachment->table, parts[i].column);
        seeing |= (uint32_t)parts[i].sees << i;
        args[1].bits = (uintptr_t)flags[i];
        parts[i].probe(context, UINT32_MAX, all->rows[i], args, parts[i].probe_data);
        flags[i][all->lengths[i]] = true;
        cursors[i] = (cursor){all->rows[i], all->rows[i], .flags = flags[i]};
        find_loud(&cursors[i], 0);
    }
    for (uint32_t left = all->count / ROWS_FOR_A_LOUD_ONE;; left--) {
        uint32_t row = UINT32_MAX, loud = 0, on = 0;
        for (uint32_t i = 0; i < count; i++) row = *cursors[i].loud < row ? *cursors[i].loud : row;
        if (row == UINT32_MAX || !left) {
            run_below(attachment, cursors, row, args);
            return row;
        }
        for (uint32_t i = 0; i < count; i++) {
            loud |= (uint32_t)(*cursors[i].loud == row) << i;
            on |= (uint32_t)switches[i][row] << i;
        }
        if (loud & seeing) run_below(attachment, cursors, row, args);
        for (on &= ~loud; on; on &= on - 1) leave_out(&cursors[flow_lowest_bit(on)], row);
        for (uint32_t left_out = loud; left_out; left_out &= left_out - 1) {
            cursor *at = &cursors[flow_lowest_bit(left_out)];
            *at->loud = *at->next++;
            find_loud(at, (size_t)(at->loud + 1 - at->first));
        }
        context->world->interrupted = false;
        args[1].bits = (uint64_t)1 << row % 64;
        ticker->pass(context, row, row + 1, args, ticker->pass_data);
        if (!context->world->interrupted && !flow_scene_of(context)->auditing) continue;
        if (!(loud & seeing)) run_below(attachment, cursors, row, args);
        return row + 1;
    }
}

uint32_t flow_run_parts(flow_attachment *attachment, uint32_t limit, double dt) {
    const flow_ticker *ticker = &attachment->ticks[FLOW_PHASE_TICK];
    if (ticker->rows.count < FEWEST || flow_scene_of(attachment->context)->auditing) return 0;
    flow_value args[2] = {{.number = dt}};
    flow_part_lists all;
    for (uint32_t first = 0; first < limit;) {
        if (!ticker->pass || !ticker->part_count) return first;
        first = flow_list_parts(attachment, (flow_run){first, limit}, &all);
        uint32_t stopped = run_stretch(attachment, &all, args);
        if (stopped != UINT32_MAX) return stopped;
    }
    return limit;
}
