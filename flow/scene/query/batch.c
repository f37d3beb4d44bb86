/* Queries and loops for a block of rows. Single calls go first until one has opened the short cut,
 * so plans are chosen as they always are. One batch takes the rest, but for those that it
 * declines.
 */
#include "scene/query/batch.h"

#include "base/attributes.h"
#include "scene/query/ball_avx2.h"
#include "scene/query/ball_batch_avx2.h"
#include "scene/query/cost.h"
#include "scene/query/few.h"
#include "scene/query/queries.h"
#include "scene/query/self_join_avx2.h"

#include <string.h>

enum { FEWEST = 8 }; /* lanes that repay a batch's preparations */

static bool batch_is_due(const flow_bound_query *search, const flow_bulk *call, uint32_t next) {
    return call->count - next >= FEWEST && flow_ball_is_open(search);
}

static void book(flow_bound_query *search, const flow_bulk *call, uint32_t asks) {
    if (asks) flow_search_book(search, call->context->worker, asks);
}

/* Fills in a lane for any entity, or none. */
static void note_found(const flow_bulk *call, const flow_bound_query *search, flow_found *found,
                       size_t lane, flow_entity entity) {
    const flow_scene *scene = flow_scene_of(call->context);
    flow_slot slot = found->slots[lane] = flow_locate(&scene->world, entity);
    const flow_table *table = scene->tables.items[slot.prefab];
    uint32_t column = flow_column_of(table, search->subject.position);
    found->entities[lane] = entity;
    for (size_t axis = 0; axis < 3; axis++)
        found->positions[axis][lane] =
            column ? ((const double *)flow_column_cells(table, column + axis))[slot.row] : 0;
}

static bool ask_singly(const flow_bulk *call, const flow_bound_query *search, size_t lane) {
    if (!flow_bulk_single(call, FLOW_SERVICE_QUERY, lane)) return false;
    if (call->nearest) note_found(call, search, call->nearest, lane, call->nearest->entities[lane]);
    return true;
}

/* A single QUERY charges for its own count, and these are a batch's. */
static bool charge_counts(const flow_bulk *call, uint32_t next, const flow_declined *declined) {
    flow_batch_operand counts = call->out[FLOW_ANSWER_COUNT];
    int32_t any = 0;
    for (uint32_t i = next; i < call->count; i++)
        any |= ((const flow_lane_I *)counts.lanes)[call->list[i]];
    if ((uint32_t)any < FLOW_FREE_MEMBERS) return true;
    for (uint32_t i = next; i < call->count; i++) {
        uint8_t lane = call->list[i];
        if (memchr(declined->lanes, lane, declined->count)) continue;
        uint32_t steps =
            flow_steps_for_count((uint32_t)flow_read_I(flow_batch_operand_read(counts, lane)));
        if (!call->context->services->charge(call->context, flow_bulk_row(call, lane), steps))
            return false;
    }
    return true;
}

/* Whether every lane asks the same, on a worker, which can tell what asking cost. */
static bool ask_alike(const flow_bulk *call) {
    bool alike = call->context->worker;
    for (size_t i = 0; i < call->in_count; i++) alike &= !call->in[i].mask;
    return alike;
}

static uint64_t spent(const flow_bulk *call) {
    return ((const flow_worker *)call->context->worker)->spent;
}

/* Gives the calling lanes one answer, and charges `steps` for each of so many `unpaid`. */
static bool answer_all(const flow_bulk *call, const flow_value *words, uint32_t steps,
                       uint32_t unpaid) {
    for (uint32_t i = 0; steps && i < unpaid; i++)
        if (!call->context->services->charge(call->context, call->first, steps)) return false;
    for (size_t k = 0; k < FLOW_ANSWER_WORDS; k++) {
        const flow_batch_operand out = call->out[k];
        for (size_t i = 0, count = out.lanes ? call->count : 0; i < count; i++)
            flow_batch_operand_write(out, call->list[i], words[k]);
    }
    return true;
}

