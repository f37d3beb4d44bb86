#include "scene/link/attach_graph.h"

#include "base/hash.h"
#include "blob/usage.h"
#include "scene/core/errors.h"
#include "scene/core/names.h"
#include "scene/events/route.h"
#include "scene/heap/heap.h"
#include "scene/link/bind_queries.h"
#include "scene/link/columns.h"
#include "scene/link/declare.h"
#include "scene/link/sites.h"
#include "scene/link/sweeping.h"
#include "scene/storage/layout.h"
#include "scene/timers/timers.h"
#include "scene/transactions/transactions.h"

#include <string.h>

static flow_status take_pins(flow_scene *scene, flow_attachment *attachment, flow_span span,
                             flow_pins *pins) {
    flow_pin *items = flow_arena_take(&attachment->table->arena, span.count, sizeof *items);
    if (!items) return flow_refuse_memory(scene);
    *pins = flow_pins_of(attachment->graph->blob, span, items);
    return FLOW_OK;
}

/* ---- Declaring ------------------------------------------------------------------------------- */

static bool make_arrays(flow_attachment *attachment, const flow_blob *blob) {
    flow_arena *arena = &attachment->table->arena;
    char *room = flow_arena_take(arena, 1, flow_context_size(blob) + 56);
    attachment->context = room ? (void *)(room + (-(uintptr_t)room & 63)) : NULL;
    attachment->cells = flow_arena_take(arena, blob->cell_count, sizeof(uint32_t));
    attachment->remotes = flow_arena_take(arena, blob->remotes.count, sizeof(flow_property));
    attachment->events = flow_arena_take(arena, blob->events.count, sizeof(flow_event));
    attachment->functions = flow_arena_take(arena, blob->functions.count, sizeof(flow_function));
    attachment->effects = flow_arena_take(arena, blob->effects.count, sizeof(flow_effect));
    attachment->spawns = flow_arena_take(arena, blob->spawns.count, sizeof(flow_spawn_site));
    attachment->remote_cells = flow_arena_take(arena, blob->remote_cell_count, sizeof(flow_remote));
    attachment->entries = flow_arena_take(arena, blob->routines.count, sizeof(flow_entry));
    flow_value *registers = flow_arena_take(arena, blob->registers.count, sizeof *registers);
    if (!attachment->context || !attachment->cells || !attachment->remotes || !attachment->events ||
        !attachment->functions || !attachment->effects || !attachment->spawns ||
        !attachment->remote_cells || !attachment->entries || !registers)
        return false;
    attachment->context->registers =
        memcpy(registers, flow_blob_registers(blob), blob->registers.count * sizeof *registers);
    return true;
}

/* Until it is attached, the cell of a property or variable holds the property's number. */
static flow_status declare_properties(flow_scene *scene, flow_attachment *attachment,
                                      const flow_blob *blob) {
    for (uint32_t i = 0; i < blob->fields.count; i++) {
        const flow_blob_field *field = &flow_blob_fields(blob)[i];
        const char *name = flow_blob_text(blob, field->name);
        if (field->role == FLOW_ROLE_VARIABLE)
            name = flow_join(attachment->table, attachment->text, ".", name, (const char *)NULL);
        else if (field->role != FLOW_ROLE_PROPERTY)
            continue;
        if (!name) return flow_refuse_memory(scene);
        FLOW_TRY(flow_declare_property(scene, name, (flow_type)field->type,
                                       &attachment->cells[field->cell]));
    }
    for (uint32_t i = 0; i < blob->remotes.count; i++) {
        const flow_blob_remote *remote = &flow_blob_remotes(blob)[i];
        FLOW_TRY(flow_declare_property(scene, flow_blob_text(blob, remote->name),
                                       (flow_type)remote->type, &attachment->remotes[i]));
    }
    return FLOW_OK;
}

