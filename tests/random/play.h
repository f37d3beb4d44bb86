/* Plays any graph against a random tape, through the public API, and digests all that a host sees.
 */
#ifndef PLAY_H
#define PLAY_H

#include "base/buffer.h"
#include "flow.h"

#include <stdio.h>

typedef struct play_options {
    uint64_t seed;  /* of the tape, the population, and the frame of a restore or reload */
    bool many;      /* may have several blocks of entities */
    bool army;      /* has enough entities for a grid, on a plane, and mostly the budget for them */
    bool unwatched; /* the host listens for no changes */
    bool brief;     /* has few entities, frames and queued events, for the fuzzers */
    uint32_t frames; /* 0 to stop early if entities, timers or posts multiply */
    bool traced;
    bool pauses;   /* its sends pause where they can */
    bool parallel; /* on a job system that runs the tasks from last to first */
    flow_plan plan;
    flow_graph *partner; /* NULL, or a graph of another name for more prefabs, one of them shared */
    /* May give the scene generated C, once its first prefabs and listeners are there. */
    flow_status (*link)(flow_scene *scene, void *user);
    void *user;
    uint32_t sought;          /* what to look for after each update: see reach.h */
    bool restored;            /* is saved part-way, and goes on in a new scene */
    flow_graph *restored_as;  /* the graph of that scene, or NULL for the same */
    flow_graph *reloaded;     /* takes the graph's place part-way */
    flow_buffer *save;        /* has the save that `restored` made added to it */
    const flow_buffer *start; /* a save, perhaps damaged, to restore before the first frame */
    FILE *story;              /* gets everything that goes into the digest */
} play_options;

enum { RUNAWAY_LOOPS, RUNAWAY_SENDS, RUNAWAY_KINDS };

typedef struct play_result {
    bool runaways[RUNAWAY_KINDS]; /* that the budget stopped */
    uint64_t digest;
    uint64_t observations;
    uint64_t warned;  /* a bit for each unknown name; a trace may ask what nothing else needs */
    uint64_t places;  /* a digest of where the updates failed */
    uint32_t reached; /* see reach.h */
    flow_executor first_executor; /* of the graph, before anything ran */
    uint32_t executors;           /* a bit for each that ran it in some frame */
    uint32_t frames;              /* that were played */
    bool started;                 /* from options->start */
    bool refused;                 /* the prefabs could not be defined */
    flow_error failure;           /* of that, or of a save, restore or reload */
} play_result;

play_result play(flow_graph *graph, const play_options *options);

/* A flow_write_fn that adds to a flow_buffer. */
bool add_to_text(void *text, const void *bytes, size_t size);

#endif
