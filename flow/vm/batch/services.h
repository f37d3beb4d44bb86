/* Services for many rows at once. The batched executor calls these in place of QUERY, SELECT and
 * AFFECT, and the scene provides them. Each gives what the single calls would, in any order. */
#ifndef FLOW_VM_BATCH_SERVICES_H
#define FLOW_VM_BATCH_SERVICES_H

#include "blob/blob.h"

enum {
    FLOW_CHUNK = 16,  /* lanes in a few vectors; loops over them have no remainder */
    FLOW_BLOCK = 256, /* lanes; a dozen places of this size stay in the first-level cache */
    FLOW_BLOCK_WORDS = FLOW_BLOCK / 64,
    FLOW_BULK_INPUTS = 7 + FLOW_MAX_TESTS, /* a box's question */
    FLOW_BULK_OUTPUTS = 5
};

/* Ints and words lie in lanes as they do in columns, and a bool is 64 equal bits. */
typedef int64_t flow_lane_B;
typedef flow_I flow_lane_I;
typedef flow_N flow_lane_N;
typedef flow_W flow_lane_W;

static inline flow_B flow_from_lane_B(flow_lane_B lane) { return lane < 0; }
static inline flow_I flow_from_lane_I(flow_lane_I lane) { return lane; }
static inline flow_N flow_from_lane_N(flow_lane_N lane) { return lane; }
static inline flow_W flow_from_lane_W(flow_lane_W lane) { return lane; }
static inline flow_lane_B flow_to_lane_B(flow_B value) { return -(flow_lane_B)value; }
static inline flow_lane_I flow_to_lane_I(flow_I value) { return value; }
static inline flow_lane_N flow_to_lane_N(flow_N value) { return value; }
static inline flow_lane_W flow_to_lane_W(flow_W value) { return value; }

/* A set of lanes. */
typedef union flow_lanes {
    uint64_t words[FLOW_BLOCK_WORDS];
    uint16_t chunks[FLOW_BLOCK / FLOW_CHUNK];
} flow_lanes;

/* One operand of a call, for every lane. */
typedef struct flow_batch_operand {
    void *lanes;  /* NULL for a result that nothing reads */
    uint8_t mask; /* of a lane's number: 0 if the first lane stands for all */
    uint8_t kind;
    bool own;               /* they are the rows' own entities */
    const flow_slot *slots; /* they are entities that a search found, and lie here; or NULL */
} flow_batch_operand;

static inline flow_value flow_batch_operand_read(flow_batch_operand operand, size_t lane) {
    lane &= operand.mask;
    if (operand.kind >= FLOW_KIND_N) return ((const flow_value *)operand.lanes)[lane];
    return operand.kind == FLOW_KIND_I
               ? flow_word_I(((const flow_lane_I *)operand.lanes)[lane])
               : flow_word_B(flow_from_lane_B(((const flow_lane_B *)operand.lanes)[lane]));
}

static inline void flow_batch_operand_write(flow_batch_operand operand, size_t lane,
                                            flow_value word) {
    if (!operand.lanes) return;
    if (operand.kind >= FLOW_KIND_N)
        ((flow_value *)operand.lanes)[lane] = word;
    else if (operand.kind == FLOW_KIND_I)
        ((flow_lane_I *)operand.lanes)[lane] = flow_read_I(word);
    else
        ((flow_lane_B *)operand.lanes)[lane] = flow_to_lane_B(flow_read_B(word));
}

/* An entity that a search has found, for each lane. */
typedef struct flow_found {
    flow_entity entities[FLOW_BLOCK];
    double positions[3][FLOW_BLOCK]; /* if the search has a shape */
    flow_slot slots[FLOW_BLOCK];     /* only their rows and prefabs */
} flow_found;

/* The turns of a loop, for many rows together: each lane is a row and one of its members. */
typedef struct flow_pairs {
    flow_found members;
    double values[3][FLOW_BLOCK]; /* as in flow_member; only set up for a loop that folds */
    uint8_t owners[FLOW_BLOCK];   /* the lanes of the rows that asked */
    flow_lanes kept;              /* the loop's answer: which pairs passed its filter */
    uint32_t count;
} flow_pairs;

/* A result may lie where an operand does, so a lane's results are written after its last read. */
typedef struct flow_bulk {
    flow_context *context;
    uint32_t index, node;
    uint32_t first;          /* the row of lane 0, or in a loop that of owner 0 */
    uint32_t size;           /* lanes that may be read */
    uint32_t count;          /* lanes that call */
    const uint8_t *list;     /* those, rising */
    const flow_pairs *pairs; /* NULL outside a loop */
    flow_found *nearest;     /* for a QUERY of the nearest: where its entities go */
    uint32_t affects;        /* for a loop: an effect that its members may get, or FLOW_NONE */
    bool impersonal;         /* for a loop: it reads nothing of the askers, and calls no service */
    uint32_t in_count, out_count;
    flow_batch_operand in[FLOW_BULK_INPUTS], out[FLOW_BULK_OUTPUTS];
} flow_bulk;

static inline uint32_t flow_bulk_row(const flow_bulk *call, size_t lane) {
    return call->first + (uint32_t)(call->pairs ? call->pairs->owners[lane] : lane);
}

/* Makes the single call for one lane. */
static inline bool flow_bulk_single(const flow_bulk *call, uint32_t service, size_t lane) {
    flow_value words[FLOW_BULK_INPUTS];
    for (size_t i = 0; i < call->in_count; i++)
        words[i] = flow_batch_operand_read(call->in[i], lane);
    call->context->node = call->node;
    if (!call->context->services->run[service](call->context, flow_bulk_row(call, lane),
                                               call->index, words, call->in_count))
        return false;
    for (size_t i = 0; service != FLOW_SERVICE_SELECT && i < call->out_count; i++)
        flow_batch_operand_write(call->out[i], lane, words[i]);
    return true;
}

/* Runs a loop's filter and body for the pairs in hand. */
typedef bool (*flow_pairs_fn)(void *user);

/* Each returns false as a single call would. */
typedef struct flow_bulk_services {
    bool (*query)(const flow_bulk *call);
    bool (*affect)(const flow_bulk *call);
    /* A SELECT and its DROP, or with results its FOLD: fills `pairs` as often as it takes. */
    bool (*loop)(const flow_bulk *call, flow_pairs *pairs, flow_pairs_fn visit, void *user);
} flow_bulk_services;

#endif
