/* Finding the stores that can follow a call of the host within one impulse. The host may have begun
 * to listen in that call, when it is too late to choose another variant, so every variant reports
 * them. */
#ifndef FLOW_IR_HOST_TURNS_H
#define FLOW_IR_HOST_TURNS_H

#include "ir/ir.h"

/* Sets `after_host` in those stores' CHANGED services. Each of the routines comes before all that
 * it calls, and `places` has the place among them for a GOSUB's index. */
void flow_mark_host_turns(flow_work *work, flow_ir *const *routines, uint32_t count,
                          const uint32_t *places);

#endif
