/* Generated C, and the cache that it is built in. */
#define _XOPEN_SOURCE 700
#include "../random/play.h"
#include "abi/native_module.h"
#include "base/file.h"
#include "driver/toolchain.h"
#include "vm/graph.h"

#include <dlfcn.h>
#include <ftw.h>
#include <glob.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#define GRAPH(name, node, step)                                                                    \
    "{\"flow\": 1, \"name\": \"" name "\", \"properties\": {\"x\": {\"type\": \"number\"}},"       \
    "\"nodes\": {\"tick\": {\"type\": \"tick\", \"out\": \"" node "\"}, \"" node "\": {\"type\":"  \
    "\"set\", \"property\": \"x\", \"value\": {\"expr\": \"self.x + " step "\"}}}}"

static const char mover[] = GRAPH("mover", "move", "2");
static const char no_compiler[] = "/nowhere/cc";

static char home[256], cache[400];
static flow_error error;

static int make_home(void **state) {
    (void)state;
    const char *scratch = getenv("TMPDIR");
    snprintf(home, sizeof home, "%s/flow-native-XXXXXX", scratch ? scratch : "/tmp");
    if (!mkdtemp(home)) return -1;
    snprintf(cache, sizeof cache, "%s/a 'cache' $(of) code/inner", home);
    return 0;
}

