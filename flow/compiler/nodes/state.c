/* Nodes for properties, variables and entities. */
#include "compiler/graph/declarations.h"
#include "compiler/graph/diagnostics.h"
#include "compiler/graph/pins.h"
#include "compiler/graph/references.h"
#include "compiler/nodes/catalog.h"

static flow_type declared_type(flow_model *model, flow_node *node) {
    const char *setting = node->row->settings[0].name;
    const flow_declaration *declared = flow_setting_declared(
        model, node, setting, !strcmp(setting, "property") ? FLOW_PROPERTIES : FLOW_VARIABLES);
    return declared ? declared->type : 0;
}

FLOW_SHAPE(shape_get) { node->outputs.items[0].type = declared_type(model, node); }
FLOW_SHAPE(shape_set_variable) { node->inputs.items[0].type = declared_type(model, node); }

static void add_property(flow_model *model, flow_node *node, const flow_item *item,
                         const flow_declaration *property) {
    flow_add_input(model, node,
                   &(flow_pin_row){.name = item->key, .type = property ? property->type : 0}, item)
        ->enumeration = property ? property->enumeration : NULL;
}

/* The `properties` follow `of` and `value`. */
FLOW_SHAPE(shape_set) {
    const flow_item *several = flow_item_find(node->item, "properties"),
                    *given = flow_setting(node, "properties");
    bool one = flow_item_find(node->item, "property"), valued = node->inputs.items[1].item;
    if (several ? one || valued : !one)
        flow_node_fault(model, node, NULL,
                        "give either \"property\" and \"value\", or \"properties\"");
    else if (one && !valued)
        flow_input_fault(model, node, &node->inputs.items[1], NULL, "is missing");
    node->inputs.items[1].type = declared_type(model, node);
    for (uint32_t i = 0; given && i < given->count; i++) {
        const flow_item *item = &given->items[i];
        flow_refer_whole(model, node->scope->file, item, FLOW_PROPERTIES, item->key);
        add_property(model, node, item,
                     flow_declaration_need(model, node, item, FLOW_PROPERTIES, item->key));
    }
}

FLOW_EVALUATE(get) { *out = flow_fetch(c, node->declaration, in[0].at[0]); }
FLOW_EVALUATE(get_variable) { *out = flow_emit_load(c, node->declaration->field); }

static void assign(flow_compiler *c, flow_ref entity, const flow_declaration *property,
                   flow_typed_ref value) {
    const flow_named_field *own = flow_own_field(property);
    if (own && flow_defined_by(&c->ir, entity, FLOW_OP_SELF)) {
        flow_emit_store(c, own, value);
        return;
    }
    flow_put(c, entity);
    flow_put_term(c, value);
    flow_serve(c, FLOW_SERVICE_SET, property->index);
}

FLOW_ACT(set) {
    if (node->declaration) assign(c, in[0].at[0], node->declaration, in[1]);
    for (uint32_t i = 2; i < node->inputs.count; i++)
        assign(c, in[0].at[0],
               flow_declaration_find(c->model, FLOW_PROPERTIES, node->inputs.items[i].name), in[i]);
}

FLOW_ACT(set_variable) { flow_emit_store(c, node->declaration->field, in[0]); }

FLOW_SHAPE(shape_let) { node->outputs.items[0].like = 1; }
FLOW_ACT(let) { flow_emit_store(c, flow_output_field(c, node, 0), in[0]); }

/* The scene checks the properties that the graph does not declare, at the first spawn. */
FLOW_SHAPE(shape_spawn) {
    const flow_item *prefab = flow_setting(node, "prefab"),
                    *given = flow_setting(node, "properties");
    node->subject = prefab ? prefab->text : NULL;
    const flow_item *wired = flow_item_find(node->item, "prefab");
    if (wired && wired->form == FLOW_FORM_OBJECT)
        flow_add_input(model, node, &(flow_pin_row)FLOW_PIN("prefab", FLOW_NAME), wired);
    node->args = node->inputs.count;
    for (uint32_t i = 0; given && i < given->count; i++) {
        const flow_item *item = &given->items[i];
        const flow_declaration *property = flow_declaration_find(model, FLOW_PROPERTIES, item->key);
        flow_refer_whole(model, node->scope->file, item, FLOW_PROPERTIES, item->key);
        add_property(model, node, item, property);
    }
}

FLOW_ACT(spawn) {
    if (!node->record) {
        flow_signature properties = flow_inputs_signature(c, node, node->args);
        flow_blob_spawn made = {.prefab = flow_string_of(c, node->subject)};
        made.properties = flow_write_pins(c, &properties);
        flow_work_push(c->work, &c->tables.spawns, made);
        node->record = c->tables.spawns.count;
    }
    if (node->args) flow_put_term(c, in[0]);
    flow_put_args(c, node, in);
    flow_serve(c, node->args ? FLOW_SERVICE_SPAWN_NAMED : FLOW_SERVICE_SPAWN, node->record - 1);
    flow_give(c, node, 0, flow_result(c, FLOW_ENTITY).at[0]);
}

FLOW_ACT(destroy) {
    flow_put_args(c, node, in);
    flow_serve(c, FLOW_SERVICE_DESTROY, 0);
}

