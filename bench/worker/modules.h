/* A scenario's compiled code: "native" (its whole scene), "limit" and "host". Each is one shared
 * object, named by a hash of all that went into it. Those of the shipped scenarios are built by
 * `make` into HOME/built/SCENARIO, and any other into the work folder. */
#ifndef BENCH_MODULES_H
#define BENCH_MODULES_H

#include "worker/worker.h"

/* Finds or builds the module, links it into the work folder, and notes that in `prepared`, or else
 * why it cannot be had. With `keep`, what it builds goes into the home. */
void modules_build_c(worker *self, const char *name, bool keep);
/* The same for NAME.c in the work folder, which is compiled for this processor. */
void modules_build_native(worker *self, const char *name, bool keep);
void modules_note_fault(worker *self, const char *name, const char *fault);
/* Removes what the home has kept for this scenario and the calls above did not use. */
void modules_sweep(const worker *self);

/* A handle for dlsym(), or NULL if the scenario has no such module. Fails if it did not build. */
void *modules_open(const worker *self, const char *name);
/* flow_graph_dispatch() on this machine. */
const char *modules_dispatch(void);

#endif
