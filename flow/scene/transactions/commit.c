/* Answers wait in the queue until every request has been tried. But most only note something in the
 * requester's own cells. If all of an update's keep to themselves in that way, and use no property
 * that a step or a check does, nobody can tell when they run. Each then runs as soon as it is
 * known, while its row is at hand, and takes nothing from the budget. */
#include "scene/transactions/commit.h"

#include "scene/core/errors.h"
#include "scene/core/records.h"
#include "scene/core/run.h"
#include "scene/events/dispatch.h"
#include "scene/storage/layout.h"
#include "scene/transactions/admit.h"
#include "scene/transactions/owners.h"

static inline flow_transaction_plan *plan_of(const flow_scene *scene, uint32_t code,
                                             const flow_table *table) {
    return FLOW_UNLIKELY(code >= FLOW_CODE_TRANSACTION)
               ? &scene->transactions->plans.items[code - FLOW_CODE_TRANSACTION - 1]
               : table->requests[code - FLOW_CODE_REQUEST].plan;
}

enum { PLACE_BITS = 32, RANK_BITS = 64 - PLACE_BITS };

/* The requests of the living, as they wait. */
typedef struct listing {
    uint64_t *keys, *spare;
    size_t count, plans;
    const flow_table *last;  /* of the last request */
    uint64_t entered;        /* a bit for some of its first 64 plans that are in the round */
    uint64_t highest;        /* no requester's spawn number is above this */
    uint32_t counts[2][256]; /* of each value of those numbers' two lowest bytes */
} listing;

/* After a reload or a restore, some requests may have been made by another version of their graph,
 * which linked code would misread. */
FLOW_NOINLINE static void enter_round(flow_scene *scene, listing *all, const flow_table *table,
                                      flow_transaction_plan *plan) {
    enum { WORDS_FOR_OWNERS = 128 }; /* of requests, which repay noting one plan's owners */
    flow_transactions *transactions = scene->transactions;
    if (plan->links != scene->links) flow_link_plan(scene, table, plan);
    plan->round = transactions->round;
    plan->linked = plan->admit && !plan->noticed && transactions->links == scene->links;
    if (plan->linked)
        flow_note_owners(scene, plan, ++all->plans <= scene->requests.count / WORDS_FOR_OWNERS);
    transactions->steps_use |= plan->steps_use;
    transactions->answers_use |= plan->answers_use;
}

FLOW_INLINED uint64_t key_of(listing *all, uint64_t rank, size_t place) {
    all->counts[0][(uint8_t)rank]++;
    all->counts[1][(uint8_t)(rank >> 8)]++;
    return rank << PLACE_BITS | place;
}

/* Lists records for as long as they are by the last table's rows that are in order, and for the
 * plans that have been `entered`. */
FLOW_NOINLINE static size_t list_alike(listing *all, const flow_value *records, flow_run places) {
    enum { AHEAD = 1024 }; /* bytes */
    const uint64_t first_handle = all->last->first_handle, in_order = all->last->in_order,
                   first_number = all->last->first_number, entered = all->entered;
    uint64_t *key = all->keys + all->count;
    size_t place = places.first;
    for (; place < places.end; place += 2 + (size_t)records[place].head.words) {
        flow_prefetch_at(records + place, AHEAD);
        uint64_t row = records[place + 1].entity - first_handle;
        uint32_t request = records[place].head.event - FLOW_CODE_REQUEST;
        if (FLOW_UNLIKELY(row >= in_order || request >= 64 || !(entered >> request & 1))) break;
        *key++ = key_of(all, first_number + row, place);
    }
    all->count = (size_t)(key - all->keys);
    if (all->highest < first_number + in_order) all->highest = first_number + in_order;
    return place;
}

/* Lists the records that start among `places`, for which there is room. Returns the next. */
static size_t list_some(flow_scene *scene, listing *all, flow_run places) {
    const flow_value *records = scene->requests.items;
    size_t place = places.first;
    while (place < places.end) {
        const flow_value *at = records + place;
        place += 2 + (size_t)at->head.words;
        flow_slot slot = flow_locate_likely(scene, at[1].entity);
        if (!slot.prefab) continue;
        const flow_table *table = scene->tables.items[slot.prefab];
        const uint64_t *numbers = flow_column_cells(table, FLOW_COLUMN_SPAWN_NUMBER);
        uint64_t rank =
            slot.row < table->in_order ? table->first_number + slot.row : numbers[slot.row];
        all->keys[all->count++] = key_of(all, rank, (size_t)(at - records));
        if (all->highest < rank) all->highest = rank;
        flow_transaction_plan *plan = plan_of(scene, at->head.event, table);
        if (FLOW_UNLIKELY(plan->round != scene->transactions->round))
            enter_round(scene, all, table, plan);
        uint32_t request = at->head.event - FLOW_CODE_REQUEST;
        if (table != all->last) all->entered = 0;
        all->entered |= request < 64 ? (uint64_t)1 << request : 0;
        if (table == all->last && table->in_order > table->count - table->count / 8)
            place = list_alike(all, records, (flow_run){(uint32_t)place, places.end});
        all->last = table;
    }
    return place;
}

static size_t room_of(const flow_transactions *transactions) {
    uint32_t half = transactions->keys.capacity / 2;
    return half > FLOW_KEYS_AHEAD ? half - FLOW_KEYS_AHEAD : 0;
}

