/* Enums, constants and tables: what a graph declares that never changes while it runs. */
#ifndef FLOW_COMPILER_GRAPH_DATA_H
#define FLOW_COMPILER_GRAPH_DATA_H

#include "compiler/graph/model.h"

enum { FLOW_MAX_ROWS = 100000, FLOW_MAX_CELLS = 1000000 }; /* in one table or enum */

/* A table, or an enum as a table whose one column is its key. Rows are numbered from 1. */
typedef struct flow_data {
    flow_signature columns;
    uint32_t rows;
    bool faulty;                      /* so it may lack rows or a key that the file gives it */
    flow_value *cells[FLOW_MAX_PINS]; /* [column]: each row's words */
    uint32_t key_count, key_columns[FLOW_MAX_KEYS];
    flow_value *keys; /* for each row, its key's words and then its number */
    flow_lookup rows_by_key;
    uint32_t written[FLOW_MAX_PINS], key_written; /* the compiler's: 1 + a column of the blob */
} flow_data;

/* Reads `made->item`, which is an entry of that section. `what` names it in faults. */
void flow_data_read(flow_model *model, flow_section section, const char *what,
                    flow_declaration *made);
/* The enum, constant or table of this name, or NULL. Only a constant has no `data`. */
flow_declaration *flow_data_find(const flow_model *model, const char *name);
/* The row that has this key, or 0. */
static inline uint32_t flow_row_by_key(const flow_data *data, const flow_value *key) {
    return flow_lookup_get(&data->rows_by_key, key, data->key_count * sizeof *key);
}
/* The column's place, or FLOW_NONE. */
uint32_t flow_column_named(const flow_data *data, const char *name);
static inline bool flow_is_enum(const flow_declaration *declared) {
    return declared->enumeration == declared;
}
/* Says that the table has no such column. */
const char *flow_column_fault(flow_model *model, const flow_declaration *table, const char *name);
/* A constant's literal, or NULL if it lacks one. */
static inline const flow_item *flow_constant_item(const flow_declaration *constant) {
    const flow_item *item = constant->item;
    return item->form == FLOW_FORM_OBJECT ? flow_item_find(item, "value") : item;
}
/* Whether two files declare the same. */
bool flow_data_agree(const flow_declaration *a, const flow_declaration *b);
/* NULL if the enum has this member, and otherwise what is wrong. */
const char *flow_member_fault(flow_model *model, const flow_declaration *enumeration,
                              const char *name);

#endif
