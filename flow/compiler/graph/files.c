/* Finding and reading the files of a graph, and running the stages over them. */
#include "compiler/graph/files.h"
#include "base/file.h"
#include "blob/verify.h"
#include "compiler/graph/control_flow.h"
#include "compiler/graph/diagnostics.h"
#include "compiler/graph/expand.h"
#include "compiler/graph/pins.h"
#include "compiler/graph/references.h"
#include "compiler/graph/types.h"
#include "compiler/graph/wires.h"

#include <string.h>

static bool is_separator(char c) { return c == '/' || c == '\\'; }
static bool is_absolute(const char *path) {
    return is_separator(*path) || (*path && path[1] == ':');
}

/* The length of the path up to and with its last separator. */
static size_t folder_length(const char *path) {
    size_t length = strlen(path);
    while (length && !is_separator(path[length - 1])) length--;
    return length;
}

const char *flow_path_tidy(flow_work *work, const char *path) {
    char *start = flow_take(work, char, strlen(path) + 2), *end = start;
    if (is_separator(*path)) *end++ = '/';
#ifdef _WIN32
    if (is_separator(*path) && is_separator(path[1])) *end++ = '/'; /* a share on a network */
#endif
    char *floor = end;
    while (*path) {
        size_t length = strcspn(path, "/\\");
        bool up = length == 2 && !strncmp(path, "..", 2);
        if (up && end > floor) {
            do end--;
            while (end > floor && end[-1] != '/');
        } else if (length > 1 || (length && *path != '.')) {
            memcpy(end, path, length);
            end += length;
            *end++ = '/';
            if (up) floor = end;
        }
        path += length + (path[length] != 0);
    }
    end[-(end > start)] = 0;
    return start;
}

static bool has_known_format(flow_model *model, const flow_file *file) {
    const flow_item *format = flow_item_find(&file->root, "flow");
    if (!format) {
        flow_item_fault(model, file, &file->root, "\"flow\": %d, the format version, is missing",
                        FLOW_FORMAT);
        return true;
    }
    if (!flow_expect(model, file, format, FLOW_FORM_NUMBER, "\"flow\"") ||
        format->number == FLOW_FORMAT)
        return true;
    flow_item_fault(model, file, format, "the file has format %s, but Flow %s reads format %d",
                    flow_number_text(format->number).text, FLOW_VERSION, FLOW_FORMAT);
    return false;
}

static void parse(flow_model *model, flow_file *file) {
    static const char *const keys[] = {
        "flow",      "name",      "note",   "use",        "properties", "variables", "events",
        "functions", "effects",   "checks", "node_types", "interface",  "nodes",     "$schema",
        "enums",     "constants", "tables", "own",        NULL};
    flow_error error;
    flow_status status =
        flow_document_read(&model->work.arena, file->bytes, file->size, &file->root, &error);
    if (status == FLOW_ERROR_MEMORY) flow_work_stop(&model->work, status);
    if (status != FLOW_OK) flow_item_fault(model, file, &file->root, "%s", error.message);
    file->faulty = status != FLOW_OK ||
                   !flow_expect(model, file, &file->root, FLOW_FORM_OBJECT, "a graph") ||
                   !has_known_format(model, file);
    if (!file->faulty) flow_expect_keys(model, file, &file->root, keys, "the graph");
}

static const char *path_of(flow_model *model, const char *relative) {
    return is_absolute(relative) ? relative
                                 : flow_concat(&model->work, model->folder, relative, "");
}

flow_file *flow_file_add(flow_model *model, const char *relative, const void *bytes, size_t size) {
    flow_work *work = &model->work;
    if (model->files.count == FLOW_MAX_FILES)
        flow_work_limit(work, work->log->path, 1,
                        "the graph is made of more than the limit of %d files", FLOW_MAX_FILES);
    flow_file *file = flow_take(work, flow_file, 1);
    *file = (flow_file){
        .path = path_of(model, relative), .relative = relative, .bytes = bytes, .size = size};
    flow_work_push(work, &model->files, file);
    if (!flow_lookup_get(&model->file_places, relative, strlen(relative)))
        flow_lookup_put(work, &model->file_places, relative, strlen(relative), model->files.count);
    parse(model, file);
    return file;
}