/* False when out of memory. */
static bool list_pending(flow_scene *scene, listing *all) {
    enum { SHORTEST = 2 }; /* words of a request */
    flow_transactions *transactions = scene->transactions;
    const flow_allocator *allocator = &scene->def.allocator;
    if (!flow_reserve(allocator, &scene->requests, FLOW_WORDS_AHEAD)) return false;
    memset(scene->requests.items + scene->requests.count, 0, FLOW_WORDS_AHEAD * sizeof(flow_value));
    transactions->round++;
    transactions->steps_use = transactions->answers_use = 0;
    for (size_t place = 0, end = scene->requests.count; place < end;) {
        if (all->count == room_of(transactions) &&
            !flow_reserve(allocator, &transactions->keys, 3 * (all->count + 2 * FLOW_KEYS_AHEAD)))
            return false;
        size_t words = SHORTEST * (room_of(transactions) - all->count);
        all->keys = transactions->keys.items;
        flow_run places = {(uint32_t)place, (uint32_t)(end - place > words ? place + words : end)};
        place = list_some(scene, all, places);
    }
    all->spare = all->keys + all->count + FLOW_KEYS_AHEAD;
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

/* `starts` comes with how many keys have each value of that byte of their rank. */
FLOW_INLINED void deal_by_byte(listing *all, int byte, uint32_t *starts) {
    const int shift = PLACE_BITS + 8 * byte;
    uint64_t *keys = all->keys, *end = keys + all->count, *sorted = all->spare;
    for (uint32_t digit = 0, sum = 0; digit < 256; digit++) {
        sum += starts[digit];
        starts[digit] = sum - starts[digit];
    }
    /* A processor that has seen loads meet earlier stores makes them wait, so they come first. */
    const uint64_t *key = keys;
    for (; end - key >= 4; key += 4) {
        uint64_t a = key[0], b = key[1], c = key[2], d = key[3];
        uint32_t to_a = starts[(uint8_t)(a >> shift)]++, to_b = starts[(uint8_t)(b >> shift)]++,
                 to_c = starts[(uint8_t)(c >> shift)]++, to_d = starts[(uint8_t)(d >> shift)]++;
        sorted[to_a] = a;
        sorted[to_b] = b;
        sorted[to_c] = c;
        sorted[to_d] = d;
    }
    for (; key < end; key++) sorted[starts[(uint8_t)(*key >> shift)]++] = *key;
    all->spare = keys;
    all->keys = sorted;
}

/* A stable sort of the keys, by each byte from `byte` on that the highest rank has. */
static void sort_from_byte(listing *all, int byte, uint64_t highest) {
    for (; 8 * byte < RANK_BITS && highest >> 8 * byte; byte++) {
        uint32_t counts[256] = {0};
        for (const uint64_t *key = all->keys; key < all->keys + all->count; key++)
            counts[(uint8_t)(*key >> (PLACE_BITS + 8 * byte))]++;
        deal_by_byte(all, byte, counts);
    }
}

FLOW_NOINLINE static void sort_pending(const flow_scene *scene, listing *all) {
    enum { FEW = 24 };
    if (all->count <= FEW) {
        insertion_sort(all->keys, all->count);
    } else {
        deal_by_byte(all, 0, all->counts[0]);
        if (all->highest >> 8) deal_by_byte(all, 1, all->counts[1]);
        sort_from_byte(all, 2, all->highest);
    }
    if (!(all->highest >> RANK_BITS)) return;
    for (uint64_t *key = all->keys; key < all->keys + all->count; key++) {
        flow_entity entity = scene->requests.items[flow_place_of_key(*key) + 1].entity;
        *key =
            flow_spawn_number(scene, entity) >> RANK_BITS << PLACE_BITS | flow_place_of_key(*key);
    }
    sort_from_byte(all, 0, all->highest >> RANK_BITS);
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
 * update. */
FLOW_NOINLINE static bool admit_in_order(flow_scene *scene, const listing *all) {
    flow_value *records = scene->requests.items;
    uint64_t *end = all->keys + all->count;
    memset(end, 0, FLOW_KEYS_AHEAD * sizeof *end);
    for (const uint64_t *key = all->keys; key < end;) {
        FLOW_PREFETCH(records + flow_place_of_key(key[FLOW_KEYS_AHEAD]));
        const flow_value *record = records + flow_place_of_key(*key);
        const flow_table *table =
            scene->tables.items[flow_locate_likely(scene, record[1].entity).prefab];
        const flow_transaction_plan *plan = plan_of(scene, record->head.event, table);
        if (plan->linked) {
            key = plan->admit(scene, key, end, plan->admit_data);
        } else if (flow_succeeded(scene, settle(scene, plan, record))) {
            key++;
        } else {
            while (key > all->keys) records[flow_place_of_key(*--key) + 1].entity = 0;
            return false;
        }
        if (scene->transactions->prompt && scene->queue.count) hear_answers(scene);
    }
    return true;
}

void flow_admit_requests(flow_scene *scene) {
    flow_transactions *transactions = scene->transactions;
    listing all = {0};
    if (!flow_succeeded(scene, list_pending(scene, &all) ? make_room(scene, 0)
                                                         : flow_refuse_memory(scene)))
        return;
    sort_pending(scene, &all);
    bool commute = transactions->answers_use != UINT64_MAX &&
                   !(transactions->steps_use & transactions->answers_use) && !scene->queue.count &&
                   !scene->auditing;
    /* A trace or a debugger could tell. */
    transactions->prompt = commute && !scene->tracing && !scene->observer;
    if (!all.count || admit_in_order(scene, &all)) {
        scene->requests.count = 0;
        transactions->links = scene->links;
    }
    if (commute) hear_answers(scene);
}
