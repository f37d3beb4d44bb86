/* Asking git, without touching a work tree or its index. */
#ifndef BENCH_GIT_H
#define BENCH_GIT_H

#include "system/process.h"

#include <jansson.h>

/* Both are absolute. A submodule that is no longer checked out has no `top`. */
typedef struct repository {
    char *top, *git_dir;
} repository;

/* The repository that holds `folder`. For a folder in a submodule that is the one we stand in,
 * whose commits the user names. False after a complaint. */
bool repository_find(repository *found, const char *folder);
/* The submodule at `path` in `outer`. False, with no complaint, if git has never fetched it. */
bool repository_submodule(repository *found, const repository *outer, const char *path);
void repository_free(repository *found);

/* The commit's full name, to be freed; or NULL. */
char *git_resolve(const repository *in, const char *reference);

/* Runs `git WORDS...`, which end with NULL, and returns the items that it printed with -z, or NULL
 * after a complaint. `work` is a scratch folder, which also holds the index that git uses unless
 * `own_index` is set. `input`, which may be NULL, is given to it in the same form. */
typedef struct git_call {
    const char *const *words;
    const json_t *input;
    bool own_index;
} git_call;

json_t *git_run(const repository *in, const char *work, git_call call);

/* Runs any program, and on failure says "cannot WHAT" with the end of what it wrote. */
bool run_step(process_def def, const char *work, const char *what);

#endif
