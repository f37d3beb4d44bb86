/* Counting every call of something, and timing enough of them.
 *
 * Reading the clock costs more than most handlers do. So a meter counts down, and times the call
 * that reaches zero, which then stands for all since the last. The gap is drawn at random so that
 * timed calls lie some microseconds of work apart, and a call that long is timed every time. */
#ifndef FLOW_SCENE_TIMING_METER_H
#define FLOW_SCENE_TIMING_METER_H

#include <stdbool.h>
#include <stdint.h>

typedef struct flow_meter {
    uint32_t countdown, gap;
    uint64_t units;   /* records, rows or lanes, where a call has several; the caller adds them */
    uint64_t members; /* likewise */
    uint64_t counted; /* calls before the present gap */
    uint64_t samples;
    double usual; /* nanoseconds for a call, lately */
    double weighed,
        weighed_units; /* sums over the samples, each times the calls that it stands for */
    double spikes;     /* nanoseconds that stand only for themselves */
} flow_meter;

#define FLOW_NEW_METER ((flow_meter){.countdown = 1, .gap = 1})

/* A call that is being timed. */
typedef struct flow_sample {
    uint64_t began; /* 0 for none */
    uint32_t weight;
} flow_sample;

/* Nanoseconds on a clock that is never set back. Never 0. */
uint64_t flow_clock_now(void);
/* How far it advances between two readings with nothing between them. */
double flow_clock_cost(void);

static inline bool flow_meter_is_due(flow_meter *meter) { return --meter->countdown == 0; }
flow_sample flow_meter_begin(flow_meter *meter);
/* Books a sample that did so many units. */
void flow_meter_book(flow_meter *meter, uint32_t weight, double nanoseconds, uint64_t units);
/* Sets the next gap, from how long the last timed call took. */
void flow_meter_pace(flow_meter *meter, double nanoseconds);

static inline uint64_t flow_meter_calls(const flow_meter *meter) {
    return meter->counted + meter->gap - meter->countdown;
}

/* The nanoseconds that so many units took. */
double flow_meter_estimate(const flow_meter *meter, uint64_t units);

#endif
