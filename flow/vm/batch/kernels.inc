/* The dense kernels, compiled once for each instruction set. Whoever includes this defines KERNEL
 * as its functions' attributes, KERNELS as the table's name, and pack(). */
#include "base/attributes.h"
#include "vm/batch/batch.h"

/* A result may be the very place of an operand, but never overlaps one otherwise. */
#if defined(__GNUC__) && defined(__clang__)
#pragma clang diagnostic ignored "-Wpass-failed"
#define VECTOR _Pragma("clang loop vectorize(assume_safety) interleave_count(4) unroll(disable)")
#define UNROLLED _Pragma("GCC unroll 8")
#elif defined(__GNUC__)
#define VECTOR _Pragma("GCC ivdep") _Pragma("GCC unroll 4")
#define UNROLLED _Pragma("GCC unroll 8")
#else
#define VECTOR
#define UNROLLED
#endif

#define OPERAND(type, name, index)                                                                 \
    const type *name = block->places[step->name];                                                  \
    size_t name##_stride = step->strides[index];
#define FOR_LANES(type, advance)                                                                   \
    for (type *d = block->places[step->d], *end = d + block->size; d < end;                        \
         d += FLOW_CHUNK, advance)                                                                 \
    VECTOR for (size_t i = 0; i < FLOW_CHUNK; i++)
#define DENSE(code)                                                                                \
    KERNEL static void dense_##code(const flow_batch_step *step, const flow_batch_block *block)

/* Operations that cost more never vectorise, and have only a sparse kernel. */
enum { DEAREST_DENSE = 6 };

/* clang-format off */
#define OPERATION(code, function, D, A, B, C, cost) \
    DENSE(code) { \
        OPERAND(flow_lane_##A, a, 0) \
        FLOW_IF_##B(OPERAND(flow_lane_##B, b, 1)) \
        FLOW_IF_##C(OPERAND(flow_lane_##C, c, 2)) \
        FOR_LANES(flow_lane_##D, \
                  (a += a_stride FLOW_IF_##B(, b += b_stride) FLOW_IF_##C(, c += c_stride))) \
            d[i] = flow_to_lane_##D(FLOW_APPLY(function, B, C, flow_from_lane_##A(a[i]), \
                                    flow_from_lane_##B(b[i]), flow_from_lane_##C(c[i]))); \
    }
FLOW_OPERATIONS(OPERATION)

#define STORE(K, column) \
    DENSE(STORE_##K) { \
        OPERAND(flow_lane_##K, a, 0) \
        FOR_LANES(column, a += a_stride) d[i] = flow_from_lane_##K(a[i]); \
    }
STORE(B, uint8_t) STORE(I, flow_I) STORE(N, flow_N) STORE(W, flow_W)

#define BLEND(K, bits_type) \
    DENSE(BLEND_##K) { \
        static const bits_type bit[FLOW_CHUNK] = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, \
                                                  2048, 4096, 8192, 16384, 32768}; \
        typedef bits_type FLOW_MAY_ALIAS raw; \
        OPERAND(raw, a, 0) \
        const uint16_t *chunk = block->active.chunks; \
        FOR_LANES(raw, (a += a_stride, chunk++)) { \
            bits_type kept = -(bits_type)((*chunk & bit[i]) == 0); \
            d[i] = (d[i] & kept) | (a[i] & ~kept); \
        } \
    }
BLEND(I, uint32_t) BLEND(W, uint64_t)

DENSE(LOAD_B) {
    OPERAND(uint8_t, a, 0)
    FOR_LANES(flow_lane_B, a += a_stride) d[i] = -(flow_lane_B)a[i];
}
#define IMPORT(K, type) \
    DENSE(IMPORT_##K) { \
        const type *a = block->places[step->a]; \
        const uint8_t *owners = block->pairs->owners; \
        type *d = block->places[step->d]; \
        UNROLLED \
        for (size_t i = 0, count = block->pairs->count; i < count; i++) d[i] = a[owners[i]]; \
    }
IMPORT(I, flow_I) IMPORT(W, flow_value)

DENSE(IMPORT_THREE) {
    void *const *places = block->places;
    const flow_value *a[] = {places[step[0].a], places[step[1].a], places[step[2].a]};
    flow_value *d[] = {places[step[0].d], places[step[1].d], places[step[2].d]};
    const uint8_t *owners = block->pairs->owners;
    UNROLLED
    for (size_t i = 0, count = block->pairs->count; i < count; i++) {
        size_t owner = owners[i];
        for (size_t k = 0; k < 3; k++) d[k][i] = a[k][owner];
    }
}
DENSE(IMPORTED) { (void)step, (void)block; }
    /* clang-format on */

    DENSE(RANDOM) {
    uint32_t *streams = flow_cell_in(block->context->streams, block->first);
    FOR_LANES(flow_N, streams += FLOW_CHUNK) d[i] = flow_draw(&streams[i]);
}

#define ENTRY(code, function, D, A, B, C, cost)                                                    \
    [FLOW_OP_##code] = (cost) <= DEAREST_DENSE ? dense_##code : NULL,
/* clang-format off */
const flow_kernels KERNELS = {
    .dense = {
        FLOW_OPERATIONS(ENTRY)
        [FLOW_OP_LOAD_B] = dense_LOAD_B, [FLOW_OP_LOAD_I] = dense_STORE_I,
        [FLOW_OP_LOAD_N] = dense_STORE_N, [FLOW_OP_LOAD_W] = dense_STORE_W,
        [FLOW_OP_STORE_B] = dense_STORE_B, [FLOW_OP_STORE_I] = dense_STORE_I,
        [FLOW_OP_STORE_N] = dense_STORE_N, [FLOW_OP_STORE_W] = dense_STORE_W,
        [FLOW_BLEND_I] = dense_BLEND_I, [FLOW_BLEND_N] = dense_BLEND_W,
        [FLOW_BLEND_W] = dense_BLEND_W, [FLOW_OP_RANDOM] = dense_RANDOM,
        [FLOW_IMPORT_I] = dense_IMPORT_I, [FLOW_IMPORT_W] = dense_IMPORT_W,
        [FLOW_IMPORT_THREE] = dense_IMPORT_THREE, [FLOW_IMPORTED] = dense_IMPORTED,
    },
    .pack = pack,
};
/* clang-format on */
