/* Nodes that act as the clock moves. */
#include "compiler/graph/pins.h"
#include "compiler/nodes/catalog.h"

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

static void cancel_timers(flow_compiler *c, flow_node *node) {
    flow_serve(c, FLOW_SERVICE_CANCEL, flow_resume_index(c, node, 0));
}

static void start_timer(flow_compiler *c, flow_node *node, const flow_typed_ref *in, bool repeats) {
    flow_put(c, FLOW_DO(UNITS, in[0].at[0]));
    flow_put(c, flow_bool(c, repeats));
    if (!repeats) flow_put_args(c, node, in);
    flow_serve(c, FLOW_SERVICE_START, flow_resume_index(c, node, 0));
}

FLOW_ACT(delay) {
    if (event > 0) cancel_timers(c, node);
    if (event < 2) start_timer(c, node, in, false);
}

FLOW_ACT(debounce) { delay(c, node, event + 1, in); }

FLOW_ACT(timer) {
    cancel_timers(c, node);
    if (!event) start_timer(c, node, in, true);
}

FLOW_ACT(cooldown) {
    const flow_named_field *ready = flow_state(c, node, "ready", FLOW_NAME);
    if (event) {
        flow_store_one(c, ready, flow_word(c, 0));
        return;
    }
    flow_ref clock = flow_emit_clock(c);
    flow_if(c, FLOW_DO(LE_W, flow_load_one(c, ready), clock));
    flow_store_one(c, ready, FLOW_DO(ADD_W, clock, FLOW_DO(UNITS, in[0].at[0])));
    flow_fire(c, node, 0);
    flow_else(c);
    flow_fire(c, node, 1);
    flow_end(c);
}

static const char *const easings[] = {"linear",       "smooth",      "bounce_out",  "quad_in",
                                      "quad_out",     "quad_in_out", "cubic_in",    "cubic_out",
                                      "cubic_in_out", "sine_in",     "sine_out",    "sine_in_out",
                                      "back_in",      "back_out",    "back_in_out", NULL};
enum { LINEAR, SMOOTH, BOUNCE_OUT, FIRST_CURVE };
enum { QUAD, CUBIC, SINE, BACK };

static flow_ref less(flow_compiler *c, double a, flow_ref b) {
    return FLOW_DO(SUB_N, flow_number(c, a), b);
}
static flow_ref times(flow_compiler *c, double a, flow_ref b) {
    return FLOW_DO(MUL_N, flow_number(c, a), b);
}

static flow_ref ease_in(flow_compiler *c, uint32_t curve, flow_ref t) {
    flow_ref square = FLOW_DO(MUL_N, t, t);
    if (curve == QUAD) return square;
    if (curve == CUBIC) return FLOW_DO(MUL_N, square, t);
    if (curve == SINE) return less(c, 1, FLOW_DO(COS_N, times(c, 1.5707963267948966, t)));
    flow_ref pull = times(c, 2.70158, t);
    return FLOW_DO(MUL_N, square, FLOW_DO(SUB_N, pull, flow_number(c, 1.70158)));
}

static flow_ref ease_out(flow_compiler *c, uint32_t curve, flow_ref t) {
    return curve == QUAD ? FLOW_DO(MUL_N, t, less(c, 2, t))
                         : less(c, 1, ease_in(c, curve, less(c, 1, t)));
}

/* Four arcs of one parabola, each a quarter as high as the last. */
static flow_ref bounce(flow_compiler *c, flow_ref t) {
    static const double arcs[][3] = {{1, 1.5, 0.75}, {2, 2.25, 0.9375}, {2.5, 2.625, 0.984375}};
    flow_ref x = times(c, 2.75, t), value = FLOW_DO(MUL_N, x, x);
    for (size_t i = 0; i < FLOW_COUNT_OF(arcs); i++) {
        flow_ref from_top = less(c, arcs[i][1], x), square = FLOW_DO(MUL_N, from_top, from_top);
        flow_ref arc = FLOW_DO(ADD_N, square, flow_number(c, arcs[i][2]));
        value = FLOW_DO(SELECT_N, FLOW_DO(LE_N, flow_number(c, arcs[i][0]), x), arc, value);
    }
    return value;
}

static flow_ref ease(flow_compiler *c, uint32_t easing, flow_ref t) {
    if (easing == LINEAR) return t;
    if (easing == BOUNCE_OUT) return bounce(c, t);
    if (easing == SMOOTH) {
        flow_ref square = FLOW_DO(MUL_N, t, t);
        return FLOW_DO(MUL_N, square, less(c, 3, times(c, 2, t)));
    }
    uint32_t curve = (easing - FIRST_CURVE) / 3, side = (easing - FIRST_CURVE) % 3;
    if (side < 2) return (side ? ease_out : ease_in)(c, curve, t);
    flow_ref early = FLOW_DO(LT_N, t, flow_number(c, 0.5));
    flow_ref half =
        times(c, 0.5, ease_in(c, curve, times(c, 2, FLOW_DO(SELECT_N, early, t, less(c, 1, t)))));
    return FLOW_DO(SELECT_N, early, half, less(c, 1, half));
}

FLOW_SHAPE(shape_tween) {
    node->ticks = true;
    node->outputs.items[0].like = 3;
    node->outputs.items[0].widens = true;
}

