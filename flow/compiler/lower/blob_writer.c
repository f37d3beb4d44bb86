#include "compiler/lower/blob_writer.h"

#include "blob/verify.h"
#include "compiler/lower/builder.h"

#include <stdlib.h>
#include <string.h>

flow_string flow_string_of(flow_compiler *c, const char *text) {
    if (!text || !*text) return 0;
    size_t size = strlen(text);
    flow_string string = flow_lookup_get(&c->string_places, text, size);
    if (string) return string;
    string = c->tables.strings.count;
    if (!flow_reserve(&c->work->allocator, &c->tables.strings, size + 1))
        flow_work_stop(c->work, FLOW_ERROR_LIMIT);
    char *kept = memcpy(c->tables.strings.items + string, text, size + 1);
    /* A file's name need not be UTF-8, as all text in a blob is. */
    for (size_t at = 0, length; at < size; at += length ? length : 1) {
        length = flow_utf8_length(kept + at);
        if (!length) kept[at] = '?';
    }
    c->tables.strings.count += (uint32_t)size + 1;
    flow_lookup_put(c->work, &c->string_places, text, size, string);
    return string;
}

flow_span flow_write_pins(flow_compiler *c, const flow_signature *signature) {
    flow_span span = {c->tables.pins.count, signature->count};
    for (uint32_t i = 0; i < signature->count; i++) {
        flow_blob_pin pin = {flow_string_of(c, signature->items[i].name), signature->items[i].type};
        flow_work_push(c->work, &c->tables.pins, pin);
    }
    return span;
}

flow_signature flow_outputs_signature(flow_compiler *c, const flow_node *node, bool flagged) {
    flow_signature made = {flow_take(c->work, struct flow_parameter, node->outputs.count + 1), 0};
    if (flagged)
        made.items[made.count++] =
            (struct flow_parameter){.name = "(sets outputs)", .type = FLOW_BOOL};
    for (uint32_t i = 0; i < flow_given_outputs(node); i++)
        made.items[made.count++] = (struct flow_parameter){.name = node->outputs.items[i].name,
                                                           .type = node->outputs.items[i].type};
    return made;
}

flow_signature flow_inputs_signature(flow_compiler *c, const flow_node *node, uint32_t first) {
    flow_signature made = {flow_take(c->work, struct flow_parameter, node->inputs.count - first),
                           0};
    for (uint32_t i = first; i < node->inputs.count && made.count < FLOW_MAX_PINS; i++) {
        const flow_input *input = &node->inputs.items[i];
        if (input->source.node && !input->lazy)
            made.items[made.count++] =
                (struct flow_parameter){.name = input->name, .type = input->type};
    }
    return made;
}

flow_blob_site flow_site_of(flow_compiler *c, const flow_node *node, const char *event,
                            const flow_signature *pins) {
    flow_blob_site site = {.node = flow_string_of(c, node->id)};
    site.type = flow_string_of(c, node->row == c->model->catalog->custom ? node->declaration->name
                                                                         : node->row->name);
    site.event = flow_string_of(c, event);
    site.subject = flow_string_of(c, node->subject);
    site.pins = flow_write_pins(c, pins);
    return site;
}

static int by_name(const void *a, const void *b) {
    return strcmp((*(flow_declaration *const *)a)->name, (*(flow_declaration *const *)b)->name);
}

static flow_named_field *declared_field(flow_compiler *c, const flow_declaration *declared,
                                        flow_role role) {
    flow_named_field field = {.name = declared->name, .type = declared->type, .role = role};
    if (declared->was && strcmp(declared->was, declared->name) != 0) field.was = declared->was;
    memcpy(field.value, declared->value, sizeof field.value);
    return flow_field_new(c, field);
}

static void table_property(flow_compiler *c, flow_declaration *property) {
    flow_blob_remote remote = {flow_string_of(c, property->name), property->type,
                               c->head.remote_cell_count};
    flow_work_push(c->work, &c->tables.remotes, remote);
    c->head.remote_cell_count += flow_type_words(property->type);
    if (property->own) property->field = declared_field(c, property, FLOW_ROLE_PROPERTY);
}

static void table_effect(flow_compiler *c, flow_declaration *effect) {
    flow_blob_effect made = {.name = flow_string_of(c, effect->name),
                             .type = effect->type,
                             .combine = effect->combine,
                             .foreign = !effect->own};
    memcpy(made.value, effect->value, sizeof made.value);
    flow_work_push(c->work, &c->tables.effects, made);
    if (!effect->own) return;
    effect->field = declared_field(c, effect, FLOW_ROLE_EFFECT);
    effect->count_field = flow_field_new(
        c,
        (flow_named_field){.name = effect->name, .type = FLOW_INT, .role = FLOW_ROLE_EFFECT_COUNT});
}

