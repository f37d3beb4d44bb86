#include "guard/settings.h"

#include "system/text.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Half of the smallest slowdown that is to be caught. */
#define GRAPH_THRESHOLD 0.005
#define LUA_THRESHOLD 0.01
/* For figures that were taken with random seeds: a timed run's, or a baseline of version 0.1.0. */
#define LOOSE_THRESHOLD 0.02
/* Two builds of the same code can differ by several percent in time, through alignment alone. */
#define DEFAULT_TIME_THRESHOLD 0.1

enum {
    RECORDING = GUARD_BASELINE | GUARD_CHECK,
    JUDGING = GUARD_CHECK | GUARD_COMPARE,
    RUNNING = RECORDING | GUARD_PROFILE
};

static const struct known {
    int letter, commands;
    const char *name, *value, *help;
} known[] = {
    {'b', RECORDING, "baseline", "FILE", "the baseline (results/baseline.json)"},
    {'a', GUARD_CHECK, "against", "GIT_REF", "compare with that commit, by the clock too"},
    {'f', GUARD_CHECK, "fallback", "GIT_REF", "do so only if the baseline is not comparable"},
    {'t', JUDGING, "threshold", "PERCENT", "how much a count may grow (0.5; for Lua, 1)"},
    {'c', JUDGING, "allow-changed", NULL, "list changed behaviour, and fail only for costs"},
    {'M', JUDGING, "allow-missing", NULL, "likewise for a scenario or contender that is gone"},
    {'T', JUDGING, "time-threshold", "PERCENT", "how much a time may grow (10, or the threshold)"},
    {'r', GUARD_CHECK, "rounds", "N", "rounds of timing against a commit (3); 0 for none"},
    {'o', RUNNING, "only", "A[,B...]", "only these contenders"},
    {'q', RECORDING, "quick", NULL, "each scenario's quick sizes (the default)"},
    {'q', GUARD_PROFILE, "quick", NULL, "the scenario's quick sizes"},
    {'F', RECORDING, "full", NULL, "each scenario's full sizes"},
    {'s', RUNNING, "size", "N", "this size"},
    {'n', RUNNING, "frames", "N", "this many timed frames"},
    {'w', RUNNING, "timeout", "SECONDS", "a contender has hung after this long without a frame"},
    {'m', JUDGING, "markdown", "FILE", "also write the findings for a pull request"},
    {'j', RECORDING | JUDGING, "benchmark-json", "FILE",
     "also write the costs for github-action-benchmark"},
    {'e', GUARD_PROFILE, "trace", "FILE", "also write a Chrome trace"},
    {'C', GUARD_PROFILE, "cost", NULL, "instead, time what the scene's profile adds to a frame"},
    {'h', RUNNING | JUDGING, "help", NULL, "show this"},
};
enum { KNOWN_COUNT = sizeof known / sizeof *known };

static const char *const introductions[] = {
    [GUARD_BASELINE] = "Usage: flowbench baseline [FOLDER...] [OPTION...]\n"
                       "Records instructions, allocations, bytes per instance and checksums, for\n"
                       "the given scenarios or all shipped ones.\n",
    [GUARD_CHECK] = "Usage: flowbench check [FOLDER...] [OPTION...]\n"
                    "Compares them with a baseline, at the sizes that it was recorded with, or\n"
                    "with another commit. Given folders, it takes only those from the commit.\n",
    [GUARD_COMPARE] = "Usage: flowbench compare BEFORE.json AFTER.json [OPTION...]\n"
                      "Compares two saved runs, or two baselines.\n",
    [GUARD_PROFILE] =
        "Usage: flowbench profile FOLDER [OPTION...]\n"
        "Shows the time of each behaviour, handler, tick, loop, query, host function\n"
        "and Lua function. By default it runs the graphs, or without any the Lua.\n",
};

static int print_help(guard_command command) {
    puts(introductions[command]);
    for (const struct known *k = known; k < known + KNOWN_COUNT; k++)
        if (k->commands & (int)command)
            printf("  --%s %-*s %s\n", k->name, 22 - (int)strlen(k->name), k->value ? k->value : "",
                   k->help);
    return EXIT_FINE;
}

