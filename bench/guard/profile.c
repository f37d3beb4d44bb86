/* The command `profile` (docs/regressions.md). */
#include "commands.h"

#include "guard/settings.h"
#include "measure/home.h"
#include "measure/launch.h"
#include "measure/outcome.h"
#include "measure/progress.h"
#include "report/document.h"
#include "report/figures.h"
#include "system/files.h"
#include "system/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 12 }; /* of behaviours, of each one's parts, and of each kind of function */
enum { FEW_SAMPLES = 200, COST_ROUNDS = 7 };

typedef struct sheet {
    document d;
    const json_t **parts; /* the costliest first */
    size_t count;
    double frames, ns;
} sheet;

static int costliest_first(const void *a, const void *b) {
    double x = result_number(*(const json_t *const *)a, "ns"),
           y = result_number(*(const json_t *const *)b, "ns");
    return (x < y) - (x > y);
}

static void write_amount(sheet *s, const json_t *part, const char *key) {
    double amount = result_number(part, key);
    document_cell(&s->d, "%s", amount > 0 ? figure_number(amount / s->frames).text : "-");
}

static void write_row(sheet *s, const json_t *part, const char *lead) {
    const char *name = result_text(part, "name"), *subject = result_text(part, "subject");
    if (text_at(part, "place")) subject = text_at(part, "place");
    bool both = *name && *subject;
    document_cell(&s->d, "%s%s%s%s%s", lead, name, both ? " (" : "", subject, both ? ")" : "");
    document_cell(&s->d, "%s",
                  result_is(part, "kind", "lua") ? "Lua function" : result_text(part, "kind"));
    document_cell(&s->d, "%s", figure_time(result_number(part, "ns") / s->frames).text);
    document_cell(&s->d, "%.1f%%", 100 * result_number(part, "ns") / s->ns);
    write_amount(s, part, "calls");
    write_amount(s, part, "members");
}

static void write_behaviour(sheet *s, const json_t *whole) {
    const char *name = result_text(whole, "behaviour");
    write_row(s, whole, name);
    for (size_t i = 0, shown = 0; i < s->count && shown < MOST_ROWS; i++) {
        if (s->parts[i] == whole || !result_is(s->parts[i], "behaviour", name)) continue;
        write_row(s, s->parts[i], "  ");
        shown++;
    }
}

/* Returns the nanoseconds of all of that kind. */
static double write_kind(sheet *s, const char *kind, const char *heading) {
    char *headings =
        text_format("%s|kind|>a frame|>share|>calls a frame|>members a frame", heading);
    document_table(&s->d, headings);
    size_t count = 0;
    double all = 0, rest = 0;
    for (size_t i = 0; i < s->count; i++) {
        if (!result_is(s->parts[i], "kind", kind)) continue;
        all += result_number(s->parts[i], "ns");
        if (count++ >= MOST_ROWS)
            rest += result_number(s->parts[i], "ns");
        else if (*result_text(s->parts[i], "behaviour"))
            write_behaviour(s, s->parts[i]);
        else
            write_row(s, s->parts[i], "");
    }
    document_table_end(&s->d);
    if (count > MOST_ROWS)
        document_paragraph(&s->d, "The other %zu took %.1f%%.", count - MOST_ROWS,
                           100 * rest / s->ns);
    free(headings);
    return all;
}

static void write_profile(const json_t *description, const json_t *run) {
    const json_t *parts = json_object_get(run, "parts");
    sheet s = {{.out = stdout, .form = FORM_TERMINAL},
               NULL,
               json_array_size(parts),
               result_number(description, "frames"),
               result_number(run, "ns")};
    s.parts = (const json_t **)allocated(calloc(s.count + 1, sizeof *s.parts));
    for (size_t i = 0; i < s.count; i++) s.parts[i] = json_array_get(parts, i);
    qsort((void *)s.parts, s.count, sizeof *s.parts, costliest_first);
    document_heading(&s.d, 2, "%s, %s: %s a frame at size %s", result_text(description, "name"),
                     result_text(run, "name"), figure_time(s.ns / s.frames).text,
                     figure_count(result_number(description, "size")).text);
    double behaviours = write_kind(&s, "behaviour", "behaviour and part");
    if (behaviours > 0 && behaviours < s.ns)
        document_paragraph(&s.d,
                           "Outside behaviours: %.1f%%, for the scene's own work and the game's.",
                           100 * (1 - behaviours / s.ns));
    write_kind(&s, "function", "host function");
    write_kind(&s, "lua", "Lua, without the Lua that it calls");
    for (size_t i = 0; i < s.count; i++) {
        if (!(result_number(s.parts[i], "samples") < FEW_SAMPLES)) continue;
        document_paragraph(
            &s.d, "Lua's shares are rough, since they rest on %.0f samples; raise --frames.",
            result_number(s.parts[i], "samples"));
        break;
    }
    if (!s.count)
        document_paragraph(&s.d, "The frames were over before a sample was taken; raise --frames.");
    free((void *)s.parts);
}

