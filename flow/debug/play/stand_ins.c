#include "debug/play/stand_ins.h"

#include "base/hash.h"
#include "debug/log.h"
#include "debug/values.h"
#include "scene/core/errors.h"

#include <string.h>

/* ---- Functions and nodes -------------------------------------------------------------------- */

static void log_call(flow_debugger *d, flow_entity self, const char *name, const char *event,
                     flow_pins pins, const flow_value *values) {
    flow_buffer *text = flow_debug_log_entry(d, "call", self);
    if (!text) return;
    flow_buffer_print(text, "%s%s%s(", name, *event ? "." : "", event);
    for (size_t i = 0; i < pins.count; values += flow_type_words(pins.items[i++].type)) {
        flow_buffer_print(text, "%s%s=", i ? ", " : "", pins.items[i].name);
        flow_print_briefly(d->scene, text, pins.items[i].type, values);
    }
    flow_buffer_print(text, ")");
}

static flow_status call_function(flow_scene *scene, const flow_call *call, void *user) {
    flow_player *player = user;
    const flow_function_def *def = &flow_describe_function(scene, call->function)->def;
    log_call(player->debugger, call->self, def->name, "", def->inputs, call->inputs);
    uint64_t answer = flow_map_get(&player->answers, flow_name_hash(def->name));
    flow_error error;
    if (!answer) return FLOW_OK;
    if (flow_read_literals(scene, player->inputs.items[answer - 1].outputs, def->outputs,
                           call->outputs, &error) != FLOW_OK)
        return flow_fail(scene, error.message);
    flow_release_literals(scene, def->outputs, call->outputs);
    return FLOW_OK;
}

static flow_status call_node(flow_scene *scene, flow_node_call *call, void *user) {
    (void)scene;
    const flow_node_type *type = call->type;
    log_call(((flow_player *)user)->debugger, call->ref.entity, type->name,
             type->in_events.items[call->in_event].name, type->inputs, call->inputs);
    call->fire = type->out_events.count ? 1 : 0;
    return FLOW_OK;
}

/* The debugger hears `log` nodes by itself. */
static void log_warning(flow_scene *scene, flow_entity self, const char *text, void *user) {
    (void)scene;
    if (!self) flow_debug_log(((flow_player *)user)->debugger, "log", 0, "%s", text);
}

static flow_status bind_all(flow_player *player, flow_scene *scene) {
    flow_set_log(scene, log_warning, player);
    for (uint32_t i = 1; i < scene->functions.count; i++)
        FLOW_TRY(flow_bind(scene, scene->functions.items[i].info.def.name, call_function, player));
    for (uint32_t i = 1; i < scene->node_types.count; i++)
        FLOW_TRY(flow_bind_node(scene, scene->node_types.items[i].type->name, call_node, player));
    return FLOW_OK;
}

/* ---- Prefabs -------------------------------------------------------------------------------- */

typedef struct builder {
    flow_scene *scene;
    flow_graph *const *graphs;
    size_t count;
    FLOW_ARRAY(flow_field_def) fields; /* of the prefab in hand */
} builder;

static bool has_field(const flow_blob *blob, const char *name) {
    for (uint32_t i = 0; i < blob->fields.count; i++)
        if (flow_blob_fields(blob)[i].role == FLOW_ROLE_PROPERTY &&
            !strcmp(flow_blob_text(blob, flow_blob_fields(blob)[i].name), name))
            return true;
    return false;
}

/* A prefab's value would hide its graph's default. A type that the scene knows wins. */
static bool add_field(builder *b, const flow_graph *own, const char *name, uint32_t type) {
    if (strchr(name, '.') || (own && has_field(own->blob, name))) return true;
    for (uint32_t i = 0; i < b->fields.count; i++)
        if (!strcmp(b->fields.items[i].name, name)) return true;
    const flow_property_info *known =
        flow_describe_property(b->scene, flow_find_property(b->scene, name));
    return flow_push(&b->scene->def.allocator, &b->fields,
                     (flow_field_def){.name = name, .type = known ? known->type : (flow_type)type});
}

