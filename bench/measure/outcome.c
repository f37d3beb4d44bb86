#include "measure/outcome.h"

#include "measure/launch.h"
#include "system/text.h"

int outcome_worse(int a, int b) {
    if (a == EXIT_DIFFERS || b == EXIT_DIFFERS) return EXIT_DIFFERS;
    return a > b ? a : b;
}

int outcome_of(const json_t *measured, FILE *out) {
    const char *name = text_at(measured, "name");
    if (status_is(measured, "failed")) {
        if (out) fprintf(out, "%s: cannot run: %s\n", name, text_at(measured, "error"));
        return EXIT_CANNOT;
    }
    int status = EXIT_FINE;
    size_t i;
    json_t *entry;
    json_array_foreach(json_object_get(measured, "contenders"), i, entry) {
        if (status_is(entry, "ok")) continue;
        status = EXIT_CANNOT;
        if (out)
            fprintf(out, "%s: %s %s: %s\n", name, text_at(entry, "name"),
                    status_is(entry, "error") ? "failed" : text_at(entry, "status"),
                    text_at(entry, "error"));
    }
    const char *absent;
    json_object_foreach(json_object_get(measured, "absent"), absent, entry) {
        status = EXIT_CANNOT;
        if (out) fprintf(out, "%s: %s cannot run: %s\n", name, absent, json_string_value(entry));
    }
    json_array_foreach(json_object_get(measured, "differences"), i, entry) {
        status = EXIT_DIFFERS;
        if (out) fprintf(out, "%s: %s\n", name, text_at(entry, "text"));
    }
    const char *hint = text_at(json_array_get(json_object_get(measured, "differences"), 0), "hint");
    if (out && hint) fprintf(out, "%s: hint: %s\n", name, hint);
    return status;
}
