/* From a checked model to a blob. */
#ifndef FLOW_COMPILER_LOWER_PIPELINE_H
#define FLOW_COMPILER_LOWER_PIPELINE_H

#include "compiler/graph/model.h"

/* In the model's arena. NULL after a fault. */
const flow_blob *flow_compile_model(flow_model *model);

#endif
