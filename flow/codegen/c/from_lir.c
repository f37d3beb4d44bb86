#include "codegen/c/from_lir.h"

#include <inttypes.h>

typedef struct printer {
    const flow_lir *f;
    const flow_lir_op *op;
    flow_buffer *text;
} printer;

static flow_lir_type type_of(const printer *p, flow_reg reg) { return flow_lir_type_of(p->f, reg); }

static void print_reg(printer *p, flow_reg reg) {
    static const char *const constants[] = {"0x%" PRIX64 "u", "UINT64_C(0x%" PRIX64 ")",
                                            "lir_real(UINT64_C(0x%" PRIX64 "))",
                                            "lir_fill(UINT64_C(0x%" PRIX64 "))"};
    const flow_lir_reg *about = &p->f->regs.items[reg];
    if (about->source == FLOW_LIR_CONSTANT)
        flow_buffer_print(p->text,
                          constants[about->type < FLOW_LIR_INTS ? about->type : FLOW_LIR_INTS],
                          about->bits);
    else if (about->source == FLOW_LIR_IMPORT)
        flow_buffer_print(p->text, "lir_load8(a%u + %" PRIu64 ")", p->f->imports_argument,
                          8 * about->bits);
    else if (about->source == FLOW_LIR_FRAME)
        flow_buffer_print(p->text, "(lir_w)(uintptr_t)(frame + %" PRIu64 ")", about->bits / 8);
    else
        flow_buffer_print(p->text, "r%u", reg);
}

/* In `form`, $0 to $5 are the operands, and #0 to #5 their bits; $@ is the address, $s the size and
 * $o the offset. */
static void print(printer *p, const char *form) {
    const flow_lir_op *op = p->op;
    for (; *form; form++) {
        if (*form != '$' && *form != '#') {
            flow_buffer_add(p->text, form, 1);
        } else if (*++form == '@') {
            print(p, op->in[1] ? "$0 + (lir_w)$1" : "$0");
            if (op->in[1]) flow_buffer_print(p->text, " * %d", op->scale);
            if (op->offset) flow_buffer_print(p->text, " + (lir_w)%" PRId32, op->offset);
        } else if (*form == 's' || *form == 'o') {
            flow_buffer_print(p->text, "%" PRId32, *form == 's' ? op->size : op->offset);
        } else {
            bool converts = form[-1] == '#' && type_of(p, op->in[*form - '0']) == FLOW_LIR_NUMBER;
            if (converts) print(p, "lir_bits(");
            print_reg(p, op->in[*form - '0']);
            if (converts) print(p, ")");
        }
    }
}

static void print_condition(printer *p) {
    static const char *const forms[][FLOW_LIR_ANY + 1] = {
        [FLOW_LIR_INT] = {"$0 == $1", "(int32_t)$0 < (int32_t)$1", "(int32_t)$0 <= (int32_t)$1",
                          "$0 < $1", "$0 <= $1", "($0 & $1) != 0"},
        [FLOW_LIR_WORD] = {"$0 == $1", "(int64_t)$0 < (int64_t)$1", "(int64_t)$0 <= (int64_t)$1",
                           "$0 < $1", "$0 <= $1", "($0 & $1) != 0"},
        [FLOW_LIR_NUMBER] = {"$0 == $1", "$0 < $1", "$0 <= $1"},
        [FLOW_LIR_INTS] = {"$0 == $1", "lir_rank($0) < lir_rank($1)",
                           "lir_rank($0) <= lir_rank($1)"},
        [FLOW_LIR_WORDS] = {"$0 == $1", "$0 < $1", "$0 <= $1"},
        [FLOW_LIR_NUMBERS] = {"(lir_vn)$0 == (lir_vn)$1", "(lir_vn)$0 < (lir_vn)$1",
                              "(lir_vn)$0 <= (lir_vn)$1"},
        [FLOW_LIR_MASK] = {[FLOW_LIR_ANY] = "lir_any_v($0)"}};
    flow_lir_type type = type_of(p, p->op->in[0]);
    bool lanes = flow_lir_is_vector(type) && type != FLOW_LIR_MASK;
    print(p, p->op->condition < FLOW_LIR_NOT ? "" : lanes ? "~" : "!");
    print(p, lanes ? "(lir_v)(" : "(");
    print(p, forms[type][p->op->condition % FLOW_LIR_NOT]);
    print(p, ")");
}

