/* The verifier, on a blob that is assembled here and then damaged in one way at a time. */
#include "../random/repair.h"
#include "base/memory.h"
#include "flow.h"
#include "vm/graph.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { ROUTINES = FLOW_MAX_CALLS + 8, INSTRUCTIONS = 4 * ROUTINES };
/* Every routine has these registers. The first one's NUMBER is its argument. */
enum { NUMBER, CONSTANT, B, I, N, W, REGISTERS };
/* Offsets into the strings. */
enum { TEST = 1, HEALTH = 6, STATE = 13, PING = 19, HARM = 24, DESTROYED = 29 };
enum { HEALTH_CELL, STATE_CELL, HARM_CELL };
enum { VALUED, VALUELESS };

typedef struct sample {
    flow_blob header;
#define TABLE(item, name, count) _Alignas(8) item name[count]
    TABLE(flow_blob_field, fields, 3);
    TABLE(flow_blob_remote, remotes, 1);
    TABLE(flow_blob_event, events, 2);
    TABLE(flow_blob_default, defaults, 1);
    TABLE(flow_blob_effect, effects, 1);
    TABLE(flow_blob_handler, handlers, 1);
    TABLE(flow_blob_query, queries, 2);
    TABLE(flow_blob_literal, literals, 2);
    TABLE(flow_value, literal_words, 2);
    TABLE(flow_blob_site, traces, 1);
    TABLE(flow_blob_pin, pins, FLOW_MAX_PINS + 1);
    TABLE(flow_blob_routine, routines, ROUTINES);
    TABLE(flow_instruction, instructions, INSTRUCTIONS);
    TABLE(flow_trace_edit, edits, 1);
    TABLE(uint32_t, operands, 5);
    TABLE(flow_value, registers, ROUTINES *REGISTERS);
    TABLE(uint8_t, kinds, ROUTINES *REGISTERS);
    TABLE(char, strings, 39);
#undef TABLE
} sample;

static sample s;

#define DO(name, ...) ((flow_instruction){.code = FLOW_OP_##name, __VA_ARGS__})
#define SERVE(name, ...) DO(SERVICE, .flags = FLOW_SERVICE_##name, __VA_ARGS__)
#define SELECT(query) SERVE(SELECT, .d = (query), .b = 1)
#define DROP SERVE(DROP, .d = 0)
#define SEND(event) SERVE(SEND, .d = (event), .b = 2)
#define AFFECT SERVE(AFFECT, .b = 3)
#define ADD DO(ADD_N, .d = N, .a = NUMBER, .b = CONSTANT)
#define CODE(...)                                                                                  \
    add_routine((flow_instruction[]){__VA_ARGS__},                                                 \
                sizeof((flow_instruction[]){__VA_ARGS__}) / sizeof(flow_instruction))

static void start(void) {
    static const sample declared = {
        .header = {.envelope = {.revision = FLOW_BLOB_REVISION, .version = FLOW_VERSION},
                   .name = TEST,
                   .cell_count = 3,
                   .remote_cell_count = 1,
                   .ticks = {{FLOW_NONE, 0}, {FLOW_NONE, 0}, {FLOW_NONE, 0}}},
        .fields = {{.name = HEALTH, .type = FLOW_NUMBER},
                   {.name = STATE, .type = FLOW_BOOL, .role = FLOW_ROLE_STATE, .cell = 1},
                   {.name = HARM, .type = FLOW_NUMBER, .role = FLOW_ROLE_EFFECT, .cell = 2}},
        .remotes = {{HEALTH, FLOW_NUMBER, 0}},
        .events = {{PING, {0, 1}}, {DESTROYED, {0, 0}}},
        .effects = {{.name = HARM, .type = FLOW_NUMBER}},
        .handlers = {{.change = FLOW_NONE}},
        .queries = {{.population = TEST, .position = FLOW_NONE},
                    {.population = TEST, .position = FLOW_NONE, .value = FLOW_NONE}},
        .literals = {{FLOW_TEXT, {0, 1}}, {FLOW_NUMBER_LIST, {1, 1}}},
        .operands = {W, N, N, CONSTANT, REGISTERS},
        .strings = "\0test\0health\0state\0ping\0harm\0destroyed"};
    s = declared;
    memcpy(s.header.envelope.magic, FLOW_BLOB_MAGIC, sizeof s.header.envelope.magic);
    for (size_t i = 0; i < FLOW_COUNT_OF(s.pins); i++) s.pins[i].type = FLOW_NUMBER;
#define PLACE(name) s.header.name = (flow_span){offsetof(sample, name), FLOW_COUNT_OF(s.name)};
    /* clang-format off */
    PLACE(fields) PLACE(remotes) PLACE(events) PLACE(effects) PLACE(handlers) PLACE(queries)
    PLACE(literals) PLACE(literal_words) PLACE(defaults)
    PLACE(pins) PLACE(routines) PLACE(instructions) PLACE(operands) PLACE(registers) PLACE(kinds)
    PLACE(strings)
    s.header.routines.count = s.header.instructions.count = 0;
    /* clang-format on */
    static const uint8_t kinds[] = {FLOW_KIND_N, FLOW_KIND_N, FLOW_KIND_B,
                                    FLOW_KIND_I, FLOW_KIND_N, FLOW_KIND_W};
    for (size_t i = 0; i < FLOW_COUNT_OF(s.kinds); i++) s.kinds[i] = kinds[i % REGISTERS];
}

