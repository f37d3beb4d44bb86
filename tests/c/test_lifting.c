/* Lifting blobs into the IR, and the IR's validator. LIFTED_GRAPHS=N plays N random graphs. */
#define _POSIX_C_SOURCE 200809L
#include "../random/dice.h"
#include "../random/graphs.h"
#include "../random/play.h"
#include "../random/relift.h"
#include "../random/repair.h"
#include "blob/operands.h"
#include "ir/validate.h"
#include "transcript.h"
#include "vm/graph.h"

#include <glob.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static const flow_graph_options defaults;

static flow_graph *relifted(const flow_graph *graph, bool optimise) {
    flow_graph *again;
    flow_error error = {0};
    if (relift(graph, optimise, &defaults, &again, &error)) fail_msg("%s", error.message);
    return again;
}

static flow_graph *compiled(uint64_t seed) {
    random_graph text;
    flow_graph *graph = NULL;
    assert_true(random_graph_make(&text, seed));
    assert_int_equal(
        random_graph_compile(&text, (flow_graph_options){.strip = seed % 4 == 3}, &graph, NULL),
        FLOW_OK);
    random_graph_free(&text);
    return graph;
}

static uint32_t graph_count(void) {
    const char *given = getenv("LIFTED_GRAPHS");
    return given ? (uint32_t)strtoul(given, NULL, 10) : 100;
}

static flow_graph *optimised(flow_graph *graph) {
    flow_graph *again = relifted(graph, true);
    flow_graph_free(graph);
    return again;
}

