/* One scenario's tables, and the machine's. */
#include "report/sections.h"

#include "report/figures.h"
#include "report/names.h"
#include "system/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static figure time_at(const json_t *object, const char *key) {
    return figure_time(result_number(object, key));
}

static figure count_at(const json_t *object, const char *key) {
    return figure_count(result_number(object, key));
}

void write_legend(document *d) {
    document_note(
        d, "A frame's time is the median over rounds; \"process\" is the whole process, by "
           "hyperfine. The last columns say how many times as fast each way to run the graph is as "
           "that row, with a 95%% interval from the rounds that both ran. Under 1 is a loss. A * "
           "marks the fastest Lua of a VM.");
}

void write_troubles(document *d, const json_t *scenario) {
    size_t i;
    const json_t *item;
    if (result_is(scenario, "status", "failed"))
        document_item(d, "It could not run: %s", result_text(scenario, "error"));
    json_array_foreach(json_object_get(scenario, "differences"), i, item) {
        document_item(d, "%s", result_text(item, "text"));
        if (text_at(item, "hint")) document_item(d, "Hint: %s", text_at(item, "hint"));
    }
    json_array_foreach(json_object_get(scenario, "contenders"), i, item) {
        if (!result_ok(item))
            document_item(d, "%s: %s: %s", result_text(item, "name"), result_text(item, "status"),
                          result_text(item, "error"));
    }
    document_break(d);
}

/* NULL unless all that finished have the same one. */
static const char *shared_checksum(const json_t *scenario) {
    const char *checksum = NULL;
    size_t i;
    const json_t *contender;
    json_array_foreach(json_object_get(scenario, "contenders"), i, contender) {
        if (!result_ok(contender)) continue;
        if (checksum && strcmp(result_checksum(contender), checksum) != 0) return NULL;
        checksum = result_checksum(contender);
    }
    return checksum;
}

static bool is_fastest_lua(const json_t *scenario, const json_t *contender) {
    for (rival r = RIVAL_LUA54; r <= RIVAL_LUAJIT; r++)
        if (rival_contender(scenario, r, FASTEST) == contender) return result_ok(scenario);
    return false;
}

static void write_contender_row(document *d, const json_t *scenario, const json_t *contender) {
    static const char *const subjects[] = {"flow", "flow-native", "flow-batched", "flow-stepped"};
    const char *name = result_text(contender, "name");
    document_cell(d, "%s%s", name, is_fastest_lua(scenario, contender) ? " *" : "");
    document_cell(d, "%s", time_at(contender, "ns_per_frame").text);
    double seconds = result_number(json_object_get(contender, "hyperfine"), "median");
    document_cell(d, "%s", figure_time(seconds * 1e9).text);
    document_cell(d, "%s", shared_checksum(scenario) ? "-" : result_text(contender, "checksum"));
    for (size_t i = 0; i < sizeof subjects / sizeof *subjects; i++) {
        /* A variant, as in flow:scan, is set against the contender that it varies. */
        size_t length = strlen(subjects[i]);
        bool varies = strncmp(name, subjects[i], length) == 0 && name[length] == ':';
        bool compared = varies || strncmp(name, "flow", 4) != 0;
        match m = match_against(scenario, subjects[i], compared ? contender : NULL);
        bool narrow = d->form == FORM_TERMINAL && i >= 2;
        document_cell(d, "%s", (narrow ? figure_marked : figure_interval)(m.speed).text);
        if (m.outcome == OUTCOME_LOSS) document_cell_kind(d, "loss");
    }
}

char *scenario_title(const json_t *scenario) {
    const char *name = result_text(scenario, "name");
    if (result_is(scenario, "status", "failed")) return text_format("%s: could not run", name);
    return text_format("%s: size %s, %s frames%s", name, count_at(scenario, "size").text,
                       count_at(scenario, "frames").text,
                       result_ok(scenario) ? "" : ", contenders disagree");
}

void write_scenario(document *d, const json_t *scenario) {
    if (d->form != FORM_TERMINAL && *result_text(scenario, "description"))
        document_paragraph(d, "%s", result_text(scenario, "description"));
    document_table(d, "contender|>frame|>process|checksum|>flow|>flow-native|>batched|>stepped");
    size_t i;
    const json_t *contender;
    json_array_foreach(json_object_get(scenario, "contenders"), i, contender) {
        if (result_ok(contender)) write_contender_row(d, scenario, contender);
    }
    document_table_end(d);
    if (shared_checksum(scenario))
        document_note(d, "All agree on the checksum %s.", shared_checksum(scenario));
    write_troubles(d, scenario);
}

static void write_jit(document *d, const json_t *contender) {
    const json_t *jit = json_object_get(contender, "jit"), *count;
    if (!jit) return;
    const char *reason, *commonest = NULL;
    double most = 0;
    json_object_foreach(json_object_get(jit, "reasons"), reason, count) {
        if (json_number_value(count) <= most) continue;
        most = json_number_value(count);
        commonest = reason;
    }
    document_cell(d, "%s", result_text(contender, "name"));
    document_cell(d, "%s", count_at(jit, "traces").text);
    document_cell(d, "%s", count_at(jit, "aborts").text);
    document_cell(d, "%s", count_at(jit, "timed_aborts").text);
    document_cell(d, "%s", count_at(jit, "flushes").text);
    document_cell(d, "%s", commonest ? commonest : "-");
}

