/* Nodes that hear and send events, and those that call the game. */
#include "base/hash.h"
#include "compiler/graph/declarations.h"
#include "compiler/graph/diagnostics.h"
#include "compiler/graph/pins.h"
#include "compiler/graph/references.h"
#include "compiler/graph/wires.h"
#include "compiler/nodes/catalog.h"

static void shape_hearing(flow_model *model, flow_node *node) {
    const flow_item *entity = flow_setting(node, "entity");
    bool any = flow_setting_flag(node, "any", false);
    if (!entity && !any) return;
    if (entity && any) flow_node_fault(model, node, entity, "give either \"any\" or \"entity\"");
    if (flow_output_find(node, "source").node)
        flow_node_fault(model, node, NULL,
                        "the event has a value named \"source\", which is the output that tells "
                        "whose event it was: rename it");
    node->hearing = entity ? FLOW_HEARS_NAMED : FLOW_HEARS_ANY;
    node->heard = entity ? entity->text : NULL;
    flow_add_output(model, node, "source", FLOW_ENTITY);
}

FLOW_SHAPE(shape_on) {
    if (!flow_setting_declared(model, node, "event", FLOW_EVENTS)) return;
    flow_add_outputs(model, node, &node->declaration->lists[FLOW_LIST_INPUTS]);
    shape_hearing(model, node);
}

FLOW_SHAPE(shape_on_change) {
    const flow_item *name = flow_setting(node, "property");
    flow_declaration *variable = name && !flow_declaration_find(model, FLOW_PROPERTIES, name->text)
                                     ? flow_variable_find(model, node->scope, name->text)
                                     : NULL;
    if (variable) {
        flow_refer_whole(model, node->scope->file, name, FLOW_VARIABLES, name->text);
        node->subject = name->text;
        node->declaration = flow_variable_property(model, variable);
    } else if (!flow_setting_declared(model, node, "property", FLOW_PROPERTIES)) {
        return;
    }
    node->watches = true;
    node->outputs.items[0].type = node->outputs.items[1].type = node->declaration->type;
    shape_hearing(model, node);
}

FLOW_SHAPE(shape_event) {
    const flow_declaration *event = flow_setting_declared(model, node, "event", FLOW_EVENTS);
    if (event && (!strcmp(event->name, "spawned") || !strcmp(event->name, "destroyed")))
        flow_node_fault(model, node, NULL, "only the scene sends \"%s\"", event->name);
}

FLOW_SHAPE(shape_send) {
    shape_event(model, node);
    if (node->declaration) flow_add_args(model, node, &node->declaration->lists[FLOW_LIST_INPUTS]);
}

FLOW_SHAPE(shape_broadcast) {
    shape_send(model, node);
    flow_subject_name(model, node, "behaviour");
}

static void deliver(flow_compiler *c, const flow_node *node, const flow_typed_ref *in,
                    unsigned service, flow_ref to) {
    flow_put(c, to);
    flow_put_args(c, node, in);
    flow_serve(c, service, node->declaration->index);
}

FLOW_ACT(send) { deliver(c, node, in, FLOW_SERVICE_SEND, in[0].at[0]); }
FLOW_ACT(post) { deliver(c, node, in, FLOW_SERVICE_POST, in[0].at[0]); }
FLOW_ACT(broadcast) {
    deliver(c, node, in, FLOW_SERVICE_BROADCAST, flow_word(c, node->value[0].name));
}

/* A node that is given another event is another origin. */
static flow_ref origin_of(flow_compiler *c, const flow_node *node, const char *id) {
    return flow_word(c, flow_name_hash(flow_concat(c->work, id, " ", node->declaration->name)));
}

FLOW_ACT(schedule) {
    flow_ref units = FLOW_DO(UNITS, in[1].at[0]);
    flow_if(c, in[2].at[0]);
    flow_put(c, in[0].at[0]);
    flow_put(c, units);
    flow_put(c, origin_of(c, node, node->id));
    deliver(c, node, in, FLOW_SERVICE_EVERY, origin_of(c, node, node->was ? node->was : node->id));
    flow_else(c);
    flow_put(c, in[0].at[0]);
    deliver(c, node, in, FLOW_SERVICE_SCHEDULE, units);
    flow_end(c);
}

FLOW_ACT(unschedule) {
    flow_put(c, in[0].at[0]);
    flow_serve(c, FLOW_SERVICE_UNSCHEDULE, node->declaration->index);
}

FLOW_SHAPE(shape_call) {
    const flow_declaration *function = flow_setting_declared(model, node, "name", FLOW_FUNCTIONS);
    if (!function) return;
    flow_add_args(model, node, &function->lists[FLOW_LIST_INPUTS]);
    flow_add_outputs(model, node, &function->lists[FLOW_LIST_OUTPUTS]);
    node->query = function->query;
    if (!node->query) return;
    if (node->outs.items[0].item)
        flow_node_fault(model, node, node->outs.items[0].item,
                        "\"%s\" is a query, so it has no \"out\": wire an input to it",
                        function->name);
    node->ins.count = node->outs.count = 0;
}

