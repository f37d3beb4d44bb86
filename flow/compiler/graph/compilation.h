/* What one compile works with: its memory and its diagnostics.
 *
 * Everything is taken from arenas and freed together, so running out of memory, or past a limit,
 * jumps straight back to flow_work_run(). No caller checks an allocation. */
#ifndef FLOW_COMPILER_GRAPH_COMPILATION_H
#define FLOW_COMPILER_GRAPH_COMPILATION_H

#include "base/buffer.h"
#include "base/memory.h"
#include "flow/graph.h"

#include <setjmp.h>

enum {
    FLOW_MAX_FAULTS = 200,      /* and as many warnings */
    FLOW_MAX_WORK_MEMORY = 2047 /* MiB */
};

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
    FLOW_ARRAY(flow_diagnostic) diagnostics;
    uint32_t faults, warnings;
    const char *path; /* the main file's */
    flow_status status;
    jmp_buf escape;
} flow_work;

/* Runs `task`, hands the diagnostics to options->report, and frees all that was taken. */
flow_status flow_work_run(flow_work *work, const flow_graph_options *options,
                          void (*task)(void *user), void *user, flow_error *error);
_Noreturn void flow_work_stop(flow_work *work, flow_status status);
/* Reports that the graph is past a limit, and stops. */
_Noreturn void flow_work_limit(flow_work *work, const char *file, uint32_t line, const char *format,
                               ...) FLOW_PRINTF(4, 5);
void flow_work_report(flow_work *work, bool warning, const char *file, uint32_t line,
                      const char *subject, const char *format, va_list args) FLOW_PRINTF(6, 0);

void *flow_work_take(flow_work *work, flow_arena *arena, size_t count, size_t size);
#define flow_take(work, type, count)                                                               \
    ((type *)flow_work_take(work, &(work)->arena, count, sizeof(type)))
#define flow_borrow(work, type, count)                                                             \
    ((type *)flow_work_take(work, &(work)->scratch, count, sizeof(type)))
#define flow_compilation_push(work, array, ...)                                                    \
    ((void)flow_push(&(work)->allocator, array, __VA_ARGS__))

const char *flow_format(flow_work *work, const char *format, ...) FLOW_PRINTF(2, 3);
/* The three in a row; much faster than formatting them. */
const char *flow_concat(flow_work *work, const char *a, const char *b, const char *c);
const char *flow_slice(flow_work *work, const char *text, size_t size);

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

/* Finds what was meant by a misspelt name: offer each known one, then ask for the hint. */
typedef struct flow_guess {
    const char *given, *best;
    size_t distance, count;
    const char *first[8];
} flow_guess;

void flow_guess_offer(flow_guess *guess, const char *known);
/* `; did you mean "x"?`, or the few that are known, or "". */
const char *flow_guess_hint(flow_work *work, const flow_guess *guess);

#endif
