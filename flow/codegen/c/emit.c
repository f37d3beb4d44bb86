/* The file as a whole. Routines are written from last to first, so that each
 * stands before those that call it. Every name starts with the symbol, so files can be joined. */
#include "codegen/c/emit.h"

#include "abi/native_module.h"
#include "blob/identity.h"
#include "blob/verify.h"
#include "codegen/c/boilerplate.h"
#include "codegen/c/writer.h"

/* A tick up to this long is inlined into its loop over the rows. */
enum { LONGEST_INLINED = 800, LONGEST_IN_BURST = 200 };

static const char *const carried_headers[] = {
#include "carried_headers.inc"
};

static const char range_parameters[] = "(flow_context *context, uint32_t first, uint32_t end,\n"
                                       "    const flow_value *args, const void *data)";

const char *flow_emit_c_flags(void) {
    return "-O3 -fno-math-errno -fno-trapping-math -ffp-contract=off";
}

static const flow_instruction *next_gosub(const flow_instruction *at) {
    while (at->code != FLOW_OP_GOSUB && at->code != FLOW_OP_RETURN) at++;
    return at->code == FLOW_OP_GOSUB ? at : NULL;
}

static void mark_entry(flow_writer *w, uint32_t routine) {
    if (routine == FLOW_NONE) return;
    w->functions[routine][FLOW_PLAIN].entry = w->functions[routine][FLOW_WATCHED].entry = true;
}

static void find_uses(flow_writer *w) {
    const flow_blob *blob = w->blob;
    for (uint32_t i = 0; i < blob->handlers.count; i++)
        mark_entry(w, flow_blob_handlers(blob)[i].routine);
    for (uint32_t i = 0; i < blob->resumes.count; i++)
        mark_entry(w, flow_blob_resumes(blob)[i].routine);
    for (uint32_t i = 0; i < FLOW_PHASE_COUNT; i++) mark_entry(w, blob->ticks[i].routine);
    for (uint32_t routine = 0; routine < blob->routines.count; routine++)
        for (flow_variant variant = 0; variant < FLOW_TRACED; variant++) {
            flow_take_body(w, routine, variant);
            for (const flow_instruction *at = next_gosub(w->code); at; at = next_gosub(at + 1))
                w->functions[at->d][FLOW_PLAIN].part = w->functions[at->d][FLOW_WATCHED].part =
                    true;
        }
}

/* A part whose own tail GOSUBs could make a chain is reached through the table of parts. Any other
 * is called outright, which adds at most one frame. Returns the size of the table. */
static uint32_t plan_calls(flow_writer *w) {
    uint32_t places = 0;
    for (uint32_t routine = w->blob->routines.count; routine-- > 0;)
        for (flow_variant variant = 0; variant < FLOW_TRACED; variant++) {
            flow_function_plan *plan = &w->functions[routine][variant];
            bool has_tail = false;
            flow_take_body(w, routine, variant);
            plan->shared = variant == FLOW_WATCHED && flow_same_body(w->body, w->body - 1);
            for (const flow_instruction *at = next_gosub(w->code); at; at = next_gosub(at + 1)) {
                const flow_function_plan *callee = &w->functions[at->d][variant];
                plan->shared &= callee->shared;
                has_tail |= at->flags & FLOW_TAIL;
                plan->goes_on |= at->flags & FLOW_TAIL && callee->place;
            }
            if (has_tail && plan->part) plan->place = plan->shared ? plan[-1].place : ++places;
        }
    return places;
}

static void write_body(flow_writer *w, bool as_part) {
    w->indent++;
    flow_write_statements(w, as_part);
    w->indent--;
    flow_write(w, "}\n\n");
}

/* A handler is worth a second copy, inside a loop over its records, while it is short. */
static bool has_burst(const flow_writer *w) {
    for (uint32_t phase = 0; phase < FLOW_PHASE_COUNT; phase++)
        if (w->blob->ticks[phase].routine == w->routine) return false;
    return (w->variant == FLOW_PLAIN || w->functions[w->routine][FLOW_WATCHED].shared) &&
           w->body->code.count <= LONGEST_IN_BURST && !next_gosub(w->code);
}

static bool is_first_use(const flow_writer *w, const flow_instruction *use) {
    for (const flow_instruction *at = w->code; at < use; at++)
        if (flow_cell_used(at) == flow_cell_used(use)) return false;
    return true;
}

