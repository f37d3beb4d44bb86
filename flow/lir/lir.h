/* The low-level IR: what the linker makes and the back ends take. It knows addresses, branches and
 * calls, and nothing of graphs or scenes.
 *
 * A function is a list of instructions over any number of typed registers. A register may be
 * written more than once. Branches go forward, but for the one that closes a loop; loops nest; and
 * a register that carries a value round a loop is first written before it. */
#ifndef FLOW_LIR_LIR_H
#define FLOW_LIR_LIR_H

#include "base/memory.h"

/* An Int has 32 bits, and reads as a Word with zeros above; a bool is an Int of 0 or 1. A pointer
 * is a Word. The last four are vectors of FLOW_LIR_LANES each, and a mask's lanes are all ones or
 * zeros. */
typedef enum flow_lir_type {
    FLOW_LIR_INT,
    FLOW_LIR_WORD,
    FLOW_LIR_NUMBER,
    FLOW_LIR_INTS,
    FLOW_LIR_WORDS,
    FLOW_LIR_NUMBERS,
    FLOW_LIR_MASK
} flow_lir_type;

enum { FLOW_LIR_LANES = 4, FLOW_LIR_MOST_ARGUMENTS = 5 };

/* 0 is none. */
typedef uint32_t flow_reg;
typedef uint32_t flow_label;

typedef enum flow_lir_source {
    FLOW_LIR_VARIABLE,
    FLOW_LIR_CONSTANT, /* `bits`, in every lane of a vector */
    FLOW_LIR_IMPORT,   /* an address that differs from run to run: imports[bits] */
    FLOW_LIR_FRAME     /* the address of byte `bits` of the function's own memory */
} flow_lir_source;

typedef struct flow_lir_reg {
    uint64_t bits;
    uint8_t type, source;
} flow_lir_reg;

/* clang-format off */
/* X(CODE, whether it only writes d). a, b, c and e are in[0] to in[3], and [address] is
 * a + b * scale + offset, where b may be none.
 *
 *   ARGUMENT     d = argument number `offset`; these come first
 *   VECTORS      d = whether the back end has vectors. If not, their instructions are never reached
 *   MOVE         d = a. Between an Int and a Word it widens or cuts; between a Word and a Number,
 *                or two vectors, it keeps the bits; from a scalar to a vector it fills every lane
 *   ADD to SAR   d = a op b. Ints wrap, MIN and MAX are signed, and shifts are by constants. On
 *                Numbers, MIN is a < b ? a : b, MAX is a > b ? a : b, and the logic is on bits.
 *                An Int may be multiplied by a Word, which gives a Word
 *   AND_NOT      d = ~a & b
 *   LOWEST       d = the place of a's lowest set bit
 *   CONVERT      d = a's value: a signed integer as a Number, or a Number cut toward zero
 *   COMPARE      d = a `condition` b, as an Int, or for vectors a mask
 *   SELECT       d = a `condition` b ? c : e. For vectors, d = mask a ? c : e
 *   LOAD, STORE  `size` bytes at [address], or that many for each lane; d is loaded, and c stored
 *   INCREASE     adds the constant c, which fits in 32 bits, to the Int or Word at [address]
 *   LANE         d = lane `offset` of a
 *   PACK         d = the vector of a, b, c and e
 *   GATHER       d = the vector of the 8 bytes at `offset` from each of a, b, c and e
 *   SCATTER      stores the lanes of in[4] likewise, in order. Two in a row from the same four
 *                registers share no byte, so that they can be joined
 *   BRANCH       to label `offset` if a `condition` b; for a mask, FLOW_LIR_ANY asks of a alone
 *   COLD, HOT    enclose what seldom runs; branches alone lead in, and it ends in a JUMP or RETURN
 *   CALL         d = a(in[1] ...), with Ints and Words. With `size` 1 it returns a C bool */
#define FLOW_LIR_CODES(X) \
    X(ARGUMENT, 1) X(VECTORS, 1) X(MOVE, 1) X(ADD, 1) X(SUB, 1) X(MUL, 1) X(DIV, 1) X(MIN, 1) X(MAX, 1) X(AND, 1) \
    X(OR, 1) X(XOR, 1) X(AND_NOT, 1) X(SHL, 1) X(SHR, 1) X(SAR, 1) X(SQRT, 1) X(FLOOR, 1) X(CEIL, 1) \
    X(LOWEST, 1) X(CONVERT, 1) X(COMPARE, 1) X(SELECT, 1) X(ADDRESS, 1) X(LOAD, 1) X(LANE, 1) \
    X(PACK, 1) X(GATHER, 1) X(STORE, 0) X(SCATTER, 0) X(INCREASE, 0) X(PREFETCH, 0) X(LABEL, 0) X(JUMP, 0) \
    X(BRANCH, 0) X(COLD, 0) X(HOT, 0) X(CALL, 0) X(RETURN, 0)
