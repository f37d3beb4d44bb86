/* Without a tolerance, two contenders are traced, for a digest of all that is observed after each
 * frame, and then asked for the facts of the first frame whose digests differ. With one, digests
 * say nothing, so facts are compared throughout. */
#include "measure/difference.h"

#include "judge/results.h"
#include "measure/fact_files.h"
#include "measure/launch.h"
#include "measure/progress.h"
#include "system/text.h"

#include <stdlib.h>
#include <string.h>

/* Tracing hashes the whole scene every frame, so it starts with a few and goes further as needed.
 */
enum { FIRST_REACH = 8, REACH_GROWTH = 6, NOT_FOUND = -1 };

/* Numbers that differ by less than this differ by rounding. */
#define ROUNDING 1e-6

static bool same_checksum(const json_t *a, const json_t *b) {
    return text_at(a, "checksum") && strcmp(result_checksum(a), result_checksum(b)) == 0;
}

static const json_t *choose_reference(const json_t *contenders) {
    const json_t *reference = NULL;
    size_t most = 0, count = json_array_size(contenders);
    for (size_t i = 0; i < count; i++) {
        size_t votes = 0;
        for (size_t k = 0; k < count; k++)
            votes += same_checksum(json_array_get(contenders, i), json_array_get(contenders, k));
        if (votes <= most || text_at(json_array_get(contenders, i), "agrees_with")) continue;
        most = votes;
        reference = json_array_get(contenders, i);
    }
    return reference;
}

static bool disagrees(const json_t *contender, const json_t *reference) {
    return result_ok(contender) && text_at(contender, "checksum") &&
           !same_checksum(contender, reference);
}

bool difference_exists(const json_t *contenders) {
    const json_t *reference = choose_reference(contenders);
    for (size_t i = 0; i < json_array_size(contenders); i++)
        if (disagrees(json_array_get(contenders, i), reference)) return true;
    return false;
}

static long first_unequal(const json_t *ours, const json_t *theirs) {
    for (size_t i = 0; i < json_array_size(ours) && i < json_array_size(theirs); i++)
        if (!json_equal(json_array_get(ours, i), json_array_get(theirs, i))) return (long)i;
    return NOT_FOUND;
}

static long count_at(const json_t *object, const char *key) {
    return (long)json_integer_value(json_object_get(object, key));
}

static long last_frame(const scenario *opened) {
    return count_at(opened->description, "warmup") + count_at(opened->description, "frames");
}

static bool has_tolerance(const scenario *opened) {
    return result_number(opened->description, "tolerance") > 0;
}

/* What comparing all that the two observed found, which is kept by their checksums. */
static const json_t *compare_whole_runs(const scenario *opened, const json_t *other,
                                        const json_t *reference) {
    char *key = text_format("%s %s", text_at(other, "checksum"), text_at(reference, "checksum"));
    if (!json_object_get(opened->compared, key)) {
        progress_step("comparing numbers");
        fact_comparison found = facts_compare(opened, text_at(other, "name"),
                                              text_at(reference, "name"), last_frame(opened), true);
        json_object_set_new(opened->compared, key,
                            json_pack("{sb sf so*}", "agrees", !found.failed && !found.place,
                                      "deviation", found.deviation, "place", found.place));
    }
    const json_t *kept = json_object_get(opened->compared, key);
    free(key);
    return kept;
}

void difference_tolerate(const scenario *opened, json_t *contenders) {
    const json_t *reference = choose_reference(contenders);
    for (size_t i = 0; has_tolerance(opened) && i < json_array_size(contenders); i++) {
        json_t *other = json_array_get(contenders, i);
        if (!disagrees(other, reference)) continue;
        const json_t *found = compare_whole_runs(opened, other, reference);
        if (!json_is_true(json_object_get(found, "agrees"))) continue;
        json_object_set_new(other, "agrees_with", json_string(result_checksum(reference)));
        json_object_set(other, "deviation", json_object_get(found, "deviation"));
    }
}

static long find_frame(const scenario *opened, const char *name, const char *reference) {
    long last = last_frame(opened);
    for (long reach = FIRST_REACH;; reach *= REACH_GROWTH) {
        if (reach > last) reach = last;
        json_t *ours = launch_worker(opened, "trace", name, reach);
        json_t *theirs = launch_worker(opened, "trace", reference, reach);
        long frame =
            first_unequal(json_object_get(ours, "digests"), json_object_get(theirs, "digests"));
        json_decref(ours);
        json_decref(theirs);
        if (frame != NOT_FOUND || reach == last) return frame;
    }
}

