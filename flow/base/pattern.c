#include "base/pattern.h"

#include <stddef.h>

static bool takes(flow_pattern *pattern, char letter) {
    bool found = pattern->at < pattern->end && *pattern->at == letter;
    pattern->at += found;
    return found;
}

static bool takes_number(flow_pattern *pattern, uint32_t *number) {
    const char *start = pattern->at;
    for (*number = 0; pattern->at < pattern->end && *pattern->at >= '0' && *pattern->at <= '9';
         pattern->at++)
        if (*number <= FLOW_MAX_WIDTH) *number = 10 * *number + (uint32_t)(*pattern->at - '0');
    return pattern->at > start;
}

static const char *read_style(flow_pattern *pattern, flow_style *style) {
    if (takes(pattern, '<') || takes(pattern, '>') || takes(pattern, '^'))
        style->align = pattern->at[-1];
    style->plus = takes(pattern, '+');
    style->zeros = takes(pattern, '0');
    takes_number(pattern, &style->width);
    style->rounds = takes(pattern, '.');
    if (style->rounds && !takes_number(pattern, &style->decimals))
        return "a point needs the number of decimals after it, as in {:.2}";
    if (style->rounds) takes(pattern, 'f');
    if (style->width > FLOW_MAX_WIDTH) return "a width is at most 999";
    return style->decimals > FLOW_MAX_DECIMALS ? "there are at most 20 decimals" : NULL;
}

static const char *read_field(flow_pattern *pattern, flow_pattern_piece *piece) {
    if (!takes_number(pattern, &piece->value))
        piece->value = pattern->next++;
    else if (!piece->value--)
        return "values count from {1}";
    const char *fault = takes(pattern, ':') ? read_style(pattern, &piece->style) : NULL;
    if (fault || takes(pattern, '}')) return fault;
    return "a value is written as {}, {2}, {:5}, {:<5}, {:05} or {:.2}, and a brace as {{";
}

bool flow_pattern_next(flow_pattern *pattern, flow_pattern_piece *piece) {
    if (pattern->at == pattern->end || pattern->fault) return false;
    *piece = (flow_pattern_piece){.text = pattern->at, .size = 1};
    if (takes(pattern, '}')) {
        if (!takes(pattern, '}')) pattern->fault = "a } that closes nothing is written as }}";
    } else if (!takes(pattern, '{')) {
        while (pattern->at < pattern->end && *pattern->at != '{' && *pattern->at != '}')
            pattern->at++;
        piece->size = (uint32_t)(pattern->at - piece->text);
    } else if (!takes(pattern, '{')) {
        piece->text = NULL;
        pattern->fault = read_field(pattern, piece);
    }
    return !pattern->fault;
}
