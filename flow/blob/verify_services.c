/* Holds each SERVICE instruction to its row of FLOW_SERVICES. */
#include "blob/verifier.h"

#include "abi/types.h"
#include "base/attributes.h"

typedef enum service_table {
    IN_NOTHING,
    IN_PHASES,
    IN_EVENTS,
    IN_RESUMES,
    IN_FIELDS,
    IN_REQUESTS,
    IN_SITES,
    IN_TRACES,
    IN_SPAWNS,
    IN_REMOTES,
    IN_FUNCTIONS,
    IN_CUSTOMS,
    IN_EFFECTS,
    IN_SHARINGS,
    IN_LITERALS,
    IN_LISTS,
    IN_COUNTED,
    IN_EDITED,
    IN_COLUMNS,
    IN_QUERIES
} service_table;

typedef enum service_phases { FOR_ANY, FOR_EFFECT, FOR_STATE, FOR_DECLARED } service_phases;

typedef struct service {
    service_table table;
    char in[8], out[8];
    service_phases phases;
} service;

#define ROW(code, name, order, table, in, out, phases) {IN_##table, in, out, FOR_##phases},
static const service services[FLOW_SERVICE_COUNT] = {FLOW_SERVICES(ROW)};

static uint32_t item_count(const flow_blob *blob, service_table table) {
    switch (table) {
    case IN_NOTHING: return 1;
    case IN_PHASES: return FLOW_PHASE_COUNT;
    case IN_EVENTS: return blob->events.count;
    case IN_RESUMES: return blob->resumes.count;
    case IN_FIELDS: return blob->fields.count;
    case IN_REQUESTS: return blob->requests.count;
    case IN_SITES: return blob->sites.count;
    case IN_TRACES: return blob->traces.count;
    case IN_SPAWNS: return blob->spawns.count;
    case IN_EDITED:
    case IN_REMOTES: return blob->remotes.count;
    case IN_SHARINGS: return FLOW_SHARING_COUNT;
    case IN_LITERALS: return blob->literals.count;
    case IN_LISTS:
    case IN_COUNTED: return FLOW_TYPE_COUNT + 1;
    case IN_FUNCTIONS: return blob->functions.count;
    case IN_CUSTOMS: return blob->customs.count;
    case IN_EFFECTS: return blob->effects.count;
    case IN_COLUMNS: return blob->columns.count;
    case IN_QUERIES: return blob->queries.count;
    }
    return 0;
}

static void expect_request(flow_operand_check *in, const flow_blob *blob, uint32_t index) {
    const flow_blob_request *request = &flow_blob_requests(blob)[index];
    const flow_blob_step *steps = flow_blob_steps(blob) + request->steps.first;
    for (uint32_t i = 0; i < request->steps.count; i++) {
        flow_expect_kind(in, FLOW_KIND_W);
        flow_expect_type(in, flow_blob_remotes(blob)[steps[i].property].type);
    }
    flow_expect_pins(in, blob, flow_blob_resumes(blob)[request->accepted].args);
}

static void expect_query(flow_operand_check *in, const flow_blob *blob, uint32_t index) {
    const flow_blob_query *query = &flow_blob_queries(blob)[index];
    if (query->shape != FLOW_EVERYWHERE) {
        flow_expect_type(in, FLOW_VEC3);
        flow_expect_type(in, query->shape == FLOW_BALL ? FLOW_NUMBER : FLOW_VEC3);
    }
    for (uint32_t i = 0; i < query->test_count; i++)
        flow_expect_type(in, flow_blob_remotes(blob)[query->tests[i].property].type);
}

static const flow_blob_node_type *type_of_custom(const flow_blob *blob, uint32_t index) {
    return &flow_blob_node_types(blob)[flow_blob_customs(blob)[index].type];
}

static void expect_node(flow_operand_check *words, const flow_blob *blob, uint32_t index,
                        bool results) {
    const flow_blob_node_type *type = type_of_custom(blob, index);
    flow_expect_pins(words, blob, type->outputs);
    flow_expect_pins(words, blob, type->state);
    if (!results) flow_expect_pins(words, blob, type->inputs);
}

