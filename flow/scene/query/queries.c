#include "scene/query/queries.h"

#include "base/float_environment.h"
#include "scene/budget/audit.h"
#include "scene/core/errors.h"
#include "scene/diagnostics/blame.h"
#include "scene/diagnostics/unknown_names.h"
#include "scene/query/ball_avx2.h"
#include "scene/query/cost.h"
#include "scene/query/few.h"

#include <string.h>

bool flow_search_link(flow_scene *scene, flow_bound_query *search) {
    if (search->stranded) return false;
    if (search->index && search->index->linked) return true;
    search->index = flow_index_for(scene, &search->subject);
    search->direct = flow_ball_suits(scene, search);
    return search->index;
}

/* No point is inside a ball whose radius is negative or NaN. */
static inline bool set_ball(flow_query_call *ask, double x, double y, double z, double radius) {
    ask->region.center[0] = x;
    ask->region.center[1] = y;
    ask->region.center[2] = z;
    ask->region.limit = flow_ball_limit(radius);
    return radius >= 0;
}

static inline void begin(flow_query_call *ask, flow_scene *scene, const flow_worker *worker,
                         flow_bound_query *search, flow_fold fold) {
    ask->scene = scene;
    ask->search = search;
    ask->parallel = worker->parallel;
    ask->out = NULL;
    ask->ordered = false;
    ask->tested = 0;
    ask->steps = 0;
    flow_tally_start(&ask->tally, fold);
}

static inline bool run(flow_query_call *ask) {
    const flow_index *index = ask->search->index;
    if (FLOW_UNLIKELY(!index || !index->linked) && !flow_search_link(ask->scene, ask->search))
        return false;
    return flow_search_priced(ask);
}

/* A search that no table answers takes the long way at least once, and is noticed there. */
static inline bool may_be_unknown(const flow_bound_query *search) {
    return FLOW_UNLIKELY(!search->index || !search->index->sources.count);
}

static inline bool book(flow_bound_query *search, bool parallel) {
    flow_search_book(search, parallel, 1);
    return true;
}

static inline bool fold_directly(flow_scene *scene, flow_bound_query *search, bool parallel,
                                 flow_fold fold, flow_value *words) {
    return flow_ball_fold(scene, search, fold, words) && book(search, parallel);
}

static inline bool list_directly(flow_bound_query *search, bool parallel, const flow_value *words,
                                 flow_list_room *out) {
    return flow_ball_list(search, words, out) && book(search, parallel);
}

/* ---- Hosts ----------------------------------------------------------------------------------- */

/* A tick that may run on workers pays from an allowance of its own: see ticks/host_pass.c. */
static flow_worker *parallel_payer(const flow_scene *scene) {
    const flow_attachment *at = scene->ticking;
    bool parallel = scene->phase == FLOW_PHASE_EFFECT && at && at->def &&
                    at->def->ticks[FLOW_PHASE_EFFECT].parallel;
    return parallel ? flow_worker_of(scene, scene->worker) : NULL;
}

static bool host_pays(const flow_scene *scene) { return scene->busy && !scene->hooked; }

static flow_status charge_host_steps(flow_scene *scene, uint64_t steps) {
    if (!host_pays(scene)) return FLOW_OK;
    flow_worker *payer = parallel_payer(scene);
    if (payer) {
        payer->spent += steps;
        return payer->spent <= payer->budget ? FLOW_OK : flow_audit_refusal(scene, scene->ticking);
    }
    if (flow_charge(scene, steps, flow_caller(scene))) return FLOW_OK;
    flow_audit_waste(scene, steps, flow_caller(scene));
    return flow_audit_refusal(scene, flow_caller(scene));
}

static inline flow_status charge_host(flow_scene *scene, uint64_t steps) {
    return steps ? charge_host_steps(scene, steps) : FLOW_OK;
}

/* Refuses a search to whoever has overspent. */
static flow_status admit_host(flow_scene *scene) {
    if (parallel_payer(scene)) return charge_host_steps(scene, 0);
    if (scene->auditing && host_pays(scene) && flow_audit_bars_searches(scene, flow_caller(scene)))
        return flow_audit_refusal(scene, flow_caller(scene));
    return FLOW_OK;
}

static flow_status find_search(flow_scene *scene, flow_query query, const flow_query_args *args,
                               flow_bound_query **search) {
    if (query - 1 >= scene->queries->searches.count)
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "there is no query %u", (unsigned)query);
    *search = &scene->queries->searches.items[query - 1];
    if (!args && ((*search)->shape != FLOW_EVERYWHERE || (*search)->test_count))
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "this query needs arguments");
    return scene->auditing || scene->frozen ? admit_host(scene) : FLOW_OK;
}

