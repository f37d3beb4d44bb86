/* Transient names, as a game would use them. */
#include <flow.h>

#include <string.h>

int main(void) {
    flow_scene *scene = flow_scene_new(NULL);
    flow_name name = 0;
    size_t left = 1;
    bool held = scene && flow_intern_transient(scene, "guest", &name) == FLOW_OK &&
                flow_collect_names(scene, NULL) == FLOW_OK &&
                strcmp(flow_name_text(scene, name), "guest") == 0 &&
                flow_collect_names(scene, &left) == FLOW_OK && !left &&
                !*flow_name_text(scene, name);
    flow_scene_free(scene);
    return !held;
}
