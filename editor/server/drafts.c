#include "drafts.h"

#include <stdlib.h>

static reply read_text(draft *d, const char *path, flow_buffer *bytes) {
    json_t *text = is_graph_path(path) ? json_object_get(d->texts, path) : NULL;
    json_object_set_new(d->files, path, json_true());
    bytes->size = 0;
    if (!json_is_string(text)) return folder_read(d->folder, path, bytes);
    flow_buffer_add(bytes, json_string_value(text), json_string_length(text));
    return bytes->failed ? failure(500, "out of memory") : no_reply;
}

static bool read_for_compiler(void *user, const char *path, const void **bytes, size_t *size) {
    draft *d = user;
    if (!succeeded(read_text(d, path, &d->other))) return false;
    *bytes = d->other.bytes;
    *size = d->other.size;
    return true;
}

reply draft_open(draft *d, const folder *f, const char *path, json_t *texts) {
    *d = (draft){.options = {.read = read_for_compiler, .user = d},
                 .folder = f,
                 .texts = texts,
                 .files = json_object()};
    if (!path) return failure(400, "the request needs a \"path\"");
    TRY(read_text(d, path, &d->main));
    d->graph = (flow_draft){d->main.bytes, d->main.size, path, &d->options};
    return no_reply;
}

void draft_close(draft *d) {
    json_decref(d->files);
    flow_buffer_free(&d->main);
    flow_buffer_free(&d->other);
}

json_t *draft_blob(draft *d, flow_error *error) {
    flow_graph *graph = NULL;
    if (flow_graph_compile(d->graph.bytes, d->graph.size, d->graph.path, &d->options, &graph,
                           error) != FLOW_OK)
        return NULL;
    size_t size = 0;
    const unsigned char *blob = flow_graph_blob(graph, &size);
    char *digits = malloc(2 * size);
    for (size_t i = 0; digits && i < 2 * size; i++)
        digits[i] = "0123456789abcdef"[blob[i / 2] >> (i % 2 ? 0 : 4) & 15];
    json_t *made = json_stringn_nocheck(digits, 2 * size);
    if (!made) flow_error_memory(error);
    free(digits);
    flow_graph_free(graph);
    return made;
}
