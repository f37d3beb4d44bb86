/* Machine code in a scene: when it is made and made again, and what runs when it cannot be. The
 * program is linked so that the library's calls of mmap, mprotect and munmap come here first, or on
 * Windows those of the functions that wrap the system's. */
#define _POSIX_C_SOURCE 200809L
#include "base/cpu.h"
#include "castle.h"
#include "stage.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef _WIN32
#include <sys/mman.h>
#endif

static struct {
    bool refuses;
    size_t requests;      /* to make pages executable */
    size_t mapped;        /* bytes */
    uintptr_t start, end; /* of the last that were made so */
} pages;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
#ifdef _WIN32
void *__real_flow_executable_new(const void *, size_t),
    *__wrap_flow_executable_new(const void *, size_t);
void __real_flow_executable_free(void *, size_t), __wrap_flow_executable_free(void *, size_t);

void *__wrap_flow_executable_new(const void *bytes, size_t size) {
    pages.requests++;
    if (pages.refuses) return NULL;
    pages.mapped += size;
    return __real_flow_executable_new(bytes, size);
}

void __wrap_flow_executable_free(void *at, size_t size) {
    pages.mapped -= size;
    __real_flow_executable_free(at, size);
}
#else
void *__real_mmap(void *, size_t, int, int, int, off_t),
    *__wrap_mmap(void *, size_t, int, int, int, off_t);
int __real_mprotect(void *, size_t, int), __wrap_mprotect(void *, size_t, int);
int __real_munmap(void *, size_t), __wrap_munmap(void *, size_t);

void *__wrap_mmap(void *at, size_t size, int rights, int flags, int file, off_t offset) {
    assert_false(rights & PROT_EXEC);
    pages.mapped += size;
    return __real_mmap(at, size, rights, flags, file, offset);
}

int __wrap_mprotect(void *at, size_t size, int rights) {
    assert_int_equal(rights, PROT_READ | PROT_EXEC);
    pages.requests++;
    pages.start = (uintptr_t)at;
    pages.end = pages.start + size;
    if (!pages.refuses) return __real_mprotect(at, size, rights);
    errno = EACCES;
    return -1;
}

int __wrap_munmap(void *at, size_t size) {
    pages.mapped -= size;
    return __real_munmap(at, size);
}
#endif
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static int open_stage(void **state) {
    memset(&pages, 0, sizeof pages);
    return stage_open(state);
}

static int close_stage(void **state) {
    int failed = stage_close(state);
    if (pages.mapped) print_error("%zu bytes of code leaked\n", pages.mapped);
    return failed || pages.mapped;
}

static void need_machine_code(void) {
    if (!flow_cpu_has_avx2()) skip();
}

static flow_executor executor_of(const char *prefab, const char *behaviour) {
    return flow_scene_executor(stage, flow_find_prefab(stage, prefab), stage_name(behaviour));
}

static flow_status ignore(flow_scene *scene, const flow_message *message, void *user) {
    (void)scene, (void)message, (void)user;
    return FLOW_OK;
}

static flow_listener watch(const char *property, flow_event_fn run) {
    flow_listener listener;
    OK(flow_listen_change(stage, flow_find_property(stage, property), run, "x", &listener));
    return listener;
}

#define COUNTER(step)                                                                              \
    "'properties': {'x': {'type': 'number'}}, 'nodes': {'tick': {'type': 'tick', 'out': 'add'}, "  \
    "'add': {'type': 'set', 'property': 'x', 'value': {'expr': 'self.x + " step "'}}}"

/* ---- Falling back --------------------------------------------------------------------------- */

static void define_castle(flow_graph_options options) {
    flow_graph *keep = NULL;
    stage_renew((flow_scene_def){0});
    OK(flow_graph_load(CASTLE_GRAPH, &options, &keep, NULL));
    flow_set_log(stage, NULL, NULL);
    OK(castle_define(stage, keep));
    flow_graph_free(keep);
}

static uint64_t play_castle(flow_graph_options options, flow_executor expected) {
    define_castle(options);
    OK(castle_populate(stage));
    OK(castle_play(stage, 0, 40));
    assert_int_equal(executor_of("keep", "keep"), expected);
    return flow_checksum(stage);
}

static uint64_t play_stepped(void) {
    return play_castle((flow_graph_options){.executor = FLOW_STEPPED}, FLOW_STEPPED);
}

