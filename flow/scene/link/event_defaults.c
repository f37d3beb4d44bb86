#include "scene/link/event_defaults.h"

#include "base/hash.h"
#include "scene/core/errors.h"
#include "scene/core/names.h"
#include "scene/link/routes.h"

#include <string.h>

bool flow_event_can_have(const flow_scene *scene, flow_event known, flow_pins values,
                         const flow_event_defaults *defaults) {
    const flow_event_entry *entry = &scene->events.items[known];
    flow_pins had = entry->def.values;
    uint64_t optional =
        (defaults ? defaults->given : 0) | (entry->versions ? entry->versions->optional : 0);
    for (size_t i = 0; i < had.count || i < values.count; i++)
        if (i < had.count && i < values.count ? had.items[i].type != values.items[i].type
                                              : !(optional >> i & 1) || known <= FLOW_DESTROYED)
            return false;
    return true;
}

flow_event flow_event_version(const flow_scene *scene, flow_event known, size_t count) {
    const flow_event_entry *entry = &scene->events.items[known];
    if (entry->versions) return entry->versions->by_count[count];
    return entry->def.values.count == count ? known : 0;
}

/* Gives `to`, which may be NULL, to each version in `all`, and the name to the fullest. */
static void adopt(flow_scene *scene, const flow_event_versions *all, flow_event_versions *to) {
    for (size_t i = 0; i <= FLOW_MAX_PINS; i++) {
        if (!all->by_count[i]) continue;
        scene->events.items[all->by_count[i]].versions = to;
        flow_hearers_changed(scene, all->by_count[i]);
    }
    flow_set_number(scene, FLOW_SPACE_EVENT,
                    flow_name_hash(scene->events.items[all->home].def.name),
                    to ? to->fullest : all->home);
}

/* Returns whether anything has changed. */
static bool take_defaults(flow_event_versions *versions, const flow_event_defaults *defaults) {
    bool changed = false;
    for (size_t i = 0; defaults && i < FLOW_MAX_PINS; i++) {
        bool had = versions->optional >> i & 1, same = had;
        if (!(defaults->given >> i & 1) || (had && !defaults->overrides)) continue;
        for (size_t k = 0; k < FLOW_MAX_VALUE_WORDS; k++)
            same &= versions->defaults[i][k].bits == defaults->values[i][k].bits;
        memcpy(versions->defaults[i], defaults->values[i], sizeof defaults->values[i]);
        versions->optional |= (uint64_t)1 << i;
        changed |= !same;
    }
    return changed;
}

flow_status flow_note_version(flow_scene *scene, flow_event known, flow_event version,
                              const flow_event_defaults *defaults) {
    if (!known) known = version;
    if (version == known && !(defaults && defaults->given)) return FLOW_OK;
    const flow_event_entry *entry = &scene->events.items[known];
    flow_event_versions made = {.home = known, .fullest = known, .count = 1};
    made.by_count[entry->def.values.count] = known;
    if (entry->versions) made = *entry->versions;
    size_t count = scene->events.items[version].def.values.count;
    bool added = !made.by_count[count];
    if (!take_defaults(&made, defaults) && !added) return FLOW_OK;
    made.by_count[count] = version;
    made.count += added;
    if (count > entry->def.values.count) made.fullest = version;
    made.replaces = entry->versions;
    made.older = scene->newest_versions;
    flow_event_versions *kept = flow_arena_take(&scene->arena, 1, sizeof *kept);
    if (!kept) return flow_refuse_memory(scene);
    *kept = made;
    adopt(scene, kept, scene->newest_versions = kept);
    return FLOW_OK;
}

void flow_versions_undo(flow_scene *scene, const flow_event_versions *newest) {
    for (; scene->newest_versions != newest; scene->newest_versions = scene->newest_versions->older)
        adopt(scene, scene->newest_versions, scene->newest_versions->replaces);
}
