#include "describe/description.h"

#include "base/file.h"
#include "base/float_environment.h"
#include "compiler/graph/expand.h"
#include "compiler/graph/files.h"
#include "compiler/nodes/catalog.h"

typedef struct job {
    flow_description d;
    const flow_draft *draft;
    flow_answer_fn answer;
    const void *question;
} job;

static void build(void *user) {
    job *j = user;
    flow_model_build(&j->d.model, j->draft->bytes ? j->draft->bytes : "", j->draft->size,
                     j->d.error);
}

static void fill_in(void *user) {
    job *j = user;
    flow_description *d = &j->d;
    d->scope = d->model.unknown ? d->model.unknown->scope : NULL;
    flow_json_open(d->json, NULL, '{');
    j->answer(d, j->question);
    flow_json_close(d->json, '}');
}

flow_status flow_description_run(const flow_draft *draft, flow_answer_fn answer,
                                 const void *question, flow_write_fn write, void *user,
                                 flow_error *error) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status,
                             flow_description_run(draft, answer, question, write, user, error));
    if (!draft || !write || (!draft->bytes && draft->size))
        return flow_error_set(error, FLOW_ERROR_ARGUMENT,
                              "describing needs a draft, and a function to write with");
    if (draft->size > FLOW_MAX_FILE_SIZE)
        return flow_error_set(error, FLOW_ERROR_LIMIT,
                              "the text is larger than the limit of %d MiB",
                              FLOW_MAX_FILE_SIZE >> 20);
    flow_graph_options options =
        draft->options ? *draft->options : (flow_graph_options){.strip = false};
    options.strip = false;
    flow_buffer json = {.allocator = options.allocator};
    job j = {{.json = &json, .error = error}, draft, answer, question};
    j.d.model = (flow_model){.catalog = &flow_catalog, .options = &options, .describing = true};
    j.d.work = &j.d.model.work;
    j.d.work->log = &j.d.log;
    j.d.log.path = draft->path ? draft->path : "graph";
    /* Past a limit the stages stop with a fault, and what they had made is still described. */
    flow_status status = flow_work_try(j.d.work, options.allocator, build, &j);
    if (status == FLOW_OK || status == FLOW_ERROR_GRAPH)
        status = flow_work_try(j.d.work, options.allocator, fill_in, &j);
    flow_work_free(j.d.work);
    if (status == FLOW_OK) return flow_buffer_finish(&json, write, user, error);
    flow_buffer_free(&json);
    if (status == FLOW_ERROR_MEMORY) return flow_error_memory(error);
    if (status != FLOW_ERROR_LIMIT && status != FLOW_ERROR_GRAPH) return status;
    return flow_error_set(error, FLOW_ERROR_LIMIT, "%s: the graph is too large to describe",
                          j.d.log.path);
}

_Noreturn void flow_description_refuse(flow_description *d, flow_status status, const char *format,
                                       ...) {
    va_list args;
    va_start(args, format);
    flow_error_set_list(d->error, status, format, args);
    va_end(args);
    flow_work_stop(d->work, status);
}

flow_node *flow_described_node(flow_description *d, const char *id) {
    flow_node *node = id && d->scope && d->scope->nodes ? flow_node_find(d->scope, id) : NULL;
    if (!node || !node->item)
        flow_description_refuse(d, FLOW_ERROR_UNKNOWN, "there is no node \"%s\"", id ? id : "");
    return node;
}

const char *flow_described_path(flow_description *d, const flow_file *file) {
    return flow_path_tidy(d->work, file->path);
}

const char **flow_declared_names(flow_description *d, flow_section section) {
    uint32_t count = d->model.sections[section].all.count;
    const char **names = flow_take(d->work, const char *, count + 3), **end = names;
    for (uint32_t i = 0; i < count; i++) {
        const flow_declaration *at = d->model.sections[section].all.items[i];
        /* A subgraph's variable is not written under its name, and a built-in event need not be. */
        if (at->item && at->item->key && !strcmp(at->item->key, at->name) &&
            !(section == FLOW_EVENTS && flow_event_is_built_in(at->name)))
            *end++ = at->name;
    }
    if (section == FLOW_EVENTS) {
        *end++ = "spawned";
        *end = "destroyed";
    }
    return names;
}

uint32_t flow_utf16_length(const char *text, size_t size) {
    uint32_t units = 0;
    for (size_t i = 0; i < size; i++)
        units += ((text[i] & 0xC0) != 0x80) + ((text[i] & 0xF8) == 0xF0);
    return units;
}
