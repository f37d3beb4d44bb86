/* Nodes that act as the clock moves. */
#include "abi/types.h"
#include "compiler/graph/diagnostics.h"
#include "compiler/graph/pins.h"
#include "compiler/nodes/catalog.h"
#include "compiler/nodes/easing.h"
#include "compiler/nodes/rotations.h"

#include <string.h>

static flow_named_field *tick_switch(flow_compiler *c, flow_node *node) {
    flow_named_field *on = flow_state(c, node, "on", FLOW_BOOL);
    on->switches = 1 + node->phase;
    return on;
}

static void set_switch(flow_compiler *c, flow_node *node, bool on) {
    flow_store_one(c, tick_switch(c, node), flow_bool(c, on));
    flow_put(c, flow_bool(c, on));
    flow_serve(c, FLOW_SERVICE_TICKING, node->phase);
}

FLOW_SHAPE(shape_tick) {
    node->ticks = true;
    node->phase = (flow_phase)flow_setting_choice(node, "phase");
}

FLOW_ACT(switch_tick) { set_switch(c, node, event == 0); }

static void start_tick(flow_compiler *c, flow_node *node, uint32_t out, const flow_typed_ref *in) {
    bool starts_on = flow_setting_flag(node, "start_on", true);
    if (starts_on && !node->ins.items[0].links && !node->ins.items[1].links) {
        c->head.ticks[node->phase].flags |= FLOW_TICK_ALWAYS;
        flow_start(c, node, out, in);
        return;
    }
    flow_named_field *on = tick_switch(c, node);
    on->value[0] = flow_word_B(starts_on);
    if (!starts_on) on->lack = FLOW_LACK_LISTED;
    flow_if(c, flow_load_one(c, on));
    flow_start(c, node, out, in);
    flow_end(c);
}

FLOW_EVALUATE(now) { *out = flow_scalar(FLOW_NUMBER, FLOW_DO(SECONDS, flow_emit_clock(c))); }

FLOW_ACT(set_time_scale) {
    flow_put_args(c, node, in);
    flow_serve(c, FLOW_SERVICE_SET_TIME_SCALE, 0);
}

FLOW_EVALUATE(time_scale) {
    flow_put_args(c, node, in);
    flow_serve(c, FLOW_SERVICE_TIME_SCALE, 0);
    *out = flow_result(c, FLOW_NUMBER);
}

/* ---- Moments --------------------------------------------------------------------------------- */

static flow_typed_ref seconds_until(flow_compiler *c, flow_ref moment) {
    flow_ref left = FLOW_DO(SINCE, moment, flow_emit_clock(c));
    return flow_scalar(FLOW_NUMBER, FLOW_DO(MAX_N, left, flow_number(c, 0)));
}

static flow_ref has_come(flow_compiler *c, flow_ref moment) {
    return FLOW_DO(LE_W, moment, flow_emit_clock(c));
}

static void forget_moment(flow_compiler *c, const flow_named_field *moment) {
    flow_store_one(c, moment, flow_word(c, FLOW_LONG_AGO));
}

static bool keeps_remainder(const flow_node *node) {
    return flow_setting_flag(node, "keep_remainder", false);
}

/* What a new lap counts from: the end of the `last`, if that fell within the latest update. */
static flow_ref lap_start(flow_compiler *c, const flow_node *node, const flow_named_field *last) {
    flow_ref clock = flow_emit_clock(c);
    if (!keeps_remainder(node)) return clock;
    flow_put(c, flow_emit_self(c));
    flow_serve(c, FLOW_SERVICE_LAST_STEP, 0);
    flow_ref step = flow_result(c, FLOW_NAME).at[0], ended = flow_load_one(c, last);
    flow_ref recent = FLOW_DO(NOT_B, has_come(c, FLOW_DO(ADD_W, ended, step)));
    return FLOW_DO(SELECT_W, FLOW_DO(AND_B, has_come(c, ended), recent), ended, clock);
}

/* ---- Timers ---------------------------------------------------------------------------------- */

/* The scene cannot say when one timer is due, so a node that is asked keeps that itself. */
static bool is_read(const flow_node *node) {
    for (uint32_t i = flow_given_outputs(node); i < node->outputs.count; i++)
        if (node->outputs.items[i].alias->readers) return true;
    return false;
}

static bool keeps_due(const flow_node *node) { return is_read(node) || keeps_remainder(node); }

