#include "flow_attach.h"

#include "connect.h"

flow_status flow_attach(flow_scene *scene, const char *address, const char *name,
                        flow_error *error) {
    flow_error ignored;
    flow_debug_def def = {.name = name};
    if (!error) error = &ignored;
    flow_status status = flow_connect(address, &def.link, error);
    if (status != FLOW_OK) return status;
    status = flow_debug_attach(scene, &def);
    if (status != FLOW_OK) *error = *flow_scene_error(scene);
    return status;
}
