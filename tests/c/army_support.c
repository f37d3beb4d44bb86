#include "army_support.h"

#include "base/hash.h"

double roll(uint64_t *seed) {
    return (double)(flow_mix(*seed += 0x9E3779B97F4A7C15U) >> 11) * 0x1p-53;
}

uint32_t roll_below(uint64_t *seed, uint32_t limit) { return (uint32_t)(roll(seed) * limit); }

static double roll_coordinate(uint64_t *seed, formation shape, int axis, double shared) {
    static const double odd[] = {NAN, INFINITY, -INFINITY, 1e308, -1e200, 1e80, -0.0};
    double near = 30 * roll(seed), flat = axis == 1 ? 0 : near;
    switch (shape) {
    case FORMATION_VOLUME: return near / 2;
    case FORMATION_ONE_POINT: return 7;
    case FORMATION_LATTICE: return axis == 2 ? 5 : floor(near);
    case FORMATION_FAR_APART: return flat + (shared < 0.5 || axis == 1 ? 0 : 1e9);
    case FORMATION_SQUADS: return flat / 6 + (axis == 1 ? 0 : pow(floor(shared * 5), 3 + axis));
    case FORMATION_DIAGONAL: return 100 * shared;
    case FORMATION_ODD: return roll(seed) < 0.03 ? odd[roll_below(seed, COUNT_OF(odd))] : flat;
    case FORMATION_TINY: return flat * 1e-163;
    default: return flat;
    }
}

void roll_position(uint64_t *seed, formation shape, flow_value at[3]) {
    double shared = roll(seed);
    for (int axis = 0; axis < 3; axis++)
        at[axis].number = roll_coordinate(seed, shape, axis, shared);
}

/* Shewchuk's expansion: each addition's rounding error becomes another part. */
void exact_add(exact_sum *sum, double term) {
    if (!isfinite(term)) {
        sum->infinite += term;
        return;
    }
    int kept = 0;
    for (int i = 0; i < sum->count; i++) {
        double total = term + sum->parts[i], taken = total - term;
        double error = (term - (total - taken)) + (sum->parts[i] - taken);
        if (error != 0) sum->parts[kept++] = error;
        term = total;
    }
    sum->parts[kept] = term;
    sum->count = kept + 1;
}

double exact_total(const exact_sum *sum) {
    if (sum->infinite != 0) return sum->infinite;
    double total = 0, error = 0;
    int left = sum->count;
    while (left && error == 0) {
        double before = total, part = sum->parts[--left];
        total = before + part;
        error = part - (total - before);
    }
    /* What looked like a tie is none if smaller parts lean the same way. */
    bool leans = left && (error < 0) == (sum->parts[left - 1] < 0);
    return leans && (total + 2 * error) - total == 2 * error ? total + 2 * error : total;
}

static bool append(void *user, const void *bytes, size_t size) {
    strncat(user, bytes, size < 4096 ? size : 4096);
    return true;
}

const char *explanation(flow_scene *scene) {
    static char text[1 << 16];
    text[0] = 0;
    MUST(scene, flow_scene_explain(scene, append, text));
    return text;
}
