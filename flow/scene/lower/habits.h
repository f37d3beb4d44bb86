/* What a stretch of a routine may do, itself or through other routines. */
#ifndef FLOW_SCENE_LOWER_HABITS_H
#define FLOW_SCENE_LOWER_HABITS_H

#include "scene/lower/lowering.h"

typedef struct flow_habits {
    bool interrupts; /* set flow_world's `interrupted` */
    bool queues;     /* add to the queue */
    bool moves;      /* move rows or slots, or write other entities */
    bool destroys, destroys_others;
    bool branches;
#if defined(__TINYC__)
    uint64_t padding; /* tcc writes whole words to a small struct that is returned */
#endif
} flow_habits;

flow_habits flow_habits_within(const flow_lowering *l, const flow_ir *ir, uint32_t first,
                               uint32_t end);

static inline flow_habits flow_habits_of(const flow_lowering *l, const flow_ir *ir) {
    return flow_habits_within(l, ir, 1, ir->count);
}

static inline bool flow_may_move(const flow_op *op) {
    return op->code == FLOW_OP_GOSUB ||
           (op->code == FLOW_OP_SERVICE && flow_service_orders[op->flags] >= FLOW_SERIAL);
}

/* Whether it reports a change that nobody is to hear of. */
bool flow_is_left_out(const flow_lowering *l, const flow_op *op);

#endif