FLOW_COLD static const flow_query_args *widen(const flow_bound_query *search,
                                              const flow_query_args *args, flow_query_args *copy) {
    *copy = *args;
    for (uint32_t i = 0; i < FLOW_MAX_TESTS; i++)
        if (search->widened >> i & 1) copy->tests[i].number = flow_read_I(args->tests[i]);
    return copy;
}

static inline flow_value *put_question(flow_value *words, const flow_query_args *args) {
    words[FLOW_ASK_EXCEPT].entity = args->except;
    for (int axis = 0; axis < 3; axis++) words[FLOW_ASK_CENTER + axis].number = args->center[axis];
    words[FLOW_ASK_RADIUS].number = args->radius;
    memcpy(words + FLOW_ASK_TESTS, args->tests, sizeof args->tests);
    return words;
}

/* False when out of memory. */
static bool ask_for_host(flow_query_call *ask, const flow_query_args *args) {
    const flow_subject *subject = &ask->search->subject;
    if (may_be_unknown(ask->search))
        flow_check_population(ask->scene, NULL, subject->by_prefab, subject->population,
                              flow_name_text(ask->scene, subject->population));
    ask->except = args ? args->except : 0;
    if (!args) return run(ask);
    ask->arguments = args->tests;
    if (ask->search->shape == FLOW_BALL)
        return !set_ball(ask, args->center[0], args->center[1], args->center[2], args->radius) ||
               run(ask);
    memcpy(ask->region.min, args->min, sizeof args->min);
    memcpy(ask->region.max, args->max, sizeof args->max);
    flow_order_corners(&ask->region);
    return run(ask);
}

flow_status flow_select(flow_scene *scene, flow_query query, const flow_query_args *args,
                        bool ordered, const flow_entity **members, size_t *count) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_select(scene, query, args, ordered, members, count));
    flow_bound_query *search = NULL;
    *members = NULL;
    *count = 0;
    flow_status status = find_search(scene, query, args, &search);
    if (!search || status != FLOW_OK) return status;
    flow_query_args widened;
    if (FLOW_UNLIKELY(search->widened) && args) args = widen(search, args, &widened);
    flow_worker *worker = flow_worker_of(scene, scene->worker);
    flow_members *list = &worker->selection.list;
    flow_query_call ask;
    begin(&ask, scene, worker, search, FLOW_FOLD_COUNT);
    ask.out = &worker->selection;
    ask.ordered = ordered;
    list->count = 0;
    flow_value words[FLOW_ASK_TESTS + FLOW_MAX_TESTS];
    bool listed = !ordered && args && flow_ball_is_open(search) &&
                  list_directly(search, worker->parallel, put_question(words, args), ask.out);
    if (!listed && !ask_for_host(&ask, args)) return flow_refuse_memory(scene);
    FLOW_TRY(charge_host(scene, ask.steps + flow_steps_for(list->count)));
    /* The handles close ranks at the front of the list's own memory. */
    char *packed = (char *)list->items;
    for (size_t i = 0; i < list->count; i++)
        memmove(packed + i * sizeof(flow_entity), &list->items[i].entity, sizeof(flow_entity));
    *members = (const flow_entity *)(void *)packed;
    *count = list->count;
    return FLOW_OK;
}

static const char *fold_fault(const flow_bound_query *search, flow_fold fold) {
    if ((unsigned)fold > FLOW_FOLD_NEAREST) return "no such aggregate";
    if (fold == FLOW_FOLD_COUNT) return NULL;
    if (fold == FLOW_FOLD_NEAREST)
        return search->shape == FLOW_BALL ? NULL : "the nearest needs a center and a radius";
    if (!search->value) return "this aggregate needs a value property";
    if (flow_type_words(search->value_type) > 1 && !flow_fold_sums(fold))
        return "vec3s have no minimum or maximum";
    return NULL;
}

