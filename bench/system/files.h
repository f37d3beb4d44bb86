/* Files and folders. A function that returns false or NULL leaves the cause in errno. Returned
 * texts are the caller's to free. */
#ifndef BENCH_FILES_H
#define BENCH_FILES_H

#include <jansson.h>
#include <stdbool.h>

/* With a 0 after the end. `size` may be NULL. */
char *file_read(const char *path, size_t *size);
/* Whole or not at all: after a failure the old file is as it was. Makes missing folders. */
bool file_write(const char *path, const void *bytes, size_t size);
bool file_write_json(const char *path, const json_t *value);
bool file_exists(const char *path);

/* What follows `folder` and a slash in `path`, "" if they are the same, and otherwise NULL. */
const char *path_within(const char *path, const char *folder);

bool folder_exists(const char *path);
/* With its parents. */
bool folder_make(const char *path);
/* A new private folder under $TMPDIR, as an absolute path. */
char *folder_make_temporary(void);
/* If the temporary folder `made` has next to no room left, or is NULL because it could not be made,
 * a sentence that says so. Otherwise NULL. */
char *temporary_fault(const char *made);
/* With all that it holds. Links are removed, never followed. */
void folder_remove(const char *path);
/* The names in it that do not begin with a dot, sorted, as a JSON array; empty if unreadable. */
json_t *folder_list(const char *path);

#endif
