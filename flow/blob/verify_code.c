/* The verifier's last stage: the routines, and what they are started with.
 *
 * Jumps go forward, loops are counted and a GOSUB goes to a higher number, so all code ends. Taking
 * the routines from last to first, each callee is summed up before its callers. */
#include "base/attributes.h"
#include "blob/verifier.h"

/* The most that a routine needs, with all that it calls. */
typedef struct summary {
    uint32_t work, calls, loops, lists, uses;
} summary;

/* An open branch or loop. The routine itself is the outermost. */
typedef struct block {
    uint32_t start, end; /* the IF, ELSE, REPEAT or EACH, and where it leads */
    uint32_t lists;      /* open on entry; the block must leave them as they are */
    uint8_t closer;      /* the ELSE or NEXT that must stand at its end, or 0 */
    uint8_t loop;        /* the depth of the innermost loop, or 0 */
    bool may_keep;
    /* The longest path to its first instruction, for an IF; through the first branch, for an ELSE.
     */
    uint64_t work;
} block;

typedef struct walk {
    flow_verifier *verifier;
    const flow_blob *blob;
    summary *summaries;
    uint32_t code_end, registers_end; /* what the later routines have left */
    const flow_instruction **others;  /* see check_straight() */

    uint32_t routine;
    flow_variant variant;
    const flow_blob_body *body;
    const flow_instruction *code;
    const uint8_t *kinds;
    uint32_t loops, lists;
    int64_t extra_work; /* the longest path to instruction i has i + extra_work instructions */
    block *open;        /* the innermost */
    block blocks[FLOW_MAX_NESTING + 1];
} walk;

static const char bad_register[] = "a register is out of range or of the wrong kind";
static const char bad_cell[] = "a cell is out of range or of the wrong kind";
static const char bad_result[] = "it writes an argument or a constant";

static bool require(walk *w, bool holds, const char *fault) {
    return flow_require(w->verifier, holds, fault);
}

static void raise_to(uint32_t *most, uint32_t value) {
    if (*most < value) *most = value;
}

static bool reads(walk *w, uint32_t reg, flow_machine_type kind) {
    return require(w, reg < w->body->registers.count && w->kinds[reg] == kind, bad_register);
}

static bool writes(walk *w, uint32_t reg, flow_machine_type kind) {
    return reads(w, reg, kind) &&
           require(w, reg >= w->body->arguments + w->body->constants, bad_result);
}

/* What most instructions are checked against, in a form that stays in the processor's registers. */
typedef struct operands {
    const uint8_t *kinds;
    flow_cell_facts *cells;
    uint32_t count, first_temporary, cell_count;
} operands;

