#include "guard/findings.h"

#include "measure/contenders.h"
#include "system/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The chance of any false alarm about time, among all that one command compares. */
#define FALSE_ALARM 0.05

const measure_info MEASURES[MEASURE_COUNT] = {
    {"instructions", "instructions a frame", "instructions/frame", true},
    {"allocations", "allocations a frame", "allocations/frame", true},
    {"bytes_per_instance", "bytes an instance", "bytes", false},
    {"ns_per_frame", "time a frame", "ns/frame", false},
};

static void add(findings *found, finding item) {
    found->items = allocated(realloc(found->items, (found->count + 1) * sizeof item));
    found->items[found->count++] = item;
}

/* Takes over `text`. */
static void remark(findings *found, finding_kind kind, const json_t *scenario, const json_t *entry,
                   char *text) {
    add(found,
        (finding){
            .kind = kind, .scenario = scenario, .contender = text_at(entry, "name"), .text = text});
}

/* False if either is missing. From zero, any growth is more than the threshold. */
static bool grew(measure m, double before, double after, double frames, double threshold) {
    double growth = after - before;
    /* Among thousands of allocations, one more in each frame is far below any threshold. */
    if (m == MEASURE_ALLOCATIONS && growth >= 0.9 * frames && growth > 0) return true;
    if (m == MEASURE_BYTES && growth < 1) return false;
    return growth > threshold * fabs(before);
}

double lowest_count(const json_t *entry, measure m) {
    return fmin(result_number(entry, MEASURES[m].key),
                result_number(json_object_get(entry, "lowest"), MEASURES[m].key));
}

/* A count that varied between the earlier side's runs is allowed as much again. */
static bool count_regressed(measure m, const json_t *before, const json_t *after, double frames,
                            double threshold) {
    double highest = result_number(before, MEASURES[m].key);
    return grew(m, highest + (highest - lowest_count(before, m)), lowest_count(after, m), frames,
                threshold);
}

static double threshold_for(const json_t *entry, thresholds limits) {
    contender parsed;
    bool runs_lua = contender_parse(result_text(entry, "name"), &parsed) &&
                    ((parsed.kind != KIND_FLOW && parsed.kind != KIND_C) || parsed.vm != VM_LUA54);
    return runs_lua ? fmax(limits.lua, limits.count) : limits.count;
}

bool counts_regressed(const json_t *before, const json_t *after, double frames, thresholds limits) {
    double threshold = threshold_for(after, limits);
    for (measure m = 0; m < MEASURE_TIME; m++)
        if (count_regressed(m, before, after, frames, threshold)) return true;
    return false;
}

/* A time is left unsure here, since it is judged together with all the others. */
static void compare_costs(findings *found, const json_t *scenario, const json_t *before,
                          const json_t *after, bool paired) {
    double frames = result_number(scenario, "frames"),
           threshold = threshold_for(after, found->limits);
    for (measure m = 0; m < MEASURE_COUNT; m++) {
        finding item = {.scenario = scenario,
                        .contender = result_text(after, "name"),
                        .measure = m,
                        .sides = {before, after},
                        .before = result_number(before, MEASURES[m].key),
                        .after = result_number(after, MEASURES[m].key)};
        if (isnan(item.before) || isnan(item.after)) continue;
        item.growth = m == MEASURE_TIME ? rounds_ratio(after, before, paired)
                                        : ratio_alone(item.after / item.before);
        if (m == MEASURE_TIME)
            item.kind = FINDING_UNSURE;
        else if (count_regressed(m, before, after, frames, threshold))
            item.kind = FINDING_REGRESSED;
        else if (grew(m, item.after, lowest_count(before, m), frames, threshold))
            item.kind = FINDING_IMPROVED;
        else
            continue;
        add(found, item);
    }
}