FLOW_EVALUATE(alive) {
    *out = flow_scalar(
        FLOW_BOOL,
        flow_emit(c, (flow_op){.code = FLOW_OP_ALIVE, .kind = FLOW_KIND_B, .in = {in[0].at[0]}}));
}

FLOW_SHAPE(shape_behaviour) { flow_subject_name(model, node, "behaviour"); }

FLOW_ACT(enable) {
    flow_put(c, in[0].at[0]);
    flow_put(c, flow_word(c, node->value[0].name));
    flow_put(c, in[1].at[0]);
    flow_serve(c, FLOW_SERVICE_ENABLE, 0);
}

FLOW_EVALUATE(enabled) {
    flow_put(c, in[0].at[0]);
    flow_put(c, flow_word(c, node->value[0].name));
    flow_serve(c, FLOW_SERVICE_ENABLED, 0);
    *out = flow_result(c, FLOW_BOOL);
}

FLOW_ACT(set_name) {
    flow_put_args(c, node, in);
    flow_serve(c, FLOW_SERVICE_SET_NAME, 0);
}

FLOW_EVALUATE(find) {
    flow_put_args(c, node, in);
    flow_serve(c, FLOW_SERVICE_FIND, 0);
    *out = flow_result(c, FLOW_ENTITY);
}

static const flow_node_def rows[] = {
    {.name = "get",
     .about = "An entity's property. A dead entity, or one that lacks it, gives the type's zero.",
     .flags = FLOW_ROW_QUERY,
     .settings = {FLOW_NAMED("property")},
     .inputs = {FLOW_PIN_OR_SELF("of")},
     .outputs = {FLOW_PIN("value", 0)},
     .shape = shape_get,
     .evaluate = get},
    {.name = "set",
     .about =
         "Sets an entity's `property` to `value`, or several `properties`, all of whose values are "
         "worked out first. It does nothing to a dead entity, or to one that lacks the property.",
     .settings = {{"property", FLOW_SETTING_TEXT, false, NULL},
                  {"properties", FLOW_SETTING_INPUTS, false, NULL}},
     .inputs = {FLOW_PIN_OR_SELF("of"), FLOW_PIN_OPTIONAL("value", 0)},
     .flags = FLOW_ROW_WRITES,
     .shape = shape_set,
     .act = set},
    {.name = "get_variable",
     .about = "One of this instance's variables.",
     .flags = FLOW_ROW_QUERY,
     .settings = {FLOW_NAMED("variable")},
     .outputs = {FLOW_PIN("value", 0)},
     .shape = shape_get,
     .evaluate = get_variable},
    {.name = "set_variable",
     .about = "Sets one of this instance's variables.",
     .settings = {FLOW_NAMED("variable")},
     .inputs = {FLOW_PIN("value", 0)},
     .shape = shape_set_variable,
     .act = set_variable},
    {.name = "let",
     .about = "Holds a value as it was when the impulse passed, for several nodes to read.",
     .flags = FLOW_ROW_READ_ONLY,
     .inputs = {FLOW_PIN("value", 0)},
     .outputs = {FLOW_PIN("value", 0)},
     .shape = shape_let,
     .act = let},
    {.name = "spawn",
     .about = "Makes an entity, with `properties` in place of the prefab's values. The handle is "
              "usable at once. `prefab` may be a wire or an expression that gives a name.",
     .settings = {{"prefab", FLOW_SETTING_WIRABLE, true, NULL},
                  {"properties", FLOW_SETTING_INPUTS, false, NULL}},
     .outputs = {FLOW_PIN("entity", FLOW_ENTITY)},
     .shape = shape_spawn,
     .act = spawn},
    {.name = "destroy",
     .about = "Ends the entity's life at once, and sends it `destroyed`, whose handlers can still "
              "read it.",
     .inputs = {FLOW_PIN_OR_SELF("entity")},
     .act = destroy},
    {.name = "alive",
     .about = "Whether the entity exists and has not been destroyed.",
     .flags = FLOW_ROW_QUERY,
     .inputs = {FLOW_PIN("entity", 0)},
     .overloads = "e:b",
     .evaluate = alive},
    {.name = "enable",
     .about = "Switches one of an entity's behaviours on or off. The impulse that switches off its "
              "own runs to its end.",
     .settings = {FLOW_NAMED("behaviour")},
     .inputs = {FLOW_PIN_OR_SELF("of"), FLOW_PIN_OR("on", FLOW_BOOL, 1)},
     .shape = shape_behaviour,
     .act = enable},
    {.name = "enabled",
     .about = "Whether the entity has the behaviour, switched on.",
     .flags = FLOW_ROW_QUERY,
     .settings = {FLOW_NAMED("behaviour")},
     .inputs = {FLOW_PIN_OR_SELF("of")},
     .outputs = {FLOW_PIN("value", FLOW_BOOL)},
     .shape = shape_behaviour,
     .evaluate = enabled},
    {.name = "set_name",
     .about = "Points a name at an entity, for `find` and for those that hear it.",
     .inputs = {FLOW_PIN_OR_SELF("of"), FLOW_PIN("name", FLOW_NAME)},
     .act = set_name},
    {.name = "find",
     .about = "The entity of that name, or nil.",
     .flags = FLOW_ROW_QUERY,
     .inputs = {FLOW_PIN("name", 0)},
     .overloads = "t:e",
     .evaluate = find},
};
FLOW_GROUP(flow_state_nodes, "Properties, variables and entities", rows);
