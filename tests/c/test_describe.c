/* What libflow tells an editor. */
#include "json_match.h"
#include "stage.h"

#include <stdlib.h>

static const char *const files[][2] = {
    {"lib/shared.flow",
     "{'flow': 1, 'properties': {'health': {'type': 'int'}, 'position': {'type': 'vec3'}},"
     " 'checks': {'living': {'property': 'health', 'at_least': 0}}}"},
    {"pulse.flow", "{'flow': 1, 'use': 'lib/shared.flow', 'interface': {'in_events': ['in'], "
                   "'out_events': ['on'],"
                   " 'inputs': [{'name': 'seconds', 'type': 'number', 'default': 2}], 'outputs': "
                   "[{'name': 'left', 'type': 'int'}]},"
                   " 'nodes': {'begin': {'type': 'input', 'out_events': {'in': 'end.on'}},"
                   " 'end': {'type': 'output', 'args': {'left': {'expr': 'self.health'}}}}}"}};

static const char door[] =
    "{'flow': 1, 'use': 'lib/shared.flow', 'enums': {'kind': ['oak', 'iron']},\n"
    " 'variables': {'worn': {'type': 'int'}, 'made': {'type': 'kind'}},\n"
    " 'events': {'hit': [{'name': 'damage', 'type': 'int'}, {'name': 'who', 'type': 'entity'}]},\n"
    " 'nodes': {\n"
    "  'hit': {'type': 'on', 'event': 'hit', 'out': ['hurt', 'wait.restart', 'flash']},\n"
    "  'hurt': {'type': 'set', 'property': 'health', 'value': {'expr': 'hit.who.health - "
    "hit.damage + worn'}},\n"
    "  'wait': {'type': 'delay', 'seconds': {'from': 'hit.damage'}, 'done': 'pick'},\n"
    "  'pick': {'type': 'switch', 'value': {'from': 'near.value'}, 'cases': {'1': 'odds'}},\n"
    "  'odds': {'type': 'random_branch', 'choices': [{}]},\n"
    "  'near': {'type': 'count', 'prefab': 'door', 'radius': 2},\n"
    "  'flash': {'type': 'subgraph', 'file': 'pulse.flow'}}}";

static char *texts[2];
static stage_bytes answer;
static flow_error error;

static bool read_file(void *user, const char *path, const void **bytes, size_t *size) {
    (void)user;
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        if (strcmp(files[i][0], path) != 0) continue;
        free(texts[1]);
        *bytes = texts[1] = with_quotes(files[i][1]);
        *size = strlen(texts[1]);
        return true;
    }
    return false;
}

static const flow_draft *draft_of(const char *path, const char *text) {
    static flow_graph_options options = {.read = read_file};
    static flow_draft draft;
    options.allocator = stage_allocator;
    free(texts[0]);
    texts[0] = with_quotes(text);
    draft = (flow_draft){texts[0], strlen(texts[0]), path, &options};
    answer.size = 0;
    return &draft;
}

#define WRITE stage_write, &answer, &error

static void expect(flow_status status, const char *pattern) {
    if (status != FLOW_OK) fail_msg("%s", error.message);
    stage_write(&answer, "", 1);
    expect_json(answer.bytes, pattern);
}

static void the_catalog_has_types_sections_and_nodes(void **state) {
    (void)state;
    answer.size = 0;
    expect(flow_describe_catalog(&stage_allocator, WRITE),
           "{'types': ['...', {'name': 'vec3', 'zero': [0, 0, 0]}, {'name': 'list of int', 'zero': "
           "[]}],"
           " 'sections': ['...', {'key': 'effects', 'entry': {'fields': ['...', {'key': 'combine', "
           "'choices': ['...', 'min']}]}}],"
           " 'nodes': ['...', {'type': 'on', 'query': false, 'settings': ['...', {'key': 'event', "
           "'kind': 'text', 'required': true}]}]}");
}

