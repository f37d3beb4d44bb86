/* A scene's life. This joins all the parts. */
#include "base/avx2.h"
#include "base/cpu.h"
#include "scene/budget/budget.h"
#include "scene/core/names.h"
#include "scene/core/observer.h"
#include "scene/core/records.h"
#include "scene/diagnostics/unknown_names.h"
#include "scene/effects/accumulator.h"
#include "scene/heap/heap.h"
#include "scene/link/declare.h"
#include "scene/link/prefab.h"
#include "scene/link/routes.h"
#include "scene/link/successors.h"
#include "scene/linker/linker.h"
#include "scene/query/queries.h"
#include "scene/services.h"
#include "scene/storage/slots.h"
#include "scene/ticks/graph_pass.h"
#include "scene/timers/timers.h"
#include "scene/transactions/transactions.h"

/* ---- Errors ---------------------------------------------------------------------------------- */

bool flow_scene_busy(const flow_scene *scene) { return scene->busy != 0; }

/* ---- Life ------------------------------------------------------------------------------------ */

/* Gives every numbered array its unused item 0. */
static bool open_arrays(flow_scene *scene) {
    const flow_allocator *allocator = &scene->def.allocator;
    flow_table *none = flow_arena_take(&scene->arena, 1, sizeof *none);
    if (!none) return false;
    static const flow_property_column no_columns[2];
    none->name = "";
    none->column_of.entries = (void *)no_columns;
    return flow_push(allocator, &scene->tables, none) &&
           flow_push(allocator, &scene->events, (flow_event_entry){.head.bits = UINT64_MAX}) &&
           flow_push(allocator, &scene->properties, (flow_property_entry){0}) &&
           flow_push(allocator, &scene->functions, (flow_function_entry){0}) &&
           flow_push(allocator, &scene->effects, (flow_effect_def){0}) &&
           flow_push(allocator, &scene->node_types, (flow_node_entry){0}) &&
           flow_push(allocator, &scene->bindings, (flow_binding){0}) &&
           flow_push(allocator, &scene->behaviours, NULL);
}

static bool open_scene(flow_scene *scene) {
    if (!open_arrays(scene) ||
        !flow_slots_reserve(&scene->def.allocator, &scene->world, &scene->slot_capacity, 1))
        return false;
    scene->world.slots[scene->world.slot_count++] = (flow_slot){0};
    if (flow_declare_event(scene, &(flow_event_def){.name = "spawned"}, NULL) != FLOW_OK ||
        flow_declare_event(scene, &(flow_event_def){.name = "destroyed"}, NULL) != FLOW_OK)
        return false;
    /* No record from outside can have the head of a built-in event. */
    scene->events.items[FLOW_SPAWNED].head = flow_head(0, 0);
    scene->events.items[FLOW_DESTROYED].head = flow_head(0, 0);
    scene->timers = flow_allocate(&scene->def.allocator, 1, sizeof *scene->timers);
    return scene->timers && flow_budget_new(scene, &scene->timers->count, &scene->timers->ended) &&
           flow_threads_new(scene) && flow_queries_new(scene) && flow_accumulators_new(scene) &&
           flow_transactions_new(scene) && flow_sweeps_new(scene) && flow_unknown_names_new(scene);
}

flow_scene *flow_scene_new(const flow_scene_def *def) {
    flow_scene_def settled = def ? *def : (flow_scene_def){0};
    if (!settled.budget) settled.budget = FLOW_DEFAULT_BUDGET;
    if (!settled.threads) settled.threads = 1;
    if (settled.threads > FLOW_MAX_THREADS) settled.threads = FLOW_MAX_THREADS;
    flow_scene *scene = flow_allocate(&settled.allocator, 1, sizeof *scene);
    if (!scene) return NULL;
    scene->def = settled;
    scene->services = &flow_scene_services;
    scene->link_code = flow_link_code;
    scene->layout_changed = flow_layout_changed;
#ifdef FLOW_AVX2_INLINE
    scene->avx2 = flow_cpu_has_avx2();
#endif
    scene->arena.allocator = settled.allocator;
    scene->mixed_seed = flow_mix_stream(settled.seed);
    scene->phase = FLOW_PHASE_COUNT;
    scene->plain_events = FLOW_SPAWNED;
    scene->nowhere = flow_arena_take(&scene->arena, 1, sizeof *scene->nowhere);
    if (scene->nowhere) scene->nowhere->world = &scene->world;
    if (scene->nowhere && open_scene(scene)) return scene;
    flow_scene_free(scene);
    return NULL;
}

static void free_declarations(flow_scene *scene) {
    const flow_allocator *allocator = &scene->def.allocator;
    flow_declarations_undo(scene, (flow_mark){1, 1, 1, 1, 1, scene->newest_versions});
    flow_map_free(allocator, &scene->listener_codes);
    flow_array_free(allocator, &scene->tables);
    flow_array_free(allocator, &scene->events);
    flow_array_free(allocator, &scene->properties);
    flow_array_free(allocator, &scene->functions);
    flow_array_free(allocator, &scene->effects);
    flow_array_free(allocator, &scene->node_types);
    flow_array_free(allocator, &scene->bindings);
    flow_array_free(allocator, &scene->behaviours);
    flow_names_free(scene);
    flow_map_free(allocator, &scene->numbers);
    flow_map_free(allocator, &scene->declarers);
    flow_arena_free(&scene->arena);
}

void flow_scene_free(flow_scene *scene) {
    if (!scene) return;
    if (scene->observer) scene->observer->free(scene);
    flow_allocator allocator = scene->def.allocator;
    while (scene->tables.count > 1) {
        flow_table_free(scene, scene->tables.items[scene->tables.count - 1]);
        scene->tables.count--;
    }
    if (scene->close_library) scene->close_library(scene->library);
    flow_heap_free(scene);
    flow_successors_free(scene);
    flow_threads_free(scene);
    flow_queries_free(scene);
    flow_accumulators_free(scene);
    flow_transactions_free(scene);
    flow_sweeps_free(scene);
    flow_unknown_names_free(scene);
    flow_budget_free(scene);
    if (scene->timers) flow_timers_free(scene, scene->timers);
    flow_release(&allocator, scene->timers, 1, sizeof *scene->timers);
    flow_array_free(&allocator, &scene->queue);
    flow_array_free(&allocator, &scene->posted);
    flow_array_free(&allocator, &scene->posting);
    flow_array_free(&allocator, &scene->requests);
    flow_array_free(&allocator, &scene->deaths);
    flow_map_free(&allocator, &scene->entity_names);
    flow_time_scales_free(&allocator, &scene->scales);
    flow_slots_free(&allocator, &scene->world, scene->slot_capacity);
    flow_array_free(&allocator, &scene->spent_generations);
    flow_release(&allocator, scene->scratch_block, scene->scratch_size + 64, 1);
    free_declarations(scene);
    flow_release(&allocator, scene, 1, sizeof *scene);
}
