/* Loops, and the aggregates that are loops inside a query. Each is written as the obvious loop;
 * flow/ir/loop_hoist.c then hands what it can to the scene. */
#include "compiler/nodes/loops.h"
#include "compiler/graph/declarations.h"
#include "compiler/graph/diagnostics.h"
#include "compiler/graph/enums.h"
#include "compiler/graph/expand.h"
#include "compiler/graph/pins.h"
#include "compiler/nodes/lists.h"

/* Both of a loop's in events set whether it has been stopped. NULL if nothing leads to `stop`. */
static const flow_named_field *note_stop(flow_compiler *c, flow_node *node, uint32_t event) {
    if (!node->ins.items[1].links) return NULL;
    const flow_named_field *stopped = flow_state(c, node, "stopped", FLOW_BOOL);
    flow_store_one(c, stopped, flow_bool(c, event));
    return stopped;
}

FLOW_ACT(repeat) {
    const flow_named_field *stopped = note_stop(c, node, event);
    if (event) return;
    flow_give(c, node, 0, flow_loop(c, (flow_op){.code = FLOW_OP_REPEAT, .in = {in[0].at[0]}}));
    flow_fire(c, node, 0);
    if (stopped) FLOW_DO(STOP, flow_load_one(c, stopped));
    flow_next(c);
    flow_fire(c, node, 1);
}

static bool has(const flow_node *node, uint32_t input) { return flow_loop_has(node, input); }

static flow_fold fold_of(const flow_node *node) {
    static const char *const names[] = {"count", "sum", "average", "minimum", "maximum", "nearest"};
    flow_fold fold = FLOW_FOLD_NEAREST;
    while (fold && strcmp(names[fold], node->row->name) != 0) fold--;
    return fold;
}

static void find_position(flow_model *model, flow_node *node) {
    const flow_item *position = flow_setting(node, "position");
    node->declaration = flow_declaration_need(model, node, position, FLOW_PROPERTIES,
                                              position ? position->text : "position");
    if (node->declaration && node->declaration->type && node->declaration->type != FLOW_VEC3)
        flow_node_fault(model, node, position, "a position is a vec3, but property \"%s\" is %s",
                        node->declaration->name, flow_type_phrase(node->declaration->type));
}

/* A ball is around the entity itself unless it is given a center. */
static void center_on_self(flow_model *model, flow_node *node) {
    flow_wire center = {model->unknown, 0};
    if (node->declaration && node->declaration->type == FLOW_VEC3) {
        center.node = flow_part_new(model, node, "center", flow_row_find(model, "get"), NULL);
        center.node->declaration = node->declaration;
        center.node->outputs.items[0].type = FLOW_VEC3;
    }
    node->inputs.items[CENTER].source = center;
}

FLOW_SHAPE(shape_loop) {
    const flow_item *prefab = flow_setting(node, "prefab"),
                    *behaviour = flow_setting(node, "behaviour");
    bool nearest = fold_of(node) == FLOW_FOLD_NEAREST, box = has(node, MIN) || has(node, MAX);
    if (!!prefab + !!behaviour + has(node, LIST) != 1)
        flow_node_fault(model, node, NULL,
                        "give either \"prefab\", \"behaviour\" or \"list\": what to look among");
    node->subject = prefab ? prefab->text : behaviour ? behaviour->text : NULL;
    if (nearest && !has(node, RADIUS))
        node->inputs.items[RADIUS].source =
            flow_literal_new(model, node, "radius", FLOW_NUMBER,
                             (flow_value[FLOW_MAX_VALUE_WORDS]){{.number = INFINITY}});
    if (box && nearest)
        flow_node_fault(model, node, NULL,
                        "the nearest is found within a \"radius\": test for a box in \"where\"");
    else if (box ? !has(node, MIN) || !has(node, MAX) || has(node, RADIUS) || has(node, CENTER)
                 : has(node, CENTER) && !has(node, RADIUS))
        flow_node_fault(model, node, NULL,
                        "give a \"radius\" (and maybe a \"center\"), or both \"min\" and \"max\", "
                        "or none of them");
    /* A list of places needs no property, unless that gives the center. */
    if (has(node, LIST) ? has(node, RADIUS) && !has(node, CENTER) : box || has(node, RADIUS))
        find_position(model, node);
    if (has(node, RADIUS) && !has(node, CENTER)) center_on_self(model, node);
    if (node->query)
        node->outputs.items[EACH].alias = flow_part_new(model, node, NULL, &flow_row_member, NULL);
    if (has(node, LIST)) flow_shape_list_loop(model, node);
}

