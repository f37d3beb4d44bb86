/* Whether a tick's code can be batched, and how large its batch will be. */
#ifndef FLOW_VM_BATCH_ELIGIBILITY_H
#define FLOW_VM_BATCH_ELIGIBILITY_H

#include "blob/analysis.h"

typedef struct flow_census {
    size_t branches, service_operands, results;
    size_t loop_reads; /* operands of the instructions in loops */
    bool loops;
} flow_census;

/* If there is an obstacle, `culprit` is its instruction in the blob. */
flow_obstacle flow_take_census(const flow_blob *blob, const flow_blob_body *body,
                               flow_census *found, uint32_t *culprit);

#endif
