#include "guard/costs.h"

#include "guard/work.h"
#include "measure/contenders.h"
#include "measure/difference.h"
#include "measure/launch.h"
#include "measure/progress.h"
#include "system/process.h"

#include <stdlib.h>

enum { EARLIER, LATER };
/* A contender that looks slower after the first rounds is timed afresh, this many times as long. */
enum { CLOSER_LOOK = 4 };

static json_t *pick(const json_t *object, const char *const *keys) {
    json_t *picked = json_object();
    for (; *keys; keys++)
        if (json_object_get(object, *keys))
            json_object_set(picked, *keys, json_object_get(object, *keys));
    if (result_ok(picked)) json_object_del(picked, "status");
    return picked;
}

static json_t *contender_names(const json_t *record) {
    json_t *names = json_array();
    size_t i;
    const json_t *each;
    json_array_foreach(json_object_get(record, "contenders"), i, each) {
        if (result_ok(each)) json_array_append(names, json_object_get(each, "name"));
    }
    return names;
}

static json_t *count_all(const scenario *opened) {
    static const char *const scenario_keys[] = {"name",   "size",  "frames", "warmup",
                                                "status", "error", "absent", NULL};
    static const char *const contender_keys[] = {
        "name", "status", "error", "checksum", "instructions", "allocations", "bytes_per_instance",
        NULL};
    json_t *record = pick(opened->description, scenario_keys), *contenders = json_array();
    json_object_set_new(record, "contenders", contenders);
    if (!result_ok(record)) return record;
    progress_step("counting instructions");
    json_t *names = contender_names(opened->description);
    json_t *runs = launch_counts(opened, names, 0), *run;
    size_t i;
    json_array_foreach(runs, i, run) json_array_append_new(contenders, pick(run, contender_keys));
    json_decref(runs);
    json_decref(names);
    return record;
}

static void take_failure(json_t *entry, const json_t *run) {
    json_object_set(entry, "status", json_object_get(run, "status"));
    json_object_set(entry, "error", json_object_get(run, "error"));
}

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static json_t *count_value(measure m, double count) {
    return m == MEASURE_BYTES ? json_real(count) : json_integer((json_int_t)count);
}

/* The later side keeps the lowest of its runs. The earlier one keeps their range, but for the worst
 * of a full set of layouts, where two hot names often just happen to collide. */
static void settle(json_t *entry, const json_t *runs, int side) {
    size_t count = json_array_size(runs);
    json_t *lowest = json_object();
    for (measure m = 0; m < MEASURE_TIME; m++) {
        double counts[LAYOUTS];
        for (size_t i = 0; i < count; i++)
            counts[i] = result_number(json_array_get(runs, i), MEASURES[m].key);
        qsort(counts, count, sizeof *counts, ascending);
        double kept = side == LATER ? counts[0] : counts[count - 1 - (count == LAYOUTS)];
        json_object_set_new(entry, MEASURES[m].key, count_value(m, kept));
        if (counts[0] < kept)
            json_object_set_new(lowest, MEASURES[m].key, count_value(m, counts[0]));
    }
    if (json_object_size(lowest)) json_object_set(entry, "lowest", lowest);
    json_decref(lowest);
}

static bool wants_another(const char *name, const json_t *runs) {
    contender parsed;
    size_t count = json_array_size(runs);
    if (contender_parse(name, &parsed) && parsed.vm == VM_LUAJIT) return count < LAYOUTS;
    bool varies = count < 2;
    for (measure m = 0; m < MEASURE_TIME && !varies; m++)
        varies = result_number(json_array_get(runs, 0), MEASURES[m].key) !=
                 result_number(json_array_get(runs, 1), MEASURES[m].key);
    return varies && count < COUNT_RUNS;
}

/* Counts those contenders of a record from count_all() again, as often as each needs. With
 * `earlier`, it is the later side, and one that no longer seems to have regressed needs no more. */
static void count_again(const scenario *opened, json_t *record, const json_t *names,
                        const json_t *earlier, thresholds limits) {
    json_t *runs = json_object(), *run;
    for (long layout = 1; layout < LAYOUTS; layout++) {
        json_t *wanted = json_array();
        for (size_t i = 0; i < json_array_size(names); i++) {
            const char *name = json_string_value(json_array_get(names, i));
            json_t *entry = result_named(record, "contenders", name);
            if (layout == 1) json_object_set_new(runs, name, json_pack("[o]", json_copy(entry)));
            if (result_ok(entry) && wants_another(name, json_object_get(runs, name)) &&
                (!earlier || counts_regressed(result_named(earlier, "contenders", name), entry,
                                              result_number(record, "frames"), limits)))
                json_array_append(wanted, json_array_get(names, i));
        }
        progress_step("counting again");
        json_t *counted = launch_counts(opened, wanted, layout);
        size_t i;
        json_array_foreach(counted, i, run) {
            const char *name = result_text(run, "name");
            json_t *entry = result_named(record, "contenders", name);
            json_array_append(json_object_get(runs, name), run);
            if (result_ok(run))
                settle(entry, json_object_get(runs, name), earlier ? LATER : EARLIER);
            else
                take_failure(entry, run);
        }
        json_decref(counted);
        json_decref(wanted);
    }
    json_decref(runs);
}

