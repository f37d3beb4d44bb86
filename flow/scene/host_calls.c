#include "scene/host_calls.h"

#include "base/float_environment.h"
#include "scene/core/errors.h"
#include "scene/core/names.h"
#include "scene/diagnostics/blame.h"
#include "scene/events/dispatch.h"
#include "scene/link/sites.h"

#include <string.h>

/* ---- Binding --------------------------------------------------------------------------------- */

/* NULL after a refusal. */
static flow_binding *binding_for(flow_scene *scene, const char *text) {
    flow_name name = 0;
    if (scene->frozen) {
        flow_refuse_frozen(scene, "bind");
        return NULL;
    }
    if (flow_intern(scene, text, &name) != FLOW_OK) return NULL;
    uint32_t number = flow_number_of(scene, FLOW_SPACE_BINDING, name);
    if (number) return &scene->bindings.items[number];
    if (flow_push(&scene->def.allocator, &scene->bindings, (flow_binding){0}) &&
        flow_set_number(scene, FLOW_SPACE_BINDING, name, scene->bindings.count - 1))
        return &scene->bindings.items[scene->bindings.count - 1];
    flow_refuse_memory(scene);
    return NULL;
}

flow_status flow_bind(flow_scene *scene, const char *name, flow_function_fn run, void *user) {
    flow_binding *binding = binding_for(scene, name);
    if (!binding) return scene->error.status;
    binding->function = run;
    binding->function_user = user;
    flow_function function = flow_find_function(scene, name);
    if (function) {
        scene->functions.items[function].info.run = run;
        scene->functions.items[function].info.user = user;
        scene->functions.items[function].token = 0;
    }
    return FLOW_OK;
}

flow_status flow_bind_node(flow_scene *scene, const char *type, flow_node_fn run, void *user) {
    flow_binding *binding = binding_for(scene, type);
    if (!binding) return scene->error.status;
    binding->node = run;
    binding->node_user = user;
    uint32_t number = flow_number_by_text(scene, FLOW_SPACE_NODE_TYPE, type);
    if (number) {
        scene->node_types.items[number].run = run;
        scene->node_types.items[number].user = user;
    }
    return FLOW_OK;
}

/* ---- Functions ------------------------------------------------------------------------------- */

static inline flow_status call(flow_scene *scene, const flow_function_entry *entry,
                               const flow_call *made) {
    if (FLOW_UNLIKELY(!entry->info.run))
        return flow_refuse(scene, FLOW_ERROR_UNKNOWN, "nothing is bound to the function \"%s\"",
                           entry->info.def.name);
    if (entry->output_words) memset(made->outputs, 0, entry->output_words * sizeof(flow_value));
    return entry->info.run(scene, made, entry->info.user);
}

FLOW_NOINLINE static bool call_any(flow_context *context, uint32_t row, flow_function function,
                                   flow_value *values) {
    flow_scene *scene = flow_scene_of(context);
    const flow_function_entry *entry = &scene->functions.items[function];
    flow_value outputs[FLOW_MAX_WORDS];
    flow_call made = {flow_self(context, row), function, values, outputs};
    if (!flow_node_succeeded(context, row, call(scene, entry, &made))) return false;
    flow_copy_words(values, outputs, entry->output_words);
    return true;
}

/* Most functions give back one word or none. */
bool flow_service_call(flow_context *context, uint32_t row, uint32_t index, flow_value *values,
                       uint32_t count) {
    flow_scene *scene = flow_scene_of(context);
    flow_function function = ((const flow_attachment *)context->attachment)->functions[index];
    const flow_function_entry *entry = &scene->functions.items[function];
    (void)count;
    if (FLOW_UNLIKELY(!entry->info.run || entry->output_words > 1))
        return call_any(context, row, function, values);
    flow_value output = {0};
    flow_call made = {flow_self(context, row), function, values, &output};
    flow_status status = entry->info.run(scene, &made, entry->info.user);
    values[0] = output;
    return !FLOW_UNLIKELY(status != FLOW_OK) || flow_node_failed(context, row, status);
}

static void each_counted(flow_scene *scene, flow_pins pins, const flow_value *values,
                         void (*visit)(flow_scene *scene, flow_value value)) {
    for (size_t i = 0; i < pins.count; values += flow_type_words(pins.items[i++].type))
        if (flow_is_counted(pins.items[i].type)) visit(scene, *values);
}

