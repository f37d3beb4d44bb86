#include "report/page.h"

#include "judge/results.h"
#include "measure/home.h"
#include "report/names.h"
#include "report/plot.h"
#include "system/files.h"
#include "system/process.h"
#include "system/text.h"

#include <stdlib.h>
#include <string.h>

/* Wins and losses differ in lightness, weight and mark as well as in hue. */
static const char style[] =
    "body { font: 16px/1.5 system-ui, sans-serif; color: #1c2128; background: #fff;\n"
    "  max-width: 1100px; margin: 1.2em auto; padding: 0 1em; overflow-wrap: break-word }\n"
    "h1 { font-size: 1.5em; margin: 0 } h4 { margin: 1.6em 0 .4em }\n"
    "h2 { font-size: 1.2em; margin: 1.5em 0 .4em; border-bottom: 1px solid #d0d7de }\n"
    "p, li { max-width: 56em } li { margin: .3em 0 } a { color: #005a8c }\n"
    ".lead { font-size: 1.25em; margin: .5em 0 } .note { font-size: 14px; color: #484f58 }\n"
    "nav { font-size: 14px; padding: .4em .8em; background: #f6f8fa; border-radius: 6px }\n"
    "nav p { margin: .2em 0; max-width: none } nav a { display: inline-block; margin: .2em 1em "
    ".2em 0 }\n"
    ".wide { overflow-x: auto; margin: .7em 0 }\n"
    "table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }\n"
    "th, td { padding: .25em .8em; text-align: left; border-bottom: 1px solid #e4e7eb }\n"
    "th { vertical-align: bottom; border-color: #808890 }\n"
    "tr > :first-child { position: sticky; left: 0; background: #fff }\n"
    ".n { text-align: right } td.n { white-space: nowrap }\n"
    "td.loss { color: #a40e26; font-weight: 600 }\n"
    "td.verdict { font-size: 17px; font-weight: 600; background: #fff; border: 2px solid #fff }\n"
    "td.verdict small { font-size: 13px; font-weight: 400; margin-left: .6em }\n"
    "td.verdict.win { background: #cfeedd } td.verdict.loss { background: #8c1d2c; color: #fff }\n"
    "figure { margin: 1em 0; overflow: auto } svg { display: block }\n"
    ".chart svg { width: 100%; min-width: 820px; max-width: 1000px; height: auto }\n"
    ".graph { max-height: 85vh; margin-top: .3em } .graph, pre { border: 1px solid #d0d7de; "
    "border-radius: 6px }\n"
    "label { font-size: 14px; cursor: pointer }\n"
    "label:has(:checked) + .graph svg { max-width: 100%; height: auto }\n"
    "summary { cursor: pointer; padding: .35em 0 } details details { margin-left: .6em }\n"
    "body > details { border-bottom: 1px solid #e4e7eb } body > details > summary { font-weight: "
    "600 }\n"
    "details > [id] { scroll-margin-top: 3em }\n"
    "pre { font: 13px/1.45 ui-monospace, monospace; background: #f6f8fa; overflow: auto;\n"
    "  max-height: 85vh; margin: .3em 0; padding: .7em }\n"
    "@media (max-width: 600px) { body { padding: 0 .7em } .lead { font-size: 1.1em }\n"
    "  th, td { padding: .25em .4em } table { font-size: 13px }\n"
    "  td.verdict { font-size: 16px } td.verdict small { display: block; margin: 0; font-size: "
    "12px } }\n";

void page_begin(document *d, const char *title) {
    /* The policy keeps the page offline and free of scripts, whatever a picture holds. */
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" "
          "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n<title>",
          d->out);
    write_html_text(d->out, title);
    fprintf(d->out, "</title>\n<style>\n%s</style>\n</head>\n<body>\n", style);
}

void page_end(document *d) {
    document_break(d);
    fputs("</body>\n</html>\n", d->out);
}

void page_figure(document *d, char *svg) {
    document_break(d);
    if (svg) fprintf(d->out, "<figure class=\"chart\">%s</figure>\n", svg);
    free(svg);
}

void page_fold(document *d, const char *summary) {
    document_break(d);
    fputs("<details><summary>", d->out);
    write_html_text(d->out, summary);
    fputs("</summary>\n", d->out);
}

void page_anchor(document *d, size_t scenario_index) {
    fprintf(d->out, "<div id=\"scenario-%zu\"></div>\n", scenario_index + 1);
}

static void write_link(FILE *out, const char *kind, size_t index, const char *text) {
    fprintf(out, "<a href=\"#%s-%zu\">", kind, index + 1);
    write_html_text(out, text);
    fputs("</a>\n", out);
}