static void print_select(printer *p) {
    static const char *const masks[] = {"lir_blend(lir_mask_eq($0, $1)",
                                        "lir_blend(lir_mask_lt($0, $1)",
                                        "lir_blend(lir_mask_le($0, $1)"};
    flow_lir_type type = type_of(p, p->op->d);
    if (flow_lir_is_vector(type)) {
        print(p, "lir_pick_v($0, $2, $3)");
    } else if (type == FLOW_LIR_NUMBER && type_of(p, p->op->in[0]) == FLOW_LIR_NUMBER) {
        print(p, masks[p->op->condition % FLOW_LIR_NOT]);
        print(p, p->op->condition >= FLOW_LIR_NOT ? ", $3, $2)" : ", $2, $3)");
    } else {
        print(p, type == FLOW_LIR_NUMBER ? "lir_blend(lir_mask("
                 : type == FLOW_LIR_INT  ? "(lir_i)lir_pick(("
                                         : "lir_pick((");
        print_condition(p);
        print(p, "), $2, $3)");
    }
}

static void print_call(printer *p) {
    const flow_lir_op *op = p->op;
    size_t count = 0;
    while (count < FLOW_LIR_MOST_ARGUMENTS && op->in[1 + count]) count++;
    flow_buffer_print(p->text, "((%s (*)(",
                      !op->d                              ? "void"
                      : op->size == 1                     ? "bool"
                      : type_of(p, op->d) == FLOW_LIR_INT ? "lir_i"
                                                          : "lir_w");
    for (size_t i = 0; i < count; i++) print(p, i ? ", lir_w" : "lir_w");
    print(p, count ? "))(uintptr_t)$0)(" : "void))(uintptr_t)$0)(");
    for (size_t i = 0; i < count; i++) {
        if (i) print(p, ", ");
        print_reg(p, op->in[1 + i]);
    }
    print(p, ")");
}

