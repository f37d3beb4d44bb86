/* What a binding for another language uses: accessors, events' defaults and hooks on saving. */
#include <flow.h>

#include <stdio.h>
#include <string.h>

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) return fprintf(stderr, "line %d: %s\n", __LINE__, #condition), 1;        \
    } while (0)

static const char text[] =
    "{\"flow\": 1, \"properties\": {\"gold\": {\"type\": \"int\"}}, \"nodes\": {},"
    " \"events\": {\"pay\": [{\"name\": \"to\", \"type\": \"entity\"},"
    " {\"name\": \"note\", \"type\": \"text\", \"default\": \"thanks\"}]}}";

static flow_status count_save(void *owner, const void *data, size_t data_size, flow_write_fn write,
                              void *user) {
    (void)data, (void)data_size, (void)write, (void)user;
    ++*(int *)owner;
    return FLOW_OK;
}

static bool discard(void *user, const void *bytes, size_t size) {
    (void)user, (void)bytes, (void)size;
    return true;
}

int main(void) {
    flow_scene *scene = flow_scene_new(NULL);
    flow_graph *graph = NULL;
    REQUIRE(scene && flow_graph_compile(text, strlen(text), NULL, NULL, &graph, NULL) == FLOW_OK);
    flow_prefab_def def = {
        .name = "purse", .behaviours = &(flow_behaviour){.graph = graph}, .behaviour_count = 1};
    flow_prefab prefab = 0;
    flow_entity purse = 0;
    REQUIRE(flow_define_prefab(scene, &def, &prefab) == FLOW_OK);
    REQUIRE(flow_spawn(scene, prefab, NULL, 0, &purse) == FLOW_OK);

    flow_accessor gold = {.property = flow_find_property(scene, "gold")};
    REQUIRE(flow_set_scalar(&gold, purse, scene, 7) == FLOW_OK);
    REQUIRE(flow_set_scalar(&gold, purse, scene, 0.5) != FLOW_OK);
    REQUIRE(flow_get_scalar(&gold, purse, scene) == 7);

    flow_event pay = flow_find_event(scene, "pay");
    const flow_value *note = flow_event_default(scene, pay, 1);
    REQUIRE(!flow_event_default(scene, pay, 0));
    REQUIRE(note && strcmp(flow_read_text(scene, *note, NULL), "thanks") == 0);

    int saves = 0;
    flow_save_hooks before =
        flow_swap_save_hooks(scene, (flow_save_hooks){.save = count_save, .owner = &saves});
    REQUIRE(flow_save(scene, discard, NULL) == FLOW_OK && saves == 1);
    REQUIRE(flow_swap_save_hooks(scene, before).owner == &saves);
    flow_scene_free(scene);
    flow_graph_free(graph);
    return 0;
}
