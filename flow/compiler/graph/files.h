/* A graph's files, and the stages that make a model of them. */
#ifndef FLOW_COMPILER_GRAPH_FILES_H
#define FLOW_COMPILER_GRAPH_FILES_H

#include "compiler/graph/model.h"

/* The first file added is the main one. The bytes must outlive the model. */
flow_file *flow_file_add(flow_model *model, const char *relative, const void *bytes, size_t size);
/* Opens the file that `item` names and puts it on model->chain, for the caller to take off. NULL
 * after a fault. */
flow_file *flow_file_enter(flow_model *model, const flow_file *from, const flow_item *item);
/* With forward slashes, and with no "." or "x/..", so that one file has one name. */
const char *flow_path_tidy(flow_work *work, const char *path);
/* Runs all the stages on text, or on the sources in a blob, inside flow_work_try(). */
void flow_model_build(flow_model *model, const void *bytes, size_t size, flow_error *error);
/* Builds a model, and calls `use` if it has no fault. */
flow_status flow_model_run(const flow_node_catalog *catalog, const void *bytes, size_t size,
                           const char *path, const flow_graph_options *options,
                           void (*use)(flow_model *model, void *user), void *user,
                           flow_error *error);
bool flow_is_blob(const void *bytes, size_t size);

#endif
