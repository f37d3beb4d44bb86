#include "report/report.h"

#include "commands.h"
#include "report/charts.h"
#include "report/page.h"
#include "report/sections.h"
#include "system/files.h"
#include "system/process.h"
#include "system/text.h"

#include <errno.h>
#include <getopt.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#define TITLE "Flow against Lua"

void report_print(FILE *out, const json_t *results) {
    document d = {.out = out, .form = FORM_TERMINAL};
    size_t i;
    const json_t *scenario;
    json_array_foreach(json_object_get(results, "scenarios"), i, scenario)
        write_scenario(&d, scenario);
    if (json_array_size(json_object_get(results, "scenarios"))) write_legend(&d);
    json_array_foreach(json_object_get(results, "claims"), i, scenario) write_claim(&d, scenario);
    write_warnings(&d, results);
    write_ratios(&d, results, AS_WRITTEN);
    write_ratios(&d, results, FASTEST);
    write_targets(&d, results);
    write_verdict(&d, results);
}

/* What a report is made from. A scratch folder is NULL if the program that needs it is missing. */
typedef struct sources {
    const json_t *results;
    const char *for_charts, *for_graphs;
    const char *headline; /* the chart, or NULL */
} sources;

static void write_summary(document *d, const sources *from) {
    bool html = d->form == FORM_HTML;
    document_heading(d, 1, TITLE);
    write_verdict(d, from->results);
    if (from->headline && html) page_figure(d, text_format("%s", from->headline));
    if (from->headline && !html) fputs("![The ratios below, as a chart](headline.svg)\n\n", d->out);
    if (html && !from->for_charts)
        document_paragraph(d, "There are no charts, because gnuplot is missing. Install it and run "
                              "\"flowbench report results.json\".");
    else if (html && !from->headline &&
             standing_of(from->results, (pairing){"flow", RIVAL_LUA54}, FASTEST).count)
        document_paragraph(d, "Charts are missing, because gnuplot failed.");
    if (html && !from->for_graphs)
        document_paragraph(d,
                           "Graphs are shown as text, because Graphviz (dot) is missing. Install "
                           "it and run \"flowbench report results.json\".");
    write_ratios(d, from->results, FASTEST);
    write_targets(d, from->results);
    write_ratios(d, from->results, AS_WRITTEN);
    if (html && from->headline)
        page_figure(d, chart_ratios(from->results, AS_WRITTEN, from->for_charts));
    write_warnings(d, from->results);
}

static void write_measurements(document *d, const sources *from, const json_t *scenario) {
    bool html = d->form == FORM_HTML;
    if (result_is(scenario, "status", "failed")) return;
    if (html) page_fold(d, "Frame times, memory and the JIT");
    write_details(d, scenario);
    if (html) page_fold_end(d);
    if (html && from->for_charts) page_figure(d, chart_frames(scenario, from->for_charts));
}

static void write_body(document *d, const sources *from) {
    const json_t *claims = json_object_get(from->results, "claims"), *scenario;
    size_t i;
    write_summary(d, from);
    if (json_array_size(claims)) {
        document_heading(d, 2, "Why would a graph be faster?");
        document_paragraph(d, "Each claim is tested by itself, with runs that differ in that one "
                              "thing. Its worth is how many times as fast the first run is.");
    }
    json_array_foreach(claims, i, scenario) {
        write_claim(d, scenario);
        write_measurements(d, from, scenario);
    }
    if (json_array_size(json_object_get(from->results, "scenarios"))) {
        document_heading(d, 2, "Scenarios");
        write_legend(d);
    }
    json_array_foreach(json_object_get(from->results, "scenarios"), i, scenario) {
        write_scenario(d, scenario);
        write_measurements(d, from, scenario);
        if (d->form != FORM_HTML || !is_largest_of_name(from->results, scenario)) continue;
        if (from->for_charts)
            page_figure(
                d, chart_scaling(from->results, result_text(scenario, "name"), from->for_charts));
        page_behaviours(d, scenario, from->for_graphs);
    }
    write_machine(d, from->results);
}

/* With no text, an earlier run's file goes, so that it is not taken for this one's. */
static bool save(const char *folder, const char *name, const char *text) {
    char *path = text_format("%s/%s", folder, name);
    bool saved = text ? file_write(path, text, strlen(text)) : remove(path) == 0 || errno == ENOENT;
    if (!saved) complain("cannot write %s: %s", path, strerror(errno));
    free(path);
    return saved;
}

static char *render(const sources *from, document_form form) {
    char *text;
    size_t size;
    document d = {.out = allocated(open_memstream(&text, &size)), .form = form};
    if (form == FORM_HTML) page_begin(&d, TITLE);
    write_body(&d, from);
    if (form == FORM_HTML) page_end(&d);
    fclose(d.out);
    return allocated(text);
}

bool report_write(const json_t *results, const char *folder) {
    char *work = folder_make_temporary();
    char *fault = temporary_fault(work);
    if (fault) {
        complain("%s", fault);
        if (work) folder_remove(work);
        free(work);
        free(fault);
        return false;
    }
    sources from = {.results = results,
                    .for_charts = process_available("gnuplot") ? work : NULL,
                    .for_graphs = process_available("dot") ? work : NULL};
    char *headline = from.for_charts ? chart_ratios(results, FASTEST, work) : NULL;
    from.headline = headline;
    char *markdown = render(&from, FORM_MARKDOWN), *html = render(&from, FORM_HTML);
    bool saved = !process_interrupted() && save(folder, "report.md", markdown) &&
                 save(folder, "report.html", html) && save(folder, "headline.svg", headline);
    folder_remove(work);
    free(work);
    free(headline);
    free(markdown);
    free(html);
    return saved;
}

static const char usage[] =
    "usage: flowbench report RESULTS.json [--out DIR]\n"
    "Prints a saved run's tables, and writes report.md, report.html and headline.svg again.\n\n"
    "  --out DIR  where to write them; by default beside RESULTS.json\n";

int command_report(int count, char **arguments) {
    static const struct option options[] = {
        {"out", required_argument, NULL, 'o'}, {"help", no_argument, NULL, 'h'}, {0}};
    const char *folder = NULL;
    for (int option; (option = getopt_long(count, arguments, "h", options, NULL)) != -1;) {
        if (option == 'o') {
            folder = optarg;
            continue;
        }
        fputs(usage, option == 'h' ? stdout : stderr);
        return option == 'h' ? EXIT_FINE : EXIT_CANNOT;
    }
    if (count - optind != 1) return complain("report takes one results file; see --help");
    json_t *results = results_read(arguments[optind]);
    if (!results) return EXIT_CANNOT;
    char *path = text_format("%s", arguments[optind]);
    if (!folder) folder = dirname(path);
    bool written = false;
    if (result_is(results, "kind", "baseline")) {
        complain("%s is a baseline, which has no times to report", arguments[optind]);
    } else {
        report_print(stdout, results);
        written = report_write(results, folder);
    }
    if (written) printf("The report is %s/report.html\n", folder);
    free(path);
    json_decref(results);
    return written ? EXIT_FINE : EXIT_CANNOT;
}