static const flow_named_field *due_field(flow_compiler *c, flow_node *node) {
    flow_named_field *due = flow_moment_field(c, node, "(due)");
    if (is_read(node)) due->lack = FLOW_LACK_LISTED;
    return due;
}

static void add_readings(flow_model *model, flow_node *node, const flow_node_def rows[2]) {
    flow_add_reading(model, node, "remaining", FLOW_NUMBER, &rows[0]);
    flow_add_reading(model, node, "running", FLOW_BOOL, &rows[1]);
}

static void cancel_timers(flow_compiler *c, flow_node *node) {
    flow_serve(c, FLOW_SERVICE_CANCEL, flow_resume_index(c, node, 0));
}

FLOW_EVALUATE(delay_remaining) {
    *out = seconds_until(c, flow_load_one(c, due_field(c, node->owner)));
}

FLOW_EVALUATE(delay_running) {
    flow_ref due = flow_load_one(c, due_field(c, node->owner));
    *out = flow_scalar(FLOW_BOOL, FLOW_DO(NOT_B, has_come(c, due)));
}

FLOW_SHAPE(shape_debounce) {
    static const flow_node_def readings[] = {FLOW_READING(delay_remaining),
                                             FLOW_READING(delay_running)};
    flow_add_carried(model, node);
    add_readings(model, node, readings);
}

enum { DELAY_IN, DELAY_RESTART, DELAY_CANCEL_ONE, DELAY_CANCEL };
enum { DELAY_WHICH = 1, DELAY_KEY }; /* inputs */

static bool has_key(const flow_node *node) { return node->args == DELAY_KEY; }

/* A key is the first of the values that a timer carries. */
FLOW_SHAPE(shape_delay) {
    const flow_item *key = node->inputs.items[DELAY_KEY].item, *args = flow_setting(node, "args");
    if (key) flow_add_output(model, node, "key", 0)->like = DELAY_KEY + 1;
    shape_debounce(model, node);
    if (!key) return;
    node->args = DELAY_KEY;
    if (args && flow_item_find(args, "key"))
        flow_node_fault(model, node, key, "one of its \"args\" is named \"key\" too: rename that");
    if (args && args->count == FLOW_MAX_PINS)
        flow_node_fault(model, node, key, "with its key it has more than the limit of %d values",
                        FLOW_MAX_PINS);
}

FLOW_SHAPE(check_delay) {
    flow_input *which = &node->inputs.items[DELAY_WHICH];
    if (!has_key(node)) {
        if (which->item || node->ins.items[DELAY_CANCEL_ONE].links)
            flow_node_fault(
                model, node, which->item,
                "\"cancel_one\" and \"which\" need a \"key\", which tells its timers apart");
        return;
    }
    flow_type type = flow_input_type(node, DELAY_KEY);
    node->outputs.items[0].needs_int = type == FLOW_INT;
    if (type == FLOW_INT || type == FLOW_NAME || type == FLOW_ENTITY)
        which->type = type;
    else if (type)
        flow_node_fault(model, node, node->inputs.items[DELAY_KEY].item,
                        "input \"key\" needs an int, a name or an entity, but is %s",
                        flow_type_phrase(type));
}

static const flow_named_field *last_key(flow_compiler *c, flow_node *node) {
    return flow_state(c, node, "(key)", node->inputs.items[DELAY_KEY].type);
}

static bool keeps_key(const flow_node *node) {
    return node->ins.count > DELAY_CANCEL && node->ins.items[DELAY_CANCEL_ONE].links &&
           keeps_due(node);
}

static void start_delay(flow_compiler *c, flow_node *node, const flow_typed_ref *in) {
    flow_ref units = FLOW_DO(UNITS, in[0].at[0]);
    if (keeps_key(node)) flow_emit_store(c, last_key(c, node), in[DELAY_KEY]);
    if (keeps_due(node)) {
        flow_ref due = FLOW_DO(ADD_W, lap_start(c, node, due_field(c, node)), units);
        flow_store_one(c, due_field(c, node), due);
        if (keeps_remainder(node))
            units = FLOW_DO(SELECT_W, FLOW_DO(EQ_W, units, flow_word(c, FLOW_FOREVER)), units,
                            FLOW_DO(UNITS, FLOW_DO(SINCE, due, flow_emit_clock(c))));
    }
    flow_put(c, units);
    flow_put(c, flow_bool(c, false));
    flow_put_args(c, node, in);
    flow_serve(c, FLOW_SERVICE_START, flow_resume_index(c, node, 0));
}

