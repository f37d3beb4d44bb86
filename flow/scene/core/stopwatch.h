/* How routing, updates and passes reach the time profile, which lies above them in scene/timing. A
 * scene has a stopwatch only while that profile is on. */
#ifndef FLOW_SCENE_CORE_STOPWATCH_H
#define FLOW_SCENE_CORE_STOPWATCH_H

#include "base/attributes.h"
#include "scene/core/scene.h"

/* Runs the pass of `first` and perhaps some that follow, and returns the last. */
typedef flow_attachment *(*flow_passes_fn)(flow_scene *scene, flow_attachment *first, double dt);

/* Runs a loop for many rows, and says how many members they had. */
typedef bool (*flow_loops_fn)(void *user, uint64_t *members);

typedef struct flow_stopwatch {
    /* Before a table is routed, since its entries may be new. It may allocate, but cannot fail. */
    void (*probe_table)(flow_scene *scene, flow_table *table);
    void (*begin_update)(flow_scene *scene);
    void (*end_update)(flow_scene *scene);
    flow_attachment *(*time_passes)(flow_scene *scene, flow_attachment *first, double dt,
                                    flow_passes_fn run);
    /* Passes that take turns on pieces of rows are timed together, and the time is divided as that
     * of a few pieces was. Any thread may call these. The first gives 0 for the other pieces. */
    uint64_t (*begin_piece)(const flow_scene *scene, uint32_t piece);
    uint64_t (*end_turn)(const flow_scene *scene, const flow_attachment *attachment,
                         uint64_t began);
    /* Whether linked code may scan these members by itself, unseen, for one range of rows. Their
     * number is UINT32_MAX if it cannot. Any thread may call it. */
    bool (*allows_scan)(const flow_context *context, uint32_t query, uint32_t members);
    /* What counts an entry's calls down to the next that is timed, or NULL if it has no probe. */
    uint32_t *(*countdown_of)(const flow_entry *entry);
    /* For a loop that calls no service: see query/pair_loop.h. Any thread may call it. */
    bool (*time_loops)(const flow_context *context, uint32_t query, uint32_t rows,
                       flow_loops_fn run, void *user);
} flow_stopwatch;

static inline uint64_t flow_begin_piece(const flow_scene *scene, uint32_t piece) {
    return FLOW_UNLIKELY(scene->stopwatch) ? scene->stopwatch->begin_piece(scene, piece) : 0;
}

/* Returns when the next turn begins, or 0 again. */
static inline uint64_t flow_end_turn(const flow_scene *scene, const flow_attachment *attachment,
                                     uint64_t began) {
    return FLOW_UNLIKELY(began) ? scene->stopwatch->end_turn(scene, attachment, began) : 0;
}

#endif