FLOW_EVALUATE(ask) {
    flow_put_args(c, node, in);
    flow_serve(c, FLOW_SERVICE_CALL, node->declaration->index);
    for (uint32_t i = 0; i < node->outputs.count; i++)
        out[i] = flow_result(c, node->outputs.items[i].type);
}

FLOW_ACT(call) {
    flow_typed_ref *out = flow_borrow(c->work, flow_typed_ref, node->outputs.count);
    ask(c, node, in, out);
    for (uint32_t i = 0; i < node->outputs.count; i++)
        flow_emit_store(c, flow_output_field(c, node, i), out[i]);
}

FLOW_SHAPE(shape_log) {
    const flow_item *message = node->inputs.items[0].item, *args = flow_setting(node, "args");
    /* A plain message needs no text to be made. */
    if (message && message->form == FLOW_FORM_TEXT) node->subject = message->text;
    if (!message || node->subject) node->inputs.count = 0;
    for (uint32_t i = 0; args && i < args->count; i++)
        flow_add_input(model, node, &(flow_pin_row){.name = args->items[i].key}, &args->items[i]);
}

FLOW_ACT(write_log) {
    flow_signature pins = flow_inputs_signature(c, node, 0);
    if (!node->record) {
        if (!node->subject && flow_item_find(node->item, "message")) pins.items[0].name = "";
        flow_blob_site site = flow_site_of(c, node, "in", &pins);
        flow_work_push(c->work, &c->tables.sites, site);
        node->record = c->tables.sites.count;
    }
    flow_put_args(c, node, in);
    flow_serve(c, FLOW_SERVICE_LOG, node->record - 1);
}

#define HEARING                                                                                    \
    {"any", FLOW_SETTING_FLAG, false, NULL}, { "entity", FLOW_SETTING_TEXT, false, NULL }

static const flow_node_def rows[] = {
    {.name = "on",
     .about = "Fires when the entity gets the event, and gives the event's values as outputs. With "
              "`any` it hears every entity instead, and with `entity` the one of that name; the "
              "output `source` then tells which it was.",
     .flags = FLOW_ROW_SOURCE,
     .settings = {FLOW_NAMED("event"), HEARING},
     .outs = {"out"},
     .shape = shape_on},
    {.name = "on_change",
     .about = "Fires after a property, or one of the graph's variables, has been set to another "
              "value. The change is queued like any event. `any` and `entity` work as for `on`.",
     .flags = FLOW_ROW_SOURCE,
     .settings = {FLOW_NAMED("property"), HEARING},
     .outs = {"out"},
     .outputs = {FLOW_PIN("value", 0), FLOW_PIN("previous", 0)},
     .shape = shape_on_change},
    {.name = "send",
     .about = "Queues an event for an entity.",
     .settings = {FLOW_NAMED("event"), FLOW_ARGS},
     .inputs = {FLOW_PIN_OR_SELF("to")},
     .shape = shape_send,
     .act = send},
    {.name = "post",
     .about = "Sends an event at the next update.",
     .settings = {FLOW_NAMED("event"), FLOW_ARGS},
     .inputs = {FLOW_PIN_OR_SELF("to")},
     .shape = shape_send,
     .act = post},
    {.name = "broadcast",
     .about = "Queues an event for every entity that has the behaviour switched on.",
     .settings = {FLOW_NAMED("event"), FLOW_NAMED("behaviour"), FLOW_ARGS},
     .shape = shape_broadcast,
     .act = broadcast},
    {.name = "schedule",
     .about = "Sends an event after a while, and with `repeat` again each period. The timer "
              "belongs to the entity that gets it.",
     .settings = {FLOW_NAMED("event"), FLOW_ARGS},
     .inputs = {FLOW_PIN_OR_SELF("to"), FLOW_PIN("seconds", FLOW_NUMBER),
                FLOW_PIN_OR("repeat", FLOW_BOOL, 0)},
     .shape = shape_send,
     .act = schedule},
    {.name = "unschedule",
     .about = "Ends all of an entity's timers for an event.",
     .settings = {FLOW_NAMED("event")},
     .inputs = {FLOW_PIN_OR_SELF("to")},
     .shape = shape_event,
     .act = unschedule},
    {.name = "call",
     .about = "Calls a host function, and gives its outputs. For a function declared as a query, "
              "the node is a query too, and has no events.",
     .settings = {FLOW_NAMED("name"), FLOW_ARGS},
     .shape = shape_call,
     .evaluate = ask,
     .act = call},
    {.name = "log",
     .about = "Hands the message and the `args`, which may have any names, to the scene's log.",
     .flags = FLOW_ROW_READ_ONLY | FLOW_ROW_TAKES_ANY,
     .settings = {FLOW_ARGS},
     .inputs = {FLOW_PIN_OPTIONAL("message", FLOW_TEXT)},
     .shape = shape_log,
     .act = write_log},
};
FLOW_GROUP(flow_event_nodes, "Events and the game", rows);
