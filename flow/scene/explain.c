/* What runs a scene's graphs, and the plans that its loops and queries are using, for people. */
#include "scene/linker/explain.h"
#include "base/buffer.h"
#include "base/float_environment.h"
#include "scene/core/errors.h"
#include "scene/query/queries.h"

static const char *const choices[] = {
    [FLOW_NOT_ASKED] = "not asked yet, so no index is built for it",
    [FLOW_USES_GRID] = "grid",
    [FLOW_SCANS_SHAPELESS] = "scan, as it has no ball or box to look in",
    [FLOW_SCANS_FIXED] = "scan, as the scene is set to",
    [FLOW_SCANS_SMALL] = "scan, as the population is small",
    [FLOW_SCANS_SELDOM] = "scan, as it is asked too seldom between moves to pay for a grid",
    [FLOW_SCANS_MASSED] = "scan, as the population is massed within its reach",
    [FLOW_SCANS_EXPOSED] = "scan, as a running callback could move members unseen",
    [FLOW_SCANS_NO_MEMORY] = "scan, as there was no memory for a grid"};

static bool add_text(void *user, const void *bytes, size_t size) {
    flow_buffer_add(user, bytes, size);
    return true;
}

static void explain_search(const flow_scene *scene, const flow_bound_query *search,
                           flow_buffer *text) {
    flow_plan_choice choice = atomic_load(&search->choice);
    const flow_index *index = search->index;
    flow_buffer_print(text, "%s", choices[choice]);
    if (choice == FLOW_USES_GRID && index && index->linked) {
        const flow_grid *grid = &index->grid;
        uint32_t leaves = (grid->patch_count + grid->group_count) / 2;
        flow_buffer_print(text, " of %u members in %u %s", (unsigned)grid->sorted, (unsigned)leaves,
                          leaves == 1 ? "patch" : "patches");
        if (index->grouped)
            flow_buffer_print(text, ", grouped by %s",
                              scene->properties.items[index->subject.key].info.name);
        flow_buffer_print(text, "; sorts so far: %llu", (unsigned long long)index->sorts);
    }
    flow_buffer_print(text, "\n");
}

/* A node has a query in each variant and each copy of its routine. Those that have been asked are
 * shown, or else the first. */
static bool speaks_for_node(const flow_attachment *attachment, uint32_t index) {
    const flow_blob *blob = attachment->graph->blob;
    const flow_blob_query *queries = flow_blob_queries(blob);
    const flow_bound_query *searches = attachment->searches;
    if (atomic_load(&searches[index].choice) != FLOW_NOT_ASKED) return true;
    for (uint32_t i = 0; i < blob->queries.count; i++)
        if (queries[i].node == queries[index].node &&
            (i < index || atomic_load(&searches[i].choice) != FLOW_NOT_ASKED))
            return false;
    return true;
}

static void explain_graph(const flow_scene *scene, const flow_attachment *attachment,
                          flow_buffer *text) {
    const flow_blob *blob = attachment->graph->blob;
    flow_buffer_print(text, "prefab \"%s\": ", attachment->table->name);
    if (flow_graph_explain(attachment->graph, add_text, text, NULL) != FLOW_OK) text->failed = true;
    flow_explain_running_executor(scene, attachment, text);
    for (uint32_t i = 0; i < blob->queries.count; i++) {
        if (!speaks_for_node(attachment, i)) continue;
        flow_buffer_print(
            text, "  plan of \"%s\": ", flow_blob_text(blob, flow_blob_queries(blob)[i].node));
        explain_search(scene, &attachment->searches[i], text);
    }
}

flow_status flow_scene_explain(flow_scene *scene, flow_write_fn write, void *user) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_scene_explain(scene, write, user));
    if (scene->worker)
        return flow_refuse(scene, FLOW_ERROR_PHASE, "a parallel tick cannot explain the scene");
    if (!scene->busy && scene->has_new_code) scene->link_code(scene, 0);
    flow_buffer text = {.allocator = scene->def.allocator};
    for (uint32_t prefab = 1; prefab < scene->tables.count; prefab++) {
        const flow_table *table = scene->tables.items[prefab];
        for (uint32_t i = 0; i < table->attachment_count; i++)
            if (table->attachments[i].graph) explain_graph(scene, &table->attachments[i], &text);
    }
    for (uint32_t i = 0; i < scene->queries->searches.count; i++) {
        flow_buffer_print(&text, "plan of query %u: ", (unsigned)i + 1);
        explain_search(scene, &scene->queries->searches.items[i], &text);
    }
    return flow_buffer_finish(&text, write, user, &scene->error);
}
