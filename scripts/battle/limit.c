/* soldier.flow and healer.flow, written in C on the scene's queries and effects. */
#include "lib/limit.h"

#include <math.h>

static flow_property position, home, team, health, max_health, strength, reach, speed, deaths, aura;
static flow_effect damage, healing, heading;
static flow_query friends, foes;

/* The columns that say where a soldier stands and on which side. */
typedef struct posts {
    const double *at[3];
    const int32_t *teams;
} posts;

static double snap(double x) { return floor(x * 65536 + 0.5) / 65536; }

static posts posts_of(flow_scene *scene, const flow_rows *rows) {
    posts columns = {.teams = flow_rows_column(scene, rows, team, 0)};
    for (uint32_t axis = 0; axis < 3; axis++)
        columns.at[axis] = flow_rows_column(scene, rows, position, axis);
    return columns;
}

static void center_on(flow_query_args *around, const posts *columns, uint32_t row) {
    for (int axis = 0; axis < 3; axis++) around->center[axis] = columns->at[axis][row];
    around->tests[0].integer = columns->teams[row];
}

static flow_status is_afraid(flow_scene *scene, flow_query_args *around, bool *afraid) {
    flow_folded them, us;
    around->radius = 4;
    TRY(flow_aggregate(scene, foes, FLOW_FOLD_COUNT, around, &them));
    TRY(flow_aggregate(scene, friends, FLOW_FOLD_COUNT, around, &us));
    *afraid = them.count > 2 * us.count;
    return FLOW_OK;
}

/* A negative distance heads away. */
static flow_status head_for(flow_scene *scene, flow_entity self, const double *at,
                            flow_entity target, double distance) {
    flow_value way[3];
    TRY(flow_get(scene, target, position, way));
    for (int axis = 0; axis < 3; axis++)
        way[axis].number = snap((way[axis].number - at[axis]) / distance);
    return flow_affect(scene, self, self, heading, way, 0);
}

static flow_status think(flow_scene *scene, const flow_rows *rows, double dt, void *user) {
    (void)dt, (void)user;
    const posts columns = posts_of(scene, rows);
    const double *reaches = flow_rows_column(scene, rows, reach, 0);
    const double *strengths = flow_rows_column(scene, rows, strength, 0);
    flow_query_args around = {0};
    for (uint32_t row = 0; row < rows->count; row++) {
        flow_entity self = rows->entities[row];
        flow_folded enemy;
        bool afraid;
        center_on(&around, &columns, row);
        around.radius = INFINITY;
        TRY(flow_aggregate(scene, foes, FLOW_FOLD_NEAREST, &around, &enemy));
        if (!enemy.entity) continue;
        TRY(is_afraid(scene, &around, &afraid));
        double distance = enemy.value[0];
        if (!afraid && distance <= reaches[row]) {
            flow_value blow = {.number = snap(strengths[row] * (0.5 + draw(scene, self)))};
            TRY(flow_affect(scene, self, enemy.entity, damage, &blow, 0));
        } else if (distance > 0) {
            TRY(head_for(scene, self, around.center, enemy.entity, afraid ? -distance : distance));
        }
    }
    return FLOW_OK;
}

static flow_status glow(flow_scene *scene, const flow_rows *rows, double dt, void *user) {
    (void)dt, (void)user;
    const posts columns = posts_of(scene, rows);
    const double *auras = flow_rows_column(scene, rows, aura, 0);
    flow_query_args around = {.radius = 3};
    for (uint32_t row = 0; row < rows->count; row++) {
        const flow_value amount = {.number = auras[row]};
        const flow_entity *near;
        size_t count;
        center_on(&around, &columns, row);
        TRY(flow_select(scene, friends, &around, false, &near, &count));
        for (size_t i = 0; i < count; i++)
            TRY(flow_affect(scene, rows->entities[row], near[i], healing, &amount, 0));
    }
    return FLOW_OK;
}

FLOWBENCH_VECTORISED
static void wound(double *restrict healths, const double *restrict most,
                  const double *restrict healed, const double *restrict hurt, uint32_t count,
                  double dt) {
    for (uint32_t i = 0; i < count; i++)
        healths[i] = smaller(healths[i] + (healed[i] - hurt[i]) * dt, most[i]);
}

