/* Timers, in order of due time and then of starting. Near ones hang in a wheel and far ones in a
 * heap. A timer whose entity died or that was cancelled stays until it is due or swept. */
#ifndef FLOW_SCENE_TIMERS_TIMERS_H
#define FLOW_SCENE_TIMERS_TIMERS_H

#include "abi/timer_group.h"
#include "base/map.h"
#include "flow/behaviour.h"

#include <string.h>

enum {
    FLOW_TIMER_ROOM = 128, /* at most */
    FLOW_WHEEL_SIZE = 4096,
    FLOW_BUCKET_BITS = 22 /* a bucket spans 5.9 ms, and the wheel 24 s */
};

typedef struct flow_timers {
    FLOW_ARRAY(flow_value) pool;
    uint32_t *wheel; /* each list has the newest first */
    uint32_t heap, due, count;
    bool has_stale;    /* something died or was cancelled since the last sweep */
    uint64_t sequence; /* of the last one started */
    flow_map cancels;  /* an entity and a code: the sequence at their last cancel */
    /* By a hash of the due time, the newest group for it, which more timers may join. */
    flow_timer *open[1 << FLOW_OPEN_GROUP_BITS];
    flow_timer *firing;                  /* a copy of the group in hand, or NULL */
    uint32_t spare[FLOW_TIMER_ROOM + 1]; /* free ones, by their room */
} flow_timers;

static inline flow_timer *flow_timer_at(flow_value *pool, uint32_t link) {
    return (flow_timer *)(void *)(pool + link);
}

static inline void flow_timers_close_groups(flow_timers *timers) {
    memset(timers->open, 0, sizeof timers->open);
}

static inline bool flow_timer_precedes(const flow_timer *a, const flow_timer *b) {
    return a->due < b->due || (a->due == b->due && a->sequence < b->sequence);
}

#endif
