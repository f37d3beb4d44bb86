/* What the behaviours of the generated limit.c have in common. */
#ifndef LEVEL_PROPS_H
#define LEVEL_PROPS_H

#include "lib/inbox.h"

#define NAMES(X) X(click) X(hum) X(clank) X(hiss) X(chime) X(thud) X(buzz) X(grind)
NAMES(DECLARE_NAME)

static flow_property charge, heat, wear, uses, active, linked;
static flow_event touched, used, signalled;
static flow_function play_sound;

#define PROP_DECLARATIONS                                                                          \
    PROPERTIES(FIELD("charge", NUMBER), FIELD("heat", NUMBER), FIELD("wear", NUMBER),              \
               FIELD("uses", INT), FIELD("active", BOOL), FIELD("link", ENTITY)),                  \
        FUNCTIONS({.name = "play_sound", .inputs = PINS({"sound", FLOW_NAME})})
#define PROP_EVENTS                                                                                \
    {"touch", PINS({"amount", FLOW_NUMBER})}, {"use", PINS({"amount", FLOW_NUMBER})}, {            \
        .name = "signal"                                                                           \
    }

#define AMOUNT item->args[0].number

/* The columns that all props have. */
typedef struct props {
    double *charge, *heat, *wear;
    int32_t *uses;
    bool *active;
    const flow_entity *link;
} props;

static inline props props_of(flow_scene *scene, const flow_rows *rows) {
    return (props){COLUMN(charge), COLUMN(heat),   COLUMN(wear),
                   COLUMN(uses),   COLUMN(active), COLUMN(linked)};
}

/* Returns the new value. */
static inline bool toggle(bool *flag) { return *flag = !*flag; }

static inline bool every(int32_t *count, int32_t limit) {
    if (++*count < limit) return false;
    *count = 0;
    return true;
}

static inline bool cooled(flow_scene *scene, double *ready, double seconds) {
    double now = flow_time(scene);
    if (now < *ready) return false;
    *ready = now + seconds;
    return true;
}

/* A variable or event of one behaviour. */
typedef struct lookup {
    uint32_t *number;
    uint32_t (*find)(const flow_scene *scene, const char *name);
    const char *name;
} lookup;

static inline flow_status start_props(flow_scene *scene, const lookup *lookups, size_t count) {
    for (size_t i = 0; i < count; i++) *lookups[i].number = lookups[i].find(scene, lookups[i].name);
    charge = flow_find_property(scene, "charge");
    heat = flow_find_property(scene, "heat");
    wear = flow_find_property(scene, "wear");
    uses = flow_find_property(scene, "uses");
    active = flow_find_property(scene, "active");
    linked = flow_find_property(scene, "link");
    touched = flow_find_event(scene, "touch");
    used = flow_find_event(scene, "use");
    signalled = flow_find_event(scene, "signal");
    play_sound = flow_find_function(scene, "play_sound");
    NAMES(INTERN_NAME)
    return start_inboxes(scene);
}

#endif
