#include "blob/instructions.h"

#define OPERATION(code, function, D, A, B, C, cost)                                                \
    {#function, FLOW_KIND_##D, {FLOW_KIND_##A, FLOW_KIND_##B, FLOW_KIND_##C}, cost},
const flow_operation flow_operations[FLOW_OPERATION_COUNT] = {FLOW_OPERATIONS(OPERATION)};

#define ORDER(code, name, order, ...) FLOW_##order,
const uint8_t flow_service_orders[FLOW_SERVICE_COUNT] = {FLOW_SERVICES(ORDER)};