/* Takes those of the blob's defaults from `*next` on that are of this event. */
static flow_event_defaults defaults_of(const flow_scene *scene, const flow_attachment *attachment,
                                       uint32_t event, uint32_t *next) {
    const flow_blob *blob = attachment->graph->blob;
    const flow_blob_default *all = flow_blob_defaults(blob);
    const flow_blob_pin *pins = flow_blob_pins(blob) + flow_blob_events(blob)[event].values.first;
    flow_event_defaults made = {.overrides =
                                    scene->leaving && !strcmp(flow_graph_name(scene->leaving),
                                                              flow_graph_name(attachment->graph))};
    for (; *next < blob->defaults.count && all[*next].event == event; ++*next) {
        const flow_blob_default *given = &all[*next];
        flow_type type = (flow_type)pins[given->place].type;
        bool literal = flow_is_counted(type) && given->value->bits;
        made.given |= (uint64_t)1 << given->place;
        memcpy(made.values[given->place],
               literal ? &attachment->literals[given->value->bits - 1] : given->value,
               flow_type_words(type) * sizeof(flow_value));
    }
    return made;
}

static flow_status declare_signatures(flow_scene *scene, flow_attachment *attachment,
                                      const flow_blob *blob) {
    for (uint32_t i = 0, next = 0; i < blob->events.count; i++) {
        const flow_blob_event *event = &flow_blob_events(blob)[i];
        flow_event_def def = {.name = flow_blob_text(blob, event->name)};
        FLOW_TRY(take_pins(scene, attachment, event->values, &def.values));
        flow_event_defaults defaults = defaults_of(scene, attachment, i, &next);
        FLOW_TRY(flow_declare_event_with(scene, &def, &defaults, &attachment->events[i]));
    }
    for (uint32_t i = 0; i < blob->functions.count; i++) {
        const flow_blob_function *function = &flow_blob_functions(blob)[i];
        flow_function_def def = {.name = flow_blob_text(blob, function->name),
                                 .query = function->query != 0};
        FLOW_TRY(take_pins(scene, attachment, function->inputs, &def.inputs));
        FLOW_TRY(take_pins(scene, attachment, function->outputs, &def.outputs));
        FLOW_TRY(flow_declare_function(scene, &def, &attachment->functions[i]));
    }
    for (uint32_t i = 0; i < blob->effects.count; i++) {
        const flow_blob_effect *effect = &flow_blob_effects(blob)[i];
        flow_effect_def def = {.name = flow_blob_text(blob, effect->name),
                               .type = (flow_type)effect->type,
                               .combine = (flow_combine)effect->combine,
                               .foreign = effect->foreign != 0};
        memcpy(def.value, effect->value, sizeof def.value);
        FLOW_TRY(flow_declare_effect(scene, &def, &attachment->effects[i]));
    }
    return FLOW_OK;
}

static flow_status declare_node_type(flow_scene *scene, flow_attachment *attachment,
                                     const flow_blob_node_type *declared) {
    flow_node_type type = {.name = flow_blob_text(attachment->graph->blob, declared->name)};
    uint32_t number = 0;
    FLOW_TRY(take_pins(scene, attachment, declared->in_events, &type.in_events));
    FLOW_TRY(take_pins(scene, attachment, declared->out_events, &type.out_events));
    FLOW_TRY(take_pins(scene, attachment, declared->later, &type.later));
    FLOW_TRY(take_pins(scene, attachment, declared->inputs, &type.inputs));
    FLOW_TRY(take_pins(scene, attachment, declared->outputs, &type.outputs));
    FLOW_TRY(take_pins(scene, attachment, declared->state, &type.state));
    return flow_declare_node_type(scene, &type, &number);
}

static flow_status make_literals(flow_scene *scene, flow_attachment *attachment,
                                 const flow_blob *blob) {
    attachment->literals =
        flow_arena_take(&attachment->table->arena, blob->literals.count, sizeof(flow_value));
    if (!attachment->literals) return flow_refuse_memory(scene);
    for (uint32_t i = 0; i < blob->literals.count; i++) {
        const flow_blob_literal *literal = &flow_blob_literals(blob)[i];
        const flow_value *words = flow_blob_literal_words(blob) + literal->words.first;
        const char *text = literal->type == FLOW_TEXT ? flow_name_text(scene, words->name) : NULL;
        size_t length = text
                            ? strlen(text)
                            : literal->words.count / flow_type_words(flow_item_type(literal->type));
        FLOW_TRY(flow_heap_constant(scene, literal->type, text ? (const void *)text : words, length,
                                    &attachment->literals[i]));
    }
    return FLOW_OK;
}

