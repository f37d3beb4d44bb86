/* Saying where a failure happened: in which file, line and node of a graph, and for which entity.
 */
#ifndef FLOW_SCENE_DIAGNOSTICS_BLAME_H
#define FLOW_SCENE_DIAGNOSTICS_BLAME_H

#include "scene/core/errors.h"

/* As in `door.flow:7: node "wait"`, or `behaviour "door"` if the blob does not know the node. */
typedef struct flow_node_place {
    char text[400];
} flow_node_place;

flow_node_place flow_place_of_node(const flow_blob *blob, uint32_t node);

/* Puts the place before the message of the scene's failure, unless that has one. The entity may be
 * dead, or 0. Call it only for a failure that has just been recorded. */
FLOW_COLD void flow_blame(flow_scene *scene, const flow_blob *blob, uint32_t node,
                          flow_entity entity);

/* For services: flow_keep_error(), blaming the node that called and its row. Returns false. */
FLOW_COLD bool flow_node_failed(const flow_context *context, uint32_t row, flow_status status);

static inline bool flow_node_succeeded(const flow_context *context, uint32_t row,
                                       flow_status status) {
    return status == FLOW_OK || flow_node_failed(context, row, status);
}

#endif
