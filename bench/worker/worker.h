/* A worker runs one contender of one scenario, once, in one Lua state: see measure/launch.h.
 *
 * All its work happens inside one protected call, so any failure is a Lua error, which becomes its
 * answer. It ends without freeing anything. */
#ifndef BENCH_WORKER_H
#define BENCH_WORKER_H

#include "measure/contenders.h"

#include <flow_lua.h>
#include <jansson.h>
#include <lauxlib.h>
#include <lua.h>
#include <signal.h>

/* The bottom of the Lua stack, in the protected call. */
enum {
    SLOT_SCENARIO = 1, /* scenario.lua's table, checked and with its defaults */
    SLOT_BEHAVIOURS,
    SLOT_SCENE,
    SLOT_WORLD,
    SLOT_MODULE, /* plain.lua's table, or the one that tuned.lua's function returned */
    SLOT_FRAME,  /* that table's or the gameplay's function for a frame */
    SLOT_LOG,    /* run.log, when it is a table */
    SLOT_ARRAYS, /* the arrays that SLOT_FRAME takes */
    SLOT_EVENTS, /* what stands for each of the tape's events in those */
    SLOT_NAMES,  /* and for each of its names, by hash */
    SLOT_JIT,    /* what the JIT has done, or nil */
    SLOT_COUNT = SLOT_JIT
};

typedef struct worker {
    lua_State *L;
    const char *name; /* the contender's */
    contender who;
    char *home, *work, *folder; /* absolute */
    json_t *job;
    json_t *prepared; /* what `prepare` left for later workers */
    long size, frames, warmup;
    double dt;
    unsigned timeout;
    bool plain_only; /* the scenario has no behaviours, so its scene stays empty */
    flow_scene *scene;
    flow_entity *spawned; /* [spawned_count + 1]: setup's entities by spawn number, 0 if dead */
    size_t spawned_count;
    int64_t load_ns, setup_ns;
    size_t bytes_before; /* live memory, before what the contender keeps */
    volatile sig_atomic_t in_frame;
} worker;

/* The modes. Each returns the answer. */
json_t *worker_prepare(worker *self);
json_t *worker_prebuild(worker *self);
json_t *worker_rehearse(worker *self); /* see native.h */
json_t *worker_measure(worker *self, bool time_profile);
json_t *worker_opened(worker *self); /* see opened.h */
json_t *worker_split(worker *self);
/* See parts.h. */
json_t *worker_profile(worker *self, bool tally);
json_t *worker_trace(worker *self, long last_frame);
/* The state after `frame`, and the calls and events of that frame or, with `history`, of all. */
json_t *worker_facts(worker *self, long frame, bool history);

#endif
