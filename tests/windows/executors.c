/* Windows builds no native code at run time. A C test that asks for some gets the default executor,
 * and so machine code: the linker sends its calls here. */
#include "flow.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
typedef flow_status compile_fn(const void *, size_t, const char *, const flow_graph_options *,
                               flow_graph **, flow_error *);
typedef flow_status load_fn(const char *, const flow_graph_options *, flow_graph **, flow_error *);
compile_fn __real_flow_graph_compile, __wrap_flow_graph_compile;
load_fn __real_flow_graph_load, __wrap_flow_graph_load;

static const flow_graph_options *possible(const flow_graph_options *asked,
                                          flow_graph_options *copy) {
    if (!asked || asked->executor != FLOW_NATIVE || asked->native) return asked;
    *copy = *asked;
    copy->executor = FLOW_DEFAULT_EXECUTOR;
    return copy;
}

flow_status __wrap_flow_graph_compile(const void *bytes, size_t size, const char *path,
                                      const flow_graph_options *options, flow_graph **graph,
                                      flow_error *error) {
    flow_graph_options copy;
    return __real_flow_graph_compile(bytes, size, path, possible(options, &copy), graph, error);
}

flow_status __wrap_flow_graph_load(const char *path, const flow_graph_options *options,
                                   flow_graph **graph, flow_error *error) {
    flow_graph_options copy;
    return __real_flow_graph_load(path, possible(options, &copy), graph, error);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
