/* Giving effects: the service, for one row and for a block of rows. */
#ifndef FLOW_SCENE_EFFECTS_EFFECTS_H
#define FLOW_SCENE_EFFECTS_EFFECTS_H

#include "scene/core/scene.h"
#include "vm/batch/services.h"

FLOW_SERVICE(affect);
bool flow_affect_bulk(const flow_bulk *call);

/* Contributions to one effect that is not by priority, by lane. */
typedef struct flow_gifts {
    uint32_t count, size; /* lanes that give, and lanes that may be read: at most FLOW_BLOCK */
    const uint8_t *list;  /* the first, rising; or NULL if they are all */
    const flow_slot *slots;
    const void *words[3]; /* of the value, as in a flow_batch_operand */
} flow_gifts;

/* In the effect phase. `index` is by the blob's table. */
void flow_add_gifts(const flow_context *context, uint32_t index, const flow_gifts *gifts);

#endif