static void the_default_makes_code_and_the_interpreters_never_do(void **state) {
    (void)state;
    uint64_t expected = play_stepped();
    assert_int_equal(play_castle((flow_graph_options){.executor = FLOW_BATCHED}, FLOW_BATCHED),
                     expected);
    assert_int_equal(play_castle((flow_graph_options){.portable = true}, FLOW_BATCHED), expected);
    need_machine_code();
    setenv("FLOW_PORTABLE", "1", 1);
    uint64_t portable = play_castle((flow_graph_options){0}, FLOW_BATCHED);
    unsetenv("FLOW_PORTABLE");
    assert_int_equal(portable, expected);
    assert_int_equal(pages.requests, 0);
    assert_int_equal(play_castle((flow_graph_options){0}, FLOW_MACHINE_CODE), expected);
    assert_int_not_equal(pages.requests, 0);
    assert_int_equal(executor_of("keep", "nothing"), FLOW_DEFAULT_EXECUTOR);
}

static void without_executable_memory_the_scene_interprets(void **state) {
    (void)state;
    need_machine_code();
    uint64_t expected = play_stepped();
    pages.refuses = true;
    assert_int_equal(play_castle((flow_graph_options){0}, FLOW_BATCHED), expected);
    stage_prefab("clock", GRAPH("counter", COUNTER("2")));
    assert_int_equal(executor_of("clock", "counter"), FLOW_BATCHED);
    assert_int_equal(pages.requests, 1);
    assert_int_equal(pages.mapped, 0);
}

static void a_refusal_in_mid_game_leaves_the_code_that_was_made(void **state) {
    (void)state;
    need_machine_code();
    stage_prefab("clock", GRAPH("counter", COUNTER("2")));
    flow_entity clock = stage_spawn("clock");
    stage_run(1, 0.1);
    pages.refuses = true;
    flow_listener listener = watch("x", stage_tell);
    stage_run(2, 0.1);
    STORY("x1 x1");
    assert_int_equal(executor_of("clock", "counter"), FLOW_BATCHED);
    flow_unlisten(stage, listener);
    stage_run(1, 0.1);
    assert_int_equal(executor_of("clock", "counter"), FLOW_MACHINE_CODE);
    assert_true(stage_get(clock, "x").number == 8);
}

static void a_routine_that_is_too_large_is_interpreted(void **state) {
    (void)state;
    need_machine_code();
    enum { TERMS = 600 }; /* all are kept across the call of the host, in more than a page */
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    fputs("{\"flow\": 1, \"name\": \"wide\", \"properties\": {\"x\": {\"type\": \"number\", "
          "\"default\": 1}, "
          "\"sum\": {\"type\": \"number\"}}, \"events\": {\"go\": [{\"name\": \"n\", \"type\": "
          "\"int\"}]}, \"nodes\": {"
          "\"go\": {\"type\": \"on\", \"event\": \"go\", \"out\": [",
          out);
    for (int i = 0; i < 2 * TERMS; i++) fprintf(out, "%s\"s%d\"", i ? ", " : "", i);
    fputs("]}", out);
    for (int i = 0; i < 2 * TERMS; i++)
        fprintf(out,
                ", \"s%d\": {\"type\": \"set\", \"property\": \"sum\", \"value\": {\"expr\": "
                "\"self.sum + go.n * %d.5\"}}",
                i, i % TERMS);
    fputs("}}", out);
    fclose(out);
    flow_graph *graph = NULL;
    flow_error error;
    if (flow_graph_compile(text, size, NULL, NULL, &graph, &error)) fail_msg("%s", error.message);
    free(text);
    stage_prefab("wide", (flow_behaviour){.graph = graph});
    flow_graph_free(graph);
    flow_entity wide = stage_spawn("wide");
    stage_send(wide, "go", 1);
    assert_true(stage_get(wide, "sum").number == TERMS * TERMS);
    assert_int_equal(executor_of("wide", "wide"), FLOW_BATCHED);
}

/* Linking is never an error, and is tried again. */
static void each_allocation_of_linking_may_fail(void **state) {
    (void)state;
    need_machine_code();
    uint64_t expected = play_stepped();
    size_t interpreted = 0;
    bool starved = true;
    for (size_t turn = 2; starved; turn++) {
        define_castle((flow_graph_options){0});
        flow_name keep = stage_name("keep");
        stage_heap.fail_at = stage_heap.allocations + turn / 2;
        stage_heap.keeps_failing = turn % 2;
        interpreted += flow_scene_executor(stage, 1, keep) == FLOW_BATCHED;
        starved = stage_heap.allocations >= stage_heap.fail_at;
        stage_heap.fail_at = 0;
        OK(castle_populate(stage));
        OK(castle_play(stage, 0, 40));
        assert_int_equal(flow_checksum(stage), expected);
        assert_int_equal(flow_scene_executor(stage, 1, keep), FLOW_MACHINE_CODE);
    }
    assert_true(interpreted >= 10);
}