/* By the type of the result. The one for Words serves where another is missing. */
static const char *form_of(const printer *p) {
#define ARITHMETIC(sign)                                                                           \
    {                                                                                              \
        "$0 " sign " $1", "$0 " sign " $1", "$0 " sign " $1",                                      \
            "(lir_v)((lir_vi)$0 " sign " (lir_vi)$1)", "(lir_v)((lir_vw)$0 " sign " (lir_vw)$1)",  \
            "(lir_v)((lir_vn)$0 " sign " (lir_vn)$1)"                                              \
    }
#define LOGIC(before, sign)                                                                        \
    { NULL, before "$0 " sign " $1", "lir_real(" before "#0 " sign " #1)" }
#define EXTREME(name, sign)                                                                        \
    {                                                                                              \
        "(int32_t)$0 " sign " (int32_t)$1 ? $0 : $1",                                              \
            "(int64_t)$0 " sign " (int64_t)$1 ? $0 : $1", "lir_" name "($0, $1)",                  \
            "lir_pick_v(lir_rank($0) " sign " lir_rank($1), $0, $1)", NULL,                        \
            "lir_" name "_v($0, $1)"                                                               \
    }
#define LANEWISE(name)                                                                             \
    { [FLOW_LIR_NUMBER] = name "($0)", [FLOW_LIR_NUMBERS] = "lir_" name "_v($0)" }
    static const char *const forms[][FLOW_LIR_MASK + 1] = {
        [FLOW_LIR_ARGUMENT] = {"(lir_i)a$o", "a$o"},
        [FLOW_LIR_VECTORS] = {"LIR_VECTORS"},
        [FLOW_LIR_MOVE] = {"(lir_i)#0", "#0", "lir_real(#0)", "lir_fill(#0)", "lir_fill(#0)",
                           "lir_fill(#0)", "lir_fill(#0)"},
        [FLOW_LIR_ADD] = ARITHMETIC("+"),
        [FLOW_LIR_SUB] = ARITHMETIC("-"),
        [FLOW_LIR_MUL] = ARITHMETIC("*"),
        [FLOW_LIR_DIV] = ARITHMETIC("/"),
        [FLOW_LIR_MIN] = EXTREME("min", "<"),
        [FLOW_LIR_MAX] = EXTREME("max", ">"),
        [FLOW_LIR_AND] = LOGIC("", "&"),
        [FLOW_LIR_OR] = LOGIC("", "|"),
        [FLOW_LIR_XOR] = LOGIC("", "^"),
        [FLOW_LIR_AND_NOT] = LOGIC("~", "&"),
        [FLOW_LIR_SHL] = {NULL, "$0 << $1", NULL, "(lir_v)((lir_vi)$0 << (lir_i)$1[0])",
                          "(lir_v)((lir_vw)$0 << $1[0])"},
        [FLOW_LIR_SHR] = {NULL, "$0 >> $1", NULL, "(lir_v)((lir_vi)$0 >> (lir_i)$1[0])",
                          "(lir_v)((lir_vw)$0 >> $1[0])"},
        [FLOW_LIR_SAR] = {"(lir_i)((int32_t)$0 >> $1)", "(lir_w)((int64_t)$0 >> $1)", NULL,
                          "(lir_v)((lir_vs)$0 >> (int32_t)$1[0])"},
        [FLOW_LIR_SQRT] = LANEWISE("sqrt"),
        [FLOW_LIR_FLOOR] = LANEWISE("floor"),
        [FLOW_LIR_CEIL] = LANEWISE("ceil"),
        [FLOW_LIR_LOWEST] = {"(lir_i)lir_lowest($0)", "lir_lowest($0)"},
        [FLOW_LIR_CONVERT] = {"(lir_i)(int32_t)$0", "(lir_w)(int64_t)$0",
                              "(double)(int64_t)$0", [FLOW_LIR_NUMBERS] = "lir_widen($0)"},
        [FLOW_LIR_ADDRESS] = {NULL, "$@"},
        [FLOW_LIR_LOAD] = {NULL, "lir_load$s($@)", "lir_load_n($@)", "lir_load_v4($@)",
                           "lir_load_v8($@)", "lir_load_v8($@)", "lir_load_v1($@)"},
        [FLOW_LIR_LANE] = {"(lir_i)$0[$o]", "(lir_w)$0[$o]", "((lir_vn)$0)[$o]"},
        [FLOW_LIR_PACK] = {NULL, "lir_pack(#0, #1, #2, #3)"},
        [FLOW_LIR_GATHER] = {NULL, "lir_gather($0, $1, $2, $3, $o)"}};
    const flow_lir_op *op = p->op;
    flow_lir_type type = type_of(p, op->d), from = type_of(p, op->in[0]);
    if (op->code == FLOW_LIR_MOVE && (from == type || flow_lir_is_vector(from))) return "$0";
    if (op->code == FLOW_LIR_CONVERT && from == FLOW_LIR_INT) return "(double)(int32_t)$0";
    return forms[op->code][type] ? forms[op->code][type] : forms[op->code][FLOW_LIR_WORD];
}

