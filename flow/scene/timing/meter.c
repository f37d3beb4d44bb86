#define _POSIX_C_SOURCE 200809L
#include "scene/timing/meter.h"

#include "base/platform.h"

#include <math.h>
#include <time.h>

#if defined(_WIN32)
#include <windows.h>
#endif

enum {
    LONG_CALL = 10000, /* nanoseconds from which each call is timed */
    SPACING = 50000, /* nanoseconds of work between other samples, each of which costs about 150 */
    FIRST_GAP = 48,
    WIDEST_GAP = 4096,
    SPIKE = 20000 /* nanoseconds above a few times the usual */
};

uint64_t flow_clock_now(void) {
    struct timespec now;
#if defined(_WIN32)
    LARGE_INTEGER count, rate;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&rate);
    now.tv_sec = (time_t)(count.QuadPart / rate.QuadPart);
    now.tv_nsec = (long)(count.QuadPart % rate.QuadPart * 1000000000 / rate.QuadPart);
#elif defined(FLOW_POSIX)
    clock_gettime(CLOCK_MONOTONIC, &now);
#else
    timespec_get(&now, TIME_UTC);
#endif
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec + 1;
}

/* The least of several means, since a clock may step by more than it costs. */
double flow_clock_cost(void) {
    enum { TRIALS = 8, READINGS = 32 };
    double least = INFINITY;
    for (int trial = 0; trial < TRIALS; trial++) {
        uint64_t first = flow_clock_now(), last = first;
        for (int i = 0; i < READINGS; i++) last = flow_clock_now();
        least = fmin(least, (double)(last - first) / READINGS);
    }
    return least;
}

/* Gaps start narrow, so that the first call, which finds the caches cold, does not stand for many.
 * They vary, so as not to fall in step with the rows of a table. */
static void draw_gap(flow_meter *meter) {
    meter->counted = flow_meter_calls(meter);
    double mean = fmin(FIRST_GAP + 8 * (double)meter->counted, WIDEST_GAP);
    if (mean * meter->usual > SPACING) mean = SPACING / meter->usual;
    uint64_t bits = (meter->counted + meter->samples) * 0x9E3779B97F4A7C15U;
    double unit = (double)((bits ^ bits >> 29) * 0xBF58476D1CE4E5B9U >> 40) * 0x1p-24;
    meter->countdown = meter->gap =
        meter->usual >= LONG_CALL ? 1 : (uint32_t)(mean * (0.5 + unit) + 0.5);
}

/* A function may call itself, so the meter has to be counting again before the call is made. */
flow_sample flow_meter_begin(flow_meter *meter) {
    uint32_t weight = meter->gap;
    meter->counted += weight;
    meter->countdown = meter->gap = WIDEST_GAP;
    return (flow_sample){flow_clock_now(), weight};
}

/* A call in which the thread lost the processor must not be multiplied by a thousand. */
void flow_meter_book(flow_meter *meter, uint32_t weight, double nanoseconds, uint64_t units) {
    bool known = meter->weighed > 0 && meter->weighed_units > 0;
    double expected = known ? meter->weighed / meter->weighed_units * (double)units : 0;
    if (weight > 1 && nanoseconds > 8 * expected + SPIKE) {
        meter->spikes += nanoseconds - expected;
        nanoseconds = expected;
    }
    meter->weighed += weight * nanoseconds;
    meter->weighed_units += weight * (double)units;
}

void flow_meter_pace(flow_meter *meter, double nanoseconds) {
    meter->usual += (nanoseconds - meter->usual) / (meter->samples++ ? 8 : 1);
    draw_gap(meter);
}

double flow_meter_estimate(const flow_meter *meter, uint64_t units) {
    if (meter->weighed_units <= 0) return 0;
    return fmax(meter->weighed, 0) / meter->weighed_units * (double)units + meter->spikes;
}