static int remove_one(const char *path, const struct stat *about, int kind, struct FTW *walk) {
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

static int remove_home(void **state) {
    (void)state;
    chmod(cache, 0700);
    return nftw(home, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static flow_graph *compile(const char *text, flow_graph_options options) {
    flow_graph *graph = NULL;
    flow_graph_compile(text, strlen(text), NULL, &options, &graph, &error);
    return graph;
}

static flow_graph *build(const char *text, const char *compiler) {
    return compile(
        text, (flow_graph_options){.executor = FLOW_NATIVE, .cache = cache, .compiler = compiler});
}

/* Whether the graph is native and does what its text does when stepped. Frees it. */
static bool works(flow_graph *graph, const char *text) {
    if (!graph) print_error("%s\n", error.message);
    flow_graph *stepped = compile(text, (flow_graph_options){.executor = FLOW_STEPPED});
    play_options tape = {.seed = 1};
    play_result expected = play(stepped, &tape);
    bool same = graph && flow_graph_executor(graph) == FLOW_NATIVE && !expected.refused &&
                play(graph, &tape).digest == expected.digest;
    flow_graph_free(stepped);
    flow_graph_free(graph);
    return same;
}

static void assert_refused(const flow_graph *graph, flow_status status, const char *words) {
    assert_null(graph);
    assert_int_equal(error.status, status);
    if (!strstr(error.message, words)) fail_msg("no \"%s\" in: %s", words, error.message);
}

/* How many files the cache holds; `first` gets the first one's path. */
static size_t list_cache(char first[512]) {
    glob_t found = {0};
    snprintf(first, 512, "%s/*", cache);
    size_t count = glob(first, 0, NULL, &found) ? 0 : found.gl_pathc;
    if (count) snprintf(first, 512, "%s", found.gl_pathv[0]);
    globfree(&found);
    return count;
}

static void a_hit_needs_no_compiler_and_no_write(void **state) {
    (void)state;
    char entry[512];
    struct stat folder;
    assert_true(works(build(mover, NULL), mover));
    assert_int_equal(list_cache(entry), 1);
    assert_int_equal(stat(cache, &folder), 0);
    assert_int_equal(folder.st_mode & 0777, 0700);
    assert_int_equal(chmod(cache, 0500), 0);
    assert_true(works(build(mover, no_compiler), mover));
    assert_refused(build(GRAPH("mover", "move", "3.125"), no_compiler), FLOW_ERROR_NATIVE,
                   no_compiler);
}

static void a_damaged_or_half_written_entry_is_rebuilt(void **state) {
    (void)state;
    char entry[512];
    flow_graph_free(build(mover, NULL));
    for (int damage = 0; damage < 3; damage++) {
        assert_int_equal(list_cache(entry), 1);
        if (damage < 2) {
            assert_int_equal(truncate(entry, damage ? 5000 : 0), 0);
        } else {
            FILE *file = fopen(entry, "r+b");
            assert_non_null(file);
            fseek(file, 4200, SEEK_SET);
            fputs("damage", file);
            fclose(file);
        }
        assert_refused(build(mover, no_compiler), FLOW_ERROR_NATIVE, "cannot run the C compiler");
        assert_true(works(build(mover, NULL), mover));
    }
}

static void one_compilers_entry_never_stands_in_for_another_that_works(void **state) {
    (void)state;
    char entry[512];
    assert_refused(build(mover, "cc -ffinite-math-only"), FLOW_ERROR_NATIVE, "IEEE 754");
    assert_true(works(build(mover, "cc -DODD"), mover));
    assert_refused(build(mover, no_compiler), FLOW_ERROR_NATIVE, "cannot run the C compiler");
    assert_true(works(build(mover, "cc"), mover));
    assert_true(works(build(mover, "env cc"), mover));
    assert_true(works(build(mover, no_compiler), mover));
    assert_int_equal(list_cache(entry), 3);
}

static void processes_may_build_one_entry_at_once(void **state) {
    (void)state;
    pid_t children[3];
    for (size_t i = 0; i < FLOW_COUNT_OF(children); i++)
        if ((children[i] = fork()) == 0) _exit(!works(build(mover, NULL), mover));
    for (size_t i = 0; i < FLOW_COUNT_OF(children); i++) {
        int outcome = -1;
        assert_int_equal(waitpid(children[i], &outcome, 0), children[i]);
        assert_int_equal(outcome, 0);
    }
    char entry[512];
    assert_int_equal(list_cache(entry), 1);
}

static void a_failed_build_says_why_and_leaves_nothing(void **state) {
    (void)state;
    char entry[512];
    assert_refused(build(mover, "cc --no-such-flag"), FLOW_ERROR_NATIVE, "no-such-flag");
    assert_refused(build(mover, "true"), FLOW_ERROR_NATIVE, "made no library");
    assert_refused(build(mover, "true;cc"), FLOW_ERROR_NATIVE,
                   "cannot run the C compiler \"true;cc\"");
    assert_int_equal(list_cache(entry), 0);
    assert_int_equal(chmod(cache, 0777), 0);
    assert_refused(build(mover, NULL), FLOW_ERROR_NATIVE, "other users can write");
    snprintf(cache, sizeof cache, "/dev/null/cache");
    assert_refused(build(mover, NULL), FLOW_ERROR_NATIVE, "/dev/null/cache");
    snprintf(cache, sizeof cache, "%s", home);
}

/* As a game would: with its own warnings on, and without our headers. */
static void *link_generated(const char *text, const char *symbol, flow_buffer *source) {
    char path[300];
    flow_graph *graph = compile(text, (flow_graph_options){.executor = FLOW_STEPPED});
    if (!graph) fail_msg("%s", error.message);
    assert_int_equal(flow_graph_emit_c(graph, symbol, add_to_text, source, &error), FLOW_OK);
    flow_graph_free(graph);
    snprintf(path, sizeof path, "%s/generated.so", home);
    if (flow_compile_library("cc -Wall -Wextra -Wpedantic -Wshadow -Werror", source, "", path,
                             &error))
        fail_msg("%s", error.message);
    void *library = dlopen(path, RTLD_NOW);
    assert_non_null(library);
    return library;
}

static void linked_code_fits_its_own_graph_and_version_only(void **state) {
    (void)state;
    flow_buffer source = {0};
    void *library = link_generated(mover, NULL, &source);
    const flow_native *native = dlsym(library, "flow_native_mover");
    assert_non_null(native);
    assert_non_null(strstr(source.bytes, "/* move */"));
    flow_graph_options options = {.native = native, .strip = true};
    assert_true(works(compile(mover, options), mover));
    assert_refused(compile(GRAPH("mover", "move", "3"), options), FLOW_ERROR_VERSION,
                   "another graph");
    assert_refused(compile(GRAPH("other", "move", "2"), options), FLOW_ERROR_VERSION,
                   "another graph");
    flow_native older = *native;
    options.native = &older;
    memcpy(older.version, "0.0.1", sizeof "0.0.1");
    assert_refused(compile(mover, options), FLOW_ERROR_VERSION, "made by Flow 0.0.1");
    older = *native;
    older.revision++;
    assert_refused(compile(mover, options), FLOW_ERROR_VERSION, "revision");
    dlclose(library);
    flow_buffer_free(&source);
}

static void hostile_names_stay_text_in_generated_c(void **state) {
    (void)state;
#define HOSTILE "*\\u005c \\\" %s %n ?\?! <script> \\u202e T\xC3\xBCr *"
    static const char text[] = GRAPH("*/ #error " HOSTILE, HOSTILE, "0.1");
    flow_buffer source = {0};
    void *library = link_generated(text, "given", &source);
    const flow_native *native = dlsym(library, "given");
    flow_graph *graph = compile(text, (flow_graph_options){.native = native});
    assert_non_null(graph);
    assert_string_equal(native->name, flow_graph_name(graph));
    assert_non_null(strstr(source.bytes, "T\xC3\xBCr"));
    assert_null(strstr(source.bytes, "\xE2\x80\xAE"));
    assert_int_equal(flow_graph_emit_c(graph, "a; b", add_to_text, &source, NULL),
                     FLOW_ERROR_ARGUMENT);
    assert_true(works(graph, text));
    assert_true(works(build(text, NULL), text));
    dlclose(library);
    flow_buffer_free(&source);
}

static void opening_a_blob_builds_nothing(void **state) {
    (void)state;
    flow_graph *graph = compile(mover, (flow_graph_options){.strip = true}), *opened = NULL;
    size_t size;
    const void *blob = flow_graph_blob(graph, &size);
    flow_graph_open(blob, size, &(flow_graph_options){.executor = FLOW_NATIVE}, &opened, &error);
    assert_refused(opened, FLOW_ERROR_ARGUMENT, "flow_graph_load");
    flow_graph_free(graph);
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, make_home, remove_home)
    const struct CMUnitTest tests[] = {
        TEST(a_hit_needs_no_compiler_and_no_write),
        TEST(a_damaged_or_half_written_entry_is_rebuilt),
        TEST(one_compilers_entry_never_stands_in_for_another_that_works),
        TEST(processes_may_build_one_entry_at_once),
        TEST(a_failed_build_says_why_and_leaves_nothing),
        TEST(linked_code_fits_its_own_graph_and_version_only),
        TEST(hostile_names_stay_text_in_generated_c),
        TEST(opening_a_blob_builds_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
