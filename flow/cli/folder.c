#include "cli/folder.h"

#include "cli/system.h"
#include "compiler/graph/compilation.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct walk {
    flow_work *work;
    path_list *paths;
    flow_lookup seen; /* folders, so that links lead to none twice */
} walk;

bool is_folder(const char *path) { return system_look_at(path).kind == FOLDER; }

static bool is_new(walk *w, const char *folder) {
    file_facts facts = system_look_at(folder);
    if (!facts.identity[1]) return true;
    uint64_t *key = flow_take(w->work, uint64_t, 2);
    memcpy(key, facts.identity, sizeof facts.identity);
    if (flow_lookup_get(&w->seen, key, 2 * sizeof *key)) return false;
    flow_lookup_put(w->work, &w->seen, key, 2 * sizeof *key, 1);
    return true;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool names_graph(const char *path) {
    const char *extension = strrchr(path, '.'), *wanted = ".flow";
    if (!extension) return false;
    while (*wanted && tolower((unsigned char)*extension) == *wanted) extension++, wanted++;
    return !*wanted && !*extension;
}

typedef struct listing {
    flow_work *work;
    const char *folder;
    path_list *entries;
} listing;

static void add_entry(void *user, const char *name) {
    const listing *l = user;
    const char *separator = l->folder[strlen(l->folder) - 1] == '/' ? "" : "/";
    if (*name != '.')
        flow_work_push(l->work, l->entries, flow_concat(l->work, l->folder, separator, name));
}

/* All but hidden entries, in order. */
static bool list_entries(flow_work *work, const char *folder, path_list *entries) {
    if (!system_list(folder, add_entry, &(listing){work, folder, entries})) {
        fprintf(stderr, "flowc: cannot read %s: %s\n", folder, strerror(errno));
        return false;
    }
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
        if (is_folder(path))
            whole &= visit(w, path);
        else if (names_graph(path))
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
