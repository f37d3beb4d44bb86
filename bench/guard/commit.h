/* Another commit's files, taken out of git without touching the work tree or its index. `work` is
 * an empty scratch folder. Each function returns NULL after a complaint. */
#ifndef BENCH_COMMIT_H
#define BENCH_COMMIT_H

#include <jansson.h>

/* Builds that commit of the Flow repository that we stand in, and returns the folder of its
 * workers, to be freed. */
char *commit_build(const char *reference, const char *work);
/* The shipped scenarios' folders in such a build. */
json_t *commit_shipped(const char *home);

/* Those of the scenarios' folders that the commit has, as they were there, and those of its
 * scenarios that have since been renamed or deleted. For each repository, `trees` gets a tree's
 * `unchanged` under its `root`. */
json_t *commit_folders(const char *reference, const json_t *folders, const char *work,
                       json_t *trees);

#endif