FLOW_SHAPE(shape_of_value) {
    shape_loop(model, node);
    if (!has(node, VALUE) && !has(node, LIST))
        flow_input_fault(model, node, &node->inputs.items[VALUE], NULL, "is missing");
}

FLOW_SHAPE(check_loop) {
    flow_type item = has(node, LIST) ? flow_check_list_input(model, node, LIST) : 0;
    if (!item) return;
    bool placed = has(node, RADIUS) || has(node, MIN);
    if (placed && item == FLOW_ENTITY && !node->declaration && !node->faulty)
        find_position(model, node);
    if (placed && item != FLOW_ENTITY && item != FLOW_VEC3)
        flow_node_fault(model, node, NULL, "only entities and vec3s lie somewhere, and this is %s",
                        flow_type_phrase(flow_list_type(item)));
    if (node->outputs.count <= ITEM) return;
    node->outputs.items[ITEM].type = item;
    if (item == FLOW_INT) node->outputs.items[ITEM].like = LIST + 1;
    node->outputs.items[ITEM].enumeration = flow_source_enum(node->inputs.items[LIST].source);
}

/* That of `value`, which by default is the member. */
static flow_type type_of_value(const flow_node *node) {
    if (has(node, VALUE)) return flow_input_type(node, VALUE);
    return has(node, LIST) ? flow_item_type(flow_input_type(node, LIST)) : FLOW_ENTITY;
}

/* A result that is made of ints is made of numbers if the values turn out to be. */
static void follow_value(flow_node *node) {
    if (type_of_value(node) == FLOW_INT)
        node->outputs.items[RESULT].like = 1 + (has(node, VALUE) ? VALUE : LIST);
}

FLOW_SHAPE(check_collect) {
    flow_type type = type_of_value(node);
    check_loop(model, node);
    if (flow_is_counted(type))
        flow_node_fault(model, node, NULL, "a list cannot hold %s", flow_type_phrase(type));
    flow_wire from = node->inputs.items[has(node, VALUE) ? VALUE : LIST].source;
    node->outputs.items[RESULT].type = flow_list_type(type);
    node->outputs.items[RESULT].enumeration = flow_source_enum(from);
    follow_value(node);
}

FLOW_SHAPE(check_value) {
    flow_fold fold = fold_of(node);
    flow_type type = type_of_value(node);
    check_loop(model, node);
    flow_input *value = &node->inputs.items[VALUE];
    value->type = type == FLOW_VEC3 && fold <= FLOW_FOLD_AVERAGE ? FLOW_VEC3 : FLOW_NUMBER;
    if (type && type != FLOW_INT && type != value->type && !has(node, VALUE) && has(node, LIST))
        flow_node_fault(model, node, NULL, "the items are no numbers: give a \"value\" for each");
    if (type)
        node->outputs.items[RESULT].type =
            type == FLOW_INT && fold != FLOW_FOLD_AVERAGE ? FLOW_INT : value->type;
    follow_value(node);
}

/* Pushes the members that pass `where`, each with its `value` if that is `wanted`. Returns the
 * query's place. */
