#include "scene/link/declare.h"

#include "abi/types.h"
#include "base/buffer.h"
#include "base/hash.h"
#include "scene/core/errors.h"
#include "scene/core/names.h"
#include "scene/events/route.h"
#include "scene/link/routes.h"
#include "scene/link/successors.h"
#include "scene/storage/layout.h"

#include <string.h>

flow_mark flow_declarations_mark(const flow_scene *scene) {
    return (flow_mark){scene->properties.count, scene->events.count,     scene->functions.count,
                       scene->effects.count,    scene->node_types.count, scene->newest_versions};
}

static void renumber(flow_scene *scene, flow_space space, const char *text, uint32_t number) {
    flow_set_number(scene, space, flow_name_hash(text), number);
}

void flow_declarations_undo(flow_scene *scene, flow_mark mark) {
    flow_versions_undo(scene, mark.versions);
    while (scene->properties.count > mark.properties) {
        flow_property_entry *entry = &scene->properties.items[--scene->properties.count];
        flow_shared_cells_free(scene, entry->cells);
        flow_array_free(&scene->def.allocator, &entry->subscribers.listeners);
        renumber(scene, FLOW_SPACE_PROPERTY, entry->info.name, entry->replaces);
    }
    while (scene->events.count > mark.events) {
        flow_event_entry *entry = &scene->events.items[--scene->events.count];
        if (scene->plain_events > scene->events.count) scene->plain_events--;
        flow_routes_free(scene, entry);
        flow_array_free(&scene->def.allocator, &entry->subscribers.listeners);
        renumber(scene, FLOW_SPACE_EVENT, entry->def.name, entry->replaces);
    }
    while (scene->functions.count > mark.functions)
        renumber(scene, FLOW_SPACE_FUNCTION,
                 scene->functions.items[--scene->functions.count].info.def.name, 0);
    while (scene->effects.count > mark.effects)
        renumber(scene, FLOW_SPACE_EFFECT, scene->effects.items[--scene->effects.count].name, 0);
    while (scene->node_types.count > mark.node_types)
        renumber(scene, FLOW_SPACE_NODE_TYPE,
                 scene->node_types.items[--scene->node_types.count].type->name, 0);
}

/* ---- Who declared what ----------------------------------------------------------------------- */

/* `declarers` has the name of the first behaviour under this key, and its prefab's under the next.
 */
static uint64_t declarer_key(flow_space space, uint32_t number) {
    return (uint64_t)space << 33 | (uint64_t)number << 1;
}

flow_status flow_note_declarer(flow_scene *scene, flow_mark mark, const flow_attachment *declarer) {
    const flow_mark now = flow_declarations_mark(scene);
    const struct {
        flow_space space;
        uint32_t first, end;
    } kinds[] = {{FLOW_SPACE_PROPERTY, mark.properties, now.properties},
                 {FLOW_SPACE_EVENT, mark.events, now.events},
                 {FLOW_SPACE_FUNCTION, mark.functions, now.functions},
                 {FLOW_SPACE_EFFECT, mark.effects, now.effects},
                 {FLOW_SPACE_NODE_TYPE, mark.node_types, now.node_types}};
    const flow_allocator *allocator = &scene->def.allocator;
    flow_name prefab = flow_name_hash(declarer->table->name);
    for (size_t i = 0; i < FLOW_COUNT_OF(kinds); i++)
        for (uint32_t number = kinds[i].first; number < kinds[i].end; number++) {
            uint64_t key = declarer_key(kinds[i].space, number);
            if (!flow_map_set(allocator, &scene->declarers, key + 1, prefab) ||
                !flow_map_set(allocator, &scene->declarers, key, declarer->name))
                return flow_refuse_memory(scene);
        }
    return FLOW_OK;
}

/* Ends the scene's message with the place that has the name's first declaration. */
static flow_status refuse_at_declarer(flow_scene *scene, flow_space space, const char *name) {
    uint64_t key = declarer_key(space, flow_number_by_text(scene, space, name));
    flow_name behaviour = flow_map_get(&scene->declarers, key);
    if (!behaviour)
        return flow_refuse(scene, FLOW_ERROR_CLASH, "%s elsewhere in the scene%s",
                           scene->error.message,
                           space == FLOW_SPACE_EVENT ? ", where the game itself declares it" : "");
    return flow_refuse(scene, FLOW_ERROR_CLASH, "%s in behaviour \"%s\" of prefab \"%s\"",
                       scene->error.message, flow_name_text(scene, behaviour),
                       flow_name_text(scene, flow_map_get(&scene->declarers, key + 1)));
}

