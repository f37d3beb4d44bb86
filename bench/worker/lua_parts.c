#include "worker/lua_parts.h"

#include "system/files.h"
#include "system/text.h"
#include "worker/vm.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

#if LUA_VERSION_NUM == 501
#include <luajit.h>
#endif

enum { BUCKETS = 1024, SAMPLE_NS = 200000, DEEPEST = 16 };

typedef struct function_cost {
    char *source;
    int line;
    bool own;                /* it is the scenario's */
    uint64_t steps, garbage; /* a step is an instruction or a sample */
    struct function_cost *next;
} function_cost;

/* Hooks and signal handlers are given nothing of ours. */
static struct {
    worker *self;
    char *helpers; /* the folder of the worker's own Lua */
    function_cost *buckets[BUCKETS], *last;
    uint64_t bytes; /* that Lua had allocated at the last instruction */
    bool exactly, warm;
    timer_t timer;
    volatile sig_atomic_t samples, waiting;
} seen;

static function_cost *cost_of(const lua_Debug *place) {
    function_cost **bucket = &seen.buckets[(unsigned)place->linedefined % BUCKETS];
    const char *source = *place->source == '@' ? place->source + 1 : "";
    for (function_cost *at = *bucket; at; at = at->next)
        if (at->line == place->linedefined && strcmp(at->source, source) == 0) return at;
    function_cost *added = allocated(malloc(sizeof *added));
    *added =
        (function_cost){.source = allocated(strdup(source)),
                        .line = place->linedefined,
                        .own = *source && !path_within(source, seen.helpers) && file_exists(source),
                        .next = *bucket};
    return *bucket = added;
}

/* The innermost of the scenario's functions from that level of the stack on, or NULL. */
static function_cost *running(lua_State *L, int level) {
    lua_Debug place;
    for (; level < DEEPEST && lua_getstack(L, level, &place); level++) {
        lua_getinfo(L, "S", &place);
        function_cost *found = cost_of(&place);
        if (found->own) return found;
    }
    return NULL;
}

static void count_instruction(lua_State *L, lua_Debug *event) {
    (void)event;
    if (!seen.self->in_frame || !seen.warm) return;
    uint64_t bytes = vm_count().lua_bytes;
    if (seen.last) seen.last->garbage += bytes - seen.bytes;
    seen.bytes = bytes;
    seen.last = running(L, 0);
    if (seen.last) seen.last->steps++;
}

/* ---- Sampling ------------------------------------------------------------------------------- */

#if LUA_VERSION_NUM == 501

static struct sigaction luajit_action;

static void take_sample(void *user, lua_State *L, int samples, int state) {
    (void)user, (void)state;
    function_cost *found = running(L, 0);
    if (found) found->steps += (uint64_t)samples;
}

static void interrupt_vm(int number) { luajit_action.sa_handler(number); }

/* Only LuaJIT's profiler can stop a trace. Its own timer is too coarse, and runs between frames. */
static void prepare_vm(lua_State *L) {
    luaJIT_profile_start(L, "f", take_sample, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    sigaction(SIGPROF, NULL, &luajit_action);
}

#else

/* At a call, the time was the caller's. */
static void take_sample(lua_State *L, lua_Debug *event) {
    lua_sethook(L, NULL, 0, 0);
    function_cost *found = running(L, event->event == LUA_HOOKCALL);
    if (found) found->steps += (uint64_t)seen.waiting;
    seen.waiting = 0;
}

/* A signal handler may make this one call. */
static void interrupt_vm(int number) {
    (void)number;
    seen.waiting++;
    lua_sethook(seen.self->L, take_sample, LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1);
}

static void prepare_vm(lua_State *L) { (void)L; }

#endif

static void on_timer(int number) {
    if (!seen.self->in_frame) return;
    seen.samples++;
    interrupt_vm(number);
}

static void start_sampling(lua_State *L) {
    prepare_vm(L);
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = on_timer, .sa_flags = SA_RESTART}, NULL);
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF};
    if (timer_create(CLOCK_MONOTONIC, &event, &seen.timer) != 0)
        vm_fail(L, "cannot make a timer to sample with");
    timer_settime(seen.timer, 0, &(struct itimerspec){{0, SAMPLE_NS}, {0, SAMPLE_NS}}, NULL);
}

void lua_parts_start(worker *self, bool exactly) {
    seen.self = self;
    seen.exactly = exactly;
    seen.helpers = text_format("%s/lua", self->home);
    if (!exactly) {
        start_sampling(self->L);
        return;
    }
#if LUA_VERSION_NUM == 501
    luaJIT_setmode(self->L, 0, LUAJIT_MODE_ENGINE | LUAJIT_MODE_OFF);
#endif
    lua_sethook(self->L, count_instruction, LUA_MASKCOUNT, 1);
}

void lua_parts_clear(void) {
    for (size_t i = 0; i < BUCKETS; i++)
        for (function_cost *at = seen.buckets[i]; at; at = at->next) at->steps = 0;
    seen.samples = 0;
    seen.warm = true;
}

json_t *lua_parts_finish(const worker *self) {
    lua_State *L = self->L;
    if (!seen.exactly) timer_delete(seen.timer);
    lua_sethook(L, NULL, 0, 0);
    json_t *functions = json_array();
    vm_push_helper(self, "function_names", "describe");
    for (size_t i = 0; i < BUCKETS; i++) {
        for (const function_cost *at = seen.buckets[i]; at; at = at->next) {
            if (!at->steps) continue;
            lua_pushvalue(L, -1);
            lua_pushstring(L, at->source);
            lua_pushinteger(L, at->line);
            lua_pushstring(L, self->folder);
            lua_pushstring(L, self->home);
            lua_call(L, 4, 1);
            json_t *function = vm_to_json(L, lua_gettop(L));
            lua_pop(L, 1);
            json_object_update_new(
                function, seen.exactly
                              ? json_pack("{sI sI}", "instructions", (json_int_t)at->steps,
                                          "garbage", (json_int_t)at->garbage)
                              : json_pack("{sf si}", "share", (double)at->steps / seen.samples,
                                          "samples", (int)seen.samples));
            json_array_append_new(functions, function);
        }
    }
    lua_pop(L, 1);
    return functions;
}
