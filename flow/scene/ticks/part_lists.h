/* Listing the rows that have each switch of a tick on, a stretch of rows at a time. */
#ifndef FLOW_SCENE_TICKS_PART_LISTS_H
#define FLOW_SCENE_TICKS_PART_LISTS_H

#include "scene/core/run.h"
#include "scene/storage/table.h"

enum {
    FLOW_LISTED_ROWS = 960, /* in a stretch, at least */
    FLOW_LIST_ENDS = 4,
    FLOW_LIST_ROOM = FLOW_LISTED_ROWS + 64 + FLOW_LIST_ENDS
};

typedef struct flow_part_lists {
    /* Each rises, and ends with FLOW_LIST_ENDS of UINT32_MAX. */
    uint32_t rows[FLOW_MOST_PARTS][FLOW_LIST_ROOM];
    uint32_t lengths[FLOW_MOST_PARTS];
    uint32_t count; /* of the rows that tick */
} flow_part_lists;

/* `rows.first` starts a word of the ticker's set. Returns where the stretch ends. */
uint32_t flow_list_parts(const flow_attachment *attachment, flow_run rows, flow_part_lists *all);

#endif
