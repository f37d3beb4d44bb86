/* Who last wrote each property and variable of each entity.
 *
 * A graph's stores are seen through services that stand in for the scene's own. The game's are not
 * seen at all: a value that is not the one last noted is the game's. */
#ifndef FLOW_DEBUG_WRITERS_H
#define FLOW_DEBUG_WRITERS_H

#include "debug/debugger.h"

typedef struct flow_noted_write {
    uint64_t owner;             /* the entity whose value it is, since slots are used again */
    const flow_node_name *name; /* NULL for the editor */
    uint64_t entity, frame;
    uint32_t digest;  /* of the value */
    uint32_t unheard; /* such writes that a breakpoint's listener has yet to hear of */
} flow_noted_write;

typedef struct flow_written {
    const char *name;                    /* the property's, which outlasts its number */
    FLOW_ARRAY(flow_noted_write) writes; /* by slot */
} flow_written;

/* Makes the debugger's services from the scene's present ones. */
void flow_wrap_services(flow_debugger *d);
void flow_give_services(flow_scene *scene, const flow_services *services);
void flow_note_commit(flow_scene *scene, const flow_value *record, const flow_table *table,
                      uint32_t column, uint32_t row);
/* The editor has set the property. */
void flow_note_set(flow_debugger *d, flow_entity entity, flow_property property);

/* The last write that was noted, or NULL. */
flow_noted_write *flow_last_write(flow_debugger *d, flow_entity entity, flow_property property);
/* "writer" of a field whose value this is. */
void flow_write_writer(flow_debugger *d, flow_buffer *json, flow_entity entity,
                       flow_property property, const flow_value *value);

/* For a rewind. The second returns where the first's bytes end. */
void flow_save_writers(const flow_debugger *d, flow_buffer *bytes);
const char *flow_restore_writers(flow_debugger *d, const char *bytes);
void flow_writers_free(flow_debugger *d);

#endif
