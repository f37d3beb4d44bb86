/* Reading lists in place. Whatever is unusual is left to the service. */
#ifndef FLOW_SCENE_LOWER_LISTS_H
#define FLOW_SCENE_LOWER_LISTS_H

#include "scene/lower/lowering.h"

/* A LITERAL. */
flow_reg flow_lower_literal(flow_lowering *l, const flow_op *op);

/* An ITEM: gives its address, or goes to `declined`. */
flow_reg flow_lower_item_address(flow_lowering *l, const flow_routine_frame *frame,
                                 const flow_op *op, flow_label declined);

/* Before the loop [first, end): looks up the lists whose items it reads and which it cannot change.
 * After the loop, put back the `open_list_count` that there was. */
void flow_open_lists(flow_lowering *l, const flow_routine_frame *frame, uint32_t first,
                     uint32_t end);

/* An INDEX_OF among items that are compared by their bits: gives the index, or goes to `declined`.
 */
bool flow_searches_in_place(const flow_op *op);
flow_reg flow_lower_index_of(flow_lowering *l, const flow_routine_frame *frame, const flow_op *op,
                             flow_label declined);

/* A HOLD. */
void flow_lower_hold(flow_lowering *l, const flow_routine_frame *frame, const flow_op *op);

/* Right before a vector loop that may read items. */
void flow_prepare_item_lanes(flow_lowering *l, const flow_ir *ir);

/* An ITEM for each lane of a vector loop, which is left if one of them would fail. Each address
 * can be read. Unless `inside` is set to 0, lanes that it leaves out are to get zeros instead. */
flow_reg flow_lower_item_lanes(flow_lowering *l, const flow_routine_frame *frame, const flow_op *op,
                               flow_reg *inside);

#endif
