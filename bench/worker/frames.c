/* Playing the tape: timed, or to find where two contenders part. */
#include "measure/order.h"
#include "system/clock.h"
#include "system/text.h"
#include "worker/counting.h"
#include "worker/feed.h"
#include "worker/log.h"
#include "worker/lua_parts.h"
#include "worker/native.h"
#include "worker/opened.h"
#include "worker/parts.h"
#include "worker/repeatable.h"
#include "worker/sceneless.h"
#include "worker/split.h"
#include "worker/stage.h"
#include "worker/state.h"
#include "worker/vm.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { WATCHDOG_NS = 100000000 }; /* between two windings of the alarm */

typedef struct player {
    worker *self;
    feed events;
    uint64_t history;   /* the digest of all calls and events so far */
    int64_t start, end; /* of the last frame */
    int64_t wound;      /* when the alarm last was */
    long played;
    bool counting; /* once the warm-up is over */
    vm_counts counted;
} player;

typedef struct jit_counts {
    double traces, aborts;
} jit_counts;

static player begin(worker *self) {
    lua_State *L = self->L;
    stage_read_scenario(self);
    repeatable_adapt_scenario(self);
    stage_enter_generated(self, false);
    contender_kind kind = self->who.kind;
    if (!contender_uses_scene(&self->who))
        kind = json_is_true(json_object_get(self->prepared, "by_graphs")) ? KIND_FLOW : KIND_LUA;
    stage_load_behaviours(self, kind);
    stage_set_up(self);
    /* Unless `result` reads it, the world is the tape's and not the contender's to carry. */
    if (!vm_has(L, SLOT_SCENARIO, "result")) {
        lua_pushnil(L);
        lua_replace(L, SLOT_WORLD);
    }
    if (contender_uses_scene(&self->who))
        vm_live_bytes(L);
    else
        sceneless_start(self);
    player started = {.self = self, .events = feed_open(self)};
    log_drain(self, &(facts){0});
    native_follow(self, 0);
    return started;
}

flow_status frames_run_counted(const worker *self, const feed *events);

/* Valgrind may know it by its name, and needs it to stay on the stack: see counting.h. */
__attribute__((noinline)) flow_status frames_run_counted(const worker *self, const feed *events) {
    COUNTING_TOGGLE();
    flow_status status = feed_run_frame(self, events);
    COUNTING_TOGGLE();
    __asm__ volatile("");
    return status;
}

static flow_status time_frame(flow_scene *scene, void *user) {
    (void)scene;
    player *game = user;
    game->self->in_frame = true;
    game->start = clock_now();
    flow_status status =
        (game->counting ? frames_run_counted : feed_run_frame)(game->self, &game->events);
    game->end = clock_now();
    game->self->in_frame = false;
    return status;
}

/* Returns its nanoseconds. Its calls and events go to `lines` too, unless that is NULL. */
static double play_frame(player *game, json_t *lines) {
    feed_load_frame(game->self, &game->events);
    vm_counts before = vm_count();
    /* Entering the scene from Lua is the harness's doing, so the clock starts inside. */
    if (game->events.form != FEED_RECORDS)
        time_frame(NULL, game);
    else if (flow_lua_run(game->self->L, SLOT_SCENE, time_frame, game))
        lua_error(game->self->L);
    if (game->counting) {
        vm_counts after = vm_count();
        game->counted.allocations += after.allocations - before.allocations;
        game->counted.lua_bytes += after.lua_bytes - before.lua_bytes;
        game->counted.collections += after.collections - before.collections;
    }
    facts heard = {.lines = lines};
    log_drain(game->self, &heard);
    game->history = hash_word(game->history, heard.digest);
    native_follow(game->self, ++game->played);
    if (game->end - game->wound > WATCHDOG_NS) {
        alarm(game->self->timeout);
        game->wound = game->end;
    }
    return (double)(game->end - game->start);
}

static json_t *checksum(const player *game, const facts *state) {
    return json_sprintf("%016" PRIx64, hash_word(game->history, state->digest));
}

static void set_integer(json_t *object, const char *key, double value) {
    json_object_set_new(object, key, json_integer((json_int_t)value));
}

static void add_times(json_t *answer, double *times, size_t count) {
    json_t *each = json_array();
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(each, json_integer((json_int_t)times[i]));
        total += times[i];
    }
    size_t half = count / 2;
    double early = half ? order_quantile(times, half, 0.5) : 0;
    double late = order_quantile(times + half, count - half, 0.5);
    json_object_set_new(answer, "ns_per_frame", json_real(round(10 * total / (double)count) / 10));
    set_integer(answer, "frame_p50_ns", order_quantile(times, count, 0.5));
    set_integer(answer, "frame_p99_ns", order_quantile(times, count, 0.99));
    set_integer(answer, "frame_worst_ns", order_quantile(times, count, 1));
    json_object_set_new(answer, "drift",
                        json_real(early > 0 ? round(1e3 * late / early) / 1e3 : 1));
    json_object_set_new(answer, "frame_ns", each);
}

static jit_counts count_jit(const worker *self) {
    if (self->who.vm == VM_LUA54) return (jit_counts){0};
    return (jit_counts){vm_number_at(self->L, SLOT_JIT, "traces"),
                        vm_number_at(self->L, SLOT_JIT, "aborts")};
}

