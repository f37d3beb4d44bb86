#include "worker/modules.h"

#include "system/files.h"
#include "system/process.h"
#include "system/text.h"
#include "worker/vm.h"
#include "worker/words.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HEADER_DEPTH = 3, MESSAGE_LENGTH = 3000 };

/* The compiler that built flowbench, unless $CC names another. */
static const char *compiler(void) {
    const char *chosen = getenv("CC");
    return chosen && *chosen ? chosen : BENCH_COMPILER;
}

static void add_words(json_t *command, const char *words) {
    while (*(words += strspn(words, " "))) {
        size_t length = strcspn(words, " ");
        json_array_append_new(command, json_stringn_nocheck(words, length));
        words += length;
    }
}

/* Takes the text over. */
static void add_word(json_t *command, char *word) {
    json_array_append_new(command, json_string_nocheck(word));
    free(word);
}

static json_t *begin_command(void) {
    json_t *command = json_array();
    add_words(command, compiler());
    add_words(command, flow_emit_c_flags());
    add_words(command, "-fPIC -fno-semantic-interposition -fno-plt");
    return command;
}

static char *failure_of(const process_def *def, process_result ended) {
    if (ended.end == PROCESS_NOT_STARTED)
        return text_format("cannot run the C compiler \"%s\": %s; set CC to one", def->arguments[0],
                           strerror(ended.code));
    char *said = file_read(def->errors, NULL);
    char *fault = text_format("the C compiler failed:\n%.*s", MESSAGE_LENGTH, said ? said : "");
    free(said);
    return fault;
}

/* Runs the commands on every core. Returns NULL, or the first failure. */
static char *run_commands(const worker *self, const json_t *commands) {
    size_t count = json_array_size(commands);
    process_def *defs = allocated(calloc(count + 1, sizeof *defs));
    process_result *ends = allocated(calloc(count + 1, sizeof *ends));
    for (size_t i = 0; i < count; i++) {
        const json_t *words = json_array_get(commands, i);
        const char **arguments =
            (const char **)allocated(calloc(json_array_size(words) + 1, sizeof *arguments));
        for (size_t k = 0; k < json_array_size(words); k++)
            arguments[k] = json_string_value(json_array_get(words, k));
        defs[i] = (process_def){.arguments = arguments,
                                .errors = text_format("%s/compiler-%zu.log", self->work, i)};
    }
    unsigned watchdog = alarm(0);
    process_catch_interrupts();
    process_run_all(defs, ends, count, process_cores());
    signal(SIGTERM, SIG_DFL);
    signal(SIGINT, SIG_DFL);
    if (process_interrupted()) vm_fail(self->L, "interrupted");
    alarm(watchdog);
    char *fault = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!fault && !process_succeeded(ends[i])) fault = failure_of(&defs[i], ends[i]);
        free((void *)defs[i].arguments);
        free((void *)defs[i].errors);
    }
    free(ends);
    free(defs);
    return fault;
}

static char *compile(const worker *self, const json_t *sources, const char *flags,
                     const char *target) {
    json_t *compiles = json_array(), *link = begin_command();
    for (size_t i = 0; i < json_array_size(sources); i++) {
        json_t *command = begin_command();
        add_words(command, flags);
        add_words(command, "-I.");
        add_word(command, text_format("-I%s/include", self->home));
        add_word(command, text_format("-I%s/..", self->folder));
        add_word(command, text_format("-I%s/scenarios", self->home));
        json_array_append(command, json_array_get(sources, i));
        add_words(command, "-c -o");
        add_word(command, text_format("%s/%zu.o", self->work, i));
        add_word(link, text_format("%s/%zu.o", self->work, i));
        json_array_append_new(compiles, command);
    }
    add_words(link, "-shared -lm -o");
    add_word(link, text_format("%s", target));
    json_t *links = json_pack("[o]", link);
    char *fault = run_commands(self, compiles);
    if (!fault) fault = run_commands(self, links);
    json_decref(links);
    json_decref(compiles);
    return fault;
}

static char *kept_folder(const worker *self) {
    return text_format("%s/built%s", self->home, strrchr(self->folder, '/'));
}

static char *copy(const char *from, const char *to) {
    size_t size;
    char *bytes = file_read(from, &size);
    bool copied = bytes && file_write(to, bytes, size);
    char *fault = copied ? NULL : text_format("cannot write %s: %s", to, strerror(errno));
    free(bytes);
    return fault;
}

