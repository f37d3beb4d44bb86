#include "scene/timing/search_probes.h"

#include "base/hash.h"
#include "scene/query/ball_avx2.h"
#include "scene/query/queries.h"

/* One use of a search, by one thread. */
typedef struct use {
    flow_time_profile *profile;
    flow_part *part; /* NULL if it is not to be counted */
    flow_part_meters *meters;
    uint32_t thread;
} use;

static inline use use_of(const flow_context *context, uint32_t index) {
    const flow_scene *scene = flow_scene_of(context);
    const flow_attachment_parts *parts = ((const flow_attachment *)context->attachment)->parts;
    use made = {scene->time_profile, NULL, NULL, flow_thread_number(scene, context->worker)};
    if (FLOW_UNLIKELY(!parts)) return made;
    made.meters = flow_meters_of(parts->searches[index], made.thread);
    if (!made.meters->in_bulk) made.part = parts->searches[index];
    return made;
}

static inline flow_sample begin_if_due(flow_meter *meter) {
    return FLOW_UNLIKELY(flow_meter_is_due(meter)) ? flow_meter_begin(meter) : (flow_sample){0};
}

static inline void end_if_timed(const use *u, flow_meter *meter, flow_sample sample,
                                uint64_t units) {
    if (FLOW_UNLIKELY(sample.began))
        flow_end_sample(u->profile, u->part, meter, sample, units, u->thread);
}

/* A search that used the grid visited what it found. One that did not visited the whole population.
 */
static inline uint64_t visited(const flow_context *context, uint32_t index, uint64_t found,
                               uint64_t asks) {
    const flow_bound_query *search = flow_search_of(context, index);
    unsigned choice = atomic_load_explicit(&search->choice, memory_order_relaxed);
    return choice <= FLOW_USES_GRID || !search->index ? found
                                                      : asks * flow_index_rows(search->index);
}

/* ---- For one row ----------------------------------------------------------------------------- */

static bool probe_query(flow_context *context, uint32_t row, uint32_t index, flow_value *values,
                        uint32_t count) {
    use u = use_of(context, index);
    flow_service_fn run = u.profile->plain->run[FLOW_SERVICE_QUERY];
    if (!u.part) return run(context, row, index, values, count);
    flow_sample sample = begin_if_due(&u.meters->single);
    bool done = run(context, row, index, values, count);
    end_if_timed(&u, &u.meters->single, sample, 1);
    if (done)
        u.meters->single.members +=
            visited(context, index, (uint64_t)flow_read_I(values[FLOW_ANSWER_COUNT]), 1);
    return done;
}

static inline uint32_t open_lists(const flow_context *context) {
    return flow_worker_of(flow_scene_of(context), context->worker)->depth;
}

/* A loop lasts until its list is popped. */
static bool probe_select(flow_context *context, uint32_t row, uint32_t index, flow_value *values,
                         uint32_t count) {
    use u = use_of(context, index);
    struct flow_open_loop *loop = &u.profile->loops[u.thread].items[open_lists(context)];
    *loop = (struct flow_open_loop){u.part ? begin_if_due(&u.meters->single) : (flow_sample){0},
                                    u.part};
    bool done = u.profile->plain->run[FLOW_SERVICE_SELECT](context, row, index, values, count);
    if (u.part) u.meters->single.members += visited(context, index, context->list->count, 1);
    return done;
}

static inline bool close_loop(flow_context *context, bool done) {
    const flow_scene *scene = flow_scene_of(context);
    uint32_t thread = flow_thread_number(scene, context->worker);
    const struct flow_open_loop *loop =
        &scene->time_profile->loops[thread].items[open_lists(context)];
    if (FLOW_UNLIKELY(loop->sample.began))
        flow_end_sample(scene->time_profile, loop->part,
                        &flow_meters_of(loop->part, thread)->single, loop->sample, 1, thread);
    return done;
}

static bool probe_fold(flow_context *context, uint32_t row, uint32_t index, flow_value *values,
                       uint32_t count) {
    const flow_services *plain = flow_scene_of(context)->time_profile->plain;
    return close_loop(context, plain->run[FLOW_SERVICE_FOLD](context, row, index, values, count));
}

static bool probe_drop(flow_context *context, uint32_t row, uint32_t index, flow_value *values,
                       uint32_t count) {
    const flow_services *plain = flow_scene_of(context)->time_profile->plain;
    return close_loop(context, plain->run[FLOW_SERVICE_DROP](context, row, index, values, count));
}

/* Asking the scene for each row costs several times as much as a scan in line. So once a search is
 * well known, only a few ranges do it, and the last of those stands for the others. */