/* Its first few cells are prefetched, and the first that it fetches of an argument. */
static void write_burst(flow_writer *w) {
    enum { MOST = 6 };
    bool draws = false, fetches = false;
    uint32_t cells = 0;
    flow_write(w,
               "static inline void %f_ahead(const flow_context *context, size_t row,\n    const "
               "flow_value *args) {\n",
               w->routine);
    for (const flow_instruction *at = w->code; at->code != FLOW_OP_RETURN && cells < MOST; at++) {
        if (flow_cell_used(at) != FLOW_NONE && is_first_use(w, at)) {
            flow_write(w, "    FLOW_AHEAD(context->cells[%u], row);\n", flow_cell_used(at));
            cells++;
        } else if (at->code == FLOW_OP_RANDOM && !draws) {
            flow_write(w, "    FLOW_AHEAD(context->streams, row);\n");
            draws = true;
        } else if (flow_code_fetches(at->code) && at->a < w->body->arguments && !fetches) {
            flow_write(w, "    flow_slot other = flow_guess_slot(context, args[%u]);\n", at->a);
            flow_write(
                w, "    FLOW_AHEAD(flow_cells_in(context->remote[%u], other.prefab), other.row);\n",
                at->b);
            fetches = true;
        }
    }
    flow_write(w, "}\nFLOW_BURST(%f, %u)\n\n", w->routine, w->body->arguments);
}

static void write_routine(flow_writer *w) {
    const flow_function_plan *plan = &w->functions[w->routine][w->variant];
    if (plan->shared) return;
    if (plan->part) {
        flow_write(w, "static uint32_t %f_part(flow_context *context, uint32_t row) {\n",
                   w->routine);
        write_body(w, true);
    }
    if (!plan->entry) return;
    flow_write(w, "static bool %f(flow_context *context, uint32_t row,\n", w->routine);
    flow_write(w, "    const flow_value *args, const void *data) {\n");
    w->origin = 0;
    write_body(w, false);
    if (has_burst(w)) write_burst(w);
}

/* Visits each routine's variants in the order in which plan_calls() gave out places. */
static void each_body(flow_writer *w, void (*visit)(flow_writer *w)) {
    for (uint32_t routine = w->blob->routines.count; routine-- > 0;)
        for (flow_variant variant = 0; variant < FLOW_TRACED; variant++) {
            flow_take_body(w, routine, variant);
            visit(w);
        }
}

static bool in_table(const flow_writer *w) {
    const flow_function_plan *plan = &w->functions[w->routine][w->variant];
    return plan->place && !plan->shared;
}

static void declare_part(flow_writer *w) {
    if (in_table(w))
        flow_write(w, "static uint32_t %f_part(flow_context *, uint32_t);\n", w->routine);
}

static void list_part(flow_writer *w) {
    if (in_table(w)) flow_write(w, "    %f_part,\n", w->routine);
}

static void write_table_of_parts(flow_writer *w) {
    each_body(w, declare_part);
    flow_write(w, "\nstatic const flow_tail_fn %s_parts[] = {\n", w->symbol);
    each_body(w, list_part);
    flow_write(w, "};\n\n");
}

/* Takes up a tick's body, if it is independent. */
static bool take_tick(flow_writer *w, uint32_t phase, flow_variant variant) {
    if (!w->ticks[phase][variant].independent) return false;
    flow_take_body(w, w->blob->ticks[phase].routine, variant);
    return true;
}

/* Reporting changes costs a call for each, which leaves little for vectors to gain. */
static bool has_vector_loop(const flow_writer *w) {
    return (w->variant == FLOW_PLAIN || w->functions[w->routine][FLOW_WATCHED].shared) &&
           flow_suits_vectors(w);
}

static void write_vector_range(flow_writer *w, const char *attribute, const char *suffix) {
    flow_write(w, "%sFLOW_FLATTEN static bool %f_range%s%s {\n", attribute, w->routine, suffix,
               range_parameters);
    flow_write(w, "    %f_rows(context, first, end, flow_read_N(args[0]));\n    return true;\n}\n",
               w->routine);
}

