/* Fails each allocation of a step in turn, once and from then on. Each time there must be an error
 * or a success, no leak, and a scene that can be used. */
#include "castle.h"
#include "scene/lists/lifetimes.h"
#include "stage.h"

#include <stdlib.h>

#define HOARD_GRAPH "tests/scene/hoard.flow"

static flow_graph *keep, *twin, *hoard;
static stage_bytes early, late;

typedef struct step {
    void (*prepare)(void);
    flow_status (*run)(void);
    void (*check)(flow_status status); /* with memory again */
} step;

static void starve(step tried) {
    size_t failures = 0;
    for (size_t turn = 2;; turn++) {
        stage_renew((flow_scene_def){0});
        flow_set_log(stage, NULL, NULL);
        if (tried.prepare) tried.prepare();
        stage_heap.allocations = 0;
        stage_heap.fail_at = turn / 2;
        stage_heap.keeps_failing = turn % 2;
        flow_status status = tried.run();
        bool starved = stage_heap.allocations >= stage_heap.fail_at;
        stage_heap.fail_at = 0;
        if (status != FLOW_OK) assert_int_equal(status, FLOW_ERROR_MEMORY);
        failures += status != FLOW_OK;
        if (tried.check) tried.check(status);
        flow_scene_free(stage);
        stage = NULL;
        if (stage_heap.bytes)
            fail_msg("allocation %zu: %zu bytes leak", turn / 2, stage_heap.bytes);
        if (!starved) break;
    }
    assert_true(failures >= 2);
}

static void define(void) { OK(castle_define(stage, keep)); }

static void play_to_early(void) {
    define();
    OK(castle_populate(stage));
    OK(castle_play(stage, 0, 8));
}

static void assert_state(stage_bytes expected) {
    stage_bytes save = stage_save();
    assert_int_equal(save.size, expected.size);
    assert_memory_equal(save.bytes, expected.bytes, save.size);
    free(save.bytes);
}

static void still_early(flow_status status) {
    (void)status;
    assert_state(early);
    OK(castle_play(stage, 8, 12));
    assert_state(late);
}

/* ---- Graphs --------------------------------------------------------------------------------- */

static flow_status load_and_open(const char *path) {
    flow_graph_options options = {.allocator = stage_allocator};
    flow_graph *loaded = NULL, *opened = NULL;
    flow_error error = {0};
    flow_status status = flow_graph_load(path, &options, &loaded, &error);
    size_t size = 0;
    const void *blob = status == FLOW_OK ? flow_graph_blob(loaded, &size) : NULL;
    if (blob) status = flow_graph_open(blob, size, &options, &opened, &error);
    if (status != FLOW_OK) assert_non_null(strstr(error.message, "out of memory"));
    flow_graph_free(loaded);
    flow_graph_free(opened);
    return status;
}

static flow_status load_keep(void) { return load_and_open(CASTLE_GRAPH); }
static flow_status load_chest(void) {
    return load_and_open("tests/compatibility/graph/chest.flow");
}

static void compiling_and_loading(void **state) {
    (void)state;
    starve((step){.run = load_keep});
    starve((step){.run = load_chest});
}

/* ---- Scenes --------------------------------------------------------------------------------- */

static flow_status new_scene(void) {
    flow_scene *scene = flow_scene_new(&(flow_scene_def){.allocator = stage_allocator});
    flow_status status = scene ? FLOW_OK : FLOW_ERROR_MEMORY;
    flow_scene_free(scene);
    return status;
}

static flow_status run_define(void) { return castle_define(stage, keep); }

static void define_again(flow_status status) {
    if (!flow_find_prefab(stage, "keep")) assert_null(flow_describe_property(stage, 1));
    if (status != FLOW_OK) define();
    OK(castle_populate(stage));
    OK(castle_play(stage, 0, 8));
    assert_state(early);
}

static void making_a_scene_and_defining(void **state) {
    (void)state;
    starve((step){.run = new_scene});
    starve((step){.run = run_define, .check = define_again});
}

static void ignore_log(flow_scene *scene, flow_entity self, const char *text, void *user) {
    (void)scene, (void)self, (void)user;
    assert_non_null(strstr(text, "mustered guard=guard#"));
}

static flow_status run_game(void) {
    flow_set_log(stage, ignore_log, NULL);
    flow_status status = flow_set_profile(stage, true);
    if (status == FLOW_OK) status = castle_populate(stage);
    return status == FLOW_OK ? castle_play(stage, 0, 12) : status;
}

/* A failure that was not reported must not have changed the outcome. */
static void play_on(flow_status status) {
    if (status == FLOW_OK) assert_state(late);
    OK(castle_play(stage, 12, 20));
    stage_bytes save = stage_save();
    OK(flow_restore(stage, save.bytes, save.size, stage_tell_dropped, NULL));
    free(save.bytes);
}