/* clang-format on */

typedef enum flow_lir_code {
#define FLOW_LIR_ENUM(code, pure) FLOW_LIR_##code,
    FLOW_LIR_CODES(FLOW_LIR_ENUM)
#undef FLOW_LIR_ENUM
} flow_lir_code;

/* LESS and AT_MOST are signed, BELOW and WITHIN are the same unsigned, and ANY is a & b != 0. With
 * a NaN none of them holds. FLOW_LIR_NOT may be added to any. */
typedef enum flow_lir_condition {
    FLOW_LIR_EQUAL,
    FLOW_LIR_LESS,
    FLOW_LIR_AT_MOST,
    FLOW_LIR_BELOW,
    FLOW_LIR_WITHIN,
    FLOW_LIR_ANY,
    FLOW_LIR_NOT = 8,
    FLOW_LIR_UNEQUAL = FLOW_LIR_EQUAL | FLOW_LIR_NOT,
    FLOW_LIR_NONE = FLOW_LIR_ANY | FLOW_LIR_NOT
} flow_lir_condition;

typedef struct flow_lir_op {
    uint8_t code, condition, size, scale;
    flow_reg d, in[1 + FLOW_LIR_MOST_ARGUMENTS];
    int32_t offset;
} flow_lir_op;

typedef struct flow_address {
    flow_reg base, index;
    uint8_t scale; /* 1, 2, 4 or 8 */
    int32_t offset;
} flow_address;

/* A condition with its operands. */
typedef struct flow_lir_test {
    flow_reg a;
    unsigned condition;
    flow_reg b;
#if defined(__TINYC__)
    uint32_t padding; /* tcc writes whole words to a small struct that is returned */
#endif
} flow_lir_test;

/* One function. Set `allocator` and zero the rest. After a failure it ignores what is added, so
 * check `failed` once, at the end. */
typedef struct flow_lir {
    flow_allocator allocator;
    FLOW_ARRAY(flow_lir_op) ops;
    FLOW_ARRAY(flow_lir_reg) regs;
    FLOW_ARRAY(uintptr_t) imports;
    flow_reg recent[64]; /* constants and imports by a hash, so that most stand once */
    uint32_t labels;     /* they count from 1 */
    uint32_t frame_size;
    uint32_t arguments;
    uint32_t imports_argument; /* through which generated C is given `imports` */
    bool failed;
} flow_lir;

/* Empties it for the next function, and keeps its memory. */
void flow_lir_begin(flow_lir *f, uint32_t arguments, uint32_t imports_argument);
void flow_lir_free(flow_lir *f);

flow_reg flow_lir_variable(flow_lir *f, flow_lir_type type);
flow_reg flow_lir_constant(flow_lir *f, flow_lir_type type, uint64_t bits);
flow_reg flow_lir_import(flow_lir *f, uintptr_t address);
/* The address of that many more bytes of the function's own memory, aligned to 8. */
flow_reg flow_lir_frame(flow_lir *f, uint32_t size);
static inline flow_label flow_lir_label(flow_lir *f) { return ++f->labels; }
void flow_lir_add(flow_lir *f, flow_lir_op op);
/* Adds the instruction with a new register of that type as its d, and returns it. */
flow_reg flow_lir_define(flow_lir *f, flow_lir_type type, flow_lir_op op);

/* Removes instructions whose results nobody reads, and moves that the instruction before can
 * spare. */
void flow_lir_prune(flow_lir *f);
/* The same for equal functions, whatever their imports' addresses. */
uint64_t flow_lir_hash(const flow_lir *f);

static inline flow_lir_type flow_lir_type_of(const flow_lir *f, flow_reg reg) {
    return reg < f->regs.count ? (flow_lir_type)f->regs.items[reg].type : FLOW_LIR_INT;
}
static inline bool flow_lir_is_constant(const flow_lir *f, flow_reg reg) {
    return reg < f->regs.count && f->regs.items[reg].source == FLOW_LIR_CONSTANT;
}
/* The register that the instruction stores, or 0. */
static inline flow_reg flow_lir_stored(const flow_lir_op *op) {
    return op->code == FLOW_LIR_STORE ? op->in[2] : op->code == FLOW_LIR_SCATTER ? op->in[4] : 0;
}
static inline bool flow_lir_is_vector(flow_lir_type type) { return type >= FLOW_LIR_INTS; }

#endif
