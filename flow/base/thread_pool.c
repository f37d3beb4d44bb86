#include "base/thread_pool.h"

#include "flow/scene.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    BUSY_TURNS = 256,   /* of waiting, before each further one offers the core to others */
    AWAKE_TURNS = 2048, /* of waiting, before a helper sleeps: under a millisecond */
    STACK = 1 << 20,    /* bytes; some C libraries would give less than a batch needs */
    OPEN = 1 << 30      /* in `door`: helpers may join. The rest counts those that have. */
};

typedef struct helper {
    flow_thread_pool *pool;
    pthread_t thread;
    uint32_t index;
} helper;

struct flow_thread_pool {
    atomic_uint round, door, sleepers;
    atomic_bool ending;
    flow_task_fn task;
    void *work;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    flow_allocator allocator;
    uint32_t count;
    helper helpers[FLOW_MAX_THREADS];
};

void flow_thread_pool_pause(uint32_t *turns) {
    if (++*turns > BUSY_TURNS) {
        sched_yield();
        return;
    }
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
}

static unsigned await_round(flow_thread_pool *pool, unsigned seen) {
    for (uint32_t turns = 0; turns < AWAKE_TURNS; flow_thread_pool_pause(&turns))
        if (atomic_load(&pool->round) != seen) return atomic_load(&pool->round);
    pthread_mutex_lock(&pool->lock);
    atomic_fetch_add(&pool->sleepers, 1);
    while (atomic_load(&pool->round) == seen) pthread_cond_wait(&pool->wake, &pool->lock);
    atomic_fetch_sub(&pool->sleepers, 1);
    pthread_mutex_unlock(&pool->lock);
    return atomic_load(&pool->round);
}

static void start_round(flow_thread_pool *pool) {
    atomic_fetch_add(&pool->round, 1);
    if (!atomic_load(&pool->sleepers)) return;
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(&pool->wake);
    pthread_mutex_unlock(&pool->lock);
}

static bool enter(flow_thread_pool *pool) {
    unsigned door = atomic_load(&pool->door);
    while (door & OPEN)
        if (atomic_compare_exchange_weak(&pool->door, &door, door + 1)) return true;
    return false;
}

static void *help(void *argument) {
    const helper *self = argument;
    flow_thread_pool *pool = self->pool;
    for (unsigned seen = 0;;) {
        seen = await_round(pool, seen);
        if (atomic_load(&pool->ending)) return NULL;
        if (!enter(pool)) continue;
        pool->task(pool->work, self->index);
        atomic_fetch_sub(&pool->door, 1);
    }
}

static bool make_locks(flow_thread_pool *pool) {
    if (pthread_mutex_init(&pool->lock, NULL)) return false;
    if (!pthread_cond_init(&pool->wake, NULL)) return true;
    pthread_mutex_destroy(&pool->lock);
    return false;
}

static bool start_helper(helper *next) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes)) return false;
    bool started = !pthread_attr_setstacksize(&attributes, STACK) &&
                   !pthread_create(&next->thread, &attributes, help, next);
    pthread_attr_destroy(&attributes);
    return started;
}

flow_thread_pool *flow_thread_pool_new(const flow_allocator *allocator, uint32_t helpers) {
    flow_thread_pool *pool = flow_allocate(allocator, 1, sizeof *pool);
    if (!pool || !make_locks(pool)) {
        flow_release(allocator, pool, 1, sizeof *pool);
        return NULL;
    }
    pool->allocator = *allocator;
    for (; pool->count < helpers; pool->count++) {
        helper *next = &pool->helpers[pool->count];
        next->pool = pool;
        next->index = pool->count + 1;
        if (!start_helper(next)) break;
    }
    return pool;
}

void flow_thread_pool_free(flow_thread_pool *pool) {
    if (!pool) return;
    atomic_store(&pool->ending, true);
    start_round(pool);
    for (uint32_t i = 0; i < pool->count; i++) pthread_join(pool->helpers[i].thread, NULL);
    pthread_cond_destroy(&pool->wake);
    pthread_mutex_destroy(&pool->lock);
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
