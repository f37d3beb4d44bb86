#include "report/names.h"

#include "report/figures.h"
#include "system/text.h"

#include <stdlib.h>

char *scenario_label(const json_t *results, const json_t *scenario) {
    const char *name = result_text(scenario, "name");
    size_t i, namesakes = 0;
    const json_t *other;
    json_array_foreach(json_object_get(results, "scenarios"), i, other) namesakes +=
        result_is(other, "name", name);
    if (namesakes < 2) return text_format("%s", name);
    return text_format("%s at %s", name, figure_count(result_number(scenario, "size")).text);
}

const char *standard_title(standard s) {
    return s == PLAIN      ? "plain Lua"
           : s == BINDINGS ? "Lua on the bindings"
                           : "the fastest Lua of each VM";
}

const char *outcome_word(outcome result) {
    return result == OUTCOME_WIN    ? "win"
           : result == OUTCOME_TIE  ? "tie"
           : result == OUTCOME_LOSS ? "loss"
                                    : "";
}

void list_add(char **list, const char *between, char *item) {
    char *longer = text_format("%s%s%s", *list ? *list : "", *list ? between : "", item);
    free(*list);
    free(item);
    *list = longer;
}