/* What a star stands for. */
FLOW_INLINED void expect_declared(flow_operand_check *words, const flow_blob *blob,
                                  service_table table, uint32_t index, bool results) {
    switch (table) {
    case IN_NOTHING:
    case IN_SHARINGS:
    case IN_LITERALS:
    case IN_COUNTED:
    case IN_PHASES: break;
    case IN_LISTS: flow_expect_type(words, flow_item_type(index)); break;
    case IN_EDITED:
        flow_expect_type(words, flow_item_type(flow_blob_remotes(blob)[index].type));
        break;
    case IN_EVENTS: flow_expect_pins(words, blob, flow_blob_events(blob)[index].values); break;
    case IN_RESUMES: flow_expect_pins(words, blob, flow_blob_resumes(blob)[index].args); break;
    case IN_FIELDS: flow_expect_type(words, flow_blob_fields(blob)[index].type); break;
    case IN_REQUESTS: expect_request(words, blob, index); break;
    case IN_SITES: flow_expect_pins(words, blob, flow_blob_sites(blob)[index].pins); break;
    case IN_TRACES: flow_expect_pins(words, blob, flow_blob_traces(blob)[index].pins); break;
    case IN_SPAWNS: flow_expect_pins(words, blob, flow_blob_spawns(blob)[index].properties); break;
    case IN_REMOTES: flow_expect_type(words, flow_blob_remotes(blob)[index].type); break;
    case IN_FUNCTIONS: {
        const flow_blob_function *function = &flow_blob_functions(blob)[index];
        flow_expect_pins(words, blob, results ? function->outputs : function->inputs);
        break;
    }
    case IN_CUSTOMS: expect_node(words, blob, index, results); break;
    case IN_EFFECTS: flow_expect_type(words, flow_blob_effects(blob)[index].type); break;
    case IN_COLUMNS: flow_expect_pins(words, blob, flow_blob_columns(blob)[index].pins); break;
    case IN_QUERIES: expect_query(words, blob, index); break;
    }
}

/* Whether the instruction's inputs and results are what its row spells. */
static inline bool words_match(const flow_blob *blob, const flow_blob_body *body,
                               const flow_instruction *at) {
    const service *row = &services[at->flags];
    flow_operand_check words = {.kinds = flow_blob_kinds(blob) + body->registers.first,
                                .registers = flow_blob_operands(blob) + at->a,
                                .count = at->b};
    const char *letter = row->in;
    for (bool results = false;; results = true, letter = row->out, words.count += at->c) {
        for (; *letter; letter++) {
            if (*letter == '*')
                expect_declared(&words, blob, row->table, at->d, results);
            else
                flow_expect_kind(&words, *letter == 'W'   ? FLOW_KIND_W
                                         : *letter == 'N' ? FLOW_KIND_N
                                         : *letter == 'I' ? FLOW_KIND_I
                                                          : FLOW_KIND_B);
        }
        if (!flow_operands_match(&words)) return false;
        if (results || (!at->c && !*row->out)) return true;
    }
}

/* The in event of a game's node is an index that the game will trust, so it must be a constant. */
static bool names_in_event(const flow_blob *blob, const flow_blob_body *body,
                           const flow_instruction *at) {
    uint32_t reg = flow_blob_operands(blob)[at->a];
    flow_value event = flow_blob_registers(blob)[body->registers.first + reg];
    return reg - body->arguments < body->constants &&
           (uint32_t)flow_read_I(event) < type_of_custom(blob, at->d)->in_events.count;
}

static bool can_answer(const flow_blob_query *query) {
    if (query->fold == FLOW_FOLD_NEAREST) return query->shape == FLOW_BALL;
    return query->fold == FLOW_FOLD_COUNT || query->value != FLOW_NONE;
}

