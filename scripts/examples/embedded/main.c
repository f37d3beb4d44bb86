/* A game as it ships: a stripped blob and its generated C are part of the program, which holds no
 * Lua, reads no file and links none of Flow's compiler. */
#include <flow.h>

#include <stdio.h>

/* The Makefile or CMake generates these from turret.flow. */
extern const unsigned char turret_blob[];
extern const size_t turret_blob_size;
extern const flow_native flow_native_turret;

static flow_status shoot(flow_scene *scene, const flow_call *call, void *user) {
    (void)user;
    printf("%.1f s: shot at %g m\n", flow_time(scene), call->inputs[0].number);
    return FLOW_OK;
}

/* For four seconds, an intruder walks toward the turret. */
static flow_status play(flow_scene *scene, flow_graph *graph) {
    flow_prefab_def def = {
        .name = "turret", .behaviours = &(flow_behaviour){.graph = graph}, .behaviour_count = 1};
    flow_prefab prefab;
    flow_entity turret;
    flow_status status;
    if ((status = flow_define_prefab(scene, &def, &prefab)) ||
        (status = flow_bind(scene, "shoot", shoot, NULL)) ||
        (status = flow_spawn(scene, prefab, NULL, 0, &turret)))
        return status;

    flow_event spotted = flow_find_event(scene, "spotted");
    for (int frame = 0; frame < 240 && status == FLOW_OK; frame++) {
        status = flow_send(scene, turret, spotted, &(flow_value){.number = 50 - frame / 6.0});
        if (status == FLOW_OK) status = flow_update(scene, 1.0 / 60);
    }
    return status;
}

int main(void) {
    flow_graph *graph;
    flow_error error;
    flow_graph_options options = {.native = &flow_native_turret};
    if (flow_graph_open(turret_blob, turret_blob_size, &options, &graph, &error) != FLOW_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    flow_scene *scene = flow_scene_new(NULL);
    flow_status status = scene ? play(scene, graph) : FLOW_ERROR_MEMORY;
    if (status != FLOW_OK)
        fprintf(stderr, "%s\n", scene ? flow_scene_error(scene)->message : "out of memory");
    flow_scene_free(scene);
    flow_graph_free(graph);
    return status != FLOW_OK;
}
