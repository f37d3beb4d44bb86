#!/bin/sh
# `flowbench baseline` and `check` under valgrind, as a game's repository would use them.
. tests/shell/checks.sh
flowbench=$build/flowbench

commit() {
    git add --all
    git -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -qm change
}
slow_down() { sed -i 's/tick = function(scene, self, dt)/& for _ = 1, 20 do end/' "$1"; }

# One recorded game, which each case copies.
game() {
    if [ ! -d "$scratch/game" ]; then
        mkdir "$scratch/game"
        cp -R "$root/bench/sensitivity/sway" "$scratch/game"
        (cd "$scratch/game" && git init -q && printf 'out\nerr\n' >.gitignore &&
            exits 0 "$flowbench" baseline sway --only flow,lua54 --size 20 && commit)
    fi
    cp -R "$scratch/game/." .
}

unchanged_code_passes() {
    game
    exits 0 "$flowbench" check sway --benchmark-json figures.json
    holds out 'Contenders compared: 2.'
    holds figures.json '"sway / lua54 / instructions"'
}

a_regression_exits_with_1_unless_the_threshold_allows_it() {
    game
    slow_down sway/sway.lua
    exits 1 "$flowbench" check sway --markdown found.md
    holds found.md '| lua54 | instructions a frame |'
    lacks found.md '| flow |'
    exits 0 "$flowbench" check sway --threshold 200 --only lua54
}

one_new_allocation_a_frame_is_a_regression() {
    game
    sed -i 's/gust = function(scene, self, force)/& local _ = {}/' sway/sway.lua
    exits 1 "$flowbench" check sway --only lua54
    holds out 'from zero'
}

an_edited_graph_is_changed_behaviour() {
    game
    sed -i 's|/ 4|/ 5|' sway/sway.flow
    exits 1 "$flowbench" check sway --only flow
    holds out 'Changed behaviour'
    lacks out Regressed
}

a_baseline_is_not_recorded_while_contenders_disagree() {
    game
    sed -i 's|/ 4|/ 5|' sway/sway.flow
    exits 1 "$flowbench" baseline sway --only flow,lua54 --size 20
    git diff --quiet -- results
}

a_baseline_is_recorded_within_the_tolerance_and_not_beyond_it() {
    cp -R "$root/tests/compatibility/plain" kites
    exits 0 "$flowbench" baseline kites --only flow,lua54-plain
    exits 0 "$flowbench" check kites
    sed -i 's/1e-12/1e-6/' kites/plain.lua
    exits 1 "$flowbench" baseline kites --only flow,lua54-plain
}

a_missing_scenario_is_reported() {
    game
    mv sway other
    exits 1 "$flowbench" check other
    holds out 'sway: is not in the new run'
}

another_compiler_is_not_comparable_and_falls_back_to_a_commit() {
    game
    sed -i 's/"compiler": *"/&another /' results/baseline.json
    exits 2 "$flowbench" check sway
    holds err 'is not comparable: compiler was "another'
    exits 0 "$flowbench" check sway --fallback HEAD --only flow --rounds 0
    holds out 'OK against HEAD'
}

another_dispatch_path_is_not_comparable() {
    game
    grep -q '"avx2"' results/baseline.json || sed -i 's/"portable"/"avx2"/' results/baseline.json
    exits 2 env FLOW_PORTABLE=1 "$flowbench" check sway
    holds err 'dispatch was "avx2" and is "portable"'
}

against_a_commit_takes_its_files_and_leaves_the_work_tree() {
    game
    mkdir "it's here" shared
    mv sway "it's here/a [b]*"
    mv "it's here/a [b]*/sway.lua" shared
    ln -s ../../shared/sway.lua "it's here/a [b]*"
    commit
    slow_down shared/sway.lua
    git status --porcelain >"$scratch/status"
    mkdir "$scratch/temporary"
    exits 1 env TMPDIR="$scratch/temporary" "$flowbench" check "it's here/a [b]*" --against HEAD \
        --only lua54 --size 20 --benchmark-json "$scratch/figures.json"
    holds out 'instructions a frame'
    holds "$scratch/figures.json" 'ns/frame'
    git status --porcelain | cmp - "$scratch/status"
    rmdir "$scratch/temporary"
}

