/* The entities whose time runs at a pace of its own. timers/scaling.h says how that is done. */
#ifndef FLOW_SCENE_CORE_TIME_SCALES_H
#define FLOW_SCENE_CORE_TIME_SCALES_H

#include "base/map.h"
#include "flow/value.h"

typedef struct flow_scaled {
    flow_entity entity;
    double scale;   /* for the next update */
    double dt;      /* its own, in the latest update */
    uint64_t step;  /* the same in clock units */
    uint64_t place; /* in that update: see flow_row_place() */
} flow_scaled;

/* An entity that has died, or whose scale is 1 again, stays until the next update. */
typedef struct flow_time_scales {
    FLOW_ARRAY(flow_scaled) all;
    uint32_t placed;  /* so many were there when the update began, and are in order of place */
    flow_map numbers; /* by entity, from 1 */
} flow_time_scales;

static inline uint64_t flow_row_place(uint32_t prefab, uint32_t row) {
    return (uint64_t)prefab << 32 | row;
}

/* NULL if the entity keeps the scene's time. */
static inline flow_scaled *flow_scaled_of(const flow_time_scales *scales, flow_entity entity) {
    uint64_t number = flow_map_get(&scales->numbers, entity);
    return number ? &scales->all.items[number - 1] : NULL;
}

/* For an entity that is not there yet. False when out of memory. */
bool flow_add_scaled(const flow_allocator *allocator, flow_time_scales *scales, flow_scaled added);
/* Drops those whose scale is 1, and puts the rest in order of place. */
void flow_place_scaled(flow_time_scales *scales);
void flow_time_scales_free(const flow_allocator *allocator, flow_time_scales *scales);

/* In an update: the first of the placed ones that is at `place` or after it. */
uint32_t flow_first_scaled(const flow_time_scales *scales, uint64_t place);

static inline bool flow_has_scaled_rows(const flow_time_scales *scales, uint32_t prefab) {
    return scales->placed && flow_first_scaled(scales, flow_row_place(prefab, 0)) !=
                                 flow_first_scaled(scales, flow_row_place(prefab + 1, 0));
}

/* In an update: where the rows that have the same dt as row `first` end, at `limit` at the latest.
 * `*dt` is the scene's, and becomes theirs. */
uint32_t flow_end_of_one_dt(const flow_time_scales *scales, uint32_t prefab, uint32_t first,
                            uint32_t limit, double *dt);

#endif
