/* Starting workers and reading their answers.
 *
 * A worker runs in a scenario's work folder as `./worker-VM MODE CONTENDER [FRAME]`, through a
 * link, so that no command holds a user's path. It reads job.json there, sends its own output to
 * CONTENDER.log, and answers in CONTENDER.json. */
#ifndef BENCH_LAUNCH_H
#define BENCH_LAUNCH_H

#include "measure/scenario.h"
#include "system/process.h"

enum { DEFAULT_TIMEOUT = 60 };

/* `frame` is for the modes that take one. */
json_t *launch_worker(const scenario *opened, const char *mode, const char *name, long frame);
/* Counts the instructions of each of an array of names. For `layout`, see worker/repeatable.h. */
json_t *launch_counts(const scenario *opened, const json_t *contenders, long layout);
/* The answer of a worker that ended so, or one that says what became of it. Never NULL. */
json_t *launch_collect(const scenario *opened, const char *name, process_result ended);
/* The path of NAME.EXTENSION in the work folder, to be freed. */
char *launch_path(const scenario *opened, const char *name, const char *extension);

bool status_is(const json_t *result, const char *status);

#endif
