#include "measure/rounds.h"

#include "measure/contenders.h"
#include "measure/difference.h"
#include "measure/launch.h"
#include "measure/progress.h"
#include "measure/summary.h"
#include "system/clock.h"
#include "system/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The contenders of one scenario as they are measured. */
typedef struct field {
    const scenario *opened;
    size_t count;
    const char **names;
    json_t **runs; /* each one's results so far */
    double *costs;
    int *rounds;
    size_t *order, playing; /* of this round */
    bool hyperfine;
} field;

void rounds_allot(rounds_plan plan, const double *costs, int *rounds, size_t count) {
    double spent = 0;
    for (size_t i = 0; i < count; i++) {
        rounds[i] = plan.fewest;
        spent += plan.fewest * costs[i];
    }
    for (;;) { /* the next round goes to whoever will then have had the least time */
        size_t next = count;
        for (size_t i = 0; i < count; i++)
            if (rounds[i] < plan.most &&
                (next == count || (rounds[i] + 1) * costs[i] < (rounds[next] + 1) * costs[next]))
                next = i;
        if (next == count || (spent += costs[next]) > plan.seconds) return;
        rounds[next]++;
    }
}

static void run_directly(field *all) {
    for (size_t i = 0; i < all->playing; i++) {
        size_t who = all->order[i];
        int64_t start = clock_now();
        json_array_append_new(all->runs[who], scenario_run(all->opened, all->names[who], false));
        all->costs[who] = (double)(clock_now() - start) / 1e9;
    }
}

/* hyperfine gives a signal as 128 plus its number. */
static process_result end_of(const json_t *timing) {
    const json_t *status = json_array_get(json_object_get(timing, "exit_codes"), 0);
    int code = json_is_integer(status) ? (int)json_integer_value(status) : 128;
    return code >= 128 ? (process_result){PROCESS_SIGNALLED, code - 128}
                       : (process_result){PROCESS_EXITED, code};
}

/* Has hyperfine start each worker once, with no shell, and returns its `results`, or NULL. */
static json_t *call_hyperfine(const field *all) {
    const char *options[] = {"hyperfine",        "--shell=none", "--runs=1",
                             "--ignore-failure", "--style=none", "--export-json=hyperfine.json"};
    size_t fixed = sizeof options / sizeof *options;
    const char **arguments =
        (const char **)allocated(calloc(fixed + all->playing + 1, sizeof(char *)));
    memcpy((void *)arguments, (const void *)options, sizeof options);
    for (size_t i = 0; i < all->playing; i++) {
        const char *name = all->names[all->order[i]];
        contender parsed;
        contender_parse(name, &parsed);
        arguments[fixed + i] = text_format("./%s measure %s", contender_worker(&parsed), name);
    }
    process_result ended =
        process_run(&(process_def){.arguments = arguments, .folder = all->opened->work});
    for (size_t i = 0; i < all->playing; i++) free((void *)arguments[fixed + i]);
    free((void *)arguments);

    char *path = launch_path(all->opened, "hyperfine", "json");
    json_t *export = process_succeeded(ended) ? json_load_file(path, 0, NULL) : NULL;
    json_t *timings = json_incref(json_object_get(export, "results"));
    json_decref(export);
    free(path);
    return timings;
}

static bool run_by_hyperfine(field *all) {
    json_t *timings = call_hyperfine(all);
    bool whole = json_array_size(timings) == all->playing;
    for (size_t i = 0; whole && i < all->playing; i++) {
        size_t who = all->order[i];
        json_t *timing = json_array_get(timings, i), *seconds = json_object_get(timing, "mean");
        json_t *result = launch_collect(all->opened, all->names[who], end_of(timing));
        json_object_set(result, "process_seconds", seconds);
        json_array_append_new(all->runs[who], result);
        all->costs[who] = json_number_value(seconds);
    }
    json_decref(timings);
    return whole;
}

static bool has_failed(const json_t *runs) {
    size_t count = json_array_size(runs);
    return count && !status_is(json_array_get(runs, count - 1), "ok");
}

/* The order turns from round to round, so that nobody always runs first or after the same one. */
static void choose_order(field *all, int round) {
    all->playing = 0;
    for (size_t i = 0; i < all->count; i++) {
        size_t who = ((round % 2 ? all->count - 1 - i : i) + (size_t)round / 2) % all->count;
        if (round < all->rounds[who] && !has_failed(all->runs[who]))
            all->order[all->playing++] = who;
    }
}

static void play_round(field *all) {
    if (all->hyperfine && run_by_hyperfine(all)) return;
    if (all->hyperfine && !process_interrupted()) {
        progress_clear();
        complain("hyperfine failed (1.15 or later is needed); going on without it");
    }
    all->hyperfine = false;
    run_directly(all);
}

static json_t *summarise(const field *all) {
    json_t *contenders = json_array();
    for (size_t i = 0; i < all->count; i++)
        json_array_append_new(contenders, summary_of_runs(all->runs[i]));
    return contenders;
}

static bool all_agree(const field *all) {
    json_t *contenders = summarise(all);
    difference_tolerate(all->opened, contenders);
    bool agree = !difference_exists(contenders);
    json_decref(contenders);
    return agree;
}

static void play_rounds(field *all, rounds_plan plan) {
    int total = plan.fewest;
    for (int round = 0; !process_interrupted(); round++) {
        choose_order(all, round);
        if (!all->playing) return;
        progress_step("round %d of %s%d", round + 1, round || total == plan.most ? "" : "at least ",
                      total);
        play_round(all);
        if (round > 0) continue;
        if (!all_agree(all)) return;
        for (size_t i = 0; i < all->count; i++)
            if (has_failed(all->runs[i])) all->costs[i] = 0;
        rounds_allot(plan, all->costs, all->rounds, all->count);
        for (size_t i = 0; i < all->count; i++)
            if (all->rounds[i] > total && all->costs[i] > 0) total = all->rounds[i];
    }
}

void rounds_measure(scenario *opened, rounds_plan plan) {
    json_t *listed = json_object_get(opened->description, "contenders");
    size_t count = json_array_size(listed);
    field all = {.opened = opened,
                 .count = count,
                 .names = (const char **)allocated(calloc(count + 1, sizeof(char *))),
                 .runs = (json_t **)allocated(calloc(count + 1, sizeof(json_t *))),
                 .costs = allocated(calloc(count + 1, sizeof(double))),
                 .rounds = allocated(calloc(count + 1, sizeof(int))),
                 .order = allocated(calloc(count + 1, sizeof(size_t))),
                 .hyperfine = process_available("hyperfine")};
    for (size_t i = 0; i < count; i++) {
        all.names[i] = text_at(json_array_get(listed, i), "name");
        all.runs[i] = json_array();
        all.rounds[i] = 1;
    }
    play_rounds(&all, plan);
    if (!process_interrupted())
        json_object_set_new(opened->description, "contenders", summarise(&all));
    for (size_t i = 0; i < count; i++) json_decref(all.runs[i]);
    free((void *)all.names);
    free((void *)all.runs);
    free(all.costs);
    free(all.rounds);
    free(all.order);
}
