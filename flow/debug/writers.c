#include "debug/writers.h"

#include "base/hash.h"
#include "debug/breakpoints.h"
#include "debug/counts.h"
#include "debug/log.h"
#include "scene/core/records.h"
#include "scene/storage/layout.h"
#include "scene/transactions/transactions.h"

static flow_written *written_of(flow_debugger *d, flow_property property) {
    uint64_t place = flow_map_get(&d->written_places, property);
    if (place) return &d->written.items[place - 1];
    const char *name = flow_debugger_text(d, flow_describe_property(d->scene, property)->name);
    while (place < d->written.count && d->written.items[place].name != name) place++;
    if (place == d->written.count &&
        !flow_push(&d->allocator, &d->written, (flow_written){.name = name}))
        return NULL;
    flow_map_set(&d->allocator, &d->written_places, property, place + 1);
    return &d->written.items[place];
}

static flow_noted_write *room_for(flow_debugger *d, flow_entity entity, flow_property property) {
    flow_written *written = written_of(d, property);
    uint32_t slot = (uint32_t)entity;
    if (written && slot >= written->writes.count) {
        uint32_t more = slot + 1 - written->writes.count;
        if (!flow_reserve(&d->allocator, &written->writes, more)) return NULL;
        memset(written->writes.items + written->writes.count, 0, more * sizeof(flow_noted_write));
        written->writes.count += more;
    }
    return written ? &written->writes.items[slot] : NULL;
}

static uint32_t digest_of(const flow_scene *scene, flow_property property,
                          const flow_value *value) {
    uint64_t digest = 0;
    for (uint32_t i = 0; i < flow_type_words(scene->properties.items[property].info.type); i++)
        digest = flow_mix(digest + value[i].bits);
    return (uint32_t)digest;
}

static void note(flow_debugger *d, const flow_node_name *name, flow_entity self, flow_entity entity,
                 flow_property property) {
    flow_value value[FLOW_MAX_VALUE_WORDS];
    flow_noted_write *write = flow_get(d->scene, entity, property, value) == FLOW_OK
                                  ? room_for(d, entity, property)
                                  : NULL;
    if (!write) return;
    uint64_t owner = flow_spawn_number(d->scene, entity);
    *write = (flow_noted_write){owner,
                                name,
                                self == entity ? owner : flow_spawn_number(d->scene, self),
                                d->frame,
                                digest_of(d->scene, property, value),
                                write->owner == owner ? write->unheard : 0};
    if (!d->breakpoints.count || !name) return;
    write->unheard += flow_is_watched(d, property);
    flow_reach_write(d, name, self, entity, property, value);
}

/* A stripped blob does not know its nodes. */
static const flow_node_name *calling_node(flow_debugger *d, const flow_context *context) {
    const flow_counted_graph *counted = flow_counted_graph_of(d, context->attachment);
    if (counted && context->node - 1 < context->blob->nodes.count)
        return counted->names[context->node - 1];
    return flow_node_name_of(d, ((const flow_attachment *)context->attachment)->text, "");
}

static bool changed(flow_context *context, uint32_t row, uint32_t index, flow_value *values,
                    uint32_t count) {
    flow_debugger *d = flow_debugger_of(flow_scene_of(context));
    const flow_attachment *attachment = context->attachment;
    bool done = d->scene->services->run[FLOW_SERVICE_CHANGED](context, row, index, values, count);
    uint32_t column = attachment->cells[flow_blob_fields(context->blob)[index].cell];
    flow_entity self = flow_self(context, row);
    note(d, calling_node(d, context), self, self, attachment->table->columns[column].property);
    return done;
}

/* A service that writes one property of the entity in its first value. Each edit of a list gives it
 * another handle. */
static bool write_through(unsigned service, flow_context *context, uint32_t row, uint32_t index,
                          flow_value *values, uint32_t count) {
    flow_debugger *d = flow_debugger_of(flow_scene_of(context));
    flow_entity entity = values[0].entity;
    flow_property property = ((const flow_attachment *)context->attachment)->remotes[index];
    flow_value before[FLOW_MAX_VALUE_WORDS], after[FLOW_MAX_VALUE_WORDS];
    bool has = flow_prefab_has(d->scene, flow_prefab_of(d->scene, entity), property) &&
               flow_get(d->scene, entity, property, before) == FLOW_OK;
    bool done = d->scene->services->run[service](context, row, index, values, count);
    if (has && flow_get(d->scene, entity, property, after) == FLOW_OK &&
        digest_of(d->scene, property, before) != digest_of(d->scene, property, after))
        note(d, calling_node(d, context), flow_self(context, row), entity, property);
    return done;
}

