#include "report/document.h"

#include "system/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TEXT = 4096, GAP = 2, NARROWEST = 4 };

static bool is_control(char c) { return (unsigned char)c < ' ' || c == 0x7f; }
static bool continues_character(char c) { return ((unsigned char)c & 0xc0) == 0x80; }

/* One line of text, cut at a whole character if it is too long. */
static void format_line(char *text, const char *format, va_list values) {
    if (vsnprintf(text, MOST_TEXT, format, values) >= MOST_TEXT) {
        size_t end = MOST_TEXT - 2;
        while (end && continues_character(text[end])) end--;
        text[end] = '\0';
    }
    for (char *c = text; *c; c++)
        if (is_control(*c)) *c = ' ';
}

#define FORMAT_LINE(text, format)                                                                  \
    char text[MOST_TEXT];                                                                          \
    va_list values;                                                                                \
    va_start(values, format);                                                                      \
    format_line(text, format, values);                                                             \
    va_end(values)

void write_html_text(FILE *out, const char *text) {
    for (; *text; text++) switch (*text) {
        case '<': fputs("&lt;", out); break;
        case '>': fputs("&gt;", out); break;
        case '&': fputs("&amp;", out); break;
        case '"': fputs("&quot;", out); break;
        case '\r': break;
        default: fputc(is_control(*text) && !strchr("\n\t", *text) ? ' ' : *text, out);
        }
}

static void write_markdown_text(FILE *out, const char *text) {
    for (; *text; text++) {
        if (*text == '<') {
            fputs("&lt;", out);
            continue;
        }
        if (strchr("\\`*_[]>|&~#$", *text)) fputc('\\', out);
        fputc(*text, out);
    }
}

/* From U+3000 up, most characters take two columns. Guessing too wide only shortens a line. */
static size_t byte_width(char c) {
    return continues_character(c) ? 0 : (unsigned char)c >= 0xe3 ? 2 : 1;
}

static size_t text_width(const char *text, size_t size) {
    size_t width = 0;
    for (size_t i = 0; i < size; i++) width += byte_width(text[i]);
    return width;
}

/* How many bytes make the next line of at most `width` columns: up to a space, if there is one. */
static size_t line_size(const char *text, size_t width) {
    size_t size = 0, space = 0;
    for (size_t used = 0; text[size]; size++) {
        if (text[size] == ' ') space = size;
        used += byte_width(text[size]);
        if (used > width) return space ? space : size;
    }
    return size;
}

static void write_wrapped(FILE *out, const char *lead, const char *text) {
    size_t indent = strlen(lead);
    do {
        size_t size = line_size(text, TERMINAL_COLUMNS - indent);
        fprintf(out, "%*s%.*s\n", (int)indent, lead, (int)size, text);
        text += size + strspn(text + size, " ");
        lead = "";
    } while (*text);
}

/* `tag` may have attributes. */
static void write_line(document *d, const char *tag, const char *lead, const char *text) {
    if (d->form == FORM_TERMINAL) {
        write_wrapped(d->out, lead, text);
    } else if (d->form == FORM_MARKDOWN) {
        fputs(lead, d->out);
        write_markdown_text(d->out, text);
        fputc('\n', d->out);
    } else {
        fprintf(d->out, "<%s>", tag);
        write_html_text(d->out, text);
        fprintf(d->out, "</%.*s>", (int)strcspn(tag, " "), tag);
    }
}

void document_break(document *d) {
    if (d->in_list) fputs(d->form == FORM_HTML ? "</ul>\n" : "\n", d->out);
    d->in_list = false;
}

void document_heading(document *d, int level, const char *format, ...) {
    FORMAT_LINE(text, format);
    document_break(d);
    char tag[48];
    snprintf(tag, sizeof tag, "h%d", level);
    if (level == 2 && d->contents) {
        json_array_append_new(d->contents, json_string_nocheck(text));
        snprintf(tag, sizeof tag, "h2 id=\"part-%zu\"", json_array_size(d->contents));
    }
    write_line(d, tag, d->form == FORM_MARKDOWN ? &"#### "[4 - level] : "", text);
    if (d->form != FORM_TERMINAL) fputc('\n', d->out);
}

static void write_paragraph(document *d, const char *tag, const char *text) {
    document_break(d);
    write_line(d, tag, "", text);
    fputc('\n', d->out);
}

void document_paragraph(document *d, const char *format, ...) {
    FORMAT_LINE(text, format);
    write_paragraph(d, "p", text);
}

void document_lead(document *d, const char *format, ...) {
    FORMAT_LINE(text, format);
    write_paragraph(d, "p class=\"lead\"", text);
}

void document_note(document *d, const char *format, ...) {
    FORMAT_LINE(text, format);
    write_paragraph(d, "p class=\"note\"", text);
}

void document_item(document *d, const char *format, ...) {
    FORMAT_LINE(text, format);
    if (!d->in_list && d->form == FORM_HTML) fputs("<ul>", d->out);
    d->in_list = true;
    write_line(d, "li", "- ", text);
}

void document_table(document *d, const char *headings) {
    document_break(d);
    d->cells = json_array();
    d->kinds = json_array();
    for (d->columns = 0; *headings && d->columns < DOCUMENT_MOST_COLUMNS; d->columns++) {
        d->numeric[d->columns] = *headings == '>';
        headings += *headings == '>';
        size_t size = strcspn(headings, "|");
        json_array_append_new(d->cells, json_stringn_nocheck(headings, size));
        headings += size + (headings[size] == '|');
    }
}

void document_cell(document *d, const char *format, ...) {
    FORMAT_LINE(text, format);
    json_array_append_new(d->cells, json_string_nocheck(text));
}

