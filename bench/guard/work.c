#include "guard/work.h"

#include "system/text.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_KEPT = 200 }; /* parts, for each unit */
/* A growth that is less than this of the greatest would only distract. */
#define LEAST_SHARE 0.05

static const struct {
    const char *key, *title;
    double weight;
} UNITS[] = {
    {"members", "members visited", 4}, {"turns", "members looped over", 30},
    {"operations", "operations", 6},   {"calls", "calls", 5},
    {"lua", "Lua instructions", 20},   {"garbage", "bytes of garbage", 3},
};
enum { UNIT_COUNT = sizeof UNITS / sizeof *UNITS };

static json_t *counts_of(const json_t *entry, size_t unit) {
    return json_object_get(json_object_get(entry, "work"), UNITS[unit].key);
}

static int greatest_first(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x < y) - (x > y);
}

/* The count of the last part that a baseline has room for, or 0 if it has room for more. */
static double least_kept(json_t *counts) {
    if (json_object_size(counts) < MOST_KEPT) return 0;
    double *values = allocated(calloc(json_object_size(counts), sizeof *values));
    size_t size = 0;
    const char *part;
    json_t *count;
    json_object_foreach(counts, part, count) values[size++] = json_number_value(count);
    qsort(values, size, sizeof *values, greatest_first);
    double least = values[MOST_KEPT - 1];
    free(values);
    return least;
}

void work_trim(json_t *entry) {
    json_object_del(entry, "places");
    for (size_t unit = 0; unit < UNIT_COUNT; unit++) {
        json_t *counts = counts_of(entry, unit), *count;
        double least = least_kept(counts);
        const char *part;
        void *next;
        /* First the smaller ones, and then as many equal ones as it takes. */
        for (int equal = 0; equal < 2; equal++) {
            json_object_foreach_safe(counts, next, part, count) {
                if (json_object_size(counts) > MOST_KEPT &&
                    json_number_value(count) < least + equal)
                    json_object_del(counts, part);
            }
        }
    }
}

static size_t insert(work_growth found[MOST_GROWTHS], size_t count, work_growth growth) {
    size_t at = count;
    for (; at && found[at - 1].weight < growth.weight; at--)
        if (at < MOST_GROWTHS) found[at] = found[at - 1];
    if (at < MOST_GROWTHS) found[at] = growth;
    return count + (count < MOST_GROWTHS);
}

size_t work_growths(const json_t *before, const json_t *after, work_growth found[MOST_GROWTHS]) {
    size_t count = 0;
    for (size_t unit = 0; unit < UNIT_COUNT; unit++) {
        json_t *earlier = counts_of(before, unit), *now;
        double unlisted = json_object_size(earlier) == MOST_KEPT ? least_kept(earlier) : 0;
        const char *part;
        json_object_foreach(counts_of(after, unit), part, now) {
            const json_t *then = json_object_get(earlier, part);
            work_growth growth = {part,
                                  text_at(json_object_get(after, "places"), part),
                                  UNITS[unit].title,
                                  then ? json_number_value(then) : unlisted,
                                  json_number_value(now),
                                  0};
            growth.weight = (growth.after - growth.before) * UNITS[unit].weight;
            if (growth.weight > 0) count = insert(found, count, growth);
        }
    }
    while (count && found[count - 1].weight < LEAST_SHARE * found[0].weight) count--;
    return count;
}
