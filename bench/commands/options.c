#include "commands/options.h"

#include "system/text.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_ENTITIES = 100000000,
    MOST_FRAMES = 10000000,
    MOST_ROUNDS = 1000,
    MOST_SECONDS = 86400
};
enum { TIMING_OPTIONS = 5 }; /* the first ones */

static const struct option OPTIONS[] = {
    {"out", required_argument, NULL, 'o'},  {"rounds", required_argument, NULL, 'r'},
    {"claims", no_argument, NULL, 'c'},     {"no-claims", no_argument, NULL, 'n'},
    {"verbose", no_argument, NULL, 'v'},    {"quick", no_argument, NULL, 'q'},
    {"size", required_argument, NULL, 's'}, {"frames", required_argument, NULL, 'f'},
    {"only", required_argument, NULL, 'y'}, {"timeout", required_argument, NULL, 't'},
    {"help", no_argument, NULL, 'h'},       {0},
};

static bool read_count(const char *option, const char *text, size_t length, long most,
                       long *count) {
    char *end;
    double number = strtod(text, &end);
    if (end == text + length && number >= 1 && number <= (double)most &&
        number == (double)(long)number && *text != '0') {
        *count = (long)number;
        return true;
    }
    complain("--%s needs a whole number from 1 to %ld, not \"%.*s\"", option, most, (int)length,
             text);
    return false;
}

static bool read_sizes(const char *list, run_options *options) {
    for (options->size_count = 0;; list++) {
        if (options->size_count == MAX_SIZES) {
            complain("--size takes at most %d sizes", MAX_SIZES);
            return false;
        }
        size_t length = strcspn(list, ",");
        if (!read_count("size", list, length, MOST_ENTITIES,
                        &options->sizes[options->size_count++]))
            return false;
        list += length;
        if (!*list) return true;
    }
}

static bool read_option(int option, const char *value, run_options *options) {
    scenario_options *each = &options->scenario;
    switch (option) {
    case 'o': options->out = value; return true;
    case 'r': return read_count("rounds", value, strlen(value), MOST_ROUNDS, &options->rounds);
    case 'c': options->claims = CLAIMS_ONLY; return true;
    case 'n': options->claims = CLAIMS_NONE; return true;
    case 'v': options->verbose = true; return true;
    case 'q': each->quick = true; return true;
    case 's': return read_sizes(value, options);
    case 'f': return read_count("frames", value, strlen(value), MOST_FRAMES, &each->frames);
    case 'y': each->only = value; return contenders_check(value);
    default: return read_count("timeout", value, strlen(value), MOST_SECONDS, &each->timeout);
    }
}

/* Answers --help and wrong options. */
static int answer(int option, char **arguments, const char *help) {
    if (option == 'h') return fputs(help, stdout) < 0 ? EXIT_CANNOT : EXIT_FINE;
    if (option == ':') return complain("%s needs a value", arguments[optind - 1]);
    if (option != '?') return OPTIONS_PROCEED;
    return complain("unknown option %s; see `flowbench %s --help`", arguments[optind - 1],
                    arguments[0]);
}

int options_parse(int count, char **arguments, const char *help, bool timing,
                  run_options *options) {
    *options = (run_options){.size_count = 1, .out = "results/latest"};
    const struct option *known = timing ? OPTIONS : OPTIONS + TIMING_OPTIONS;
    for (int option; (option = getopt_long(count, arguments, ":h", known, NULL)) != -1;) {
        int status = answer(option, arguments, help);
        if (status != OPTIONS_PROCEED) return status;
        if (!read_option(option, optarg, options)) return EXIT_CANNOT;
    }
    options->folders = arguments + optind;
    options->folder_count = count - optind;
    if (options->folder_count) options->scenario.absence = ABSENCE_FAILS;
    return OPTIONS_PROCEED;
}

int options_parse_none(int count, char **arguments, const char *help) {
    static const struct option known[] = {{"help", no_argument, NULL, 'h'}, {0}};
    return answer(getopt_long(count, arguments, ":h", known, NULL), arguments, help);
}

int options_parse_flag(int count, char **arguments, const char *help, const char *flag,
                       bool *given) {
    const struct option known[] = {
        {flag, no_argument, NULL, 'f'}, {"help", no_argument, NULL, 'h'}, {0}};
    int option;
    while ((option = getopt_long(count, arguments, ":h", known, NULL)) == 'f') *given = true;
    return answer(option, arguments, help);
}