static void compare_contender(findings *found, const json_t *scenario, const json_t *before,
                              const json_t *after, bool paired) {
    if (!result_ok(after)) return;
    if (before && !result_ok(before)) {
        remark(found, FINDING_FAILED, scenario, after,
               text_format("did not run before: %s", result_text(before, "error")));
        return;
    }
    if (!before) {
        remark(found, FINDING_NEW, scenario, after, text_format("has no earlier figures"));
        return;
    }
    found->compared++;
    const char *old = result_text(before, "checksum"), *new = result_text(after, "checksum");
    if (strcmp(old, new) != 0)
        remark(found, FINDING_CHANGED, scenario, after,
               text_format("the checksum was %s and is %s", old, new));
    compare_costs(found, scenario, before, after, paired);
}

static void compare_scenario(findings *found, const json_t *before, const json_t *after,
                             bool paired) {
    size_t i;
    const json_t *each;
    json_array_foreach(json_object_get(before, "contenders"), i, each) {
        const char *name = result_text(each, "name");
        if (!result_named(after, "contenders", name) &&
            !json_object_get(json_object_get(after, "absent"), name))
            remark(found, FINDING_MISSING, after, each, text_format("is not in the new run"));
    }
    json_array_foreach(json_object_get(after, "contenders"), i, each) {
        const json_t *earlier = result_named(before, "contenders", result_text(each, "name"));
        compare_contender(found, after, earlier, each, paired);
    }
}

json_t *scenario_like(const json_t *results, const json_t *scenario) {
    size_t i;
    json_t *other;
    json_array_foreach(json_object_get(results, "scenarios"), i, other) {
        if (result_is(other, "name", result_text(scenario, "name")) &&
            result_number(other, "size") == result_number(scenario, "size"))
            return other;
    }
    return NULL;
}

