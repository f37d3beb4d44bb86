/* What each of a scenario's Lua functions costs during the frames. A function is charged for the C
 * functions that it calls, and for Flow's own Lua. */
#ifndef BENCH_LUA_PARTS_H
#define BENCH_LUA_PARTS_H

#include "worker/worker.h"

/* Either counts every instruction of the VM, with the JIT off, or samples the clock. It comes
 * before the scenario is loaded, so that coroutines inherit the hook and traces are compiled only
 * once. */
void lua_parts_start(worker *self, bool exactly);
/* Forgets the warm-up. */
void lua_parts_clear(void);
/* Each function that was met, with `name`, `place`, and either `instructions` and `garbage` in
 * bytes or its `share` of so many `samples`. */
json_t *lua_parts_finish(const worker *self);

#endif
