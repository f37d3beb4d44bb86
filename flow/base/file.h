/* Reading a file whole. */
#ifndef FLOW_FILE_H
#define FLOW_FILE_H

#include "base/buffer.h"
#include "flow/graph.h"

enum { FLOW_MAX_FILE_SIZE = 1 << 28 };

/* Appends the file to `text`, through options->read if there is one. `options` may be NULL. */
flow_status flow_file_read(const char *path, const flow_graph_options *options, flow_buffer *text,
                           flow_error *error);

#endif