static void cancel_one(flow_compiler *c, flow_node *node) {
    flow_typed_ref key = flow_evaluate_input(
        c, node, node->inputs.items[DELAY_WHICH].item ? DELAY_WHICH : DELAY_KEY);
    flow_put(c, key.type == FLOW_INT ? key.at[0] : flow_int(c, 0));
    flow_put(c, key.type == FLOW_INT ? flow_word(c, 0) : key.at[0]);
    flow_serve(c, FLOW_SERVICE_CANCEL_ONE, flow_resume_index(c, node, 0));
    if (!keeps_key(node)) return;
    flow_if(c, FLOW_DO(NOT_B, flow_emit_unequal(c, key, flow_emit_load(c, last_key(c, node)))));
    forget_moment(c, due_field(c, node));
    flow_end(c);
}

FLOW_ACT(delay) {
    if (event == DELAY_CANCEL_ONE) cancel_one(c, node);
    if (event == DELAY_RESTART || event == DELAY_CANCEL) cancel_timers(c, node);
    if (event == DELAY_CANCEL && keeps_due(node)) forget_moment(c, due_field(c, node));
    if (event <= DELAY_RESTART) start_delay(c, node, in);
}

FLOW_ACT(debounce) { delay(c, node, event ? DELAY_CANCEL : DELAY_RESTART, in); }

/* In seconds, or 0 while it is stopped. */
static const flow_named_field *period_field(flow_compiler *c, flow_node *node) {
    flow_named_field *period = flow_state(c, node, "period", FLOW_NUMBER);
    period->lack = FLOW_LACK_LISTED;
    return period;
}

static flow_ref period_of(flow_compiler *c, flow_ref seconds) {
    return FLOW_DO(MAX_N, FLOW_DO(SECONDS, FLOW_DO(UNITS, seconds)), flow_number(c, 0.001));
}

/* Whether it is arithmetic on literals. */
/* NOLINTNEXTLINE(misc-no-recursion): at most `depth` deep */
static bool is_fixed(const flow_node *source, uint32_t depth) {
    if (source->row == &flow_row_literal) return true;
    if (!depth || !source->query || !source->row->overloads || source->draws) return false;
    for (uint32_t i = 0; i < source->inputs.count; i++) {
        const flow_input *input = &source->inputs.items[i];
        if (!flow_type_is_scalar(input->type) || !input->source.node ||
            !is_fixed(input->source.node, depth - 1))
            return false;
    }
    return source->inputs.count;
}

/* The first multiple of the period that is still to come. A running timer follows an edit of a
 * period that is a constant, and so does this. */
static flow_ref next_due(flow_compiler *c, flow_node *node) {
    flow_ref period = is_fixed(node->inputs.items[0].source.node, 8)
                          ? period_of(c, flow_evaluate_input(c, node, 0).at[0])
                          : flow_load_one(c, period_field(c, node));
    flow_ref due = flow_load_one(c, due_field(c, node));
    flow_ref late = FLOW_DO(ADD_N, FLOW_DO(SINCE, flow_emit_clock(c), due),
                            flow_number(c, 0.5 / FLOW_CLOCK_RATE));
    flow_ref laps = FLOW_DO(CEIL_N, FLOW_DO(DIV_N, late, period));
    return FLOW_DO(ADD_W, due, FLOW_DO(UNITS, FLOW_DO(MUL_N, laps, period)));
}

FLOW_EVALUATE(timer_running) {
    flow_ref period = flow_load_one(c, period_field(c, node->owner));
    *out = flow_scalar(FLOW_BOOL, FLOW_DO(LT_N, flow_number(c, 0), period));
}

static flow_typed_ref zero_unless(flow_compiler *c, flow_ref running, flow_typed_ref seconds) {
    return flow_emit_select(c, running, seconds, flow_scalar(FLOW_NUMBER, flow_number(c, 0)));
}

FLOW_EVALUATE(timer_remaining) {
    timer_running(c, node, in, out);
    *out = zero_unless(c, out->at[0], seconds_until(c, next_due(c, node->owner)));
}

FLOW_SHAPE(shape_timer) {
    static const flow_node_def readings[] = {FLOW_READING(timer_remaining),
                                             FLOW_READING(timer_running)};
    add_readings(model, node, readings);
}

