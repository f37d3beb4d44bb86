/* The files that the earlier side of a comparison read as they are now, and not as the commit has
 * them. A regression in one of those slows both sides alike. */
#ifndef BENCH_PRESENT_FILES_H
#define BENCH_PRESENT_FILES_H

#include "measure/scenario.h"

/* Plays each contender of the earlier side, whose `folder` came from commit_folders() with `trees`.
 * Adds two lists of paths to `record`: `unversioned`, which the commit lacks, and `misread`, which
 * it has with other contents. */
void present_files_note(json_t *record, const scenario *earlier, const char *folder,
                        const json_t *trees);

#endif
