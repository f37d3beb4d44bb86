/* The update, in the order that docs/execution.md gives. */
#include "base/assert.h"
#include "base/float_environment.h"
#include "scene/core/errors.h"
#include "scene/core/observer.h"
#include "scene/core/stopwatch.h"
#include "scene/diagnostics/unknown_names.h"
#include "scene/effects/accumulator.h"
#include "scene/events/audited.h"
#include "scene/events/dispatch.h"
#include "scene/events/inbox.h"
#include "scene/events/life_cycle.h"
#include "scene/linker/linker.h"
#include "scene/query/queries.h"
#include "scene/query/validate.h"
#include "scene/reclaim.h"
#include "scene/storage/validate.h"
#include "scene/ticks/phase.h"
#include "scene/timers/piles.h"
#include "scene/timers/scaling.h"
#include "scene/timers/timers.h"
#include "scene/timers/validate.h"
#include "scene/timers/wheel.h"
#include "scene/transactions/commit.h"
#include "scene/transactions/transactions.h"

/* The effect phase, the update phase and the transactions. */
static void run_later_phases(flow_scene *scene, double dt) {
    scene->queries->unreported_moves = false;
    if (scene->tickers[FLOW_PHASE_EFFECT] || scene->effects.count > 1) {
        if (flow_effects_open(scene))
            flow_run_phase(scene, FLOW_PHASE_EFFECT, dt);
        else
            flow_keep_error(scene, flow_refuse_memory(scene));
        flow_effects_close(scene);
    }
    if (scene->tickers[FLOW_PHASE_UPDATE]) flow_run_phase(scene, FLOW_PHASE_UPDATE, dt);
    if (!scene->requests.count) return;
    flow_admit_requests(scene);
    scene->limits->first_requested = scene->requests.count;
    flow_drain(scene);
}

/* What a stopped runaway has made would otherwise pile up from one update to the next. */
static void clear_away_runaways(flow_scene *scene) {
    for (flow_entity entity; (entity = flow_audit_next_surplus(scene));)
        flow_succeeded(scene, flow_queue_destroy(scene, entity));
    flow_drain(scene);
    flow_drop_multiplied_posts(scene);
    flow_cancel_multiplied_timers(scene);
}

static void swap_posted(flow_scene *scene) {
    flow_records posted = scene->posted;
    scene->posted = scene->posting;
    scene->posting = posted;
}

flow_status flow_update_with(flow_scene *scene, double dt, const flow_value *records,
                             size_t words) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_update_with(scene, dt, records, words));
    if (scene->busy) return flow_refuse_busy(scene, "update");
    if (!(dt >= 0) || isinf(dt))
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "dt must be finite and at least 0");
    if (words && !records)
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "the records are missing");
    uint64_t units = flow_units(dt);
    if (scene->world.clock + units >= FLOW_FOREVER)
        return flow_refuse(scene, FLOW_ERROR_LIMIT, "the clock cannot pass 103 years");
    if (FLOW_UNLIKELY(scene->observer)) scene->observer->begin_update(scene);
    if (FLOW_UNLIKELY(scene->scales.all.count)) FLOW_TRY(flow_scale_time(scene, dt));
    if (FLOW_UNLIKELY(scene->unlinked.end || scene->wants_columns)) flow_catch_up_code(scene);
    if (FLOW_UNLIKELY(scene->stopwatch)) scene->stopwatch->begin_update(scene);
    if (!scene->requests.count) scene->transactions->links = scene->links;
    flow_advance_clock(scene, scene->step = units);
    uint64_t last_timer = scene->timers->sequence;
    swap_posted(scene);
    flow_enter(scene);
    flow_budget_extend(scene, words);
    if (scene->posting.count)
        flow_deliver_records(scene, scene->posting.items, scene->posting.count, false);
    scene->posting.count = 0;
    if (!scene->posted.count) swap_posted(scene);
    if (words) flow_deliver_records(scene, records, words, true);
    if (scene->timers->due || scene->timers->heap) flow_fire_timers(scene);
    scene->passes++;
    if (scene->tickers[FLOW_PHASE_TICK]) flow_run_phase(scene, FLOW_PHASE_TICK, dt);
    run_later_phases(scene, dt);
    if (scene->auditing) clear_away_runaways(scene);
    if (FLOW_UNLIKELY(scene->timers->count > flow_most_timers(scene->limits)))
        flow_stop_timer_piles(scene, last_timer, units != 0);
    flow_note_unknown_owners(scene);
    flow_status status = flow_leave(scene);
    flow_reclaim(scene);
    if (FLOW_UNLIKELY(scene->stopwatch)) scene->stopwatch->end_update(scene);
    FLOW_VALIDATE(flow_storage_fault(scene));
    FLOW_VALIDATE(flow_timers_fault(scene));
    FLOW_VALIDATE(flow_indexes_fault(scene));
    return status;
}

flow_status flow_update(flow_scene *scene, double dt) {
    return flow_update_with(scene, dt, NULL, 0);
}

double flow_time(const flow_scene *scene) {
    FLOW_WITH_DEFAULT_FLOATS(double, flow_time(scene));
    return flow_seconds(scene->world.clock);
}
