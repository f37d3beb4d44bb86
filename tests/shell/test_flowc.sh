#!/bin/sh
# flowc's command line, exit codes and output files.
. tests/shell/checks.sh
flowc=$build/flowc
good=$root/scripts/examples/embedded/turret.flow
faulty() { sed 's/"seconds": 2/"seconds": true/' "$good" >"$1"; }

help_and_version() {
    exits 0 "$flowc" --version
    holds out "$(sed -n 's/.*define FLOW_VERSION "\(.*\)"/\1/p' "$root/flow/include/flow/base.h")"
    exits 0 "$flowc" --help
    for command in check build emit-c draw explain nodes; do holds out "$command"; done
    exits 0 "$flowc" build --help
    holds out --strip
}

a_wrong_call_exits_with_2() {
    for call in '' frobnicate --frobnicate check build 'check --frobnicate a.flow' 'build a.flow -o' \
        'build a.flow b.flow -o x' 'check missing.flow' 'check . --game missing.json' 'explain .'; do
        cp "$good" a.flow
        cp "$good" b.flow
        # shellcheck disable=SC2086
        exits 2 "$flowc" $call
        [ -s err ] && [ ! -s out ] || fail "flowc $call should explain itself on stderr alone"
    done
}

check_is_silent_on_a_good_graph_and_reads_every_file() {
    exits 0 "$flowc" check "$good"
    [ ! -s err ]
    faulty a.flow
    faulty b.flow
    exits 1 "$flowc" check a.flow "$good" b.flow
    holds err 'a.flow:14: node "reload": input "seconds" needs a number'
    holds err 'b.flow:14:'
}

options_are_read_in_the_gnu_style() {
    cp "$good" ./-a.flow
    exits 0 "$flowc" build ./-a.flow -o wanted.flowb --strip
    for call in '--strip -o1.flowb build -- -a.flow' 'build --out=1.flowb ./-a.flow --strip' \
        'build --strip --outp 1.flowb ./-a.flow'; do
        # shellcheck disable=SC2086
        exits 0 "$flowc" $call
        cmp 1.flowb wanted.flowb
        rm 1.flowb
    done
    exits 2 "$flowc" check --stri ./-a.flow
    holds err '--stri is ambiguous'
    exits 2 "$flowc" check --strict=no ./-a.flow
    holds err '--strict takes no value'
    exits 2 "$flowc" check -W ./-a.flow
    holds err '-W is unknown'
}

