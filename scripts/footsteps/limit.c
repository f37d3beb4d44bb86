/* feet.flow, written in C. */
#include "lib/inbox.h"

/* clang-format off */
#define NAMES(X) \
    X(grass) X(stone) X(sand) X(water) X(rustle) X(snap) X(tap) X(crunch) X(splash) X(footprint) \
    X(dust) X(spray) X(ripple)
/* clang-format on */
NAMES(DECLARE_NAME)

static flow_property weight, wet_steps;
static flow_function surface_at, play_sound, show_effect;
static flow_event settled;
static inbox box;

static flow_status play(flow_scene *scene, flow_entity self, flow_name sound, double volume,
                        double pitch) {
    const flow_value inputs[] = {{.name = sound}, {.number = volume}, {.number = pitch}};
    return flow_call_function(scene, self, play_sound, inputs, NULL);
}

/* Both of the behaviour's events begin with the place. */
static flow_status show(flow_scene *scene, const letter *item, flow_name effect) {
    const flow_value inputs[] = {{.name = effect}, item->args[0], item->args[1], item->args[2]};
    return flow_call_function(scene, item->self, show_effect, inputs, NULL);
}

static flow_status step(flow_scene *scene, const flow_rows *rows, const letter *item,
                        const double *weights, int32_t *wets) {
    flow_entity self = item->self;
    uint32_t row;
    TRY(find_row(scene, rows, self, &row));
    double speed = item->args[3].number;
    double volume = smaller(weights[row] * speed * 0.2, 1);
    flow_value surface;
    TRY(flow_call_function(scene, self, surface_at, item->args, &surface));

    if (surface.name == grass) {
        if (draw_row(rows, row) * 10 >= 9) return play(scene, self, snap, 1, 1);
        return play(scene, self, rustle, volume, lerp(0.75, 1.25, draw_row(rows, row)));
    }
    if (surface.name == stone) {
        TRY(play(scene, self, tap, volume, lerp(0.875, 1.125, draw_row(rows, row))));
        if (wets[row] <= 0) return FLOW_OK;
        wets[row]--;
        return show(scene, item, footprint);
    }
    if (surface.name == sand) {
        TRY(play(scene, self, crunch, volume, 1));
        return speed > 3 && draw_row(rows, row) < 0.5 ? show(scene, item, dust) : FLOW_OK;
    }
    if (surface.name != water) return FLOW_OK;
    TRY(play(scene, self, splash, volume, lerp(0.75, 1.25, draw_row(rows, row))));
    TRY(show(scene, item, spray));
    wets[row] = 4;
    return flow_after(scene, 0.25, self, settled, item->args);
}

TICK(walk) {
    const double *weights = COLUMN(weight);
    int32_t *wets = COLUMN(wet_steps);
    EACH_LETTER(item, box) {
        TRY(item->event == settled ? show(scene, item, ripple)
                                   : step(scene, rows, item, weights, wets));
    }
    return FLOW_OK;
}

static const flow_behaviour_def feet = {
    .name = "feet",
    PROPERTIES(NUMBER("weight", 1), FIELD("wet_steps", INT)),
    EVENTS({"footstep", PINS({"at", FLOW_VEC3}, {"speed", FLOW_NUMBER})},
           {"settled", PINS({"at", FLOW_VEC3})}),
    FUNCTIONS(
        {"surface_at", PINS({"at", FLOW_VEC3}), PINS({"surface", FLOW_NAME}), true},
        {.name = "play_sound",
         .inputs = PINS({"sound", FLOW_NAME}, {"volume", FLOW_NUMBER}, {"pitch", FLOW_NUMBER})},
        {.name = "show_effect", .inputs = PINS({"effect", FLOW_NAME}, {"at", FLOW_VEC3})}),
    HANDLERS(KEEP(footstep, 4, box), KEEP(settled, 3, box)),
    .ticks[FLOW_PHASE_TICK].rows = walk,
};

BEHAVIOURS(&feet)

flow_status flowbench_start(flow_scene *scene) {
    weight = flow_find_property(scene, "weight");
    wet_steps = flow_find_property(scene, "wet_steps");
    surface_at = flow_find_function(scene, "surface_at");
    play_sound = flow_find_function(scene, "play_sound");
    show_effect = flow_find_function(scene, "show_effect");
    settled = flow_find_event(scene, "settled");
    NAMES(INTERN_NAME)
    return start_inboxes(scene);
}
