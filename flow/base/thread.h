/* The system's threads: Windows' own, or pthreads. Elsewhere, or with -DFLOW_NO_THREADS, none ever
 * starts. */
#ifndef FLOW_BASE_THREAD_H
#define FLOW_BASE_THREAD_H

#include "base/atomic.h"
#include "base/platform.h"

#include <stdbool.h>

#if defined(FLOW_NO_THREADS) || !FLOW_HAS_ATOMICS
#elif defined(_WIN32)
#define FLOW_WINDOWS_THREADS
#elif defined(FLOW_POSIX)
#define FLOW_POSIX_THREADS
#include <pthread.h>
#endif

typedef struct flow_thread {
    void (*run)(void *argument);
    void *argument;
#ifdef FLOW_POSIX_THREADS
    pthread_t handle;
#else
    void *handle;
#endif
} flow_thread;

/* A lock, and a condition to wait for under it. */
typedef struct flow_monitor {
#ifdef FLOW_POSIX_THREADS
    pthread_mutex_t lock;
    pthread_cond_t condition;
#else
    void *lock, *condition; /* Windows' are each one pointer */
#endif
} flow_monitor;

/* `thread` has `run` and `argument` set, and must not move until it is joined. */
bool flow_thread_start(flow_thread *thread);
void flow_thread_join(flow_thread *thread);
/* Offers the core to other threads. */
void flow_thread_yield(void);

bool flow_monitor_init(flow_monitor *monitor);
void flow_monitor_destroy(flow_monitor *monitor);
void flow_monitor_lock(flow_monitor *monitor);
void flow_monitor_unlock(flow_monitor *monitor);
/* With the lock held. It may return for no reason. */
void flow_monitor_wait(flow_monitor *monitor);
void flow_monitor_wake_all(flow_monitor *monitor);

#endif
