/* Keeping a graph in step with its files. It compares their contents, since archives have no dates
 * and two saves may share one. */
#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"
#include "scene/core/errors.h"
#include "scene/live/hot_reload.h"
#include "scene/storage/table.h"

#include <string.h>

typedef struct watched_file {
    const char *path;
    uint64_t hash; /* 0 if it could not be read */
} watched_file;

/* The files that one compile asked for, whether or not it found them. */
typedef struct file_set {
    flow_arena arena;
    FLOW_ARRAY(watched_file) files;
    bool failed; /* memory ran out */
} file_set;

struct flow_watcher {
    flow_scene *scene;
    flow_graph *graph;
    const char *path;
    flow_graph_options options;
    file_set seen;
    flow_arena arena; /* holds the watcher itself */
};

/* One compile, as its callbacks see it. */
typedef struct attempt {
    const flow_graph_options *options;
    file_set read;
    flow_buffer text;
} attempt;

static void free_files(file_set *set) {
    flow_array_free(&set->arena.allocator, &set->files);
    flow_arena_free(&set->arena);
}

static flow_status read_file(const flow_graph_options *options, const char *path, flow_buffer *text,
                             uint64_t *hash, flow_error *error) {
    text->size = 0;
    flow_status status = flow_file_read(path, options, text, error);
    *hash = status == FLOW_OK ? flow_hash(text->bytes ? text->bytes : "", text->size) | 1 : 0;
    return status;
}

static flow_status read_and_note(attempt *work, const char *path, flow_buffer *text,
                                 flow_error *error) {
    file_set *set = &work->read;
    watched_file file = {flow_arena_text(&set->arena, path, strlen(path)), 0};
    flow_status status = read_file(work->options, path, text, &file.hash, error);
    if (status == FLOW_ERROR_MEMORY || !file.path ||
        !flow_push(&set->arena.allocator, &set->files, file))
        set->failed = true;
    return status;
}

static bool read_for_compiler(void *user, const char *path, const void **bytes, size_t *size) {
    attempt *work = user;
    if (read_and_note(work, path, &work->text, NULL) != FLOW_OK) return false;
    *bytes = work->text.bytes ? work->text.bytes : "";
    *size = work->text.size;
    return true;
}

static void report_for_compiler(void *user, const flow_diagnostic *diagnostic) {
    const flow_graph_options *options = ((const attempt *)user)->options;
    if (options->report) options->report(options->user, diagnostic);
}

static attempt start_attempt(const flow_watcher *watcher) {
    flow_allocator allocator = watcher->arena.allocator;
    return (attempt){.options = &watcher->options,
                     .read.arena.allocator = allocator,
                     .text.allocator = allocator};
}

/* What it read becomes what is watched, unless memory ran out: then the next poll tries again. */
static flow_status end_attempt(flow_watcher *watcher, attempt *work, flow_status status,
                               flow_error *error) {
    flow_buffer_free(&work->text);
    if (work->read.failed || status == FLOW_ERROR_MEMORY) {
        free_files(&work->read);
        return flow_error_memory(error);
    }
    free_files(&watcher->seen);
    watcher->seen = work->read;
    return status;
}

static bool is_absolute(const char *path) { return *path == '/' || (*path && path[1] == ':'); }

static size_t folder_size(const char *path) {
    size_t size = strlen(path);
#ifdef _WIN32
    while (size && path[size - 1] != '/' && path[size - 1] != '\\') size--;
#else
    while (size && path[size - 1] != '/') size--;
#endif
    return size;
}

static flow_status note_sources(flow_watcher *watcher, flow_error *error) {
    attempt work = start_attempt(watcher);
    flow_status status = read_and_note(&work, watcher->path, &work.text, error);
    flow_buffer path = {.allocator = watcher->arena.allocator};
    for (size_t i = 1; status == FLOW_OK && flow_graph_source(watcher->graph, i); i++) {
        const char *source = flow_graph_source(watcher->graph, i);
        path.size = 0;
        flow_buffer_add(&path, watcher->path, is_absolute(source) ? 0 : folder_size(watcher->path));
        flow_buffer_add(&path, source, strlen(source));
        work.read.failed |= path.failed;
        if (!path.failed) read_and_note(&work, path.bytes, &work.text, NULL);
    }
    flow_buffer_free(&path);
    return end_attempt(watcher, &work, status, error);
}

