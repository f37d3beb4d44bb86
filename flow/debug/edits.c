#include "debug/edits.h"

#include "debug/counts.h"
#include "debug/log.h"
#include "debug/values.h"
#include "scene/core/errors.h"
#include "scene/link/successors.h"

#include <string.h>

flow_status flow_open_sent_graph(flow_debug_request *request, const flow_item *digits,
                                 const flow_graph_options *options, flow_graph **graph) {
    if (!digits || digits->form != FLOW_FORM_TEXT)
        return flow_refuse_request(request, "a blob must be hexadecimal text");
    size_t size = strlen(digits->text) / 2;
    unsigned char *bytes = flow_arena_take(&request->arena, size + 1, 1);
    if (!bytes) return flow_error_memory(&request->error);
    /* A wrong digit gives a damaged blob, which is refused. */
    for (size_t i = 0; i < 2 * size; i++)
        bytes[i / 2] = (unsigned char)(bytes[i / 2] << 4 |
                                       ((digits->text[i] & 15) + (digits->text[i] > '9' ? 9 : 0)));
    return flow_graph_open(bytes, size, options, graph, &request->error);
}

/* Two prefabs may each have loaded the file. Each gets a graph of its own again, run as the old
 * was. */
flow_status flow_command_reload(flow_debugger *d, flow_debug_request *request) {
    const char *behaviour = flow_request_text(&request->body, "behaviour"),
               *fault = flow_request_text(&request->body, "fault");
    if (!behaviour) return flow_refuse_request(request, "a reload needs a behaviour");
    if (fault) return flow_refuse_request(request, "%s runs on as it was: %s", behaviour, fault);
    for (uint32_t i = 0; i < d->graphs.count; i++) {
        flow_edit edit = {d->graphs.items[i]->graph, NULL};
        if (strcmp(flow_graph_name(edit.running), behaviour) != 0) continue;
        flow_graph_options options = {.allocator = d->allocator,
                                      .executor = edit.running->executor == FLOW_STEPPED
                                                      ? FLOW_STEPPED
                                                      : FLOW_DEFAULT_EXECUTOR};
        if (!flow_reserve(&d->allocator, &d->edits, 1)) return flow_error_memory(&request->error);
        flow_status status = flow_open_sent_graph(request, flow_item_find(&request->body, "blob"),
                                                  &options, &edit.edited);
        if (status != FLOW_OK || !edit.edited) return status;
        /* So the game's own watcher, which will see the saved file, knows it for a later version.
         */
        edit.edited->file = edit.running->file;
        edit.edited->made = edit.running->made + 1;
        flow_graph_hold(edit.running);
        d->edits.items[d->edits.count++] = edit;
    }
    if (!d->def.manual) flow_apply_edits(d);
    return FLOW_OK;
}

bool flow_debug_next_edit(flow_scene *scene, flow_graph **running, flow_graph **edited) {
    flow_debugger *d = flow_debugger_of(scene);
    if (!d || !d->edits.count) return false;
    flow_edit edit = d->edits.items[0];
    memmove(d->edits.items, d->edits.items + 1, --d->edits.count * sizeof edit);
    *running = flow_graph_hold(flow_latest_graph(scene, edit.running));
    *edited = edit.edited;
    flow_graph_free(edit.running);
    return true;
}

void flow_debug_note_reload(flow_scene *scene, const char *text) {
    if (scene->observer) flow_debug_log(flow_debugger_of(scene), "reload", 0, "%s", text);
}

void flow_apply_edits(flow_debugger *d) {
    for (flow_graph *running, *edited; flow_debug_next_edit(d->scene, &running, &edited);) {
        if (flow_reload(d->scene, running, edited, flow_debug_log_dropped, d) == FLOW_OK)
            flow_debug_log(d, "reload", 0, "reloaded %s", flow_graph_name(edited));
        else
            flow_debug_log(d, "reload", 0, "%s runs on as it was: %s", flow_graph_name(running),
                           flow_scene_error(d->scene)->message);
        flow_graph_free(running);
        flow_graph_free(edited);
    }
    flow_follow_scene(d);
}

void flow_edits_free(flow_debugger *d) {
    for (uint32_t i = 0; i < d->edits.count; i++) {
        flow_graph_free(d->edits.items[i].running);
        flow_graph_free(d->edits.items[i].edited);
    }
    flow_array_free(&d->allocator, &d->edits);
}
