/* Records: how events, changes and requests wait in a queue.
 *
 *   | head: code, word count | entity | words ... | */
#ifndef FLOW_SCENE_CORE_RECORDS_H
#define FLOW_SCENE_CORE_RECORDS_H

#include "base/attributes.h"
#include "scene/core/scene.h"
#include "scene/core/values.h"

/* The head's `event` is a code: an event's number, or one
 * of these plus an index. */
enum {
    FLOW_CODE_INDEX = (1 << 20) - 1,
    FLOW_CODE_RESUME = 1 << 20,     /* in the resumes of the entity's table */
    FLOW_CODE_CHANGE = 2 << 20,     /* a property */
    FLOW_CODE_REQUEST = 3 << 20,    /* in the requests of the entity's table */
    FLOW_CODE_TRANSACTION = 4 << 20 /* a flow_transaction */
};

static inline flow_value flow_head(uint32_t code, uint32_t words) {
    return (flow_value){.head = {code, words}};
}

FLOW_COLD flow_status flow_records_grow(flow_scene *scene, flow_records *records, size_t more);

/* Adds a record, for which there must be room. */
static inline void flow_records_put(flow_records *records, uint32_t code, flow_entity entity,
                                    const flow_value *args, uint32_t words) {
    flow_value *record = records->items + records->count;
    records->count += words + 2;
    record[0] = flow_head(code, words);
    record[1].entity = entity;
    flow_copy_words(record + 2, args, words);
}

/* Likewise, but makes the room. */
static inline flow_status flow_records_append(flow_scene *scene, flow_records *records,
                                              uint32_t code, flow_entity entity,
                                              const flow_value *args, uint32_t words) {
    if (FLOW_UNLIKELY(records->count + words + 2 > records->capacity)) {
        flow_status status = flow_records_grow(scene, records, words + 2);
        if (status != FLOW_OK) return status;
    }
    flow_records_put(records, code, entity, args, words);
    return FLOW_OK;
}

#endif
