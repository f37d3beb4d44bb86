#include "worker/observers.h"

#include "system/text.h"

#include <flowbench.h>
#include <stdlib.h>
#include <string.h>

#define UNROLLED static inline __attribute__((always_inline))
#define APART static __attribute__((noinline))

/* Spawn numbers by a handle's low bits. An entry is the number, under the handle's other bits. It
 * knows nothing of deaths, so it serves only for the entity that acts, which lives. */
static uint64_t *numbers;
static uint64_t low_bits;
/* Up to this one, handles have been seen to equal their spawn numbers. Tuned Lua has an entity's
 * number at hand, so the scene's side should not pay a cache miss for it either. */
static uint64_t last_plain;

static uint64_t learn_number(const flow_scene *scene, flow_entity entity) {
    uint64_t number = flow_spawn_number(scene, entity);
    if (number && number <= low_bits) numbers[entity & low_bits] = (entity & ~low_bits) | number;
    return number;
}

void observers_index(const worker *self) {
    for (low_bits = UINT16_MAX; low_bits < 8 * self->spawned_count;) low_bits += low_bits + 1;
    free(numbers);
    numbers = allocated(calloc(low_bits + 1, sizeof *numbers));
    for (size_t i = 1; i <= self->spawned_count; i++) learn_number(self->scene, self->spawned[i]);
    for (last_plain = 0; last_plain < self->spawned_count; last_plain++)
        if (self->spawned[last_plain + 1] != last_plain + 1) break;
}

/* 0 if it is not known yet. */
UNROLLED uint64_t known_number(flow_entity entity) {
    if (__builtin_expect(entity - 1 < last_plain, 1)) return entity;
    uint64_t number = numbers[entity & low_bits] ^ (entity & ~low_bits);
    return number <= low_bits ? number : 0;
}

static double *observe(const flow_scene *scene, const log_source *source, flow_entity entity,
                       const flow_value *values) {
    uint64_t number = known_number(entity);
    double *record = log_append(source);
    record[1] = (double)(int64_t)(number ? number : learn_number(scene, entity));
    for (uint32_t i = 0; i < source->about.words.count; i++)
        record[2 + i] = word_from_value(scene, source->about.words.types[i], values[i]);
    return record;
}

/* Which of a source's words are names, when all the others are numbers. */
enum { OTHER_TYPES = -1 };

/* The same without a call, for `count` words that are not entities. They go to `w` too, after the
 * entity's number. */
UNROLLED void observe_plain(const log_source *source, uint64_t number, const flow_value *values,
                            uint32_t count, int names, double *w) {
    w[0] = (double)(int64_t)number;
#pragma GCC unroll 12
    for (uint32_t i = 0; i < count; i++)
        w[1 + i] = word_from_plain(names == OTHER_TYPES ? source->about.words.types[i]
                                   : names >> i & 1     ? FLOW_NAME
                                                        : FLOW_NUMBER,
                                   values[i]);
    double *record = log_append(source);
#pragma GCC unroll 12
    for (uint32_t i = 0; i <= count; i++) record[1 + i] = w[i];
}

