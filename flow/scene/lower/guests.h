/* Choosing whose routines are being lowered. A unit may hold those of several attachments. */
#ifndef FLOW_SCENE_LOWER_GUESTS_H
#define FLOW_SCENE_LOWER_GUESTS_H

#include "scene/lower/lowering.h"

/* Makes l->attachment, which with l->variant and l->guesses must be set, the host. */
void flow_open_host(flow_lowering *l, flow_work *work);

/* Whether the host's code may hold the attachment's routines. */
bool flow_may_visit(const flow_lowering *l, const flow_attachment *attachment);
/* From now on it is this attachment's routines that are lifted and lowered. */
void flow_visit(flow_lowering *l, flow_attachment *attachment, flow_variant variant);
/* Points l->context at the context of the attachment that is being visited. */
void flow_enter_context(flow_lowering *l);

#endif
