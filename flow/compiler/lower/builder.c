/* Adding steps to the routine being lowered. */
#include "compiler/lower/builder.h"

#include "compiler/graph/list_literals.h"
#include "compiler/lower/blob_writer.h"

#include <string.h>

static uint32_t number_of(flow_compiler *c, flow_node *node) {
    while (node->owner) node = node->owner;
    if (!node->number) {
        flow_work_push(c->work, &c->numbered, node);
        node->number = c->numbered.count;
    }
    return node->number;
}

/* A query's arithmetic counts as its action's, but a call that can fail is its own. */
flow_ref flow_emit(flow_compiler *c, flow_op op) {
    op.node = number_of(c, op.code == FLOW_OP_SERVICE && c->asking ? c->asking : c->origin);
    return flow_ir_add(&c->context, &c->ir, op);
}

/* Fills the places that a value of this type does not use. */
static flow_typed_ref whole(flow_typed_ref term) {
    return flow_type_words(term.type) > 1 ? term : flow_scalar(term.type, term.at[0]);
}

flow_typed_ref flow_emit_literal(flow_compiler *c, flow_type type, const flow_value *words) {
    flow_typed_ref term = {.type = type};
    if (flow_is_counted(type) && words->bits) {
        flow_emit(c, (flow_op){FLOW_OP_SERVICE, .flags = FLOW_SERVICE_LITERAL,
                               .index = (uint32_t)words->bits - 1});
        return flow_result(c, type);
    }
    for (uint32_t i = 0; i < flow_type_words(type); i++)
        term.at[i] = flow_constant_new(&c->context, flow_machine_type_of(type), words[i]);
    return whole(term);
}

flow_ref flow_emit_unequal(flow_compiler *c, flow_typed_ref a, flow_typed_ref b) {
    static const uint8_t codes[] = {0, FLOW_OP_NE_B, FLOW_OP_NE_I, FLOW_OP_NE_N, FLOW_OP_NE_W};
    if (flow_is_counted(a.type)) {
        flow_put_term(c, a);
        flow_put_term(c, b);
        flow_serve(c, FLOW_SERVICE_SAME, a.type);
        flow_ref same = flow_result(c, FLOW_BOOL).at[0];
        return FLOW_DO(NOT_B, same);
    }
    flow_ref any = flow_bool(c, false);
    for (uint32_t i = 0; i < flow_type_words(a.type); i++)
        any = FLOW_DO(OR_B, any,
                      flow_emit(c, (flow_op){.code = codes[flow_machine_type_of(a.type)],
                                             .in = {a.at[i], b.at[i]}}));
    return any;
}

flow_typed_ref flow_emit_select(flow_compiler *c, flow_ref condition, flow_typed_ref yes,
                                flow_typed_ref no) {
    static const uint8_t codes[] = {0, FLOW_OP_SELECT_B, FLOW_OP_SELECT_I, FLOW_OP_SELECT_N,
                                    FLOW_OP_SELECT_W};
    for (uint32_t i = 0; i < flow_type_words(yes.type); i++)
        yes.at[i] = flow_emit(c, (flow_op){.code = codes[flow_machine_type_of(yes.type)],
                                           .in = {condition, yes.at[i], no.at[i]}});
    return whole(yes);
}

flow_typed_ref flow_emit_lerp(flow_compiler *c, flow_typed_ref a, flow_typed_ref b, flow_ref t) {
    for (uint32_t i = 0; i < flow_type_words(a.type); i++)
        a.at[i] = FLOW_DO(ADD_N, a.at[i], FLOW_DO(MUL_N, FLOW_DO(SUB_N, b.at[i], a.at[i]), t));
    return whole(a);
}

void flow_if(flow_compiler *c, flow_ref condition) {
    FLOW_DO(IF, condition);
    c->nesting++;
}

void flow_else(flow_compiler *c) { FLOW_DO(ELSE, 0); }

void flow_end(flow_compiler *c) {
    flow_emit(c, (flow_op){.code = FLOW_IR_END});
    c->nesting--;
}

