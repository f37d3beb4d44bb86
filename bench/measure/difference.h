/* Whether contenders agree, and where they first part. */
#ifndef BENCH_DIFFERENCE_H
#define BENCH_DIFFERENCE_H

#include "measure/scenario.h"

/* Gives `agrees_with` and `deviation` to each contender whose checksum is not the reference's, but
 * whose numbers are all within the scenario's tolerance of it. */
void difference_tolerate(const scenario *opened, json_t *contenders);

/* Whether those of the contenders that ran disagree. */
bool difference_exists(const json_t *contenders);

/* If the description's contenders disagree, sets its status and its `differences`. The reference is
 * the first contender with the commonest checksum. */
void difference_explain(scenario *opened);

#endif
