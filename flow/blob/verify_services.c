/* What each service takes and gives, as FLOW_SERVICES describes it. */
#include "blob/verifier.h"

/* How many values the service's index may have. */
static uint32_t index_count(const flow_blob *blob, uint32_t service) {
    switch (service) {
    case FLOW_SERVICE_SEND:
    case FLOW_SERVICE_POST:
    case FLOW_SERVICE_BROADCAST:
    case FLOW_SERVICE_SCHEDULE:
    case FLOW_SERVICE_UNSCHEDULE: return blob->events.count;
    case FLOW_SERVICE_START:
    case FLOW_SERVICE_CANCEL: return blob->resumes.count;
    case FLOW_SERVICE_CHANGED: return blob->fields.count;
    case FLOW_SERVICE_TICKING: return FLOW_PHASE_COUNT;
    case FLOW_SERVICE_REQUEST: return blob->requests.count;
    case FLOW_SERVICE_LOG: return blob->sites.count;
    case FLOW_SERVICE_TRACE: return blob->traces.count;
    case FLOW_SERVICE_SPAWN: return blob->spawns.count;
    case FLOW_SERVICE_SET: return blob->remotes.count;
    case FLOW_SERVICE_CALL: return blob->functions.count;
    case FLOW_SERVICE_NODE: return blob->customs.count;
    case FLOW_SERVICE_AFFECT: return blob->effects.count;
    case FLOW_SERVICE_QUERY:
    case FLOW_SERVICE_SELECT:
    case FLOW_SERVICE_FOLD: return blob->queries.count;
    default: return service < FLOW_SERVICE_COUNT;
    }
}

/* The kinds of the words that every call of a service starts with, and of its first results. */
#define B FLOW_KIND_B
#define I FLOW_KIND_I
#define N FLOW_KIND_N
#define W FLOW_KIND_W
static const struct {
    uint8_t in[4], out[6];
} leading[FLOW_SERVICE_COUNT] = {
    [FLOW_SERVICE_SEND] = {.in = {W}},
    [FLOW_SERVICE_POST] = {.in = {W}},
    [FLOW_SERVICE_BROADCAST] = {.in = {W}},
    [FLOW_SERVICE_SCHEDULE] = {.in = {W, W, B}},
    [FLOW_SERVICE_UNSCHEDULE] = {.in = {W}},
    [FLOW_SERVICE_START] = {.in = {W, B}},
    [FLOW_SERVICE_DESTROY] = {.in = {W}},
    [FLOW_SERVICE_TICKING] = {.in = {B}},
    [FLOW_SERVICE_SPAWN] = {.out = {W}},
    [FLOW_SERVICE_ENABLE] = {.in = {W, W, B}},
    [FLOW_SERVICE_SET_NAME] = {.in = {W, W}},
    [FLOW_SERVICE_RANDOM_OF] = {.in = {W}, .out = {N}},
    [FLOW_SERVICE_SET] = {.in = {W}},
    [FLOW_SERVICE_NODE] = {.in = {I}, .out = {I}},
    [FLOW_SERVICE_AFFECT] = {.in = {W, N}},
    [FLOW_SERVICE_ENABLED] = {.in = {W, W}, .out = {B}},
    [FLOW_SERVICE_FIND] = {.in = {W}, .out = {W}},
    [FLOW_SERVICE_QUERY] = {.in = {W}, .out = {I, W, N, N, N}},
    [FLOW_SERVICE_SELECT] = {.in = {W}},
    [FLOW_SERVICE_FOLD] = {.out = {I, W, N, N, N}},
};
#undef B
#undef I
#undef N
#undef W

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

static void expect_node(flow_operand_check *in, flow_operand_check *out, const flow_blob *blob,
                        uint32_t index) {
    const flow_blob_node_type *type = type_of_custom(blob, index);
    flow_expect_pins(in, blob, type->outputs);
    flow_expect_pins(in, blob, type->state);
    flow_expect_pins(in, blob, type->inputs);
    flow_expect_pins(out, blob, type->outputs);
    flow_expect_pins(out, blob, type->state);
}

