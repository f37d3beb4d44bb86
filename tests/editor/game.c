/* game.lua, in C. */
#define _POSIX_C_SOURCE 200809L
#include "flow_attach.h"

#include <stdio.h>
#include <time.h>

int main(void) {
    flow_error error;
    flow_behaviour door = {.graph = NULL};
    flow_prefab_def def = {.name = "door", .behaviours = &door, .behaviour_count = 1};
    flow_prefab prefab = 0;
    flow_entity entity = 0;
    flow_scene *scene = flow_scene_new(NULL);
    flow_value open = {.boolean = false};
    if (flow_graph_load("game/door.flow", NULL, &door.graph, &error) != FLOW_OK ||
        flow_attach(scene, NULL, "test game", &error) != FLOW_OK)
        fprintf(stderr, "%s\n", error.message);
    else if (flow_define_prefab(scene, &def, &prefab) == FLOW_OK)
        flow_spawn(scene, prefab, NULL, 0, &entity);
    while (!open.boolean && flow_debug_attached(scene)) {
        flow_send(scene, entity, flow_find_event(scene, "push"), &(flow_value){.integer = 3});
        flow_update(scene, 1.0 / 60);
        flow_get(scene, entity, flow_find_property(scene, "open"), &open);
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    }
    flow_scene_free(scene);
    flow_graph_free(door.graph);
    return !open.boolean;
}
