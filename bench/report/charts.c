#include "report/charts.h"

#include "report/figures.h"
#include "report/names.h"
#include "report/plot.h"
#include "system/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Okabe and Ito's colours, which people with colour blindness can tell apart. */
static const struct family {
    const char *prefix, *colour;
} families[] = {
    {"flow-stepped", "#56b4e9"}, {"flow-batched", "#56b4e9"},
    {"flow-native", "#009e73"},  {"flow", "#0072b2"},
    {"lua54", "#e69f00"},        {"luajit-nojit", "#cc79a7"},
    {"luajit", "#d55e00"},       {"", "#30363d"},
};

static const struct family *family_of(const char *name) {
    const struct family *family = families;
    while (strncmp(name, family->prefix, strlen(family->prefix)) != 0) family++;
    return family;
}

typedef struct range {
    double low, high;
} range;

static void range_take(range *r, double value) {
    if (!(value > 0 && isfinite(value))) return;
    r->low = fmin(r->low, value);
    r->high = fmax(r->high, value);
}

static figure figure_times(double value) {
    figure made;
    snprintf(made.text, sizeof made.text, "%gx", value);
    return made;
}

/* A logarithmic axis, marked at 1, 2 and 5 times the powers of ten, as far as `most` marks allow.
 */
static void write_axis(plot *p, char axis, range r, double most, figure (*label)(double)) {
    static const double steps[] = {1, 2, 5};
    double decades = log10(r.high / r.low);
    size_t marks = decades * 3 <= most ? 3 : 1;
    int stride = (int)ceil(decades / most);
    fprintf(p->script, "set logscale %c\nset %crange [%g:%g]\nset %ctics (", axis, axis, r.low,
            r.high, axis);
    const char *between = "";
    for (int power = (int)floor(log10(r.low)); power <= (int)ceil(log10(r.high)); power++)
        for (size_t i = 0; i < marks && power % stride == 0; i++, between = ", ") {
            double value = steps[i] * pow(10, power);
            fprintf(p->script, "%s'%s' %g", between, label(value).text, value);
        }
    fputs(")\n", p->script);
}

/* ---- Ratios --------------------------------------------------------------------------------- */

enum { SUBJECTS = 2, RIVALS = 3, WIDTH = 1000, LEFT = 150, TOP = 84, BOTTOM = 56, ROW = 40 };
static const char *const subjects[SUBJECTS] = {"flow", "flow-native"};
/* One dark and one light, so that they differ in grey too. */
static const char *const fills[SUBJECTS] = {"#0072b2", "#f5c45e"};

typedef struct ratio_row {
    char *label;
    bool is_mean;
    ratio speeds[RIVALS][SUBJECTS];
} ratio_row;

/* For one scenario, or with NULL for the mean. Returns whether the row has anything to show. */
static bool fill_row(ratio_row *row, const json_t *results, const json_t *scenario, standard s) {
    bool any = false;
    for (rival r = RIVAL_LUA54; r <= RIVAL_LUAJIT; r++)
        for (size_t k = 0; k < SUBJECTS; k++) {
            pairing p = {subjects[k], r};
            standing total = scenario ? (standing){0} : standing_of(results, p, s);
            row->speeds[r][k] = scenario          ? match_pairing(scenario, p, s).speed
                                : total.count > 1 ? total.mean
                                                  : ratio_alone(NAN);
            any |= speed_outcome(row->speeds[r][k]) != OUTCOME_NONE;
        }
    row->is_mean = !scenario;
    if (any)
        row->label = scenario ? scenario_label(results, scenario) : text_format("geometric mean");
    return any;
}

/* The scenarios, their mean, and below it those that stand apart. */
static size_t fill_rows(ratio_row *rows, const json_t *results, standard s) {
    size_t count = 0, i;
    const json_t *scenario;
    for (int apart = 0; apart <= 1; apart++) {
        json_array_foreach(json_object_get(results, "scenarios"), i, scenario) {
            if (json_is_true(json_object_get(scenario, "apart")) == apart)
                count += fill_row(&rows[count], results, scenario, s);
        }
        if (!apart) count += fill_row(&rows[count], results, NULL, s);
    }
    return count;
}

/* A bar from 1, its interval, and its figure beyond both. */
static void write_bar(plot *p, ratio speed, double y, const char *colour, range axis) {
    double low = fmax(fmin(speed.low, speed.value), axis.low);
    double high = fmin(fmax(speed.high, speed.value), axis.high);
    fprintf(p->script,
            "set object rectangle from 1,%g to %g,%g fillcolor rgb '%s' fillstyle solid noborder\n"
            "set arrow from %g,%g to %g,%g nohead front linecolor rgb '#1c2128'\n"
            "set label '%s' at %g,%g left offset 0.4,0.06 font ',12' front textcolor rgb '%s'\n",
            y - 0.17, speed.value, y + 0.17, colour, low, y + 0.17, high, y + 0.17,
            figure_speed(speed).text, fmax(fmin(high, speed.value * 1.5), 1), y,
            speed_outcome(speed) == OUTCOME_LOSS ? "#c01c28" : "#30363d");
}

