/* The parts of the catalog that a graph's description repeats. */
#ifndef FLOW_DESCRIBE_CATALOG_H
#define FLOW_DESCRIBE_CATALOG_H

#include "base/buffer.h"
#include "compiler/graph/node_def.h"

/* The keys of one setting's object. */
void flow_write_setting(flow_buffer *json, const flow_setting_row *setting);

#endif
