/* Makes a worker run the same instructions every time, wherever its files lie.
 *
 * Both VMs draw their hash seeds at random, hash some values by address, and pace their collectors
 * by the bytes that they hold, paths included. A worker that counts fixes all three. One that is
 * timed fixes none, so that its rounds average over them as a game's players do. */
#ifndef BENCH_REPEATABLE_H
#define BENCH_REPEATABLE_H

#include "worker/worker.h"

/* Calls `work`, which returns NULL or an error, and returns the same. From here on the worker's
 * folders have other names, and the C library's clocks and random bytes follow a script.
 *
 * Which traces LuaJIT compiles depends on where its bytecode lies, which any edit can change. With
 * the JIT on, each `layout` from 0 up puts it elsewhere, to show how much that matters. */
const char *repeatable_run(worker *self, long layout, const char *(*work)(void));

/* As luaL_newstate, with a fixed hash seed inside repeatable_run. */
lua_State *repeatable_new_state(void);

/* Inside repeatable_run, seeds math.random and lays the heap out. The libraries must be open. */
void repeatable_adapt_vm(lua_State *L);

/* Inside repeatable_run, takes `threads` out of the scenario's options:
 * valgrind counts one thread, and the share of the work that falls to it is a matter of chance. */
void repeatable_adapt_scenario(const worker *self);

#endif
