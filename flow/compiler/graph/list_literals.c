#include "compiler/graph/list_literals.h"

#include "compiler/graph/declarations.h"
#include "compiler/graph/diagnostics.h"
#include "flow/lists.h"

#include <string.h>

flow_value flow_counted_literal(flow_model *model, flow_type type, const flow_value *words,
                                uint32_t count) {
    if (!count || (type == FLOW_TEXT && !words->name)) return flow_word_W(0);
    flow_work *work = &model->work;
    flow_value *key = flow_take(work, flow_value, 1 + count);
    key->bits = type;
    memcpy(key + 1, words, count * sizeof *words);
    size_t size = (1 + count) * sizeof *key;
    uint32_t number = flow_lookup_get(&model->literal_places, (const char *)key, size);
    if (number) return flow_word_W(number);
    flow_work_push(work, &model->literals, (struct flow_literal){type, count, key + 1});
    flow_lookup_put(work, &model->literal_places, (const char *)key, size, model->literals.count);
    return flow_word_W(model->literals.count);
}

flow_type flow_guess_list_type(flow_model *model, const flow_item *item) {
    flow_type type = FLOW_INT;
    flow_value unused[FLOW_MAX_VALUE_WORDS];
    for (uint32_t i = 0; i < item->count && type == FLOW_INT; i++)
        type = flow_literal_read(model, &item->items[i], unused);
    return flow_list_type(type ? type : FLOW_NUMBER);
}

/* NOLINTNEXTLINE(misc-no-recursion): a list holds no list */
const char *flow_counted_literal_read(flow_model *model, const flow_item *item, flow_type type,
                                      const flow_declaration *enumeration, flow_value *value) {
    flow_work *work = &model->work;
    if (type == FLOW_TEXT ? item->form != FLOW_FORM_TEXT : !flow_looks_like_list(item))
        return flow_literal_mismatch(model, item, type);
    if ((type == FLOW_TEXT ? strlen(item->text) : item->count) > FLOW_MAX_LENGTH)
        return flow_format(work, "is longer than the limit of %d", FLOW_MAX_LENGTH);
    if (type == FLOW_TEXT) {
        *value = flow_counted_literal(model, type,
                                      &(flow_value){.name = flow_name_use(model, item->text)}, 1);
        return NULL;
    }
    flow_type wanted = flow_item_type(type);
    size_t words = flow_type_words(wanted);
    flow_value *items = flow_take(work, flow_value, item->count * words + FLOW_MAX_VALUE_WORDS);
    for (uint32_t i = 0; i < item->count; i++) {
        const char *fault =
            flow_literal_as(model, &item->items[i], wanted, enumeration, items + i * words);
        if (fault) return flow_format(work, "has an item, number %u, that %s", i + 1, fault);
    }
    *value = flow_counted_literal(model, type, items, item->count * (uint32_t)words);
    return NULL;
}
