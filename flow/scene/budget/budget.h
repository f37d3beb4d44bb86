/* The budget, which bounds the work of an update or another outermost call.
 *
 * Running code only counts scene->budget down, and does not know whose work it counts. Each time
 * the count reaches scene->checkpoint, the scene reviews what has piled up. If that is too much, or
 * the count runs out, the rest of the call is audited: see audit.h. Nothing is stopped before then.
 *
 * Every decision rests on counts that are the same in each executor, plan and number of threads,
 * and nothing is remembered from one call to the next. */
#ifndef FLOW_SCENE_BUDGET_BUDGET_H
#define FLOW_SCENE_BUDGET_BUDGET_H

#include "base/attributes.h"
#include "scene/storage/table.h"

enum {
    FLOW_REVIEW_STEPS = 256, /* between checkpoints */
    FLOW_REVIEW_WORDS = 8192 /* of posted events, outside events or timers between reviews */
};

/* What follows from the scene's `budget`, and what the present call has done so far. */
typedef struct flow_limits {
    uint32_t share; /* steps that a cause may take whatever others do */
    uint64_t bulk;  /* how many things may pile up, beyond a few for each entity */
    const uint32_t *timers_waiting, *timers_ended;

    /* These hold once scene->reviewed is set. */
    uint64_t population, first_spawn, events;
    uint32_t first_timer;
    /* Words that were waiting. They do not count, since a save leaves out those of the dead. */
    uint32_t first_posted, first_requested;
} flow_limits;

/* Sets scene->limits and scene->audit. False when out of memory. */
bool flow_budget_new(flow_scene *scene, const uint32_t *timers_waiting,
                     const uint32_t *timers_ended);
void flow_budget_free(flow_scene *scene);

static inline void flow_budget_reset(flow_scene *scene) {
    scene->budget = scene->def.budget;
    scene->checkpoint = scene->first_checkpoint;
    scene->reviewed = false;
}

/* Adds what an update is allowed for its population and for `words` of outside events. */
void flow_budget_extend(flow_scene *scene, size_t words);

/* Begins the audit if too much has piled up, and sets the next checkpoint. */
void flow_review(flow_scene *scene);
/* Likewise in a drain, with `waiting` words in the queue. */
void flow_review_queue(flow_scene *scene, uint32_t waiting);

/* Likewise while a behaviour runs. */
void flow_review_sent(flow_scene *scene);

/* The scene's limits, with the present call's counts begun. */
flow_limits *flow_limits_of(flow_scene *scene);

/* Timers started so far, modulo 2^32. */
static inline uint32_t flow_timers_started(const flow_limits *limits) {
    return *limits->timers_waiting + *limits->timers_ended;
}

/* How many timers a call may start before it is audited, or leave before piles are looked for. */
static inline uint64_t flow_most_timers(const flow_limits *limits) {
    return limits->bulk / 2 + 4 * limits->population;
}

/* Whether too much waits for a later update. */
bool flow_is_crowded(flow_scene *scene);

bool flow_charge_slowly(flow_scene *scene, uint64_t steps, const flow_attachment *spender);

/* Takes from the budget, or records that `spender`, which may be NULL, has spent its part. */
static inline bool flow_charge(flow_scene *scene, uint64_t steps, const flow_attachment *spender) {
    if (FLOW_UNLIKELY(steps + scene->checkpoint > scene->budget))
        return flow_charge_slowly(scene, steps, spender);
    scene->budget -= steps;
    return true;
}

#endif
