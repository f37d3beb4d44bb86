/* Files. On Windows too, their paths are UTF-8. */
#ifndef FLOW_FILE_H
#define FLOW_FILE_H

#include "base/buffer.h"
#include "flow/graph.h"

#include <stdio.h>

enum { FLOW_MAX_FILE_SIZE = 1 << 28 };

/* As fopen(). */
FILE *flow_file_open(const char *path, const char *mode);
/* The absolute path, to be given to free(). NULL if the system cannot tell. */
char *flow_real_path(const char *path);

#if defined(_WIN32)
/* To be given to free(), or NULL without memory. Text that is not UTF-8, as a program's arguments
 * may be, is taken to be in the system's code page. */
wchar_t *flow_to_utf16(const char *text);
char *flow_to_utf8(const wchar_t *text);
#endif

/* Appends the file to `text`, through options->read if there is one. `options` may be NULL. */
flow_status flow_file_read(const char *path, const flow_graph_options *options, flow_buffer *text,
                           flow_error *error);

#endif