static void write_range(flow_writer *w) {
    if (has_vector_loop(w)) {
        flow_write_vector_loop(w);
        write_vector_range(w, "", "");
        flow_write(w, "\n#ifdef FLOW_AVX2\n");
        write_vector_range(w, "FLOW_AVX2 ", "_avx2");
        flow_write(w, "#endif\n\n");
        return;
    }
    bool inlined = w->body->code.count <= LONGEST_INLINED && !next_gosub(w->code);
    flow_write(w, "%sstatic bool %f_range%s {\n", inlined ? "FLOW_FLATTEN " : "", w->routine,
               range_parameters);
    flow_write(w, "    const flow_value dt = args[0];\n");
    flow_write(w, "    for (uint32_t row = first; row < end; row++)\n");
    flow_write(w, "        if (!%f(context, row, &dt, NULL)) return false;\n", w->routine);
    flow_write(w, "    return true;\n}\n\n");
}

static void write_ranges(flow_writer *w) {
    for (uint32_t phase = 0; phase < FLOW_PHASE_COUNT; phase++) {
        bool written = false; /* two phases may have one routine */
        for (uint32_t other = 0; other < phase; other++)
            written |= w->blob->ticks[other].routine == w->blob->ticks[phase].routine;
        for (flow_variant variant = 0; variant < FLOW_TRACED && !written; variant++)
            if (take_tick(w, phase, variant) && !w->functions[w->routine][variant].shared)
                write_range(w);
    }
}

static void write_entries(flow_writer *w) {
    flow_write(w, "static const flow_linked_routine %s_routines[][FLOW_NATIVE_VARIANTS] = {\n",
               w->symbol);
    for (uint32_t routine = 0; routine < w->blob->routines.count; routine++) {
        for (flow_variant variant = 0; variant < FLOW_TRACED; variant++) {
            flow_take_body(w, routine, variant);
            flow_write(w, variant == FLOW_PLAIN ? "    {" : ", ");
            if (!w->functions[routine][variant].entry)
                flow_write(w, "{NULL, NULL}");
            else
                flow_write(w, has_burst(w) ? "{%f, %f_burst}" : "{%f, NULL}", routine, routine);
        }
        flow_write(w, "},\n");
    }
    flow_write(w, "    {{NULL, NULL}, {NULL, NULL}}};\n\n");
}

static void write_symbol(flow_writer *w) {
    flow_write(w, "extern const struct flow_native %s;\n", w->symbol);
    flow_write(w, "const struct flow_native %s = {\n", w->symbol);
    flow_write(w, "    .version = \"%s\",\n    .revision = %u,\n    .name = \"%t\",\n",
               FLOW_VERSION, FLOW_BLOB_REVISION, w->blob->name);
    flow_buffer_print(&w->text, "    .identity = UINT64_C(0x%016llX),\n",
                      (unsigned long long)flow_blob_identity(w->blob));
    flow_write(w, "    .routines = %s_routines,\n", w->symbol);
    for (uint32_t phase = 0; phase < FLOW_PHASE_COUNT; phase++)
        for (flow_variant variant = 0; variant < FLOW_TRACED; variant++) {
            if (!take_tick(w, phase, variant)) continue;
            flow_write(w, "    .ranges[%u][%u][0] = %f_range,\n", phase, variant, w->routine);
            if (has_vector_loop(w))
                flow_write(w, "#ifdef FLOW_AVX2\n    .ranges[%u][%u][1] = %f_range_avx2,\n#endif\n",
                           phase, variant, w->routine);
        }
    flow_write(w, "};\n");
}

static void write_file(flow_writer *w) {
    flow_write(w, "/* The graph \"%t\" as C, written by Flow %s. Do not edit. Compile it with\n",
               w->blob->name, FLOW_VERSION);
    flow_write(w, " * %s\n * and give &%s as flow_graph_options.native. */\n", flow_emit_c_flags(),
               w->symbol);
    flow_write_opening(&w->text, carried_headers, FLOW_COUNT_OF(carried_headers));
    flow_write(w, "\n/* ---- %t ---- */\n\n", w->blob->name);
    find_uses(w);
    if (plan_calls(w)) write_table_of_parts(w);
    each_body(w, write_routine);
    write_ranges(w);
    write_entries(w);
    write_symbol(w);
    flow_write_closing(&w->text);
}

void flow_emit_c(const flow_blob *blob, const flow_tick_plan (*ticks)[FLOW_VARIANT_COUNT],
                 const char *symbol, flow_buffer *text) {
    flow_writer w = {.text = *text, .ticks = ticks, .blob = blob, .symbol = symbol};
    w.functions = flow_allocate(&text->allocator, blob->routines.count, sizeof *w.functions);
    if (w.functions)
        write_file(&w);
    else
        w.text.failed = true;
    flow_release(&text->allocator, w.functions, blob->routines.count, sizeof *w.functions);
    *text = w.text;
}
