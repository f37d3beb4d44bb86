/* The graph files under one folder. Nothing else is ever read or written, whatever a path or a
 * symbolic link says. */
#ifndef FLOWEDIT_FOLDER_H
#define FLOWEDIT_FOLDER_H

#include "base/buffer.h"
#include "reply.h"

#include <pthread.h>

enum { MAX_BODY = 32 << 20 }; /* bytes, in a request and in a file */

typedef struct folder {
    char *root; /* with no link in it */
    pthread_mutex_t writing;
} folder;

/* Stands for a file's content. It is in quotes, as an ETag is. */
typedef struct version {
    char text[20];
} version;

/* False, with errno set, if that is no folder. */
bool folder_open(folder *f, const char *path);
void folder_close(folder *f);

version version_of(const void *bytes, size_t size);
/* Whether a request may name this path: relative, ending in .flow, with no part that starts with a
 * dot. */
bool is_graph_path(const char *path);

/* A list of { path, version }, in order of path. */
json_t *folder_list(const folder *f);
/* These give a failure, or a reply whose status is 0. */
reply folder_read(const folder *f, const char *path, flow_buffer *bytes);
/* Replaces the file whole or not at all, if it has the `expected` version; with NULL, creates it.
 */
reply folder_write(folder *f, const char *path, const flow_buffer *bytes, const char *expected);
reply folder_move(folder *f, const char *from, const char *to);

#endif
