#include "worker/opened.h"

#include "system/files.h"
#include "worker/vm.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const worker *watcher;
static FILE *list;

static bool is_ours_or_the_systems(const char *path) {
    const char *const folders[] = {
        watcher->home,     watcher->work, "/dev",     "/etc",       "/lib",       "/lib64",
        "/proc",           "/sys",        "/usr/lib", "/usr/lib64", "/usr/share", "/usr/local/lib",
        "/usr/local/share"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        if (path_within(path, folders[i])) return true;
    return false;
}

static void note(const char *path) {
    if (is_ours_or_the_systems(path)) return;
    int cause = errno;
    char *real = realpath(path, NULL);
    if (real && !is_ours_or_the_systems(real)) fwrite(real, 1, strlen(real) + 1, list);
    free(real);
    errno = cause;
}

static FILE *open_with(const char *function, const char *path, const char *mode) {
    FILE *(*next)(const char *, const char *);
    void *found = dlsym(RTLD_NEXT, function);
    memcpy((void *)&next, (const void *)&found, sizeof next);
    FILE *file = next(path, mode);
    if (list && file && *mode == 'r') note(path);
    return file;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
FILE *fopen(const char *path, const char *mode) { return open_with("fopen", path, mode); }
FILE *fopen64(const char *path, const char *mode) { return open_with("fopen64", path, mode); }
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void fail_to_write(void) {
    vm_fail(watcher->L, "cannot write in %s: %s", watcher->work, strerror(errno));
}

void opened_start(const worker *self) {
    watcher = self;
    list = fopen(lua_pushfstring(self->L, "%s/%s.opened", self->work, self->name), "we");
    if (!list) fail_to_write();
    lua_pop(self->L, 1);
}

static int note_library(struct dl_phdr_info *library, size_t size, void *unused) {
    (void)size, (void)unused;
    note(library->dlpi_name);
    return 0;
}

void opened_finish(void) {
    dl_iterate_phdr(note_library, NULL);
    if (fflush(list) != 0 || ferror(list)) fail_to_write();
}
