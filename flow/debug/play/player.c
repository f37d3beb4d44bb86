/* flow_play(): loading graphs, and moving through time. */
#include "debug/play/player.h"

#include "base/float_environment.h"
#include "debug/edits.h"
#include "debug/inputs.h"
#include "debug/link.h"
#include "debug/log.h"
#include "debug/play/checkpoints.h"
#include "debug/play/inputs.h"
#include "debug/play/stand_ins.h"
#include "debug/values.h"
#include "scene/core/errors.h"
#include "scene/link/sites.h"
#include "scene/storage/table.h"
#include "scene/timing/meter.h"

enum { RATE = 60, FRAME_NANOSECONDS = 1000000000 / RATE, MOST_LISTED = 200 };

/* ---- Time ----------------------------------------------------------------------------------- */

/* A runaway would take as long again in each frame, so the clock stops. */
static void next_frame(flow_player *player) {
    flow_debugger *d = player->debugger;
    flow_status status = flow_update(d->scene, 1.0 / RATE);
    if (d->frame > player->last) player->last = d->frame;
    if (d->abandoning) return;
    flow_log_failure(d, status);
    if (status == FLOW_ERROR_BUDGET || status == FLOW_ERROR_MEMORY)
        player->running = player->hurrying = false;
    flow_keep_checkpoint(player);
    flow_replay_inputs(player);
}

static void hurry_to(flow_player *player, uint64_t frame) {
    flow_debugger *d = player->debugger;
    for (player->hurrying = true; player->hurrying && d->frame < frame && !d->abandoning;) {
        next_frame(player);
        flow_answer_if_overdue(d);
    }
}

static flow_status advance(flow_debugger *d, flow_debug_request *request) {
    hurry_to(d->player, d->frame + flow_request_number(&request->body, "frames", 1));
    return FLOW_OK;
}

static flow_status run(flow_debugger *d, flow_debug_request *request) {
    const flow_item *on = flow_item_find(&request->body, "on");
    d->player->running = on && on->form == FLOW_FORM_BOOL && on->boolean;
    d->player->hurrying &= d->player->running;
    return FLOW_OK;
}

/* On the way, nothing stops and nothing is logged. */
static flow_status seek(flow_debugger *d, flow_debug_request *request) {
    flow_player *player = d->player;
    uint64_t frame = flow_request_number(&request->body, "frame", d->frame);
    if (frame > player->last) frame = player->last;
    FLOW_TRY(flow_restore_checkpoint(player, frame, &request->error));
    player->running = d->stepping = false;
    d->muted = true;
    flow_wind_inputs(player, d->frame);
    flow_replay_inputs(player);
    hurry_to(player, frame);
    d->muted = false;
    return FLOW_OK;
}

/* ---- Loading -------------------------------------------------------------------------------- */

static flow_status spawn_first(flow_debugger *d, flow_debug_request *request,
                               const flow_graph *graph) {
    flow_buffer line = {.allocator = d->allocator};
    flow_json_open(&line, NULL, '{');
    flow_json_text(&line, "do", "spawn");
    flow_json_text(&line, "prefab", flow_graph_name(graph));
    flow_json_close(&line, '}');
    flow_debug_request *spawn = line.failed ? NULL : flow_request_new(d, line.bytes);
    flow_buffer_free(&line);
    flow_status status = spawn && flow_request_text(&spawn->body, "do")
                             ? flow_command_input(d, spawn)
                             : FLOW_ERROR_MEMORY;
    if (spawn) flow_request_free(d, spawn);
    return status == FLOW_OK ? FLOW_OK : flow_error_memory(&request->error);
}

/* An edit makes a new scene and restores the old one's state, so it may change any declaration. */
static flow_status change_scene(flow_debugger *d, flow_debug_request *request,
                                flow_graph *const *graphs, size_t count) {
    flow_scene *old = d->scene, *scene = NULL;
    flow_status status = flow_build_stage(d->player, request, graphs, count, &scene);
    if (status == FLOW_OK && old) status = flow_carry_state(d, old, scene, &request->error);
    if (status == FLOW_OK && flow_debugger_move(d, scene) != FLOW_OK)
        status = flow_error_memory(&request->error);
    flow_scene_free(status == FLOW_OK ? old : scene);
    if (status != FLOW_OK) return status;
    d->player->load++;
    if (!old) {
        flow_keep_checkpoint(d->player);
        return spawn_first(d, request, graphs[0]);
    }
    flow_drop_checkpoints(d->player, d->frame);
    flow_debug_log(d, "reload", 0, "reloaded %s", flow_graph_name(graphs[0]));
    return FLOW_OK;
}

static flow_status load(flow_debugger *d, flow_debug_request *request) {
    const flow_item *blobs = flow_item_find(&request->body, "blobs");
    if (!blobs || blobs->form != FLOW_FORM_LIST || !blobs->count)
        return flow_refuse_request(request, "\"blobs\" must be a list that is not empty");
    flow_graph **graphs = flow_arena_take(&request->arena, blobs->count, sizeof(flow_graph *));
    if (!graphs) return flow_error_memory(&request->error);
    flow_status status = FLOW_OK;
    flow_graph_options options = {.allocator = d->allocator, .executor = FLOW_STEPPED};
    for (uint32_t i = 0; i < blobs->count && status == FLOW_OK; i++)
        status = flow_open_sent_graph(request, &blobs->items[i], &options, &graphs[i]);
    if (status == FLOW_OK) status = change_scene(d, request, graphs, blobs->count);
    for (uint32_t i = 0; i < blobs->count; i++) flow_graph_free(graphs[i]);
    return status;
}

