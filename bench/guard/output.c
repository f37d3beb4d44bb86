#include "guard/output.h"

#include "guard/work.h"
#include "report/figures.h"
#include "report/names.h"
#include "system/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *heading, *summary;
} kinds[FINDING_KINDS] = {
    [FINDING_REGRESSED] = {"Regressed", "performance regressed"},
    [FINDING_CHANGED] = {"Changed behaviour", "behaviour changed"},
    [FINDING_DISAGREE] = {"Contenders disagree", "contenders disagree"},
    [FINDING_MISSING] = {"Missing", "something is missing"},
    [FINDING_FAILED] = {"Not compared", "something could not be compared"},
    [FINDING_UNVERSIONED] = {"Not in the commit, so not guarded: both sides read the present file",
                             NULL},
    [FINDING_UNSURE] = {"Perhaps slower, but within the noise", NULL},
    [FINDING_IMPROVED] = {"Improved", NULL},
    [FINDING_NEW] = {"New, and not guarded", NULL},
};

static double shown_value(measure m, const json_t *scenario, double value) {
    return MEASURES[m].per_frame ? value / result_number(scenario, "frames") : value;
}

static void write_cost(document *d, const finding *item) {
    figure (*show)(double) = item->measure == MEASURE_TIME ? figure_time : figure_number;
    ratio growth = item->growth;
    document_cell(d, "%s", result_text(item->scenario, "name"));
    document_cell(d, "%s", figure_count(result_number(item->scenario, "size")).text);
    document_cell(d, "%s", item->contender);
    document_cell(d, "%s", MEASURES[item->measure].title);
    document_cell(d, "%s", show(shown_value(item->measure, item->scenario, item->before)).text);
    document_cell(d, "%s", show(shown_value(item->measure, item->scenario, item->after)).text);
    if (item->before <= 0)
        document_cell(d, "from zero");
    else if (ratio_has_interval(growth))
        document_cell(d, "%+.1f%% (%+.0f to %+.0f)", 100 * (growth.value - 1),
                      100 * (growth.low - 1), 100 * (growth.high - 1));
    else
        document_cell(d, "%+.1f%%", 100 * (growth.value - 1));
}

/* Whether it is the first regression of its contender. They stand together. */
static bool wants_cause(const findings *found, const finding *item) {
    for (const finding *other = item; other > found->items && other[-1].sides[1] == item->sides[1];
         other--)
        if (other[-1].kind == FINDING_REGRESSED) return false;
    return item->kind == FINDING_REGRESSED && json_object_get(item->sides[1], "work");
}

static void write_growth(document *d, const finding *item, const work_growth *growth) {
    double frames = result_number(item->scenario, "frames");
    document_cell(d, "%s", result_text(item->scenario, "name"));
    document_cell(d, "%s", item->contender);
    document_cell(d, "%s%s%s", growth->part, growth->place ? ", " : "",
                  growth->place ? growth->place : "");
    document_cell(d, "%s", growth->unit);
    document_cell(d, "%s", figure_number(growth->before / frames).text);
    document_cell(d, "%s", figure_number(growth->after / frames).text);
}

static void write_causes(document *d, const findings *found) {
    const finding *end = found->items + found->count;
    work_growth growths[MOST_GROWTHS];
    document_table(d, "scenario|contender|what grew|a frame's|>before|>after");
    for (const finding *item = found->items; item < end; item++) {
        if (!wants_cause(found, item) || !json_object_get(item->sides[0], "work")) continue;
        size_t count = work_growths(item->sides[0], item->sides[1], growths);
        for (size_t i = 0; i < count; i++) write_growth(d, item, &growths[i]);
    }
    document_table_end(d);
    for (const finding *item = found->items; item < end; item++) {
        if (!wants_cause(found, item)) continue;
        const char *name = result_text(item->scenario, "name");
        if (!json_object_get(item->sides[0], "work"))
            document_item(
                d, "%s, %s: the earlier side does not say what each part did, so none can be named",
                name, item->contender);
        else if (!work_growths(item->sides[0], item->sides[1], growths))
            document_item(d,
                          "%s, %s: no node or Lua function did more, so look at C code, or at how "
                          "a tick is run (flowbench profile, flowc explain)",
                          name, item->contender);
    }
}