static void add_routine(const flow_instruction *code, size_t count) {
    uint32_t routine = s.header.routines.count++, first = s.header.instructions.count;
    memcpy(s.instructions + first, code, count * sizeof *code);
    s.instructions[first + count] = DO(RETURN, .d = 0);
    s.header.instructions.count += (uint32_t)count + 1;
    s.routines[routine].bodies[FLOW_WATCHED] = (flow_blob_body){
        {first, (uint32_t)count + 1}, {routine * REGISTERS, REGISTERS}, !routine, 2 - !routine};
}

/* "" if the sample opens as it stands. */
static const char *verdict(size_t size, flow_status refusal) {
    static flow_error error;
    flow_graph *graph = NULL;
    flow_status status = flow_graph_open(&s, size, NULL, &graph, &error);
    assert_true((status == FLOW_OK) == (graph != NULL));
    flow_graph_free(graph);
    if (status == FLOW_OK) return "";
    assert_int_equal(status, refusal);
    return error.message;
}

static void check_verdict(const char *said, const char *fault, int line) {
    if (*fault ? !strstr(said, fault) : *said != 0)
        fail_msg("line %d: expected \"%s\", but got \"%s\"", line, fault, said);
}

/* The fault is part of the message, or "" for a blob that must open. */
#define AFTER(fault, ...)                                                                          \
    do {                                                                                           \
        start();                                                                                   \
        __VA_ARGS__;                                                                               \
        seal_blob(&s, sizeof s);                                                                   \
        check_verdict(verdict(sizeof s, FLOW_ERROR_DAMAGED), fault, __LINE__);                     \
    } while (0)
#define WITH_DATA(fault, ...) AFTER(fault, CODE(ADD), __VA_ARGS__)
#define WITH_CODE(fault, ...) AFTER(fault, CODE(__VA_ARGS__))

static void accidents_are_caught(void **state) {
    (void)state;
    WITH_CODE("", ADD);
    for (size_t size = 0; size < sizeof s; size += size < 400 ? 1 : 9973)
        assert_string_not_equal(verdict(size, FLOW_ERROR_DAMAGED), "");
    for (size_t i = 0; i < sizeof s; i += i < 64 ? 1 : 1009) {
        ((char *)&s)[i] ^= 4;
        assert_string_not_equal(verdict(sizeof s, FLOW_ERROR_DAMAGED), "");
        ((char *)&s)[i] ^= 4;
    }
}

static void stored_variants_are_replaced(void **state) {
    (void)state;
    WITH_CODE("", ADD);
    s.routines[0].bodies[FLOW_PLAIN].code.first = FLOW_NONE;
    seal_blob(&s, sizeof s);
    flow_graph *graph, *again;
    assert_int_equal(flow_graph_open(&s, sizeof s, NULL, &graph, NULL), FLOW_OK);
    const flow_blob *opened = flow_graph_blob(graph, NULL);
    assert_int_equal(flow_blob_routines(opened)[0].bodies[FLOW_PLAIN].code.first, 0);
    assert_int_equal(flow_graph_open(opened, sizeof s, NULL, &again, NULL), FLOW_OK);
    flow_graph_free(again);
    flow_graph_free(graph);
}

