/* The scene's declarations: one type for each property, one signature for each other name. */
#ifndef FLOW_SCENE_LINK_DECLARE_H
#define FLOW_SCENE_LINK_DECLARE_H

#include "scene/link/event_defaults.h"

/* How much had been declared at some moment. */
typedef struct flow_mark {
    uint32_t properties, events, functions, effects, node_types;
    const flow_event_versions *versions;
} flow_mark;

flow_mark flow_declarations_mark(const flow_scene *scene);
void flow_declarations_undo(flow_scene *scene, flow_mark mark);

/* Notes that a behaviour has declared all that is new since the mark, for the message of a clash.
 */
flow_status flow_note_declarer(flow_scene *scene, flow_mark mark, const flow_attachment *declarer);

/* Each finds or adds a declaration, and refuses one that disagrees with the scene's. */
flow_status flow_declare_property(flow_scene *scene, const char *name, flow_type type,
                                  flow_property *property);
flow_status flow_declare_event(flow_scene *scene, const flow_event_def *def, flow_event *event);
flow_status flow_declare_event_with(flow_scene *scene, const flow_event_def *def,
                                    const flow_event_defaults *defaults, flow_event *event);
flow_status flow_declare_function(flow_scene *scene, const flow_function_def *def,
                                  flow_function *function);
flow_status flow_declare_effect(flow_scene *scene, const flow_effect_def *def, flow_effect *effect);
flow_status flow_declare_node_type(flow_scene *scene, const flow_node_type *type, uint32_t *number);

/* Gives a name, which the scene keeps, a new property in place of any that it had. */
flow_status flow_add_declaration(flow_scene *scene, const char *name, flow_type type,
                                 flow_property *property);
/* The first behaviour in a prefab that declares the property and is not exempt, or NULL. */
typedef bool flow_attachment_test(const flow_attachment *attachment, const void *user);
const flow_attachment *flow_other_declarer(const flow_scene *scene, flow_property property,
                                           flow_attachment_test *is_exempt, const void *user);
/* Whether a listener, query or transaction keeps the property from taking this type. */
bool flow_host_holds_type(const flow_scene *scene, flow_property property, flow_type type);

#endif
