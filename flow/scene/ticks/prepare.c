#include "scene/ticks/prepare.h"

#include "scene/effects/accumulator.h"
#include "scene/query/queries.h"

uint32_t flow_offer_indexes(flow_scene *scene, flow_bound_query *searches, uint32_t count) {
    uint32_t most = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!flow_search_link(scene, &searches[i])) return UINT32_MAX;
        flow_index_offer(scene, searches[i].index);
        uint32_t rows = flow_index_rows(searches[i].index);
        most = rows > most ? rows : most;
    }
    return most;
}

bool flow_pass_charges(flow_scene *scene, const flow_attachment *attachment) {
    const flow_tick_plan *plan = &attachment->ticks[scene->phase].plan;
    if (plan->charges || !plan->seeks) return plan->charges;
    for (uint32_t i = 0; i < attachment->graph->blob->queries.count; i++) {
        flow_bound_query *search = &attachment->searches[i];
        if (plan->queries >> i % 64 & 1 && search->fold == FLOW_FOLD_NEAREST &&
            !flow_search_is_free(scene, search))
            return true;
    }
    return false;
}

bool flow_prepare_worker(flow_scene *scene, flow_worker *worker) {
    worker->ready = false;
    worker->spent = 0;
    worker->budget = scene->budget;
    worker->failed_row = UINT32_MAX;
    return scene->phase != FLOW_PHASE_EFFECT || flow_accumulator_reserve(scene, worker);
}