/* ---- Names and pins -------------------------------------------------------------------------- */

static flow_status keep_name(flow_scene *scene, const char *kind, const char **text,
                             flow_name *name) {
    if (!*text || !**text) return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "%s has no name", kind);
    return flow_keep_text(scene, text, name);
}

/* The last step of a declaration that can fail; `room` says whether its array has room. */
static flow_status take_number(flow_scene *scene, flow_space space, flow_name name, uint32_t number,
                               bool room) {
    if (number > FLOW_MAX_DECLARED)
        return flow_refuse(scene, FLOW_ERROR_LIMIT,
                           "\"%s\": a scene holds at most %d declarations of each kind",
                           flow_name_text(scene, name), FLOW_MAX_DECLARED);
    /* A declaration that was undone may have had the number. */
    if (flow_map_get(&scene->declarers, declarer_key(space, number)))
        flow_map_remove(&scene->declarers, declarer_key(space, number));
    return room && flow_set_number(scene, space, name, number) ? FLOW_OK
                                                               : flow_refuse_memory(scene);
}

static flow_status check_type(flow_scene *scene, const char *name, flow_type type) {
    if (flow_type_text(type)) return FLOW_OK;
    return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "\"%s\" has no valid type", name);
}

static flow_status check_pins(flow_scene *scene, const char *owner, flow_pins pins, bool typed) {
    if (pins.count > FLOW_MAX_PINS)
        return flow_refuse(scene, FLOW_ERROR_LIMIT, "\"%s\" has more than %d values in one list",
                           owner, FLOW_MAX_PINS);
    for (size_t i = 0; i < pins.count; i++) {
        if (!pins.items || !pins.items[i].name)
            return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "a value of \"%s\" has no name", owner);
        if (typed) FLOW_TRY(check_type(scene, pins.items[i].name, pins.items[i].type));
    }
    return FLOW_OK;
}

static flow_status keep_pins(flow_scene *scene, flow_pins *pins) {
    flow_pin *kept = flow_arena_take(&scene->arena, pins->count, sizeof *kept);
    if (!kept) return flow_refuse_memory(scene);
    for (size_t i = 0; i < pins->count; i++) {
        kept[i] = pins->items[i];
        FLOW_TRY(flow_keep_text(scene, &kept[i].name, NULL));
    }
    pins->items = kept;
    return FLOW_OK;
}

/* Values travel by position, so only their types must agree. Events have names alone. */
static bool same_pins(flow_pins a, flow_pins b) {
    if (a.count != b.count) return false;
    for (size_t i = 0; i < a.count; i++) {
        if (a.items[i].type != b.items[i].type) return false;
        if (!a.items[i].type && strcmp(a.items[i].name, b.items[i].name) != 0) return false;
    }
    return true;
}

static void print_pins(flow_buffer *text, flow_pins pins) {
    flow_buffer_print(text, "(");
    for (size_t i = 0; i < pins.count; i++) {
        flow_buffer_print(text, "%s%s", i ? ", " : "", pins.items[i].name);
        if (pins.items[i].type) flow_buffer_print(text, ": %s", flow_type_text(pins.items[i].type));
    }
    flow_buffer_print(text, ")");
}

static flow_status agree(flow_scene *scene, flow_space space, const char *name, const char *list,
                         flow_pins here, flow_pins known) {
    if (same_pins(here, known)) return FLOW_OK;
    const char *kind = space == FLOW_SPACE_EVENT      ? "event"
                       : space == FLOW_SPACE_FUNCTION ? "function"
                                                      : "node type";
    flow_buffer text = {.allocator = scene->def.allocator};
    print_pins(&text, here);
    flow_buffer_print(&text, " here, but ");
    print_pins(&text, known);
    flow_refuse(scene, FLOW_ERROR_CLASH, "%s \"%s\" has the %s %s", kind, name, list,
                text.failed ? "that differ from those" : text.bytes);
    flow_buffer_free(&text);
    return refuse_at_declarer(scene, space, name);
}

