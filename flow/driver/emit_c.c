/* An open graph as C. */
#include "base/float_environment.h"
#include "codegen/c/emit.h"
#include "vm/graph.h"

#include <string.h>

static bool is_identifier(const char *text) {
    static const char allowed[] = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    return *text > '9' && !text[strspn(text, allowed)];
}

flow_status flow_graph_emit_c(const flow_graph *graph, const char *symbol, flow_write_fn write,
                              void *user, flow_error *error) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_graph_emit_c(graph, symbol, write, user, error));
    if (!graph || !write)
        return flow_error_set(error, FLOW_ERROR_ARGUMENT, "flow_graph_emit_c: an argument is NULL");
    if (symbol && !is_identifier(symbol))
        return flow_error_set(error, FLOW_ERROR_ARGUMENT, "the symbol \"%s\" is not a C identifier",
                              symbol);
    flow_buffer default_symbol = {.allocator = graph->allocator};
    flow_default_symbol(graph->blob, &default_symbol);
    flow_buffer text = {.allocator = graph->allocator, .failed = default_symbol.failed};
    if (!text.failed)
        flow_emit_c(graph->blob, graph->ticks, symbol ? symbol : default_symbol.bytes, &text);
    flow_buffer_free(&default_symbol);
    return flow_buffer_finish(&text, write, user, error);
}
