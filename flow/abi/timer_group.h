/* The part of a scene's timers that executors see. Most timers only join a group that is open, and
 * an executor then writes the record itself. Generated C carries this file. */
#ifndef FLOW_ABI_TIMER_GROUP_H
#define FLOW_ABI_TIMER_GROUP_H

#include "flow/value.h"

/* One timer, or a group that were started in one update for the same moment. From `code` on it is
 * a row of records in the order of starting, so that a burst can run them. Links are offsets into
 * the pool in words, and 0 is none. */
typedef struct flow_timer {
    uint64_t due, sequence;
    uint32_t next, child;
    uint16_t used, count; /* words from `code` on, and timers; linked code adds to both at once */
    uint16_t room, periodic; /* words likewise; and 0, or how many words follow the args */
    uint32_t code, words;    /* an event or a resume */
    flow_entity entity;
    flow_value args[]; /* and then any period, and its origin; such a timer is alone */
} flow_timer;

enum {
    FLOW_TIMER_HEAD = offsetof(flow_timer, code) / sizeof(flow_value),
    FLOW_OPEN_GROUP_BITS = 5
};

/* The newest group of some delay, which more timers may join. All close when the clock moves,
 * and none is open while the scene is near its limit of timers. */
typedef struct flow_open_group {
    uint64_t key; /* 1 + the delay, or 0 if none is open */
    flow_timer *group;
} flow_open_group;

/* The open groups stand by this hash of their delay. */
static inline size_t flow_group_place(uint64_t delay) {
    return (size_t)(delay * 0x9E3779B97F4A7C15U >> (64 - FLOW_OPEN_GROUP_BITS));
}

/* Adds a record to a group that has room, counts it in `total`, and returns where its words go. */
static inline flow_value *flow_group_append(flow_timer *group, uint32_t *total, uint32_t code,
                                            uint32_t words, flow_entity entity) {
    flow_value *record = (flow_value *)(void *)group + FLOW_TIMER_HEAD + group->used;
    group->used = (uint16_t)(group->used + 2 + words);
    group->count++;
    ++*total;
    record->head.event = code;
    record->head.words = words;
    record[1].entity = entity;
    return record + 2;
}

/* The group that a timer which fires once can join, or NULL. `cancelled` is the sequence at the
 * last cancel of its kind. */
static inline flow_timer *flow_group_for(const flow_open_group *open, uint64_t delay,
                                         uint32_t words, uint64_t cancelled) {
    open += flow_group_place(delay);
    flow_timer *group = open->group;
    bool fits = open->key == delay + 1 && group->sequence > cancelled &&
                group->used + 2 + words <= group->room;
    return fits ? group : NULL;
}

#endif
