#include "system/files.h"

#include "system/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *file_read(const char *path, size_t *size) {
    FILE *file = fopen(path, "rbe");
    if (!file) return NULL;
    size_t used = 0, capacity = 4096;
    char *bytes = allocated(malloc(capacity));
    while ((used += fread(bytes + used, 1, capacity - used, file)) == capacity)
        bytes = allocated(realloc(bytes, capacity *= 2));
    int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (cause) {
        free(bytes);
        errno = cause;
        return NULL;
    }
    bytes[used] = 0;
    if (size) *size = used;
    return bytes;
}

static bool make_parent(const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash || slash == path) return true;
    char *parent = text_format("%.*s", (int)(slash - path), path);
    bool made = folder_make(parent);
    free(parent);
    return made;
}

static bool write_all(int file, const char *bytes, size_t size) {
    while (size) {
        ssize_t written = write(file, bytes, size);
        if (written < 0 && errno == EINTR) continue;
        if (written < 0) return false;
        bytes += written;
        size -= (size_t)written;
    }
    return true;
}

/* A device or a pipe, such as /dev/stdout, must not be replaced by a file. */
static bool write_in_place(const char *path, const void *bytes, size_t size) {
    int file = open(path, O_WRONLY | O_CLOEXEC);
    if (file < 0) return false;
    bool written = write_all(file, bytes, size);
    return close(file) == 0 && written;
}

static bool write_and_rename(const char *path, const void *bytes, size_t size) {
    char *draft = text_format("%s.%ld.part", path, (long)getpid());
    int file = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool written = file >= 0 && write_all(file, bytes, size) && fsync(file) == 0;
    if (file >= 0 && close(file) != 0) written = false;
    written = written && rename(draft, path) == 0;
    int cause = errno;
    if (!written) unlink(draft);
    free(draft);
    errno = cause;
    return written;
}

bool file_write(const char *path, const void *bytes, size_t size) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return write_in_place(path, bytes, size);
    char *target = realpath(path, NULL); /* a link stays a link */
    bool written = make_parent(path) && write_and_rename(target ? target : path, bytes, size);
    free(target);
    return written;
}

bool file_write_json(const char *path, const json_t *value) {
    char *dump = allocated(json_dumps(value, JSON_INDENT(1) | JSON_REAL_PRECISION(12)));
    char *text = text_format("%s\n", dump);
    bool written = file_write(path, text, strlen(text));
    free(text);
    free(dump);
    return written;
}

bool file_exists(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

const char *path_within(const char *path, const char *folder) {
    size_t length = strlen(folder) - text_ends_with(folder, "/");
    if (strncmp(path, folder, length) != 0 || (path[length] && path[length] != '/')) return NULL;
    return path + length + (path[length] == '/');
}

bool folder_exists(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool folder_make(const char *path) {
    if (folder_exists(path)) return true;
    if (!make_parent(path)) return false;
    if (mkdir(path, 0777) == 0) return true;
    int cause = errno;
    if (folder_exists(path)) return true;
    errno = cause == EEXIST ? ENOTDIR : cause;
    return false;
}

static const char *temporary_root(void) {
    const char *root = getenv("TMPDIR");
    return root && *root ? root : "/tmp";
}

char *folder_make_temporary(void) {
    char *path = text_format("%s/flowbench-XXXXXX", temporary_root());
    char *made = mkdtemp(path) ? realpath(path, NULL) : NULL;
    free(path);
    return made;
}

/* 0, or why a little more cannot be written there. It asks for more than a byte, since a compiler
 * that runs out of room removes what it wrote. */
static int try_writing(const char *folder) {
    enum { PROBE_BYTES = 1 << 20 };
    char *path = text_format("%s/room-XXXXXX", folder), *bytes = allocated(calloc(PROBE_BYTES, 1));
    int file = mkstemp(path), cause = file >= 0 && write_all(file, bytes, PROBE_BYTES) ? 0 : errno;
    if (file >= 0) {
        close(file);
        unlink(path);
    }
    free(bytes);
    free(path);
    return cause;
}

char *temporary_fault(const char *made) {
    int cause = made ? try_writing(made) : errno;
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        return text_format(
            "the temporary folder %s is full (%s); make room, or set TMPDIR to another",
            temporary_root(), strerror(cause));
    return made ? NULL
                : text_format("cannot make a temporary folder in %s: %s; set TMPDIR to another",
                              temporary_root(), strerror(cause));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void folder_remove(const char *path) { nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS); }

json_t *folder_list(const char *path) {
    json_t *names = json_array();
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (name[0] != '.') json_array_append_new(names, json_string_nocheck(name));
        free(entries[i]);
    }
    free((void *)entries);
    return names;
}
