/* Each step names its own typed handler, and each handler jumps straight to the next one.
 * Nothing is checked here: the verifier has done that. */
#include "vm/stepped.h"
#include "base/attributes.h"
#include "vm/steps.h"

typedef flow_instruction_step step;

/* Without the optimiser, hundreds of inlined steps make a huge frame, and under a sanitizer they
 * take minutes to compile. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED
#endif
#endif
#if (defined(__GNUC__) && !defined(__OPTIMIZE__)) || defined(SANITIZED) ||                         \
    defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define PART FLOW_NOINLINE static
#else
#define PART FLOW_INLINED
#endif

/* step_CODE() does an instruction that neither loops nor calls, and returns the next. */
#define STEP(code)                                                                                 \
    PART const step *step_##code(const step *at, FLOW_UNUSED flow_value *r,                        \
                                 FLOW_UNUSED flow_context *context, FLOW_UNUSED size_t row)

/* Compilers choose between two numbers with a branch, but between two registers without. */
FLOW_INLINED flow_value chosen(const step *at, const flow_value *r) {
    uint32_t yes = at->b, no = at->c;
    FLOW_HIDE(yes);
    FLOW_HIDE(no);
    return r[flow_read_B(r[at->a]) ? yes : no];
}

#define OPERATION(code, function, D, A, B, C, cost)                                                \
    PART flow_##D operate_##code(const step *at, flow_value *r) {                                  \
        flow_##D result = FLOW_OP_##code == FLOW_OP_SELECT_N                                       \
                              ? flow_read_##D(chosen(at, r))                                       \
                              : FLOW_APPLY(function, B, C, flow_read_##A(r[at->a]),                \
                                           flow_read_##B(r[at->b]), flow_read_##C(r[at->c]));      \
        r[at->d] = flow_word_##D(result);                                                          \
        return result;                                                                             \
    }
FLOW_OPERATIONS(OPERATION)

FLOW_INLINED void *cell_at(const flow_context *context, size_t offset, size_t row) {
    const flow_cells *cells = (const void *)((const char *)context + offset);
    return cells->base + row * cells->stride;
}

/* The row need not exist. */
FLOW_INLINED void prefetch_at(const char *base, size_t stride, size_t row) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    FLOW_PREFETCH((const void *)((uintptr_t)base + row * stride));
}

/* NULL if the entity lacks it. Asks for the same cell of any entity that is `coming` here soon,
 * taking that to be of the same prefab, and their rows to be in order. */
PART const void *find_remote(const flow_context *context, uint32_t cell, flow_entity entity,
                             const flow_value *coming) {
    flow_slot slot;
    flow_cells cells = flow_cells_of_entity(context->world, context->remote[cell], entity, &slot);
    if (coming) prefetch_at(cells.base, cells.stride, slot.row + (size_t)(coming->entity - entity));
    return cells.base ? flow_cell_in(cells, slot.row) : NULL;
}

