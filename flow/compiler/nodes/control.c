/* Nodes that let an impulse through, or hold it back. */
#include "compiler/graph/diagnostics.h"
#include "compiler/graph/pins.h"
#include "compiler/nodes/catalog.h"

static void fire_either(flow_compiler *c, flow_node *node, flow_ref first) {
    flow_if(c, first);
    flow_fire(c, node, 0);
    flow_else(c);
    flow_fire(c, node, 1);
    flow_end(c);
}

FLOW_ACT(branch) { fire_either(c, node, in[0].at[0]); }

FLOW_ACT(once) {
    const flow_named_field *done = flow_state(c, node, "done", FLOW_BOOL);
    if (event == 1) {
        flow_store_one(c, done, flow_bool(c, false));
        return;
    }
    flow_if(c, FLOW_DO(NOT_B, flow_load_one(c, done)));
    flow_store_one(c, done, flow_bool(c, true));
    flow_fire(c, node, 0);
    flow_end(c);
}

FLOW_EVALUATE(once_is_open) {
    const flow_named_field *done = flow_state(c, node->owner, "done", FLOW_BOOL);
    *out = flow_scalar(FLOW_BOOL, FLOW_DO(NOT_B, flow_load_one(c, done)));
}

FLOW_SHAPE(shape_once) {
    static const flow_node_def open = FLOW_READING(once_is_open);
    flow_add_reading(model, node, "open", FLOW_BOOL, &open);
}

static const flow_named_field *gate_field(flow_compiler *c, flow_node *node) {
    flow_named_field *open = flow_state(c, node, "open", FLOW_BOOL);
    open->value[0] = flow_word_B(flow_setting_flag(node, "start_open", true));
    return open;
}

FLOW_EVALUATE(gate_is_open) { *out = flow_emit_load(c, gate_field(c, node->owner)); }

FLOW_SHAPE(shape_gate) {
    static const flow_node_def open = FLOW_READING(gate_is_open);
    flow_add_reading(model, node, "open", FLOW_BOOL, &open);
}

FLOW_ACT(gate) {
    enum { IN, OPEN, CLOSE, TOGGLE };
    const flow_named_field *open = gate_field(c, node);
    if (event == IN)
        flow_fire_if(c, flow_load_one(c, open), node, 0);
    else
        flow_store_one(c, open,
                       event == TOGGLE ? FLOW_DO(NOT_B, flow_load_one(c, open))
                                       : flow_bool(c, event == OPEN));
}

FLOW_ACT(flip_flop) {
    const flow_named_field *flipped = flow_state(c, node, "flipped", FLOW_BOOL);
    flow_ref first = FLOW_DO(NOT_B, flow_load_one(c, flipped));
    flow_store_one(c, flipped, first);
    fire_either(c, node, first);
}

FLOW_EVALUATE(count_left) {
    flow_ref count = flow_load_one(c, flow_output_field(c, node->owner, 0)), limit = in[0].at[0];
    *out = flow_scalar(FLOW_INT, FLOW_DO(SUB_I, FLOW_DO(MAX_I, limit, count), count));
}

FLOW_SHAPE(shape_counter) {
    static const flow_node_def remaining = {.name = "reading",
                                            .flags = FLOW_ROW_QUERY,
                                            .inputs = {FLOW_PIN("limit", 0)},
                                            .outputs = {FLOW_PIN("value", 0)},
                                            .evaluate = count_left};
    flow_add_reading(model, node, "remaining", FLOW_INT, &remaining);
}

FLOW_ACT(counter) {
    flow_ref zero = flow_int(c, 0);
    flow_ref count =
        event ? zero
              : FLOW_DO(ADD_I, flow_load_one(c, flow_output_field(c, node, 0)), flow_int(c, 1));
    flow_give(c, node, 0, count);
    if (event) return;
    flow_fire(c, node, 0);
    flow_ref limited = FLOW_DO(NE_I, in[0].at[0], zero);
    flow_fire_if(c, FLOW_DO(AND_B, limited, FLOW_DO(EQ_I, count, in[0].at[0])), node, 1);
}

FLOW_ACT(do_n) {
    if (event) {
        flow_give(c, node, 0, flow_int(c, 0));
        return;
    }
    flow_ref count = flow_load_one(c, flow_output_field(c, node, 0));
    flow_if(c, FLOW_DO(LT_I, count, in[0].at[0]));
    flow_give(c, node, 0, FLOW_DO(ADD_I, count, flow_int(c, 1)));
    flow_fire(c, node, 0);
    flow_end(c);
}

