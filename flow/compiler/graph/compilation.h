/* What one compile adds to its work: diagnostics, and the texts that go into them. */
#ifndef FLOW_COMPILER_GRAPH_COMPILATION_H
#define FLOW_COMPILER_GRAPH_COMPILATION_H

#include "base/buffer.h"
#include "base/guess.h"
#include "flow/graph.h"
#include "ir/work.h"

enum { FLOW_MAX_FAULTS = 200 }; /* and as many warnings */

typedef struct flow_log {
    FLOW_ARRAY(flow_diagnostic) diagnostics;
    uint32_t faults, warnings;
    bool muted;       /* faults are only counted, as for a node that is being tried out */
    const char *path; /* the main file's */
} flow_log;

/* Runs `task`, hands what work->log then holds to options->report, and frees all that was taken. */
flow_status flow_compilation_run(flow_work *work, const flow_graph_options *options,
                                 void (*task)(void *user), void *user, flow_error *error);
/* Reports that the graph is past a limit, and stops. */
_Noreturn void flow_work_limit(flow_work *work, const char *file, uint32_t line, const char *format,
                               ...) FLOW_PRINTF(4, 5);
/* `place` has all but its texts. */
void flow_work_report(flow_work *work, flow_diagnostic place, const char *format, va_list args)
    FLOW_PRINTF(3, 0);
/* Sorts the log by place, and drops repeats. */
void flow_log_sort(flow_log *log);

const char *flow_format(flow_work *work, const char *format, ...) FLOW_PRINTF(2, 3);
/* The three in a row; much faster than formatting them. */
const char *flow_concat(flow_work *work, const char *a, const char *b, const char *c);
const char *flow_slice(flow_work *work, const char *text, size_t size);

/* flow_hint_of(), in the work's memory. */
const char *flow_guess_hint(flow_work *work, const flow_guess *guess);

#endif