flow_status flow_aggregate(flow_scene *scene, flow_query query, flow_fold fold,
                           const flow_query_args *args, flow_folded *result) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_aggregate(scene, query, fold, args, result));
    flow_bound_query *search = NULL;
    *result = (flow_folded){0};
    flow_status status = find_search(scene, query, args, &search);
    if (!search || status != FLOW_OK) return status;
    flow_query_args widened;
    if (FLOW_UNLIKELY(search->widened) && args) args = widen(search, args, &widened);
    const char *fault = fold_fault(search, fold);
    if (fault) return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "query: %s", fault);
    flow_value words[FLOW_ASK_TESTS + FLOW_MAX_TESTS];
    if (args && (flow_ball_is_open(search)
                     ? fold_directly(scene, search, scene->worker, fold, put_question(words, args))
                     : flow_few_is_open(search) &&
                           flow_few_ask(scene, search, fold, put_question(words, args)))) {
        result->count = flow_read_I(words[FLOW_ANSWER_COUNT]);
        result->entity = words[FLOW_ANSWER_ENTITY].entity;
        for (size_t i = 0; i < 3; i++) result->value[i] = words[FLOW_ANSWER_VALUE + i].number;
        if (fold == FLOW_FOLD_NEAREST) result->value[0] = sqrt(result->value[0]);
        return fold == FLOW_FOLD_COUNT
                   ? charge_host(scene, flow_steps_for_count((uint32_t)result->count))
                   : FLOW_OK;
    }
    flow_query_call ask;
    begin(&ask, scene, flow_worker_of(scene, scene->worker), search, fold);
    if (!ask_for_host(&ask, args)) return flow_refuse_memory(scene);
    *result = flow_tally_result(&ask.tally);
    if (fold == FLOW_FOLD_NEAREST) result->value[0] = sqrt(result->value[0]);
    return charge_host(scene, ask.steps);
}

/* ---- Graphs ---------------------------------------------------------------------------------- */

/* A trace shows the order, whatever the loop does. */
static inline bool needs_order(const flow_scene *scene, const flow_bound_query *search) {
    return search->flags & FLOW_QUERY_ORDERED || scene->tracing;
}

static inline bool charge(flow_context *context, uint32_t row, uint32_t steps) {
    return !steps || context->services->charge(context, row, steps) ||
           (!context->worker &&
            flow_audit_waste(flow_scene_of(context), steps, context->attachment));
}

static inline bool is_barred(const flow_context *context, uint32_t row) {
    flow_scene *scene = flow_scene_of(context);
    return FLOW_UNLIKELY(scene->auditing) && flow_audit_bars_searches(scene, context->attachment) &&
           !flow_node_failed(context, row, flow_audit_refusal(scene, context->attachment));
}

/* `out` is NULL to fold. */
static inline bool ask_for_graph(flow_query_call *ask, flow_context *context, uint32_t row,
                                 uint32_t index, const flow_value *values, flow_list_room *out) {
    flow_scene *scene = flow_scene_of(context);
    flow_bound_query *search = flow_search_of(context, index);
    begin(ask, scene, flow_worker_of(scene, context->worker), search, search->fold);
    if (may_be_unknown(search))
        flow_check_population(
            scene, context, search->subject.by_prefab, search->subject.population,
            flow_blob_text(context->blob, flow_blob_queries(context->blob)[index].population));
    ask->out = out;
    ask->ordered = out && needs_order(scene, search);
    ask->except = values[0].entity;
    ask->arguments = values + 1;
    if (search->shape == FLOW_BALL) {
        ask->arguments += 4;
        if (!set_ball(ask, values[1].number, values[2].number, values[3].number, values[4].number))
            return true;
    } else if (search->shape == FLOW_BOX) {
        ask->arguments += 6;
        for (int axis = 0; axis < 3; axis++) {
            ask->region.min[axis] = values[1 + axis].number;
            ask->region.max[axis] = values[4 + axis].number;
        }
        /* Bounds that came from tests such as `x > 3 and x < 1` do mean an empty box. */
        if (!(search->flags & FLOW_QUERY_FOUND)) flow_order_corners(&ask->region);
    }
    if (run(ask)) return charge(context, row, ask->steps);
    return !ask->parallel && flow_node_failed(context, row, flow_refuse_memory(scene));
}

bool flow_check_answer(const flow_context *context, uint32_t row, const flow_bound_query *search,
                       const flow_value *words) {
    double sum = words[FLOW_ANSWER_VALUE].number;
    if (!(search->flags & FLOW_QUERY_INT) || flow_to_int(sum) == sum) return true;
    return !context->worker &&
           flow_node_failed(
               context, row,
               flow_refuse(
                   flow_scene_of(context), FLOW_ERROR_LIMIT,
                   "the sum is %.0f, which is more than an int can hold: use it as a number", sum));
}

/* This and the next stand apart, so that the short cut does not pay for their frames. */
FLOW_NOINLINE static bool fold_for_graph(flow_context *context, uint32_t row, uint32_t index,
                                         flow_value *values) {
    flow_query_call ask;
    if (!ask_for_graph(&ask, context, row, index, values, NULL)) return false;
    flow_put_folded(values, flow_tally_result(&ask.tally));
    return flow_check_answer(context, row, ask.search, values);
}

FLOW_NOINLINE static bool list_for_graph(flow_context *context, uint32_t row, uint32_t index,
                                         const flow_value *values, flow_list_room *room) {
    flow_query_call ask;
    room->list.count = 0;
    return ask_for_graph(&ask, context, row, index, values, room);
}

