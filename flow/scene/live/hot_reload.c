/* Hot reload: each prefab that lists the old behaviour gets a new table, and its state is carried.
 */
#include "scene/live/hot_reload.h"

#include "base/float_environment.h"
#include "base/hash.h"
#include "scene/core/errors.h"
#include "scene/core/names.h"
#include "scene/core/records.h"
#include "scene/events/route.h"
#include "scene/link/successors.h"
#include "scene/live/lacks.h"
#include "scene/live/migrate.h"
#include "scene/storage/layout.h"
#include "scene/transactions/transactions.h"

#include <string.h>

typedef struct reload {
    flow_migration migration; /* first: see follow_reload() */
    const char *old_name, *new_name;
    flow_graph *old_graph, *new_graph; /* NULL unless a graph is replaced */
    const flow_behaviour_def *old_def, *new_def;
    bool failed; /* memory ran out */
} reload;

/* A behaviour may come back under another name, which its labels and variables then start with. */
static const char *renamed(reload *work, const char *text, char separator) {
    const char *old = work->old_name, *name = work->new_name;
    size_t size = strlen(old), name_size = strlen(name);
    if (strcmp(old, name) == 0 || strncmp(text, old, size) != 0 || text[size] != separator)
        return text;
    size_t rest = strlen(text + size) + 1;
    char *made = flow_arena_take(&work->migration.arena, name_size + rest, 1);
    work->failed |= !made;
    if (!made) return text;
    memcpy(made, name, name_size + 1);
    memcpy(made + name_size, text + size, rest);
    return made;
}

/* A table holds a copy of a definition. */
static bool is_copy(const flow_behaviour_def *copy, const flow_behaviour_def *def) {
    bool same = strcmp(copy->name, def->name) == 0 && copy->handler_count == def->handler_count &&
                copy->property_count == def->property_count &&
                copy->variable_count == def->variable_count;
    for (size_t i = 0; same && i < def->handler_count; i++)
        same = copy->handlers[i].run == def->handlers[i].run &&
               copy->handlers[i].user == def->handlers[i].user;
    for (int i = 0; same && i < FLOW_PHASE_COUNT; i++)
        same = copy->ticks[i].each == def->ticks[i].each &&
               copy->ticks[i].rows == def->ticks[i].rows &&
               copy->ticks[i].user == def->ticks[i].user;
    return same;
}

static bool is_leaving(const flow_attachment *attachment, const void *user) {
    const reload *work = user;
    if (attachment->graph) return flow_graph_is_copy(attachment->graph, work->old_graph);
    return work->old_def && is_copy(attachment->def, work->old_def);
}

static flow_status rebuild(reload *work, flow_table *old) {
    flow_prefab_def def = old->def;
    flow_arena *arena = &work->migration.arena;
    flow_behaviour *behaviours = flow_arena_take(arena, def.behaviour_count, sizeof *behaviours);
    flow_field_def *values = flow_arena_take(arena, def.property_count, sizeof *values);
    if (!behaviours || !values) return flow_refuse_memory(work->migration.scene);
    for (size_t i = 0; i < def.behaviour_count; i++) {
        behaviours[i] = def.behaviours[i];
        if (!is_leaving(&old->attachments[i], work)) continue;
        behaviours[i].graph = work->new_graph;
        behaviours[i].def = work->new_def;
    }
    for (size_t i = 0; i < def.property_count; i++) {
        values[i] = def.properties[i];
        values[i].name = renamed(work, values[i].name, '.');
    }
    def.behaviours = behaviours;
    def.properties = values;
    return flow_add_move(&work->migration, old, &def);
}

/* NULL when out of memory. */
static const void *packed_cells(reload *work, const flow_table *table, uint32_t column) {
    void *cells =
        flow_arena_take(&work->migration.arena, table->count, table->columns[column].size);
    work->failed |= !cells;
    if (cells) flow_cells_read(table, column, (flow_run){0, table->count}, cells);
    return cells;
}

static flow_status move_rows(reload *work, const flow_table *old, flow_table *table) {
    const flow_column *columns = old->columns;
    flow_old_column *sources =
        flow_arena_take(&work->migration.arena, old->column_count, sizeof *sources);
    if (!sources) return flow_refuse_memory(work->migration.scene);
    uint32_t count = 0;
    for (uint32_t i = FLOW_FIXED_COLUMNS; i < old->column_count; i++) {
        if (!columns[i].type || columns[i].scratch) continue;
        flow_old_column *source = &sources[count++];
        source->name = renamed(work, columns[i].name, ':');
        source->type = (flow_type)columns[i].type;
        source->property = columns[i].property;
        for (uint32_t k = 0; k < flow_type_words(source->type); k++)
            source->data[k] = packed_cells(work, old, i + k);
    }
    const void *fixed[FLOW_FIXED_COLUMNS];
    for (uint32_t i = 0; i < FLOW_FIXED_COLUMNS; i++) fixed[i] = packed_cells(work, old, i);
    if (work->failed) return flow_refuse_memory(work->migration.scene);
    FLOW_TRY(flow_migrate_rows(&work->migration, table, old->count, fixed));
    old->move->columns = sources;
    old->move->column_count = count;
    return flow_migrate_columns(&work->migration, table, sources, count);
}

