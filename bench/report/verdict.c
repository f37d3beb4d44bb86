/* What a run says as a whole: one sentence, one small grid, and the slowest frames. */
#include "report/figures.h"
#include "report/names.h"
#include "report/sections.h"
#include "system/text.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_SUBJECTS = 2, MOST_ROWS = 6 };

typedef struct subject {
    const char *name, *heading, *title;
} subject;

/* The last two stand in only where the first two did not run. */
static const subject SUBJECTS[] = {
    {"flow", "Flow's default", "Flow"},
    {"flow-native", "Flow compiled to C", "Flow compiled to C"},
    {"flow-batched", "Flow, batched", "batched Flow"},
    {"flow-stepped", "Flow, stepped", "stepped Flow"},
};

typedef struct row {
    standard standard;
    rival rival;
    figure title;
    standing cells[MOST_SUBJECTS];
} row;

typedef struct grid {
    const subject *subjects[MOST_SUBJECTS];
    row rows[MOST_ROWS];
    size_t subject_count, row_count;
    bool tuned;
} grid;

static const json_t *scenarios_of(const json_t *results) {
    return json_object_get(results, "scenarios");
}

static bool tuned_ran(const json_t *results) {
    size_t i, k;
    const json_t *scenario, *contender;
    json_array_foreach(scenarios_of(results), i, scenario) {
        json_array_foreach(json_object_get(scenario, "contenders"), k, contender) {
            if (text_ends_with(result_text(contender, "name"), "-tuned") &&
                is_in_mean(results, scenario))
                return true;
        }
    }
    return false;
}

static bool has_met_lua(const json_t *results, const char *name) {
    for (standard s = PLAIN; s <= FASTEST; s++)
        for (rival r = RIVAL_LUA54; r <= RIVAL_LUAJIT; r++)
            if (standing_of(results, (pairing){name, r}, s).count) return true;
    return false;
}

static void add_rows(grid *g, const json_t *results, standard s) {
    for (rival r = RIVAL_LUA54; r <= RIVAL_LUAJIT; r++) {
        row made = {.standard = s, .rival = r};
        snprintf(made.title.text, sizeof made.title.text, "%s%s%s",
                 s == PLAIN     ? "plain "
                 : s == FASTEST ? "tuned "
                                : "",
                 rival_title(r), s == BINDINGS ? " on the bindings" : "");
        size_t count = 0;
        for (size_t k = 0; k < g->subject_count; k++) {
            made.cells[k] = standing_of(results, (pairing){g->subjects[k]->name, r}, s);
            count += made.cells[k].count;
        }
        if (count) g->rows[g->row_count++] = made;
    }
}

/* The fastest Lua is always in some row: that on the bindings has its own unless there is tuned. */
static grid make_grid(const json_t *results) {
    grid g = {.tuned = tuned_ran(results)};
    for (size_t i = 0; i < sizeof SUBJECTS / sizeof *SUBJECTS; i++) {
        if (i == MOST_SUBJECTS && g.subject_count) break;
        if (has_met_lua(results, SUBJECTS[i].name)) g.subjects[g.subject_count++] = &SUBJECTS[i];
    }
    add_rows(&g, results, PLAIN);
    add_rows(&g, results, g.tuned ? FASTEST : BINDINGS);
    return g;
}

/* ---- The sentence --------------------------------------------------------------------------- */

static char *clause_for(const row *against) {
    ratio speed = against->cells[0].mean;
    outcome result = speed_outcome(speed);
    return text_format("%s times as fast as %s%s", figure_number(speed.value).text,
                       against->title.text,
                       result == OUTCOME_LOSS  ? " (a loss)"
                       : result == OUTCOME_TIE ? " (a tie)"
                                               : "");
}

/* Joins a list's items as "a, b and c". */
static void add_clause(char **list, size_t index, size_t count, char *clause) {
    list_add(list, index + 1 == count ? " and " : ", ", clause);
}