static flow_file *open_file(flow_model *model, const flow_file *from, const flow_item *item) {
    flow_work *work = &model->work;
    const char *folder = is_absolute(item->text)
                             ? ""
                             : flow_slice(work, from->relative, folder_length(from->relative));
    const char *relative = flow_path_tidy(work, flow_concat(work, folder, item->text, ""));
    uint32_t place = flow_lookup_get(&model->file_places, relative, strlen(relative));
    if (place) return model->files.items[place - 1];

    /* An archive has no folders to climb out of, so its paths are tidied whole. */
    const char *path = path_of(model, relative);
    if (model->options->read) path = flow_path_tidy(work, path);
    /* Not in the arena: a jump out of the read would leave the file open. */
    flow_buffer text = {.allocator = model->options->allocator};
    flow_error error = {.status = FLOW_ERROR_FILE, .message = "the blob does not carry it"};
    flow_status status =
        model->sealed ? error.status : flow_file_read(path, model->options, &text, &error);
    size_t size = text.size;
    const char *bytes = status == FLOW_OK ? flow_arena_text(&work->arena, text.bytes, size) : NULL;
    flow_buffer_free(&text);
    if (bytes) return flow_file_add(model, relative, bytes, size);
    if (status == FLOW_OK || status == FLOW_ERROR_MEMORY) flow_work_stop(work, FLOW_ERROR_MEMORY);
    flow_item_fault(model, from, item, "cannot read \"%s\": %s", item->text, error.message);
    return NULL;
}

flow_file *flow_file_enter(flow_model *model, const flow_file *from, const flow_item *item) {
    flow_work *work = &model->work;
    if (model->chain.count > FLOW_MAX_FILE_DEPTH)
        flow_work_limit(work, from->path, item->line,
                        "subgraphs and `use`s are nested past the limit of %d",
                        FLOW_MAX_FILE_DEPTH);
    flow_file *file = open_file(model, from, item);
    if (file)
        flow_refer(model, from, item, FLOW_A_FILE, file->path, item->text, strlen(item->text));
    if (!file || file->faulty) return NULL;
    const char *cycle = NULL;
    for (uint32_t i = 0; i < model->chain.count; i++)
        if (cycle || model->chain.items[i] == file)
            cycle = flow_concat(work, cycle ? cycle : "", model->chain.items[i]->relative, " -> ");
    if (cycle) {
        flow_item_fault(model, from, item, "a file includes itself: %s%s", cycle, file->relative);
        return NULL;
    }
    flow_work_push(work, &model->chain, file);
    return file;
}

bool flow_is_blob(const void *bytes, size_t size) {
    return size >= 6 && !memcmp(bytes, FLOW_BLOB_MAGIC, 6);
}

/* Reads only the envelope, which every version shares. */
static void add_carried_files(flow_model *model, const void *bytes, size_t size,
                              flow_error *error) {
    flow_work *work = &model->work;
    flow_error why;
    flow_status status = flow_verify_envelope(bytes, size, &why);
    if (status != FLOW_OK && status != FLOW_ERROR_VERSION)
        flow_work_stop(work, flow_error_set(error, status, "%s: %s", work->log->path, why.message));
    if (!flow_blob_file_at(bytes, 0).path)
        flow_work_stop(work,
                       flow_error_set(error, FLOW_ERROR_ARGUMENT,
                                      "%s: the blob was stripped of its source", work->log->path));
    for (flow_blob_file file; (file = flow_blob_file_at(bytes, model->files.count)).path;) {
        flow_file_add(model, file.path, file.text, file.size);
    }
}

void flow_model_build(flow_model *model, const void *bytes, size_t size, flow_error *error) {
    flow_work *work = &model->work;
    model->sealed = flow_is_blob(bytes, size);
    model->folder =
        flow_slice(work, work->log->path, model->sealed ? 0 : folder_length(work->log->path));
    if (model->sealed)
        add_carried_files(model, bytes, size, error);
    else
        flow_file_add(model, work->log->path + folder_length(work->log->path), bytes, size);
    if (model->files.items[0]->faulty) return;
    flow_model_expand(model);
    flow_model_shape(model);
    flow_model_connect(model);
    flow_model_type(model);
    flow_model_follow(model);
}

typedef struct job {
    flow_model model;
    flow_log log;
    const void *bytes;
    size_t size;
    void (*use)(flow_model *model, void *user);
    void *user;
    flow_error *error;
} job;

static void run_stages(void *user) {
    job *j = user;
    flow_model_build(&j->model, j->bytes, j->size, j->error);
    if (!j->log.faults) j->use(&j->model, j->user);
}

flow_status flow_model_run(const flow_node_catalog *catalog, const void *bytes, size_t size,
                           const char *path, const flow_graph_options *options,
                           void (*use)(flow_model *model, void *user), void *user,
                           flow_error *error) {
    job j = {.bytes = bytes, .size = size, .use = use, .user = user, .error = error};
    j.model.options = options;
    j.model.catalog = catalog;
    j.model.work.log = &j.log;
    j.log.path = path ? path : "graph";
    if (size > FLOW_MAX_FILE_SIZE)
        return flow_error_set(error, FLOW_ERROR_LIMIT,
                              "%s: the text is larger than the limit of %d MiB", j.log.path,
                              FLOW_MAX_FILE_SIZE >> 20);
    return flow_compilation_run(&j.model.work, options, run_stages, &j, error);
}
