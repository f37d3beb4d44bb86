#include "report/figures.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 1, 2))) static figure figure_format(const char *format, ...) {
    figure made;
    va_list values;
    va_start(values, format);
    vsnprintf(made.text, sizeof made.text, format, values);
    va_end(values);
    return made;
}

figure figure_number(double value) {
    double size = fabs(value);
    if (!isfinite(value) || size >= 99.95) return figure_count(value);
    if (size < 0.1) return figure_format("%.2g", value);
    return figure_format("%.*f", size < 9.995 ? 2 : 1, value);
}

figure figure_count(double value) {
    if (!isfinite(value)) return (figure){"-"};
    if (fabs(value) >= 1e18) return figure_format("%.3g", value);
    figure digits = figure_format("%.0f", value), made = {""};
    char *out = made.text;
    for (const char *digit = digits.text; *digit; digit++) {
        *out++ = *digit;
        if (*digit != '-' && digit[1] && strlen(digit + 1) % 3 == 0) *out++ = ',';
    }
    return made;
}

static figure scaled(double value, const char *const units[4]) {
    if (!isfinite(value)) return (figure){"-"};
    size_t unit = 0;
    for (; unit < 3 && fabs(value) >= 999.5; unit++) value /= 1000;
    return figure_format("%s %s", (unit ? figure_number : figure_count)(value).text, units[unit]);
}

figure figure_time(double ns) { return scaled(ns, (const char *[]){"ns", "us", "ms", "s"}); }
figure figure_bytes(double bytes) { return scaled(bytes, (const char *[]){"B", "kB", "MB", "GB"}); }

figure figure_speed(ratio speed) {
    outcome result = speed_outcome(speed);
    if (result == OUTCOME_NONE) return (figure){"-"};
    return figure_format("%sx%s", figure_number(speed.value).text,
                         result == OUTCOME_LOSS  ? " loss"
                         : result == OUTCOME_TIE ? " tie"
                                                 : "");
}

/* A tie whose interval is too wide for its ends to mean anything. */
static bool is_lost_in_noise(ratio speed) {
    return speed_outcome(speed) == OUTCOME_TIE && speed.high > 10 * speed.low;
}

figure figure_interval(ratio speed) {
    outcome result = speed_outcome(speed);
    if (result == OUTCOME_NONE || result == OUTCOME_UNSURE) return figure_speed(speed);
    if (is_lost_in_noise(speed)) return (figure){"tie (too noisy)"};
    figure head = figure_format("%sx", figure_number(speed.value).text);
    return figure_format("%s%s (%s-%s)", result == OUTCOME_TIE ? "tie" : head.text,
                         result == OUTCOME_LOSS ? " loss" : "", figure_number(speed.low).text,
                         figure_number(speed.high).text);
}

figure figure_marked(ratio speed) {
    static const char *const marks[] = {
        [OUTCOME_UNSURE] = "?", [OUTCOME_TIE] = "=", [OUTCOME_WIN] = "▲", [OUTCOME_LOSS] = "▽"};
    outcome result = speed_outcome(speed);
    if (result == OUTCOME_NONE) return (figure){"-"};
    return figure_format("%s %sx", marks[result], figure_number(speed.value).text);
}

figure figure_share(double share) {
    return isfinite(share) ? figure_format("%.0f%%", 100 * share) : (figure){"-"};
}
