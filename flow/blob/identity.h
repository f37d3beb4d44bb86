/* Telling one graph from another. */
#ifndef FLOW_IDENTITY_H
#define FLOW_IDENTITY_H

#include "blob/blob.h"

/* A hash of what a verified blob declares and does, which stripping it does not change: it leaves
 * out the sources, the table of nodes, the traced code and where things lie. */
uint64_t flow_blob_identity(const flow_blob *blob);

#endif
