/* A commit's files in a scratch folder, in surroundings where whatever path a scenario follows
 * leads to the commit's version of a file if git has one, and otherwise to the file as it is now.
 */
#ifndef BENCH_TREE_H
#define BENCH_TREE_H

#include "guard/git.h"

typedef struct tree {
    char *root, *top;  /* a real path P has its counterpart at ROOT/P */
    json_t *unchanged; /* the real paths, as keys, of large files that are linked and not copied */
    json_t *scenarios; /* the commit's own, outside its submodules, by their paths from the top as
                          keys */
} tree;

/* Makes it under `work`, an empty folder. With `surround`, the files that git does not track and
 * the folders around the repository are linked in. False after a complaint; free it either way. */
bool tree_extract(tree *made, const repository *from, const char *reference, const char *work,
                  bool surround);
void tree_free(tree *made);

#endif
