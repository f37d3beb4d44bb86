/* Interned text, and the numbers that a scene gives to what is declared in it. */
#ifndef FLOW_SCENE_CORE_NAMES_H
#define FLOW_SCENE_CORE_NAMES_H

#include "base/atomic.h"
#include "scene/core/scene.h"

/* The name spaces of `numbers`. */
typedef enum flow_space {
    FLOW_SPACE_PREFAB = 1,
    FLOW_SPACE_PROPERTY,
    FLOW_SPACE_EVENT,
    FLOW_SPACE_FUNCTION,
    FLOW_SPACE_EFFECT,
    FLOW_SPACE_NODE_TYPE,
    FLOW_SPACE_BINDING,
    FLOW_SPACE_BEHAVIOUR
} flow_space;

enum { FLOW_SHORT_NAME = 16 }; /* so many bytes of any name's text can be read */

/* What `texts` maps a name to. */
typedef struct flow_interned {
    /* Workers may intern a name that is known, and so set these two. */
    atomic_bool transient;
    atomic_bool recent; /* interned since the last flow_collect_names() */
    size_t size;        /* without the NUL */
    char text[];
} flow_interned;

/* NULL if the scene does not know the name. */
static inline flow_interned *flow_interned_of(const flow_scene *scene, flow_name name) {
    uint64_t address = flow_map_get(&scene->texts, name);
    return (flow_interned *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

void flow_forget_name(flow_scene *scene, flow_name name);
void flow_names_free(flow_scene *scene);

/* Interns the text and replaces it with the scene's copy. `name` may be NULL. */
flow_status flow_keep_text(flow_scene *scene, const char **text, flow_name *name);

/* The number of a prefab, a property and so on, or 0. */
static inline uint32_t flow_number_of(const flow_scene *scene, flow_space space, flow_name name) {
    return name >> 52 ? 0 : (uint32_t)flow_map_get(&scene->numbers, name | (uint64_t)space << 52);
}

uint32_t flow_number_by_text(const flow_scene *scene, flow_space space, const char *text);
bool flow_set_number(flow_scene *scene, flow_space space, flow_name name, uint32_t number);

/* The first attachment of a behaviour, or NULL; the rest follow by next_of_name. */
static inline flow_attachment *flow_first_attachment(const flow_scene *scene, flow_name behaviour) {
    return scene->behaviours.items[flow_number_of(scene, FLOW_SPACE_BEHAVIOUR, behaviour)];
}

#endif