/* The words that depend on the index. */
static void expect_declared(flow_operand_check *in, flow_operand_check *out, const flow_blob *blob,
                            uint32_t service, uint32_t index) {
    switch (service) {
    case FLOW_SERVICE_SEND:
    case FLOW_SERVICE_POST:
    case FLOW_SERVICE_BROADCAST:
    case FLOW_SERVICE_SCHEDULE:
        flow_expect_pins(in, blob, flow_blob_events(blob)[index].values);
        break;
    case FLOW_SERVICE_START: flow_expect_pins(in, blob, flow_blob_resumes(blob)[index].args); break;
    case FLOW_SERVICE_CHANGED:
        flow_expect_type(in, flow_blob_fields(blob)[index].type);
        flow_expect_type(in, flow_blob_fields(blob)[index].type);
        break;
    case FLOW_SERVICE_REQUEST: expect_request(in, blob, index); break;
    case FLOW_SERVICE_LOG: flow_expect_pins(in, blob, flow_blob_sites(blob)[index].pins); break;
    case FLOW_SERVICE_TRACE: flow_expect_pins(in, blob, flow_blob_traces(blob)[index].pins); break;
    case FLOW_SERVICE_SPAWN:
        flow_expect_pins(in, blob, flow_blob_spawns(blob)[index].properties);
        break;
    case FLOW_SERVICE_SET: flow_expect_type(in, flow_blob_remotes(blob)[index].type); break;
    case FLOW_SERVICE_CALL:
        flow_expect_pins(in, blob, flow_blob_functions(blob)[index].inputs);
        flow_expect_pins(out, blob, flow_blob_functions(blob)[index].outputs);
        break;
    case FLOW_SERVICE_NODE: expect_node(in, out, blob, index); break;
    case FLOW_SERVICE_AFFECT: flow_expect_type(in, flow_blob_effects(blob)[index].type); break;
    case FLOW_SERVICE_QUERY:
    case FLOW_SERVICE_SELECT: expect_query(in, blob, index); break;
    default: break;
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
    switch (at->flags) {
    case FLOW_SERVICE_SEND:
    case FLOW_SERVICE_POST:
    case FLOW_SERVICE_BROADCAST:
    case FLOW_SERVICE_SCHEDULE:
    case FLOW_SERVICE_UNSCHEDULE: return at->d != verifier->spawned && at->d != verifier->destroyed;
    case FLOW_SERVICE_START: return flow_blob_resumes(blob)[at->d].args.count <= FLOW_MAX_PINS;
    case FLOW_SERVICE_CHANGED: return flow_blob_fields(blob)[at->d].role <= FLOW_ROLE_VARIABLE;
    case FLOW_SERVICE_NODE: return names_in_event(blob, body, at);
    case FLOW_SERVICE_QUERY: return can_answer(&flow_blob_queries(blob)[at->d]);
    default: return true;
    }
}

static uint32_t uses_of(const flow_blob *blob, const flow_instruction *at) {
    switch (at->flags) {
    case FLOW_SERVICE_LOG:
    case FLOW_SERVICE_TRACE:
    case FLOW_SERVICE_RANDOM_OF: return 0;
    case FLOW_SERVICE_CALL: return flow_blob_functions(blob)[at->d].query ? 0 : FLOW_USES_STATE;
    case FLOW_SERVICE_AFFECT: return FLOW_USES_AFFECT;
    case FLOW_SERVICE_SELECT:
        return flow_blob_queries(blob)[at->d].flags & FLOW_QUERY_CHARGED ? 0 : FLOW_USES_UNCHARGED;
    default: return flow_service_orders[at->flags] == FLOW_READS ? 0 : FLOW_USES_STATE;
    }
}

static bool operands_fit(const flow_blob *blob, const flow_blob_body *body,
                         const flow_instruction *at) {
    if (at->b > FLOW_MAX_SERVICE_WORDS || at->c > FLOW_MAX_SERVICE_WORDS ||
        !flow_span_within((flow_span){at->a, at->b + at->c}, blob->operands.count))
        return false;
    const uint32_t *operands = flow_blob_operands(blob) + at->a;
    for (uint32_t i = 0; i < at->b + at->c; i++)
        if (operands[i] >= body->registers.count ||
            (i >= at->b && operands[i] < body->arguments + body->constants))
            return false;
    return true;
}

bool flow_verify_service(flow_verifier *verifier, const flow_blob_body *body,
                         const flow_instruction *at, uint32_t *uses) {
    const flow_blob *blob = verifier->blob;
    if (!flow_require(verifier, at->d < index_count(blob, at->flags), "unknown service or index") ||
        !flow_require(verifier, operands_fit(blob, body, at), "an operand is out of range"))
        return false;
    const uint8_t *kinds = flow_blob_kinds(blob) + body->registers.first;
    const uint32_t *operands = flow_blob_operands(blob) + at->a;
    flow_operand_check in = {.kinds = kinds, .registers = operands, .count = at->b};
    flow_operand_check out = {.kinds = kinds, .registers = operands + at->b, .count = at->c};
    for (const uint8_t *kind = leading[at->flags].in; *kind; kind++) flow_expect_kind(&in, *kind);
    for (const uint8_t *kind = leading[at->flags].out; *kind; kind++) flow_expect_kind(&out, *kind);
    expect_declared(&in, &out, blob, at->flags, at->d);
    *uses |= uses_of(blob, at);
    return flow_require(verifier, flow_operands_match(&in) && flow_operands_match(&out),
                        "the operands are not what the service takes and gives") &&
           flow_require(verifier, suits(verifier, body, at), "the service cannot be used on that");
}