/* What its graph reads, or without one what any graph does, and what spawns give to it. */
static bool gather_fields(builder *b, const char *prefab, const flow_graph *own) {
    bool added = true;
    b->fields.count = 0;
    for (size_t i = 0; i < b->count; i++) {
        const flow_blob *blob = b->graphs[i]->blob;
        for (uint32_t j = 0; (!own || own == b->graphs[i] || !i) && j < blob->remotes.count; j++) {
            const char *name = flow_blob_text(blob, flow_blob_remotes(blob)[j].name);
            if (!own || own == b->graphs[i] || !has_field(blob, name))
                added &= add_field(b, own, name, flow_blob_remotes(blob)[j].type);
        }
    }
    for (size_t i = 0; i < b->count; i++) {
        const flow_blob *blob = b->graphs[i]->blob;
        for (const flow_blob_spawn *spawn = flow_blob_spawns(blob);
             spawn < flow_blob_spawns(blob) + blob->spawns.count; spawn++) {
            const flow_blob_pin *pins = flow_blob_pins(blob) + spawn->properties.first;
            for (uint32_t j = 0; j < spawn->properties.count &&
                                 !strcmp(flow_blob_text(blob, spawn->prefab), prefab);
                 j++)
                added &= add_field(b, own, flow_blob_text(blob, pins[j].name), pins[j].type);
        }
    }
    return added;
}

static flow_status define(builder *b, const char *name, flow_graph *graph) {
    if (!*name || flow_find_prefab(b->scene, name)) return FLOW_OK;
    if (!gather_fields(b, name, graph)) return flow_refuse_memory(b->scene);
    flow_behaviour behaviour = {.graph = graph};
    flow_prefab_def def = {.name = name,
                           .properties = b->fields.items,
                           .property_count = b->fields.count,
                           .behaviours = &behaviour,
                           .behaviour_count = graph != NULL};
    return flow_define_prefab(b->scene, &def, NULL);
}

static flow_status define_all(builder *b) {
    FLOW_TRY(define(b, flow_graph_name(b->graphs[0]), b->graphs[0]));
    for (size_t i = 1; i < b->count; i++) {
        const flow_blob *blob = b->graphs[i]->blob;
        /* A file of declarations, or a subgraph that only its interface starts, is no behaviour. */
        if (blob->routines.count || blob->fields.count)
            define(b, flow_graph_name(b->graphs[i]), b->graphs[i]);
    }
    for (size_t i = 0; i < b->count; i++) {
        const flow_blob *blob = b->graphs[i]->blob;
        for (uint32_t j = 0; j < blob->spawns.count; j++)
            define(b, flow_blob_text(blob, flow_blob_spawns(blob)[j].prefab), NULL);
        for (const flow_blob_query *query = flow_blob_queries(blob);
             query < flow_blob_queries(blob) + blob->queries.count; query++)
            if (query->flags & FLOW_QUERY_PREFAB)
                define(b, flow_blob_text(blob, query->population), NULL);
    }
    define(b, "other", NULL);
    return FLOW_OK;
}

flow_status flow_build_stage(flow_player *player, flow_debug_request *request,
                             flow_graph *const *graphs, size_t count, flow_scene **scene) {
    builder b = {flow_scene_new(&(flow_scene_def){.allocator = player->debugger->allocator}),
                 graphs,
                 count,
                 {0}};
    *scene = b.scene;
    if (!b.scene) return flow_error_memory(&request->error);
    flow_status status = define_all(&b);
    flow_array_free(&b.scene->def.allocator, &b.fields);
    if (status == FLOW_OK) status = bind_all(player, b.scene);
    request->error = *flow_scene_error(b.scene);
    return status;
}
