/* Answers wait in the queue until every request has been tried. But most only note something in the
 * requester's own cells. If all of an update's keep to themselves in that way, and use no property
 * that a step or a check does, nobody can tell when they run. Each then runs as soon as it is
 * known, while its row is at hand, and takes nothing from the budget. */
#include "scene/transactions/commit.h"

#include "scene/core/errors.h"
#include "scene/core/records.h"
#include "scene/events/dispatch.h"
#include "scene/storage/layout.h"
#include "scene/transactions/admit.h"

/* After a reload or a restore, some requests may have been made by another version of their graph,
 * which linked code would misread. */
FLOW_NOINLINE static void enter_round(flow_scene *scene, const flow_table *table,
                                      flow_transaction_plan *plan) {
    flow_transactions *transactions = scene->transactions;
    if (plan->links != scene->links) flow_link_plan(scene, table, plan);
    plan->round = transactions->round;
    plan->runs = plan->noticed || transactions->links != scene->links ? NULL : plan->admit;
    transactions->steps_use |= plan->steps_use;
    transactions->answers_use |= plan->answers_use;
}

static inline flow_transaction_plan *plan_of(const flow_scene *scene, uint32_t code,
                                             const flow_table *table) {
    return FLOW_UNLIKELY(code >= FLOW_CODE_TRANSACTION)
               ? &scene->transactions->plans.items[code - FLOW_CODE_TRANSACTION - 1]
               : table->requests[code - FLOW_CODE_REQUEST].plan;
}

/* A key is a part of the requester's spawn number, above the request's place in `pending`. */
enum { PLACE_BITS = 32, RANK_BITS = 64 - PLACE_BITS };

/* Admission reads so many keys past the one in hand. A request has at least that many words. */
enum { AHEAD = 6, SHORTEST = 2 };

static inline uint32_t place_of(uint64_t key) { return (uint32_t)key; }

/* The requests of the living, as they wait. */
typedef struct listing {
    const flow_pending_request *requests;
    uint64_t *keys, *spare;
    size_t count;
    uint64_t ones, common; /* the bits that any spawn number has, and those that all have */
} listing;

FLOW_COLD static bool grow_listing(flow_scene *scene, size_t count) {
    flow_transactions *transactions = scene->transactions;
    size_t room = count + count / 2 + 8;
    return flow_reserve(&scene->def.allocator, &transactions->keys, 2 * (room + AHEAD)) &&
           flow_reserve(&scene->def.allocator, &transactions->pending, room);
}

static size_t room_of(const flow_transactions *transactions) {
    uint32_t half = transactions->keys.capacity / 2, keyed = half > AHEAD ? half - AHEAD : 0;
    return keyed < transactions->pending.capacity ? keyed : transactions->pending.capacity;
}

/* Lists the records from `at` up to `stop`, for which there is room. Returns the next. */
FLOW_NOINLINE static const flow_value *list_some(flow_scene *scene, listing *all,
                                                 const flow_value *at, const flow_value *stop) {
    flow_pending_request *requests = scene->transactions->pending.items;
    uint64_t *keys = all->keys, ones = all->ones, common = all->common;
    const flow_table *table = scene->tables.items[0];
    const uint64_t round = scene->transactions->round;
    size_t count = all->count;
    for (; at < stop; at += 2 + (size_t)at->head.words) {
        uint64_t row = at[1].entity - table->first_handle, rank = table->first_number + row;
        if (FLOW_UNLIKELY(row >= table->in_order)) {
            flow_slot slot = flow_locate(&scene->world, at[1].entity);
            if (!slot.prefab) continue;
            table = scene->tables.items[slot.prefab];
            row = slot.row;
            rank = ((const uint64_t *)flow_column_cells(table, FLOW_COLUMN_SPAWN_NUMBER))[row];
        }
        flow_transaction_plan *plan = plan_of(scene, at->head.event, table);
        requests[count] =
            (flow_pending_request){(uint32_t)(at - scene->requests.items), (uint32_t)row, plan};
        keys[count] = rank << PLACE_BITS | count;
        count++;
        ones |= rank;
        common &= rank;
        if (FLOW_UNLIKELY(plan->round != round)) enter_round(scene, table, plan);
    }
    all->count = count;
    all->ones = ones;
    all->common = common;
    return at;
}

/* False when out of memory. */
static bool list_pending(flow_scene *scene, listing *all) {
    flow_transactions *transactions = scene->transactions;
    const flow_value *at = scene->requests.items, *end = at + scene->requests.count;
    transactions->round++;
    transactions->steps_use = transactions->answers_use = 0;
    *all = (listing){.common = UINT64_MAX};
    while (at < end) {
        if (all->count == room_of(transactions) && !grow_listing(scene, all->count)) return false;
        size_t words = SHORTEST * (room_of(transactions) - all->count);
        all->keys = transactions->keys.items;
        at = list_some(scene, all, at, (size_t)(end - at) > words ? at + words : end);
    }
    all->requests = transactions->pending.items;
    all->spare = all->keys + all->count + AHEAD;
    return true;
}

static void insertion_sort(uint64_t *keys, size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint64_t key = keys[i];
        size_t place = i;
        for (; place && keys[place - 1] >> PLACE_BITS > key >> PLACE_BITS; place--)
            keys[place] = keys[place - 1];
        keys[place] = key;
    }
}

