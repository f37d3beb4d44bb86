/* Prose and tables, written once and laid out for a terminal, as Markdown or as HTML. Whatever is
 * formatted in stays text in all three: no name can become markup or a control sequence. */
#ifndef BENCH_DOCUMENT_H
#define BENCH_DOCUMENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#define DOCUMENT_PRINTF(place) __attribute__((format(printf, place, (place) + 1)))

enum { TERMINAL_COLUMNS = 100, DOCUMENT_MOST_COLUMNS = 16 };

typedef enum document_form { FORM_TERMINAL, FORM_MARKDOWN, FORM_HTML } document_form;

typedef struct document {
    FILE *out;
    document_form form;
    bool in_list;
    /* For HTML: unless NULL, gets the text of each heading of level 2, whose id is then `part-N`.
     */
    struct json_t *contents;
    /* The open table: its cells row by row, the headings first. */
    struct json_t *cells;
    struct json_t *kinds; /* for each cell, its kind or null */
    size_t columns;
    bool numeric[DOCUMENT_MOST_COLUMNS];
} document;

DOCUMENT_PRINTF(3) void document_heading(document *d, int level, const char *format, ...);
DOCUMENT_PRINTF(2) void document_paragraph(document *d, const char *format, ...);
/* Paragraphs that HTML sets larger, and smaller. */
DOCUMENT_PRINTF(2) void document_lead(document *d, const char *format, ...);
DOCUMENT_PRINTF(2) void document_note(document *d, const char *format, ...);
/* Items in a row make a list, which whatever comes next ends. */
DOCUMENT_PRINTF(2) void document_item(document *d, const char *format, ...);
/* Ends an open list. Call it last, and before writing to `out` directly. */
void document_break(document *d);

/* `headings` are parted by `|`. One that starts with `>` heads a column of numbers. */
void document_table(document *d, const char *headings);
DOCUMENT_PRINTF(2) void document_cell(document *d, const char *format, ...);
/* Gives the last cell a class in HTML, where what follows two spaces in it is set small. */
void document_cell_kind(document *d, const char *kind);
/* A table with no rows is left out, and so is a column whose cells are all "-". */
void document_table_end(document *d);

/* For HTML and SVG alike. Line breaks and tabs stay. */
void write_html_text(FILE *out, const char *text);

#endif
