/* Reaching cells: the row's own, whose stores are put off until something could see them, and other
 * entities' through their handles. */
#ifndef FLOW_SCENE_LOWER_CELLS_H
#define FLOW_SCENE_LOWER_CELLS_H

#include "scene/lower/lowering.h"

/* The attachment's cell that a LOAD, STORE or RANDOM uses, or FLOW_NONE. The random stream counts
 * as the cell after the last. */
uint32_t flow_cell_touched(const flow_lowering *l, const flow_op *op);
uint32_t flow_column_number(const flow_lowering *l, uint32_t cell);
const flow_column *flow_column_of_cell(const flow_lowering *l, uint32_t cell);
static inline bool flow_cell_is_in_record(const flow_lowering *l, uint32_t cell) {
    return flow_column_of_cell(l, cell)->in_record;
}
/* Where the cell of any row lies. */
flow_address flow_cell_address(flow_lowering *l, uint32_t cell, flow_reg row);

/* Loads the cell unless it is known. The entry is good until the cells are settled. */
flow_known_cell *flow_know_cell(flow_lowering *l, uint32_t cell);
static inline flow_reg flow_lower_load(flow_lowering *l, uint32_t cell) {
    return flow_know_cell(l, cell)->value;
}
void flow_lower_store(flow_lowering *l, uint32_t cell, flow_reg value);
/* Likewise for an int that is `before` plus a constant. */
void flow_lower_increase(flow_lowering *l, uint32_t cell, flow_reg value, flow_reg before,
                         int32_t by);
/* Stores what is dirty and forgets every value: before a branch, a call or the end. */
void flow_settle_cells(flow_lowering *l);
/* Likewise before another attachment's routine, but keeps those of its cells that are `used`. */
void flow_hand_cells_to(flow_lowering *l, const flow_attachment *next, const flow_reg *used);
/* So that none need be stored while the next `count` are used. */
void flow_make_room_for_cells(flow_lowering *l, uint32_t count);
/* Works out the address of the row's record now, for both sides of a branch. */
void flow_reach_record(flow_lowering *l);
/* After a call that may have moved rows or changed slots. */
void flow_forget_places(flow_lowering *l);

flow_reg flow_lower_self(flow_lowering *l);

/* A bit for each of the first remote properties, set if only one prefab has it. Code then tries
 * that prefab first, and is right whatever is guessed. */
uint64_t flow_guess_owners(const flow_scene *scene, const flow_attachment *attachment);
/* The property's flow_first_owner, or 0 if it is not guessed to be the only one. */
flow_reg flow_guessed_owner(flow_lowering *l, flow_property property);
static inline flow_reg flow_own_table(flow_lowering *l) {
    return l->table ? l->table : lir_held(l->f, l->attachment->table);
}
static inline flow_address flow_slot_at(flow_lowering *l, flow_reg index) {
    return lir_item(l->f, lir_get(l->f, l->world, flow_world, slots), index, sizeof(flow_slot));
}
/* The row that the handle has if it is among the table's that are in order. */
flow_reg flow_row_in_order(flow_lir *f, flow_reg table, flow_reg handle);
flow_lir_test flow_is_in_order(flow_lir *f, flow_reg table, flow_reg row);

/* `wanted` is the property that will be asked for first, or 0. */
flow_located flow_lower_locate(flow_lowering *l, flow_reg entity, flow_property wanted);
/* The entity's flow_prefab_cells for the property. */
flow_reg flow_shared_entry(flow_lowering *l, flow_located *at, flow_property property);
/* Where a row has a word of that property. Branches to `lacking`, unless that is 0, if it has none.
 */
flow_address flow_shared_address(flow_lir *f, flow_reg entry, size_t word, flow_reg row,
                                 flow_label lacking);
static inline flow_property flow_property_fetched(const flow_lowering *l, const flow_op *op) {
    return l->attachment->remotes[flow_slot_owner(op->index)];
}
flow_reg flow_lower_fetch(flow_lowering *l, const flow_routine_frame *frame, const flow_op *op);
/* Whether a STORE among [first, end) may change what the FETCH reads. */
bool flow_stores_fetched(const flow_lowering *l, const flow_ir *ir, uint32_t first, uint32_t end,
                         const flow_op *fetched);
flow_reg flow_lower_alive(flow_lowering *l, flow_reg entity);

#endif