/* Whether a scene can trace the sample. It opens either way. */
static flow_status trace_sample(void) {
    flow_graph *graph;
    assert_int_equal(flow_graph_open(&s, sizeof s, NULL, &graph, NULL), FLOW_OK);
    flow_scene *scene = flow_scene_new(NULL);
    flow_prefab_def def = {
        .name = "p", .behaviours = &(flow_behaviour){.graph = graph}, .behaviour_count = 1};
    assert_int_equal(flow_define_prefab(scene, &def, NULL), FLOW_OK);
    flow_status status = flow_set_profile(scene, true);
    assert_int_equal(flow_set_profile(scene, true), status);
    flow_scene_free(scene);
    flow_graph_free(graph);
    return status;
}

/* The one routine has this edit, and is said to grow by `growth`. */
static flow_status trace_with(flow_trace_edit edit, uint32_t growth) {
    WITH_DATA("", s.edits[0] = edit, s.routines[0].edit_count = 1,
              s.routines[0].bodies[FLOW_TRACED].code.count =
                  s.routines[0].bodies[FLOW_WATCHED].code.count + growth,
              s.header.edits = (flow_span){offsetof(sample, edits), 1});
    return trace_sample();
}

static flow_status trace_at(flow_blob_site site) {
    WITH_DATA("", s.traces[0] = site, s.header.traces = (flow_span){offsetof(sample, traces), 1});
    return trace_sample();
}

static void traced_code_is_verified_when_a_trace_starts(void **state) {
    (void)state;
    assert_int_equal(trace_at((flow_blob_site){.node = PING}), FLOW_OK);
    assert_int_equal(trace_at((flow_blob_site){.node = sizeof s.strings}), FLOW_ERROR_DAMAGED);
    assert_int_equal(trace_at((flow_blob_site){.pins = {FLOW_NONE, 1}}), FLOW_ERROR_DAMAGED);
    WITH_CODE("only the traced variant", SERVE(TRACE, .d = 0));
    assert_int_equal(trace_with((flow_trace_edit){1, ADD}, 1), FLOW_OK);
    assert_int_equal(trace_with((flow_trace_edit){1, ADD}, 0), FLOW_ERROR_DAMAGED);
    assert_int_equal(trace_with((flow_trace_edit){2, ADD}, 1), FLOW_ERROR_DAMAGED);
    assert_int_equal(trace_with((flow_trace_edit){0, DO(ADD_N, .d = REGISTERS)}, 1),
                     FLOW_ERROR_DAMAGED);
    assert_int_equal(trace_with((flow_trace_edit){1, DO(CLOCK, .replaces = 1, .d = W)}, 0),
                     FLOW_ERROR_DAMAGED);
}

static void another_version_is_named(void **state) {
    (void)state;
    WITH_CODE("", ADD);
    memcpy(s.header.envelope.version, "9.8.7\033", 7);
    seal_blob(&s, sizeof s);
    check_verdict(verdict(sizeof s, FLOW_ERROR_VERSION), "Flow 9.8.7? ", __LINE__);
    WITH_CODE("", ADD);
    s.header.envelope.revision++;
    seal_blob(&s, sizeof s);
    check_verdict(verdict(sizeof s, FLOW_ERROR_VERSION), "build it again", __LINE__);
}

static void a_blob_need_not_be_aligned(void **state) {
    (void)state;
    static _Alignas(8) char shifted[sizeof s + 1];
    flow_graph *graph = NULL;
    WITH_CODE("", ADD);
    assert_int_equal(
        flow_graph_open(memcpy(shifted + 1, &s, sizeof s), sizeof s, NULL, &graph, NULL), FLOW_OK);
    memset(shifted, 0, sizeof shifted);
    assert_string_equal(flow_graph_name(graph), "test");
    assert_null(flow_graph_source(graph, 0));
    flow_graph_free(graph);
}

