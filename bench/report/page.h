/* What only report.html has: its frame, its contents, and graphs drawn above each form of Lua. */
#ifndef BENCH_PAGE_H
#define BENCH_PAGE_H

#include "report/document.h"

#include <jansson.h>

void page_begin(document *d, const char *title);
void page_end(document *d);
/* Takes over `svg`, which may be NULL. */
void page_figure(document *d, char *svg);
/* What is written between the two stays folded until the reader opens it. */
void page_fold(document *d, const char *summary);
void page_fold_end(document *d);
/* Where a scenario's link leads. Inside a fold, following the link opens it. */
void page_anchor(document *d, size_t scenario_index);
/* Links to the headings that the document has gathered, and to the scenarios. */
void page_contents(document *d, const json_t *results);
/* `work` is a scratch folder; with NULL, graphs are shown as text. */
void page_behaviours(document *d, const json_t *scenario, const char *work);

#endif
