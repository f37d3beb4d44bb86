#include "guard/commit.h"

#include "guard/tree.h"
#include "measure/home.h"
#include "measure/progress.h"
#include "system/files.h"
#include "system/text.h"

#include <stdlib.h>
#include <string.h>

/* Prebuilt code is named by a hash of its inputs, so the commit's build takes what still fits. */
static void lend_prebuilt(const char *top) {
    char *ours = text_format("%s/built", home_folder()), *home = text_format("%s/build/bench", top);
    if (folder_exists(ours) && folder_make(home))
        process_run(&(process_def){.arguments = (const char *[]){"cp", "-R", ours, home, NULL}});
    free(home);
    free(ours);
}

static bool build(const char *reference, const char *top, const char *work) {
    char *rules = text_format("%s/mk/bench.mk", top), *jobs = text_format("-j%zu", process_cores());
    /* A calling make's variables, such as CC and CFLAGS, still arrive through the environment. */
    process_def def = {.arguments =
                           (const char *[]){"make", jobs, "BUILD=build", "bench-tools", NULL},
                       .environment = (const char *[]){"MAKEFLAGS", "MFLAGS", "MAKELEVEL", NULL},
                       .folder = top};
    bool built = file_exists(rules);
    if (built) {
        lend_prebuilt(top);
        progress_task("building %s", reference);
        built = run_step(def, work, "build that commit");
    } else {
        complain("%s is not a commit of Flow with a harness; in a game's repository, name the "
                 "scenarios' folders",
                 reference);
    }
    free(jobs);
    free(rules);
    return built;
}

char *commit_build(const char *reference, const char *work) {
    char *here = allocated(realpath(".", NULL)), *home = NULL;
    repository ours;
    tree old = {0};
    if (repository_find(&ours, here) && tree_extract(&old, &ours, reference, work, false) &&
        build(reference, old.top, work))
        home = text_format("%s/build/bench", old.top);
    tree_free(&old);
    repository_free(&ours);
    free(here);
    return home;
}

static const char *name_of(const char *folder) { return strrchr(folder, '/') + 1; }

/* Adds `top/part` if it is a scenario, under the name that the folder or its link's target has. */
static bool add_scenario(json_t *folders, const char *top, const char *part) {
    char *path = text_format("%s/%s", top, part), *folder = realpath(path, NULL);
    bool added = folder && folder_is_scenario(folder);
    for (size_t i = 0; added && i < json_array_size(folders); i++)
        added =
            strcmp(name_of(json_string_value(json_array_get(folders, i))), name_of(folder)) != 0;
    if (added) json_array_append_new(folders, json_string_nocheck(folder));
    free(folder);
    free(path);
    return added;
}

json_t *commit_shipped(const char *home) {
    char *root = text_format("%s/scenarios", home);
    json_t *names = folder_list(root), *folders = json_array(), *name;
    size_t i;
    json_array_foreach(names, i, name) add_scenario(folders, root, json_string_value(name));
    json_decref(names);
    free(root);
    return folders;
}

/* Whether `part` lies under the same top-level folder as `named`, or that has none. */
static bool is_near(const char *part, const char *named) {
    size_t length = strcspn(named, "/");
    return !named[length] || strncmp(part, named, length + 1) == 0;
}

/* A shell's wildcard cannot name a scenario that was renamed or deleted, so they are looked for:
 * near those that were named, and anywhere if one of those is new and so may have been moved. */
static void add_vanished(json_t *earlier, const tree *old, const repository *from,
                         const json_t *parts, bool anywhere) {
    const char *part;
    json_t *unused;
    json_object_foreach(old->scenarios, part, unused) {
        bool near = anywhere;
        for (size_t i = 0; !near && i < json_array_size(parts); i++)
            near = is_near(part, json_string_value(json_array_get(parts, i)));
        char *now = text_format("%s/%s", from->top, part);
        if (near && !folder_is_scenario(now)) add_scenario(earlier, old->top, part);
        free(now);
    }
}

/* Only what the commit holds: a folder that git does not track is there too, as a link. */
static bool add_named(json_t *earlier, const tree *old, const repository *from, const char *part) {
    char *path = text_format("%s/%s", old->top, part), *folder = realpath(path, NULL);
    bool added = folder && !path_within(folder, from->top) && add_scenario(earlier, old->top, part);
    free(folder);
    free(path);
    return added;
}

/* `parts` are the named folders' paths from the repository's top. */
static bool add_earlier(json_t *earlier, const repository *from, const json_t *parts,
                        const char *reference, const char *work, json_t *trees) {
    tree old;
    bool done = tree_extract(&old, from, reference, work, true), any_new = false;
    for (size_t i = 0; done && i < json_array_size(parts); i++)
        any_new |= !add_named(earlier, &old, from, json_string_value(json_array_get(parts, i)));
    if (done) add_vanished(earlier, &old, from, parts, any_new);
    json_object_set_nocheck(trees, old.root, old.unchanged);
    tree_free(&old);
    return done;
}

json_t *commit_folders(const char *reference, const json_t *folders, const char *work,
                       json_t *trees) {
    size_t count = json_array_size(folders);
    repository *holders = allocated(calloc(count + 1, sizeof *holders));
    json_t *earlier = json_array();
    bool done = true;
    for (size_t i = 0; done && i < count; i++)
        done = repository_find(&holders[i], json_string_value(json_array_get(folders, i)));
    for (size_t i = 0; done && i < count; i++) {
        if (!holders[i].top) continue; /* an earlier folder's repository was the same */
        json_t *parts = json_array();
        for (size_t k = i; k < count; k++) {
            if (!holders[k].top || strcmp(holders[k].top, holders[i].top) != 0) continue;
            const char *folder = json_string_value(json_array_get(folders, k));
            json_array_append_new(parts, json_string_nocheck(path_within(folder, holders[i].top)));
            if (k > i) repository_free(&holders[k]);
        }
        char *own = text_format("%s/%zu", work, i);
        done = add_earlier(earlier, &holders[i], parts, reference, own, trees);
        free(own);
        json_decref(parts);
    }
    for (size_t i = 0; i < count; i++) repository_free(&holders[i]);
    free(holders);
    if (done) return earlier;
    json_decref(earlier);
    return NULL;
}
