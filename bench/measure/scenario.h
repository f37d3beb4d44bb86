/* One scenario at one size, ready to be run by any of its contenders in a fresh process. */
#ifndef BENCH_SCENARIO_H
#define BENCH_SCENARIO_H

#include <jansson.h>
#include <stdbool.h>

/* What becomes of a contender that `only` names and a scenario lacks. */
typedef enum absence {
    ABSENCE_NOTED,  /* on standard error */
    ABSENCE_FAILS,  /* the description's `absent` maps its name to the reason */
    ABSENCE_IGNORED /* the names are not the user's, or not meant for this side of a comparison */
} absence;

/* Zero means the default. */
typedef struct scenario_options {
    const char *home; /* another build's BUILD/bench, to run with its workers and library */
    const char *only; /* contenders, with commas between */
    absence absence;
    bool quick;
    long size, frames;
    long timeout; /* seconds without a finished frame, after which a contender has hung */
} scenario_options;

typedef struct scenario {
    /* A scenario of docs/results.md. Each of its `contenders` has `name`, `kind` and `vm`. */
    json_t *description;
    char *work; /* a temporary folder with the tape, and the workers' input and output */
    long timeout;
    json_t *compared; /* what difference.c has found, so that it need not run contenders again */
} scenario;

/* Generates files, builds native code and C, and writes the tape. If that fails it returns false,
 * and the description has the status "failed" and an `error`. Close it either way. */
bool scenario_open(scenario *opened, const char *folder, const scenario_options *options);
void scenario_close(scenario *opened);

/* Runs a contender once, and returns what a contender of docs/results.md holds, without `rounds`
 * and `hyperfine`. Never NULL: look at its `status`. With `count_instructions` it runs under
 * valgrind, and adds `instructions`, the total of the timed frames; its times then mean nothing.
 * Different contenders may be run at once, from forked processes. */
json_t *scenario_run(const scenario *opened, const char *name, bool count_instructions);
/* The same for a JSON array of names, one process to a core, for when times do not matter. */
json_t *scenario_run_all(const scenario *opened, const json_t *contenders, bool count_instructions);

/* Whether each name in a list with commas is a contender's. Complains if not. */
bool contenders_check(const char *list);

#endif
