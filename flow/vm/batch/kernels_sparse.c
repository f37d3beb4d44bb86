/* The kernels that visit only the lanes in the block's list. */
#include "vm/batch/batch.h"

#define SPARSE(code)                                                                               \
    static void sparse_##code(const flow_batch_step *step, const flow_batch_block *block)
/* A uniform operand is read at lane 0. */
#define OPERAND(type, name, index)                                                                 \
    const type *name = block->places[step->name];                                                  \
    size_t name##_mask = step->strides[index] ? FLOW_BLOCK - 1 : 0;
#define AT(name) name[lane & name##_mask]
#define SET_LANES(type, value)                                                                     \
    type *d = block->places[step->d];                                                              \
    for (size_t i = 0, count = block->count; i < count; i++) {                                     \
        size_t lane = block->list[i];                                                              \
        d[lane] = value;                                                                           \
    }

/* clang-format off */
#define OPERATION(code, function, D, A, B, C, cost) \
    SPARSE(code) { \
        OPERAND(flow_lane_##A, a, 0) \
        FLOW_IF_##B(OPERAND(flow_lane_##B, b, 1)) \
        FLOW_IF_##C(OPERAND(flow_lane_##C, c, 2)) \
        SET_LANES(flow_lane_##D, flow_to_lane_##D(FLOW_APPLY(function, B, C, \
            flow_from_lane_##A(AT(a)), flow_from_lane_##B(AT(b)), flow_from_lane_##C(AT(c))))) \
    }
FLOW_OPERATIONS(OPERATION)

#define ACCESS(K) \
    SPARSE(LOAD_##K) { \
        OPERAND(flow_##K, a, 0) \
        SET_LANES(flow_lane_##K, flow_to_lane_##K(AT(a))) \
    } \
    SPARSE(STORE_##K) { \
        OPERAND(flow_lane_##K, a, 0) \
        SET_LANES(flow_##K, flow_from_lane_##K(AT(a))) \
    } \
    SPARSE(FETCH_##K) { \
        OPERAND(flow_W, a, 0) \
        uint32_t cell = step->source->b; \
        SET_LANES(flow_lane_##K, flow_to_lane_##K(flow_fetch_##K(block->context, cell, AT(a)))) \
    }
FLOW_KINDS(ACCESS)

SPARSE(CLOCK) { SET_LANES(flow_W, block->context->world->clock) }
SPARSE(RANDOM) { SET_LANES(flow_N, flow_draw(flow_cell_in(block->context->streams, block->first + lane))) }
SPARSE(ALIVE) {
    OPERAND(flow_W, a, 0)
    SET_LANES(flow_lane_B, flow_to_lane_B(flow_lives(block->context->world, AT(a))))
}

#define ENTRY(code) [FLOW_OP_##code] = sparse_##code,
#define OPERATION_ENTRY(code, ...) ENTRY(code)
#define ACCESS_ENTRIES(K) ENTRY(LOAD_##K) ENTRY(STORE_##K) ENTRY(FETCH_##K)
const flow_kernel flow_sparse_kernels[FLOW_CODE_COUNT] = {
    FLOW_OPERATIONS(OPERATION_ENTRY) FLOW_KINDS(ACCESS_ENTRIES) ENTRY(CLOCK) ENTRY(RANDOM) ENTRY(ALIVE)
};
/* clang-format on */
