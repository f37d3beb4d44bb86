#include "repair.h"

#include "blob/blob.h"
#include "dice.h"

#include <string.h>

void seal_blob(void *blob, size_t size) {
    flow_blob_envelope *envelope = blob;
    size_t skipped = offsetof(flow_blob_envelope, size);
    if (size < sizeof *envelope) return;
    envelope->size = (uint32_t)size;
    envelope->checksum = flow_hash((char *)blob + skipped, size - skipped);
}

static bool lies_within(flow_span table, size_t item_size, size_t size) {
    return table.count && table.first % 8 == 0 && table.first >= sizeof(flow_blob) &&
           table.first + (uint64_t)table.count * item_size <= size;
}

static uint32_t mutate_word(dice *d, uint32_t word) {
    static const uint32_t edges[] = {0, 1, FLOW_NONE, INT32_MAX, 0x80000000U, 0x7FF00000U};
    switch (roll(d, 5)) {
    case 0: return word + roll(d, 5) - 2;
    case 1: return word ^ 1U << roll(d, 32);
    case 2: return PICK(d, edges);
    case 3: return (word & ~0xFFU) | roll(d, FLOW_CODE_COUNT);
    default: return roll(d, 16);
    }
}

void mutate_blob(void *bytes, size_t size, uint64_t seed) {
    if (size < sizeof(flow_blob)) return;
    flow_blob blob;
    memcpy(&blob, bytes, sizeof blob);
#define TABLE(name, item) {blob.name, sizeof(item)},
    const struct {
        flow_span span;
        size_t item_size;
    } tables[] = {FLOW_BLOB_TABLES(TABLE) TABLE(instructions, flow_instruction)
                      TABLE(instructions, flow_instruction) TABLE(marks, uint8_t)};
    dice d = {seed};
    for (uint32_t changes = 1 + roll(&d, 2); changes > 0; changes--) {
        size_t table = roll(&d, sizeof tables / sizeof *tables), first = 0, length = sizeof blob;
        if (lies_within(tables[table].span, tables[table].item_size, size - 3)) {
            first = tables[table].span.first;
            length = tables[table].span.count * tables[table].item_size;
        }
        char *at = (char *)bytes + first + (roll(&d, length) & ~3U);
        uint32_t word;
        memcpy(&word, at, sizeof word);
        word = mutate_word(&d, word);
        memcpy(at, &word, sizeof word);
    }
}
