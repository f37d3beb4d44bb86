#include "blob/identity.h"

#include "base/hash.h"

typedef struct hasher {
    const flow_blob *blob;
    uint64_t hash;
} hasher;

static void add(hasher *h, uint64_t word) { h->hash = flow_mix(h->hash + word) + 1; }
static void add_pair(hasher *h, uint32_t a, uint32_t b) { add(h, (uint64_t)a << 32 | b); }
static void add_bytes(hasher *h, const void *bytes, size_t size) { add(h, flow_hash(bytes, size)); }

/* Many items may share one long text; its start keeps the time linear. */
static void add_text(hasher *h, flow_string string) {
    const char *text = flow_blob_text(h->blob, string);
    size_t size = 0;
    while (size < 1024 && text[size]) size++;
    add_bytes(h, text, size);
}

static void add_pins(hasher *h, flow_span span) {
    const flow_blob_pin *pins = flow_blob_pins(h->blob) + span.first;
    add(h, span.count);
    for (uint32_t i = 0; i < span.count; i++) {
        add_text(h, pins[i].name);
        add(h, pins[i].type);
    }
}

static void add_fields(hasher *h, const flow_blob_field *field) {
    add_text(h, field->name);
    add_pair(h, field->type, field->role);
    add(h, field->switches);
    add_bytes(h, field->value, flow_type_words(field->type) * sizeof *field->value);
}

static void add_remotes(hasher *h, const flow_blob_remote *remote) {
    add_text(h, remote->name);
    add(h, remote->type);
}

static void add_events(hasher *h, const flow_blob_event *event) {
    add_text(h, event->name);
    add_pins(h, event->values);
}

static void add_functions(hasher *h, const flow_blob_function *function) {
    add_text(h, function->name);
    add_pins(h, function->inputs);
    add_pins(h, function->outputs);
}

static void add_effects(hasher *h, const flow_blob_effect *effect) {
    add_text(h, effect->name);
    add_pair(h, effect->type, effect->combine);
}

static void add_node_types(hasher *h, const flow_blob_node_type *type) {
    flow_span lists[6] = {type->in_events, type->out_events, type->later,
                          type->inputs,    type->outputs,    type->state};
    add_text(h, type->name);
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) add_pins(h, lists[i]);
}

static void add_handlers(hasher *h, const flow_blob_handler *handler) {
    add_pair(h, handler->event, handler->change);
    add_pair(h, handler->hearing, handler->routine);
    add_text(h, handler->entity);
}

static void add_resumes(hasher *h, const flow_blob_resume *resume) {
    add_text(h, resume->name);
    add_pins(h, resume->args);
    add(h, resume->routine);
}

static void add_spawns(hasher *h, const flow_blob_spawn *spawn) {
    add_text(h, spawn->prefab);
    add_pins(h, spawn->properties);
}

static void add_customs(hasher *h, const flow_blob_custom *custom) {
    add_pair(h, custom->type, custom->later);
}

static void add_requests(hasher *h, const flow_blob_request *request) {
    add_pair(h, request->steps.first, request->steps.count);
    add_pair(h, request->checks.first, request->checks.count);
    add_pair(h, request->accepted, request->rejected);
}

/* Where it is used, since traced code may add queries of its own to the table. */
static void add_query(hasher *h, const flow_blob_query *query) {
    add_text(h, query->population);
    add_bytes(h, &query->flags, sizeof *query - offsetof(flow_blob_query, flags));
}

/* Running code reads the cells from the blob, so they may differ. */
static void add_columns(hasher *h, const flow_blob_column *column) { add_pins(h, column->pins); }

static void add_sites(hasher *h, const flow_blob_site *site) {
    add_text(h, site->subject);
    add_pins(h, site->pins);
}

static void add_body(hasher *h, const flow_blob_body *body) {
    const flow_blob *blob = h->blob;
    const flow_instruction *code = flow_blob_instructions(blob) + body->code.first;
    add_pair(h, body->code.count, body->arguments);
    add_bytes(h, flow_blob_kinds(blob) + body->registers.first, body->registers.count);
    add_bytes(h, flow_blob_registers(blob) + body->registers.first + body->arguments,
              body->constants * sizeof(flow_value));
    for (const flow_instruction *at = code; at < code + body->code.count; at++) {
        bool service = at->code == FLOW_OP_SERVICE;
        add_pair(h, (uint32_t)at->code << 8 | at->flags, at->d);
        add(h, ((uint64_t)at->b << 32 | at->c) ^ flow_mix(service ? 0 : at->a));
        if (service || at->code == FLOW_OP_REPEAT) add(h, at->node);
        if (!service) continue;
        add_bytes(h, flow_blob_operands(blob) + at->a, (at->b + at->c) * sizeof(uint32_t));
        if (at->flags == FLOW_SERVICE_QUERY || at->flags == FLOW_SERVICE_SELECT)
            add_query(h, &flow_blob_queries(blob)[at->d]);
    }
}

static void add_routines(hasher *h, const flow_blob_routine *routine) {
    add_body(h, &routine->bodies[FLOW_PLAIN]);
    add_body(h, &routine->bodies[FLOW_WATCHED]);
}

uint64_t flow_blob_identity(const flow_blob *blob) {
    hasher h = {blob, 0};
    add_text(&h, blob->name);
    add_bytes(&h, blob->ticks, sizeof blob->ticks);
    add_bytes(&h, flow_blob_steps(blob), blob->steps.count * sizeof(flow_blob_step));
    add_bytes(&h, flow_blob_checks(blob), blob->checks.count * sizeof(flow_blob_check));
#define EACH(name)                                                                                 \
    add(&h, blob->name.count);                                                                     \
    for (uint32_t i = 0; i < blob->name.count; i++) add_##name(&h, &flow_blob_##name(blob)[i]);
    /* clang-format off */
    EACH(fields) EACH(remotes) EACH(events) EACH(functions) EACH(effects) EACH(node_types)
    EACH(handlers) EACH(resumes) EACH(spawns) EACH(customs) EACH(requests)
    EACH(columns) EACH(sites) EACH(routines)
#undef EACH
    return h.hash;
    /* clang-format on */
}
