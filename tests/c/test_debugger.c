/* The debugger, over a link that plays the editor's part from a script. */
#include "json_match.h"
#include "stage.h"

#include <stdio.h>
#include <stdlib.h>

/* A request, and the pattern of its answer. With a `graph`, the request has %s for its blob. */
typedef struct exchange {
    const char *request, *answer;
    flow_graph *graph;
} exchange;

static struct {
    const exchange *script;
    size_t count, asked, answered;
    char *line;
    bool plays, closed;
} editor;

static char *hexadecimal(const flow_graph *graph) {
    size_t size = 0;
    const unsigned char *blob = graph ? flow_graph_blob(graph, &size) : NULL;
    char *digits = calloc(2 * size + 1, 1);
    for (size_t i = 0; i < size; i++) snprintf(digits + 2 * i, 3, "%02x", blob[i]);
    return digits;
}

/* A player gets a line only when it waits for one, so that the clock has no part in a test. */
static bool receive(void *user, double seconds, const char **line) {
    (void)user;
    free(editor.line);
    *line = editor.line = NULL;
    if (editor.asked == editor.count) return seconds == 0;
    if (editor.plays && seconds == 0) return true;
    const exchange *next = &editor.script[editor.asked++];
    char *digits = hexadecimal(next->graph), *request = with_quotes(next->request),
         *gap = strstr(request, "%s");
    if (gap) *gap = 0;
    size_t size = strlen(next->request) + strlen(digits) + 32;
    *line = editor.line = malloc(size);
    snprintf(editor.line, size, "{\"id\": %zu, %s%s%s}", editor.asked, request, digits,
             gap ? gap + 2 : "");
    free(digits);
    free(request);
    return true;
}

static bool send(void *user, const char *line, size_t size) {
    (void)user;
    assert_int_equal(strlen(line), size);
    if (!strncmp(line, "{\"name\"", 7)) return true;
    assert_true(editor.answered < editor.asked);
    const char *pattern = editor.script[editor.answered++].answer;
    if (!stage_heap.fail_at) expect_json(line, pattern ? pattern : "{'error': null}");
    return true;
}

static void note_closed(void *user) {
    (void)user;
    editor.closed = true;
}

static const flow_debug_link scripted = {receive, send, note_closed, NULL};

static void prepare(const exchange *script, size_t count, bool plays) {
    editor.script = script;
    editor.count = count;
    editor.asked = editor.answered = 0;
    editor.plays = plays;
    editor.closed = false;
}

static void finish(void) {
    size_t left = editor.count - editor.answered;
    editor.count = editor.answered = editor.asked = 0;
    assert_int_equal(left, 0);
}

/* The game does `action` while the editor goes through the script. */
#define WHILE(action, ...)                                                                         \
    do {                                                                                           \
        const exchange script[] = {__VA_ARGS__};                                                   \
        prepare(script, sizeof script / sizeof *script, false);                                    \
        action;                                                                                    \
        finish();                                                                                  \
    } while (0)
#define ASK(...) WHILE(flow_debug_poll(stage), __VA_ARGS__)
#define PLAY(...)                                                                                  \
    do {                                                                                           \
        const exchange script[] = {__VA_ARGS__};                                                   \
        prepare(script, sizeof script / sizeof *script, true);                                     \
        assert_int_equal(flow_play(&scripted, &stage_allocator), FLOW_OK);                         \
        finish();                                                                                  \
    } while (0)

#define DO(request)                                                                                \
    { "'do': " request, NULL, NULL }
#define SEE(request, answer)                                                                       \
    { "'do': " request, answer, NULL }
#define LOOK(answer) SEE("'look', 'behaviour': 'door', 'entity': 1", answer)
#define LOAD(graph)                                                                                \
    { "'do': 'load', 'blobs': ['%s']", NULL, graph }