static void spawning_and_updating(void **state) {
    (void)state;
    starve((step){define, run_game, play_on});
}

static flow_status run_reload(void) { return flow_reload(stage, keep, twin, NULL, NULL); }

static flow_status run_save(void) {
    stage_bytes save = {0};
    flow_status status = flow_save(stage, stage_write, &save);
    assert_int_equal(save.size, status == FLOW_OK ? early.size : 0);
    free(save.bytes);
    return status;
}

static flow_status run_restore(void) {
    return flow_restore(stage, late.bytes, late.size, NULL, NULL);
}

static void restored_or_untouched(flow_status status) {
    if (status == FLOW_OK)
        assert_state(late);
    else
        still_early(status);
}

static void reloading_saving_and_restoring(void **state) {
    (void)state;
    starve((step){play_to_early, run_reload, still_early});
    starve((step){play_to_early, run_save, still_early});
    starve((step){play_to_early, run_restore, restored_or_untouched});
}

/* ---- Lists and text ------------------------------------------------------------------------- */

static flow_status load_hoard(void) { return load_and_open(HOARD_GRAPH); }

static flow_status run_hoards(void) {
    flow_status status = DEFINE(.name = "hoard", BEHAVIOURS({.graph = hoard}));
    flow_entity entity;
    for (int i = 0; i < 3 && status == FLOW_OK; i++) {
        status = flow_spawn(stage, flow_find_prefab(stage, "hoard"), NULL, 0, &entity);
        if (status == FLOW_OK) status = flow_update(stage, 0.25);
    }
    stage_bytes save = {0};
    if (status == FLOW_OK) status = flow_save(stage, stage_write, &save);
    if (status == FLOW_OK) status = flow_restore(stage, save.bytes, save.size, NULL, NULL);
    free(save.bytes);
    return status;
}

static void hoard_on(flow_status status) {
    static uint64_t expected;
    stage_run(3, 0.25);
    assert_null(flow_counts_fault(stage));
    if (status != FLOW_OK) return;
    if (!expected) expected = flow_checksum(stage);
    assert_int_equal(flow_checksum(stage), expected);
}

static void lists_and_text(void **state) {
    (void)state;
    OK(flow_graph_load(HOARD_GRAPH, NULL, &hoard, NULL));
    hoard_on(run_hoards());
    starve((step){.run = load_hoard});
    starve((step){.run = run_hoards, .check = hoard_on});
    flow_graph_free(hoard);
}

/* ---- The watcher ---------------------------------------------------------------------------- */

static bool edited;

/* The edit is a comment after the graph's last brace. */
static bool read_edit(void *user, const char *path, const void **bytes, size_t *size) {
    (void)path;
    *bytes = user;
    *size = strlen(user) - !edited;
    return true;
}

static flow_status run_watcher(void) {
    flow_graph_options options = {.allocator = stage_allocator,
                                  .read = read_edit,
                                  .user = "{\"flow\": 1, \"nodes\": {}} // ."};
    flow_watcher *watcher = NULL;
    bool reloaded = false;
    edited = false;
    flow_status status = flow_watcher_new(stage, keep, "keep.flow", &options, &watcher, NULL);
    if (status != FLOW_OK) return status;
    edited = true;
    status = flow_watcher_poll(watcher, &reloaded, NULL, NULL, NULL);
    size_t fail_at = stage_heap.fail_at;
    stage_heap.fail_at = 0;
    if (!reloaded) OK(flow_watcher_poll(watcher, &reloaded, NULL, NULL, NULL));
    stage_heap.fail_at = fail_at;
    assert_true(reloaded);
    flow_watcher_free(watcher);
    return status;
}

static void watching_tries_again_at_the_next_poll(void **state) {
    (void)state;
    starve((step){.prepare = play_to_early, .run = run_watcher});
}

static int open_castle(void **state) {
    stage_open(state);
    flow_set_log(stage, NULL, NULL);
    OK(flow_graph_load(CASTLE_GRAPH, NULL, &keep, NULL));
    OK(flow_graph_load(CASTLE_GRAPH, NULL, &twin, NULL));
    play_to_early();
    early = stage_save();
    OK(castle_play(stage, 8, 12));
    late = stage_save();
    return stage_close(state);
}

static int close_castle(void **state) {
    (void)state;
    flow_graph_free(keep);
    flow_graph_free(twin);
    free(early.bytes);
    free(late.bytes);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(compiling_and_loading), STAGE_TEST(making_a_scene_and_defining),
        STAGE_TEST(spawning_and_updating), STAGE_TEST(reloading_saving_and_restoring),
        STAGE_TEST(lists_and_text),        STAGE_TEST(watching_tries_again_at_the_next_poll),
    };
    return cmocka_run_group_tests(tests, open_castle, close_castle);
}
