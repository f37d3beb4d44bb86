#include "guard/costs.h"

#include "measure/difference.h"
#include "measure/progress.h"
#include "system/process.h"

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
    json_t *runs = scenario_run_all(opened, names, true), *run;
    size_t i;
    json_array_foreach(runs, i, run) json_array_append_new(contenders, pick(run, contender_keys));
    json_decref(runs);
    json_decref(names);
    return record;
}

static void take_failure(json_t *contender, const json_t *run) {
    json_object_set(contender, "status", json_object_get(run, "status"));
    json_object_set(contender, "error", json_object_get(run, "error"));
}

static void take_count(json_t *kept, const json_t *run, measure m, int side) {
    const char *key = MEASURES[m].key;
    double growth = result_number(run, key) - result_number(kept, key);
    json_t *lower = json_object_get(growth < 0 ? run : kept, key);
    if (side == EARLIER && growth != 0 && json_number_value(lower) <= lowest_count(kept, m)) {
        if (!json_object_get(kept, "lowest")) json_object_set_new(kept, "lowest", json_object());
        json_object_set(json_object_get(kept, "lowest"), key, lower);
    }
    if (side == EARLIER ? growth > 0 : growth < 0)
        json_object_set(kept, key, json_object_get(run, key));
}

/* Returns whether any count came out otherwise. */
static bool count_again(const scenario *opened, json_t *record, const json_t *names, int side) {
    bool varied = false;
    progress_step("counting again");
    json_t *runs = scenario_run_all(opened, names, true), *run;
    size_t i;
    json_array_foreach(runs, i, run) {
        json_t *kept = result_named(record, "contenders", result_text(run, "name"));
        if (!result_ok(run)) take_failure(kept, run);
        for (measure m = 0; m < MEASURE_TIME && result_ok(run); m++) {
            varied |= result_number(run, MEASURES[m].key) != result_number(kept, MEASURES[m].key);
            take_count(kept, run, m, side);
        }
    }
    json_decref(runs);
    return varied;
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

json_t *costs_for_baseline(const scenario *opened) {
    json_t *record = count_all(opened);
    bool varied = true;
    for (int run = 1; run < COUNT_RUNS && varied; run++) {
        json_t *names = contender_names(record);
        varied = count_again(opened, record, names, EARLIER);
        json_decref(names);
    }
    difference_tolerate(opened, json_object_get(record, "contenders"));
    return record;
}

json_t *costs_for_check(const scenario *opened, const json_t *earlier, thresholds limits) {
    json_t *record = count_all(opened);
    bool varied = true;
    for (int run = 1; run < COUNT_RUNS && varied; run++) {
        json_t *names = suspects(earlier, record, limits);
        varied = count_again(opened, record, names, LATER);
        json_decref(names);
    }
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
    bool varied = true;
    for (int run = 1; run < COUNT_RUNS && varied; run++) {
        json_t *names = suspects(records[EARLIER], records[LATER], limits);
        varied = false;
        for (int side = EARLIER; side <= LATER; side++)
            varied |= count_again(&sides[side], records[side], names, side);
        json_decref(names);
    }
    if (!rounds || !same_workload(records[EARLIER], records[LATER])) return;
    size_t i;
    json_t *pair[2];
    json_array_foreach(json_object_get(records[LATER], "contenders"), i, pair[LATER]) {
        pair[EARLIER] =
            result_named(records[EARLIER], "contenders", result_text(pair[LATER], "name"));
        if (!result_ok(pair[EARLIER]) || !result_ok(pair[LATER])) continue;
        time_rounds(sides, pair, rounds);
        if (rounds_ratio(pair[LATER], pair[EARLIER], true).value > 1 + limits.time)
            time_rounds(sides, pair, rounds * CLOSER_LOOK);
    }
}