static uint32_t select_members(flow_compiler *c, flow_node *node, const flow_typed_ref *in,
                               bool wanted) {
    flow_blob_query query = {.node = flow_string_of(c, node->id),
                             .fold = fold_of(node),
                             .position = FLOW_NONE,
                             .value = FLOW_NONE};
    query.population = flow_string_of(c, node->subject);
    query.flags = flow_setting(node, "prefab") ? FLOW_QUERY_PREFAB : 0;
    query.shape = has(node, RADIUS) ? FLOW_BALL : has(node, MIN) ? FLOW_BOX : FLOW_EVERYWHERE;
    if (node->declaration) query.position = node->declaration->index;
    uint32_t index = c->context.queries.count, mark = c->evaluated.count;
    flow_work_push(c->work, &c->context.queries, query);
    flow_put(c, flow_word(c, 0));
    for (uint32_t i = CENTER; i <= MAX; i++)
        if (has(node, i)) flow_put_term(c, in[i]);
    flow_serve(c, FLOW_SERVICE_SELECT, index);

    node->member =
        flow_loop(c, (flow_op){.code = FLOW_OP_EACH, .flags = FLOW_FILTERS, .index = index});
    flow_if(c, has(node, WHERE) ? flow_evaluate_input(c, node, WHERE).at[0] : flow_bool(c, true));
    flow_op keep = {.code = FLOW_OP_KEEP};
    if (wanted && has(node, VALUE)) {
        flow_typed_ref value = flow_evaluate_input(c, node, VALUE);
        keep.index = flow_type_words(value.type);
        memcpy(keep.in, value.at, keep.index * sizeof(flow_ref));
    }
    flow_emit(c, keep);
    flow_end(c);
    flow_next(c);
    flow_forget(c, mark);
    node->member = 0;
    return index;
}

FLOW_ACT(for_each) {
    const flow_named_field *stopped = note_stop(c, node, event);
    if (event) return;
    if (has(node, LIST)) {
        flow_open_list_loop(c, node, in);
    } else {
        uint32_t query = select_members(c, node, in, false);
        flow_give(c, node, EACH, flow_loop(c, (flow_op){.code = FLOW_OP_EACH, .index = query}));
    }
    flow_fire(c, node, 0);
    if (stopped) FLOW_DO(STOP, flow_load_one(c, stopped));
    flow_next(c);
    if (!has(node, LIST)) flow_serve(c, FLOW_SERVICE_DROP, 0);
    flow_fire(c, node, 1);
}

FLOW_EVALUATE(collect) {
    if (has(node, LIST)) {
        out[RESULT] = flow_collect_from_list(c, node, in);
        return;
    }
    flow_typed_ref begun = flow_begin_list(c, flow_item_type(node->outputs.items[RESULT].type));
    uint32_t query = select_members(c, node, in, false), mark = c->evaluated.count;
    node->member = flow_loop(c, (flow_op){.code = FLOW_OP_EACH, .index = query});
    flow_push_item(c, begun,
                   has(node, VALUE) ? flow_evaluate_input(c, node, VALUE)
                                    : flow_scalar(FLOW_ENTITY, node->member));
    flow_next(c);
    flow_forget(c, mark);
    node->member = 0;
    flow_serve(c, FLOW_SERVICE_DROP, 0);
    out[RESULT] = flow_finish_list(c, begun);
}

/* As flow_fold_list(). */
static flow_typed_ref fold_population(flow_compiler *c, flow_node *node, const flow_typed_ref *in,
                                      bool as_int) {
    uint32_t query = select_members(c, node, in, true);
    node->record = 1 + query;
    if (as_int) c->context.queries.items[query].flags |= FLOW_QUERY_INT;
    flow_serve(c, FLOW_SERVICE_FOLD, query);
    node->values[COUNT] = flow_result(c, FLOW_INT);
    flow_typed_ref entity = flow_result(c, FLOW_ENTITY);
    if (node->outputs.count > ENTITY) node->values[ENTITY] = entity;
    return flow_result(c, FLOW_VEC3);
}

