#include "folder.h"

#include "base/hash.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_DEPTH = 32 };

typedef struct place {
    char text[PATH_MAX];
} place;

bool folder_open(folder *f, const char *path) {
    *f = (folder){realpath(path, NULL), PTHREAD_MUTEX_INITIALIZER};
    DIR *listing = f->root ? opendir(f->root) : NULL;
    if (listing) closedir(listing);
    return listing;
}

void folder_close(folder *f) { free(f->root); }

version version_of(const void *bytes, size_t size) {
    version made;
    snprintf(made.text, sizeof made.text, "\"%016llx\"",
             (unsigned long long)flow_hash(size ? bytes : "", size));
    return made;
}

bool is_graph_path(const char *path) {
    size_t length = path ? strlen(path) : 0;
    if (length <= 5 || length > 1024 || strcmp(path + length - 5, ".flow") != 0) return false;
    for (const char *at = path; *at; at++) {
        bool starts = at == path || at[-1] == '/';
        if ((unsigned char)*at < ' ' || *at == '\\' || (starts && (*at == '.' || *at == '/')))
            return false;
    }
    return true;
}

static reply refuse_path(const char *path) {
    return failure(403, "\"%s\" is not a .flow file within the editor's folder", path ? path : "");
}

static reply system_failure(const char *path) {
    unsigned status = errno == ENOENT || errno == ENOTDIR ? 404
                      : errno == EEXIST                   ? 412
                      : errno == EACCES                   ? 403
                                                          : 500;
    return failure(status, "%s: %s", path, strerror(errno));
}

/* What follows the root in a path with no links, or NULL if it lies elsewhere. */
static const char *within(const folder *f, const char *real) {
    size_t length = f->root[1] ? strlen(f->root) : 0;
    if (strncmp(real, f->root, length) != 0 || (real[length] && real[length] != '/')) return NULL;
    return real + length + (real[length] != 0);
}

static bool join(place *joined, const char *parent, const char *name, size_t length) {
    errno = ENAMETOOLONG;
    return snprintf(joined->text, PATH_MAX, "%s/%.*s", parent, (int)length, name) < PATH_MAX;
}

/* Follows links to a file that exists. */
static reply resolve(const folder *f, const char *path, place *real) {
    place given;
    if (!is_graph_path(path)) return refuse_path(path);
    if (!join(&given, f->root, path, strlen(path)) || !realpath(given.text, real->text))
        return system_failure(path);
    return is_graph_path(within(f, real->text)) ? no_reply : refuse_path(path);
}

/* The place of the path's own entry, whose last part is not followed. Missing folders are made. */
static reply resolve_entry(const folder *f, const char *path, place *entry) {
    if (!is_graph_path(path)) return refuse_path(path);
    place parent;
    snprintf(parent.text, PATH_MAX, "%s", f->root);
    for (const char *part = path;; part++) {
        size_t length = strcspn(part, "/");
        if (!join(entry, parent.text, part, length)) return system_failure(path);
        part += length;
        if (!*part) return is_graph_path(within(f, entry->text)) ? no_reply : refuse_path(path);
        if ((mkdir(entry->text, 0777) != 0 && errno != EEXIST) ||
            !realpath(entry->text, parent.text))
            return system_failure(path);
        if (!within(f, parent.text)) return refuse_path(path);
    }
}

static reply read_all(int file, const char *path, flow_buffer *bytes) {
    struct stat facts;
    if (fstat(file, &facts) != 0) return system_failure(path);
    if (!S_ISREG(facts.st_mode)) return refuse_path(path);
    char piece[1 << 14];
    for (ssize_t size; (size = read(file, piece, sizeof piece));) {
        if (size < 0) return system_failure(path);
        if (facts.st_size > MAX_BODY || bytes->size > MAX_BODY)
            return failure(413, "%s is larger than the editor's limit of %d MiB", path,
                           MAX_BODY >> 20);
        flow_buffer_add(bytes, piece, (size_t)size);
    }
    return bytes->failed ? failure(500, "out of memory") : no_reply;
}

