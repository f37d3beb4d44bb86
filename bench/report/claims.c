/* The experiments on why a graph would be faster. */
#include "report/figures.h"
#include "report/sections.h"

#include <math.h>

static const json_t *comparisons_of(const json_t *scenario) {
    return json_object_get(json_object_get(scenario, "claim"), "comparisons");
}

static match match_comparison(const json_t *scenario, const json_t *comparison) {
    return match_contenders(
        scenario, result_named(scenario, "contenders", result_text(comparison, "subject")),
        result_named(scenario, "contenders", result_text(comparison, "against")));
}

const char *claim_title(const json_t *scenario) {
    const char *title = result_text(json_object_get(scenario, "claim"), "title");
    return *title ? title : result_text(scenario, "name");
}

void write_worth_of_claims(document *d, const json_t *results) {
    const json_t *claims = json_object_get(results, "claims"), *scenario, *comparison;
    size_t i, k;
    if (!json_array_size(claims)) return;
    document_heading(d, 2, "What each claim is worth");
    document_table(d, "claim|comparison|>times as fast|>at p99");
    json_array_foreach(claims, i, scenario) {
        const char *title = claim_title(scenario);
        json_array_foreach(comparisons_of(scenario), k, comparison) {
            match m = match_comparison(scenario, comparison);
            if (m.outcome == OUTCOME_NONE) continue;
            double tail =
                result_number(m.against, "frame_p99_ns") / result_number(m.subject, "frame_p99_ns");
            document_cell(d, "%s", title);
            document_cell(d, "%s", result_text(comparison, "label"));
            document_cell(d, "%s", figure_marked(m.speed).text);
            if (m.outcome == OUTCOME_LOSS) document_cell_kind(d, "loss");
            document_cell(d, "%s%s", figure_number(tail).text, isfinite(tail) ? "x" : "");
            title = "";
        }
    }
    document_table_end(d);
}

static void write_pair_of_times(document *d, match m, const char *key) {
    document_cell(d, "%s vs %s", figure_time(result_number(m.subject, key)).text,
                  figure_time(result_number(m.against, key)).text);
}

void write_claim(document *d, const json_t *scenario) {
    const json_t *claim = json_object_get(scenario, "claim"), *comparison;
    bool roomy = d->form != FORM_TERMINAL;
    if (roomy) document_paragraph(d, "%s", result_text(claim, "question"));
    document_table(d, "comparison|contenders|>times as fast|>p99 frame|>worst frame");
    size_t i;
    json_array_foreach(comparisons_of(scenario), i, comparison) {
        match m = match_comparison(scenario, comparison);
        if (m.outcome == OUTCOME_NONE) continue;
        document_cell(d, "%s", result_text(comparison, "label"));
        if (roomy)
            document_cell(d, "%s vs %s", result_text(m.subject, "name"),
                          result_text(m.against, "name"));
        else
            document_cell(d, "-");
        document_cell(d, "%s", figure_interval(m.speed).text);
        write_pair_of_times(d, m, "frame_p99_ns");
        write_pair_of_times(d, m, "frame_worst_ns");
    }
    document_table_end(d);
    write_troubles(d, scenario);
    if (roomy && *result_text(claim, "limits"))
        document_paragraph(d, "What this cannot separate: %s", result_text(claim, "limits"));
}
