#include "scene/lower/services.h"

#include "scene/core/records.h"
#include "scene/diagnostics/blame.h"
#include "scene/events/life_cycle.h"
#include "scene/link/sites.h"
#include "scene/lower/cells.h"
#include "scene/lower/deopt.h"
#include "scene/lower/keys.h"
#include "scene/lower/lists.h"
#include "scene/lower/pauses.h"
#include "scene/lower/scans.h"
#include "scene/lower/timers.h"
#include "scene/query/ball_avx2.h"

enum { WORD = sizeof(flow_value), MOST_IN_FRAME = 16 /* words */ };

/* A service and its operands. */
typedef struct call {
    flow_lowering *l;
    flow_routine_frame *frame;
    const flow_op *op;
    uint32_t results;
} call;

bool flow_may_reach_host(const flow_op *op) {
    return op->code == FLOW_OP_GOSUB || flow_is_service(op, FLOW_SERVICE_CALL) ||
           flow_is_service(op, FLOW_SERVICE_NODE) || flow_is_service(op, FLOW_SERVICE_LOG);
}

static flow_reg operand(const call *c, uint32_t i) {
    return flow_value_of(c->l, c->frame, c->op->words[i]);
}

static flow_address lasting(const call *c, uint32_t i) {
    return flow_lasting_argument(c->frame, c->op->words[i]);
}

/* An argument is read again, so that no register holds it across calls. */
static void put_operands(const call *c, uint32_t first, flow_address to) {
    for (uint32_t i = first; i < c->op->count; i++)
        lir_store(c->l->f, WORD, lir_past(to, (i - first) * WORD),
                  lasting(c, i).base ? lir_load_word(c->l->f, lasting(c, i)) : operand(c, i));
}

/* Whether the operands lie in a row among such arguments. */
static bool lie_ready(const call *c) {
    bool ready = c->op->count;
    for (uint32_t i = 0; i < c->op->count; i++)
        ready &= lasting(c, i).base && c->op->words[i] == c->op->words[0] + i;
    return ready;
}

static flow_reg *results_of(const call *c) {
    return c->frame->values + (c->op - c->frame->ir->ops) + 1;
}

static void take_results(const call *c, flow_reg words) {
    for (uint32_t i = 0; i < c->results; i++)
        results_of(c)[i] = flow_load_word(c->l->f, c->op[1 + i].kind, lir_at(words, i * WORD));
}

/* Each lane's lie at an address of its own. */
static void take_lanes(const call *c, flow_reg addresses) {
    flow_lir *f = c->l->f;
    flow_reg words[FLOW_LIR_LANES], lanes[FLOW_LIR_LANES];
    for (int32_t lane = 0; lane < FLOW_LIR_LANES; lane++)
        words[lane] = flow_lane_of(f, addresses, lane);
    for (size_t i = 0; i < c->results; i++) {
        for (size_t lane = 0; lane < FLOW_LIR_LANES; lane++)
            lanes[lane] = flow_load_word(f, c->op[1 + i].kind, lir_at(words[lane], i * WORD));
        results_of(c)[i] = flow_pack_lanes(f, c->op[1 + i].kind, lanes);
    }
}

static flow_reg room_for(const call *c) {
    flow_lowering *l = c->l;
    if (c->op->count > MOST_IN_FRAME || c->results > MOST_IN_FRAME)
        return lir_get(l->f, l->context, flow_context, scratch);
    if (!l->words) l->words = flow_lir_frame(l->f, MOST_IN_FRAME * WORD);
    return l->words;
}

/* What a service may read of its caller. */
static void introduce(flow_lowering *l, const flow_op *op) {
    lir_set(l->f, l->context, flow_context, node, lir_int(l->f, op->node));
    if (!l->dispatched) lir_set(l->f, l->context, flow_context, self, l->self);
}