/* ---- Properties ------------------------------------------------------------------------------ */

static bool def_declares(const flow_behaviour_def *def, const char *name) {
    for (size_t i = 0; i < def->property_count; i++)
        if (def->properties[i].name == name) return true;
    size_t size = strlen(def->name);
    if (strncmp(name, def->name, size) != 0 || name[size] != '.') return false;
    for (size_t i = 0; i < def->variable_count; i++)
        if (strcmp(def->variables[i].name, name + size + 1) == 0) return true;
    return false;
}

static bool declares(const flow_attachment *attachment, flow_property property, const char *name) {
    if (attachment->def) return def_declares(attachment->def, name);
    const flow_blob *blob = attachment->graph->blob;
    for (uint32_t i = 0; i < blob->remotes.count; i++)
        if (attachment->remotes[i] == property) return true;
    for (uint32_t i = 0; i < blob->cell_count; i++)
        if (attachment->table->columns[attachment->cells[i]].property == property) return true;
    return false;
}

const flow_attachment *flow_other_declarer(const flow_scene *scene, flow_property property,
                                           flow_attachment_test *is_exempt, const void *user) {
    const char *name = scene->properties.items[property].info.name;
    for (uint32_t prefab = 1; prefab < scene->tables.count; prefab++) {
        const flow_table *table = scene->tables.items[prefab];
        for (const flow_attachment *at = table->attachments;
             at < table->attachments + table->attachment_count; at++)
            if (declares(at, property, name) && !(is_exempt && is_exempt(at, user))) return at;
    }
    return NULL;
}

bool flow_host_holds_type(const flow_scene *scene, flow_property property, flow_type type) {
    return scene->properties.items[property].subscribers.listeners.count ||
           flow_host_needs_type(scene, property, type);
}

static bool runs(const flow_attachment *attachment, const void *graph) {
    return flow_graph_is_copy(attachment->graph, graph);
}

/* A reload may change the type of a variable that nothing else relies on. It gets a new number,
 * so that a host which kept the old one has it converted, and never reads the wrong type. */
static bool may_change_type(const flow_scene *scene, flow_property property, flow_type type) {
    return scene->leaving && scene->properties.items[property].info.variable &&
           !flow_host_holds_type(scene, property, type) &&
           flow_other_declarer(scene, property, NULL, NULL) &&
           !flow_other_declarer(scene, property, runs, scene->leaving);
}

static flow_status refuse_type(flow_scene *scene, flow_property known, flow_type type) {
    const flow_property_info *info = &scene->properties.items[known].info;
    const flow_attachment *declarer = flow_other_declarer(scene, known, NULL, NULL);
    const flow_table *holder = flow_next_table_with(scene, known, &(uint32_t){0});
    flow_refuse(scene, FLOW_ERROR_CLASH, "property \"%s\" is %s here, but %s", info->name,
                flow_type_phrase(type), flow_type_phrase(info->type));
    if (declarer)
        return flow_refuse(scene, FLOW_ERROR_CLASH, "%s in behaviour \"%s\" of prefab \"%s\"",
                           scene->error.message, declarer->text, declarer->table->name);
    if (holder)
        return flow_refuse(scene, FLOW_ERROR_CLASH, "%s in prefab \"%s\"", scene->error.message,
                           holder->name);
    return refuse_at_declarer(scene, FLOW_SPACE_PROPERTY, info->name);
}

flow_status flow_declare_property(flow_scene *scene, const char *name, flow_type type,
                                  flow_property *property) {
    flow_name hash = 0;
    FLOW_TRY(keep_name(scene, "a property", &name, &hash));
    FLOW_TRY(check_type(scene, name, type));
    flow_property known = *property = flow_number_of(scene, FLOW_SPACE_PROPERTY, hash);
    if (scene->properties.items[known].info.type == type) return FLOW_OK;
    if (known && !may_change_type(scene, known, type)) return refuse_type(scene, known, type);
    return flow_add_declaration(scene, name, type, property);
}

