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

static void add_diagnostic(flow_work *work, flow_diagnostic made, const char *format,
                           va_list args) {
    flow_buffer text = {.allocator = work->allocator};
    flow_buffer_print(&text, "%s:%u: %s", made.file, made.line, made.warning ? "warning: " : "");
    uint32_t start = text.size;
    flow_buffer_print_list(&text, format, args);
    /* A diagnostic is one line, whatever the names in it hold. */
    for (uint32_t i = 0; i < text.size; i++)
        if ((unsigned char)text.bytes[i] < ' ') text.bytes[i] = ' ';
    made.text = text.bytes;
    made.message = text.bytes + start;
    const char *subject = made.node ? flow_concat(work, "node \"", made.node, "\": ") : "";
    if (!strncmp(made.message, subject, strlen(subject))) made.message += strlen(subject);
    flow_work_push(work, &work->log->diagnostics, made);
    ++*(made.warning ? &work->log->warnings : &work->log->faults);
}

_Noreturn void flow_work_limit(flow_work *work, const char *file, uint32_t line, const char *format,
                               ...) {
    va_list args;
    va_start(args, format);
    add_diagnostic(work, (flow_diagnostic){.file = file, .line = line, .column = 1}, format, args);
    va_end(args);
    flow_work_stop(work, FLOW_ERROR_GRAPH);
}

void flow_work_report(flow_work *work, flow_diagnostic place, const char *format, va_list args) {
    if (work->log->muted) {
        work->log->faults += !place.warning;
        return;
    }
    if (!place.warning && work->log->faults == FLOW_MAX_FAULTS)
        flow_work_limit(work, place.file, place.line, "more than %d faults: stopping here",
                        FLOW_MAX_FAULTS);
    if (!place.warning || work->log->warnings < FLOW_MAX_FAULTS)
        add_diagnostic(work, place, format, args);
}

static int by_place(const void *a, const void *b) {
    const flow_diagnostic *x = a, *y = b;
    int order = strcmp(x->file, y->file);
    if (!order) order = (x->line > y->line) - (x->line < y->line);
    return order ? order : strcmp(x->text, y->text);
}

void flow_log_sort(flow_log *log) {
    flow_diagnostic *all = log->diagnostics.items;
    if (!log->diagnostics.count) return;
    qsort(all, log->diagnostics.count, sizeof *all, by_place);
    uint32_t kept = 1;
    for (uint32_t i = 1; i < log->diagnostics.count; i++)
        if (by_place(&all[kept - 1], &all[i])) all[kept++] = all[i];
    log->diagnostics.count = kept;
}

static void deliver(flow_work *work, const flow_graph_options *options, flow_error *error) {
    flow_log_sort(work->log);
    const flow_diagnostic *all = work->log->diagnostics.items;
    for (uint32_t i = 0; all && i < work->log->diagnostics.count; i++) {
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

const char *flow_guess_hint(flow_work *work, const flow_guess *guess) {
    flow_hint hint = flow_hint_of(guess);
    return flow_slice(work, hint.text, strlen(hint.text));
}