static flow_reg call_service(const call *c) {
    flow_lowering *l = c->l;
    flow_lir *f = l->f;
    const flow_op *op = c->op;
    flow_reg words = room_for(c);
    l->declined |= l->pause && flow_may_reach_host(op);
    put_operands(c, 0, lir_at(words, 0));
    introduce(l, op);
    flow_reg run = lir_load_word(
        f, lir_at(lir_get(f, l->context, flow_context, services),
                  offsetof(flow_services, run) + op->flags * sizeof(flow_service_fn)));
    flow_reg index = lir_int(f, op->index), count = lir_int(f, op->count);
    if (flow_service_orders[op->flags] == FLOW_DEFERRED)
        lir_call(f, run, l->context, l->row, index, words, count);
    else
        lir_branch(f,
                   lir_not(lir_any(lir_ask_bool(f, run, l->context, l->row, index, words, count))),
                   l->failed);
    return words;
}

static void fall_back(const call *c, flow_label label) {
    lir_cold(c->l->f, label);
    call_service(c);
    lir_rejoin(c->l->f);
}

/* For a service with one result, an int. */
static void answer(const call *c, flow_reg (*in_place)(flow_lowering *, const flow_routine_frame *,
                                                       const flow_op *, flow_label)) {
    flow_lir *f = c->l->f;
    flow_label declined = flow_lir_label(f);
    flow_reg result = in_place(c->l, c->frame, c->op, declined);
    lir_cold(f, declined);
    lir_move(f, result, flow_load_word(f, FLOW_KIND_I, lir_at(call_service(c), 0)));
    lir_rejoin(f);
    if (c->results) *results_of(c) = result;
}

/* ---- Records and timers --------------------------------------------------------------------- */

/* As flow_open_record(). */
static void append(const call *c) {
    flow_lowering *l = c->l;
    flow_lir *f = l->f;
    uint32_t service = c->op->flags, request = service == FLOW_SERVICE_REQUEST;
    size_t in_context = request                        ? offsetof(flow_context, requests)
                        : service == FLOW_SERVICE_SEND ? offsetof(flow_context, queue)
                                                       : offsetof(flow_context, posted);
    size_t in_scene = request                        ? offsetof(flow_scene, requests)
                      : service == FLOW_SERVICE_SEND ? offsetof(flow_scene, queue)
                                                     : offsetof(flow_scene, posted);
    flow_address records = l->shared ? lir_at(lir_load_word(f, lir_at(l->context, in_context)), 0)
                                     : lir_at(l->world, in_scene);
    flow_address count = lir_past(records, offsetof(flow_records, count));
    flow_label full = flow_lir_label(f);
    flow_reg at = lir_load(f, FLOW_LIR_INT, 4, count),
             end = lir_by(f, ADD, at, 1 + request + c->op->count);
    lir_branch(f,
               lir_not(lir_test(end, WITHIN,
                                lir_load(f, FLOW_LIR_INT, 4,
                                         lir_past(records, offsetof(flow_records, capacity))))),
               full);
    lir_store(f, 4, count, end);
    flow_address record =
        lir_item(f, lir_load_word(f, lir_past(records, offsetof(flow_records, items))), at, WORD);
    uint32_t code = request ? FLOW_CODE_REQUEST + l->attachment->first_request + c->op->index
                            : l->attachment->events[c->op->index];
    lir_store(f, WORD, record, lir_word(f, flow_head(code, c->op->count + request - 1).bits));
    if (request) lir_store(f, WORD, lir_past(record, WORD), flow_lower_self(l));
    put_operands(c, 0, lir_past(record, (1 + request) * WORD));
    fall_back(c, full);
}

static void join_group(const call *c) {
    flow_lowering *l = c->l;
    flow_label apart = flow_lir_label(l->f);
    flow_address record = flow_lower_timer_record(l, c->op, apart);
    put_operands(c, 2, lir_past(record, (ptrdiff_t)2 * WORD));
    bool has_cursor = c->op == l->cursor.op;
    if (has_cursor)
        lir_update(l->f, ADD, l->cursor.at, lir_word(l->f, (size_t)c->op->count * WORD));
    lir_cold(l->f, apart);
    if (has_cursor) flow_return_cursor(l);
    call_service(c);
    if (has_cursor) flow_take_cursor(l);
    lir_rejoin(l->f);
}