#define ACCESS(K)                                                                                  \
    STEP(LOAD_##K) {                                                                               \
        r[at->d] = flow_word_##K(*(const flow_##K *)cell_at(context, at->a, row));                 \
        return at + 1;                                                                             \
    }                                                                                              \
    PART const step *store_##K(const step *at, flow_##K value, const flow_context *context,        \
                               size_t row) {                                                       \
        if (sizeof value == 1) FLOW_HIDE(value); /* else gcc masks a bool in memory */             \
        *(flow_##K *)cell_at(context, at->d, row) = value;                                         \
        return at + 1;                                                                             \
    }                                                                                              \
    STEP(STORE_##K) { return store_##K(at, flow_read_##K(r[at->a]), context, row); }               \
    PART void fetch_##K(const step *at, flow_value *r, const flow_context *context,                \
                        const flow_value *coming) {                                                \
        const void *cell = find_remote(context, at->b, r[at->a].entity, coming);                   \
        r[at->d] = flow_word_##K(cell ? *(const flow_##K *)cell : 0);                              \
    }
FLOW_KINDS(ACCESS)

#define CHANGE(K, code, function)                                                                  \
    STEP(CHANGE_##code) {                                                                          \
        flow_##K *cell = cell_at(context, at->a, row), value = *cell;                              \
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
PART const step *branch(const step *at, bool holds) {
    if (!holds) return at->target;
    FLOW_KEEP_LOOP();
    return at + 1;
}

STEP(IF) { return branch(at, flow_read_B(r[at->a])); }

STEP(TEST) {
    flow_B value = *(const flow_B *)cell_at(context, at->a, row);
    r[at->d] = flow_word_B(value);
    return branch(at + 1, value);
}

/* A number is copied as a word. */
STEP(WORD) {
    memcpy(&r[at->d], cell_at(context, at->a, row), sizeof *r);
    return at + 1;
}

STEP(TWO_LOADS) { return step_WORD(step_WORD(at, r, context, row), r, context, row); }
STEP(THREE_LOADS) { return step_WORD(step_TWO_LOADS(at, r, context, row), r, context, row); }

STEP(THREE_STORES) {
    for (int i = 0; i < 3; i++) at = step_STORE_N(at, r, context, row);
    return at;
}

STEP(ELSE) { return at->target; }

/* ---- Services -------------------------------------------------------------------------------- */

FLOW_INLINED const uint32_t *operands_of(const step *at, const flow_context *context) {
    return (const void *)((const char *)context->blob + at->a);
}

FLOW_INLINED void gather(flow_value *words, const flow_value *r, const uint32_t *operands,
                         size_t count) {
    for (size_t i = count; i--;) {
        words[i] = r[operands[i]];
        FLOW_KEEP_LOOP();
    }
}

FLOW_INLINED bool call(const step *at, flow_context *context, size_t row, flow_value *values) {
    context->node = at->call.node;
    return context->services->run[at->call.service](context, (uint32_t)row, at->d, values,
                                                    at->call.count);
}

FLOW_INLINED bool serve(const step *at, flow_value *r, flow_context *context, size_t row) {
    gather(context->scratch, r, operands_of(at, context), at->b);
    if (!call(at, context, row, context->scratch)) return false;
    const uint32_t *results = operands_of(at, context) + at->b;
    const flow_value *values = context->scratch;
    for (size_t i = at->c; i--;) {
        r[results[i]] = values[i];
        FLOW_KEEP_LOOP();
    }
    return true;
}

FLOW_INLINED bool serve_short(const step *at, const flow_value *r, flow_context *context,
                              size_t row) {
    flow_value *values = context->scratch;
    values[0] = r[at->a];
    values[1] = r[at->b];
    values[2] = r[at->c];
    return call(at, context, row, values);
}

/* Each of these appends the record itself, or returns false if the service must do it. */
FLOW_INLINED bool append(const step *at, uint32_t service, const flow_value *r,
                         flow_context *context, size_t row) {
    flow_value *words = flow_open_record(context, service, row, at->d, at->b);
    if (!words) return false;
    gather(words, r, operands_of(at, context), at->b);
    return true;
}

FLOW_INLINED bool start(const step *at, const flow_value *r, flow_context *context, size_t row) {
    const uint32_t *operands = operands_of(at, context);
    if (flow_read_B(r[operands[1]])) return false;
    flow_value *words = flow_open_timer(context, row, at->d, r[operands[0]].bits, at->b - 2);
    if (!words) return false;
    gather(words, r, operands + 2, at->b - 2);
    return true;
}

FLOW_INLINED bool send_short(const step *at, uint32_t count, const flow_value *r,
                             flow_context *context, size_t row) {
    flow_value *words = flow_open_record(context, FLOW_SERVICE_SEND, row, at->d, count);
    if (!words) return false;
    words[0] = r[at->a];
    if (count > 1) words[1] = r[at->b];
    if (count > 2) words[2] = r[at->c];
    return true;
}

FLOW_INLINED bool start_short(const step *at, uint32_t count, const flow_value *r,
                              flow_context *context, size_t row) {
    if (flow_read_B(r[at->b])) return false;
    flow_value *words = flow_open_timer(context, row, at->d, r[at->a].bits, count);
    if (!words) return false;
    if (count) words[0] = r[at->c];
    return true;
}

/* ---- Loops ----------------------------------------------------------------------------------- */

typedef flow_stepped_loop loop;

/* `top` is in memory, which leaves a register for what every step needs. */
typedef struct loop_stack {
    loop *volatile top;
    loop open[FLOW_MAX_LOOPS];
} loop_stack;

/* Starts the loop's next iteration, or leaves it. */
FLOW_INLINED const step *iterate(const step *head, flow_value *r, loop *open, loop_stack *loops) {
    if (open->index < open->count) {
        r[head->b].bits = open->list ? open->list->items[open->index].entity : open->index;
        return head + 1;
    }
    if (open->list && head->c & FLOW_FILTERS) open->list->count = open->kept;
    loops->top = open;
    return head->target;
}

FLOW_INLINED const step *enter_loop(const step *head, flow_value *r, loop made, loop_stack *loops) {
    loop *open = loops->top++;
    *open = made;
    return iterate(head, r, open, loops);
}

FLOW_INLINED void keep(const step *at, const flow_value *r, loop *open) {
    if (open->kept > open->index) open->kept = open->index; /* the last KEEP of a member counts */
    flow_member *kept = &open->list->items[open->kept++];
    *kept = open->list->items[open->index];
    if (at->d) kept->value[0] = r[at->a].number;
    if (at->d > 1) kept->value[1] = r[at->b].number;
    if (at->d > 2) kept->value[2] = r[at->c].number;
}

/* ---- From one row to the next ---------------------------------------------------------------- */

/* A wrong guess at a branch stops the processor from looking ahead by itself, so the rows that come
 * next are asked for here. */
enum { LINE = 64, MOST_LINES = 8, RECORDS_AHEAD = 8 };

/* It takes the entity to be of the context's prefab. */
FLOW_INLINED void prefetch_entity(const flow_context *context, flow_entity entity) {
    uint64_t row = entity - *context->first_handle;
    if (row >= *context->in_order && (uint32_t)entity < context->world->slot_count)
        row = context->world->slots[(uint32_t)entity].row;
    prefetch_at(context->records, context->record_size, (size_t)row);
}

/* What a body is run for after its first row: the rest of a burst, or else more rows. */
typedef struct series {
    const flow_stepped_body *body;
    flow_stepped_rows *rows;  /* NULL for a burst */
    const flow_value *args;   /* for the rows */
    const flow_value *record; /* in hand; at the end, the first that was not run */
    const flow_value *last;
    const flow_value *last_led; /* the last that has a record RECORDS_AHEAD on, or NULL */
    size_t size;
    uint64_t head;
} series;

/* The records after the one in hand are taken to be alike, as far as prefetching goes. */
FLOW_INLINED const flow_value *record_ahead(const series *s, const flow_value *record) {
    return (uintptr_t)record <= (uintptr_t)s->last_led ? record + RECORDS_AHEAD * s->size : NULL;
}

FLOW_INLINED const flow_value *argument_ahead(const series *s, uint32_t argument) {
    const flow_value *ahead = s && s->last_led ? record_ahead(s, s->record) : NULL;
    return ahead ? ahead + 2 + argument : NULL;
}

/* Returns its words, or NULL at the end. */
FLOW_INLINED const flow_value *next_record(series *s, flow_context *context, size_t *row) {
    const flow_value *record = s->record += s->size;
    uint32_t found;
    if (FLOW_UNLIKELY(record > s->last || record->bits != s->head ||
                      (context->queue->count && !context->services->drain(context)) ||
                      context->world->interrupted || !flow_burst_row(context, record, &found)))
        return NULL;
    *row = found;
    const flow_value *ahead = record_ahead(s, record);
    if (ahead) prefetch_entity(context, ahead[1].entity);
    return record + 2;
}

/* Stops at a word of the set that is empty. */
FLOW_INLINED bool next_of(flow_stepped_rows *rows, const flow_context *context, size_t *row) {
    if (!rows->ticking) return ++*row < rows->end;
    if (context->world->interrupted) return false;
    size_t word = *row / 64, words = ((size_t)rows->end + 63) / 64;
    uint64_t later = rows->ticking[word] & (UINT64_MAX - 1) << *row % 64;
    if (!later && (++word == words || !(later = rows->ticking[word]))) return false;
    *row = word * 64 + flow_lowest_bit(later);
    if (*row >= rows->end) return false;
    rows->last = (uint32_t)*row;
    later &= later - 1;
    if (!later && (++word == words || !(later = rows->ticking[word]))) return true;
    size_t size =
        context->record_size < MOST_LINES * LINE ? context->record_size : MOST_LINES * LINE;
    size_t first = (word * 64 + flow_lowest_bit(later)) * context->record_size;
    for (size_t offset = 0; offset < size + LINE - 1; offset += LINE)
        prefetch_at(context->records, 1, first + offset);
    return true;
}

/* ---- The loop -------------------------------------------------------------------------------- */

/* GNU C can jump through a table of labels. Plain C goes back to a switch. */
/* clang-format off */
#if defined(__GNUC__)
#if defined(__clang__) /* version 14 loses an operand when it copies the asm into each handler */
#define DISPATCH() goto *at->handler
#else
#define DISPATCH() do { FLOW_HIDE(at); goto *at->handler; } while (0)
#endif
#define ENTRY(kind, name) [kind] = &&handle_##name,
#else
#define DISPATCH() goto dispatch
#define ENTRY(kind, name) case kind: goto handle_##name;
#endif

#define IF_BOOL_B(...) __VA_ARGS__
#define IF_BOOL_I(...)
#define IF_BOOL_N(...)
#define IF_BOOL_W(...)

#define SINGLE_ENTRY(code) ENTRY(FLOW_OP_##code, code)
#define SPECIAL_ENTRY(name) ENTRY(FLOW_STEP_##name, name)
#define CHANGE_ENTRY(K, code, function) SPECIAL_ENTRY(CHANGE_##code)
#define TRIPLE_ENTRY(a, b, c) SPECIAL_ENTRY(a##_##b##_##c)
#define TWO_ENTRIES(code, with, name) \
    ENTRY(FLOW_STEP_OF(FLOW_OP_##code) + (with), name) \
    ENTRY(FLOW_STEP_OF(FLOW_OP_##code) + (with) + FLOW_WITH_LOAD, LOAD_##name)
#define OPERATION_ENTRIES(code, function, D, ...) \
    TWO_ENTRIES(code, 0, code) TWO_ENTRIES(code, FLOW_WITH_STORE, code##_STORE) \
    IF_BOOL_##D(TWO_ENTRIES(code, FLOW_WITH_IF, code##_IF))
#define ALL_ENTRIES \
    FLOW_INSTRUCTIONS(SINGLE_ENTRY) FLOW_SPECIAL_STEPS(SPECIAL_ENTRY) \
    FLOW_CHANGE_STEPS(CHANGE_ENTRY) FLOW_TRIPLE_STEPS(TRIPLE_ENTRY) FLOW_OPERATIONS(OPERATION_ENTRIES)

#define HANDLE(code) \
    handle_##code: at = step_##code(at, r, context, row); \
    DISPATCH();
#define HANDLE_APPEND(name, appended, otherwise) \
    handle_##name: if (FLOW_UNLIKELY(!(appended))) goto handle_##otherwise; \
    at++; \
    DISPATCH();
#define HANDLE_CHANGE(K, code, function) HANDLE(CHANGE_##code)
#define HANDLE_TRIPLE(a, b, c) \
    handle_##a##_##b##_##c: operate_##a(at, r); operate_##b(at + 1, r); operate_##c(at + 2, r); \
    at += 3; \
    DISPATCH();
#define HANDLE_ACCESS(K) \
    HANDLE(LOAD_##K) HANDLE(STORE_##K) \
    handle_FETCH_##K: fetch_##K(at++, r, context, NULL); \
    DISPATCH(); \
    handle_FETCH_ARGUMENT_##K: \
    fetch_##K(at, r, context, argument_ahead(more, at->a)); \
    at++; \
    DISPATCH();
/* A step with a load falls into the one without. */
#define HANDLE_TWO(name, A, statement) \
    handle_LOAD_##name: at = step_LOAD_##A(at, r, context, row); \
    handle_##name: statement; \
    DISPATCH();
#define HANDLE_OPERATION(code, function, D, A, ...) \
    HANDLE_TWO(code, A, operate_##code(at, r); at++) \
    HANDLE_TWO(code##_STORE, A, at = store_##D(at + 1, operate_##code(at, r), context, row)) \
    IF_BOOL_##D(HANDLE_TWO(code##_IF, A, at = branch(at + 1, operate_##code(at, r))))
/* clang-format on */

/* Returns the body's registers. */
FLOW_INLINED flow_value *take_arguments(const flow_context *context, const flow_stepped_body *body,
                                        const flow_value *args) {
    flow_value *r = context->registers + body->registers;
    for (size_t i = body->arguments; i--;) {
        r[i] = args[i];
        FLOW_KEEP_LOOP();
    }
    return r;
}

FLOW_INLINED const step *steps_of(const flow_context *context, const flow_stepped_body *body,
                                  const flow_step_handler *handlers) {
    flow_stepped_body *shared = (flow_stepped_body *)body;
    if (FLOW_UNLIKELY(atomic_load_explicit(&shared->state, memory_order_acquire) !=
                      FLOW_TRANSLATED))
        flow_translate_body(context->blob, shared, handlers);
    return body->steps;
}

/* Runs a body for `row`, from its start or from a `place`, and then for any `more`. False after a
 * failure. */
/* NOLINTNEXTLINE(readability-function-size,misc-no-recursion): at most FLOW_MAX_CALLS deep */
static bool execute(flow_context *context, size_t row, const flow_value *args,
                    const flow_stepped_body *body, series *more, const flow_stepped_place *place) {
#if defined(__GNUC__)
    static const flow_step_handler handlers[] = {ALL_ENTRIES};
#else
    const flow_step_handler *const handlers = NULL;
#endif
    loop_stack loops;
    loops.top = loops.open;
    const step *at = steps_of(context, body, handlers);
    flow_value *r = context->registers + body->registers;
    if (FLOW_UNLIKELY(place)) {
        at += place->instruction;
        for (uint32_t i = 0; i < place->loop_count; i++) *loops.top++ = place->loops[i];
    } else {
        take_arguments(context, body, args);
    }
    DISPATCH();
    /* clang-format off */
#if !defined(__GNUC__)
dispatch:
    switch (at->handler) { ALL_ENTRIES }
#endif

    FLOW_OPERATIONS(HANDLE_OPERATION)
    FLOW_KINDS(HANDLE_ACCESS)
    HANDLE(SELF) HANDLE(CLOCK) HANDLE(RANDOM) HANDLE(ALIVE) HANDLE(IF) HANDLE(ELSE)
    HANDLE(TEST) HANDLE(TWO_LOADS) HANDLE(THREE_LOADS) HANDLE(THREE_STORES)
    HANDLE_APPEND(SEND_1, send_short(at, 1, r, context, row), SHORT_SERVICE)
    HANDLE_APPEND(SEND_2, send_short(at, 2, r, context, row), SHORT_SERVICE)
    HANDLE_APPEND(SEND_3, send_short(at, 3, r, context, row), SHORT_SERVICE)
    HANDLE_APPEND(START_0, start_short(at, 0, r, context, row), SHORT_SERVICE)
    HANDLE_APPEND(START_1, start_short(at, 1, r, context, row), SHORT_SERVICE)
    HANDLE_APPEND(START, start(at, r, context, row), SERVICE)
    HANDLE_APPEND(SEND, append(at, FLOW_SERVICE_SEND, r, context, row), SERVICE)
    HANDLE_APPEND(POST, append(at, FLOW_SERVICE_POST, r, context, row), SERVICE)
    HANDLE_APPEND(REQUEST, append(at, FLOW_SERVICE_REQUEST, r, context, row), SERVICE)
    FLOW_CHANGE_STEPS(HANDLE_CHANGE)
    FLOW_TRIPLE_STEPS(HANDLE_TRIPLE)

handle_REPEAT: {
    uint32_t count = (uint32_t)flow_max_i(flow_read_I(r[at->a]), 0);
    context->node = at->c;
    if (count && !context->services->charge(context, (uint32_t)row, count)) return false;
    at = enter_loop(at, r, (loop){.count = count}, &loops);
    DISPATCH();
}
handle_EACH:
    at = enter_loop(at, r, (loop){.list = context->list, .count = context->list->count}, &loops);
    DISPATCH();
handle_NEXT: {
    loop *open = loops.top - 1;
    open->index++;
    at = iterate(at->target, r, open, &loops);
    DISPATCH();
}
    /* clang-format on */
handle_KEEP:
    keep(at++, r, loops.top - 1);
    DISPATCH();
handle_STOP:
    if (flow_read_B(r[at->a])) loops.top[-1].count = 0;
    at++;
    DISPATCH();
handle_SERVICE:
    if (!serve(at++, r, context, row)) return false;
    DISPATCH();
handle_SHORT_SERVICE:
    if (!serve_short(at++, r, context, row)) return false;
    DISPATCH();
handle_GOSUB:
    if (!execute(context, row, r, at->callee, NULL, NULL)) return false;
    at++;
    DISPATCH();
handle_TAIL_GOSUB:
    r = context->registers + at->callee->registers;
    at = steps_of(context, at->callee, handlers);
    DISPATCH();
handle_RETURN:
    if (!more) return true;
    if (more->rows) {
        if (!next_of(more->rows, context, &row)) return true;
        r = take_arguments(context, more->body, more->args);
    } else {
        const flow_value *words = next_record(more, context, &row);
        if (!words) return true;
        r = take_arguments(context, more->body, words);
    }
    at = more->body->steps;
    DISPATCH();
}

bool flow_stepped_run(flow_context *context, uint32_t row, const flow_value *args,
                      const void *body) {
    return execute(context, row, args, body, NULL, NULL);
}

bool flow_stepped_go_on(flow_context *context, uint32_t row, const flow_stepped_place *place,
                        const void *body) {
    return execute(context, row, NULL, body, NULL, place);
}

bool flow_stepped_run_rows(flow_context *context, flow_stepped_rows *rows, const flow_value *args,
                           const void *body) {
    return execute(context, rows->last, args, body,
                   &(series){.body = body, .rows = rows, .args = args}, NULL);
}

bool flow_stepped_run_range(flow_context *context, uint32_t first, uint32_t end,
                            const flow_value *args, const void *body) {
    return first >= end ||
           flow_stepped_run_rows(context, &(flow_stepped_rows){first, end, NULL}, args, body);
}

const flow_value *flow_stepped_run_burst(flow_context *context, uint32_t row, const flow_value *at,
                                         const void *body, const flow_value *last) {
    series s = {.body = body,
                .record = at,
                .last = last,
                .size = 2 + (size_t)at->head.words,
                .head = at->bits};
    const flow_value *ahead = at;
    int alike = 0;
    for (; alike < RECORDS_AHEAD && (ahead += s.size) <= last && ahead->bits == s.head; alike++)
        prefetch_entity(context, ahead[1].entity);
    if (alike == RECORDS_AHEAD) s.last_led = last - RECORDS_AHEAD * s.size;
    return execute(context, row, at + 2, body, &s, NULL) ? s.record : s.record + s.size;
}