/* Whether the short cut is open. */
static inline bool approach(const flow_context *context, uint32_t row,
                            const flow_bound_query *search, const flow_value *words) {
    if (!flow_ball_is_open(search)) return false;
    const flow_worker *worker = context->worker;
    if (FLOW_UNLIKELY(search->index->scattered) && !(worker && worker->gathered))
        flow_ball_prefetch(search, words, ((const flow_attachment *)context->attachment)->table,
                           row);
    return true;
}

bool flow_search_is_free(flow_scene *scene, flow_bound_query *search) {
    return search->fold == FLOW_FOLD_NEAREST && flow_search_link(scene, search) &&
           flow_population_of(search->index) < FLOW_FREE_MEMBERS;
}

/* All that is not the short cut's, or that it has declined. */
FLOW_NOINLINE static bool query_otherwise(flow_context *context, uint32_t row, uint32_t index,
                                          flow_value *values) {
    flow_scene *scene = flow_scene_of(context);
    flow_bound_query *search = flow_search_of(context, index);
    if (FLOW_UNLIKELY(scene->auditing) && !flow_search_is_free(scene, search) &&
        is_barred(context, row))
        return false;
    return (flow_few_is_open(search) && flow_few_ask(scene, search, search->fold, values)) ||
           fold_for_graph(context, row, index, values);
}

bool flow_service_query(flow_context *context, uint32_t row, uint32_t index, flow_value *values,
                        uint32_t count) {
    (void)count;
    flow_bound_query *search = flow_search_of(context, index);
    if (FLOW_UNLIKELY(flow_scene_of(context)->auditing) ||
        !approach(context, row, search, values) ||
        !fold_directly(flow_scene_of(context), search, context->worker, search->fold, values))
        return query_otherwise(context, row, index, values);
    if (search->fold != FLOW_FOLD_COUNT)
        return !(search->flags & FLOW_QUERY_INT) || flow_check_answer(context, row, search, values);
    return charge(context, row,
                  flow_steps_for_count((uint32_t)flow_read_I(values[FLOW_ANSWER_COUNT])));
}

static void put_in_order(const flow_context *context, flow_members *list) {
    if (!list->count) return;
    for (flow_member *member = list->items; member < list->items + list->count; member++)
        member->value[1] =
            (double)(int64_t)flow_spawn_number(flow_scene_of(context), member->entity);
    flow_order_members(list);
}

bool flow_service_select(flow_context *context, uint32_t row, uint32_t index, flow_value *values,
                         uint32_t count) {
    (void)count;
    if (is_barred(context, row)) return false;
    flow_worker *worker = flow_worker_of(flow_scene_of(context), context->worker);
    flow_list_room *room = &worker->lists[worker->depth++];
    flow_bound_query *search = flow_search_of(context, index);
    context->list = &room->list;
    bool listed = approach(context, row, search, values) &&
                  list_directly(search, worker->parallel, values, room);
    if (listed && needs_order(flow_scene_of(context), search)) put_in_order(context, &room->list);
    if (!listed && !list_for_graph(context, row, index, values, room)) return false;
    return charge(context, row, room->list.count);
}

bool flow_service_drop(flow_context *context, uint32_t row, uint32_t index, flow_value *values,
                       uint32_t count) {
    (void)row, (void)index, (void)values, (void)count;
    flow_worker *worker = flow_worker_of(flow_scene_of(context), context->worker);
    context->list = --worker->depth ? &worker->lists[worker->depth - 1].list : NULL;
    return true;
}

bool flow_service_fold(flow_context *context, uint32_t row, uint32_t index, flow_value *values,
                       uint32_t count) {
    const flow_bound_query *search = flow_search_of(context, index);
    flow_put_folded(values, flow_fold_members(flow_scene_of(context), search->fold, context->list));
    return flow_check_answer(context, row, search, values) &&
           flow_service_drop(context, row, index, values, count);
}

bool flow_queries_new(flow_scene *scene) {
    scene->queries = flow_allocate(&scene->def.allocator, 1, sizeof *scene->queries);
    if (scene->queries)
        *scene->queries = (flow_queries){.filters = flow_choose_filters(scene->avx2),
                                         .arena.allocator = scene->def.allocator};
    return scene->queries;
}

void flow_queries_free(flow_scene *scene) {
    const flow_allocator *allocator = &scene->def.allocator;
    flow_queries *queries = scene->queries;
    if (!queries) return;
    flow_indexes_unlink(scene, NULL);
    flow_array_free(allocator, &queries->searches);
    flow_arena_free(&queries->arena);
    flow_release(allocator, queries, 1, sizeof *queries);
}
