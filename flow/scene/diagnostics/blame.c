#include "scene/diagnostics/blame.h"

#include "scene/core/observer.h"
#include "scene/storage/table.h"

#include <stdio.h>

/* So that long names leave room for the cause. */
enum { LONGEST_PART = 180 };

/* The text, or as much of its end as fits, from the start of a character. */
static const char *shortened(const char *text) {
    size_t size = strlen(text);
    if (size > LONGEST_PART) text += size - LONGEST_PART;
    while ((*text & 0xC0) == 0x80) text++;
    return text;
}

flow_node_place flow_place_of_node(const flow_blob *blob, uint32_t node) {
    const flow_blob_node *known = flow_blob_node_at(blob, node);
    flow_node_place place;
    if (known)
        snprintf(place.text, sizeof place.text, "%s:%u: node \"%s\"",
                 shortened(flow_blob_text(blob, known->file)), (unsigned)known->line,
                 shortened(flow_blob_text(blob, known->id)));
    else
        snprintf(place.text, sizeof place.text, "behaviour \"%s\"",
                 shortened(flow_blob_text(blob, blob->name)));
    return place;
}

void flow_blame(flow_scene *scene, const flow_blob *blob, uint32_t node, flow_entity entity) {
    flow_error *failure = &scene->failure;
    if (failure->cause) return;
    char who[LONGEST_PART + 80] = "";
    flow_prefab prefab = flow_prefab_of(scene, entity);
    if (prefab)
        snprintf(who, sizeof who, ", entity %llu (%s#%llu)", (unsigned long long)entity,
                 shortened(scene->tables.items[prefab]->name),
                 (unsigned long long)flow_spawn_number(scene, entity));
    else if (entity)
        snprintf(who, sizeof who, ", entity %llu", (unsigned long long)entity);
    flow_node_place place = flow_place_of_node(blob, node);
    flow_error_set(failure, failure->status, "%s%s: %s", place.text, who, failure->message);
    failure->cause = (uint32_t)(strlen(place.text) + strlen(who) + strlen(": "));
    if (scene->observer) scene->observer->failed(scene, entity, failure->message);
}

bool flow_node_failed(const flow_context *context, uint32_t row, flow_status status) {
    flow_scene *scene = flow_scene_of(context);
    if (scene->failure.status != FLOW_OK) return false;
    flow_keep_error(scene, status);
    flow_blame(scene, context->blob, context->node, flow_self(context, row));
    return false;
}
