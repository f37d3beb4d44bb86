#include "scene/link/prefab.h"

#include "base/float_environment.h"
#include "scene/core/errors.h"
#include "scene/core/names.h"
#include "scene/core/sparse.h"
#include "scene/diagnostics/unknown_names.h"
#include "scene/events/route.h"
#include "scene/link/attach_graph.h"
#include "scene/link/attach_host.h"
#include "scene/link/code.h"
#include "scene/link/columns.h"
#include "scene/link/declare.h"
#include "scene/link/link.h"
#include "scene/link/routes.h"
#include "scene/link/sites.h"
#include "scene/link/successors.h"
#include "scene/link/sweeping.h"
#include "scene/query/spatial_index.h"
#include "scene/transactions/transactions.h"

#include <stdlib.h>
#include <string.h>

/* ---- Declaring ------------------------------------------------------------------------------- */

/* Puts where a failure happened before its message. */
static flow_status within(flow_scene *scene, flow_status status, const char *kind,
                          const char *name) {
    if (status == FLOW_OK || status == FLOW_ERROR_MEMORY) return status;
    return flow_refuse(scene, status, "%s \"%s\": %s", kind, name, scene->error.message);
}

/* NULL if it is malformed. */
static const char *behaviour_name(const flow_behaviour *behaviour) {
    if (!behaviour->graph == !behaviour->def) return NULL;
    const char *name = behaviour->graph ? flow_graph_name(behaviour->graph) : behaviour->def->name;
    return name && *name ? name : NULL;
}

static flow_status declare_behaviour(flow_scene *scene, flow_table *table,
                                     flow_behaviour *behaviour) {
    const char *text = behaviour_name(behaviour);
    flow_name name = 0;
    FLOW_TRY(flow_keep_text(scene, &text, &name));
    if (flow_table_attachment(table, name))
        return flow_refuse(scene, FLOW_ERROR_CLASH, "two behaviours are named \"%s\"", text);
    if (!flow_number_of(scene, FLOW_SPACE_BEHAVIOUR, name) &&
        !(flow_push(&scene->def.allocator, &scene->behaviours, NULL) &&
          flow_set_number(scene, FLOW_SPACE_BEHAVIOUR, name, scene->behaviours.count - 1)))
        return flow_refuse_memory(scene);
    flow_attachment *attachment = &table->attachments[table->attachment_count++];
    *attachment = (flow_attachment){
        .table = table, .name = name, .text = text, .switched = behaviour->start_off};
    if (behaviour->graph) attachment->graph = flow_graph_hold(behaviour->graph);
    flow_mark mark = flow_declarations_mark(scene);
    flow_status status = behaviour->graph ? flow_declare_graph(scene, attachment)
                                          : flow_declare_def(scene, attachment, behaviour->def);
    behaviour->def = attachment->def;
    if (status == FLOW_OK) status = flow_note_declarer(scene, mark, attachment);
    return within(scene, status, "behaviour", text);
}

/* A prefab's int may set a number, and one that outlives a variable's type is converted. */
static void loosen_values(const flow_scene *scene, flow_field_def *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const flow_property_entry *known =
            &scene->properties.items[flow_find_property(scene, values[i].name)];
        if (known->replaces || (values[i].type == FLOW_INT && known->info.type == FLOW_NUMBER))
            values[i].guessed = true;
    }
}

/* Declared types come before guessed ones, wherever in the prefab they stand. */
static flow_status declare_all(flow_scene *scene, flow_table *table) {
    flow_prefab_def *def = &table->def;
    flow_behaviour *behaviours =
        flow_arena_take(&table->arena, def->behaviour_count, sizeof *behaviours);
    table->attachments =
        flow_arena_take(&table->arena, def->behaviour_count, sizeof *table->attachments);
    if (!behaviours || !table->attachments) return flow_refuse_memory(scene);
    for (size_t i = 0; i < def->behaviour_count; i++) {
        behaviours[i] = def->behaviours[i];
        FLOW_TRY(declare_behaviour(scene, table, &behaviours[i]));
    }
    def->behaviours = behaviours;
    FLOW_TRY(flow_copy_fields(scene, table, NULL, &def->properties, def->property_count));
    loosen_values(scene, (flow_field_def *)def->properties, def->property_count);
    FLOW_TRY(flow_declare_fields(scene, def->properties, def->property_count, false));
    for (uint32_t i = 0; i < table->attachment_count; i++)
        if (table->attachments[i].def)
            FLOW_TRY(within(scene, flow_settle_def(scene, &table->attachments[i]), "behaviour",
                            table->attachments[i].text));
    return flow_declare_fields(scene, def->properties, def->property_count, true);
}

