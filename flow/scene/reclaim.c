/* Nothing that a script can see depends on when this happens, and running out of memory here only
 * leaves things as large as they were. */
#include "scene/reclaim.h"

#include "scene/lists/lifetimes.h"
#include "scene/query/spatial_index.h"
#include "scene/storage/slots.h"
#include "scene/threads/workers.h"
#include "scene/ticks/graph_pass.h"
#include "scene/timers/compact.h"
#include "scene/timers/timers.h"
#include "scene/transactions/transactions.h"

enum {
    FEW = 1024, /* rows or deaths, for which nothing is worth doing */
    MOST_DOUBLINGS = 4,
    PATIENCE = 256 /* updates: a population that comes in waves is not shrunk after each */
};

static void shrink(flow_scene *scene) {
    const flow_allocator *allocator = &scene->def.allocator;
    bool shrunk = false;
    for (uint32_t prefab = 1; prefab < scene->tables.count; prefab++) {
        flow_table *table = scene->tables.items[prefab];
        if (table->capacity <= FEW || table->count >= table->capacity / 4) continue;
        flow_indexes_unlink(scene, table);
        flow_table_shrink(scene, table, 2 * table->count);
        shrunk = true;
    }
    flow_forget_dead_names(scene);
    flow_timers_compact(scene);
    if (!shrunk) return;
    flow_threads_trim(scene);
    flow_sweeps_trim(scene);
    flow_array_free(allocator, &scene->transactions->keys);
    flow_array_free(allocator, &scene->deaths);
    flow_records *lists[] = {&scene->queue, &scene->posted, &scene->posting, &scene->requests};
    for (size_t i = 0; i < FLOW_COUNT_OF(lists); i++)
        if (!lists[i]->count) flow_array_free(allocator, lists[i]);
}

/* A look costs about as much as there are timers. It is paid for by a pool that has doubled, by the
 * death of most entities, or by enough updates: twice as many after each look that was in vain. */
void flow_reclaim(flow_scene *scene) {
    flow_reclaiming *state = &scene->reclaiming;
    uint32_t deaths = scene->deaths.count, pool = scene->timers->pool.count;
    if (scene->heap.slots.count) flow_reclaim_values(scene);
    if (deaths) flow_remove_dead_rows(scene);
    state->deaths += deaths;
    bool collapsed = false;
    if (deaths && state->deaths >= FEW && scene->passes >= state->patient_until) {
        size_t living = flow_count(scene, 0);
        if (state->peak < living + deaths) state->peak = living + deaths;
        collapsed = state->peak >= FEW && living <= state->peak / 4;
    }
    bool doubled = pool / 2 > state->pool + FEW;
    bool overdue = scene->passes - state->last >= PATIENCE + (pool / PATIENCE << state->in_vain);
    if (!collapsed && !overdue && !(doubled && scene->has_stale_timers)) return;
    uint32_t timers = scene->timers->count;
    if (collapsed || (overdue && state->deaths))
        shrink(scene);
    else
        flow_timers_compact(scene);
    state->pool = scene->timers->pool.count;
    bool in_vain = state->pool == pool && scene->timers->count > timers - timers / 8;
    state->in_vain = in_vain ? state->in_vain + (state->in_vain < MOST_DOUBLINGS) : 0;
    if (!collapsed && !overdue) return;
    if (collapsed) state->patient_until = scene->passes + PATIENCE;
    state->last = scene->passes;
    state->deaths = state->peak = 0;
}
