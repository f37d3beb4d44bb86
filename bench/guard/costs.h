/* Measuring what is guarded. A record is a scenario of docs/results.md, cut down to its workload
 * and each contender's checksum and costs. */
#ifndef BENCH_COSTS_H
#define BENCH_COSTS_H

#include "guard/findings.h"
#include "measure/scenario.h"

/* Counts repeat exactly, unless a scenario brings in chance of its own, as from a C library's
 * clock. Then the earlier side keeps the range of this many runs, and the later side the lowest.
 * With the JIT on they do the same over so many layouts of the heap: see worker/repeatable.h. */
enum { COUNT_RUNS = 3, LAYOUTS = 5 };

/* Each returns a new record. */
json_t *costs_for_baseline(const scenario *opened);
/* Runs again only the contenders that seem to have regressed from `earlier`. */
json_t *costs_for_check(const scenario *opened, const json_t *earlier, thresholds limits);

/* Both sides in one run, with `rounds` of interleaved timing if that is not 0. */
void costs_for_pair(const scenario sides[2], json_t *records[2], thresholds limits, long rounds);

#endif
