/* Lists and text, which are observed as one word: a hash of what they hold. */
#ifndef BENCH_LISTS_H
#define BENCH_LISTS_H

#include "worker/worker.h"

double list_word_from_value(const flow_scene *scene, flow_type type, flow_value value);
/* Takes a table for a list and a string for a text. Returns false for anything else. */
bool list_word_from_lua(const worker *self, lua_State *L, int index, flow_type type, double *word);
/* From now on, keeps what each hash stands for, and forgets what was kept so far. */
void lists_keep_contents(void);
/* A text's string, or an array with the bits of each word of a list. NULL if it was not kept. */
const json_t *list_contents(flow_type type, double word);
/* As such a table or string, with entities as their spawn numbers. */
void list_push(const worker *self, lua_State *L, flow_type type, flow_value value);

#endif
