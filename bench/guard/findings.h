/* What differs between an earlier and a later measurement of the same scenarios. Both have the
 * shape of docs/results.md, and whatever figure both hold is compared. */
#ifndef BENCH_FINDINGS_H
#define BENCH_FINDINGS_H

#include "judge/results.h"

/* How much a cost may grow, as fractions. */
typedef struct thresholds {
    double count, time;
    double lua; /* in place of `count`, where that is less, for a contender that runs Lua */
} thresholds;

/* What is listed, but does not fail. */
typedef struct allowances {
    bool changed, missing;
} allowances;

typedef enum finding_kind {
    FINDING_REGRESSED,
    FINDING_CHANGED, /* the checksum */
    FINDING_DISAGREE,
    FINDING_MISSING,
    FINDING_FAILED,      /* it did not run, or cannot be compared */
    FINDING_UNVERSIONED, /* a file that both sides read, since the commit lacks it */
    FINDING_UNSURE,      /* slower by the clock, but not beyond the noise */
    FINDING_IMPROVED,
    FINDING_NEW,
    FINDING_KINDS
} finding_kind;

typedef enum measure {
    MEASURE_INSTRUCTIONS,
    MEASURE_ALLOCATIONS,
    MEASURE_BYTES,
    MEASURE_TIME,
    MEASURE_COUNT
} measure;

typedef struct measure_info {
    const char *key, *title, *unit;
    bool per_frame; /* stored as a total, and shown for one frame */
} measure_info;

extern const measure_info MEASURES[MEASURE_COUNT];

/* It points into the two measurements, which must outlive it. */
typedef struct finding {
    finding_kind kind;
    const json_t *scenario;
    const char *contender; /* or NULL for the whole scenario */
    char *text;            /* or NULL for a cost, which has the rest */
    measure measure;
    double before, after;
    ratio growth;
    const json_t *sides[2]; /* the contender, before and after */
} finding;

typedef struct findings {
    finding *items;
    size_t count, counts[FINDING_KINDS];
    size_t compared; /* contenders that both sides have */
    thresholds limits;
    allowances allowed; /* the caller's to set */
} findings;

/* With `paired`, the two sides' rounds were interleaved. */
findings findings_between(const json_t *before, const json_t *after, thresholds limits,
                          bool paired);
void findings_free(findings *found);
/* Whether there are findings of this kind, and they fail the command. */
bool findings_fail(const findings *found, finding_kind kind);
int findings_status(const findings *found);

/* The scenario of this name and size, or NULL. */
json_t *scenario_like(const json_t *results, const json_t *scenario);
/* Whether both ran as many entities for as many frames. */
bool same_workload(const json_t *before, const json_t *after);
/* A count that was taken several times is the highest, with the lowest beside it if that differs.
 */
double lowest_count(const json_t *entry, measure m);
/* Whether any cost but time grew too much from one contender to the other. */
bool counts_regressed(const json_t *before, const json_t *after, double frames, thresholds limits);

/* How the machines differ in what decides instructions, or with `times` in what decides time too.
 * To be freed; NULL if they do not. */
char *machine_difference(const json_t *before, const json_t *after, bool times);

#endif