#define WRITING_SERVICES(X) X(SET) X(APPEND) X(INSERT) X(SET_ITEM) X(REMOVE) X(SORT) X(SHUFFLE)
#define WRAP(code)                                                                                 \
    static bool write_##code(flow_context *context, uint32_t row, uint32_t index,                  \
                             flow_value *values, uint32_t count) {                                 \
        return write_through(FLOW_SERVICE_##code, context, row, index, values, count);             \
    }
WRITING_SERVICES(WRAP)

void flow_wrap_services(flow_debugger *d) {
    d->services = *d->scene->services;
    d->services.run[FLOW_SERVICE_CHANGED] = changed;
#define STAND_IN(code) d->services.run[FLOW_SERVICE_##code] = write_##code;
    WRITING_SERVICES(STAND_IN)
}

void flow_give_services(flow_scene *scene, const flow_services *services) {
    for (uint32_t prefab = 1; prefab < scene->tables.count; prefab++) {
        const flow_table *table = scene->tables.items[prefab];
        for (uint32_t i = 0; i < table->attachment_count; i++)
            if (table->attachments[i].context) table->attachments[i].context->services = services;
    }
}

void flow_note_commit(flow_scene *scene, const flow_value *record, const flow_table *table,
                      uint32_t column, uint32_t row) {
    if (record->head.event >= FLOW_CODE_TRANSACTION) return;
    flow_debugger *d = flow_debugger_of(scene);
    const flow_table *requester = scene->tables.items[flow_prefab_of(scene, record[1].entity)];
    uint32_t index = record->head.event & FLOW_CODE_INDEX;
    if (index >= requester->request_count) return;
    const flow_attachment *attachment = requester->requests[index].attachment;
    const flow_blob *blob = attachment->graph->blob;
    const char *node =
        flow_blob_text(blob, flow_blob_requests(blob)[index - attachment->first_request].node);
    note(d, flow_node_name_of(d, attachment->text, node), record[1].entity,
         flow_row_entity(table, row), table->columns[column].property);
}

void flow_note_set(flow_debugger *d, flow_entity entity, flow_property property) {
    note(d, NULL, 0, entity, property);
}

flow_noted_write *flow_last_write(flow_debugger *d, flow_entity entity, flow_property property) {
    flow_written *written = written_of(d, property);
    flow_noted_write *write = written && (uint32_t)entity < written->writes.count
                                  ? &written->writes.items[(uint32_t)entity]
                                  : NULL;
    return write && write->owner == flow_spawn_number(d->scene, entity) ? write : NULL;
}

/* With no game, the last write that was noted is the last. */
void flow_write_writer(flow_debugger *d, flow_buffer *json, flow_entity entity,
                       flow_property property, const flow_value *value) {
    const flow_noted_write *write = flow_last_write(d, entity, property);
    if (!write) return;
    bool stands = d->player || write->digest == digest_of(d->scene, property, value);
    flow_json_open(json, "writer", '{');
    if (stands) flow_json_number(json, "frame", (double)write->frame);
    if (stands && write->name) {
        flow_json_text(json, "behaviour", write->name->behaviour);
        flow_json_text(json, "node", write->name->node);
        flow_json_number(json, "entity", (double)write->entity);
    }
    flow_json_close(json, '}');
}

void flow_save_writers(const flow_debugger *d, flow_buffer *bytes) {
    flow_buffer_add(bytes, &d->written.count, sizeof(uint32_t));
    for (uint32_t i = 0; i < d->written.count; i++) {
        const flow_written *written = &d->written.items[i];
        flow_buffer_add(bytes, &written->writes.count, sizeof(uint32_t));
        flow_buffer_add(bytes, written->writes.items,
                        written->writes.count * sizeof(flow_noted_write));
    }
}

/* The lists never give memory back, so what they held fits them still. */
const char *flow_restore_writers(flow_debugger *d, const char *bytes) {
    uint32_t count;
    memcpy(&count, bytes, sizeof count);
    bytes += sizeof count;
    for (uint32_t i = 0; i < d->written.count; i++) {
        flow_written *written = &d->written.items[i];
        written->writes.count = 0;
        if (i >= count) continue;
        memcpy(&written->writes.count, bytes, sizeof(uint32_t));
        size_t size = written->writes.count * sizeof(flow_noted_write);
        if (size) memcpy(written->writes.items, bytes + sizeof(uint32_t), size);
        bytes += sizeof(uint32_t) + size;
    }
    return bytes;
}

void flow_writers_free(flow_debugger *d) {
    for (uint32_t i = 0; i < d->written.count; i++)
        flow_array_free(&d->allocator, &d->written.items[i].writes);
    flow_array_free(&d->allocator, &d->written);
    flow_map_free(&d->allocator, &d->written_places);
}
