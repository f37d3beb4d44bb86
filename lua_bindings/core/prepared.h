/* Calls that are prepared once and then take a flat list of values, on either path. Each is the
 * third upvalue of its closures, and starts with its shape, which is how ffi/install.lua learns it.
 */
#ifndef FLOW_LUA_CORE_PREPARED_H
#define FLOW_LUA_CORE_PREPARED_H

#include "core/errors.h"

typedef struct spawner {
    const shape *values;
    flow_prefab prefab;
    uint32_t count;
    flow_property properties[FLOW_MAX_PINS];
    const symbol *symbols[FLOW_MAX_PINS]; /* whose properties a reload may change */
} spawner;

static inline void spawner_fill(const spawner *made, const flow_value *words,
                                flow_override *overrides) {
    for (uint32_t i = 0, at = 0; i < made->count; i++) {
        overrides[i].property = made->properties[i];
        uint32_t size = flow_type_words(made->values->items[at].type);
        for (uint32_t word = 0; word < size; word++) overrides[i].value[word] = words[at++];
    }
}

/* Its values are the shape's numbers, the entity to leave out, and the tests. */
typedef struct query {
    const shape *values;
    flow_query number;
    flow_shape form;
    int value_words; /* of a sum or an average */
    bool has_tests;
    const void *self;
} query;

enum { QUERY_MAX_WORDS = 7 + FLOW_MAX_TESTS };

/* NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): the shape has the words for its form */
static inline void query_fill(const query *made, const flow_value *words, flow_query_args *args) {
    const flow_value *end = words + made->values->words;
    *args = (flow_query_args){0};
    if (made->form == FLOW_BALL) {
        for (int i = 0; i < 3; i++) args->center[i] = words++->number;
        args->radius = words++->number;
    } else if (made->form == FLOW_BOX) {
        for (int i = 0; i < 3; i++) args->min[i] = words++->number;
        for (int i = 0; i < 3; i++) args->max[i] = words++->number;
    }
    args->except = words++->entity;
    for (int i = 0; i < FLOW_MAX_TESTS && words < end; i++) args->tests[i] = *words++;
}
/* NOLINTEND(clang-analyzer-core.uninitialized.Assign) */

/* Its values are the requester, the operands and the outcome's. */
typedef struct transaction {
    const shape *values;
    flow_transaction number;
    int operand_words;
} transaction;

enum {
    STEP_MAX_WORDS = 1 + FLOW_MAX_VALUE_WORDS,
    TRANSACTION_MAX_WORDS = 1 + STEP_MAX_WORDS * FLOW_MAX_STEPS + FLOW_MAX_WORDS
};

static inline flow_status transaction_request(flow_scene *scene, const transaction *made,
                                              const flow_value *words) {
    return flow_request(scene, words[0].entity, made->number, words + 1,
                        words + 1 + made->operand_words);
}

/* flow_spawn(). A call that raises returns no handle, so it leaves no entity either. */
BINDING_INLINE flow_status spawn_or_undo(const binding *scene, flow_prefab prefab,
                                         const flow_override *overrides, size_t count,
                                         flow_entity *entity) {
    flow_status status = flow_spawn(scene->scene, prefab, overrides, count, entity);
    if (status != FLOW_OK && *entity) flow_binding_undo_spawn(scene, *entity);
    return status;
}

#endif
