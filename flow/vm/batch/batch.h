/* A batch: a tick translated, when its graph is opened, into steps that each cover a block of rows.
 *
 * A step's operands are places. A place holds one value for each lane (row) of the block, in a
 * column or in scratch; or, if it is uniform, one chunk of equal values that stands for every
 * chunk.
 *
 * In a loop over entities, a lane is a pair: a row and one of its members. The loop's steps run for
 * each block of pairs that the scene finds, and begin by importing the rows' values that they use.
 */
#ifndef FLOW_VM_BATCH_BATCH_H
#define FLOW_VM_BATCH_BATCH_H

#include "abi/native_module.h"
#include "blob/analysis.h"
#include "vm/batch/services.h"

enum { FLOW_ALL_LANES = FLOW_BLOCK + 1 }; /* see `dense_from` */

/* The block in hand. */
typedef struct flow_batch_block {
    flow_context *context;
    void **places;
    uint32_t first, size; /* rows */
    flow_pairs *pairs;    /* NULL outside a loop */
    flow_lanes active;
    uint32_t count;           /* of active lanes */
    uint8_t list[FLOW_BLOCK]; /* the active lanes, when a sparse kernel is called */
} flow_batch_block;

typedef struct flow_batch_step flow_batch_step;
typedef void (*flow_kernel)(const flow_batch_step *step, const flow_batch_block *block);

enum {
    /* Dense stores that leave the lanes which are not active as they are. */
    FLOW_BLEND_I = FLOW_CODE_COUNT,
    FLOW_BLEND_N,
    FLOW_BLEND_W,
    /* For each pair, its owner's lane of place `a`: an int, or anything else. */
    FLOW_IMPORT_I,
    FLOW_IMPORT_W,
    /* The first of three such steps, as for a vec3, does the work of all, and the others nothing.
     */
    FLOW_IMPORT_THREE,
    FLOW_IMPORTED,
    FLOW_KERNEL_COUNT
};

struct flow_batch_step {
    flow_kernel dense;  /* over all `size` lanes, a whole number of chunks; may be NULL */
    flow_kernel sparse; /* over the list; NULL for IF, ELSE, SERVICE and the ends of branches */
    /* `dense` is used when this many lanes of a full block are active; with FLOW_ALL_LANES, only
     * when none is left out. */
    uint16_t dense_from;
    uint8_t code;
    uint8_t strides[3]; /* lanes from one chunk of a, b and c to the next: 0 if uniform */
    /* Places. For IF and ELSE, `d` is how many steps to skip if none is active. For a SELECT it is
     * how many steps its loop has, after which comes the DROP or FOLD. */
    uint32_t d, a, b, c;
    uint32_t nearest; /* 1 + the offset in scratch of a QUERY's flow_found, or 0 */
    const flow_instruction *source;
    const uint32_t *operands; /* SERVICE: each operand's place; FLOW_NONE for an unused result */
};

typedef struct flow_kernels {
    flow_kernel dense[FLOW_KERNEL_COUNT];
    /* Sets the bits of the lanes that are true, a chunk at a time. */
    void (*pack)(const flow_lane_B *lanes, size_t stride, size_t chunks, uint16_t *bits);
} flow_kernels;

/* By flow_code. LOAD and STORE copy from place `a` to place `d`; one of those is a column. */
extern const flow_kernels flow_portable_kernels, flow_avx2_kernels;
extern const flow_kernel flow_sparse_kernels[FLOW_CODE_COUNT];

typedef enum flow_home {
    FLOW_IN_SCRATCH, /* index: a byte offset */
    FLOW_IN_UNIFORM, /* likewise; filled with `value` at the start of each range */
    FLOW_IN_FOUND,   /* likewise, within a flow_found that the scene fills */
    FLOW_IN_COLUMN,  /* index: a cell */
    FLOW_IN_ENTITIES
} flow_home;

typedef struct flow_place {
    uint8_t home, kind;
    uint32_t index;
    flow_value value;
} flow_place;

/* Steps [0, uniform_steps) have uniform operands and results, and run once for each range. */
typedef struct flow_batch {
    flow_range_fn row_by_row;
    const void *row_by_row_data;
    const flow_kernels *kernels;
    const flow_batch_step *steps;
    const flow_place *places;
    const uint32_t *moving; /* the places that move on with each block */
    uint32_t uniform_steps, step_count, place_count, moving_count;
    uint32_t dt;                         /* the argument's place */
    uint32_t held_words;                 /* room for one row's deferred calls */
    uint32_t places_offset, held_offset; /* in scratch, which starts with any flow_pairs */
} flow_batch;

/* A flow_range_fn whose data is a flow_batch. */
bool flow_batch_run(flow_context *context, uint32_t first, uint32_t end, const flow_value *args,
                    const void *batch);

#endif