/* ---- Laying out ------------------------------------------------------------------------------ */

/* Bounds on what a table holds. */
typedef struct needs {
    size_t columns, handlers, resumes, requests, nodes, effects;
} needs;

static needs needs_of(const flow_table *table) {
    needs all = {.columns = FLOW_FIXED_COLUMNS + FLOW_MAX_VALUE_WORDS * table->def.property_count};
    for (uint32_t i = 0; i < table->attachment_count; i++) {
        const flow_behaviour_def *def = table->attachments[i].def;
        if (def) {
            all.columns += 1 + FLOW_PHASE_COUNT +
                           FLOW_MAX_VALUE_WORDS * (def->property_count + def->variable_count);
            all.handlers += def->handler_count;
            all.effects += def->effect_count;
            continue;
        }
        const flow_blob *blob = table->attachments[i].graph->blob;
        all.columns += 1 + (size_t)blob->cell_count;
        all.handlers += blob->handlers.count;
        all.resumes += blob->resumes.count;
        all.requests += blob->requests.count;
        all.nodes += blob->customs.count;
        all.effects += blob->effects.count;
    }
    all.columns += 4 * all.effects;
    return all;
}

static flow_status make_arrays(flow_scene *scene, flow_table *table) {
    needs all = needs_of(table);
    if (all.columns > FLOW_MAX_DECLARED || all.resumes > FLOW_MAX_DECLARED ||
        all.requests > FLOW_MAX_DECLARED)
        return flow_refuse(scene, FLOW_ERROR_LIMIT,
                           "a prefab has at most %d values of state, and as many timer nodes",
                           FLOW_MAX_DECLARED);
    flow_arena *arena = &table->arena;
    table->columns = flow_arena_take(arena, all.columns, sizeof *table->columns);
    /* One more handler, with code 0, ends the last run of them. */
    table->handlers = flow_arena_take(arena, all.handlers + 1, sizeof *table->handlers);
    table->resumes = flow_arena_take(arena, all.resumes, sizeof *table->resumes);
    table->cancelled = flow_arena_take(arena, all.resumes, sizeof *table->cancelled);
    table->requests = flow_arena_take(arena, all.requests, sizeof *table->requests);
    table->nodes = flow_arena_take(arena, all.nodes, sizeof *table->nodes);
    table->effects = flow_arena_take(arena, all.effects, sizeof *table->effects);
    table->wide = flow_arena_take(arena, all.columns, sizeof *table->wide);
    table->context = flow_arena_take(arena, 1, sizeof *table->context);
    if (!flow_sparse_open(&scene->def.allocator, &table->column_of, sizeof(flow_property_column),
                          &(flow_property_column){0}) ||
        !table->columns || !table->handlers || !table->resumes || !table->cancelled ||
        !table->requests || !table->nodes || !table->effects || !table->wide || !table->context)
        return flow_refuse_memory(scene);
    table->context->world = &scene->world;
    table->context->attachment = table;
    table->columns[FLOW_COLUMN_ENTITY].size = sizeof(flow_entity);
    table->columns[FLOW_COLUMN_SPAWN_NUMBER].size = sizeof(uint64_t);
    table->columns[FLOW_COLUMN_STREAM].size = sizeof(uint32_t);
    table->column_count = FLOW_FIXED_COLUMNS;
    return FLOW_OK;
}

static flow_status apply_values(flow_scene *scene, flow_table *table) {
    for (size_t i = 0; i < table->def.property_count; i++) {
        const flow_field_def *value = &table->def.properties[i];
        flow_property property = flow_find_property(scene, value->name);
        bool variable = scene->properties.items[property].info.variable;
        if (value->foreign || (variable && !flow_column_of(table, property))) continue;
        uint32_t column = flow_add_property(scene, table, property, value->value);
        if (!column) return flow_refuse_memory(scene);
        for (uint32_t k = 0; k < flow_type_words(value->type); k++)
            table->columns[column + k].initial = value->value[k];
    }
    return FLOW_OK;
}

static uint64_t handler_key(const flow_handler *handler) {
    return (uint64_t)(handler->hearing != FLOW_HEARS_SELF) << 63 | (uint64_t)handler->code << 32 |
           handler->order;
}

static int compare_handlers(const void *a, const void *b) {
    return (handler_key(a) > handler_key(b)) - (handler_key(a) < handler_key(b));
}

