/* Running a scene on C that was generated from it. The scene lowers its routines again, and takes a
 * function only if it was made from the very same low-level code. */
#ifndef FLOW_SCENE_LINKER_NATIVE_H
#define FLOW_SCENE_LINKER_NATIVE_H

#include "lir/lir.h"
#include "scene/link/code.h"

/* Adds the attachment's units to `code`. FLOW_ERROR_VERSION, with no message, means that `native`
 * has nothing that fits it. `f` is only room to work in. */
flow_status flow_match_native(flow_scene *scene, const flow_native_scene *native,
                              flow_attachment *attachment, flow_lir *f, flow_linked_code *code);

/* Whether the processor has it, and no graph that may be linked forbids it. */
bool flow_scene_may_use_avx2(const flow_scene *scene);

/* Refuses a call that is made while the scene runs or is traced. */
flow_status flow_check_native_call(flow_scene *scene, const char *call);

#endif