static json_t *suspects(const json_t *earlier, const json_t *later, thresholds limits) {
    json_t *names = json_array();
    size_t i;
    const json_t *after;
    if (!same_workload(earlier, later)) return names;
    json_array_foreach(json_object_get(later, "contenders"), i, after) {
        const json_t *before = result_named(earlier, "contenders", result_text(after, "name"));
        if (result_ok(before) && result_ok(after) &&
            counts_regressed(before, after, result_number(later, "frames"), limits))
            json_array_append(names, json_object_get(after, "name"));
    }
    return names;
}

/* It only explains, so a contender whose tally fails, as an older build's would, goes without. */
static void tally(const scenario *opened, json_t *entry) {
    if (!result_ok(entry) || json_object_get(entry, "work")) return;
    progress_step("tallying %s", result_text(entry, "name"));
    json_t *run = launch_worker(opened, "tally", result_text(entry, "name"), 0);
    if (result_ok(run))
        json_object_update_new(entry, pick(run, (const char *[]){"work", "places", NULL}));
    json_decref(run);
}

/* Takes over the names. */
static void tally_named(const scenario *opened, json_t *record, json_t *names) {
    for (size_t i = 0; i < json_array_size(names); i++)
        tally(opened,
              result_named(record, "contenders", json_string_value(json_array_get(names, i))));
    json_decref(names);
}

json_t *costs_for_baseline(const scenario *opened) {
    json_t *record = count_all(opened), *names = contender_names(record);
    count_again(opened, record, names, NULL, (thresholds){0});
    json_decref(names);
    json_t *contenders = json_object_get(record, "contenders");
    difference_tolerate(opened, contenders);
    for (size_t i = 0; i < json_array_size(contenders); i++) {
        tally(opened, json_array_get(contenders, i));
        work_trim(json_array_get(contenders, i));
    }
    return record;
}

json_t *costs_for_check(const scenario *opened, const json_t *earlier, thresholds limits) {
    json_t *record = count_all(opened), *names = suspects(earlier, record, limits);
    count_again(opened, record, names, earlier, limits);
    json_decref(names);
    tally_named(opened, record, suspects(earlier, record, limits));
    return record;
}

/* The sides take turns to go first, so that neither gains from its place. */
static void time_rounds(const scenario sides[2], json_t *contenders[2], long count) {
    const char *name = result_text(contenders[LATER], "name");
    progress_step("timing %s", name);
    for (int side = EARLIER; side <= LATER; side++)
        json_object_set_new(contenders[side], "rounds", json_array());
    for (long turn = 0; turn < 2 * count && !process_interrupted(); turn++) {
        long side = (turn + turn / 2) % 2;
        json_t *run = scenario_run(&sides[side], name, false);
        bool ran = result_ok(run);
        if (!ran) take_failure(contenders[side], run);
        json_array_append(json_object_get(contenders[side], "rounds"),
                          json_object_get(run, "ns_per_frame"));
        json_decref(run);
        if (!ran) return;
    }
    for (int side = EARLIER; side <= LATER; side++) {
        round_times times;
        rounds_read(&times, contenders[side]);
        json_object_set_new(contenders[side], "ns_per_frame",
                            json_real(sample_median(times.ns, times.count)));
    }
}

void costs_for_pair(const scenario sides[2], json_t *records[2], thresholds limits, long rounds) {
    for (int side = EARLIER; side <= LATER; side++) records[side] = count_all(&sides[side]);
    json_t *names = suspects(records[EARLIER], records[LATER], limits);
    count_again(&sides[EARLIER], records[EARLIER], names, NULL, limits);
    count_again(&sides[LATER], records[LATER], names, records[EARLIER], limits);
    json_decref(names);
    for (int side = EARLIER; side <= LATER; side++)
        tally_named(&sides[side], records[side],
                    suspects(records[EARLIER], records[LATER], limits));
    if (!rounds || !same_workload(records[EARLIER], records[LATER])) return;
    size_t i;
    json_t *pair[2];
    json_array_foreach(json_object_get(records[LATER], "contenders"), i, pair[LATER]) {
        pair[EARLIER] =
            result_named(records[EARLIER], "contenders", result_text(pair[LATER], "name"));
        if (!result_ok(pair[EARLIER]) || !result_ok(pair[LATER])) continue;
        time_rounds(sides, pair, rounds);
        if (!(rounds_ratio(pair[LATER], pair[EARLIER], true).value > 1 + limits.time)) continue;
        time_rounds(sides, pair, rounds * CLOSER_LOOK);
        for (int side = EARLIER; side <= LATER; side++) tally(&sides[side], pair[side]);
    }
}