static void print_statement(printer *p, const bool *is_cold) {
    const flow_lir_op *op = p->op;
    flow_lir_type stored = type_of(p, op->in[2]);
    if (op->d) flow_buffer_print(p->text, "r%u = ", op->d);
    switch (op->code) {
    case FLOW_LIR_COMPARE: print_condition(p); break;
    case FLOW_LIR_SELECT: print_select(p); break;
    case FLOW_LIR_CALL: print_call(p); break;
    case FLOW_LIR_STORE:
        print(p, flow_lir_is_vector(stored)  ? "lir_store_v$s($@, $2)"
                 : stored == FLOW_LIR_NUMBER ? "lir_store_n($@, $2)"
                 : op->size == 8             ? "lir_store8($@, $2)"
                 : op->size == 4             ? "lir_store4($@, (lir_i)$2)"
                 : op->size == 2             ? "lir_store2($@, (uint16_t)$2)"
                                             : "lir_store1($@, (uint8_t)$2)");
        break;
    case FLOW_LIR_SCATTER: print(p, "lir_scatter($0, $1, $2, $3, $o, $4)"); break;
    case FLOW_LIR_INCREASE: print(p, "lir_store$s($@, lir_load$s($@) + $2)"); break;
    case FLOW_LIR_PREFETCH: print(p, "LIR_PREFETCH($@)"); break;
    case FLOW_LIR_LABEL: print(p, "l$o:"); break;
    case FLOW_LIR_JUMP: print(p, "goto l$o"); break;
    case FLOW_LIR_RETURN: print(p, op->in[0] ? "return $0" : "return 0"); break;
    case FLOW_LIR_BRANCH:
        print(p, is_cold[op->offset] ? "if (LIR_RARE(" : "if ((");
        print_condition(p);
        print(p, ")) goto l$o");
        break;
    default: print(p, form_of(p));
    }
    print(p, ";");
}

static void print_declarations(printer *p, bool *declared) {
    static const char *const forms[] = {"    lir_i r%u = 0;\n", "    lir_w r%u = 0;\n",
                                        "    double r%u = 0;\n", "    LIR_V(lir_v r%u = {0};)\n"};
    if (p->f->frame_size)
        flow_buffer_print(p->text, "    lir_w frame[%u];\n", p->f->frame_size / 8);
    for (const flow_lir_op *op = p->f->ops.items; op < p->f->ops.items + p->f->ops.count; op++) {
        flow_lir_type type = type_of(p, op->d);
        if (op->d && !declared[op->d])
            flow_buffer_print(p->text, forms[type < FLOW_LIR_INTS ? type : FLOW_LIR_INTS], op->d);
        declared[op->d] = true;
    }
}

/* The hot path steps over each cold block, which the C compiler then moves away. */
static void print_body(printer *p, bool *is_cold) {
    const flow_lir_op *first = p->f->ops.items, *end = first + p->f->ops.count;
    for (const flow_lir_op *op = first; op < end; op++)
        if (op->code == FLOW_LIR_COLD && op[1].code == FLOW_LIR_LABEL) is_cold[op[1].offset] = true;
    for (p->op = first; p->op < end; p->op++) {
        const flow_lir_op *op = p->op;
        if (op->code == FLOW_LIR_COLD || op->code == FLOW_LIR_HOT) {
            print(p, op->code == FLOW_LIR_COLD ? "    if (0) {\n" : "    }\n");
            continue;
        }
        bool vector =
            flow_lir_is_vector(type_of(p, op->d)) ||
            flow_lir_is_vector(type_of(p, flow_lir_stored(op) ? flow_lir_stored(op) : op->in[0]));
        print(p, vector ? "    LIR_V(" : "    ");
        print_statement(p, is_cold);
        print(p, vector ? ")\n" : "\n");
    }
}

void flow_write_lir_function(const flow_lir *f, const char *name, flow_buffer *text) {
    printer p = {f, NULL, text};
    size_t flag_count = (size_t)f->regs.count + f->labels + 1;
    bool *flags = flow_allocate(&text->allocator, flag_count, sizeof *flags);
    text->failed |= !flags || f->failed;
    if (!text->failed) {
        flow_buffer_print(text, "static lir_w %s(", name);
        for (uint32_t i = 0; i < f->arguments; i++)
            flow_buffer_print(text, "%slir_w a%u", i ? ", " : "", i);
        flow_buffer_print(text, ") {\n");
        print_declarations(&p, flags);
        print_body(&p, flags + f->regs.count);
        flow_buffer_print(text, "}\n");
    }
    flow_release(&text->allocator, flags, flag_count, sizeof *flags);
}
