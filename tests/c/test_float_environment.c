/* Hosts that trap floating-point exceptions, round another way or flush subnormal numbers. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "army_support.h"

#include <fenv.h>

#ifdef __x86_64__
#include <xmmintrin.h>

enum { FLUSH_TO_ZERO = 0x8040, FLAGS = 0x3F };

static void flush_subnormals(void) { _mm_setcsr(_mm_getcsr() | FLUSH_TO_ZERO); }
static unsigned controls(void) { return _mm_getcsr() & ~(unsigned)FLAGS; }
#else
static void flush_subnormals(void) {}
static unsigned controls(void) { return (unsigned)fegetround(); }
#endif

#ifdef _WIN32
/* The masks lie above the flags, which fenv.h numbers as the processor does. */
enum { MASK_SHIFT = 7 };
static void feenableexcept(unsigned traps) { _mm_setcsr(_mm_getcsr() & ~(traps << MASK_SHIFT)); }
static int fegetexcept(void) { return (int)(~_mm_getcsr() >> MASK_SHIFT & FLAGS); }
#endif

static void keep_default(void) {}
static void round_down(void) { fesetround(FE_DOWNWARD); }
static void trap(void) {
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW);
}

static void (*const habits[])(void) = {keep_default, round_down, trap, flush_subnormals};

/* `n` counts the impulses whose arithmetic was IEEE 754's default. */
#define CHECKS                                                                                     \
    "self.tiny * 0.5 > 0 and self.one / 10 == 0.1 and self.one / (self.one - 1) > 1e308 and "      \
    "sqrt(-self.one) ~= sqrt(-self.one) and 1e-310 * 0.5 > 0"
static const char text[] =
    "{\"flow\": 1, \"name\": \"b\", \"events\": {\"poke\": []}, \"properties\": {"
    "\"position\": {\"type\": \"vec3\"}, \"tiny\": {\"type\": \"number\", \"default\": 1e-310},"
    "\"one\": {\"type\": \"number\", \"default\": 1}, \"n\": {\"type\": \"int\"}},"
    "\"effects\": {\"right\": {\"type\": \"bool\", \"combine\": \"any\"}}, \"nodes\": {"
    "\"born\": {\"type\": \"on\", \"event\": \"spawned\", \"out\": \"check\"},"
    "\"poke\": {\"type\": \"on\", \"event\": \"poke\", \"out\": \"check\"},"
    "\"check\": {\"type\": \"branch\", \"condition\": {\"expr\": \"" CHECKS
    "\"}, \"yes\": \"add\"},"
    "\"add\": {\"type\": \"set\", \"property\": \"n\", \"value\": {\"expr\": \"self.n + 1\"}},"
    "\"think\": {\"type\": \"tick\", \"phase\": \"effect\", \"out\": \"give\"},"
    "\"give\": {\"type\": \"affect\", \"effect\": \"right\", \"value\": {\"expr\": \"" CHECKS
    "\"}},"
    "\"act\": {\"type\": \"tick\", \"phase\": \"update\", \"out\": \"take\"},"
    "\"take\": {\"type\": \"branch\", \"condition\": {\"expr\": \"effects.right\"}, \"yes\": "
    "\"add\"}}}";

enum { ENTITIES = 3000 };

/* Plays the game's threads in turn on this one, each with the habit. */
static void run_tasks(void *habit, void (*task)(void *work, uint32_t index), void *work,
                      uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        habits[*(const size_t *)habit]();
        unsigned before = controls();
        task(work, i);
        assert_int_equal(controls(), before);
    }
}

static flow_status divide(flow_scene *scene, const flow_rows *rows, void *user) {
    (void)scene, (void)rows;
    volatile double one = 1, zero = 0, tiny = 1e-310;
    *(bool *)user = one / 10 == 0.1 && one / zero > 0 && tiny * 0.5 > 0;
    return FLOW_OK;
}