bool flow_allows_scan(const flow_context *context, uint32_t query, uint32_t members) {
    enum { WELL_KNOWN = 20000, SPACING = 32 };
    use u = use_of(context, query);
    if (!u.part) return true;
    flow_meter *meter = &u.meters->single;
    flow_scan_sample *scans = &u.meters->scans;
    uint64_t calls = flow_meter_calls(meter);
    if (scans->seen) scans->asks = calls - scans->calls_before;
    scans->calls_before = calls;
    scans->seen =
        members == UINT32_MAX || calls < WELL_KNOWN || flow_mix(++scans->ranges) % SPACING == 0;
    if (scans->seen) return false;
    meter->counted += scans->asks;
    meter->members += scans->asks * members;
    return true;
}

/* ---- For a block of rows --------------------------------------------------------------------- */

static flow_sample begin_block(const use *u) {
    u->meters->in_bulk = true;
    return begin_if_due(&u->meters->bulk);
}

static void end_block(const use *u, const flow_bulk *call, flow_sample sample, uint64_t found) {
    end_if_timed(u, &u->meters->bulk, sample, call->count);
    u->meters->in_bulk = false;
    u->meters->bulk.units += call->count;
    u->meters->bulk.members += visited(call->context, call->index, found, call->count);
}

static bool probe_bulk_query(const flow_bulk *call) {
    use u = use_of(call->context, call->index);
    if (!u.part) return u.profile->plain->bulk->query(call);
    flow_lane_I unread[FLOW_BLOCK];
    flow_bulk counting = *call;
    flow_batch_operand *counts = &counting.out[FLOW_ANSWER_COUNT];
    if (!counts->lanes)
        *counts =
            (flow_batch_operand){.lanes = unread, .mask = FLOW_BLOCK - 1, .kind = FLOW_KIND_I};
    flow_sample sample = begin_block(&u);
    bool done = u.profile->plain->bulk->query(&counting);
    uint64_t found = 0;
    for (uint32_t i = 0; done && i < call->count; i++)
        found += (uint64_t)((const flow_lane_I *)counts->lanes)[call->list[i]];
    end_block(&u, call, sample, found);
    return done;
}

typedef struct visitor {
    flow_pairs_fn visit;
    void *user;
    const flow_pairs *pairs;
    uint64_t found;
} visitor;

static bool count_pairs(void *user) {
    visitor *v = user;
    v->found += v->pairs->count;
    return v->visit(v->user);
}

static bool probe_bulk_loop(const flow_bulk *call, flow_pairs *pairs, flow_pairs_fn visit,
                            void *user) {
    use u = use_of(call->context, call->index);
    if (!u.part) return u.profile->plain->bulk->loop(call, pairs, visit, user);
    visitor v = {visit, user, pairs, 0};
    flow_sample sample = begin_block(&u);
    bool done = u.profile->plain->bulk->loop(call, pairs, count_pairs, &v);
    end_block(&u, call, sample, v.found);
    return done;
}

bool flow_time_loops(const flow_context *context, uint32_t query, uint32_t rows, flow_loops_fn run,
                     void *user) {
    use u = use_of(context, query);
    uint64_t members = 0;
    if (!u.part) return run(user, &members);
    flow_sample sample = begin_block(&u);
    bool done = run(user, &members);
    end_block(&u, &(flow_bulk){.context = (flow_context *)context, .index = query, .count = rows},
              sample, members);
    return done;
}

void flow_probe_services(flow_time_profile *profile) {
    profile->bulk = *profile->plain->bulk;
    profile->bulk.query = probe_bulk_query;
    profile->bulk.loop = probe_bulk_loop;
    profile->services = *profile->plain;
    profile->services.bulk = &profile->bulk;
    profile->services.run[FLOW_SERVICE_QUERY] = probe_query;
    profile->services.run[FLOW_SERVICE_SELECT] = probe_select;
    profile->services.run[FLOW_SERVICE_FOLD] = probe_fold;
    profile->services.run[FLOW_SERVICE_DROP] = probe_drop;
}

bool flow_name_searches(flow_time_profile *profile, const flow_attachment *attachment,
                        flow_part **searches) {
    const flow_blob *blob = attachment->graph->blob;
    for (uint32_t i = 0; i < blob->instructions.count; i++) {
        const flow_instruction *at = &flow_blob_instructions(blob)[i];
        bool loops = flow_is_call(at, FLOW_SERVICE_SELECT);
        /* Instructions that no routine takes in are not verified. */
        if ((!loops && !flow_is_call(at, FLOW_SERVICE_QUERY)) || at->d >= blob->queries.count ||
            searches[at->d])
            continue;
        const flow_blob_query *query = &flow_blob_queries(blob)[at->d];
        searches[at->d] = flow_part_named(profile, loops ? FLOW_PART_LOOP : FLOW_PART_QUERY,
                                          attachment->text, flow_blob_text(blob, query->node),
                                          flow_blob_text(blob, query->population));
        if (!searches[at->d]) return false;
    }
    return true;
}