a_wrong_commit_or_repository_is_explained() {
    game
    exits 2 "$flowbench" check sway --against nowhere
    holds err 'has no commit "nowhere"'
    exits 2 "$flowbench" check --against HEAD
    holds err "name the scenarios' folders"
}

# against STATUS ARGUMENT...: counts a graph on both sides.
against() {
    wanted=$1
    shift
    exits "$wanted" "$flowbench" check "$@" --against HEAD --only flow --size 20 --frames 5 --rounds 0
}
slow_graph() { sed -i 's/sin(self.phase) +/sin(self.phase) + 0 * exp(sin(self.phase * 5)) +/' "$1"; }

counts_repeat_exactly_wherever_they_are_taken() {
    game
    mkdir -p far/from/the/first/place
    cp -R sway far/from/the/first/place
    set -- --only lua54,luajit,flow@luajit --size 20
    exits 0 "$flowbench" baseline sway "$@" --baseline one.json
    echo --no-such-option >.valgrindrc
    exits 0 env HOME="$PWD" TMPDIR="$PWD/far" PADDING="$(seq 99)" VALGRIND_OPTS='--leak-check=full --dump-every-bb=99' \
        "$flowbench" baseline far/from/the/first/place/sway "$@" --baseline two.json
    cmp one.json two.json
    jq -e '.scenarios[0].contenders[0] | .name == "lua54" and .lowest == null' one.json
}

a_baseline_from_random_seeds_keeps_its_wider_threshold() {
    game
    sed -i '/"repeatable"/d' results/baseline.json
    exits 0 "$flowbench" check sway --only flow
    holds out 'Thresholds: 2% for counts'
}

