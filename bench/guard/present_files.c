#include "guard/present_files.h"

#include "judge/results.h"
#include "measure/launch.h"
#include "measure/progress.h"
#include "system/files.h"
#include "system/text.h"

#include <stdlib.h>
#include <string.h>

static bool same_contents(const char *one, const char *other) {
    size_t sizes[2];
    char *bytes[2] = {file_read(one, &sizes[0]), file_read(other, &sizes[1])};
    bool same =
        bytes[0] && bytes[1] && sizes[0] == sizes[1] && !memcmp(bytes[0], bytes[1], sizes[0]);
    free(bytes[0]);
    free(bytes[1]);
    return same;
}

/* The list in which a real path belongs, or NULL. */
static const char *list_for(const char *path, const char *root, const json_t *unchanged) {
    if (path_within(path, root) || json_object_get(unchanged, path)) return NULL;
    char *twin = text_format("%s%s", root, path), *real = realpath(twin, NULL);
    const char *list = !real || !path_within(real, root) ? "unversioned"
                       : same_contents(path, real)       ? NULL
                                                         : "misread";
    free(real);
    free(twin);
    return list;
}

static void add_path(json_t *record, const char *list, const char *path) {
    char *here = realpath(".", NULL);
    const char *near = here ? path_within(path, here) : NULL;
    if (!json_object_get(record, list)) json_object_set_new(record, list, json_array());
    json_array_append_new(json_object_get(record, list), text_to_json(near ? near : path));
    free(here);
}

static void read_paths(json_t *paths, const scenario *earlier, const char *name) {
    size_t size = 0;
    char *file = launch_path(earlier, name, "opened"), *list = file_read(file, &size);
    for (size_t at = 0; list && at < size; at += strlen(list + at) + 1)
        json_object_set_new_nocheck(paths, list + at, json_true());
    free(list);
    free(file);
}

void present_files_note(json_t *record, const scenario *earlier, const char *folder,
                        const json_t *trees) {
    json_t *paths = json_object(), *each, *unchanged, *unused;
    size_t i;
    progress_step("listing the files that it reads");
    json_array_foreach(json_object_get(record, "contenders"), i, each) {
        if (!result_ok(each)) continue;
        json_t *run = launch_worker(earlier, "opened", result_text(each, "name"), 0);
        read_paths(paths, earlier, result_text(each, "name"));
        if (!result_ok(run))
            json_object_update_new(each,
                                   json_pack("{sO sO}", "status", json_object_get(run, "status"),
                                             "error", json_object_get(run, "error")));
        json_decref(run);
    }
    const char *root, *path;
    json_object_foreach((json_t *)trees, root, unchanged) {
        if (!path_within(folder, root)) continue;
        json_object_foreach(paths, path, unused) {
            const char *list = list_for(path, root, unchanged);
            if (list) add_path(record, list, path);
        }
    }
    json_decref(paths);
}
