#include "scene/events/life_cycle.h"

#include "scene/core/errors.h"
#include "scene/events/dispatch.h"
#include "scene/storage/slots.h"

static inline bool hears_spawned(const flow_scene *scene, const flow_table *table) {
    return flow_route_of(scene, FLOW_SPAWNED, table->prefab)->run != flow_deliver_nothing;
}

bool flow_announce_spawn(flow_scene *scene, flow_table *table) {
    if (table->ticks) flow_note_row(table, table->count - 1);
    flow_row_changed(scene, table, table->count - 1);
    return hears_spawned(scene, table);
}

void flow_end_spawn(flow_scene *scene, flow_table *table, flow_entity entity) {
    if (flow_announce_spawn(scene, table))
        flow_records_put(&scene->queue, FLOW_SPAWNED, entity, NULL, 0);
}

flow_entity flow_spawn_at_once(flow_scene *scene, flow_table *table) {
    if (FLOW_UNLIKELY(table->living >= scene->watched_count || table->count >= table->capacity ||
                      !flow_has_spawn_room(scene, table)))
        return 0;
    flow_entity entity = flow_add_row(scene, table);
    if (hears_spawned(scene, table)) flow_records_put(&scene->queue, FLOW_SPAWNED, entity, NULL, 0);
    if (table->ticks) flow_note_row(table, table->count - 1);
    return entity;
}

flow_status flow_make_death_room(flow_scene *scene) {
    return flow_reserve(&scene->def.allocator, &scene->deaths, (size_t)scene->dying + 1)
               ? FLOW_OK
               : flow_refuse_memory(scene);
}

static inline flow_status doom(flow_scene *scene, flow_entity entity) {
    flow_records_put(&scene->queue, FLOW_DESTROYED, entity, NULL, 0);
    flow_doom(scene, entity);
    return FLOW_OK;
}

FLOW_COLD static flow_status make_room_and_doom(flow_scene *scene, flow_entity entity) {
    FLOW_TRY(flow_make_death_room(scene));
    if (scene->queue.count + 2 > scene->queue.capacity)
        FLOW_TRY(flow_records_grow(scene, &scene->queue, 2));
    return doom(scene, entity);
}

flow_status flow_queue_destroy(flow_scene *scene, flow_entity entity) {
    if (!flow_lives(&scene->world, entity)) return FLOW_OK;
    if (FLOW_UNLIKELY(scene->deaths.count + scene->dying >= scene->deaths.capacity ||
                      scene->queue.count + 2 > scene->queue.capacity))
        return make_room_and_doom(scene, entity);
    return doom(scene, entity);
}