/* ---- "play" of a look ----------------------------------------------------------------------- */

static void write_inputs(const flow_player *player, flow_buffer *json) {
    flow_json_open(json, "inputs", '[');
    for (uint32_t i = player->inputs.count > MOST_LISTED ? player->inputs.count - MOST_LISTED : 0;
         i < player->inputs.count; i++) {
        flow_json_open(json, NULL, '{');
        flow_json_number(json, "frame", (double)player->inputs.items[i].frame);
        flow_json_text(json, "text", player->inputs.items[i].text);
        flow_json_close(json, '}');
    }
    flow_json_close(json, ']');
}

static void write_functions(const flow_scene *scene, flow_buffer *json) {
    flow_json_open(json, "functions", '[');
    const flow_function_info *info;
    for (flow_function function = 1; (info = flow_describe_function(scene, function)); function++) {
        flow_json_open(json, NULL, '{');
        flow_json_text(json, "name", info->def.name);
        flow_write_pin_types(json, "outputs", info->def.outputs);
        flow_json_close(json, '}');
    }
    flow_json_close(json, ']');
}

static void write_waiting(const flow_scene *scene, flow_buffer *json, uint64_t entity) {
    const flow_table *table =
        scene->tables.items[flow_prefab_of(scene, flow_entity_numbered(scene, entity))];
    flow_json_open(json, "waiting", '[');
    for (uint32_t i = 0; i < table->node_count; i++) {
        flow_pins later = scene->node_types.items[table->nodes[i].type].type->later;
        if (!later.count) continue;
        flow_json_open(json, NULL, '{');
        flow_json_number(json, "entity", (double)entity);
        flow_json_text(json, "node", flow_node_site_id(table, i));
        flow_json_open(json, "events", '[');
        for (size_t j = 0; j < later.count; j++) flow_json_text(json, NULL, later.items[j].name);
        flow_json_close(json, ']');
        flow_json_close(json, '}');
    }
    flow_json_close(json, ']');
}

static void describe(flow_debugger *d, flow_debug_request *request) {
    flow_buffer *json = &request->answer;
    flow_json_open(json, "play", '{');
    flow_json_flag(json, "running", d->player->running);
    flow_json_number(json, "saving", d->player->checkpoint_seconds);
    flow_json_number(json, "first", 0);
    flow_json_number(json, "last",
                     (double)(d->frame > d->player->last ? d->frame : d->player->last));
    flow_json_open(json, "prefabs", '[');
    for (flow_prefab prefab = 1; flow_prefab_name(d->scene, prefab); prefab++)
        flow_json_text(json, NULL, flow_prefab_name(d->scene, prefab));
    flow_json_close(json, ']');
    write_inputs(d->player, json);
    write_functions(d->scene, json);
    write_waiting(d->scene, json, flow_request_number(&request->body, "entity", 0));
    flow_json_close(json, '}');
}

/* ---- The loop ------------------------------------------------------------------------------- */

static flow_status refuse_reload(flow_debugger *d, flow_debug_request *request) {
    (void)d;
    return flow_refuse_request(request, "a played graph is edited with \"load\"");
}

static const flow_command commands[] = {{"load", FLOW_ONCE_IDLE, load},
                                        {"reload", FLOW_ANY_TIME, refuse_reload},
                                        {"spawn", FLOW_ONLY_IDLE, flow_command_input},
                                        {"destroy", FLOW_ONLY_IDLE, flow_command_input},
                                        {"answer", FLOW_ONLY_IDLE, flow_command_input},
                                        {"fire", FLOW_ONLY_IDLE, flow_command_input},
                                        {"set", FLOW_ONLY_IDLE, flow_command_input},
                                        {"send", FLOW_ONLY_IDLE, flow_command_input},
                                        {"advance", FLOW_ONLY_IDLE, advance},
                                        {"run", FLOW_ANY_TIME, run},
                                        {"seek", FLOW_ABANDONING, seek},
                                        {NULL, FLOW_ANY_TIME, NULL}};

/* A scene that cannot keep up runs slowly, and makes up for nothing. */
static void serve(flow_player *player) {
    flow_debugger *d = player->debugger;
    for (uint64_t due = 0; !d->closed;) {
        uint64_t now = flow_clock_now();
        if (player->running && now >= due) {
            due = (now - due < FRAME_NANOSECONDS ? due : now) + FRAME_NANOSECONDS;
            next_frame(player);
            now = flow_clock_now();
        }
        flow_answer_requests(d, !player->running ? 60 : due > now ? (double)(due - now) / 1e9 : 0);
    }
}

flow_status flow_play(const flow_debug_link *link, const flow_allocator *allocator) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_play(link, allocator));
    if (!link || !link->receive || !link->send) return FLOW_ERROR_ARGUMENT;
    flow_allocator memory = allocator ? *allocator : (flow_allocator){NULL, NULL};
    flow_debugger *d = flow_debugger_new(&(flow_debug_def){.link = *link, .manual = true}, memory);
    if (!d && link->close) link->close(link->user);
    if (!d) return FLOW_ERROR_MEMORY;
    flow_player player = {.debugger = d, .arena.allocator = memory};
    d->player = &player;
    d->player_commands = commands;
    d->describe_player = describe;
    serve(&player);
    flow_checkpoints_free(&player);
    flow_array_free(&memory, &player.inputs);
    flow_map_free(&memory, &player.answers);
    flow_arena_free(&player.arena);
    flow_scene *scene = d->scene;
    flow_debugger_free(d);
    flow_scene_free(scene);
    return FLOW_OK;
}
