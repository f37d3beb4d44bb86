/* Which ticks are batched, what explains the others, and the edges of blocks. */
#include "../random/play.h"
#include "vm/graph.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

/* `nodes` has ' for ", and the tick leads to the node "a". */
static flow_graph *compile(const char *nodes, flow_graph_options options) {
    flow_buffer text = {0};
    flow_buffer_print(&text,
                      "{'flow': 1, 'properties': {'x': {'type': 'number'}, 'y': {'type': 'number'},"
                      " 'other': {'type': 'entity'}, 'position': {'type': 'vec3'}},"
                      " 'events': {'tell': [{'name': 'x', 'type': 'number'}]},"
                      " 'nodes': {'tick': {'type': 'tick', 'out': 'a'}, %s}}",
                      nodes);
    for (char *quote = text.bytes; (quote = strchr(quote, '\''));) *quote = '"';
    flow_graph *graph = NULL;
    flow_error error;
    if (flow_graph_compile(text.bytes, text.size, NULL, &options, &graph, &error))
        fail_msg("%s", error.message);
    flow_buffer_free(&text);
    return graph;
}

static void assert_explains(const char *nodes, const char *words) {
    flow_graph *graph = compile(nodes, (flow_graph_options){.executor = FLOW_BATCHED});
    flow_buffer text = {0};
    assert_int_equal(flow_graph_explain(graph, add_to_text, &text, NULL), FLOW_OK);
    if (!strstr(text.bytes, words)) fail_msg("no \"%s\" in:\n%s", words, text.bytes);
    flow_buffer_free(&text);
    flow_graph_free(graph);
}

#define SET_X(value) "'a': {'type': 'set', 'property': 'x', 'value': {'expr': '" value "'}}"

static void explain_names_the_node_that_prevents_batching(void **state) {
    (void)state;
    assert_explains(SET_X("self.other.y + random()"), "tick phase: batched\n");
    assert_explains("'a': {'type': 'destroy'}", "tick phase: batched\n");
    assert_explains(
        SET_X("self.other.x"),
        "in order, because node \"a\" reads another entity's \"x\", which this tick writes");
    assert_explains("'a': {'type': 'spawn', 'prefab': 'rock'}",
                    "because node \"a\" spawns an entity");
    assert_explains("'a': {'type': 'repeat', 'count': 3, 'body': 'b'},"
                    "'b': {'type': 'set', 'property': 'x', 'value': {'expr': 'self.x * 2'}}",
                    "not batched, because node \"a\" repeats");
    assert_explains(
        "'a': {'type': 'for_each', 'prefab': 'unit', 'body': 'b'},"
        "'b': {'type': 'set', 'property': 'x', 'value': {'expr': 'self.x + a.each.y'}}",
        "not batched, because node \"a\" loops over members whose order its body can tell");
    assert_explains(
        "'all': {'type': 'sum', 'prefab': 'unit', 'value': {'expr': 'all.each.y * self.y'}}," SET_X(
            "all.value"),
        "tick phase: batched\n");
    assert_explains(
        "'near': {'type': 'count', 'prefab': 'unit', 'center': [0, 0, 0], 'radius': 2}," SET_X(
            "near.value"),
        "loop \"near\": over prefab \"unit\", with \"position\" within a radius");
}

static flow_status add_to_digest(flow_scene *scene, const flow_message *message, void *digest) {
    (void)scene;
    *(uint64_t *)digest = *(uint64_t *)digest * 31 + message->self + message->args->bits;
    return FLOW_OK;
}

static uint64_t digest_of(flow_graph *graph, uint32_t population) {
    flow_scene *scene = flow_scene_new(NULL);
    flow_prefab_def def = {
        .name = "unit", .behaviours = &(flow_behaviour){.graph = graph}, .behaviour_count = 1};
    flow_prefab prefab;
    uint64_t digest = 0;
    assert_int_equal(flow_define_prefab(scene, &def, &prefab), FLOW_OK);
    flow_listen(scene, flow_find_event(scene, "tell"), add_to_digest, &digest, NULL);
    for (uint32_t i = 0; i < population; i++) flow_spawn(scene, prefab, NULL, 0, &(flow_entity){0});
    for (int i = 0; i < 3; i++) assert_int_equal(flow_update(scene, 0.25), FLOW_OK);
    digest ^= flow_checksum(scene);
    flow_scene_free(scene);
    return digest;
}

/* A swap needs the old column after the new value is there; the branches are full, half-full and
 * sparse; and two sends from one row must stay together. */
static void every_population_gives_what_stepping_does(void **state) {
    (void)state;
    static const char nodes[] =
        "'a': {'type': 'let', 'value': {'expr': 'self.x'}, 'out': ['x', 'y', 'often', 'rarely']},"
        "'x': {'type': 'set', 'property': 'x', 'value': {'expr': 'self.y + random() * tick.dt'}},"
        "'y': {'type': 'set', 'property': 'y', 'value': {'expr': 'a.value + 1'}},"
        "'often': {'type': 'branch', 'condition': {'expr': 'chance(0.5)'}, 'yes': 'draw', 'no': "
        "'tell'},"
        "'rarely': {'type': 'branch', 'condition': {'expr': 'chance(0.02)'}, 'yes': ['draw', "
        "'tell']},"
        "'draw': {'type': 'set', 'property': 'y', 'value': {'expr': 'self.y * random()'}},"
        "'tell': {'type': 'send', 'event': 'tell', 'args': {'x': {'expr': 'self.x + self.y'}}}";
    flow_graph *stepped = compile(nodes, (flow_graph_options){.executor = FLOW_STEPPED});
    for (int portable = 0; portable < 2; portable++) {
        flow_graph *batched = compile(nodes, (flow_graph_options){.portable = portable});
        assert_true(batched->scratch_size > 0);
        if (portable) assert_string_equal(flow_graph_dispatch(batched), "portable");
        for (uint32_t population = 0; population < 540;
             population += population % 256 < 20 || population % 256 > 236 ? 1 : 31)
            assert_int_equal(digest_of(batched, population), digest_of(stepped, population));
        flow_graph_free(batched);
    }
    flow_graph_free(stepped);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(explain_names_the_node_that_prevents_batching),
        cmocka_unit_test(every_population_gives_what_stepping_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
