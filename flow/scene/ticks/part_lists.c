#include "scene/ticks/part_lists.h"

#include "scene/storage/layout.h"

/* Fills `count` lists, from part `part` on. */
FLOW_INLINED uint32_t list_rows(const flow_attachment *attachment, uint32_t part, uint32_t count,
                                flow_run rows, flow_part_lists *all) {
    const flow_bitset *ticking = &attachment->ticks[FLOW_PHASE_TICK].rows;
    const bool *switches[4];
    uint32_t *ends[4], listed = 0, row = rows.first;
    for (uint32_t i = 0; i < count; i++) {
        switches[i] = flow_column_cells(attachment->table,
                                        attachment->ticks[FLOW_PHASE_TICK].parts[part + i].column);
        ends[i] = all->rows[part + i];
    }
    for (; row < rows.end && listed < FLOW_LISTED_ROWS; row += 64) {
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
    for (uint32_t i = 0; i < count; i++)
        all->lengths[part + i] = (uint32_t)(ends[i] - all->rows[part + i]);
    all->count = listed;
    return row;
}

/* A few lists at a time keep their ends in registers. */
uint32_t flow_list_parts(const flow_attachment *attachment, flow_run rows, flow_part_lists *all) {
    uint32_t end = rows.end, count = attachment->ticks[FLOW_PHASE_TICK].part_count;
    for (uint32_t part = 0; part < count; part += 4)
        end = count - part >= 4   ? list_rows(attachment, part, 4, rows, all)
              : count - part == 3 ? list_rows(attachment, part, 3, rows, all)
              : count - part == 2 ? list_rows(attachment, part, 2, rows, all)
                                  : list_rows(attachment, part, 1, rows, all);
    for (uint32_t i = 0; i < count; i++)
        memset(all->rows[i] + all->lengths[i], 0xFF, FLOW_LIST_ENDS * sizeof(uint32_t));
    return end;
}
