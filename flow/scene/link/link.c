#include "scene/link/link.h"

#include "scene/events/route.h"
#include "scene/link/bind_queries.h"
#include "scene/link/lists.h"
#include "scene/link/routes.h"
#include "scene/link/sites.h"
#include "scene/storage/layout.h"

static void link_graph(flow_scene *scene, flow_attachment *attachment) {
    const flow_blob *blob = attachment->graph->blob;
    attachment->context->scratch = scene->scratch;
    attachment->context->prefab = attachment->table->prefab;
    for (uint32_t i = 0; i < blob->remotes.count; i++) {
        const flow_property_entry *entry = &scene->properties.items[attachment->remotes[i]];
        for (size_t k = 0; k < flow_type_words(entry->info.type); k++)
            attachment->remote_cells[flow_blob_remotes(blob)[i].cell + k] =
                (flow_remote){entry->cells, k};
    }
}

static void list_table(flow_scene *scene, flow_table *table, bool in) {
    for (uint32_t i = 0; i < table->attachment_count; i++)
        flow_list_attachment(scene, &table->attachments[i], in);
    for (flow_handler *at = table->handlers; at < table->handlers + table->handler_count; at++) {
        if (at->hearing == FLOW_HEARS_SELF) continue;
        flow_subscribers *subscribers = flow_subscribers_of(scene, at->code);
        bool was_heard = flow_is_heard(subscribers);
        flow_list_subscriber(subscribers, at, in);
        if (was_heard != flow_is_heard(subscribers)) flow_hearers_changed(scene, at->code);
    }
}

static void link_table(flow_scene *scene, flow_table *table) {
    scene->tables.items[table->prefab] = table;
    for (uint32_t i = 0; i < table->attachment_count; i++)
        if (table->attachments[i].graph) link_graph(scene, &table->attachments[i]);
    flow_table_publish(scene, table);
    list_table(scene, table, true);
    flow_link_queries(scene, table);
    flow_choose_table_variants(scene, table);
}

void flow_link_new(flow_scene *scene, flow_table *table) {
    scene->tables.count++;
    link_table(scene, table);
}

flow_table *flow_link_instead(flow_scene *scene, flow_table *table) {
    flow_table *old = scene->tables.items[table->prefab];
    for (; scene->resolved_spawns; scene->resolved_spawns = scene->resolved_spawns->next_resolved)
        scene->resolved_spawns->table = NULL;
    list_table(scene, old, false);
    flow_table_withdraw(scene, old);
    link_table(scene, table);
    flow_route_handled(scene, old);
    return old;
}
