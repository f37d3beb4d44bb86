/* Threads that run one task together. They spin for a moment between tasks, since the passes of an
 * update follow each other closely, and then sleep. */
#ifndef FLOW_BASE_THREAD_POOL_H
#define FLOW_BASE_THREAD_POOL_H

#include "base/memory.h"

typedef struct flow_thread_pool flow_thread_pool;
typedef void (*flow_task_fn)(void *work, uint32_t index);

/* Starts as many of `helpers` threads as the system allows. NULL when out of memory. */
flow_thread_pool *flow_thread_pool_new(const flow_allocator *allocator, uint32_t helpers);
/* Takes NULL. */
void flow_thread_pool_free(flow_thread_pool *pool);

/* Calls task(work, 0) here, and task(work, i) on each helper i that turns up before that call ends.
 * So a task must take its pieces from a shared pile, and a helper that has no core delays nobody.
 */
void flow_thread_pool_run(flow_thread_pool *pool, flow_task_fn task, void *work);

/* One turn of a loop that waits for another thread. `turns` starts at 0. */
void flow_thread_pool_pause(uint32_t *turns);

#endif
