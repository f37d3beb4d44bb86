#include "scene/linker/explain.h"

#include "base/cpu.h"
#include "base/executable.h"
#include "scene/core/scene.h"
#include "scene/linker/units.h"

static const char refused[] = "the system refuses executable memory";

static uint32_t size_of(const flow_graph *graph, uint32_t routine, flow_variant variant) {
    return flow_blob_routines(graph->blob)[routine].bodies[variant].code.count;
}

/* Why no scene makes machine code of the graph, or NULL. */
static const char *obstacle_of(const flow_graph *graph, flow_variant variant) {
    uint64_t size = 0;
    for (uint32_t i = 0; i < graph->blob->routines.count; i++) size += size_of(graph, i, variant);
    if (!graph->may_be_linked || graph->native) return "the graph was opened so";
    if (graph->avx2) return size > FLOW_LARGEST_LINKED_GRAPH ? "it is too large to link" : NULL;
    if (flow_cpu_has_avx2()) return "the graph was opened as `portable`";
    return flow_cpu_is_disregarded() ? "FLOW_PORTABLE is set"
                                     : "the processor is not an x86-64 with AVX2, BMI2 and FMA";
}

static void print_unlinked(flow_executor executor, const char *reason, flow_buffer *text) {
    flow_buffer_print(text, "  executor: %s, because %s\n",
                      executor == FLOW_NATIVE    ? "the graph's own native code"
                      : executor == FLOW_STEPPED ? "interpreted (stepped)"
                                                 : "interpreted (batched)",
                      reason);
}

static void print_linked(const flow_graph *graph, flow_variant variant, const char *name,
                         flow_buffer *text) {
    flow_buffer_print(text, "  executor: %s", name);
    for (uint32_t i = 0; i < graph->blob->routines.count; i++)
        if (size_of(graph, i, variant) > FLOW_LARGEST_LINKED_ROUTINE)
            flow_buffer_print(text, "; the routine from \"%s\" is too large, and is interpreted",
                              flow_blob_text(graph->blob, flow_blob_routines(graph->blob)[i].name));
    flow_buffer_print(text, "\n");
}

static bool gets_executable_memory(void) {
    void *page = flow_executable_new("", 1);
    if (page) flow_executable_free(page, 1);
    return page != NULL;
}

void flow_explain_graph_executor(const flow_graph *graph, flow_buffer *text) {
    const char *reason = obstacle_of(graph, FLOW_PLAIN);
    if (!reason && !gets_executable_memory()) reason = refused;
    if (reason)
        print_unlinked(graph->executor, reason, text);
    else
        print_linked(graph, FLOW_PLAIN, "machine code", text);
}

static const char *reason_in_scene(const flow_scene *scene, const flow_attachment *attachment) {
    if (attachment->variant == FLOW_TRACED) return "a trace or a profile is on";
    const char *reason = obstacle_of(attachment->graph, attachment->variant);
    if (reason) return reason;
    if (scene->code_refused) return refused;
    return attachment->unlinked ? "its code is stale, and waits to be linked again"
                                : "it has no routine that is linked";
}

void flow_explain_running_executor(const flow_scene *scene, const flow_attachment *attachment,
                                   flow_buffer *text) {
    flow_executor executor = flow_running_executor(attachment);
    if (attachment->variant == FLOW_TRACED || !attachment->code || !attachment->code->units.count)
        print_unlinked(executor, reason_in_scene(scene, attachment), text);
    else
        print_linked(attachment->graph, attachment->variant,
                     executor == FLOW_NATIVE ? "the scene's native code" : "machine code", text);
}
