#include "scene/ticks/runs.h"

#include "scene/storage/layout.h"

enum { WORD = 64, FEWEST = 8 /* rows of a word that tick */ };

/* Whether a run may take in all the rows of a word of the set. It may not if one has a switch on,
 * and is dead or has the behaviour off. */
static bool takes_word(const flow_table *table, const flow_ticker *ticker, uint32_t first) {
    uint32_t ticking = flow_count_bits(ticker->rows.words[first / WORD]);
    if (ticking < FEWEST) return false;
    uint64_t on[WORD / 8] = {0}, counts = 0;
    for (uint32_t i = 0; i < ticker->switch_count; i++) {
        if (table->columns[ticker->switches[i]].in_record) return false;
        uint64_t bools[WORD / 8];
        memcpy(bools, (const bool *)flow_column_cells(table, ticker->switches[i]) + first, WORD);
        for (size_t k = 0; k < WORD / 8; k++) on[k] |= bools[k];
    }
    for (size_t k = 0; k < WORD / 8; k++) counts += on[k];
    return (counts * 0x0101010101010101U) >> 56 == ticking;
}

bool flow_next_run(const flow_attachment *attachment, flow_phase phase, uint32_t limit,
                   uint32_t *first, uint32_t *end) {
    const flow_ticker *ticker = &attachment->ticks[phase];
    if (!flow_bitset_run(&ticker->rows, limit, first, end)) return false;
    if (ticker->always || !(attachment->code || ticker->plan.batched)) return true;
    for (uint32_t word = *end / WORD * WORD;
         limit - word >= WORD && takes_word(attachment->table, ticker, word); word += WORD)
        *end = word + WORD;
    return true;
}
