/* Timers, in order of due time and then of starting. Near ones hang in a wheel and far ones in a
 * heap. A timer whose entity died or that was cancelled stays until it is due or swept. */
#ifndef FLOW_SCENE_TIMERS_TIMERS_H
#define FLOW_SCENE_TIMERS_TIMERS_H

#include "base/attributes.h"
#include "base/hash.h"
#include "flow/behaviour.h"
#include "scene/core/scene.h"

#include <string.h>

enum {
    FLOW_MAX_TIMERS = 1 << 24,
    FLOW_TIMER_ROOM =
        2 + FLOW_MAX_WORDS + 2, /* at most: the longest record, and a period's words */
    FLOW_LEAST_ROOM = 16,       /* this and the next are of a group for several */
    FLOW_MOST_ROOM = 512,
    FLOW_WHEEL_SIZE = 4096,
    FLOW_HELD_LIST = FLOW_WHEEL_SIZE, /* follows the wheel's buckets: see held.h */
    FLOW_TIMER_LISTS,
    FLOW_BUCKET_BITS = 22 /* a bucket spans 5.9 ms, and the wheel 24 s */
};

/* A timer of a scaled entity, in the wheel or the heap. */
typedef struct flow_stray_timer {
    uint64_t spawn_number, sequence;
    uint32_t link, word; /* its group, and where its record starts in that */
} flow_stray_timer;

/* The room that the timers of one delay have lately needed in an update. */
typedef struct flow_usual_group {
    uint64_t key; /* as an open group's */
    uint32_t room;
    uint32_t slack; /* updates in a row that left most of it empty */
} flow_usual_group;

typedef FLOW_ARRAY(flow_value) flow_timer_pool;

enum { FLOW_BUCKETS_AHEAD = 16 };

typedef struct flow_timers {
    flow_timer_pool pool;
    uint32_t *wheel; /* each list has the newest first */
    uint32_t heap, due, count;
    uint32_t ended;           /* all that has ever been taken from `count`, modulo 2^32 */
    uint32_t quiet_below;     /* a new group needs more than its place only from this count on */
    uint64_t sequence;        /* of the last one started */
    flow_map cancels;         /* an entity and a code: the sequence at their last cancel */
    flow_timer *firing;       /* the group in hand, or NULL */
    flow_timer_pool outgrown; /* the pool that it lies in, if that has grown since */
    uint32_t roomy;           /* a bit for each open group that was given its usual room */
    flow_open_group open[1 << FLOW_OPEN_GROUP_BITS];
    flow_usual_group usual[1 << FLOW_OPEN_GROUP_BITS];
    uint32_t ahead[FLOW_BUCKETS_AHEAD]; /* see wheel.c */
    uint32_t spare[FLOW_MOST_ROOM + 1]; /* free groups, by their room */
    uint64_t edition;  /* how many reloads and restores have made the timers anew */
    flow_map altered;  /* by the last of those: see tickets.h */
    bool cancels_keys; /* `cancels` has some for single keys */

    /* For time scales. While it `follows_groups`, all strays are in the `new_groups`. */
    bool follows_groups;
    FLOW_ARRAY(uint32_t) new_groups;
    FLOW_ARRAY(flow_stray_timer) strays;
    uint64_t earliest; /* only a hastened timer is due before this, perhaps even before 0 */
} flow_timers;

static inline flow_timer *flow_timer_at(flow_value *pool, uint32_t link) {
    return (flow_timer *)(void *)(pool + link);
}

static inline flow_value *flow_timer_records(flow_timer *group) {
    return (flow_value *)(void *)group + FLOW_TIMER_HEAD;
}

static inline void flow_timers_close_groups(flow_timers *timers) {
    FLOW_UNROLL
    for (size_t i = 0; i < FLOW_COUNT_OF(timers->open); i++) timers->open[i].key = 0;
}

static inline bool flow_timer_precedes(const flow_timer *a, const flow_timer *b) {
    return (int64_t)a->due < (int64_t)b->due || (a->due == b->due && a->sequence < b->sequence);
}

