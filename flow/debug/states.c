/* A machine keeps the bool "node.in[state]" for each state, and its other fields are its own. */
#include "debug/states.h"

#include "scene/storage/layout.h"

#include <stdio.h>
#include <string.h>

static const char STATE_MARK[] = ".in[";

static bool is_graph_named(const flow_attachment *attachment, const char *behaviour) {
    return attachment->graph && behaviour && !strcmp(attachment->text, behaviour);
}

/* Where the node's id ends in the field's name, if the field is a machine's state. */
static const char *state_mark(const flow_blob *blob, const flow_blob_field *field) {
    return field->role == FLOW_ROLE_STATE && field->type == FLOW_BOOL
               ? strstr(flow_blob_text(blob, field->name), STATE_MARK)
               : NULL;
}

static const flow_blob_field *find_field(const flow_blob *blob, const char *name) {
    for (uint32_t i = 0; i < blob->fields.count; i++) {
        const flow_blob_field *field = &flow_blob_fields(blob)[i];
        if (field->role == FLOW_ROLE_STATE && !strcmp(flow_blob_text(blob, field->name), name))
            return field;
    }
    return NULL;
}

flow_type flow_read_node_state(const flow_scene *scene, flow_entity entity, const char *behaviour,
                               const char *name, flow_value *value) {
    const char *dot = strrchr(name, '.');
    flow_prefab prefab = flow_prefab_of(scene, entity);
    if (!dot || !prefab) return 0;
    char state[512];
    snprintf(state, sizeof state, "%.*s%s%s]", (int)(dot - name), name, STATE_MARK, dot + 1);
    const flow_table *table = scene->tables.items[prefab];
    for (uint32_t i = 0; i < table->attachment_count; i++) {
        const flow_attachment *attachment = &table->attachments[i];
        if (!is_graph_named(attachment, behaviour)) continue;
        const flow_blob_field *field = find_field(attachment->graph->blob, name);
        if (!field) field = find_field(attachment->graph->blob, state);
        if (!field) return 0;
        for (uint32_t j = 0; j < flow_type_words((flow_type)field->type); j++)
            value[j] = flow_cell_load(table, attachment->cells[field->cell] + j,
                                      flow_locate(&scene->world, entity).row);
        return (flow_type)field->type;
    }
    return 0;
}

static bool is_of_machine(const flow_blob *blob, const char *name, size_t id_length) {
    for (uint32_t i = 0; i < blob->fields.count; i++) {
        const flow_blob_field *field = &flow_blob_fields(blob)[i];
        const char *other = flow_blob_text(blob, field->name);
        if (!strncmp(other, name, id_length) && state_mark(blob, field) == other + id_length)
            return true;
    }
    return false;
}

bool flow_is_bookkeeping(const flow_blob *blob, const flow_blob_field *field) {
    const char *name = flow_blob_text(blob, field->name), *dot = strrchr(name, '.');
    if (field->is_scratch) return true;
    if (state_mark(blob, field) || strstr(name, ".after[") || strstr(name, ".(")) return true;
    return dot && (!strcmp(dot, ".layout") || !strcmp(dot, ".moves")) &&
           is_of_machine(blob, name, (size_t)(dot - name));
}

static void write_state(flow_buffer *json, const flow_blob *blob, const flow_blob_field *field) {
    const char *name = flow_blob_text(blob, field->name), *mark = state_mark(blob, field),
               *state = mark + strlen(STATE_MARK);
    flow_buffer parts = {.allocator = json->allocator};
    flow_buffer_print(&parts, "%.*s%c%.*s", (int)(mark - name), name, 0, (int)strlen(state) - 1,
                      state);
    json->failed |= parts.failed;
    if (!parts.failed) {
        flow_json_text(json, "node", parts.bytes);
        flow_json_text(json, "state", parts.bytes + (mark - name) + 1);
    }
    flow_buffer_free(&parts);
}

static bool is_set(const flow_table *table, const flow_attachment *attachment,
                   const flow_blob_field *field, uint32_t row) {
    return flow_cell_load(table, attachment->cells[field->cell], row).boolean;
}

void flow_write_machines(flow_buffer *json, const flow_table *table, uint32_t row) {
    flow_json_open(json, "active", '[');
    for (uint32_t i = 0; i < table->attachment_count; i++) {
        const flow_attachment *attachment = &table->attachments[i];
        const flow_blob *blob = attachment->graph ? attachment->graph->blob : NULL;
        for (uint32_t j = 0; blob && j < blob->fields.count; j++) {
            const flow_blob_field *field = &flow_blob_fields(blob)[j];
            if (!state_mark(blob, field) || !is_set(table, attachment, field, row)) continue;
            flow_json_open(json, NULL, '{');
            flow_json_text(json, "behaviour", attachment->text);
            write_state(json, blob, field);
            flow_json_close(json, '}');
        }
    }
    flow_json_close(json, ']');
}

static void count_states(flow_buffer *json, const flow_table *table,
                         const flow_attachment *attachment) {
    const flow_blob *blob = attachment->graph->blob;
    for (uint32_t i = 0; i < blob->fields.count; i++) {
        const flow_blob_field *field = &flow_blob_fields(blob)[i];
        if (!state_mark(blob, field)) continue;
        uint32_t count = 0;
        for (uint32_t row = 0; row < table->count; row++)
            count += flow_row_lives(table, row) && is_set(table, attachment, field, row);
        if (!count) continue;
        flow_json_open(json, NULL, '{');
        write_state(json, blob, field);
        flow_json_number(json, "count", count);
        flow_json_close(json, '}');
    }
}

void flow_write_census(const flow_debugger *d, flow_buffer *json, const char *behaviour) {
    flow_json_open(json, "census", '[');
    for (uint32_t prefab = 1; prefab < d->scene->tables.count; prefab++) {
        const flow_table *table = d->scene->tables.items[prefab];
        for (uint32_t i = 0; i < table->attachment_count; i++)
            if (is_graph_named(&table->attachments[i], behaviour))
                count_states(json, table, &table->attachments[i]);
    }
    flow_json_close(json, ']');
}
