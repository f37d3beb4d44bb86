/* Where flowc's results go. Each function says on stderr why it failed. */
#ifndef FLOWC_OUTPUT_H
#define FLOWC_OUTPUT_H

#include "base/buffer.h"

/* Writes the file whole or not at all; with a NULL path or "-", writes to standard output. */
bool output_write(const char *path, const void *bytes, size_t size);
bool output_is_same_file(const char *a, const char *b);
/* Appends the SVG that Graphviz makes of a picture in the DOT language. */
bool output_render(const flow_buffer *dot, flow_buffer *svg);

#endif