static int save_trace(const scenario *opened, const char *name, const char *path) {
    char *source = launch_path(opened, name, "trace");
    size_t size;
    char *bytes = file_read(source, &size);
    int status = EXIT_FINE;
    if (!bytes)
        status = complain("a trace shows a scene's behaviours, and %s has no scene", name);
    else if (!file_write(path, bytes, size))
        status = complain("cannot write %s: %s", path, strerror(errno));
    else
        printf("Wrote %s, for ui.perfetto.dev or chrome://tracing\n", path);
    free(bytes);
    free(source);
    return status;
}

/* Without --only, the first of these that the scenario has, or else the first that it lists. */
static void keep_usual(json_t *description) {
    static const char *const usual[] = {"flow", "lua54", "lua54-plain"};
    json_t *chosen = NULL;
    for (size_t i = 0; !chosen && i < sizeof usual / sizeof *usual; i++)
        chosen = result_named(description, "contenders", usual[i]);
    if (!chosen) chosen = json_array_get(json_object_get(description, "contenders"), 0);
    json_object_set_new(description, "contenders", json_pack("[O*]", chosen));
}

/* Every round plays the same frames, so the least time of each is free of most noise. */
static void keep_least(json_t *least, const json_t *run) {
    size_t i;
    json_t *ns;
    json_array_foreach(json_object_get(run, "frame_ns"), i, ns) {
        if (i == json_array_size(least)) json_array_append(least, ns);
        if (json_number_value(ns) < json_number_value(json_array_get(least, i)))
            json_array_set(least, i, ns);
    }
}

static double mean_of(const json_t *numbers) {
    double sum = 0;
    for (size_t i = 0; i < json_array_size(numbers); i++)
        sum += json_number_value(json_array_get(numbers, i));
    return sum / (double)json_array_size(numbers);
}

/* Returns the last run, which is the first that failed if any did. */
static json_t *print_cost(const scenario *opened, const char *name) {
    json_t *least[2] = {json_array(), json_array()}, *run = NULL;
    for (int turn = 0; turn < 2 * COST_ROUNDS && (!run || result_ok(run)); turn++) {
        int on = (turn + turn / 2) % 2;
        json_decref(run);
        run = launch_worker(opened, on ? "measure-profiled" : "measure", name, 0);
        keep_least(least[on], run);
    }
    progress_clear();
    double off = mean_of(least[0]), on = mean_of(least[1]);
    if (result_ok(run))
        printf("%s, %s: %s a frame, and %s with the time profile on: %+.1f%%\n",
               result_text(opened->description, "name"), name, figure_time(off).text,
               figure_time(on).text, 100 * (on / off - 1));
    json_decref(least[0]);
    json_decref(least[1]);
    return run;
}

static int profile_scenario(const settings *chosen, const scenario *opened) {
    json_t *contenders = json_object_get(opened->description, "contenders"), *listed;
    if (chosen->trace && json_array_size(contenders) > 1)
        return complain("--trace takes one contender; name just that in --only");
    int status = EXIT_FINE;
    size_t i;
    json_array_foreach(contenders, i, listed) {
        progress_step("profiling %s", result_text(listed, "name"));
        if (chosen->cost) {
            json_array_set_new(contenders, i, print_cost(opened, result_text(listed, "name")));
            continue;
        }
        json_t *run = launch_worker(opened, "profile", result_text(listed, "name"), 0);
        progress_clear();
        if (result_ok(run)) write_profile(opened->description, run);
        if (result_ok(run) && chosen->trace)
            status = save_trace(opened, result_text(run, "name"), chosen->trace);
        json_array_set_new(contenders, i, run);
    }
    return status;
}

int command_profile(int count, char **arguments) {
    settings chosen;
    int status = settings_parse(&chosen, GUARD_PROFILE, count, arguments);
    if (status != SETTINGS_PROCEED) return status;
    if (chosen.operand_count != 1)
        return complain("profile takes one scenario's folder; see --help");
    if (chosen.cost && chosen.trace) return complain("--cost writes no trace");
    json_t *folders = home_scenarios(chosen.operands, 1);
    if (!folders) return EXIT_CANNOT;
    scenario opened;
    status = EXIT_FINE;
    if (scenario_open(&opened, json_string_value(json_array_get(folders, 0)), &chosen.scenario)) {
        if (!chosen.scenario.only) keep_usual(opened.description);
        status = profile_scenario(&chosen, &opened);
    }
    fflush(stdout);
    if (!process_interrupted())
        status = outcome_worse(status, outcome_of(opened.description, stderr));
    scenario_close(&opened);
    json_decref(folders);
    return status;
}
