/* A frame's events in the form that suits the contender. Loading is not timed, and takes no memory
 * from Lua, so none of the collector's work can hide in it. */
#ifndef BENCH_FEED_H
#define BENCH_FEED_H

#include "worker/tape.h"

typedef enum feed_form {
    FEED_RECORDS,  /* for flow_update_with() */
    FEED_GAMEPLAY, /* tables of what tape:post was given */
    FEED_PLAIN,    /* the same, with entities as spawn numbers */
    FEED_TABLES,   /* for tuned.lua */
    FEED_FFI
} feed_form;

typedef struct feed {
    feed_form form;
    tape source;
    int count;     /* of events in this frame */
    int arguments; /* of the call that is on the stack */
    flow_value *records;
    int32_t *events, *entities; /* these and the next are FEED_FFI's, and count from 1 */
    double *columns;            /* one after the other, each of most_records + 1 */
    size_t consecutive;         /* how many of the first entities have handles that count up */
} feed;

/* After the set-up, and after sceneless_start() where that is called. */
feed feed_open(const worker *self);
/* For Lua it leaves the frame's function and its arguments on the stack, so that only the call is
 * timed. */
void feed_load_frame(const worker *self, feed *events);
/* The timed work of one frame. For FEED_RECORDS call it inside flow_lua_run(); the others raise
 * their errors. */
flow_status feed_run_frame(const worker *self, const feed *events);

#endif