flow_status flow_declare_graph(flow_scene *scene, flow_attachment *attachment) {
    const flow_blob *blob = attachment->graph->blob;
    if (!make_arrays(attachment, blob)) return flow_refuse_memory(scene);
    for (uint32_t i = 0; i < blob->names.count; i++)
        FLOW_TRY(flow_intern(scene, flow_blob_text(blob, flow_blob_names(blob)[i]), NULL));
    FLOW_TRY(make_literals(scene, attachment, blob));
    FLOW_TRY(declare_properties(scene, attachment, blob));
    FLOW_TRY(declare_signatures(scene, attachment, blob));
    for (uint32_t i = 0; i < blob->node_types.count; i++)
        FLOW_TRY(declare_node_type(scene, attachment, &flow_blob_node_types(blob)[i]));
    return FLOW_OK;
}

/* ---- Attaching ------------------------------------------------------------------------------- */

/* Sets `*label` unless the name is empty. False when out of memory. */
static bool label_of(flow_attachment *attachment, const char *kind, flow_string name,
                     const char **label) {
    const char *text = flow_blob_text(attachment->graph->blob, name);
    if (!*text) return true;
    *label = flow_state_label(attachment->table, attachment->text, kind, text);
    return *label != NULL;
}

static flow_status effect_column(flow_scene *scene, flow_attachment *attachment,
                                 const flow_blob_field *field, uint32_t *column) {
    const flow_blob *blob = attachment->graph->blob;
    const char *name = flow_blob_text(blob, field->name);
    flow_effect effect = flow_number_by_text(scene, FLOW_SPACE_EFFECT, name);
    bool count = field->role == FLOW_ROLE_EFFECT_COUNT;
    for (uint32_t i = 0; i < blob->effects.count; i++) {
        const flow_blob_effect *declared = &flow_blob_effects(blob)[i];
        if (attachment->effects[i] != effect || field->type != (count ? FLOW_INT : declared->type))
            continue;
        *column = flow_add_effect(scene, attachment->table, effect, declared->value);
        if (*column && count) *column += flow_type_words((flow_type)declared->type);
        return FLOW_OK;
    }
    return flow_refuse(scene, FLOW_ERROR_DAMAGED, "it reads the undeclared effect \"%s\"", name);
}

static flow_status add_field(flow_scene *scene, flow_attachment *attachment,
                             const flow_blob_field *field) {
    flow_table *table = attachment->table;
    uint32_t column = 0;
    const flow_value *initial = field->value;
    if (flow_is_counted(field->type) && initial->bits)
        initial = &attachment->literals[initial->bits - 1];
    if (field->role == FLOW_ROLE_STATE) {
        const char *name = flow_blob_text(attachment->graph->blob, field->name);
        column = flow_add_column(table, flow_state_label(table, attachment->text, "state", name),
                                 (flow_type)field->type, initial);
    } else if (field->role == FLOW_ROLE_PROPERTY || field->role == FLOW_ROLE_VARIABLE) {
        column = flow_add_property(scene, table, attachment->cells[field->cell], initial);
    } else {
        FLOW_TRY(effect_column(scene, attachment, field, &column));
    }
    if (!column || !label_of(attachment, field->role == FLOW_ROLE_STATE ? "state" : "variable",
                             field->was, &table->columns[column].was))
        return flow_refuse_memory(scene);
    table->columns[column].scratch = field->is_scratch;
    for (uint32_t i = 0; i < flow_type_words((flow_type)field->type); i++)
        attachment->cells[field->cell + i] = column + i;
    return FLOW_OK;
}