static void note(worker *self, const char *name, json_t *outcome) {
    json_object_set_new(json_object_get(self->prepared, "modules"), name, outcome);
}

void modules_note_fault(worker *self, const char *name, const char *fault) {
    note(self, name, json_pack("{so}", "error", text_to_json(fault)));
}

static void provide(worker *self, const char *name, const json_t *sources, const char *flags,
                    uint64_t key, bool keep) {
    key = hash_word(key, hash_text(flags));
    key = hash_word(hash_word(key, hash_text(compiler())), hash_text(flow_emit_c_flags()));
    char *file = text_format("%s-%016" PRIx64 ".so", name, key), *folder = kept_folder(self);
    char *kept = text_format("%s/%s", folder, file);
    char *target = text_format("%s/%s.so", self->work, name), *fault = NULL;
    unlink(target);
    if (!file_exists(kept) || symlink(kept, target) != 0) {
        fault = compile(self, sources, flags, target);
        if (!fault && keep) fault = copy(target, kept);
    }
    if (fault)
        modules_note_fault(self, name, fault);
    else
        note(self, name, json_pack("{ss}", "file", file));
    free(fault);
    free(target);
    free(kept);
    free(folder);
    free(file);
}

/* Mixes in the files whose names end so, and to some depth those of the folders within. */
static uint64_t hash_files(uint64_t key, const char *folder, const char *end, int depth) {
    json_t *names = folder_list(folder);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        char *path = text_format("%s/%s", folder, name);
        size_t size = 0;
        char *bytes = text_ends_with(name, end) ? file_read(path, &size) : NULL;
        if (bytes) key = hash_bytes(hash_word(key, hash_text(name)), bytes, size);
        if (depth && folder_exists(path)) key = hash_files(key, path, end, depth - 1);
        free(bytes);
        free(path);
    }
    json_decref(names);
    return key;
}

void modules_build_c(worker *self, const char *name, bool keep) {
    json_t *sources = json_pack("[o]", json_sprintf("%s.c", name));
    if (file_exists(json_string_value(json_array_get(sources, 0)))) {
        uint64_t key = hash_files(hash_files(0, ".", ".c", 1), ".", ".h", 1);
        provide(self, name, sources, "", hash_files(key, self->home, ".h", HEADER_DEPTH), keep);
    }
    json_decref(sources);
}

const char *modules_dispatch(void) {
    static const char empty[] = "{\"flow\": 1, \"nodes\": {}}";
    flow_graph *graph = NULL;
    flow_graph_compile(empty, strlen(empty), NULL, NULL, &graph, NULL);
    const char *dispatch = flow_graph_dispatch(allocated(graph));
    flow_graph_free(graph);
    return dispatch;
}

void modules_build_native(worker *self, const char *name, bool keep) {
    json_t *sources = json_array();
    add_word(sources, text_format("%s/%s.c", self->work, name));
    size_t size = 0;
    char *text = file_read(json_string_value(json_array_get(sources, 0)), &size);
    const char *flags = strcmp(modules_dispatch(), "avx2") == 0 ? "-mavx2 -mbmi2" : "";
    provide(self, name, sources, flags, hash_bytes(0, text, size), keep);
    free(text);
    json_decref(sources);
}

static bool is_used(const worker *self, const char *file) {
    const char *name;
    json_t *module;
    json_object_foreach(json_object_get(self->prepared, "modules"), name, module) {
        if (text_at(module, "file") && strcmp(text_at(module, "file"), file) == 0) return true;
    }
    return false;
}

void modules_sweep(const worker *self) {
    char *folder = kept_folder(self);
    json_t *files = folder_list(folder);
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *file = json_string_value(json_array_get(files, i));
        char *path = text_format("%s/%s", folder, file);
        if (!is_used(self, file)) unlink(path);
        free(path);
    }
    json_decref(files);
    free(folder);
}

void *modules_open(const worker *self, const char *name) {
    const json_t *module = json_object_get(json_object_get(self->prepared, "modules"), name);
    if (!module) return NULL;
    if (text_at(module, "error")) vm_fail(self->L, "%s", text_at(module, "error"));
    char *path = text_format("%s/%s.so", self->work, name);
    void *handle = dlopen(path, RTLD_NOW);
    free(path);
    if (!handle) vm_fail(self->L, "%s", dlerror());
    return handle;
}
