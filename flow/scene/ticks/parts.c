#include "scene/ticks/parts.h"

#include "scene/storage/layout.h"

enum {
    FEWEST = 32,   /* rows that tick */
    STRETCH = 448, /* rows that are listed at a time, at least */
    ROOM = STRETCH + 64 + 1,
    ROWS_FOR_A_LOUD_ONE = 6 /* with fewer, the lists cost more than they save */
};

typedef struct lists {
    uint32_t rows[FLOW_MOST_PARTS][ROOM]; /* each ends with UINT32_MAX */
    uint32_t count;                       /* of the rows that tick */
} lists;

/* Fills `count` lists, from part `part` on, with the rows from `first`, which starts a word of the
 * set. Returns where they end. */
FLOW_INLINED uint32_t list_rows(const flow_attachment *attachment, uint32_t part, uint32_t count,
                                flow_run rows, lists *all) {
    const flow_bitset *ticking = &attachment->ticks[FLOW_PHASE_TICK].rows;
    const bool *switches[4];
    uint32_t *ends[4], listed = 0, row = rows.first;
    for (uint32_t i = 0; i < count; i++) {
        switches[i] = flow_column_cells(attachment->table,
                                        attachment->ticks[FLOW_PHASE_TICK].parts[part + i].column);
        ends[i] = all->rows[part + i];
    }
    for (; row < rows.end && listed < STRETCH; row += 64) {
        if (!ticking->words[row / 64]) row = flow_bitset_next(ticking, row, rows.end) / 64 * 64;
        if (row >= rows.end) break;
        uint64_t bits = ticking->words[row / 64];
        if (rows.end - row < 64) bits &= ~(UINT64_MAX << (rows.end - row));
        for (; bits; bits &= bits - 1, listed++) {
            size_t at = row + flow_lowest_bit(bits);
            for (uint32_t i = 0; i < count; i++) {
                *ends[i] = (uint32_t)at;
                ends[i] += switches[i][at];
            }
        }
    }
    for (uint32_t i = 0; i < count; i++) *ends[i] = UINT32_MAX;
    all->count = listed;
    return row;
}

/* A few lists at a time keep their ends in registers. */
FLOW_NOINLINE static uint32_t list_stretch(const flow_attachment *attachment, flow_run rows,
                                           lists *all) {
    uint32_t end = rows.end;
    for (uint32_t part = 0, count = attachment->ticks[FLOW_PHASE_TICK].part_count; part < count;
         part += 4)
        end = count - part >= 4   ? list_rows(attachment, part, 4, rows, all)
              : count - part == 3 ? list_rows(attachment, part, 3, rows, all)
              : count - part == 2 ? list_rows(attachment, part, 2, rows, all)
                                  : list_rows(attachment, part, 1, rows, all);
    return end;
}

/* Returns the row at which it gave up, or UINT32_MAX. */
static uint32_t run_stretch(flow_attachment *attachment, const lists *all, flow_value *args) {
    const flow_ticker *ticker = &attachment->ticks[FLOW_PHASE_TICK];
    const flow_tick_part *parts = ticker->parts;
    flow_context *context = attachment->context;
    const uint32_t *next[FLOW_MOST_PARTS], *loud[FLOW_MOST_PARTS];
    uint32_t count = ticker->part_count;
    for (uint32_t i = 0; i < count; i++)
        loud[i] =
            parts[i].probe(context, UINT32_MAX, next[i] = all->rows[i], args, parts[i].probe_data);
    for (uint32_t left = all->count / ROWS_FOR_A_LOUD_ONE;; left--) {
        uint32_t row = UINT32_MAX;
        for (uint32_t i = 0; i < count; i++) row = *loud[i] < row ? *loud[i] : row;
        for (uint32_t i = 0; i < count; i++)
            next[i] = parts[i].run(context, row, next[i], args, parts[i].run_data);
        if (row == UINT32_MAX || !left) return row;
        context->world->interrupted = false;
        args[1].bits = (uint64_t)1 << row % 64;
        ticker->pass(context, row, row + 1, args, ticker->pass_data);
        if (context->world->interrupted || flow_scene_of(context)->auditing) return row + 1;
        for (uint32_t i = 0; i < count; i++) {
            next[i] += *next[i] == row;
            if (*loud[i] == row)
                loud[i] = parts[i].probe(context, UINT32_MAX, next[i], args, parts[i].probe_data);
        }
    }
}

uint32_t flow_run_parts(flow_attachment *attachment, uint32_t limit, double dt) {
    const flow_ticker *ticker = &attachment->ticks[FLOW_PHASE_TICK];
    if (ticker->rows.count < FEWEST || flow_scene_of(attachment->context)->auditing) return 0;
    flow_value args[2] = {{.number = dt}};
    lists all;
    for (uint32_t first = 0; first < limit;) {
        if (!ticker->pass || !ticker->part_count) return first;
        first = list_stretch(attachment, (flow_run){first, limit}, &all);
        uint32_t stopped = run_stretch(attachment, &all, args);
        if (stopped != UINT32_MAX) return stopped;
    }
    return limit;
}