static bool add_tick(flow_attachment *attachment, const flow_blob *blob, uint32_t phase) {
    if (blob->ticks[phase].routine == FLOW_NONE) return true;
    const flow_blob_field *fields = flow_blob_fields(blob);
    size_t count = 0;
    for (uint32_t i = 0; i < blob->fields.count; i++) count += fields[i].switches == phase + 1;
    flow_ticker *ticker = &attachment->ticks[phase];
    *ticker = (flow_ticker){
        .present = true,
        .always = blob->ticks[phase].flags & FLOW_TICK_ALWAYS,
        .switches = flow_arena_take(&attachment->table->arena, count, sizeof(uint32_t))};
    if (!ticker->switches) return false;
    for (uint32_t i = 0; i < blob->fields.count; i++)
        if (fields[i].switches == phase + 1)
            ticker->switches[ticker->switch_count++] = attachment->cells[fields[i].cell];
    return true;
}

static void add_handlers(flow_attachment *attachment, const flow_blob *blob) {
    for (uint32_t i = 0; i < blob->handlers.count; i++) {
        const flow_blob_handler *handler = &flow_blob_handlers(blob)[i];
        attachment->table->handlers[attachment->table->handler_count++] =
            (flow_handler){.code = handler->event == FLOW_NONE
                                       ? FLOW_CODE_CHANGE + attachment->remotes[handler->change]
                                       : attachment->events[handler->event],
                           .hearing = (flow_hearing)handler->hearing,
                           .entity = flow_name_hash(flow_blob_text(blob, handler->entity)),
                           .attachment = attachment,
                           .routine = handler->routine};
    }
}

static flow_status add_resumes(flow_scene *scene, flow_attachment *attachment,
                               const flow_blob *blob) {
    flow_table *table = attachment->table;
    attachment->first_resume = table->resume_count;
    for (uint32_t i = 0; i < blob->resumes.count; i++) {
        const flow_blob_resume *declared = &flow_blob_resumes(blob)[i];
        flow_resume *resume = &table->resumes[table->resume_count++];
        *resume = (flow_resume){.attachment = attachment, .routine = declared->routine, .name = ""};
        if (!label_of(attachment, "timer", declared->name, &resume->name) ||
            !label_of(attachment, "timer", declared->was, &resume->was))
            return flow_refuse_memory(scene);
        FLOW_TRY(take_pins(scene, attachment, declared->args, &resume->args));
    }
    return FLOW_OK;
}

static void measure_request(flow_request_site *site, const flow_blob *blob,
                            const flow_blob_request *request, flow_pins args) {
    for (uint32_t i = 0; i < request->steps.count; i++) {
        const flow_blob_step *step = &flow_blob_steps(blob)[request->steps.first + i];
        const flow_blob_remote *property = &flow_blob_remotes(blob)[step->property];
        site->shape = flow_mix(site->shape + flow_name_hash(flow_blob_text(blob, property->name)));
        site->shape = flow_mix(site->shape + (step->kind << 8 | property->type));
        site->words += 1 + flow_type_words((flow_type)property->type);
    }
    for (size_t i = 0; i < args.count; i++)
        site->shape = flow_mix(flow_mix(site->shape + flow_name_hash(args.items[i].name)) +
                               args.items[i].type);
    site->words += flow_pins_words(args);
}

static bool add_requests(flow_attachment *attachment, const flow_blob *blob) {
    flow_table *table = attachment->table;
    attachment->first_request = table->request_count;
    for (uint32_t i = 0; i < blob->requests.count; i++) {
        const flow_blob_request *request = &flow_blob_requests(blob)[i];
        flow_request_site *site = &table->requests[table->request_count++];
        *site = (flow_request_site){.attachment = attachment, .name = ""};
        if (!label_of(attachment, "request", request->node, &site->name) ||
            !label_of(attachment, "request", request->was, &site->was))
            return false;
        measure_request(site, blob, request,
                        table->resumes[attachment->first_resume + request->accepted].args);
    }
    return true;
}

static flow_status name_node(flow_scene *scene, flow_attachment *attachment, flow_string id,
                             flow_name *name) {
    const char *text = flow_blob_text(attachment->graph->blob, id);
    if (!*text) return FLOW_OK;
    text = flow_join(attachment->table, attachment->text, ".", text, (const char *)NULL);
    return text ? flow_intern(scene, text, name) : flow_refuse_memory(scene);
}

