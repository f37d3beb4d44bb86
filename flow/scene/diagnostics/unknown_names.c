#include "scene/diagnostics/unknown_names.h"

#include "base/hash.h"
#include "base/thread_pool.h"
#include "scene/diagnostics/blame.h"
#include "scene/storage/table.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    SPARE_NOTES = 4, /* for workers, which cannot allocate; a tick's other names wait their turn */
    MOST_WARNINGS = 1000 /* a game may make up any number of names */
};

bool flow_unknown_names_new(flow_scene *scene) {
    flow_unknown_names *names = flow_allocate(&scene->def.allocator, 1, sizeof *names);
    if (!names) return false;
    atomic_flag_clear(&names->lock);
    scene->unknown_names = names;
    return flow_reserve(&scene->def.allocator, &names->noted, SPARE_NOTES);
}

void flow_unknown_names_free(flow_scene *scene) {
    const flow_allocator *allocator = &scene->def.allocator;
    flow_unknown_names *names = scene->unknown_names;
    if (!names) return;
    flow_array_free(allocator, &names->noted);
    flow_array_free(allocator, &names->unspawned);
    flow_map_free(allocator, &names->logged);
    flow_release(allocator, names, 1, sizeof *names);
}

/* ---- The nearest name ------------------------------------------------------------------------ */

static bool is_defined(const flow_scene *scene, flow_space space, flow_name name) {
    return space == FLOW_SPACE_PREFAB ? flow_number_of(scene, space, name) != 0
                                      : flow_first_attachment(scene, name) != NULL;
}

flow_hint flow_name_hint(const flow_scene *scene, flow_space space, const char *text) {
    flow_guess guess = {.given = text};
    for (uint32_t i = 1; space == FLOW_SPACE_PREFAB && i < scene->tables.count; i++)
        flow_guess_offer(&guess, scene->tables.items[i]->name);
    for (uint32_t i = 1; space == FLOW_SPACE_BEHAVIOUR && i < scene->behaviours.count; i++)
        if (scene->behaviours.items[i]) flow_guess_offer(&guess, scene->behaviours.items[i]->text);
    return flow_hint_of(&guess);
}

flow_status flow_require_prefab(flow_scene *scene, const char *name, flow_prefab *prefab) {
    if (!name || !prefab)
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "give a name, and a place for the prefab");
    *prefab = flow_find_prefab(scene, name);
    if (*prefab) return FLOW_OK;
    return flow_refuse(scene, FLOW_ERROR_UNKNOWN, "unknown prefab \"%s\"%s", name,
                       flow_name_hint(scene, FLOW_SPACE_PREFAB, name).text);
}

/* ---- Noting ---------------------------------------------------------------------------------- */

static uint64_t key_of(const flow_unknown_use *use) {
    return use->name << 2 | (use->space == FLOW_SPACE_PREFAB ? 1 : 2);
}

/* Of several uses of a name in one call, the same is shown in whatever order they came. */
static bool is_shown_sooner(const flow_unknown_use *a, const flow_unknown_use *b) {
    if (!a->blob || !b->blob) return a->blob;
    int order = a->blob == b->blob ? 0
                                   : strcmp(flow_blob_text(a->blob, a->blob->name),
                                            flow_blob_text(b->blob, b->blob->name));
    return order ? order < 0 : a->node < b->node;
}

static void note(const flow_scene *scene, bool on_worker, flow_unknown_use *use, const char *text,
                 size_t size) {
    flow_unknown_names *names = scene->unknown_names;
    if (names->logged.count > MOST_WARNINGS || flow_map_get(&names->logged, key_of(use))) return;
    if (size >= sizeof use->text) size = sizeof use->text - 1;
    while (size && (text[size] & 0xC0) == 0x80) size--;
    memcpy(use->text, text, size);
    for (unsigned turns = 0; atomic_flag_test_and_set_explicit(&names->lock, memory_order_acquire);)
        flow_thread_pool_pause(&turns);
    uint32_t at = 0, count = names->noted.count;
    while (at < count && key_of(&names->noted.items[at]) != key_of(use)) at++;
    if (at < count && is_shown_sooner(use, &names->noted.items[at])) names->noted.items[at] = *use;
    if (at == count && count <= MOST_WARNINGS && (!on_worker || count < names->noted.capacity) &&
        flow_push(&scene->def.allocator, &names->noted, *use))
        atomic_store_explicit(&names->waiting, true, memory_order_relaxed);
    atomic_flag_clear_explicit(&names->lock, memory_order_release);
}

void flow_check_population(const flow_scene *scene, const flow_context *context, bool by_prefab,
                           flow_name name, const char *text) {
    flow_space space = by_prefab ? FLOW_SPACE_PREFAB : FLOW_SPACE_BEHAVIOUR;
    if (is_defined(scene, space, name)) return;
    flow_unknown_use use = {.space = space,
                            .name = name,
                            .blob = context ? context->blob : NULL,
                            .node = context ? context->node : 0};
    note(scene, context ? context->worker : scene->worker, &use, text, strlen(text));
}

void flow_check_behaviour_name(const flow_scene *scene, const flow_context *context,
                               flow_name name) {
    if (!flow_first_attachment(scene, name))
        flow_check_population(scene, context, false, name, flow_name_text(scene, name));
}

