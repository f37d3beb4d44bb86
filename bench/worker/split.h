/* A frame's time in the compared behaviours, and in those that all contenders share. */
#ifndef BENCH_SPLIT_H
#define BENCH_SPLIT_H

#include "worker/worker.h"

#include <flow/timing.h>

/* After frames under the scene's time profile, which took `frames_ns` in all. Gives the names of
 * the `shared` behaviours as keys, their `shared_share`, and `compared_ns` for one frame. */
json_t *split_read(const worker *self, double frames_ns);

#endif