a_renamed_or_deleted_scenario_is_missing_against_a_commit() {
    game
    mkdir perf
    for name in a b c; do cp -R sway perf/$name; done
    commit
    against 0 perf/a
    mv perf/b perf/renamed
    rm -r perf/c
    against 1 perf/*/
    holds out 'b: is not in the new run'
    holds out 'c: is not in the new run'
    against 1 perf/*/ --allow-changed
    against 0 perf/*/ --allow-missing
}

a_moved_scenario_is_compared_with_its_earlier_self() {
    game
    mkdir elsewhere
    mv sway elsewhere
    slow_graph elsewhere/sway/sway.flow
    against 1 elsewhere/sway
    holds out Regressed
}

allowing_a_change_still_compares_costs() {
    game
    sed -i 's|/ 4|/ 8|' sway/sway.flow
    against 1 sway
    against 0 sway --allow-changed
    holds out 'Changed behaviour, which is allowed'
    slow_graph sway/sway.flow
    against 1 sway --allow-changed
    holds out 'FAILED against HEAD: performance regressed.'
}

both_sides_find_whatever_files_a_scenario_uses() {
    mkdir library repository outside
    cp "$root/bench/sensitivity/sway/sway.flow" library
    (cd library && git init -q && commit)
    echo 1 >outside/near.txt
    cd repository
    git init -q
    git -c protocol.file.allow=always submodule add -q ../library shared
    mkdir -p perf/sway data built
    printf 'out\nerr\nbuilt\n' >.gitignore
    echo 2 >data/small.csv
    seq 99999 >data/large.csv
    echo 3 >built/ignored.bin
    ln -s ../../data perf/sway/linked
    ln -s "$PWD/shared/sway.flow" perf/sway/sway.flow
    {
        echo 'for path in ("linked/small.csv ../../data/large.csv ../../built/ignored.bin ../../../outside/near.txt"):gmatch "%S+" do'
        echo '  assert(assert(io.open(path)):read "*n")'
        echo 'end'
        cat "$root/bench/sensitivity/sway/scenario.lua"
    } >perf/sway/scenario.lua
    commit
    against 0 perf/sway
    holds out 'nothing regressed, unless in a file that the commit lacks.'
    holds out 'sway: built/ignored.bin'
    holds out 'outside/near.txt'
    lacks out .csv
    lacks out .flow
    slow_graph shared/sway.flow
    (cd shared && commit)
    against 1 perf/sway
    holds out Regressed
    [ -f built/ignored.bin ] && [ -f ../outside/near.txt ]
}

the_work_tree_is_not_compared_with_itself() {
    game
    echo 'return 1' >rules.lua
    sed -i "1i package.path = '$PWD/?.lua;' .. package.path; require 'rules'" sway/scenario.lua
    commit
    against 0 sway
    holds out 'nothing regressed.'
    echo 'return 2' >rules.lua
    against 2 sway
    holds out "the earlier side read the work tree's rules.lua"
}

a_hook_compares_as_a_shell_does() {
    game
    git worktree add -q second
    printf '#!/bin/sh\nexec "%s" check sway --against HEAD --only flow --size 20 --rounds 0\n' \
        "$flowbench" >.git/hooks/pre-commit
    chmod +x .git/hooks/pre-commit
    cd second
    git config core.hooksPath "$PWD/../.git/hooks"
    echo notes >notes
    exits 0 commit
    holds err 'Contenders compared: 1.'
    slow_graph sway/sway.flow
    exits 1 commit
    holds err Regressed
}

a_named_contender_is_never_skipped() {
    game
    cp -R sway other
    mv other/sway.flow other/swya.flow
    set -- sway other --only flow,lua54 --size 5 --frames 2
    exits 2 "$flowbench" verify "$@"
    holds out 'other: flow cannot run'
    exits 2 "$flowbench" baseline "$@"
    commit
    exits 1 "$flowbench" check "$@" --against HEAD --rounds 0
    holds out 'other, flow: --only names it'
}

a_run_that_measures_nothing_leaves_the_old_results() {
    game
    set -- run sway --only lua54 --size 5 --rounds 1 --out kept
    exits 0 "$flowbench" "$@"
    cp -R kept before
    sed -i 's/tick = function(scene, self, dt)/& error "broken"/' sway/sway.lua
    exits 2 "$flowbench" "$@"
    holds err 'nothing was measured'
    diff -r before kept
}

a_full_temporary_folder_is_called_that() {
    game
    for command in 'check sway' 'verify sway --frames 9000'; do
        exits 2 sh -c "ulimit -f 16; exec \"\$0\" $command" "$flowbench"
        cat out err | grep -q 'the temporary folder .* is full'
    done
}

a_failed_check_names_the_node_or_function_that_grew() {
    game
    slow_graph sway/sway.flow
    slow_down sway/sway.lua
    sed -i '1i -- Every function moves down a line.' sway/sway.lua
    exits 1 "$flowbench" check sway --markdown found.md
    holds found.md '| flow | sway/lean | operations |'
    holds found.md '| lua54 | tick in sway.lua, line 9 | Lua instructions |'
    lacks found.md 'gust'
}

the_node_that_grew_is_named_for_native_code_too() {
    game
    exits 0 "$flowbench" baseline sway --only flow-native --size 20 --frames 5
    slow_graph sway/sway.flow
    exits 1 "$flowbench" check sway --markdown found.md
    holds found.md '| flow-native | sway/lean | operations |'
}

a_search_that_lost_its_radius_is_named() {
    mkdir towers
    cat >towers/scenario.lua <<'END'
return {
  behaviours = { "tower" }, frames = 4, quick = { size = 300 },
  setup = function(scene, behaviours, size)
    scene:prefab("tower", { behaviours = { behaviours.tower } })
    for i = 1, size do scene:spawn("tower", { position = { i, 0, 0 } }) end
  end,
}
END
    cat >towers/tower.flow <<'END'
{ "flow": 1, "properties": { "position": { "type": "vec3" }, "seen": { "type": "int" } },
  "nodes": {
    "tick": { "type": "tick", "out": "note" },
    "near": { "type": "count", "behaviour": "tower", "radius": 2.5 },
    "note": { "type": "set", "property": "seen", "value": { "from": "near.count" } } } }
END
    git init -q && commit
    sed -i 's/"radius": 2.5/"where": { "expr": "floor(abs(near.each.position.x - self.position.x)) < 3" }/' towers/tower.flow
    exits 1 "$flowbench" check towers --against HEAD --only flow --rounds 0 --markdown found.md
    grep '| flow | tower/near | members looped over | 0 | 90,000 |' found.md
    exits 0 "$flowbench" profile towers --size 20 --frames 5 --cost
    grep 'towers, flow: .* with the time profile on: [-+][0-9]' out
    exits 0 "$flowbench" profile towers --quick --trace trace.json
    grep 'near (tower) *loop .* 300  *90,000' out
    jq -e '[.traceEvents[] | select(.name == "tower/near (tower)" and .dur > 0)] | length > 0' trace.json
}

plain_lua_alone_is_guarded_and_profiled() {
    exits 0 "$flowbench" new --plain sparks
    exits 0 "$flowbench" baseline sparks --size 50 --frames 50
    exits 0 "$flowbench" check sparks
    holds out 'Contenders compared: 3.'
    git init -q && commit
    sed -i 's/spark.height = spark.height + spark.speed \* dt/& + 0 * math.sin(spark.speed)/' sparks/plain.lua
    exits 1 "$flowbench" check sparks
    grep -c 'plain  *game.update in plain.lua' out | grep -x 3
    exits 1 "$flowbench" check sparks --against HEAD --size 50 --frames 50 --rounds 0 --only lua54-plain
    holds out 'game.update in plain.lua'
    exits 0 "$flowbench" profile sparks --frames 50
    holds out 'game.update in plain.lua'
}

an_idle_trap_takes_at_most_96_bytes() {
    exits 0 "$build/bench-library" traps "$root/bench/library/trap.flow"
    awk '$(NF - 1) > 96 { exit 1 } END { if (NR != 2) exit 1 }' out || fail "$(cat out)"
}

check unchanged_code_passes a_regression_exits_with_1_unless_the_threshold_allows_it \
    one_new_allocation_a_frame_is_a_regression an_edited_graph_is_changed_behaviour \
    a_baseline_is_not_recorded_while_contenders_disagree a_missing_scenario_is_reported \
    a_baseline_is_recorded_within_the_tolerance_and_not_beyond_it \
    another_compiler_is_not_comparable_and_falls_back_to_a_commit \
    another_dispatch_path_is_not_comparable against_a_commit_takes_its_files_and_leaves_the_work_tree \
    a_wrong_commit_or_repository_is_explained an_idle_trap_takes_at_most_96_bytes \
    counts_repeat_exactly_wherever_they_are_taken a_baseline_from_random_seeds_keeps_its_wider_threshold \
    a_renamed_or_deleted_scenario_is_missing_against_a_commit a_moved_scenario_is_compared_with_its_earlier_self \
    allowing_a_change_still_compares_costs both_sides_find_whatever_files_a_scenario_uses \
    a_hook_compares_as_a_shell_does a_named_contender_is_never_skipped \
    a_run_that_measures_nothing_leaves_the_old_results a_full_temporary_folder_is_called_that \
    a_failed_check_names_the_node_or_function_that_grew a_search_that_lost_its_radius_is_named \
    the_node_that_grew_is_named_for_native_code_too \
    plain_lua_alone_is_guarded_and_profiled the_work_tree_is_not_compared_with_itself
finish