/* A listener hears a variable by its name. */
static void note_deaf_listeners(flow_migration *migration, const flow_move *move) {
    for (uint32_t i = 0; i < move->column_count; i++) {
        const flow_old_column *column = &move->columns[i];
        const flow_property_entry *entry = &migration->scene->properties.items[column->property];
        if (column->successor && entry->subscribers.listeners.count &&
            !flow_column_of(move->table, column->property))
            flow_note_dropped(migration, "listeners of \"%s\"", entry->info.name);
    }
}

static flow_status move_kinds(reload *work, const flow_table *old, flow_move *move) {
    flow_arena *arena = &work->migration.arena;
    flow_passage *resumes = flow_arena_take(arena, old->resume_count, sizeof *resumes);
    flow_passage *requests = flow_arena_take(arena, old->request_count, sizeof *requests);
    if (!resumes || !requests) return flow_refuse_memory(work->migration.scene);
    for (uint32_t i = 0; i < old->resume_count; i++)
        resumes[i] = (flow_passage){.name = renamed(work, old->resumes[i].name, ':'),
                                    .pins = old->resumes[i].args,
                                    .words = flow_pins_words(old->resumes[i].args)};
    for (uint32_t i = 0; i < old->request_count; i++)
        requests[i] = (flow_passage){.name = renamed(work, old->requests[i].name, ':'),
                                     .shape = old->requests[i].shape,
                                     .words = old->requests[i].words};
    move->resumes = (flow_passages){resumes, old->resume_count};
    move->requests = (flow_passages){requests, old->request_count};
    return flow_match_move(&work->migration, move);
}

static flow_status match_periods(reload *work) {
    flow_migration *migration = &work->migration;
    const flow_allocator *allocator = &migration->scene->def.allocator;
    flow_name old = flow_name_hash(work->old_name), name = flow_name_hash(work->new_name);
    bool room = true;
    for (const flow_move *move = migration->moves; room && move; move = move->next)
        room = flow_list_origins(allocator, flow_table_attachment(move->old, old),
                                 &migration->periods.before);
    for (const flow_move *move = migration->moves; room && move; move = move->next)
        room = flow_add_edited_periods(allocator, &migration->periods,
                                       flow_table_attachment(move->table, name), old);
    return room && flow_compare_periods(allocator, &migration->periods)
               ? FLOW_OK
               : flow_refuse_memory(migration->scene);
}

static flow_status move_timer(void *migration, const flow_timer *timer) {
    return flow_migrate_timer(migration, timer, timer->args, flow_timer_repetition(timer));
}

static flow_status move_records(flow_migration *migration, const flow_records *old,
                                flow_records *records) {
    for (uint32_t at = 0; at < old->count; at += 2 + old->items[at].head.words)
        FLOW_TRY(flow_migrate_record(migration, records, old->items[at], old->items[at + 1].entity,
                                     old->items + at + 2));
    return FLOW_OK;
}

static flow_attachment *namesakes(const flow_scene *scene, const flow_graph *graph) {
    return flow_first_attachment(scene, flow_name_hash(flow_graph_name(graph)));
}

static bool runs_graph(const flow_scene *scene, const flow_graph *graph) {
    for (const flow_attachment *at = namesakes(scene, graph); at; at = at->next_of_name)
        if (flow_graph_is_copy(at->graph, graph)) return true;
    return false;
}

static flow_status move_timers_and_records(flow_migration *migration) {
    flow_scene *scene = migration->scene;
    FLOW_TRY(flow_each_timer(scene, move_timer, migration));
    FLOW_TRY(move_records(migration, &scene->queue, &migration->queue));
    FLOW_TRY(move_records(migration, &scene->posted, &migration->posted));
    return move_records(migration, &scene->requests, &migration->requests);
}

static flow_status move_table(reload *work, flow_table *old) {
    FLOW_TRY(rebuild(work, old));
    FLOW_TRY(move_rows(work, old, old->move->table));
    FLOW_TRY(move_kinds(work, old, old->move));
    note_deaf_listeners(&work->migration, old->move);
    if (old->count && old->resume_count) work->migration.keeps_records = false;
    return FLOW_OK;
}

