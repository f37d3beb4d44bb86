#include "debug/counts.h"

#include "base/hash.h"
#include "blob/verify.h"
#include "debug/breakpoints.h"
#include "debug/link.h"
#include "debug/log.h"
#include "debug/values.h"
#include "debug/writers.h"
#include "scene/core/values.h"
#include "scene/storage/table.h"
#include "scene/timing/meter.h"

#include <stdio.h>
#include <stdlib.h>

/* The first trace points are all timed, and later ones after gaps of random length. */
enum { ALWAYS_TIMED = 4096, WIDEST_GAP = 64 };
enum { MOST_PRINTS = 2000 }; /* between two looks, besides each trace point's first */

static flow_value *values_of(flow_counted_graph *counted) {
    return (flow_value *)(void *)(counted->tallies + counted->graph->blob->traces.count);
}

static flow_pins site_pins(const flow_blob *blob, uint32_t site, flow_pin *room) {
    return flow_pins_of(blob, flow_blob_traces(blob)[site].pins, room);
}

/* ---- The scene's graphs --------------------------------------------------------------------- */

static void fill_in(flow_debugger *d, flow_counted_graph *counted, const char *behaviour) {
    const flow_blob *blob = counted->graph->blob;
    flow_pin room[FLOW_MAX_SERVICE_WORDS];
    for (uint32_t i = 0; i < blob->nodes.count; i++)
        counted->names[i] =
            flow_node_name_of(d, behaviour, flow_blob_text(blob, flow_blob_nodes(blob)[i].id));
    for (uint32_t i = 0, words = 0; i < blob->traces.count; words += counted->tallies[i++].words) {
        flow_pins pins = site_pins(blob, i, room);
        counted->printed[i].allocator = d->allocator;
        counted->tallies[i] = (flow_node_tally){
            .name = flow_node_name_of(d, behaviour,
                                      flow_blob_text(blob, flow_blob_traces(blob)[i].node)),
            .values = words,
            .words = flow_pins_words(pins),
            .is_printed = flow_pins_are_counted(pins)};
    }
    flow_mark_breakpoints(d, counted);
}

static size_t block_size(const flow_blob *blob, size_t size) {
    return sizeof(flow_counted_graph) + size + blob->traces.count * sizeof(flow_buffer) +
           blob->nodes.count * sizeof(flow_node_name *);
}

static flow_counted_graph *add_graph(flow_debugger *d, const flow_attachment *attachment) {
    const flow_blob *blob = attachment->graph->blob;
    flow_pin room[FLOW_MAX_SERVICE_WORDS];
    flow_error error;
    if (flow_graph_trace(attachment->graph, &error) != FLOW_OK) return NULL;
    size_t size = blob->traces.count * sizeof(flow_node_tally);
    for (uint32_t i = 0; i < blob->traces.count; i++)
        size += flow_pins_words(site_pins(blob, i, room)) * sizeof(flow_value);
    if (!flow_reserve(&d->allocator, &d->graphs, 1) ||
        !flow_map_reserve(&d->allocator, &d->graph_places, 1))
        return NULL;
    flow_counted_graph *counted = flow_allocate(&d->allocator, 1, block_size(blob, size));
    if (!counted) return NULL;
    counted->graph = flow_graph_hold(attachment->graph);
    counted->size = size;
    counted->printed = (flow_buffer *)(void *)((char *)counted->tallies + size);
    counted->names = (const flow_node_name **)(void *)(counted->printed + blob->traces.count);
    fill_in(d, counted, attachment->text);
    d->graphs.items[d->graphs.count++] = counted;
    flow_map_set(&d->allocator, &d->graph_places, (uintptr_t)blob, d->graphs.count);
    d->announced = false;
    d->edition++;
    return counted;
}

flow_counted_graph *flow_counted_graph_of(flow_debugger *d, const flow_attachment *attachment) {
    uint64_t place = flow_map_get(&d->graph_places, (uintptr_t)attachment->graph->blob);
    return place ? d->graphs.items[place - 1] : add_graph(d, attachment);
}

static void free_graph(flow_debugger *d, flow_counted_graph *counted) {
    flow_graph *graph = counted->graph;
    for (uint32_t i = 0; i < graph->blob->traces.count; i++) flow_buffer_free(&counted->printed[i]);
    flow_release(&d->allocator, counted, 1, block_size(graph->blob, counted->size));
    flow_graph_free(graph);
}

