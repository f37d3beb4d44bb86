#include "debug/play/inputs.h"

#include "base/hash.h"
#include "debug/inputs.h"
#include "debug/link.h"
#include "debug/log.h"
#include "debug/play/checkpoints.h"
#include "debug/values.h"
#include "scene/core/errors.h"
#include "scene/link/sites.h"
#include "scene/storage/table.h"

enum { MOST_SPAWNS = 100000 };

static flow_status spawn(flow_debugger *d, flow_debug_request *request) {
    const char *name = flow_request_text(&request->body, "prefab");
    flow_prefab prefab = name ? flow_find_prefab(d->scene, name) : 0;
    uint64_t count = flow_item_find(&request->body, "count")
                         ? flow_request_number(&request->body, "count", 0)
                         : 1;
    if (!prefab) return flow_refuse_request(request, "there is no prefab \"%s\"", name ? name : "");
    if (!count || count > MOST_SPAWNS)
        return flow_refuse_request(request, "spawn from 1 to %d at a time", MOST_SPAWNS);
    flow_json_number(&request->answer, "entity", (double)(d->scene->spawn_count + 1));
    for (flow_entity entity = 0; count-- && !d->abandoning;)
        flow_log_failure(d, flow_spawn(d->scene, prefab, NULL, 0, &entity));
    return FLOW_OK;
}

static flow_status destroy(flow_debugger *d, flow_debug_request *request) {
    flow_entity entity = 0;
    FLOW_TRY(flow_request_entity(d->scene, request, &entity));
    flow_log_failure(d, flow_destroy(d->scene, entity));
    return FLOW_OK;
}

/* The record of it is what the function reads. */
static flow_status answer(flow_debugger *d, flow_debug_request *request) {
    const char *name = flow_request_text(&request->body, "function");
    const flow_function_info *info =
        flow_describe_function(d->scene, name ? flow_find_function(d->scene, name) : 0);
    if (!info) return flow_refuse_request(request, "there is no function \"%s\"", name ? name : "");
    flow_value outputs[FLOW_MAX_WORDS];
    FLOW_TRY(flow_read_literals(d->scene, flow_item_find(&request->body, "outputs"),
                                info->def.outputs, outputs, &request->error));
    flow_release_literals(d->scene, info->def.outputs, outputs);
    return FLOW_OK;
}

static flow_status fire(flow_debugger *d, flow_debug_request *request) {
    const char *node = flow_request_text(&request->body, "node"),
               *event = flow_request_text(&request->body, "event");
    flow_entity entity = 0;
    FLOW_TRY(flow_request_entity(d->scene, request, &entity));
    const flow_table *table = d->scene->tables.items[flow_prefab_of(d->scene, entity)];
    for (uint32_t i = 0; node && event && i < table->node_count; i++) {
        const flow_node_site *site = &table->nodes[i];
        flow_pins later = d->scene->node_types.items[site->type].type->later;
        if (strcmp(flow_node_site_id(table, i), node) != 0) continue;
        for (uint32_t j = 0; j < later.count; j++) {
            if (strcmp(later.items[j].name, event) != 0) continue;
            flow_log_failure(
                d, flow_node_fire(d->scene, (flow_node_ref){entity, site->name}, j, NULL));
            return FLOW_OK;
        }
    }
    return flow_refuse_request(request, "the entity has no node \"%s\" that fires \"%s\" later",
                               node ? node : "", event ? event : "");
}

const char *flow_node_site_id(const flow_table *table, uint32_t site) {
    const flow_attachment *attachment = table->nodes[site].attachment;
    const flow_blob *blob = attachment->graph->blob;
    return flow_blob_text(blob, flow_blob_customs(blob)[site - attachment->first_node].node);
}

/* Each with the key that best says what it did. */
static const struct input {
    const char *name, *subject;
    flow_status (*run)(flow_debugger *d, flow_debug_request *request);
} inputs[] = {{"spawn", "prefab", spawn},        {"destroy", "", destroy},
              {"answer", "function", answer},    {"fire", "event", fire},
              {"set", "name", flow_command_set}, {"send", "event", flow_command_send}};

static const struct input *input_of(const flow_debug_request *request) {
    const struct input *input = inputs;
    while (strcmp(input->name, flow_request_text(&request->body, "do")) != 0) input++;
    return input;
}

static void pass_input(flow_player *player) {
    const flow_recorded *recorded = &player->inputs.items[player->done++];
    if (recorded->function)
        flow_map_set(&player->debugger->allocator, &player->answers,
                     flow_name_hash(recorded->function), player->done);
}

static bool make_record(flow_player *player, const flow_debug_request *request,
                        flow_recorded *made) {
    const struct input *input = input_of(request);
    const char *subject = flow_request_text(&request->body, input->subject);
    uint64_t entity = flow_request_number(&request->body, "entity", 0),
             count = flow_request_number(&request->body, "count", 1);
    flow_buffer text = {.allocator = player->debugger->allocator};
    flow_buffer_print(&text, "%s%s%s", input->name, subject ? " " : "", subject ? subject : "");
    if (entity) flow_buffer_print(&text, " #%llu", (unsigned long long)entity);
    if (count > 1) flow_buffer_print(&text, ", %llu times", (unsigned long long)count);
    *made = (flow_recorded){player->debugger->frame,
                            flow_arena_text(&player->arena, request->line, strlen(request->line)),
                            text.failed ? "" : flow_debugger_text(player->debugger, text.bytes),
                            NULL, NULL};
    flow_buffer_free(&text);
    flow_item body;
    if (!made->line || input->run != answer) return made->line;
    if (flow_document_read(&player->arena, made->line, strlen(made->line), &body,
                           &(flow_error){0}) != FLOW_OK)
        return false;
    made->function = flow_request_text(&body, "function");
    made->outputs = flow_item_find(&body, "outputs");
    return true;
}

flow_status flow_command_input(flow_debugger *d, flow_debug_request *request) {
    flow_player *player = d->player;
    flow_recorded made;
    if (!flow_reserve(&d->allocator, &player->inputs, 1) || !make_record(player, request, &made))
        return flow_error_memory(&request->error);
    FLOW_TRY(input_of(request)->run(d, request));
    player->inputs.count = player->done;
    player->inputs.items[player->inputs.count++] = made;
    pass_input(player);
    player->last = d->frame;
    flow_drop_checkpoints(player, d->frame);
    return FLOW_OK;
}

/* After an edit an input may have no meaning any more, which the log then says. */
void flow_replay_inputs(flow_player *player) {
    flow_debugger *d = player->debugger;
    while (player->done < player->inputs.count &&
           player->inputs.items[player->done].frame <= d->frame && !d->abandoning) {
        const flow_recorded *recorded = &player->inputs.items[player->done];
        flow_debug_request *request = flow_request_new(d, recorded->line);
        pass_input(player);
        if (request && flow_request_text(&request->body, "do") &&
            input_of(request)->run(d, request) != FLOW_OK)
            flow_debug_log(d, "error", 0, "\"%s\" is left out: %s", recorded->text,
                           request->error.message);
        if (request) flow_request_free(d, request);
    }
}

void flow_wind_inputs(flow_player *player, uint64_t frame) {
    flow_map_clear(&player->answers);
    player->done = 0;
    while (player->done < player->inputs.count && player->inputs.items[player->done].frame < frame)
        pass_input(player);
}
