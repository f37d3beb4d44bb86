/* The commands `baseline`, `check` and `compare` (docs/regressions.md). */
#include "commands.h"

#include "guard/commit.h"
#include "guard/costs.h"
#include "guard/output.h"
#include "guard/present_files.h"
#include "guard/settings.h"
#include "measure/home.h"
#include "measure/progress.h"
#include "system/files.h"
#include "system/process.h"
#include "system/text.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static json_t *scenarios_of(const json_t *results) { return json_object_get(results, "scenarios"); }
static json_t *machine_of(const json_t *results) { return json_object_get(results, "machine"); }
static const char *name_of(const json_t *folder) {
    return strrchr(json_string_value(folder), '/') + 1;
}

static json_t *begin_measurement(const scenario_options *options) {
    json_t *workload =
        json_pack("{sb sI sI ss*}", "quick", options->quick, "size", (json_int_t)options->size,
                  "frames", (json_int_t)options->frames, "only", options->only);
    return json_pack("{si ss sb so so s[]}", "format", RESULTS_FORMAT, "kind", "baseline",
                     "repeatable", true, "machine", home_machine(options->home), "options",
                     workload, "scenarios");
}

/* Takes over the record. One that --only has left empty is dropped. */
static void add_record(json_t *measurement, json_t *record) {
    if (!result_ok(record) || json_object_get(record, "absent") ||
        json_array_size(json_object_get(record, "contenders")))
        json_array_append(scenarios_of(measurement), record);
    json_decref(record);
}

static void open_folder(scenario *opened, const json_t *folders, size_t i,
                        const scenario_options *options) {
    const json_t *folder = json_array_get(folders, i);
    progress_task("[%zu/%zu] %s", i + 1, json_array_size(folders), name_of(folder));
    scenario_open(opened, json_string_value(folder), options);
}

/* NULL after a complaint. */
static json_t *folders_to_count(const settings *chosen) {
    if (!process_available("valgrind")) {
        complain("counting instructions needs valgrind, which is not installed");
        return NULL;
    }
    /* Without room the workers could not even say how they were built. */
    char *trial = folder_make_temporary(), *fault = temporary_fault(trial);
    if (trial) folder_remove(trial);
    if (fault) complain("%s", fault);
    json_t *folders = fault ? NULL : home_scenarios(chosen->operands, chosen->operand_count);
    free(fault);
    free(trial);
    return folders;
}

static bool written(bool done, const char *path) {
    return done || !complain("cannot write %s: %s", path, strerror(errno));
}

static bool save_benchmark(const settings *chosen, const json_t *measurement) {
    if (!chosen->benchmark) return true;
    json_t *entries = benchmark_entries(measurement);
    bool done = written(file_write_json(chosen->benchmark, entries), chosen->benchmark);
    json_decref(entries);
    return done;
}

/* Takes the findings, or without them a sentence that says why there are none. */
static bool save_markdown(const settings *chosen, const findings *found, const char *sentence) {
    if (!chosen->markdown) return true;
    char *text;
    size_t size;
    document d = {.out = allocated(open_memstream(&text, &size)), .form = FORM_MARKDOWN};
    if (found)
        findings_write(&d, found, sentence);
    else
        document_paragraph(&d, "%s", sentence);
    fclose(d.out);
    bool done = written(file_write(chosen->markdown, text, size), chosen->markdown);
    free(text);
    return done;
}

static int judge(const settings *chosen, const json_t *before, const json_t *after, bool paired,
                 const char *against) {
    progress_clear();
    if (process_interrupted()) return EXIT_CANNOT;
    findings found = findings_between(before, after, settings_limits(chosen, before), paired);
    found.allowed = chosen->allowed;
    findings_write(&(document){.out = stdout, .form = FORM_TERMINAL}, &found, against);
    int status = findings_status(&found);
    if (!save_markdown(chosen, &found, against) || !save_benchmark(chosen, after))
        status = EXIT_CANNOT;
    findings_free(&found);
    return status;
}

static int refuse(const settings *chosen, const char *path, const char *difference,
                  const char *advice) {
    char *sentence = text_format("%s is not comparable: %s. %s", path, difference, advice);
    complain("%s", sentence);
    save_markdown(chosen, NULL, sentence);
    free(sentence);
    return EXIT_CANNOT;
}

/* ---- baseline ------------------------------------------------------------------------------- */

/* A baseline must not enshrine a failure or a disagreement. Returns an exit status. */
static int vet_record(const json_t *record) {
    const char *name = result_text(record, "name");
    if (!result_ok(record)) return complain("%s: %s", name, result_text(record, "error"));
    const json_t *contenders = json_object_get(record, "contenders"), *each;
    const char *absent;
    json_object_foreach(json_object_get(record, "absent"), absent, each) {
        return complain("%s, %s: %s", name, absent, json_string_value(each));
    }
    const json_t *first = json_array_get(contenders, 0);
    size_t i;
    json_array_foreach(contenders, i, each) {
        if (!result_ok(each))
            return complain("%s, %s: %s", name, result_text(each, "name"),
                            result_text(each, "error"));
        if (strcmp(result_checksum(each), result_checksum(first)) == 0) continue;
        complain("%s: %s and %s disagree; `flowbench verify` shows where", name,
                 result_text(first, "name"), result_text(each, "name"));
        return EXIT_DIFFERS;
    }
    return EXIT_FINE;
}

