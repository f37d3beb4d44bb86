/* Hashes. Names, blobs, saves and checksums store them, so they never change. They catch
 * accidents, not forgeries. */
#ifndef FLOW_HASH_H
#define FLOW_HASH_H

#include "flow/value.h"

/* A bijection in which every bit affects every other (the finaliser of SplitMix64). */
static inline uint64_t flow_mix(uint64_t x) {
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9U;
    x = (x ^ x >> 27) * 0x94D049BB133111EBU;
    return x ^ x >> 31;
}

uint64_t flow_hash(const void *bytes, size_t size);
uint64_t flow_hash_and_copy(void *copy, const void *bytes, size_t size);
flow_name flow_name_hash(const char *text);

#endif
