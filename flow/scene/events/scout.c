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

void flow_scout(const flow_scene *scene, flow_entity *entities, size_t count) {
    for (int i = 0; i < MOST_STEPS && count; i++) count = step(scene, entities, count);
}

void flow_scout_records(const flow_scene *scene, const flow_value *at, const flow_value *end) {
    flow_entity entities[FLOW_MOST_SCOUTED];
    size_t count = 0;
    for (ptrdiff_t size = 2 + (ptrdiff_t)at->head.words;
         end - at >= size && count < FLOW_MOST_SCOUTED; at += size)
        entities[count++] = at[1].entity;
    flow_scout(scene, entities, count);
}