void page_contents(document *d, const json_t *results) {
    document_break(d);
    size_t i;
    const json_t *each;
    fputs("<nav aria-label=\"Contents\"><p>\n", d->out);
    json_array_foreach(d->contents, i, each) write_link(d->out, "part", i, json_string_value(each));
    fputs("</p><p>\n", d->out);
    json_array_foreach(json_object_get(results, "scenarios"), i, each) {
        char *label = scenario_label(results, each);
        write_link(d->out, "scenario", i, label);
        free(label);
    }
    fputs("</p></nav>\n", d->out);
}

void page_fold_end(document *d) {
    document_break(d);
    fputs("</details>\n", d->out);
}

static void write_source(document *d, const char *source) {
    fputs("<pre>", d->out);
    write_html_text(d->out, source);
    fputs("</pre>\n", d->out);
}

/* Takes over `title`. */
static void fold_source(document *d, char *title, const char *source) {
    page_fold(d, title);
    write_source(d, source);
    page_fold_end(d);
    free(title);
}

/* The absolute path, to be freed, if that file holds this text. */
static char *file_holding(const char *path, const char *source) {
    char *present = text_ends_with(path, ".flow") ? file_read(path, NULL) : NULL;
    bool holds = present && strcmp(present, source) == 0;
    free(present);
    return holds ? realpath(path, NULL) : NULL;
}

/* In its own folder a graph finds its subgraphs: where it was run, or among the shipped scenarios.
 * If it is in neither place as it was measured, its text is drawn by itself. */
static char *place_graph(const json_t *scenario, const json_t *behaviour, const char *work) {
    const char *source = result_text(behaviour, "graph_source");
    char *path = file_holding(result_text(behaviour, "graph"), source);
    if (!path && home_folder()) {
        char *shipped = text_format("%s/scenarios/%s/%s.flow", home_folder(),
                                    result_text(scenario, "name"), result_text(behaviour, "name"));
        path = file_holding(shipped, source);
        free(shipped);
    }
    if (path) return path;
    path = text_format("%s/graph.flow", work);
    if (file_write(path, source, strlen(source))) return path;
    free(path);
    return NULL;
}

static char *draw_graph(const json_t *scenario, const json_t *behaviour, const char *work) {
    char *path = place_graph(scenario, behaviour, work);
    char *output = text_format("%s/graph.svg", work);
    process_def def = {.arguments =
                           (const char *[]){home_flowc(), "draw", path, "-o", output, NULL},
                       .timeout = 30};
    char *svg = path && process_succeeded(process_run(&def)) ? svg_read(output) : NULL;
    free(output);
    free(path);
    return svg;
}

static void write_twins(document *d, const json_t *scenario, const json_t *behaviour,
                        const char *work) {
    const char *graph = text_at(behaviour, "graph_source"), *lua = text_at(behaviour, "lua_source");
    char *svg = graph && work ? draw_graph(scenario, behaviour, work) : NULL;
    document_heading(d, 4, "%s, %s", result_text(behaviour, "name"),
                     graph && lua ? "as a graph and in Lua"
                     : graph      ? "as a graph"
                                  : "in Lua");
    if (graph && work && !svg)
        document_paragraph(d, "The graph is shown as text: flowc could not draw it here, where the "
                              "files that it uses may be missing.");
    if (svg)
        fprintf(d->out,
                "<label><input type=\"checkbox\"> shrink the picture to fit</label>\n"
                "<figure class=\"graph\">%s</figure>\n",
                svg);
    const char *name = result_text(behaviour, "name");
    if (graph) fold_source(d, text_format("%s.flow", name), graph);
    if (lua) fold_source(d, text_format("%s.lua, on the bindings", name), lua);
    free(svg);
}

static void write_form(document *d, const json_t *scenario, const char *form, const char *title) {
    bool begun = false;
    size_t i;
    const json_t *source;
    json_array_foreach(json_object_get(scenario, "sources"), i, source) {
        if (!result_is(source, "form", form)) continue;
        if (!begun) document_heading(d, 4, "%s", title);
        begun = true;
        fold_source(d, text_format("%s", result_text(source, "name")), result_text(source, "text"));
    }
}

void page_behaviours(document *d, const json_t *scenario, const char *work) {
    const json_t *behaviours = json_object_get(scenario, "behaviours"), *behaviour;
    size_t i;
    json_array_foreach(behaviours, i, behaviour) {
        if (text_at(behaviour, "graph_source") || text_at(behaviour, "lua_source"))
            write_twins(d, scenario, behaviour, work);
    }
    double unseen =
        result_number(scenario, "behaviour_count") - (double)json_array_size(behaviours);
    if (unseen > 0) document_paragraph(d, "Behaviours not shown: %.0f.", unseen);
    write_form(d, scenario, "plain", "As plain Lua");
    write_form(d, scenario, "tuned", "As tuned Lua");
}
