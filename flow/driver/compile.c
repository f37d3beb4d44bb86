/* The compiler's public face. */
#include "base/file.h"
#include "base/float_environment.h"
#include "base/hash.h"
#include "compiler/graph/files.h"
#include "compiler/lower/pipeline.h"
#include "compiler/nodes/catalog.h"
#include "driver/native_cache.h"
#include "scene/timing/meter.h"
#include "vm/graph.h"

#include <stdlib.h>
#include <string.h>

typedef struct opening {
    flow_graph_options options;
    flow_graph **graph;
    flow_error *error;
} opening;

static void compile_and_open(flow_model *model, void *user) {
    opening *o = user;
    const flow_blob *blob = flow_compile_model(model);
    if (!blob) return;
    flow_status status =
        flow_graph_open(blob, blob->envelope.size, &o->options, o->graph, o->error);
    /* Only the verifier follows GOSUBs, so it is what finds a graph nested or spread too far. */
    if (status == FLOW_ERROR_LIMIT)
        flow_work_limit(&model->work, model->work.log->path, 1, "%s", o->error->message);
    if (status != FLOW_OK) flow_work_stop(&model->work, status);
}

static bool has_source(const void *bytes, size_t size) {
    flow_blob_envelope envelope = {.size = 0};
    if (size >= sizeof envelope) memcpy(&envelope, bytes, sizeof envelope);
    return envelope.sources.count > 0;
}

/* For reloads. A path that only `read` knows is taken as it is written. */
static void note_origin(flow_graph *graph, const char *path) {
    graph->made = flow_clock_now();
    if (!path) return;
    char *real = flow_real_path(path);
    graph->file = flow_name_hash(real ? real : path) << 1 | 1;
    free(real);
}

flow_status flow_graph_compile(const void *bytes, size_t size, const char *path,
                               const flow_graph_options *options, flow_graph **graph,
                               flow_error *error) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status,
                             flow_graph_compile(bytes, size, path, options, graph, error));
    flow_error ignored;
    if (!graph || (!bytes && size))
        return flow_error_set(error, FLOW_ERROR_ARGUMENT,
                              "flow_graph_compile needs text, and a place for the graph");
    *graph = NULL;
    const flow_graph_options given = options ? *options : (flow_graph_options){.strip = false};
    opening o = {given, graph, error ? error : &ignored};
    bool builds = given.executor == FLOW_NATIVE && !given.native, blob = flow_is_blob(bytes, size);
    if (builds) o.options.executor = FLOW_STEPPED;

    flow_status status = blob ? flow_graph_open(bytes, size, &o.options, graph, o.error) : FLOW_OK;
    bool again = status == FLOW_ERROR_VERSION || (status == FLOW_OK && given.strip);
    if (!blob || (again && has_source(bytes, size))) {
        flow_graph_free(*graph);
        *graph = NULL;
        status = flow_model_run(&flow_catalog, bytes ? bytes : "", size, path, &given,
                                compile_and_open, &o, o.error);
    } else if (status != FLOW_OK && path) {
        flow_error_set(o.error, status, "%s: %s", path, o.error->message);
    }
    if (status == FLOW_OK && *graph) note_origin(*graph, path);
    if (status == FLOW_OK && builds) status = flow_build_native(*graph, &given, o.error);
    if (status != FLOW_OK) {
        flow_graph_free(*graph);
        *graph = NULL;
    }
    return status;
}

flow_status flow_graph_load(const char *path, const flow_graph_options *options, flow_graph **graph,
                            flow_error *error) {
    if (!path || !graph)
        return flow_error_set(error, FLOW_ERROR_ARGUMENT,
                              "flow_graph_load needs a path, and a place for the graph");
    *graph = NULL;
    flow_buffer text = {.allocator = options ? options->allocator : (flow_allocator){NULL, NULL}};
    flow_status status = flow_file_read(path, options, &text, error);
    if (status == FLOW_OK)
        status = flow_graph_compile(text.bytes, text.size, path, options, graph, error);
    flow_buffer_free(&text);
    return status;
}
