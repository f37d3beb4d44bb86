#!/bin/sh
# The ways in which a comparison with Lua goes wrong, and stored results and baselines.
. tests/shell/checks.sh
flowbench=$build/flowbench
kept=$root/tests/compatibility

sway() { cp -R "$root/bench/sensitivity/sway" .; }
run() { exits 0 "$flowbench" run sway --out . --size 5 "$@"; }
# Puts Lua at the start of each tick.
in_tick() { sed -i "s/tick = function(scene, self, dt)/& $1/" sway/sway.lua; }
figure() { tr -d ' \n' <results.json | grep -o "\"$1\":[0-9]*" | head -n 1 | cut -d : -f 2; }

what_the_vms_disagree_on_is_caught_avoided_and_warned_of() {
    sway
    in_tick 'scene:set(self, "reach", #tostring(3.0))'
    exits 1 "$flowbench" verify sway --size 5 --only lua54,luajit
    if grep -rn --include='*.lua' 'math\.random' "$root/scripts"; then fail "math.random is used"; fi
    for warning in 'float `%`' '`math.min`' '`math.random`' '`tostring(3.0)`' '`pairs`'; do
        holds "$root/docs/scenarios.md" "$warning"
    done
}

more_traces_than_luajit_allows_by_default_are_not_flushed() {
    sway
    sed -i '1a local hot = {}\
for i = 1, 1500 do hot[i] = load("local s = 0 for k = 1, 300 do s = s + k end return s")() end' \
        sway/sway.lua
    run --only luajit --rounds 1
    [ "$(figure traces)" -gt 1000 ] || fail "only $(figure traces) traces"
    [ "$(figure flushes)" = 0 ] || fail "$(figure flushes) flushes"
}

aborts_and_flushes_are_reported() {
    sway
    in_tick 'local _ = function() return self end if scene:time() < 0.02 then jit.flush() end'
    run --only luajit --rounds 1
    [ "$(figure aborts)" -gt 0 ] || fail "no abort was seen"
    holds report.md 'commonest abort'
    holds out 'LuaJIT flushed its traces: luajit in sway'
}

the_collector_is_set_on_purpose_and_recorded() {
    sway
    for mode in generational incremental; do
        cp "$root/bench/sensitivity/sway/sway.lua" sway
        in_tick "assert(collectgarbage('$mode') == '$mode')"
        run --only lua54 --rounds 1
        holds report.md "| $mode |"
        sed -i 's/^return {/& collector = "incremental",/' sway/scenario.lua
    done
}

# wrap_hyperfine SHELL_LINES: they run after the real one, which has written hyperfine.json.
wrap_hyperfine() {
    mkdir bin
    printf '#!/bin/sh\n"%s" "$@" || exit\n%s\n' "$(command -v hyperfine)" "$1" >bin/hyperfine
    chmod +x bin/hyperfine
    PATH=$PWD/bin:$PATH
}

rounds_are_interleaved_and_each_process_warms_up() {
    sway
    wrap_hyperfine "for word; do case \$word in *measure*) printf '%s ' \"\${word##* }\" >>'$PWD/order' ;; esac; done"
    in_tick 'local t = scene:time() if t < 1.9 then local _ = {} end'
    run --only flow,lua54 --rounds 3
    case $(cat order) in
    *'flow flow flow'* | *'lua54 lua54 lua54'*) fail "not interleaved: $(cat order)" ;;
    esac
    [ "$(wc -w <order)" = 6 ] || fail "not six processes: $(cat order)"
    if grep '"allocations": *[1-9]' results.json; then fail "the warm-up's garbage was counted"; fi
}

# 1.20 exports what 1.15 does, and the memory that each run used.
both_forms_of_hyperfines_export_are_read() {
    sway
    run --only flow --rounds 1
    holds report.md '| process |'
    wrap_hyperfine "[ \$1 = --version ] || sed -i 's/\"exit_codes\"/\"memory_usage_byte\": [1], &/' hyperfine.json"
    run --only flow --rounds 1
    holds report.md '| process |'
}

a_misspelt_key_of_tuned_lua_is_refused() {
    cp -R "$kept/scenario" .
    rm scenario/*.c
    sed -i 's/^  return {/& tapes = "tables",/' scenario/tuned.lua
    exits 2 "$flowbench" verify scenario --only lua54-tuned
    cat out err >said
    holds said 'tuned.lua: unknown key `tapes`'
}

stored_results_still_make_a_report() {
    exits 0 "$flowbench" report "$kept/results.json" --out .
    holds report.md 'In scenario, Flow is'
    holds report.html 'bell, as a graph and in Lua'
    lacks report.html 'shown as text'
    holds headline.svg 'against LuaJIT'
    exits 0 "$flowbench" compare "$kept/results.json" "$kept/results.json"
    holds out 'Contenders compared: 10.'
}

a_stored_baseline_still_compares() {
    sed 's/"instructions": */&9/' "$kept/baseline.json" >slower.json
    exits 1 "$flowbench" compare "$kept/baseline.json" slower.json --markdown found.md
    holds found.md '| luajit-tuned | instructions a frame |'
    printf '\357\273\277' | cat - "$kept/baseline.json" | sed 's/$/\r/' >saved.json
    exits 0 "$flowbench" compare "$kept/baseline.json" saved.json
    holds out 'Contenders compared: 10.'
}

wrong_calls_and_files_exit_with_2() {
    echo '{ "format": 2, "scenarios": [] }' >later.json
    head -c 300 "$kept/results.json" >cut.json
    exits 2 "$flowbench" report later.json
    holds err 'from a later flowbench'
    exits 2 "$flowbench" report cut.json
    holds err 'cut.json:'
    exits 2 "$flowbench" report "$kept/baseline.json" --out .
    exits 2 "$flowbench" compare "$kept/baseline.json" "$kept/results.json"
    exits 2 "$flowbench" compare "$kept/baseline.json"
    exits 2 "$flowbench" check --threshold 2,5
    holds err 'a percentage such as'
    exits 2 "$flowbench" check
    holds err 'there is no baseline results/baseline.json'
    absent report.md
}

check what_the_vms_disagree_on_is_caught_avoided_and_warned_of \
    more_traces_than_luajit_allows_by_default_are_not_flushed aborts_and_flushes_are_reported \
    the_collector_is_set_on_purpose_and_recorded rounds_are_interleaved_and_each_process_warms_up \
    both_forms_of_hyperfines_export_are_read a_misspelt_key_of_tuned_lua_is_refused \
    stored_results_still_make_a_report \
    a_stored_baseline_still_compares wrong_calls_and_files_exit_with_2
finish
