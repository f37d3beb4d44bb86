#include "base/hash.h"

#include "base/attributes.h"

#include <string.h>

enum { STRIDE = 32 };

static inline uint64_t mixed_in(uint64_t lane, const unsigned char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    word = (lane ^ word) * 0x9E3779B97F4A7C15U;
    return word << 29 | word >> 35;
}

/* Four lanes keep the multiplier busy: a large blob is hashed each time it is opened. */
typedef struct lanes {
    uint64_t a, b, c, d;
} lanes;

static inline lanes absorb(lanes old, const unsigned char *bytes) {
    return (lanes){mixed_in(old.a, bytes), mixed_in(old.b, bytes + 8), mixed_in(old.c, bytes + 16),
                   mixed_in(old.d, bytes + 24)};
}

/* `state` has taken in the first `done` bytes. */
static uint64_t finish(lanes state, const unsigned char *bytes, size_t done, size_t size) {
    for (; size - done >= STRIDE; done += STRIDE) state = absorb(state, bytes + done);
    unsigned char rest[STRIDE] = {0};
    if (size > done) memcpy(rest, bytes + done, size - done);
    state = absorb(state, rest);
    return flow_mix(flow_mix(flow_mix(flow_mix(size + state.a) + state.b) + state.c) + state.d);
}

uint64_t flow_hash(const void *bytes, size_t size) {
    return finish((lanes){1, 2, 3, 4}, bytes, 0, size);
}

/* While each lane waits for its last product, there is time to copy. */
uint64_t flow_hash_and_copy(void *copy, const void *bytes, size_t size) {
    enum { LINE = 2 * STRIDE, AHEAD = 16 * LINE };
    const unsigned char *from = bytes;
    unsigned char *to = copy;
    lanes state = {1, 2, 3, 4};
    size_t done = 0;
    for (; size - done > AHEAD; done += LINE) {
        FLOW_PREFETCH(from + done + AHEAD);
        FLOW_PREFETCH(to + done + AHEAD);
        state = absorb(absorb(state, from + done), from + done + STRIDE);
        memcpy(to + done, from + done, LINE);
    }
    memcpy(to + done, from + done, size - done);
    return finish(state, from, done, size);
}

flow_name flow_name_hash(const char *text) {
    if (!*text) return 0;
    flow_name name = flow_hash(text, strlen(text)) >> 12;
    return name ? name : 1;
}
