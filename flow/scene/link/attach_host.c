/* Attaching a behaviour that is written in C. */
#include "scene/link/attach_host.h"

#include "base/hash.h"
#include "scene/core/errors.h"
#include "scene/core/names.h"
#include "scene/events/route.h"
#include "scene/heap/heap.h"
#include "scene/link/columns.h"
#include "scene/link/declare.h"

#include <string.h>

static void *copy_list(flow_table *table, const void *items, size_t count, size_t size) {
    void *copy = flow_arena_take(&table->arena, count, size);
    return copy && count ? memcpy(copy, items, count * size) : copy;
}

flow_status flow_copy_fields(flow_scene *scene, flow_table *table, const char *prefix,
                             const flow_field_def **fields, size_t count) {
    flow_field_def *copy = copy_list(table, *fields, count, sizeof *copy);
    if (!copy) return flow_refuse_memory(scene);
    for (size_t i = 0; i < count; i++) {
        if (!copy[i].name || !*copy[i].name)
            return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "a %s has no name",
                               prefix ? "variable" : "property");
        if (prefix) {
            copy[i].name = flow_join(table, prefix, ".", copy[i].name, (const char *)NULL);
            copy[i].foreign = false;
            if (!copy[i].name) return flow_refuse_memory(scene);
        }
        FLOW_TRY(flow_keep_text(scene, &copy[i].name, NULL));
    }
    *fields = copy;
    return FLOW_OK;
}

/* A plain value may be meant as text or a list: a name, three or four numbers, or a list of numbers
 * or of nothing. One that does not convert exactly is left as it is. */
static flow_status guess_counted(flow_scene *scene, flow_field_def *field, flow_type known) {
    flow_type item = flow_item_type(known);
    flow_items items = {field->value, flow_type_words(field->type)};
    if (flow_item_type(field->type)) items = flow_items_of(scene, field->type, field->value[0]);
    flow_value made = {0};
    if (field->type == FLOW_NAME && known == FLOW_TEXT) {
        const char *text = flow_name_text(scene, field->value[0].name);
        FLOW_TRY(flow_heap_make(scene, FLOW_TEXT, text, strlen(text), &made));
    } else if (item && (flow_type_words(field->type) > 1 || field->type == FLOW_NUMBER_LIST)) {
        if (items.length && flow_type_words(item) > 1) return FLOW_OK;
        FLOW_TRY(flow_heap_make(scene, known, items.words, items.length, &made));
        for (uint32_t i = 0; i < items.length; i++)
            if (!flow_convert(&flow_heap_find(scene, known, made)->items[i], FLOW_NUMBER, item))
                return FLOW_OK;
    } else {
        return FLOW_OK;
    }
    field->type = known;
    field->value[0] = made;
    return FLOW_OK;
}

/* Spawning counts nothing, so a first value is a constant. It keeps its names too. */
static flow_status make_constant(flow_scene *scene, flow_field_def *field) {
    FLOW_TRY(flow_heap_check(scene, field->type, field->value[0], field->name));
    flow_items items = flow_items_of(scene, field->type, field->value[0]);
    for (uint32_t i = 0; field->type == FLOW_NAME_LIST && i < items.length; i++)
        FLOW_TRY(flow_intern(scene, flow_name_text(scene, items.words[i].name), NULL));
    return flow_heap_constant(scene, field->type, items.words, items.length, field->value);
}

flow_status flow_declare_fields(flow_scene *scene, const flow_field_def *fields, size_t count,
                                bool guesses) {
    for (size_t i = 0; i < count; i++) {
        flow_field_def *field = (flow_field_def *)&fields[i];
        if (field->guessed != guesses) continue;
        flow_property property = flow_find_property(scene, field->name);
        flow_type known = scene->properties.items[property].info.type;
        if (guesses && property && flow_convert(field->value, field->type, known))
            field->type = known;
        if (guesses && !property && flow_item_type(field->type))
            return flow_refuse(
                scene, FLOW_ERROR_ARGUMENT,
                "property \"%s\" is not declared as a list, and a vec3 is three numbers",
                field->name);
        if (guesses && field->type != known) FLOW_TRY(guess_counted(scene, field, known));
        if (flow_is_counted(field->type)) FLOW_TRY(make_constant(scene, field));
        flow_settle_default(field->type, field->value);
        FLOW_TRY(flow_declare_property(scene, field->name, field->type, &property));
    }
    return FLOW_OK;
}

