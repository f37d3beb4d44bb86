# Every command, flag and exit code of flowc and flowbench, as cases for tests/shell/test_compatibility.sh.
flowc=$build/flowc
flowbench=$build/flowbench

flowc_keeps_its_flags() {
    graph=$kept/graph/chest.flow
    for flag in -h --help -V --version; do
        exits 0 "$flowc" $flag
        holds out flowc
    done
    exits 0 "$flowc" check "$graph" "$kept/chest.flowb" --strict
    exits 0 "$flowc" build "$graph" -o whole.flowb --strict
    exits 0 "$flowc" build "$graph" --output stripped.flowb --strip
    [ "$(wc -c <stripped.flowb)" -lt "$(wc -c <whole.flowb)" ]
    exits 0 "$flowc" emit-c "$graph" -o - --strict
    holds out flow_native_chest
    exits 0 "$flowc" emit-c "$graph" -o chest.c --symbol my_chest
    holds chest.c my_chest
    exits 0 "$flowc" draw "$graph" -o chest.dot --strict
    holds chest.dot digraph
    exits 0 "$flowc" draw "$graph" -o chest.svg
    holds chest.svg '<svg'
    exits 0 "$flowc" explain "$graph" -o chest.txt --strict
    holds chest.txt chest
    exits 0 "$flowc" nodes -o nodes.md
    holds nodes.md wait_all
    exits 0 "$flowc" schema -o schema.json
    holds schema.json '"$schema"'
}

flowc_keeps_its_exit_codes() {
    echo '{ "flow": 1, "nodes": { "idle": { "type": "log" } } }' >warned.flow
    echo '{ "flow": 1, "nodes": { "odd": { "type": "no such type" } } }' >faulty.flow
    exits 0 "$flowc" check warned.flow
    exits 1 "$flowc" check warned.flow --strict
    exits 1 "$flowc" check faulty.flow
    exits 2 "$flowc" check missing.flow
    exits 2 "$flowc" build warned.flow -o missing/out.flowb
    exits 2 "$flowc" check warned.flow --no-such-flag
    exits 2 "$flowc" no-such-command
    exits 2 "$flowc"
}

flowbench_keeps_its_flags() {
    for flag in -h --help --version; do
        exits 0 "$flowbench" $flag
        holds out flowbench
    done
    for command in run verify new list report baseline check compare; do
        exits 0 "$flowbench" $command --help
        exits 0 "$flowbench" $command -h
        exits 2 "$flowbench" $command --no-such-flag
    done
    exits 0 "$flowbench" list
    holds out luajit-nojit
    exits 0 "$flowbench" new mine
    exits 0 "$flowbench" verify mine --quick --size 2,3 --frames 2 --only flow,lua54 --timeout 60
    exits 0 "$flowbench" run mine --quick --size 2 --frames 2 --only flow --timeout 60 --rounds 1 --no-claims --out ran
    exits 0 "$flowbench" report ran/results.json --out again
    for file in ran/report.md ran/report.html again/report.md; do [ -s $file ]; done
    exits 0 "$flowbench" compare "$kept/baseline.json" "$kept/baseline.json" --threshold 2 --time-threshold 10 \
        --markdown found.md --benchmark-json costs.json
    for file in found.md costs.json; do [ -s $file ]; done
}

# These take minutes or valgrind to run. Flags are read in order, so --help is reached only if all are known.
flowbench_keeps_the_flags_of_its_slow_jobs() {
    recording='--baseline b.json --only flow --quick --full --size 2 --frames 2 --timeout 9 --benchmark-json c.json'
    exits 2 "$flowbench" check --no-such-flag --help
    exits 0 "$flowbench" run --claims --help
    exits 0 "$flowbench" baseline $recording --help
    exits 0 "$flowbench" check $recording --against main --fallback main --threshold 2 --time-threshold 10 \
        --rounds 0 --markdown found.md --help
}

flowbench_keeps_its_exit_codes() {
    mkdir mine
    cp "$kept/scenario/scenario.lua" "$kept"/scenario/bell.* mine
    sed -i 's/^  name = "bell",/& tick = function(scene, self) scene:destroy(self) end,/' mine/bell.lua
    exits 1 "$flowbench" verify mine --only flow,lua54
    exits 1 "$flowbench" run mine --only flow,lua54 --rounds 1 --out .
    sed 's/"instructions": */&9/' "$kept/baseline.json" >slower.json
    exits 1 "$flowbench" compare "$kept/baseline.json" slower.json
    exits 2 "$flowbench" compare "$kept/baseline.json" "$kept/results.json"
    exits 2 "$flowbench" check --baseline missing.json
    exits 2 "$flowbench" run missing
    exits 2 "$flowbench" new mine
    exits 2 "$flowbench" no-such-command
    exits 2 "$flowbench"
}

check flowc_keeps_its_flags flowc_keeps_its_exit_codes flowbench_keeps_its_flags \
    flowbench_keeps_the_flags_of_its_slow_jobs flowbench_keeps_its_exit_codes
