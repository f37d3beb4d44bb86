#include "measure/shared.h"

#include "judge/results.h"
#include "measure/launch.h"
#include "measure/progress.h"
#include "system/text.h"

enum { ROUNDS = 3 };

/* The graphs come first. Empty unless both sides ran. */
static json_t *choose_contenders(const json_t *description) {
    static const char *const kinds[] = {"flow", "lua"};
    json_t *chosen = json_array(), *each;
    for (size_t k = 0; k < 2; k++) {
        size_t i, before = json_array_size(chosen);
        json_array_foreach(json_object_get(description, "contenders"), i, each) {
            if (result_ok(each) && result_is(each, "kind", kinds[k]))
                json_array_append(chosen, each);
        }
        if (json_array_size(chosen) > before) continue;
        json_array_clear(chosen);
        break;
    }
    return chosen;
}

static json_t *run_split(const scenario *opened, const json_t *contender) {
    return launch_worker(opened, "split", text_at(contender, "name"), 0);
}

/* Of the shared behaviours that run in the timed frames. */
static json_t *find_names(const scenario *opened, const json_t *contender) {
    json_t *run = run_split(opened, contender), *names = json_array(), *unused;
    const char *name;
    json_object_foreach(json_object_get(run, "shared"), name, unused)
        json_array_append_new(names, json_string(name));
    json_decref(run);
    return names;
}

static void summarise(json_t *contender, const json_t *runs) {
    double shares[ROUNDS];
    json_t *rounds = json_array();
    for (size_t i = 0; i < ROUNDS; i++) {
        shares[i] = result_number(json_array_get(runs, i), "shared_share");
        json_array_append(rounds, json_object_get(json_array_get(runs, i), "compared_ns"));
    }
    if (json_array_size(rounds) == ROUNDS)
        json_object_update_new(contender, json_pack("{sf s{sO}}", "shared_share",
                                                    sample_median(shares, ROUNDS), "compared",
                                                    "rounds", rounds));
    json_decref(rounds);
}

static void play_rounds(const scenario *opened, const json_t *contenders) {
    size_t count = json_array_size(contenders);
    json_t *runs = json_array();
    for (size_t i = 0; i < count; i++) json_array_append_new(runs, json_array());
    for (size_t round = 0; round < ROUNDS; round++) {
        progress_step("shared behaviours, round %zu of %d", round + 1, ROUNDS);
        for (size_t i = 0; i < count; i++) {
            size_t who = round % 2 ? count - 1 - i : i;
            json_array_append_new(json_array_get(runs, who),
                                  run_split(opened, json_array_get(contenders, who)));
        }
    }
    for (size_t i = 0; i < count; i++)
        summarise(json_array_get(contenders, i), json_array_get(runs, i));
    json_decref(runs);
}

void shared_measure(scenario *opened) {
    json_t *contenders = choose_contenders(opened->description);
    bool comparable = result_ok(opened->description) && json_array_size(contenders);
    json_t *names = comparable ? find_names(opened, json_array_get(contenders, 0)) : NULL;
    if (json_array_size(names)) {
        json_object_set(opened->description, "shared", names);
        play_rounds(opened, contenders);
    }
    json_decref(names);
    json_decref(contenders);
}