static void forget_old_graphs(flow_debugger *d) {
    uint32_t kept = 0;
    flow_map_clear(&d->graph_places);
    for (uint32_t i = 0; i < d->graphs.count; i++) {
        flow_counted_graph *counted = d->graphs.items[i];
        if (counted->runs) {
            d->graphs.items[kept++] = counted;
            flow_map_set(&d->allocator, &d->graph_places, (uintptr_t)counted->graph->blob, kept);
            counted->runs = false;
        } else {
            free_graph(d, counted);
            d->announced = false;
            d->edition++;
        }
    }
    d->graphs.count = kept;
}

static void announce(flow_debugger *d) {
    flow_buffer json = {.allocator = d->allocator};
    flow_json_open(&json, NULL, '{');
    flow_json_text(&json, "name", d->def.name);
    flow_json_open(&json, "graphs", '[');
    for (uint32_t i = 0; i < d->graphs.count; i++) {
        const flow_graph *graph = d->graphs.items[i]->graph;
        flow_blob_file file = flow_blob_file_at(graph->blob, 0);
        char hash[17];
        snprintf(hash, sizeof hash, "%016llx",
                 (unsigned long long)flow_hash(file.path ? file.text : "", file.size));
        flow_json_open(&json, NULL, '{');
        flow_json_text(&json, "behaviour", flow_graph_name(graph));
        flow_json_text(&json, "file", file.path);
        flow_json_text(&json, "hash", hash);
        flow_json_close(&json, '}');
    }
    flow_json_close(&json, ']');
    flow_json_close(&json, '}');
    d->announced = !json.failed;
    flow_link_send(d, &json);
}

void flow_follow_scene(flow_debugger *d) {
    flow_scene *scene = d->scene;
    flow_wrap_services(d);
    if (d->links != scene->links) {
        flow_watch_breakpoints(d);
        for (uint32_t prefab = 1; prefab < scene->tables.count; prefab++) {
            const flow_table *table = scene->tables.items[prefab];
            for (uint32_t i = 0; i < table->attachment_count; i++) {
                flow_counted_graph *counted = table->attachments[i].graph
                                                  ? flow_counted_graph_of(d, &table->attachments[i])
                                                  : NULL;
                if (counted) counted->runs = true;
            }
        }
        forget_old_graphs(d);
        flow_give_services(scene, &d->services);
        d->links = scene->links;
    }
    if (!d->announced) announce(d);
}

/* ---- Counting ------------------------------------------------------------------------------- */

static void print_values(flow_debugger *d, flow_counted_graph *counted, uint32_t site,
                         const flow_value *values) {
    flow_buffer *json = &counted->printed[site];
    flow_pin room[FLOW_MAX_SERVICE_WORDS];
    if (json->size && d->prints >= MOST_PRINTS) return;
    d->prints++;
    json->size = 0;
    flow_json_open(json, NULL, '{');
    flow_write_pin_values(d->scene, json, site_pins(counted->graph->blob, site, room), values);
    flow_json_close(json, '}');
}

/* A node's inputs are worked out before its trace point, so the time up to one is that node's. The
 * time up to the start of an impulse is nobody's. */
flow_node_tally *flow_count_site(flow_debugger *d, const flow_context *context, uint32_t site,
                                 flow_entity self, const flow_value *values) {
    double nanoseconds =
        d->sample_began ? (double)(flow_clock_now() - d->sample_began) - d->clock_cost : 0;
    d->sample_began = 0;
    flow_counted_graph *counted = flow_counted_graph_of(d, context->attachment);
    if (!counted) return NULL;
    flow_node_tally *tally = &counted->tallies[site];
    if (d->focus && d->focus != flow_spawn_number(d->scene, self)) return tally;
    tally->count++;
    tally->turn = ++d->turn;
    tally->self = self;
    flow_copy_words(values_of(counted) + tally->values, values, tally->words);
    if (tally->is_printed) print_values(d, counted, site, values);
    if (nanoseconds > 0 && flow_blob_traces(context->blob)[site].kind != FLOW_SITE_STARTS)
        tally->nanoseconds += nanoseconds * d->sample_weight;
    return tally;
}

flow_type flow_last_output(const flow_debugger *d, const char *behaviour, const char *name,
                           flow_entity self, flow_value *value) {
    flow_pin room[FLOW_MAX_SERVICE_WORDS];
    flow_type type = 0;
    uint64_t turn = 0;
    for (uint32_t i = 0; i < d->graphs.count; i++) {
        flow_counted_graph *counted = d->graphs.items[i];
        const flow_blob *blob = counted->graph->blob;
        for (uint32_t site = 0; site < blob->traces.count; site++) {
            const flow_node_tally *tally = &counted->tallies[site];
            if (tally->turn <= turn || tally->self != self ||
                flow_blob_traces(blob)[site].kind != FLOW_SITE_STARTS)
                continue;
            size_t length = strlen(tally->name->node);
            if (strcmp(tally->name->behaviour, behaviour) != 0 ||
                strncmp(tally->name->node, name, length) != 0 || name[length] != '.')
                continue;
            flow_pins pins = site_pins(blob, site, room);
            const flow_value *at = values_of(counted) + tally->values;
            for (size_t j = 0; j < pins.count; at += flow_type_words(pins.items[j++].type)) {
                /* A list or a text may have been freed since. */
                if (strcmp(pins.items[j].name, name + length + 1) != 0 ||
                    flow_is_counted(pins.items[j].type))
                    continue;
                type = pins.items[j].type;
                turn = tally->turn;
                flow_copy_words(value, at, flow_type_words(type));
            }
        }
    }
    return type;
}

