/* The cells of a vector loop whose lanes are rows from a list, which may lie anywhere. */
#ifndef FLOW_SCENE_LOWER_LISTED_H
#define FLOW_SCENE_LOWER_LISTED_H

#include "scene/lower/lowering.h"

/* Takes the lanes from the list at `at`, whose first row is l->row. In place of each that is not
 * below `end`, the first is run again: no lane stores before all have loaded. */
void flow_take_listed_rows(flow_lowering *l, flow_reg at, flow_reg end);
/* For lanes whose rows have been set some other way. */
void flow_reach_listed_records(flow_lowering *l);

/* A vector of the values at four addresses that have one offset. Unless those have an index, a
 * whole word is read at each, as it can be at any cell of a record: columns follow the last one. */
flow_reg flow_gather_words(flow_lowering *l, const flow_address *lanes, flow_machine_type kind);
flow_reg flow_gather_cell(flow_lowering *l, uint32_t cell, flow_machine_type kind);
void flow_scatter_cell(flow_lowering *l, uint32_t cell, flow_reg value);
flow_reg flow_gather_self(flow_lowering *l);

#endif