flow_status flow_add_declaration(flow_scene *scene, const char *name, flow_type type,
                                 flow_property *property) {
    flow_name hash = flow_name_hash(name);
    flow_property known = flow_number_of(scene, FLOW_SPACE_PROPERTY, hash);
    flow_sparse *cells = flow_shared_cells_new(scene);
    flow_status status =
        take_number(scene, FLOW_SPACE_PROPERTY, hash, scene->properties.count,
                    cells && flow_reserve(&scene->def.allocator, &scene->properties, 1));
    if (status != FLOW_OK) {
        flow_shared_cells_free(scene, cells);
        return status;
    }
    *property = scene->properties.count++;
    scene->properties.items[*property] = (flow_property_entry){
        .info = {name, type, strchr(name, '.') != NULL}, .replaces = known, .cells = cells};
    return FLOW_OK;
}

/* ---- Events, functions, effects and node types ----------------------------------------------- */

flow_status flow_declare_event_with(flow_scene *scene, const flow_event_def *def,
                                    const flow_event_defaults *defaults, flow_event *event) {
    flow_event_entry entry = {.def = *def};
    flow_name name = 0;
    FLOW_TRY(keep_name(scene, "an event", &entry.def.name, &name));
    if (*def->name == '$')
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT,
                           "event \"%s\": names that start with $ are reserved for built-in events",
                           def->name);
    FLOW_TRY(check_pins(scene, def->name, def->values, true));
    flow_event known = entry.replaces = flow_number_of(scene, FLOW_SPACE_EVENT, name);
    if (known && !flow_event_can_have(scene, known, def->values, defaults))
        return agree(scene, FLOW_SPACE_EVENT, def->name, "values", def->values,
                     scene->events.items[known].def.values);
    flow_mark mark = flow_declarations_mark(scene);
    flow_event number = known ? flow_event_version(scene, known, def->values.count) : 0;
    if (!number) {
        number = scene->events.count;
        FLOW_TRY(keep_pins(scene, &entry.def.values));
        entry.head = flow_head(number, flow_pins_words(def->values));
        flow_status status =
            take_number(scene, FLOW_SPACE_EVENT, name, number,
                        flow_routes_open(scene, &entry) &&
                            flow_reserve(&scene->def.allocator, &scene->events, 1));
        if (status != FLOW_OK) {
            flow_routes_free(scene, &entry);
            return status;
        }
        scene->events.items[scene->events.count++] = entry;
        if (scene->plain_events == number && !flow_pins_are_counted(def->values))
            scene->plain_events++;
    }
    flow_status status = flow_note_version(scene, known, number, defaults);
    if (status != FLOW_OK) flow_declarations_undo(scene, mark);
    if (status == FLOW_OK && event) *event = number;
    return status;
}

flow_status flow_declare_event(flow_scene *scene, const flow_event_def *def, flow_event *event) {
    return flow_declare_event_with(scene, def, NULL, event);
}

flow_status flow_define_event(flow_scene *scene, const flow_event_def *def, flow_event *event) {
    if (scene->busy) return flow_refuse_busy(scene, "define an event");
    if (!def) return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "an event's definition is missing");
    return flow_declare_event(scene, def, event);
}

static const flow_binding *binding_of(const flow_scene *scene, flow_name name) {
    return &scene->bindings.items[flow_number_of(scene, FLOW_SPACE_BINDING, name)];
}

flow_status flow_declare_function(flow_scene *scene, const flow_function_def *def,
                                  flow_function *function) {
    flow_function_def kept = *def;
    flow_name name = 0;
    FLOW_TRY(keep_name(scene, "a function", &kept.name, &name));
    FLOW_TRY(check_pins(scene, def->name, def->inputs, true));
    FLOW_TRY(check_pins(scene, def->name, def->outputs, true));
    *function = flow_number_of(scene, FLOW_SPACE_FUNCTION, name);
    if (*function) {
        const flow_function_def *known = &scene->functions.items[*function].info.def;
        FLOW_TRY(
            agree(scene, FLOW_SPACE_FUNCTION, def->name, "inputs", def->inputs, known->inputs));
        return agree(scene, FLOW_SPACE_FUNCTION, def->name, "outputs", def->outputs,
                     known->outputs);
    }
    FLOW_TRY(keep_pins(scene, &kept.inputs));
    FLOW_TRY(keep_pins(scene, &kept.outputs));
    FLOW_TRY(take_number(scene, FLOW_SPACE_FUNCTION, name, scene->functions.count,
                         flow_reserve(&scene->def.allocator, &scene->functions, 1)));
    const flow_binding *binding = binding_of(scene, name);
    *function = scene->functions.count++;
    scene->functions.items[*function] =
        (flow_function_entry){{kept, binding->function, binding->function_user},
                              flow_pins_words(kept.inputs),
                              flow_pins_words(kept.outputs),
                              0};
    return FLOW_OK;
}

