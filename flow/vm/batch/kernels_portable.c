/* The dense kernels for any processor. */
#include "vm/batch/batch.h"

static void pack(const flow_lane_B *lanes, size_t stride, size_t chunks, uint16_t *bits) {
    for (size_t chunk = 0; chunk < chunks; chunk++, lanes += stride) {
        flow_lane_B packed = 0;
        for (size_t i = 0; i < FLOW_CHUNK; i++) packed |= lanes[i] & (flow_lane_B)1 << i;
        bits[chunk] = (uint16_t)packed;
    }
}

#define KERNEL
#define KERNELS flow_portable_kernels
#include "vm/batch/kernels.inc"
