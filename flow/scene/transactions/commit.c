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

static inline const flow_transaction_plan *plan_of(const flow_scene *scene, uint32_t code,
                                                   const flow_table *table) {
    uint32_t index = code & FLOW_CODE_INDEX;
    flow_transaction_plan *plan = code >= FLOW_CODE_TRANSACTION
                                      ? &scene->transactions->plans.items[index - 1]
                                      : table->requests[index].plan;
    if (FLOW_UNLIKELY(plan->links != scene->links)) flow_link_plan(scene, table, plan);
    return plan;
}

/* A key is a part of the requester's spawn number, above the request's place in `pending`. */
enum { PLACE_BITS = 32, RANK_BITS = 64 - PLACE_BITS };

static inline uint32_t place_of(uint64_t key) { return (uint32_t)key; }

/* The requests of the living, as they wait. */
typedef struct listing {
    const flow_pending_request *requests;
    uint64_t *keys, *spare;
    size_t count;
    uint64_t differing; /* the bits in which some spawn numbers do */
    bool answers_commute;
} listing;

FLOW_COLD static bool grow_listing(flow_scene *scene, size_t count) {
    flow_transactions *transactions = scene->transactions;
    size_t room = count + count / 2 + 8;
    return flow_reserve(&scene->def.allocator, &transactions->keys, 2 * room) &&
           flow_reserve(&scene->def.allocator, &transactions->pending, room);
}

static size_t room_of(const flow_transactions *transactions) {
    uint32_t keyed = transactions->keys.capacity / 2;
    return keyed < transactions->pending.capacity ? keyed : transactions->pending.capacity;
}

/* Returns false if there is no room for all, and then has listed as many as there is. */
FLOW_NOINLINE static bool list_pending(flow_scene *scene, listing *all) {
    const flow_value *records = scene->requests.items, *end = records + scene->requests.count;
    flow_pending_request *requests = scene->transactions->pending.items;
    uint64_t *keys = scene->transactions->keys.items, ones = 0, common = UINT64_MAX;
    uint64_t steps_use = 0, answers_use = 0;
    const flow_table *table = scene->tables.items[0];
    size_t count = 0, room = room_of(scene->transactions);
    const flow_value *at = records;
    for (; at < end && count < room; at += 2 + (size_t)at->head.words) {
        uint64_t row = at[1].entity - table->first_handle, rank = table->first_number + row;
        if (FLOW_UNLIKELY(row >= table->in_order)) {
            flow_slot slot = flow_locate(&scene->world, at[1].entity);
            if (!slot.prefab) continue;
            table = scene->tables.items[slot.prefab];
            row = slot.row;
            rank = ((const uint64_t *)flow_column_cells(table, FLOW_COLUMN_SPAWN_NUMBER))[row];
        }
        const flow_transaction_plan *plan = plan_of(scene, at->head.event, table);
        requests[count] = (flow_pending_request){(uint32_t)(at - records), (uint32_t)row, plan};
        steps_use |= plan->steps_use;
        answers_use |= plan->answers_use;
        keys[count] = rank << PLACE_BITS | count;
        count++;
        ones |= rank;
        common &= rank;
    }
    *all = (listing){
        requests, keys,           count ? keys + count : NULL,
        count,    ones & ~common, answers_use != UINT64_MAX && !(steps_use & answers_use)};
    return at >= end;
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
    sort_keys(all, all->differing);
    if (!(all->differing >> RANK_BITS)) return;
    for (uint64_t *key = all->keys; key < all->keys + all->count; key++) {
        flow_entity entity = scene->requests.items[all->requests[place_of(*key)].record + 1].entity;
        *key = flow_spawn_number(scene, entity) >> RANK_BITS << PLACE_BITS | place_of(*key);
    }
    sort_keys(all, all->differing >> RANK_BITS);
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

/* If memory runs out, the requests that have not been tried wait for the next update. The next
 * request is looked up early, so that a wrong guess at its code costs less. */
FLOW_NOINLINE static void admit_in_order(flow_scene *scene, listing all) {
    enum { AHEAD = 6, LINE = 64 / sizeof(flow_value) };
    /* After a reload or a restore, some may have been made by another version of their graph. */
    bool interprets = scene->transactions->links != scene->links;
    const uint32_t prompt = scene->transactions->prompt ? UINT32_MAX : 0;
    flow_value *records = scene->requests.items;
    flow_pending_request next =
        all.count ? all.requests[place_of(*all.keys)] : (flow_pending_request){0};
    for (size_t i = 0; i < all.count; i++) {
        const flow_pending_request request = next;
        if (i + AHEAD < all.count) {
            const flow_value *later = records + all.requests[place_of(all.keys[i + AHEAD])].record;
            FLOW_PREFETCH(later);
            FLOW_PREFETCH(later + LINE);
        }
        if (i + 1 < all.count) next = all.requests[place_of(all.keys[i + 1])];
        const flow_transaction_plan *plan = request.plan;
        if (!FLOW_UNLIKELY(!plan->admit | plan->noticed | interprets)) {
            plan->admit(scene, records + request.record, request.row, plan->admit_data);
        } else if (!flow_succeeded(scene, settle(scene, plan, records + request.record))) {
            while (i--) records[all.requests[place_of(all.keys[i])].record + 1].entity = 0;
            return;
        }
        if (scene->queue.count & prompt) hear_answers(scene);
    }
    scene->requests.count = 0;
    scene->transactions->links = scene->links;
}

void flow_admit_requests(flow_scene *scene) {
    listing all;
    while (!list_pending(scene, &all)) {
        if (grow_listing(scene, all.count)) continue;
        flow_keep_error(scene, flow_refuse_memory(scene));
        return;
    }
    if (!flow_succeeded(scene, make_room(scene, 0))) return;
    sort_pending(scene, &all);
    bool commute = all.answers_commute && !scene->queue.count && !scene->auditing;
    /* A trace or a debugger could tell. */
    scene->transactions->prompt = commute && !scene->tracing && !scene->observer;
    admit_in_order(scene, all);
    if (commute) hear_answers(scene);
}
