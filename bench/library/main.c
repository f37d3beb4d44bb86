/* What the library itself costs: compiling, opening, reloading and memory. `make bench-library`
 * runs it, and counts.sh adds the figures that are counted in instructions. */
#include "sample_graph.h"

#include <flow.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_RUNS = 201, INSTANCES = 10000 };

static void require(bool holds, const char *message) {
    if (holds) return;
    fprintf(stderr, "bench-library: %s\n", message);
    exit(2);
}

static void require_scene(flow_scene *scene, flow_status status) {
    require(status == FLOW_OK, flow_scene_error(scene)->message);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static int by_value(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double median(double *seconds, size_t runs) {
    qsort(seconds, runs, sizeof *seconds, by_value);
    return seconds[runs / 2];
}

static void print_figure(const char *label, double value, const char *unit) {
    printf("%-64s %12.2f %s\n", label, value, unit);
    fflush(stdout);
}

typedef struct meter {
    size_t bytes, peak;
} meter;

static void *metered_resize(void *user, void *block, size_t old_size, size_t new_size) {
    meter *m = user;
    m->bytes += new_size - (block ? old_size : 0);
    if (m->bytes > m->peak) m->peak = m->bytes;
    if (new_size) return realloc(block, new_size);
    free(block);
    return NULL;
}

static flow_graph *compile_sample(unsigned nodes, const flow_graph_options *options,
                                  double *seconds) {
    size_t size;
    char *text = sample_graph(nodes, &size);
    require(text != NULL, "out of memory");
    flow_graph *graph;
    flow_error error;
    double start = now();
    flow_status status = flow_graph_compile(text, size, "sample.flow", options, &graph, &error);
    if (seconds) *seconds = now() - start;
    require(status == FLOW_OK, error.message);
    free(text);
    return graph;
}

static void measure_compile(unsigned nodes, size_t runs) {
    double seconds[MOST_RUNS];
    for (size_t i = 0; i < runs; i++) flow_graph_free(compile_sample(nodes, NULL, &seconds[i]));
    meter m = {0};
    flow_graph_free(
        compile_sample(nodes, &(flow_graph_options){.allocator = {metered_resize, &m}}, NULL));
    char label[64];
    snprintf(label, sizeof label, "compile %u nodes", nodes);
    print_figure(label, median(seconds, runs) * 1e3, "ms");
    print_figure("  peak memory", (double)m.peak / 1e6, "MB");
}

static void measure_open(bool strip) {
    flow_graph *compiled = compile_sample(1000, &(flow_graph_options){.strip = strip}, NULL);
    size_t size;
    const void *blob = flow_graph_blob(compiled, &size);
    double seconds[MOST_RUNS];
    for (size_t i = 0; i < MOST_RUNS; i++) {
        flow_graph *graph;
        flow_error error;
        double start = now();
        flow_status status = flow_graph_open(blob, size, NULL, &graph, &error);
        seconds[i] = now() - start;
        require(status == FLOW_OK, error.message);
        flow_graph_free(graph);
    }
    print_figure(strip ? "open and verify the stripped blob of 1000 nodes"
                       : "open and verify the blob of 1000 nodes",
                 median(seconds, MOST_RUNS) * 1e6, "us");
    print_figure("  its size", (double)size / 1e3, "kB");
    flow_graph_free(compiled);
}

static flow_status stay_silent(flow_scene *scene, const flow_call *call, void *user) {
    (void)scene, (void)call, (void)user;
    return FLOW_OK;
}

/* `entities` may be NULL. */
static flow_scene *populate(flow_graph *graph, flow_allocator allocator, flow_entity *entities,
                            size_t count) {
    flow_scene *scene = flow_scene_new(&(flow_scene_def){.allocator = allocator, .seed = 1});
    require(scene != NULL, "out of memory");
    flow_prefab_def def = {
        .name = "thing", .behaviours = &(flow_behaviour){.graph = graph}, .behaviour_count = 1};
    flow_prefab prefab;
    require_scene(scene, flow_define_prefab(scene, &def, &prefab));
    require_scene(scene, flow_bind(scene, "play_sound", stay_silent, NULL));
    for (size_t i = 0; i < count; i++) {
        flow_entity entity;
        require_scene(scene, flow_spawn(scene, prefab, NULL, 0, &entity));
        if (entities) entities[i] = entity;
    }
    return scene;
}

/* One event for each entity, and an update. Most of them leave a delay pending. */
static void play_frame(flow_scene *scene, const flow_entity *entities, size_t count, size_t frame) {
    flow_event events[SAMPLE_EVENTS];
    for (unsigned i = 0; i < SAMPLE_EVENTS; i++) {
        char name[16];
        snprintf(name, sizeof name, "hit%u", i);
        events[i] = flow_find_event(scene, name);
    }
    for (size_t i = 0; i < count; i++)
        require_scene(scene, flow_post(scene, entities[i], events[(i + frame * 7) % SAMPLE_EVENTS],
                                       &(flow_value){.number = 4}));
    require_scene(scene, flow_update(scene, 0.25));
}

/* The edit adds a part, so that the instances' layout changes and all their state has to move. */
static void measure_reload(void) {
    enum { RUNS = 9 };
    static flow_entity entities[INSTANCES];
    double seconds[RUNS];
    for (size_t i = 0; i < RUNS; i++) {
        flow_graph *old = compile_sample(1000 - SAMPLE_PART_NODES, NULL, NULL);
        flow_scene *scene = populate(old, (flow_allocator){0}, entities, INSTANCES);
        play_frame(scene, entities, INSTANCES, 0);
        double compiling;
        flow_graph *edited = compile_sample(1000, NULL, &compiling);
        double start = now();
        require_scene(scene, flow_reload(scene, old, edited, NULL, NULL));
        require_scene(scene, flow_update(scene, 0)); /* which links it */
        seconds[i] = compiling + now() - start;
        flow_scene_free(scene);
        flow_graph_free(old);
        flow_graph_free(edited);
    }
    print_figure("compile, reload and link 1000 nodes under 10000 instances",
                 median(seconds, RUNS) * 1e3, "ms");
}

/* All that the scene holds, spare capacity included, over the number of traps. */
static void measure_traps(const char *path, size_t count) {
    flow_graph *graph;
    flow_error error;
    require(flow_graph_load(path, NULL, &graph, &error) == FLOW_OK, error.message);
    meter m = {0};
    flow_scene *scene = populate(graph, (flow_allocator){metered_resize, &m}, NULL, count);
    require_scene(scene, flow_update(scene, 1.0 / 60));
    char label[64];
    snprintf(label, sizeof label, "an idle trap among %zu", count);
    print_figure(label, (double)m.bytes / (double)count, "bytes");
    flow_scene_free(scene);
    flow_graph_free(graph);
}

static void ignore_trace(flow_scene *scene, const flow_trace *trace, void *user) {
    (void)scene, (void)trace, (void)user;
}

/* Valgrind counts the instructions inside this function, which it finds by name. */
void counted_frames(flow_scene *scene, const flow_entity *entities, size_t count);
__attribute__((noinline)) void counted_frames(flow_scene *scene, const flow_entity *entities,
                                              size_t count) {
    for (size_t frame = 1; frame <= 30; frame++) play_frame(scene, entities, count, frame);
}

/* "stripped" has nothing to trace with, "off" could be traced, and "again" has been. */
static void play_for_counting(const char *mode) {
    enum { COUNT = 1000 };
    static flow_entity entities[COUNT];
    flow_graph_options options = {.strip = strcmp(mode, "stripped") == 0};
    flow_graph *graph = compile_sample(1000, &options, NULL);
    flow_scene *scene = populate(graph, (flow_allocator){0}, entities, COUNT);
    bool traced = strcmp(mode, "again") == 0;
    require_scene(scene, flow_set_trace(scene, traced ? ignore_trace : NULL, NULL));
    require_scene(scene, flow_set_profile(scene, traced));
    play_frame(scene, entities, COUNT, 0);
    require_scene(scene, flow_set_trace(scene, NULL, NULL));
    require_scene(scene, flow_set_profile(scene, false));
    counted_frames(scene, entities, COUNT);
    flow_scene_free(scene);
    flow_graph_free(graph);
}

int main(int argc, char **argv) {
    const char *part = argc > 1 ? argv[1] : "";
    if (argc == 2 && strcmp(part, "times") == 0) {
        measure_compile(1000, 51);
        measure_compile(10000, 9);
        measure_compile(100000, 3);
        measure_open(false);
        measure_open(true);
        measure_reload();
    } else if (argc == 3 && strcmp(part, "traps") == 0) {
        measure_traps(argv[2], 10000);
        measure_traps(argv[2], 100000);
    } else {
        require(argc == 3 && strcmp(part, "play") == 0,
                "usage: bench-library times | traps TRAP.flow | play stripped|off|again");
        play_for_counting(argv[2]);
    }
    return 0;
}
