/* A whole scene as C (docs/executors.md). A game that only links such code, with
 * flow_scene_link_native(), links nothing of what this header declares. All of these calls are
 * IDLE, and are refused while a trace or a profile is on. */
#ifndef FLOW_NATIVE_H
#define FLOW_NATIVE_H

#include "scene.h"

/* Writes the graphs of all prefabs as one self-contained C file that defines
 * `const flow_native_scene SYMBOL`. A NULL `symbol` means flow_scene_code. Graphs that were opened
 * as FLOW_BATCHED or FLOW_STEPPED are left out. */
FLOW_API flow_status flow_scene_emit_c(flow_scene *scene, const char *symbol, flow_write_fn write,
                                       void *user);

/* Writes that C, compiles it for this processor or finds it in the cache, and links it. `compiler`
 * and `cache` are as in flow_graph_options, and may be NULL. */
FLOW_API flow_status flow_scene_build_native(flow_scene *scene, const char *compiler,
                                             const char *cache);

#endif
