/* A request node's steps and checks, as code of their own. */
#ifndef FLOW_SCENE_LOWER_REQUESTS_H
#define FLOW_SCENE_LOWER_REQUESTS_H

#include "scene/lower/lowering.h"

/* [request][step]: a bit for each earlier step that may be on another entity. */
const uint32_t *flow_compare_steps(flow_lowering *l);
/* A flow_admit_fn for one of the blob's requests. It begins l->f anew. */
void flow_lower_request(flow_lowering *l, uint32_t request, const uint32_t *differing);

#endif
