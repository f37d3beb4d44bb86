#include "vm/steps.h"

#include "base/thread_pool.h"

/* ---- Kinds of step --------------------------------------------------------------------------- */

/* The load and the store that an operation's steps take in. */
#define ROW(code, function, D, A, B, C, cost) {FLOW_OP_LOAD_##A, FLOW_OP_STORE_##D},
static const struct { uint8_t load, store; } neighbours[] = {FLOW_OPERATIONS(ROW)};

static bool loads_word(uint32_t code) { return code == FLOW_OP_LOAD_N || code == FLOW_OP_LOAD_W; }

/* These never look past the body's end, since that is a RETURN. */
static uint32_t operation_kind(const flow_instruction *at) {
    uint32_t code = at->code, next = at[1].code, kind = FLOW_STEP_OF(code);
    if (at[1].a != at->d) return kind;
    if (next == neighbours[code].store) return kind + FLOW_WITH_STORE;
    return next == FLOW_OP_IF ? kind + FLOW_WITH_IF : kind;
}

/* 0 if it starts none. */
static uint32_t triple_kind(const flow_instruction *at) {
#define TRIPLE(a, b, c)                                                                            \
    if (at->code == FLOW_OP_##a && at[1].code == FLOW_OP_##b && at[2].code == FLOW_OP_##c)         \
        return FLOW_STEP_##a##_##b##_##c;
    FLOW_TRIPLE_STEPS(TRIPLE)
#undef TRIPLE
    return 0;
}

static uint32_t load_kind(const flow_instruction *at) {
    uint32_t code = at->code, next = at[1].code;
    if (next >= FLOW_OPERATION_COUNT) {
        if (code == FLOW_OP_LOAD_B && next == FLOW_OP_IF && at[1].a == at->d) return FLOW_STEP_TEST;
        if (!loads_word(code) || !loads_word(next)) return code;
        return loads_word(at[2].code) ? FLOW_STEP_THREE_LOADS : FLOW_STEP_TWO_LOADS;
    }
    if (neighbours[next].load != code || triple_kind(at + 1)) return code;
    uint32_t next_kind = operation_kind(at + 1);
#define CHANGE(K, operation, function)                                                             \
    if (next == FLOW_OP_##operation) return FLOW_STEP_CHANGE_##operation;
    if (next_kind == FLOW_STEP_OF(next) + FLOW_WITH_STORE && at[2].d == at->a && at[1].a == at->d) {
        FLOW_CHANGE_STEPS(CHANGE)
    }
#undef CHANGE
    return next_kind + FLOW_WITH_LOAD;
}

static uint32_t store_kind(const flow_instruction *at) {
    bool three = at->code == FLOW_OP_STORE_N && at[1].code == at->code && at[2].code == at->code;
    return three ? FLOW_STEP_THREE_STORES : at->code;
}

/* ---- Translating ----------------------------------------------------------------------------- */

/* It fits, since a field takes as many bytes of the blob as its cells can of the context. */
static uint32_t offset_of_cell(uint32_t cell) {
    _Static_assert(FLOW_MAX_VALUE_WORDS * sizeof(flow_cells) <= sizeof(flow_blob_field) &&
                       sizeof(flow_context) <= sizeof(flow_blob),
                   "a context is smaller than its blob");
    return (uint32_t)(offsetof(flow_context, cells) + cell * sizeof(flow_cells));
}

/* Each of these finishes a step that has its instruction's operands, and returns its kind. */
static uint32_t translate_service(const flow_blob *blob, const flow_instruction *at,
                                  flow_instruction_step *step) {
    const uint32_t *operands = flow_blob_operands(blob) + at->a;
    step->call.node = at->node;
    step->call.service = at->flags;
    step->call.count = (uint16_t)at->b;
    bool is_short = at->b && at->b <= 3 && !at->c && at->flags != FLOW_SERVICE_POST &&
                    at->flags != FLOW_SERVICE_REQUEST;
    if (!is_short) {
        step->a = (uint32_t)((const char *)operands - (const char *)blob);
        return at->flags == FLOW_SERVICE_SEND      ? FLOW_STEP_SEND
               : at->flags == FLOW_SERVICE_START   ? FLOW_STEP_START
               : at->flags == FLOW_SERVICE_POST    ? FLOW_STEP_POST
               : at->flags == FLOW_SERVICE_REQUEST ? FLOW_STEP_REQUEST
                                                   : FLOW_OP_SERVICE;
    }
    step->a = operands[0];
    step->b = operands[at->b > 1];
    step->c = operands[at->b - 1];
    return at->flags == FLOW_SERVICE_SEND    ? FLOW_STEP_SEND_1 + at->b - 1
           : at->flags == FLOW_SERVICE_START ? FLOW_STEP_START_0 + at->b - 2
                                             : FLOW_STEP_SHORT_SERVICE;
}

/* A jump that lands on an ELSE goes where that leads. Each such ELSE closes one more block. */
static uint32_t past_jumps(const flow_instruction *at, uint32_t distance) {
    while (at[distance].code == FLOW_OP_ELSE) distance += at[distance].d;
    return distance;
}

static uint32_t translate_step(const flow_blob *blob, flow_stepped_body *body,
                               const flow_instruction *at, flow_instruction_step *step) {
    if (at->code < FLOW_OPERATION_COUNT)
        return triple_kind(at) ? triple_kind(at) : operation_kind(at);
    if (flow_code_loads(at->code)) {
        step->a = offset_of_cell(at->a);
        return load_kind(at);
    }
    if (flow_code_stores(at->code)) {
        step->d = offset_of_cell(at->d);
        return store_kind(at);
    }
    if (flow_code_fetches(at->code) && at->a < body->arguments)
        return FLOW_STEP_FETCH_ARGUMENT_B + at->code - FLOW_OP_FETCH_B;
    switch (at->code) {
    case FLOW_OP_IF: step->target = step + past_jumps(at, at->d); break;
    case FLOW_OP_ELSE:
        step->target = step + past_jumps(at, at->d);
        return at[step->target - step].code == FLOW_OP_RETURN ? FLOW_OP_RETURN : FLOW_OP_ELSE;
    case FLOW_OP_REPEAT:
    case FLOW_OP_EACH:
        step->target = step + at->d;
        step->c = at->code == FLOW_OP_EACH ? at->flags : at->node;
        break;
    case FLOW_OP_NEXT: step->target = step - at->d; break;
    case FLOW_OP_SERVICE: return translate_service(blob, at, step);
    case FLOW_OP_GOSUB:
        step->callee = body + (at->d - body->routine);
        return at->flags & FLOW_TAIL ? FLOW_STEP_TAIL_GOSUB : FLOW_OP_GOSUB;
    default: break;
    }
    return at->code;
}

void flow_translate_body(const flow_blob *blob, flow_stepped_body *body,
                         const flow_step_handler *handlers) {
    unsigned state = FLOW_UNTRANSLATED;
    if (!atomic_compare_exchange_strong(&body->state, &state, FLOW_TRANSLATING)) {
        for (uint32_t turns = 0; atomic_load(&body->state) != FLOW_TRANSLATED;)
            flow_thread_pool_pause(&turns);
        return;
    }
    const flow_instruction *at = flow_blob_instructions(blob) + body->source->code.first;
    for (uint32_t i = 0; i < body->source->code.count; i++, at++) {
        flow_instruction_step *step = &body->steps[i];
        *step = (flow_instruction_step){.d = at->d, .a = at->a, .b = at->b, .c = at->c};
        uint32_t kind = translate_step(blob, body, at, step);
#if defined(__GNUC__)
        step->handler = handlers[kind];
#else
        (void)handlers;
        step->handler = kind;
#endif
    }
    atomic_store(&body->state, FLOW_TRANSLATED);
}

/* ---- Room ------------------------------------------------------------------------------------ */

bool flow_stepped_code_new(const flow_allocator *allocator, const flow_blob *blob,
                           flow_variant variant, flow_stepped_code *code) {
    const flow_blob_routine *routines = flow_blob_routines(blob);
    uint32_t count = blob->routines.count;
    uint64_t size = (uint64_t)count * sizeof(flow_stepped_body);
    for (uint32_t i = 0; i < count; i++)
        size += (uint64_t)routines[i].bodies[variant].code.count * sizeof(flow_instruction_step);
    if (!size) return true;
    flow_stepped_body *bodies =
        size < SIZE_MAX ? flow_resize(allocator, NULL, 0, (size_t)size) : NULL;
    if (!bodies) return false;
    *code = (flow_stepped_code){bodies, (size_t)size};
    flow_instruction_step *steps = (flow_instruction_step *)(void *)(bodies + count);
    for (uint32_t i = 0; i < count; i++) {
        const flow_blob_body *source = &routines[i].bodies[variant];
        atomic_init(&bodies[i].state, FLOW_UNTRANSLATED);
        bodies[i].registers = source->registers.first;
        bodies[i].arguments = source->arguments;
        bodies[i].routine = i;
        bodies[i].steps = steps;
        bodies[i].source = source;
        steps += source->code.count;
    }
    return true;
}

void flow_stepped_code_free(const flow_allocator *allocator, flow_stepped_code *code) {
    flow_release(allocator, code->bodies, code->size, 1);
}
