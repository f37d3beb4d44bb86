/* Many entities at once: spatial queries, effects and transactions (docs/armies.md).
 *
 * A sum is rounded only once, at the end, so the order of its terms cannot matter. Infinities and
 * NaNs come out as they would from `+`. */
#ifndef FLOW_ARMY_H
#define FLOW_ARMY_H

#include "scene.h"

typedef uint32_t flow_query, flow_transaction; /* numbered from 1 */

/* ---- Queries -------------------------------------------------------------------------------- */

typedef enum flow_shape {
    FLOW_EVERYWHERE,
    FLOW_BALL, /* sqrt(dx * dx + dy * dy + dz * dz) <= radius */
    FLOW_BOX   /* between min and max, in either order, on each axis but one from -inf to inf */
} flow_shape;

typedef enum flow_comparison {
    FLOW_EQUAL,
    FLOW_NOT_EQUAL,
    FLOW_LESS, /* this and the rest are for ints and numbers */
    FLOW_AT_MOST,
    FLOW_GREATER,
    FLOW_AT_LEAST
} flow_comparison;

enum { FLOW_MAX_TESTS = 4 };

/* What to look for. A member that lacks a property counts as having the type's zero. */
typedef struct flow_query_def {
    const char *prefab, *behaviour; /* give one; it may be defined later */
    flow_shape shape;
    const char *position; /* a vec3 property; "position" by default */
    /* Members must pass each: their property, compared with a value given when asking. */
    struct {
        const char *property;
        flow_comparison comparison;
    } tests[FLOW_MAX_TESTS];
    const char *value; /* the int, number or (for a sum or average) vec3 property to aggregate */
} flow_query_def;

/* Where to look, this time. */
typedef struct flow_query_args {
    double center[3], radius;
    double min[3], max[3];
    flow_entity except;
    flow_value tests[FLOW_MAX_TESTS];
} flow_query_args;

typedef enum flow_fold {
    FLOW_FOLD_COUNT,
    FLOW_FOLD_SUM,
    FLOW_FOLD_AVERAGE,
    FLOW_FOLD_MIN,    /* for this and the rest, NaNs are left out, -0 counts as 0, */
    FLOW_FOLD_MAX,    /* and a tie goes to the lower spawn number */
    FLOW_FOLD_NEAREST /* needs a FLOW_BALL, whose radius may be infinite */
} flow_fold;

/* All zeros if nothing was found. */
typedef struct flow_folded {
    int32_t count;      /* members taken in; for the nearest, 1 */
    flow_entity entity; /* the least, greatest or nearest one */
    double value[3];    /* for the nearest, its distance */
} flow_folded;

/* The properties must be declared already. The scene builds and drops indexes by itself. */
FLOW_API flow_status flow_define_query(flow_scene *scene, const flow_query_def *def,
                                       flow_query *query);
/* Lists the members, by spawn number if `ordered`. The list lasts until the next flow_select(). */
FLOW_API flow_status flow_select(flow_scene *scene, flow_query query, const flow_query_args *args,
                                 bool ordered, const flow_entity **members, size_t *count);
FLOW_API flow_status flow_aggregate(flow_scene *scene, flow_query query, flow_fold fold,
                                    const flow_query_args *args, flow_folded *result);

/* Writes flow_graph_explain() for each prefab's graphs, and the plan that each loop has now. */
FLOW_API flow_status flow_scene_explain(flow_scene *scene, flow_write_fn write, void *user);

/* ---- Effects -------------------------------------------------------------------------------- */

FLOW_API flow_effect flow_find_effect(const flow_scene *scene, const char *name);
FLOW_API const flow_effect_def *flow_describe_effect(const flow_scene *scene, flow_effect effect);
/* In the effect phase. A target that is dead or does not receive the effect is passed over. */
FLOW_API flow_status flow_affect(flow_scene *scene, flow_entity giver, flow_entity target,
                                 flow_effect effect, const flow_value *value, double priority);
/* In the update phase: the combined value, and (unless NULL) how many contributions made it. */
FLOW_API flow_status flow_get_effect(flow_scene *scene, flow_entity entity, flow_effect effect,
                                     flow_value *value, int32_t *count);
/* In the update phase: the combined values as a raw column. See flow_rows_column(). */
FLOW_API const void *flow_rows_effect(flow_scene *scene, const flow_rows *rows, flow_effect effect,
                                      uint32_t component);

/* ---- Transactions --------------------------------------------------------------------------- */

typedef enum flow_step_kind {
    FLOW_STEP_EXPECT, /* reject unless the property equals the value */
    FLOW_STEP_SET,
    FLOW_STEP_ADD /* int, number or vec3; an int that would overflow rejects */
} flow_step_kind;

typedef struct flow_step_def {
    const char *property;
    flow_step_kind kind;
} flow_step_def;

/* Must hold, after the steps, on each entity that they set or added to and that has `property`
 * (an int or number): it is compared with that entity's `limit_property`, or else with `limit`.
 * An entity that lacks `limit_property` has no limit. */
typedef struct flow_check_def {
    const char *property;
    flow_comparison comparison;
    const char *limit_property;
    double limit;
} flow_check_def;

enum { FLOW_MAX_STEPS = 32 };

typedef struct flow_transaction_def {
    const char *name; /* what saves know it by */
    const flow_step_def *steps;
    size_t step_count;
    const flow_check_def *checks;
    size_t check_count;
    const char *accepted, *rejected; /* events for the requester, with one signature; or NULL */
} flow_transaction_def;

/* Its properties and events must be declared already. */
FLOW_API flow_status flow_define_transaction(flow_scene *scene, const flow_transaction_def *def,
                                             flow_transaction *transaction);
/* `operands` holds an entity and a value for each step, and `args` the outcome event's words.
 * At the end of the update, requests are tried by their requester's spawn number, then in the
 * order made. Each applies whole, or not at all if a step or check fails, or a step's entity is
 * dead or lacks the property. Then the outcomes fire, in that order; what they request waits for
 * the next update. A dead requester's requests are dropped. */
FLOW_API flow_status flow_request(flow_scene *scene, flow_entity requester,
                                  flow_transaction transaction, const flow_value *operands,
                                  const flow_value *args);

#endif