/* It names the ordinary Lua of both VMs, and whichever rival is the hardest. */
static void write_sentence(document *d, const json_t *results, const grid *g) {
    const row *named[MOST_ROWS], *hardest = NULL;
    size_t count = 0;
    for (const row *each = g->rows; each < g->rows + g->row_count; each++)
        if (each->cells[0].count &&
            (!hardest || each->cells[0].mean.value < hardest->cells[0].mean.value))
            hardest = each;
    for (const row *each = g->rows; each < g->rows + g->row_count; each++) {
        bool ordinary = each->standard == g->rows[0].standard && each->rival != RIVAL_NOJIT;
        if (each == hardest || (ordinary && each->cells[0].count)) named[count++] = each;
    }
    if (!count) return;
    char *clauses = NULL;
    for (size_t i = 0; i < count; i++) add_clause(&clauses, i, count, clause_for(named[i]));
    const standing *first = &named[0]->cells[0];
    char *scope = first->count > 1 ? text_format("%zu scenarios, on average", first->count)
                                   : scenario_label(results, first->worst_scenario);
    document_lead(d, "In %s, %s is %s.", scope, g->subjects[0]->title, clauses);
    free(scope);
    free(clauses);
}

static const json_t *first_in_mean(const json_t *results) {
    size_t i;
    const json_t *scenario;
    json_array_foreach(scenarios_of(results), i, scenario) {
        if (is_in_mean(results, scenario)) return scenario;
    }
    return NULL;
}

/* For a scenario that has only Lua. Returns whether there was anything to say. */
static bool write_lua_sentence(document *d, const json_t *results) {
    const json_t *scenario = first_in_mean(results), *ran[RIVAL_LUAJIT + 1];
    if (count_in_mean(results) != 1 || !result_ok(scenario)) return false;
    const char *titles[RIVAL_LUAJIT + 1];
    size_t count = 0;
    for (rival r = RIVAL_LUA54; r <= RIVAL_LUAJIT; r++) {
        ran[count] = rival_contender(scenario, r, PLAIN);
        titles[count] = rival_title(r);
        count += ran[count] != NULL;
    }
    char *clauses = NULL, *label = scenario_label(results, scenario);
    for (size_t i = 0; i < count; i++)
        add_clause(&clauses, i, count,
                   text_format("%s on %s", figure_time(result_number(ran[i], "ns_per_frame")).text,
                               titles[i]));
    if (count) document_lead(d, "In %s, a frame of plain Lua takes %s.", label, clauses);
    if (result_number(scenario, "behaviour_count") == 0)
        document_note(
            d, "To compare it with a graph, name the graph in the `behaviours` of a scenario.lua.");
    free(clauses);
    free(label);
    return count;
}

/* ---- The grid ------------------------------------------------------------------------------- */

static void add_count(char **list, size_t count, const char *one, const char *many) {
    if (count) list_add(list, ", ", text_format("%zu %s", count, count == 1 ? one : many));
}

static void write_standing(document *d, const standing *total, bool several) {
    if (!total->count) {
        document_cell(d, "-");
        return;
    }
    outcome result = speed_outcome(total->mean);
    char *detail = NULL;
    if (several) {
        add_count(&detail, total->wins, "win", "wins");
        add_count(&detail, total->ties, "tie", "ties");
        add_count(&detail, total->losses, "loss", "losses");
    } else if (result != OUTCOME_UNSURE) {
        detail =
            text_format("%s, %s to %s", outcome_word(result), figure_number(total->mean.low).text,
                        figure_number(total->mean.high).text);
    }
    document_cell(d, "%s  %s", figure_marked(total->mean).text, detail ? detail : "one round");
    document_cell_kind(d, result == OUTCOME_WIN    ? "verdict win"
                          : result == OUTCOME_LOSS ? "verdict loss"
                                                   : "verdict");
    free(detail);
}

static void write_grid(document *d, const grid *g, bool several) {
    char *headings = text_format("times as fast as");
    for (size_t k = 0; k < g->subject_count; k++)
        list_add(&headings, "|", text_format("%s", g->subjects[k]->heading));
    document_table(d, headings);
    free(headings);
    for (const row *each = g->rows; each < g->rows + g->row_count; each++) {
        document_cell(d, "%s", each->title.text);
        for (size_t k = 0; k < g->subject_count; k++) write_standing(d, &each->cells[k], several);
    }
    document_table_end(d);
}

