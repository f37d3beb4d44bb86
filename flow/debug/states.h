/* What nodes keep for each instance: a gate's bool, a count, a machine's states. */
#ifndef FLOW_DEBUG_STATES_H
#define FLOW_DEBUG_STATES_H

#include "debug/debugger.h"
#include "scene/storage/table.h"

/* Reads "node.name" of one of the entity's graphs; for a machine, the name may be a state's.
 * Gives the type, or 0 if there is no such state. */
flow_type flow_read_node_state(const flow_scene *scene, flow_entity entity, const char *behaviour,
                               const char *name, flow_value *value);
/* Whether the field is one that only its node has a use for, or that flow_write_machines() shows.
 */
bool flow_is_bookkeeping(const flow_blob *blob, const flow_blob_field *field);
/* "active" of a look's entity. */
void flow_write_machines(flow_buffer *json, const flow_table *table, uint32_t row);
/* "census" of a look: how many instances of the behaviour are in each state. */
void flow_write_census(const flow_debugger *d, flow_buffer *json, const char *behaviour);

#endif