FLOW_INLINED void sort_by_byte(listing *all, int byte) {
    const int shift = PLACE_BITS + 8 * byte;
    uint64_t *keys = all->keys, *end = keys + all->count, *sorted = all->spare;
    uint32_t starts[256] = {0};
    FLOW_UNROLL
    for (const uint64_t *key = keys; key < end; key++) starts[(uint8_t)(*key >> shift)]++;
    for (uint32_t digit = 0, sum = 0; digit < 256; digit++) {
        sum += starts[digit];
        starts[digit] = sum - starts[digit];
    }
    FLOW_UNROLL
    for (const uint64_t *key = keys; key < end; key++)
        sorted[starts[(uint8_t)(*key >> shift)]++] = *key;
    all->spare = keys;
    all->keys = sorted;
}

/* A stable sort of the keys, by each byte up to the last in which some ranks differ. */
FLOW_NOINLINE static void sort_keys(listing *all, uint64_t differing) {
    enum { FEW = 24 };
    if (all->count <= FEW) {
        insertion_sort(all->keys, all->count);
        return;
    }
    sort_by_byte(all, 0);
    if (differing >> 8) sort_by_byte(all, 1);
    for (int byte = 2; 8 * byte < RANK_BITS && differing >> 8 * byte; byte++)
        sort_by_byte(all, byte);
}

static void sort_pending(const flow_scene *scene, listing *all) {
    uint64_t differing = all->ones & ~all->common;
    sort_keys(all, differing);
    if (!(differing >> RANK_BITS)) return;
    for (uint64_t *key = all->keys; key < all->keys + all->count; key++) {
        flow_entity entity = scene->requests.items[all->requests[place_of(*key)].record + 1].entity;
        *key = flow_spawn_number(scene, entity) >> RANK_BITS << PLACE_BITS | place_of(*key);
    }
    sort_keys(all, differing >> RANK_BITS);
}

/* The queue's room is taken first, so that a request is never left half done or unanswered. It is
 * taken for every answer, none of which is longer than its request. */
FLOW_NOINLINE static flow_status make_room(flow_scene *scene, size_t changes) {
    size_t words = scene->requests.count + changes * (2 + 2 * FLOW_MAX_VALUE_WORDS);
    return scene->queue.count + words > scene->queue.capacity
               ? flow_records_grow(scene, &scene->queue, words)
               : FLOW_OK;
}

FLOW_NOINLINE static flow_status settle(flow_scene *scene, const flow_transaction_plan *plan,
                                        const flow_value *record) {
    if (plan->noticed) FLOW_TRY(make_room(scene, plan->step_count));
    uint32_t outcome = flow_admit(scene, plan, record + 2) ? plan->accepted : plan->rejected;
    if (!outcome) return FLOW_OK;
    return flow_records_append(scene, &scene->queue, outcome, record[1].entity,
                               record + 2 + plan->operand_words,
                               record->head.words - plan->operand_words);
}

/* They add nothing to the queue. */
FLOW_NOINLINE static void hear_answers(flow_scene *scene) {
    const flow_value *at = scene->queue.items, *end = at + scene->queue.count;
    for (; at < end; at += 2 + at->head.words)
        flow_deliver(scene, at->head.event, at[1].entity, at + 2);
    scene->queue.count = 0;
}

/* False if memory runs out, and the requests that have not been tried then wait for the next
 * update. The next request is looked up early, so that a wrong guess at its code costs less. */
FLOW_NOINLINE static bool admit_in_order(flow_scene *scene, listing all) {
    enum { LINE = 64 / sizeof(flow_value) };
    flow_value *records = scene->requests.items;
    const uint32_t prompt = scene->transactions->prompt ? UINT32_MAX : 0;
    uint64_t *end = all.keys + all.count;
    for (size_t i = 0; i < AHEAD; i++) end[i] = 0;
    const flow_transaction_plan *plan = all.requests[place_of(*all.keys)].plan;
    for (const uint64_t *key = all.keys; key < end; key++) {
        const flow_value *later = records + all.requests[place_of(key[AHEAD])].record;
        FLOW_PREFETCH(later);
        FLOW_PREFETCH(later + LINE);
        const flow_pending_request *request = &all.requests[place_of(*key)];
        const flow_transaction_plan *own = plan;
        plan = all.requests[place_of(key[1])].plan;
        if (!FLOW_UNLIKELY(!own->runs)) {
            own->runs(scene, records + request->record, request->row, own->admit_data);
        } else if (!flow_succeeded(scene, settle(scene, own, records + request->record))) {
            while (key > all.keys) records[all.requests[place_of(*--key)].record + 1].entity = 0;
            return false;
        }
        if (FLOW_UNLIKELY(scene->queue.count & prompt)) hear_answers(scene);
    }
    return true;
}

void flow_admit_requests(flow_scene *scene) {
    flow_transactions *transactions = scene->transactions;
    listing all;
    if (!flow_succeeded(scene, list_pending(scene, &all) ? make_room(scene, 0)
                                                         : flow_refuse_memory(scene)))
        return;
    sort_pending(scene, &all);
    bool commute = transactions->answers_use != UINT64_MAX &&
                   !(transactions->steps_use & transactions->answers_use) && !scene->queue.count &&
                   !scene->auditing;
    /* A trace or a debugger could tell. */
    transactions->prompt = commute && !scene->tracing && !scene->observer;
    if (!all.count || admit_in_order(scene, all)) {
        scene->requests.count = 0;
        transactions->links = scene->links;
    }
    if (commute) hear_answers(scene);
}
