#include "scene/transactions/commit.h"

#include "scene/core/errors.h"
#include "scene/core/records.h"
#include "scene/storage/layout.h"
#include "scene/transactions/admit.h"

static inline const flow_transaction_plan *plan_of(const flow_scene *scene, uint32_t code,
                                                   const flow_table *table) {
    uint32_t index = code & FLOW_CODE_INDEX;
    flow_transaction_plan *plan = code >= FLOW_CODE_TRANSACTION
                                      ? &scene->transactions->plans.items[index - 1]
                                      : table->requests[index].plan;
    if (FLOW_UNLIKELY(plan->links != scene->links)) flow_link_plan(scene, plan);
    return plan;
}

/* The requests of the living, as they wait. */
typedef struct listing {
    const flow_pending_request *requests;
    uint32_t count;
    uint64_t differing; /* the bits in which some ranks do */
} listing;

static bool list_pending(flow_scene *scene, listing *all) {
    flow_transactions *transactions = scene->transactions;
    const flow_value *records = scene->requests.items, *end = records + scene->requests.count;
    flow_pending_request *first = transactions->pending.items, *next = first;
    size_t room = (size_t)transactions->pending.capacity / 4 * 3;
    const flow_table *table = scene->tables.items[0];
    uint64_t ones = 0, common = UINT64_MAX;
    for (const flow_value *at = records; at < end; at += 2 + (size_t)at->head.words) {
        uint64_t row = at[1].entity - table->first_handle;
        if (row >= table->in_order) {
            flow_slot slot = flow_locate(&scene->world, at[1].entity);
            if (FLOW_UNLIKELY(!slot.prefab)) continue;
            table = scene->tables.items[slot.prefab];
            row = slot.row;
        }
        if (FLOW_UNLIKELY(!room--)) {
            size_t count = first ? (size_t)(next - first) : 0;
            if (!flow_reserve(&scene->def.allocator, &transactions->pending, 2 * count + 8))
                return false;
            first = transactions->pending.items;
            next = first + count;
            room = (size_t)transactions->pending.capacity / 4 * 3 - count - 1;
        }
        uint64_t rank = ((const uint64_t *)flow_column_cells(table, FLOW_COLUMN_SPAWN_NUMBER))[row];
        *next++ = (flow_pending_request){rank, (uint32_t)(at - records), (uint32_t)row,
                                         plan_of(scene, at->head.event, table)};
        ones |= rank;
        common &= rank;
    }
    *all = (listing){first, first ? (uint32_t)(next - first) : 0, ones & ~common};
    return true;
}

/* Their places in the order of rank: a stable sort by each byte in which some ranks differ. */
static const uint32_t *sort_pending(flow_transactions *transactions, const listing *all) {
    enum { FEW = 24 };
    const flow_pending_request *requests = all->requests;
    size_t count = all->count;
    uint32_t *order = (void *)(transactions->pending.items + count), *spare = order + count;
    for (uint32_t i = 0; i < count; i++) order[i] = i;
    for (uint32_t i = 1; count <= FEW && i < count; i++) {
        uint32_t place = i;
        for (; place && requests[order[place - 1]].rank > requests[i].rank; place--)
            order[place] = order[place - 1];
        order[place] = i;
    }
    for (int shift = 0; count > FEW && shift < 64 && all->differing >> shift; shift += 8) {
        uint32_t starts[256] = {0}, *sorted = spare;
        for (size_t i = 0; i < count; i++) starts[(uint8_t)(requests[i].rank >> shift)]++;
        for (uint32_t digit = 0, sum = 0; digit < 256; digit++) {
            sum += starts[digit];
            starts[digit] = sum - starts[digit];
        }
        for (size_t i = 0; i < count; i++) {
            uint32_t place = order[i];
            sorted[starts[(uint8_t)(requests[place].rank >> shift)]++] = place;
        }
        spare = order;
        order = sorted;
    }
    return order;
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

/* If memory runs out, the requests that have not been tried wait for the next update. */
void flow_admit_requests(flow_scene *scene) {
    enum { AHEAD = 4, LINE = 64 / sizeof(flow_value) };
    listing all;
    if (!list_pending(scene, &all)) {
        flow_keep_error(scene, flow_refuse_memory(scene));
        return;
    }
    if (!flow_succeeded(scene, make_room(scene, 0))) return;
    const uint32_t *first = all.count ? sort_pending(scene->transactions, &all) : NULL;
    /* After a reload or a restore, some may have been made by another version of their graph. */
    bool interprets = scene->transactions->links != scene->links;
    flow_value *records = scene->requests.items;
    for (size_t i = 0; i < all.count; i++) {
        if (i + AHEAD < all.count) {
            const flow_value *later = records + all.requests[first[i + AHEAD]].record;
            FLOW_PREFETCH(later);
            FLOW_PREFETCH(later + LINE);
        }
        const flow_pending_request *request = &all.requests[first[i]];
        const flow_transaction_plan *plan = request->plan;
        if (plan->admit && !(plan->noticed | interprets)) {
            plan->admit(scene, records + request->record, request->row, plan->admit_data);
        } else if (!flow_succeeded(scene, settle(scene, plan, records + request->record))) {
            while (i--) records[all.requests[first[i]].record + 1].entity = 0;
            return;
        }
    }
    scene->requests.count = 0;
    scene->transactions->links = scene->links;
}
