/* Where flowc's results go. Each function says on stderr why it failed. */
#ifndef FLOWC_OUTPUT_H
#define FLOWC_OUTPUT_H

#include "base/buffer.h"

/* Writes the file whole or not at all; with a NULL path or "-", writes to standard output. */
bool output_write(const char *path, const void *bytes, size_t size);
bool output_is_same_file(const char *a, const char *b);

#endif
