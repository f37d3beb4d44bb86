/* A function's frame, calls and branches, and the order of its blocks. */
#include "codegen/x64/x64.h"

#include "base/attributes.h"
#include "codegen/x64/emitter.h"

#include <string.h>

#define BIT(number) ((uint64_t)1 << (number))
#define USABLE                                                                                     \
    (((uint64_t)0xFFFF << FLOW_FIRST_FLOAT | 0xFFFF) &                                             \
     ~(BIT(X64_RSP) | BIT(X64_SCRATCH) | BIT(X64_SPARE) |                                          \
       BIT(FLOW_FIRST_FLOAT + X64_FLOAT_SCRATCH) | BIT(FLOW_FIRST_FLOAT + X64_FLOAT_SPARE)))
#define PRESERVED                                                                                  \
    (BIT(X64_RBX) | BIT(X64_RBP) | BIT(X64_R12) | BIT(X64_R13) | BIT(X64_R14) | BIT(X64_R15))

static const flow_register_file conventions[] = {
    [FLOW_SYSTEM_V] = {USABLE, PRESERVED, {X64_RDI, X64_RSI, X64_RDX, X64_RCX, X64_R8}},
    [FLOW_WINDOWS] = {USABLE,
                      PRESERVED | BIT(X64_RSI) | BIT(X64_RDI) |
                          (uint64_t)0xFFC0 << FLOW_FIRST_FLOAT,
                      {X64_RCX, X64_RDX, X64_R8, X64_R9, FLOW_SPILLED}}};

/* On Windows the fifth argument lies above room for the first four. */
enum {
    SHADOW = 32,
    VECTOR = 8 * FLOW_LIR_LANES,
    MOST_BYTES = 1024 /* for one instruction of the IR */
};

/* `saved` counts the bytes that short jumps spare. */
typedef struct branch {
    uint32_t start, end, saved;
    flow_label label;
    unsigned condition;
} branch;

typedef struct placed_label {
    uint32_t at, branches; /* that come before it */
} placed_label;

typedef struct function {
    x64_emitter e;
    const flow_register_file *file;
    flow_machine_code *out;
    placed_label *labels; /* [label] */
    branch *branches;     /* in the order of the code, from 1 */
    uint32_t branch_count;
    uint32_t *constant_uses; /* where their displacements are, up to e.code.noted */
    uint64_t pushed;         /* the caller's registers that it uses */
    int32_t saves[FLOW_SPILLED], callers_at, frame_size;
    bool realigns; /* the stack is aligned for vectors, and the frame's last word has the old rsp */
} function;

static bool make_room(function *fn, size_t bytes) {
    x64_code *code = &fn->e.code;
    fn->out->count = (uint32_t)(code->at - code->start);
    if (!flow_reserve(&fn->e.f->allocator, fn->out, bytes)) return false;
    *code = (x64_code){fn->out->items, fn->out->items + fn->out->count, code->noted};
    return true;
}

static uint32_t position(const function *fn) {
    return (uint32_t)(fn->e.code.at - fn->e.code.start);
}

static void align(function *fn, uint32_t alignment) {
    enum { TRAP = 0xCC };
    while (position(fn) % alignment) *fn->e.code.at++ = TRAP;
}

/* ---- The frame ------------------------------------------------------------------------------ */

static uint64_t saved_around(const function *fn, uint32_t call) {
    return (fn->e.allocation.live[call] & ~fn->file->preserved) | fn->e.allocation.wide[call];
}

static uint32_t count_bits(uint64_t bits) {
    uint32_t count = 0;
    for (; bits; bits &= bits - 1) count++;
    return count;
}