static void write_panel(plot *p, const ratio_row *rows, size_t count, rival r, range axis) {
    double width = (WIDTH - LEFT) / (double)RIVALS, left = LEFT + width * r;
    fprintf(p->script,
            "unset object\nunset arrow\nset lmargin at screen %g\nset rmargin at screen %g\n"
            "set title 'against %s' offset 0,-0.6\nset ytics scale 0 (",
            left / WIDTH, (left + width - 24) / WIDTH, rival_title(r));
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ", " : "", p->script);
        plot_label(p, r == RIVAL_LUA54 ? rows[i].label : "");
        fprintf(p->script, " %zu", i);
    }
    fputs(")\nset arrow from 1,graph 0 to 1,graph 1 nohead front linecolor rgb '#30363d'\n",
          p->script);
    for (size_t i = 0; i < count; i++)
        if (rows[i].is_mean)
            fprintf(p->script,
                    "set object rectangle from graph 0,first %g to graph 1,first %g behind "
                    "fillcolor rgb '#eef1f4' fillstyle solid noborder\n",
                    (double)i - 0.5, (double)i + 0.5);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < SUBJECTS; k++)
            if (speed_outcome(rows[i].speeds[r][k]) != OUTCOME_NONE)
                write_bar(p, rows[i].speeds[r][k], (double)i + 0.38 * ((double)k - 0.5), fills[k],
                          axis);
    fputs("plot '+' using (1):(-9) with dots notitle\nunset label\n", p->script);
}

static void write_ratio_frame(plot *p, size_t count, double height, standard s) {
    fprintf(p->script,
            "set multiplot\nset border 1\nunset grid\nset grid xtics linetype 1 linecolor rgb "
            "'#e4e7eb'\nset yrange [%g:-0.5]\nset tmargin at screen %g\nset bmargin at screen %g\n"
            "set label 'How many times as fast a graph is as %s' at screen 0.01,%g font ',17'\n"
            "set label 'Logarithmic scale. Left of 1x, Lua wins. Black lines are 95%% intervals.' "
            "at screen 0.01,%g font ',11' textcolor rgb '#57606a'\n",
            (double)count - 0.5, 1 - TOP / height, BOTTOM / height, standard_title(s),
            1 - 20 / height, 12 / height);
    for (size_t k = 0; k < SUBJECTS; k++)
        fprintf(
            p->script,
            "set label '%s' at screen %g,%g point pointtype 5 linecolor rgb '%s' offset 1,-0.2\n",
            subjects[k], (const double[]){0.8, 0.87}[k], 1 - 20 / height, fills[k]);
}

char *chart_ratios(const json_t *results, standard s, const char *work) {
    size_t most = json_array_size(json_object_get(results, "scenarios")) + 2;
    ratio_row *rows = allocated(calloc(most, sizeof *rows));
    size_t count = fill_rows(rows, results, s);
    range axis = {0.7, 2};
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < (size_t)RIVALS * SUBJECTS; k++)
            range_take(&axis, rows[i].speeds[k / SUBJECTS][k % SUBJECTS].value);
    /* Room on the right for the figures. */
    axis = (range){axis.low / 1.3, axis.high * 1.2 * pow(axis.high / axis.low, 0.25)};
    char *svg = NULL;
    if (count) {
        plot p;
        int height = TOP + BOTTOM + ROW * (int)count;
        plot_begin(&p, WIDTH, height);
        write_axis(&p, 'x', axis, 6, figure_times);
        write_ratio_frame(&p, count, height, s);
        for (rival r = RIVAL_LUA54; r <= RIVAL_LUAJIT; r++) write_panel(&p, rows, count, r, axis);
        fputs("unset multiplot\n", p.script);
        svg = plot_finish(&p, work);
    }
    for (size_t i = 0; i < count; i++) free(rows[i].label);
    free(rows);
    return svg;
}

/* ---- Times ---------------------------------------------------------------------------------- */

/* Each line has a mark of its own, so that none needs its colour. Those of one family share that,
 * and differ in their dashes. */
static void write_line_style(plot *p, json_t *lines, const char *name) {
    const char *other;
    const json_t *points;
    int earlier = 0, index = 0;
    json_object_foreach(lines, other, points) {
        if (strcmp(other, name) == 0) break;
        earlier += strcmp(family_of(other)->colour, family_of(name)->colour) == 0;
        index++;
    }
    fprintf(p->script, " linecolor rgb '%s' linewidth 1.5 dashtype %d pointtype %d title ",
            family_of(name)->colour, 1 + earlier % 5, 1 + index % 15);
    plot_label(p, name);
}

/* `lines` maps a contender's name to its points, as x and nanoseconds in turn. Returns whether
 * there is anything to draw. */