flow_ref flow_loop(flow_compiler *c, flow_op head) {
    if (++c->loops > FLOW_MAX_LOOPS)
        flow_work_limit(c->work, c->origin->scope->file->path, c->origin->line,
                        "node \"%s\": loops are nested past the limit of %d", c->origin->id,
                        FLOW_MAX_LOOPS);
    c->nesting++;
    head.kind = head.code == FLOW_OP_REPEAT ? FLOW_KIND_I : FLOW_KIND_W;
    return flow_emit(c, head);
}

void flow_next(flow_compiler *c) {
    FLOW_DO(NEXT, 0);
    c->loops--;
    c->nesting--;
}

flow_named_field *flow_field_new(flow_compiler *c, flow_named_field field) {
    flow_named_field *made = flow_take(c->work, flow_named_field, 1);
    *made = field;
    made->number = c->fields.count;
    flow_work_push(c->work, &c->fields, made);
    flow_work_push(c->work, &c->context.fields,
                   (flow_ir_field){.type = field.type, .role = field.role});
    return made;
}

flow_named_field *flow_state(flow_compiler *c, flow_node *node, const char *name, flow_type type) {
    for (flow_named_field *field = node->fields; field; field = field->next)
        if (!strcmp(field->own_name, name)) return field;
    flow_named_field field = {.name = flow_concat(c->work, node->id, ".", name),
                              .own_name = name,
                              .type = type,
                              .role = FLOW_ROLE_STATE,
                              .next = node->fields};
    if (node->was) field.was = flow_concat(c->work, node->was, ".", name);
    return node->fields = flow_field_new(c, field);
}

flow_named_field *flow_moment_field(flow_compiler *c, flow_node *node, const char *name) {
    flow_named_field *field = flow_state(c, node, name, FLOW_NAME);
    field->is_moment = true;
    return field;
}

flow_named_field *flow_output_field(flow_compiler *c, flow_node *node, uint32_t output) {
    flow_named_field *field =
        flow_state(c, node, node->outputs.items[output].name, node->outputs.items[output].type);
    if (!(node->row->flags & FLOW_ROW_READS_OUTPUTS)) field->lack = FLOW_LACK_LISTED;
    return field;
}

static flow_typed_ref read_cells(flow_compiler *c, flow_code first, flow_type type, uint32_t number,
                                 flow_ref entity) {
    flow_typed_ref term = {.type = type};
    flow_machine_type kind = flow_machine_type_of(type);
    for (uint32_t i = 0; i < flow_type_words(type); i++)
        term.at[i] = flow_emit(c, (flow_op){.code = flow_code_for(first, kind),
                                            .kind = (uint8_t)kind,
                                            .index = flow_slot_for(number, i),
                                            .in = {entity}});
    return whole(term);
}

flow_typed_ref flow_emit_load(flow_compiler *c, const flow_named_field *field) {
    return read_cells(c, FLOW_OP_LOAD_B, field->type, field->number, 0);
}

flow_typed_ref flow_fetch(flow_compiler *c, const flow_declaration *property, flow_ref entity) {
    return read_cells(c, FLOW_OP_FETCH_B, property->type, property->index, entity);
}

static void report_change(flow_compiler *c, const flow_named_field *field, flow_typed_ref value,
                          flow_typed_ref previous) {
    static const uint8_t differs[] = {0, FLOW_OP_NE_B, FLOW_OP_NE_I, FLOW_OP_DIFFER_N,
                                      FLOW_OP_NE_W};
    flow_ref changed = 0;
    for (uint32_t i = 0; i < flow_type_words(field->type); i++) {
        flow_ref one = flow_emit(c, (flow_op){.code = differs[flow_machine_type_of(field->type)],
                                              .in = {value.at[i], previous.at[i]}});
        changed = i ? FLOW_DO(OR_B, changed, one) : one;
    }
    flow_if(c, changed);
    flow_put_term(c, value);
    flow_put_term(c, previous);
    flow_serve(c, FLOW_SERVICE_CHANGED, field->number);
    flow_end(c);
}

