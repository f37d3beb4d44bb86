/* What the parts of a report call things, and lists of such words. */
#ifndef BENCH_NAMES_H
#define BENCH_NAMES_H

#include "judge/match.h"

/* Its name, and its size if the run has it at several. To be freed. */
char *scenario_label(const json_t *results, const json_t *scenario);
/* "plain Lua", and so on. */
const char *standard_title(standard s);
/* "win", "tie", "loss", or "" for the others. */
const char *outcome_word(outcome result);

/* Takes over `*list`, which starts as NULL, and `item`. */
void list_add(char **list, const char *between, char *item);

#endif
