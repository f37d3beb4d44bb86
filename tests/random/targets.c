#include "targets.h"

#include "base/hash.h"
#include "blob/blob.h"
#include "blob/verify.h"
#include "graphs.h"
#include "ir/dump.h"
#include "play.h"
#include "relift.h"
#include "repair.h"
#include "scene/live/save.h"
#include "vm/graph.h"

#include <stdlib.h>
#include <string.h>

static void insist(bool holds, const char *what, const char *detail) {
    if (holds) return;
    fprintf(stderr, "%s: %s\n", what, detail);
    abort();
}

static bool discard(void *user, const void *bytes, size_t size) {
    (void)user, (void)bytes, (void)size;
    return true;
}

static void describe(const flow_graph *graph) {
    flow_error error;
    insist(!flow_graph_explain(graph, discard, NULL, &error), "explaining", error.message);
    insist(!flow_graph_emit_c(graph, NULL, discard, NULL, &error), "writing C", error.message);
    for (size_t i = 0; i < 8 && flow_graph_source(graph, i); i++)
        flow_name_hash(flow_graph_source(graph, i));
}

/* Opening does not verify the plain code that it makes, so that must be sound whatever the marks.
 */
static void verify_plain(const flow_graph *graph) {
    const flow_blob *blob = graph->blob;
    size_t room = (graph->block_size - blob->instructions.first) / sizeof(flow_instruction);
    flow_error error;
    insist(!flow_verify_variant(blob, FLOW_PLAIN, (flow_span){0, (uint32_t)room}, graph->allocator,
                                &error),
           "verifying the plain code", error.message);
}

/* Any blob that opens can be lifted, optimised and dumped, and its lifted code is a blob's again.
 */
static void lift(const flow_graph *graph, uint64_t seed) {
    flow_graph *again;
    flow_error error = {0};
    const flow_graph_options options = {.executor = FLOW_STEPPED};
    insist(!relift(graph, false, &options, &again, &error), "lifting", error.message);
    flow_graph_free(again);
    if (!relift(graph, true, &options, &again, NULL)) flow_graph_free(again);
    flow_buffer text = {0};
    uint32_t variants = flow_graph_trace(graph, NULL) == FLOW_OK ? FLOW_VARIANT_COUNT : FLOW_TRACED;
    flow_dump_blob(graph->blob, graph->own_cells, seed % variants, &text);
    insist(!text.failed, "dumping", "it failed");
    flow_buffer_free(&text);
}

/* What follows a form feed in the input is the file "part.flow". */
static bool read_rest(void *user, const char *path, const void **bytes, size_t *size) {
    const flow_buffer *part = user;
    *bytes = part->bytes;
    *size = part->size;
    return part->size && !strcmp(path, "part.flow");
}

bool try_text(const void *bytes, size_t size) {
    const char *feed = size ? memchr(bytes, '\f', size) : NULL;
    size_t main_size = feed ? (size_t)(feed - (const char *)bytes) : size;
    flow_buffer part = {.bytes = feed ? (char *)feed + 1 : NULL,
                        .size = feed ? (uint32_t)(size - main_size - 1) : 0};
    flow_graph_options options = {.read = read_rest, .user = &part};
    flow_graph *graph = NULL;
    flow_error error = {0};
    if (flow_graph_compile(bytes, main_size, "random.flow", &options, &graph, &error) != FLOW_OK) {
        bool is_blob = main_size && *(const char *)bytes == FLOW_BLOB_MAGIC[0];
        insist(is_blob || error.status == FLOW_ERROR_GRAPH || error.status == FLOW_ERROR_LIMIT ||
                   error.status == FLOW_ERROR_FILE,
               "the compiler made a blob that does not open", error.message);
        return false;
    }
    describe(graph);
    play_options tape = {.seed = size, .brief = true};
    play_result linked = play(graph, &tape);
    tape.traced = true;
    insist(play(graph, &tape).digest == linked.digest, "traced and default runs", "they differ");
    flow_graph_free(graph);
    return true;
}

bool try_blob(const void *bytes, size_t size) {
    void *blob = malloc(size + 1);
    insist(blob != NULL, "malloc", "failed");
    memcpy(blob, bytes, size);
    seal_blob(blob, size);
    uint64_t seed = flow_hash(blob, size);
    flow_graph *graph = NULL, *again = NULL;
    flow_graph_open(blob, size, &(flow_graph_options){.portable = (seed & 0x301) == 1}, &graph,
                    NULL);
    if (graph && seed & 2) flow_graph_open(blob, size, NULL, &again, NULL);
    free(blob);
    if (!graph) return false;
    if (seed & 64) describe(graph);
    verify_plain(graph);
    lift(graph, seed);
    bool asks = graph->blob->queries.count;
    play(graph, &(play_options){.seed = seed,
                                .brief = true,
                                .army = asks && seed & 128,
                                .traced = (seed & 12) == 0,
                                .parallel = seed & 16,
                                .restored = !again && seed & 32,
                                .reloaded = again});
    flow_graph_free(graph);
    flow_graph_free(again);
    return true;
}

static flow_graph *graph_of_seed(uint8_t seed) {
    static flow_graph *graphs[UINT8_MAX + 1];
    if (graphs[seed]) return graphs[seed];
    random_graph text;
    flow_error error = {0};
    insist(random_graph_make(&text, seed) &&
               !random_graph_compile(&text, (flow_graph_options){.strip = true}, &graphs[seed],
                                     &error),
           "compiling", error.message);
    random_graph_free(&text);
    return graphs[seed];
}

bool try_save(const void *bytes, size_t size) {
    if (!size) return false;
    uint8_t seed = *(const uint8_t *)bytes;
    flow_buffer save = {.bytes = malloc(size), .size = (uint32_t)size - 1};
    insist(save.bytes != NULL, "malloc", "failed");
    memmove(save.bytes + 1, (const char *)bytes + 1, save.size);
    char *block = save.bytes++; /* so that the save ends where the block does */
    flow_save_header header;
    if (save.size >= sizeof header) {
        size_t skipped = offsetof(flow_save_header, size);
        memcpy(save.bytes + skipped, &save.size, sizeof save.size);
        header.checksum = flow_hash(save.bytes + skipped, save.size - skipped);
        memcpy(save.bytes + offsetof(flow_save_header, checksum), &header.checksum,
               sizeof header.checksum);
    }
    play_options tape = {.seed = seed, .brief = true, .start = &save, .restored = true};
    play_result result = play(graph_of_seed(seed), &tape);
    free(block);
    insist(!result.failure.status, "saving and restoring what was restored",
           result.failure.message);
    static uint64_t untouched[UINT8_MAX + 1];
    tape.start = NULL;
    if (!result.started && !untouched[seed])
        untouched[seed] = play(graph_of_seed(seed), &tape).digest;
    insist(result.started || result.digest == untouched[seed], "a refused save",
           "it changed the scene");
    return result.started;
}
