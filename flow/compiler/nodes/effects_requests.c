/* Nodes for effects and transactions. */
#include "compiler/graph/declarations.h"
#include "compiler/graph/diagnostics.h"
#include "compiler/graph/pins.h"
#include "compiler/nodes/catalog.h"

FLOW_SHAPE(shape_affect) {
    if (flow_setting_declared(model, node, "effect", FLOW_EFFECTS))
        node->inputs.items[1].type = node->declaration->type;
}

FLOW_ACT(affect) {
    flow_put(c, in[0].at[0]);
    flow_put(c, in[2].at[0]);
    flow_put_term(c, in[1]);
    flow_serve(c, FLOW_SERVICE_AFFECT, node->declaration->index);
}

FLOW_SHAPE(shape_effect) {
    if (flow_setting_declared(model, node, "effect", FLOW_EFFECTS))
        node->outputs.items[0].type = node->declaration->type;
}

FLOW_SHAPE(check_effect) {
    node->reads_effects = true;
    if (node->declaration && !node->declaration->own)
        flow_node_fault(
            model, node, NULL,
            "effect \"%s\" is declared with \"own\": false, so this entity does not receive it",
            node->declaration->name);
}

FLOW_EVALUATE(effect) {
    out[0] = flow_emit_load(c, node->declaration->field);
    out[1] = flow_emit_load(c, node->declaration->count_field);
}

/* In the order of flow_step_kind. Each entry of "steps" has an input for its entity, and then one
 * for each of these that it gives. */
static const char *const step_kinds[] = {"expect", "set", "add"};

static void shape_step(flow_model *model, flow_node *node, const flow_item *step, const char *name,
                       uint32_t *total) {
    static const char *const keys[] = {"of", "property", "expect", "set", "add", "note", NULL};
    flow_work *work = &model->work;
    if (!flow_expect_keys(model, node->scope->file, step, keys,
                          flow_format(work, "node \"%s\": %s", node->id, name)))
        return;
    const flow_item *named = flow_item_find(step, "property"), *add = flow_item_find(step, "add"),
                    *set = flow_item_find(step, "set");
    if (!named || named->form != FLOW_FORM_TEXT || (add && set) ||
        !(add || set || flow_item_find(step, "expect"))) {
        flow_node_fault(
            model, node, step,
            "%s needs a \"property\", and \"expect\" or one of \"set\" and \"add\", or both", name);
        return;
    }
    const flow_declaration *property =
        flow_declaration_need(model, node, named, FLOW_PROPERTIES, named->text);
    flow_type type = property ? property->type : 0;
    if (add && type && type != FLOW_INT && type != FLOW_NUMBER && type != FLOW_VEC3)
        flow_node_fault(model, node, add, "%s cannot add to \"%s\", which is %s", name, named->text,
                        flow_type_phrase(type));
    flow_add_input(model, node, &(flow_pin_row)FLOW_PIN_OR_SELF(flow_concat(work, name, ".of", "")),
                   flow_item_find(step, "of"));
    for (size_t kind = 0; kind < FLOW_COUNT_OF(step_kinds); kind++) {
        const flow_item *value = flow_item_find(step, step_kinds[kind]);
        if (value)
            flow_add_input(
                model, node,
                &(flow_pin_row)FLOW_PIN(flow_concat(work, name, ".", step_kinds[kind]), type),
                value)
                ->enumeration = property ? property->enumeration : NULL;
        *total += value != NULL;
    }
}

static const char *const bounds[] = {"at_most", "at_least"};

static void need_measure(flow_model *model, flow_node *node, const flow_item *where,
                         const flow_item *name) {
    const flow_declaration *property =
        name && name->form == FLOW_FORM_TEXT
            ? flow_declaration_need(model, node, where, FLOW_PROPERTIES, name->text)
            : NULL;
    if (property && property->type && property->type != FLOW_INT && property->type != FLOW_NUMBER)
        flow_node_fault(model, node, where,
                        "check \"%s\" compares \"%s\", which is %s, not an int or a number",
                        where->text, name->text, flow_type_phrase(property->type));
}

FLOW_SHAPE(shape_request) {
    const flow_item *steps = flow_setting(node, "steps"), *checks = flow_setting(node, "checks");
    uint32_t total = 0;
    for (uint32_t i = 0; steps && i < steps->count; i++)
        shape_step(model, node, &steps->items[i], flow_format(&model->work, "steps[%u]", i),
                   &total);
    if (total > FLOW_MAX_STEPS || (checks && checks->count > FLOW_MAX_STEPS / 2))
        flow_node_fault(model, node, NULL,
                        "it is past the limit of %d expects, sets and adds, or of %d checks",
                        FLOW_MAX_STEPS, FLOW_MAX_STEPS / 2);
    for (uint32_t i = 0; checks && i < checks->count; i++) {
        const flow_item *name = &checks->items[i];
        const flow_declaration *check =
            name->form == FLOW_FORM_TEXT
                ? flow_declaration_need(model, node, name, FLOW_CHECKS, name->text)
                : NULL;
        if (check) need_measure(model, node, name, flow_item_find(check->item, "property"));
        for (size_t j = 0; check && j < FLOW_COUNT_OF(bounds); j++)
            need_measure(model, node, name, flow_item_find(check->item, bounds[j]));
    }
    flow_add_carried(model, node);
}

