/* An effect tick that is nothing but a loop over its own population, around each row and with one
 * radius. It is run by pairs and not by rows: each close pair of the grid is found once, and linked
 * code runs the loop's body for both sides of it together. See lower/pairs.h. */
#ifndef FLOW_SCENE_QUERY_PAIR_LOOP_H
#define FLOW_SCENE_QUERY_PAIR_LOOP_H

#include "scene/query/spatial_index.h"
#include "vm/batch/services.h"

enum { FLOW_PAIR_LANES = FLOW_BLOCK / 2, FLOW_MOST_GIFTS = 4, FLOW_MOST_CARRIED = 12 };

/* The loop's SELECT. */
typedef struct flow_pair_question {
    uint32_t query, effect; /* by the blob's tables; the second is the body's first */
    bool with_self;
    double radius;
} flow_pair_question;

/* What one AFFECT gives when one side asks. An int takes four bytes of `words`, as in a column. */
typedef struct flow_gift {
    flow_lane_B given[FLOW_PAIR_LANES]; /* unless it is given for every pair */
    flow_value words[3][FLOW_PAIR_LANES];
} flow_gift;

typedef struct flow_pair_block {
    flow_pair_question question;
    const double *axes[3];
    const flow_spot *spots;
    const uint64_t *entries; /* of that effect and the prefab, in the accumulator */
    bool varies[3];
    bool one_sided;            /* each point is paired with itself, so only the first side asks */
    uint32_t count;            /* pairs */
    const uint32_t *places[2]; /* [side][pair], and valid up to a whole vector */
    /* Linked code writes the rest. */
    _Alignas(32) flow_slot slots[2][FLOW_PAIR_LANES];
    flow_value carried[FLOW_MOST_CARRIED][FLOW_PAIR_LANES]; /* from its first loop to its second */
    flow_gift gifts[FLOW_MOST_GIFTS][2];
} flow_pair_block;

/* Bits of `how`, above the number of a gift. */
enum { FLOW_GIFT_TO_MEMBER = FLOW_MOST_GIFTS, FLOW_GIFT_IS_MASKED = 2 * FLOW_MOST_GIFTS };

/* For linked code, once it has filled a gift in. `effect` is by the blob's table. */
void flow_give_to_pairs(flow_context *context, flow_pair_block *block, uint32_t effect,
                        uint32_t how);

/* After the attachment's indexes have been offered: the index in whose places its effect tick can
 * run by pairs in this update, or NULL. */
flow_index *flow_plan_pair_loop(flow_scene *scene, const flow_attachment *attachment,
                                flow_pair_question *question);

/* Runs it for the pairs that are found from these places, on a worker. False if that has spent its
 * budget. */
bool flow_run_pair_loop(flow_context *context, const flow_pair_question *question, flow_run places,
                        const flow_value *args);

#endif