FLOW_ACT(timer) {
    cancel_timers(c, node);
    if (is_read(node)) {
        flow_ref period = event ? flow_number(c, 0) : period_of(c, in[0].at[0]);
        flow_store_one(c, period_field(c, node), period);
        flow_store_one(c, due_field(c, node),
                       FLOW_DO(ADD_W, flow_emit_clock(c), FLOW_DO(UNITS, period)));
    }
    if (event) return;
    flow_put(c, FLOW_DO(UNITS, in[0].at[0]));
    flow_put(c, flow_bool(c, true));
    flow_serve(c, FLOW_SERVICE_START, flow_resume_index(c, node, 0));
}

static void fire_timer(flow_compiler *c, flow_node *node, uint32_t out, const flow_typed_ref *in) {
    c->action++; /* so that nothing counts as evaluated already */
    if (is_read(node)) flow_store_one(c, due_field(c, node), next_due(c, node));
    flow_start(c, node, out, in);
}

/* ---- Cooldowns ------------------------------------------------------------------------------- */

FLOW_EVALUATE(cooldown_remaining) {
    *out = seconds_until(c, flow_load_one(c, flow_moment_field(c, node->owner, "ready")));
}

FLOW_EVALUATE(cooldown_is_open) {
    flow_ref ready = flow_load_one(c, flow_moment_field(c, node->owner, "ready"));
    *out = flow_scalar(FLOW_BOOL, has_come(c, ready));
}

FLOW_SHAPE(shape_cooldown) {
    static const flow_node_def remaining = FLOW_READING(cooldown_remaining),
                               open = FLOW_READING(cooldown_is_open);
    flow_add_reading(model, node, "remaining", FLOW_NUMBER, &remaining);
    flow_add_reading(model, node, "open", FLOW_BOOL, &open);
}

FLOW_ACT(cooldown) {
    const flow_named_field *ready = flow_moment_field(c, node, "ready");
    if (event) {
        forget_moment(c, ready);
        return;
    }
    flow_ref clock = flow_emit_clock(c);
    flow_if(c, FLOW_DO(LE_W, flow_load_one(c, ready), clock));
    flow_ref start = lap_start(c, node, ready);
    flow_store_one(c, ready, FLOW_DO(ADD_W, start, FLOW_DO(UNITS, in[0].at[0])));
    flow_fire(c, node, 0);
    flow_else(c);
    flow_fire(c, node, 1);
    flow_end(c);
}

/* ---- Tweens ---------------------------------------------------------------------------------- */

FLOW_SHAPE(check_tween) {
    flow_input *start = &node->inputs.items[1], *end = &node->inputs.items[2];
    flow_type given = flow_input_type(node, 2);
    start->type = end->type = flow_type_words(given) > 1 ? given : FLOW_NUMBER;
    flow_value zero[FLOW_MAX_VALUE_WORDS] = {{0}};
    flow_settle_default(given, zero);
    if (!start->item && start->type != FLOW_NUMBER)
        start->source = flow_literal_new(model, node, "start", given, zero);
}

/* What an input was when the tween began. A save of format 1 lacks it if it was a literal, so a
 * literal is also its default. */
static flow_typed_ref tween_input(flow_compiler *c, flow_node *node, uint32_t i) {
    const flow_input *input = &node->inputs.items[i];
    const flow_node *source = input->source.node;
    flow_named_field *kept = flow_state(c, node, input->name, input->type);
    if (source->row != &flow_row_literal) {
        kept->lack = FLOW_LACK_STOPS;
        return flow_emit_load(c, kept);
    }
    memcpy(kept->value, source->value, sizeof kept->value);
    if (source->outputs.items[0].type == FLOW_INT)
        kept->value[0] = flow_word_N(flow_read_I(source->value[0]));
    return flow_emit_load(c, kept);
}

FLOW_EVALUATE(tween_running) { *out = flow_emit_load(c, tick_switch(c, node->owner)); }

FLOW_EVALUATE(tween_remaining) {
    flow_ref began = flow_load_one(c, flow_moment_field(c, node->owner, "began"));
    flow_ref ends = FLOW_DO(ADD_W, began, FLOW_DO(UNITS, tween_input(c, node->owner, 0).at[0]));
    *out = zero_unless(c, flow_load_one(c, tick_switch(c, node->owner)), seconds_until(c, ends));
}

FLOW_SHAPE(shape_tween) {
    static const flow_node_def readings[] = {FLOW_READING(tween_remaining),
                                             FLOW_READING(tween_running)};
    node->ticks = true;
    node->outputs.items[0].like = 3;
    node->outputs.items[0].widens = true;
    add_readings(model, node, readings);
}

