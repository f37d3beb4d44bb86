#include "judge/results.h"

#include "system/files.h"
#include "system/text.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

double result_number(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *result_text(const json_t *object, const char *key) {
    const char *text = text_at(object, key);
    return text ? text : "";
}

bool result_is(const json_t *object, const char *key, const char *text) {
    return strcmp(result_text(object, key), text) == 0;
}

bool result_ok(const json_t *object) {
    return object && (!text_at(object, "status") || result_is(object, "status", "ok"));
}

const char *result_checksum(const json_t *contender) {
    return result_text(contender, text_at(contender, "agrees_with") ? "agrees_with" : "checksum");
}

double result_deviation(const json_t *scenario) {
    double largest = 0;
    size_t i;
    const json_t *contender;
    json_array_foreach(json_object_get(scenario, "contenders"), i, contender) largest =
        fmax(largest, result_number(contender, "deviation"));
    return largest;
}

json_t *result_named(const json_t *object, const char *key, const char *name) {
    size_t i;
    json_t *item;
    json_array_foreach(json_object_get(object, key), i, item) {
        if (result_is(item, "name", name)) return item;
    }
    return NULL;
}

void rounds_read(round_times *read, const json_t *contender) {
    const json_t *list = json_object_get(contender, "rounds");
    read->count = json_array_size(list) < MOST_ROUNDS ? json_array_size(list) : MOST_ROUNDS;
    for (size_t i = 0; i < read->count; i++)
        read->ns[i] = json_number_value(json_array_get(list, i));
}

ratio rounds_ratio(const json_t *numerator, const json_t *denominator, bool paired) {
    round_times top, bottom;
    rounds_read(&top, numerator);
    rounds_read(&bottom, denominator);
    size_t shared = top.count < bottom.count ? top.count : bottom.count;
    if (!shared)
        return ratio_alone(result_number(numerator, "ns_per_frame") /
                           result_number(denominator, "ns_per_frame"));
    return paired ? ratio_paired(top.ns, bottom.ns, shared)
                  : ratio_unpaired(top.ns, top.count, bottom.ns, bottom.count);
}

static bool is_amount(const json_t *value) {
    return json_is_number(value) && json_number_value(value) >= 0;
}

/* The key that is wrong, or NULL. A figure that could not be read would go unguarded. */
static const char *contender_fault(const json_t *contender) {
    static const char *const amounts[] = {"ns_per_frame", "instructions", "allocations"};
    if (!text_at(contender, "name")) return "name";
    for (size_t i = 0; i < sizeof amounts / sizeof *amounts; i++) {
        const json_t *value = json_object_get(contender, amounts[i]);
        if (value && !is_amount(value)) return amounts[i];
    }
    const json_t *bytes = json_object_get(contender, "bytes_per_instance");
    if (bytes && !json_is_number(bytes)) return "bytes_per_instance";
    if (result_ok(contender) && !text_at(contender, "checksum")) return "checksum";
    const json_t *list = json_object_get(contender, "rounds");
    if (list && !json_is_array(list)) return "rounds";
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!is_amount(json_array_get(list, i))) return "rounds";
    return NULL;
}

static const char *scenario_fault(const json_t *scenario) {
    if (!text_at(scenario, "name")) return "name";
    if (result_is(scenario, "status", "failed")) return NULL;
    if (!is_amount(json_object_get(scenario, "size"))) return "size";
    if (!is_amount(json_object_get(scenario, "frames"))) return "frames";
    const json_t *contenders = json_object_get(scenario, "contenders");
    const char *fault = json_is_array(contenders) ? NULL : "contenders";
    for (size_t i = 0; !fault && i < json_array_size(contenders); i++)
        fault = contender_fault(json_array_get(contenders, i));
    return fault;
}

static bool has_shape(const json_t *results, const char *path) {
    const json_t *scenarios = json_object_get(results, "scenarios");
    double format = result_number(results, "format");
    if (format > RESULTS_FORMAT)
        return !complain("%s has format %g, from a later flowbench; this one reads format %d", path,
                         format, RESULTS_FORMAT);
    if (format != RESULTS_FORMAT || !json_is_array(scenarios))
        return !complain("%s holds neither results nor a baseline: it needs \"format\": %d and a "
                         "list of \"scenarios\"",
                         path, RESULTS_FORMAT);
    for (size_t i = 0; i < json_array_size(scenarios); i++) {
        const json_t *scenario = json_array_get(scenarios, i);
        const char *fault = scenario_fault(scenario);
        if (fault)
            return !complain("%s: in scenario %zu (\"%s\"), \"%s\" is missing or of the wrong kind",
                             path, i + 1, result_text(scenario, "name"), fault);
    }
    return true;
}

json_t *results_read(const char *path) {
    size_t size;
    char *text = file_read(path, &size);
    if (!text) {
        complain("cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    size_t mark = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_error_t error;
    json_t *results = json_loadb(text + mark, size - mark, JSON_REJECT_DUPLICATES, &error);
    if (!results && memchr(text, 0, size))
        complain("%s is not UTF-8 text; if an editor saved it as UTF-16, save it as UTF-8", path);
    else if (!results)
        complain("%s:%d: %s", path, error.line, error.text);
    free(text);
    if (!results || has_shape(results, path)) return results;
    json_decref(results);
    return NULL;
}