void flow_begin_sample(flow_debugger *d) {
    if (--d->sample_countdown) return;
    d->sample_seed = d->sample_seed * 1664525 + 1013904223;
    d->sample_weight = d->sample_countdown =
        d->turn < ALWAYS_TIMED && !d->focus ? 1 : 1 + (d->sample_seed >> 16) % WIDEST_GAP;
    d->sample_began = flow_clock_now();
}

bool flow_count_unhandled(flow_context *context, uint32_t row, const flow_value *args,
                          const void *event) {
    (void)row, (void)args;
    flow_debugger *d = flow_debugger_of(flow_scene_of(context));
    flow_unhandled made = {(flow_event)(uintptr_t)event, flow_prefab_of(d->scene, context->self), 0,
                           flow_spawn_number(d->scene, context->self)};
    uint64_t key = (uint64_t)made.event << 32 | made.prefab;
    if (!made.prefab || (d->focus && d->focus != made.entity)) return true;
    if (!flow_map_get(&d->unhandled_places, key) &&
        !(flow_map_reserve(&d->allocator, &d->unhandled_places, 1) &&
          flow_push(&d->allocator, &d->unhandled, made) &&
          flow_map_set(&d->allocator, &d->unhandled_places, key, d->unhandled.count)))
        return true;
    flow_unhandled *known = &d->unhandled.items[flow_map_get(&d->unhandled_places, key) - 1];
    known->count++;
    known->entity = made.entity;
    return true;
}

void flow_reset_counts(flow_debugger *d) {
    for (uint32_t i = 0; i < d->graphs.count; i++) {
        flow_counted_graph *counted = d->graphs.items[i];
        for (flow_node_tally *tally = counted->tallies;
             tally < counted->tallies + counted->graph->blob->traces.count; tally++) {
            tally->count = tally->turn = 0;
            tally->nanoseconds = 0;
            counted->printed[tally - counted->tallies].size = 0;
        }
    }
    for (uint32_t i = 0; i < d->unhandled.count; i++) d->unhandled.items[i].count = 0;
    d->turn = 0;
}

flow_status flow_command_focus(flow_debugger *d, flow_debug_request *request) {
    d->focus = flow_request_number(&request->body, "entity", 0);
    d->edition++;
    flow_reset_counts(d);
    return FLOW_OK;
}

void flow_save_counts(const flow_debugger *d, flow_buffer *bytes) {
    flow_buffer_add(bytes, &d->turn, sizeof d->turn);
    for (uint32_t i = 0; i < d->graphs.count; i++)
        flow_buffer_add(bytes, d->graphs.items[i]->tallies, d->graphs.items[i]->size);
    flow_buffer_add(bytes, &d->unhandled.count, sizeof d->unhandled.count);
    flow_buffer_add(bytes, d->unhandled.items, d->unhandled.count * sizeof(flow_unhandled));
}

/* Within one edition, the list of unhandled events only grows. */
void flow_restore_counts(flow_debugger *d, const char *bytes) {
    memcpy(&d->turn, bytes, sizeof d->turn);
    bytes += sizeof d->turn;
    for (uint32_t i = 0; i < d->graphs.count; bytes += d->graphs.items[i++]->size) {
        memcpy(d->graphs.items[i]->tallies, bytes, d->graphs.items[i]->size);
        flow_mark_breakpoints(d, d->graphs.items[i]);
    }
    uint32_t count;
    memcpy(&count, bytes, sizeof count);
    if (count) memcpy(d->unhandled.items, bytes + sizeof count, count * sizeof(flow_unhandled));
}

void flow_counts_free(flow_debugger *d) {
    for (uint32_t i = 0; i < d->graphs.count; i++) free_graph(d, d->graphs.items[i]);
    flow_array_free(&d->allocator, &d->graphs);
    flow_array_free(&d->allocator, &d->unhandled);
    flow_map_free(&d->allocator, &d->graph_places);
    flow_map_free(&d->allocator, &d->unhandled_places);
}

/* ---- Summing by node ------------------------------------------------------------------------ */

