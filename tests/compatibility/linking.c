/* Asking what runs a graph, and running a scene as C. Usage: linking [write]
 * With `write` it prints the scene's C. Built with that and -DSHIPPED, it links it. */
#include <flow.h>

#include <stdio.h>
#include <string.h>

#ifdef SHIPPED
extern const flow_native_scene shipped;
#define SCENE_CODE (&shipped)
#else
#define SCENE_CODE NULL
#endif

static const char text[] =
    "{\"flow\": 1, \"name\": \"count\", \"properties\": {\"x\": {\"type\": \"int\"}}, \"nodes\": {"
    "\"tick\": {\"type\": \"tick\", \"out\": \"add\"},"
    "\"add\": {\"type\": \"set\", \"property\": \"x\", \"value\": {\"expr\": \"self.x + 2\"}}}}";

static bool print(void *user, const void *bytes, size_t size) {
    return fwrite(bytes, 1, size, user) == size;
}

static bool counts_as_c(flow_scene *scene, flow_prefab prefab) {
    const flow_native_scene *code = SCENE_CODE;
    flow_name name;
    if (flow_intern(scene, "count", &name)) return false;
    flow_executor before = flow_scene_executor(scene, prefab, name);
    flow_entity entity;
    flow_value x;
    return (before == FLOW_MACHINE_CODE || before == FLOW_BATCHED) &&
           !(code ? flow_scene_link_native(scene, code)
                  : flow_scene_build_native(scene, NULL, NULL)) &&
           !flow_spawn(scene, prefab, NULL, 0, &entity) && !flow_update(scene, 0.1) &&
           !flow_get(scene, entity, flow_find_property(scene, "x"), &x) && x.integer == 2 &&
           flow_scene_executor(scene, prefab, name) == FLOW_NATIVE && !flow_scene_frozen(scene);
}

int main(int argc, char **argv) {
    flow_scene *scene = flow_scene_new(NULL);
    flow_behaviour behaviour = {0};
    flow_prefab_def def = {.name = "clock", .behaviours = &behaviour, .behaviour_count = 1};
    flow_prefab prefab;
    bool writes = argc > 1 && strcmp(argv[1], "write") == 0;
    bool held =
        scene && !flow_graph_compile(text, strlen(text), NULL, NULL, &behaviour.graph, NULL) &&
        !flow_define_prefab(scene, &def, &prefab) &&
        (writes ? !flow_scene_emit_c(scene, "shipped", print, stdout) : counts_as_c(scene, prefab));
    flow_graph_free(behaviour.graph);
    flow_scene_free(scene);
    return !held;
}