static void table_defaults(flow_compiler *c, const flow_declaration *event) {
    const flow_signature *values = &event->lists[FLOW_LIST_INPUTS];
    for (uint32_t i = 0; i < values->count; i++) {
        flow_blob_default made = {.event = event->index, .place = i};
        memcpy(made.value, values->items[i].value, sizeof made.value);
        if (values->items[i].fallback) flow_work_push(c->work, &c->tables.defaults, made);
    }
}

static void table_signatures(flow_compiler *c, flow_section section,
                             const flow_declaration *declared) {
    flow_string name = flow_string_of(c, declared->name);
    flow_span s[FLOW_LIST_COUNT];
    for (size_t i = 0; i < FLOW_LIST_COUNT; i++) s[i] = flow_write_pins(c, &declared->lists[i]);
    if (section == FLOW_EVENTS)
        flow_work_push(c->work, &c->tables.events, (flow_blob_event){name, s[FLOW_LIST_INPUTS]});
    else if (section == FLOW_FUNCTIONS)
        flow_work_push(
            c->work, &c->tables.functions,
            (flow_blob_function){name, s[FLOW_LIST_INPUTS], s[FLOW_LIST_OUTPUTS], declared->query});
    else
        flow_work_push(c->work, &c->tables.node_types,
                       (flow_blob_node_type){name, s[FLOW_LIST_IN_EVENTS], s[FLOW_LIST_OUT_EVENTS],
                                             s[FLOW_LIST_LATER], s[FLOW_LIST_INPUTS],
                                             s[FLOW_LIST_OUTPUTS], s[FLOW_LIST_STATE]});
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void table_names(flow_compiler *c) {
    const char **names = c->model->names.items;
    if (!names) return;
    qsort(names, c->model->names.count, sizeof *names, by_text);
    for (uint32_t i = 0; i < c->model->names.count; i++) {
        flow_string name = flow_string_of(c, names[i]);
        if (!i || strcmp(names[i - 1], names[i]) != 0)
            flow_work_push(c->work, &c->tables.names, name);
    }
}

static void describe_properties(flow_compiler *c) {
    for (uint32_t i = 0; i < c->tables.remotes.count; i++) {
        const flow_blob_remote *remote = &c->tables.remotes.items[i];
        const flow_named_field *own =
            flow_own_field(c->model->sections[FLOW_PROPERTIES].all.items[i]);
        flow_ir_property property = {remote->type, own ? own->number : FLOW_NONE, remote->cell};
        flow_work_push(c->work, &c->context.properties, property);
    }
}

void flow_table_declarations(flow_compiler *c) {
    flow_work_push(c->work, &c->tables.strings, 0);
    c->head.name = flow_string_of(c, c->model->name);
    for (flow_section section = FLOW_PROPERTIES; section < FLOW_SECTION_COUNT; section++) {
        uint32_t count = c->model->sections[section].all.count;
        if (!count || section == FLOW_CHECKS) continue;
        flow_declaration **all = c->model->sections[section].all.items;
        qsort(all, count, sizeof(flow_declaration *), by_name);
        c->model->sections[section].places = (flow_lookup){0};
        for (uint32_t i = 0; i < count; i++) {
            all[i]->index = i;
            flow_lookup_put(c->work, &c->model->sections[section].places, all[i]->name,
                            strlen(all[i]->name), i + 1);
            if (section == FLOW_PROPERTIES)
                table_property(c, all[i]);
            else if (section == FLOW_EFFECTS)
                table_effect(c, all[i]);
            else if (section == FLOW_VARIABLES)
                all[i]->field = declared_field(c, all[i], FLOW_ROLE_VARIABLE);
            else
                table_signatures(c, section, all[i]);
            if (section == FLOW_EVENTS) table_defaults(c, all[i]);
        }
    }
    table_names(c);
    describe_properties(c);
}

static int by_field_name(const void *a, const void *b) {
    const flow_named_field *x = *(flow_named_field *const *)a, *y = *(flow_named_field *const *)b;
    int order = strcmp(x->name, y->name);
    return order ? order : (int)x->role - (int)y->role;
}

void flow_table_fields(flow_compiler *c) {
    flow_named_field **kept = flow_take(c->work, flow_named_field *, c->fields.count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < c->fields.count; i++)
        if (!c->context.fields.items[i].dropped) kept[count++] = c->fields.items[i];
    qsort(kept, count, sizeof(flow_named_field *), by_field_name);
    for (uint32_t i = 0; i < count; i++) {
        flow_named_field *field = kept[i];
        if (i && !by_field_name(&kept[i - 1], &kept[i]))
            flow_work_limit(c->work, c->work->log->path, 1,
                            "two nodes keep state under the name \"%s\": rename one", field->name);
        flow_ir_field *placed = &c->context.fields.items[field->number];
        placed->index = i;
        placed->cell = c->head.cell_count;
        c->head.cell_count += flow_type_words(field->type);
        flow_blob_field made = {.name = flow_string_of(c, field->name),
                                .type = field->type,
                                .role = field->role,
                                .cell = placed->cell,
                                .switches = field->switches,
                                .is_moment = field->is_moment,
                                .is_scratch = field->is_scratch,
                                .lack = (uint16_t)field->lack,
                                .resume = field->resume};
        made.was = flow_string_of(c, field->was);
        memcpy(made.value, field->value, sizeof made.value);
        flow_work_push(c->work, &c->tables.fields, made);
    }
}

static bool reads_inputs(const flow_trace_point *point) {
    if (point->kind == FLOW_SITE_FIRES) return false;
    const flow_in_event *in = point->node->ins.items;
    while (in->name != point->event) in++;
    return in->reads;
}

void flow_table_traces(flow_compiler *c) {
    for (uint32_t i = 0; i < c->trace_points.count; i++) {
        const flow_trace_point *point = &c->trace_points.items[i];
        const flow_node *node = point->node;
        flow_signature pins =
            point->kind == FLOW_SITE_STARTS
                ? flow_outputs_signature(c, node, false)
                : flow_inputs_signature(c, node, reads_inputs(point) ? 0 : node->inputs.count);
        if (pins.count > FLOW_MAX_PINS) pins.count = FLOW_MAX_PINS;
        flow_blob_site site = flow_site_of(c, node, point->event, &pins);
        site.file = flow_string_of(c, node->scope->file->relative);
        site.line = node->line;
        site.kind = point->kind;
        flow_work_push(c->work, &c->tables.traces, site);
    }
    for (uint32_t i = 0; i < c->numbered.count; i++) {
        const flow_node *node = c->numbered.items[i];
        flow_blob_node made = {.id = flow_string_of(c, node->id), .line = node->line};
        made.file = flow_string_of(c, node->scope->file->relative);
        flow_work_push(c->work, &c->tables.nodes, made);
    }
}

/* Lays the block out, and with `block` also fills it. Returns its size. */
static uint64_t lay_out(flow_compiler *c, char *block) {
    uint64_t at = sizeof c->head;
#define PLACE(name, item)                                                                          \
    at = (at + 7) & ~(uint64_t)7;                                                                  \
    c->head.name = (flow_span){(uint32_t)at, c->tables.name.count};                                \
    if (block && c->tables.name.count)                                                             \
        memcpy(block + at, c->tables.name.items, c->tables.name.count * sizeof(item));             \
    at += (uint64_t)c->tables.name.count * sizeof(item);
    FLOW_BLOB_TABLES(PLACE)
#undef PLACE
    at = (at + 7) & ~(uint64_t)7;
    c->head.envelope.sources =
        (flow_span){(uint32_t)at, c->model->options->strip ? 0 : c->model->files.count};
    for (uint32_t i = 0; i < c->head.envelope.sources.count; i++) {
        const flow_file *file = c->model->files.items[i];
        uint32_t sizes[2] = {(uint32_t)strlen(file->relative) + 1, (uint32_t)file->size};
        if (block) {
            memcpy(block + at, sizes, sizeof sizes);
            memcpy(block + at + sizeof sizes, file->relative, sizes[0]);
            memcpy(block + at + sizeof sizes + sizes[0], file->bytes, sizes[1]);
        }
        at += sizeof sizes + (uint64_t)sizes[0] + sizes[1];
    }
    return at;
}

static void table_literals(flow_compiler *c) {
    for (uint32_t i = 0; i < c->model->literals.count; i++) {
        const struct flow_literal *literal = &c->model->literals.items[i];
        flow_work_push(
            c->work, &c->tables.literals,
            (flow_blob_literal){literal->type, {c->tables.literal_words.count, literal->count}});
        for (uint32_t k = 0; k < literal->count; k++)
            flow_work_push(c->work, &c->tables.literal_words, literal->words[k]);
    }
}

const flow_blob *flow_assemble(flow_compiler *c) {
    table_literals(c);
#define ADOPT(from, name)                                                                          \
    (c->tables.name.items = (from).name.items, c->tables.name.count = (from).name.count)
    ADOPT(c->context, queries);
    ADOPT(c->code, instructions);
    ADOPT(c->code, marks);
    ADOPT(c->code, edits);
    ADOPT(c->code, operands);
    ADOPT(c->code, registers);
    ADOPT(c->code, kinds);
#undef ADOPT
    uint64_t size = lay_out(c, NULL);
    if (size > INT32_MAX) flow_work_stop(c->work, FLOW_ERROR_LIMIT);
    flow_blob *blob = flow_work_take(c->work, &c->work->arena, (size_t)size, 1);
    lay_out(c, (char *)blob);
    *blob = c->head;
    flow_blob_envelope *envelope = &blob->envelope;
    memcpy(envelope->magic, FLOW_BLOB_MAGIC, sizeof envelope->magic);
    memcpy(envelope->version, FLOW_VERSION, sizeof FLOW_VERSION);
    envelope->size = (uint32_t)size;
    envelope->revision = FLOW_BLOB_REVISION;
    flow_blob_seal(blob);
    return blob;
}
