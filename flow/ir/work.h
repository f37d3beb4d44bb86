/* The memory of one compile or link.
 *
 * Everything is taken from arenas and freed together, so running out of memory, or past a limit,
 * jumps straight back to flow_work_try(). No caller checks an allocation. */
#ifndef FLOW_IR_WORK_H
#define FLOW_IR_WORK_H

#include "base/memory.h"

#include <setjmp.h>

enum { FLOW_MAX_WORK_MEMORY = 2047 }; /* MiB */

/* Zeroed, it is ready. It must not move once used. */
typedef struct flow_work {
    flow_arena arena;
    flow_arena scratch;       /* for one routine at a time */
    flow_allocator allocator; /* for growing arrays and texts, which are freed with the rest */
    FLOW_ARRAY(struct flow_large {
        void *block;
        size_t size;
    })
    large;
    size_t large_total;
    struct flow_log *log; /* a compile's diagnostics; nothing in ir/ reads it */
    flow_status status;
    jmp_buf escape;
} flow_work;

/* Runs `task`. Returns FLOW_OK, FLOW_ERROR_MEMORY, FLOW_ERROR_LIMIT past FLOW_MAX_WORK_MEMORY, or
 * what the task stopped with. Either way, what it took stays until flow_work_free(). */
flow_status flow_work_try(flow_work *work, flow_allocator allocator, void (*task)(void *user),
                          void *user);
_Noreturn void flow_work_stop(flow_work *work, flow_status status);
void flow_work_free(flow_work *work);

void *flow_work_take(flow_work *work, flow_arena *arena, size_t count, size_t size);
#define flow_take(work, type, count)                                                               \
    ((type *)flow_work_take(work, &(work)->arena, count, sizeof(type)))
#define flow_borrow(work, type, count)                                                             \
    ((type *)flow_work_take(work, &(work)->scratch, count, sizeof(type)))
#define flow_work_push(work, array, ...) ((void)flow_push(&(work)->allocator, array, __VA_ARGS__))

/* From bytes, which must outlive it, to a value that is never 0. Zeroed, it is empty. */
typedef struct flow_lookup {
    struct flow_lookup_entry {
        const void *key;
        uint32_t size, value;
    } * entries;
    uint32_t count, capacity;
} flow_lookup;

uint32_t flow_lookup_get(const flow_lookup *map, const void *key, size_t size);
/* The key must be new. */
void flow_lookup_put(flow_work *work, flow_lookup *map, const void *key, size_t size,
                     uint32_t value);

#endif
