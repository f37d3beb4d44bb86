/* Lists and text that are known when a graph is compiled. Such a value's word is 0 if it is empty,
 * and otherwise 1 + its place among the model's literals. */
#ifndef FLOW_COMPILER_GRAPH_LIST_LITERALS_H
#define FLOW_COMPILER_GRAPH_LIST_LITERALS_H

#include "compiler/graph/model.h"

/* `words` are a list's items, or the name that has a text's bytes. Equal literals are one. */
flow_value flow_counted_literal(flow_model *model, flow_type type, const flow_value *words,
                                uint32_t count);

/* Whether the item has the form of a list. Lua cannot tell an empty one from an empty object. */
static inline bool flow_looks_like_list(const flow_item *item) {
    return item->form == FLOW_FORM_LIST || (item->form == FLOW_FORM_OBJECT && !item->count);
}

/* The type of list that its items suggest. */
flow_type flow_guess_list_type(flow_model *model, const flow_item *item);

/* flow_literal_as(), for a list or text. */
const char *flow_counted_literal_read(flow_model *model, const flow_item *item, flow_type type,
                                      const flow_declaration *enumeration, flow_value *value);

#endif
