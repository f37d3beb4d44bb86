/* What generated C needs beside the operations and the context. Only generated C includes this. */
#ifndef FLOW_CODEGEN_C_PRELUDE_H
#define FLOW_CODEGEN_C_PRELUDE_H

#include "abi/native_module.h"

/* The column of a cell, at the row in hand. */
#define FLOW_CELL(K, cell) (*(flow_##K *)flow_cell_in(context->cells[cell], row))
#define FLOW_SERVE(service, row, index, count, caller)                                             \
    (context->node = (caller),                                                                     \
     context->services->run[FLOW_SERVICE_##service](context, row, index, words, count))
#define FLOW_CHARGE(count, caller)                                                                 \
    (context->node = (caller), context->services->charge(context, row, count))

/* Where a record's words go: into the record itself, or else into `words` for the service. */
#define FLOW_OPEN(service, index, count)                                                           \
    flow_record_or(flow_open_record(context, FLOW_SERVICE_##service, row, index, count), words)
#define FLOW_OPEN_TIMER(index, delay, repeats, count)                                              \
    flow_record_or((repeats) ? NULL : flow_open_timer(context, row, index, delay, count), words + 2)
static inline flow_value *flow_record_or(flow_value *record, flow_value *words) {
    return record ? record : words;
}

#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define FLOW_FLATTEN __attribute__((flatten))
#else
#define FLOW_FLATTEN
#endif

/* Asks for a cell early. The row is a guess, and may lie anywhere. */
#ifdef __GNUC__
#define FLOW_AHEAD(cells, row)                                                                     \
    __builtin_prefetch((const void *)((uintptr_t)(cells).base + (row) * (cells).stride))
#else
#define FLOW_AHEAD(cells, row) (void)(row)
#endif

static inline flow_slot flow_guess_slot(const flow_context *context, flow_value entity) {
    uint32_t index = (uint32_t)entity.bits;
    return context->world->slots[index < context->world->slot_count ? index : 0];
}

/* Defines a routine's flow_burst_fn. It takes the records ahead to be of its own kind, and hands
 * them to ROUTINE_ahead(), so that their misses overlap with the work in hand. */
#define FLOW_BURST(routine, words)                                                                 \
    FLOW_FLATTEN static const flow_value *routine##_burst(flow_context *context, uint32_t row,     \
                                                          const flow_value *at, const void *data,  \
                                                          const flow_value *last) {                \
        enum { SIZE = 2 + (words), NEAR = 6 * SIZE, FAR = 12 * SIZE };                             \
        const uint64_t head = at->bits;                                                            \
        const bool large = context->world->slot_count >= FLOW_CACHED_SLOTS;                        \
        do {                                                                                       \
            if (large && last - at >= FAR) {                                                       \
                FLOW_AHEAD(((flow_cells){(char *)context->world->slots, sizeof(flow_slot)}),       \
                           (uint32_t)at[FAR + 1].bits);                                            \
                routine##_ahead(context, flow_guess_slot(context, at[NEAR + 1]).row,               \
                                at + NEAR + 2);                                                    \
            }                                                                                      \
            at += SIZE;                                                                            \
        } while (routine(context, row, at - (words), NULL) &&                                      \
                 flow_burst_goes_on(context, head, at, last, &row));                               \
        return at;                                                                                 \
    }

/* Rows whose deferred calls are recorded before any is made. */
enum { FLOW_HELD_ROWS = 128 };

/* What GOSUBs lead to. It returns false, true, or FLOW_GO_ON plus the place in the file's table of
 * a routine to go on with, so that a chain of any length takes no room on the stack. */
typedef uint32_t (*flow_tail_fn)(flow_context *context, uint32_t row);
enum { FLOW_GO_ON = 2 };

static inline bool flow_trampoline(const flow_tail_fn *parts, flow_context *context, uint32_t row,
                                   uint32_t next) {
    while (next >= FLOW_GO_ON) next = parts[next - FLOW_GO_ON](context, row);
    return next;
}

/* Conditions in game data are hard to predict, and C compilers would make
 * branches of selects, and of a minimum or maximum with a constant that they can see. */
#if defined(__GNUC__) && defined(__x86_64__)
#define FLOW_HIDE_NUMBER(x) __asm__("" : "+x"(x))
#define FLOW_HIDE_WORD(x) __asm__("" : "+r"(x))
#else
#define FLOW_HIDE_NUMBER(x) (void)(x)
#define FLOW_HIDE_WORD(x) (void)(x)
#endif

static inline flow_N flow_unseen(flow_N constant) {
    FLOW_HIDE_NUMBER(constant);
    return constant;
}

static inline flow_W flow_pick_W(flow_B a, flow_W b, flow_W c) {
    flow_W mask = -(flow_W)a;
    FLOW_HIDE_WORD(mask);
    return c ^ ((b ^ c) & mask);
}

static inline flow_I flow_pick_I(flow_B a, flow_I b, flow_I c) {
    return (flow_I)(uint32_t)flow_pick_W(a, (uint32_t)b, (uint32_t)c);
}

static inline flow_B flow_pick_B(flow_B a, flow_B b, flow_B c) { return flow_pick_W(a, b, c) & 1; }

#if defined(__GNUC__) && defined(__x86_64__) && !defined(__AVX__)
/* In the vector unit, where the numbers are: a trip through a word would lengthen every chain. */
static inline flow_N flow_pick_N(flow_B a, flow_N b, flow_N c) {
    flow_N mask = flow_read_N(flow_word_W(-(flow_W)a));
    __asm__("xorpd %2, %0\n\tandpd %1, %0\n\txorpd %2, %0" : "+&x"(b) : "x"(mask), "x"(c));
    return b;
}
#else
static inline flow_N flow_pick_N(flow_B a, flow_N b, flow_N c) {
    return flow_read_N(flow_word_W(flow_pick_W(a, flow_word_N(b).bits, flow_word_N(c).bits)));
}
#endif

#endif
