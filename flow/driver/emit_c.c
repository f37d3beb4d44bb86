/* An open graph, or a whole scene, as C. */
#include "base/float_environment.h"
#include "codegen/c/emit.h"
#include "codegen/c/scene_file.h"
#include "flow/native.h"
#include "scene/core/errors.h"
#include "scene/linker/native.h"
#include "scene/linker/units.h"
#include "vm/graph.h"

#include <string.h>

/* NULL stands for the default. */
static flow_status check_symbol(const char *symbol, flow_error *error) {
    static const char allowed[] = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    if (!symbol || (*symbol > '9' && !symbol[strspn(symbol, allowed)])) return FLOW_OK;
    return flow_error_set(error, FLOW_ERROR_ARGUMENT, "the symbol \"%s\" is not a C identifier",
                          symbol);
}

flow_status flow_graph_emit_c(const flow_graph *graph, const char *symbol, flow_write_fn write,
                              void *user, flow_error *error) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_graph_emit_c(graph, symbol, write, user, error));
    if (!graph || !write)
        return flow_error_set(error, FLOW_ERROR_ARGUMENT, "flow_graph_emit_c: an argument is NULL");
    FLOW_TRY(check_symbol(symbol, error));
    flow_buffer default_symbol = {.allocator = graph->allocator};
    flow_default_symbol(graph->blob, &default_symbol);
    flow_buffer text = {.allocator = graph->allocator, .failed = default_symbol.failed};
    if (!text.failed)
        flow_emit_c(graph->blob, graph->ticks, symbol ? symbol : default_symbol.bytes, &text);
    flow_buffer_free(&default_symbol);
    return flow_buffer_finish(&text, write, user, error);
}

typedef struct scene_writer {
    flow_scene_file file;
    flow_lir f;
    const flow_attachment *attachment;
    flow_buffer words; /* room to work in */
} scene_writer;

static flow_status write_unit(void *user, flow_unit unit, const flow_lir *f) {
    scene_writer *w = user;
    w->words.size = 0;
    flow_print_unit(w->attachment, unit, &w->words);
    if (w->words.failed) return FLOW_ERROR_MEMORY;
    flow_scene_file_add_unit(&w->file, f, w->words.bytes, unit.kind == FLOW_UNIT_ENTRY);
    return FLOW_OK;
}

static bool write_attachment(scene_writer *w, flow_scene *scene, flow_attachment *attachment) {
    const flow_table *table = attachment->table;
    w->attachment = attachment;
    uint64_t guesses = flow_guess_owners(scene, attachment);
    if (flow_each_unit(scene, attachment, guesses, false, &w->f, write_unit, w) != FLOW_OK)
        return false;
    w->words.size = 0;
    for (uint32_t i = 0; i < table->column_count; i++)
        flow_buffer_add(&w->words, table->columns[i].in_record ? "1" : "0", 1);
    if (w->words.failed) return false;
    flow_scene_file_add_behaviour(
        &w->file, &(flow_native_behaviour){.prefab_name = table->name,
                                           .name = attachment->text,
                                           .prefab = table->prefab,
                                           .sparse = attachment->ticks[FLOW_PHASE_TICK].sparse,
                                           .column_count = table->column_count,
                                           .in_record = w->words.bytes,
                                           .guesses = guesses});
    return true;
}

flow_status flow_scene_emit_c(flow_scene *scene, const char *symbol, flow_write_fn write,
                              void *user) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_scene_emit_c(scene, symbol, write, user));
    FLOW_TRY(flow_check_native_call(scene, "write the scene as C"));
    if (!write)
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "flow_scene_emit_c: `write` is NULL");
    FLOW_TRY(check_symbol(symbol, &scene->error));
    flow_allocator allocator = scene->def.allocator;
    scene_writer w = {flow_scene_file_begin(allocator, symbol ? symbol : FLOW_SCENE_SYMBOL),
                      .f.allocator = allocator, .words.allocator = allocator};
    bool written = true;
    for (flow_prefab prefab = 1; written && prefab < scene->tables.count; prefab++) {
        const flow_table *table = scene->tables.items[prefab];
        for (flow_attachment *at = table->attachments;
             written && at < table->attachments + table->attachment_count; at++)
            if (at->graph && at->graph->may_be_linked) written = write_attachment(&w, scene, at);
    }
    flow_buffer text = flow_scene_file_end(&w.file);
    text.failed |= !written;
    flow_lir_free(&w.f);
    flow_buffer_free(&w.words);
    return flow_buffer_finish(&text, write, user, &scene->error);
}
