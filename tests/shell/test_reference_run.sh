#!/bin/sh
# The published figures follow from results/reference/record.json, and tools/publish-results makes it.
. tests/shell/checks.sh
reference=$root/results/reference

readme_rows() { sed -n '/^## How fast/,/^## /p' "$root/README.md" | grep '^|.*×'; }
computed_rows() { jq -r -L "$root/tools" -f "$root/tests/shell/readme_table.jq" "$1"; }
ratio_rows() { sed -n '/^#* Times as fast as the fastest/,/^#/p' "$1" | grep '^|.*[0-9]x'; }

# A finished run, with the record standing in for its results.
finished_run() {
    mkdir run
    cp "$reference/report.md" "$reference/headline.svg" run
    jq "$1" "$reference/record.json" >run/results.json
}

the_readme_has_the_records_figures() {
    readme_rows >readme
    computed_rows "$reference/record.json" >record
    diff -u readme record || fail "README.md's table must have the rows marked +"
}

the_report_has_the_records_ratios() {
    exits 0 "$build/flowbench" report "$reference/record.json" --out .
    ratio_rows "$reference/report.md" >published
    [ -s published ] || fail "the published report has no ratios"
    ratio_rows report.md | diff -u published -
}

other_times_give_other_figures() {
    finished_run '(.scenarios[].contenders[] | select(.name == "flow-native") | .rounds[]) *= 1.1'
    computed_rows run/results.json >record
    if readme_rows | cmp -s - record; then fail "a tenth more time changed nothing"; fi
}

publishing_keeps_only_what_the_ratios_need() {
    finished_run '.scenarios[].contenders[] += {status: "ok", frame_ns: [1, 2]}'
    touch run/report.html
    exits 0 "$root/tools/publish-results" run published
    [ "$(ls published | xargs)" = 'headline.svg record.json report.md' ] || fail "it wrote $(ls published)"
    for file in published/*; do cmp "$file" "$reference/${file##*/}"; done
}

the_median_of_several_runs_is_published() {
    for factor in 0.5 2 1; do
        finished_run ".scenarios[].contenders[].status = \"ok\"
            | (.scenarios[].contenders[] | select(.name == \"flow\") | .rounds[]) *= $factor"
        mv run "run$factor"
    done
    exits 0 "$root/tools/publish-results" run1 run0.5 run2 published
    cmp published/record.json "$reference/record.json"
    holds out 'Published run1 '
}

# refused CHANGE MESSAGE
refused() {
    rm -rf run
    finished_run ".scenarios[].contenders[].status = \"ok\" | $1"
    exits 1 "$root/tools/publish-results" run published
    holds err "$2"
    absent published
}

an_unsound_run_is_not_published() {
    exits 1 "$root/tools/publish-results" run published
    holds err 'it has no results.json'
    refused '.quick = true' 'it was run with --quick'
    refused '.scenarios[1] += {name: "door", status: "differs"}' 'the status of door is differs'
    refused '.scenarios[1].contenders[1].status = "hung"' 'is hung'
}

check the_readme_has_the_records_figures the_report_has_the_records_ratios other_times_give_other_figures \
    publishing_keeps_only_what_the_ratios_need the_median_of_several_runs_is_published \
    an_unsound_run_is_not_published
finish
