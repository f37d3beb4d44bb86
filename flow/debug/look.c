#include "debug/look.h"

#include "debug/counts.h"
#include "debug/log.h"
#include "debug/states.h"
#include "debug/values.h"
#include "debug/writers.h"
#include "scene/events/route.h"
#include "scene/storage/layout.h"
#include "scene/timers/timers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_ENTITIES = 200, MOST_TIMERS = 200 };

/* ---- One entity ----------------------------------------------------------------------------- */

typedef struct inspection {
    flow_debugger *d;
    flow_buffer *json;
    flow_entity entity;
    const flow_table *table;
    uint32_t row, timers;
} inspection;

static void write_field(const inspection *in, const char *kind, const char *behaviour,
                        const char *name, uint32_t column) {
    const flow_column *at = &in->table->columns[column];
    flow_value value[FLOW_MAX_VALUE_WORDS];
    for (uint32_t i = 0; i < flow_type_words((flow_type)at->type); i++)
        value[i] = flow_cell_load(in->table, column + i, in->row);
    flow_json_open(in->json, NULL, '{');
    flow_json_text(in->json, "kind", kind);
    flow_json_text(in->json, "behaviour", behaviour);
    flow_json_text(in->json, "name", name);
    flow_write_value(in->d->scene, in->json, "value", (flow_type)at->type, value);
    if (at->property) flow_write_writer(in->d, in->json, in->entity, at->property, value);
    flow_json_close(in->json, '}');
}

static void write_property(const inspection *in, uint32_t column) {
    const flow_property_info *info =
        flow_describe_property(in->d->scene, in->table->columns[column].property);
    for (uint32_t i = 0; info->variable && i < in->table->attachment_count; i++) {
        const char *behaviour = in->table->attachments[i].text;
        size_t length = strlen(behaviour);
        if (strncmp(info->name, behaviour, length) != 0 || info->name[length] != '.') continue;
        write_field(in, "variable", behaviour, info->name + length + 1, column);
        return;
    }
    write_field(in, "property", NULL, info->name, column);
}

/* A reading of the clock, such as when a cooldown is over. */
static void write_moment(const inspection *in, const char *behaviour, const char *name,
                         uint32_t column) {
    uint64_t moment = flow_cell_load(in->table, column, in->row).bits,
             clock = in->d->scene->world.clock;
    bool is_ahead = (int64_t)(moment - clock) > 0;
    double seconds = flow_seconds(is_ahead ? moment - clock : clock - moment);
    char text[64];
    if (!moment || moment == FLOW_LONG_AGO) return;
    snprintf(text, sizeof text, is_ahead ? "in %s s" : "%s s ago",
             flow_number_text(round(seconds * 100) / 100).text);
    flow_json_open(in->json, NULL, '{');
    flow_json_text(in->json, "kind", "state");
    flow_json_text(in->json, "behaviour", behaviour);
    flow_json_text(in->json, "name", name);
    flow_json_open(in->json, "value", '{');
    flow_json_text(in->json, "type", flow_type_text(FLOW_TEXT));
    flow_json_text(in->json, "text", text);
    flow_json_close(in->json, '}');
    flow_json_close(in->json, '}');
}

static void write_fields(const inspection *in) {
    flow_json_open(in->json, "fields", '[');
    for (uint32_t column = FLOW_FIXED_COLUMNS; column < in->table->column_count; column++)
        if (in->table->columns[column].property && in->table->columns[column].type)
            write_property(in, column);
    for (uint32_t i = 0; i < in->table->attachment_count; i++) {
        const flow_attachment *attachment = &in->table->attachments[i];
        const flow_blob *blob = attachment->graph ? attachment->graph->blob : NULL;
        for (uint32_t j = 0; blob && j < blob->fields.count; j++) {
            const flow_blob_field *field = &flow_blob_fields(blob)[j];
            const char *name = flow_blob_text(blob, field->name);
            if (field->role != FLOW_ROLE_STATE || flow_is_bookkeeping(blob, field)) continue;
            if (field->is_moment)
                write_moment(in, attachment->text, name, attachment->cells[field->cell]);
            else
                write_field(in, "state", attachment->text, name, attachment->cells[field->cell]);
        }
    }
    flow_json_close(in->json, ']');
}

static flow_status write_timer(void *user, const flow_timer *timer) {
    inspection *in = user;
    uint32_t code = timer->code;
    if (timer->entity != in->entity || in->timers++ >= MOST_TIMERS) return FLOW_OK;
    uint64_t clock = in->d->scene->world.clock;
    flow_json_open(in->json, NULL, '{');
    if (code < FLOW_CODE_RESUME) {
        flow_json_text(in->json, "name", flow_describe_event(in->d->scene, code)->name);
    } else {
        const flow_attachment *attachment = in->table->resumes[code - FLOW_CODE_RESUME].attachment;
        const flow_blob *blob = attachment->graph->blob;
        flow_json_text(in->json, "behaviour", attachment->text);
        flow_json_text(
            in->json, "name",
            flow_blob_text(
                blob,
                flow_blob_resumes(blob)[code - FLOW_CODE_RESUME - attachment->first_resume].name));
    }
    flow_json_number(in->json, "left", timer->due > clock ? flow_seconds(timer->due - clock) : 0);
    if (timer->periodic)
        flow_json_number(in->json, "period", flow_seconds(flow_timer_period(timer)));
    flow_json_close(in->json, '}');
    return FLOW_OK;
}