static void lay_out_frame(function *fn) {
    const flow_allocation *allocation = &fn->e.allocation;
    uint64_t saved = 0;
    for (uint32_t i = 0; allocation->calls && i < fn->e.f->ops.count; i++)
        saved |= saved_around(fn, i);
    fn->e.own_at = allocation->calls && fn->file->arguments[4] == FLOW_SPILLED ? SHADOW + 8 : 0;
    fn->e.spills_at = fn->e.own_at + (int32_t)fn->e.f->frame_size;
    fn->realigns = allocation->vectors && allocation->spill_size;
    if (fn->realigns) fn->e.spills_at += -fn->e.spills_at & (VECTOR - 1);
    int32_t size = fn->e.spills_at + (int32_t)allocation->spill_size;
    for (; saved; saved &= saved - 1) {
        fn->saves[flow_lowest_bit(saved)] = size;
        size += flow_lowest_bit(saved) >= FLOW_FIRST_FLOAT && allocation->vectors ? VECTOR : 8;
    }
    fn->pushed = allocation->used & fn->file->preserved;
    fn->callers_at = size;
    size += 16 * (int32_t)count_bits(fn->pushed >> FLOW_FIRST_FLOAT);
    /* At a call the stack is aligned to 16, and the return address has taken 8. */
    if (fn->realigns ||
        (allocation->calls && (size / 8 + (int32_t)count_bits((uint32_t)fn->pushed)) % 2 == 0))
        size += 8;
    fn->frame_size = size;
}

static void move_callers_floats(function *fn, uint32_t opcode) {
    int32_t at = fn->callers_at;
    for (uint64_t left = fn->pushed >> FLOW_FIRST_FLOAT; left; left &= left - 1, at += 16)
        flow_x64_vex(&fn->e.code, opcode, flow_lowest_bit(left), 0, x64_memory(X64_RSP, at), 0);
}

static void move_stack(function *fn, unsigned digit) {
    if (fn->frame_size)
        flow_x64_legacy(&fn->e.code, (fn->frame_size < 128 ? X64_ALU_IMM8 : X64_ALU_IMM) | X64_W,
                        digit, x64_reg(X64_RSP), fn->frame_size);
}

static x64_operand old_stack(const function *fn) { return x64_memory(X64_RSP, fn->frame_size - 8); }

static void open_frame(function *fn) {
    x64_code *code = &fn->e.code;
    if (fn->realigns) flow_x64_legacy(code, X64_MOV_RM | X64_W, X64_SCRATCH, x64_reg(X64_RSP), 0);
    move_stack(fn, X64_DIGIT_SUB);
    if (!fn->realigns) return;
    flow_x64_legacy(code, X64_ALU_IMM8 | X64_W, X64_DIGIT_AND, x64_reg(X64_RSP), -VECTOR);
    flow_x64_legacy(code, X64_MOV_MR | X64_W, X64_SCRATCH, old_stack(fn), 0);
}

/* Copies from[r] to each register r for which that is not X64_NONE, as if all at once. */
static void shuffle(function *fn, uint8_t from[X64_NONE], uint32_t narrow) {
    for (;;) {
        uint32_t pending = 0, needed = 0;
        for (unsigned r = 0; r < X64_NONE; r++) {
            if (from[r] == X64_NONE) continue;
            pending |= 1U << r;
            if (from[r] != r) needed |= 1U << from[r];
        }
        if (!pending) return;
        bool cycle = !(pending & ~needed);
        unsigned to = flow_lowest_bit(cycle ? pending : pending & ~needed);
        if (cycle) flow_x64_legacy(&fn->e.code, X64_MOV_RM | X64_W, X64_SCRATCH, x64_reg(to), 0);
        for (unsigned r = 0; cycle && r < X64_NONE; r++)
            if (from[r] == to) from[r] = X64_SCRATCH;
        if (from[to] != to || narrow >> to & 1)
            flow_x64_legacy(&fn->e.code, X64_MOV_RM | (narrow >> to & 1 ? 0 : X64_W), to,
                            x64_reg(from[to]), 0);
        from[to] = X64_NONE;
    }
}