static void pins_have_their_types_places_and_sources(void **state) {
    (void)state;
    expect(
        flow_describe_graph(draft_of("door.flow", door), WRITE),
        "{'name': 'door', 'runs': true, 'diagnostics': [], 'files': ['door.flow', "
        "'lib/shared.flow', 'pulse.flow'],"
        " 'declarations': ['...', {'name': 'kind', 'choices': ['oak', 'iron']}, {'name': 'health', "
        "'file': 'lib/shared.flow'}, {'name': 'made', 'type': 'kind'}],"
        " 'nodes': {"
        " 'hit': {'outputs': [{'name': 'damage', 'type': 'int'}, {'type': 'entity'}],"
        "   'outs': [{'key': ['out'], 'links': [{'node': 'hurt', 'in': 'in'}, {'node': 'wait', "
        "'in': 'restart'}, {'node': 'flash'}]}]},"
        " 'hurt': {'inputs': [{'key': ['of'], 'fallback': 'self'},"
        "   {'accepts': ['int'], 'reads': [{'node': 'hit', 'pin': 'who'}, {'pin': 'damage'}]}]},"
        " 'wait': {'inputs': ['...', {'accepts': ['int', 'number'], 'from': {'node': 'hit', 'pin': "
        "'damage'}}]},"
        " 'pick': {'inputs': [{'accepts': ['int', 'name', 'kind']}], 'outs': [{'key': "
        "['default']}, {'key': ['cases', '1']}]},"
        " 'odds': {'inputs': [{'key': ['choices', 0, 'weight']}], 'outs': [{'key': ['choices', 0, "
        "'out']}], 'grows': ['choices']},"
        " 'flash': {'file': 'pulse.flow', 'ins': ['in'], 'outs': [{'key': ['out_events', 'on']}],"
        "   'inputs': [{'key': ['args', 'seconds'], 'fallback': '2'}]}}}");
    expect(flow_describe_graph(draft_of(files[1][0], files[1][1]), WRITE),
           "{'nodes': {'begin': {'ins': [], 'inputs': [], 'outs': [{'key': ['out_events', 'in']}]},"
           " 'end': {'ins': ['on'], 'outs': [], 'inputs': [{'key': ['args', 'left']}]}}}");
}

static void a_faulty_graph_keeps_its_pins_and_places_its_faults(void **state) {
    (void)state;
    expect(flow_describe_graph(draft_of("a.flow", "{'flow': 1, 'nodes': {\n"
                                                  "'é': {'type': 'delay', 'don': []},\n"
                                                  "'b': {'type': 'let', 'value': {'expr': "
                                                  "'`\xF0\x9F\x98\x80` == nope'}, 'out': 'gone'},\n"
                                                  "'c': {'type': 'wobble'}, 'd': 5}}"),
                               WRITE),
           "{'runs': false, 'nodes': {'é': {'ins': ['...', 'in']}, 'c': {'type': 'wobble', 'ins': "
           "[]}, 'd': {'type': ''}},"
           " 'diagnostics': ['...', {'node': 'é', 'pin': 'seconds', 'line': 2, 'column': 1, "
           "'severity': 'fault'},"
           " {'node': 'é', 'pin': 'don', 'column': 24},"
           " {'node': 'b', 'pin': 'value', 'line': 3, 'column': 32, 'offset': 8},"
           " {'node': 'b', 'pin': 'out', 'offset': null}, {'node': 'c', 'pin': 'type'}]}");
    expect(flow_describe_graph(draft_of("a.flow", "{'flow': 1,\n 'nodes': {]"), WRITE),
           "{'nodes': {}, 'diagnostics': [{'line': 2, 'column': 12, 'node': null}]}");
}

static void a_faulty_machine_has_its_states_and_names_what_to_declare(void **state) {
    (void)state;
    expect(
        flow_describe_graph(
            draft_of("a.flow",
                     "{'flow': 1, 'nodes': {'ai': {'type': 'state_machine', 'initial': 'up', "
                     "'transitions': [{'on': 'nap', 'if': {'expr': '1 < 2'}, 'to': 'up'}], "
                     "'states': {'up': {'states': {'run': {'transitions': [{'after': 2}]}}}}}}}"),
            WRITE),
        "{'diagnostics': ['...', {'undeclared': {'section': 'events', 'name': 'nap'}}],"
        " 'nodes': {'ai': {'machine': {"
        " 'states': [{'name': 'up', 'parent': null, 'initial': true}, {'parent': 'up', "
        "'initial': false, 'key': ['states', 'up', 'states', 'run']}],"
        " 'transitions': [{'from': '', 'to': 'up', 'label': 'on nap if 1 < 2', 'key': "
        "['transitions', 0]}, {'from': 'run', 'to': '', 'label': 'after 2 s'}]}}}}");
}

