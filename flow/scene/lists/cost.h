/* What work on lists and text takes from the budget. It follows from lengths alone, and never from
 * who shares a value, which a save does not keep. */
#ifndef FLOW_SCENE_LISTS_COST_H
#define FLOW_SCENE_LISTS_COST_H

#include "scene/diagnostics/blame.h"
#include "scene/heap/heap.h"

/* As flow_charge(). A worker has a budget of its own. */
static inline bool flow_pay(flow_context *context, uint32_t row, uint32_t steps) {
    flow_scene *scene = flow_scene_of(context);
    if (FLOW_UNLIKELY(context->worker || steps + scene->checkpoint > scene->budget))
        return !steps || context->services->charge(context, row, steps);
    scene->budget -= steps;
    return true;
}

/* For words that are copied or compared. */
static inline bool flow_pay_for_words(flow_context *context, uint32_t row, size_t words) {
    return words < FLOW_WORDS_FOR_A_STEP ||
           flow_pay(context, row, (uint32_t)(words / FLOW_WORDS_FOR_A_STEP));
}

#endif