static bool find_ranges(json_t *lines, range *x, range *y) {
    *x = *y = (range){INFINITY, 0};
    const char *name;
    const json_t *points;
    json_object_foreach(lines, name, points) {
        for (size_t i = 0; i < json_array_size(points); i++)
            range_take(i % 2 ? y : x, json_number_value(json_array_get(points, i)));
    }
    *y = (range){y->low / 1.6, y->high * 1.6};
    return x->high > x->low && y->high > 0;
}

static void write_points(plot *p, const json_t *points) {
    for (size_t i = 0; i < json_array_size(points); i++)
        fprintf(p->script, "%c%g", i % 2 ? ' ' : '\n',
                json_number_value(json_array_get(points, i)));
    fputs("\ne", p->script);
}

/* A small chart for each contender, all on the same axes, since in one they hide each other. */
static char *draw_frames(json_t *lines, const char *work) {
    enum { COLUMNS = 4, PANEL_HEIGHT = 160 };
    range x, y;
    if (!find_ranges(lines, &x, &y)) return NULL;
    int rows = ((int)json_object_size(lines) + COLUMNS - 1) / COLUMNS;
    plot p;
    plot_begin(&p, WIDTH, 40 + PANEL_HEIGHT * rows);
    write_axis(&p, 'y', y, 4, figure_time);
    fprintf(p.script,
            "set xrange [%g:%g]\nset xtics (%g, %g)\nset tics font ',11'\nset lmargin 8\nset "
            "rmargin 2\n"
            "set tmargin 1.8\nset bmargin 1.8\nset multiplot layout %d,%d title 'Time of each "
            "frame, in a typical round'\n",
            x.low, x.high, x.low, x.high, rows, COLUMNS);
    const char *name;
    const json_t *points;
    json_object_foreach(lines, name, points) {
        fputs("set title ", p.script);
        plot_label(&p, name);
        fprintf(p.script, " offset 0,-0.8\nplot '-' with lines linecolor rgb '%s' notitle",
                family_of(name)->colour);
        write_points(&p, points);
        fputc('\n', p.script);
    }
    fputs("unset multiplot\n", p.script);
    return plot_finish(&p, work);
}

static char *draw_scaling(json_t *lines, const char *work) {
    range x, y;
    if (!find_ranges(lines, &x, &y)) return NULL;
    plot p;
    plot_begin(&p, WIDTH, 130 + 20 * (int)fmax(11, (double)json_object_size(lines)));
    write_axis(&p, 'y', y, 9, figure_time);
    write_axis(&p, 'x', (range){x.low / 1.2, x.high * 1.2}, 9, figure_count);
    fputs("set title 'Time of a frame, by size'\nset xlabel 'size'\nset lmargin 10\n"
          "set rmargin at screen 0.74\nset key at screen 0.75,0.9 left top Left reverse\n",
          p.script);
    const char *name, *between = "plot ";
    const json_t *points;
    json_object_foreach(lines, name, points) {
        fprintf(p.script, "%s'-' with linespoints", between);
        write_line_style(&p, lines, name);
        between = ", ";
    }
    json_object_foreach(lines, name, points) write_points(&p, points);
    fputc('\n', p.script);
    return plot_finish(&p, work);
}

static void add_point(json_t *lines, const json_t *contender, double x, double ns) {
    const char *name = result_text(contender, "name");
    if (!(x > 0 && ns > 0)) return;
    if (!json_object_get(lines, name)) json_object_set_new(lines, name, json_array());
    json_array_append_new(json_object_get(lines, name), json_real(x));
    json_array_append_new(json_object_get(lines, name), json_real(ns));
}

char *chart_frames(const json_t *scenario, const char *work) {
    json_t *lines = json_object();
    size_t i, frame;
    const json_t *contender, *ns;
    json_array_foreach(json_object_get(scenario, "contenders"), i, contender) {
        json_array_foreach(json_object_get(contender, "frame_ns"), frame, ns)
            add_point(lines, contender, (double)frame + 1, json_number_value(ns));
    }
    char *svg = draw_frames(lines, work);
    json_decref(lines);
    return svg;
}

/* The scenario of this name with the least size above `size`, or NULL. */
static const json_t *next_size(const json_t *results, const char *name, double size) {
    const json_t *next = NULL, *scenario;
    size_t i;
    json_array_foreach(json_object_get(results, "scenarios"), i, scenario) {
        double own = result_number(scenario, "size");
        if (result_is(scenario, "name", name) && own > size &&
            (!next || own < result_number(next, "size")))
            next = scenario;
    }
    return next;
}

char *chart_scaling(const json_t *results, const char *name, const char *work) {
    json_t *lines = json_object();
    double size = 0;
    for (const json_t *scenario; (scenario = next_size(results, name, size));) {
        size = result_number(scenario, "size");
        size_t i;
        const json_t *contender;
        json_array_foreach(json_object_get(scenario, "contenders"), i, contender)
            add_point(lines, contender, size, result_number(contender, "ns_per_frame"));
    }
    char *svg = draw_scaling(lines, work);
    json_decref(lines);
    return svg;
}
