/* Which executor runs a graph, and why it is not machine code, for people. Each adds one line. */
#ifndef FLOW_SCENE_LINKER_EXPLAIN_H
#define FLOW_SCENE_LINKER_EXPLAIN_H

#include "base/buffer.h"
#include "scene/link/code.h"

/* What would run it in a new scene of this process. */
void flow_explain_graph_executor(const flow_graph *graph, flow_buffer *text);
/* What runs it now. */
void flow_explain_running_executor(const flow_scene *scene, const flow_attachment *attachment,
                                   flow_buffer *text);

#endif
