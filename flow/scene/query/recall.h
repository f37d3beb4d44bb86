/* Answers that are worked out once. While a pass runs that cannot change what searches find, each
 * aggregate remembers the first question that it was asked, for everyone who asks the same. They
 * are all charged alike, so the budget does not show who came first. Any thread may do either. */
#ifndef FLOW_SCENE_QUERY_RECALL_H
#define FLOW_SCENE_QUERY_RECALL_H

#include "scene/query/search.h"
#include "vm/batch/services.h"

/* Words that it does not use are zero. */
typedef struct flow_question {
    uint64_t search, fold; /* the first is its address */
    flow_value words[FLOW_BULK_INPUTS];
} flow_question;

typedef struct flow_answer {
    flow_tally tally;
    uint32_t steps;
} flow_answer;

enum { FLOW_RECALLED = 16 };

/* Zeroed, it remembers nothing. */
typedef struct flow_recall {
    bool open;
    uint64_t pass;            /* rises at each reset */
    atomic_uint taken, ready; /* a bit for each item, which is written once between the two */
    struct {
        flow_question question;
        flow_answer answer;
    } items[FLOW_RECALLED];
} flow_recall;

/* Before and after a pass. */
static inline void flow_recall_reset(flow_recall *recall, bool open) {
    recall->open = open;
    recall->pass++;
    atomic_store_explicit(&recall->taken, 0, memory_order_relaxed);
    atomic_store_explicit(&recall->ready, 0, memory_order_relaxed);
}

/* These two are for while it is open. The first gives NULL if the question is new. */
const flow_answer *flow_recall_find(flow_recall *recall, const flow_question *question);
void flow_recall_keep(flow_recall *recall, const flow_question *question, const flow_tally *tally,
                      uint32_t steps);

#endif