FLOW_ACT(tween) {
    for (uint32_t i = 0; !event && i < 3; i++)
        flow_emit_store(c, flow_state(c, node, node->inputs.items[i].name, in[i].type), in[i]);
    flow_named_field *began = flow_moment_field(c, node, "began");
    const flow_named_field *ended =
        keeps_remainder(node) ? flow_moment_field(c, node, "ended") : NULL;
    began->lack = FLOW_LACK_STOPS;
    if (!event) flow_store_one(c, began, lap_start(c, node, ended));
    if (ended) forget_moment(c, ended);
    if (!event) flow_emit_store(c, flow_output_field(c, node, 0), in[1]);
    set_switch(c, node, !event);
}

/* It ends when a delay of its length would. That is a whole number of the clock's units, and if it
 * is none, a delay still outlasts the update that started it. */
static void step_tween(flow_compiler *c, flow_node *node, FLOW_UNUSED uint32_t out,
                       const flow_typed_ref *in) {
    flow_if(c, flow_load_one(c, tick_switch(c, node)));
    flow_ref seconds = tween_input(c, node, 0).at[0], zero = flow_number(c, 0);
    flow_ref began = flow_load_one(c, flow_moment_field(c, node, "began"));
    flow_ref clock = flow_emit_clock(c), ends = FLOW_DO(ADD_W, began, FLOW_DO(UNITS, seconds));
    flow_ref over = FLOW_DO(LE_W, ends, clock), unmoved = FLOW_DO(EQ_W, clock, began);
    flow_ref just_begun = FLOW_DO(AND_B, unmoved, FLOW_DO(LT_N, zero, in[0].at[0]));
    flow_typed_ref end = tween_input(c, node, 2);
    flow_if(c, FLOW_DO(OR_B, FLOW_DO(NOT_B, over), just_begun));
    /* Any shorter length is no units, of which none has passed. */
    flow_ref length = FLOW_DO(MAX_N, flow_number(c, 0.25 / FLOW_CLOCK_RATE), seconds);
    flow_ref t = FLOW_DO(DIV_N, FLOW_DO(SINCE, clock, began), length);
    flow_typed_ref start = tween_input(c, node, 1);
    flow_typed_ref value = (end.type == FLOW_QUAT ? flow_emit_slerp : flow_emit_lerp)(
        c, start, end, flow_emit_ease(c, flow_setting_choice(node, "easing"), t));
    flow_start(c, node, 0, &value);
    flow_else(c);
    set_switch(c, node, false);
    if (keeps_remainder(node)) flow_store_one(c, flow_moment_field(c, node, "ended"), ends);
    flow_start(c, node, 0, &end);
    value = flow_emit_load(c, flow_output_field(c, node, 0));
    flow_start(c, node, 1, &value);
    flow_end(c);
    flow_end(c);
}

static const char *const phases[] = {"tick", "effect", "update", NULL};

#define SECONDS FLOW_PIN("seconds", FLOW_NUMBER)
#define KEEP_REMAINDER                                                                             \
    { "keep_remainder", FLOW_SETTING_FLAG, false, NULL }
#define STARTS(name)                                                                               \
    { name, 0, 0, true }
#define STOPS(name)                                                                                \
    { name, 0, 0, false }