FLOWBENCH_VECTORISED
static void move_axis(double *restrict at, const double *restrict way,
                      const double *restrict speeds, const double *restrict homes,
                      const double *restrict healths, uint32_t count, double dt) {
    for (uint32_t i = 0; i < count; i++) {
        double moved = at[i] + way[i] * (speeds[i] * dt), start = homes[i];
        at[i] = healths[i] > 0 ? moved : start;
    }
}

static flow_status act(flow_scene *scene, const flow_rows *rows, double dt, void *user) {
    (void)user;
    double *healths = flow_rows_column(scene, rows, health, 0);
    const double *most = flow_rows_column(scene, rows, max_health, 0);
    int32_t *falls = flow_rows_column(scene, rows, deaths, 0);
    wound(healths, most, flow_rows_effect(scene, rows, healing, 0),
          flow_rows_effect(scene, rows, damage, 0), rows->count, dt);
    for (uint32_t axis = 0; axis < 3; axis++)
        move_axis(flow_rows_column(scene, rows, position, axis),
                  flow_rows_effect(scene, rows, heading, axis),
                  flow_rows_column(scene, rows, speed, 0),
                  flow_rows_column(scene, rows, home, axis), healths, rows->count, dt);
    for (uint32_t row = 0; row < rows->count; row++) {
        if (healths[row] > 0) continue;
        healths[row] = most[row];
        falls[row]++;
    }
    return FLOW_OK;
}

HANDLER(stone) {
    double left = get_number(scene, message->self, health) - message->args[0].number;
    set_number(scene, message->self, health, left);
    return FLOW_OK;
}

#define EFFECTS(...) LIST(effects, effect_count, flow_effect_def, __VA_ARGS__)

static const flow_behaviour_def soldier = {
    .name = "soldier",
    PROPERTIES(FIELD("position", VEC3), FIELD("home", VEC3), FIELD("team", INT),
               FIELD("health", NUMBER), FIELD("max_health", NUMBER), FIELD("strength", NUMBER),
               FIELD("reach", NUMBER), FIELD("speed", NUMBER), FIELD("deaths", INT)),
    EFFECTS({.name = "damage", .type = FLOW_NUMBER, .combine = FLOW_COMBINE_SUM},
            {.name = "healing", .type = FLOW_NUMBER, .combine = FLOW_COMBINE_MAX},
            {.name = "heading", .type = FLOW_VEC3, .combine = FLOW_COMBINE_SUM}),
    EVENTS({"stone", PINS({"damage", FLOW_NUMBER})}),
    HANDLERS(ON(stone)),
    .ticks[FLOW_PHASE_EFFECT] = {.rows = think, .parallel = true},
    .ticks[FLOW_PHASE_UPDATE].rows = act,
};

static const flow_behaviour_def healer = {
    .name = "healer",
    PROPERTIES(FIELD("position", VEC3), FIELD("team", INT), NUMBER("aura", 8)),
    EFFECTS({.name = "healing", .type = FLOW_NUMBER, .combine = FLOW_COMBINE_MAX, .foreign = true}),
    .ticks[FLOW_PHASE_EFFECT] = {.rows = glow, .parallel = true},
};

BEHAVIOURS(&soldier, &healer)

#define PROPERTY(name) name = flow_find_property(scene, #name)
#define EFFECT(name) name = flow_find_effect(scene, #name)

flow_status flowbench_start(flow_scene *scene) {
    PROPERTY(position), PROPERTY(home), PROPERTY(team), PROPERTY(health), PROPERTY(max_health);
    PROPERTY(strength), PROPERTY(reach), PROPERTY(speed), PROPERTY(deaths), PROPERTY(aura);
    EFFECT(damage), EFFECT(healing), EFFECT(heading);
    flow_query_def side = {
        .behaviour = "soldier", .shape = FLOW_BALL, .tests = {{"team", FLOW_EQUAL}}};
    TRY(flow_define_query(scene, &side, &friends));
    side.tests[0].comparison = FLOW_NOT_EQUAL;
    return flow_define_query(scene, &side, &foes);
}