flow_status flow_prepare_tracing(flow_scene *scene, flow_table *table, bool profile) {
    for (uint32_t i = 0; i < table->attachment_count; i++) {
        flow_attachment *attachment = &table->attachments[i];
        if (!attachment->graph) continue;
        FLOW_TRY(flow_graph_trace(attachment->graph, &scene->error));
        if (!profile || attachment->profile) continue;
        attachment->profile =
            flow_arena_take(&table->arena, attachment->graph->blob->traces.count, sizeof(uint64_t));
        if (!attachment->profile) return flow_refuse_memory(scene);
    }
    return FLOW_OK;
}

static flow_status lay_out(flow_scene *scene, flow_table *table) {
    FLOW_TRY(make_arrays(scene, table));
    for (uint32_t i = 0; i < table->attachment_count; i++) {
        flow_attachment *attachment = &table->attachments[i];
        flow_value on = flow_word_B(!table->def.behaviours[i].start_off);
        attachment->enabled_column = flow_add_column(
            table, flow_state_label(table, attachment->text, "switch", "enabled"), FLOW_BOOL, &on);
        if (!attachment->enabled_column) return flow_refuse_memory(scene);
        FLOW_TRY(within(scene,
                        attachment->graph ? flow_attach_graph(scene, attachment)
                                          : flow_attach_def(scene, attachment),
                        "behaviour", attachment->text));
        for (int phase = 0; phase < FLOW_PHASE_COUNT; phase++)
            table->ticks |= attachment->ticks[phase].present;
    }
    for (uint32_t i = 0; i < table->handler_count; i++) {
        flow_handler *handler = &table->handlers[i];
        handler->order = i;
        if (handler->code < FLOW_CODE_CHANGE) handler->code = flow_event_home(scene, handler->code);
    }
    qsort(table->handlers, table->handler_count, sizeof *table->handlers, compare_handlers);
    FLOW_TRY(apply_values(scene, table));
    if (!flow_reserve_routes(scene, table)) return flow_refuse_memory(scene);
    if (!flow_plan_layout(scene, table)) return flow_refuse_memory(scene);
    return scene->tracing || scene->profiling ? flow_prepare_tracing(scene, table, scene->profiling)
                                              : FLOW_OK;
}

flow_status flow_table_build(flow_scene *scene, const flow_prefab_def *def, flow_prefab prefab,
                             flow_prefab parent, flow_table **table) {
    flow_arena arena = {.allocator = scene->def.allocator};
    flow_table *made = *table = flow_arena_take(&arena, 1, sizeof *made);
    if (!made) return flow_refuse_memory(scene);
    *made = (flow_table){
        .prefab = prefab, .parent = parent, .name = def->name, .def = *def, .arena = arena};
    made->def.extends = NULL;
    flow_status status = declare_all(scene, made);
    if (status == FLOW_OK) status = lay_out(scene, made);
    if (status == FLOW_OK) return FLOW_OK;
    flow_table_free(scene, made);
    *table = NULL;
    return within(scene, status, "prefab", def->name);
}

void flow_table_free(flow_scene *scene, flow_table *table) {
    if (!table) return;
    flow_indexes_unlink(scene, table);
    flow_table_free_rows(scene, table);
    flow_sparse_free(&scene->def.allocator, &table->column_of, sizeof(flow_property_column));
    for (uint32_t i = 0; i < table->attachment_count; i++) {
        flow_drop_code(scene, &table->attachments[i]);
        flow_graph_free(table->attachments[i].graph);
    }
    flow_arena arena = table->arena;
    flow_arena_free(&arena);
}

/* ---- Defining -------------------------------------------------------------------------------- */

static flow_status check_def(flow_scene *scene, const flow_prefab_def *def) {
    if (scene->tables.count > FLOW_MAX_PREFABS)
        return flow_refuse(scene, FLOW_ERROR_LIMIT, "a scene holds at most %d prefabs",
                           FLOW_MAX_PREFABS);
    if (flow_find_prefab(scene, def->name))
        return flow_refuse(scene, FLOW_ERROR_CLASH, "it is defined already");
    if (def->extends && !flow_find_prefab(scene, def->extends))
        return flow_refuse(scene, FLOW_ERROR_UNKNOWN, "it extends \"%s\", which is not defined%s",
                           def->extends,
                           flow_name_hint(scene, FLOW_SPACE_PREFAB, def->extends).text);
    if ((def->property_count && !def->properties) || (def->behaviour_count && !def->behaviours))
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "a list has a count but no items");
    for (size_t i = 0; i < def->behaviour_count; i++)
        if (!behaviour_name(&def->behaviours[i]))
            return flow_refuse(scene, FLOW_ERROR_ARGUMENT,
                               "behaviour %u needs either a graph or a definition with a name",
                               (unsigned)i + 1);
    return FLOW_OK;
}

