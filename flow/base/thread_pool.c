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
    flow_crew *crew;
    pthread_t thread;
    uint32_t index;
} helper;

struct flow_crew {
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

void flow_crew_pause(uint32_t *turns) {
    if (++*turns > BUSY_TURNS) {
        sched_yield();
        return;
    }
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
}

static unsigned await_round(flow_crew *crew, unsigned seen) {
    for (uint32_t turns = 0; turns < AWAKE_TURNS; flow_crew_pause(&turns))
        if (atomic_load(&crew->round) != seen) return atomic_load(&crew->round);
    pthread_mutex_lock(&crew->lock);
    atomic_fetch_add(&crew->sleepers, 1);
    while (atomic_load(&crew->round) == seen) pthread_cond_wait(&crew->wake, &crew->lock);
    atomic_fetch_sub(&crew->sleepers, 1);
    pthread_mutex_unlock(&crew->lock);
    return atomic_load(&crew->round);
}

static void start_round(flow_crew *crew) {
    atomic_fetch_add(&crew->round, 1);
    if (!atomic_load(&crew->sleepers)) return;
    pthread_mutex_lock(&crew->lock);
    pthread_cond_broadcast(&crew->wake);
    pthread_mutex_unlock(&crew->lock);
}

static bool enter(flow_crew *crew) {
    unsigned door = atomic_load(&crew->door);
    while (door & OPEN)
        if (atomic_compare_exchange_weak(&crew->door, &door, door + 1)) return true;
    return false;
}

static void *help(void *argument) {
    const helper *self = argument;
    flow_crew *crew = self->crew;
    for (unsigned seen = 0;;) {
        seen = await_round(crew, seen);
        if (atomic_load(&crew->ending)) return NULL;
        if (!enter(crew)) continue;
        crew->task(crew->work, self->index);
        atomic_fetch_sub(&crew->door, 1);
    }
}

static bool make_locks(flow_crew *crew) {
    if (pthread_mutex_init(&crew->lock, NULL)) return false;
    if (!pthread_cond_init(&crew->wake, NULL)) return true;
    pthread_mutex_destroy(&crew->lock);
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

flow_crew *flow_crew_new(const flow_allocator *allocator, uint32_t helpers) {
    flow_crew *crew = flow_allocate(allocator, 1, sizeof *crew);
    if (!crew || !make_locks(crew)) {
        flow_release(allocator, crew, 1, sizeof *crew);
        return NULL;
    }
    crew->allocator = *allocator;
    for (; crew->count < helpers; crew->count++) {
        helper *next = &crew->helpers[crew->count];
        next->crew = crew;
        next->index = crew->count + 1;
        if (!start_helper(next)) break;
    }
    return crew;
}

void flow_crew_free(flow_crew *crew) {
    if (!crew) return;
    atomic_store(&crew->ending, true);
    start_round(crew);
    for (uint32_t i = 0; i < crew->count; i++) pthread_join(crew->helpers[i].thread, NULL);
    pthread_cond_destroy(&crew->wake);
    pthread_mutex_destroy(&crew->lock);
    flow_allocator allocator = crew->allocator;
    flow_release(&allocator, crew, 1, sizeof *crew);
}

void flow_crew_run(flow_crew *crew, flow_task_fn task, void *work) {
    crew->task = task;
    crew->work = work;
    atomic_store(&crew->door, OPEN);
    start_round(crew);
    task(work, 0);
    atomic_fetch_sub(&crew->door, OPEN);
    for (uint32_t turns = 0; atomic_load(&crew->door);) flow_crew_pause(&turns);
}
