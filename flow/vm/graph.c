/* Opening a blob: verifying it, and choosing a function for each thing to run. */
#include "vm/graph.h"

#include "abi/native_module.h"
#include "base/cpu.h"
#include "base/error.h"
#include "base/float_environment.h"
#include "base/thread_pool.h"
#include "blob/analysis.h"
#include "blob/identity.h"
#include "blob/variants.h"
#include "blob/verify.h"
#include "vm/batch/executor.h"
#include "vm/stepped.h"

#include <string.h>

_Static_assert((int)FLOW_NATIVE_VARIANTS == FLOW_TRACED &&
                   (int)FLOW_NATIVE_PHASES == FLOW_PHASE_COUNT,
               "generated C counts variants and phases as blobs do");

enum { UNTRACED, BEING_TRACED, TRACED, UNTRACEABLE };

static const flow_stepped_body *tick_body(const flow_graph *graph, flow_phase phase,
                                          flow_variant variant) {
    return &graph->stepped[variant].bodies[graph->blob->ticks[phase].routine];
}

static bool batch_tick(flow_graph *graph, const flow_stepped_body *body, flow_tick_plan *plan) {
    flow_batch_target target = {
        graph->blob, &graph->arena, &graph->scratch_size, flow_stepped_run_range,
        body,        graph->avx2};
    return flow_batch_tick(&target, body->source, plan);
}

static bool plan_tick(flow_graph *graph, flow_phase phase, flow_variant variant) {
    const flow_blob *blob = graph->blob;
    const flow_stepped_body *body = tick_body(graph, phase, variant);
    flow_tick_plan *plan = &graph->ticks[phase][variant];
    if (!flow_analyse_tick(blob, graph->own_cells, phase, variant, graph->allocator, plan))
        return false;
    if (!plan->independent) return true;
    plan->run = flow_stepped_run_range;
    plan->data = body;
    if (graph->executor != FLOW_BATCHED) return true;
    if (variant == FLOW_WATCHED && flow_same_body(body->source, body->source - 1) &&
        !plan[-1].obstacle) {
        *plan = plan[-1];
        return true;
    }
    return batch_tick(graph, body, plan);
}

/* The copy is what is verified: it is aligned, and nobody else can change it. Its header is the one
 * that its room was worked out from. */
static bool copy_blob(flow_graph *graph, const char *bytes, size_t size, uint64_t *checksum) {
    flow_blob header = {0};
    size_t first = size < sizeof header ? size : sizeof header;
    memcpy(&header, bytes, first);
    uint64_t block_size = flow_block_size(&header, size);
    graph->block_size = (size_t)block_size;
    char *block = graph->block_size == block_size
                      ? flow_resize(&graph->allocator, NULL, 0, graph->block_size)
                      : NULL;
    if (!block) return false;
    *checksum =
        flow_hash_and_copy(block + FLOW_UNSUMMED, bytes + FLOW_UNSUMMED, size - FLOW_UNSUMMED);
    graph->blob = memcpy(block, &header, first);
    return true;
}

static flow_status prepare(flow_graph *graph, const void *bytes, size_t size,
                           const flow_native *native, flow_error *error) {
    uint64_t checksum;
    if (!copy_blob(graph, bytes, size, &checksum)) return flow_error_memory(error);
    flow_blob_facts facts;
    flow_status status = flow_verify(graph->blob, size, checksum, &graph->arena, &facts, error);
    if (status != FLOW_OK) return status;
    flow_make_plain((flow_blob *)graph->blob);
    for (flow_variant variant = 0; variant < FLOW_TRACED; variant++)
        if (!flow_stepped_code_new(&graph->allocator, graph->blob, variant,
                                   &graph->stepped[variant]))
            return flow_error_memory(error);
    graph->stored = facts.stored;
    graph->own_cells = facts.own_cells;
    for (flow_phase phase = 0; phase < FLOW_PHASE_COUNT; phase++) {
        if (graph->blob->ticks[phase].routine == FLOW_NONE) continue;
        for (flow_variant variant = 0; variant < FLOW_TRACED; variant++)
            if (!plan_tick(graph, phase, variant)) return flow_error_memory(error);
    }
    return native ? flow_graph_link(graph, native, error) : FLOW_OK;
}