static flow_status move_rest(reload *work) {
    flow_migration *migration = &work->migration;
    if (migration->periods.before.count) migration->keeps_records = false;
    if (!migration->keeps_records) FLOW_TRY(move_timers_and_records(migration));
    if (work->failed || !flow_reserve_successor(migration->scene))
        return flow_refuse_memory(migration->scene);
    return flow_check_notes(migration);
}

static flow_status move_all(reload *work) {
    flow_migration *migration = &work->migration;
    if (work->old_graph) FLOW_TRY(flow_note_former_nodes(migration, work->old_graph->blob));
    for (const flow_attachment *at =
             flow_first_attachment(migration->scene, flow_name_hash(work->old_name));
         at; at = at->next_of_name)
        if (is_leaving(at, work)) FLOW_TRY(move_table(work, at->table));
    if (work->old_graph) FLOW_TRY(match_periods(work));
    return move_rest(work);
}

static void follow_reload(flow_migration *migration) {
    const reload *work = (const reload *)migration;
    flow_redirect_host(migration->scene, flow_name_hash(work->old_name),
                       flow_name_hash(work->new_name));
    if (work->old_graph) flow_set_successor(migration->scene, work->old_graph, work->new_graph);
}

static void start(reload *work, flow_scene *scene) {
    flow_migration_start(&work->migration, scene);
    work->migration.committed = follow_reload;
    work->migration.keeps_records = true;
}

flow_status flow_reload(flow_scene *scene, flow_graph *old_graph, flow_graph *new_graph,
                        flow_dropped_fn dropped, void *user) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_reload(scene, old_graph, new_graph, dropped, user));
    if (scene->busy) return flow_refuse_busy(scene, "reload a graph");
    if (!old_graph || !new_graph)
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "a reload needs an old and a new graph");
    /* Each copy of a file may have a watcher, and the first to poll has replaced them all. */
    flow_graph *latest = flow_latest_graph(scene, old_graph);
    if (flow_graph_is_copy(latest, old_graph) ||
        (old_graph->file && old_graph->file == new_graph->file && !runs_graph(scene, old_graph)))
        old_graph = latest;
    if (!runs_graph(scene, old_graph))
        return flow_refuse(scene, FLOW_ERROR_UNKNOWN,
                           "no prefab of this scene runs that version of the graph \"%s\"",
                           flow_graph_name(old_graph));
    reload work = {.old_name = flow_graph_name(old_graph),
                   .new_name = flow_graph_name(new_graph),
                   .old_graph = old_graph,
                   .new_graph = new_graph};
    start(&work, scene);
    scene->leaving = old_graph;
    flow_status status = move_all(&work);
    scene->leaving = NULL;
    flow_migration_finish(&work.migration, status, dropped, user);
    return status;
}

flow_status flow_follow_edit(flow_scene *scene, flow_graph *graph, flow_graph *edited,
                             flow_dropped_fn dropped, void *user) {
    graph = flow_latest_graph(scene, graph);
    if (runs_graph(scene, graph)) return flow_reload(scene, graph, edited, dropped, user);
    if (!flow_reserve_successor(scene)) return flow_refuse_memory(scene);
    flow_set_successor(scene, graph, edited);
    return FLOW_OK;
}

/* ---- Behaviours in C ------------------------------------------------------------------------- */

/* Declares anew each variable that changes its type, if nothing else relies on the old one. */
static flow_status retype_variables(reload *work) {
    flow_scene *scene = work->migration.scene;
    const flow_behaviour_def *def = work->new_def;
    for (size_t i = 0; def->variables && i < def->variable_count; i++) {
        flow_field_def field = def->variables[i];
        flow_buffer name = {.allocator = scene->def.allocator};
        flow_buffer_print(&name, "%s.%s", def->name, field.name ? field.name : "");
        bool failed = name.failed;
        flow_property known = failed ? 0 : flow_find_property(scene, name.bytes);
        flow_buffer_free(&name);
        if (failed) return flow_refuse_memory(scene);
        flow_property_info info = scene->properties.items[known].info;
        if (!known || info.type == field.type || !flow_type_text(field.type) ||
            flow_host_holds_type(scene, known, field.type) ||
            flow_other_declarer(scene, known, is_leaving, work) ||
            (field.guessed && flow_convert(field.value, field.type, info.type)))
            continue;
        FLOW_TRY(flow_add_declaration(scene, info.name, field.type, &known));
    }
    return FLOW_OK;
}

