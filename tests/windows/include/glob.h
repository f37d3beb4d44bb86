/* glob(), for patterns with a folder, and wildcards in the last part alone. */
#ifndef TESTS_WINDOWS_GLOB_H
#define TESTS_WINDOWS_GLOB_H

#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GLOB_APPEND = 1 };

typedef struct {
    size_t gl_pathc;
    char **gl_pathv;
} glob_t;

static inline int glob(const char *pattern, int flags, void *on_error, glob_t *found) {
    (void)on_error;
    if (!(flags & GLOB_APPEND)) *found = (glob_t){0};
    struct _finddata_t entry;
    intptr_t listing = _findfirst(pattern, &entry);
    if (listing == -1) return 1;
    do {
        char path[1024];
        snprintf(path, sizeof path, "%.*s/%s", (int)(strrchr(pattern, '/') - pattern), pattern,
                 entry.name);
        found->gl_pathv = realloc(found->gl_pathv, ++found->gl_pathc * sizeof(char *));
        found->gl_pathv[found->gl_pathc - 1] = _strdup(path);
    } while (_findnext(listing, &entry) == 0);
    return _findclose(listing);
}

static inline void globfree(glob_t *found) {
    while (found->gl_pathc) free(found->gl_pathv[--found->gl_pathc]);
    free(found->gl_pathv);
}

#endif