void flow_graph_tag_free(flow_graph_tag *tag) {
    if (!tag || atomic_fetch_sub(&tag->holds, 1) != 1) return;
    flow_allocator allocator = tag->allocator;
    flow_release(&allocator, tag, 1, sizeof *tag);
}

static void release(flow_graph *graph) {
    flow_graph_tag_free(graph->tag);
    flow_allocator allocator = graph->allocator;
    if (graph->library) graph->close_library(graph->library);
    flow_arena_free(&graph->arena);
    for (flow_variant variant = 0; variant < FLOW_VARIANT_COUNT; variant++)
        flow_stepped_code_free(&allocator, &graph->stepped[variant]);
    flow_release(&allocator, graph->blob, graph->block_size, 1);
    flow_release(&allocator, graph, 1, sizeof *graph);
}

static const char *misuse(const void *bytes, size_t size, const flow_graph_options *options) {
    if (!bytes && size) return "flow_graph_open: `bytes` is NULL";
    if ((unsigned)options->executor > FLOW_MACHINE_CODE) return "unknown executor";
    if (options->executor == FLOW_NATIVE && !options->native)
        return "flow_graph_open builds no native code: set `native` to the generated C, or use "
               "flow_graph_load";
    return NULL;
}

flow_status flow_graph_open(const void *bytes, size_t size, const flow_graph_options *options,
                            flow_graph **graph, flow_error *error) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_graph_open(bytes, size, options, graph, error));
    static const flow_graph_options defaults;
    if (!options) options = &defaults;
    if (!graph)
        return flow_error_set(error, FLOW_ERROR_ARGUMENT, "flow_graph_open: `graph` is NULL");
    *graph = NULL;
    const char *wrong = misuse(bytes, size, options);
    if (wrong) return flow_error_set(error, FLOW_ERROR_ARGUMENT, "%s", wrong);
    if (size < sizeof(flow_blob_envelope)) return flow_verify_envelope(bytes, size, error);

    flow_graph *made = flow_allocate(&options->allocator, 1, sizeof *made);
    if (!made) return flow_error_memory(error);
    made->allocator = made->arena.allocator = options->allocator;
    bool by_default =
        options->executor == FLOW_DEFAULT_EXECUTOR || options->executor == FLOW_MACHINE_CODE;
    made->executor = options->native ? FLOW_NATIVE : by_default ? FLOW_BATCHED : options->executor;
    made->avx2 = !options->portable && flow_cpu_has_avx2();
    made->makes_code = by_default && !options->native && made->avx2;
    made->may_be_linked = by_default;
    made->scratch_size = FLOW_STEPPED_SCRATCH;
    made->tag = flow_allocate(&options->allocator, 1, sizeof *made->tag);
    if (made->tag) {
        made->tag->allocator = options->allocator;
        atomic_init(&made->tag->holds, 1);
    }
    atomic_init(&made->holds, 1);
    atomic_init(&made->tracing, UNTRACED);
    flow_status status =
        made->tag ? prepare(made, bytes, size, options->native, error) : flow_error_memory(error);
    if (status == FLOW_OK)
        *graph = made;
    else
        release(made);
    return status;
}

/* A tick that searches spends its time in the scene, which answers a block of rows much sooner than
 * one row after another. So it is batched if it can be. False when out of memory. */
static bool link_tick(flow_graph *graph, flow_phase phase, flow_variant variant) {
    const flow_range_fn *ranges = graph->native->ranges[phase][variant];
    flow_range_fn run = graph->avx2 && ranges[1] ? ranges[1] : ranges[0];
    flow_tick_plan *plan = &graph->ticks[phase][variant];
    if (!run) return true;
    if (plan->searches && graph->avx2 && !plan->batched &&
        !batch_tick(graph, tick_body(graph, phase, variant), plan))
        return false;
    plan->obstacle = FLOW_NO_OBSTACLE;
    plan->batched &= plan->searches && graph->avx2;
    if (!plan->batched) plan->run = run;
    return true;
}

