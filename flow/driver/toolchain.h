/* Running the C compiler. Not on Windows. */
#ifndef FLOW_DRIVER_TOOLCHAIN_H
#define FLOW_DRIVER_TOOLCHAIN_H

#include "base/buffer.h"

/* Compiles `source` into a shared library at `output`, beside which it keeps its scratch files.
 * `compiler` is a program's path, or words separated by spaces; no shell sees it. `flags` follow
 * the usual ones. After a failure nothing is left at `output`. */
flow_status flow_compile_library(const char *compiler, const flow_buffer *source, const char *flags,
                                 const char *output, flow_error *error);

/* Writes all of the bytes to a file descriptor, or sets errno. */
bool flow_write_all(int file, const void *bytes, size_t size);

#endif