/* A caller need not clear the upper half of an Int. */
static void enter(function *fn) {
    x64_emitter *e = &fn->e;
    for (uint64_t left = (uint32_t)fn->pushed; left; left &= left - 1)
        flow_x64_push(&e->code, flow_lowest_bit(left));
    open_frame(fn);
    move_callers_floats(fn, X64_VSTORE);
    uint8_t from[X64_NONE];
    memset(from, X64_NONE, sizeof from);
    uint32_t narrow = 0;
    const flow_lir_op *on_stack = NULL;
    for (const flow_lir_op *op = e->f->ops.items; op->code == FLOW_LIR_ARGUMENT; op++) {
        unsigned arrives = fn->file->arguments[op->offset], to = x64_place(e, op->d);
        bool is_int = x64_type(e, op->d) == FLOW_LIR_INT;
        if (arrives == FLOW_SPILLED) {
            on_stack = op;
        } else if (to == X64_NONE) {
            if (is_int) flow_x64_legacy(&e->code, X64_MOV_RM, arrives, x64_reg(arrives), 0);
            flow_x64_keep(e, op->d, arrives);
        } else {
            from[to] = (uint8_t)arrives;
            narrow |= (uint32_t)is_int << to;
        }
    }
    shuffle(fn, from, narrow);
    if (!on_stack) return;
    unsigned to = x64_target(e, on_stack->d, X64_SCRATCH);
    int32_t offset = 8 * (int32_t)count_bits((uint32_t)fn->pushed) + 8 + SHADOW;
    if (fn->realigns) flow_x64_legacy(&e->code, X64_MOV_RM | X64_W, to, old_stack(fn), 0);
    flow_x64_legacy(
        &e->code, X64_MOV_RM | (x64_type(e, on_stack->d) == FLOW_LIR_INT ? 0 : X64_W), to,
        fn->realigns ? x64_memory(to, offset) : x64_memory(X64_RSP, fn->frame_size + offset), 0);
    flow_x64_keep(e, on_stack->d, to);
}

static void leave(function *fn, flow_reg result) {
    if (result) flow_x64_load(&fn->e, X64_RAX, result);
    if (fn->e.allocation.vectors) flow_x64_zero_upper(&fn->e.code);
    move_callers_floats(fn, X64_VLOAD);
    if (fn->realigns)
        flow_x64_legacy(&fn->e.code, X64_MOV_RM | X64_W, X64_RSP, old_stack(fn), 0);
    else
        move_stack(fn, X64_DIGIT_ADD);
    for (unsigned r = X64_NONE; r--;)
        if (fn->pushed >> r & 1) flow_x64_pop(&fn->e.code, r);
    flow_x64_return(&fn->e.code);
}

/* ---- Calls ---------------------------------------------------------------------------------- */

static void move_saved(function *fn, uint32_t call, bool restores) {
    for (uint64_t left = saved_around(fn, call); left; left &= left - 1) {
        unsigned place = flow_lowest_bit(left);
        x64_operand slot = x64_memory(X64_RSP, fn->saves[place]);
        uint32_t count = fn->e.allocation.wide[call] >> place & 1 ? X64_L : X64_F2;
        if (place < FLOW_FIRST_FLOAT)
            flow_x64_legacy(&fn->e.code, (restores ? X64_MOV_RM : X64_MOV_MR) | X64_W, place, slot,
                            0);
        else
            flow_x64_vex(&fn->e.code, (restores ? X64_VLOAD : X64_VSTORE) | count,
                         place - FLOW_FIRST_FLOAT, 0, slot, 0);
    }
}