/* `w` holds `self` and the words, `count` in all. */
UNROLLED double call_host(host_function host, uint32_t count, const double *w) {
    typedef double d;
    _Static_assert(FLOWBENCH_MAX_HOST_WORDS == 12, "one case for each");
    switch (count) {
    case 1: return ((d(*)(d))host)(w[0]);
    case 2: return ((d(*)(d, d))host)(w[0], w[1]);
    case 3: return ((d(*)(d, d, d))host)(w[0], w[1], w[2]);
    case 4: return ((d(*)(d, d, d, d))host)(w[0], w[1], w[2], w[3]);
    case 5: return ((d(*)(d, d, d, d, d))host)(w[0], w[1], w[2], w[3], w[4]);
    case 6: return ((d(*)(d, d, d, d, d, d))host)(w[0], w[1], w[2], w[3], w[4], w[5]);
    case 7: return ((d(*)(d, d, d, d, d, d, d))host)(w[0], w[1], w[2], w[3], w[4], w[5], w[6]);
    case 8:
        return ((d(*)(d, d, d, d, d, d, d, d))host)(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]);
    case 9:
        return ((d(*)(d, d, d, d, d, d, d, d, d))host)(w[0], w[1], w[2], w[3], w[4], w[5], w[6],
                                                       w[7], w[8]);
    case 10:
        return ((d(*)(d, d, d, d, d, d, d, d, d, d))host)(w[0], w[1], w[2], w[3], w[4], w[5], w[6],
                                                          w[7], w[8], w[9]);
    case 11:
        return ((d(*)(d, d, d, d, d, d, d, d, d, d, d))host)(w[0], w[1], w[2], w[3], w[4], w[5],
                                                             w[6], w[7], w[8], w[9], w[10]);
    default:
        return ((d(*)(d, d, d, d, d, d, d, d, d, d, d, d))host)(
            w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11]);
    }
}

UNROLLED flow_status forward(const log_source *source, const double *w, uint32_t count,
                             const flow_call *call) {
    double result = call_host(source->host, 1 + count, w);
    if (source->output == FLOW_NAME)
        call->outputs[0] = word_to_value(FLOW_NAME, result);
    else if (source->output)
        call->outputs[0] = word_to_value(source->output, result);
    return FLOW_OK;
}

APART flow_status hear_event(flow_scene *scene, const flow_message *message, void *source) {
    observe(scene, source, message->source, message->args);
    return FLOW_OK;
}

APART flow_status hear_call(flow_scene *scene, const flow_call *call, void *source) {
    observe(scene, source, call->self, call->inputs);
    return FLOW_OK;
}

APART flow_status forward_call(flow_scene *scene, const flow_call *call, void *user) {
    const log_source *source = user;
    const double *record = observe(scene, source, call->self, call->inputs);
    return forward(source, record + 1, source->about.words.count, call);
}

/* Those three again for each small count of words, and for each short list of numbers and names.
 * A game's own callback knows its types, so it has no loop or switch either. */
/* clang-format off */
#define SIGNATURES(X) \
    X(0, 0) X(1, 0) X(1, 1) X(2, 0) X(2, 1) X(2, 2) X(2, 3) \
    X(3, 0) X(3, 1) X(3, 2) X(3, 3) X(3, 4) X(3, 5) X(3, 6) X(3, 7) \
    X(4, 0) X(4, 1) X(4, 2) X(4, 3) X(4, 4) X(4, 5) X(4, 6) X(4, 7) \
    X(4, 8) X(4, 9) X(4, 10) X(4, 11) X(4, 12) X(4, 13) X(4, 14) X(4, 15) \
    X(1, OTHER_TYPES) X(2, OTHER_TYPES) X(3, OTHER_TYPES) X(4, OTHER_TYPES) \
    X(5, OTHER_TYPES) X(6, OTHER_TYPES) X(7, OTHER_TYPES)
/* clang-format on */

#define DEFINE_CALLBACKS(n, names)                                                                 \
    static flow_status hear_event_##n##_##names(flow_scene *scene, const flow_message *message,    \
                                                void *source) {                                    \
        uint64_t number = known_number(message->source);                                           \
        if (!number) return hear_event(scene, message, source);                                    \
        observe_plain(source, number, message->args, n, names, (double[1 + (n)]){0});              \
        return FLOW_OK;                                                                            \
    }                                                                                              \
    static flow_status hear_call_##n##_##names(flow_scene *scene, const flow_call *call,           \
                                               void *source) {                                     \
        uint64_t number = known_number(call->self);                                                \
        if (!number) return hear_call(scene, call, source);                                        \
        observe_plain(source, number, call->inputs, n, names, (double[1 + (n)]){0});               \
        return FLOW_OK;                                                                            \
    }                                                                                              \
    static flow_status forward_call_##n##_##names(flow_scene *scene, const flow_call *call,        \
                                                  void *source) {                                  \
        uint64_t number = known_number(call->self);                                                \
        if (!number) return forward_call(scene, call, source);                                     \
        double w[1 + (n)];                                                                         \
        observe_plain(source, number, call->inputs, n, names, w);                                  \
        return forward(source, w, n, call);                                                        \
    }