/* ---- Linking again -------------------------------------------------------------------------- */

static size_t count_linked(flow_prefab prefabs) {
    size_t linked = 0;
    for (flow_prefab prefab = 1; prefab <= prefabs; prefab++)
        linked += flow_scene_executor(stage, prefab, stage_name("counter")) == FLOW_MACHINE_CODE;
    return linked;
}

static void stale_code_is_linked_a_little_in_each_update(void **state) {
    (void)state;
    need_machine_code();
    enum { PREFABS = 300 };
    flow_behaviour counter = GRAPH("counter", COUNTER("2"));
    flow_entity clocks[PREFABS];
    for (int i = 0; i < PREFABS; i++) {
        char name[32];
        snprintf(name, sizeof name, "clock%d", i);
        stage_prefab(name, counter);
        clocks[i] = stage_spawn(name);
    }
    stage_run(1, 0.1);
    assert_int_equal(count_linked(PREFABS), PREFABS);
    flow_listener listener = watch("x", ignore);
    assert_int_equal(count_linked(PREFABS), 0);
    int updates = 0;
    for (size_t linked = 0; linked < PREFABS; linked = count_linked(PREFABS), updates++) {
        stage_run(1, 0.1);
        assert_true(count_linked(PREFABS) > linked);
    }
    assert_in_range(updates, 2, PREFABS / 10);

    size_t requests = pages.requests;
    flow_unlisten(stage, listener);
    assert_int_equal(count_linked(PREFABS), PREFABS);
    watch("x", ignore);
    OK(flow_listen(stage, FLOW_SPAWNED, ignore, NULL, NULL));
    stage_run(1, 0.1);
    assert_int_equal(count_linked(PREFABS), PREFABS);
    assert_int_equal(pages.requests, requests);
    for (int i = 0; i < PREFABS; i++)
        assert_true(stage_get(clocks[i], "x").number == 2 * (updates + 2));
}

/* The system gives the same addresses again, so this also shows that valgrind sees new code. */
static void a_reload_and_a_restore_run_as_machine_code_at_once(void **state) {
    (void)state;
    need_machine_code();
    flow_graph *graphs[] = {
        stage_graph("counter", COUNTER("1")), stage_graph("counter", COUNTER("10")),
        stage_graph("counter", COUNTER("100")), stage_graph("counter", COUNTER("1000"))};
    stage_prefab("clock", (flow_behaviour){.graph = graphs[0]});
    flow_entity clock = stage_spawn("clock");
    stage_run(1, 0.1);
    size_t mapped = pages.mapped;
    stage_bytes save = stage_save();
    for (size_t i = 1; i < sizeof graphs / sizeof graphs[0]; i++) {
        OK(flow_reload(stage, graphs[i - 1], graphs[i], stage_tell_dropped, NULL));
        assert_int_equal(executor_of("clock", "counter"), FLOW_MACHINE_CODE);
        stage_run(1, 0.1);
    }
    assert_true(stage_get(clock, "x").number == 1111);
    assert_int_equal(pages.mapped, mapped);
    OK(flow_restore(stage, save.bytes, save.size, stage_tell_dropped, NULL));
    free(save.bytes);
    assert_int_equal(executor_of("clock", "counter"), FLOW_MACHINE_CODE);
    stage_run(1, 0.1);
    assert_true(stage_get(clock, "x").number == 1001);
}

/* ---- A host that changes the scene under running code ---------------------------------------- */

#define CALLER                                                                                     \
    "'properties': {'a': {'type': 'int'}, 'b': {'type': 'int'}, 'c': {'type': 'int'}}, "           \
    "'events': {'go': [{'name': 'n', 'type': 'int'}]}, 'functions': {'host': {}}, 'nodes': {"      \
    "'go': {'type': 'on', 'event': 'go', 'out': ['first', 'call', 'then', 'last']}, "              \
    "'first': {'type': 'set', 'property': 'a', 'value': {'expr': 'go.n'}}, "                       \
    "'call': {'type': 'call', 'name': 'host'}, "                                                   \
    "'then': {'type': 'set', 'property': 'b', 'value': {'expr': 'self.a + self.b'}}, "             \
    "'last': {'type': 'set', 'property': 'c', 'value': {'expr': 'self.c + 1'}}}"

