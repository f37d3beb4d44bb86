/* A routine as C for one row. Loop variables carry the number of the instruction that opens them.
 */
#include "codegen/c/writer.h"

typedef struct nesting {
    uint32_t ends[FLOW_MAX_NESTING], branches; /* where each open branch ends */
    uint32_t loops[FLOW_MAX_LOOPS], loop_count;
} nesting;

static void close_block(flow_writer *w) {
    w->indent--;
    flow_write(w, "}\n");
}

static void write_service(flow_writer *w, const flow_instruction *at) {
    const uint32_t *operands = flow_blob_operands(w->blob) + at->a;
    const char *code = flow_service_code(at->flags);
    /* The operands from this one on go straight into a record, if one can be opened. */
    uint32_t recorded = at->flags == FLOW_SERVICE_START ? 2
                        : flow_only_appends(at->flags)  ? 0
                                                        : UINT32_MAX;
    if (recorded == 2)
        flow_write(w, "record = FLOW_OPEN_TIMER(%u, %r, %r, %u);\n", at->d, operands[0],
                   operands[1], at->b - 2);
    if (!recorded) flow_write(w, "record = FLOW_OPEN(%s, %u, %u);\n", code, at->d, at->b);
    for (uint32_t i = recorded; i < at->b; i++)
        flow_write(w, "record[%u] = flow_word_%k(%r);\n", i - recorded, w->kinds[operands[i]],
                   operands[i]);
    if (recorded != UINT32_MAX) {
        flow_write(w, "if (record == words + %u) {\n", recorded);
        w->indent++;
    }
    for (uint32_t i = 0; i < at->b && i < recorded; i++)
        flow_write(w, "words[%u] = flow_word_%k(%r);\n", i, w->kinds[operands[i]], operands[i]);
    flow_write(w, "if (!FLOW_SERVE(%s, row, %u, %u, %u)) return false;\n", code, at->d, at->b,
               at->node);
    if (recorded != UINT32_MAX) close_block(w);
    for (uint32_t i = 0; i < at->c; i++) {
        uint32_t result = operands[at->b + i];
        flow_write(w, "%r = flow_read_%k(words[%u]);\n", result, w->kinds[result], i);
    }
}

static void write_gosub(flow_writer *w, const flow_instruction *at, bool as_part) {
    const flow_function_plan *callee = &w->functions[at->d][w->variant];
    bool tail = at->flags & FLOW_TAIL;
    if (tail && as_part && callee->place) {
        flow_write(w, "return FLOW_GO_ON + %u; /* %t */\n", callee->place - 1,
                   flow_blob_routines(w->blob)[at->d].name);
        return;
    }
    flow_write(w, tail ? "return " : "if (!");
    if (callee->goes_on)
        flow_write(w, "flow_trampoline(%s_parts, context, row, %f_part(context, row))", w->symbol,
                   at->d);
    else
        flow_write(w, "%f_part(context, row)", at->d);
    flow_write(w, tail ? ";\n" : ") return false;\n");
}

static void open_repeat(flow_writer *w, const flow_instruction *at, uint32_t id) {
    flow_write(w, "flow_I count%u = %r;\n", id, at->a);
    flow_write(w, "if (count%u > 0 && !FLOW_CHARGE(count%u, %u)) return false;\n", id, id,
               at->node);
    flow_write(w, "for (flow_I at%u = 0; at%u < count%u; at%u++) {\n", id, id, id, id);
    w->indent++;
    flow_write(w, "%r = at%u;\n", at->b, id);
}

static void open_each(flow_writer *w, const flow_instruction *at, uint32_t id) {
    flow_write(w, "flow_member *members%u = context->list->items;\n", id);
    flow_write(w, "uint32_t count%u = context->list->count, kept%u = 0;\n", id, id);
    flow_write(w, "for (uint32_t at%u = 0; at%u < count%u; at%u++) {\n", id, id, id, id);
    w->indent++;
    flow_write(w, "%r = members%u[at%u].entity;\n", at->b, id, id);
}