flow_status flow_reload_def(flow_scene *scene, const flow_behaviour_def *old_def,
                            const flow_behaviour_def *new_def, flow_dropped_fn dropped,
                            void *user) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_reload_def(scene, old_def, new_def, dropped, user));
    if (scene->busy) return flow_refuse_busy(scene, "reload a behaviour");
    if (!old_def || !new_def || !old_def->name || !new_def->name || !*new_def->name)
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT,
                           "a reload needs an old and a new behaviour, each with a name");
    reload work = {.old_name = old_def->name,
                   .new_name = new_def->name,
                   .old_def = old_def,
                   .new_def = new_def};
    const flow_attachment *at = flow_first_attachment(scene, flow_name_hash(old_def->name));
    while (at && !is_leaving(at, &work)) at = at->next_of_name;
    if (!at)
        return flow_refuse(scene, FLOW_ERROR_UNKNOWN,
                           "no prefab of this scene runs that version of the behaviour \"%s\"",
                           old_def->name);
    start(&work, scene);
    flow_status status = retype_variables(&work);
    if (status == FLOW_OK) status = move_all(&work);
    flow_migration_finish(&work.migration, status, dropped, user);
    return status;
}

/* ---- From a guessed number to an int --------------------------------------------------------- */

static bool may_be_int(const flow_field_def *fields, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++) {
        flow_field_def field = fields[i];
        if (strcmp(field.name, name) == 0 &&
            !(field.guessed && flow_convert(field.value, field.type, FLOW_INT)))
            return false;
    }
    return true;
}

static bool only_guesses(const flow_attachment *attachment, const void *name) {
    const flow_behaviour_def *def = attachment->def;
    size_t size = strlen(attachment->text);
    const char *rest = strncmp(name, attachment->text, size) == 0 ? (const char *)name + size : "";
    return def && may_be_int(def->properties, def->property_count, name) &&
           (*rest != '.' || may_be_int(def->variables, def->variable_count, rest + 1));
}

static bool has_queued_change(const flow_scene *scene, flow_property property) {
    const flow_records *queue = &scene->queue;
    for (uint32_t at = 0; at < queue->count; at += 2 + queue->items[at].head.words)
        if (queue->items[at].head.event == FLOW_CODE_CHANGE + property) return true;
    return false;
}

/* A behaviour may also hear the changes of a property that its prefab lacks. */
static bool relies_on(const flow_table *table, flow_property property) {
    for (uint32_t i = 0; i < table->handler_count; i++)
        if (table->handlers[i].code == FLOW_CODE_CHANGE + property) return true;
    return flow_column_of(table, property);
}

static flow_status narrow(reload *work, flow_property property) {
    flow_scene *scene = work->migration.scene;
    const char *name = scene->properties.items[property].info.name;
    bool guessed = !flow_other_declarer(scene, property, only_guesses, name);
    for (uint32_t prefab = 1; guessed && prefab < scene->tables.count; prefab++) {
        const flow_prefab_def *def = &scene->tables.items[prefab]->def;
        guessed = may_be_int(def->properties, def->property_count, name);
    }
    if (!guessed)
        return flow_refuse(scene, FLOW_ERROR_CLASH, "it is declared so, or starts with a fraction");
    if (flow_host_holds_type(scene, property, FLOW_INT) || has_queued_change(scene, property))
        return flow_refuse(scene, FLOW_ERROR_CLASH,
                           "a listener, query or transaction has taken it as one; define this "
                           "prefab before that");
    flow_property narrowed = 0;
    FLOW_TRY(flow_add_declaration(scene, name, FLOW_INT, &narrowed));
    for (uint32_t prefab = 1; prefab < scene->tables.count; prefab++) {
        flow_table *old = scene->tables.items[prefab];
        if (relies_on(old, property)) FLOW_TRY(move_table(work, old));
    }
    if (work->migration.dropped.size)
        return flow_refuse(scene, FLOW_ERROR_CLASH, "an entity holds a value that is no int");
    return move_rest(work);
}

flow_status flow_narrow_property(flow_scene *scene, flow_property property) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_narrow_property(scene, property));
    if (scene->busy) return flow_refuse_busy(scene, "change a property's type");
    const flow_property_info *info = flow_describe_property(scene, property);
    if (!info || info->type != FLOW_NUMBER || flow_find_property(scene, info->name) != property)
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "property %u is not a number", property);
    reload work = {.old_name = "", .new_name = ""};
    start(&work, scene);
    flow_status status = narrow(&work, property);
    flow_migration_finish(&work.migration, status, NULL, NULL);
    return status;
}
