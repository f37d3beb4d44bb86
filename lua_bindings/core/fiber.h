/* A fiber is a second C stack, on which a call can stop and later go on. Nothing may unwind out of
 * one, and it stays on the thread that started it until its call has returned. */
#ifndef FLOW_LUA_CORE_FIBER_H
#define FLOW_LUA_CORE_FIBER_H

#include <stddef.h>

/* It lies at the top of its own stack. */
typedef struct fiber {
    _Alignas(16) void *other; /* the stack pointer of whichever side is not running */
    struct fiber *next;       /* for its owner's lists */

    /* What valgrind and AddressSanitizer have to be told. */
    unsigned registered;
    int (*run)(void *argument);
    void *argument;
    const void *outer_bottom;
    size_t outer_size;
} fiber;

/* NULL without memory, and wherever stacks cannot be switched. */
fiber *flow_fiber_new(void);
void flow_fiber_free(fiber *self);

/* Calls `run` on the fiber. Returns what that returns, or what it first yields. */
int flow_fiber_start(fiber *self, int (*run)(void *argument), void *argument);
/* On the fiber: makes the start or resume return `value`. Returns what the next resume is given. */
int flow_fiber_yield(fiber *self, int value);
/* Goes on after a yield, and returns as flow_fiber_start() does. */
int flow_fiber_resume(fiber *self, int value);

#endif