/* ---- Spawning and destroying ---------------------------------------------------------------- */

/* As flow_service_spawn(), which is left the first use of a site, and values to convert. */
static void spawn(const call *c) {
    flow_lowering *l = c->l;
    flow_lir *f = l->f;
    const flow_spawn_site *site = &l->attachment->spawns[c->op->index];
    flow_label slowly = flow_lir_label(f), observed = flow_lir_label(f), done = flow_lir_label(f);
    flow_reg table = lir_load_word(f, lir_at(lir_import(f, &site->table), 0));
    lir_branch(f, lir_not(lir_any(table)), slowly);
    lir_branch(f, lir_any(lir_load(f, FLOW_LIR_INT, 1, lir_at(lir_import(f, &site->converts), 0))),
               slowly);
    flow_reg entity = lir_ask(f, FLOW_LIR_WORD, lir_import(f, flow_spawn_at_once), l->world, table);
    lir_branch(f, lir_not(lir_any(entity)), slowly);
    table = lir_load_word(f, lir_at(lir_import(f, &site->table), 0));
    flow_reg row = lir_by(f, SUB, lir_get(f, table, flow_table, count), 1);
    flow_reg columns = lir_held(f, site->columns);
    for (uint32_t i = 0; i < c->op->count; i++) {
        flow_reg column = lir_load_word(f, lir_at(columns, i * sizeof(void *)));
        flow_reg offset = lir_times(
            f, row, lir_load(f, FLOW_LIR_WORD, 4, lir_member(column, flow_column, stride)));
        lir_store(
            f, flow_machine_size(flow_ref_kind(&l->lifter->context, c->frame->ir, c->op->words[i])),
            lir_item(f, lir_get(f, column, flow_column, data), offset, 1), operand(c, i));
    }
    flow_reg observer = lir_get(f, table, flow_table, observer);
    lir_branch(f, lir_any(observer), observed);
    lir_cold(f, observed);
    lir_call(f, lir_get(f, observer, flow_table_observer, row_changed), l->world, table, row);
    lir_leave_cold(f, done);
    lir_cold(f, slowly);
    lir_move(f, entity, lir_load_word(f, lir_at(call_service(c), 0)));
    lir_leave_cold(f, done);
    lir_place(f, done);
    if (c->results) *results_of(c) = entity;
}

/* As flow_service_destroy(). */
static void destroy(const call *c) {
    flow_lir *f = c->l->f;
    flow_label refused = flow_lir_label(f);
    flow_reg status =
        lir_ask(f, FLOW_LIR_INT, lir_import(f, flow_queue_destroy), c->l->world, operand(c, 0));
    lir_branch(f, lir_any(status), refused);
    lir_cold(f, refused);
    introduce(c->l, c->op);
    lir_call(f, lir_import(f, flow_node_failed), c->l->context, c->l->row, status);
    lir_rejoin(f);
}

/* ---- Host functions ------------------------------------------------------------------------- */

static void call_host(const call *c) {
    flow_lowering *l = c->l;
    flow_lir *f = l->f;
    flow_function function = l->attachment->functions[c->op->index];
    flow_label unbound = flow_lir_label(f), refused = flow_lir_label(f);
    flow_address entry = lir_at(lir_get(f, l->world, flow_scene, functions.items),
                                function * sizeof(flow_function_entry));
    flow_reg run = lir_load_word(f, lir_past(entry, offsetof(flow_function_entry, info.run)));
    lir_branch(f, lir_not(lir_any(run)), unbound);
    /* The outputs come first, where the service would leave them. */
    flow_reg words = room_for(c);
    flow_address inputs = lir_at(words, c->results * WORD),
                 made = lir_past(inputs, c->op->count * WORD);
    for (uint32_t i = 0; i < c->results; i++)
        lir_store(f, WORD, lir_at(words, i * WORD), lir_word(f, 0));
    if (lie_ready(c))
        inputs = lasting(c, 0);
    else
        put_operands(c, 0, inputs);
    lir_store(f, WORD, lir_past(made, offsetof(flow_call, self)), flow_lower_self(l));
    lir_store(f, sizeof function, lir_past(made, offsetof(flow_call, function)),
              lir_int(f, function));
    lir_store(f, WORD, lir_past(made, offsetof(flow_call, inputs)), lir_address(f, inputs));
    lir_store(f, WORD, lir_past(made, offsetof(flow_call, outputs)), words);
    flow_reg user = lir_load_word(f, lir_past(entry, offsetof(flow_function_entry, info.user)));
    flow_reg status = lir_ask(f, FLOW_LIR_INT, run, l->world, lir_address(f, made), user);
    lir_branch(f, lir_any(status), refused);
    lir_cold(f, refused);
    introduce(l, c->op);
    lir_call(f, lir_import(f, flow_node_failed), l->context, l->row, status);
    lir_leave_cold(f, l->failed);
    fall_back(c, unbound);
    take_results(c, words);
}

