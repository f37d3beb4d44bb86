/* The state of a time profile: the parts that it knows, their meters, and the calls that it timed.
 *
 * A part is known by its names, so the prefabs of one behaviour share it and it outlives a reload.
 * All of it lies in the scene's arena, since a host may keep a probe that it was shown by
 * flow_describe_function(). */
#ifndef FLOW_SCENE_TIMING_PARTS_H
#define FLOW_SCENE_TIMING_PARTS_H

#include "flow/timing.h"
#include "scene/threads/workers.h"
#include "scene/timing/meter.h"
#include "vm/batch/services.h"

/* For a search that linked code can scan by itself: see flow_allows_scan(). */
typedef struct flow_scan_sample {
    uint64_t ranges, calls_before;
    uint64_t asks; /* in the last range that was seen */
    bool seen;     /* the latest range */
} flow_scan_sample;

/* One thread's meters for a part, or one probe's. */
typedef struct flow_part_meters {
    flow_meter single; /* of calls for one entity */
    flow_meter bulk;   /* of bursts, passes and blocks of rows */
    bool in_bulk;      /* the single calls that a block falls back on are already counted */
    flow_scan_sample scans;
} flow_part_meters;

/* What a probe stands in for. */
typedef union flow_callee {
    flow_entry entry;
    struct {
        union {
            flow_event_fn handler;
            flow_function_fn function;
            flow_node_fn node;
        } run;
        void *user;
        void *unused; /* so that either form sets all of it */
    };
} flow_callee;

/* It starts a cache line, and a call that is only counted touches no other. */
typedef struct flow_probe {
    flow_callee callee;
    flow_part_meters meters;
    uint64_t timed_units; /* of bursts, up to the last that was timed */
    struct flow_part *part;
    struct flow_time_profile *profile;
    struct flow_probe *next; /* of that part */
} flow_probe;

typedef struct flow_part {
    flow_part_meters own;
    flow_part_meters *workers; /* [threads], for a search */
    flow_probe *probes;        /* for a handler or a function */
    flow_part_time names;
    struct flow_part *behaviour; /* the part of that kind, if it belongs to one */
    uint32_t record_words;       /* for a handler, whose bursts count their units in words */
    atomic_ullong turns;         /* for a tick: nanoseconds in the turns that were timed */
    atomic_ullong turn_count;
    double nanoseconds; /* while the profile is being read */
    bool sampled;       /* likewise: that figure is an estimate */
} flow_part;

/* An attachment's parts. */
typedef struct flow_attachment_parts {
    flow_part *ticks[FLOW_PHASE_COUNT];
    flow_part *searches[]; /* by the blob's queries */
} flow_attachment_parts;

typedef struct flow_timed_call {
    const flow_part *part;
    uint64_t began, nanoseconds;
    uint32_t thread, weight;
} flow_timed_call;

enum { FLOW_TIMED_CALLS = 1 << 17 };

/* The loops that one thread has open. */
typedef struct flow_open_loops {
    struct flow_open_loop {
        flow_sample sample;
        flow_part *part;
    } items[FLOW_MAX_LOOPS];
} flow_open_loops;

typedef struct flow_time_profile {
    flow_scene *scene;
    FLOW_ARRAY(flow_part *) parts;
    flow_map
        known; /* a hash of a part's names, or of what a probe calls, to the part or the probe */
    flow_allocator allocator; /* for those two */
    flow_part *update;
    flow_sample updating;
    bool in_update;
    double handled, handled_in_updates; /* nanoseconds of handlers, as the samples suggest */
    uint32_t piece;                     /* the first whose turns are timed, or FLOW_NONE */
    bool lacking;                       /* there was no memory for some probe */
    double clock_cost;
    uint64_t began;
    flow_timed_call *calls; /* [FLOW_TIMED_CALLS], a ring */
    atomic_ullong call_count;
    flow_open_loops *loops; /* [1 + threads] */
    const flow_services *plain;
    flow_services services;
    flow_bulk_services bulk;
} flow_time_profile;

/* Sets scene->time_profile. False when out of memory. */
bool flow_time_profile_new(flow_scene *scene);
void flow_time_profile_clear(flow_time_profile *profile);

/* Finds or adds it. NULL when out of memory. */
flow_part *flow_part_named(flow_time_profile *profile, flow_part_kind kind, const char *behaviour,
                           const char *name, const char *subject);
/* Likewise. */
flow_probe *flow_probe_for(flow_time_profile *profile, flow_part *part, const flow_callee *callee);

/* 0 outside a pass on workers, and otherwise 1 + the worker's number. */
static inline uint32_t flow_thread_number(const flow_scene *scene, const flow_worker *worker) {
    return worker ? 1 + (uint32_t)(worker - scene->threads->workers) : 0;
}

static inline flow_part_meters *flow_meters_of(flow_part *part, uint32_t thread) {
    return thread ? &part->workers[thread - 1] : &part->own;
}

void flow_note_call(flow_time_profile *profile, flow_timed_call call);
/* Ends, books and notes a sample, and returns its nanoseconds. */
double flow_book_sample(flow_time_profile *profile, const flow_part *part, flow_meter *meter,
                        flow_sample sample, uint64_t units, uint32_t thread);

/* And sets the next gap by it. */
static inline void flow_end_sample(flow_time_profile *profile, const flow_part *part,
                                   flow_meter *meter, flow_sample sample, uint64_t units,
                                   uint32_t thread) {
    flow_meter_pace(meter, flow_book_sample(profile, part, meter, sample, units, thread));
}

#endif
