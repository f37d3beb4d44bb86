#define _POSIX_C_SOURCE 200809L
#include "cli/folder.h"

#include "compiler/graph/compilation.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

typedef struct walk {
    flow_work *work;
    path_list *paths;
    flow_lookup seen; /* folders, so that links lead to none twice */
} walk;

bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool is_new(walk *w, const char *folder) {
    struct stat status;
    if (stat(folder, &status) != 0) return true;
    uint64_t *key = flow_take(w->work, uint64_t, 2);
    key[0] = (uint64_t)status.st_dev;
    key[1] = (uint64_t)status.st_ino;
    if (flow_lookup_get(&w->seen, key, 2 * sizeof *key)) return false;
    flow_lookup_put(w->work, &w->seen, key, 2 * sizeof *key, 1);
    return true;
}

static int is_visible(const struct dirent *entry) { return entry->d_name[0] != '.'; }

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the folders are */
static bool visit(walk *w, const char *folder) {
    if (!is_new(w, folder)) return true;
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, alphasort);
    if (count < 0) {
        fprintf(stderr, "flowc: cannot read %s: %s\n", folder, strerror(errno));
        return false;
    }
    bool whole = true;
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    for (int i = 0; i < count; i++) {
        const char *path = flow_concat(w->work, folder, separator, entries[i]->d_name);
        const char *extension = strrchr(path, '.');
        free(entries[i]);
        if (is_folder(path))
            whole &= visit(w, path);
        else if (extension && !strcasecmp(extension, ".flow"))
            flow_work_push(w->work, w->paths, path);
    }
    free((void *)entries);
    return whole;
}

bool list_graphs(flow_work *work, const char *folder, path_list *paths) {
    uint32_t before = paths->count;
    if (!visit(&(walk){.work = work, .paths = paths}, folder)) return false;
    if (paths->count == before) fprintf(stderr, "flowc: %s holds no .flow file\n", folder);
    return paths->count > before;
}
