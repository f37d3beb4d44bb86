#include "scene/storage/validate.h"

#include "scene/storage/layout.h"

#ifdef FLOW_ASSERTIONS

static const char *ticking_fault(const flow_attachment *attachment, const flow_bitset *set) {
    uint32_t count = 0;
    for (uint32_t word = 0; word * 64 < set->capacity; word++) {
        if ((set->summary[word / 64] >> word % 64 & 1) != (set->words[word] != 0))
            return "a set of rows disagrees with its summary";
        for (uint64_t bits = set->words[word]; bits; bits &= bits - 1, count++) {
            uint32_t row = word * 64 + flow_lowest_bit(bits);
            if (row >= attachment->table->count || !flow_row_enabled(attachment, row))
                return "a row ticks that is dead or switched off";
        }
    }
    return count == set->count ? NULL : "a set of rows disagrees with its count";
}

static const char *table_fault(const flow_scene *scene, const flow_table *table) {
    if (table->pins || table->overflow) return "a table is still pinned";
    if (table->count > table->capacity) return "a table has more rows than room";
    uint32_t living = 0;
    for (uint32_t row = 0; row < table->count; row++) {
        flow_entity entity = flow_row_entity(table, row);
        flow_slot slot = flow_locate(&scene->world, entity);
        if (entity && (slot.prefab != table->prefab || slot.row != row))
            return "a row's entity has a slot that points elsewhere";
        if (row < table->in_order && (entity != table->first_handle + row ||
                                      flow_cell_load(table, FLOW_COLUMN_SPAWN_NUMBER, row).bits !=
                                          table->first_number + row))
            return "a row that is counted as in order has another handle or spawn number";
        living += entity != 0;
    }
    if (table->in_order > table->count) return "a table has more rows in order than rows";
    if (living != table->living) return "a table miscounts its living rows";
    const char *fault = NULL;
    for (uint32_t i = 0; i < table->attachment_count; i++)
        for (int phase = 0; !fault && phase < FLOW_PHASE_COUNT; phase++)
            fault = ticking_fault(&table->attachments[i], &table->attachments[i].ticks[phase].rows);
    return fault;
}

const char *flow_storage_fault(const flow_scene *scene) {
    const flow_world *world = &scene->world;
    uint32_t living = 0, rows = 0, used = 0, unused = 0;
    for (uint32_t prefab = 1; prefab < scene->tables.count; prefab++) {
        const flow_table *table = scene->tables.items[prefab];
        const char *fault = table_fault(scene, table);
        if (fault) return fault;
        living += table->living;
        rows += table->count;
    }
    if (rows - living != scene->deaths.count) return "a dead row is not listed among the deaths";
    for (uint32_t i = 0; i < world->slot_count; i++) used += world->slots[i].prefab != 0;
    for (uint32_t i = 0; i < world->slot_count; i++)
        if (world->dying[i]) return "an entity is still dying";
    if (used != living) return "a slot is in use that no row has";
    for (uint32_t i = scene->free_slot; i; i = world->slots[i].row)
        if (i >= world->slot_count || world->slots[i].prefab || ++unused > world->slot_count)
            return "the list of free slots is broken";
    return NULL;
}
#endif
