/* A state machine's states and transitions, for drawing it. */
#ifndef FLOW_DESCRIBE_MACHINES_H
#define FLOW_DESCRIBE_MACHINES_H

#include "describe/description.h"

/* "machine", if the node is one. */
void flow_write_machine(flow_description *d, const flow_node *node);

#endif