static void layout_is_checked(void **state) {
    (void)state;
    WITH_DATA("pins is misplaced", s.header.pins.first += 4);
    WITH_DATA("pins is misplaced", s.header.pins.first = 0);
    WITH_DATA("pins is misplaced", s.header.pins.count = 1U << 29);
    WITH_DATA("source file", s.header.envelope.sources = (flow_span){sizeof s - 4, 1});
    WITH_DATA("end with a NUL", s.header.strings.count--);
    WITH_DATA("not UTF-8", s.strings[HEALTH] = (char)0xC3);
    WITH_DATA("not UTF-8", memcpy(s.strings + STATE, "\xC0\x80", 2));
    WITH_DATA("not UTF-8", memcpy(s.strings + STATE, "\xED\xA0\x80", 3));
    WITH_DATA("", memcpy(s.strings + STATE, "\xF0\x9F\x9A\xAA", 4));
    WITH_DATA("no name", s.header.name = 0);
    WITH_DATA("differ in number", s.header.kinds.count--);
    WITH_DATA("more cells", s.header.cell_count = FLOW_NONE);
    WITH_DATA("kinds[0]", s.kinds[100] = FLOW_KIND_O);
}

static void tables_are_checked(void **state) {
    (void)state;
    WITH_DATA("fields[1]: its name is used twice", s.fields[1].name = HEALTH, s.fields[1].role = 0);
    WITH_DATA("fields[2]: its name is used twice", s.fields[2].name = STATE,
              s.fields[2].role = FLOW_ROLE_STATE);
    WITH_DATA("fields[2]: its name is used twice, or out of order",
              s.fields[2].role = FLOW_ROLE_STATE);
    WITH_DATA("events[1]: its name is used twice", s.events[1].name = PING);
    WITH_DATA("instructions overlap", s.header.operands.first = s.header.instructions.first);
    WITH_DATA("a string is out of range", s.fields[0].was = sizeof s.strings);
    WITH_DATA("a name is missing", s.events[0].name = 0);
    WITH_DATA("unknown type", s.fields[1].type = FLOW_TYPE_COUNT + 1);
    WITH_DATA("", s.fields[1].type = FLOW_TEXT, s.fields[1].value[0].bits = 1);
    WITH_DATA("default is not of its type", s.fields[1].type = FLOW_TEXT,
              s.fields[1].value[0].bits = 3);
    WITH_DATA("default is not of its type", s.fields[1].type = FLOW_TEXT,
              s.fields[1].value[0].bits = 2);
    WITH_DATA("its event is wrong", s.defaults[0].event = 2);
    WITH_DATA("its event has no such value", s.defaults[0].event = 1);
    WITH_DATA("default is not of its type", s.defaults[0].value[0].bits = UINT64_MAX);
    WITH_DATA("it is no list or text", s.literals[1].type = FLOW_NUMBER);
    WITH_DATA("its words are wrong", s.literals[1].words.first = 0);
    WITH_DATA("its words are wrong", s.literals[1].words.count = 2);
    WITH_DATA("its words are wrong", s.literals[1].type = FLOW_VEC3_LIST);
    WITH_DATA("default is not of its type", s.literal_words[1].bits = UINT64_MAX);
    WITH_CODE("", SERVE(PUSH, .d = FLOW_NUMBER_LIST, .b = 2));
    WITH_CODE("not what the service takes", SERVE(PUSH, .d = FLOW_INT_LIST, .b = 2));
    WITH_CODE("cannot be used on that", SERVE(BUILD, .d = FLOW_TEXT, .c = 1));
    WITH_CODE("cannot be used on that", SERVE(HOLD, .d = 0, .b = 1));
    WITH_CODE("cannot be used on that", SERVE(SHUFFLE, .d = 0, .b = 1));
    WITH_CODE("unknown service or index", SERVE(LITERAL, .d = 2, .c = 1));
    WITH_DATA("unknown role", s.fields[1].role = FLOW_ROLE_EFFECT_COUNT + 1);
    WITH_DATA("cells are wrong", s.fields[1].cell = 0);
    WITH_DATA("cells are wrong", s.header.cell_count = 4);
    WITH_DATA("default is not of its type", s.fields[1].value[0].bits = 2);
    WITH_DATA("default is not", s.fields[1].type = FLOW_ENTITY, s.fields[1].value[0].bits = 1);
    WITH_DATA("default is not", s.fields[0].value[0].bits = UINT64_MAX);
    WITH_DATA("NaN with a payload", s.registers[1].bits = UINT64_MAX);
    WITH_DATA("cannot switch a tick", s.fields[0].switches = 1);
    WITH_DATA("disagrees with its field", s.remotes[0].type = FLOW_INT);
    WITH_DATA("disagrees with its effect", s.fields[2].type = FLOW_INT);
    WITH_DATA("has no field", s.fields[2].role = FLOW_ROLE_VARIABLE);
    WITH_DATA("cannot be combined", s.effects[0].combine = FLOW_COMBINE_ANY);
    WITH_DATA("too many pins", s.events[0].values.count = FLOW_MAX_PINS + 1);
    WITH_DATA("pins are out of range", s.events[0].values.first = FLOW_NONE);
    WITH_DATA("wrong sort", s.pins[0].type = 0);
    WITH_DATA("built-in event has no values", s.events[1].values.count = 1);
    WITH_DATA("neither an event nor a change", s.handlers[0].change = 0);
    WITH_DATA("position is no vec3", s.queries[0].shape = FLOW_BALL);
    WITH_DATA("too many tests", s.queries[0].test_count = FLOW_MAX_TESTS + 1);
}

