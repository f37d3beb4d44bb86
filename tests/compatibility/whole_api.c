/* A program written against version 0.1.0. Usage: whole_api CHEST, a form of graph/chest.flow. */
#include <flow.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) check((call) == FLOW_OK, #call, __LINE__)

static flow_scene *scene;
static flow_error error;
static const char *path;
static flow_graph *graph;
static flow_prefab chest_prefab, knight_prefab;
static flow_entity chest, knight, squire;
static flow_property gold, health;
static flow_event opened, hit;
static flow_node_ref sparkle;
static int paid, logged, heard, traced, accepted;
static size_t bytes_held;

static void check(bool holds, const char *what, int line) {
    if (holds) return;
    fprintf(stderr, "whole_api.c:%d: %s (%s%s)\n", line, what, error.message,
            scene ? flow_scene_error(scene)->message : "");
    exit(1);
}

static void *resize(void *user, void *block, size_t old_size, size_t new_size) {
    *(size_t *)user += new_size - (block ? old_size : 0);
    if (new_size) return realloc(block, new_size);
    free(block);
    return NULL;
}

typedef struct buffer {
    char *bytes;
    size_t size;
} buffer;

static bool append(void *user, const void *bytes, size_t size) {
    buffer *b = user;
    char *grown = realloc(b->bytes, b->size + size + 1);
    if (!grown) return false;
    b->bytes = grown;
    memcpy(b->bytes + b->size, bytes, size);
    b->bytes[b->size += size] = 0;
    return true;
}

static bool take_holding(buffer *b, const char *text) {
    bool holds = b->bytes && strstr(b->bytes, text);
    free(b->bytes);
    *b = (buffer){0};
    return holds;
}

static flow_name name(const char *text) {
    flow_name result;
    OK(flow_intern(scene, text, &result));
    return result;
}

static int integer(flow_entity entity, flow_property property) {
    flow_value value;
    OK(flow_get(scene, entity, property, &value));
    return value.integer;
}

/* ---- Callbacks ------------------------------------------------------------------------------ */

static flow_status pay(flow_scene *s, const flow_call *call, void *user) {
    if (call->inputs[0].integer < 0) return flow_fail(s, "no debts");
    *(int *)user += call->inputs[0].integer;
    return FLOW_OK;
}

static flow_status run_sparkle(flow_scene *s, flow_node_call *call, void *user) {
    CHECK(flow_scene_busy(s));
    *(flow_node_ref *)user = call->ref;
    return FLOW_OK;
}

static flow_status count_event(flow_scene *s, const flow_message *message, void *user) {
    CHECK(flow_alive(s, message->source));
    ++*(int *)user;
    return FLOW_OK;
}

static void count_log(flow_scene *s, flow_entity self, const char *text, void *user) {
    *(int *)user += s == scene && self == chest && !strcmp(text, "faded");
}

static void count_trace(flow_scene *s, const flow_trace *trace, void *user) {
    *(int *)user += s == scene && !strcmp(trace->node, "rest") && !strcmp(trace->subject, "gold");
}

static void count_profile(void *user, const char *behaviour, const char *node, uint64_t count) {
    if (!strcmp(behaviour, "chest") && !strcmp(node, "pay")) *(uint64_t *)user += count;
}

static flow_status on_hit(flow_scene *s, const flow_message *message, void *user) {
    (void)user;
    flow_value left = {.integer = integer(message->self, health) - message->args[0].integer};
    return flow_set(s, message->self, health, &left);
}

static flow_status give(flow_scene *s, flow_entity self, double dt, void *user) {
    (void)dt, (void)user;
    return flow_affect(s, self, knight, flow_find_effect(s, "cure"), &(flow_value){.integer = 2},
                       0);
}

static flow_status take(flow_scene *s, const flow_rows *rows, double dt, void *user) {
    (void)dt, (void)user;
    flow_effect cure = flow_find_effect(s, "cure");
    const int32_t *cures = flow_rows_effect(s, rows, cure, 0);
    int32_t *healths = flow_rows_column(s, rows, health, 0), count;
    for (uint32_t i = 0; i < rows->count; i++) {
        flow_value value;
        OK(flow_get_effect(s, rows->entities[i], cure, &value, &count));
        CHECK(value.integer == cures[i] && cures[i] == 2 * count);
        healths[i] += cures[i];
    }
    return FLOW_OK;
}

static flow_status count_rows(flow_scene *s, const flow_rows *rows, void *user) {
    CHECK(!strcmp(flow_prefab_name(s, rows->prefab), "knight"));
    *(uint32_t *)user += rows->count;
    return FLOW_OK;
}

/* ---- The tour ------------------------------------------------------------------------------- */