static uint32_t property_index(const flow_compiler *c, const flow_item *name) {
    return flow_declaration_find(c->model, FLOW_PROPERTIES, name->text)->index;
}

static flow_span table_checks(flow_compiler *c, const flow_item *names) {
    uint32_t first = c->tables.checks.count;
    for (uint32_t i = 0; names && i < names->count; i++) {
        const flow_item *check =
            flow_declaration_find(c->model, FLOW_CHECKS, names->items[i].text)->item;
        for (size_t j = 0; j < FLOW_COUNT_OF(bounds); j++) {
            const flow_item *bound = flow_item_find(check, bounds[j]);
            if (!bound) continue;
            bool named = bound->form == FLOW_FORM_TEXT;
            flow_blob_check made = {
                named ? 0 : bound->number, property_index(c, flow_item_find(check, "property")),
                named ? property_index(c, bound) : FLOW_NONE, j ? FLOW_AT_LEAST : FLOW_AT_MOST, 0};
            flow_work_push(c->work, &c->tables.checks, made);
        }
    }
    return (flow_span){first, c->tables.checks.count - first};
}

FLOW_SHAPE(check_request) {
    for (uint32_t i = 0; i < node->inputs.count; i++) {
        const flow_input *input = &node->inputs.items[i];
        if (flow_is_counted(input->type ? input->type : flow_input_type(node, i)))
            flow_node_fault(model, node, input->item,
                            "\"%s\": a request cannot take a list or text; change it when the "
                            "request is accepted",
                            input->name);
    }
}

FLOW_ACT(request) {
    const flow_item *steps = flow_setting(node, "steps");
    flow_blob_request made = {.steps = {c->tables.steps.count, 0}};
    const flow_typed_ref *next = in;
    for (uint32_t i = 0; steps && i < steps->count; i++) {
        flow_ref entity = next++->at[0];
        for (uint32_t kind = 0; kind < FLOW_COUNT_OF(step_kinds); kind++) {
            if (!flow_item_find(&steps->items[i], step_kinds[kind])) continue;
            flow_put(c, entity);
            flow_put_term(c, *next++);
            if (!node->record)
                flow_work_push(
                    c->work, &c->tables.steps,
                    (flow_blob_step){
                        property_index(c, flow_item_find(&steps->items[i], "property")), kind});
            made.steps.count++;
        }
    }
    if (!node->record) {
        made.node = flow_string_of(c, node->id);
        made.was = flow_string_of(c, node->was);
        made.checks = table_checks(c, flow_setting(node, "checks"));
        made.accepted = flow_resume_index(c, node, 1);
        made.rejected = flow_resume_index(c, node, 2);
        flow_work_push(c->work, &c->tables.requests, made);
        node->record = c->tables.requests.count;
    }
    flow_put_args(c, node, in);
    flow_serve(c, FLOW_SERVICE_REQUEST, node->record - 1);
    flow_fire(c, node, 0);
}

static const flow_node_def rows[] = {
    {.name = "affect",
     .about = "In the effect phase, contributes `value` to an entity's effect. `priority` matters "
              "only to an effect that is combined by priority.",
     .flags = FLOW_ROW_READ_ONLY | FLOW_ROW_AFFECTS,
     .settings = {FLOW_NAMED("effect")},
     .inputs = {FLOW_PIN_OR_SELF("of"), FLOW_PIN("value", 0),
                FLOW_PIN_OR("priority", FLOW_NUMBER, 0)},
     .shape = shape_affect,
     .act = affect},
    {.name = "effect",
     .about = "In the update phase, this entity's combined effect, and how many contributions made "
              "it. An expression reads the value as `effects.name`.",
     .flags = FLOW_ROW_QUERY,
     .settings = {FLOW_NAMED("effect")},
     .outputs = {FLOW_PIN("value", 0), FLOW_PIN("count", FLOW_INT)},
     .shape = shape_effect,
     .check = check_effect,
     .evaluate = effect},
    {.name = "request",
     .about = "Asks for a change to be made whole at the end of the update, and fires `out`. Each "
              "of `steps` names a `property`, maybe an entity it is `of`, and a value to `expect`, "
              "to `set` or to `add`. If every `expect` and each of the named `checks` holds, "
              "`accepted` fires, and otherwise `rejected`; either has the `args` as outputs.",
     .flags = FLOW_ROW_ONE_OF,
     .settings = {{"steps", FLOW_SETTING_LIST, true, NULL},
                  {"checks", FLOW_SETTING_NAMES, false, NULL},
                  FLOW_ARGS},
     .ins = {{"in", 0, 1, true}},
     .outs = {"out", "accepted", "rejected"},
     .shape = shape_request,
     .check = check_request,
     .act = request},
};
FLOW_GROUP(flow_army_nodes, "Effects and transactions", rows);