static void routines_take_what_they_are_given(void **state) {
    (void)state;
    WITH_DATA("unknown routine", s.handlers[0].routine = 1);
    WITH_DATA("other arguments", s.pins[0].type = FLOW_INT);
    WITH_DATA("other arguments", s.handlers[0].hearing = FLOW_HEARS_ANY);
    WITH_DATA("ticks[2]: its routine takes other", CODE(ADD), s.header.ticks[2].routine = 1);
    WITH_DATA("", s.routines[0].bodies[FLOW_PLAIN].code = (flow_span){FLOW_NONE, FLOW_NONE});
    WITH_DATA("share out its trace edits", s.routines[0].edit_count = 1);
    WITH_DATA("marks differ in number", s.header.marks = (flow_span){offsetof(sample, kinds), 1});
    WITH_DATA("routines overlap", s.header.marks = (flow_span){offsetof(sample, routines), 2});
    WITH_DATA("overlaps another", CODE(ADD), s.routines[0].bodies[FLOW_WATCHED].registers.count++);
    WITH_DATA("overlaps another", CODE(ADD), s.routines[0].bodies[FLOW_WATCHED].code.first = 2);
    WITH_DATA("out of range", s.routines[0].bodies[FLOW_WATCHED].code.count++);
    WITH_DATA("more arguments and constants",
              s.routines[0].bodies[FLOW_WATCHED].constants = FLOW_NONE);
    WITH_DATA("does not end in RETURN", s.instructions[1] = ADD);
}

static void instructions_are_typed(void **state) {
    (void)state;
    WITH_CODE("unknown instruction", (flow_instruction){.code = FLOW_CODE_COUNT});
    WITH_CODE("RETURN before the end", DO(RETURN, .d = 0));
    WITH_CODE("out of range", DO(NEG_N, .d = N, .a = N, .c = REGISTERS));
    WITH_CODE("wrong kind", DO(ADD_N, .d = N, .a = N, .b = I));
    WITH_CODE("wrong kind", DO(LT_N, .d = N, .a = N, .b = N));
    WITH_CODE("writes an argument or a constant", DO(ADD_N, .d = CONSTANT, .a = N, .b = N));
    WITH_CODE("writes an argument or a constant", DO(RANDOM, .d = NUMBER));
    WITH_CODE("a cell is", DO(LOAD_N, .d = N, .a = STATE_CELL));
    WITH_CODE("a cell is", DO(STORE_N, .d = 3, .a = N));
    WITH_CODE("stores to an effect", DO(STORE_N, .d = HARM_CELL, .a = N));
    WITH_CODE("a remote cell is", DO(FETCH_W, .d = W, .a = W));
    WITH_CODE("", SEND(0));
    WITH_CODE("unknown service or index", SEND(2));
    WITH_CODE("unknown service or index", DO(SERVICE, .flags = FLOW_SERVICE_COUNT));
    WITH_CODE("not what the service takes", SERVE(SEND, .b = 3));
    WITH_CODE("not what the service takes", SERVE(SEND, .a = 1, .b = 2));
    WITH_CODE("not what the service takes", SEND(0), SERVE(SEND, .a = 1, .b = 2));
    WITH_CODE("operand is out of range", SERVE(SEND, .a = 3, .b = 2));
    WITH_CODE("operand is out of range", SERVE(RANDOM_OF, .a = 2, .b = 1, .c = 1));
    WITH_CODE("cannot be used on that", SERVE(SEND, .d = 1, .b = 1));
}

