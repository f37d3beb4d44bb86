#include "scene/query/recall.h"

#include <string.h>

/* A graph's searches follow each other in memory, so they seldom share an item. */
static size_t item_of(const flow_question *question) {
    return question->search / sizeof(flow_bound_query) % FLOW_RECALLED;
}

const flow_answer *flow_recall_find(flow_recall *recall, const flow_question *question) {
    size_t item = item_of(question);
    bool ready = atomic_load_explicit(&recall->ready, memory_order_acquire) >> item & 1;
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the same bits, so -0 is not 0 */
    return ready && !memcmp(&recall->items[item].question, question, sizeof *question)
               ? &recall->items[item].answer
               : NULL;
}

void flow_recall_keep(flow_recall *recall, const flow_question *question, const flow_tally *tally,
                      uint32_t steps) {
    size_t item = item_of(question);
    unsigned bit = 1U << item;
    if (atomic_load_explicit(&recall->taken, memory_order_relaxed) & bit ||
        atomic_fetch_or(&recall->taken, bit) & bit)
        return;
    recall->items[item].question = *question;
    recall->items[item].answer = (flow_answer){*tally, steps};
    atomic_fetch_or(&recall->ready, bit);
}