static flow_status check_lists(flow_scene *scene, const flow_behaviour_def *def) {
    if ((def->property_count && !def->properties) || (def->variable_count && !def->variables) ||
        (def->event_count && !def->events) || (def->function_count && !def->functions) ||
        (def->effect_count && !def->effects) || (def->handler_count && !def->handlers))
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "a list has a count but no items");
    for (int phase = 0; phase < FLOW_PHASE_COUNT; phase++)
        if (def->ticks[phase].each && def->ticks[phase].rows)
            return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "a tick has both `each` and `rows`");
    for (size_t i = 0; i < def->handler_count; i++) {
        const flow_handler_def *handler = &def->handlers[i];
        if (!handler->run || !handler->event == !handler->change ||
            (handler->any && handler->entity))
            return flow_refuse(scene, FLOW_ERROR_ARGUMENT,
                               "handler %u needs a function, either an event or a change, and at "
                               "most one of `any` and `entity`",
                               (unsigned)i + 1);
    }
    return FLOW_OK;
}

/* Events and functions stay declared for good, so the copy leaves them out. */
static flow_status declare_signatures(flow_scene *scene, flow_behaviour_def *copy) {
    flow_function function = 0;
    for (size_t i = 0; i < copy->event_count; i++)
        FLOW_TRY(flow_declare_event(scene, &copy->events[i], NULL));
    for (size_t i = 0; i < copy->function_count; i++)
        FLOW_TRY(flow_declare_function(scene, &copy->functions[i], &function));
    copy->events = NULL;
    copy->functions = NULL;
    copy->event_count = copy->function_count = 0;
    return FLOW_OK;
}

static flow_status copy_handlers(flow_scene *scene, flow_table *table, flow_behaviour_def *copy) {
    flow_handler_def *handlers =
        copy_list(table, copy->handlers, copy->handler_count, sizeof *handlers);
    if (!handlers) return flow_refuse_memory(scene);
    for (size_t i = 0; i < copy->handler_count; i++) {
        flow_handler_def *handler = &handlers[i];
        FLOW_TRY(flow_keep_text(scene, handler->event ? &handler->event : &handler->change, NULL));
        if (handler->entity) FLOW_TRY(flow_keep_text(scene, &handler->entity, NULL));
    }
    copy->handlers = handlers;
    return FLOW_OK;
}

static flow_status copy_effects(flow_scene *scene, flow_table *table, flow_behaviour_def *copy) {
    flow_effect_def *effects = copy_list(table, copy->effects, copy->effect_count, sizeof *effects);
    if (!effects) return flow_refuse_memory(scene);
    for (size_t i = 0; i < copy->effect_count; i++) {
        flow_effect effect = 0;
        flow_settle_default(effects[i].type, effects[i].value);
        FLOW_TRY(flow_declare_effect(scene, &effects[i], &effect));
        effects[i].name = scene->effects.items[effect].name;
    }
    copy->effects = effects;
    return FLOW_OK;
}

flow_status flow_declare_def(flow_scene *scene, flow_attachment *attachment,
                             const flow_behaviour_def *def) {
    flow_table *table = attachment->table;
    FLOW_TRY(check_lists(scene, def));
    flow_behaviour_def *copy = copy_list(table, def, 1, sizeof *def);
    if (!copy) return flow_refuse_memory(scene);
    copy->name = attachment->text;
    FLOW_TRY(declare_signatures(scene, copy));
    FLOW_TRY(copy_handlers(scene, table, copy));
    FLOW_TRY(copy_effects(scene, table, copy));
    FLOW_TRY(flow_copy_fields(scene, table, NULL, &copy->properties, copy->property_count));
    for (size_t i = 0; i < copy->property_count; i++)
        if (!copy->properties[i].foreign && strchr(copy->properties[i].name, '.'))
            return flow_refuse(scene, FLOW_ERROR_ARGUMENT,
                               "property \"%s\" has a dot, as only another behaviour's variable "
                               "does; declare that as not its own",
                               copy->properties[i].name);
    FLOW_TRY(flow_copy_fields(scene, table, copy->name, &copy->variables, copy->variable_count));
    attachment->def = copy;
    FLOW_TRY(flow_declare_fields(scene, copy->properties, copy->property_count, false));
    return flow_declare_fields(scene, copy->variables, copy->variable_count, false);
}

