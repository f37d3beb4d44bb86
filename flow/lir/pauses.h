/* Functions that return half way, and are later called again to go on from there. */
#ifndef FLOW_LIR_PAUSES_H
#define FLOW_LIR_PAUSES_H

#include "lir/build.h"

enum { FLOW_LIR_MOST_PAUSES = 16 };

/* Returns `value`. Each pause has a number of its own, which is not 0. */
static inline void lir_pause(flow_lir *f, uint32_t number, flow_reg value) {
    flow_lir_add(f, (flow_lir_op){FLOW_LIR_RETURN, .in = {value}, .offset = (int32_t)number});
}

/* Completes a pruned function. What comes before its first label runs at each call, and nothing
 * later may write those registers. Then it goes on from the pause whose number is the Int at
 * `number`, or from that label if there is none. All other registers that are still needed wait in
 * the `words` at `room`, but the function's own memory does not.
 *
 * False if there are too many pauses or registers, or if one of those is a vector. */
bool flow_lir_complete_pauses(flow_lir *f, flow_address number, flow_address room, uint32_t words);

#endif