static void write_key(document *d, const json_t *results, const grid *g) {
    char *apart = NULL;
    size_t i;
    const json_t *scenario;
    json_array_foreach(scenarios_of(results), i, scenario) {
        if (is_largest_of_name(results, scenario) && !is_in_mean(results, scenario))
            list_add(&apart, ", ", text_format("%s", result_text(scenario, "name")));
    }
    document_note(
        d, "▲ a win for Flow, ▽ a loss, = a tie: too close or too noisy to call.%s%s %s%s%s.",
        g->rows[0].standard == PLAIN ? " Plain Lua keeps objects in tables, as most games do." : "",
        g->tuned ? " Tuned is the fastest form of Lua on that VM." : "",
        count_in_mean(results) > 1 ? "Means are geometric" : "Ranges are 95% intervals",
        apart ? "; left out: " : "", apart ? apart : "");
    free(apart);
}

void write_verdict(document *d, const json_t *results) {
    write_failures(d, results);
    grid g = make_grid(results);
    if (g.row_count) {
        write_sentence(d, results, &g);
        write_grid(d, &g, count_in_mean(results) > 1);
        write_key(d, results, &g);
    } else if (json_array_size(scenarios_of(results)) && !write_lua_sentence(d, results)) {
        document_lead(d, "No graph and Lua twin both ran and agreed, so there is no ratio.");
    }
    size_t i;
    const json_t *scenario;
    json_array_foreach(scenarios_of(results), i, scenario) {
        if (!is_largest_of_name(results, scenario)) continue;
        write_agreement(d, scenario);
        write_shared(d, scenario);
    }
}

/* ---- The tails ------------------------------------------------------------------------------ */

static void write_tail(document *d, double speed) {
    document_cell(d, "%s%s", figure_number(speed).text, isfinite(speed) ? "x" : "");
    if (speed < 1) document_cell_kind(d, "loss");
}

static void write_mean_tails(document *d, const grid *g) {
    document_heading(d, 2, "The slowest frames");
    char *headings = text_format("times as fast as");
    for (size_t k = 0; k < g->subject_count; k++) {
        const char *name = g->subjects[k]->name;
        list_add(&headings, "|>", text_format("%s, p99|>%s, worst", name, name));
    }
    document_table(d, headings);
    free(headings);
    for (const row *each = g->rows; each < g->rows + g->row_count; each++) {
        document_cell(d, "%s", each->title.text);
        for (size_t k = 0; k < g->subject_count; k++) {
            write_tail(d, each->cells[k].p99);
            write_tail(d, each->cells[k].worst_frame);
        }
    }
    document_table_end(d);
}

static void write_times(document *d, const json_t *results, const json_t *scenario) {
    char *label = scenario_label(results, scenario);
    size_t i;
    const json_t *contender;
    json_array_foreach(json_object_get(scenario, "contenders"), i, contender) {
        if (!result_ok(contender)) continue;
        document_cell(d, "%s", json_array_size(scenarios_of(results)) > 1 ? label : "-");
        document_cell(d, "%s", result_text(contender, "name"));
        document_cell(d, "%s", figure_time(result_number(contender, "ns_per_frame")).text);
        document_cell(d, "%s", figure_time(result_number(contender, "frame_p99_ns")).text);
        document_cell(d, "%s", figure_time(result_number(contender, "frame_worst_ns")).text);
        double garbage =
            result_number(contender, "garbage_bytes") / result_number(scenario, "frames");
        document_cell(d, "%s", garbage >= 0.5 ? figure_bytes(garbage).text : "-");
    }
    free(label);
}

static bool has_ratio(const json_t *scenario, const grid *g) {
    for (const row *each = g->rows; each < g->rows + g->row_count; each++)
        for (size_t k = 0; k < g->subject_count; k++) {
            pairing p = {g->subjects[k]->name, each->rival};
            if (match_pairing(scenario, p, each->standard).outcome) return true;
        }
    return false;
}

/* Means of ratios for several scenarios, and times for a single one and those with no ratio. */
void write_tails(document *d, const json_t *results) {
    grid g = make_grid(results);
    bool several = count_in_mean(results) > 1, open = false;
    if (several && g.row_count && isfinite(g.rows[0].cells[0].p99)) write_mean_tails(d, &g);
    size_t i;
    const json_t *scenario;
    json_array_foreach(scenarios_of(results), i, scenario) {
        if (!result_ok(scenario) || (several && has_ratio(scenario, &g))) continue;
        if (!open) {
            document_heading(d, 2, "Frame times");
            document_table(d, "scenario|contender|>mean|>p99|>worst|>garbage a frame");
        }
        open = true;
        write_times(d, results, scenario);
    }
    if (open) document_table_end(d);
}
