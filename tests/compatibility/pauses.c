/* A binding that makes a graph's calls itself, wherever a send can pause. */
#include <flow.h>

#include <stdio.h>
#include <string.h>

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) return fprintf(stderr, "line %d: %s\n", __LINE__, #condition), 1;        \
    } while (0)

static const char text[] =
    "{\"flow\": 1, \"events\": {\"ring\": []}, \"functions\": {\"chime\": {}}, \"nodes\": {"
    " \"ring\": {\"type\": \"on\", \"event\": \"ring\", \"out\": \"chime\"},"
    " \"chime\": {\"type\": \"call\", \"name\": \"chime\"}}}";

static flow_status chime(flow_scene *scene, const flow_call *call, void *count) {
    (void)scene, (void)call;
    ++*(int *)count;
    return FLOW_OK;
}

int main(void) {
    flow_scene *scene = flow_scene_new(NULL);
    flow_graph *graph = NULL;
    REQUIRE(scene && flow_graph_compile(text, strlen(text), NULL, NULL, &graph, NULL) == FLOW_OK);
    flow_allow_pauses(scene);
    flow_prefab_def def = {
        .name = "bell", .behaviours = &(flow_behaviour){.graph = graph}, .behaviour_count = 1};
    flow_prefab prefab = 0;
    flow_entity bell = 0;
    int chimes = 0;
    REQUIRE(flow_define_prefab(scene, &def, &prefab) == FLOW_OK);
    REQUIRE(flow_spawn(scene, prefab, NULL, 0, &bell) == FLOW_OK);
    REQUIRE(flow_bind(scene, "chime", chime, &chimes) == FLOW_OK);
    REQUIRE(flow_set_token(scene, flow_find_function(scene, "chime"), FLOW_FIRST_TOKEN) == FLOW_OK);

    flow_event ring = flow_find_event(scene, "ring");
    flow_value none = {0};
    flow_pause pause = {0};
    int32_t result = flow_start_send(scene, bell, ring, &none, &pause);
    for (; result == FLOW_FIRST_TOKEN; result = flow_resume_send(scene, &pause)) chimes++;
    if (result == FLOW_SEND_DECLINED) REQUIRE(flow_send(scene, bell, ring, &none) == FLOW_OK);
    if (result == FLOW_SEND_UNFINISHED)
        REQUIRE(flow_finish_send(scene, &pause, FLOW_OK) == FLOW_OK);
    REQUIRE(chimes == 1 && !flow_scene_busy(scene));
    flow_scene_free(scene);
    flow_graph_free(graph);
    return 0;
}