static void write_kind(document *d, const findings *found, finding_kind kind) {
    if (!found->counts[kind]) return;
    bool allowed = kinds[kind].summary && !findings_fail(found, kind);
    document_heading(d, 3, "%s%s", kinds[kind].heading, allowed ? ", which is allowed" : "");
    document_table(d, "scenario|>size|contender|measure|>before|>after|>change");
    for (size_t i = 0; i < found->count; i++)
        if (found->items[i].kind == kind && !found->items[i].text) write_cost(d, &found->items[i]);
    document_table_end(d);
    if (kind == FINDING_REGRESSED) write_causes(d, found);
    for (const finding *item = found->items; item < found->items + found->count; item++)
        if (item->kind == kind && item->text)
            document_item(d, "%s%s%s: %s", result_text(item->scenario, "name"),
                          item->contender ? ", " : "", item->contender ? item->contender : "",
                          item->text);
    document_break(d);
}

static void write_conclusion(document *d, const findings *found, const char *against) {
    char faults[256] = "";
    for (finding_kind kind = 0; kind < FINDING_KINDS; kind++) {
        size_t used = strlen(faults);
        if (findings_fail(found, kind))
            snprintf(faults + used, sizeof faults - used, "%s%s", used ? "; " : "",
                     kinds[kind].summary);
    }
    const char *fine = found->compared ? "nothing regressed" : "there was nothing to compare";
    document_paragraph(
        d, "%s against %s: %s%s.", findings_status(found) == EXIT_FINE ? "OK" : "FAILED", against,
        *faults ? faults : fine,
        !*faults && found->counts[FINDING_UNVERSIONED] ? ", unless in a file that the commit lacks"
                                                       : "");
}

/* What matters most goes where the reader starts: a page's top, and a terminal's bottom. */
void findings_write(document *d, const findings *found, const char *against) {
    bool terminal = d->form == FORM_TERMINAL;
    if (!terminal) {
        document_heading(d, 2, "Performance");
        write_conclusion(d, found, against);
    }
    for (int i = 0; i < FINDING_KINDS; i++)
        write_kind(d, found, (finding_kind)(terminal ? FINDING_KINDS - 1 - i : i));
    if (findings_fail(found, FINDING_CHANGED))
        document_paragraph(d, "If the change of behaviour is meant, --allow-changed lets it pass.");
    if (findings_fail(found, FINDING_MISSING))
        document_paragraph(d, "If what is missing was meant to go, --allow-missing lets it pass.");
    thresholds limits = found->limits;
    document_paragraph(
        d, "Contenders compared: %zu. Thresholds: %g%% for counts, %g%% for Lua's, %g%% for times.",
        found->compared, 100 * limits.count, 100 * fmax(limits.lua, limits.count),
        100 * limits.time);
    if (terminal) write_conclusion(d, found, against);
}

void costs_write(document *d, const json_t *baseline) {
    size_t i, k;
    const json_t *scenario, *contender;
    document_table(d, "scenario|contender|>instructions a frame|>allocations a frame|"
                      ">bytes an instance");
    json_array_foreach(json_object_get(baseline, "scenarios"), i, scenario) {
        json_array_foreach(json_object_get(scenario, "contenders"), k, contender) {
            document_cell(d, "%s", result_text(scenario, "name"));
            document_cell(d, "%s", result_text(contender, "name"));
            for (measure m = 0; m < MEASURE_TIME; m++) {
                double value = result_number(contender, MEASURES[m].key);
                document_cell(d, "%s", figure_number(shown_value(m, scenario, value)).text);
            }
        }
    }
    document_table_end(d);
}

static void add_entries(json_t *entries, const char *label, const json_t *scenario,
                        const json_t *contender) {
    for (measure m = 0; m < MEASURE_COUNT; m++) {
        double value = shown_value(m, scenario, result_number(contender, MEASURES[m].key));
        if (!isfinite(value)) continue;
        json_t *name =
            json_sprintf("%s / %s / %s", label, result_text(contender, "name"), MEASURES[m].key);
        json_array_append_new(entries, json_pack("{so ss sf}", "name", name, "unit",
                                                 MEASURES[m].unit, "value", value));
    }
}

json_t *benchmark_entries(const json_t *results) {
    json_t *entries = json_array();
    size_t i, k;
    const json_t *scenario, *contender;
    json_array_foreach(json_object_get(results, "scenarios"), i, scenario) {
        char *label = scenario_label(results, scenario);
        json_array_foreach(json_object_get(scenario, "contenders"), k, contender) {
            if (result_ok(contender)) add_entries(entries, label, scenario, contender);
        }
        free(label);
    }
    return entries;
}
