/* lamp.flow, written in C. */
#include "lib/inbox.h"

static flow_property lit, passes, nearby;
static flow_event left;
static inbox box;

HANDLER(passed) {
    TRY(keep(scene, &box, message, 0));
    return flow_after(scene, 2, message->self, left, NULL);
}

TICK(count_passers) {
    bool *lights = COLUMN(lit);
    int32_t *totals = COLUMN(passes), *near = COLUMN(nearby);
    EACH_LETTER(item, box) {
        uint32_t row;
        TRY(find_row(scene, rows, item->self, &row));
        if (item->event == left) {
            lights[row] = --near[row] > 0;
        } else {
            totals[row]++;
            near[row]++;
            lights[row] = true;
        }
    }
    return FLOW_OK;
}

static const flow_behaviour_def lamp = {
    .name = "lamp",
    PROPERTIES(FIELD("lit", BOOL), FIELD("passes", INT)),
    VARIABLES(FIELD("nearby", INT)),
    EVENTS({.name = "passed"}, {.name = "left"}),
    HANDLERS(ON(passed), KEEP(left, 0, box)),
    .ticks[FLOW_PHASE_TICK].rows = count_passers,
};

BEHAVIOURS(&lamp)

flow_status flowbench_start(flow_scene *scene) {
    lit = flow_find_property(scene, "lit");
    passes = flow_find_property(scene, "passes");
    nearby = flow_find_property(scene, "lamp.nearby");
    left = flow_find_event(scene, "left");
    return start_inboxes(scene);
}
