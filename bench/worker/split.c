#include "worker/split.h"

#include "worker/vm.h"

#include <math.h>

typedef struct split {
    lua_State *L; /* with the compared behaviours' names on top of the stack */
    json_t *shared;
    double shared_ns, compared_ns;
} split;

static void add_part(void *user, const flow_part_time *part) {
    split *sums = user;
    if (part->kind != FLOW_PART_BEHAVIOUR) return;
    if (vm_has(sums->L, lua_gettop(sums->L), part->behaviour)) {
        sums->compared_ns += part->seconds * 1e9;
    } else {
        sums->shared_ns += part->seconds * 1e9;
        json_object_set(sums->shared, part->behaviour, json_true());
    }
}

json_t *split_read(const worker *self, double frames_ns) {
    lua_State *L = self->L;
    vm_push_helper(self, "scenario_file", "own_names");
    lua_pushvalue(L, SLOT_BEHAVIOURS);
    lua_call(L, 1, 1);
    split sums = {.L = L, .shared = json_object()};
    vm_check(self, flow_read_time_profile(self->scene, add_part, &sums));
    lua_pop(L, 1);
    /* The parts are estimates, which may add up to a little more than the whole. */
    double whole = fmax(frames_ns, sums.shared_ns + sums.compared_ns);
    return json_pack("{so sf sf}", "shared", sums.shared, "shared_share", sums.shared_ns / whole,
                     "compared_ns", sums.compared_ns / (double)self->frames);
}
