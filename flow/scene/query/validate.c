#include "scene/query/validate.h"

#include "scene/query/queries.h"

#ifdef FLOW_ASSERTIONS

static const char *cells_fault(const flow_grid *grid) {
    if (grid->sorted > grid->count || grid->count > grid->capacity)
        return "a grid has more points than room";
    for (const flow_patch *leaf = grid->patches; leaf < grid->patches + grid->patch_count; leaf++) {
        if (leaf->children || leaf->places.first == leaf->places.end) continue;
        size_t cells = (size_t)leaf->cells[0] * leaf->cells[1] * leaf->cells[2];
        if (leaf->starts[0] != leaf->places.first || leaf->starts[cells] != leaf->places.end)
            return "a leaf's cells do not cover its places";
        for (size_t i = 0; i < cells; i++)
            if (leaf->starts[i] > leaf->starts[i + 1]) return "a leaf's cells are out of order";
    }
    return NULL;
}

/* A point that is gone has NaN coordinates, so members whose x is NaN cannot be counted. */
static const char *points_fault(const flow_scene *scene, const flow_index *index) {
    const flow_grid *grid = &index->grid;
    uint32_t points = 0, members = 0;
    for (uint32_t place = 0; place < grid->count; place++) {
        if (isnan(grid->axes[0][place])) continue;
        flow_spot spot = grid->spots[place];
        flow_slot slot = flow_locate(&scene->world, spot.entity);
        const flow_index_table *source = flow_index_table_of(index, slot.prefab);
        if (!source || slot.prefab != spot.prefab || slot.row != spot.row ||
            !flow_is_member(source, slot.row))
            return "a grid holds a point that is no member's";
        for (uint32_t axis = 0; axis < 3; axis++) {
            double at = flow_peek(source->table, index->subject.position, axis, slot.row).number;
            if (at != grid->axes[axis][place] && !isnan(at))
                return "a grid's point is not where its entity is";
        }
        if (index->grouped && index->keys[spot.group] !=
                                  flow_peek(source->table, index->subject.key, 0, slot.row).bits)
            return "a grid's point is in the wrong group";
        points++;
    }
    for (uint32_t i = 0; i < index->sources.count; i++) {
        const flow_index_table *source = &index->sources.items[i];
        for (uint32_t row = 0; row < source->table->count; row++)
            members += flow_is_member(source, row) &&
                       !isnan(flow_peek(source->table, index->subject.position, 0, row).number);
    }
    return points == members ? NULL : "a grid lacks a member";
}

const char *flow_indexes_fault(const flow_scene *scene) {
    const char *fault = NULL;
    for (const flow_index *index = scene->queries->indexes; index && !fault; index = index->next) {
        if (atomic_load(&index->state) < FLOW_INDEX_FRESH) continue;
        fault = cells_fault(&index->grid);
        if (!fault) fault = points_fault(scene, index);
    }
    return fault;
}
#endif
