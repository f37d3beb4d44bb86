/* Numbers as people read them. A missing one (NaN) is "-". */
#ifndef BENCH_FIGURES_H
#define BENCH_FIGURES_H

#include "judge/match.h"

/* Returned by value, so that `figure_time(ns).text` can be an argument and needs no freeing. */
typedef struct figure {
    char text[160];
} figure;

/* About three digits: 0.84, 4.21, 42.1, 421. */
figure figure_number(double value);
/* Whole, with commas: 10,000. */
figure figure_count(double value);
figure figure_time(double ns);
figure figure_bytes(double bytes);
/* "4.21x", "0.84x loss" or "1.01x tie". */
figure figure_speed(ratio speed);
/* "4.21x (4.05-4.38)", "0.84x loss (0.80-0.88)" or "tie (0.97-1.05)". */
figure figure_interval(ratio speed);
/* "▲ 4.21x", "= 1.01x", "▽ 0.84x", or from one round "? 4.21x". */
figure figure_marked(ratio speed);
/* "42%" for 0.42. */
figure figure_share(double share);

#endif
