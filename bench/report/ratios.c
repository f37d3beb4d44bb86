/* Every scenario's ratios, and Flow's own targets. */
#include "report/figures.h"
#include "report/names.h"
#include "report/sections.h"
#include "system/text.h"

#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* With what Flow sets out to reach against the fastest contender; 0 where it sets nothing. */
static const struct column {
    pairing pairing;
    double mean, worst;
} columns[] = {
    {{"flow-stepped", RIVAL_LUA54}, 0, 0},
    {{"flow-batched", RIVAL_NOJIT}, 2.8, 1},
    {{"flow", RIVAL_LUA54}, 9, 3},
    {{"flow", RIVAL_NOJIT}, 0, 0},
    {{"flow", RIVAL_LUAJIT}, 1.05, 0.4},
    {{"flow-native", RIVAL_LUA54}, 0, 0},
    {{"flow-native", RIVAL_LUAJIT}, 1.2, 0.45},
    {{"flow-native", RIVAL_C}, 0, 0},
};

static void write_speed(document *d, ratio speed) {
    document_cell(d, "%s", (d->form == FORM_TERMINAL ? figure_marked : figure_speed)(speed).text);
    if (speed_outcome(speed) == OUTCOME_LOSS) document_cell_kind(d, "loss");
}

static void write_rows(document *d, const json_t *results, standard s, bool apart) {
    size_t i;
    const json_t *scenario;
    json_array_foreach(json_object_get(results, "scenarios"), i, scenario) {
        if (json_is_true(json_object_get(scenario, "apart")) != apart) continue;
        char *label = scenario_label(results, scenario);
        document_cell(d, "%s", label);
        free(label);
        for (size_t k = 0; k < COUNT(columns); k++)
            write_speed(d, match_pairing(scenario, columns[k].pairing, s).speed);
    }
}

bool has_ratios(const json_t *results, standard s) {
    size_t i;
    const json_t *scenario;
    json_array_foreach(json_object_get(results, "scenarios"), i, scenario) {
        for (size_t k = 0; k < COUNT(columns); k++)
            if (match_pairing(scenario, columns[k].pairing, s).outcome) return true;
    }
    return false;
}

void write_ratios(document *d, const json_t *results, standard s) {
    char *headings = text_format("scenario");
    for (size_t i = 0; i < COUNT(columns); i++) {
        pairing p = columns[i].pairing;
        const char *executor = d->form == FORM_TERMINAL ? strchr(p.subject, '-') : NULL;
        list_add(
            &headings, "|>",
            text_format("%s vs %s", executor ? executor + 1 : p.subject, rival_title(p.rival)));
    }
    document_table(d, headings);
    free(headings);
    write_rows(d, results, s, false);
    if (count_in_mean(results) > 1) {
        document_cell(d, "mean");
        for (size_t i = 0; i < COUNT(columns); i++)
            write_speed(d, standing_of(results, columns[i].pairing, s).mean);
    }
    write_rows(d, results, s, true);
    document_table_end(d);
}

static void write_target(document *d, double speed, double target) {
    if (target == 0)
        document_cell(d, "-");
    else
        document_cell(d, "%gx: %s", target, speed >= target ? "met" : "MISSED");
}

void write_targets(document *d, const json_t *results) {
    document_table(d, "pair|>geometric mean|>target|>worst|in|>target");
    size_t absent = 0;
    for (size_t i = 0; i < COUNT(columns); i++) {
        pairing p = columns[i].pairing;
        standing total = standing_of(results, p, FASTEST);
        if (!total.count) continue;
        absent += total.absent;
        document_cell(d, "%s vs %s", p.subject, rival_title(p.rival));
        document_cell(d, "%s", figure_interval(total.mean).text);
        write_target(d, total.mean.value, columns[i].mean);
        document_cell(d, "%sx", figure_number(total.worst).text);
        document_cell(d, "%s", result_text(total.worst_scenario, "name"));
        write_target(d, total.worst, columns[i].worst);
    }
    document_table_end(d);
    document_note(d,
                  "These are times as fast as the fastest Lua of each VM, or as C that uses only "
                  "Flow's public API. The targets are for a full run of the shipped scenarios.%s",
                  absent ? " Some scenarios gave no ratio, and are missing from the means." : "");
}