/* Puts what `def` inherits before its own values and behaviours, in lists from `arena`. */
static bool inherit(flow_prefab_def *def, const flow_prefab_def *parent, flow_arena *arena) {
    size_t inherited = parent->behaviour_count, count = inherited;
    flow_behaviour *behaviours =
        flow_arena_take(arena, inherited + def->behaviour_count, sizeof *behaviours);
    bool *replaced = flow_arena_take(arena, inherited, sizeof *replaced);
    flow_field_def *values =
        flow_arena_take(arena, parent->property_count + def->property_count, sizeof *values);
    if (!behaviours || !replaced || !values) return false;
    for (size_t i = 0; i < inherited; i++) behaviours[i] = parent->behaviours[i];
    for (size_t i = 0; i < def->behaviour_count; i++) {
        const char *name = behaviour_name(&def->behaviours[i]);
        size_t at = 0;
        while (at < inherited &&
               (replaced[at] || strcmp(behaviour_name(&parent->behaviours[at]), name) != 0))
            at++;
        if (at < inherited) replaced[at] = true;
        behaviours[at < inherited ? at : count++] = def->behaviours[i];
    }
    for (size_t i = 0; i < parent->property_count; i++) values[i] = parent->properties[i];
    for (size_t i = 0; i < def->property_count; i++)
        values[parent->property_count + i] = def->properties[i];
    *def = (flow_prefab_def){.name = def->name,
                             .properties = values,
                             .property_count = parent->property_count + def->property_count,
                             .behaviours = behaviours,
                             .behaviour_count = count};
    return true;
}

/* An inherited value may be for a variable that went with a replaced behaviour; its own may not. */
static flow_status check_variables(flow_scene *scene, const flow_table *table,
                                   const flow_prefab_def *def) {
    for (size_t i = 0; i < def->property_count; i++)
        if (!def->properties[i].foreign &&
            !flow_column_of(table, flow_find_property(scene, def->properties[i].name)))
            return flow_refuse(scene, FLOW_ERROR_UNKNOWN,
                               "prefab \"%s\": none of its behaviours has the variable \"%s\"",
                               def->name, def->properties[i].name);
    return FLOW_OK;
}

static bool take_latest_graphs(const flow_scene *scene, flow_prefab_def *def, flow_arena *arena) {
    flow_behaviour *behaviours = flow_arena_take(arena, def->behaviour_count, sizeof *behaviours);
    for (size_t i = 0; behaviours && i < def->behaviour_count; i++) {
        behaviours[i] = def->behaviours[i];
        if (behaviours[i].graph)
            behaviours[i].graph = flow_latest_graph(scene, behaviours[i].graph);
    }
    def->behaviours = behaviours;
    return behaviours;
}

static flow_status add_table(flow_scene *scene, const flow_prefab_def *def, flow_arena *arena) {
    flow_prefab_def whole = *def;
    flow_prefab parent = flow_find_prefab(scene, def->extends);
    flow_name name = 0;
    FLOW_TRY(flow_keep_text(scene, &whole.name, &name));
    if (!flow_reserve(&scene->def.allocator, &scene->tables, 1) ||
        !take_latest_graphs(scene, &whole, arena) ||
        (parent && !inherit(&whole, &scene->tables.items[parent]->def, arena)))
        return flow_refuse_memory(scene);
    flow_table *table = NULL;
    FLOW_TRY(flow_table_build(scene, &whole, scene->tables.count, parent, &table));
    flow_status status = check_variables(scene, table, def);
    if (status == FLOW_OK && !flow_set_number(scene, FLOW_SPACE_PREFAB, name, scene->tables.count))
        status = flow_refuse_memory(scene);
    if (status == FLOW_OK)
        flow_link_new(scene, table);
    else
        flow_table_free(scene, table);
    return status;
}

flow_status flow_define_prefab(flow_scene *scene, const flow_prefab_def *def, flow_prefab *prefab) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_define_prefab(scene, def, prefab));
    if (scene->busy) return flow_refuse_busy(scene, "define a prefab");
    if (!def || !def->name || !*def->name)
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "a prefab has no name");
    FLOW_TRY(within(scene, check_def(scene, def), "prefab", def->name));
    flow_mark mark = flow_declarations_mark(scene);
    flow_arena arena = {.allocator = scene->def.allocator};
    flow_status status = add_table(scene, def, &arena);
    flow_arena_free(&arena);
    if (status != FLOW_OK) flow_declarations_undo(scene, mark);
    if (status == FLOW_OK && prefab) *prefab = scene->tables.count - 1;
    return status;
}
