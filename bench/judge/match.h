/* Which contender is set against which in one run, and who won. */
#ifndef BENCH_MATCH_H
#define BENCH_MATCH_H

#include "judge/results.h"

/* A difference smaller than this is a tie, however sure it is. */
#define SMALLEST_DIFFERENCE 1.02

typedef enum outcome {
    OUTCOME_NONE,   /* one of the two did not run, or the scenario's contenders disagree */
    OUTCOME_UNSURE, /* one round gives no interval */
    OUTCOME_TIE,
    OUTCOME_WIN,
    OUTCOME_LOSS
} outcome;

typedef struct match {
    const json_t *subject, *against;
    ratio speed; /* how many times as fast the subject is */
    outcome outcome;
} match;

typedef enum rival { RIVAL_LUA54, RIVAL_NOJIT, RIVAL_LUAJIT, RIVAL_C } rival;
/* Which form of Lua stands for a VM: plain.lua, NAME.lua, or the fastest of those and tuned.lua. */
typedef enum standard { PLAIN, BINDINGS, FASTEST } standard;

/* "Lua 5.4" and so on. */
const char *rival_title(rival r);
/* The contender that stands for a rival, or NULL. LuaJIT's fastest may have the JIT off. */
const json_t *rival_contender(const json_t *scenario, rival r, standard s);

outcome speed_outcome(ratio speed);
match match_contenders(const json_t *scenario, const json_t *subject, const json_t *against);
/* Where the VM matters to graphs too, the subject is the one that ran on `against`'s VM. */
match match_against(const json_t *scenario, const char *subject, const json_t *against);

typedef struct pairing {
    const char *subject;
    rival rival;
} pairing;

match match_pairing(const json_t *scenario, pairing p, standard s);

/* Whether no other scenario of its name has a larger size. */
bool is_largest_of_name(const json_t *results, const json_t *scenario);
/* Whether it counts in means: of several sizes it is the largest, and it is not `apart`, unless
 * all are. */
bool is_in_mean(const json_t *results, const json_t *scenario);
size_t count_in_mean(const json_t *results);

/* One pairing over the scenarios that count in means. */
typedef struct standing {
    size_t count, wins, ties, losses;
    size_t absent; /* scenarios that would count, but gave no ratio */
    ratio mean;
    double p99, worst_frame; /* the same mean, of those frames */
    double worst;
    const json_t *worst_scenario;
} standing;

standing standing_of(const json_t *results, pairing p, standard s);

/* Its frames were still getting faster or slower while they were timed. */
bool is_unsettled(const json_t *contender);
/* How much a scenario's typical contender varied from round to round, as a fraction. */
double scenario_noise(const json_t *scenario);
bool is_noisy(const json_t *scenario);

#endif