/* The link of a group with `room` words: a spare one, or else the pool must have so much left. */
static inline uint32_t flow_timer_take(flow_timers *timers, uint32_t room) {
    uint32_t link = timers->spare[room];
    if (link) {
        timers->spare[room] = flow_timer_at(timers->pool.items, link)->next;
    } else {
        link = timers->pool.count;
        timers->pool.count += FLOW_TIMER_HEAD + room;
    }
    return link;
}

static inline void flow_timer_spare(flow_timers *timers, uint32_t link) {
    flow_timer *timer = flow_timer_at(timers->pool.items, link);
    uint32_t *spare = &timers->spare[timer->room];
    timer->next = *spare;
    *spare = link;
}

static inline void flow_timers_end(flow_timers *timers, uint32_t count) {
    timers->count -= count;
    timers->ended += count;
}

static inline void flow_timer_release(flow_timers *timers, uint32_t link) {
    flow_timers_end(timers, flow_timer_at(timers->pool.items, link)->count);
    flow_timer_spare(timers, link);
}

enum { FLOW_SHORTEST_PERIOD = FLOW_CLOCK_RATE / 1000 };

typedef struct flow_repetition {
    uint64_t period; /* 0 for a timer that fires once */
    uint64_t origin; /* the `schedule` node that started it, or 0 */
} flow_repetition;

enum { FLOW_REPETITION_WORDS = sizeof(flow_repetition) / sizeof(flow_value) };

/* Names a node in one behaviour of one prefab. Saves hold it. */
static inline uint64_t flow_origin_key(const char *prefab, flow_name behaviour, uint64_t node) {
    return flow_mix(flow_mix(flow_mix(flow_name_hash(prefab)) + behaviour) + node) | 1;
}

/* `head` gives the due time, entity, code and words. */
flow_status flow_timers_add(flow_scene *scene, flow_timers *timers, uint64_t clock,
                            const flow_timer *head, const flow_value *args,
                            flow_repetition repetition);

flow_status flow_start_timer(flow_scene *scene, flow_entity entity, flow_event event,
                             uint64_t delay, bool periodic, const flow_value *args);
flow_status flow_start_periodic(flow_scene *scene, flow_entity entity, flow_value head,
                                flow_repetition repetition, const flow_value *args);
flow_status flow_cancel_timers(flow_scene *scene, flow_entity entity, uint32_t code);
void flow_fire_timers(flow_scene *scene);

/* Whether a record, in a group of this sequence, is of a dead entity or was cancelled. */
bool flow_timer_is_stale(flow_scene *scene, uint64_t sequence, const flow_value *record);
/* Drops the timers of the dead and those that were cancelled. */
void flow_timers_sweep(flow_scene *scene);
/* These take the heap apart into a list, and put a list into the heap. */
uint32_t flow_timers_unheap(flow_timers *timers);
void flow_timers_heap_list(flow_timers *timers, uint32_t list);

/* Calls `visit` for each timer that may still fire, in order of starting, up to a failure. */
flow_status flow_each_timer(flow_scene *scene,
                            flow_status (*visit)(void *user, const flow_timer *timer), void *user);
/* Likewise in any order, with no need of memory. `visit` must not fail. */
void flow_each_timer_unordered(flow_scene *scene,
                               flow_status (*visit)(void *user, const flow_timer *timer),
                               void *user);
void flow_timers_free(flow_scene *scene, flow_timers *timers);
FLOW_SERVICE(start);
FLOW_SERVICE(cancel);
FLOW_SERVICE(cancel_one);

static inline uint64_t flow_timer_period(const flow_timer *timer) {
    return timer->periodic ? timer->args[timer->words].bits : 0;
}

static inline flow_repetition flow_timer_repetition(const flow_timer *timer) {
    return (flow_repetition){flow_timer_period(timer),
                             timer->periodic ? timer->args[timer->words + 1].bits : 0};
}

#endif
