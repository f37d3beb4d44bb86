/* A request node's steps and checks, as code of their own. */
#ifndef FLOW_SCENE_LOWER_REQUESTS_H
#define FLOW_SCENE_LOWER_REQUESTS_H

#include "scene/lower/lowering.h"

/* [request][step]: a bit for each earlier step that may be on another entity. */
const uint32_t *flow_compare_steps(flow_lowering *l);
/* A flow_admit_fn for FLOW_JOINT_REQUESTS of the blob's requests, or as many as are left. It begins
 * l->f anew. */
void flow_lower_requests(flow_lowering *l, uint32_t first, const uint32_t *differing);

#endif
