/* The options of `baseline`, `check`, `compare` and `profile`. */
#ifndef BENCH_SETTINGS_H
#define BENCH_SETTINGS_H

#include "guard/findings.h"
#include "measure/scenario.h"

typedef enum guard_command {
    GUARD_BASELINE = 1,
    GUARD_CHECK = 2,
    GUARD_COMPARE = 4,
    GUARD_PROFILE = 8
} guard_command;

enum { SETTINGS_PROCEED = -1 };

typedef struct settings {
    const char *baseline, *against, *fallback;
    const char *markdown, *benchmark, *trace; /* files to write, or NULL */
    scenario_options scenario;
    bool sized;                       /* --full, --size or --frames was given */
    double threshold, time_threshold; /* NaN unless given */
    bool cost;
    allowances allowed;
    long rounds;
    char **operands;
    int operand_count;
} settings;

/* Returns SETTINGS_PROCEED, or an exit status. */
int settings_parse(settings *parsed, guard_command command, int count, char **arguments);
/* The thresholds for a comparison with the measurement `before`. */
thresholds settings_limits(const settings *chosen, const json_t *before);

#endif
