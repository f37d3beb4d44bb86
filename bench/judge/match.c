#include "judge/match.h"

#include "system/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_DRIFT 1.2
#define MOST_NOISE 0.1

static const struct {
    const char *title;
    const char *contenders[6]; /* one for each standard, then more that may be the fastest */
} rivals[] = {
    [RIVAL_LUA54] = {"Lua 5.4", {"lua54-plain", "lua54", "lua54-tuned"}},
    [RIVAL_NOJIT] = {"LuaJIT (JIT off)",
                     {"luajit-nojit-plain", "luajit-nojit", "luajit-nojit-tuned"}},
    [RIVAL_LUAJIT] = {"LuaJIT",
                      {"luajit-plain", "luajit", "luajit-tuned", "luajit-nojit-plain",
                       "luajit-nojit", "luajit-nojit-tuned"}},
    [RIVAL_C] = {"C", {[FASTEST] = "c"}},
};

const char *rival_title(rival r) { return rivals[r].title; }

const json_t *rival_contender(const json_t *scenario, rival r, standard s) {
    const json_t *best = NULL;
    size_t end = s == FASTEST ? sizeof rivals->contenders / sizeof(char *) : s + 1;
    for (size_t i = s == FASTEST ? 0 : s; i < end; i++) {
        const char *name = rivals[r].contenders[i];
        const json_t *found = name ? result_named(scenario, "contenders", name) : NULL;
        /* The one that failed might have been the fastest. */
        if (found && !result_ok(found)) return NULL;
        /* LuaJIT is not judged by its interpreter alone. */
        if (!found || (i > FASTEST && !best)) continue;
        if (!best || result_number(found, "ns_per_frame") < result_number(best, "ns_per_frame"))
            best = found;
    }
    return best;
}

outcome speed_outcome(ratio speed) {
    if (!(speed.value > 0 && isfinite(speed.value))) return OUTCOME_NONE;
    if (!ratio_has_interval(speed)) return OUTCOME_UNSURE;
    if (speed.low > 1 && speed.value >= SMALLEST_DIFFERENCE) return OUTCOME_WIN;
    if (speed.high < 1 && 1 / speed.value >= SMALLEST_DIFFERENCE) return OUTCOME_LOSS;
    return OUTCOME_TIE;
}

match match_contenders(const json_t *scenario, const json_t *subject, const json_t *against) {
    match m = {subject, against, ratio_alone(NAN), OUTCOME_NONE};
    if (subject == against || !result_ok(scenario) || !result_ok(subject) || !result_ok(against) ||
        strcmp(result_checksum(subject), result_checksum(against)) != 0)
        return m;
    m.speed = rounds_ratio(against, subject, true);
    m.outcome = speed_outcome(m.speed);
    return m;
}

match match_against(const json_t *scenario, const char *subject, const json_t *against) {
    char *hosted = text_format("%s@%s", subject, result_text(against, "vm"));
    const json_t *found = result_named(scenario, "contenders", hosted);
    free(hosted);
    return match_contenders(scenario, found ? found : result_named(scenario, "contenders", subject),
                            against);
}

match match_pairing(const json_t *scenario, pairing p, standard s) {
    return match_against(scenario, p.subject, rival_contender(scenario, p.rival, s));
}

bool is_largest_of_name(const json_t *results, const json_t *scenario) {
    size_t i;
    const json_t *other;
    json_array_foreach(json_object_get(results, "scenarios"), i, other) {
        if (result_is(other, "name", result_text(scenario, "name")) &&
            result_number(other, "size") > result_number(scenario, "size"))
            return false;
    }
    return true;
}

static bool is_apart(const json_t *scenario) {
    return json_is_true(json_object_get(scenario, "apart"));
}

bool is_in_mean(const json_t *results, const json_t *scenario) {
    size_t i;
    const json_t *other;
    json_array_foreach(json_object_get(results, "scenarios"), i, other) {
        if (is_apart(scenario) && !is_apart(other)) return false;
    }
    return is_largest_of_name(results, scenario);
}

size_t count_in_mean(const json_t *results) {
    size_t i, count = 0;
    const json_t *scenario;
    json_array_foreach(json_object_get(results, "scenarios"), i, scenario) count +=
        is_in_mean(results, scenario);
    return count;
}

static double log_speed_at(match m, const char *key) {
    return log(result_number(m.against, key) / result_number(m.subject, key));
}

standing standing_of(const json_t *results, pairing p, standard s) {
    const json_t *scenarios = json_object_get(results, "scenarios"), *scenario;
    ratio *speeds = allocated(calloc(json_array_size(scenarios) + 1, sizeof *speeds));
    standing total = {.worst = INFINITY};
    size_t i;
    json_array_foreach(scenarios, i, scenario) {
        if (!is_in_mean(results, scenario)) continue;
        match m = match_pairing(scenario, p, s);
        if (m.outcome == OUTCOME_NONE) {
            total.absent++;
            continue;
        }
        speeds[total.count++] = m.speed;
        total.p99 += log_speed_at(m, "frame_p99_ns");
        total.worst_frame += log_speed_at(m, "frame_worst_ns");
        total.wins += m.outcome == OUTCOME_WIN;
        total.ties += m.outcome == OUTCOME_TIE;
        total.losses += m.outcome == OUTCOME_LOSS;
        if (m.speed.value < total.worst) {
            total.worst = m.speed.value;
            total.worst_scenario = scenario;
        }
    }
    total.mean = ratio_mean(speeds, total.count);
    total.p99 = total.count ? exp(total.p99 / (double)total.count) : NAN;
    total.worst_frame = total.count ? exp(total.worst_frame / (double)total.count) : NAN;
    free(speeds);
    return total;
}

bool is_unsettled(const json_t *contender) {
    double drift = result_number(contender, "drift");
    return drift > MOST_DRIFT || (drift > 0 && drift < 1 / MOST_DRIFT);
}

double scenario_noise(const json_t *scenario) {
    const json_t *contenders = json_object_get(scenario, "contenders"), *contender;
    double *scatters = allocated(calloc(json_array_size(contenders) + 1, sizeof *scatters));
    size_t i, count = 0;
    json_array_foreach(contenders, i, contender) {
        round_times times;
        rounds_read(&times, contender);
        if (times.count > 1) scatters[count++] = sample_scatter(times.ns, times.count);
    }
    double noise = count ? sample_median(scatters, count) : 0;
    free(scatters);
    return noise;
}

bool is_noisy(const json_t *scenario) { return scenario_noise(scenario) > MOST_NOISE; }
