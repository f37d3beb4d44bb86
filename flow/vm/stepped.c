/* Each instruction names its own typed handler, and each handler jumps straight to the next one.
 * Nothing is checked here: the verifier has done that. */
#include "vm/stepped.h"
#include "base/attributes.h"
#include "vm/superinstructions.h"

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
    PART const flow_instruction *step_##code(                                                      \
        const flow_instruction *at, FLOW_UNUSED flow_value *r, FLOW_UNUSED flow_context *context,  \
        FLOW_UNUSED size_t row)

/* Compilers choose between two numbers with a branch, but between two registers without. */
FLOW_INLINED flow_value chosen(const flow_instruction *at, const flow_value *r) {
    uint32_t yes = at->b, no = at->c;
    FLOW_HIDE(yes);
    FLOW_HIDE(no);
    return r[flow_read_B(r[at->a]) ? yes : no];
}

#define OPERATION(code, function, D, A, B, C, cost)                                                \
    PART flow_##D operate_##code(const flow_instruction *at, flow_value *r) {                      \
        flow_##D result = FLOW_OP_##code == FLOW_OP_SELECT_N                                       \
                              ? flow_read_##D(chosen(at, r))                                       \
                              : FLOW_APPLY(function, B, C, flow_read_##A(r[at->a]),                \
                                           flow_read_##B(r[at->b]), flow_read_##C(r[at->c]));      \
        r[at->d] = flow_word_##D(result);                                                          \
        return result;                                                                             \
    }