/* ---- Searches ------------------------------------------------------------------------------- */

static void scan(const call *c, const flow_line_scan *members) {
    flow_lowering *l = c->l;
    flow_lir *f = l->f;
    flow_reg *values = results_of(c), results[FLOW_ANSWER_WORDS];
    flow_label declined = l->vector ? l->scalar : flow_lir_label(f);
    flow_lower_scan(l, c->frame, members, results, declined);
    if (!l->vector) {
        lir_cold(f, declined);
        take_results(c, call_service(c));
        for (uint32_t i = 0; i < c->results; i++) lir_move(f, results[i], values[i]);
        lir_rejoin(f);
    }
    for (uint32_t i = 0; i < c->results; i++) values[i] = results[i];
}

/* ---- Tables --------------------------------------------------------------------------------- */

/* As flow_service_cell(). */
static void read_cell(const call *c) {
    flow_lir *f = c->l->f;
    const flow_blob *blob = c->l->lifter->blob;
    const flow_blob_column *column = &flow_blob_columns(blob)[c->op->index];
    flow_reg place = lir_by(f, SUB, operand(c, 0), 1);
    flow_reg cells = lir_import(f, flow_blob_cells(blob) + column->first);
    size_t size = (size_t)c->results * WORD;
    if (c->l->vector) {
        flow_lir_test inside = lir_test(lir_copy(f, FLOW_LIR_WORDS, place), LESS,
                                        flow_lir_constant(f, FLOW_LIR_WORDS, column->rows));
        place = lir_select(f, inside, place, flow_lir_constant(f, FLOW_LIR_INTS, 0));
        cells = lir_copy(f, FLOW_LIR_WORDS, lir_copy(f, FLOW_LIR_WORD, cells));
        take_lanes(c, flow_lane_addresses(f, cells, place, size));
        return;
    }
    place = lir_select(f, lir_test(place, BELOW, lir_int(f, column->rows)), place, lir_int(f, 0));
    take_results(c, lir_address(f, lir_item(f, cells, place, size)));
}

/* ---- Lists ---------------------------------------------------------------------------------- */

static void read_item(const call *c) {
    flow_lir *f = c->l->f;
    flow_label declined = flow_lir_label(f);
    flow_reg item = flow_lower_item_address(c->l, c->frame, c->op, declined);
    lir_cold(f, declined);
    lir_move(f, item, call_service(c));
    lir_rejoin(f);
    take_results(c, item);
}

static void read_item_lanes(const call *c) {
    flow_lir *f = c->l->f;
    flow_reg inside;
    take_lanes(c, flow_lower_item_lanes(c->l, c->frame, c->op, &inside));
    for (flow_reg *value = results_of(c); inside && value < results_of(c) + c->results; value++)
        *value = lir_select(f, lir_any(inside), *value,
                            flow_lir_constant(f, flow_lir_type_of(f, *value), 0));
}

/* ---- Any service ---------------------------------------------------------------------------- */

