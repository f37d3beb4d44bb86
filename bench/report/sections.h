/* The parts that the terminal's table, report.md and report.html are put together from. */
#ifndef BENCH_SECTIONS_H
#define BENCH_SECTIONS_H

#include "judge/match.h"
#include "report/document.h"

/* verdict.c: the run as a whole. */
void write_verdict(document *d, const json_t *results);
void write_tails(document *d, const json_t *results);

/* warnings.c */
void write_failures(document *d, const json_t *results);
void write_warnings(document *d, const json_t *results, bool brief);

/* ratios.c: tables without headings. */
bool has_ratios(const json_t *results, standard s);
void write_ratios(document *d, const json_t *results, standard s);
void write_targets(document *d, const json_t *results);

/* claims.c */
void write_worth_of_claims(document *d, const json_t *results);
const char *claim_title(const json_t *scenario);
void write_claim(document *d, const json_t *scenario);

/* sections.c: one scenario, and the machine. */
void write_legend(document *d);
/* Its name and size, to be freed. */
char *scenario_title(const json_t *scenario);
void write_scenario(document *d, const json_t *scenario);
void write_details(document *d, const json_t *scenario);
void write_troubles(document *d, const json_t *scenario);
/* These two write nothing for a scenario whose contenders agree exactly, or share no behaviour. */
void write_agreement(document *d, const json_t *scenario);
void write_shared(document *d, const json_t *scenario);
void write_machine(document *d, const json_t *results);

#endif
