/* An effect pass in the order of a grid. In a large army, rows that follow each other lie far
 * apart, and every search and neighbour would miss the cache. No row can tell the order of that
 * phase, so its rows are taken as the grid has them, a piece at a time, and copied into short
 * columns on which any executor runs as it does on a table. */
#ifndef FLOW_SCENE_TICKS_SPATIAL_ORDER_H
#define FLOW_SCENE_TICKS_SPATIAL_ORDER_H

#include "scene/query/spatial_index.h"
#include "scene/threads/workers.h"

enum { FLOW_MOST_GATHERED = 32 }; /* cells */

typedef struct flow_gathering {
    const flow_attachment *attachment;
    const flow_grid *grid;
    const uint32_t *order; /* the place of every ticking row, once; NULL for all places */
    uint32_t count;
    uint32_t cell_count;
    struct flow_gathered {
        uint32_t cell;
        uint32_t axis; /* of the grid, if it is one; else 3 or more */
        bool stored;
    } cells[FLOW_MOST_GATHERED];
} flow_gathering;

/* What each worker needs, aligned to 8. */
enum { FLOW_GATHER_ROOM = (FLOW_MOST_GATHERED + 3) * FLOW_PIECE_ROWS * sizeof(flow_value) };

/* The index of one of the attachment's searches that was last found to be that scattered, or NULL.
 */
flow_index *flow_scattered_index(const flow_attachment *attachment);
/* These two follow its offer. The plan works in as many words as the first gives, and is false if
 * the pass is to go by rows. */
static inline size_t flow_gather_plan_size(const flow_index *index) {
    return (size_t)index->grid.capacity + index->grid.capacity / 4 + 1;
}
bool flow_gather_plan(flow_gathering *gathering, flow_scene *scene,
                      const flow_attachment *attachment, flow_index *index, uint32_t *memory);
/* Points a worker and its context at copies of the rows of order[first .. end), and afterwards
 * copies back what the tick may have written. */
void flow_gather(const flow_gathering *gathering, flow_context *context, void *room, uint32_t first,
                 uint32_t end);
void flow_scatter(const flow_gathering *gathering, const flow_context *context, uint32_t count);

#endif