a_depfile_has_make_rebuild_when_a_used_file_changes() {
    echo '{ "flow": 1, "use": "my $parts #1.flow", "nodes": {} }' >a.flow
    echo '{ "flow": 1 }' >'my $parts #1.flow'
    touch -t 200101010000 ./*.flow
    exits 0 "$flowc" build --strip a.flow -o a.flowb --depfile a.d
    touch -t 200201010000 a.flowb
    printf 'a.flowb:\n\tfalse\n' >>a.d
    exits 0 fresh_make -q -f a.d
    touch my*.flow
    exits 1 fresh_make -q -f a.d
    exits 2 "$flowc" build a.flow -o a.flowb --depfile a.flow
    exits 2 "$flowc" emit-c a.flow --depfile a.d
}

a_warning_is_not_a_failure() {
    echo '{ "flow": 1, "nodes": { "lonely": { "type": "once" } } }' >a.flow
    exits 0 "$flowc" check a.flow
    holds err 'warning'
    holds err lonely
}

a_blob_stands_for_its_source() {
    exits 0 "$flowc" build "$good" -o a.flowb
    exits 0 "$flowc" check a.flowb
    exits 0 "$flowc" build --strip "$good" -o stripped.flowb
    lacks stripped.flowb 'A turret fires'
    exits 0 "$flowc" build --strip a.flowb -o again.flowb
    cmp stripped.flowb again.flowb
    head -c 200 a.flowb >cut.flowb
    exits 1 "$flowc" check cut.flowb
    holds err cut.flowb
}

a_blob_does_not_depend_on_where_it_was_built() {
    cp -R "$root/tests/compatibility/graph" here
    "$flowc" build here/chest.flow -o a.flowb
    "$flowc" build "$root/tests/compatibility/graph/chest.flow" -o b.flowb
    cmp a.flowb b.flowb
}

a_faulty_graph_leaves_the_old_output() {
    faulty a.flow
    echo old >kept
    for command in build emit-c draw; do
        exits 1 "$flowc" $command a.flow -o kept
        exits 1 "$flowc" $command a.flow -o new
    done
    [ "$(cat kept)" = old ]
    absent new
}

# A limit on the size of files stands for a full disk.
with_little_room() (
    trap '' XFSZ
    ulimit -f 1
    "$@"
)

a_full_disk_leaves_the_old_output_and_nothing_else() {
    mkdir folder
    echo old >folder/kept
    for command in build emit-c draw; do
        exits 2 with_little_room "$flowc" $command "$good" -o folder/kept
        [ "$(cat folder/kept)" = old ]
        [ "$(ls -A folder)" = kept ]
    done
    exits 2 "$flowc" build "$good" -o missing/a.flowb
    holds err missing/a.flowb
    exits 2 sh -c '"$0" nodes >/dev/full' "$flowc"
}

ctrl_c_leaves_the_old_output_and_nothing_else() {
    mkdir bin folder
    echo old >folder/kept.svg
    printf '#!/bin/sh\necho half\nkill -INT $PPID $$\n' >bin/dot
    chmod +x bin/dot
    if env --default-signal=INT PATH="$PWD/bin:$PATH" "$flowc" draw "$good" -o folder/kept.svg; then fail "it went on"; fi
    [ "$(cat folder/kept.svg)" = old ]
    [ "$(ls -A folder)" = kept.svg ]
}

hostile_names_stay_text_in_c_and_pictures() {
    hostile=$root/tests/graphs/hostile_names.flow
    exits 0 "$flowc" emit-c "$hostile" -o a.c
    ${CC:-cc} -std=c11 -Wall -Wextra -Werror -fsyntax-only a.c
    exits 0 "$flowc" draw "$hostile" -o a.svg
    [ ! -s err ]
    holds a.svg '&lt;/script&gt;'
    holds a.svg 扉
    for markup in '</script>' '<b>' '<i>'; do lacks a.svg "$markup"; done
    absent hacked
}

the_source_is_never_overwritten() {
    cp "$good" a.flow
    exits 2 "$flowc" build a.flow -o ./a.flow
    cmp "$good" a.flow
}

output_goes_through_a_link_or_into_a_pipe() {
    "$flowc" build "$good" -o a.flowb
    mkfifo pipe
    timeout 10 cat pipe >piped &
    exits 0 "$flowc" build "$good" -o pipe
    wait
    cmp a.flowb piped
    echo old >real
    ln -s real link
    exits 0 "$flowc" build "$good" -o link
    cmp a.flowb real
}

paths_with_spaces_quotes_and_dashes() {
    odd="it's \"a\" \$(touch hacked) größe"
    mkdir "$odd"
    cp "$root"/tests/compatibility/graph/* "$odd"
    for job in build.flowb emit-c.c draw.svg; do
        exits 0 "$flowc" "${job%.*}" "$odd/chest.flow" -o "$odd/$odd.$job"
        [ -s "$odd/$odd.$job" ]
    done
    absent hacked
    cp "$good" ./-a.flow
    exits 0 "$flowc" check -- -a.flow
}

draw_refuses_formats_that_it_does_not_write() {
    exits 2 "$flowc" draw "$good" -o a.png
    holds err '.svg or .dot'
    absent a.png
    exits 0 "$flowc" draw "$good" -o ./plain
    holds plain '<svg'
}

draw_says_when_graphviz_is_missing() {
    exits 2 env PATH=/nowhere "$flowc" draw "$good" -o a.svg
    holds err raphviz
    absent a.svg
}

annotations_give_a_class_for_each_graph() {
    cat >odd.flow <<'GRAPH'
{ "flow": 1, "properties": { "target": { "type": "entity" }, "team": { "type": "name", "own": false } },
  "events": { "hit": [{ "name": "at", "type": "vec3" }] },
  "functions": { "aim": { "outputs": [{ "name": "n", "type": "int" }] } } }
GRAPH
    exits 0 "$flowc" annotations "$good" odd.flow -o types.lua
    holds types.lua '---@class graph.turret : flow.ObjectMethods'
    holds types.lua '---@field target flow.Object?'
    holds types.lua '---@field wait_for fun(self: any, name: "hit"): flow.Vec3'
    holds types.lua '---@field call fun(self: any, name: "aim"): integer'
    exits 1 grep team types.lua
    echo '{ "flow": 1, "enums": { "kind": ["grunt", "a\"b"] }, "properties": { "kind": { "type": "kind" } },
        "events": { "hit": [{ "name": "harm", "type": "int", "default": 1 }] } }' >foe.flow
    exits 0 "$flowc" annotations foe.flow -o foe.lua
    holds foe.lua 'name: "hit", harm?: integer)'
    holds foe.lua '---@field kind "grunt"|"a\034b"'
    echo '{' >bad.flow
    exits 1 "$flowc" annotations odd.flow bad.flow -o none.lua
    absent none.lua
}

explain_says_which_executor_runs() {
    echo '{"flow": 1, "nodes": {}}' >empty.flow
    exits 0 env FLOW_PORTABLE=1 "$flowc" explain empty.flow
    holds out 'executor: interpreted (batched), because FLOW_PORTABLE is set'
    exits 0 env FLOW_PORTABLE=0 "$flowc" explain empty.flow
    if grep -qw avx2 /proc/cpuinfo; then holds out 'executor: machine code'; else holds out 'the processor'; fi
}

a_search_is_made_again_only_after_a_change() {
    cat >shot.flow <<'END'
{ "flow": 1, "properties": { "position": { "type": "vec3" } }, "nodes": {
    "tick":   { "type": "tick", "out": "struck" },
    "drone":  { "type": "nearest", "prefab": "drone", "radius": 1 },
    "struck": { "type": "branch", "condition": { "expr": "drone.count > 0" }, "yes": ["hurt"] },
    "hurt":   { "type": "destroy", "entity": { "from": "drone.entity" } } } }
END
    exits 0 "$flowc" explain shot.flow
    [ "$(grep -c 'loop "drone"' out)" = 1 ] || fail "it searches twice"
    sed -i 's/\["hurt"\]/["hurt", "hurt"]/' shot.flow
    exits 0 "$flowc" explain shot.flow
    holds out 'loop "drone": over'
    holds out 'loop "drone", in another place: over'
}

check_advises_on_a_scan_in_a_tick() {
    cat >crowd.flow <<'END'
{ "flow": 1, "properties": { "position": { "type": "vec3" }, "n": { "type": "int" } }, "functions": { "poke": {} },
  "nodes": {
    "tick":   { "type": "tick", "out": ["note", "guarded", "pushy"] },
    "born":   { "type": "on", "event": "spawned", "out": "rarely" },
    "rarely": { "type": "for_each", "prefab": "unit", "body": "poke" },
    "note":   { "type": "set", "property": "n", "value": { "expr": "all.value + near.value + either.value" } },
    "all":    { "type": "count", "behaviour": "crowd" },
    "near":   { "type": "count", "prefab": "unit", "radius": 3 },
    "either": { "type": "count", "prefab": "unit", "where": { "expr": "either.each.n > 0 or either.each.position.x < 3" } },
    "guarded": { "type": "for_each", "prefab": "unit", "where": { "expr": "distance(guarded.each.position, self.position) < 3" }, "body": "poke" },
    "pushy":  { "type": "for_each", "prefab": "unit", "body": "close" },
    "close":  { "type": "branch", "condition": { "expr": "length(pushy.each.position - vec3(1, 2, 3)) < 3" }, "yes": "poke" },
    "poke":   { "type": "call", "name": "poke" } } }
END
    exits 0 "$flowc" check --strict crowd.flow
    holds err 'crowd.flow:7: warning: node "all": in a tick, it scans every entity of behaviour "crowd"; to use the index, give it a "radius"'
    holds err 'node "either": in a tick, it scans every entity of prefab "unit"; its test of "position" cannot use the index, which needs'
    holds err 'node "pushy": in a tick, it scans every entity of prefab "unit"; its test of "position" cannot use the index, since the loop'
    [ "$(wc -l <err)" = 3 ] || fail "$(cat err)"
    exits 0 "$flowc" build crowd.flow -o crowd.flowb
    [ ! -s err ]
}

check help_and_version a_wrong_call_exits_with_2 check_is_silent_on_a_good_graph_and_reads_every_file \
    options_are_read_in_the_gnu_style \
    a_depfile_has_make_rebuild_when_a_used_file_changes a_warning_is_not_a_failure a_blob_stands_for_its_source a_blob_does_not_depend_on_where_it_was_built \
    a_faulty_graph_leaves_the_old_output a_full_disk_leaves_the_old_output_and_nothing_else \
    ctrl_c_leaves_the_old_output_and_nothing_else the_source_is_never_overwritten \
    output_goes_through_a_link_or_into_a_pipe paths_with_spaces_quotes_and_dashes \
    draw_refuses_formats_that_it_does_not_write draw_says_when_graphviz_is_missing \
    hostile_names_stay_text_in_c_and_pictures annotations_give_a_class_for_each_graph explain_says_which_executor_runs \
    a_search_is_made_again_only_after_a_change \
    check_advises_on_a_scan_in_a_tick
finish