FLOW_SHAPE(check_tween) {
    flow_input *start = &node->inputs.items[1], *end = &node->inputs.items[2];
    start->type = end->type = flow_input_type(node, 2) == FLOW_VEC3 ? FLOW_VEC3 : FLOW_NUMBER;
    if (!start->item && start->type == FLOW_VEC3)
        start->source = flow_literal_new(model, node, "start", FLOW_VEC3,
                                         (flow_value[FLOW_MAX_VALUE_WORDS]){{0}});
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

FLOW_ACT(tween) {
    for (uint32_t i = 0; !event && i < 3; i++)
        flow_emit_store(c, flow_state(c, node, node->inputs.items[i].name, in[i].type), in[i]);
    flow_named_field *began = flow_state(c, node, "began", FLOW_NAME);
    began->lack = FLOW_LACK_STOPS;
    if (!event) flow_store_one(c, began, flow_emit_clock(c));
    if (!event) flow_emit_store(c, flow_output_field(c, node, 0), in[1]);
    set_switch(c, node, !event);
}

/* It ends when a delay of its length would. That is a whole number of the clock's units, and if it
 * is none, a delay still outlasts the update that started it. */
static void step_tween(flow_compiler *c, flow_node *node, FLOW_UNUSED uint32_t out,
                       const flow_typed_ref *in) {
    flow_if(c, flow_load_one(c, tick_switch(c, node)));
    flow_ref seconds = tween_input(c, node, 0).at[0], zero = flow_number(c, 0);
    flow_ref began = flow_load_one(c, flow_state(c, node, "began", FLOW_NAME));
    flow_ref clock = flow_emit_clock(c), ends = FLOW_DO(ADD_W, began, FLOW_DO(UNITS, seconds));
    flow_ref over = FLOW_DO(LE_W, ends, clock), unmoved = FLOW_DO(EQ_W, clock, began);
    flow_ref just_begun = FLOW_DO(AND_B, unmoved, FLOW_DO(LT_N, zero, in[0].at[0]));
    flow_typed_ref end = tween_input(c, node, 2);
    flow_if(c, FLOW_DO(OR_B, FLOW_DO(NOT_B, over), just_begun));
    /* Any shorter length is no units, of which none has passed. */
    flow_ref length = FLOW_DO(MAX_N, flow_number(c, 0.25 / FLOW_CLOCK_RATE), seconds);
    flow_ref t = FLOW_DO(DIV_N, FLOW_DO(SINCE, clock, began), length);
    flow_typed_ref start = tween_input(c, node, 1);
    flow_typed_ref value =
        flow_emit_lerp(c, start, end, ease(c, flow_setting_choice(node, "easing"), t));
    flow_start(c, node, 0, &value);
    flow_else(c);
    set_switch(c, node, false);
    flow_start(c, node, 0, &end);
    value = flow_emit_load(c, flow_output_field(c, node, 0));
    flow_start(c, node, 1, &value);
    flow_end(c);
    flow_end(c);
}

static const char *const phases[] = {"tick", "effect", "update", NULL};

#define SECONDS FLOW_PIN("seconds", FLOW_NUMBER)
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
     .about = "Seconds on the scene's clock.",
     .flags = FLOW_ROW_QUERY,
     .overloads = ":n",
     .evaluate = now},
    {.name = "delay",
     .about = "`in` starts one more timer, `cancel` ends all of them, and `restart` does both. "
              "Each fires `done` with its own `args`, which may have any names, as outputs. A "
              "negative or NaN delay counts as 0, and an infinite one never ends.",
     .flags = FLOW_ROW_LASTS,
     .settings = {FLOW_ARGS},
     .ins = {STARTS("in"), STARTS("restart"), STOPS("cancel")},
     .inputs = {SECONDS},
     .outs = {"done"},
     .shape = flow_add_carried,
     .act = delay},
    {.name = "debounce",
     .about = "Fires `done` once `seconds` have passed with no further impulse, with the last "
              "one's `args` as outputs.",
     .flags = FLOW_ROW_LASTS,
     .settings = {FLOW_ARGS},
     .ins = {STARTS("in"), STOPS("cancel")},
     .inputs = {SECONDS},
     .outs = {"done"},
     .shape = flow_add_carried,
     .act = debounce},
    {.name = "timer",
     .about = "From `in` until `stop`, fires at every multiple of the period, and never drifts. "
              "Another `in` starts it afresh. A period under 1 ms counts as 1 ms.",
     .flags = FLOW_ROW_LASTS,
     .ins = {STARTS("in"), STOPS("stop")},
     .inputs = {SECONDS},
     .outs = {"out"},
     .act = timer},
    {.name = "cooldown",
     .about = "Lets an impulse through, then turns those of the next `seconds` to `blocked`.",
     .flags = FLOW_ROW_ONE_OF,
     .ins = {{"in", 0, 2, true}, STOPS("reset")},
     .inputs = {SECONDS},
     .outs = {"out", "blocked"},
     .act = cooldown},
    {.name = "tween",
     .about =
         "Moves `value` from `start` to `end`, numbers or vec3s, as they were at `in`. It fires "
         "`step` as a tick would, and `done` after the last step, whose value is exactly `end`. "
         "That is in the update in which a `delay` of the same length would fire. At "
         "a share t of the time, `smooth` is 3t² − 2t³, and the `_in` curves are t² (quad), t³ "
         "(cubic), 1 − cos(πt/2) (sine) and 2.70158t³ − 1.70158t² (back); `_out` is that curve "
         "turned round, and `_in_out` the two at half size.",
     .flags = FLOW_ROW_LASTS,
     .settings = {{"easing", FLOW_SETTING_CHOICE, false, easings}},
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
