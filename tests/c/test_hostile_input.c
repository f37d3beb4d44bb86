/* The fuzzers' targets, on seeded damage. Under `make test-sanitizers`
 * this also catches what does not crash. */
#define _POSIX_C_SOURCE 200809L
#include "../random/dice.h"
#include "../random/graphs.h"
#include "../random/play.h"
#include "../random/repair.h"
#include "../random/targets.h"
#include "base/file.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

enum { GRAPHS = 12, TRIES = 100 };

typedef void (*sample_fn)(const random_graph *text, flow_graph *graph, uint8_t seed,
                          flow_buffer *sample);

static void text_sample(const random_graph *text, flow_graph *graph, uint8_t seed,
                        flow_buffer *sample) {
    (void)graph, (void)seed;
    flow_buffer_print(sample, "%s\f%s", text->main.bytes, text->part.bytes);
}

static void blob_sample(const random_graph *text, flow_graph *graph, uint8_t seed,
                        flow_buffer *sample) {
    (void)text, (void)seed;
    size_t size;
    const void *blob = flow_graph_blob(graph, &size);
    flow_buffer_add(sample, blob, size);
}

static void save_sample(const random_graph *text, flow_graph *graph, uint8_t seed,
                        flow_buffer *sample) {
    (void)text;
    flow_buffer_add(sample, &seed, 1);
    play(graph, &(play_options){.seed = seed, .frames = 8, .restored = true, .save = sample});
}

static void mutate_byte(void *bytes, size_t size, uint64_t seed) {
    dice d = {seed};
    ((uint8_t *)bytes)[1 + roll(&d, size - 1)] ^= 1 << roll(&d, 8);
}

/* Some damage must be refused and some must be run, or the test would prove little. */
static void try_damage(sample_fn make_sample, void (*mutate)(void *, size_t, uint64_t),
                       bool (*target)(const void *, size_t)) {
    uint32_t accepted = 0;
    for (uint32_t seed = 0; seed < GRAPHS; seed++) {
        random_graph text;
        flow_graph *graph = NULL;
        flow_buffer sample = {0}, copy = {0};
        assert_true(random_graph_make(&text, seed));
        assert_int_equal(
            random_graph_compile(&text, (flow_graph_options){.strip = seed & 1}, &graph, NULL),
            FLOW_OK);
        make_sample(&text, graph, (uint8_t)seed, &sample);
        assert_true(target(sample.bytes, sample.size));
        for (uint64_t i = 0; i < TRIES; i++) {
            copy.size = 0;
            flow_buffer_add(&copy, sample.bytes, sample.size);
            mutate(copy.bytes, copy.size, flow_mix(i << 8 | seed));
            accepted += target(copy.bytes, copy.size);
        }
        flow_buffer_free(&copy);
        flow_buffer_free(&sample);
        flow_graph_free(graph);
        random_graph_free(&text);
    }
    assert_in_range(accepted, GRAPHS, GRAPHS * (TRIES - 1));
}

static void damaged_text_is_refused_or_runs(void **state) {
    (void)state;
    try_damage(text_sample, mutate_byte, try_text);
}

static void a_damaged_blob_is_refused_or_runs(void **state) {
    (void)state;
    try_damage(blob_sample, mutate_blob, try_blob);
}

static void a_damaged_save_is_refused_or_runs(void **state) {
    (void)state;
    try_damage(save_sample, mutate_byte, try_save);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(damaged_text_is_refused_or_runs),
        cmocka_unit_test(a_damaged_blob_is_refused_or_runs),
        cmocka_unit_test(a_damaged_save_is_refused_or_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