#define PUSH(entity, force)                                                                        \
    DO("'send', 'entity': " #entity ", 'event': 'push', 'args': {'force': " #force "}")
#define HAS(members) "{'entity': {'fields': ['...', {" members "}]}}"

#define DOOR(limit)                                                                                \
    "'properties': {'open': {'type': 'bool'}, 'wear': {'type': 'int'}}, 'variables': {'last': "    \
    "{'type': 'int'}},"                                                                            \
    "'events': {'push': [{'name': 'force', 'type': 'int'}], 'kick': [{'name': 'whom', 'type': "    \
    "'entity'}], 'knock': []},"                                                                    \
    "'nodes': {'push': {'type': 'on', 'event': 'push', 'out': ['note', 'hard']},"                  \
    " 'note': {'type': 'set_variable', 'variable': 'last', 'value': {'from': 'push.force'}},"      \
    " 'hard': {'type': 'branch', 'condition': {'expr': 'push.force > " #limit                      \
    "'}, 'yes': 'lock'},"                                                                          \
    " 'lock': {'type': 'gate', 'out': 'wait'}, 'wait': {'type': 'delay', 'seconds': 1, 'done': "   \
    "['swing', 'lock.close']},"                                                                    \
    " 'swing': {'type': 'set', 'property': 'open', 'value': true},"                                \
    " 'kick': {'type': 'on', 'event': 'kick', 'out': 'dent'},"                                     \
    " 'dent': {'type': 'set', 'property': 'wear', 'of': {'from': 'kick.whom'}, 'value': {'expr': " \
    "'kick.whom.wear + 1'}}}"

static void counts_values_and_state_say_why_a_door_stayed_shut(void **state) {
    (void)state;
    PLAY(LOAD(stage_graph("door", DOOR(5))), PUSH(1, 3),
         LOOK("{'nodes': {'push': {'count': 1, 'outs': {'out': 1}, 'outputs': {'force': {'text': "
              "'3'}}}, 'note': {'outs': {'out': 1}},"
              " 'hard': {'fired': 'no', 'outs': {'yes': null}, 'inputs': {'condition': "
              "{'text': 'false'}}}, 'lock': null}}"),
         PUSH(1, 9), DO("'advance', 'frames': 30"),
         LOOK("{'frame': 30, 'nodes': {'hard': {'count': 2, 'fired': 'yes', 'outs': {'yes': 1, "
              "'no': 1}}},"
              " 'entity': {'timers': [{'behaviour': 'door', 'name': 'wait.done', 'left': 0.5}]}}"),
         DO("'advance', 'frames': 30"), PUSH(1, 9), DO("'send', 'entity': 1, 'event': 'knock'"),
         LOOK("{'nodes': {'lock': {'count': 3, 'outs': {'out': 1}}}, 'unhandled': [{'event': "
              "'knock', 'prefab': 'door', 'count': 1}],"
              " 'entity': {'timers': [], 'fields': ['...', {'kind': 'variable', 'name': 'last'}, "
              "{'kind': 'state', 'name': 'lock.open', 'value': {'text': 'false'}}]}}"));
}

static void counts_are_summed_over_all_or_kept_to_one_entity(void **state) {
    (void)state;
    PLAY(LOAD(stage_graph("door", DOOR(5))),
         SEE("'spawn', 'prefab': 'door', 'count': 299", "{'entity': 2}"), PUSH(null, 1),
         LOOK("{'entities': 300, 'nodes': {'push': {'count': 300}}}"), DO("'focus', 'entity': 7"),
         PUSH(null, 1), PUSH(8, 2),
         LOOK("{'focus': 7, 'nodes': {'push': {'count': 1, 'outputs': {'force': {'text': '1'}}}}}"),
         SEE("'entities', 'behaviour': 'door', 'after': 298",
             "{'total': 300, 'entities': [{'entity': 299}, {'entity': 300}]}"));
}

static void a_breakpoint_stops_on_its_condition_and_steps(void **state) {
    (void)state;
    PLAY(LOAD(stage_graph("door", DOOR(5))), DO("'spawn', 'prefab': 'door'"),
         SEE("'breakpoints', 'breakpoints': [{'property': 'open', 'condition': 'value =='}]",
             "{'error': 'the condition \\'value ==\\': the condition ends where a pin, a variable, "
             "self.property or a literal should follow'}"),
         DO("'breakpoints', 'breakpoints': [{'behaviour': 'door', 'node': 'note', 'entity': 2, "
            "'condition': 'value > 5 and not self.open or last == -4'}]"),
         PUSH(1, 9), PUSH(2, 3), LOOK("{'stop': null}"), PUSH(2, 9),
         LOOK("{'stop': {'node': 'note', 'entity': 2, 'breakpoint': 0, 'pins': {'value': {'text': "
              "'9'}}}}"),
         SEE("'send', 'entity': 1, 'event': 'knock'",
             "{'error': '\\'send\\' cannot be done at a stop: continue first'}"),
         DO("'step'"), LOOK("{'stop': {'node': 'hard', 'breakpoint': null}}"), DO("'continue'"),
         LOOK("{'stop': null}"), PUSH(2, -4), LOOK("{'stop': null}"), PUSH(2, 0),
         LOOK("{'stop': {'node': 'note'}}"), DO("'continue'"),
         DO("'breakpoints', 'breakpoints': [{'property': 'open', 'entity': 2}]"),
         DO("'advance', 'frames': 100"),
         LOOK("{'frame': 60, 'stop': {'node': 'swing', 'write': {'entity': 2, 'name': 'open', "
              "'value': {'text': 'true'}}}}"),
         DO("'continue'"), LOOK("{'frame': 100, 'stop': null}"));
}

static void a_condition_reads_other_nodes(void **state) {
    (void)state;
    PLAY(LOAD(stage_graph("door", DOOR(5))),
         DO("'breakpoints', 'breakpoints': [{'behaviour': 'door', 'node': 'lock', 'condition': "
            "'push.force > 7 and not lock.open'}]"),
         PUSH(1, 9), DO("'advance', 'frames': 100"), PUSH(1, 6), LOOK("{'stop': null}"), PUSH(1, 8),
         LOOK("{'stop': {'node': 'lock'}, 'log': []}"), DO("'continue'"));
}

static void a_machine_shows_its_states_for_one_and_for_all(void **state) {
    (void)state;
    PLAY(LOAD(stage_graph(
             "door",
             "'events': {'push': [{'name': 'force', 'type': 'int'}]}, 'nodes': {'ai': {'type': "
             "'state_machine', 'initial': 'shut', 'states': {'shut': {'transitions': [{'on': "
             "'push', 'to': 'open'}]}, 'open': {'transitions': [{'after': 1, 'to': 'shut'}]}}}}")),
         DO("'spawn', 'prefab': 'door', 'count': 4"), PUSH(1, 0),
         LOOK("{'entity': {'active': [{'behaviour': 'door', 'node': 'ai', 'state': 'open'}]},"
              " 'census': ['...', {'node': 'ai', 'state': 'shut', 'count': 4}]}"),
         DO("'breakpoints', 'breakpoints': [{'behaviour': 'door', 'node': 'ai', 'condition': "
            "'ai.shut'}]"),
         DO("'advance', 'frames': 100"),
         LOOK("{'frame': 60, 'stop': {'event': 'enter'}, 'census': [{'count': 5}], 'log': []}"),
         DO("'continue'"));
}

static void a_cooldown_shows_when_it_is_ready(void **state) {
    (void)state;
    PLAY(LOAD(stage_graph("door", "'nodes': {'born': {'type': 'on', 'event': 'spawned', 'out': "
                                  "'rest'}, 'rest': {'type': 'cooldown', 'seconds': 1.5}}")),
         LOOK(HAS("'name': 'rest.ready', 'value': {'text': 'in 1.5 s'}")),
         DO("'advance', 'frames': 120"), LOOK(HAS("'value': {'text': '0.5 s ago'}")));
}

static void lists_text_quats_and_slowed_timers_are_shown_and_set(void **state) {
    (void)state;
    PLAY(LOAD(stage_graph(
             "door", "'properties': {'facing': {'type': 'quat'}, 'keys': {'type': 'list', 'of': "
                     "'quat'}, 'label': {'type': 'text', 'default': 'oak'}},"
                     " 'events': {'push': [{'name': 'force', 'type': 'int'}]}, 'nodes': {'born': "
                     "{'type': 'on', 'event': 'spawned', 'out': 'wait'},"
                     " 'wait': {'type': 'delay', 'seconds': 2, 'done': 'keep'}, 'keep': {'type': "
                     "'append', 'property': 'keys', 'value': {'expr': 'self.facing'}},"
                     " 'push': {'type': 'on', 'event': 'push', 'out': 'slow'}, 'slow': {'type': "
                     "'set_time_scale', 'scale': {'expr': 'push.force / 2'}}}")),
         LOOK(HAS("'name': 'facing', 'value': {'type': 'quat', 'text': '(0, 0, 0, 1)'}")),
         LOOK(HAS("'name': 'label', 'value': {'type': 'text', 'text': 'oak'}")),
         DO("'set', 'entity': 1, 'name': 'facing', 'value': [1, 2, 3, 4]"),
         DO("'set', 'entity': 1, 'name': 'keys', 'value': [[5, 6, 7, 8]]"),
         SEE("'set', 'entity': 1, 'name': 'facing', 'value': [1, 2, 3]",
             "{'error': '\\'facing\\' needs a quat'}"),
         PUSH(1, 1), DO("'advance', 'frames': 60"),
         LOOK("{'entity': {'timers': [{'name': 'wait.done', 'left': 1.5}]}}"), PUSH(1, 0),
         DO("'advance', 'frames': 60"),
         LOOK("{'entity': {'timers': [{'name': 'wait.done', 'left': 1.5}]}}"), PUSH(1, 2),
         DO("'advance', 'frames': 90"),
         LOOK(HAS("'name': 'keys', 'value': {'type': 'list of quat', 'text': '[(5, 6, 7, 8), (1, "
                  "2, 3, 4)]'}, 'writer': {'node': 'keep'}")));
}

static void a_value_leads_to_its_writer(void **state) {
    (void)state;
    PLAY(LOAD(stage_graph("door", DOOR(5))), DO("'spawn', 'prefab': 'door'"),
         DO("'advance', 'frames': 20"), LOOK(HAS("'name': 'wear', 'writer': null")),
         DO("'send', 'entity': 2, 'event': 'kick', 'args': {'whom': 1}"),
         DO("'advance', 'frames': 40"), DO("'set', 'entity': 1, 'name': 'wear', 'value': 7"),
         LOOK(HAS("'name': 'wear', 'writer': {'node': null, 'frame': 60}")),
         DO("'seek', 'frame': 50"),
         LOOK(HAS("'name': 'wear', 'value': {'text': '1'}, 'writer': {'behaviour': 'door', "
                  "'node': 'dent', 'entity': 2, 'frame': 20}")));
    PLAY(LOAD(stage_graph(
             "door", "'properties': {'gold': {'type': 'int'}}, 'nodes': {'born': {'type': 'on', "
                     "'event': 'spawned', 'out': 'pay'},"
                     " 'pay': {'type': 'request', 'steps': [{'property': 'gold', 'add': 5}]}}")),
         DO("'advance'"), LOOK(HAS("'name': 'gold', 'writer': {'node': 'pay', 'entity': 1}")));
}

static void a_rewind_replays_the_inputs_under_an_edited_graph(void **state) {
    (void)state;
    PLAY(LOAD(stage_graph("door", DOOR(5))), DO("'advance', 'frames': 40"), PUSH(1, 4),
         DO("'advance', 'frames': 70"), LOOK(HAS("'name': 'open', 'value': {'text': 'false'}")),
         DO("'seek', 'frame': 35"),
         LOOK("{'frame': 35, 'nodes': {'push': null}, 'play': {'last': 110, 'inputs': [{'text': "
              "'spawn door'}, {'frame': 40, 'text': 'send push #1'}]}}"),
         DO("'seek', 'frame': 100"), LOOK("{'nodes': {'push': {'count': 1}}}"),
         DO("'seek', 'frame': 35"), LOAD(stage_graph("door", DOOR(2))),
         DO("'advance', 'frames': 75"),
         LOOK(HAS("'name': 'open', 'value': {'text': 'true'}, 'writer': {'frame': 100}")),
         DO("'breakpoints', 'breakpoints': [{'behaviour': 'door', 'node': 'hard'}]"),
         DO("'seek', 'frame': 0"), DO("'advance', 'frames': 50"),
         LOOK("{'frame': 40, 'stop': {'node': 'hard'}}"), DO("'seek', 'frame': 10"),
         DO("'destroy', 'entity': 1"),
         LOOK("{'stop': null, 'entity': null, 'play': {'last': 10, 'inputs': [{}, {'text': "
              "'destroy #1'}]}}"));
}

static void stand_ins_log_the_calls_and_give_answers(void **state) {
    (void)state;
    PLAY(LOAD(stage_graph(
             "door", "'functions': {'ask': {'inputs': [{'name': 'who', 'type': 'entity'}], "
                     "'outputs': [{'name': 'mood', 'type': 'name'}]}},"
                     "'node_types': {'animate': {'later': ['finished']}}, 'events': {'push': "
                     "[{'name': 'force', 'type': 'int'}]},"
                     "'nodes': {'push': {'type': 'on', 'event': 'push', 'out': ['shot', 'wave']},"
                     " 'shot': {'type': 'spawn', 'prefab': 'bolt', 'properties': {'speed': 3}},"
                     " 'wave': {'type': 'animate', 'out_events': {'finished': 'ask'}},"
                     " 'ask': {'type': 'call', 'name': 'ask', 'args': {'who': {'expr': 'self'}}, "
                     "'out': 'say'},"
                     " 'say': {'type': 'log', 'message': 'feels', 'args': {'mood': {'from': "
                     "'ask.mood'}}}}")),
         PUSH(1, 0), DO("'answer', 'function': 'ask', 'outputs': {'mood': 'calm'}"),
         DO("'fire', 'entity': 1, 'node': 'wave', 'event': 'finished'"),
         LOOK("{'entities': 2, 'play': {'prefabs': ['door', 'bolt', 'other'], 'waiting': [{'node': "
              "'wave', 'events': ['finished']}]},"
              " 'log': [{'kind': 'call', 'text': 'animate.in()'}, {'text': 'ask(who=door#1)', "
              "'entity': 1}, {'kind': 'log', 'text': 'feels mood=calm'}]}"),
         SEE("'look', 'since': 2", "{'log': [{'number': 3}]}"));
}

static void bad_requests_are_refused(void **state) {
    (void)state;
    PLAY(SEE("'look'", "{'error': 'no graph is loaded yet'}"),
         SEE("'load', 'blobs': ['zz']", "{'id': 2}"), LOAD(stage_graph("door", DOOR(5))),
         SEE("5", "{'error': 'this session has no request \\'\\''}"),
         SEE("'set', 'entity': 1, 'name': 'wear', 'value': 1.5",
             "{'error': '\\'wear\\' needs an int'}"),
         SEE("'send', 'entity': 9, 'event': 'knock'", "{'error': 'there is no living entity 9'}"),
         SEE("'spawn', 'prefab': 'door', 'count': -1",
             "{'error': 'spawn from 1 to 100000 at a time'}"),
         LOOK("{'entities': 1, 'play': {'inputs': [{}]}}"));
}

static flow_entity attach_a_door(void) {
    stage_prefab("door", (flow_behaviour){.graph = stage_graph("door", DOOR(5))});
    editor.plays = false;
    OK(flow_debug_attach(stage, &(flow_debug_def){.link = scripted}));
    return stage_spawn("door");
}

static void a_game_stops_takes_edits_and_runs_on_alone(void **state) {
    (void)state;
    flow_entity door = attach_a_door();
    flow_graph *edited = stage_graph("door", DOOR(2));
    WHILE(stage_run(1, 0),
          DO("'breakpoints', 'breakpoints': [{'behaviour': 'door', 'node': 'hard'}]"));
    WHILE(stage_send(door, "push", 3), LOOK("{'stop': {'node': 'hard'}, 'play': null}"),
          {"'do': 'reload', 'behaviour': 'door', 'blob': '%s'", NULL, edited}, DO("'continue'"));
    stage_run(1, 2);
    assert_false(stage_get(door, "open").boolean);
    ASK(LOOK("{'log': ['...', {'text': 'reloaded door'}]}"));
    stage_send(door, "push", 3); /* the editor goes away at this stop */
    assert_false(flow_debug_attached(stage));
    stage_run(1, 2);
    assert_true(stage_get(door, "open").boolean);
    assert_true(editor.closed);
    assert_int_not_equal(
        flow_scene_executor(stage, flow_find_prefab(stage, "door"), stage_name("door")),
        FLOW_STEPPED);
}

static void the_games_own_writes_are_told_from_a_graphs(void **state) {
    (void)state;
    flow_entity door = attach_a_door();
    ASK(DO("'breakpoints', 'breakpoints': [{'property': 'wear'}]"));
    WHILE(OK(flow_send(stage, door, flow_find_event(stage, "kick"), &(flow_value){.entity = door})),
          LOOK("{'stop': {'node': 'dent'}}"), DO("'continue'"));
    assert_true(flow_debug_attached(stage));
    stage_set(door, "wear", (flow_value){.integer = 40});
    WHILE(stage_send(door, "knock", 0),
          LOOK("{'stop': {'node': '', 'write': {'value': {'text': '40'}}}}"),
          LOOK(HAS("'name': 'wear', 'writer': {'node': null}")), DO("'continue'"));
}

static void a_player_that_runs_out_of_memory_leaks_nothing(void **state) {
    (void)state;
    const exchange script[] = {
        LOAD(stage_graph("door", DOOR(5))),
        DO("'breakpoints', 'breakpoints': [{'property': 'open', 'condition': 'value'}]"),
        PUSH(1, 9),
        DO("'advance', 'frames': 20"),
        LOOK("{}"),
        DO("'seek', 'frame': 3")};
    size_t held = stage_heap.bytes;
    for (size_t turn = 1, starved = 1; starved; turn++) {
        prepare(script, sizeof script / sizeof *script, true);
        stage_heap.fail_at = stage_heap.allocations + turn;
        flow_play(&scripted, &stage_allocator);
        starved = stage_heap.allocations >= stage_heap.fail_at;
        stage_heap.fail_at = editor.count = editor.asked = editor.answered = 0;
        assert_int_equal(stage_heap.bytes, held);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(counts_values_and_state_say_why_a_door_stayed_shut),
        STAGE_TEST(counts_are_summed_over_all_or_kept_to_one_entity),
        STAGE_TEST(a_breakpoint_stops_on_its_condition_and_steps),
        STAGE_TEST(a_condition_reads_other_nodes),
        STAGE_TEST(a_machine_shows_its_states_for_one_and_for_all),
        STAGE_TEST(a_cooldown_shows_when_it_is_ready),
        STAGE_TEST(lists_text_quats_and_slowed_timers_are_shown_and_set),
        STAGE_TEST(a_value_leads_to_its_writer),
        STAGE_TEST(a_rewind_replays_the_inputs_under_an_edited_graph),
        STAGE_TEST(stand_ins_log_the_calls_and_give_answers),
        STAGE_TEST(bad_requests_are_refused),
        STAGE_TEST(a_game_stops_takes_edits_and_runs_on_alone),
        STAGE_TEST(the_games_own_writes_are_told_from_a_graphs),
        STAGE_TEST(a_player_that_runs_out_of_memory_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