static bool query_once(const flow_bulk *call, const flow_bound_query *search) {
    flow_value words[FLOW_BULK_INPUTS];
    for (size_t i = 0; i < call->in_count; i++) words[i] = flow_batch_operand_read(call->in[i], 0);
    uint64_t before = spent(call);
    if (!flow_service_query(call->context, flow_bulk_row(call, call->list[0]), call->index, words,
                            call->in_count))
        return false;
    for (size_t i = 0; call->nearest && i < call->count; i++)
        note_found(call, search, call->nearest, call->list[i], words[FLOW_ANSWER_ENTITY].entity);
    return answer_all(call, words, (uint32_t)(spent(call) - before), call->count - 1);
}

bool flow_query_bulk(const flow_bulk *call) {
    flow_bound_query *search = flow_search_of(call->context, call->index);
    if (call->count && ask_alike(call)) return query_once(call, search);
    bool counts = search->fold == FLOW_FOLD_COUNT && call->out[FLOW_ANSWER_COUNT].lanes;
    bool suits = counts || search->fold == FLOW_FOLD_NEAREST;
    uint32_t next = 0;
    for (; next < call->count; next++) {
        if (suits && call->count - next >= FEWEST &&
            (flow_ball_is_open(search) || flow_few_is_open(search)))
            break;
        if (!ask_singly(call, search, call->list[next])) return false;
    }
    if (next == call->count) return true;
    flow_declined declined;
    if (flow_ball_is_open(search)) {
        (search->fold == FLOW_FOLD_COUNT ? flow_ball_batch_count
                                         : flow_ball_batch_nearest)(search, call, next, &declined);
        book(search, call, call->count - next - declined.count);
        if (counts && !charge_counts(call, next, &declined)) return false;
    } else {
        flow_few_ask_batch(search, call, next, &declined);
    }
    for (uint32_t i = 0; i < declined.count; i++)
        if (!ask_singly(call, search, declined.lanes[i])) return false;
    return true;
}

/* ---- Loops ----------------------------------------------------------------------------------- */

typedef struct loop {
    const flow_bulk *call;
    flow_bound_query *search;
    flow_pairs *pairs;
    flow_pairs_fn visit;
    void *user;
    flow_tally *tallies; /* by lane, if the loop folds */
} loop;

static void start_values(const loop *l) {
    flow_pairs *pairs = l->pairs;
    double(*positions)[FLOW_BLOCK] = pairs->members.positions;
    double *const axes[3] = {positions[0], positions[1], positions[2]};
    memset(pairs->values, 0, sizeof pairs->values);
    if (l->search->shape != FLOW_BALL || l->search->fold == FLOW_FOLD_COUNT) return;
    for (uint32_t i = 0; i < pairs->count; i++) {
        double center[3];
        for (size_t axis = 0; axis < 3; axis++)
            center[axis] =
                flow_batch_operand_read(l->call->in[FLOW_ASK_CENTER + axis], pairs->owners[i])
                    .number;
        pairs->values[0][i] = flow_distance_squared(axes, i, center);
    }
}

static void fold_kept(const loop *l) {
    const flow_scene *scene = flow_scene_of(l->call->context);
    const flow_pairs *pairs = l->pairs;
    for (size_t word = 0; word < FLOW_BLOCK_WORDS; word++) {
        for (uint64_t bits = pairs->kept.words[word]; bits; bits &= bits - 1) {
            size_t i = 64 * word + flow_lowest_bit(bits);
            flow_member member = {pairs->members.entities[i],
                                  {pairs->values[0][i], pairs->values[1][i], pairs->values[2][i]}};
            flow_tally_add(scene, &l->tallies[pairs->owners[i]], &member);
        }
    }
}

static bool flush(void *user) {
    const loop *l = user;
    if (l->tallies) start_values(l);
    if (!l->visit(l->user)) return false;
    if (l->tallies) fold_kept(l);
    l->pairs->count = 0;
    return true;
}

/* A single SELECT charges for its own members, and these are a batch's. */
static bool charge(const loop *l, uint32_t members) {
    flow_context *context = l->call->context;
    context->node = l->call->node;
    return context->services->charge(context, flow_bulk_row(l->call, l->call->list[0]), members);
}

static bool charge_and_flush(void *user) { return charge(user, FLOW_BLOCK) && flush(user); }