static bool read_whole(const char *name, const char *text, long least, long most, long *whole) {
    char *end;
    double number = strtod(text, &end);
    if (end == text || *end || !(number >= (double)least && number <= (double)most) ||
        number != floor(number))
        return !complain("--%s needs a whole number from %ld to %ld, not \"%s\"", name, least, most,
                         text);
    *whole = (long)number;
    return true;
}

static bool read_percent(const char *name, const char *text, double *fraction) {
    char *end;
    *fraction = strtod(text, &end) / 100;
    if (end != text && (!*end || strcmp(end, "%") == 0) && *fraction >= 0 && isfinite(*fraction))
        return true;
    return !complain("--%s needs a percentage such as 2 or 0.5, not \"%s\"", name, text);
}

static bool read_option(settings *parsed, int letter, const char *name, const char *value) {
    scenario_options *each = &parsed->scenario;
    parsed->sized |= strchr("Fsn", letter) != NULL;
    switch (letter) {
    case 'b': parsed->baseline = value; return true;
    case 'a': parsed->against = value; return true;
    case 'f': parsed->fallback = value; return true;
    case 'm': parsed->markdown = value; return true;
    case 'e': parsed->trace = value; return true;
    case 'j': parsed->benchmark = value; return true;
    case 'C': parsed->cost = true; return true;
    case 'q': each->quick = true; return true;
    case 'F': each->quick = false; return true;
    case 'o': each->only = value; return contenders_check(value);
    case 'c': parsed->allowed.changed = true; return true;
    case 'M': parsed->allowed.missing = true; return true;
    case 't': return read_percent(name, value, &parsed->threshold);
    case 'T': return read_percent(name, value, &parsed->time_threshold);
    case 'r': return read_whole(name, value, 0, 250, &parsed->rounds);
    case 's': return read_whole(name, value, 1, 100000000, &each->size);
    case 'n': return read_whole(name, value, 1, 10000000, &each->frames);
    default: return read_whole(name, value, 1, 86400, &each->timeout);
    }
}

int settings_parse(settings *parsed, guard_command command, int count, char **arguments) {
    struct option options[KNOWN_COUNT + 1] = {{0}}, *next = options;
    for (const struct known *k = known; k < known + KNOWN_COUNT; k++)
        if (k->commands & (int)command)
            *next++ = (struct option){k->name, k->value ? required_argument : no_argument, NULL,
                                      k->letter};
    *parsed = (settings){.baseline = "results/baseline.json",
                         .scenario = {.quick = command != GUARD_PROFILE},
                         .threshold = NAN,
                         .time_threshold = NAN,
                         .rounds = 3};
    for (int letter, at = 0; (letter = getopt_long(count, arguments, ":h", options, &at)) != -1;) {
        if (letter == 'h') return print_help(command);
        if (letter == ':') return complain("%s needs a value", arguments[optind - 1]);
        if (letter == '?')
            return complain("unknown option %s; see `flowbench %s --help`", arguments[optind - 1],
                            arguments[0]);
        if (!read_option(parsed, letter, options[at].name, optarg)) return EXIT_CANNOT;
    }
    parsed->operands = arguments + optind;
    parsed->operand_count = count - optind;
    if (parsed->operand_count) parsed->scenario.absence = ABSENCE_FAILS;
    return SETTINGS_PROCEED;
}

thresholds settings_limits(const settings *chosen, const json_t *before) {
    thresholds limits = {
        .count = GRAPH_THRESHOLD, .lua = LUA_THRESHOLD, .time = chosen->time_threshold};
    if (!json_is_true(json_object_get(before, "repeatable")))
        limits.count = limits.lua = LOOSE_THRESHOLD;
    if (!isnan(chosen->threshold)) limits.count = limits.lua = chosen->threshold;
    if (isnan(limits.time)) limits.time = fmax(DEFAULT_TIME_THRESHOLD, limits.count);
    return limits;
}