/* The first pointer must outlast the making of the second column. */
static flow_status scale_columns(flow_scene *scene, const flow_rows *rows, void *user) {
    (void)user;
    int32_t *a = flow_rows_column(scene, rows, flow_find_property(scene, "a"), 0);
    int32_t *b = flow_rows_column(scene, rows, flow_find_property(scene, "b"), 0);
    if (!a || !b) return FLOW_ERROR_MEMORY;
    for (uint32_t i = 0; i < rows->count; i++) a[i] *= 10, b[i] += 100;
    return FLOW_OK;
}

static flow_status ask_for_columns(flow_scene *scene, const flow_call *call, void *user) {
    (void)call;
    return flow_each(scene, 0, scale_columns, user);
}

static void a_property_becomes_a_column_under_running_code(void **state) {
    (void)state;
    need_machine_code();
    stage_prefab("caller", GRAPH("caller", CALLER));
    OK(flow_bind(stage, "host", ask_for_columns, NULL));
    flow_entity other = stage_spawn("caller"), caller = stage_spawn("caller");
    assert_int_equal(executor_of("caller", "caller"), FLOW_MACHINE_CODE);
    stage_send(caller, "go", 2);
    assert_int_equal(stage_get(caller, "b").integer, 120);
    assert_int_equal(executor_of("caller", "caller"), FLOW_BATCHED);
    stage_run(1, 0.1);
    assert_int_equal(executor_of("caller", "caller"), FLOW_MACHINE_CODE);
    stage_send(caller, "go", 3);
    assert_int_equal(stage_get(caller, "b").integer, 250);
    assert_int_equal(stage_get(caller, "c").integer, 2);
    assert_int_equal(stage_get(other, "b").integer, 200);
}

static flow_status watch_c(flow_scene *scene, const flow_call *call, void *user) {
    (void)call;
    return flow_listen_change(scene, flow_find_property(scene, "c"), stage_tell, user, NULL);
}

static void a_listener_that_the_host_adds_hears_what_the_interpreter_would_tell(void **state) {
    (void)state;
    need_machine_code();
    stage_prefab("caller", GRAPH("caller", CALLER));
    OK(flow_bind(stage, "host", watch_c, "c"));
    watch("a", stage_tell);
    flow_entity caller = stage_spawn("caller");
    assert_int_equal(executor_of("caller", "caller"), FLOW_MACHINE_CODE);
    stage_send(caller, "go", 2);
    STORY("x1 c1");
}

/* ---- perf ----------------------------------------------------------------------------------- */

static void the_perf_map_names_each_function(void **state) {
    (void)state;
#ifndef __linux__
    skip();
#endif
    need_machine_code();
    char path[40], name[80];
    snprintf(path, sizeof path, "/tmp/perf-%ld.map", (long)getpid());
    unlink(path);
    stage_prefab("clock", GRAPH("counter", COUNTER("2")));
    stage_spawn("clock");
    assert_int_not_equal(access(path, F_OK), 0);

    setenv("FLOW_PERF_MAP", "1", 1);
    stage_prefab("two\nlines", GRAPH("caller", CALLER));
    stage_spawn("two\nlines");
    unsetenv("FLOW_PERF_MAP");
    FILE *map = fopen(path, "r");
    unlink(path);
    assert_non_null(map);
    while (fgets(name, sizeof name, map)) {
        char *rest;
        uintptr_t start = strtoumax(name, &rest, 16), size = strtoumax(rest, &rest, 16);
        assert_true(start >= pages.start && size > 0 && start + size <= pages.end);
        stage_say("%.*s", (int)strlen(rest) - 2, rest + 1);
    }
    fclose(map);
    STORY("flow:two lines/caller/go/once flow:two lines/caller/go/burst");
}

#define CODE_TEST(test) cmocka_unit_test_setup_teardown(test, open_stage, close_stage)

/* An argument picks tests by a pattern. */
int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        CODE_TEST(the_default_makes_code_and_the_interpreters_never_do),
        CODE_TEST(without_executable_memory_the_scene_interprets),
        CODE_TEST(a_refusal_in_mid_game_leaves_the_code_that_was_made),
        CODE_TEST(a_routine_that_is_too_large_is_interpreted),
        CODE_TEST(each_allocation_of_linking_may_fail),
        CODE_TEST(stale_code_is_linked_a_little_in_each_update),
        CODE_TEST(a_reload_and_a_restore_run_as_machine_code_at_once),
        CODE_TEST(a_property_becomes_a_column_under_running_code),
        CODE_TEST(a_listener_that_the_host_adds_hears_what_the_interpreter_would_tell),
        CODE_TEST(the_perf_map_names_each_function),
    };
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