static void close_loop(flow_writer *w, uint32_t id) {
    close_block(w);
    if (w->code[id].code == FLOW_OP_EACH && w->code[id].flags & FLOW_FILTERS)
        flow_write(w, "context->list->count = kept%u;\n", id);
}

static void write_keep(flow_writer *w, const flow_instruction *at, uint32_t id) {
    const uint32_t values[] = {at->a, at->b, at->c};
    flow_write(w, "members%u[kept%u] = members%u[at%u];\n", id, id, id, id);
    for (uint32_t i = 0; i < at->d && i < FLOW_COUNT_OF(values); i++)
        flow_write(w, "members%u[kept%u].value[%u] = %r;\n", id, id, i, values[i]);
    flow_write(w, "kept%u++;\n", id);
}

static void write_control(flow_writer *w, uint32_t index, nesting *open) {
    const flow_instruction *at = &w->code[index];
    uint32_t loop = open->loop_count ? open->loops[open->loop_count - 1] : 0;
    switch (at->code) {
    case FLOW_OP_IF:
        flow_write(w, "if (%r) {\n", at->a);
        w->indent++;
        open->ends[open->branches++] = index + at->d;
        break;
    case FLOW_OP_ELSE:
        w->indent--;
        flow_write(w, "} else {\n");
        w->indent++;
        open->ends[open->branches - 1] = index + at->d;
        break;
    case FLOW_OP_REPEAT:
    case FLOW_OP_EACH:
        (at->code == FLOW_OP_EACH ? open_each : open_repeat)(w, at, index);
        open->loops[open->loop_count++] = index;
        break;
    case FLOW_OP_NEXT:
        close_loop(w, loop);
        open->loop_count--;
        break;
    case FLOW_OP_KEEP: write_keep(w, at, loop); break;
    case FLOW_OP_STOP: flow_write(w, "if (%r) count%u = 0;\n", at->a, loop); break;
    default: flow_write(w, "return true;\n"); break;
    }
}

/* Returns false if the instruction is not of this sort. */
static bool write_simple(flow_writer *w, const flow_instruction *at) {
    if (at->code < FLOW_OPERATION_COUNT)
        flow_write_operation(w, at);
    else if (at->code <= FLOW_OP_LOAD_W)
        flow_write(w, "%r = FLOW_CELL(%k, %u);\n", at->d, w->kinds[at->d], at->a);
    else if (at->code <= FLOW_OP_STORE_W)
        flow_write(w, "FLOW_CELL(%k, %u) = %r;\n", w->kinds[at->a], at->d, at->a);
    else if (at->code <= FLOW_OP_FETCH_W)
        flow_write(w, "%r = flow_fetch_%k(context, %u, %r);\n", at->d, w->kinds[at->d], at->b,
                   at->a);
    else if (at->code == FLOW_OP_SELF)
        flow_write(w, "%r = flow_self(context, row);\n", at->d);
    else if (at->code == FLOW_OP_CLOCK)
        flow_write(w, "%r = context->world->clock;\n", at->d);
    else if (at->code == FLOW_OP_RANDOM)
        flow_write(w, "%r = flow_draw(flow_cell_in(context->streams, row));\n", at->d);
    else if (at->code == FLOW_OP_ALIVE)
        flow_write(w, "%r = flow_lives(context->world, %r);\n", at->d, at->a);
    else if (at->code == FLOW_OP_SERVICE)
        write_service(w, at);
    else
        return false;
    return true;
}

/* Game data decides most branches, so the processor often guesses them wrong, at the cost of some
 * twenty operations. A short branch is therefore run either way, with each store choosing between
 * the new value and the old. It may end in a branch of another sort, which then takes both tests.
 */
enum { FLAT_COST = 16, STORE_COST = 3 };

