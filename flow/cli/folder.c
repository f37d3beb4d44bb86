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
    if (stat(folder, &status) != 0 || !status.st_ino) return true; /* Windows gives no number */
    uint64_t *key = flow_take(w->work, uint64_t, 2);
    key[0] = (uint64_t)status.st_dev;
    key[1] = (uint64_t)status.st_ino;
    if (flow_lookup_get(&w->seen, key, 2 * sizeof *key)) return false;
    flow_lookup_put(w->work, &w->seen, key, 2 * sizeof *key, 1);
    return true;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* All but hidden entries, in order. */
static bool list_entries(flow_work *work, const char *folder, path_list *entries) {
    DIR *listing = opendir(folder);
    if (!listing) {
        fprintf(stderr, "flowc: cannot read %s: %s\n", folder, strerror(errno));
        return false;
    }
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            flow_work_push(work, entries, flow_concat(work, folder, separator, entry->d_name));
    closedir(listing);
    if (entries->count)
        qsort((void *)entries->items, entries->count, sizeof *entries->items, compare_paths);
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the folders are */
static bool visit(walk *w, const char *folder) {
    if (!is_new(w, folder)) return true;
    path_list entries = {0};
    bool whole = list_entries(w->work, folder, &entries);
    for (uint32_t i = 0; i < entries.count; i++) {
        const char *path = entries.items[i];
        const char *extension = strrchr(path, '.');
        if (is_folder(path))
            whole &= visit(w, path);
        else if (extension && !strcasecmp(extension, ".flow"))
            flow_work_push(w->work, w->paths, path);
    }
    return whole;
}

bool list_graphs(flow_work *work, const char *folder, path_list *paths) {
    uint32_t before = paths->count;
    if (!visit(&(walk){.work = work, .paths = paths}, folder)) return false;
    if (paths->count == before) fprintf(stderr, "flowc: %s holds no .flow file\n", folder);
    return paths->count > before;
}
