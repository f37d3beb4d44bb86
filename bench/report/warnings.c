/* What failed, and what should make a reader doubt the rest. */
#include "report/figures.h"
#include "report/names.h"
#include "report/sections.h"
#include "system/text.h"

#include <stdlib.h>

static void write_failures_of(document *d, const json_t *results, const json_t *scenario) {
    char *label = scenario_label(results, scenario);
    if (result_is(scenario, "status", "failed"))
        document_item(d, "FAILED: %s could not run: %s", label, result_text(scenario, "error"));
    if (result_is(scenario, "status", "differs"))
        document_item(d, "FAILED: the contenders of %s disagree, so it has no ratios.", label);
    size_t i;
    const json_t *contender;
    json_array_foreach(json_object_get(scenario, "contenders"), i, contender) {
        if (!result_ok(contender))
            document_item(d, "FAILED: %s did not finish %s (%s).", result_text(contender, "name"),
                          label, result_text(contender, "status"));
    }
    free(label);
}

void write_failures(document *d, const json_t *results) {
    size_t i;
    const json_t *scenario;
    json_array_foreach(json_object_get(results, "scenarios"), i, scenario)
        write_failures_of(d, results, scenario);
    json_array_foreach(json_object_get(results, "claims"), i, scenario)
        write_failures_of(d, results, scenario);
    document_break(d);
}

/* What to warn of, gathered over all scenarios. Each list is NULL while it is empty. */
typedef struct doubts {
    bool brief; /* name scenarios, but not each contender */
    char *unsettled, *flushed, *noisy;
} doubts;

static void gather_doubts(doubts *all, const json_t *results, const json_t *scenario) {
    char *label = scenario_label(results, scenario), *unsettled = NULL;
    size_t i;
    const json_t *contender;
    json_array_foreach(json_object_get(scenario, "contenders"), i, contender) {
        const char *name = result_text(contender, "name");
        double drift = result_number(contender, "drift");
        if (is_unsettled(contender))
            list_add(&unsettled, ", ", text_format("%s %+.0f%%", name, 100 * (drift - 1)));
        if (result_number(json_object_get(contender, "jit"), "flushes") > 0)
            list_add(&all->flushed, ", ", text_format("%s in %s", name, label));
    }
    if (unsettled)
        list_add(&all->unsettled, ", ",
                 all->brief ? text_format("%s", label) : text_format("%s (%s)", label, unsettled));
    if (is_noisy(scenario))
        list_add(&all->noisy, ", ",
                 text_format("%s (%.0f%%)", label, 100 * scenario_noise(scenario)));
    free(unsettled);
    free(label);
}

void write_warnings(document *d, const json_t *results, bool brief) {
    doubts all = {.brief = brief};
    size_t i;
    const json_t *scenario;
    json_array_foreach(json_object_get(results, "scenarios"), i, scenario)
        gather_doubts(&all, results, scenario);
    json_array_foreach(json_object_get(results, "claims"), i, scenario)
        gather_doubts(&all, results, scenario);
    bool quick = json_is_true(json_object_get(results, "quick"));
    if (quick || all.unsettled || all.flushed || all.noisy) document_heading(d, 2, "Warnings");
    if (quick) document_item(d, "This was a quick run, at small sizes that fit the caches.");
    if (all.unsettled)
        document_item(d,
                      "Not settled: frame times changed from the first half to the second in %s. "
                      "A longer warmup may help.",
                      all.unsettled);
    if (all.flushed) document_item(d, "LuaJIT flushed its traces: %s.", all.flushed);
    if (all.noisy)
        document_item(d,
                      "The machine was noisy: times varied from round to round in %s. That "
                      "widens intervals, and may turn a win or a loss into a tie.",
                      all.noisy);
    document_break(d);
    free(all.unsettled);
    free(all.flushed);
    free(all.noisy);
}
