/* unit.flow, written in C on the scene's queries and effects. */
#include "lib/limit.h"

#include <math.h>

static flow_property position, velocity, corner;
static flow_effect push;
static flow_query neighbours;

static double snap(double x) { return floor(x * 65536 + 0.5) / 65536; }

static flow_status shove(flow_scene *scene, flow_entity self, flow_entity other, const double *at) {
    flow_value away[3];
    TRY(flow_get(scene, other, position, away));
    double square = 0;
    for (int axis = 0; axis < 3; axis++) {
        away[axis].number -= at[axis];
        square += away[axis].number * away[axis].number;
    }
    if (square == 0) return FLOW_OK;
    double distance = sqrt(square), overlap = (1 - distance) * 0.5;
    for (int axis = 0; axis < 3; axis++)
        away[axis].number = snap(away[axis].number / distance * overlap);
    return flow_affect(scene, self, other, push, away, 0);
}

static flow_status look(flow_scene *scene, const flow_rows *rows, double dt, void *user) {
    (void)dt, (void)user;
    const double *at[3];
    for (uint32_t axis = 0; axis < 3; axis++)
        at[axis] = flow_rows_column(scene, rows, position, axis);
    flow_query_args around = {.radius = 1};
    for (uint32_t row = 0; row < rows->count; row++) {
        for (int axis = 0; axis < 3; axis++) around.center[axis] = at[axis][row];
        around.except = rows->entities[row];
        const flow_entity *others;
        size_t count;
        TRY(flow_select(scene, neighbours, &around, false, &others, &count));
        for (size_t i = 0; i < count; i++)
            TRY(shove(scene, around.except, others[i], around.center));
    }
    return FLOW_OK;
}

FLOWBENCH_VECTORISED
static void step_axis(double *restrict at, const double *restrict speed,
                      const double *restrict pushed, const double *restrict edge, uint32_t count,
                      double dt) {
    for (uint32_t i = 0; i < count; i++)
        at[i] = smaller(larger(at[i] + speed[i] * dt + pushed[i], 0), edge[i]);
}

static flow_status step(flow_scene *scene, const flow_rows *rows, double dt, void *user) {
    (void)user;
    for (uint32_t axis = 0; axis < 3; axis += 2)
        step_axis(flow_rows_column(scene, rows, position, axis),
                  flow_rows_column(scene, rows, velocity, axis),
                  flow_rows_effect(scene, rows, push, axis),
                  flow_rows_column(scene, rows, corner, axis), rows->count, dt);
    return FLOW_OK;
}

HANDLER(walk) { return flow_set(scene, message->self, velocity, message->args); }

static const flow_behaviour_def unit = {
    .name = "unit",
    PROPERTIES(FIELD("position", VEC3), FIELD("velocity", VEC3), FIELD("corner", VEC3)),
    LIST(effects, effect_count, flow_effect_def,
         {.name = "push", .type = FLOW_VEC3, .combine = FLOW_COMBINE_SUM}),
    EVENTS({"walk", PINS({"velocity", FLOW_VEC3})}),
    HANDLERS(ON(walk)),
    .ticks[FLOW_PHASE_EFFECT] = {.rows = look, .parallel = true},
    .ticks[FLOW_PHASE_UPDATE].rows = step,
};

BEHAVIOURS(&unit)

flow_status flowbench_start(flow_scene *scene) {
    position = flow_find_property(scene, "position");
    velocity = flow_find_property(scene, "velocity");
    corner = flow_find_property(scene, "corner");
    push = flow_find_effect(scene, "push");
    return flow_define_query(scene, &(flow_query_def){.behaviour = "unit", .shape = FLOW_BALL},
                             &neighbours);
}
