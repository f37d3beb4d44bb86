/* flowbench's worker. In a work folder (see measure/launch.h) its modes are `prepare`, `rehearse`,
 * `measure`, `count` (the same, under valgrind), `measure-profiled` (with the time profile on),
 * `opened`,
 * `profile`, `tally`, `split`, `trace`, `facts` and `history`. Three more stand alone and print
 * their answer: `machine`, and in a scenario's folder `describe` and `prebuild`. */
#include "system/files.h"
#include "system/text.h"
#include "worker/modules.h"
#include "worker/repeatable.h"
#include "worker/stage.h"
#include "worker/vm.h"

#include <fcntl.h>
#include <gnu/libc-version.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { VALGRIND_SLOWDOWN = 20 };

static worker self;
static const char *mode;
static long frame;
static json_t *answer;

static bool mode_is(const char *name) { return strcmp(mode, name) == 0; }

static json_t *describe_machine(void) {
    json_t *machine =
        json_pack("{ss ss ss ss ss so}", "flow", flow_version(), "compiler",
#ifdef __clang__
                  __VERSION__,
#else
                  "gcc " __VERSION__,
#endif
                  "flags", BENCH_FLAGS, "native_flags", flow_emit_c_flags(), "dispatch",
                  modules_dispatch(), "libc", json_sprintf("glibc %s", gnu_get_libc_version()));
    json_object_update_new(machine, vm_version(&self));
    return machine;
}

static json_t *describe_scenario(void) {
    stage_read_scenario(&self);
    const char *text = vm_text_at(self.L, SLOT_SCENARIO, "description");
    return text_to_json(text ? text : "");
}

static int work(lua_State *L) {
    vm_start(&self);
    if (mode_is("machine")) answer = describe_machine();
    if (mode_is("describe")) answer = describe_scenario();
    if (mode_is("prebuild")) answer = worker_prebuild(&self);
    if (mode_is("prepare")) answer = worker_prepare(&self);
    if (mode_is("measure") || mode_is("count")) answer = worker_measure(&self, false);
    if (mode_is("measure-profiled")) answer = worker_measure(&self, true);
    if (mode_is("opened")) answer = worker_opened(&self);
    if (mode_is("rehearse")) answer = worker_rehearse(&self);
    if (mode_is("profile") || mode_is("tally")) answer = worker_profile(&self, mode_is("tally"));
    if (mode_is("trace")) answer = worker_trace(&self, frame);
    if (mode_is("split")) answer = worker_split(&self);
    if (mode_is("facts") || mode_is("history"))
        answer = worker_facts(&self, frame, mode_is("history"));
    if (!answer) vm_fail(L, "a worker has no mode \"%s\"", mode);
    return 0;
}

/* Adds the places in the scenario's own Lua that led to the error, unless it names them already. */
static int explain_error(lua_State *L) {
    const char *message = lua_tostring(L, 1);
    if (!message) message = lua_pushfstring(L, "an error that is a %s", luaL_typename(L, 1));
    lua_pushstring(L, message);
    if (strstr(message, "stack traceback:")) return 1;
    lua_Debug place;
    for (int level = 1; level < 12 && lua_getstack(L, level, &place); level++) {
        lua_getinfo(L, "Sl", &place);
        if (place.currentline <= 0 || strstr(place.source, self.home)) continue;
        const char *where = lua_pushfstring(L, "%s:%d", place.short_src, place.currentline);
        lua_pushfstring(L, strstr(message, where) ? "" : "\n  from %s", where);
        lua_remove(L, -2);
        lua_concat(L, 2);
    }
    return 1;
}

/* Returns NULL, or the error. */
static const char *run_protected(void) {
    self.L = vm_new();
    lua_pushcfunction(self.L, explain_error);
    lua_pushcfunction(self.L, work);
    return lua_pcall(self.L, 0, 0, 1) ? lua_tostring(self.L, -1) : NULL;
}

static int stand_alone(void) {
#if LUA_VERSION_NUM == 501
    self.who.vm = VM_LUAJIT;
#endif
    self.folder = realpath(".", NULL);
    self.work = folder_make_temporary();
    if (!self.folder || !self.work) return complain("cannot make a temporary folder");
    const char *error = run_protected();
    folder_remove(self.work);
    if (error) return complain("%s: %s", self.folder, error);
    if (json_is_string(answer)) puts(json_string_value(answer));
    if (json_object_size(answer)) json_dumpf(answer, stdout, 0);
    return EXIT_FINE;
}

static void take_output(void) {
    char *path = text_format("%s.log", self.name);
    int log = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
    free(path);
    if (log < 0) return;
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
}

static int take_job(void) {
    self.work = realpath(".", NULL);
    self.folder = realpath("scenario", NULL);
    self.job = json_load_file("job.json", 0, NULL);
    self.prepared = json_load_file("prepared.json", 0, NULL);
    if (!self.work || !self.folder || !self.job) return complain("a worker needs a work folder");
    take_output();
    self.timeout = (unsigned)json_integer_value(json_object_get(self.job, "timeout"));
    bool counts = mode_is("count") || mode_is("tally");
    if (counts) self.timeout *= VALGRIND_SLOWDOWN;
    signal(SIGALRM, SIG_DFL);
    alarm(self.timeout);

    const char *error = counts ? repeatable_run(&self, frame, run_protected) : run_protected();
    json_t *whole = json_pack("{ss so*}", "status", error ? "error" : "ok", "error",
                              error ? text_to_json(error) : NULL);
    json_object_update(whole, answer);
    char *path = text_format("%s/%s.json", self.work, self.name);
    int status = json_dump_file(whole, path, 0) ? complain("cannot write %s", path) : EXIT_FINE;
    free(path);
    return status;
}

int main(int count, char **arguments) {
    self.home = realpath("/proc/self/exe", NULL);
    if (count < 2 || !self.home || (count > 2 && !contender_parse(arguments[2], &self.who)))
        return complain("this is a worker, which only flowbench starts");
    self.home = dirname(self.home);
    mode = arguments[1];
    self.name = arguments[2];
    /* Counting a graph's nodes runs it stepped, so no C could stay linked. */
    if (mode_is("tally") && self.who.executor == FLOW_NATIVE)
        self.who.executor = FLOW_DEFAULT_EXECUTOR;
    frame = count > 3 ? strtol(arguments[3], NULL, 10) : 0;
    int status = self.name ? take_job() : stand_alone();
    fflush(NULL);
    _exit(status);
}
