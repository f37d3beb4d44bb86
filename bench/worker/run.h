/* The `run` that plain.lua and tuned.lua are given (docs/scenarios.md). */
#ifndef BENCH_RUN_H
#define BENCH_RUN_H

#include "worker/worker.h"

/* After the set-up. It also fills SLOT_LOG. */
void run_push(worker *self);

#endif
