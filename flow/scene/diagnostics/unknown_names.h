/* Warning of behaviours and prefabs that are named, but that nothing defines.
 *
 * It is no failure, since the game may define them later. A use is only noted, which any thread may
 * do. The warnings are logged when the outermost call ends, sorted, so that neither the executor
 * nor the threads decide their order. Each name is logged once. */
#ifndef FLOW_SCENE_DIAGNOSTICS_UNKNOWN_NAMES_H
#define FLOW_SCENE_DIAGNOSTICS_UNKNOWN_NAMES_H

#include "base/attributes.h"
#include "base/guess.h"
#include "scene/core/names.h"

typedef struct flow_unknown_use {
    flow_space space; /* of behaviours or of prefabs */
    flow_name name;
    const flow_blob *blob; /* NULL for the host; a graph's use is logged before the next reload */
    uint32_t node;
    char text[128];
} flow_unknown_use;

typedef struct flow_unknown_names {
    atomic_bool waiting; /* `noted` is not empty */
    atomic_flag lock;    /* of `noted` */
    FLOW_ARRAY(flow_unknown_use) noted;
    flow_map logged;
    bool muted; /* the host has set the log to NULL */
    /* For flow_note_unknown_owners(). */
    uint32_t prefabs_seen;
    FLOW_ARRAY(flow_prefab) unspawned;
} flow_unknown_names;

/* Sets scene->unknown_names. False when out of memory. */
bool flow_unknown_names_new(flow_scene *scene);
void flow_unknown_names_free(flow_scene *scene);

/* Notes a use of the name if it is unknown. Call them when a use has reached nobody. `context` is
 * NULL for the host's uses. */
void flow_check_behaviour_name(const flow_scene *scene, const flow_context *context,
                               flow_name name);
void flow_check_population(const flow_scene *scene, const flow_context *context, bool by_prefab,
                           flow_name name, const char *text);

/* Reading "behaviour.variable" calls no service. So each update notes those whose behaviour is
 * unknown, in the graphs of prefabs that have entities for the first time. */
void flow_note_unknown_owners(flow_scene *scene);

static inline void flow_forget_prefabs_seen(flow_scene *scene) {
    scene->unknown_names->prefabs_seen = scene->unknown_names->unspawned.count = 0;
}

static inline bool flow_warnings_wait(const flow_scene *scene) {
    return atomic_load_explicit(&scene->unknown_names->waiting, memory_order_relaxed);
}

/* While the scene is busy, and no behaviour is running. */
FLOW_COLD void flow_log_unknown_names(flow_scene *scene);

/* What may have been meant by the name of a behaviour or a prefab. */
FLOW_COLD flow_hint flow_name_hint(const flow_scene *scene, flow_space space, const char *text);

#endif