void document_cell_kind(document *d, const char *kind) {
    while (json_array_size(d->kinds) + 1 < json_array_size(d->cells))
        json_array_append_new(d->kinds, json_null());
    json_array_append_new(d->kinds, json_string(kind));
}

/* The columns that are shown, and for a terminal their widths. */
typedef struct layout {
    size_t count, rows;
    size_t column[DOCUMENT_MOST_COLUMNS], width[DOCUMENT_MOST_COLUMNS];
} layout;

static const char *cell_at(const document *d, size_t row, size_t column) {
    return json_string_value(json_array_get(d->cells, row * d->columns + column));
}

static size_t longest_word(const char *text) {
    size_t longest = 0;
    for (size_t size; *text; text += size + (text[size] == ' ')) {
        size = strcspn(text, " ");
        if (text_width(text, size) > longest) longest = text_width(text, size);
    }
    return longest;
}

/* Takes from the widest columns until the table fits, but none below its entry in `least`. */
static void narrow(layout *l, const size_t *least) {
    for (;;) {
        size_t total = 0, widest = l->count;
        for (size_t i = 0; i < l->count; i++) {
            total += l->width[i] + (i ? GAP : 0);
            if (l->width[i] > least[i] && (widest == l->count || l->width[i] > l->width[widest]))
                widest = i;
        }
        if (total <= TERMINAL_COLUMNS || widest == l->count) return;
        l->width[widest]--;
    }
}

/* Headings are the first to go on over several lines, and other cells only if that is not enough.
 */
static layout lay_out(const document *d) {
    layout l = {.rows = json_array_size(d->cells) / d->columns};
    size_t unbroken[DOCUMENT_MOST_COLUMNS] = {0}, narrowest[DOCUMENT_MOST_COLUMNS] = {0};
    for (size_t column = 0; column < d->columns; column++) {
        const char *heading = cell_at(d, 0, column);
        size_t width = longest_word(heading), whole = text_width(heading, strlen(heading));
        bool used = false;
        for (size_t row = 1; row < l.rows; row++) {
            const char *cell = cell_at(d, row, column);
            size_t needed = text_width(cell, strlen(cell));
            if (needed > width) width = needed;
            used |= strcmp(cell, "-") != 0;
        }
        if (!used) continue;
        unbroken[l.count] = width;
        narrowest[l.count] = NARROWEST;
        l.column[l.count] = column;
        l.width[l.count++] = whole > width ? whole : width;
    }
    narrow(&l, unbroken);
    narrow(&l, narrowest);
    return l;
}

/* A cell that is too wide goes on over the next lines. */
static void write_terminal_row(const document *d, const layout *l, size_t row) {
    const char *rest[DOCUMENT_MOST_COLUMNS];
    for (size_t i = 0; i < l->count; i++) rest[i] = cell_at(d, row, l->column[i]);
    for (bool more = true; more; fputc('\n', d->out)) {
        size_t blanks = 0;
        more = false;
        for (size_t i = 0; i < l->count; i++) {
            size_t size = line_size(rest[i], l->width[i]);
            size_t spare = l->width[i] - text_width(rest[i], size);
            size_t before = d->numeric[l->column[i]] ? spare : 0;
            blanks += before;
            if (size) {
                fprintf(d->out, "%*s%.*s", (int)blanks, "", (int)size, rest[i]);
                blanks = 0;
            }
            blanks += spare - before + GAP;
            rest[i] += size + strspn(rest[i] + size, " ");
            more |= *rest[i] != '\0';
        }
    }
}

static void write_markdown_row(const document *d, const layout *l, size_t row) {
    for (size_t i = 0; i < l->count; i++) {
        fputs("| ", d->out);
        write_markdown_text(d->out, cell_at(d, row, l->column[i]));
        fputc(' ', d->out);
    }
    fputs("|\n", d->out);
    if (row > 0) return;
    for (size_t i = 0; i < l->count; i++) fputs(d->numeric[l->column[i]] ? "|--:" : "|---", d->out);
    fputs("|\n", d->out);
}

static void write_html_cell(const document *d, size_t row, size_t column) {
    const char *tag = row ? "td" : "th", *text = cell_at(d, row, column);
    const char *kind = json_string_value(json_array_get(d->kinds, row * d->columns + column));
    const char *small = kind ? strstr(text, "  ") : NULL;
    if (kind)
        fprintf(d->out, "<%s class=\"%s%s\">", tag, d->numeric[column] ? "n " : "", kind);
    else
        fprintf(d->out, "<%s%s>", tag, d->numeric[column] ? " class=\"n\"" : "");
    char *large = text_format("%.*s", small ? (int)(small - text) : MOST_TEXT, text);
    write_html_text(d->out, large);
    free(large);
    if (small) {
        fputs(" <small>", d->out);
        write_html_text(d->out, small + strspn(small, " "));
        fputs("</small>", d->out);
    }
    fprintf(d->out, "</%s>", tag);
}

static void write_html_row(const document *d, const layout *l, size_t row) {
    fputs("<tr>", d->out);
    for (size_t i = 0; i < l->count; i++) write_html_cell(d, row, l->column[i]);
    fputs("</tr>\n", d->out);
}

void document_table_end(document *d) {
    layout l = lay_out(d);
    if (l.count) {
        if (d->form == FORM_HTML) fputs("<div class=\"wide\"><table>\n", d->out);
        for (size_t row = 0; row < l.rows; row++)
            (d->form == FORM_TERMINAL   ? write_terminal_row
             : d->form == FORM_MARKDOWN ? write_markdown_row
                                        : write_html_row)(d, &l, row);
        fputs(d->form == FORM_HTML ? "</table></div>\n" : "\n", d->out);
    }
    json_decref(d->cells);
    json_decref(d->kinds);
    d->cells = d->kinds = NULL;
}
