/* Each request writes straight into the columns and keeps what it overwrote, so that a failed step
 * or check can put all of it back before anyone has seen it. */
#include "scene/transactions/admit.h"

#include "base/attributes.h"
#include "blob/usage.h"
#include "scene/core/observer.h"
#include "scene/core/values.h"
#include "scene/events/route.h"
#include "scene/storage/layout.h"
#include "scene/storage/properties.h"

#include <string.h>

/* What a step does: its kind, on cells of one sort. */
enum { BOOLS, INTS, NUMBERS, VECTORS, WORDS };
#define ACTION(kind, sort) (3 * (sort) + FLOW_STEP_##kind)
_Static_assert(FLOW_STEP_ADD == 2, "the last of three kinds");

static bool is_noticed(const flow_scene *scene, flow_property property) {
    uint32_t place = 0;
    for (const flow_table *table; (table = flow_next_table_with(scene, property, &place));) {
        const flow_column *column = &table->columns[flow_column_of(table, property)];
        if (column->watched || column->indexed) return true;
    }
    return false;
}

static uint64_t bit_of(flow_property property) { return property ? 1ULL << property % 64 : 0; }

/* See flow_transaction_plan's `answers_use`. */
static uint64_t used_by_answer(const flow_table *table, uint32_t code) {
    if (code < FLOW_CODE_RESUME) return code ? UINT64_MAX : 0;
    const flow_resume *resume = &table->resumes[code - FLOW_CODE_RESUME];
    const flow_instruction *at =
        flow_code_of(resume->attachment->graph->blob, resume->routine, FLOW_PLAIN);
    uint64_t used = 0;
    for (; at->code != FLOW_OP_RETURN; at++) {
        if (at->code >= FLOW_OP_REPEAT || flow_code_fetches(at->code)) return UINT64_MAX;
        if (flow_cell_used(at) == FLOW_NONE) continue;
        const flow_column *column = &table->columns[resume->attachment->cells[flow_cell_used(at)]];
        while (!column->type) column--;
        if (flow_code_stores(at->code) && (column->watched || column->indexed)) return UINT64_MAX;
        used |= bit_of(column->property);
    }
    return used;
}

void flow_link_plan(const flow_scene *scene, const flow_table *table, flow_transaction_plan *plan) {
    const flow_property_entry *properties = scene->properties.items;
    plan->links = scene->links;
    plan->noticed = false;
    plan->steps_use = 0;
    for (flow_transaction_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        uint32_t sort = step->type == FLOW_BOOL           ? BOOLS
                        : step->type == FLOW_INT          ? INTS
                        : step->type == FLOW_NUMBER       ? NUMBERS
                        : flow_type_words(step->type) > 1 ? VECTORS
                                                          : WORDS;
        step->action = 3 * sort + step->kind;
        step->cells = properties[step->property].cells;
        plan->noticed |= is_noticed(scene, step->property);
        plan->steps_use |= bit_of(step->property);
    }
    for (flow_transaction_check *check = plan->checks; check < plan->checks + plan->check_count;
         check++) {
        check->cells = properties[check->property].cells;
        check->is_int = properties[check->property].info.type == FLOW_INT;
        check->limit_cells = check->limit_property ? properties[check->limit_property].cells : NULL;
        check->limit_is_int = properties[check->limit_property].info.type == FLOW_INT;
        plan->steps_use |= bit_of(check->property) | bit_of(check->limit_property);
    }
    plan->answers_use = plan->noticed ? UINT64_MAX
                                      : used_by_answer(table, plan->accepted) |
                                            used_by_answer(table, plan->rejected);
    plan->noticed |= scene->observer != NULL;
}

/* One cell that a request has overwritten. A vec3 is three in a row, and a quat four. */
typedef struct change {
    void *cell;
    flow_value old;
    const flow_transaction_step *step;
    uint32_t row, prefab;
} change;

#define WRITE(type, place, value)                                                                  \
    do {                                                                                           \
        type *cell = (type *)(place);                                                              \
        *next = (change){cell, .step = step, .row = slot.row, .prefab = slot.prefab};              \
        memcpy(&next++->old, cell, sizeof *cell);                                                  \
        *cell = (value);                                                                           \
    } while (0)

/* Returns the end of the changes, and in `holds` whether every step could be taken. */
static inline change *take_vector_step(const flow_transaction_step *step, flow_slot slot,
                                       const flow_value *value, change *next, bool *holds) {
    for (size_t axis = 0; axis < flow_type_words(step->type); axis++) {
        double *place = flow_shared_cell(step->cells, axis, slot);
        if (step->kind == FLOW_STEP_EXPECT)
            *holds &= *place == value[axis].number;
        else
            WRITE(double, place,
                  step->kind == FLOW_STEP_ADD ? *cell + value[axis].number : value[axis].number);
    }
    return next;
}

