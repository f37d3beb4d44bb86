#include "guard/tree.h"

#include "measure/home.h"
#include "system/files.h"
#include "system/text.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A game's repository is mostly assets, so an unchanged file of this size is linked, not copied. */
enum { LARGE_BYTES = 1 << 18 };

typedef struct extraction {
    const char *work;
    const char *real_top, *old_top; /* of the outermost repository */
    bool surround;
    json_t *scenarios, *unchanged;
    json_t *loans; /* paths from those tops, to be linked once the commit's files are in place */
} extraction;

#define WORDS(...)                                                                                 \
    .words = (const char *[]) { __VA_ARGS__, NULL }

/* These name other files from where they really lie, which for a link is the work tree. */
static bool is_source(const char *path) {
    static const char *const endings[] = {".flow", ".lua", ".c", ".h"};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        if (text_ends_with(path, endings[i])) return true;
    return false;
}

static bool is_large_asset(const repository *from, const char *path) {
    char *whole = text_format("%s/%s", from->top, path);
    struct stat status;
    bool large = lstat(whole, &status) == 0 && status.st_size >= LARGE_BYTES && !is_source(path);
    free(whole);
    return large;
}

static void lend(const extraction *job, const char *prefix, const char *path) {
    char *loan = text_format("%s%s", prefix, path);
    json_array_append_new(job->loans, json_string_nocheck(loan));
    free(loan);
}

/* The paths that differ between the commit and the work tree, as an object's keys. */
static json_t *list_changed(const extraction *job, const repository *from, const char *commit) {
    json_t *paths =
        git_run(from, job->work,
                (git_call){WORDS("diff-index", "--name-only", "-z", commit), .own_index = true});
    json_t *changed = paths ? json_object() : NULL;
    for (size_t i = 0; i < json_array_size(paths); i++)
        json_object_set_new_nocheck(changed, json_string_value(json_array_get(paths, i)),
                                    json_true());
    json_decref(paths);
    return changed;
}

static bool lend_untracked(const extraction *job, const repository *from, const char *prefix) {
    json_t *paths =
        git_run(from, job->work,
                (git_call){WORDS("ls-files", "--others", "--directory", "-z"), .own_index = true});
    for (size_t i = 0; i < json_array_size(paths); i++)
        lend(job, prefix, json_string_value(json_array_get(paths, i)));
    json_decref(paths);
    return paths != NULL;
}

/* An entry of `git ls-files --stage` is "MODE OBJECT STAGE\tPATH". */
static const char *path_of(const char *entry) { return strchr(entry, '\t') + 1; }
static bool is_submodule(const char *entry) { return strncmp(entry, "160000", 6) == 0; }
static bool is_link(const char *entry) { return strncmp(entry, "120000", 6) == 0; }

static bool write_files(const extraction *job, const repository *from, const char *commit,
                        const char *prefix, const json_t *entries) {
    bool lends = job->surround && from->top;
    json_t *changed = lends ? list_changed(job, from, commit) : json_object();
    if (!changed) return false;
    json_t *paths = json_array();
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const char *path = path_of(json_string_value(json_array_get(entries, i)));
        if (lends && !json_object_get(changed, path) && is_large_asset(from, path)) {
            char *real = text_format("%s/%s", from->top, path);
            json_object_set_new_nocheck(job->unchanged, real, json_true());
            free(real);
            lend(job, prefix, path);
        } else {
            json_array_append_new(paths, json_string_nocheck(path));
        }
    }
    char *into = text_format("--prefix=%s/%s", job->old_top, prefix);
    json_t *said =
        git_run(from, job->work,
                (git_call){WORDS("checkout-index", "-f", "-z", "--stdin", into), .input = paths});
    bool done = said && (!lends || lend_untracked(job, from, prefix));
    json_decref(said);
    json_decref(paths);
    json_decref(changed);
    free(into);
    return done;
}

/* A link that names the work tree by its absolute path would compare it with itself. */
static void turn_inwards(const extraction *job, const char *prefix, const char *path) {
    char *link = text_format("%s/%s%s", job->old_top, prefix, path), target[PATH_MAX] = "";
    char *real = readlink(link, target, sizeof target - 1) > 0 && *target == '/'
                     ? realpath(target, NULL)
                     : NULL;
    const char *inner = path_within(target, job->real_top);
    if (!inner && real) inner = path_within(real, job->real_top);
    if (inner) {
        char *turned = text_format("%s/%s", job->old_top, inner);
        if (unlink(link) != 0 || symlink(turned, link) != 0)
            complain("cannot make %s: %s", link, strerror(errno));
        free(turned);
    }
    free(real);
    free(link);
}

/* Notes the folder that holds the file, or that the link leads to, if it is a scenario. */
static void note_scenario(const extraction *job, const char *entry) {
    const char *path = path_of(entry), *slash = strrchr(path, '/');
    if (!is_link(entry) && !text_ends_with(path, ".lua")) return;
    char *whole = text_format("%s/%s", job->old_top, path);
    char *part = folder_exists(whole) ? text_format("%s", path)
                                      : text_format("%.*s", slash ? (int)(slash - path) : 0, path);
    char *folder = text_format("%s/%s", job->old_top, part);
    if (folder_is_scenario(folder)) json_object_set_new_nocheck(job->scenarios, part, json_true());
    free(folder);
    free(part);
    free(whole);
}

static bool extract(const extraction *job, const repository *from, const char *commit,
                    const char *prefix);