static void graphs(void) {
    CHECK(flow_version()[0] && flow_status_text(FLOW_ERROR_DEAD)[0]);
    CHECK(!strcmp(flow_type_text(FLOW_VEC3), "vec3") && flow_type_words(FLOW_VEC3) == 3);
    flow_graph_options options = {.allocator = {resize, &bytes_held}, .portable = true};
    OK(flow_graph_load(path, &options, &graph, &error));
    CHECK(!strcmp(flow_graph_name(graph), "chest") && flow_graph_executor(graph) == FLOW_BATCHED);
    CHECK(!strcmp(flow_graph_source(graph, 0), "chest.flow") && !flow_graph_source(graph, 3));
    CHECK(!strcmp(flow_graph_dispatch(graph), "portable"));
    CHECK(strstr(flow_emit_c_flags(), "-ffp-contract=off") != NULL);

    buffer text = {0};
    OK(flow_graph_emit_c(graph, "my_chest", append, &text, &error));
    CHECK(take_holding(&text, "my_chest"));
    OK(flow_graph_explain(graph, append, &text, &error));
    CHECK(take_holding(&text, "chest"));
    flow_graph *faulty;
    CHECK(flow_graph_compile("{", 1, "a.flow", NULL, &faulty, NULL) == FLOW_ERROR_GRAPH);
}

static void definitions(void) {
    scene = flow_scene_new(&(flow_scene_def){.seed = 7, .allocator = {resize, &bytes_held}});
    flow_behaviour_def fighter = {
        .name = "fighter",
        .properties =
            (flow_field_def[]){{.name = "health", .type = FLOW_INT, .value = {{.integer = 50}}},
                               {.name = "position", .type = FLOW_VEC3}},
        .property_count = 2,
        .events = &(flow_event_def){"hit", {&(flow_pin){"damage", FLOW_INT}, 1}},
        .event_count = 1,
        .effects =
            &(flow_effect_def){.name = "cure", .type = FLOW_INT, .combine = FLOW_COMBINE_SUM},
        .effect_count = 1,
        .handlers = &(flow_handler_def){.event = "hit", .run = on_hit},
        .handler_count = 1,
        .ticks = {[FLOW_PHASE_EFFECT] = {.each = give, .start_off = true},
                  [FLOW_PHASE_UPDATE] = {.rows = take}}};
    flow_prefab_def def = {
        .name = "chest", .behaviours = &(flow_behaviour){.graph = graph}, .behaviour_count = 1};
    OK(flow_define_prefab(scene, &def, &chest_prefab));
    def.name = "knight";
    def.behaviours = &(flow_behaviour){.def = &fighter};
    OK(flow_define_prefab(scene, &def, &knight_prefab));
    OK(flow_define_event(scene, &(flow_event_def){.name = "traded"}, NULL));
    OK(flow_bind(scene, "pay", pay, &paid));
    OK(flow_bind_node(scene, "sparkle", run_sparkle, &sparkle));
    flow_set_log(scene, count_log, &logged);

    gold = flow_find_property(scene, "gold");
    health = flow_find_property(scene, "health");
    opened = flow_find_event(scene, "opened");
    hit = flow_find_event(scene, "hit");
    CHECK(flow_find_prefab(scene, "chest") == chest_prefab && !flow_find_prefab(scene, "dragon"));
    CHECK(flow_prefab_has(scene, chest_prefab, gold) &&
          !flow_prefab_has(scene, knight_prefab, gold));
    CHECK(flow_describe_property(scene, flow_find_property(scene, "chest.coins"))->variable);
    CHECK(flow_describe_event(scene, opened)->values.items[0].type == FLOW_NUMBER);
    CHECK(flow_describe_function(scene, flow_find_function(scene, "pay"))->run == pay);
    CHECK(flow_describe_effect(scene, flow_find_effect(scene, "cure"))->type == FLOW_INT);
}

static void entities(void) {
    flow_override far = {flow_find_property(scene, "position"), {{.number = 3}, {.number = 4}}};
    OK(flow_spawn(scene, chest_prefab, &(flow_override){gold, {{.integer = 80}}}, 1, &chest));
    OK(flow_spawn(scene, knight_prefab, NULL, 0, &knight));
    OK(flow_spawn(scene, knight_prefab, &far, 1, &squire));
    CHECK(flow_count(scene, 0) == 3 && flow_spawn_number(scene, squire) == 3);
    CHECK(flow_prefab_of(scene, chest) == chest_prefab);
    OK(flow_set_name(scene, knight, name("hero")));
    CHECK(flow_find_entity(scene, name("hero")) == knight);
    CHECK(!strcmp(flow_name_text(scene, name("hero")), "hero"));

    OK(flow_set_enabled(scene, knight, name("fighter"), false));
    flow_entity listed[2];
    CHECK(!flow_enabled(scene, knight, name("fighter")));
    CHECK(flow_list(scene, name("fighter"), 0, listed, 2) == 1 && listed[0] == squire);
    OK(flow_set_enabled(scene, knight, name("fighter"), true));
    uint32_t rows = 0;
    OK(flow_each(scene, name("fighter"), count_rows, &rows));
    double draw;
    OK(flow_random(scene, knight, &draw));
    CHECK(rows == 2 && draw > 0 && draw < 1);
}

