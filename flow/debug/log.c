#include "debug/log.h"

#include "base/hash.h"

#include <string.h>

flow_buffer *flow_debug_log_entry(flow_debugger *d, const char *kind, flow_entity self) {
    uint64_t entity = self ? flow_spawn_number(d->scene, self) : 0;
    if (d->muted || (entity && d->focus && entity != d->focus && strcmp(kind, "error") != 0))
        return NULL;
    flow_log_entry *entry = &d->log[++d->logged % FLOW_LOG_LENGTH];
    *entry = (flow_log_entry){d->logged, d->frame, entity, kind, entry->text};
    entry->text.size = 0;
    entry->text.failed = false;
    return &entry->text;
}

void flow_debug_log(flow_debugger *d, const char *kind, flow_entity self, const char *format, ...) {
    flow_buffer *text = flow_debug_log_entry(d, kind, self);
    va_list args;
    va_start(args, format);
    if (text) flow_buffer_print_list(text, format, args);
    va_end(args);
}

void flow_debug_log_error(flow_debugger *d, flow_entity self, const char *text) {
    const flow_buffer *last = &d->log[d->logged % FLOW_LOG_LENGTH].text;
    if (!last->size || strcmp(last->bytes, text) != 0) flow_debug_log(d, "error", self, "%s", text);
}

void flow_debug_log_dropped(void *user, const char *what) {
    flow_debug_log(user, "reload", 0, "dropped %s", what);
}

void flow_write_log(const flow_debugger *d, flow_buffer *json, uint64_t since) {
    if (d->logged > FLOW_LOG_LENGTH && since < d->logged - FLOW_LOG_LENGTH)
        since = d->logged - FLOW_LOG_LENGTH;
    flow_json_open(json, "log", '[');
    for (uint64_t number = since + 1; number <= d->logged; number++) {
        const flow_log_entry *entry = &d->log[number % FLOW_LOG_LENGTH];
        flow_json_open(json, NULL, '{');
        flow_json_number(json, "number", (double)number);
        flow_json_number(json, "frame", (double)entry->frame);
        flow_json_text(json, "kind", entry->kind);
        flow_json_text(json, "text", entry->text.size ? entry->text.bytes : "");
        if (entry->entity) flow_json_number(json, "entity", (double)entry->entity);
        flow_json_close(json, '}');
    }
    flow_json_close(json, ']');
}

const char *flow_debugger_text(flow_debugger *d, const char *text) {
    uint64_t key = flow_hash(text, strlen(text)) | 1;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const char *kept = (const char *)(uintptr_t)flow_map_get(&d->texts, key);
    if (kept) return kept;
    kept = flow_arena_text(&d->arena, text, strlen(text));
    return kept && flow_map_set(&d->allocator, &d->texts, key, (uintptr_t)kept) ? kept : "";
}

const flow_node_name *flow_node_name_of(flow_debugger *d, const char *behaviour, const char *node) {
    static const flow_node_name unknown = {"", ""};
    flow_node_name name = {flow_debugger_text(d, behaviour), flow_debugger_text(d, node)};
    uint64_t key = flow_hash(&name, sizeof name) | 1;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    flow_node_name *kept = (flow_node_name *)(uintptr_t)flow_map_get(&d->texts, key);
    if (kept) return kept;
    kept = flow_arena_take(&d->arena, 1, sizeof *kept);
    if (!kept || !flow_map_set(&d->allocator, &d->texts, key, (uintptr_t)kept)) return &unknown;
    *kept = name;
    return kept;
}