static void a_tick_that_cannot_be_batched_gets_advice(void **state) {
    (void)state;
    expect(
        flow_describe_graph(draft_of("a.flow", "{'flow': 1, 'nodes': {'t': {'type': 'tick', 'out': "
                                               "'s'}, 's': {'type': 'spawn', 'prefab': 'p'}}}"),
                            WRITE),
        "{'runs': true, 'diagnostics': [{'severity': 'advice', 'node': 's',"
        " 'message': 'its tick runs one entity at a time, because this node spawns an entity'}]}");
}

static void expect_no(const char *text) {
    char *wanted = with_quotes(text);
    assert_null(strstr(answer.bytes, wanted));
    free(wanted);
}

static void only_what_fits_a_pin_is_offered(void **state) {
    (void)state;
    expect(flow_describe_offers(draft_of("door.flow", door), NULL, WRITE),
           "{'offers': ['...', {'label': 'on hit', 'node': {'type': 'on', 'event': 'hit'}}, "
           "{'label': 'on spawned'}, {'label': 'add'}]}");
    expect_no("'send spawned'");
    expect_no("'label':'input'");
    expect(flow_describe_offers(draft_of("door.flow", door),
                                &(flow_pin_place){"hit", "outputs", "damage"}, WRITE),
           "{'offers': ['...', {'label': 'send hit', 'pin': {'key': ['args', 'damage']}}, "
           "{'label': 'set health', 'pin': {'name': 'value'}}, {'label': 'switch'}]}");
    expect_no("'set position'");
    expect_no("'label':'branch'");
    expect(flow_describe_offers(draft_of("door.flow", door),
                                &(flow_pin_place){"hit", "outputs", "who"}, WRITE),
           "{'offers': ['...', {'label': 'destroy'}]}");
    expect_no("'label':'switch'");
    expect(flow_describe_offers(draft_of("door.flow", door),
                                &(flow_pin_place){"wait", "inputs", "seconds"}, WRITE),
           "{'offers': ['...', {'label': 'get health'}]}");
    expect_no("'label':'less'");
    expect(flow_describe_offers(draft_of("door.flow", door),
                                &(flow_pin_place){"hit", "outs", "out"}, WRITE),
           "{'offers': ['...', {'label': 'gate', 'pin': {'name': 'in'}}]}");
    expect_no("'on hit'");
    assert_int_equal(flow_describe_offers(draft_of("door.flow", door),
                                          &(flow_pin_place){"hit", "inputs", "x"}, WRITE),
                     FLOW_ERROR_UNKNOWN);
}

static void expect_completions(const char *setting, const char *before, const char *pattern) {
    expect(flow_describe_completions(draft_of("door.flow", door),
                                     &(flow_cursor){"hurt", setting, before}, WRITE),
           pattern);
}

static void completion_follows_types(void **state) {
    (void)state;
    expect_completions(
        "property", NULL,
        "{'options': [{'label': 'health', 'detail': 'int'}, {'label': 'position'}]}");
    expect_completions(NULL, "1 + wo",
                       "{'length': 2, 'options': ['...', {'label': 'worn'}, {'label': 'hit', "
                       "'kind': 'node'}, {'label': 'clamp'}]}");
    expect_completions(NULL, "max(hit.",
                       "{'length': 0, 'options': [{'label': 'damage'}, {'label': 'who'}]}");
    expect_completions(NULL, "find('x').p",
                       "{'length': 1, 'options': [{'label': 'health'}, {'label': 'position'}]}");
    expect_completions(NULL, "hit.who.position.",
                       "{'options': [{'label': 'x'}, {'label': 'y'}, {'label': 'z'}]}");
    expect_completions(NULL, "kind.",
                       "{'options': [{'label': 'oak', 'detail': 'kind'}, {'label': 'iron'}]}");
    expect_completions(NULL, "worn.", "{'options': []}");
}