flow_status flow_graph_link(flow_graph *graph, const flow_native *native, flow_error *error) {
    if (native->revision != FLOW_BLOB_REVISION ||
        strncmp(native->version, FLOW_VERSION, sizeof native->version) != 0)
        return flow_error_set(error, FLOW_ERROR_VERSION,
                              "the native code of \"%s\" was made by Flow %.16s (revision %u), and "
                              "this is %s (revision %d): run `flowc emit-c` again",
                              native->name, native->version, (unsigned)native->revision,
                              FLOW_VERSION, FLOW_BLOB_REVISION);
    if (native->identity != flow_blob_identity(graph->blob))
        return flow_error_set(error, FLOW_ERROR_VERSION,
                              "the native code of \"%s\" was made from another graph than this "
                              "\"%s\": run `flowc emit-c` again",
                              native->name, flow_graph_name(graph));
    graph->native = native;
    graph->executor = FLOW_NATIVE;
    graph->may_be_linked = true;
    graph->makes_code = false;
    for (flow_phase phase = 0; phase < FLOW_PHASE_COUNT; phase++)
        for (flow_variant variant = 0; variant < FLOW_TRACED; variant++)
            if (!link_tick(graph, phase, variant)) return flow_error_memory(error);
    return FLOW_OK;
}

void flow_graph_free(flow_graph *graph) {
    if (graph && atomic_fetch_sub(&graph->holds, 1) == 1) release(graph);
}

static flow_status refuse_trace(const flow_graph *graph, flow_error *error) {
    return flow_error_set(error, FLOW_ERROR_DAMAGED,
                          "damaged blob: the traced code of \"%s\" is not sound",
                          flow_graph_name(graph));
}

static flow_status make_traced(flow_graph *graph, flow_error *error) {
    flow_blob *blob = (flow_blob *)graph->blob;
    flow_span made;
    if (blob->edits.count || blob->traces.count) {
        if (!flow_make_traced(blob, &made)) return refuse_trace(graph, error);
        flow_status status = flow_verify_variant(blob, FLOW_TRACED, made, graph->allocator, error);
        if (status != FLOW_OK)
            return status == FLOW_ERROR_DAMAGED ? refuse_trace(graph, error) : status;
    }
    return flow_stepped_code_new(&graph->allocator, blob, FLOW_TRACED, &graph->stepped[FLOW_TRACED])
               ? FLOW_OK
               : flow_error_memory(error);
}

flow_status flow_graph_trace(const flow_graph *graph, flow_error *error) {
    flow_graph *shared = (flow_graph *)graph;
    for (uint32_t turns = 0;; flow_thread_pool_pause(&turns)) {
        unsigned state = atomic_load(&shared->tracing);
        if (state == TRACED) return FLOW_OK;
        if (state == UNTRACEABLE) return refuse_trace(graph, error);
        if (state == UNTRACED &&
            atomic_compare_exchange_strong(&shared->tracing, &state, BEING_TRACED))
            break;
    }
    flow_status status = make_traced(shared, error);
    atomic_store(&shared->tracing, status == FLOW_OK             ? TRACED
                                   : status == FLOW_ERROR_MEMORY ? UNTRACED
                                                                 : UNTRACEABLE);
    return status;
}

flow_entry flow_graph_entry(const flow_graph *graph, uint32_t routine, flow_variant variant) {
    if (variant == FLOW_TRACED && atomic_load(&graph->tracing) != TRACED) variant = FLOW_WATCHED;
    if (graph->native && variant != FLOW_TRACED) {
        const flow_linked_routine *native = &graph->native->routines[routine][variant];
        return (flow_entry){native->run, NULL, native->burst, NULL};
    }
    return (flow_entry){flow_stepped_run, &graph->stepped[variant].bodies[routine],
                        flow_stepped_run_burst, NULL};
}

const char *flow_graph_name(const flow_graph *graph) {
    return flow_blob_text(graph->blob, graph->blob->name);
}

flow_executor flow_graph_executor(const flow_graph *graph) { return graph->executor; }

const void *flow_graph_blob(const flow_graph *graph, size_t *size) {
    if (size) *size = graph->blob->envelope.size;
    return graph->blob;
}

const char *flow_graph_source(const flow_graph *graph, size_t index) {
    return flow_blob_file_at(graph->blob, index).path;
}

const char *flow_graph_dispatch(const flow_graph *graph) {
    return graph->avx2 ? "avx2" : "portable";
}

bool flow_graph_is_copy(const flow_graph *a, const flow_graph *b) {
    return a == b || (a && b && a->file && a->file == b->file &&
                      flow_blob_identity(a->blob) == flow_blob_identity(b->blob));
}