/* Likewise. `words` holds an entity and a value for each step. */
static inline change *take_steps(const flow_scene *scene, const flow_transaction_plan *plan,
                                 const flow_value *words, change *next, bool *holds) {
    *holds = false;
    for (const flow_transaction_step *step = plan->steps, *end = step + plan->step_count;
         step < end; step++, words += 2) {
        flow_slot slot;
        flow_cells cells = flow_cells_of_entity(&scene->world, (flow_remote){step->cells, 0},
                                                words[0].entity, &slot);
        if (!cells.base) return next;
        void *place = flow_cell_in(cells, slot.row);
        const flow_value value = words[1];
        bool met = true;
        int32_t sum;
        switch (step->action) {
        case ACTION(EXPECT, BOOLS): met = *(bool *)place == flow_read_B(value); break;
        case ACTION(EXPECT, INTS): met = *(int32_t *)place == flow_read_I(value); break;
        case ACTION(EXPECT, NUMBERS): met = *(double *)place == value.number; break;
        case ACTION(EXPECT, WORDS): met = *(uint64_t *)place == value.bits; break;
        case ACTION(SET, BOOLS): WRITE(bool, place, flow_read_B(value)); break;
        case ACTION(SET, INTS): WRITE(int32_t, place, flow_read_I(value)); break;
        case ACTION(SET, NUMBERS): WRITE(double, place, value.number); break;
        case ACTION(SET, WORDS): WRITE(uint64_t, place, value.bits); break;
        case ACTION(ADD, NUMBERS): WRITE(double, place, *cell + value.number); break;
        case ACTION(ADD, INTS):
            met = flow_add_exactly(*(int32_t *)place, flow_read_I(value), &sum);
            WRITE(int32_t, place, sum);
            break;
        default:
            next = take_vector_step(step, slot, words + 1, next, &met);
            words += flow_type_words(step->type) - 1;
        }
        if (!met) return next;
    }
    *holds = true;
    return next;
}

static inline double measure(const void *cell, bool is_int) {
    return is_int ? *(const int32_t *)cell : *(const double *)cell;
}

static inline bool passes(const flow_transaction_check *check, const change *first,
                          const change *end) {
    for (const change *c = first; c < end; c++) {
        const flow_slot slot = {c->row, (uint16_t)c->prefab, 0};
        const void *cell = flow_shared_cell(check->cells, 0, slot);
        if (!cell) continue;
        double value = measure(cell, check->is_int), limit = check->limit;
        if (check->limit_cells) {
            cell = flow_shared_cell(check->limit_cells, 0, slot);
            if (!cell) continue;
            limit = measure(cell, check->limit_is_int);
        }
        if (check->comparison == FLOW_AT_MOST ? !(value <= limit)
                                              : !flow_compares(value, check->comparison, limit))
            return false;
    }
    return true;
}

static inline void undo(const change *first, const change *end) {
    for (const change *c = end; c > first; c--)
        flow_cell_write(c[-1].cell, flow_cell_size(c[-1].step->type), c[-1].old);
}

/* Makes the changes again in the open, so that a watcher hears of each property's net change. */
FLOW_NOINLINE static void announce(flow_scene *scene, const change *first, const change *end) {
    flow_value values[FLOW_MAX_VALUE_WORDS * FLOW_MAX_STEPS];
    for (const change *c = first; c < end; c++)
        values[c - first] = flow_cell_read(c->cell, flow_cell_size(c->step->type));
    undo(first, end);
    for (const change *c = first; c < end; c += flow_type_words(c->step->type)) {
        flow_table *table = scene->tables.items[c->prefab];
        flow_assign(scene, table, flow_column_of(table, c->step->property), c->row,
                    &values[c - first]);
    }
}

FLOW_COLD static void tell_observer(flow_scene *scene, const flow_value *record,
                                    const change *first, const change *end) {
    for (const change *c = first; c < end; c += flow_type_words(c->step->type)) {
        const flow_table *table = scene->tables.items[c->prefab];
        bool differs = false;
        for (const change *word = c; word < c + flow_type_words(c->step->type); word++)
            differs |=
                flow_cell_read(word->cell, flow_cell_size(c->step->type)).bits != word->old.bits;
        if (differs)
            scene->observer->committed(scene, record, table,
                                       flow_column_of(table, c->step->property), c->row);
    }
}

bool flow_admit(flow_scene *scene, const flow_transaction_plan *plan, const flow_value *operands) {
    change changes[FLOW_MAX_VALUE_WORDS * FLOW_MAX_STEPS];
    bool accepted;
    const change *end = take_steps(scene, plan, operands, changes, &accepted);
    for (uint32_t i = 0; accepted && i < plan->check_count; i++)
        accepted = passes(&plan->checks[i], changes, end);
    if (!accepted) undo(changes, end);
    if (!accepted || !plan->noticed) return accepted;
    announce(scene, changes, end);
    if (scene->observer) tell_observer(scene, operands - 2, changes, end);
    return true;
}