void write_details(document *d, const json_t *scenario) {
    const json_t *contenders = json_object_get(scenario, "contenders"), *each;
    double events = result_number(scenario, "events") / result_number(scenario, "frames");
    size_t i;
    document_table(d, "contender|>rounds|>p50|>p99|>worst|>per tape event|>allocations|>garbage|"
                      ">GC cycles|collector|>per entity|>peak memory|>load");
    json_array_foreach(contenders, i, each) {
        if (!result_ok(each)) continue;
        document_cell(d, "%s", result_text(each, "name"));
        document_cell(d, "%zu", json_array_size(json_object_get(each, "rounds")));
        document_cell(d, "%s", time_at(each, "frame_p50_ns").text);
        document_cell(d, "%s", time_at(each, "frame_p99_ns").text);
        document_cell(d, "%s", time_at(each, "frame_worst_ns").text);
        document_cell(d, "%s", figure_time(result_number(each, "ns_per_frame") / events).text);
        document_cell(d, "%s", count_at(each, "allocations").text);
        document_cell(d, "%s", figure_bytes(result_number(each, "garbage_bytes")).text);
        document_cell(d, "%s", count_at(each, "collections").text);
        document_cell(d, "%s",
                      *result_text(each, "collector") ? result_text(each, "collector") : "-");
        document_cell(d, "%s",
                      result_number(each, "entities") == 0
                          ? "-"
                          : figure_bytes(result_number(each, "bytes_per_instance")).text);
        document_cell(d, "%s", figure_bytes(result_number(each, "peak_bytes")).text);
        document_cell(d, "%s", time_at(each, "load_ns").text);
    }
    document_table_end(d);
    document_table(d, "with the JIT on|>traces|>aborts|>of them timed|>flushes|commonest abort");
    json_array_foreach(contenders, i, each) write_jit(d, each);
    document_table_end(d);
}

void write_agreement(document *d, const json_t *scenario) {
    const json_t *first = json_array_get(json_object_get(scenario, "contenders"), 0);
    const char *name = result_text(scenario, "name");
    if (json_is_true(json_object_get(first, "unobserved")))
        document_note(
            d, "In %s, plain.lua has no result(), so nothing shows that each VM did the same work.",
            name);
    else if (result_ok(scenario) && result_number(scenario, "tolerance") > 0)
        document_note(d,
                      "The contenders of %s agree within its tolerance of %g; the largest "
                      "difference is %.2g.",
                      name, result_number(scenario, "tolerance"), result_deviation(scenario));
}

static double shared_share(const json_t *contender) {
    return result_number(contender, "shared_share");
}

static void write_marked(document *d, ratio speed) {
    document_cell(d, "%s", figure_marked(speed).text);
    if (speed_outcome(speed) == OUTCOME_LOSS) document_cell_kind(d, "loss");
}

static void write_shared_row(document *d, match whole) {
    const json_t *ours = json_object_get(whole.subject, "compared");
    const json_t *theirs = json_object_get(whole.against, "compared");
    if (!whole.outcome || !ours || !theirs) return;
    document_cell(d, "%s vs %s", result_text(whole.subject, "name"),
                  result_text(whole.against, "name"));
    document_cell(d, "%s vs %s", figure_share(shared_share(whole.subject)).text,
                  figure_share(shared_share(whole.against)).text);
    write_marked(d, whole.speed);
    write_marked(d, rounds_ratio(theirs, ours, true));
}

void write_shared(document *d, const json_t *scenario) {
    char *names = NULL;
    size_t i;
    const json_t *name;
    json_array_foreach(json_object_get(scenario, "shared"), i, name) {
        if (json_is_string(name))
            list_add(&names, ", ", text_format("%s", json_string_value(name)));
    }
    if (!names || !result_ok(scenario)) {
        free(names);
        return;
    }
    document_paragraph(d,
                       "In %s, the graphs and the Lua on the bindings share behaviours (%s), whose "
                       "time pulls their ratio towards 1.",
                       result_text(scenario, "name"), names);
    free(names);
    document_table(d, "times as fast|>shared part of the frame|>whole frame|>compared behaviours");
    for (i = 0; i < 2; i++)
        for (rival r = RIVAL_LUA54; r <= RIVAL_LUAJIT; r++)
            write_shared_row(
                d, match_pairing(scenario, (pairing){i ? "flow-native" : "flow", r}, BINDINGS));
    document_table_end(d);
}

void write_machine(document *d, const json_t *results) {
    document_heading(d, 2, "Machine");
    document_table(d, "what|was");
    const char *key;
    const json_t *value;
    json_object_foreach(json_object_get(results, "machine"), key, value) {
        document_cell(d, "%s", key);
        document_cell(d, "%s",
                      json_is_string(value) ? json_string_value(value)
                                            : figure_count(json_number_value(value)).text);
    }
    if (*result_text(results, "date")) {
        document_cell(d, "date");
        document_cell(d, "%s", result_text(results, "date"));
    }
    document_table_end(d);
}
