/* The folder that holds flowbench's workers, shipped scenarios, headers and prebuilt code:
 * BUILD/bench beside a built flowbench, or PREFIX/lib/flowbench for an installed one. */
#ifndef BENCH_HOME_H
#define BENCH_HOME_H

#include <jansson.h>
#include <stdbool.h>

/* Absolute, and never freed. NULL, after a complaint, if there is none. */
const char *home_folder(void);
/* The path of the flowc that belongs to this flowbench, or else "flowc". Never freed. */
const char *home_flowc(void);

/* Whether it holds a scenario.lua, or a plain.lua, which needs none. */
bool folder_is_scenario(const char *folder);
/* The absolute folders of the scenarios that `names` give, each as a folder or as a shipped
 * scenario's name, or of all shipped ones if `count` is 0. NULL, after a complaint, if one is not a
 * scenario or two have the same name. */
json_t *home_scenarios(char *const *names, int count);
json_t *home_claims(void);

/* The `machine` of docs/results.md, for the workers in `home` (NULL for ours). */
json_t *home_machine(const char *home);

#endif