static flow_status add_nodes(flow_scene *scene, flow_attachment *attachment,
                             const flow_blob *blob) {
    flow_table *table = attachment->table;
    attachment->first_node = table->node_count;
    for (uint32_t i = 0; i < blob->customs.count; i++) {
        const flow_blob_custom *custom = &flow_blob_customs(blob)[i];
        const char *type = flow_blob_text(blob, flow_blob_node_types(blob)[custom->type].name);
        flow_node_site *site = &table->nodes[table->node_count++];
        *site = (flow_node_site){.attachment = attachment,
                                 .type = flow_number_by_text(scene, FLOW_SPACE_NODE_TYPE, type),
                                 .later = attachment->first_resume + custom->later};
        FLOW_TRY(name_node(scene, attachment, custom->node, &site->name));
        FLOW_TRY(name_node(scene, attachment, custom->was, &site->was));
    }
    return FLOW_OK;
}

static bool add_spawns(flow_attachment *attachment, const flow_blob *blob) {
    for (uint32_t i = 0; i < blob->spawns.count; i++) {
        attachment->spawns[i].columns = flow_arena_take(
            &attachment->table->arena,
            (size_t)flow_blob_spawns(blob)[i].properties.count * FLOW_MAX_VALUE_WORDS,
            sizeof(flow_column *));
        if (!attachment->spawns[i].columns) return false;
    }
    return true;
}

/* All graphs share the scene's scratch, since none runs within another. */
static bool reserve_scratch(flow_scene *scene, size_t size) {
    if (size <= scene->scratch_size) return true;
    size += scene->scratch_size;
    char *block = flow_allocate(&scene->def.allocator, size + 64, 1);
    if (!block) return false;
    flow_release(&scene->def.allocator, scene->scratch_block, scene->scratch_size + 64, 1);
    scene->scratch_block = block;
    scene->scratch = block + (64 - (uintptr_t)block % 64);
    scene->scratch_size = size;
    for (uint32_t prefab = 1; prefab < scene->tables.count; prefab++) {
        const flow_table *table = scene->tables.items[prefab];
        for (uint32_t i = 0; i < table->attachment_count; i++)
            if (table->attachments[i].graph)
                table->attachments[i].context->scratch = scene->scratch;
    }
    return true;
}

flow_status flow_attach_graph(flow_scene *scene, flow_attachment *attachment) {
    const flow_blob *blob = attachment->graph->blob;
    /* The services take for granted that no graph sends a built-in event. */
    for (uint32_t i = 0; i < blob->events.count; i++)
        if (attachment->events[i] <= FLOW_DESTROYED && flow_sends_event(blob, i))
            return flow_refuse(scene, FLOW_ERROR_DAMAGED, "it sends a built-in event");
    for (uint32_t i = 0; i < blob->fields.count; i++)
        FLOW_TRY(add_field(scene, attachment, &flow_blob_fields(blob)[i]));
    for (uint32_t phase = 0; phase < FLOW_PHASE_COUNT; phase++)
        if (!add_tick(attachment, blob, phase)) return flow_refuse_memory(scene);
    add_handlers(attachment, blob);
    FLOW_TRY(add_resumes(scene, attachment, blob));
    FLOW_TRY(add_nodes(scene, attachment, blob));
    if (!add_requests(attachment, blob) || !add_spawns(attachment, blob) ||
        !flow_bind_queries(attachment) || !flow_bind_requests(attachment) ||
        !reserve_scratch(scene, attachment->graph->scratch_size))
        return flow_refuse_memory(scene);
    for (uint32_t i = 0; i < blob->queries.count; i++)
        FLOW_TRY(flow_sweep_search(scene, &attachment->searches[i]));
    flow_context *context = attachment->context;
    context->services = scene->services;
    context->world = &scene->world;
    context->blob = blob;
    context->remote = attachment->remote_cells;
    context->attachment = attachment;
    context->queue = &scene->queue;
    context->posted = &scene->posted;
    context->requests = &scene->requests;
    context->open_groups = scene->timers->open;
    context->timer_count = &scene->timers->count;
    context->cancelled = attachment->table->cancelled + attachment->first_resume;
    context->events = attachment->events;
    context->first_resume = FLOW_CODE_RESUME + attachment->first_resume;
    context->first_request = FLOW_CODE_REQUEST + attachment->first_request;
    return FLOW_OK;
}