FLOW_OPERATIONS(OPERATION)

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
        r[at->d] = flow_word_##K(*(const flow_##K *)flow_cell_in(context->cells[at->a], row));     \
        return at + 1;                                                                             \
    }                                                                                              \
    PART const flow_instruction *store_##K(const flow_instruction *at, flow_##K value,             \
                                           const flow_context *context, size_t row) {              \
        if (sizeof value == 1) FLOW_HIDE(value); /* else gcc masks a bool in memory */             \
        *(flow_##K *)flow_cell_in(context->cells[at->d], row) = value;                             \
        return at + 1;                                                                             \
    }                                                                                              \
    STEP(STORE_##K) { return store_##K(at, flow_read_##K(r[at->a]), context, row); }               \
    PART void fetch_##K(const flow_instruction *at, flow_value *r, const flow_context *context,    \
                        const flow_value *coming) {                                                \
        const void *cell = find_remote(context, at->b, r[at->a].entity, coming);                   \
        r[at->d] = flow_word_##K(cell ? *(const flow_##K *)cell : 0);                              \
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
PART const flow_instruction *branch(const flow_instruction *at, bool holds) {
    if (!holds) return at + at->d;
    FLOW_KEEP_LOOP();
    return at + 1;
}

STEP(IF) { return branch(at, flow_read_B(r[at->a])); }

STEP(TEST) {
    flow_B value = *(const flow_B *)flow_cell_in(context->cells[at->a], row);
    r[at->d] = flow_word_B(value);
    return branch(at + 1, value);
}

/* A number is copied as a word. */
STEP(WORD) {
    memcpy(&r[at->d], flow_cell_in(context->cells[at->a], row), sizeof *r);
    return at + 1;
}

STEP(TWO_LOADS) { return step_WORD(step_WORD(at, r, context, row), r, context, row); }
STEP(THREE_LOADS) { return step_WORD(step_TWO_LOADS(at, r, context, row), r, context, row); }

STEP(THREE_STORES) {
    for (int i = 0; i < 3; i++) at = step_STORE_N(at, r, context, row);
    return at;
}

STEP(ELSE) { return at + at->d; }

FLOW_INLINED bool serve(const flow_instruction *at, flow_value *r, flow_context *context,
                        size_t row) {
    flow_value *values = context->scratch;
    const uint32_t *operands = flow_blob_operands(context->blob) + at->a;
    for (size_t i = at->b; i--;) {
        values[i] = r[operands[i]];
        FLOW_KEEP_LOOP();
    }
    context->node = at->node;
    if (!context->services->run[at->flags](context, (uint32_t)row, at->d, values, at->b))
        return false;
    for (size_t i = at->c; i--;) {
        r[flow_blob_operands(context->blob)[at->a + at->b + i]] =
            ((flow_value *)context->scratch)[i];
        FLOW_KEEP_LOOP();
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
        FLOW_KEEP_LOOP();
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

/* The records after the one in hand are taken to be alike, as far as prefetching goes. */
typedef struct burst {
    const flow_value *record; /* in hand; at the end, the first that was not run */
    const flow_value *last,
        *ahead; /* `ahead` is RECORDS_AHEAD on, or NULL if that is past `last` */
    size_t size;
    uint64_t head;
} burst;

FLOW_INLINED bool next_record(burst *b, flow_context *context, size_t *row) {
    const flow_value *record = b->record += b->size;
    uint32_t found;
    if (record > b->last || record->bits != b->head ||
        (FLOW_UNLIKELY(context->queue->count) && !context->services->drain(context)) ||
        context->world->interrupted || !flow_burst_row(context, record, &found))
        return false;
    *row = found;
    if (!b->ahead) return true;
    b->ahead += b->size;
    if (FLOW_UNLIKELY(b->ahead > b->last))
        b->ahead = NULL;
    else
        prefetch_entity(context, b->ahead[1].entity);
    return true;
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
#define DISPATCH() goto *handlers[at->step]
#define ENTRY(step, name) [step] = &&handle_##name,
#else
#define DISPATCH() goto dispatch
#define ENTRY(step, name) case step: goto handle_##name;
#endif

#define IF_BOOL_B(...) __VA_ARGS__
#define IF_BOOL_I(...)
#define IF_BOOL_N(...)
#define IF_BOOL_W(...)
#define IF_NUMBER_B(...)
#define IF_NUMBER_I(...)
#define IF_NUMBER_N(...) __VA_ARGS__
#define IF_NUMBER_W(...)

#define SINGLE_ENTRY(code) ENTRY(FLOW_OP_##code, code)
#define JOINED_ENTRY(name) ENTRY(FLOW_STEP_##name, name)
#define CHANGE_ENTRY(K, code, function) JOINED_ENTRY(CHANGE_##code)
#define TWO_ENTRIES(code, with, name) \
    ENTRY(FLOW_STEP_OF(FLOW_OP_##code) + (with), name) \
    ENTRY(FLOW_STEP_OF(FLOW_OP_##code) + (with) + FLOW_WITH_LOAD, LOAD_##name)
#define OPERATION_ENTRIES(code, function, D, ...) \
    TWO_ENTRIES(code, 0, code) TWO_ENTRIES(code, FLOW_WITH_STORE, code##_STORE) \
    IF_BOOL_##D(TWO_ENTRIES(code, FLOW_WITH_IF, code##_IF)) \
    IF_NUMBER_##D(TWO_ENTRIES(code, FLOW_THRICE, code##_THRICE))
#define ALL_ENTRIES \
    FLOW_INSTRUCTIONS(SINGLE_ENTRY) FLOW_JOINED_STEPS(JOINED_ENTRY) \
    FLOW_CHANGE_STEPS(CHANGE_ENTRY) FLOW_OPERATIONS(OPERATION_ENTRIES)

#define HANDLE(code) \
    handle_##code: at = step_##code(at, r, context, row); \
    DISPATCH();
#define HANDLE_APPEND(code) \
    handle_##code: if (!append(at, FLOW_SERVICE_##code, r, context, row)) goto handle_SERVICE; \
    if ((++at)->step == FLOW_OP_RETURN) goto handle_RETURN; \
    DISPATCH();
#define HANDLE_CHANGE(K, code, function) HANDLE(CHANGE_##code)
#define HANDLE_ACCESS(K) \
    HANDLE(LOAD_##K) HANDLE(STORE_##K) \
    handle_FETCH_##K: \
    fetch_##K(at, r, context, b && b->ahead && at->a < arguments ? b->ahead + 2 + at->a : NULL); \
    at++; \
    DISPATCH();
/* A step with a load falls into the one without. */
#define HANDLE_TWO(name, A, statement) \
    handle_LOAD_##name: at = step_LOAD_##A(at, r, context, row); \
    handle_##name: statement; \
    DISPATCH();
#define HANDLE_OPERATION(code, function, D, A, ...) \
    HANDLE_TWO(code, A, operate_##code(at++, r)) \
    HANDLE_TWO(code##_STORE, A, at = store_##D(at + 1, operate_##code(at, r), context, row)) \
    IF_BOOL_##D(HANDLE_TWO(code##_IF, A, at = branch(at + 1, operate_##code(at, r)))) \
    IF_NUMBER_##D(HANDLE_TWO(code##_THRICE, A, for (int i = 0; i < 3; i++) operate_##code(at++, r)))
/* clang-format on */

/* Runs a body for `row`, and then for the rest of any burst or for each further one of any `rows`.
 * False after a failure. */
/* NOLINTNEXTLINE(readability-function-size,misc-no-recursion): at most FLOW_MAX_CALLS deep */
static bool execute(flow_context *context, size_t row, const flow_value *args,
                    const flow_blob_body *first, burst *b, flow_stepped_rows *rows) {
#if defined(__GNUC__)
    static const void *const handlers[] = {ALL_ENTRIES};
#endif
    loop loops[FLOW_MAX_LOOPS], *top = loops;
    const flow_blob_body *body = first;
    const flow_instruction *const start = flow_blob_instructions(context->blob) + first->code.first;
    const flow_instruction *at;
    const size_t arguments = first->arguments;
    flow_value *r = context->registers + first->registers.first;
next_row:
    for (size_t i = arguments; i--;) {
        r[i] = args[i];
        FLOW_KEEP_LOOP();
    }
    at = start;
    DISPATCH();
    /* clang-format off */
#if !defined(__GNUC__)
dispatch:
    switch (at->step) { ALL_ENTRIES }
#endif

    FLOW_OPERATIONS(HANDLE_OPERATION)
    FLOW_KINDS(HANDLE_ACCESS)
    HANDLE(SELF) HANDLE(CLOCK) HANDLE(RANDOM) HANDLE(ALIVE) HANDLE(IF) HANDLE(ELSE)
    HANDLE(TEST) HANDLE(TWO_LOADS) HANDLE(THREE_LOADS) HANDLE(THREE_STORES)
    HANDLE_APPEND(SEND) HANDLE_APPEND(POST) HANDLE_APPEND(REQUEST) HANDLE_APPEND(START)
    FLOW_CHANGE_STEPS(HANDLE_CHANGE)

handle_REPEAT:
    *top++ = (loop){.count = (uint32_t)flow_max_i(flow_read_I(r[at->a]), 0)};
    context->node = at->node;
    if (top[-1].count && !context->services->charge(context, (uint32_t)row, top[-1].count))
        return false;
    at = iterate(at, r, &top);
    DISPATCH();
    /* clang-format on */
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
    if (!serve(at++, r, context, row)) return false;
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
    if (!execute(context, row, r, callee, NULL, NULL)) return false;
    at++;
    DISPATCH();
}
handle_RETURN:
    if (b) {
        if (!next_record(b, context, &row)) return true;
        args = b->record + 2;
    } else if (!rows || !next_of(rows, context, &row)) {
        return true;
    }
    if (FLOW_UNLIKELY(body != first)) {
        body = first;
        r = context->registers + first->registers.first;
    }
    goto next_row;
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
    burst b = {at, last, at, 2 + (size_t)at->head.words, at->bits};
    for (int i = 0; b.ahead && i < RECORDS_AHEAD; i++) {
        b.ahead += b.size;
        if (b.ahead <= last && b.ahead->bits == b.head)
            prefetch_entity(context, b.ahead[1].entity);
        else
            b.ahead = NULL;
    }
    return execute(context, row, at + 2, body, &b, NULL) ? b.record : b.record + b.size;
}