static void blocks_nest_and_lists_balance(void **state) {
    (void)state;
    WITH_CODE("", DO(IF, .flags = FLOW_HAS_ELSE, .a = B, .d = 3), ADD, DO(ELSE, .d = 2), ADD);
    WITH_CODE("jumps out", DO(IF, .a = B, .d = 0));
    WITH_CODE("jumps out", DO(IF, .a = B, .d = FLOW_NONE));
    WITH_CODE("jumps out", DO(IF, .a = B, .d = 2), DO(IF, .a = B, .d = 2), ADD);
    WITH_CODE("lacks its ELSE", DO(IF, .flags = FLOW_HAS_ELSE, .a = B, .d = 2), ADD);
    WITH_CODE("ELSE has no IF", DO(ELSE, .d = 1));
    WITH_CODE("has no NEXT", DO(REPEAT, .a = I, .b = I, .d = 2), ADD);
    WITH_CODE("NEXT has no loop", DO(NEXT, .d = 0));
    WITH_CODE("NEXT has no loop", ADD, DO(REPEAT, .a = I, .b = I, .d = 2), DO(NEXT, .d = 2));
    WITH_CODE("leaves a list open", SELECT(VALUED));
    WITH_CODE("leaves a list open", DO(IF, .a = B, .d = 2), SELECT(VALUED), DROP);
    WITH_CODE("pops no list", SELECT(VALUED), DO(IF, .a = B, .d = 2), DROP);
    WITH_CODE("EACH has no list", DO(EACH, .b = W, .d = 2), DO(NEXT, .d = 1));
    WITH_CODE("STOP is in no loop", DO(STOP, .a = B));
#define FILTER(flag, first, second)                                                                \
    SELECT(VALUELESS), DO(EACH, .flags = (flag), .b = W, .d = 4), first, second, DO(NEXT, .d = 3), \
        DROP
    WITH_CODE("", FILTER(FLOW_FILTERS, DO(KEEP, .d = 1, .a = N), DO(STOP, .a = B)));
    WITH_CODE("KEEP has no filter", FILTER(0, DO(KEEP, .d = 0), ADD));
    WITH_CODE("KEEP has no filter", FILTER(FLOW_FILTERS, DO(KEEP, .d = 0), DO(KEEP, .d = 0)));
    WITH_CODE("", FILTER(0, SELECT(VALUED), DROP));
    AFTER("tail GOSUB", CODE(FILTER(0, DO(GOSUB, .flags = FLOW_TAIL, .d = 1), ADD)), CODE(ADD));
}

static void add_nested_branches(uint32_t depth) {
    flow_instruction code[FLOW_MAX_NESTING + 1];
    for (uint32_t i = 0; i < depth; i++) code[i] = DO(IF, .a = B, .d = depth - i);
    add_routine(code, depth);
}

typedef enum call { ONCE, TAIL, TWICE, EITHER, LOOPED } call;

static void add_chain(uint32_t length, call how) {
    for (uint32_t next = 1; next <= length; next++) {
        flow_instruction gosub = DO(GOSUB, .flags = how == TAIL, .d = next);
        if (how == TWICE)
            CODE(gosub, gosub);
        else if (how == EITHER)
            CODE(DO(IF, .flags = FLOW_HAS_ELSE, .a = B, .d = 3), gosub, DO(ELSE, .d = 2), gosub);
        else if (how == LOOPED)
            CODE(DO(REPEAT, .a = I, .b = I, .d = 3), gosub, DO(NEXT, .d = 2));
        else
            CODE(gosub);
    }
    CODE(ADD);
}

static void all_code_ends_within_the_limits(void **state) {
    (void)state;
    WITH_CODE("later routine", DO(GOSUB, .d = 0));
    AFTER("later routine", CODE(ADD), CODE(DO(GOSUB, .d = 1)));
    AFTER("", add_nested_branches(FLOW_MAX_NESTING));
    AFTER("blocks are nested too deeply", add_nested_branches(FLOW_MAX_NESTING + 1));
    AFTER("", add_chain(FLOW_MAX_CALLS, ONCE));
    AFTER("GOSUBs are nested too deeply", add_chain(FLOW_MAX_CALLS + 1, ONCE));
    AFTER("", add_chain(FLOW_MAX_CALLS + 1, TAIL));
    AFTER("", add_chain(FLOW_MAX_LOOPS, LOOPED));
    AFTER("loops are nested too deeply", add_chain(FLOW_MAX_LOOPS + 1, LOOPED));
    AFTER("", add_chain(20, TWICE));
    AFTER("too much work", add_chain(40, TWICE));
    AFTER("", add_chain(40, EITHER));
}

