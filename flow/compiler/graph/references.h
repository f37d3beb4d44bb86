/* Noting where files use names, so that an editor can rename and complete them. */
#ifndef FLOW_COMPILER_GRAPH_REFERENCES_H
#define FLOW_COMPILER_GRAPH_REFERENCES_H

#include "compiler/graph/model.h"

#include <string.h>

/* The `length` bytes at `at`, within the item's text or its key, stand for `name`. */
static inline void flow_refer(flow_model *model, const flow_file *file, const flow_item *item,
                              uint32_t kind, const char *name, const char *at, size_t length) {
    if (model->describing)
        flow_work_push(&model->work, &model->references,
                       (flow_reference){file, item, kind, name, at, length});
}

/* `name` is all of the item's text, or all of its key. */
static inline void flow_refer_whole(flow_model *model, const flow_file *file, const flow_item *item,
                                    uint32_t kind, const char *name) {
    if (model->describing) flow_refer(model, file, item, kind, name, name, strlen(name));
}

#endif
