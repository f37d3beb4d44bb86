#include "scene/events/scout.h"

#include "scene/storage/layout.h"

enum { MOST_STEPS = 3 };

/* Asks for the entities' records, and replaces each that has a lead by that. Returns how many. */
static size_t step(const flow_scene *scene, flow_entity *entities, size_t count) {
    const flow_slot *slots = scene->world.slots;
    flow_table *const *tables = scene->tables.items;
    const uint32_t slot_count = scene->world.slot_count;
    flow_entity *kept = entities;
    for (const flow_entity *at = entities, *end = at + count; at < end; at++) {
        if (FLOW_UNLIKELY((uint32_t)*at >= slot_count)) continue;
        const flow_slot *slot = &slots[(uint32_t)*at];
        const flow_table *table = tables[slot->prefab];
        if (table->lead.stride)
            *kept++ = *(const flow_entity *)flow_cell_in(table->lead, slot->row);
        else
            flow_prefetch_at(table->records, (size_t)slot->row * table->record_size);
    }
    return (size_t)(kept - entities);
}

void flow_scout(const flow_scene *scene, flow_scouting *scouting) {
    size_t count = scouting->count > 2 ? scouting->count : 0;
    for (int i = 0; i < MOST_STEPS && count; i++) count = step(scene, scouting->entities, count);
}

const flow_value *flow_scout_records(flow_scene *scene, flow_scouting *scouting,
                                     const flow_value *at, const flow_value *end) {
    if (!scene->tables.items[flow_locate_likely(scene, at[1].entity).prefab]->lead.stride)
        return end;
    size_t count = scouting->count;
    for (; at < end && count < FLOW_MOST_SCOUTED; at += 2 + at->head.words)
        scouting->entities[count++] = at[1].entity;
    scouting->count = count;
    return at;
}