void flow_lower_service(flow_lowering *l, flow_routine_frame *frame, uint32_t place) {
    call c = {l, frame, &frame->ir->ops[place], 0};
    if (flow_is_left_out(l, c.op)) return;
    while (place + 1 + c.results < frame->ir->count && c.op[1 + c.results].code == FLOW_IR_RESULT)
        c.results++;
    if (c.op->flags == FLOW_SERVICE_CELL) {
        read_cell(&c);
        return;
    }
    if (c.op->flags == FLOW_SERVICE_LITERAL) {
        *results_of(&c) = flow_lower_literal(l, c.op);
        return;
    }
    if (c.op->flags == FLOW_SERVICE_HOLD) {
        flow_lower_hold(l, frame, c.op);
        return;
    }
    if (!l->vector) flow_settle_cells(l);
    if (flow_scan_of(l, c.op))
        scan(&c, flow_scan_of(l, c.op));
    else if (flow_only_appends(c.op->flags))
        append(&c);
    else if (c.op->flags == FLOW_SERVICE_ITEM && l->vector)
        read_item_lanes(&c);
    else if (c.op->flags == FLOW_SERVICE_ITEM)
        read_item(&c);
    else if (c.op->flags == FLOW_SERVICE_ROW)
        answer(&c, flow_lower_row);
    else if (flow_searches_in_place(c.op))
        answer(&c, flow_lower_index_of);
    else if (flow_may_join_group(l, c.op))
        join_group(&c);
    else if (c.op->flags == FLOW_SERVICE_SPAWN && !l->shared)
        spawn(&c);
    else if (c.op->flags == FLOW_SERVICE_DESTROY && !l->shared)
        destroy(&c);
    else if (c.op->flags == FLOW_SERVICE_CALL && l->pause)
        take_results(&c, flow_lower_pause(l, frame, c.op, c.results));
    else if (c.op->flags == FLOW_SERVICE_CALL &&
             c.op->count + c.results + sizeof(flow_call) / WORD <= MOST_IN_FRAME)
        call_host(&c);
    else
        take_results(&c, call_service(&c));
    if (flow_may_move(c.op)) flow_forget_places(l);
    if (flow_may_reach_host(c.op)) flow_lower_deopt(l, frame, place);
}

static void call_charge(flow_lowering *l, const flow_op *op, flow_reg iterations) {
    flow_lir *f = l->f;
    introduce(l, op);
    flow_reg charge =
        lir_get(f, lir_get(f, l->context, flow_context, services), flow_services, charge);
    lir_branch(f, lir_not(lir_any(lir_ask_bool(f, charge, l->context, l->row, iterations))),
               l->failed);
}

/* As flow_charge(). A worker has a budget of its own. */
void flow_lower_charge(flow_lowering *l, const flow_op *op, flow_reg iterations) {
    flow_lir *f = l->f;
    if (l->shared) {
        call_charge(l, op, iterations);
        return;
    }
    flow_label slowly = flow_lir_label(f);
    flow_reg steps = lir_copy(f, FLOW_LIR_WORD, iterations);
    flow_reg least = lir_do(f, ADD, steps, lir_get(f, l->world, flow_scene, checkpoint));
    flow_reg budget = lir_get(f, l->world, flow_scene, budget);
    lir_branch(f, lir_test(budget, BELOW, least), slowly);
    lir_set(f, l->world, flow_scene, budget, lir_do(f, SUB, budget, steps));
    lir_cold(f, slowly);
    call_charge(l, op, iterations);
    lir_rejoin(f);
}

/* The entry is read when the call is made, since the routine may have been linked anew. */
void flow_lower_call_of(flow_lowering *l, const flow_op *op) {
    flow_lir *f = l->f;
    l->declined |= l->shared || l->pause; /* the entry is made for the main thread, and to call */
    flow_settle_cells(l);
    introduce(l, op);
    flow_reg entry = lir_import(f, &l->attachment->entries[op->index]);
    flow_reg run = lir_get(f, entry, flow_entry, run), data = lir_get(f, entry, flow_entry, data);
    lir_branch(f, lir_not(lir_any(lir_ask_bool(f, run, l->context, l->row, l->context, data))),
               l->failed);
    flow_forget_places(l);
}
