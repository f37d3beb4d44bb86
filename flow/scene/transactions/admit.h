/* Trying one request, with no linked code. */
#ifndef FLOW_SCENE_TRANSACTIONS_ADMIT_H
#define FLOW_SCENE_TRANSACTIONS_ADMIT_H

#include "base/attributes.h"
#include "scene/transactions/transactions.h"

/* Brings the plan up to the scene's `links`. The table is the requester's. */
FLOW_COLD void flow_link_plan(const flow_scene *scene, const flow_table *table,
                              flow_transaction_plan *plan);

/* Takes the steps and checks them, or changes nothing and returns false. The queue must have room
 * for a change of each step. */
bool flow_admit(flow_scene *scene, const flow_transaction_plan *plan, const flow_value *operands);

#endif