/* ---- Other behaviours' variables ------------------------------------------------------------- */

/* Notes the behaviour of "behaviour.variable" if `now`. Returns whether it is unknown. Either part
 * may hold dots of its own. */
static bool lacks_owner(flow_scene *scene, const flow_blob *blob, const char *variable, bool now) {
    flow_unknown_use use = {.space = FLOW_SPACE_BEHAVIOUR, .blob = blob};
    const char *first = strchr(variable, '.');
    char owner[FLOW_COUNT_OF(use.text)];
    for (const char *dot = first; dot; dot = strchr(dot + 1, '.')) {
        if ((size_t)(dot - variable) >= sizeof owner) return false;
        snprintf(owner, sizeof owner, "%.*s", (int)(dot - variable), variable);
        if (flow_first_attachment(scene, flow_name_hash(owner))) return false;
        if (dot == first) use.name = flow_name_hash(owner);
    }
    if (first && now) note(scene, false, &use, variable, (size_t)(first - variable));
    return first;
}

/* Returns whether the prefab must be looked at again once it has entities. */
static bool check_owners(flow_scene *scene, const flow_table *table) {
    bool lacking = false;
    for (uint32_t i = 0; i < table->attachment_count; i++) {
        const flow_blob *blob =
            table->attachments[i].graph ? table->attachments[i].graph->blob : NULL;
        for (uint32_t k = 0; blob && k < blob->remotes.count; k++)
            lacking |=
                lacks_owner(scene, blob, flow_blob_text(blob, flow_blob_remotes(blob)[k].name),
                            table->living > 0);
    }
    return lacking && !table->living;
}

void flow_note_unknown_owners(flow_scene *scene) {
    flow_unknown_names *names = scene->unknown_names;
    for (uint32_t i = names->unspawned.count; i--;) {
        const flow_table *table = scene->tables.items[names->unspawned.items[i]];
        if (table->living && !check_owners(scene, table))
            names->unspawned.items[i] = names->unspawned.items[--names->unspawned.count];
    }
    for (; names->prefabs_seen < scene->tables.count; names->prefabs_seen++)
        if (check_owners(scene, scene->tables.items[names->prefabs_seen]) &&
            !flow_push(&scene->def.allocator, &names->unspawned, names->prefabs_seen))
            return;
}

/* ---- Logging --------------------------------------------------------------------------------- */

static void warn(flow_scene *scene, const char *text) {
    if (!scene->log) {
        if (!scene->unknown_names->muted) fprintf(stderr, "%s\n", text);
        return;
    }
    scene->frozen = scene->hooked = true;
    scene->log(scene, 0, text, scene->log_user);
    scene->frozen = scene->hooked = false;
}

static void log_use(flow_scene *scene, const flow_unknown_use *use) {
    bool prefab = use->space == FLOW_SPACE_PREFAB;
    const char *kind = prefab ? "prefab" : "behaviour", *other = "";
    if (is_defined(scene, prefab ? FLOW_SPACE_BEHAVIOUR : FLOW_SPACE_PREFAB, use->name))
        other = prefab ? ", though there is a behaviour of that name"
                       : ", though there is a prefab of that name";
    flow_node_place place =
        use->blob ? flow_place_of_node(use->blob, use->node) : (flow_node_place){""};
    flow_error line;
    if (*use->text || !use->name)
        flow_error_set(&line, FLOW_ERROR_UNKNOWN,
                       "warning: %s%sunknown %s \"%s\" reaches nobody%s%s", place.text,
                       use->blob ? ": " : "", kind, use->text, other,
                       flow_name_hint(scene, use->space, use->text).text);
    else
        flow_error_set(&line, FLOW_ERROR_UNKNOWN,
                       "warning: the unknown %s with the hash %llu reaches nobody; make names with "
                       "flow_intern(), and this will show their text",
                       kind, (unsigned long long)use->name);
    warn(scene, line.message);
}

static int by_text(const void *a, const void *b) {
    const flow_unknown_use *x = a, *y = b;
    int order = strcmp(x->text, y->text);
    return order ? order : (key_of(x) > key_of(y)) - (key_of(x) < key_of(y));
}

/* The hook may use further unknown names, which join the list. */
void flow_log_unknown_names(flow_scene *scene) {
    flow_unknown_names *names = scene->unknown_names;
    qsort(names->noted.items, names->noted.count, sizeof *names->noted.items, by_text);
    for (uint32_t i = 0; i < names->noted.count && names->logged.count <= MOST_WARNINGS; i++) {
        flow_unknown_use use = names->noted.items[i];
        /* Without the memory to remember it, it is only logged again. */
        (void)flow_map_set(&scene->def.allocator, &names->logged, key_of(&use), 1);
        if (names->logged.count <= MOST_WARNINGS)
            log_use(scene, &use);
        else
            warn(scene,
                 "warning: there are more unknown behaviours and prefabs, which will not be shown");
    }
    names->noted.count = 0;
    atomic_store_explicit(&names->waiting, false, memory_order_relaxed);
}

bool flow_has_warnings(const flow_scene *scene) {
    return !scene->busy && flow_warnings_wait(scene);
}

void flow_log_warnings(flow_scene *scene) {
    if (!flow_has_warnings(scene)) return;
    scene->busy = 1;
    flow_log_unknown_names(scene);
    scene->busy = 0;
}
