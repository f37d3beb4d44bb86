/* What a graph's nodes are bound to in one prefab. */
#ifndef FLOW_SCENE_LINK_SITES_H
#define FLOW_SCENE_LINK_SITES_H

#include "scene/core/scene.h"

/* One use of a game's node. */
typedef struct flow_node_site {
    flow_attachment *attachment;
    flow_name name, was;
    uint32_t type;  /* in the scene's node_types */
    uint32_t later; /* in the table's resumes */
} flow_node_site;

/* A spawn node. It is resolved at first use, as its prefab may be defined later. */
typedef struct flow_spawn_site {
    flow_table *table;
    struct flow_spawn_site *next_resolved;
    const struct flow_column **columns; /* [word of the pins] */
    uint64_t links; /* for a prefab from a wire: the scene's, when `table` was found */
    bool converts;  /* some pin's type is not its property's */
} flow_spawn_site;

#endif
