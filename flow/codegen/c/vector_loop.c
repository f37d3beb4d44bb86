/* An independent tick as a loop that C compilers vectorise. The body has no branch: each field is
 * a local that is loaded first and stored last, a store under an IF is a select, and a deferred
 * call is a bit and some words in arrays, from which the calls are made after each block. */
#include "codegen/c/writer.h"

enum {
    MAX_INSTRUCTIONS = 800,
    MAX_COLUMNS = 64,
    MAX_CALLS = 63,
    MAX_HELD_WORDS = 48, /* for each row, on the stack */
    DEAREST_OPERATION = 6
};

typedef struct loop_column {
    uint32_t cell, kind;
    bool stored;
} loop_column;

typedef struct survey {
    loop_column columns[MAX_COLUMNS];
    uint32_t column_count, calls, held_words;
    uint32_t always, guarded; /* the cost outside branches, and inside them */
    bool draws;
} survey;

static bool note_column(survey *s, uint32_t cell, uint32_t kind, bool stored) {
    uint32_t i = 0;
    while (i < s->column_count && s->columns[i].cell != cell) i++;
    if (i == MAX_COLUMNS) return false;
    if (i == s->column_count) s->columns[s->column_count++] = (loop_column){cell, kind, false};
    s->columns[i].stored |= stored;
    return true;
}

/* Returns whether the instruction has a vector form. */
static bool note_instruction(const flow_writer *w, survey *s, const flow_instruction *at) {
    if (at->code < FLOW_OPERATION_COUNT)
        return flow_operations[at->code].cost <= DEAREST_OPERATION && at->code != FLOW_OP_UNITS &&
               at->code != FLOW_OP_SECONDS && at->code != FLOW_OP_SINCE;
    if (at->code <= FLOW_OP_LOAD_W) return note_column(s, at->a, w->kinds[at->d], false);
    if (at->code <= FLOW_OP_STORE_W) return note_column(s, at->d, w->kinds[at->a], true);
    if (at->code == FLOW_OP_SERVICE) {
        for (uint32_t i = 0; i < at->b; i++)
            s->held_words += !flow_register_is_constant(w, flow_blob_operands(w->blob)[at->a + i]);
        return flow_service_orders[at->flags] == FLOW_DEFERRED && ++s->calls <= MAX_CALLS &&
               s->held_words <= MAX_HELD_WORDS;
    }
    s->draws |= at->code == FLOW_OP_RANDOM;
    return at->code == FLOW_OP_SELF || at->code == FLOW_OP_CLOCK || at->code == FLOW_OP_RANDOM ||
           at->code == FLOW_OP_IF || at->code == FLOW_OP_ELSE || at->code == FLOW_OP_RETURN;
}

static bool take_survey(const flow_writer *w, survey *s) {
    *s = (survey){0};
    if (w->body->code.count > MAX_INSTRUCTIONS) return false;
    for (uint32_t i = 0, branch_end = 0; i < w->body->code.count; i++) {
        const flow_instruction *at = &w->code[i];
        if (!note_instruction(w, s, at)) return false;
        *(i < branch_end ? &s->guarded : &s->always) +=
            at->code < FLOW_OPERATION_COUNT ? flow_operations[at->code].cost : 1;
        if ((at->code == FLOW_OP_IF || at->code == FLOW_OP_ELSE) && i + at->d > branch_end)
            branch_end = i + at->d;
    }
    return true;
}

/* A vector does four rows at once, but takes every branch, however few rows want it. */
bool flow_suits_vectors(const flow_writer *w) {
    survey s;
    return take_survey(w, &s) && s.guarded <= 5 * s.always + 24;
}

/* gcc does not vectorise bools in memory, so their columns are bytes and their locals ints. */
static const char *column_type(uint32_t kind) {
    static const char *const types[] = {NULL, "uint8_t", "flow_I", "flow_N", "flow_W"};
    return types[kind];
}

static flow_string name_of_cell(const flow_blob *blob, uint32_t cell) {
    uint32_t index = cell < blob->fields.count ? cell : blob->fields.count - 1;
    while (flow_blob_fields(blob)[index].cell > cell) index--;
    return flow_blob_fields(blob)[index].name;
}

