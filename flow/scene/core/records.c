#include "scene/core/records.h"

#include "scene/core/errors.h"

flow_status flow_records_grow(flow_scene *scene, flow_records *records, size_t more) {
    size_t needed = records->count + more;
    size_t wanted = needed + needed / 2 + 256;
    if (needed > FLOW_MAX_RECORD_WORDS)
        return flow_refuse(scene, FLOW_ERROR_LIMIT,
                           "too many events or requests are waiting: the limit is %d words",
                           FLOW_MAX_RECORD_WORDS);
    if (wanted > FLOW_MAX_RECORD_WORDS) wanted = FLOW_MAX_RECORD_WORDS;
    flow_value *items = flow_resize(&scene->def.allocator, records->items,
                                    records->capacity * sizeof *items, wanted * sizeof *items);
    if (!items) return flow_refuse_memory(scene);
    records->items = items;
    records->capacity = (uint32_t)wanted;
    return FLOW_OK;
}