/* By halving, a frame that is beyond the tolerance and follows one that is within it. */
static json_t *narrow_place(const scenario *opened, const char *name, const char *reference,
                            json_t *place) {
    for (long within = -1; place && count_at(place, "frame") > within + 1;) {
        long middle = (within + count_at(place, "frame")) / 2;
        fact_comparison found = facts_compare(opened, name, reference, middle, false);
        if (found.failed) break;
        if (found.place) {
            json_decref(place);
            place = found.place;
        } else {
            within = middle;
        }
    }
    return place;
}

static json_t *find_place(const scenario *opened, const json_t *other, const json_t *chosen) {
    const char *name = text_at(other, "name"), *reference = text_at(chosen, "name");
    json_t *place = NULL;
    if (has_tolerance(opened)) {
        place = json_incref(json_object_get(compare_whole_runs(opened, other, chosen), "place"));
        place = narrow_place(opened, name, reference, place);
    } else {
        long frame = find_frame(opened, name, reference);
        if (frame != NOT_FOUND) place = facts_compare(opened, name, reference, frame, false).place;
    }
    return place ? place : json_object();
}

static json_t *hint_for(const scenario *opened, const json_t *place, const json_t *other,
                        const json_t *reference) {
    double deviation = result_number(place, "deviation");
    if (has_tolerance(opened) &&
        deviation < ROUNDING + 10 * result_number(opened->description, "tolerance"))
        return json_sprintf(
            "They differ by %.2g, and the tolerance is %g. Rounding errors grow from frame to "
            "frame: do the arithmetic in the same order in both, or raise the tolerance.",
            deviation, result_number(opened->description, "tolerance"));
    if (deviation < ROUNDING)
        return json_string("Only the last digits differ, as when sums and products are taken in "
                           "another order. To allow that, put `tolerance = 1e-9` in scenario.lua.");
    if (result_is(other, "kind", result_text(reference, "kind")))
        return json_string("The same code ran on both. The VMs differ in math.random (use the "
                           "`random` that `setup` is given), the order of `pairs`, table.sort "
                           "among equals, float `%`, and integers, which wrap on Lua 5.4.");
    if (!count_at(place, "frame"))
        return json_string("No frame had run. The usual causes are a default that differs, and "
                           "objects made or random numbers drawn in another order.");
    return json_string("The usual causes are events, timers and ticks in another order, a timer "
                       "that fires a frame early or late, another random stream, `<` for `<=`, and "
                       "a rounding error that tipped a comparison.");
}

static json_t *put_in_words(const json_t *place, const char *name, const char *reference) {
    if (!text_at(place, "subject"))
        return json_sprintf("%s differs from %s, but not in the same way when run again: does it "
                            "depend on the order of `pairs`, or on math.random?",
                            name, reference);
    long frame = count_at(place, "frame"), entity = count_at(place, "entity");
    char *when = frame ? text_format("frame %ld", frame) : text_format("after setup");
    char *whose = entity ? text_format(", entity %ld", entity) : text_format("%s", "");
    json_t *text =
        json_sprintf("%s%s: %s is %s in %s, but %s in %s", when, whose, text_at(place, "subject"),
                     text_at(place, "value"), name, text_at(place, "reference_value"), reference);
    free(whose);
    free(when);
    return text;
}

void difference_explain(scenario *opened) {
    json_t *contenders = json_object_get(opened->description, "contenders");
    difference_tolerate(opened, contenders);
    if (!difference_exists(contenders)) return;
    progress_step("finding a difference");
    const json_t *chosen = choose_reference(contenders);
    const char *reference = text_at(chosen, "name");
    json_t *differences = json_array(), *places = json_object(); /* by checksum */
    for (size_t i = 0; i < json_array_size(contenders); i++) {
        const json_t *other = json_array_get(contenders, i);
        if (!disagrees(other, chosen)) continue;
        const char *name = text_at(other, "name"), *checksum = text_at(other, "checksum");
        if (!json_object_get(places, checksum))
            json_object_set_new(places, checksum, find_place(opened, other, chosen));
        json_t *place = json_object_get(places, checksum);
        json_t *difference = json_pack("{ss ss so}", "contender", name, "reference", reference,
                                       "text", put_in_words(place, name, reference));
        json_object_update(difference, place);
        if (json_array_size(differences))
            json_object_del(difference, "hint");
        else if (text_at(place, "subject") && !text_at(place, "hint"))
            json_object_set_new(difference, "hint", hint_for(opened, place, other, chosen));
        json_array_append_new(differences, difference);
    }
    json_decref(places);
    json_object_set_new(opened->description, "status", json_string("differs"));
    json_object_set_new(opened->description, "differences", differences);
}
