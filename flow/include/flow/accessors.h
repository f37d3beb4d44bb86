/* Properties as numbers, for a binding to a language that has no other scalars.
 *
 * An accessor remembers where its property lay in the last entity, so keep one for each prefab. It
 * stays right for any entity, and across reloads and restores. A bool is 0 or 1, and an entity or a
 * name is its number. */
#ifndef FLOW_ACCESSORS_H
#define FLOW_ACCESSORS_H

#include "scene.h"

typedef struct flow_accessor {
    flow_property property; /* a bool, an int, a number, an entity or a name */

    /* Flow's own. Zero them at first, and for another property or scene. */
    uint64_t stamp;
    const void *table, *column;
} flow_accessor;

/* As flow_get(). Gives NAN if that fails, for a property of another type, and for any NaN. */
FLOW_API double flow_get_scalar(flow_accessor *accessor, flow_entity entity, flow_scene *scene);
/* As flow_set(). A number that the property's type cannot hold exactly is refused. */
FLOW_API flow_status flow_set_scalar(flow_accessor *accessor, flow_entity entity, flow_scene *scene,
                                     double number);

#endif
