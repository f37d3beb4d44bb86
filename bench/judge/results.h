/* Reading what was measured (docs/results.md). Baselines have the same shape. */
#ifndef BENCH_RESULTS_H
#define BENCH_RESULTS_H

#include "judge/statistics.h"

#include <jansson.h>

enum { RESULTS_FORMAT = 1, MOST_ROUNDS = 1000 };

/* NULL, after a complaint, unless the file has the shape that the functions here rely on. */
json_t *results_read(const char *path);

/* NaN, or "", if there is none. */
double result_number(const json_t *object, const char *key);
const char *result_text(const json_t *object, const char *key);
bool result_is(const json_t *object, const char *key, const char *text);
/* Whether a scenario or a contender ran, and a scenario's contenders agree. */
bool result_ok(const json_t *object);
/* A contender's own, or the one that it agrees with within the scenario's tolerance. */
const char *result_checksum(const json_t *contender);
/* The largest difference between a scenario's contenders that its tolerance let pass. */
double result_deviation(const json_t *scenario);
/* The first in the array under `key` that has this name, or NULL. */
json_t *result_named(const json_t *object, const char *key, const char *name);

typedef struct round_times {
    size_t count;
    double ns[MOST_ROUNDS];
} round_times;

void rounds_read(round_times *read, const json_t *contender);
/* The time of `numerator` over that of `denominator`. With `paired` they ran in the same rounds. */
ratio rounds_ratio(const json_t *numerator, const json_t *denominator, bool paired);

#endif