/* Leaves alone the words that have been put. */
static void serve_one(flow_compiler *c, uint8_t service, uint32_t index, flow_ref word) {
    flow_ref *words = flow_borrow(c->work, flow_ref, 1);
    *words = word;
    flow_emit(c, (flow_op){FLOW_OP_SERVICE, .flags = service, .index = index, .count = 1,
                           .words = words});
}

void flow_emit_store(flow_compiler *c, const flow_named_field *field, flow_typed_ref value) {
    bool visible = field->role != FLOW_ROLE_STATE;
    flow_typed_ref previous = visible ? flow_emit_load(c, field) : value;
    if (flow_is_counted(field->type)) serve_one(c, FLOW_SERVICE_HOLD, field->number, value.at[0]);
    for (uint32_t i = 0; i < flow_type_words(field->type); i++)
        flow_emit(
            c, (flow_op){.code = flow_code_for(FLOW_OP_STORE_B, flow_machine_type_of(field->type)),
                         .index = flow_slot_for(field->number, i),
                         .in = {value.at[i]}});
    if (visible) report_change(c, field, value, previous);
}

void flow_put(flow_compiler *c, flow_ref ref) { flow_work_push(c->work, &c->words, ref); }

void flow_put_term(flow_compiler *c, flow_typed_ref term) {
    if (flow_is_counted(term.type)) flow_work_push(c->work, &c->counted, term.at[0]);
    for (uint32_t i = 0; i < flow_type_words(term.type); i++) flow_put(c, term.at[i]);
}

void flow_put_args(flow_compiler *c, const flow_node *node, const flow_typed_ref *in) {
    for (uint32_t i = node->args; i < node->inputs.count; i++) flow_put_term(c, in[i]);
}

void flow_serve(flow_compiler *c, unsigned service, uint32_t index) {
    bool queues = service == FLOW_SERVICE_SEND || service == FLOW_SERVICE_BROADCAST;
    bool keeps = flow_service_orders[service] == FLOW_DEFERRED && service != FLOW_SERVICE_CHANGED;
    for (uint32_t i = 0; keeps && i < c->counted.count; i++)
        flow_emit_share(c, c->counted.items[i], queues ? FLOW_LEND : FLOW_CARRY);
    c->counted.count = 0;
    flow_op op = {.code = FLOW_OP_SERVICE,
                  .flags = (uint8_t)service,
                  .index = index,
                  .count = c->words.count};
    if (op.count)
        op.words = memcpy(flow_borrow(c->work, flow_ref, op.count), c->words.items,
                          op.count * sizeof(flow_ref));
    c->words.count = 0;
    flow_emit(c, op);
}

flow_typed_ref flow_result(flow_compiler *c, flow_type type) {
    flow_typed_ref term = {.type = type};
    for (uint32_t i = 0; i < flow_type_words(type); i++)
        term.at[i] = flow_emit(
            c, (flow_op){.code = FLOW_IR_RESULT, .kind = (uint8_t)flow_machine_type_of(type)});
    return whole(term);
}

/* A literal is never freed or edited. */
void flow_emit_share(flow_compiler *c, flow_ref value, flow_sharing how) {
    if (!flow_is_constant(value) && !flow_is_service(&c->ir.ops[value - 1], FLOW_SERVICE_LITERAL))
        serve_one(c, FLOW_SERVICE_SHARE, how, value);
}

flow_typed_ref flow_emit_text(flow_compiler *c, flow_ref name) {
    if (flow_is_constant(name)) {
        flow_value word = flow_constant_value(&c->context, name);
        word = flow_counted_literal(c->model, FLOW_TEXT, &word, 1);
        return flow_emit_literal(c, FLOW_TEXT, &word);
    }
    struct flow_parameter pin = {.name = "name", .type = FLOW_NAME};
    serve_one(c, FLOW_SERVICE_JOIN, flow_add_site(c, &(flow_signature){&pin, 1}), name);
    return flow_result(c, FLOW_TEXT);
}

uint32_t flow_add_site(flow_compiler *c, const flow_signature *pins) {
    flow_blob_site site = {.pins = flow_write_pins(c, pins)};
    flow_work_push(c->work, &c->tables.sites, site);
    return c->tables.sites.count - 1;
}
