/* What two contenders observed, fact by fact. */
#ifndef BENCH_FACT_FILES_H
#define BENCH_FACT_FILES_H

#include "measure/scenario.h"

typedef struct fact_comparison {
    bool failed; /* one of the two could not be run */
    /* The first fact that differs by more than the scenario's tolerance, or that one side lacks:
     * `frame`, `entity`, `subject`, `value`, `reference_value`, and `deviation` if only its numbers
     * differ. NULL if there is none. The caller owns it. */
    json_t *place;
    double deviation; /* the largest among the facts before that one */
} fact_comparison;

/* Runs both up to `frame`. Compares the state after it, and the calls and events of that frame or,
 * with `history`, of every frame up to it. */
fact_comparison facts_compare(const scenario *opened, const char *name, const char *reference,
                              long frame, bool history);

#endif