static bool only_looks(const flow_op *op) {
    if (op->code == FLOW_OP_SERVICE)
        return op->flags == FLOW_SERVICE_SELECT || op->flags == FLOW_SERVICE_FOLD ||
               op->flags == FLOW_SERVICE_TRACE;
    return flow_is_harmless(op) || op->code == FLOW_IR_RESULT || op->code == FLOW_OP_KEEP;
}

/* Whether every way here has made the node's last search, and has only looked and branched since
 * that began. So it is when a branch tests `count`, and the next action reads `entity`. */
static bool is_answered(const flow_compiler *c, const flow_node *node) {
    enum { FARTHEST = 1000 };
    uint32_t closed = 0, untaken = 0; /* blocks around the step: ended, or the other arm of ours */
    for (uint32_t at = c->ir.count; node->record && --at && c->ir.count - at < FARTHEST;) {
        const flow_op *op = &c->ir.ops[at];
        uint32_t *depth = untaken ? &untaken : &closed;
        if (flow_is_service(op, FLOW_SERVICE_SELECT) && op->index == node->record - 1)
            return !*depth;
        if (op->code == FLOW_IR_END || op->code == FLOW_OP_NEXT)
            ++*depth;
        else if (op->code == FLOW_OP_ELSE)
            untaken += !*depth;
        else if (*depth && (op->code == FLOW_OP_IF || op->code == FLOW_OP_EACH ||
                            (untaken && flow_is_loop(op))))
            --*depth;
        else if (!untaken && op->code != FLOW_OP_IF && !only_looks(op))
            return false;
    }
    return false;
}

FLOW_EVALUATE(aggregate) {
    if (is_answered(c, node)) return;
    flow_fold fold = fold_of(node);
    flow_type type = node->outputs.items[RESULT].type;
    /* A sum of ints is exact as a number, whatever its size. */
    if (fold == FLOW_FOLD_SUM && type == FLOW_INT && !node->outputs.items[RESULT].read_as_int)
        type = FLOW_NUMBER;
    bool as_int = fold == FLOW_FOLD_SUM && type == FLOW_INT;
    flow_typed_ref value = has(node, LIST) ? flow_fold_list(c, node, in, fold, as_int)
                                           : fold_population(c, node, in, as_int);
    if (fold == FLOW_FOLD_NEAREST) value.at[0] = FLOW_DO(SQRT_N, value.at[0]);
    if (type == FLOW_INT)
        value.at[0] = fold == FLOW_FOLD_COUNT ? out[COUNT].at[0] : FLOW_DO(TO_INT, value.at[0]);
    out[RESULT] = type == FLOW_VEC3 ? value : flow_scalar(type, value.at[0]);
}

#define AMONG                                                                                      \
    .settings = {{"prefab", FLOW_SETTING_TEXT, false, NULL},                                       \
                 {"behaviour", FLOW_SETTING_TEXT, false, NULL},                                    \
                 {"position", FLOW_SETTING_TEXT, false, NULL}}
#define REGION                                                                                     \
    FLOW_PIN_OPTIONAL("center", FLOW_VEC3), FLOW_PIN_OPTIONAL("radius", FLOW_NUMBER),              \
        FLOW_PIN_OPTIONAL("min", FLOW_VEC3), FLOW_PIN_OPTIONAL("max", FLOW_VEC3),                  \
        {"where", FLOW_BOOL, FLOW_OPTIONAL, 0, true}, FLOW_PIN_OPTIONAL("list", 0)
#define PLAIN .inputs = {REGION}, .shape = shape_loop, .check = check_loop
#define WITH_VALUE .inputs = {REGION, {"value", 0, FLOW_OPTIONAL, 0, true}}
#define AGGREGATE .flags = FLOW_ROW_QUERY, AMONG, .evaluate = aggregate
#define OF_VALUE AGGREGATE, WITH_VALUE, .shape = shape_of_value, .check = check_value
#define RESULTS(type)                                                                              \
    FLOW_PIN("each", FLOW_ENTITY), FLOW_PIN("value", type), FLOW_PIN("count", FLOW_INT)
