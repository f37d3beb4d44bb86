/* Which parts of a contender did more work than before: why a cost grew. */
#ifndef BENCH_WORK_H
#define BENCH_WORK_H

#include <jansson.h>

enum { MOST_GROWTHS = 5 };

/* It points into the later contender. The counts are totals of the timed frames. */
typedef struct work_growth {
    const char *part, *place; /* the place may be NULL */
    const char *unit;         /* as in "members visited" */
    double before, after;
    double weight; /* the growth, very roughly in instructions */
} work_growth;

/* Fills in the greatest first, and returns how many. Both contenders need a `work`. */
size_t work_growths(const json_t *before, const json_t *after, work_growth found[MOST_GROWTHS]);

/* Leaves what a baseline keeps of a contender's `work` and `places`. */
void work_trim(json_t *entry);

#endif
