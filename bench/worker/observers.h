/* The callbacks that observe calls and events, and pass calls on to host.c. They run inside timed
 * frames, so they must cost about what tuned Lua's inline stores and FFI calls do. Each takes its
 * log_source as `user`. */
#ifndef BENCH_OBSERVERS_H
#define BENCH_OBSERVERS_H

#include "worker/log.h"

/* Before the first call, and again after `setup`, to make room for its entities. */
void observers_index(const worker *self);

flow_function_fn observers_for_call(const log_source *source);
flow_event_fn observers_for_event(const log_source *source);
/* Pushes a lua_CFunction for a function of host.c. */
void observers_push_function(const worker *self, log_source *source);

#endif