#define WHO FLOW_PIN("entity", FLOW_ENTITY)

static const flow_node_def rows[] = {
    {.name = "repeat",
     .about = "Fires `body` `count` times, with `index` from 0, then `done`. The whole count is "
              "charged to the budget first. `stop` ends the loop after the present turn.",
     .flags = FLOW_ROW_READ_ONLY,
     .ins = {{"in", 0, 2, true}, {"stop", 0, 0, false}},
     .inputs = {FLOW_PIN("count", FLOW_INT)},
     .outs = {"body", "done"},
     .outputs = {FLOW_PIN("index", FLOW_INT)},
     .act = repeat},
    {.name = "for_each",
     .about =
         "Fires `body` for each entity of a `prefab` or `behaviour`, by spawn number, then `done`. "
         "To narrow these members down, give a `radius` around `center` (by default, this entity), "
         "a box from `min` to `max`, or a `where`, which reads the member as `id.each`. Members "
         "are fixed on entry, and include this entity unless `where` leaves it out. `stop` ends "
         "the loop after the present member. `position` names the property that places them. Given "
         "a `list`, its members are the items, in their order, and it also has the output `index`.",
     .flags = FLOW_ROW_READ_ONLY,
     AMONG,
     .ins = {{"in", 0, 2, true}, {"stop", 0, 0, false}},
     PLAIN,
     .outs = {"body", "done"},
     .outputs = {FLOW_PIN("each", FLOW_ENTITY)},
     .act = for_each},
    {.name = "collect",
     .about = "A list of the members, chosen as for `for_each` and in its order, or of the `value` "
              "of each.",
     .flags = FLOW_ROW_QUERY,
     AMONG,
     WITH_VALUE,
     .outputs = {FLOW_PIN("each", FLOW_ENTITY), FLOW_PIN("value", 0)},
     .shape = shape_loop,
     .check = check_collect,
     .evaluate = collect},
    {.name = "count",
     .about = "How many members there are. They are chosen as for `for_each`.",
     AGGREGATE,
     PLAIN,
     .outputs = {RESULTS(FLOW_INT)}},
    {.name = "sum",
     .about = "The sum of `value`, an int, number or vec3, over the members. For a `list`, `value` "
              "is by default the item. The sum is rounded only once, so the members' order cannot "
              "matter. A sum of ints is exact wherever a number is wanted. Where an int is wanted, "
              "a sum that does not fit is an error. Members are chosen as for `for_each`, and with "
              "none every output is zero.",
     OF_VALUE,
     .outputs = {RESULTS(0)}},
    {.name = "average",
     .about = "The sum of `value` over the members, divided by their count. Members are chosen as "
              "for `for_each`, and with none every output is zero.",
     OF_VALUE,
     .outputs = {RESULTS(0)}},
    {.name = "minimum",
     .about = "The least `value` among the members, and the `entity` that has it. NaNs are left "
              "out, and a tie goes to the lower spawn number. For a `list`, a tie goes to the "
              "first item, and there are also the outputs `index` and `item`. Members are chosen "
              "as for `for_each`, and with none every output is zero.",
     OF_VALUE,
     .outputs = {RESULTS(0), WHO}},
    {.name = "maximum",
     .about = "The greatest `value` among the members, and the `entity` that has it. NaNs, ties "
              "and lists are treated as by `minimum`. Members are chosen as for `for_each`, and "
              "with none every output is zero.",
     OF_VALUE,
     .outputs = {RESULTS(0), WHO}},
    {.name = "nearest",
     .about = "The member nearest to `center`, with its distance as `value`. Without a `radius` it "
              "looks any distance. Members are chosen as for `for_each`, and with none every "
              "output is zero.",
     AGGREGATE,
     PLAIN,
     .outputs = {RESULTS(FLOW_NUMBER), WHO}},
};
FLOW_GROUP(flow_loop_nodes, "Loops and aggregates", rows);
