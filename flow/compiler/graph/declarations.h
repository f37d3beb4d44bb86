/* What files declare, and literals. */
#ifndef FLOW_COMPILER_GRAPH_DECLARATIONS_H
#define FLOW_COMPILER_GRAPH_DECLARATIONS_H

#include "compiler/graph/model.h"

/* A section's key in a file, what one entry is called, and the keys that an entry may have. */
typedef struct flow_section_row {
    const char *key, *noun;
    const char *const keys[8];
} flow_section_row;

const flow_section_row *flow_section_row_of(flow_section section);
extern const char *const flow_combine_names[]; /* by flow_combine; ends in NULL */

/* Takes in what the scope's file declares, and what the files that it uses do. */
void flow_declare(flow_model *model, flow_scope *scope);
flow_declaration *flow_declaration_find(const flow_model *model, flow_section section,
                                        const char *name);
/* The same, with a fault on the node if there is none. */
flow_declaration *flow_declaration_need(flow_model *model, flow_node *node, const flow_item *where,
                                        flow_section section, const char *name);
bool flow_event_is_built_in(const char *event);
flow_declaration *flow_variable_find(flow_model *model, const flow_scope *scope, const char *name);
/* The property by which the scene knows a variable. */
flow_declaration *flow_variable_property(flow_model *model, flow_declaration *variable);
/* A literal's type, or 0 if the item is none. */
flow_type flow_literal_read(flow_model *model, const flow_item *item,
                            flow_value value[FLOW_MAX_VALUE_WORDS]);
/* Reads a literal that must be of this type, and enum if any. NULL, or else what is wrong. */
const char *flow_literal_as(flow_model *model, const flow_item *item, flow_type type,
                            const flow_declaration *enumeration,
                            flow_value value[FLOW_MAX_VALUE_WORDS]);
/* An object's "type", or 0 after a fault about `what`. An enum's is a name. */
flow_type flow_type_read(flow_model *model, const flow_file *file, const flow_item *object,
                         const char *what, const flow_declaration **enumeration);
/* A list of {"name", "type", "default"}, which may be NULL. */
flow_signature flow_values_read(flow_model *model, const flow_file *file, const flow_item *list,
                                const char *what);
flow_name flow_name_use(flow_model *model, const char *text);

#endif