/* Whether this service can be used on this item of its table. */
static bool suits(const flow_verifier *verifier, const flow_blob_body *body,
                  const flow_instruction *at) {
    const flow_blob *blob = verifier->blob;
    switch (services[at->flags].table) {
    case IN_EVENTS: return at->d != verifier->spawned && at->d != verifier->destroyed;
    case IN_RESUMES:
        if (at->flags == FLOW_SERVICE_CANCEL_ONE) return flow_blob_resumes(blob)[at->d].args.count;
        return at->flags != FLOW_SERVICE_START ||
               flow_blob_resumes(blob)[at->d].args.count <= FLOW_MAX_PINS;
    case IN_FIELDS:
        return at->flags == FLOW_SERVICE_HOLD
                   ? flow_is_counted(flow_blob_fields(blob)[at->d].type)
                   : flow_blob_fields(blob)[at->d].role <= FLOW_ROLE_VARIABLE;
    case IN_LISTS:
        return flow_item_type(at->d) &&
               (at->flags != FLOW_SERVICE_REDUCE || flow_type_adds(flow_item_type(at->d)));
    case IN_COUNTED: return flow_is_counted(at->d);
    case IN_EDITED: return flow_item_type(flow_blob_remotes(blob)[at->d].type);
    case IN_SPAWNS:
        return !flow_blob_spawns(blob)[at->d].prefab == (at->flags == FLOW_SERVICE_SPAWN_NAMED);
    case IN_SITES:
        if (at->flags == FLOW_SERVICE_FORMAT) return flow_blob_sites(blob)[at->d].pins.count;
        return at->flags != FLOW_SERVICE_FAIL || at->b <= FLOW_MAX_KEYS;
    case IN_COLUMNS:
        return flow_blob_columns(blob)[at->d].is_key == (at->flags == FLOW_SERVICE_ROW);
    case IN_CUSTOMS: return names_in_event(blob, body, at);
    case IN_QUERIES:
        return at->flags != FLOW_SERVICE_QUERY || can_answer(&flow_blob_queries(blob)[at->d]);
    default: return true;
    }
}

static uint32_t phase_uses(const flow_blob *blob, const flow_instruction *at) {
    switch (services[at->flags].phases) {
    case FOR_ANY: return 0;
    case FOR_EFFECT: return FLOW_USES_AFFECT;
    case FOR_DECLARED: return flow_blob_functions(blob)[at->d].query ? 0 : FLOW_USES_STATE;
    default: return FLOW_USES_STATE;
    }
}

/* Also gives the kinds of the last 32. */
static bool operands_fit(const flow_blob *blob, const flow_blob_body *body,
                         const flow_instruction *at, uint64_t *packed) {
    if (at->b > FLOW_MAX_SERVICE_WORDS || at->c > FLOW_MAX_SERVICE_WORDS ||
        !flow_span_within((flow_span){at->a, at->b + at->c}, blob->operands.count))
        return false;
    const uint32_t *operands = flow_blob_operands(blob) + at->a;
    const uint8_t *kinds = flow_blob_kinds(blob) + body->registers.first;
    uint64_t all = 0;
    for (size_t i = 0, count = at->b + at->c; i < count; i++) {
        if (operands[i] >= body->registers.count) return false;
        all = all * 4 + kinds[operands[i]] - FLOW_KIND_B;
    }
    for (size_t i = 0; i < at->c; i++)
        if (operands[at->b + i] < body->arguments + body->constants) return false;
    *packed = all;
    return true;
}

FLOW_NOINLINE static bool check_subject(flow_verifier *verifier, const flow_blob_body *body,
                                        const flow_instruction *at) {
    const flow_blob *blob = verifier->blob;
    bool known =
        at->flags < FLOW_SERVICE_COUNT && at->d < item_count(blob, services[at->flags].table);
    return flow_require(verifier, known, "unknown service or index") &&
           flow_require(verifier, words_match(blob, body, at),
                        "the operands are not what the service takes and gives") &&
           flow_require(verifier, suits(verifier, body, at), "the service cannot be used on that");
}

/* A graph calls the same few services on the same things over and over. */
bool flow_verify_service(flow_verifier *verifier, const flow_blob_body *body,
                         const flow_instruction *at, uint32_t *uses) {
    flow_checked_call call;
    if (!flow_require(verifier, operands_fit(verifier->blob, body, at, &call.kinds),
                      "an operand is out of range"))
        return false;
    call.subject = (uint64_t)at->d << 32 | 1U << 31 | at->c << 20 | at->b << 8 | at->flags;
    flow_checked_call *known =
        &verifier->calls[(at->d + 11U * at->flags) % FLOW_COUNT_OF(verifier->calls)];
    if (known->subject != call.subject || known->kinds != call.kinds) {
        if (!check_subject(verifier, body, at)) return false;
        /* A game's node is also checked by the value of its first operand. */
        if (at->b + at->c <= 32 && at->flags != FLOW_SERVICE_NODE) *known = call;
    }
    *uses |= phase_uses(verifier->blob, at);
    return true;
}
