#include "base/thread.h"

enum { STACK = 1 << 20 }; /* bytes; some C libraries would give less than a batch needs */

#if defined(FLOW_POSIX_THREADS)
#include <sched.h>

static void *begin(void *argument) {
    const flow_thread *thread = argument;
    thread->run(thread->argument);
    return NULL;
}

bool flow_thread_start(flow_thread *thread) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes)) return false;
    bool started = !pthread_attr_setstacksize(&attributes, STACK) &&
                   !pthread_create(&thread->handle, &attributes, begin, thread);
    pthread_attr_destroy(&attributes);
    return started;
}

void flow_thread_join(flow_thread *thread) { pthread_join(thread->handle, NULL); }
void flow_thread_yield(void) { sched_yield(); }

bool flow_monitor_init(flow_monitor *monitor) {
    if (pthread_mutex_init(&monitor->lock, NULL)) return false;
    if (!pthread_cond_init(&monitor->condition, NULL)) return true;
    pthread_mutex_destroy(&monitor->lock);
    return false;
}

void flow_monitor_destroy(flow_monitor *monitor) {
    pthread_cond_destroy(&monitor->condition);
    pthread_mutex_destroy(&monitor->lock);
}

void flow_monitor_lock(flow_monitor *monitor) { pthread_mutex_lock(&monitor->lock); }
void flow_monitor_unlock(flow_monitor *monitor) { pthread_mutex_unlock(&monitor->lock); }
void flow_monitor_wait(flow_monitor *monitor) {
    pthread_cond_wait(&monitor->condition, &monitor->lock);
}
void flow_monitor_wake_all(flow_monitor *monitor) { pthread_cond_broadcast(&monitor->condition); }

#elif defined(FLOW_WINDOWS_THREADS)
#include <process.h>
#include <windows.h>

static unsigned __stdcall begin(void *argument) {
    const flow_thread *thread = argument;
    thread->run(thread->argument);
    return 0;
}

bool flow_thread_start(flow_thread *thread) {
    thread->handle =
        (void *)_beginthreadex(NULL, STACK, begin, thread, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    return thread->handle != NULL;
}

void flow_thread_join(flow_thread *thread) {
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
}

void flow_thread_yield(void) { SwitchToThread(); }

static SRWLOCK *lock_of(flow_monitor *monitor) { return (SRWLOCK *)&monitor->lock; }
static CONDITION_VARIABLE *condition_of(flow_monitor *monitor) {
    return (CONDITION_VARIABLE *)&monitor->condition;
}

bool flow_monitor_init(flow_monitor *monitor) {
    InitializeSRWLock(lock_of(monitor));
    InitializeConditionVariable(condition_of(monitor));
    return true;
}

void flow_monitor_destroy(flow_monitor *monitor) { (void)monitor; }
void flow_monitor_lock(flow_monitor *monitor) { AcquireSRWLockExclusive(lock_of(monitor)); }
void flow_monitor_unlock(flow_monitor *monitor) { ReleaseSRWLockExclusive(lock_of(monitor)); }
void flow_monitor_wait(flow_monitor *monitor) {
    SleepConditionVariableSRW(condition_of(monitor), lock_of(monitor), INFINITE, 0);
}
void flow_monitor_wake_all(flow_monitor *monitor) {
    WakeAllConditionVariable(condition_of(monitor));
}

#else

bool flow_thread_start(flow_thread *thread) {
    (void)thread;
    return false;
}

bool flow_monitor_init(flow_monitor *monitor) {
    (void)monitor;
    return true;
}

void flow_thread_join(flow_thread *thread) { (void)thread; }
void flow_thread_yield(void) {}
void flow_monitor_destroy(flow_monitor *monitor) { (void)monitor; }
void flow_monitor_lock(flow_monitor *monitor) { (void)monitor; }
void flow_monitor_unlock(flow_monitor *monitor) { (void)monitor; }
void flow_monitor_wait(flow_monitor *monitor) { (void)monitor; }
void flow_monitor_wake_all(flow_monitor *monitor) { (void)monitor; }

#endif
