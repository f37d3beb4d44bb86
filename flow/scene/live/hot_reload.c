/* Hot reload: each prefab that lists the old graph gets a new table, and its state is carried. */
#include "scene/live/hot_reload.h"

#include "base/float_environment.h"
#include "scene/core/errors.h"
#include "scene/events/route.h"
#include "scene/link/prefab.h"
#include "scene/live/migrate.h"
#include "scene/storage/layout.h"
#include "scene/transactions/transactions.h"

#include <string.h>

typedef struct reload {
    flow_migration migration;
    flow_graph *old_graph, *new_graph;
    bool failed; /* a name could not be made */
} reload;

/* A graph may come back under another name, which its labels and variables then start with. */
static const char *renamed(reload *work, const char *text, char separator) {
    const char *old = flow_graph_name(work->old_graph), *name = flow_graph_name(work->new_graph);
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

static flow_status rebuild(reload *work, const flow_table *old, flow_table **table) {
    flow_prefab_def def = old->def;
    flow_arena *arena = &work->migration.arena;
    flow_behaviour *behaviours = flow_arena_take(arena, def.behaviour_count, sizeof *behaviours);
    flow_field_def *values = flow_arena_take(arena, def.property_count, sizeof *values);
    if (!behaviours || !values) return flow_refuse_memory(work->migration.scene);
    for (size_t i = 0; i < def.behaviour_count; i++) {
        behaviours[i] = def.behaviours[i];
        if (behaviours[i].graph == work->old_graph) behaviours[i].graph = work->new_graph;
    }
    for (size_t i = 0; i < def.property_count; i++) {
        values[i] = def.properties[i];
        values[i].name = renamed(work, values[i].name, '.');
    }
    def.behaviours = behaviours;
    def.properties = values;
    return flow_table_build(work->migration.scene, &def, old->prefab, old->parent, table);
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
        if (!columns[i].type) continue;
        flow_old_column *source = &sources[count++];
        source->name = renamed(work, columns[i].name, ':');
        source->type = (flow_type)columns[i].type;
        for (uint32_t k = 0; k < flow_type_words(source->type); k++)
            source->data[k] = packed_cells(work, old, i + k);
    }
    const void *fixed[FLOW_FIXED_COLUMNS];
    for (uint32_t i = 0; i < FLOW_FIXED_COLUMNS; i++) fixed[i] = packed_cells(work, old, i);
    if (work->failed) return flow_refuse_memory(work->migration.scene);
    FLOW_TRY(flow_migrate_rows(&work->migration, table, old->count, fixed));
    return flow_migrate_columns(&work->migration, table, sources, count);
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

static flow_status move_timer(void *migration, const flow_timer *timer) {
    return flow_migrate_timer(migration, timer, timer->args, flow_timer_period(timer));
}

static flow_status move_records(flow_migration *migration, const flow_records *old,
                                flow_records *records) {
    for (uint32_t at = 0; at < old->count; at += 2 + old->items[at].head.words)
        FLOW_TRY(flow_migrate_record(migration, records, old->items[at], old->items[at + 1].entity,
                                     old->items + at + 2));
    return FLOW_OK;
}

static bool lists(const flow_table *table, const flow_graph *graph) {
    for (uint32_t i = 0; i < table->attachment_count; i++)
        if (table->attachments[i].graph == graph) return true;
    return false;
}

bool flow_runs_graph(const flow_scene *scene, const flow_graph *graph) {
    for (uint32_t prefab = 1; prefab < scene->tables.count; prefab++)
        if (lists(scene->tables.items[prefab], graph)) return true;
    return false;
}

static flow_status move_all(reload *work) {
    flow_migration *migration = &work->migration;
    flow_scene *scene = migration->scene;
    for (uint32_t prefab = 1; prefab < scene->tables.count; prefab++) {
        const flow_table *old = scene->tables.items[prefab];
        flow_move *move = &migration->moves[prefab];
        if (!lists(old, work->old_graph)) continue;
        FLOW_TRY(rebuild(work, old, &move->table));
        FLOW_TRY(move_rows(work, old, move->table));
        FLOW_TRY(move_kinds(work, old, move));
    }
    FLOW_TRY(flow_each_timer(scene, move_timer, migration));
    FLOW_TRY(move_records(migration, &scene->queue, &migration->queue));
    FLOW_TRY(move_records(migration, &scene->posted, &migration->posted));
    FLOW_TRY(move_records(migration, &scene->requests, &migration->requests));
    return work->failed ? flow_refuse_memory(scene) : flow_check_notes(migration);
}

flow_status flow_reload(flow_scene *scene, flow_graph *old_graph, flow_graph *new_graph,
                        flow_dropped_fn dropped, void *user) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_reload(scene, old_graph, new_graph, dropped, user));
    if (scene->busy) return flow_refuse_busy(scene, "reload a graph");
    if (!old_graph || !new_graph)
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "a reload needs an old and a new graph");
    if (!flow_runs_graph(scene, old_graph))
        return flow_refuse(scene, FLOW_ERROR_UNKNOWN,
                           "no prefab of this scene runs that version of the graph \"%s\"",
                           flow_graph_name(old_graph));
    reload work = {.old_graph = old_graph, .new_graph = new_graph};
    flow_status status = flow_migration_start(&work.migration, scene);
    scene->leaving = old_graph;
    if (status == FLOW_OK) status = move_all(&work);
    scene->leaving = NULL;
    flow_migration_finish(&work.migration, status, dropped, user);
    return status;
}
