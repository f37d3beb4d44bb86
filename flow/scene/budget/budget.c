#include "scene/budget/budget.h"

#include "scene/budget/audit.h"

enum { MOST_SHARE = 128, USUAL_BULK = 1 << 21 };

static uint64_t checkpoint_below(uint64_t budget) {
    return budget > FLOW_REVIEW_STEPS ? budget - FLOW_REVIEW_STEPS : 0;
}

bool flow_budget_new(flow_scene *scene, const uint32_t *timers_waiting,
                     const uint32_t *timers_ended) {
    scene->limits = flow_allocate(&scene->def.allocator, 1, sizeof *scene->limits);
    scene->audit = flow_allocate(&scene->def.allocator, 1, sizeof *scene->audit);
    if (!scene->limits || !scene->audit) return false;
    /* No call lasts so long, and sums of budgets then cannot overflow. */
    if (scene->def.budget > UINT64_MAX >> 8) scene->def.budget = UINT64_MAX >> 8;
    uint64_t budget = scene->def.budget, bulk = budget < USUAL_BULK ? budget : USUAL_BULK;
    *scene->limits =
        (flow_limits){.share = budget / 8 < MOST_SHARE ? (uint32_t)(budget / 8) : MOST_SHARE,
                      .bulk = budget / 8 > bulk ? budget / 8 : bulk,
                      .timers_waiting = timers_waiting,
                      .timers_ended = timers_ended};
    scene->first_checkpoint = checkpoint_below(budget);
    scene->watched_count = scene->limits->bulk;
    return true;
}

void flow_budget_free(flow_scene *scene) {
    flow_release(&scene->def.allocator, scene->limits, 1, sizeof *scene->limits);
    flow_release(&scene->def.allocator, scene->audit, 1, sizeof *scene->audit);
}

/* The population is counted once, so that breeding earns nothing. */
flow_limits *flow_limits_of(flow_scene *scene) {
    flow_limits *limits = scene->limits;
    if (scene->reviewed) return limits;
    scene->reviewed = true;
    limits->population = limits->events = 0;
    for (uint32_t i = 1; i < scene->tables.count; i++)
        limits->population += scene->tables.items[i]->living;
    limits->first_spawn = scene->spawn_count;
    limits->first_timer = flow_timers_started(limits);
    limits->first_posted = scene->posted.count;
    limits->first_requested = scene->requests.count;
    return limits;
}

void flow_budget_extend(flow_scene *scene, size_t words) {
    const flow_limits *limits = flow_limits_of(scene);
    if (scene->auditing) return;
    scene->budget += limits->share / 2 * (limits->population + words / 2);
    flow_review(scene);
}

bool flow_is_crowded(flow_scene *scene) {
    const flow_limits *limits = flow_limits_of(scene);
    uint64_t words = (uint64_t)scene->posted.count + scene->requests.count;
    uint64_t before = (uint64_t)limits->first_posted + limits->first_requested;
    return words > before + limits->bulk + 12 * limits->population ||
           flow_timers_started(limits) - limits->first_timer > flow_most_timers(limits);
}

void flow_review(flow_scene *scene) {
    if (scene->auditing) return;
    const flow_limits *limits = flow_limits_of(scene);
    if (flow_is_crowded(scene) ||
        scene->spawn_count - limits->first_spawn > limits->bulk / 8 + limits->population)
        flow_audit_begin(scene);
    else
        scene->checkpoint = checkpoint_below(scene->budget);
}

static bool is_too_long(const flow_limits *limits, uint64_t words) {
    return words > limits->bulk + 8 * limits->population;
}

/* Events cost far more time than loop iterations, so they have a lower bound of their own. */
void flow_review_queue(flow_scene *scene, uint32_t waiting) {
    if (scene->auditing) return;
    flow_limits *limits = flow_limits_of(scene);
    limits->events += FLOW_REVIEW_STEPS;
    if (!scene->budget || limits->events > limits->bulk + 8 * limits->population ||
        is_too_long(limits, waiting))
        flow_audit_begin(scene);
    else
        flow_review(scene);
}

/* A drain leaves up to as many delivered words in the queue as there are waiting. */
void flow_review_sent(flow_scene *scene) {
    if (is_too_long(flow_limits_of(scene), scene->queue.count / 2)) flow_audit_begin(scene);
}

bool flow_charge_slowly(flow_scene *scene, uint64_t steps, const flow_attachment *spender) {
    if (steps > scene->budget) flow_audit_begin(scene);
    flow_review_sent(scene);
    if (scene->auditing) return flow_audit_loop(scene, steps, spender);
    scene->budget -= steps;
    flow_review(scene);
    return true;
}
