#include "cli/depfile.h"

#include "base/file.h"

#include <stdlib.h>
#include <string.h>

typedef struct reader {
    flow_buffer *rule, text;
} reader;

static void add_path(flow_buffer *rule, const char *path) {
    for (; *path; path++) {
        char c = *path;
#ifdef _WIN32
        if (c == '\\') c = '/';
#endif
        if (strchr(" \t#$", c)) flow_buffer_add(rule, c == '$' ? "$" : "\\", 1);
        flow_buffer_add(rule, &c, 1);
    }
}

static bool read_and_note(void *user, const char *path, const void **bytes, size_t *size) {
    reader *r = user;
    r->text.size = 0;
    if (flow_file_read(path, NULL, &r->text, NULL) != FLOW_OK) return false;
    char *real = flow_real_path(path);
    flow_buffer_print(r->rule, " \\\n  ");
    add_path(r->rule, real ? real : path);
    free(real);
    *bytes = r->text.bytes ? r->text.bytes : "";
    *size = r->text.size;
    return true;
}

flow_status write_depfile(const char *input, const char *output, flow_buffer *rule,
                          flow_error *error) {
    add_path(rule, output);
    flow_buffer_print(rule, ":");
    reader r = {.rule = rule};
    flow_graph_options options = {.executor = FLOW_STEPPED, .read = read_and_note, .user = &r};
    flow_graph *graph;
    flow_status status = flow_graph_load(input, &options, &graph, error);
    flow_graph_free(graph);
    flow_buffer_free(&r.text);
    flow_buffer_print(rule, "\n");
    return status == FLOW_OK && rule->failed ? flow_error_memory(error) : status;
}
