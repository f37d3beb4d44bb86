#include "measure/launch.h"

#include "measure/contenders.h"
#include "system/files.h"
#include "system/text.h"
#include "worker/counting.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_ARGUMENTS = 16, LOG_TAIL = 1500 };

/* A command, and the texts that it owns. */
typedef struct command {
    const char *arguments[MAX_ARGUMENTS];
    char *program, *counts, *log, *frame;
} command;

bool status_is(const json_t *result, const char *status) {
    const char *actual = text_at(result, "status");
    return actual && strcmp(actual, status) == 0;
}

char *launch_path(const scenario *opened, const char *name, const char *extension) {
    return text_format("%s/%s.%s", opened->work, name, extension);
}

static process_def compose(command *made, const scenario *opened, const char *mode,
                           const char *name, long frame) {
    contender parsed = CONTENDERS[0];
    contender_parse(name, &parsed);
    *made = (command){.program = text_format("./%s", contender_worker(&parsed)),
                      .counts = text_format("--callgrind-out-file=%s.counts", name),
                      .log = launch_path(opened, name, "log"),
                      .frame = text_format("%ld", frame)};
    /* Neither $VALGRIND_OPTS nor a .valgrindrc has a say, and code made at run time is followed. */
    const char *counting[] = {
        "valgrind",  "--command-line-only=yes",  "--tool=callgrind", "--quiet",
        "--vgdb=no", "--smc-check=all-non-file", COUNTING_OPTIONS,   made->counts};
    const char *worker[] = {made->program, mode, name, made->frame};
    size_t before = strcmp(mode, "count") == 0 ? sizeof counting / sizeof *counting : 0;
    memcpy((void *)made->arguments, (const void *)counting, before * sizeof *counting);
    memcpy((void *)(made->arguments + before), (const void *)worker, sizeof worker);
    return (process_def){.arguments = made->arguments,
                         .folder = opened->work,
                         .output = made->log,
                         .errors = made->log};
}

static void discard(command *made) {
    free(made->program);
    free(made->counts);
    free(made->log);
    free(made->frame);
}

static char *describe_end(const scenario *opened, process_result ended, const char **status) {
    *status = "error";
    if (ended.end == PROCESS_NOT_STARTED)
        return text_format("could not be started: %s", strerror(ended.code));
    if (ended.end == PROCESS_INTERRUPTED) return text_format("was interrupted");
    *status = "crashed";
    if (ended.end == PROCESS_EXITED)
        return text_format("exited with status %d before its last frame", ended.code);
    if (ended.code != SIGALRM) return text_format("ended by a signal: %s", strsignal(ended.code));
    *status = "hung";
    return text_format("finished no frame in %ld s (see --timeout)", opened->timeout);
}

static json_t *failure(const scenario *opened, const char *name, process_result ended) {
    const char *status;
    char *cause = describe_end(opened, ended, &status), *path = launch_path(opened, name, "log");
    size_t size = 0;
    char *log = file_read(path, &size);
    while (size && log[size - 1] == '\n') log[--size] = 0;
    char *error = text_format("%s%s%s", cause, size ? "; it wrote:\n" : "",
                              size ? log + (size > LOG_TAIL ? size - LOG_TAIL : 0) : "");
    json_t *result = json_pack("{ss so}", "status", status, "error", text_to_json(error));
    free(error);
    free(log);
    free(path);
    free(cause);
    return result;
}

/* Whatever could not be written, the tape, a compiler's file or the answer, this is the cause. */
static void blame_full_folder(const scenario *opened, json_t *result) {
    if (status_is(result, "ok") || process_interrupted()) return;
    char *fault = temporary_fault(opened->work);
    if (fault) json_object_set_new(result, "error", text_to_json(fault));
    free(fault);
}

json_t *launch_collect(const scenario *opened, const char *name, process_result ended) {
    char *path = launch_path(opened, name, "json");
    json_t *answer = process_succeeded(ended) ? json_load_file(path, 0, NULL) : NULL;
    unlink(path);
    free(path);
    if (!answer) answer = failure(opened, name, ended);
    json_t *result = json_pack("{ss}", "name", name);
    contender parsed;
    if (contender_parse(name, &parsed)) {
        json_object_set_new(result, "kind", json_string(KIND_NAMES[parsed.kind]));
        json_object_set_new(result, "vm", json_string(VM_NAMES[parsed.vm]));
    }
    json_object_update_new(result, answer);
    blame_full_folder(opened, result);
    return result;
}

json_t *launch_worker(const scenario *opened, const char *mode, const char *name, long frame) {
    command made;
    process_def def = compose(&made, opened, mode, name, frame);
    process_result ended = process_run(&def);
    discard(&made);
    return launch_collect(opened, name, ended);
}

static void add_instructions(const scenario *opened, const char *name, json_t *result) {
    static const char total[] = "\ntotals: ";
    char *path = launch_path(opened, name, "counts"), *text = file_read(path, NULL);
    const char *line = text ? strstr(text, total) : NULL;
    long long count = line ? strtoll(line + strlen(total), NULL, 10) : 0;
    if (count > 0)
        json_object_set_new(result, "instructions", json_integer(count));
    else
        json_object_update_new(
            result, json_pack("{ss ss}", "status", "error", "error", "valgrind counted nothing"));
    blame_full_folder(opened, result);
    unlink(path);
    free(text);
    free(path);
}

static json_t *run_all(const scenario *opened, const json_t *contenders, bool count_instructions,
                       long layout) {
    size_t count = json_array_size(contenders);
    command *commands = allocated(calloc(count + 1, sizeof *commands));
    process_def *defs = allocated(calloc(count + 1, sizeof *defs));
    process_result *ends = allocated(calloc(count + 1, sizeof *ends));
    for (size_t i = 0; i < count; i++)
        defs[i] = compose(&commands[i], opened, count_instructions ? "count" : "measure",
                          json_string_value(json_array_get(contenders, i)), layout);
    process_run_all(defs, ends, count, process_cores());
    json_t *results = json_array();
    for (size_t i = 0; i < count; i++) {
        const char *name = json_string_value(json_array_get(contenders, i));
        json_t *result = launch_collect(opened, name, ends[i]);
        if (count_instructions && status_is(result, "ok")) add_instructions(opened, name, result);
        json_array_append_new(results, result);
        discard(&commands[i]);
    }
    free(ends);
    free(defs);
    free(commands);
    return results;
}

json_t *scenario_run_all(const scenario *opened, const json_t *contenders,
                         bool count_instructions) {
    return run_all(opened, contenders, count_instructions, 0);
}

json_t *launch_counts(const scenario *opened, const json_t *contenders, long layout) {
    return run_all(opened, contenders, true, layout);
}

json_t *scenario_run(const scenario *opened, const char *name, bool count_instructions) {
    json_t *names = json_pack("[s]", name);
    json_t *results = scenario_run_all(opened, names, count_instructions);
    json_t *result = json_incref(json_array_get(results, 0));
    json_decref(results);
    json_decref(names);
    return result;
}
