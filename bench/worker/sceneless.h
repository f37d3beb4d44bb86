/* Starting the contenders that keep all state in Lua: plain.lua and tuned.lua. */
#ifndef BENCH_SCENELESS_H
#define BENCH_SCENELESS_H

#include "worker/worker.h"

/* After the set-up. Fills SLOT_MODULE, SLOT_FRAME and SLOT_LOG. */
void sceneless_start(worker *self);

#endif
