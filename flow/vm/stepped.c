/* Each instruction names its own typed handler, and each handler jumps straight to the next one.
 * Nothing is checked here: the verifier has done that. */
#include "vm/stepped.h"
#include "base/attributes.h"
#include "vm/superinstructions.h"

/* step_CODE() does an instruction that neither loops nor calls, and returns the next. */
#define STEP(code)                                                                                 \
    FLOW_INLINED const flow_instruction *step_##code(                                              \
        const flow_instruction *at, FLOW_UNUSED flow_value *r, FLOW_UNUSED flow_context *context,  \
        FLOW_UNUSED size_t row)

#define OPERATION(code, function, D, A, B, C, cost)                                                \
    STEP(code) {                                                                                   \
        r[at->d] = flow_word_##D(FLOW_APPLY(function, B, C, flow_read_##A(r[at->a]),               \
                                            flow_read_##B(r[at->b]), flow_read_##C(r[at->c])));    \
        return at + 1;                                                                             \
    }
FLOW_OPERATIONS(OPERATION)

#define ACCESS(K)                                                                                  \
    STEP(LOAD_##K) {                                                                               \
        r[at->d] = flow_word_##K(*(const flow_##K *)flow_cell_in(context->cells[at->a], row));     \
        return at + 1;                                                                             \
    }                                                                                              \
    STEP(STORE_##K) {                                                                              \
        flow_##K value = flow_read_##K(r[at->a]);                                                  \
        FLOW_HIDE(value); /* else gcc stores a bool and then masks it in memory */                 \
        *(flow_##K *)flow_cell_in(context->cells[at->d], row) = value;                             \
        return at + 1;                                                                             \
    }                                                                                              \
    STEP(FETCH_##K) {                                                                              \
        r[at->d] = flow_word_##K(flow_fetch_##K(context, at->b, r[at->a].entity));                 \
        return at + 1;                                                                             \
    }
FLOW_KINDS(ACCESS)

#define CHANGE(K, code, function)                                                                  \
    STEP(CHANGE_##code) {                                                                          \
        flow_##K *cell = flow_cell_in(context->cells[at->a], row), value = *cell;                  \
        r[at->d] = flow_word_##K(value);                                                           \
        *cell = value = function(value, flow_read_##K(r[at[1].b]));                                \
        r[at[1].d] = flow_word_##K(value);                                                         \
        return at + 3;                                                                             \
    }
FLOW_CHANGE_STEPS(CHANGE)

STEP(SELF) {
    r[at->d].entity = flow_self(context, row);
    return at + 1;
}

STEP(CLOCK) {
    r[at->d].bits = context->world->clock;
    return at + 1;
}

STEP(RANDOM) {
    r[at->d].number = flow_draw(flow_cell_in(context->streams, row));
    return at + 1;
}

STEP(ALIVE) {
    r[at->d] = flow_word_B(flow_lives(context->world, r[at->a].entity));
    return at + 1;
}

/* The hint keeps this a branch, which the processor can run ahead of. */
STEP(IF) {
    if (!flow_read_B(r[at->a])) return at + at->d;
    FLOW_KEEP_LOOP();
    return at + 1;
}

STEP(ELSE) { return at + at->d; }

/* A few words are copied at a time here, and a vector loop would take longer to start. */
#define SCALAR() FLOW_KEEP_LOOP()

FLOW_INLINED bool serve(const flow_instruction *at, flow_value *r, flow_context *context,
                        size_t row) {
    flow_value *values = context->scratch;
    const uint32_t *operands = flow_blob_operands(context->blob) + at->a;
    for (size_t i = at->b; i--;) {
        values[i] = r[operands[i]];
        SCALAR();
    }
    context->node = at->node;
    if (!context->services->run[at->flags](context, (uint32_t)row, at->d, values, at->b))
        return false;
    for (size_t i = at->c; i--;) {
        r[flow_blob_operands(context->blob)[at->a + at->b + i]] =
            ((flow_value *)context->scratch)[i];
        SCALAR();
    }
    return true;
}

/* False if the service must do it. */
FLOW_INLINED bool append(const flow_instruction *at, uint32_t service, const flow_value *r,
                         flow_context *context, size_t row) {
    const uint32_t *operands = flow_blob_operands(context->blob) + at->a;
    uint32_t count = at->b;
    flow_value *words;
    if (service == FLOW_SERVICE_START) {
        if (flow_read_B(r[operands[1]])) return false;
        words = flow_open_timer(context, row, at->d, r[operands[0]].bits, count -= 2);
        operands += 2;
    } else {
        words = flow_open_record(context, service, row, at->d, count);
    }
    if (!words) return false;
    for (size_t i = count; i--;) {
        words[i] = r[operands[i]];
        SCALAR();
    }
    return true;
}

typedef struct loop {
    flow_members *list; /* NULL for a REPEAT */
    uint32_t index, count, kept;
} loop;

/* Starts the loop's next iteration, or leaves it. */
FLOW_INLINED const flow_instruction *iterate(const flow_instruction *head, flow_value *r,
                                             loop **top) {
    loop *open = *top - 1;
    if (open->index < open->count) {
        r[head->b].bits = open->list ? open->list->items[open->index].entity : open->index;
        return head + 1;
    }
    if (open->list && head->flags & FLOW_FILTERS) open->list->count = open->kept;
    *top = open;
    return head + head->d;
}

FLOW_INLINED void keep(const flow_instruction *at, const flow_value *r, loop *open) {
    if (open->kept > open->index) open->kept = open->index; /* the last KEEP of a member counts */
    flow_member *kept = &open->list->items[open->kept++];
    *kept = open->list->items[open->index];
    if (at->d) kept->value[0] = r[at->a].number;
    if (at->d > 1) kept->value[1] = r[at->b].number;
    if (at->d > 2) kept->value[2] = r[at->c].number;
}

FLOW_INLINED bool next_of(flow_stepped_rows *rows, const flow_context *context, size_t *row) {
    if (!rows->ticking) return ++*row < rows->end;
    if (context->world->interrupted) return false;
    uint64_t later = *rows->ticking & (UINT64_MAX - 1) << *row % 64;
    if (!later) return false;
    *row = *row / 64 * 64 + flow_lowest_bit(later);
    if (*row >= rows->end) return false;
    rows->last = (uint32_t)*row;
    return true;
}

/* GNU C can jump through a table of labels. Plain C goes back to a switch, whose cases are numbered
 * as the table is. */
#if defined(__GNUC__)
#define DISPATCH() goto *handlers[at->step]
#define ADDRESS(code) &&handle_##code,
#else
#define DISPATCH() goto dispatch
#define ADDRESS(code) PLACE_OF_##code,
#define CASE(code)                                                                                 \
    case PLACE_OF_##code:                                                                          \
        goto handle_##code;
#define OPERATION_CASE(code, ...) CASE(code)
#define CHANGE_CASE(K, code, function) CASE(CHANGE_##code)
#endif
#define OPERATION_ADDRESS(code, ...) ADDRESS(code)

#define PAIR_ADDRESSES(first) FLOW_SECOND_STEPS(PAIR_ADDRESS, first) PAIR_ADDRESS(first, RETURN)
#define HANDLE(code)                                                                               \
    handle_##code : at = step_##code(at, r, context, row);                                         \
    DISPATCH();
#define HANDLE_APPEND(code)                                                                        \
    handle_##code : if (!append(at, FLOW_SERVICE_##code, r, context, row)) goto handle_SERVICE;    \
    if ((++at)->step == FLOW_OP_RETURN) goto handle_RETURN;                                        \
    DISPATCH();
#define CHANGE_ADDRESS(K, code, function) ADDRESS(CHANGE_##code)
#define HANDLE_CHANGE(K, code, function) HANDLE(CHANGE_##code)
#define HANDLE_OPERATION(code, ...) HANDLE(code)
#define HANDLE_ACCESS(K) HANDLE(LOAD_##K) HANDLE(STORE_##K) HANDLE(FETCH_##K)
#define HANDLE_PAIR(first, second)                                                                 \
    handle_##first##_##second                                                                      \
        : at = step_##second(step_##first(at, r, context, row), r, context, row);                  \
    DISPATCH();
/* Hundreds of pairs take minutes to compile under a sanitizer, and a huge frame without the
 * optimiser. There, and in plain C, a pair's step does only its first instruction, which comes to
 * the same. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED
#endif
#endif
#if !defined(__GNUC__)
#define PAIR_ADDRESS(first, second) PLACE_OF_##first##_AND_##second,
#define PAIR_CASE(first, second) case PLACE_OF_##first##_AND_##second:
#define PAIR_CASES(first)                                                                          \
    FLOW_SECOND_STEPS(PAIR_CASE, first) PAIR_CASE(first, RETURN) goto handle_##first;
#define HANDLE_PAIRS(first)
#elif !defined(__OPTIMIZE__) || defined(SANITIZED) || defined(__SANITIZE_ADDRESS__) ||             \
    defined(__SANITIZE_THREAD__)
#define PAIR_ADDRESS(first, second) &&handle_##first,
#define HANDLE_PAIRS(first)
#else
#define PAIR_ADDRESS(first, second) &&handle_##first##_##second,
#define HANDLE_PAIRS(first)                                                                        \
    FLOW_SECOND_STEPS(HANDLE_PAIR, first)                                                          \
    handle_##first##_RETURN : step_##first(at, r, context, row);                                   \
    goto handle_RETURN;
#endif

/* Runs a body for `row`, and then either for each further one of `rows`, or with `last` for the
 * rest of a burst. A burst gives its next record; otherwise NULL tells of a failure. */
/* NOLINTNEXTLINE(readability-function-size,misc-no-recursion): at most FLOW_MAX_CALLS deep */
static const flow_value *execute(flow_context *context, size_t row, const flow_value *args,
                                 const flow_blob_body *first, const flow_value *last,
                                 flow_stepped_rows *rows) {
    /* clang-format off */
#if defined(__GNUC__)
    static const void *const handlers[] = {
#else
    enum {
#endif
        FLOW_OPERATIONS(OPERATION_ADDRESS)
        FLOW_INSTRUCTIONS(ADDRESS)
        ADDRESS(SEND) ADDRESS(POST) ADDRESS(REQUEST) ADDRESS(START)
        FLOW_CHANGE_STEPS(CHANGE_ADDRESS)
        FLOW_FIRST_STEPS(PAIR_ADDRESSES)
    };
    loop loops[FLOW_MAX_LOOPS], *top = loops;
    const flow_blob_body *body = first;
    const flow_instruction *const start = flow_blob_instructions(context->blob) + first->code.first;
    const flow_instruction *at;
    const size_t arguments = first->arguments;
    flow_value *r = context->registers + first->registers.first;
next_row:
    for (size_t i = arguments; i--;) {
        r[i] = args[i];
        SCALAR();
    }
    at = start;
    DISPATCH();
#if !defined(__GNUC__)
dispatch:
    switch (at->step) {
        FLOW_OPERATIONS(OPERATION_CASE)
        FLOW_INSTRUCTIONS(CASE)
        CASE(SEND) CASE(POST) CASE(REQUEST) CASE(START)
        FLOW_CHANGE_STEPS(CHANGE_CASE)
        FLOW_FIRST_STEPS(PAIR_CASES)
    }
#endif

    FLOW_OPERATIONS(HANDLE_OPERATION)
    FLOW_KINDS(HANDLE_ACCESS)
    HANDLE(SELF) HANDLE(CLOCK) HANDLE(RANDOM) HANDLE(ALIVE) HANDLE(IF) HANDLE(ELSE)
    FLOW_FIRST_STEPS(HANDLE_PAIRS)
    HANDLE_APPEND(SEND) HANDLE_APPEND(POST) HANDLE_APPEND(REQUEST) HANDLE_APPEND(START)
    FLOW_CHANGE_STEPS(HANDLE_CHANGE)
        /* clang-format on */

        handle_REPEAT : *top++ = (loop){.count = (uint32_t)flow_max_i(flow_read_I(r[at->a]), 0)};
    context->node = at->node;
    if (top[-1].count && !context->services->charge(context, (uint32_t)row, top[-1].count))
        goto failed;
    at = iterate(at, r, &top);
    DISPATCH();
handle_EACH:
    *top++ = (loop){.list = context->list, .count = context->list->count};
    at = iterate(at, r, &top);
    DISPATCH();
handle_NEXT:
    top[-1].index++;
    at = iterate(at - at->d, r, &top);
    DISPATCH();
handle_KEEP:
    keep(at++, r, top - 1);
    DISPATCH();
handle_STOP:
    if (flow_read_B(r[at->a])) top[-1].count = 0;
    at++;
    DISPATCH();
handle_SERVICE:
    if (!serve(at++, r, context, row)) goto failed;
    if (at->code == FLOW_OP_RETURN) goto handle_RETURN;
    DISPATCH();
handle_GOSUB : {
    /* A body's place among its routine's is its variant. */
    const flow_blob_routine *routines = flow_blob_routines(context->blob);
    size_t place = (size_t)((const char *)body - (const char *)routines) % sizeof *routines;
    const flow_blob_body *callee = (const void *)((const char *)&routines[at->d] + place);
    if (at->flags & FLOW_TAIL) {
        body = callee;
        r = context->registers + body->registers.first;
        at = flow_blob_instructions(context->blob) + body->code.first;
        DISPATCH();
    }
    if (!execute(context, row, r, callee, NULL, NULL)) goto failed;
    at++;
    DISPATCH();
}
handle_RETURN:
    if (last) {
        const flow_value *record = args + arguments;
        uint32_t next_row;
        if (!flow_burst_goes_on(context, args[-2].bits, record, last, &next_row)) return record;
        row = next_row;
        args = record + 2;
    } else if (!rows || !next_of(rows, context, &row)) {
        return r;
    }
    if (FLOW_UNLIKELY(body != first)) {
        body = first;
        r = context->registers + first->registers.first;
    }
    goto next_row;
failed:
    return last ? args + arguments : NULL;
}

bool flow_stepped_run(flow_context *context, uint32_t row, const flow_value *args,
                      const void *body) {
    return execute(context, row, args, body, NULL, NULL);
}

bool flow_stepped_run_rows(flow_context *context, flow_stepped_rows *rows, const flow_value *args,
                           const void *body) {
    return execute(context, rows->last, args, body, NULL, rows);
}

bool flow_stepped_run_range(flow_context *context, uint32_t first, uint32_t end,
                            const flow_value *args, const void *body) {
    return first >= end ||
           flow_stepped_run_rows(context, &(flow_stepped_rows){first, end, NULL}, args, body);
}

const flow_value *flow_stepped_run_burst(flow_context *context, uint32_t row, const flow_value *at,
                                         const void *body, const flow_value *last) {
    return execute(context, row, at + 2, body, last, NULL);
}