static void call(function *fn, const flow_lir_op *op) {
    x64_emitter *e = &fn->e;
    const flow_reg *arguments = op->in + 1;
    uint32_t at = (uint32_t)(op - e->f->ops.items);
    uint8_t from[X64_NONE];
    memset(from, X64_NONE, sizeof from);
    move_saved(fn, at, false);
    unsigned target = x64_place(e, op->in[0]);
    if (target == X64_NONE || memchr(fn->file->arguments, (int)target, FLOW_LIR_MOST_ARGUMENTS))
        flow_x64_load(e, target = X64_SPARE, op->in[0]);
    for (size_t i = 0; i < FLOW_LIR_MOST_ARGUMENTS && arguments[i]; i++) {
        if (fn->file->arguments[i] != FLOW_SPILLED) {
            from[fn->file->arguments[i]] = (uint8_t)x64_place(e, arguments[i]);
            continue;
        }
        flow_x64_load(e, X64_SCRATCH, arguments[i]);
        flow_x64_legacy(&e->code, X64_MOV_MR | X64_W, X64_SCRATCH, x64_memory(X64_RSP, SHADOW), 0);
    }
    shuffle(fn, from, 0);
    for (size_t i = 0; i < FLOW_LIR_MOST_ARGUMENTS && arguments[i]; i++)
        if (fn->file->arguments[i] != FLOW_SPILLED && x64_place(e, arguments[i]) == X64_NONE)
            flow_x64_load(e, fn->file->arguments[i], arguments[i]);
    if (e->allocation.vectors) flow_x64_zero_upper(&e->code);
    flow_x64_legacy(&e->code, X64_INDIRECT, X64_DIGIT_CALL, x64_reg(target), 0);
    if (op->d) {
        unsigned to = x64_target(e, op->d, X64_RAX);
        uint32_t opcode = op->size == 1                        ? X64_MOVZX8
                          : x64_type(e, op->d) == FLOW_LIR_INT ? X64_MOV_RM
                                                               : X64_MOV_RM | X64_W;
        flow_x64_legacy(&e->code, opcode, to, x64_reg(X64_RAX), 0);
        flow_x64_keep(e, op->d, to);
    }
    move_saved(fn, at, true);
    flow_x64_load_held(e);
}

/* ---- Blocks --------------------------------------------------------------------------------- */

static void jump(function *fn, const flow_lir_op *op, unsigned condition) {
    uint32_t start = position(fn);
    flow_x64_jump(&fn->e.code, condition, false);
    fn->branches[++fn->branch_count] =
        (branch){start, position(fn), 0, (flow_label)op->offset, condition};
}

/* Whether a JUMP's label comes next, once cold blocks are taken out. */
static bool falls_through(const flow_lir *f, const flow_lir_op *op) {
    uint32_t cold = 0;
    for (const flow_lir_op *next = op + 1; next < f->ops.items + f->ops.count; next++) {
        if (next->code == FLOW_LIR_COLD || (cold && next->code == FLOW_LIR_HOT))
            cold += next->code == FLOW_LIR_COLD ? 1 : UINT32_MAX;
        else if (!cold && (next->code != FLOW_LIR_LABEL || next->offset == op->offset))
            return next->code == FLOW_LIR_LABEL;
    }
    return false;
}

/* Whether only the next instruction reads what is loaded, and can read it from memory. */
static bool folds(const x64_emitter *e, const flow_lir_op *load) {
    const flow_lir_home *home = &e->allocation.homes[load->d];
    const flow_lir_op *next = load + 1;
    uint32_t at = (uint32_t)(next - e->f->ops.items);
    flow_lir_type type = x64_type(e, load->d);
    flow_reg a = next->in[0], b = next->in[1];
    if (home->first != at || home->last != at + 1 || a == b || next->d == load->d ||
        load->size != (type == FLOW_LIR_INT ? 4 : 8) ||
        (load->in[1] && x64_place(e, load->in[1]) == X64_NONE))
        return false;
    if (next->code == FLOW_LIR_MOVE)
        return load->size == 8 && flow_lir_is_vector(x64_type(e, next->d));
    if (type >= FLOW_LIR_NUMBER) return next->code >= FLOW_LIR_ADD && next->code <= FLOW_LIR_MAX;
    if (x64_place(e, a == load->d ? b : a) == X64_NONE) return false;
    if (next->code == FLOW_LIR_BRANCH) return true;
    /* The result's register is written first, so the address must not need it. */
    unsigned to = x64_place(e, next->d);
    return b == load->d && next->code >= FLOW_LIR_ADD && next->code <= FLOW_LIR_XOR &&
           next->code != FLOW_LIR_MIN && next->code != FLOW_LIR_MAX && to != X64_NONE &&
           (to == x64_place(e, a) ||
            (to != x64_place(e, load->in[0]) && to != x64_place(e, load->in[1])));
}

