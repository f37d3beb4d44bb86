/* A whole scene as C (docs/executors.md). These calls are IDLE, and are refused while a trace or a
 * profile is on. A game that only links and checks such code carries no writer of C. */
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

/* Whether all graphs run on the C that was linked. If one has ceased to, as after a reload or while
 * a new listener for changes is there, this fails with FLOW_ERROR_VERSION and names it. */
FLOW_API flow_status flow_scene_check_native(flow_scene *scene);

#endif