/* `when` is 1 + the IF or ELSE whose rows take part, or 0 for all rows. */
static void write_store(flow_writer *w, const flow_instruction *at, uint32_t when) {
    uint32_t kind = w->kinds[at->a];
    static const char *const selects[] = {NULL, "flow_select_i", "flow_select_i", "flow_select_n",
                                          "flow_select_w"};
    if (when)
        flow_write(w, "cell%u = %s(when%u, %r, cell%u);\n", at->d, selects[kind], when, at->a,
                   at->d);
    else
        flow_write(w, "cell%u = %r;\n", at->d, at->a);
}

static void write_draw(flow_writer *w, const flow_instruction *at, uint32_t when) {
    flow_write(w, "drawn = stream;\n%r = flow_draw(&drawn);\n", at->d);
    flow_write(w, "stream = when%u ? drawn : stream;\n", when);
}

static void write_hold(flow_writer *w, const flow_instruction *at, uint32_t when, survey *done) {
    const uint32_t *operands = flow_blob_operands(w->blob) + at->a;
    flow_write(w, "calls |= (uint64_t)when%u << %u;\n", when, done->calls++);
    for (uint32_t i = 0; i < at->b; i++)
        if (!flow_register_is_constant(w, operands[i]))
            flow_write(w,
                       w->kinds[operands[i]] == FLOW_KIND_B ? "held->word%u[i] = %r ? 1 : 0;\n"
                                                            : "held->word%u[i] = %r;\n",
                       done->held_words++, operands[i]);
}

static void write_straight(flow_writer *w, const flow_instruction *at, uint32_t when,
                           survey *done) {
    if (at->code < FLOW_OPERATION_COUNT)
        flow_write_operation(w, at);
    else if (at->code <= FLOW_OP_LOAD_W)
        flow_write(w, "%r = cell%u;\n", at->d, at->a);
    else if (at->code <= FLOW_OP_STORE_W)
        write_store(w, at, when);
    else if (at->code == FLOW_OP_SELF)
        flow_write(w, "%r = entities[i];\n", at->d);
    else if (at->code == FLOW_OP_CLOCK)
        flow_write(w, "%r = now;\n", at->d);
    else if (at->code == FLOW_OP_RANDOM)
        write_draw(w, at, when);
    else
        write_hold(w, at, when, done);
}

static void write_instructions(flow_writer *w) {
    struct {
        uint32_t when, end;
    } open[FLOW_MAX_NESTING + 1] = {{0, UINT32_MAX}}, *top = open;
    survey done = {0};
    for (uint32_t i = 0; i + 1 < w->body->code.count; i++) {
        const flow_instruction *at = &w->code[i];
        while (top->end == i) top--;
        if (at->code == FLOW_OP_ELSE) {
            flow_write(w, "const bool when%u = when%u & !when%u;\n", i + 1, top[-1].when,
                       top->when);
        } else {
            flow_write_origin(w, i);
            if (at->code != FLOW_OP_IF) {
                write_straight(w, at, top->when, &done);
                continue;
            }
            flow_write(w, "const bool when%u = when%u & %r;\n", i + 1, top++->when, at->a);
        }
        top->when = i + 1;
        top->end = i + at->d;
    }
}

static void write_row(flow_writer *w, const survey *s) {
    const loop_column *end = s->columns + s->column_count;
    for (const loop_column *c = s->columns; c < end; c++)
        flow_write(w, "flow_%k cell%u = column%u[i]; /* %t */\n",
                   c->kind == FLOW_KIND_B ? FLOW_KIND_I : c->kind, c->cell, c->cell,
                   name_of_cell(w->blob, c->cell));
    if (s->draws) flow_write(w, "uint32_t stream = streams[i], drawn;\n");
    if (s->calls) flow_write(w, "uint64_t calls = 0;\n");
    flow_write(w, "const bool when0 = true;\n");
    flow_write_temporaries(w);
    write_instructions(w);
    for (const loop_column *c = s->columns; c < end; c++)
        if (c->stored) flow_write(w, "column%u[i] = cell%u;\n", c->cell, c->cell);
    if (s->draws) flow_write(w, "streams[i] = stream;\n");
    if (s->calls) flow_write(w, "held->calls[i] = calls;\nany |= calls;\n");
}

static void write_held(flow_writer *w) {
    flow_write(w, "struct %f_held {\n    uint64_t calls[FLOW_HELD_ROWS];\n", w->routine);
    uint32_t word = 0;
    for (const flow_instruction *at = w->code; at->code != FLOW_OP_RETURN; at++)
        for (uint32_t i = 0; at->code == FLOW_OP_SERVICE && i < at->b; i++) {
            uint32_t reg = flow_blob_operands(w->blob)[at->a + i];
            if (!flow_register_is_constant(w, reg))
                flow_write(w, "    flow_%k word%u[FLOW_HELD_ROWS];\n",
                           w->kinds[reg] == FLOW_KIND_B ? FLOW_KIND_W : w->kinds[reg], word++);
        }
    flow_write(w, "};\n\n");
}