bool same_workload(const json_t *before, const json_t *after) {
    static const char *const keys[] = {"size", "frames", "warmup"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (fabs(result_number(before, keys[i]) - result_number(after, keys[i])) > 0) return false;
    return before && after;
}

static char *describe_workloads(const json_t *before, const json_t *after) {
    return text_format("its size, frames and warm-up were %.0f, %.0f and %.0f and are %.0f, %.0f "
                       "and %.0f, so its costs are not comparable",
                       result_number(before, "size"), result_number(before, "frames"),
                       fmax(0, result_number(before, "warmup")), result_number(after, "size"),
                       result_number(after, "frames"), fmax(0, result_number(after, "warmup")));
}

static void note_failures(findings *found, const json_t *scenario) {
    size_t i;
    const json_t *each;
    if (result_is(scenario, "status", "failed"))
        remark(found, FINDING_FAILED, scenario, NULL,
               text_format("could not run: %s", result_text(scenario, "error")));
    json_array_foreach(json_object_get(scenario, "contenders"), i, each) {
        if (!result_ok(each))
            remark(found, FINDING_FAILED, scenario, each,
                   text_format("%s: %s", result_text(each, "status"), result_text(each, "error")));
    }
    const char *name;
    json_object_foreach(json_object_get(scenario, "absent"), name, each) {
        add(found, (finding){.kind = FINDING_MISSING,
                             .scenario = scenario,
                             .contender = name,
                             .text = text_format("%s", json_string_value(each))});
    }
}

/* See present_files.h. */
static void note_present_files(findings *found, const json_t *earlier) {
    size_t i;
    const json_t *path;
    json_array_foreach(json_object_get(earlier, "misread"), i, path) {
        remark(found, FINDING_FAILED, earlier, NULL,
               text_format("the earlier side read the work tree's %s, which has changed; reach it "
                           "by a relative path",
                           json_string_value(path)));
    }
    json_array_foreach(json_object_get(earlier, "unversioned"), i, path) {
        remark(found, FINDING_UNVERSIONED, earlier, NULL,
               text_format("%s", json_string_value(path)));
    }
}

static void judge_earlier(findings *found, const json_t *scenario, const json_t *before,
                          const json_t *after, bool paired) {
    note_present_files(found, scenario);
    const json_t *later = scenario_like(after, scenario);
    const json_t *namesake = result_named(after, "scenarios", result_text(scenario, "name"));
    /* A namesake at a size of its own took this one's place. */
    if (!later && namesake && !scenario_like(before, namesake)) later = namesake;
    if (!later)
        remark(found, FINDING_MISSING, scenario, NULL, text_format("is not in the new run"));
    else if (result_is(later, "status", "failed"))
        return;
    else if (result_is(scenario, "status", "failed"))
        remark(found, FINDING_FAILED, later, NULL,
               text_format("did not run before: %s", result_text(scenario, "error")));
    else if (!same_workload(scenario, later))
        remark(found, FINDING_FAILED, later, NULL, describe_workloads(scenario, later));
    else
        compare_scenario(found, scenario, later, paired);
}

/* A time counts when it surely moved by more than the threshold, after Holm's correction. */
static void judge_times(findings *found) {
    double *slower = allocated(calloc(found->count + 1, sizeof *slower));
    double *faster = allocated(calloc(found->count + 1, sizeof *faster));
    double bound = 1 + found->limits.time;
    size_t times = 0, kept = 0;
    for (size_t i = 0; i < found->count; i++) {
        if (found->items[i].kind != FINDING_UNSURE) continue;
        slower[times] = ratio_exceeds(found->items[i].growth, bound);
        faster[times++] = ratio_exceeds(ratio_inverse(found->items[i].growth), bound);
    }
    holm_adjust(slower, times);
    holm_adjust(faster, times);
    for (size_t i = 0, time = 0; i < found->count; i++) {
        finding item = found->items[i];
        if (item.kind == FINDING_UNSURE) {
            if (slower[time] < FALSE_ALARM) item.kind = FINDING_REGRESSED;
            if (faster[time++] < FALSE_ALARM) item.kind = FINDING_IMPROVED;
        }
        if (item.kind != FINDING_UNSURE || item.growth.value > bound) found->items[kept++] = item;
    }
    found->count = kept;
    free(slower);
    free(faster);
}

findings findings_between(const json_t *before, const json_t *after, thresholds limits,
                          bool paired) {
    findings found = {.limits = limits};
    size_t i;
    const json_t *scenario;
    json_array_foreach(json_object_get(before, "scenarios"), i, scenario)
        judge_earlier(&found, scenario, before, after, paired);
    json_array_foreach(json_object_get(after, "scenarios"), i, scenario) {
        note_failures(&found, scenario);
        if (result_is(scenario, "status", "differs"))
            remark(&found, FINDING_DISAGREE, scenario, NULL,
                   text_format("its contenders disagree"));
        if (!result_named(before, "scenarios", result_text(scenario, "name")))
            remark(&found, FINDING_NEW, scenario, NULL, text_format("has no earlier figures"));
    }
    judge_times(&found);
    for (i = 0; i < found.count; i++) found.counts[found.items[i].kind]++;
    return found;
}

void findings_free(findings *found) {
    for (size_t i = 0; i < found->count; i++) free(found->items[i].text);
    free(found->items);
    *found = (findings){0};
}

bool findings_fail(const findings *found, finding_kind kind) {
    if (kind == FINDING_CHANGED && found->allowed.changed) return false;
    if (kind == FINDING_MISSING && found->allowed.missing) return false;
    return kind <= FINDING_FAILED && found->counts[kind];
}

int findings_status(const findings *found) {
    for (finding_kind kind = 0; kind < FINDING_FAILED; kind++)
        if (findings_fail(found, kind)) return EXIT_DIFFERS;
    return findings_fail(found, FINDING_FAILED) || !found->compared ? EXIT_CANNOT : EXIT_FINE;
}

char *machine_difference(const json_t *before, const json_t *after, bool times) {
    static const char *const keys[] = {"architecture", "compiler", "flags",  "native_flags", "libc",
                                       "dispatch",     "lua54",    "luajit", "cpu"};
    char *text = NULL;
    for (size_t i = 0; i < sizeof keys / sizeof *keys - !times; i++) {
        const char *old = result_text(before, keys[i]), *new = result_text(after, keys[i]);
        if (strcmp(old, new) == 0) continue;
        char *longer = text_format("%s%s%s was \"%s\" and is \"%s\"", text ? text : "",
                                   text ? "; " : "", keys[i], old, new);
        free(text);
        text = longer;
    }
    return text;
}
