/* A run's results (docs/results.md), for people. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* The verdict, within 100 columns. With `verbose`, all the tables come before it. */
void report_print(FILE *out, const json_t *results, bool verbose);
/* Writes report.md, report.html and, given gnuplot and a ratio to show, headline.svg. Returns false
 * after a complaint. */
bool report_write(const json_t *results, const char *folder);

#endif