/* No branch here depends on which operation it is. */
static inline bool operation_fits(operands o, const flow_instruction *at) {
#define PACK(d, a, b, c) ((d) + 8U * ((a) + 8U * ((b) + 8U * (c))))
#define ROW(code, function, D, A, B, C, cost)                                                      \
    {PACK(FLOW_KIND_##D, FLOW_KIND_##A, FLOW_KIND_##B, FLOW_KIND_##C),                             \
     PACK(7, 7, 0 FLOW_IF_##B(+7), 0 FLOW_IF_##C(+7))},
    static const struct { uint32_t kinds, mask; } rows[] = {FLOW_OPERATIONS(ROW)};
    if (at->d >= o.count || at->a >= o.count || at->b >= o.count || at->c >= o.count) return false;
    uint32_t kinds = PACK(o.kinds[at->d], o.kinds[at->a], o.kinds[at->b], o.kinds[at->c]);
#undef ROW
#undef PACK
    return (kinds & rows[at->code].mask) == rows[at->code].kinds;
}

static inline bool is_cell(operands o, uint32_t cell, uint32_t kind) {
    return cell < o.cell_count && o.cells[cell].kind == kind;
}

static inline bool is_register(operands o, uint32_t reg, uint32_t kind) {
    return reg < o.count && o.kinds[reg] == kind;
}

FLOW_COLD static const flow_instruction *refuse(walk *w, const flow_instruction *at,
                                                const char *fault) {
    w->verifier->fault = fault;
    return at;
}

/* Checks each operation, load and store, which need no notion of blocks. Lists the others, and the
 * final RETURN. Returns the faulty instruction, or NULL. */
FLOW_NOINLINE static const flow_instruction *check_straight(walk *w) {
    const flow_blob_body *body = w->body;
    const operands o = {w->kinds, w->verifier->cells, body->registers.count,
                        body->arguments + body->constants, w->blob->cell_count};
    const flow_instruction *at = w->code, **other = w->others;
    uint8_t uses = 0;
    for (;; at++) {
        if (at->code < FLOW_OPERATION_COUNT) {
            if (!operation_fits(o, at)) return refuse(w, at, bad_register);
            if (at->d < o.first_temporary) return refuse(w, at, bad_result);
        } else if (at->code > FLOW_OP_STORE_W) {
            *other++ = at;
            if (at->code == FLOW_OP_RETURN) break;
        } else if (at->code <= FLOW_OP_LOAD_W) {
            uint32_t kind = FLOW_KIND_B + (at->code - FLOW_OP_LOAD_B);
            if (!is_cell(o, at->a, kind)) return refuse(w, at, bad_cell);
            if (!is_register(o, at->d, kind)) return refuse(w, at, bad_register);
            if (at->d < o.first_temporary) return refuse(w, at, bad_result);
            uses |= o.cells[at->a].load_uses;
        } else {
            uint32_t kind = FLOW_KIND_B + (at->code - FLOW_OP_STORE_B);
            if (!is_cell(o, at->d, kind)) return refuse(w, at, bad_cell);
            if (!is_register(o, at->a, kind)) return refuse(w, at, bad_register);
            flow_cell_facts *cell = &o.cells[at->d];
            if (cell->load_uses) return refuse(w, at, "it stores to an effect");
            uses |= cell->store_uses;
            cell->stored = true;
        }
    }
    w->summaries[w->routine].uses |= uses;
    return at == w->code + body->code.count - 1 ? NULL : refuse(w, at, "a RETURN before the end");
}

static bool check_fetch(walk *w, const flow_instruction *at) {
    flow_machine_type kind = FLOW_KIND_B + (at->code - FLOW_OP_FETCH_B);
    return require(w,
                   at->b < w->blob->remote_cell_count && w->verifier->remote_kinds[at->b] == kind,
                   "a remote cell is out of range or of the wrong kind") &&
           reads(w, at->a, FLOW_KIND_W) && writes(w, at->d, kind);
}

static uint64_t work_at(const walk *w, uint32_t index) { return (uint64_t)(index + w->extra_work); }

/* A block's `end` is its `closer`, if it has one, or else the next instruction after it. */
static inline bool open_block(walk *w, uint32_t index, uint8_t closer, uint64_t work) {
    uint32_t distance = w->code[index].d, closed = closer != 0;
    block *outer = w->open;
    if (!require(w, distance > closed && distance <= outer->end - index,
                 "it jumps out of its block") ||
        !require(w, outer < w->blocks + FLOW_MAX_NESTING, "blocks are nested too deeply"))
        return false;
    w->open = outer + 1;
    outer[1] =
        (block){index, index + distance - closed, w->lists, closer, outer->loop, false, work};
    return true;
}

static bool open_branch(walk *w, uint32_t index) {
    return w->code[index].flags & FLOW_HAS_ELSE
               ? open_block(w, index, FLOW_OP_ELSE, work_at(w, index + 1))
               : open_block(w, index, 0, 0);
}

static bool open_loop(walk *w, uint32_t index) {
    if (!open_block(w, index, FLOW_OP_NEXT, 0)) return false;
    w->open->loop = (uint8_t)(w->open - w->blocks);
    w->open->may_keep = w->code[index].code == FLOW_OP_EACH && w->code[index].flags & FLOW_FILTERS;
    raise_to(&w->summaries[w->routine].loops, ++w->loops);
    return true;
}

static block *innermost_loop(walk *w) { return &w->blocks[w->open->loop]; }

static bool lists_balance(walk *w) {
    return require(w, w->lists == w->open->lists, "a block leaves a list open");
}

static bool check_else(walk *w, uint32_t index) {
    if (!require(w, w->open->end == index && w->open->closer == FLOW_OP_ELSE,
                 "an ELSE has no IF") ||
        !lists_balance(w))
        return false;
    uint64_t before = w->open->work, if_true = work_at(w, index + 1);
    w->open--;
    w->extra_work = (int64_t)before - (index + 1);
    return open_block(w, index, 0, if_true);
}

static bool check_next(walk *w, uint32_t index) {
    const block *open = w->open;
    if (!require(w,
                 open->closer == FLOW_OP_NEXT && open->end == index &&
                     w->code[index].d == index - open->start,
                 "a NEXT has no loop") ||
        !lists_balance(w))
        return false;
    w->open--;
    w->loops--;
    return true;
}

/* Closes the branches that end before `index`, and checks that what else ends here is closed. */
static inline bool close_blocks(walk *w, uint32_t index) {
    for (; w->open->end <= index && w->open != w->blocks; w->open--) {
        const block *open = w->open;
        if (open->closer)
            return require(w, w->code[open->end].code == open->closer,
                           open->closer == FLOW_OP_NEXT ? "a loop has no NEXT"
                                                        : "an IF lacks its ELSE");
        if (!lists_balance(w)) return false;
        if (open->work > work_at(w, open->end)) w->extra_work = (int64_t)open->work - open->end;
    }
    return true;
}

/* One KEEP to a loop, so that no more members are kept than have been seen. */
static bool check_keep(walk *w, const flow_instruction *at) {
    block *loop = innermost_loop(w);
    if (!require(w, loop->may_keep && loop->lists == w->lists, "a KEEP has no filter of its own") ||
        !require(w, at->d <= 3 && at->d != 2, "a KEEP sets 0, 1 or 3 values"))
        return false;
    loop->may_keep = false;
    return (at->d < 1 || reads(w, at->a, FLOW_KIND_N)) &&
           (at->d < 3 || (reads(w, at->b, FLOW_KIND_N) && reads(w, at->c, FLOW_KIND_N)));
}

static bool check_service(walk *w, const flow_instruction *at) {
    if (!require(w, at->flags != FLOW_SERVICE_TRACE || w->variant == FLOW_TRACED,
                 "only the traced variant may trace") ||
        !flow_verify_service(w->verifier, w->body, at, &w->summaries[w->routine].uses))
        return false;
    if (at->flags == FLOW_SERVICE_SELECT) {
        raise_to(&w->summaries[w->routine].lists, ++w->lists);
    } else if (at->flags == FLOW_SERVICE_FOLD || at->flags == FLOW_SERVICE_DROP) {
        if (!require(w, w->lists > w->open->lists, "it pops no list of its own block"))
            return false;
        w->lists--;
    }
    return true;
}

static bool check_gosub(walk *w, const flow_instruction *at) {
    bool tail = at->flags & FLOW_TAIL;
    if (!require(w, at->d > w->routine && at->d < w->blob->routines.count,
                 "a GOSUB must go to a later routine") ||
        !require(w, !flow_blob_routines(w->blob)[at->d].bodies[w->variant].arguments,
                 "a GOSUB's routine takes arguments") ||
        !require(w, !tail || (!w->loops && !w->lists), "a tail GOSUB leaves a loop or a list open"))
        return false;
    const summary *callee = &w->summaries[at->d];
    summary *own = &w->summaries[w->routine];
    w->extra_work += callee->work;
    raise_to(&own->calls, callee->calls + !tail);
    raise_to(&own->loops, callee->loops + w->loops);
    raise_to(&own->lists, callee->lists + w->lists);
    own->uses |= callee->uses;
    return true;
}

/* One of those that check_straight() lists. */
static bool check_instruction(walk *w, uint32_t index) {
    const flow_instruction *at = &w->code[index];
    if (at->code <= FLOW_OP_FETCH_W) return check_fetch(w, at);
    switch (at->code) {
    case FLOW_OP_SELF:
    case FLOW_OP_CLOCK: return writes(w, at->d, FLOW_KIND_W);
    case FLOW_OP_RANDOM: return writes(w, at->d, FLOW_KIND_N);
    case FLOW_OP_ALIVE: return reads(w, at->a, FLOW_KIND_W) && writes(w, at->d, FLOW_KIND_B);
    case FLOW_OP_IF: return reads(w, at->a, FLOW_KIND_B) && open_branch(w, index);
    case FLOW_OP_ELSE: return check_else(w, index);
    case FLOW_OP_REPEAT:
        return reads(w, at->a, FLOW_KIND_I) && writes(w, at->b, FLOW_KIND_I) && open_loop(w, index);
    case FLOW_OP_EACH:
        return require(w, w->lists > innermost_loop(w)->lists, "an EACH has no list of its own") &&
               writes(w, at->b, FLOW_KIND_W) && open_loop(w, index);
    case FLOW_OP_NEXT: return check_next(w, index);
    case FLOW_OP_KEEP: return check_keep(w, at);
    case FLOW_OP_STOP:
        return require(w, w->loops, "a STOP is in no loop") && reads(w, at->a, FLOW_KIND_B);
    case FLOW_OP_SERVICE: return check_service(w, at);
    case FLOW_OP_GOSUB: return check_gosub(w, at);
    default: return require(w, false, "unknown instruction");
    }
}

static bool fail_at(walk *w, uint32_t index) {
    w->verifier->table = "instructions";
    w->verifier->item = w->body->code.first + index;
    return false;
}

static bool check_instructions(walk *w) {
    const flow_instruction *faulty = check_straight(w);
    if (faulty) return fail_at(w, (uint32_t)(faulty - w->code));
    uint32_t last = w->body->code.count - 1;
    w->loops = w->lists = 0;
    w->extra_work = 0;
    w->open = w->blocks;
    *w->open = (block){.end = last};
    for (const flow_instruction **other = w->others;; other++) {
        uint32_t index = (uint32_t)(*other - w->code);
        if (!close_blocks(w, index)) return fail_at(w, index);
        if (index == last) break;
        if (!check_instruction(w, index)) return fail_at(w, index);
    }
    uint64_t work = work_at(w, last + 1);
    raise_to(&w->summaries[w->routine].work, work > UINT32_MAX ? UINT32_MAX : (uint32_t)work);
    return lists_balance(w);
}

/* Bodies lie in the order of their routines and do not overlap, so each instruction is checked once
 * and constants stay constant. The other variants are made so. */
static bool claim(walk *w, flow_span span, uint32_t count, uint32_t *end) {
    if (!require(w, flow_span_within(span, count), "its code or registers are out of range"))
        return false;
    if (w->variant != FLOW_WATCHED || !span.count) return true;
    bool in_order = flow_span_within(span, *end);
    *end = span.first;
    return require(w, in_order, "it overlaps another, or is out of order");
}

/* The first loop vectorises, and carries into the sign only for a NaN or an infinity. */
static bool check_registers(walk *w) {
    const flow_value *values = flow_blob_registers(w->blob) + w->body->registers.first;
    size_t count = w->body->registers.count;
    uint64_t carries = 0;
    for (size_t i = 0; i < count; i++)
        carries |= (values[i].bits & 0x7FF0000000000000U) + 0x0010000000000000U;
    bool tagged = false;
    for (size_t i = 0; carries >> 63 && i < count; i++)
        tagged |= flow_untagged(values[i]).bits != values[i].bits;
    return require(w, !tagged, "a constant is a NaN with a payload");
}

static bool check_body(walk *w, const flow_blob_body *body) {
    const flow_blob *blob = w->blob;
    if (!claim(w, body->code, w->verifier->code_end, &w->code_end) ||
        !claim(w, body->registers, blob->registers.count, &w->registers_end))
        return false;
    w->body = body;
    w->code = flow_blob_instructions(blob) + body->code.first;
    w->kinds = flow_blob_kinds(blob) + body->registers.first;
    return require(w, (uint64_t)body->arguments + body->constants <= body->registers.count,
                   "it has more arguments and constants than registers") &&
           require(w, body->code.count && w->code[body->code.count - 1].code == FLOW_OP_RETURN,
                   "it does not end in RETURN") &&
           check_registers(w) && check_instructions(w);
}

static bool check_routine(walk *w) {
    const flow_blob_routine *routine = &flow_blob_routines(w->blob)[w->routine];
    w->verifier->table = "routines";
    w->verifier->item = w->routine;
    if (!check_body(w, &routine->bodies[w->variant])) return false;
    const summary *own = &w->summaries[w->routine];
    return require(w, routine->name < w->blob->strings.count, "a string is out of range") &&
           require(w, own->work <= FLOW_MAX_WORK, "it does too much work in one impulse") &&
           require(w, own->calls <= FLOW_MAX_CALLS, "its GOSUBs are nested too deeply") &&
           require(w, own->loops <= FLOW_MAX_LOOPS && own->lists <= FLOW_MAX_LOOPS,
                   "its loops are nested too deeply");
}

/* Starts on the arguments of a routine that the scene will call. */
static bool open_entry(walk *w, uint32_t routine, uint32_t banned, flow_operand_check *args) {
    if (!require(w, routine < w->blob->routines.count, "unknown routine")) return false;
    const flow_blob_body *body = &flow_blob_routines(w->blob)[routine].bodies[w->variant];
    *args = (flow_operand_check){.kinds = flow_blob_kinds(w->blob) + body->registers.first,
                                 .count = body->arguments};
    return require(w, !(w->summaries[routine].uses & banned), "it does what its phase forbids");
}

static bool close_entry(walk *w, const flow_operand_check *args) {
    return require(w, flow_operands_match(args), "its routine takes other arguments");
}

static bool check_handler(walk *w, uint32_t index) {
    const flow_blob_handler *handler = &flow_blob_handlers(w->blob)[index];
    flow_operand_check args;
    if (!open_entry(w, handler->routine, FLOW_USES_AFFECT, &args)) return false;
    if (handler->event == FLOW_NONE) {
        flow_expect_type(&args, flow_blob_remotes(w->blob)[handler->change].type);
        flow_expect_type(&args, flow_blob_remotes(w->blob)[handler->change].type);
    } else {
        flow_expect_pins(&args, w->blob, flow_blob_events(w->blob)[handler->event].values);
    }
    if (handler->hearing != FLOW_HEARS_SELF) flow_expect_kind(&args, FLOW_KIND_W);
    return close_entry(w, &args);
}

static bool check_resume(walk *w, uint32_t index) {
    const flow_blob_resume *resume = &flow_blob_resumes(w->blob)[index];
    flow_operand_check args;
    if (!open_entry(w, resume->routine, FLOW_USES_AFFECT, &args)) return false;
    flow_expect_pins(&args, w->blob, resume->args);
    return close_entry(w, &args);
}

static bool check_tick(walk *w, uint32_t phase) {
    uint32_t routine = w->blob->ticks[phase].routine;
    uint32_t banned = phase == FLOW_PHASE_EFFECT ? FLOW_USES_STATE : FLOW_USES_AFFECT;
    flow_operand_check args;
    if (!require(w, w->blob->ticks[phase].flags <= FLOW_TICK_ALWAYS, "unknown flags")) return false;
    if (routine == FLOW_NONE) return true;
    if (!open_entry(w, routine, banned, &args)) return false;
    flow_expect_kind(&args, FLOW_KIND_N);
    return close_entry(w, &args);
}

static bool check_entries(walk *w, const char *table, uint32_t count,
                          bool (*check)(walk *w, uint32_t index)) {
    w->verifier->table = table;
    for (w->verifier->item = 0; w->verifier->item < count; w->verifier->item++)
        if (!check(w, w->verifier->item)) return false;
    return true;
}

static uint32_t longest_body(const flow_verifier *verifier) {
    const flow_blob *blob = verifier->blob;
    uint32_t longest = 0;
    for (uint32_t i = 0; i < blob->routines.count; i++)
        raise_to(&longest, flow_blob_routines(blob)[i].bodies[verifier->variant].code.count);
    return longest < verifier->code_end ? longest : verifier->code_end;
}

bool flow_verify_code(flow_verifier *verifier) {
    const flow_blob *blob = verifier->blob;
    walk w = {.verifier = verifier, .blob = blob, .variant = verifier->variant};
    w.summaries = flow_arena_take(&verifier->work, blob->routines.count, sizeof *w.summaries);
    w.others = flow_arena_take(&verifier->work, longest_body(verifier), sizeof(void *));
    if (!w.summaries || !w.others) return false;
    w.code_end = w.registers_end = UINT32_MAX;
    for (w.routine = blob->routines.count; w.routine-- > 0;)
        if (!check_routine(&w)) return false;
    return check_entries(&w, "handlers", blob->handlers.count, check_handler) &&
           check_entries(&w, "resumes", blob->resumes.count, check_resume) &&
           check_entries(&w, "ticks", FLOW_PHASE_COUNT, check_tick);
}
