/* Comparisons and truth. */
#include "compiler/graph/enums.h"
#include "compiler/nodes/catalog.h"

FLOW_SHAPE(check_equality) {
    flow_input *inputs = node->inputs.items;
    bool left = flow_source_enum(inputs[0].source);
    inputs[left].enumeration = flow_source_enum(inputs[!left].source);
    inputs[left].only_compared = true;
}

/* For `and` and `select`, whose second input is used if the first is true. */
static flow_typed_ref used_by_truth(flow_compiler *c, FLOW_UNUSED flow_node *node, uint32_t input,
                                    flow_typed_ref first) {
    return input == 1 ? first : flow_scalar(FLOW_BOOL, FLOW_DO(NOT_B, first.at[0]));
}

static flow_typed_ref used_by_or(flow_compiler *c, flow_node *node, uint32_t input,
                                 flow_typed_ref first) {
    return used_by_truth(c, node, input + 1, first);
}

FLOW_EVALUATE(not_equal) { *out = flow_scalar(FLOW_BOOL, flow_emit_unequal(c, in[0], in[1])); }

FLOW_EVALUATE(equal) {
    not_equal(c, node, in, out);
    *out = flow_scalar(FLOW_BOOL, FLOW_DO(NOT_B, out->at[0]));
}

/* The row's own operation, with the operands the other way round. */
FLOW_EVALUATE(reversed) {
    uint8_t code = node->row->operations[flow_machine_type_of(in[0].type)] - 1;
    *out = flow_scalar(FLOW_BOOL,
                       flow_emit(c, (flow_op){.code = code, .in = {in[1].at[0], in[0].at[0]}}));
}

#define ANY_TWO                                                                                    \
    FLOW_BINARY,                                                                                   \
        .check = check_equality,                                                                   \
        .overloads = "bb:b ii:b nn:b vv:b ee:b tt:b ss:b qq:b BB:b II:b NN:b VV:b EE:b TT:b QQ:b"
#define ORDERED(code)                                                                              \
    FLOW_BINARY, .overloads = "ii:b nn:b",                                                         \
                 .operations = {FLOW_BY(I, code##_I), FLOW_BY(N, code##_N)}
#define TRUTHS(code)                                                                               \
    .flags = FLOW_ROW_QUERY | FLOW_ROW_CONDITIONAL, FLOW_PAIR, .overloads = "bb:b",                \
    .operations = {FLOW_BY(B, code##_B)}

static const flow_node_def rows[] = {
    {.name = "equal", .about = "`a == b`. NaN equals nothing.", ANY_TWO, .evaluate = equal},
    {.name = "not_equal", .about = "`a ~= b`, or `a != b`.", ANY_TWO, .evaluate = not_equal},
    {.name = "less", .about = "`a < b`.", ORDERED(LT)},
    {.name = "at_most", .about = "`a <= b`.", ORDERED(LE)},
    {.name = "greater", .about = "`a > b`.", ORDERED(LT), .evaluate = reversed},
    {.name = "at_least", .about = "`a >= b`.", ORDERED(LE), .evaluate = reversed},
    {.name = "and", .about = "`a and b`. Both are evaluated.", TRUTHS(AND), .uses = used_by_truth},
    {.name = "or", .about = "`a or b`. Both are evaluated.", TRUTHS(OR), .uses = used_by_or},
    {.name = "xor",
     .about = "Whether just one of the two is true.",
     FLOW_BINARY,
     .overloads = "bb:b",
     .operations = {FLOW_BY(B, NE_B)}},
    {.name = "not",
     .about = "`not a`.",
     FLOW_UNARY,
     .overloads = "b:b",
     .operations = {FLOW_BY(B, NOT_B)}},
    {.name = "select",
     .about = "`a` if the condition holds, else `b`. Both are evaluated.",
     .flags = FLOW_ROW_QUERY | FLOW_ROW_CONDITIONAL,
     .inputs = {FLOW_PIN("condition", 0), FLOW_PIN("a", 0), FLOW_PIN("b", 0)},
     .overloads = "bbb:b bii:i bnn:n bvv:v bee:e btt:t bss:s bqq:q bBB:B bII:I bNN:N bVV:V bEE:E "
                  "bTT:T bQQ:Q",
     .uses = used_by_truth,
     .operations = {FLOW_BY(B, SELECT_B), FLOW_BY(I, SELECT_I), FLOW_BY(N, SELECT_N),
                    FLOW_BY(W, SELECT_W)}},
};
FLOW_GROUP(flow_logic_nodes, "Comparisons and logic", rows);
