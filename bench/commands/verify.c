#include "commands.h"

#include "commands/options.h"
#include "judge/results.h"
#include "measure/difference.h"
#include "measure/home.h"
#include "measure/outcome.h"
#include "measure/progress.h"
#include "system/process.h"
#include "system/text.h"

static const char HELP[] =
    "Usage: flowbench verify [FOLDER...] [OPTION...]\n"
    "Runs each contender once, untimed. Where they disagree, shows the first frame, entity and\n"
    "property, call or event that differs. Without a FOLDER it takes all shipped scenarios.\n"
    "\n" SHARED_OPTIONS_HELP;

static void run_once(scenario *opened) {
    json_t *names = json_array(), *listed;
    size_t i;
    json_array_foreach(json_object_get(opened->description, "contenders"), i, listed)
        json_array_append(names, json_object_get(listed, "name"));
    json_object_set_new(opened->description, "contenders", scenario_run_all(opened, names, false));
    json_decref(names);
    difference_explain(opened);
}

static void print_agreement(const json_t *measured) {
    const json_t *contenders = json_object_get(measured, "contenders");
    const json_t *first = json_array_get(contenders, 0);
    size_t count = json_array_size(contenders);
    bool unobserved = json_is_true(json_object_get(first, "unobserved"));
    printf("%s: %zu %s at size %.0f, ", text_at(measured, "name"), count,
           count == 1   ? "contender ran"
           : unobserved ? "contenders ran"
                        : "contenders agree",
           result_number(measured, "size"));
    if (unobserved)
        puts("but plain.lua has no `result` to compare");
    else if (result_number(measured, "tolerance") > 0)
        printf("within the tolerance of %g (the largest difference is %.2g)\n",
               result_number(measured, "tolerance"), result_deviation(measured));
    else
        printf("checksum %s\n", result_checksum(first));
}

/* Adds to `ran` how many contenders the scenario had. */
static int verify(const char *folder, const scenario_options *options, size_t *ran) {
    scenario opened;
    if (scenario_open(&opened, folder, options)) run_once(&opened);
    progress_clear();
    int status = process_interrupted() ? EXIT_CANNOT : outcome_of(opened.description, stdout);
    const json_t *contenders = json_object_get(opened.description, "contenders");
    size_t count = json_array_size(contenders);
    if (status == EXIT_FINE && count) print_agreement(opened.description);
    fflush(stdout);
    *ran += count;
    scenario_close(&opened);
    return status;
}

int command_verify(int count, char **arguments) {
    run_options options;
    int status = options_parse(count, arguments, HELP, false, &options);
    if (status != OPTIONS_PROCEED) return status;
    json_t *folders = home_scenarios(options.folders, options.folder_count);
    if (!folders) return EXIT_CANNOT;
    status = EXIT_FINE;
    size_t ran = 0;
    for (size_t i = 0; i < json_array_size(folders); i++) {
        const char *folder = json_string_value(json_array_get(folders, i));
        for (int k = 0; k < options.size_count && !process_interrupted(); k++) {
            options.scenario.size = options.sizes[k];
            status = outcome_worse(status, verify(folder, &options.scenario, &ran));
        }
    }
    json_decref(folders);
    return status || ran ? status : complain("no scenario has any of those contenders");
}
