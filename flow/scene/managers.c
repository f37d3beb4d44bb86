/* Visiting and listing the entities that have a behaviour. */
#include "base/float_environment.h"
#include "scene/core/errors.h"
#include "scene/core/names.h"
#include "scene/diagnostics/unknown_names.h"
#include "scene/events/dispatch.h"
#include "scene/storage/layout.h"

/* With no attachment, every living row is a member. */
static bool is_member(const flow_table *table, const flow_attachment *attachment, uint32_t row) {
    return attachment ? flow_row_active(attachment, row) : flow_row_lives(table, row);
}

typedef struct visitor {
    flow_status (*visit)(flow_scene *scene, const flow_rows *rows, void *user);
    void *user;
    uint64_t newest;
} visitor;

static flow_status visit_table(flow_scene *scene, flow_table *table,
                               const flow_attachment *attachment, const visitor *guest) {
    FLOW_TRY(flow_make_columns(scene, table, FLOW_COLUMN_STREAM, 1));
    uint32_t limit = flow_rows_up_to(table, guest->newest);
    for (uint32_t first = 0, end; first < limit; first = end) {
        end = first + 1;
        if (!is_member(table, attachment, first)) continue;
        uint32_t stop = flow_block_end(table, first) < limit ? flow_block_end(table, first) : limit;
        if (table->living == table->count && !(attachment && attachment->switched)) end = stop;
        while (end < stop && is_member(table, attachment, end)) end++;
        flow_rows rows = flow_table_rows(table, first, end);
        /* A frozen scene spawns nothing, and may be one of several threads' copies. */
        if (!scene->frozen) flow_table_pin(table);
        flow_status status = guest->visit(scene, &rows, guest->user);
        if (!scene->frozen) flow_table_unpin(scene, table);
        if (status != FLOW_OK) return status;
    }
    return FLOW_OK;
}

static flow_status visit_all(flow_scene *scene, flow_name behaviour, visitor guest) {
    guest.newest = scene->spawn_count;
    if (behaviour) flow_check_behaviour_name(scene, NULL, behaviour);
    for (uint32_t i = 1; !behaviour && i < scene->tables.count; i++)
        FLOW_TRY(visit_table(scene, scene->tables.items[i], NULL, &guest));
    for (flow_attachment *at = flow_first_attachment(scene, behaviour); at; at = at->next_of_name)
        FLOW_TRY(visit_table(scene, at->table, at, &guest));
    return FLOW_OK;
}

flow_status flow_each(flow_scene *scene, flow_name behaviour,
                      flow_status (*visit)(flow_scene *scene, const flow_rows *rows, void *user),
                      void *user) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_each(scene, behaviour, visit, user));
    if (!visit) return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "there is no function to call");
    visitor guest = {.visit = visit, .user = user};
    if (scene->busy) return visit_all(scene, behaviour, guest);
    flow_enter(scene);
    flow_succeeded(scene, visit_all(scene, behaviour, guest));
    return flow_leave(scene);
}

size_t flow_list(const flow_scene *scene, flow_name behaviour, flow_prefab prefab,
                 flow_entity *entities, size_t capacity) {
    size_t count = 0;
    if (behaviour) flow_check_behaviour_name(scene, NULL, behaviour);
    for (uint32_t i = 1; i < scene->tables.count; i++) {
        const flow_table *table = scene->tables.items[i];
        const flow_attachment *attachment = flow_table_attachment(table, behaviour);
        if ((behaviour && !attachment) || !flow_table_is(scene, table, prefab)) continue;
        for (uint32_t row = 0; row < table->count; row++) {
            if (!is_member(table, attachment, row)) continue;
            if (count < capacity) entities[count] = flow_row_entity(table, row);
            count++;
        }
    }
    return count;
}
