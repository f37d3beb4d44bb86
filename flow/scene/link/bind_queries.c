#include "scene/link/bind_queries.h"

#include "abi/types.h"
#include "base/hash.h"
#include "blob/usage.h"
#include "scene/core/errors.h"
#include "scene/core/names.h"
#include "scene/link/routes.h"
#include "scene/link/sweeping.h"
#include "scene/query/queries.h"
#include "scene/storage/layout.h"

static flow_status find_property(flow_scene *scene, const char *name, flow_property *property,
                                 flow_type *type) {
    *property = flow_find_property(scene, name);
    if (!*property)
        return flow_refuse(scene, FLOW_ERROR_UNKNOWN, "query: no property is named \"%s\"", name);
    *type = scene->properties.items[*property].info.type;
    return FLOW_OK;
}

static flow_status refuse_type(flow_scene *scene, const char *name, flow_type type,
                               const char *rule) {
    return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "query: \"%s\" has type %s, but %s", name,
                       flow_type_text(type), rule);
}

static flow_status read_tests(flow_scene *scene, const flow_query_def *def,
                              flow_bound_query *search) {
    for (uint32_t i = 0; i < FLOW_MAX_TESTS; i++) {
        const char *name = def->tests[i].property;
        if (!name) continue;
        flow_test test = {.comparison = def->tests[i].comparison, .argument = i};
        flow_status status = find_property(scene, name, &test.property, &test.type);
        if (status != FLOW_OK) return status;
        if ((unsigned)test.comparison > FLOW_AT_LEAST)
            return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "query: no such comparison");
        if (!flow_type_is_testable(test.type))
            return refuse_type(scene, name, test.type, "a test compares one value");
        if (test.comparison >= FLOW_LESS && !flow_type_is_scalar(test.type))
            return refuse_type(scene, name, test.type, "only ints and numbers have an order");
        search->tests[search->test_count++] = test;
    }
    return FLOW_OK;
}

static flow_status read_properties(flow_scene *scene, const flow_query_def *def,
                                   flow_bound_query *search) {
    if (def->shape != FLOW_EVERYWHERE) {
        const char *name = def->position ? def->position : "position";
        flow_type type = FLOW_VEC3;
        flow_status status = find_property(scene, name, &search->subject.position, &type);
        if (status != FLOW_OK) return status;
        if (type != FLOW_VEC3) return refuse_type(scene, name, type, "a position is a vec3");
    }
    if (def->value) {
        flow_status status = find_property(scene, def->value, &search->value, &search->value_type);
        if (status != FLOW_OK) return status;
        if (!flow_type_adds(search->value_type))
            return refuse_type(scene, def->value, search->value_type,
                               "only ints, numbers and vec3s are aggregated");
    }
    return read_tests(scene, def, search);
}

static void watch_property(flow_scene *scene, flow_property property) {
    if (!property || scene->properties.items[property].indexed) return;
    flow_index_property(scene, property);
    uint32_t place = 0;
    for (flow_table *table; (table = flow_next_table_with(scene, property, &place));) {
        if (table->pins && !scene->frozen) table->exposed = true;
        for (uint32_t i = 0; i < table->attachment_count; i++)
            scene->queries->unreported_moves |=
                scene->busy && !scene->frozen && table->attachments[i].moves;
    }
}

/* Has the scene report changes to what the search's index is sorted by. */
static void watch(flow_scene *scene, const flow_bound_query *search) {
    if (search->shape == FLOW_EVERYWHERE || scene->def.plan == FLOW_PLAN_SCAN) return;
    watch_property(scene, search->subject.position);
    watch_property(scene, search->subject.key);
}

flow_status flow_define_query(flow_scene *scene, const flow_query_def *def, flow_query *query) {
    if (scene->worker)
        return flow_refuse(scene, FLOW_ERROR_PHASE, "a parallel tick cannot define a query");
    if (!def || !query || !def->prefab == !def->behaviour)
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "query: give a prefab or a behaviour");
    if ((unsigned)def->shape > FLOW_BOX)
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "query: no such shape");
    flow_bound_query search = {.shape = def->shape, .value_type = FLOW_NUMBER};
    const char *population = def->prefab ? def->prefab : def->behaviour;
    FLOW_TRY(flow_keep_text(scene, &population, &search.subject.population));
    search.subject.by_prefab = def->prefab != NULL;
    flow_status status = read_properties(scene, def, &search);
    if (status != FLOW_OK) return status;
    flow_search_settle(&search);
    FLOW_TRY(flow_sweep_search(scene, &search));
    if (scene->queries->searches.count == FLOW_MAX_DECLARED)
        return flow_refuse(scene, FLOW_ERROR_LIMIT, "a scene has at most %d queries",
                           FLOW_MAX_DECLARED);
    if (!flow_push(&scene->def.allocator, &scene->queries->searches, search))
        return flow_refuse_memory(scene);
    watch(scene, &search);
    *query = scene->queries->searches.count;
    return FLOW_OK;
}

void flow_settle_query_again(flow_scene *scene, flow_bound_query *search) {
    search->subject.key = 0;
    search->index = NULL;
    search->direct = false;
    flow_search_settle(search);
    watch(scene, search);
}

static void bind(flow_bound_query *search, const flow_attachment *attachment,
                 const flow_blob_query *query) {
    const flow_blob *blob = attachment->graph->blob;
    const flow_blob_remote *remotes = flow_blob_remotes(blob);
    search->subject.population = flow_name_hash(flow_blob_text(blob, query->population));
    search->subject.by_prefab = query->flags & FLOW_QUERY_PREFAB;
    search->shape = (flow_shape)query->shape;
    search->fold = (flow_fold)query->fold;
    search->flags = query->flags;
    search->value_type = FLOW_NUMBER;
    if (query->position != FLOW_NONE)
        search->subject.position = attachment->remotes[query->position];
    if (query->value != FLOW_NONE) {
        search->value = attachment->remotes[query->value];
        search->value_type = (flow_type)remotes[query->value].type;
    }
    search->test_count = query->test_count;
    for (uint32_t i = 0; i < query->test_count; i++) {
        uint32_t remote = query->tests[i].property;
        search->tests[i] = (flow_test){attachment->remotes[remote], (flow_type)remotes[remote].type,
                                       (flow_comparison)query->tests[i].comparison, i};
    }
    flow_search_settle(search);
}

void flow_link_queries(flow_scene *scene, const flow_table *table) {
    flow_indexes_unlink(scene, table);
    for (const flow_attachment *attachment = table->attachments;
         attachment < table->attachments + table->attachment_count; attachment++) {
        uint32_t count = attachment->graph ? attachment->graph->blob->queries.count : 0;
        for (uint32_t i = 0; i < count; i++) {
            const flow_bound_query *search = &attachment->searches[i];
            if (search->shape != FLOW_EVERYWHERE) watch_property(scene, search->subject.position);
            watch(scene, search);
        }
    }
}

bool flow_bind_queries(flow_attachment *attachment) {
    const flow_blob *blob = attachment->graph->blob;
    attachment->searches = flow_arena_take(&attachment->table->arena, blob->queries.count,
                                           sizeof *attachment->searches);
    if (!attachment->searches) return false;
    attachment->most_lists = flow_most_lists(blob);
    for (uint32_t i = 0; i < blob->queries.count; i++)
        bind(&attachment->searches[i], attachment, &flow_blob_queries(blob)[i]);
    return true;
}