static int record_baseline(const settings *chosen, const json_t *folders, json_t *baseline) {
    for (size_t i = 0; i < json_array_size(folders); i++) {
        scenario opened;
        open_folder(&opened, folders, i, &chosen->scenario);
        json_t *record = costs_for_baseline(&opened);
        scenario_close(&opened);
        progress_clear();
        int status = process_interrupted() ? EXIT_CANNOT : vet_record(record);
        add_record(baseline, record);
        if (status != EXIT_FINE) return status;
    }
    if (!json_array_size(scenarios_of(baseline)))
        return complain("no scenario has any of those contenders");
    bool saved = written(file_write_json(chosen->baseline, baseline), chosen->baseline) &&
                 save_benchmark(chosen, baseline);
    return saved ? EXIT_FINE : EXIT_CANNOT;
}

int command_baseline(int count, char **arguments) {
    settings chosen;
    int status = settings_parse(&chosen, GUARD_BASELINE, count, arguments);
    if (status != SETTINGS_PROCEED) return status;
    json_t *folders = folders_to_count(&chosen);
    if (!folders) return EXIT_CANNOT;
    json_t *baseline = begin_measurement(&chosen.scenario);
    status = record_baseline(&chosen, folders, baseline);
    if (status == EXIT_FINE) {
        costs_write(&(document){.out = stdout, .form = FORM_TERMINAL}, baseline);
        printf("Wrote %s\n", chosen.baseline);
    }
    json_decref(baseline);
    json_decref(folders);
    return status;
}

/* ---- check ---------------------------------------------------------------------------------- */

/* The entry for a scenario that only one side has, which there is no reason to run. */
static json_t *mention(const json_t *folder) {
    return json_pack("{so}", "name", text_to_json(name_of(folder)));
}

static const json_t *namesake(const json_t *folders, const json_t *folder) {
    for (size_t i = 0; i < json_array_size(folders); i++)
        if (strcmp(name_of(json_array_get(folders, i)), name_of(folder)) == 0)
            return json_array_get(folders, i);
    return NULL;
}

static int check_folders(const settings *chosen, const char *reference, const json_t *folders,
                         const json_t *old_folders, const char *old_home, const json_t *trees) {
    scenario_options old_options = chosen->scenario;
    old_options.home = old_home;
    old_options.absence = ABSENCE_IGNORED;
    json_t *before = begin_measurement(&old_options), *after = begin_measurement(&chosen->scenario);
    char *difference = machine_difference(machine_of(before), machine_of(after), false);
    if (difference) complain("the two builds differ, which counts as a change: %s", difference);
    free(difference);
    size_t i;
    const json_t *folder;
    json_array_foreach(old_folders, i, folder) {
        if (!namesake(folders, folder))
            json_array_append_new(scenarios_of(before), mention(folder));
    }
    for (i = 0; i < json_array_size(folders) && !process_interrupted(); i++) {
        const json_t *old = namesake(old_folders, json_array_get(folders, i));
        if (!old) {
            json_array_append_new(scenarios_of(after), mention(json_array_get(folders, i)));
            continue;
        }
        scenario sides[2];
        json_t *records[2];
        open_folder(&sides[1], folders, i, &chosen->scenario);
        scenario_open(&sides[0], json_string_value(old), &old_options);
        costs_for_pair(sides, records, settings_limits(chosen, before), chosen->rounds);
        if (!old_home) present_files_note(records[0], &sides[0], json_string_value(old), trees);
        for (int side = 0; side < 2; side++) {
            add_record(side ? after : before, records[side]);
            scenario_close(&sides[side]);
        }
    }
    int status = judge(chosen, before, after, true, reference);
    json_decref(before);
    json_decref(after);
    return status;
}

static int check_commit(const settings *chosen, const char *reference, const json_t *folders) {
    char *work = folder_make_temporary(), *home = NULL;
    if (!work) return complain("cannot make a temporary folder: %s", strerror(errno));
    json_t *old_folders = NULL, *trees = json_object();
    if (chosen->operand_count)
        old_folders = commit_folders(reference, folders, work, trees);
    else if ((home = commit_build(reference, work)))
        old_folders = commit_shipped(home);
    int status = old_folders ? check_folders(chosen, reference, folders, old_folders, home, trees)
                             : EXIT_CANNOT;
    json_decref(trees);
    json_decref(old_folders);
    folder_remove(work);
    free(work);
    free(home);
    return status;
}