static void add_jit(const worker *self, json_t *answer, jit_counts warm) {
    jit_counts all = count_jit(self);
    if (self->who.vm == VM_LUAJIT_NOJIT && all.traces > 0)
        vm_fail(self->L, "it turned the JIT on, which a -nojit contender may not");
    if (self->who.vm != VM_LUAJIT) return;
    json_t *jit = vm_to_json(self->L, SLOT_JIT);
    set_integer(jit, "timed_traces", all.traces - warm.traces);
    set_integer(jit, "timed_aborts", all.aborts - warm.aborts);
    json_object_set_new(answer, "jit", jit);
}

/* The tape's arrays and the world are dropped first, since they are the harness's. */
static double bytes_kept(const worker *self) {
    static const int slots[] = {SLOT_ARRAYS, SLOT_EVENTS, SLOT_NAMES, SLOT_WORLD};
    for (size_t i = 0; i < sizeof slots / sizeof *slots; i++) {
        lua_pushnil(self->L);
        lua_replace(self->L, slots[i]);
    }
    return fmax((double)vm_live_bytes(self->L) - (double)self->bytes_before, 0);
}

static void add_state(const player *game, json_t *answer) {
    facts state = {0};
    double entities = (double)state_add_facts(game->self, &state);
    json_object_set_new(answer, "checksum", checksum(game, &state));
    set_integer(answer, "entities", entities);
    if (game->self->plain_only && !vm_has(game->self->L, SLOT_MODULE, "result"))
        json_object_set_new(answer, "unobserved", json_true());
    json_object_set_new(answer, "bytes_per_instance",
                        json_real(round(10 * bytes_kept(game->self) / fmax(entities, 1)) / 10));
}

/* Making room for a time profile empties the caches, so that comes first. */
static void warm_up(player *game, bool time_profile) {
    const worker *self = game->self;
    if (time_profile && contender_uses_scene(&self->who))
        vm_check(self, flow_set_time_profile(self->scene, true));
    for (long i = 0; i < self->warmup; i++) play_frame(game, NULL);
}

json_t *worker_measure(worker *self, bool time_profile) {
    player game = begin(self);
    double *times = allocated(calloc((size_t)self->frames, sizeof *times));
    warm_up(&game, time_profile);
    jit_counts warm = count_jit(self);
    game.counting = true;
    COUNTING_PREPARE();
    for (long i = 0; i < self->frames; i++) times[i] = play_frame(&game, NULL);
    COUNTING_FINISH();

    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    json_t *answer = json_object();
    set_integer(answer, "allocations", (double)game.counted.allocations);
    set_integer(answer, "garbage_bytes", (double)game.counted.lua_bytes);
    set_integer(answer, "collections", (double)game.counted.collections);
    set_integer(answer, "peak_bytes", 1024.0 * (double)usage.ru_maxrss);
    set_integer(answer, "load_ns", (double)self->load_ns);
    set_integer(answer, "setup_ns", (double)self->setup_ns);
    json_object_set_new(answer, "collector", json_string(vm_collector(self->L)));
    add_jit(self, answer, warm);
    add_state(&game, answer);
    add_times(answer, times, (size_t)self->frames);
    free(times);
    return answer;
}

json_t *worker_rehearse(worker *self) {
    player game = begin(self);
    for (long i = 0; i < self->warmup + self->frames; i++) play_frame(&game, NULL);
    native_write(self);
    return json_object();
}

json_t *worker_opened(worker *self) {
    opened_start(self);
    player game = begin(self);
    for (long i = 0; i < self->warmup + self->frames; i++) play_frame(&game, NULL);
    opened_finish();
    return json_object();
}

json_t *worker_split(worker *self) {
    player game = begin(self);
    warm_up(&game, true);
    vm_check(self, flow_set_time_profile(self->scene, true));
    double ns = 0;
    for (long i = 0; i < self->frames; i++) ns += play_frame(&game, NULL);
    return split_read(self, ns);
}

json_t *worker_profile(worker *self, bool tally) {
    lua_parts_start(self, tally);
    player game = begin(self);
    warm_up(&game, !tally);
    parts_begin(self, tally);
    double ns = 0;
    for (long i = 0; i < self->frames; i++) ns += play_frame(&game, NULL);
    return tally ? parts_tally(self) : parts_profile(self, ns);
}

json_t *worker_trace(worker *self, long last_frame) {
    player game = begin(self);
    json_t *digests = json_array();
    for (long frame = 0; frame <= last_frame; frame++) {
        if (frame) play_frame(&game, NULL);
        facts state = {0};
        state_add_facts(self, &state);
        json_array_append_new(digests, checksum(&game, &state));
    }
    return json_pack("{so}", "digests", digests);
}

json_t *worker_facts(worker *self, long frame, bool history) {
    player game = begin(self);
    const char *path = lua_pushfstring(self->L, "%s/%s.facts", self->work, self->name);
    FILE *out = fopen(path, "w");
    facts known = {.lines = json_array()};
    if (!frame) lists_keep_contents();
    for (long i = 1; out && i <= frame; i++) {
        if (history || i == frame) lists_keep_contents();
        play_frame(&game, history || i == frame ? known.lines : NULL);
        if (i < frame) facts_flush(&known, i, out);
    }
    if (out) state_add_facts(self, &known);
    if (out) facts_flush(&known, frame, out);
    if (!out || ferror(out) || fclose(out) != 0)
        vm_fail(self->L, "cannot write %s: %s", path, strerror(errno));
    return json_object();
}