static void write_entity(flow_debugger *d, flow_buffer *json, uint64_t number) {
    flow_entity entity = flow_entity_numbered(d->scene, number);
    if (!entity) return;
    flow_slot slot = flow_locate(&d->scene->world, entity);
    inspection in = {d, json, entity, d->scene->tables.items[slot.prefab], slot.row, 0};
    flow_json_open(json, "entity", '{');
    flow_json_number(json, "entity", (double)number);
    flow_json_text(json, "prefab", in.table->name);
    flow_json_open(json, "behaviours", '[');
    for (uint32_t i = 0; i < in.table->attachment_count; i++) {
        flow_json_open(json, NULL, '{');
        flow_json_text(json, "name", in.table->attachments[i].text);
        flow_json_flag(json, "on", flow_row_enabled(&in.table->attachments[i], slot.row));
        flow_json_close(json, '}');
    }
    flow_json_close(json, ']');
    write_fields(&in);
    flow_write_machines(json, in.table, slot.row);
    flow_json_open(json, "timers", '[');
    json->failed |= flow_each_timer(d->scene, write_timer, &in) != FLOW_OK;
    flow_json_close(json, ']');
    flow_json_close(json, '}');
}

/* ---- The whole ------------------------------------------------------------------------------ */

static void write_stop(const flow_debugger *d, flow_buffer *json, const flow_moment *stop) {
    flow_json_open(json, "stop", '{');
    flow_json_text(json, "behaviour", stop->name ? stop->name->behaviour : "");
    flow_json_text(json, "node", stop->name ? stop->name->node : "");
    flow_json_number(json, "entity",
                     (double)flow_spawn_number(d->scene, stop->name ? stop->self : stop->written));
    flow_json_text(json, "event", stop->event);
    if (stop->breakpoint) flow_json_number(json, "breakpoint", stop->breakpoint - 1);
    flow_json_open(json, "pins", '{');
    flow_write_pin_values(d->scene, json, stop->pins, stop->values);
    flow_json_close(json, '}');
    if (stop->written) {
        flow_json_open(json, "write", '{');
        flow_json_number(json, "entity", (double)flow_spawn_number(d->scene, stop->written));
        flow_json_text(json, "name", flow_describe_property(d->scene, stop->property)->name);
        flow_write_value(d->scene, json, "value", stop->pins.items->type, stop->values);
        flow_json_close(json, '}');
    }
    flow_json_close(json, '}');
}

static void write_events(const flow_scene *scene, flow_buffer *json) {
    flow_json_open(json, "events", '[');
    const flow_event_def *def;
    for (flow_event event = FLOW_DESTROYED + 1; (def = flow_describe_event(scene, event));
         event++) {
        if (*def->name == '$') continue;
        flow_json_open(json, NULL, '{');
        flow_json_text(json, "name", def->name);
        flow_write_pin_types(json, "values", def->values);
        flow_json_close(json, '}');
    }
    flow_json_close(json, ']');
}

flow_status flow_command_look(flow_debugger *d, flow_debug_request *request) {
    flow_buffer *json = &request->answer;
    flow_json_number(json, "time", flow_time(d->scene));
    flow_json_number(json, "frame", (double)d->frame);
    flow_json_number(json, "entities", (double)flow_count(d->scene, 0));
    if (d->focus) flow_json_number(json, "focus", (double)d->focus);
    if (d->stop) write_stop(d, json, d->stop);
    d->prints = 0;
    flow_write_counts(d, json, flow_request_text(&request->body, "behaviour"));
    flow_write_census(d, json, flow_request_text(&request->body, "behaviour"));
    write_entity(d, json, flow_request_number(&request->body, "entity", 0));
    write_events(d->scene, json);
    flow_write_log(d, json, flow_request_number(&request->body, "since", 0));
    if (d->player) d->describe_player(d, request);
    return FLOW_OK;
}

/* ---- The list of entities ------------------------------------------------------------------- */

typedef struct listed {
    uint64_t number;
    const char *prefab;
} listed;

/* Keeps the lowest numbers, in order. Rows come nearly in order, so few move. */
static void keep_lowest(listed *lowest, size_t *count, listed one) {
    if (*count == MOST_ENTITIES && one.number > lowest[*count - 1].number) return;
    size_t at = *count < MOST_ENTITIES ? (*count)++ : *count - 1;
    for (; at && lowest[at - 1].number > one.number; at--) lowest[at] = lowest[at - 1];
    lowest[at] = one;
}

static bool is_wanted(const flow_table *table, const flow_item *body) {
    const char *behaviour = flow_request_text(body, "behaviour"),
               *prefab = flow_request_text(body, "prefab");
    bool has = !behaviour;
    for (uint32_t i = 0; !has && i < table->attachment_count; i++)
        has = !strcmp(table->attachments[i].text, behaviour);
    return has && (!prefab || !strcmp(table->name, prefab));
}

flow_status flow_command_entities(flow_debugger *d, flow_debug_request *request) {
    uint64_t after = flow_request_number(&request->body, "after", 0);
    listed lowest[MOST_ENTITIES];
    size_t count = 0, total = 0;
    for (uint32_t prefab = 1; prefab < d->scene->tables.count; prefab++) {
        const flow_table *table = d->scene->tables.items[prefab];
        if (!is_wanted(table, &request->body)) continue;
        total += table->living;
        for (uint32_t row = 0; row < table->count; row++) {
            listed one = {flow_cell_load(table, FLOW_COLUMN_SPAWN_NUMBER, row).bits, table->name};
            if (flow_row_lives(table, row) && one.number > after) keep_lowest(lowest, &count, one);
        }
    }
    flow_buffer *json = &request->answer;
    flow_json_number(json, "total", (double)total);
    flow_json_open(json, "entities", '[');
    for (size_t i = 0; i < count; i++) {
        flow_json_open(json, NULL, '{');
        flow_json_number(json, "entity", (double)lowest[i].number);
        flow_json_text(json, "prefab", lowest[i].prefab);
        flow_json_close(json, '}');
    }
    flow_json_close(json, ']');
    return FLOW_OK;
}
