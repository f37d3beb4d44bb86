/* The audit: the rest of a call whose budget ran out, in which each piece of work has a cause.
 *
 * A cause is one kind of record for one entity, with all that follows from it; or one entity's
 * tick. It has a share of steps that nobody can take from it. Beyond that it draws on the reserve
 * of the behaviour that does the work, but leaves a fifth of what it found there. So a runaway
 * empties only its own behaviour's reserve, and the total is bounded by the population and the
 * behaviours.
 */
#ifndef FLOW_SCENE_BUDGET_AUDIT_H
#define FLOW_SCENE_BUDGET_AUDIT_H

#include "scene/budget/budget.h"

/* What things cost in an audit, in loop iterations. */
enum {
    FLOW_EVENT_COST = 8,
    FLOW_BROADCAST_COST = 16,
    FLOW_SPAWN_COST = 16,
    FLOW_BREEDING_COST = 32,
    FLOW_BACKLOG_COST = 16
};

/* Causes are numbered from 1. This one is a tick, or what was running when the audit began. */
enum { FLOW_LOOSE_CAUSE = 0 };

typedef struct flow_cause {
    flow_entity entity;
    const flow_attachment *culprit; /* who answers the cause's own record with more work */
    const flow_attachment *lender;  /* from whose reserve `drawn` came */
    uint64_t drawn;
    uint32_t code, next; /* the next cause of this entity */
    uint32_t credit, roots;
    int32_t balance; /* posts, timers and requests that it may add to a crowded scene */
    uint16_t prefab;
    bool repeats : 1, stopped : 1, multiplied : 1;
} flow_cause;

typedef struct flow_birth {
    uint32_t prefab, row;
} flow_birth;

typedef struct flow_audit {
    FLOW_ARRAY(flow_cause) causes; /* cause n is item n - 1 */
    FLOW_ARRAY(uint32_t) firsts;   /* [slot]: its entity's first cause */
    FLOW_ARRAY(uint32_t) tags;     /* the causes of the records that a drain has added */
    flow_map spent;                /* by behaviour: what is gone from its reserve */
    flow_map parents, counts;      /* by prefab: who last spawned it; 1 + how many first lived */
    flow_map overbred;             /* by prefab: 1 once it has been refused for breeding */
    FLOW_ARRAY(flow_birth) births; /* of entities that were bred into a full prefab */
    flow_cause loose;
    uint32_t current;
    bool own;                       /* the record being delivered is the current cause's own */
    const flow_attachment *running; /* whose handler or tick runs; NULL for a listener */
    uint64_t last_spawn;
    uint32_t queued, posted, requested, started; /* the counts up to which all is paid */
} flow_audit;

static inline flow_cause *flow_cause_at(flow_audit *audit, uint32_t cause) {
    return cause ? &audit->causes.items[cause - 1] : &audit->loose;
}

/* Begins the audit, unless it has begun. Whatever is running goes on as the loose cause. */
FLOW_COLD void flow_audit_begin(flow_scene *scene);
FLOW_COLD void flow_audit_end(flow_scene *scene);

/* The cause that a record has opened, or 0. */
uint32_t flow_audit_find(const flow_scene *scene, uint32_t code, flow_entity entity);
/* The cause of a record whose sender is unknown, which earns it a little more; or a whole share, if
 * the host sent it. 0 if the entity is dead or memory is short. */
uint32_t flow_audit_root(flow_scene *scene, uint32_t code, flow_entity entity, bool from_host);
/* The cause of a record that `sender` led to: a new one, if it is the first of its kind to reach an
 * entity that is older than the audit. */
uint32_t flow_audit_follow(flow_scene *scene, uint32_t sender, uint32_t code, flow_entity entity);

/* From here on work is the cause's. */
void flow_audit_enter(flow_scene *scene, uint32_t cause, bool own, const flow_attachment *running);
/* From here on it is the ticks' of so many rows, of scene->ticking if that is set. */
void flow_audit_enter_loose(flow_scene *scene, uint32_t rows);

/* Charges the current cause for the records and timers added since it last paid, and stops it if
 * it cannot pay. Then notes who runs next, which may be NULL. */
void flow_audit_switch(flow_scene *scene, const flow_attachment *next);

/* These charge the current cause, and record the failure if they return false. */
/* For a loop. If it cannot pay, only that loop is refused. */
bool flow_audit_loop(flow_scene *scene, uint64_t steps, const flow_attachment *spender);
/* For a further firing of a periodic timer in one update. */
bool flow_audit_catch_up(flow_scene *scene, uint32_t code, flow_entity entity,
                         const flow_attachment *receiver);

/* A search is charged when it is over, so a refused one has still taken time. A behaviour that has
 * wasted a sixteenth of the budget beyond its reserve may search no more in this call. The first
 * returns false. */
FLOW_COLD bool flow_audit_waste(flow_scene *scene, uint64_t steps, const flow_attachment *spender);
FLOW_COLD bool flow_audit_bars_searches(const flow_scene *scene, const flow_attachment *spender);
/* Sets the scene's error, for a call that the budget refuses to `spender`. */
FLOW_COLD flow_status flow_audit_refusal(flow_scene *scene, const flow_attachment *spender);

/* Pays beforehand for a broadcast of so many records. Once they are queued, say so. */
FLOW_COLD flow_status flow_audit_broadcast(flow_scene *scene, uint64_t records);
static inline void flow_audit_paid(flow_scene *scene) { scene->audit->queued = scene->queue.count; }

/* The behaviour that a call from the host's code comes from, or NULL if that is not known. */
static inline const flow_attachment *flow_caller(const flow_scene *scene) {
    return scene->auditing ? scene->audit->running : scene->ticking;
}

FLOW_COLD flow_status flow_audit_spawn(flow_scene *scene, const flow_table *table,
                                       const flow_attachment *spender);

/* The newest entity by which a prefab that was refused for breeding has grown, or 0. Each is given
 * once, to be destroyed. */
flow_entity flow_audit_next_surplus(flow_scene *scene);

/* Before a behaviour or another callback spawns. `spender` is NULL if it is not known. */
static inline flow_status flow_admit_spawn(flow_scene *scene, const flow_table *table,
                                           const flow_attachment *spender) {
    if (FLOW_UNLIKELY(table->living >= scene->watched_count))
        return flow_audit_spawn(scene, table, spender);
    return FLOW_OK;
}

#endif