flow_status flow_call_function(flow_scene *scene, flow_entity self, flow_function function,
                               const flow_value *inputs, flow_value *outputs) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status,
                             flow_call_function(scene, self, function, inputs, outputs));
    if (!function || function >= scene->functions.count)
        return flow_refuse(scene, FLOW_ERROR_UNKNOWN, "there is no function number %u", function);
    const flow_function_entry *entry = &scene->functions.items[function];
    if (!inputs && entry->input_words)
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "the inputs of function \"%s\" are missing",
                           entry->info.def.name);
    flow_value unused[FLOW_MAX_WORDS];
    flow_call made = {self, function, inputs, outputs ? outputs : unused};
    if (scene->busy) return call(scene, entry, &made);
    if (scene->heap.slots.count) {
        FLOW_TRY(flow_heap_admit(scene, entry->info.def.inputs, inputs, FLOW_LEND));
        memset(made.outputs, 0, entry->output_words * sizeof(flow_value));
    }
    flow_enter(scene);
    flow_succeeded(scene, call(scene, entry, &made));
    if (!scene->heap.slots.count) return flow_leave(scene);
    /* The results must outlast the end of the call. */
    flow_pins pins = scene->functions.items[function].info.def.outputs;
    each_counted(scene, pins, made.outputs, flow_retain_value);
    flow_status status = flow_leave(scene);
    each_counted(scene, pins, made.outputs, flow_release_value);
    return status;
}

/* ---- Nodes ----------------------------------------------------------------------------------- */

bool flow_service_node(flow_context *context, uint32_t row, uint32_t index, flow_value *values,
                       uint32_t count) {
    (void)count;
    flow_scene *scene = flow_scene_of(context);
    const flow_attachment *attachment = context->attachment;
    const flow_node_site *site = &attachment->table->nodes[attachment->first_node + index];
    const flow_node_entry *entry = &scene->node_types.items[site->type];
    flow_node_call made = {.type = entry->type,
                           .ref = {flow_self(context, row), site->name},
                           .in_event = (uint32_t)flow_read_I(values[0]),
                           .outputs = values + 1,
                           .state = values + 1 + entry->output_words,
                           .inputs = values + 1 + entry->output_words + entry->state_words};
    flow_status status;
    if (!entry->run)
        status = flow_refuse(scene, FLOW_ERROR_UNKNOWN, "nothing is bound to the node type \"%s\"",
                             entry->type->name);
    else if (made.in_event >= entry->type->in_events.count)
        status = flow_refuse(scene, FLOW_ERROR_DAMAGED, "node type \"%s\" has no in event %u",
                             entry->type->name, made.in_event);
    else
        status = entry->run(scene, &made, entry->user);
    values[0].bits = made.fire;
    return flow_node_succeeded(context, row, status);
}

static const flow_node_site *site_of(const flow_scene *scene, flow_node_ref ref) {
    const flow_table *table = scene->tables.items[flow_prefab_of(scene, ref.entity)];
    const flow_node_site *renamed = NULL;
    for (uint32_t i = 0; ref.node && i < table->node_count; i++) {
        if (table->nodes[i].name == ref.node) return &table->nodes[i];
        if (table->nodes[i].was == ref.node) renamed = &table->nodes[i];
    }
    return renamed;
}

const flow_node_type *flow_describe_node(const flow_scene *scene, flow_node_ref ref) {
    const flow_node_site *site = site_of(scene, ref);
    return site ? scene->node_types.items[site->type].type : NULL;
}

flow_status flow_node_fire(flow_scene *scene, flow_node_ref ref, uint32_t event,
                           const flow_value *outputs) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_node_fire(scene, ref, event, outputs));
    if (scene->frozen) return flow_refuse_frozen(scene, "fire a node");
    const flow_node_site *site = site_of(scene, ref);
    if (!site) return FLOW_OK;
    const flow_node_entry *entry = &scene->node_types.items[site->type];
    if (event >= entry->type->later.count)
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "node type \"%s\" has no later event %u",
                           entry->type->name, event);
    flow_value args[1 + FLOW_MAX_WORDS] = {flow_word_B(outputs != NULL)};
    if (outputs) flow_copy_words(args + 1, outputs, entry->output_words);
    FLOW_TRY(flow_heap_admit(scene, entry->type->outputs, args + 1, FLOW_LEND));
    uint32_t code = FLOW_CODE_RESUME + site->later + event;
    if (scene->busy)
        return flow_records_append(scene, &scene->queue, code, ref.entity, args,
                                   1 + entry->output_words);
    flow_enter(scene);
    flow_deliver(scene, code, ref.entity, args);
    return flow_leave(scene);
}