static int check_counts(const settings *chosen, const json_t *baseline, const json_t *folders) {
    json_t *after = begin_measurement(&chosen->scenario);
    for (size_t i = 0; i < json_array_size(folders) && !process_interrupted(); i++) {
        const json_t *folder = json_array_get(folders, i);
        const json_t *earlier = result_named(baseline, "scenarios", name_of(folder));
        if (!earlier) {
            json_array_append_new(scenarios_of(after), mention(folder));
            continue;
        }
        scenario opened;
        open_folder(&opened, folders, i, &chosen->scenario);
        add_record(after, costs_for_check(&opened, earlier, settings_limits(chosen, baseline)));
        scenario_close(&opened);
    }
    int status = judge(chosen, baseline, after, false, chosen->baseline);
    json_decref(after);
    return status;
}

static bool is_listed(const char *list, const char *name) {
    for (size_t size; *list; list += size + strspn(list + size, ", ")) {
        size = strcspn(list, ", ");
        if (size == strlen(name) && strncmp(list, name, size) == 0) return true;
    }
    return false;
}

/* What --only leaves out is not missing. */
static void keep_only(json_t *baseline, const char *only) {
    json_t *scenarios = scenarios_of(baseline);
    for (size_t i = json_array_size(scenarios); i-- > 0;) {
        json_t *contenders = json_object_get(json_array_get(scenarios, i), "contenders");
        for (size_t k = json_array_size(contenders); k-- > 0;)
            if (!is_listed(only, result_text(json_array_get(contenders, k), "name")))
                json_array_remove(contenders, k);
        if (!json_array_size(contenders)) json_array_remove(scenarios, i);
    }
}

static void adopt_options(scenario_options *options, json_t *baseline) {
    const json_t *recorded = json_object_get(baseline, "options");
    options->quick = json_is_true(json_object_get(recorded, "quick"));
    options->size = (long)fmin(fmax(result_number(recorded, "size"), 0), 1e9);
    options->frames = (long)fmin(fmax(result_number(recorded, "frames"), 0), 1e9);
    if (options->only) {
        keep_only(baseline, options->only);
    } else {
        options->only = text_at(recorded, "only");
        options->absence = ABSENCE_IGNORED; /* what the baseline holds is missed by name */
    }
}

static int check_baseline(settings *chosen, json_t *baseline, const json_t *folders) {
    if (!result_is(baseline, "kind", "baseline"))
        return complain("%s is a run's results, not a baseline; see `flowbench compare`",
                        chosen->baseline);
    adopt_options(&chosen->scenario, baseline);
    json_t *machine = home_machine(NULL);
    char *difference = machine_difference(machine_of(baseline), machine, false);
    json_decref(machine);
    if (!difference) return check_counts(chosen, baseline, folders);
    int status;
    if (chosen->fallback && *chosen->fallback) {
        complain("%s is not comparable: %s. Comparing with %s instead.", chosen->baseline,
                 difference, chosen->fallback);
        status = check_commit(chosen, chosen->fallback, folders);
    } else {
        status = refuse(chosen, chosen->baseline, difference,
                        "Record it again here, or use --against GIT_REF.");
    }
    free(difference);
    return status;
}

int command_check(int count, char **arguments) {
    settings chosen;
    int status = settings_parse(&chosen, GUARD_CHECK, count, arguments);
    if (status != SETTINGS_PROCEED) return status;
    if (chosen.sized && !chosen.against)
        return complain("a baseline is checked at its own sizes; --full, --size and --frames go "
                        "with `baseline` or --against");
    if (!chosen.against && !file_exists(chosen.baseline))
        return complain("there is no baseline %s; `flowbench baseline` records one",
                        chosen.baseline);
    json_t *folders = folders_to_count(&chosen);
    json_t *baseline = folders && !chosen.against ? results_read(chosen.baseline) : NULL;
    status = EXIT_CANNOT;
    if (baseline) status = check_baseline(&chosen, baseline, folders);
    if (folders && chosen.against) status = check_commit(&chosen, chosen.against, folders);
    json_decref(baseline);
    json_decref(folders);
    return status;
}

/* ---- compare -------------------------------------------------------------------------------- */

static int compare_files(const settings *chosen, const json_t *before, const json_t *after) {
    const char *path = chosen->operands[0];
    bool counted = result_is(before, "kind", "baseline");
    char *difference = counted != result_is(after, "kind", "baseline")
                           ? text_format("one file is a baseline and the other a run's results")
                           : machine_difference(machine_of(before), machine_of(after), !counted);
    int status = difference ? refuse(chosen, path, difference, "Measure both in the same way.")
                            : judge(chosen, before, after, false, path);
    free(difference);
    return status;
}

int command_compare(int count, char **arguments) {
    settings chosen;
    int status = settings_parse(&chosen, GUARD_COMPARE, count, arguments);
    if (status != SETTINGS_PROCEED) return status;
    if (chosen.operand_count != 2)
        return complain("compare takes two files, the earlier one first; see --help");
    json_t *before = results_read(chosen.operands[0]), *after = results_read(chosen.operands[1]);
    status = before && after ? compare_files(&chosen, before, after) : EXIT_CANNOT;
    json_decref(before);
    json_decref(after);
    return status;
}