static const flow_node_def rows[] = {
    {.name = "tick",
     .about = "Fires in every update while it is on, as it is at first unless `start_on` is false. "
              "It costs nothing while off.",
     .flags = FLOW_ROW_SOURCE | FLOW_ROW_LASTS,
     .settings = {{"phase", FLOW_SETTING_CHOICE, false, phases},
                  {"start_on", FLOW_SETTING_FLAG, false, NULL}},
     .ins = {STOPS("start"), STOPS("stop")},
     .outs = {"out"},
     .outputs = {FLOW_PIN("dt", FLOW_NUMBER)},
     .shape = shape_tick,
     .act = switch_tick,
     .start = start_tick},
    {.name = "time",
     .about = "Seconds on the scene's clock, which no time scale affects.",
     .flags = FLOW_ROW_QUERY,
     .overloads = ":n",
     .evaluate = now},
    {.name = "set_time_scale",
     .about =
         "From the next update on, the entity's timers, tweens and cooldowns run at this pace, "
         "and its ticks get `dt` times it. 0 pauses them.",
     .inputs = {FLOW_PIN_OR_SELF("of"), FLOW_PIN("scale", FLOW_NUMBER)},
     .act = set_time_scale},
    {.name = "time_scale",
     .about = "The entity's time scale, which is 1 until it is set.",
     .flags = FLOW_ROW_QUERY,
     .inputs = {FLOW_PIN_OR_SELF("of")},
     .overloads = "e:n",
     .evaluate = time_scale},
    {.name = "delay",
     .about = "Fires `done` after `seconds`. Each `in` starts one more timer, `cancel` ends all of "
              "them, and `restart` does both. "
              "A timer carries its own `args`, which may have any names, to the outputs. A "
              "negative or NaN delay counts as 0, and an infinite one never ends. "
              "A timer may have a `key`, which is an output too, and `cancel_one` ends those whose "
              "key is `which`. "
              "The outputs `remaining` and `running` are about the timer that was started last. "
              "With `keep_remainder`, a timer that starts in the update in which the last one "
              "fired counts from when that one was due.",
     .flags = FLOW_ROW_LASTS,
     .settings = {FLOW_ARGS, KEEP_REMAINDER},
     .ins = {STARTS("in"), STARTS("restart"), STOPS("cancel_one"), STOPS("cancel")},
     .inputs = {SECONDS, {"which", 0, FLOW_OPTIONAL, 0, true}, FLOW_PIN_OPTIONAL("key", 0)},
     .outs = {"done"},
     .shape = shape_delay,
     .check = check_delay,
     .act = delay},
    {.name = "debounce",
     .about = "Fires `done` once `seconds` have passed with no further impulse, with the last "
              "one's `args` as outputs. It also has the outputs `remaining` and `running`.",
     .flags = FLOW_ROW_LASTS,
     .settings = {FLOW_ARGS},
     .ins = {STARTS("in"), STOPS("cancel")},
     .inputs = {SECONDS},
     .outs = {"done"},
     .shape = shape_debounce,
     .act = debounce},
    {.name = "timer",
     .about = "From `in` until `stop`, fires at every multiple of the period, and never drifts. "
              "Another `in` starts it afresh. A period under 1 ms counts as 1 ms. It has the "
              "outputs `remaining`, until it next fires, and `running`.",
     .flags = FLOW_ROW_LASTS,
     .ins = {STARTS("in"), STOPS("stop")},
     .inputs = {SECONDS},
     .outs = {"out"},
     .shape = shape_timer,
     .act = timer,
     .start = fire_timer},
    {.name = "cooldown",
     .about = "Lets an impulse through, then sends those of the next `seconds` to `blocked`. It "
              "has the outputs `remaining` and `open`. With `keep_remainder`, a cooldown that "
              "follows straight on the last counts from when that one was due.",
     .flags = FLOW_ROW_ONE_OF,
     .settings = {KEEP_REMAINDER},
     .ins = {{"in", 0, 2, true}, STOPS("reset")},
     .inputs = {SECONDS},
     .outs = {"out", "blocked"},
     .shape = shape_cooldown,
     .act = cooldown},
    {.name = "tween",
     .about =
         "Moves `value` from `start` to `end`, numbers, vec3s or quats (by `slerp`), as they were "
         "at `in`. It fires "
         "`step` as a tick would, and `done` after the last step, whose value is exactly `end`. "
         "That is in the update in which a `delay` of the same length would fire. At "
         "a share t of the time, `smooth` is 3t² − 2t³, and the `_in` curves are t² (quad), t³ "
         "(cubic), 1 − cos(πt/2) (sine) and 2.70158t³ − 1.70158t² (back); `_out` is that curve "
         "turned round, and `_in_out` the two at half size. It has the outputs `remaining` and "
         "`running`, and `keep_remainder` as a `delay` does.",
     .flags = FLOW_ROW_LASTS,
     .settings = {{"easing", FLOW_SETTING_CHOICE, false, flow_easings}, KEEP_REMAINDER},
     .ins = {STARTS("in"), STOPS("stop")},
     .inputs = {SECONDS, FLOW_PIN_OR("start", 0, 0), FLOW_PIN_OR("end", 0, 1)},
     .outs = {"step", "done"},
     .outputs = {FLOW_PIN("value", 0)},
     .shape = shape_tween,
     .check = check_tween,
     .act = tween,
     .start = step_tween},
};
FLOW_GROUP(flow_time_nodes, "Time", rows);
