/* Lowering one attachment's routines from the IR to the low-level IR, with all that only the scene
 * knows filled in: where cells lie, the numbers of events, and who watches what.
 *
 * What is made depends on the attachment's own table alone. Other tables are reached through the
 * shared properties' maps, so a new prefab makes no code stale: at worst a guess goes wrong. */
#ifndef FLOW_SCENE_LOWER_LOWERING_H
#define FLOW_SCENE_LOWER_LOWERING_H

#include "ir/from_blob.h"
#include "lir/build.h"
#include "scene/core/run.h"
#include "scene/storage/table.h"

/* The last value of one of the row's cells, which memory does not have yet if it is dirty. */
typedef struct flow_known_cell {
    uint32_t cell;
    flow_reg value;
    bool dirty, just_loaded;
    int32_t increase; /* if it is dirty and this is not 0: by how much it exceeds what memory has */
} flow_known_cell;

/* An entity that has been looked up. A dead one has prefab 0. */
typedef struct flow_located {
    flow_reg entity, prefab, row; /* the row may be a Word */
    flow_reg entry; /* for its prefab in `property`, the last that was fetched of it */
    flow_property property;
    flow_run fetched; /* in a vector loop, the places of the widest value that was fetched of it */
} flow_located;

enum { FLOW_MOST_KNOWN_CELLS = 64, FLOW_MOST_LOCATED = 16 };

/* What is in registers at some point of the code. A branch that joins again keeps what held before
 * it. */
typedef struct flow_at_hand {
    flow_reg record; /* the address of the row's record, or 0 */
    flow_located located[FLOW_MOST_LOCATED];
    uint32_t located_count;
} flow_at_hand;

/* See scans.h. */
typedef struct flow_line_scan {
    const flow_op *op;
    flow_reg list, count; /* a flow_scanned, and what flow_few_list() returned */
} flow_line_scan;

enum { FLOW_MOST_SCANS = 3 };

/* See lists.h. */
typedef struct flow_open_list {
    const flow_op *op;      /* an ITEM */
    flow_reg items, length; /* which is 0 for a list that is left to the service */
} flow_open_list;

enum { FLOW_MOST_OPEN_LISTS = 4 };

/* See timers.h. */
typedef struct flow_timer_cursor {
    const flow_op *op; /* the START, or NULL */
    flow_reg at, last; /* where its next record would lie, and the last place for one, or 0 */
} flow_timer_cursor;

typedef struct flow_lowering {
    flow_lir *f;
    flow_scene *scene;
    flow_attachment *attachment;
    flow_lifter *lifter;
    flow_variant variant;
    uint64_t guesses;          /* see flow_guess_owners() */
    flow_ir *routines;         /* [routine], lifted when first needed */
    const bool *cancelled;     /* [resume]: the graph has a CANCEL of it */
    struct flow_guest *guests; /* see guests.h, which sets the six above */
    uint32_t inlining;         /* how many more instructions may be inlined */

    /* `world` is also the scene. In a vector loop `row` is the first of its lanes. */
    flow_reg context, world, row;
    flow_reg table;    /* its address, if a register is spared for that */
    flow_reg self;     /* or 0, to read it from the table */
    bool shared;       /* the code may run on a worker, with a context of its own */
    bool dispatched;   /* context->self is set already */
    flow_label failed; /* where a failure ends the impulse */
    flow_reg *bases;   /* [cell]: its column, if that was loaded before the loop */

    const bool *hoisted; /* [place - 1] of a pass's tick: see invariants.h */
    flow_line_scan scans[FLOW_MOST_SCANS];
    uint32_t scan_count;
    flow_open_list open_lists[FLOW_MOST_OPEN_LISTS];
    uint32_t open_list_count;
    flow_timer_cursor cursor;

    bool vector;
    flow_label scalar; /* where lanes start again one by one, before anything has been stored */
    struct flow_lists_met *lists_met; /* [place] of the loop's tick: see lists.h */
    flow_reg active; /* the mask of lanes that the branches so far let through, or 0 for all */
    struct {
        flow_reg row, record;
    } listed[FLOW_LIR_LANES]; /* or 0, if the lanes are rows side by side: see listed.h */

    uint32_t speculating; /* within that many branches that are run both ways */
    flow_known_cell known[FLOW_MOST_KNOWN_CELLS];
    uint32_t known_count;
    flow_at_hand at_hand;
    uint32_t moves; /* rises at each call that may move rows or change slots */

    flow_reg pause; /* the flow_pause, in code that pauses */
    uint32_t pause_count;

    flow_reg place;       /* the frame's flow_stepped_place, once there is any */
    uint32_t handed_over; /* see deopt.c */
    bool declined;        /* what was made must not be used */
    flow_reg words;       /* the frame's room for a service's words, once there is any */
} flow_lowering;