/* One that was never fetched is empty on both sides. */
static bool extract_submodule(const extraction *job, const repository *outer, const char *prefix,
                              const char *entry) {
    repository inner;
    if (!repository_submodule(&inner, outer, path_of(entry))) return true;
    char *wanted = text_format("%.*s", (int)strcspn(entry + 7, " "), entry + 7);
    char *commit = git_resolve(&inner, wanted),
         *within = text_format("%s%s/", prefix, path_of(entry));
    if (!commit)
        complain("the submodule %s lacks its earlier commit %.12s, so that side goes without it; "
                 "`git fetch` there",
                 within, wanted);
    bool done = !commit || extract(job, &inner, commit, within);
    free(within);
    free(commit);
    free(wanted);
    repository_free(&inner);
    return done;
}

/* `prefix` is "", or a submodule's path and a slash. */
static bool extract(const extraction *job, const repository *from, const char *commit,
                    const char *prefix) {
    json_t *said = git_run(
        from, job->work,
        (git_call){WORDS("read-tree", "--no-sparse-checkout", "--no-recurse-submodules", commit)});
    json_t *entries =
        said ? git_run(from, job->work, (git_call){WORDS("ls-files", "--stage", "-z")}) : NULL;
    bool done = entries && write_files(job, from, commit, prefix, entries);
    for (size_t i = 0; done && i < json_array_size(entries); i++) {
        const char *entry = json_string_value(json_array_get(entries, i));
        if (is_link(entry)) turn_inwards(job, prefix, path_of(entry));
        if (is_submodule(entry)) done = extract_submodule(job, from, prefix, entry);
    }
    for (size_t i = 0; done && !*prefix && i < json_array_size(entries); i++)
        note_scenario(job, json_string_value(json_array_get(entries, i)));
    json_decref(entries);
    json_decref(said);
    return done;
}

/* ---- Surroundings --------------------------------------------------------------------------- */

/* Merely by being there, one of these changes what a scenario runs. */
static bool is_harness_file(const char *name) {
    static const char *const names[] = {"scenario.lua", "plain.lua", "tuned.lua", "host.c",
                                        "limit.c"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i]) == 0) return true;
    return false;
}

static void link_in(const char *real, const char *old);

static void link_entries(const char *real, const char *old, const char *except) {
    DIR *folder = opendir(*real ? real : "/");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (!strcmp(name, ".") || !strcmp(name, "..") || !strcmp(name, except)) continue;
        char *from = text_format("%s/%s", real, name), *to = text_format("%s/%s", old, name);
        link_in(from, to);
        free(to);
        free(from);
    }
    if (folder) closedir(folder);
}

/* What the commit has stays. Nothing is made through a link, which could lead to the user's files.
 */
static void link_in(const char *real, const char *old) {
    const char *name = strrchr(old, '/') + 1;
    char *parent = text_format("%.*s", (int)(name - old - 1), old);
    struct stat status;
    if (lstat(old, &status) == 0) {
        if (S_ISDIR(status.st_mode)) link_entries(real, old, ".git");
    } else if (!is_harness_file(name) || !folder_is_scenario(parent)) {
        if (symlink(real, old) != 0) complain("cannot make %s: %s", old, strerror(errno));
    }
    free(parent);
}

/* Makes the folders on the way to `path`, which begins at `from`. False if a link or a file is in
 * the way. */
static bool make_way(char *path, size_t from) {
    bool open = true;
    for (char *slash = path + from; open && (slash = strchr(slash + 1, '/'));) {
        struct stat status;
        *slash = 0;
        open = lstat(path, &status) == 0 ? S_ISDIR(status.st_mode) : mkdir(path, 0777) == 0;
        *slash = '/';
    }
    return open;
}

static void link_loans(const extraction *job) {
    for (size_t i = 0; i < json_array_size(job->loans); i++) {
        const char *path = json_string_value(json_array_get(job->loans, i));
        int length = (int)strlen(path) - text_ends_with(path, "/");
        char *real = text_format("%s/%.*s", job->real_top, length, path);
        char *old = text_format("%s/%.*s", job->old_top, length, path);
        if (make_way(old, strlen(job->old_top))) link_in(real, old);
        free(old);
        free(real);
    }
}

/* The old top lies under `root` as the real one does under "/", so that ".." finds the same. */
static void link_neighbours(const char *real_top, const char *root) {
    for (const char *slash = real_top; slash && slash[1]; slash = strchr(slash + 1, '/')) {
        char *real = text_format("%.*s", (int)(slash - real_top), real_top);
        char *old = text_format("%s%s", root, real);
        char *next = text_format("%.*s", (int)strcspn(slash + 1, "/"), slash + 1);
        link_entries(real, old, next);
        free(next);
        free(old);
        free(real);
    }
}

bool tree_extract(tree *made, const repository *from, const char *reference, const char *work,
                  bool surround) {
    char *root = text_format("%s/root", work), *commit = git_resolve(from, reference);
    *made = (tree){root, text_format("%s%s", root, from->top), json_object(), json_object()};
    extraction job = {work,        from->top, made->top, surround, made->scenarios, made->unchanged,
                      json_array()};
    if (!commit && !process_interrupted())
        complain("%s has no commit \"%s\"; a shallow clone needs `git fetch --unshallow`",
                 from->top, reference);
    if (commit) folder_make(made->top);
    bool done = commit && extract(&job, from, commit, "");
    if (done && surround) {
        link_loans(&job);
        link_neighbours(from->top, root);
    }
    json_decref(job.loans);
    free(commit);
    return done;
}

void tree_free(tree *made) {
    free(made->root);
    free(made->top);
    json_decref(made->unchanged);
    json_decref(made->scenarios);
}