static void emit(function *fn, const flow_lir_op *op) {
    x64_emitter *e = &fn->e;
    if (e->folded && op[-1].d != e->folded) e->folded = 0;
    switch (op->code) {
    case FLOW_LIR_LOAD:
        if (!folds(e, op)) break;
        e->folded_at = flow_x64_address(e, op);
        e->folded = op->d;
        return;
    case FLOW_LIR_ARGUMENT: return;
    case FLOW_LIR_LABEL:
        fn->labels[op->offset] = (placed_label){position(fn), fn->branch_count};
        return;
    case FLOW_LIR_JUMP:
        if (!falls_through(e->f, op)) jump(fn, op, X64_ALWAYS);
        return;
    case FLOW_LIR_BRANCH: jump(fn, op, flow_x64_compare(e, op)); return;
    case FLOW_LIR_CALL: call(fn, op); return;
    case FLOW_LIR_RETURN: leave(fn, op->in[0]); return;
    default: break;
    }
    bool tests = op->code == FLOW_LIR_COMPARE || op->code == FLOW_LIR_SELECT;
    flow_reg other = flow_lir_stored(op) ? flow_lir_stored(op) : tests ? 0 : op->in[0];
    if (x64_type(e, op->d) >= FLOW_LIR_NUMBER || x64_type(e, other) >= FLOW_LIR_NUMBER)
        flow_x64_float(e, op);
    else
        flow_x64_integer(e, op, tests ? flow_x64_compare(e, op) : 0);
}

/* First the hot instructions, then the cold blocks, then those within them. */
static bool emit_all(function *fn) {
    const flow_lir *f = fn->e.f;
    enter(fn);
    flow_x64_load_held(&fn->e);
    for (uint32_t level = 0, deepest = 0; level <= deepest; level++) {
        uint32_t cold = 0;
        for (const flow_lir_op *op = f->ops.items; op < f->ops.items + f->ops.count; op++) {
            if (op->code == FLOW_LIR_COLD || op->code == FLOW_LIR_HOT) {
                cold += op->code == FLOW_LIR_COLD ? 1 : UINT32_MAX;
                if (deepest < cold) deepest = cold;
            } else if (cold == level) {
                if (fn->out->capacity - position(fn) < MOST_BYTES && !make_room(fn, MOST_BYTES))
                    return false;
                emit(fn, op);
            }
        }
    }
    return true;
}

/* Moves the code from `first` up to `end` back by `saved` bytes, and so nearer to its constants.
 * Returns the first use of one that lies past it. */
static const uint32_t *move_back(function *fn, uint32_t first, uint32_t end, uint32_t saved,
                                 const uint32_t *use) {
    uint8_t *code = fn->e.code.start;
    for (; use < fn->e.code.noted && *use < end; use++) {
        uint32_t displacement;
        memcpy(&displacement, code + *use, sizeof displacement);
        displacement += saved;
        memcpy(code + *use, &displacement, sizeof displacement);
    }
    memmove(code + first - saved, code + first, end - first);
    return use;
}

/* The code was written with long jumps. Those that were near become short, and no distance grows.
 */
static void shorten_jumps(function *fn) {
    enum { SHORT = 2 };
    branch *first = fn->branches + 1, *end = first + fn->branch_count;
    for (branch *at = first; at < end; at++) {
        int64_t distance = (int64_t)fn->labels[at->label].at - at->end;
        bool is_near = distance >= INT8_MIN && distance <= INT8_MAX;
        at->saved = at[-1].saved + (is_near ? at->end - at->start - SHORT : 0);
    }
    uint8_t *code = fn->e.code.start;
    const uint32_t *use = fn->constant_uses;
    for (const branch *at = first; at < end; at++) {
        use = move_back(fn, at == first ? at->start : at[-1].end, at->start, at[-1].saved, use);
        uint8_t bytes[X64_LONGEST];
        x64_code made = {.start = bytes, .at = bytes};
        bool is_short = at->saved > at[-1].saved;
        flow_x64_jump(&made, at->condition, is_short);
        memcpy(code + at->start - at[-1].saved, bytes, (size_t)(made.at - bytes));
        placed_label target = fn->labels[at->label];
        flow_x64_aim(code + at->end - at->saved,
                     code + target.at - fn->branches[target.branches].saved, is_short);
    }
    if (first < end) move_back(fn, end[-1].end, position(fn), end[-1].saved, use);
    fn->e.code.at -= end[-1].saved;
}

