/* The contender flow-native, which runs on the C of its whole scene.
 *
 * That C is written after a rehearsal: a worker of its own plays the tape on the default executor,
 * so that the scene has the layout and the listeners that the game ends up with. Each variant has
 * its own. */
#ifndef BENCH_NATIVE_H
#define BENCH_NATIVE_H

#include "worker/worker.h"

bool native_is_wanted(const contender *who);
/* Rehearses, and provides the module. prepared.json must be written. For `keep` see modules.h. */
void native_build(worker *self, const char *variant, bool keep);
/* The end of a rehearsal. */
void native_write(const worker *self);
/* After the set-up, and after each frame. It links the C as soon as that fits. From the end of the
 * warm-up on, it fails if anything else would run. */
void native_follow(const worker *self, long frames_played);

#endif
