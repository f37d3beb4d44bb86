# The commands and flags of flowc and flowbench that flags.sh lacks, as cases for tests/shell/test_compatibility.sh.
flowc=$build/flowc
flowbench=$build/flowbench

flowc_checks_games_and_prints_what_it_made() {
    graph=$kept/camp/camp.flow
    exits 0 "$flowc" check "$kept/camp" --strict
    mkdir game
    echo '{ "flow": 1, "nodes": { "a": { "type": "tick", "out": "b" }, "b": { "type": "spawn", "prefab": "tent" } } }' >game/a.flow
    exits 0 "$flowc" check game --game "$kept/camp/flow-game.json"
    sed -i s/tent/hut/ game/a.flow
    exits 1 "$flowc" check game --game "$kept/camp/flow-game.json"
    exits 2 "$flowc" check game --game missing.json
    for command in build emit-c; do
        exits 0 "$flowc" $command "$graph" -o made --depfile "$command.d"
        holds "$command.d" rules.flow
    done
    for variant in plain watched traced; do
        exits 0 "$flowc" dump "$graph" --code $variant
        holds out hire
    done
    exits 0 "$flowc" annotations "$graph" -o types.lua
    holds types.lua graph.camp
}

flowbench_takes_plain_lua_and_profiles() {
    exits 0 "$flowbench" new mine --plain
    exits 0 "$flowbench" verify mine --size 2 --frames 2 --only lua54-plain,luajit-plain,luajit-nojit-plain
    exits 0 "$flowbench" run "$kept/plain" --only flow,flow-batched,lua54-plain --rounds 1 --verbose --out ran
    exits 0 "$flowbench" report "$kept/plain/results.json" --verbose --out again
    holds out lua54-plain
    exits 0 "$flowbench" profile "$kept/plain" --only flow --quick --size 2 --frames 2 --timeout 60 --trace trace.json
    holds out gust
    holds trace.json traceEvents
    exits 0 "$flowbench" profile --cost --help
    exits 2 "$flowbench" profile --no-such-flag --help
}

flowbench_allows_intended_changes() {
    baseline=$kept/plain/baseline.json
    jq '.scenarios[0].contenders[].checksum = "1"' "$baseline" >changed.json
    exits 1 "$flowbench" compare "$baseline" changed.json
    exits 0 "$flowbench" compare "$baseline" changed.json --allow-changed
    jq 'del(.scenarios[0].contenders[0])' "$baseline" >missing.json
    exits 1 "$flowbench" compare "$baseline" missing.json
    exits 0 "$flowbench" compare "$baseline" missing.json --allow-missing
    jq '.scenarios[0].contenders[0] |= (.instructions *= 2 | .work.operations[] *= 2)' "$baseline" >slower.json
    exits 1 "$flowbench" compare "$baseline" slower.json
    holds out kite/rise
    exits 0 "$flowbench" check --allow-changed --allow-missing --help
}

check flowc_checks_games_and_prints_what_it_made flowbench_takes_plain_lua_and_profiles flowbench_allows_intended_changes
