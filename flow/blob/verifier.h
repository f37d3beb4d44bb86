/* What the verifier's stages share. Each stage trusts the ones before it: layout, tables, code. */
#ifndef FLOW_VERIFIER_H
#define FLOW_VERIFIER_H

#include "blob/verify.h"

/* What a routine does, itself or through GOSUBs, that is not allowed everywhere. */
enum {
    FLOW_USES_STATE = 1, /* changes state or reads effects: not for the effect phase */
    FLOW_USES_AFFECT = 2 /* only for the effect phase */
};

typedef struct flow_cell_facts {
    uint8_t kind;
    uint8_t load_uses, store_uses; /* only an effect has `load_uses`, and it is never stored to */
    bool stored;
} flow_cell_facts;

/* A SERVICE that has been accepted: all that decides whether its operands suit it. */
typedef struct flow_checked_call {
    uint64_t subject; /* its index, its counts and its service */
    uint64_t kinds;   /* of its operands, two bits each */
} flow_checked_call;

typedef struct flow_verifier {
    const flow_blob *blob;
    flow_variant variant;
    uint32_t code_end; /* its bodies lie below this instruction */
    flow_arena work;
    flow_blob_facts facts;
    flow_cell_facts *cells;
    uint8_t *remote_kinds;       /* [remote cell] */
    uint32_t spawned, destroyed; /* events, or FLOW_NONE */
    flow_checked_call calls[64]; /* the latest, by a hash of their subjects */
    /* Where it is looking, and what it found wrong there. No fault means that memory ran out. */
    const char *table, *fault;
    uint32_t item;
} flow_verifier;

/* Returns `holds`. */
static inline bool flow_require(flow_verifier *verifier, bool holds, const char *fault) {
    if (!holds) verifier->fault = fault;
    return holds;
}

static inline bool flow_span_within(flow_span span, uint32_t count) {
    return (uint64_t)span.first + span.count <= count;
}

/* Registers that are held against the kinds expected of them, one after another. */
typedef struct flow_operand_check {
    const uint8_t *kinds;
    const uint32_t *registers; /* NULL for registers 0, 1, 2 ... */
    uint32_t count, next;
    bool differs;
} flow_operand_check;

static inline void flow_expect_kind(flow_operand_check *words, flow_machine_type kind) {
    uint32_t at = words->next++;
    words->differs |=
        at >= words->count || words->kinds[words->registers ? words->registers[at] : at] != kind;
}

static inline void flow_expect_type(flow_operand_check *words, uint32_t type) {
    for (uint32_t i = flow_type_words(type); i > 0; i--)
        flow_expect_kind(words, flow_machine_type_of(type));
}

static inline void flow_expect_pins(flow_operand_check *words, const flow_blob *blob,
                                    flow_span pins) {
    for (uint32_t i = 0; i < pins.count; i++)
        flow_expect_type(words, flow_blob_pins(blob)[pins.first + i].type);
}

static inline bool flow_operands_match(const flow_operand_check *words) {
    return !words->differs && words->next == words->count;
}

bool flow_verify_tables(flow_verifier *verifier);
bool flow_verify_code(flow_verifier *verifier);
/* Checks one SERVICE of a body, and adds to `uses`. */
bool flow_verify_service(flow_verifier *verifier, const flow_blob_body *body,
                         const flow_instruction *at, uint32_t *uses);

#endif
