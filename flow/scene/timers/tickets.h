/* How tickets follow their timers when a reload, a restore or a time scale alters them. */
#ifndef FLOW_SCENE_TIMERS_TICKETS_H
#define FLOW_SCENE_TIMERS_TICKETS_H

#include "scene/timers/timers.h"

/* What a book knows a timer by, besides its event. */
typedef struct flow_timer_traits {
    uint64_t moment, contents;
} flow_timer_traits;

flow_timer_traits flow_timer_traits_of(const flow_timer *timer, const flow_value *args,
                                       uint64_t period);
/* Notes in the new `timers` what has become of one, unless it is as it was. */
flow_status flow_note_altered_timer(flow_scene *scene, flow_timers *timers, flow_event event,
                                    flow_timer_traits before, flow_timer_traits after);

/* The contents of a timer of this event as a save has them: with what its lists and text hold in
 * place of their handles, which a restore changes. */
uint64_t flow_saved_contents(const flow_scene *scene, flow_event event, flow_entity entity,
                             const flow_value *args);

/* Before and after the held timers are moved, for each book. The first looks only at new tickets
 * and at those that it found last time, unless it is told to look at `all`. */
flow_status flow_find_held_tickets(flow_scene *scene, bool all);
void flow_follow_held_tickets(flow_scene *scene);

#endif