static void tick_in(flow_phase phase) {
    s.header.handlers.count = 0;
    s.header.ticks[phase].routine = 0;
}

static void each_phase_keeps_to_what_it_allows(void **state) {
    (void)state;
    const char *forbidden = "what its phase forbids";
    AFTER("", CODE(AFFECT, DO(STORE_B, .d = STATE_CELL, .a = B)), tick_in(FLOW_PHASE_EFFECT));
    AFTER(forbidden, CODE(DO(STORE_N, .d = HEALTH_CELL, .a = N)), tick_in(FLOW_PHASE_EFFECT));
    AFTER(forbidden, CODE(DO(LOAD_N, .d = N, .a = HARM_CELL)), tick_in(FLOW_PHASE_EFFECT));
    AFTER(forbidden, CODE(DO(GOSUB, .d = 1)), CODE(SEND(0)), tick_in(FLOW_PHASE_EFFECT));
    AFTER(forbidden, CODE(AFFECT), tick_in(FLOW_PHASE_UPDATE));
    WITH_CODE(forbidden, AFFECT);
}

static flow_tick_plan plan_of_tick(void) {
    flow_graph *graph = NULL;
    tick_in(FLOW_PHASE_TICK);
    seal_blob(&s, sizeof s);
    assert_int_equal(flow_graph_open(&s, sizeof s, NULL, &graph, NULL), FLOW_OK);
    flow_tick_plan plan = graph->ticks[FLOW_PHASE_TICK][FLOW_PLAIN];
    flow_graph_free(graph);
    start();
    return plan;
}

static void independence_is_worked_out_from_the_code(void **state) {
    (void)state;
    flow_instruction fetch = DO(FETCH_N, .d = N, .a = W), store = DO(STORE_N, .a = N);
    start();
    CODE(fetch, DO(STORE_B, .d = STATE_CELL, .a = B));
    assert_true(plan_of_tick().independent);
    CODE(fetch, DO(GOSUB, .d = 1)), CODE(store);
    assert_int_equal(plan_of_tick().obstacle, FLOW_READS_WHAT_IT_WRITES);
    CODE(SELECT(VALUED), DROP, store);
    assert_int_equal(plan_of_tick().obstacle, FLOW_READS_WHAT_IT_WRITES);
    CODE(SERVE(SET, .b = 2));
    assert_int_equal(plan_of_tick().obstacle, FLOW_ACTS_IN_TURN);
    CODE(DO(REPEAT, .a = I, .b = I, .d = 3), DO(GOSUB, .d = 1), DO(NEXT, .d = 2)), CODE(SEND(0));
    assert_int_equal(plan_of_tick().obstacle, FLOW_DEFERS_TOO_MUCH);
    CODE(DO(GOSUB, .d = 1), SEND(0), DO(GOSUB, .d = 1)), CODE(SEND(0), DO(RANDOM, .d = N));
    flow_tick_plan plan = plan_of_tick();
    assert_true(plan.independent && plan.draws && !plan.charges);
    assert_int_equal(plan.deferred_calls, 3);
    assert_int_equal(plan.deferred_words, 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(accidents_are_caught),
        cmocka_unit_test(stored_variants_are_replaced),
        cmocka_unit_test(traced_code_is_verified_when_a_trace_starts),
        cmocka_unit_test(another_version_is_named),
        cmocka_unit_test(a_blob_need_not_be_aligned),
        cmocka_unit_test(layout_is_checked),
        cmocka_unit_test(tables_are_checked),
        cmocka_unit_test(routines_take_what_they_are_given),
        cmocka_unit_test(instructions_are_typed),
        cmocka_unit_test(blocks_nest_and_lists_balance),
        cmocka_unit_test(all_code_ends_within_the_limits),
        cmocka_unit_test(each_phase_keeps_to_what_it_allows),
        cmocka_unit_test(independence_is_worked_out_from_the_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
