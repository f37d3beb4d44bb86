/* Asking whether a scene still runs on its C. */
#include <flow.h>

#include <string.h>

static const char text[] = "{\"flow\": 1, \"name\": \"rest\", \"nodes\": {}}";

int main(void) {
    flow_scene *scene = flow_scene_new(NULL);
    flow_behaviour behaviour = {0};
    flow_prefab_def def = {.name = "rock", .behaviours = &behaviour, .behaviour_count = 1};
    bool held = scene && !flow_scene_build_native(scene, NULL, NULL) &&
                !flow_scene_check_native(scene) &&
                !flow_graph_compile(text, strlen(text), NULL, NULL, &behaviour.graph, NULL) &&
                !flow_define_prefab(scene, &def, NULL) &&
                flow_scene_check_native(scene) == FLOW_ERROR_VERSION &&
                strstr(flow_scene_error(scene)->message, "\"rock\"");
    flow_graph_free(behaviour.graph);
    flow_scene_free(scene);
    return !held;
}