/* Forgets all that belongs to one function. */
static inline void flow_lowering_reset(flow_lowering *l) {
    *l = (flow_lowering){l->f,       l->scene,    l->attachment, l->lifter,          l->variant,
                         l->guesses, l->routines, l->cancelled,  .guests = l->guests};
}

/* A loop as it is being lowered. A REPEAT has no list. */
typedef struct flow_lowered_loop {
    flow_reg list, index, count, kept;
    const struct flow_lowered_loop *outer;
} flow_lowered_loop;

/* One routine as it is being lowered, perhaps within another. */
typedef struct flow_routine_frame {
    const flow_ir *ir;
    flow_reg *values; /* [place] */
    flow_label done;
    flow_address lasting_args; /* with a base, if they stay there whatever the routine does */
    /* For deopt.h. */
    const flow_lowered_loop *loop; /* the innermost */
    struct flow_routine_frame *caller;
    uint32_t call;       /* the place of its GOSUB there */
    uint32_t *last_uses; /* [place], once they are needed */
} flow_routine_frame;

static inline flow_lir_type flow_scalar_type(flow_machine_type kind) {
    return kind == FLOW_KIND_N   ? FLOW_LIR_NUMBER
           : kind == FLOW_KIND_W ? FLOW_LIR_WORD
                                 : FLOW_LIR_INT;
}

static inline flow_lir_type flow_lowered_type(const flow_lowering *l, flow_machine_type kind) {
    if (!l->vector) return flow_scalar_type(kind);
    return kind == FLOW_KIND_B ? FLOW_LIR_MASK : flow_scalar_type(kind) + FLOW_LIR_INTS;
}

static inline flow_reg flow_value_of(flow_lowering *l, const flow_routine_frame *frame,
                                     flow_ref ref) {
    if (!flow_is_constant(ref)) return frame->values[ref];
    flow_machine_type kind = flow_ref_kind(&l->lifter->context, frame->ir, ref);
    uint64_t bits = flow_constant_value(&l->lifter->context, ref).bits;
    if (kind == FLOW_KIND_B) bits = l->vector ? 0 - (bits & 1) : bits & 1;
    return flow_lir_constant(l->f, flow_lowered_type(l, kind), bits);
}

/* Where the value lies as a whole word, if it is an argument that stays there; else no base. */
static inline flow_address flow_lasting_argument(const flow_routine_frame *frame, flow_ref ref) {
    const flow_op *argument = flow_defined_by(frame->ir, ref, FLOW_IR_ARGUMENT);
    if (!argument || flow_machine_size(argument->kind) != sizeof(flow_value))
        return (flow_address){0};
    return lir_past(frame->lasting_args, (ptrdiff_t)((ref - 1) * sizeof(flow_value)));
}

/* A flow_value of that kind from memory, without the bits that the kind does not use. */
static inline flow_reg flow_load_word(flow_lir *f, flow_machine_type kind, flow_address at) {
    flow_reg value = lir_load(f, flow_scalar_type(kind), flow_machine_size(kind), at);
    return kind == FLOW_KIND_B ? lir_by(f, AND, value, 1) : value;
}

/* The attachment's cell that a LOAD or STORE names. */
static inline uint32_t flow_cell_of_slot(const flow_lowering *l, uint32_t slot) {
    return l->lifter->context.fields.items[slot / FLOW_MAX_VALUE_WORDS].cell +
           slot % FLOW_MAX_VALUE_WORDS;
}

/* One lane of a vector as a scalar, and the other way. */
static inline flow_reg flow_lane_of(flow_lir *f, flow_reg vector, int32_t lane) {
    flow_lir_type type = flow_lir_type_of(f, vector);
    flow_reg value = flow_lir_define(f, type == FLOW_LIR_MASK ? FLOW_LIR_INT : type - FLOW_LIR_INTS,
                                     (flow_lir_op){FLOW_LIR_LANE, .in = {vector}, .offset = lane});
    return type == FLOW_LIR_MASK ? lir_by(f, AND, value, 1) : value;
}

static inline flow_reg flow_pack_lanes(flow_lir *f, flow_machine_type kind,
                                       const flow_reg lanes[FLOW_LIR_LANES]) {
    flow_reg packed = flow_lir_define(
        f, flow_scalar_type(kind) + FLOW_LIR_INTS,
        (flow_lir_op){FLOW_LIR_PACK, .in = {lanes[0], lanes[1], lanes[2], lanes[3]}});
    return kind == FLOW_KIND_B
               ? lir_compare(f, lir_test(packed, EQUAL, flow_lir_constant(f, FLOW_LIR_INTS, 1)))
               : packed;
}

/* For each lane, the address of an item of an array that is smaller than 2 GiB. */
static inline flow_reg flow_lane_addresses(flow_lir *f, flow_reg arrays, flow_reg places,
                                           size_t size) {
    return lir_do(f, ADD, arrays, lir_copy(f, FLOW_LIR_WORDS, lir_by(f, MUL, places, size)));
}

#endif
