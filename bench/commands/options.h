/* The options that `run` and `verify` share. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include "measure/scenario.h"

enum { MAX_SIZES = 32, OPTIONS_PROCEED = -1 };

typedef enum claims_choice { CLAIMS_BY_DEFAULT, CLAIMS_ONLY, CLAIMS_NONE } claims_choice;

typedef struct run_options {
    scenario_options scenario;
    long sizes[MAX_SIZES]; /* one 0 for each scenario's own */
    int size_count;
    long rounds;
    const char *out;
    bool verbose;
    claims_choice claims;
    char **folders;
    int folder_count;
} run_options;

#define SHARED_OPTIONS_HELP                                                                        \
    "  --quick           smaller sizes\n"                                                          \
    "  --size N[,N...]   run at these sizes in place of each scenario's own\n"                     \
    "  --frames N        this many timed frames, after the scenario's warm-up\n"                   \
    "  --only A[,B...]   only these contenders\n"                                                  \
    "  --timeout SECONDS a contender has hung after this long without a frame (60)\n"

/* `timing` allows the options that only `run` has. Returns OPTIONS_PROCEED, or an exit status. */
int options_parse(int count, char **arguments, const char *help, bool timing, run_options *options);

/* For commands that have no option but --help. */
int options_parse_none(int count, char **arguments, const char *help);
/* For those that also have one flag. */
int options_parse_flag(int count, char **arguments, const char *help, const char *flag,
                       bool *given);

#endif
