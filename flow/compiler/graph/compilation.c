#include "compiler/graph/compilation.h"

#include <stdlib.h>
#include <string.h>

const char *flow_format(flow_work *work, const char *format, ...) {
    flow_buffer text = {.allocator = work->allocator};
    va_list args;
    va_start(args, format);
    flow_buffer_print_list(&text, format, args);
    va_end(args);
    return text.bytes ? text.bytes : "";
}

const char *flow_concat(flow_work *work, const char *a, const char *b, const char *c) {
    size_t first = strlen(a), second = strlen(b), third = strlen(c) + 1;
    char *text = flow_take(work, char, first + second + third);
    memcpy(text, a, first + 1);
    memcpy(text + first, b, second + 1);
    memcpy(text + first + second, c, third);
    return text;
}

const char *flow_slice(flow_work *work, const char *text, size_t size) {
    char *copy = flow_take(work, char, size + 1);
    return size ? memcpy(copy, text, size) : copy;
}

static void add_diagnostic(flow_work *work, bool warning, const char *file, uint32_t line,
                           const char *subject, const char *format, va_list args) {
    flow_buffer text = {.allocator = work->allocator};
    flow_buffer_print(&text, "%s:%u: %s%s", file, line, warning ? "warning: " : "", subject);
    flow_buffer_print_list(&text, format, args);
    /* A diagnostic is one line, whatever the names in it hold. */
    for (uint32_t i = 0; i < text.size; i++)
        if ((unsigned char)text.bytes[i] < ' ') text.bytes[i] = ' ';
    flow_work_push(work, &work->log->diagnostics,
                   (flow_diagnostic){warning, file, line, text.bytes});
    ++*(warning ? &work->log->warnings : &work->log->faults);
}

_Noreturn void flow_work_limit(flow_work *work, const char *file, uint32_t line, const char *format,
                               ...) {
    va_list args;
    va_start(args, format);
    add_diagnostic(work, false, file, line, "", format, args);
    va_end(args);
    flow_work_stop(work, FLOW_ERROR_GRAPH);
}

void flow_work_report(flow_work *work, bool warning, const char *file, uint32_t line,
                      const char *subject, const char *format, va_list args) {
    if (!warning && work->log->faults == FLOW_MAX_FAULTS)
        flow_work_limit(work, file, line, "more than %d faults: stopping here", FLOW_MAX_FAULTS);
    if (!warning || work->log->warnings < FLOW_MAX_FAULTS)
        add_diagnostic(work, warning, file, line, subject, format, args);
}

static int by_place(const void *a, const void *b) {
    const flow_diagnostic *x = a, *y = b;
    int order = strcmp(x->file, y->file);
    if (!order) order = (x->line > y->line) - (x->line < y->line);
    return order ? order : strcmp(x->text, y->text);
}

static void deliver(flow_work *work, const flow_graph_options *options, flow_error *error) {
    flow_diagnostic *all = work->log->diagnostics.items;
    if (all) qsort(all, work->log->diagnostics.count, sizeof *all, by_place);
    for (uint32_t i = 0; all && i < work->log->diagnostics.count; i++) {
        if (i && !by_place(&all[i - 1], &all[i])) continue;
        if (options->report) options->report(options->user, &all[i]);
        if (!all[i].warning && work->status != FLOW_ERROR_GRAPH)
            work->status = flow_error_set(error, FLOW_ERROR_GRAPH, "%s", all[i].text);
    }
}

flow_status flow_compilation_run(flow_work *work, const flow_graph_options *options,
                                 void (*task)(void *user), void *user, flow_error *error) {
    flow_work_try(work, options->allocator, task, user);
    if (work->status == FLOW_ERROR_MEMORY) {
        flow_error_memory(error);
    } else if (work->status == FLOW_ERROR_LIMIT) {
        flow_error_set(error, FLOW_ERROR_LIMIT, "%s: compiling needs more than the limit of %d MiB",
                       work->log->path, FLOW_MAX_WORK_MEMORY);
    } else {
        if (work->status == FLOW_ERROR_GRAPH) work->status = FLOW_OK;
        deliver(work, options, error);
    }
    flow_work_free(work);
    return work->status;
}

enum { LONGEST_GUESS = 48 };

static bool same_letter(char a, char b) {
    return a == b || ((a ^ b) == 0x20 && (a | 0x20) >= 'a' && (a | 0x20) <= 'z');
}

/* Edits between two names: a swap of neighbours counts as one, and letter case as none. */
static size_t edits(const char *a, size_t m, const char *b, size_t n) {
    unsigned char table[LONGEST_GUESS + 1][LONGEST_GUESS + 1];
    for (size_t i = 0; i <= m; i++) {
        for (size_t j = 0; j <= n; j++) {
            size_t best = i + j;
            if (i && j) {
                best = table[i - 1][j - 1] + (size_t)!same_letter(a[i - 1], b[j - 1]);
                if (table[i - 1][j] < best) best = table[i - 1][j] + 1U;
                if (table[i][j - 1] < best) best = table[i][j - 1] + 1U;
                if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1] &&
                    table[i - 2][j - 2] < best)
                    best = table[i - 2][j - 2] + 1U;
            }
            table[i][j] = (unsigned char)best;
        }
    }
    return table[m][n];
}

void flow_guess_offer(flow_guess *guess, const char *known) {
    if (!known) return;
    if (guess->count < FLOW_COUNT_OF(guess->first)) guess->first[guess->count] = known;
    /* Among very many names the hint is not worth the wait. */
    if (guess->count++ > 5000) return;
    size_t m = strlen(guess->given), n = strlen(known);
    if (m > LONGEST_GUESS || n > LONGEST_GUESS) return;
    size_t distance = edits(guess->given, m, known, n);
    if (guess->best && distance >= guess->distance) return;
    guess->best = known;
    guess->distance = distance;
}

const char *flow_guess_hint(flow_work *work, const flow_guess *guess) {
    if (guess->best && !guess->distance)
        return flow_format(work, "; letter case matters: did you mean \"%s\"?", guess->best);
    if (guess->best && guess->distance <= 1 + strlen(guess->given) / 4)
        return flow_format(work, "; did you mean \"%s\"?", guess->best);
    if (guess->count > FLOW_COUNT_OF(guess->first))
        return guess->best ? flow_format(work, "; the nearest is \"%s\"", guess->best) : "";
    const char *hint = "";
    for (size_t i = 0; i < guess->count; i++)
        hint = flow_format(work, "%s%s\"%s\"", hint, i ? ", " : "; known here: ", guess->first[i]);
    return hint;
}
