/* Node state that an edited graph keeps and its running instances lack: see flow_lack. */
#ifndef FLOW_SCENE_LIVE_LACKS_H
#define FLOW_SCENE_LIVE_LACKS_H

#include "scene/live/migrate.h"

/* A table whose columns have just been filled from the old state. */
typedef struct flow_filling {
    flow_table *table;
    const bool *filled; /* [column]: it took the old state's cells */
    const flow_old_column *sources;
    bool *kept;            /* [source] */
    flow_map source_names; /* flow_label_key() to 1 + the source's place */
} flow_filling;

flow_status flow_make_up_lacks(flow_migration *migration, const flow_filling *filling);
/* For a reload: the graph that the instances have run so far. */
flow_status flow_note_former_nodes(flow_migration *migration, const flow_blob *blob);

#endif
