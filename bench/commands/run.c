#include "commands.h"

#include "commands/options.h"
#include "judge/results.h"
#include "measure/difference.h"
#include "measure/home.h"
#include "measure/outcome.h"
#include "measure/progress.h"
#include "measure/rounds.h"
#include "measure/shared.h"
#include "report/report.h"
#include "system/clock.h"
#include "system/files.h"
#include "system/process.h"
#include "system/text.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char HELP[] =
    "Usage: flowbench run [FOLDER...] [OPTION...]\n"
    "Times every contender of the given scenarios, or of all shipped ones and the three claims,\n"
    "checks that they agree, and writes results.json, report.md and report.html.\n"
    "\n" SHARED_OPTIONS_HELP
    "  --rounds N        exactly N rounds each; by default 3 or more, as time allows\n"
    "  --claims          only the experiments on the three claims\n"
    "  --no-claims       leave those out, as a FOLDER, --size or --only does\n"
    "  --verbose         print every table, and not only the verdict\n"
    "  --out DIR         where to write (results/latest)\n";

/* What measuring all that is shipped may take, which leaves `make bench` within five minutes. */
enum { SHIPPED_SECONDS = 240 };

static const rounds_plan FULL = {.fewest = 3, .most = 15, .seconds = 20};
static const rounds_plan CLAIM = {.fewest = 5, .most = 15, .seconds = 7};
static const rounds_plan QUICK = {.fewest = 3, .most = 7, .seconds = 1.5};

typedef struct session {
    const run_options *options;
    size_t done, total;
    int status;
    int64_t start;
    double wanted; /* the seconds in the plans of the scenarios that have not begun */
} session;

/* When the shipped scenarios are behind time, those that are left give up spare rounds alike. */
static rounds_plan choose_plan(session *run, rounds_plan plan) {
    const run_options *options = run->options;
    if (options->rounds) return (rounds_plan){(int)options->rounds, (int)options->rounds, 0};
    if (options->scenario.quick) return QUICK;
    if (options->folder_count || options->sizes[0]) return plan;
    double left = SHIPPED_SECONDS - (double)(clock_now() - run->start) / 1e9;
    double share = fmin(1, left / run->wanted);
    run->wanted -= plan.seconds;
    plan.seconds *= share;
    return plan;
}

static void measure(session *run, const char *folder, long size, rounds_plan plan, json_t *into) {
    const char *name = strrchr(folder, '/') + 1;
    if (size)
        progress_task("[%zu/%zu] %s, size %ld", ++run->done, run->total, name, size);
    else
        progress_task("[%zu/%zu] %s", ++run->done, run->total, name);
    progress_step("preparing");
    scenario_options options = run->options->scenario;
    options.size = size;
    plan = choose_plan(run, plan);
    scenario opened;
    if (scenario_open(&opened, folder, &options)) {
        rounds_measure(&opened, plan);
        if (!process_interrupted()) difference_explain(&opened);
        if (!process_interrupted()) shared_measure(&opened);
    }
    progress_clear();
    int status = process_interrupted() ? EXIT_CANNOT : outcome_of(opened.description, stderr);
    run->status = outcome_worse(run->status, status);
    if (status || json_array_size(json_object_get(opened.description, "contenders")))
        json_array_append(into, opened.description);
    scenario_close(&opened);
}

static json_t *measure_all(session *run, const json_t *folders, rounds_plan plan) {
    json_t *measured = json_array();
    for (size_t i = 0; i < json_array_size(folders); i++)
        for (int k = 0; k < run->options->size_count && !process_interrupted(); k++)
            measure(run, json_string_value(json_array_get(folders, i)), run->options->sizes[k],
                    plan, measured);
    return measured;
}

static json_t *begin_results(const run_options *options) {
    char date[32];
    time_t now = time(NULL);
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime(&now));
    json_t *machine = home_machine(NULL);
    if (!text_at(machine, "hyperfine") && !process_interrupted())
        complain("hyperfine is not installed, so whole processes are not timed");
    return json_pack("{si ss sb so}", "format", 1, "date", date, "quick", options->scenario.quick,
                     "machine", machine);
}

/* The reports go first: drawing them takes long enough to be interrupted, and then nothing is
 * saved. */
static bool publish(json_t *results, const char *folder, bool verbose) {
    report_print(stdout, results, verbose);
    bool drawn = report_write(results, folder);
    if (!drawn && process_interrupted()) return false;
    char *path = text_format("%s/results.json", folder);
    bool written = file_write_json(path, results);
    if (!written) complain("cannot write %s: %s", path, strerror(errno));
    free(path);
    if (!written || !drawn) return false;
    printf("Wrote results.json, report.md and report.html in %s\n", folder);
    return true;
}

static bool any_ran(const json_t *measured) {
    for (size_t i = 0; i < json_array_size(measured); i++) {
        const json_t *contenders = json_object_get(json_array_get(measured, i), "contenders");
        for (size_t k = 0; k < json_array_size(contenders); k++)
            if (result_ok(json_array_get(contenders, k))) return true;
    }
    return false;
}

static int run_all(const run_options *options, const json_t *scenarios, const json_t *claims) {
    size_t folders = json_array_size(scenarios) + json_array_size(claims);
    session run = {.options = options,
                   .total = folders * (size_t)options->size_count,
                   .start = clock_now(),
                   .wanted = FULL.seconds * (double)json_array_size(scenarios) +
                             CLAIM.seconds * (double)json_array_size(claims)};
    json_t *results = begin_results(options);
    json_t *measured = measure_all(&run, scenarios, FULL);
    json_t *tested = measure_all(&run, claims, CLAIM);
    bool empty = !any_ran(measured) && !any_ran(tested);
    json_object_update_new(results, json_pack("{sf so so}", "seconds",
                                              round((double)(clock_now() - run.start) / 1e8) / 10,
                                              "scenarios", measured, "claims", tested));
    if (empty && !process_interrupted())
        complain("%s, so %s is left as it was",
                 run.status ? "nothing was measured" : "no scenario has any of those contenders",
                 options->out);
    if (empty || process_interrupted() || !publish(results, options->out, options->verbose))
        run.status = EXIT_CANNOT;
    json_decref(results);
    return run.status;
}

static bool wants_claims(const run_options *options) {
    if (options->claims != CLAIMS_BY_DEFAULT) return options->claims == CLAIMS_ONLY;
    return !options->folder_count && !options->sizes[0] && !options->scenario.only;
}

int command_run(int count, char **arguments) {
    run_options options;
    int status = options_parse(count, arguments, HELP, true, &options);
    if (status != OPTIONS_PROCEED) return status;
    if (options.claims == CLAIMS_ONLY && options.folder_count)
        return complain("--claims takes no folder");
    json_t *scenarios = home_scenarios(options.folders, options.folder_count);
    if (!scenarios) return EXIT_CANNOT;
    if (options.claims == CLAIMS_ONLY) json_array_clear(scenarios);
    json_t *claims = wants_claims(&options) ? home_claims() : NULL;
    /* Better to learn this now than after minutes of measuring. */
    if (folder_make(options.out) && access(options.out, W_OK) == 0)
        status = run_all(&options, scenarios, claims);
    else
        status = complain("cannot write in %s: %s", options.out, strerror(errno));
    json_decref(claims);
    json_decref(scenarios);
    return status;
}
