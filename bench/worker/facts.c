#include "worker/facts.h"

#include "system/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

subject subject_new(fact_kind kind, const char *name, layout words) {
    return (subject){kind, allocated(strdup(name)), hash_word(hash_text(name), kind), words};
}

/* All NaNs are one value, and -0 is 0. */
static double canonical(double word) { return isnan(word) ? NAN : word + 0.0; }

static void write_quoted(FILE *out, const char *text) {
    json_t *string = text_to_json(text);
    json_dumpf(string, out, JSON_ENCODE_ANY);
    json_decref(string);
}

/* With the fewest digits that tell it from every other number. */
static void write_number(FILE *out, double number) {
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtod(text, NULL) == number) break;
    }
    fputs(text, out);
}

static void write_plain(FILE *out, const worker *self, flow_type type, double word) {
    const char *name = type == FLOW_NAME && word >= 0 && word < 0x1p53 && word == floor(word)
                           ? flow_name_text(self->scene, (flow_name)word)
                           : NULL;
    if (name && (*name || word == 0)) {
        write_quoted(out, name);
    } else if (type == FLOW_BOOL && (word == 0 || word == 1)) {
        fputs(word == 1 ? "true" : "false", out);
    } else if (type == FLOW_ENTITY && word == 0) {
        fputs("no entity", out);
    } else {
        fputs(type == FLOW_ENTITY ? "entity " : type == FLOW_NAME ? "the unknown name " : "", out);
        write_number(out, word);
    }
}

/* The items of a long list are numbered, since a report shows only a part of it. */
static void write_list(FILE *out, const worker *self, layout item, const json_t *words) {
    enum { MOST_UNNUMBERED = 8 };
    size_t count = json_array_size(words) / item.count;
    fputc('[', out);
    for (size_t i = 0; i < count; i++) {
        if (i) fputs(", ", out);
        if (count > MOST_UNNUMBERED) fprintf(out, "%zu: ", i + 1);
        for (size_t k = 0; k < item.count; k++) {
            json_int_t bits = json_integer_value(json_array_get(words, i * item.count + k));
            fputs(k ? ", " : item.count > 1 ? "(" : "", out);
            write_plain(out, self, item.types[k],
                        canonical((flow_value){.bits = (uint64_t)bits}.number));
        }
        if (item.count > 1) fputc(')', out);
    }
    fputc(']', out);
}

static void write_word(FILE *out, const worker *self, flow_type type, double word) {
    const json_t *held = flow_is_counted(type) ? list_contents(type, word) : NULL;
    if (!held)
        write_plain(out, self, type, word);
    else if (type == FLOW_TEXT)
        write_quoted(out, json_string_value(held));
    else
        write_list(out, self, layout_of_type(flow_item_type(type)), held);
}

static void write_subject(FILE *out, const subject *about, uint64_t place) {
    switch (about->kind) {
    case FACT_EVENT: fprintf(out, "event %" PRIu64, place); break;
    case FACT_HOST_CALL: fprintf(out, "call %" PRIu64 " into host.c", place); break;
    case FACT_CALL: fprintf(out, "call %" PRIu64, place); break;
    case FACT_RESULT: fprintf(out, "result %" PRIu64, place); break;
    case FACT_PREFAB: fputs("the prefab", out); break;
    case FACT_PROPERTY:
        fputs("property ", out);
        write_quoted(out, about->name);
        break;
    }
}

static void write_value(FILE *out, const worker *self, const subject *about, const double *words) {
    bool named = about->kind <= FACT_PREFAB;
    bool bracketed = about->kind < FACT_PREFAB || about->words.count > 1;
    if (named) write_quoted(out, about->name);
    if (bracketed) fputs(named ? " (" : "(", out);
    for (uint32_t i = 0; i < about->words.count; i++) {
        if (i) fputs(", ", out);
        write_word(out, self, about->words.types[i], canonical(words[i]));
    }
    if (bracketed) fputc(')', out);
}

/* A hash of what must be the same whatever the tolerance, then the numbers, which need not be. */
static void write_parts(FILE *out, const subject *about, const double *words) {
    uint64_t exact = about->hash;
    for (uint32_t i = 0; i < about->words.count; i++)
        if (about->words.types[i] != FLOW_NUMBER)
            exact = hash_word(exact, (flow_value){.number = canonical(words[i])}.bits);
    fprintf(out, "\t%" PRIx64 "\t", exact);
    for (uint32_t i = 0; i < about->words.count; i++)
        if (about->words.types[i] == FLOW_NUMBER) fprintf(out, " %a", canonical(words[i]));
}

static json_t *put_in_words(const worker *self, const subject *about, uint64_t entity,
                            uint64_t place, const double *words, const char *remark) {
    char *line = NULL;
    size_t size = 0;
    FILE *out = allocated(open_memstream(&line, &size));
    fprintf(out, "%012" PRIu64 " %d %09" PRIu64, entity, (int)about->kind, place);
    if (about->kind == FACT_PROPERTY) write_quoted(out, about->name);
    fprintf(out, "\t%" PRIu64 "\t", entity);
    write_subject(out, about, place);
    fputc('\t', out);
    write_value(out, self, about, words);
    fprintf(out, "\t%s", remark ? remark : "");
    write_parts(out, about, words);
    fclose(out);
    json_t *text = json_string_nocheck(line);
    free(line);
    return text;
}

void facts_add(facts *known, const worker *self, const subject *about, uint64_t entity,
               uint64_t place, const double *words) {
    uint64_t hash = hash_word(about->hash, entity | place << 36);
    for (uint32_t i = 0; i < about->words.count; i++)
        hash = hash_word(hash, (flow_value){.number = canonical(words[i])}.bits);
    known->digest += hash;
    if (known->lines)
        json_array_append_new(known->lines,
                              put_in_words(self, about, entity, place, words, known->remark));
}

static int in_byte_order(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void facts_flush(facts *known, long frame, FILE *out) {
    size_t count = json_array_size(known->lines);
    const char **lines = (const char **)allocated(calloc(count + 1, sizeof *lines));
    for (size_t i = 0; i < count; i++)
        lines[i] = json_string_value(json_array_get(known->lines, i));
    qsort((void *)lines, count, sizeof *lines, in_byte_order);
    for (size_t i = 0; i < count; i++) fprintf(out, "%09ld %s\n", frame, lines[i]);
    free((void *)lines);
    json_array_clear(known->lines);
}