static bool select_singly(loop *l, uint8_t lane) {
    flow_context *context = l->call->context;
    if (!flow_bulk_single(l->call, FLOW_SERVICE_SELECT, lane)) return false;
    for (uint32_t i = 0; i < context->list->count; i++) {
        l->pairs->owners[l->pairs->count] = lane;
        note_found(l->call, l->search, &l->pairs->members, l->pairs->count++,
                   context->list->items[i].entity);
        if (l->pairs->count == FLOW_BLOCK && !flush(l)) return false;
    }
    return flow_service_drop(context, 0, 0, NULL, 0);
}

/* For the call's lanes from list[first] on. A self-join takes those that it can. */
static bool find_pairs(loop *l, uint32_t first, flow_declined *declined) {
    flow_declined left;
    flow_bulk call = *l->call;
    call.list += first;
    call.count -= first;
    declined->count = 0;
    if (!flow_self_join(l->search, &call, &left, l->pairs, charge_and_flush, l)) return false;
    call.list = left.lanes;
    call.count = left.count;
    return !left.count ||
           flow_ball_batch_pairs(l->search, &call, 0, declined, l->pairs, charge_and_flush, l);
}

static bool run_loop(loop *l) {
    const flow_bulk *call = l->call;
    uint32_t next = 0;
    l->pairs->count = 0;
    for (; next < call->count && !batch_is_due(l->search, call, next); next++)
        if (!select_singly(l, call->list[next])) return false;
    if (next < call->count) {
        flow_declined declined;
        if ((l->pairs->count && !flush(l)) || !find_pairs(l, next, &declined) ||
            !charge(l, l->pairs->count))
            return false;
        book(l->search, call, call->count - next - declined.count);
        for (uint32_t i = 0; i < declined.count; i++)
            if (!select_singly(l, declined.lanes[i])) return false;
    }
    return !l->pairs->count || flush(l);
}

static FLOW_NOINLINE bool fold_loop(loop l) {
    const flow_bulk *call = l.call;
    flow_tally tallies[FLOW_BLOCK];
    for (uint32_t i = 0; i < call->count; i++)
        flow_tally_start(&tallies[call->list[i]], l.search->fold);
    l.tallies = tallies;
    if (!run_loop(&l)) return false;
    for (uint32_t i = 0; i < call->count; i++) {
        flow_value words[FLOW_ANSWER_WORDS];
        flow_put_folded(words, flow_tally_result(&tallies[call->list[i]]));
        if (!flow_check_answer(call->context, flow_bulk_row(call, call->list[i]), l.search, words))
            return false;
        for (size_t k = 0; k < FLOW_ANSWER_WORDS; k++)
            flow_batch_operand_write(call->out[k], call->list[i], words[k]);
    }
    return true;
}

/* For a loop whose filter and values read only the members. */
static FLOW_NOINLINE bool fold_once(loop l) {
    const flow_bulk *call = l.call;
    flow_recall *recall = &flow_scene_of(call->context)->queries->recall;
    /* Its fold is none that a plain question has. */
    flow_question question = {(uintptr_t)l.search, UINT64_MAX, {{0}}};
    for (size_t i = 0; i < call->in_count; i++)
        question.words[i] = flow_batch_operand_read(call->in[i], 0);
    const flow_answer *known = recall->open ? flow_recall_find(recall, &question) : NULL;
    flow_answer answer;
    if (!known) {
        flow_bulk first = *call;
        uint64_t before = spent(call);
        first.list = &(const uint8_t){0};
        first.count = 1;
        flow_tally_start(l.tallies = &answer.tally, l.search->fold);
        l.call = &first;
        if (!run_loop(&l)) return false;
        answer.steps = (uint32_t)(spent(call) - before);
        if (recall->open) flow_recall_keep(recall, &question, &answer.tally, answer.steps);
    } else {
        answer = *known;
    }
    flow_value words[FLOW_ANSWER_WORDS];
    flow_put_folded(words, flow_tally_result(&answer.tally));
    return flow_check_answer(call->context, call->first, l.search, words) &&
           answer_all(call, words, answer.steps, call->count - !known);
}

bool flow_loop_bulk(const flow_bulk *call, flow_pairs *pairs, flow_pairs_fn visit, void *user) {
    loop l = {call, flow_search_of(call->context, call->index), pairs, visit, user, NULL};
    if (!call->out_count) return run_loop(&l);
    return call->count && call->impersonal && ask_alike(call) ? fold_once(l) : fold_loop(l);
}
