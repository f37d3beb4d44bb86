#include "measure/scenario.h"

#include "judge/results.h"
#include "measure/contenders.h"
#include "measure/home.h"
#include "measure/launch.h"
#include "measure/progress.h"
#include "system/files.h"
#include "system/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static json_t *split(const char *list) {
    json_t *names = json_array();
    for (;; list++) {
        list += strspn(list, " ");
        size_t length = strcspn(list, ","), trimmed = length;
        while (trimmed && list[trimmed - 1] == ' ') trimmed--;
        json_array_append_new(names, json_stringn_nocheck(list, trimmed));
        list += length;
        if (!*list) return names;
    }
}

bool contenders_check(const char *list) {
    json_t *names = split(list);
    bool known = true;
    for (size_t i = 0; known && i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        contender parsed;
        known = contender_parse(name, &parsed);
        if (!known) complain("\"%s\" is not a contender; see `flowbench list`", name);
    }
    json_decref(names);
    return known;
}

static bool link_worker(const scenario *opened, const char *home, contender_vm vm) {
    const char *worker = contender_worker(&(contender){.vm = vm});
    char *target = text_format("%s/%s", home, worker);
    char *link = text_format("%s/%s", opened->work, worker);
    bool linked = symlink(target, link) == 0;
    free(link);
    free(target);
    return linked;
}

/* Paths are links in the work folder rather than texts in the job, since JSON holds only UTF-8. */
static bool link_folder(const scenario *opened, const char *name, const char *target) {
    char *link = text_format("%s/%s", opened->work, name);
    bool linked = symlink(target, link) == 0;
    free(link);
    return linked;
}

static bool write_job(const scenario *opened, const scenario_options *options) {
    json_t *job =
        json_pack("{sb sI sI sI so*}", "quick", options->quick, "size", (json_int_t)options->size,
                  "frames", (json_int_t)options->frames, "timeout", (json_int_t)opened->timeout,
                  "only", options->only ? split(options->only) : NULL);
    char *path = launch_path(opened, "job", "json");
    bool written = json_dump_file(job, path, 0) == 0;
    free(path);
    json_decref(job);
    return written;
}

static bool make_work(scenario *opened, const char *folder, const scenario_options *options) {
    const char *given = options->home ? options->home : home_folder();
    char *home = given ? realpath(given, NULL) : NULL;
    opened->work = home ? folder_make_temporary() : NULL;
    bool made = opened->work && link_worker(opened, home, VM_LUA54) &&
                link_worker(opened, home, VM_LUAJIT) && link_folder(opened, "scenario", folder) &&
                write_job(opened, options);
    free(home);
    return made;
}

/* Either form of the behaviours can write the tape, so a fault in one does not lose the other. */
static json_t *prepare(const scenario *opened) {
    json_t *answer = launch_worker(opened, "prepare", "flow", 0);
    if (status_is(answer, "ok") || status_is(answer, "hung")) return answer;
    json_t *second = launch_worker(opened, "prepare", "lua54", 0);
    bool better = status_is(second, "ok");
    json_decref(better ? answer : second);
    return better ? second : answer;
}

/* So that results which are committed hold nothing of where the repository lay. */
static void shorten_paths(json_t *description) {
    char *here = realpath(".", NULL);
    size_t length = here ? strlen(here) : 0, i;
    json_t *behaviour;
    json_array_foreach(json_object_get(description, "behaviours"), i, behaviour) {
        const char *path = text_at(behaviour, "graph");
        if (here && path && strncmp(path, here, length) == 0 && path[length] == '/')
            json_object_set_new(behaviour, "graph", json_string(path + length + 1));
    }
    free(here);
}

static void note_absent(json_t *description, const scenario_options *options) {
    json_t *names = split(options->only), *absent = json_object();
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        contender parsed;
        if (result_named(description, "contenders", name) || !contender_parse(name, &parsed))
            continue;
        json_t *reason = json_sprintf("--only names it, but the scenario lacks its files%s (%s)",
                                      parsed.variant ? " or its variant" : "", parsed.summary);
        progress_clear();
        if (options->absence == ABSENCE_NOTED)
            complain("%s: %s is left out: %s", text_at(description, "name"), name,
                     json_string_value(reason));
        json_object_set_new(absent, name, reason);
    }
    if (options->absence == ABSENCE_FAILS && json_object_size(absent))
        json_object_set(description, "absent", absent);
    json_decref(absent);
    json_decref(names);
}

static json_t *set_up_failure(const scenario *opened) {
    int cause = errno;
    char *fault = temporary_fault(opened->work);
    json_t *error = fault ? text_to_json(fault)
                          : json_sprintf("cannot set up a temporary folder: %s", strerror(cause));
    free(fault);
    return error;
}

bool scenario_open(scenario *opened, const char *folder, const scenario_options *options) {
    char *whole = realpath(folder, NULL);
    const char *name = whole ? strrchr(whole, '/') + 1 : folder;
    *opened = (scenario){.description =
                             json_pack("{so ss sI s[]}", "name", text_to_json(name), "status",
                                       "failed", "size", (json_int_t)options->size, "contenders"),
                         .timeout = options->timeout ? options->timeout : DEFAULT_TIMEOUT,
                         .compared = json_object()};
    if (whole && make_work(opened, whole, options)) {
        json_t *answer = prepare(opened);
        if (status_is(answer, "ok"))
            json_object_update(opened->description, json_object_get(answer, "scenario"));
        else
            json_object_set(opened->description, "error", json_object_get(answer, "error"));
        json_decref(answer);
        shorten_paths(opened->description);
    } else {
        json_object_set_new(opened->description, "error", set_up_failure(opened));
    }
    free(whole);
    bool ready = status_is(opened->description, "ok");
    if (ready && options->only && options->absence != ABSENCE_IGNORED)
        note_absent(opened->description, options);
    return ready;
}

void scenario_close(scenario *opened) {
    if (opened->work) folder_remove(opened->work);
    free(opened->work);
    json_decref(opened->description);
    json_decref(opened->compared);
    *opened = (scenario){0};
}
