/* Which files a scenario reads. The worker has its own fopen(), through which Lua, the library and
 * a scenario's C all go. */
#ifndef BENCH_OPENED_H
#define BENCH_OPENED_H

#include "worker/worker.h"

void opened_start(const worker *self);
/* Writes CONTENDER.opened: the real paths of the files read since then and of the loaded libraries,
 * each with a 0 after it. The harness's and the system's are left out. */
void opened_finish(void);

#endif