static void write_bounds(flow_writer *w) {
    for (uint32_t reg = w->body->arguments; flow_register_is_constant(w, reg); reg++) {
        const flow_instruction *at = w->code;
        while (at->code != FLOW_OP_RETURN && !flow_is_bound(w, at, reg)) at++;
        if (at->code != FLOW_OP_RETURN)
            flow_write(w, "const flow_N bound%u = flow_unseen(%r);\n", reg, reg);
    }
}

/* Columns are parameters, because that is where compilers believe `restrict`. */
static void write_block(flow_writer *w, const survey *s) {
    flow_write(w, "static inline uint64_t %f_block(\n", w->routine);
    w->indent++;
    flow_write(w, "size_t count, flow_N %r, flow_W now, const flow_entity *restrict entities,\n",
               0);
    flow_write(w, "uint32_t *restrict streams");
    if (s->calls) flow_write(w, ",\nstruct %f_held *restrict held", w->routine);
    for (const loop_column *c = s->columns; c < s->columns + s->column_count; c++)
        flow_write(w, ",\n%s *restrict column%u", column_type(c->kind), c->cell);
    flow_write(w, ") {\n");
    write_bounds(w);
    flow_write(w, "uint64_t any = 0;\nfor (size_t i = 0; i < count; i++) {\n");
    w->indent++;
    write_row(w, s);
    w->indent -= 2;
    flow_write(w, "    }\n    return any;\n}\n\n");
}

static void write_calls(flow_writer *w) {
    uint32_t call = 0, word = 0;
    for (const flow_instruction *at = w->code; at->code != FLOW_OP_RETURN; at++) {
        if (at->code != FLOW_OP_SERVICE) continue;
        flow_write(w, "if (held.calls[i] >> %u & 1) {\n    flow_value words[%u];\n", call++,
                   at->b ? at->b : 1);
        for (uint32_t i = 0; i < at->b; i++) {
            uint32_t reg = flow_blob_operands(w->blob)[at->a + i];
            flow_write(w, "    words[%u] = flow_word_%k(", i, w->kinds[reg]);
            if (flow_register_is_constant(w, reg))
                flow_write(w, "%r);\n", reg);
            else
                flow_write(w, "held.word%u[i]);\n", word++);
        }
        flow_write(w, "    FLOW_SERVE(%s, first + i, %u, %u, %u);\n}\n",
                   flow_service_code(at->flags), at->d, at->b, at->node);
    }
}

static void write_block_call(flow_writer *w, const survey *s) {
    flow_write(w, "uint64_t any = %f_block(\n", w->routine);
    flow_write(w,
               "    count, dt, context->world->clock, context->entities + first,\n"
               "    flow_cell_in(context->streams, first)%s",
               s->calls ? ", &held" : "");
    for (const loop_column *c = s->columns; c < s->columns + s->column_count; c++)
        flow_write(w, ",\n    (%s *)context->cells[%u].base + first", column_type(c->kind),
                   c->cell);
    flow_write(w, ");\n");
}

void flow_write_vector_loop(flow_writer *w) {
    survey s;
    take_survey(w, &s);
    w->vector = true;
    if (s.calls) write_held(w);
    write_block(w, &s);
    w->vector = false;
    flow_write(w,
               "static inline void %f_rows(flow_context *context, uint32_t first, uint32_t end, "
               "flow_N dt) {\n",
               w->routine);
    w->indent++;
    if (s.calls) {
        flow_write(w, "struct %f_held held;\n", w->routine);
        flow_write(w, "for (uint32_t count; first < end; first += count) {\n");
        w->indent++;
        flow_write(w, "count = end - first < FLOW_HELD_ROWS ? end - first : FLOW_HELD_ROWS;\n");
        write_block_call(w, &s);
        flow_write(
            w,
            "for (uint32_t i = 0; any && i < count; i++) {\n    if (!held.calls[i]) continue;\n");
        w->indent++;
        write_calls(w);
        w->indent -= 2;
        flow_write(w, "    }\n}\n");
    } else {
        flow_write(w, "uint32_t count = end - first;\n");
        write_block_call(w, &s);
    }
    w->indent--;
    flow_write(w, "}\n\n");
}