/* Where the branch at `at` ends, its else block included. */
static const flow_instruction *branch_end(const flow_instruction *at) {
    const flow_instruction *end = at + at->d;
    return at->flags & FLOW_HAS_ELSE ? end - 1 + end[-1].d : end;
}

/* The first instruction of the branch that cannot be run either way, or its end. */
static const flow_instruction *flat_end(const flow_instruction *branch) {
    const flow_instruction *at = branch + 1, *end = branch_end(branch);
    const flow_instruction *otherwise =
        branch->flags & FLOW_HAS_ELSE ? branch + branch->d - 1 : NULL;
    for (uint32_t cost = 0; at < end && (at->code <= FLOW_OP_STORE_W || at == otherwise); at++) {
        cost += at->code < FLOW_OPERATION_COUNT ? flow_operations[at->code].cost
                : flow_code_stores(at->code)    ? STORE_COST
                                                : at != otherwise;
        if (cost > FLAT_COST) break;
    }
    return at;
}

/* Returns the last instruction that it wrote, or `index` if the branch is to stay one. */
static uint32_t write_flat_branch(flow_writer *w, uint32_t index, nesting *open) {
    const flow_instruction *branch = &w->code[index], *stop = flat_end(branch),
                           *end = branch_end(branch);
    bool nests = stop < end && stop->code == FLOW_OP_IF && !stop->flags && stop + stop->d == end &&
                 !branch->flags;
    if (stop == branch + 1 || (stop < end && !nests)) return index;
    flow_write(w, "flow_B taken%u = %r;\n", index, branch->a);
    for (const flow_instruction *at = branch + 1; at < stop; at++) {
        flow_write_origin(w, (uint32_t)(at - w->code));
        uint32_t kind = flow_code_stores(at->code) ? w->kinds[at->a] : 0;
        if (at->code == FLOW_OP_ELSE)
            flow_write(w, "taken%u = !taken%u;\n", index, index);
        else if (kind)
            flow_write(w, "FLOW_CELL(%k, %u) = flow_pick_%k(taken%u, %r, FLOW_CELL(%k, %u));\n",
                       kind, at->d, kind, index, at->a, kind, at->d);
        else
            write_simple(w, at);
    }
    if (!nests) return (uint32_t)(stop - w->code) - 1;
    flow_write(w, "if (flow_pick_B(taken%u, %r, false)) {\n", index, stop->a);
    w->indent++;
    open->ends[open->branches++] = (uint32_t)(end - w->code);
    return (uint32_t)(stop - w->code);
}

static void write_locals(flow_writer *w) {
    uint32_t words = 0;
    for (const flow_instruction *at = w->code; at < w->code + w->body->code.count; at++) {
        if (at->code != FLOW_OP_SERVICE) continue;
        uint32_t needed = at->b > at->c ? at->b : at->c;
        if (words <= needed) words = needed ? needed : 1;
    }
    for (uint32_t i = 0; i < w->body->arguments; i++)
        flow_write(w, "const flow_%k %r = flow_read_%k(args[%u]);\n", w->kinds[i], i, w->kinds[i],
                   i);
    flow_write_temporaries(w);
    if (words) flow_write(w, "flow_value words[%u], *record;\n", words);
}

void flow_write_statements(flow_writer *w, bool as_part) {
    nesting open = {0};
    write_locals(w);
    for (uint32_t i = 0; i < w->body->code.count; i++) {
        const flow_instruction *at = &w->code[i];
        for (; open.branches && open.ends[open.branches - 1] == i; open.branches--) close_block(w);
        if (at->code != FLOW_OP_ELSE && at->code != FLOW_OP_NEXT && at->code != FLOW_OP_RETURN)
            flow_write_origin(w, i);
        uint32_t flat = at->code == FLOW_OP_IF ? write_flat_branch(w, i, &open) : i;
        if (flat != i)
            i = flat;
        else if (at->code == FLOW_OP_GOSUB)
            write_gosub(w, at, as_part);
        else if (!write_simple(w, at))
            write_control(w, i, &open);
    }
}