static flow_status count_change(flow_scene *scene, const flow_message *message, void *user) {
    (void)scene, (void)message;
    ++*(int *)user;
    return FLOW_OK;
}

static void use_from_outside(flow_scene *scene, flow_entity last) {
    bool right = false;
    MUST(scene, flow_each(scene, 0, divide, &right));
    assert_true(right);

    int changes = 0;
    flow_property tiny = flow_find_property(scene, "tiny");
    MUST(scene, flow_listen_change(scene, tiny, count_change, &changes, &(flow_listener){0}));
    MUST(scene, flow_set(scene, last, tiny, &(flow_value){.number = 2e-310}));
    MUST(scene, flow_destroy(scene, last));
    assert_int_equal(changes, 1);

    flow_query query;
    flow_folded found;
    MUST(scene,
         flow_define_query(scene, &(flow_query_def){.prefab = "p", .shape = FLOW_BALL}, &query));
    MUST(scene, flow_aggregate(scene, query, FLOW_FOLD_COUNT, &(flow_query_args){.radius = 1e200},
                               &found));
    assert_int_equal(found.count, ENTITIES - 1);
    assert_int_equal(flow_update(scene, NAN), FLOW_ERROR_ARGUMENT);
}

static uint64_t play(size_t habit, flow_scene_def def, flow_executor executor) {
    habits[habit]();
    unsigned before = controls();
    int traps = fegetexcept(), rounding = fegetround();
    flow_graph *graph;
    flow_error error;
    if (flow_graph_compile(text, strlen(text), NULL, &(flow_graph_options){.executor = executor},
                           &graph, &error))
        fail_msg("%s", error.message);
    def.user = &habit;
    flow_scene *scene = flow_scene_new(&def);
    flow_prefab prefab;
    flow_prefab_def listed = {
        .name = "p", .behaviours = &(flow_behaviour){.graph = graph}, .behaviour_count = 1};
    MUST(scene, flow_define_prefab(scene, &listed, &prefab));
    flow_entity entities[ENTITIES];
    flow_event poke = flow_find_event(scene, "poke");
    for (int i = 0; i < ENTITIES; i++) {
        MUST(scene, flow_spawn(scene, prefab, NULL, 0, &entities[i]));
        MUST(scene, flow_send(scene, entities[i], poke, NULL));
        MUST(scene, flow_after(scene, 0.1, entities[i], poke, NULL));
    }
    flow_name behaviour;
    MUST(scene, flow_intern(scene, "b", &behaviour));
    MUST(scene, flow_broadcast(scene, behaviour, poke, NULL));
    MUST(scene, flow_update(scene, 0.1));
    for (int i = 0; i < ENTITIES; i++) {
        flow_value n;
        MUST(scene, flow_get(scene, entities[i], flow_find_property(scene, "n"), &n));
        assert_int_equal(n.integer, 5);
    }
    use_from_outside(scene, entities[ENTITIES - 1]);
    uint64_t checksum = flow_checksum(scene);
    flow_scene_free(scene);
    flow_graph_free(graph);
    assert_int_equal(controls(), before);
    assert_int_equal(fegetexcept(), traps);
    assert_int_equal(fegetround(), rounding);
    fesetenv(FE_DFL_ENV);
    return checksum;
}

static void results_do_not_depend_on_the_hosts_environment_which_is_given_back(void **state) {
    (void)state;
    const flow_scene_def defs[] = {
        {.threads = 1}, {.threads = 2}, {.threads = 3, .run_tasks = run_tasks}};
    uint64_t expected = play(0, defs[0], FLOW_STEPPED);
    for (size_t habit = 0; habit < COUNT_OF(habits); habit++)
        for (size_t i = 0; i < COUNT_OF(defs); i++)
            for (int executor = FLOW_BATCHED; executor <= FLOW_NATIVE; executor++)
                assert_int_equal(play(habit, defs[i], (flow_executor)executor), expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_do_not_depend_on_the_hosts_environment_which_is_given_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