/* Vectors come first, so that each is aligned. */
static bool write_constants(function *fn) {
    const flow_lir *f = fn->e.f;
    for (int vectors = 1; vectors >= 0; vectors--) {
        for (uint32_t reg = 1; reg < f->regs.count; reg++) {
            const flow_lir_reg *about = &f->regs.items[reg];
            if (about->source != FLOW_LIR_CONSTANT || about->type < FLOW_LIR_NUMBER ||
                flow_lir_is_vector((flow_lir_type)about->type) != vectors)
                continue;
            if (!make_room(fn, 64 + 8)) return false;
            align(fn, vectors ? 32 : 8);
            fn->e.pool[reg] = (int32_t)position(fn);
            for (int lane = 0; lane < (vectors ? FLOW_LIR_LANES : 1); lane++, fn->e.code.at += 8)
                memcpy(fn->e.code.at, &about->bits, 8);
        }
    }
    return make_room(fn, MOST_BYTES);
}

static flow_status compile(function *fn, flow_arena *arena, uint32_t *entry) {
    const flow_lir *f = fn->e.f;
    fn->e.pool = flow_arena_take(arena, f->regs.count, sizeof *fn->e.pool);
    fn->labels = flow_arena_take(arena, f->labels + 1, sizeof *fn->labels);
    uint32_t branches = 0;
    for (const flow_lir_op *op = f->ops.items; op < f->ops.items + f->ops.count; op++)
        branches += op->code == FLOW_LIR_JUMP || op->code == FLOW_LIR_BRANCH;
    fn->branches = flow_arena_take(arena, branches + 1, sizeof *fn->branches);
    if (!fn->e.pool || !fn->labels || !fn->branches ||
        !flow_allocate_registers(f, fn->file, arena, &fn->e.allocation))
        return FLOW_ERROR_MEMORY;
    /* An instruction reads each of up to four numbers once, and a call loads what is held. */
    fn->e.code.noted = fn->constant_uses = flow_arena_take(
        arena, (f->ops.count + (size_t)1) * (4 + fn->e.allocation.held_count), sizeof(uint32_t));
    if (!fn->constant_uses) return FLOW_ERROR_MEMORY;
    lay_out_frame(fn);
    if (fn->frame_size > FLOW_LARGEST_FRAME) return FLOW_ERROR_LIMIT;
    if (!write_constants(fn)) return FLOW_ERROR_MEMORY;
    align(fn, 16);
    *entry = position(fn);
    if (!emit_all(fn)) return FLOW_ERROR_MEMORY;
    shorten_jumps(fn);
    /* The slack lets the last Number be read as 16 bytes, and the encoder write ahead. */
    return make_room(fn, X64_LONGEST) ? FLOW_OK : FLOW_ERROR_MEMORY;
}

flow_status flow_x64_compile(const flow_lir *f, flow_convention convention, flow_machine_code *code,
                             uint32_t *entry) {
    if (f->failed || !flow_reserve(&f->allocator, code, MOST_BYTES)) return FLOW_ERROR_MEMORY;
    flow_arena arena = {.allocator = f->allocator};
    uint32_t start = code->count;
    function fn = {.e = {.code = {code->items, code->items + start, NULL}, .f = f},
                   .file = &conventions[convention],
                   .out = code};
    flow_status status = compile(&fn, &arena, entry);
    if (status != FLOW_OK) code->count = start;
    flow_arena_free(&arena);
    return status;
}