static void events(void) {
    OK(flow_send(scene, chest, opened, &(flow_value){.number = 0.25}));
    CHECK(paid == 20 && integer(chest, gold) == 60);
    CHECK(!strcmp(flow_describe_node(scene, sparkle)->name, "sparkle"));
    OK(flow_node_fire(scene, sparkle, 0, NULL));
    CHECK(logged == 1);
    flow_function function = flow_find_function(scene, "pay");
    CHECK(flow_call_function(scene, chest, function, &(flow_value){.integer = -1}, NULL) ==
          FLOW_ERROR_CALLBACK);
    CHECK(strstr(flow_scene_error(scene)->message, "no debts") != NULL);

    flow_listener listener;
    flow_value one = {.integer = 1};
    OK(flow_listen(scene, hit, count_event, &heard, &listener));
    OK(flow_broadcast(scene, name("fighter"), hit, &one));
    OK(flow_post(scene, knight, hit, &one));
    OK(flow_after(scene, 1, knight, hit, &one));
    OK(flow_every(scene, 0.5, squire, hit, &one));
    flow_value record[] = {{.head = {hit, 1}}, {.entity = knight}, {.integer = 10}};
    OK(flow_update_with(scene, 1, record, 3));
    OK(flow_cancel(scene, squire, hit));
    OK(flow_update(scene, 1));
    CHECK(heard == 7 && integer(knight, health) == 37 && integer(squire, health) == 47);
    CHECK(flow_unlisten(scene, listener) && flow_time(scene) == 2);
}

static void armies(void) {
    flow_query query;
    flow_query_def def = {.prefab = "knight", .shape = FLOW_BALL, .value = "health"};
    OK(flow_define_query(scene, &def, &query));
    const flow_entity *members;
    size_t count;
    OK(flow_select(scene, query, &(flow_query_args){.radius = 4}, true, &members, &count));
    CHECK(count == 1 && members[0] == knight);
    flow_folded folded;
    OK(flow_aggregate(scene, query, FLOW_FOLD_SUM, &(flow_query_args){.radius = 5}, &folded));
    CHECK(folded.count == 2 && folded.value[0] == 84);
    buffer text = {0};
    OK(flow_scene_explain(scene, append, &text));
    CHECK(take_holding(&text, "chest"));

    flow_transaction trade;
    flow_transaction_def terms = {
        .name = "trade",
        .steps = &(flow_step_def){"gold", FLOW_STEP_ADD},
        .step_count = 1,
        .checks = &(flow_check_def){.property = "gold", .comparison = FLOW_AT_LEAST},
        .check_count = 1,
        .accepted = "traded"};
    OK(flow_define_transaction(scene, &terms, &trade));
    OK(flow_listen(scene, flow_find_event(scene, "traded"), count_event, &accepted, NULL));
    for (int i = 0; i < 2; i++)
        OK(flow_request(scene, knight, trade, (flow_value[]){{.entity = chest}, {.integer = -40}},
                        NULL));
    OK(flow_set_ticking(scene, squire, name("fighter"), FLOW_PHASE_EFFECT, true));
    CHECK(flow_ticking(scene, squire, name("fighter"), FLOW_PHASE_EFFECT));
    OK(flow_update(scene, 1));
    CHECK(accepted == 1 && integer(chest, gold) == 20 && integer(knight, health) == 39);
}

static void live(void) {
    buffer save = {0};
    uint64_t before = flow_checksum(scene), calls = 0;
    OK(flow_save(scene, append, &save));
    OK(flow_destroy(scene, squire));
    CHECK(!flow_alive(scene, squire) && flow_checksum(scene) != before);
    OK(flow_restore(scene, save.bytes, save.size, NULL, NULL));
    CHECK(flow_alive(scene, squire) && flow_checksum(scene) == before);
    free(save.bytes);

    size_t size;
    const void *blob = flow_graph_blob(graph, &size);
    flow_graph *stepped;
    OK(flow_graph_open(blob, size, &(flow_graph_options){.executor = FLOW_STEPPED}, &stepped,
                       &error));
    OK(flow_reload(scene, graph, stepped, NULL, NULL));
    flow_watcher *watcher;
    bool reloaded;
    OK(flow_watcher_new(scene, stepped, path, NULL, &watcher, &error));
    OK(flow_watcher_poll(watcher, &reloaded, NULL, NULL, &error));
    CHECK(!reloaded && flow_watcher_graph(watcher) == stepped);
    flow_watcher_free(watcher);
    flow_graph_free(stepped);

    heard = 0;
    OK(flow_listen_change(scene, gold, count_event, &heard, NULL));
    OK(flow_set_trace(scene, count_trace, &traced));
    OK(flow_set_profile(scene, true));
    OK(flow_send(scene, chest, opened, &(flow_value){.number = 0.5}));
    OK(flow_read_profile(scene, count_profile, &calls));
    CHECK(paid == 30 && heard == 1 && traced == 1 && calls == 1);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    path = argv[1];
    graphs();
    definitions();
    entities();
    events();
    armies();
    live();
    flow_graph_free(graph);
    flow_scene_free(scene);
    scene = NULL;
    CHECK(bytes_held == 0);
    puts("ok");
    return 0;
}