typedef struct reached {
    const flow_node_tally *tally;
    const flow_blob *blob;
    const flow_blob_site *site;
    const flow_value *values;
    const flow_buffer *printed;
    const char *out; /* the out event that it stands for, or "" */
} reached;

static int by_node_and_out(const void *a, const void *b) {
    const reached *x = a, *y = b;
    int order = strcmp(x->tally->name->node, y->tally->name->node);
    return order ? order : strcmp(x->out, y->out);
}

/* Of two sites, the one that was reached later. */
static void keep_later(const reached **later, const reached *other) {
    if (!*later || (*later)->tally->turn < other->tally->turn) *later = other;
}

static void write_values(const flow_debugger *d, flow_buffer *json, const char *key,
                         const reached *last) {
    flow_pin pins[FLOW_MAX_SERVICE_WORDS];
    if (last && last->printed->size && !last->printed->failed) {
        flow_json_raw(json, key, last->printed->bytes);
        return;
    }
    flow_json_open(json, key, '{');
    if (last && !last->tally->is_printed)
        flow_write_pin_values(d->scene, json, flow_pins_of(last->blob, last->site->pins, pins),
                              last->values);
    flow_json_close(json, '}');
}

static void write_node(const flow_debugger *d, flow_buffer *json, const reached *first,
                       const reached *end) {
    const reached *fired = NULL, *inputs = NULL, *outputs = NULL;
    double count = 0, nanoseconds = 0, out_count = 0;
    flow_json_open(json, first->tally->name->node, '{');
    flow_json_open(json, "outs", '{');
    for (const reached *at = first; at < end; at++) {
        if (at->site->kind != FLOW_SITE_FIRES) count += (double)at->tally->count;
        if (at->site->pins.count)
            keep_later(at->site->kind == FLOW_SITE_STARTS ? &outputs : &inputs, at);
        nanoseconds += at->tally->nanoseconds;
        if (!*at->out) continue;
        keep_later(&fired, at);
        out_count += (double)at->tally->count;
        if (at + 1 < end && !strcmp(at->out, at[1].out)) continue;
        flow_json_number(json, at->out, out_count);
        out_count = 0;
    }
    flow_json_close(json, '}');
    flow_json_number(json, "count", count);
    flow_json_number(json, "seconds", floor(nanoseconds) / 1e9);
    if (fired) flow_json_text(json, "fired", fired->out);
    write_values(d, json, "inputs", inputs);
    write_values(d, json, "outputs", outputs);
    flow_json_close(json, '}');
}

static void write_nodes(const flow_debugger *d, flow_buffer *json, const char *behaviour) {
    FLOW_ARRAY(reached) all = {0};
    for (uint32_t i = 0; behaviour && i < d->graphs.count; i++) {
        flow_counted_graph *counted = d->graphs.items[i];
        const flow_blob *blob = counted->graph->blob;
        if (strcmp(flow_graph_name(counted->graph), behaviour) != 0) continue;
        for (uint32_t j = 0; j < blob->traces.count; j++) {
            const flow_node_tally *tally = &counted->tallies[j];
            const flow_blob_site *site = &flow_blob_traces(blob)[j];
            const char *out = site->kind == FLOW_SITE_ACTS     ? ""
                              : site->kind == FLOW_SITE_PASSES ? "out"
                                                               : flow_blob_text(blob, site->event);
            if (tally->count)
                json->failed |=
                    !flow_push(&d->allocator, &all,
                               (reached){tally, blob, site, values_of(counted) + tally->values,
                                         &counted->printed[j], out});
        }
    }
    if (all.count) qsort(all.items, all.count, sizeof *all.items, by_node_and_out);
    flow_json_open(json, "nodes", '{');
    for (uint32_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && all.items[end].tally->name == all.items[first].tally->name) end++;
        write_node(d, json, all.items + first, all.items + end);
    }
    flow_json_close(json, '}');
    flow_array_free(&d->allocator, &all);
}

void flow_write_counts(const flow_debugger *d, flow_buffer *json, const char *behaviour) {
    write_nodes(d, json, behaviour);
    flow_json_open(json, "unhandled", '[');
    for (uint32_t i = 0; i < d->unhandled.count; i++) {
        const flow_unhandled *at = &d->unhandled.items[i];
        if (!at->count) continue;
        flow_json_open(json, NULL, '{');
        flow_json_text(json, "event", flow_describe_event(d->scene, at->event)->name);
        flow_json_text(json, "prefab", flow_prefab_name(d->scene, at->prefab));
        flow_json_number(json, "count", (double)at->count);
        flow_json_number(json, "entity", (double)at->entity);
        flow_json_close(json, '}');
    }
    flow_json_close(json, ']');
}
