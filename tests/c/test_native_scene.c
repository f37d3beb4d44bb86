/* A whole scene as C: written, compiled, linked, and refused when it no longer fits. */
#define _POSIX_C_SOURCE 200809L
#include "abi/native_scene.h"
#include "base/cpu.h"
#include "castle.h"
#include "driver/toolchain.h"
#include "stage.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define COUNTER(node, step)                                                                        \
    "'properties': {'x': {'type': 'number'}}, 'nodes': {'tick': {'type': 'tick', 'out': '" node    \
    "'}, '" node "': {'type': 'set', 'property': 'x', 'value': {'expr': 'self.x + " step "'}}}"

static const char strict[] = "-Wall -Wextra -Wpedantic -Werror -O1";
static void *library;

static stage_bytes emit(const char *symbol) {
    stage_bytes text = {0};
    OK(flow_scene_emit_c(stage, symbol, stage_write, &text));
    stage_write(&text, "", 1);
    return text;
}

static flow_status compile(const char *flags, flow_error *error) {
    static int count;
    char path[256];
    snprintf(path, sizeof path, TEST_BUILD "/tests/scene-%ld-%d.so", (long)getpid(), count++);
    stage_bytes text = emit("shipped");
    flow_buffer source = {.bytes = text.bytes, .size = (uint32_t)text.size - 1};
    flow_status status = flow_compile_library("cc", &source, flags, path, error);
    if (status == FLOW_OK) library = dlopen(path, RTLD_NOW);
    unlink(path);
    free(text.bytes);
    return status;
}

/* Returns the stage's C, and leaves a new, empty stage. */
static const flow_native_scene *ship(const char *flags) {
    flow_error error;
    if (compile(flags, &error) != FLOW_OK) fail_msg("%s", error.message);
    stage_renew((flow_scene_def){0});
    return dlsym(library, "shipped");
}

static int close_all(void **state) {
    int failed = stage_close(state);
    if (library) dlclose(library);
    library = NULL;
    return failed;
}

static flow_executor executor_of(const char *prefab, const char *behaviour) {
    return flow_scene_executor(stage, flow_find_prefab(stage, prefab), stage_name(behaviour));
}

static void define_counter(void) { stage_prefab("clock", GRAPH("counter", COUNTER("add", "2"))); }

static void assert_counts(const char *prefab, double step) {
    flow_entity entity = stage_spawn(prefab);
    stage_run(3, 0.1);
    assert_true(stage_get(entity, "x").number == 3 * step);
}

static void define_castle(flow_executor executor) {
    flow_graph *keep = NULL;
    OK(flow_graph_load(CASTLE_GRAPH, &(flow_graph_options){.executor = executor}, &keep, NULL));
    flow_set_log(stage, NULL, NULL);
    OK(castle_define(stage, keep));
    flow_graph_free(keep);
}

static uint64_t play_castle(flow_executor expected) {
    OK(castle_populate(stage));
    OK(castle_play(stage, 0, 200));
    assert_int_equal(flow_scene_executor(stage, 1, stage_name("keep")), expected);
    uint64_t checksum = flow_checksum(stage);
    stage_renew((flow_scene_def){0});
    return checksum;
}

static void gives_the_bits_of_the_stepped_executor(void **state) {
    (void)state;
    define_castle(FLOW_STEPPED);
    uint64_t expected = play_castle(FLOW_STEPPED);

    define_castle(FLOW_DEFAULT_EXECUTOR);
    OK(flow_scene_build_native(stage, NULL, NULL));
    assert_int_equal(play_castle(FLOW_NATIVE), expected);

    define_castle(FLOW_DEFAULT_EXECUTOR);
    const flow_native_scene *native = ship(strict);
    define_castle(FLOW_DEFAULT_EXECUTOR);
    OK(flow_scene_link_native(stage, native));
    assert_int_equal(play_castle(FLOW_NATIVE), expected);
}

static void is_refused_by_name_when_the_scene_differs(void **state) {
    (void)state;
    define_counter();
    const flow_native_scene *native = ship(strict);

    stage_prefab("clock", GRAPH("counter", COUNTER("add", "3")));
    REFUSED(flow_scene_link_native(stage, native), FLOW_ERROR_VERSION,
            "no longer fits behaviour \"counter\" of prefab \"clock\"");
    assert_int_not_equal(executor_of("clock", "counter"), FLOW_NATIVE);
    assert_counts("clock", 3);

    stage_renew((flow_scene_def){0});
    define_counter();
    stage_prefab("watch", GRAPH("counter", COUNTER("add", "2")));
    REFUSED(flow_scene_link_native(stage, native), FLOW_ERROR_VERSION,
            "was written without behaviour \"counter\" of prefab \"watch\"");
    assert_int_not_equal(executor_of("clock", "counter"), FLOW_NATIVE);

    stage_renew((flow_scene_def){0});
    define_counter();
    OK(flow_listen_change(stage, flow_find_property(stage, "x"), stage_tell, "x", NULL));
    REFUSED(flow_scene_link_native(stage, native), FLOW_ERROR_VERSION,
            "no longer fits behaviour \"counter\" of prefab \"clock\"");
}