flow_status flow_declare_effect(flow_scene *scene, const flow_effect_def *def,
                                flow_effect *effect) {
    flow_effect_def kept = *def;
    flow_name name = 0;
    FLOW_TRY(keep_name(scene, "an effect", &kept.name, &name));
    FLOW_TRY(check_type(scene, def->name, def->type));
    if (!flow_type_combines(def->type, def->combine))
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT,
                           "effect \"%s\" is %s, which cannot be combined in that way", def->name,
                           flow_type_phrase(def->type));
    *effect = flow_number_of(scene, FLOW_SPACE_EFFECT, name);
    if (*effect) {
        const flow_effect_def *known = &scene->effects.items[*effect];
        if (known->type == def->type && known->combine == def->combine) return FLOW_OK;
        flow_refuse(scene, FLOW_ERROR_CLASH, "effect \"%s\" has another %s", def->name,
                    known->type == def->type ? "combinator" : "type");
        return refuse_at_declarer(scene, FLOW_SPACE_EFFECT, def->name);
    }
    FLOW_TRY(take_number(scene, FLOW_SPACE_EFFECT, name, scene->effects.count,
                         flow_reserve(&scene->def.allocator, &scene->effects, 1)));
    *effect = scene->effects.count++;
    scene->effects.items[*effect] = kept;
    return FLOW_OK;
}

static flow_status agree_nodes(flow_scene *scene, const flow_node_type *a,
                               const flow_node_type *b) {
    FLOW_TRY(agree(scene, FLOW_SPACE_NODE_TYPE, a->name, "in events", a->in_events, b->in_events));
    FLOW_TRY(
        agree(scene, FLOW_SPACE_NODE_TYPE, a->name, "out events", a->out_events, b->out_events));
    FLOW_TRY(agree(scene, FLOW_SPACE_NODE_TYPE, a->name, "later events", a->later, b->later));
    FLOW_TRY(agree(scene, FLOW_SPACE_NODE_TYPE, a->name, "inputs", a->inputs, b->inputs));
    FLOW_TRY(agree(scene, FLOW_SPACE_NODE_TYPE, a->name, "outputs", a->outputs, b->outputs));
    return agree(scene, FLOW_SPACE_NODE_TYPE, a->name, "state", a->state, b->state);
}

flow_status flow_declare_node_type(flow_scene *scene, const flow_node_type *type,
                                   uint32_t *number) {
    const char *text = type->name;
    flow_name name = 0;
    FLOW_TRY(keep_name(scene, "a node type", &text, &name));
    *number = flow_number_of(scene, FLOW_SPACE_NODE_TYPE, name);
    if (*number) return agree_nodes(scene, type, scene->node_types.items[*number].type);
    flow_node_type *kept = flow_arena_take(&scene->arena, 1, sizeof *kept);
    if (!kept) return flow_refuse_memory(scene);
    *kept = *type;
    kept->name = text;
    flow_pins *lists[] = {&kept->in_events, &kept->out_events, &kept->later,
                          &kept->inputs,    &kept->outputs,    &kept->state};
    for (size_t i = 0; i < FLOW_COUNT_OF(lists); i++) {
        FLOW_TRY(check_pins(scene, text, *lists[i], false));
        FLOW_TRY(keep_pins(scene, lists[i]));
    }
    FLOW_TRY(take_number(scene, FLOW_SPACE_NODE_TYPE, name, scene->node_types.count,
                         flow_reserve(&scene->def.allocator, &scene->node_types, 1)));
    const flow_binding *binding = binding_of(scene, name);
    *number = scene->node_types.count++;
    scene->node_types.items[*number] =
        (flow_node_entry){kept, flow_pins_words(kept->outputs), flow_pins_words(kept->state),
                          binding->node, binding->node_user};
    return FLOW_OK;
}