reply folder_read(const folder *f, const char *path, flow_buffer *bytes) {
    place real;
    TRY(resolve(f, path, &real));
    int file = open(real.text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) return system_failure(path);
    reply failed = read_all(file, path, bytes);
    close(file);
    return failed;
}

/* "" if the file cannot be read. */
static version version_on_disk(const folder *f, const char *path) {
    flow_buffer bytes = {.size = 0};
    version found = succeeded(folder_read(f, path, &bytes)) ? version_of(bytes.bytes, bytes.size)
                                                            : (version){""};
    flow_buffer_free(&bytes);
    return found;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH deep */
static void list_into(const folder *f, const char *parent, int depth, json_t *list) {
    struct dirent **entries = NULL;
    int count = scandir(parent, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        place entry;
        struct stat facts;
        bool visible = *name != '.' && strcmp(name, "node_modules") != 0 &&
                       join(&entry, parent, name, strlen(name)) && lstat(entry.text, &facts) == 0;
        if (visible && S_ISDIR(facts.st_mode) && depth < MAX_DEPTH) {
            list_into(f, entry.text, depth + 1, list);
        } else if (visible && is_graph_path(within(f, entry.text))) {
            version found = version_on_disk(f, within(f, entry.text));
            if (*found.text)
                json_array_append_new(list, json_pack("{ss ss}", "path", within(f, entry.text),
                                                      "version", found.text));
        }
        free(entries[i]);
    }
    free((void *)entries);
}

json_t *folder_list(const folder *f) {
    json_t *list = json_array();
    list_into(f, f->root, 0, list);
    return list;
}

/* A new file beside `target`, with the permissions of that if it exists. */
static bool write_beside(const place *target, const flow_buffer *bytes, place *temporary) {
    int length = (int)(strrchr(target->text, '/') - target->text);
    snprintf(temporary->text, PATH_MAX, "%.*s/.flowedit-%d", length, target->text, (int)getpid());
    FILE *file = fopen(temporary->text, "wxe");
    if (!file) return false;
    struct stat old;
    bool written =
        (stat(target->text, &old) != 0 || fchmod(fileno(file), old.st_mode & 0777) == 0) &&
        (!bytes->size || fwrite(bytes->bytes, bytes->size, 1, file) == 1) && fflush(file) == 0 &&
        fsync(fileno(file)) == 0;
    return fclose(file) == 0 && written;
}

static int rename_to_new(const place *from, const place *to) {
    return renameat2(AT_FDCWD, from->text, AT_FDCWD, to->text, RENAME_NOREPLACE);
}

static reply write_alone(const folder *f, const char *path, const flow_buffer *bytes,
                         const char *expected) {
    place target, temporary;
    reply failed = expected ? resolve(f, path, &target) : resolve_entry(f, path, &target);
    if (failed.status == 404 && expected) failed.status = 412;
    TRY(failed);
    if (expected && access(target.text, W_OK) != 0) return system_failure(path);
    bool written = write_beside(&target, bytes, &temporary);
    /* Compared last, to leave another program the least time in which to write. */
    if (written && expected && strcmp(version_on_disk(f, path).text, expected) != 0)
        failed = failure(412, "%s has changed on disk", path);
    else if (!written || (expected ? rename(temporary.text, target.text)
                                   : rename_to_new(&temporary, &target)) != 0)
        failed = system_failure(path);
    if (failed.status) unlink(temporary.text);
    return failed;
}

reply folder_write(folder *f, const char *path, const flow_buffer *bytes, const char *expected) {
    pthread_mutex_lock(&f->writing);
    reply failed = write_alone(f, path, bytes, expected);
    pthread_mutex_unlock(&f->writing);
    return failed;
}

reply folder_move(folder *f, const char *from, const char *to) {
    place real, source, target;
    TRY(resolve(f, from, &real));
    TRY(resolve_entry(f, from, &source));
    TRY(resolve_entry(f, to, &target));
    pthread_mutex_lock(&f->writing);
    reply failed = rename_to_new(&source, &target) == 0 ? no_reply : system_failure(to);
    pthread_mutex_unlock(&f->writing);
    return failed;
}