flow_status flow_settle_def(flow_scene *scene, flow_attachment *attachment) {
    const flow_behaviour_def *def = attachment->def;
    FLOW_TRY(flow_declare_fields(scene, def->properties, def->property_count, true));
    return flow_declare_fields(scene, def->variables, def->variable_count, true);
}

static bool add_fields(flow_scene *scene, flow_table *table, const flow_field_def *fields,
                       size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!fields[i].foreign &&
            !flow_add_property(scene, table, flow_find_property(scene, fields[i].name),
                               fields[i].value))
            return false;
    return true;
}

static bool add_tick(flow_attachment *attachment, flow_phase phase) {
    static const char *const names[] = {"tick", "effect", "update"};
    const flow_tick_def *tick = &attachment->def->ticks[phase];
    if (!tick->each && !tick->rows) return true;
    flow_table *table = attachment->table;
    uint32_t *column = flow_arena_take(&table->arena, 1, sizeof *column);
    if (!column) return false;
    flow_value on = flow_word_B(!tick->start_off);
    *column = flow_add_column(
        table, flow_state_label(table, attachment->text, "switch", names[phase]), FLOW_BOOL, &on);
    attachment->ticks[phase] =
        (flow_ticker){.present = true, .switches = column, .switch_count = 1};
    return *column != 0;
}

/* A change may name one of the behaviour's own variables without the behaviour. */
static flow_property changed_property(flow_scene *scene, const flow_behaviour_def *def,
                                      const char *name) {
    for (size_t i = 0; i < def->variable_count; i++)
        if (strcmp(def->variables[i].name + strlen(def->name) + 1, name) == 0)
            return flow_find_property(scene, def->variables[i].name);
    return flow_find_property(scene, name);
}

static flow_status add_handler(flow_scene *scene, flow_attachment *attachment,
                               const flow_handler_def *def) {
    uint32_t number = def->event ? flow_find_event(scene, def->event)
                                 : changed_property(scene, attachment->def, def->change);
    if (!number)
        return flow_refuse(scene, FLOW_ERROR_UNKNOWN, "it handles %s \"%s\", which is not declared",
                           def->event ? "the event" : "changes of the property",
                           def->event ? def->event : def->change);
    flow_hearing named = def->entity ? FLOW_HEARS_NAMED : FLOW_HEARS_SELF;
    attachment->table->handlers[attachment->table->handler_count++] =
        (flow_handler){.code = def->event ? number : FLOW_CODE_CHANGE + number,
                       .hearing = def->any ? FLOW_HEARS_ANY : named,
                       .entity = def->entity ? flow_name_hash(def->entity) : 0,
                       .attachment = attachment,
                       .run = def->run,
                       .user = def->user};
    return FLOW_OK;
}

/* The kept definition is declared again by prefabs that extend this one, and by reloads. */
static void shorten_variables(const flow_behaviour_def *def) {
    for (size_t i = 0; i < def->variable_count; i++)
        ((flow_field_def *)def->variables)[i].name += strlen(def->name) + 1;
}

flow_status flow_attach_def(flow_scene *scene, flow_attachment *attachment) {
    const flow_behaviour_def *def = attachment->def;
    flow_table *table = attachment->table;
    bool added = add_fields(scene, table, def->properties, def->property_count) &&
                 add_fields(scene, table, def->variables, def->variable_count);
    for (size_t i = 0; added && i < def->effect_count; i++) {
        const flow_effect_def *effect = &def->effects[i];
        flow_effect number = flow_number_by_text(scene, FLOW_SPACE_EFFECT, effect->name);
        added = effect->foreign || flow_add_effect(scene, table, number, effect->value);
    }
    for (int phase = 0; added && phase < FLOW_PHASE_COUNT; phase++)
        added = add_tick(attachment, (flow_phase)phase);
    if (!added) return flow_refuse_memory(scene);
    for (size_t i = 0; i < def->handler_count; i++)
        FLOW_TRY(add_handler(scene, attachment, &def->handlers[i]));
    shorten_variables(def);
    return FLOW_OK;
}