static flow_status rename_in_door(const char *kind, const char *name, const char *to) {
    return flow_describe_renaming(draft_of("door.flow", door),
                                  &(flow_renaming){kind, name, to, NULL, false}, WRITE);
}

static void a_rename_follows_links_wires_and_expressions(void **state) {
    (void)state;
    expect(rename_in_door("node", "hit", "struck"),
           "{'edits': [{'key': ['nodes', 'hit', 'was'], 'value': 'hit'}, {'key': ['nodes', 'hit'], "
           "'name': 'struck'},"
           " {'key': ['nodes', 'hurt', 'value', 'expr'], 'value': 'struck.who.health - "
           "struck.damage + worn'},"
           " {'key': ['nodes', 'wait', 'seconds', 'from'], 'value': 'struck.damage'}]}");
    expect(rename_in_door("node", "wait", "a while"),
           "{'edits': [{'key': ['nodes', 'hit', 'out', 1], 'value': 'a while.restart'}, {}, {}]}");
    expect(rename_in_door("variables", "worn", "wear"),
           "{'edits': [{'value': 'hit.who.health - hit.damage + wear'}, {'value': 'worn'}, "
           "{'name': 'wear'}]}");
    expect(rename_in_door("properties", "health", "life"),
           "{'edits': [{'key': ['nodes', 'hurt', 'property'], 'value': 'life'}, {'value': "
           "'hit.who.life - hit.damage + worn'},"
           " {'file': 'lib/shared.flow', 'key': ['checks', 'living', 'property']}, {'name': "
           "'life'}, {'file': 'pulse.flow', 'value': 'self.life'}]}");
    expect(
        rename_in_door("properties", "position", "place"),
        "{'edits': [{'key': ['nodes', 'near', 'position'], 'value': 'place'}, {'name': 'place'}]}");
    expect(
        rename_in_door("enums", "kind", "wood"),
        "{'edits': [{'name': 'wood'}, {'key': ['variables', 'made', 'type'], 'value': 'wood'}]}");
    expect(rename_in_door("file", "pulse.flow", "fx/blink.flow"),
           "{'edits': [{'value': 'fx/blink.flow'}, {'file': 'pulse.flow', 'key': ['use'], 'value': "
           "'../lib/shared.flow'}]}");
    assert_int_equal(rename_in_door("node", "hit", "worn"), FLOW_ERROR_CLASH);
    assert_int_equal(rename_in_door("node", "hit", "two words"), FLOW_ERROR_CLASH);
    assert_int_equal(rename_in_door("events", "spawned", "born"), FLOW_ERROR_UNKNOWN);
}

static void running_out_of_memory_is_an_error_and_leaks_nothing(void **state) {
    (void)state;
    flow_status status = FLOW_ERROR_MEMORY;
    for (size_t turn = 1; status != FLOW_OK; turn++) {
        assert_int_equal(status, FLOW_ERROR_MEMORY);
        stage_heap.fail_at = stage_heap.allocations + turn;
        status = flow_describe_graph(draft_of("door.flow", door), WRITE);
    }
    stage_heap.fail_at = 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(the_catalog_has_types_sections_and_nodes),
        STAGE_TEST(pins_have_their_types_places_and_sources),
        STAGE_TEST(a_faulty_graph_keeps_its_pins_and_places_its_faults),
        STAGE_TEST(a_faulty_machine_has_its_states_and_names_what_to_declare),
        STAGE_TEST(a_tick_that_cannot_be_batched_gets_advice),
        STAGE_TEST(only_what_fits_a_pin_is_offered),
        STAGE_TEST(completion_follows_types),
        STAGE_TEST(a_rename_follows_links_wires_and_expressions),
        STAGE_TEST(running_out_of_memory_is_an_error_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
