#include "report/report.h"

#include "commands.h"
#include "report/charts.h"
#include "report/names.h"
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

/* What a report is made from. A scratch folder is NULL if the program that needs it is missing. */
typedef struct sources {
    const json_t *results;
    const char *for_charts, *for_graphs;
    const char *headline; /* the chart, or NULL */
} sources;

/* A part that the page keeps folded, and that elsewhere has a heading. Takes over `title`. */
static void begin_part(document *d, char *title) {
    if (d->form == FORM_HTML)
        page_fold(d, title);
    else
        document_heading(d, 3, "%s", title);
    free(title);
}

static void end_part(document *d) {
    if (d->form == FORM_HTML) page_fold_end(d);
}

static void write_chart_of_ratios(document *d, const sources *from, standard s) {
    if (d->form == FORM_MARKDOWN && s == FASTEST && from->headline)
        fputs("![The ratios below, as a chart](headline.svg)\n\n", d->out);
    if (d->form == FORM_HTML && from->headline)
        page_figure(d, s == FASTEST ? text_format("%s", from->headline)
                                    : chart_ratios(from->results, s, from->for_charts));
}

static void write_all_ratios(document *d, const sources *from) {
    static const standard order[] = {PLAIN, FASTEST, BINDINGS};
    bool begun = false;
    for (size_t i = 0; i < sizeof order / sizeof *order; i++) {
        if (!has_ratios(from->results, order[i])) continue;
        if (!begun && d->form != FORM_TERMINAL) document_heading(d, 2, "Ratios by scenario");
        begun = true;
        begin_part(d, text_format("Times as fast as %s", standard_title(order[i])));
        write_chart_of_ratios(d, from, order[i]);
        write_ratios(d, from->results, order[i]);
        end_part(d);
    }
    if (count_in_mean(from->results) < 2 || !has_ratios(from->results, FASTEST)) return;
    begin_part(d, text_format("Flow's own targets"));
    write_targets(d, from->results);
    end_part(d);
}

static void write_measurements(document *d, const sources *from, const json_t *scenario) {
    bool html = d->form == FORM_HTML;
    if (d->form == FORM_TERMINAL || result_is(scenario, "status", "failed")) return;
    if (html) page_fold(d, "Frame times, memory and the JIT");
    write_details(d, scenario);
    if (html && from->for_charts) page_figure(d, chart_frames(scenario, from->for_charts));
    end_part(d);
}

static void write_scenarios(document *d, const sources *from) {
    const json_t *scenarios = json_object_get(from->results, "scenarios"), *scenario;
    size_t i;
    if (!json_array_size(scenarios)) return;
    if (d->form != FORM_TERMINAL) document_heading(d, 2, "Scenarios");
    write_legend(d);
    json_array_foreach(scenarios, i, scenario) {
        begin_part(d, scenario_title(scenario));
        if (d->form == FORM_HTML) page_anchor(d, i);
        write_scenario(d, scenario);
        write_measurements(d, from, scenario);
        if (d->form == FORM_HTML && is_largest_of_name(from->results, scenario)) {
            if (from->for_charts)
                page_figure(d, chart_scaling(from->results, result_text(scenario, "name"),
                                             from->for_charts));
            page_behaviours(d, scenario, from->for_graphs);
        }
        end_part(d);
    }
}

static void write_claims(document *d, const sources *from) {
    const json_t *claims = json_object_get(from->results, "claims"), *scenario;
    size_t i;
    if (json_array_size(claims) && d->form != FORM_TERMINAL) {
        document_heading(d, 2, "How the claims were tested");
        document_note(d,
                      "Each claim is tested by itself, with runs that differ in that one thing.");
    }
    json_array_foreach(claims, i, scenario) {
        begin_part(d, text_format("Claim: %s", claim_title(scenario)));
        write_claim(d, scenario);
        write_measurements(d, from, scenario);
        end_part(d);
    }
}

static void write_missing_tools(document *d, const sources *from) {
    if (!from->for_charts)
        document_paragraph(d, "There are no charts, because gnuplot is missing. Install it and run "
                              "\"flowbench report results.json\".");
    else if (!from->headline &&
             standing_of(from->results, (pairing){"flow", RIVAL_LUA54}, FASTEST).count)
        document_paragraph(d, "Charts are missing, because gnuplot failed.");
    if (!from->for_graphs)
        document_paragraph(d,
                           "Graphs are shown as text, because Graphviz (dot) is missing. Install "
                           "it and run \"flowbench report results.json\".");
}

static void write_after_verdict(document *d, const json_t *results, bool brief) {
    write_worth_of_claims(d, results);
    write_tails(d, results);
    write_warnings(d, results, brief);
}

/* The verdict comes last, where a terminal still shows it. */
void report_print(FILE *out, const json_t *results, bool verbose) {
    document d = {.out = out, .form = FORM_TERMINAL};
    sources from = {.results = results};
    if (verbose) {
        write_scenarios(&d, &from);
        write_claims(&d, &from);
        write_all_ratios(&d, &from);
    }
    write_verdict(&d, results);
    write_after_verdict(&d, results, !verbose);
}

/* All that follows the verdict, to be freed. It is written first, for the contents to link to. */
static char *render_body(document *d, const sources *from) {
    char *text;
    size_t size;
    d->out = allocated(open_memstream(&text, &size));
    write_after_verdict(d, from->results, false);
    if (d->form == FORM_HTML) write_missing_tools(d, from);
    write_all_ratios(d, from);
    write_scenarios(d, from);
    write_claims(d, from);
    write_machine(d, from->results);
    fclose(d->out);
    return allocated(text);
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
    bool html = form == FORM_HTML;
    document d = {.form = form, .contents = html ? json_array() : NULL};
    char *body = render_body(&d, from), *text;
    size_t size;
    d.out = allocated(open_memstream(&text, &size));
    if (html) page_begin(&d, TITLE);
    document_heading(&d, 1, TITLE);
    write_verdict(&d, from->results);
    if (html) page_contents(&d, from->results);
    fputs(body, d.out);
    if (html) page_end(&d);
    fclose(d.out);
    json_decref(d.contents);
    free(body);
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
    "usage: flowbench report RESULTS.json [--out DIR] [--verbose]\n"
    "Prints a saved run's verdict, and writes report.md, report.html and headline.svg again.\n\n"
    "  --out DIR  where to write them; by default beside RESULTS.json\n"
    "  --verbose  print every table too\n";

int command_report(int count, char **arguments) {
    static const struct option options[] = {{"out", required_argument, NULL, 'o'},
                                            {"verbose", no_argument, NULL, 'v'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    const char *folder = NULL;
    bool verbose = false;
    for (int option; (option = getopt_long(count, arguments, "h", options, NULL)) != -1;) {
        if (option == 'o') folder = optarg;
        if (option == 'v') verbose = true;
        if (option == 'o' || option == 'v') continue;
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
        report_print(stdout, results, verbose);
        written = report_write(results, folder);
    }
    if (written) printf("The report is %s/report.html\n", folder);
    free(path);
    json_decref(results);
    return written ? EXIT_FINE : EXIT_CANNOT;
}
