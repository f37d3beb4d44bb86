#include "base/thread_pool.h"

#include "base/float_environment.h"
#include "base/thread.h"
#include "flow/scene.h"

#if defined(_MSC_VER) && defined(_M_X64)
#include <intrin.h>
#endif

enum {
    BUSY_TURNS = 256,   /* of waiting, before each further one offers the core to others */
    AWAKE_TURNS = 2048, /* of waiting, before a helper sleeps: under a millisecond */
    OPEN = 1 << 30      /* in `door`: helpers may join. The rest counts those that have. */
};

typedef struct helper {
    flow_thread_pool *pool;
    flow_thread thread;
    uint32_t index;
} helper;

struct flow_thread_pool {
    atomic_uint round, door, sleepers;
    atomic_bool ending;
    flow_task_fn task;
    void *work;
    flow_monitor monitor;
    flow_allocator allocator;
    uint32_t count;
    helper helpers[FLOW_MAX_THREADS];
};

void flow_thread_pool_pause(uint32_t *turns) {
    if (++*turns > BUSY_TURNS) {
        flow_thread_yield();
        return;
    }
#if defined(__GNUC__) && defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(_MSC_VER) && defined(_M_X64)
    _mm_pause();
#endif
}

static unsigned await_round(flow_thread_pool *pool, unsigned seen) {
    for (uint32_t turns = 0; turns < AWAKE_TURNS; flow_thread_pool_pause(&turns))
        if (atomic_load(&pool->round) != seen) return atomic_load(&pool->round);
    flow_monitor_lock(&pool->monitor);
    atomic_fetch_add(&pool->sleepers, 1);
    while (atomic_load(&pool->round) == seen) flow_monitor_wait(&pool->monitor);
    atomic_fetch_sub(&pool->sleepers, 1);
    flow_monitor_unlock(&pool->monitor);
    return atomic_load(&pool->round);
}

static void start_round(flow_thread_pool *pool) {
    atomic_fetch_add(&pool->round, 1);
    if (!atomic_load(&pool->sleepers)) return;
    flow_monitor_lock(&pool->monitor);
    flow_monitor_wake_all(&pool->monitor);
    flow_monitor_unlock(&pool->monitor);
}

static bool enter(flow_thread_pool *pool) {
    unsigned door = atomic_load(&pool->door);
    while (door & OPEN)
        if (atomic_compare_exchange_weak(&pool->door, &door, door + 1)) return true;
    return false;
}

static void help(void *argument) {
    const helper *self = argument;
    flow_thread_pool *pool = self->pool;
    flow_floats_set_default(); /* on Windows, a thread does not inherit it */
    for (unsigned seen = 0;;) {
        seen = await_round(pool, seen);
        if (atomic_load(&pool->ending)) return;
        if (!enter(pool)) continue;
        pool->task(pool->work, self->index);
        atomic_fetch_sub(&pool->door, 1);
    }
}

flow_thread_pool *flow_thread_pool_new(const flow_allocator *allocator, uint32_t helpers) {
    flow_thread_pool *pool = flow_allocate(allocator, 1, sizeof *pool);
    if (!pool || !flow_monitor_init(&pool->monitor)) {
        flow_release(allocator, pool, 1, sizeof *pool);
        return NULL;
    }
    pool->allocator = *allocator;
    for (; pool->count < helpers; pool->count++) {
        helper *next = &pool->helpers[pool->count];
        next->pool = pool;
        next->index = pool->count + 1;
        next->thread = (flow_thread){.run = help, .argument = next};
        if (!flow_thread_start(&next->thread)) break;
    }
    return pool;
}

void flow_thread_pool_free(flow_thread_pool *pool) {
    if (!pool) return;
    atomic_store(&pool->ending, true);
    start_round(pool);
    for (uint32_t i = 0; i < pool->count; i++) flow_thread_join(&pool->helpers[i].thread);
    flow_monitor_destroy(&pool->monitor);
    flow_allocator allocator = pool->allocator;
    flow_release(&allocator, pool, 1, sizeof *pool);
}

void flow_thread_pool_run(flow_thread_pool *pool, flow_task_fn task, void *work) {
    pool->task = task;
    pool->work = work;
    atomic_store(&pool->door, OPEN);
    start_round(pool);
    task(work, 0);
    atomic_fetch_sub(&pool->door, OPEN);
    for (uint32_t turns = 0; atomic_load(&pool->door);) flow_thread_pool_pause(&turns);
}
