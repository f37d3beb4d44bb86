/* A fact is a line with tabs between its fields: a sort key that begins with the frame, the entity,
 * the subject, the value in words, a remark, a hash of the parts of the value that must be exact,
 * and its numbers. A file's lines are in the order of their keys. */
#include "measure/fact_files.h"

#include "measure/launch.h"
#include "system/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct fact_reader {
    FILE *file;
    char *line;
    size_t room;
    const char *key, *entity, *subject, *value, *remark, *exact; /* `key` is NULL past the last */
    char *numbers;
} fact_reader;

static fact_reader open_facts(const scenario *opened, const char *name, long frame, bool history) {
    json_t *answer = launch_worker(opened, history ? "history" : "facts", name, frame);
    char *path = launch_path(opened, name, "facts");
    fact_reader reader = {.file = status_is(answer, "ok") ? fopen(path, "r") : NULL};
    unlink(path);
    free(path);
    json_decref(answer);
    return reader;
}

static void close_facts(fact_reader *reader) {
    if (reader->file) fclose(reader->file);
    free(reader->line);
}

static void read_fact(fact_reader *reader) {
    char *rest = getline(&reader->line, &reader->room, reader->file) > 0 ? reader->line : NULL;
    const char **fields[] = {&reader->key,   &reader->entity, &reader->subject,
                             &reader->value, &reader->remark, &reader->exact};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) *fields[i] = strsep(&rest, "\t");
    reader->numbers = rest;
    if (!rest) reader->key = NULL;
}

/* As a share of the larger, or of 1 if both are smaller, since a sum near 0 has lost its digits. */
static double deviation_of(double a, double b) {
    if (a == b || (isnan(a) && isnan(b))) return 0;
    if (!isfinite(a) || !isfinite(b)) return INFINITY;
    double scale = fmax(1, fmax(fabs(a), fabs(b)));
    return fabs(a - b) / scale;
}

static double largest_deviation(const fact_reader *ours, const fact_reader *theirs) {
    if (!ours->key || !theirs->key || strcmp(ours->key, theirs->key) != 0 ||
        strcmp(ours->exact, theirs->exact) != 0)
        return INFINITY;
    double largest = 0;
    for (char *a = ours->numbers, *b = theirs->numbers; *a == ' ' && *b == ' ';)
        largest = fmax(largest, deviation_of(strtod(a + 1, &a), strtod(b + 1, &b)));
    return largest;
}

static bool is_within_a_character(const char *at) { return (*at & 0xC0) == 0x80; }

/* Of a long value, the part around where it first differs from the other. */
static json_t *excerpt(const char *value, const char *other) {
    enum { LONGEST = 120, BEFORE = 40 };
    size_t size = strlen(value), start = 0;
    if (size > LONGEST || strlen(other) > LONGEST)
        while (value[start] && value[start] == other[start]) start++;
    start = start > BEFORE ? start - BEFORE : 0;
    size_t end = size - start > LONGEST ? start + LONGEST : size;
    while (start && is_within_a_character(value + start)) start--;
    while (is_within_a_character(value + end)) end++;
    char *text = text_format("%s%.*s%s", start ? "..." : "", (int)(end - start), value + start,
                             end < size ? "..." : "");
    json_t *shown = text_to_json(text);
    free(text);
    return shown;
}

static json_t *describe(const fact_reader *ours, const fact_reader *theirs, double deviation) {
    int order = !ours->key ? 1 : !theirs->key ? -1 : strcmp(ours->key, theirs->key);
    const fact_reader *first = order > 0 ? theirs : ours;
    const char *value = order > 0 ? "absent" : ours->value,
               *other = order < 0 ? "absent" : theirs->value;
    const char *remark = order ? "" : *ours->remark ? ours->remark : theirs->remark;
    return json_pack("{sI sI so so so so* so*}", "frame", (json_int_t)strtoll(first->key, NULL, 10),
                     "entity", (json_int_t)strtoll(first->entity, NULL, 10), "subject",
                     text_to_json(first->subject), "value", excerpt(value, other),
                     "reference_value", excerpt(other, value), "deviation",
                     isfinite(deviation) ? json_real(deviation) : NULL, "hint",
                     *remark ? text_to_json(remark) : NULL);
}

fact_comparison facts_compare(const scenario *opened, const char *name, const char *reference,
                              long frame, bool history) {
    double tolerance = json_number_value(json_object_get(opened->description, "tolerance"));
    fact_reader ours = open_facts(opened, name, frame, history);
    fact_reader theirs = open_facts(opened, reference, frame, history);
    fact_comparison found = {.failed = !ours.file || !theirs.file};
    while (!found.failed && !found.place) {
        read_fact(&ours);
        read_fact(&theirs);
        if (!ours.key && !theirs.key) break;
        double deviation = largest_deviation(&ours, &theirs);
        if (deviation > tolerance)
            found.place = describe(&ours, &theirs, deviation);
        else
            found.deviation = fmax(found.deviation, deviation);
    }
    close_facts(&ours);
    close_facts(&theirs);
    return found;
}
