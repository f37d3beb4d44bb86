/* Delivery during an audit: one record at a time, each under its cause. See budget/audit.h. */
#ifndef FLOW_SCENE_EVENTS_AUDITED_H
#define FLOW_SCENE_EVENTS_AUDITED_H

#include "scene/budget/audit.h"

/* The behaviour that `code` would run first on the entity, or NULL. */
const flow_attachment *flow_receiver(const flow_scene *scene, uint32_t code, flow_entity entity);

/* Delivers the queue from word `next` on, where it is not known who sent what. */
FLOW_COLD void flow_drain_audited(flow_scene *scene, uint32_t next);
/* Delivers a posted event, a timer or one of the host's records, and then what it has queued. */
void flow_deliver_audited(flow_scene *scene, const flow_value *record, bool from_host);

/* Drops the posted events of the causes that were stopped for multiplying. */
FLOW_COLD void flow_drop_multiplied_posts(flow_scene *scene);

#endif
