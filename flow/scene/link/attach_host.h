/* Attaching a behaviour that the host has written in C or Lua. */
#ifndef FLOW_SCENE_LINK_ATTACH_HOST_H
#define FLOW_SCENE_LINK_ATTACH_HOST_H

#include "scene/core/scene.h"

/* Copies `def` into the attachment and declares all but its guesses. */
flow_status flow_declare_def(flow_scene *scene, flow_attachment *attachment,
                             const flow_behaviour_def *def);
flow_status flow_settle_def(flow_scene *scene, flow_attachment *attachment);
flow_status flow_attach_def(flow_scene *scene, flow_attachment *attachment);

/* A copy in the table's arena, with names that last. `prefix` is NULL, or a behaviour's name. */
flow_status flow_copy_fields(flow_scene *scene, flow_table *table, const char *prefix,
                             const flow_field_def **fields, size_t count);

/* Declares the copied fields that are guesses, or those that are not, and settles their types. */
flow_status flow_declare_fields(flow_scene *scene, const flow_field_def *fields, size_t count,
                                bool guesses);

#endif