static void gives_way_while_it_does_not_fit(void **state) {
    (void)state;
    define_counter();
    const flow_native_scene *native = ship(strict);
    define_counter();
    REFUSED(flow_scene_check_native(stage), FLOW_ERROR_VERSION, "has linked no C");
    OK(flow_scene_link_native(stage, native));
    flow_entity clock = stage_spawn("clock");
    flow_listener listener;
    OK(flow_listen_change(stage, flow_find_property(stage, "x"), stage_tell, "x", &listener));
    stage_run(1, 0.1);
    STORY("x1");
    assert_int_not_equal(executor_of("clock", "counter"), FLOW_NATIVE);
    REFUSED(flow_scene_check_native(stage), FLOW_ERROR_VERSION,
            "no longer fits behaviour \"counter\"");
    flow_unlisten(stage, listener);
    stage_run(1, 0.1);
    OK(flow_scene_check_native(stage));
    assert_int_equal(executor_of("clock", "counter"), FLOW_NATIVE);
    assert_true(stage_get(clock, "x").number == 4);
    stage_prefab("watch", GRAPH("counter", COUNTER("add", "2")));
    REFUSED(flow_scene_check_native(stage), FLOW_ERROR_VERSION,
            "without behaviour \"counter\" of prefab \"watch\"");
    assert_counts("watch", 2);
}

static void is_refused_from_another_version_or_processor(void **state) {
    (void)state;
    define_counter();
    const flow_native_scene *native = ship(strict);
    define_counter();
    flow_native_scene other = *native;
    strcpy(other.version, "0.0.1");
    REFUSED(flow_scene_link_native(stage, &other), FLOW_ERROR_VERSION, "made by Flow 0.0.1");
    other = *native;
    other.revision++;
    REFUSED(flow_scene_link_native(stage, &other), FLOW_ERROR_VERSION, "write it again");
    REFUSED(flow_scene_link_native(stage, NULL), FLOW_ERROR_ARGUMENT, "missing");
    if (!flow_cpu_has_avx2()) return;

    dlclose(library);
    native = ship("-mavx2 -mbmi2");
    setenv("FLOW_PORTABLE", "1", 1);
    define_counter();
    flow_status status = flow_scene_link_native(stage, native);
    REFUSED(status, FLOW_ERROR_NATIVE, "compiled for AVX2");
    OK(flow_scene_build_native(stage, NULL, NULL));
    unsetenv("FLOW_PORTABLE");
    assert_int_equal(executor_of("clock", "counter"), FLOW_NATIVE);
    assert_counts("clock", 2);
}

static void names_stay_text(void **state) {
    (void)state;
    static const char prefab[] = "a \"b\" */ \\ ?\?/ %s\n#error \xC3\xA9 \xE2\x80\xAE 7";
    stage_prefab(prefab, GRAPH("counter", COUNTER("*/ #error %n", "2")));
    const flow_native_scene *native = ship(strict);
    stage_prefab(prefab, GRAPH("counter", COUNTER("*/ #error %n", "2")));
    OK(flow_scene_link_native(stage, native));
    assert_int_equal(executor_of(prefab, "counter"), FLOW_NATIVE);
    assert_counts(prefab, 2);
    REFUSED(flow_scene_emit_c(stage, "a b", stage_write, NULL), FLOW_ERROR_ARGUMENT,
            "not a C identifier");
}

static void writes_equal_functions_once(void **state) {
    (void)state;
    define_counter();
    stage_prefab("watch", GRAPH("counter", COUNTER("add", "2")));
    stage_bytes text = emit(NULL);
    assert_non_null(strstr(text.bytes, "static lir_w flow_scene_code_clock_counter_tick_range_"));
    assert_null(strstr(text.bytes, "flow_scene_code_watch"));
    free(text.bytes);
    OK(flow_scene_build_native(stage, NULL, NULL));
    assert_int_equal(executor_of("watch", "counter"), FLOW_NATIVE);
    assert_counts("watch", 2);
    assert_counts("clock", 2);
}

static void a_failed_build_leaves_the_scene_running(void **state) {
    (void)state;
    define_counter();
    flow_error error;
    assert_int_equal(compile("-ffast-math", &error), FLOW_ERROR_NATIVE);
    assert_non_null(strstr(error.message, "IEEE 754"));
    stage_prefab("watch", GRAPH("other", COUNTER("add", "41")));
    REFUSED(flow_scene_build_native(stage, "/nowhere/cc", NULL), FLOW_ERROR_NATIVE,
            "cannot run the C compiler");
    assert_counts("clock", 2);
}

static void an_empty_scene_compiles(void **state) {
    (void)state;
    const flow_native_scene *native = ship(strict);
    OK(flow_scene_link_native(stage, native));
}

static void reports_running_out_of_memory(void **state) {
    (void)state;
    define_counter();
    stage_bytes whole = emit(NULL);
    flow_status status = FLOW_ERROR_MEMORY;
    for (size_t i = 1; status == FLOW_ERROR_MEMORY; i++) {
        stage_bytes text = {0};
        stage_heap.fail_at = stage_heap.allocations + i;
        status = flow_scene_emit_c(stage, NULL, stage_write, &text);
        stage_heap.fail_at = 0;
        assert_int_equal(text.size, status == FLOW_OK ? whole.size - 1 : 0);
        free(text.bytes);
    }
    OK(status);
    free(whole.bytes);
}

#define SHIPPING_TEST(test) cmocka_unit_test_setup_teardown(test, stage_open, close_all)

int main(void) {
    const struct CMUnitTest tests[] = {
        SHIPPING_TEST(gives_the_bits_of_the_stepped_executor),
        SHIPPING_TEST(is_refused_by_name_when_the_scene_differs),
        SHIPPING_TEST(gives_way_while_it_does_not_fit),
        SHIPPING_TEST(is_refused_from_another_version_or_processor),
        SHIPPING_TEST(names_stay_text),
        SHIPPING_TEST(writes_equal_functions_once),
        SHIPPING_TEST(a_failed_build_leaves_the_scene_running),
        SHIPPING_TEST(an_empty_scene_compiles),
        SHIPPING_TEST(reports_running_out_of_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