static bool keep_text(flow_arena *arena, const char **text) {
    return !*text || (*text = flow_arena_text(arena, *text, strlen(*text))) != NULL;
}

flow_status flow_watcher_new(flow_scene *scene, flow_graph *graph, const char *path,
                             const flow_graph_options *options, flow_watcher **watcher,
                             flow_error *error) {
    *watcher = NULL;
    if (!scene || !graph || !path)
        return flow_error_set(error, FLOW_ERROR_ARGUMENT,
                              "a watcher needs a scene, a graph and a path");
    flow_arena arena = {.allocator = scene->def.allocator};
    flow_watcher *made = flow_arena_take(&arena, 1, sizeof *made);
    if (!made) return flow_error_memory(error);
    *made = (flow_watcher){
        .scene = scene, .graph = flow_graph_hold(graph), .path = path, .arena = arena};
    if (options) made->options = *options;
    /* Code that is linked into the program cannot be that of an edited graph. */
    made->options.native = NULL;
    bool kept = keep_text(&made->arena, &made->path) &&
                keep_text(&made->arena, &made->options.compiler) &&
                keep_text(&made->arena, &made->options.cache);
    flow_status status = kept ? note_sources(made, error) : flow_error_memory(error);
    if (status == FLOW_OK)
        *watcher = made;
    else
        flow_watcher_free(made);
    return status;
}

static flow_status find_change(const flow_watcher *watcher, bool *changed, flow_error *error) {
    flow_buffer text = {.allocator = watcher->arena.allocator};
    for (uint32_t i = 0; i < watcher->seen.files.count && !*changed && !text.failed; i++) {
        const watched_file *file = &watcher->seen.files.items[i];
        uint64_t hash = 0;
        read_file(&watcher->options, file->path, &text, &hash, NULL);
        *changed = hash != file->hash;
    }
    bool failed = text.failed;
    flow_buffer_free(&text);
    return failed ? flow_error_memory(error) : FLOW_OK;
}

static flow_status compile(const flow_watcher *watcher, attempt *work, flow_graph **graph,
                           flow_error *error) {
    flow_graph_options options = watcher->options;
    options.read = read_for_compiler;
    options.report = report_for_compiler;
    options.user = work;
    flow_buffer text = {.allocator = watcher->arena.allocator};
    flow_status status = read_and_note(work, watcher->path, &text, error);
    if (status == FLOW_OK)
        status = flow_graph_compile(text.bytes ? text.bytes : "", text.size, watcher->path,
                                    &options, graph, error);
    flow_buffer_free(&text);
    return work->read.failed ? FLOW_ERROR_MEMORY : status;
}

flow_status flow_watcher_poll(flow_watcher *watcher, bool *reloaded, flow_dropped_fn dropped,
                              void *user, flow_error *error) {
    flow_scene *scene = watcher->scene;
    bool changed = false;
    if (reloaded) *reloaded = false;
    if (scene->busy)
        return flow_error_set(error, flow_refuse_busy(scene, "reload a graph"), "%s",
                              scene->error.message);
    FLOW_TRY(find_change(watcher, &changed, error));
    if (!changed) return FLOW_OK;
    attempt work = start_attempt(watcher);
    flow_graph *graph = NULL;
    flow_status status = compile(watcher, &work, &graph, error);
    if (status == FLOW_OK) {
        status = flow_follow_edit(scene, watcher->graph, graph, dropped, user);
        if (status != FLOW_OK)
            flow_error_set(error, status, "%s: %s", watcher->path, scene->error.message);
    }
    flow_graph_free(status == FLOW_OK ? watcher->graph : graph);
    if (status == FLOW_OK) watcher->graph = graph;
    if (reloaded) *reloaded = status == FLOW_OK;
    return end_attempt(watcher, &work, status, error);
}

flow_graph *flow_watcher_graph(const flow_watcher *watcher) { return watcher->graph; }

void flow_watcher_free(flow_watcher *watcher) {
    if (!watcher) return;
    flow_graph_free(watcher->graph);
    free_files(&watcher->seen);
    flow_arena arena = watcher->arena;
    flow_arena_free(&arena);
}
