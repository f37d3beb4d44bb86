/* Which parts of a contender its frames go to. The mode `profile` times them. The mode `tally`
 * counts their work, which is slow but repeats exactly, so that two commits can be compared. */
#ifndef BENCH_PARTS_H
#define BENCH_PARTS_H

#include "worker/worker.h"

/* After the warm-up. */
void parts_begin(const worker *self, bool tally);

/* `parts`, each as a flow_part_time with `ns`, or of the kind "lua". Also writes CONTENDER.trace.
 */
json_t *parts_profile(const worker *self, double frames_ns);
/* `work` as in a baseline (docs/regressions.md), and `places` for the Lua functions in it. */
json_t *parts_tally(const worker *self);

#endif
