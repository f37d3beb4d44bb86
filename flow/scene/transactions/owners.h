/* Most properties that requests change belong to one or two prefabs, such as `load` to players and
 * chests. Where those have a plan's cells is noted once for a round of requests. Linked code then
 * needs no look-up for each property, nor the entity's slot if its row is in order. */
#ifndef FLOW_SCENE_TRANSACTIONS_OWNERS_H
#define FLOW_SCENE_TRANSACTIONS_OWNERS_H

#include "scene/transactions/transactions.h"

/* A step has two owners. Linked code fills in the cells of a third for an entity of neither. */
enum { FLOW_SPARE_OWNER = 2, FLOW_OWNERS };

/* A prefab that has a step's property. */
typedef struct flow_owner {
    flow_entity first_handle; /* these two are its table's */
    uint64_t in_order;
    uint32_t prefab;    /* FLOW_NONE if there is none */
    flow_cells cells[]; /* for each of the plan's `words`, with no base if the prefab lacks it */
} flow_owner;

static inline size_t flow_owner_size(const flow_transaction_plan *plan) {
    return sizeof(flow_owner) + plan->word_count * sizeof(flow_cells);
}

static inline flow_owner *flow_owner_of(const flow_transaction_plan *plan, size_t step,
                                        size_t which) {
    return (void *)(plan->owners + (step * FLOW_OWNERS + which) * flow_owner_size(plan));
}

/* Steps on one property share the first's two owners. */
uint32_t flow_first_step_on(const flow_transaction_plan *plan, flow_property property);
/* The place of the property's first word among the plan's `words`, or their count. */
uint32_t flow_word_of(const flow_transaction_plan *plan, flow_property property);

/* Gives a graph's plan its `words` and `owners`. False when out of memory. */
bool flow_make_owners(flow_transaction_plan *plan, flow_arena *arena);

/* What this notes holds until a table changes. Unless `wanted`, it notes that there are none. */
void flow_note_owners(const flow_scene *scene, flow_transaction_plan *plan, bool wanted);

#endif