SIGNATURES(DEFINE_CALLBACKS)

typedef struct callbacks {
    flow_event_fn hear_event;
    flow_function_fn hear_call, forward_call;
    uint32_t count;
    int names;
} callbacks;

static bool suits(const callbacks *these, const layout *words) {
    bool fit = these->count == words->count;
    for (uint32_t i = 0; fit && i < words->count; i++)
        fit = these->names == OTHER_TYPES
                  ? words->types[i] != FLOW_ENTITY && !flow_is_counted(words->types[i])
                  : words->types[i] == (these->names >> i & 1 ? FLOW_NAME : FLOW_NUMBER);
    return fit;
}

static callbacks callbacks_for(const log_source *source) {
#define LIST_CALLBACKS(n, names)                                                                   \
    {hear_event_##n##_##names, hear_call_##n##_##names, forward_call_##n##_##names, n, names},
    static const callbacks plain[] = {SIGNATURES(LIST_CALLBACKS)};
    for (size_t i = 0; i < sizeof plain / sizeof *plain; i++)
        if (suits(&plain[i], &source->about.words)) return plain[i];
    return (callbacks){hear_event, hear_call, .forward_call = forward_call};
}

static flow_status ignore_call(flow_scene *scene, const flow_call *call, void *user) {
    (void)scene, (void)call, (void)user;
    return FLOW_OK;
}

flow_function_fn observers_for_call(const log_source *source) {
    if (source->host) return callbacks_for(source).forward_call;
    return source->length ? callbacks_for(source).hear_call : ignore_call;
}

flow_event_fn observers_for_event(const log_source *source) {
    return callbacks_for(source).hear_event;
}

UNROLLED int call_for_lua(lua_State *L, const log_source *source, const double *record) {
    double result = call_host(source->host, 1 + source->about.words.count, record + 1);
    if (!source->output) return 0;
    word_push(L, source->output, result);
    return 1;
}

static int forward_from_tuned(lua_State *L) {
    const log_source *source = lua_touserdata(L, lua_upvalueindex(1));
    uint32_t count = 1 + source->about.words.count;
    double *record = log_append(source);
    for (uint32_t i = 1; i <= count; i++) record[i] = lua_tonumberx(L, (int)i, NULL);
    return call_for_lua(L, source, record);
}

/* It also takes booleans, and names as texts. */
static int forward_from_plain(lua_State *L) {
    const log_source *source = lua_touserdata(L, lua_upvalueindex(1));
    uint32_t count = 1 + source->about.words.count;
    double *record = log_append(source);
    for (uint32_t i = 1; i <= count; i++) {
        int is_number;
        record[i] = lua_tonumberx(L, (int)i, &is_number);
        if (is_number && (i == 1 || source->about.words.types[i - 2] != FLOW_TEXT)) continue;
        flow_type type = i > 1 ? source->about.words.types[i - 2] : FLOW_ENTITY;
        if (!word_from_lua(lua_touserdata(L, lua_upvalueindex(2)), L, (int)i, type, &record[i]))
            luaL_argerror(L, (int)i, "a number, a boolean or a name's text expected");
    }
    return call_for_lua(L, source, record);
}

void observers_push_function(const worker *self, log_source *source) {
    lua_pushlightuserdata(self->L, source);
    lua_pushlightuserdata(self->L, (void *)self);
    lua_pushcclosure(self->L,
                     self->who.kind == KIND_PLAIN ? forward_from_plain : forward_from_tuned, 2);
}
