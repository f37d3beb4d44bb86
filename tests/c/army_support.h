/* What the tests of queries, effects and transactions share. */
#ifndef TESTS_ARMY_SUPPORT_H
#define TESTS_ARMY_SUPPORT_H

#include <flow.h>

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define MUST(scene, call)                                                                          \
    do {                                                                                           \
        if ((call) != FLOW_OK) fail_msg("%s: %s", #call, flow_scene_error(scene)->message);        \
    } while (0)

/* In [0, 1), from a seeded generator. */
double roll(uint64_t *seed);
uint32_t roll_below(uint64_t *seed, uint32_t limit);

typedef enum formation {
    FORMATION_FIELD,
    FORMATION_VOLUME,
    FORMATION_ONE_POINT,
    FORMATION_LATTICE, /* whole numbers: on the borders of cells and shapes, with many ties */
    FORMATION_FAR_APART,
    FORMATION_SQUADS,
    FORMATION_DIAGONAL,
    FORMATION_ODD,  /* a field, with NaNs, infinities and huge numbers */
    FORMATION_TINY, /* distances whose squares underflow */
    FORMATION_COUNT
} formation;

void roll_position(uint64_t *seed, formation shape, flow_value at[3]);

/* A sum with no rounding until exact_total(). Zeroed, it is empty. */
typedef struct exact_sum {
    double parts[48], infinite;
    int count;
} exact_sum;

void exact_add(exact_sum *sum, double term);
double exact_total(const exact_sum *sum);

static inline bool same_number(double a, double b) { return a == b || (isnan(a) && isnan(b)); }

/* What flow_scene_explain() writes. It lasts until the next call. */
const char *explanation(flow_scene *scene);

#endif