static void graph_tests_play_as_written(void **state) {
    (void)state;
    glob_t found;
    assert_int_equal(glob("tests/graphs/*.flow", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char *expected = transcript_expected(found.gl_pathv[i]);
        char *actual = transcript_play_rewritten(found.gl_pathv[i], defaults, optimised);
        if (strcmp(expected, actual) != 0) fail_msg("%s differs once lifted", found.gl_pathv[i]);
        free(expected);
        free(actual);
    }
    globfree(&found);
}

/* Nothing is lost: scheduling what was lifted gives the same instructions. */
static void lifting_undoes_scheduling(void **state) {
    (void)state;
    for (uint32_t seed = 0; seed < graph_count(); seed++) {
        if (seed % 4 == 3) continue; /* stripped, with registers that only a trace would use */
        flow_graph *graph = compiled(seed), *again = relifted(graph, false);
        assert_int_equal(flow_graph_trace(again, NULL), FLOW_OK);
        const flow_blob *a = graph->blob, *b = again->blob;
        for (uint32_t i = 0; i < a->routines.count * FLOW_VARIANT_COUNT; i++) {
            const flow_blob_body *x =
                &flow_blob_routines(a)[i / FLOW_VARIANT_COUNT].bodies[i % FLOW_VARIANT_COUNT];
            const flow_blob_body *y =
                &flow_blob_routines(b)[i / FLOW_VARIANT_COUNT].bodies[i % FLOW_VARIANT_COUNT];
            assert_int_equal(x->code.count, y->code.count);
            for (uint32_t at = 0; at < x->code.count; at++) {
                flow_instruction was = flow_blob_instructions(a)[x->code.first + at];
                flow_instruction is = flow_blob_instructions(b)[y->code.first + at];
                if (was.code == FLOW_OP_SERVICE) is.a = was.a;
                assert_memory_equal(&was, &is, sizeof was);
            }
        }
        flow_graph_free(again);
        flow_graph_free(graph);
    }
}

static void random_graphs_play_the_same(void **state) {
    (void)state;
    for (uint32_t seed = 0; seed < graph_count(); seed++) {
        flow_graph *graph = compiled(seed), *again = relifted(graph, true);
        play_options tape = {.seed = seed, .traced = seed % 4 == 1};
        if (play(graph, &tape).digest != play(again, &tape).digest)
            fail_msg("seed %u differs", seed);
        flow_graph_free(again);
        flow_graph_free(graph);
    }
}

static void swap_register(dice *d, const flow_blob *blob, const flow_blob_body *body,
                          uint32_t *reg) {
    const uint8_t *kinds = flow_blob_kinds(blob) + body->registers.first;
    uint32_t other = roll(d, body->registers.count);
    if (other >= body->arguments + body->constants && kinds[other] == kinds[*reg]) *reg = other;
}

/* Reads and writes other temporaries of the same kinds, which the verifier allows. The variants
 * are made one, since optimising may change which of them the scene runs. */
static void shuffle_registers(flow_blob *blob, uint64_t seed) {
    dice d = {seed};
    flow_blob_routine *routines = (flow_blob_routine *)flow_blob_routines(blob);
    blob->marks.count = blob->edits.count = 0;
    for (uint32_t i = 0; i < blob->routines.count; i++) {
        flow_blob_body *body = &routines[i].bodies[FLOW_WATCHED];
        routines[i].edit_count = 0;
        flow_instruction *at = (flow_instruction *)flow_blob_instructions(blob) + body->code.first;
        for (; at->code != FLOW_OP_RETURN; at++) {
            if (flow_registers_read(at)) swap_register(&d, blob, body, &at->a);
            if (at->code < FLOW_OP_STORE_B) swap_register(&d, blob, body, &at->d);
            if (at->code == FLOW_OP_EACH || at->code == FLOW_OP_REPEAT)
                swap_register(&d, blob, body, &at->b);
        }
    }
    seal_blob(blob, blob->envelope.size);
}

static void forged_registers_give_valid_code(void **state) {
    (void)state;
    for (uint32_t seed = 0; seed < graph_count(); seed++) {
        flow_graph *graph = compiled(seed), *forged;
        size_t size = graph->blob->envelope.size;
        flow_blob *blob = memcpy(test_malloc(size), graph->blob, size);
        shuffle_registers(blob, seed);
        assert_int_equal(flow_graph_open(blob, size, NULL, &forged, NULL), FLOW_OK);
        flow_graph *lifted = relifted(forged, false), *improved = relifted(forged, true);
        /* A forged store may be optimised away, and with it the reason to report any change. */
        play_options tape = {.seed = seed, .brief = true, .unwatched = true};
        if (play(lifted, &tape).digest != play(improved, &tape).digest)
            fail_msg("seed %u differs", seed);
        flow_graph_free(improved);
        flow_graph_free(lifted);
        flow_graph_free(forged);
        flow_graph_free(graph);
        test_free(blob);
    }
}

typedef struct ration {
    size_t left, held;
} ration;

static void *rationed(void *user, void *block, size_t old_size, size_t new_size) {
    ration *r = user;
    if (new_size && !r->left) return NULL;
    r->left -= new_size != 0;
    r->held += new_size - old_size;
    if (new_size) return realloc(block, new_size);
    free(block);
    return NULL;
}

static void running_out_of_memory_is_reported(void **state) {
    (void)state;
    flow_graph *graph = compiled(2), *again = NULL;
    size_t allowed = 0;
    for (; !again; allowed++) {
        ration r = {allowed, 0};
        flow_status status =
            relift(graph, true, &(flow_graph_options){.allocator = {rationed, &r}}, &again, NULL);
        assert_int_equal(status, again ? FLOW_OK : FLOW_ERROR_MEMORY);
        flow_graph_free(again);
        assert_int_equal(r.held, 0);
    }
    assert_true(allowed > 10);
    flow_graph_free(graph);
}

#define STEP(name, k, ...)                                                                         \
    {                                                                                              \
        .code = FLOW_OP_##name, .kind = FLOW_KIND_##k, .in = { __VA_ARGS__ }                       \
    }
#define CALL(name)                                                                                 \
    { .code = FLOW_OP_SERVICE, .flags = FLOW_SERVICE_##name }
#define TAKE(k)                                                                                    \
    { .code = FLOW_IR_ARGUMENT, .kind = FLOW_KIND_##k }
#define END                                                                                        \
    { .code = FLOW_IR_END }
#define JUDGE(fault, ...)                                                                          \
    judge(c, fault, (flow_op[]){{0}, __VA_ARGS__},                                                 \
          sizeof((flow_op[]){{0}, __VA_ARGS__}) / sizeof(flow_op))

static void judge(flow_ir_context *c, const char *expected, flow_op *ops, uint32_t count) {
    const char *fault = flow_ir_validate(c, &(flow_ir){ops, count, count}).what;
    assert_string_equal(fault ? fault : "", expected);
}

static void judge_all(void *work) {
    flow_ir_context context = {.work = work}, *c = &context;
    flow_work_push(c->work, &c->fields, (flow_ir_field){.type = FLOW_INT});
    flow_work_push(c->work, &c->queries, (flow_blob_query){0});
    JUDGE("", TAKE(B), STEP(IF, O, 1), STEP(NOT_B, B, 1), STEP(ELSE, O, 0), STEP(NOT_B, B, 1), END);
    JUDGE("", CALL(SELECT), STEP(EACH, W, 0), STEP(ALIVE, B, 2), STEP(STOP, O, 3), STEP(NEXT, O, 0),
          CALL(DROP));
    JUDGE("an operand is not defined", STEP(NOT_B, B, 1));
    JUDGE("unknown constant", STEP(NOT_B, B, FLOW_CONSTANT));
    JUDGE("an operand is of the wrong kind", TAKE(I), STEP(NOT_B, B, 1));
    JUDGE("its value is of the wrong kind", TAKE(B), STEP(NOT_B, I, 1));
    JUDGE("a slot is of the wrong kind", STEP(LOAD_N, N, 0));
    JUDGE("unknown slot", TAKE(W), STEP(FETCH_N, N, 1));
    const char *outside = "a value is used outside its block";
    JUDGE(outside, TAKE(B), STEP(IF, O, 1), STEP(NOT_B, B, 1), END, STEP(NOT_B, B, 3));
    JUDGE(outside, TAKE(B), STEP(IF, O, 1), STEP(NOT_B, B, 1), STEP(ELSE, O, 0), STEP(NOT_B, B, 3),
          END);
    JUDGE(outside, TAKE(I), STEP(REPEAT, I, 1), STEP(NEXT, O, 0), STEP(WIDEN, N, 2));
    JUDGE("it closes no block of its sort", TAKE(I), STEP(REPEAT, I, 1), END);
    JUDGE("it closes no block of its sort", TAKE(B), STEP(IF, O, 1), STEP(ELSE, O, 0),
          STEP(ELSE, O, 0));
    JUDGE("a block or a list is left open", TAKE(B), STEP(IF, O, 1));
    JUDGE("a block leaves a list open", TAKE(B), STEP(IF, O, 1), CALL(SELECT), END);
    JUDGE("it pops no list of its own block", CALL(DROP));
    JUDGE("an EACH has no list", STEP(EACH, W, 0));
    JUDGE("a KEEP is in no filter", CALL(SELECT), STEP(EACH, W, 0), STEP(KEEP, O, 0));
    JUDGE("an ARGUMENT comes late", STEP(SELF, W, 0), TAKE(B));
    JUDGE("a RESULT follows no service", {.code = FLOW_IR_RESULT, .kind = FLOW_KIND_B});
}

static void the_validator_names_each_fault(void **state) {
    (void)state;
    flow_work work = {0};
    assert_int_equal(flow_work_try(&work, defaults.allocator, judge_all, &work), FLOW_OK);
    flow_work_free(&work);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(graph_tests_play_as_written),
        cmocka_unit_test(lifting_undoes_scheduling),
        cmocka_unit_test(random_graphs_play_the_same),
        cmocka_unit_test(forged_registers_give_valid_code),
        cmocka_unit_test(running_out_of_memory_is_reported),
        cmocka_unit_test(the_validator_names_each_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