FLOW_SHAPE(shape_wait_all) {
    const flow_item *names = flow_setting(node, "events");
    if (flow_item_find(node->item, "events") && (!names || !names->count || names->count > 32)) {
        flow_node_fault(model, node, names, "\"events\" needs from 1 to 32 names");
        return;
    }
    for (uint32_t i = 0; names && i < names->count; i++) {
        const flow_item *name = &names->items[i];
        if (name->form != FLOW_FORM_TEXT) continue;
        for (uint32_t j = 0; j < node->ins.count; j++)
            if (!strcmp(node->ins.items[j].name, name->text))
                flow_node_fault(model, node, name, "it already has an in event \"%s\"", name->text);
        flow_add_in(model, node, (flow_in_row){name->text, 0, 1, false});
    }
}

/* Each is kept under its event's name, so that an edit may add, remove and reorder events. */
static const flow_named_field *arrival(flow_compiler *c, flow_node *node, uint32_t event) {
    const char *name = flow_concat(c->work, "arrived[", node->ins.items[event].name, "]");
    flow_named_field *arrived = flow_state(c, node, name, FLOW_BOOL);
    arrived->lack = FLOW_LACK_BIT + event - 1;
    return arrived;
}

static void forget_arrivals(flow_compiler *c, flow_node *node) {
    for (uint32_t i = 1; i < node->ins.count; i++)
        flow_store_one(c, arrival(c, node, i), flow_bool(c, false));
}

FLOW_ACT(wait_all) {
    if (!event) {
        forget_arrivals(c, node);
        return;
    }
    flow_ref all = flow_bool(c, true);
    flow_store_one(c, arrival(c, node, event), all);
    for (uint32_t i = 1; i < node->ins.count; i++)
        all = FLOW_DO(AND_B, all, flow_load_one(c, arrival(c, node, i)));
    flow_if(c, all);
    forget_arrivals(c, node);
    flow_fire(c, node, 0);
    flow_end(c);
}

#define RESET                                                                                      \
    { "reset", 0, 0, false }

static const flow_node_def rows[] = {
    {.name = "branch",
     .about = "Fires `yes` or `no`.",
     .flags = FLOW_ROW_ONE_OF | FLOW_ROW_READ_ONLY,
     .ins = {{"in", 0, 2, true}},
     .inputs = {FLOW_PIN("condition", FLOW_BOOL)},
     .outs = {"yes", "no"},
     .act = branch},
    {.name = "sequence",
     .about = "Passes the impulse on. Like any out event, `out` fires its targets in the order "
              "written, each to its end.",
     .flags = FLOW_ROW_READ_ONLY},
    {.name = "once",
     .about = "Lets the first impulse through, and no more until `reset`. The output `open` is "
              "whether the next would pass.",
     .ins = {{"in", 0, 1, false}, RESET},
     .outs = {"out"},
     .shape = shape_once,
     .act = once},
    {.name = "do_n",
     .about = "Lets `limit` impulses through, and no more until `reset`. `count` is how many have "
              "passed, and the output `remaining` how many more may.",
     .flags = FLOW_ROW_READS_OUTPUTS,
     .ins = {{"in", 0, 1, true}, RESET},
     .inputs = {FLOW_PIN("limit", FLOW_INT)},
     .outs = {"out"},
     .outputs = {FLOW_PIN("count", FLOW_INT)},
     .shape = shape_counter,
     .act = do_n},
    {.name = "gate",
     .about = "Lets impulses through while it is open, as it is at first unless `start_open` is "
              "false. The output `open` is whether it is.",
     .settings = {{"start_open", FLOW_SETTING_FLAG, false, NULL}},
     .ins = {{"in", 0, 1, false},
             {"open", 0, 0, false},
             {"close", 0, 0, false},
             {"toggle", 0, 0, false}},
     .outs = {"out"},
     .shape = shape_gate,
     .act = gate},
    {.name = "flip_flop",
     .about = "Fires `a` and `b` by turns, `a` first.",
     .flags = FLOW_ROW_ONE_OF,
     .ins = {{"in", 0, 2, false}},
     .outs = {"a", "b"},
     .act = flip_flop},
    {.name = "counter",
     .about = "Adds one and fires `out`, then `reached` if this count equals the limit. A limit of "
              "0 is none. The output `remaining` is how far the count is below the limit.",
     .flags = FLOW_ROW_READS_OUTPUTS,
     .ins = {{"in", 0, 2, true}, RESET},
     .inputs = {FLOW_PIN_OR("limit", FLOW_INT, 0)},
     .outs = {"out", "reached"},
     .outputs = {FLOW_PIN("count", FLOW_INT)},
     .shape = shape_counter,
     .act = counter},
    {.name = "wait_all",
     .about = "Has an in event for each name in `events`. Fires when all have had an impulse, and "
              "then waits for all again.",
     .settings = {{"events", FLOW_SETTING_NAMES, true, NULL}},
     .ins = {RESET},
     .outs = {"out"},
     .shape = shape_wait_all,
     .act = wait_all},
};
FLOW_GROUP(flow_control_nodes, "Flow control", rows);
