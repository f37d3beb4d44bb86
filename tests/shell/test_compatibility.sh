#!/bin/sh
# Programs keep working, and stored files keep opening: see tests/compatibility/.
. tests/shell/checks.sh
kept=$root/tests/compatibility

whole_api() { LD_LIBRARY_PATH=$build "$scratch/whole_api" "$1"; }

the_c_program_works() {
    ${CC:-cc} -std=c11 -I"$root/flow/include" "$kept/whole_api.c" -L"$build" -lflow -o "$scratch/whole_api"
    exits 0 whole_api "$kept/graph/chest.flow"
    holds out ok
}

the_program_with_transient_names_works() {
    ${CC:-cc} -std=c11 -I"$root/flow/include" "$kept/names.c" -L"$build" -lflow -o "$scratch/names"
    exits 0 env LD_LIBRARY_PATH="$build" "$scratch/names"
}

the_program_with_tickets_and_profiles_works() {
    ${CC:-cc} -std=c11 -I"$root/flow/include" "$kept/hosting.c" -L"$build" -lflow -o hosting
    exits 0 env LD_LIBRARY_PATH="$build" ./hosting
}

the_program_that_links_a_scene_works() {
    ${CC:-cc} -std=c11 -I"$root/flow/include" "$kept/linking.c" -L"$build" -lflow -o linking
    exits 0 env LD_LIBRARY_PATH="$build" ./linking
    LD_LIBRARY_PATH=$build ./linking write >scene.c
    ${CC:-cc} -std=c11 -DSHIPPED -I"$root/flow/include" "$kept/linking.c" scene.c -L"$build" -lflow -lm -o shipped
    exits 0 env LD_LIBRARY_PATH="$build" ./shipped
}

the_program_that_checks_its_c_works() {
    ${CC:-cc} -std=c11 -I"$root/flow/include" "$kept/checking.c" -L"$build" -lflow -o checking
    exits 0 env LD_LIBRARY_PATH="$build" ./checking
}

the_program_that_describes_and_debugs_works() {
    ${CC:-cc} -std=c11 -I"$root/flow/include" "$kept/editing.c" -L"$build" -lflow -o editing
    exits 0 env LD_LIBRARY_PATH="$build" ./editing
}

the_program_with_lists_and_text_works() {
    ${CC:-cc} -std=c11 -I"$root/flow/include" "$kept/lists.c" -L"$build" -lflow -o lists
    exits 0 env LD_LIBRARY_PATH="$build" ./lists
}

the_program_like_a_binding_works() {
    ${CC:-cc} -std=c11 -I"$root/flow/include" "$kept/binding.c" -L"$build" -lflow -o binding
    exits 0 env LD_LIBRARY_PATH="$build" ./binding
    ${CC:-cc} -std=c11 -I"$root/flow/include" "$kept/pauses.c" -L"$build" -lflow -o pauses
    exits 0 env LD_LIBRARY_PATH="$build" ./pauses
}

every_exported_function_is_used() {
    for program in "$kept"/*.c; do ${CC:-cc} -c -I"$root/flow/include" "$program"; done
    nm -u ./*.o | awk '{ print $2 }' | sort -u >used
    nm -D --defined-only "$build/libflow.so" | awk '{ print $3 }' | sort >exported
    holds exported flow_update
    if comm -13 used exported | grep .; then fail "no program in tests/compatibility uses these"; fi
}

the_archives_define_only_reserved_names() {
    nm -g --defined-only "$build/libflow.a" "$build"/lua*/libflow_lua.a | awk 'NF == 3 { print $3 }' >defined
    holds defined luaopen_flow
    if grep -v -e '^flow_' -e '^luaopen_flow$' -e '^__' defined; then fail "these could collide with a game's"; fi
}

the_stored_blob_opens_away_from_its_sources() {
    cp "$kept/chest.flowb" .
    exits 0 whole_api chest.flowb
}

the_program_that_embeds_lua_works() {
    for vm in lua5.4 luajit; do
        ${CC:-cc} -std=c11 -I"$root/flow/include" -I"$root/lua_bindings/include" "$kept/embedding/host.c" \
            "$build/$vm/libflow_lua.a" "$build/libflow.a" $(pkg-config --cflags --libs $vm) -lm -ldl -pthread -o host
        exits 0 ./host
        holds out ok
    done
    grep -o 'flow_lua_[a-z_]*(' "$root/lua_bindings/include/flow_lua.h" >declared
    holds declared flow_lua_run
    while read -r call; do cat "$kept"/embedding/*.c | grep -qF "$call" || fail "nothing uses $call)"; done <declared
}

# play FOLDER SCRIPT [ARGUMENT...]
play() { (cd "$kept/$1" && shift && LUA_CPATH="$build/lua5.4/?.so" lua5.4 "$@"); }

gates_carry_on_from_the_stored_save() { exits 0 play save gates.lua; }

on_both_vms() {
    for vm in lua5.4 luajit; do exits 0 env -C "$kept/$1" LUA_CPATH="$build/$vm/?.so" $vm "$2"; done
}

the_camp_carries_on_from_its_stored_save_and_blob() { on_both_vms camp camp.lua; }
the_program_with_scripts_works() { on_both_vms . scripts.lua; }

every_lua_function_is_used() {
    sed -n 's/^function [A-Za-z]*\([.:][a-z_0-9]*\)(.*/\1/p' "$root"/lua_bindings/definitions/*.lua | sort -u >declared
    holds declared :update
    while read -r name; do
        grep -qE "[${name%%[a-z]*}]${name#?}\>" "$kept"/*.lua || fail "no program in tests/compatibility uses $name"
    done <declared
}

every_node_keeps_its_pins_and_meaning() {
    for executor in stepped batched default native; do
        exits 0 play nodes play.lua $executor
        diff "$kept/nodes/every_node.log" out
    done
    exits 0 play nodes play.lua batched every_node.flowb
    diff "$kept/nodes/every_node.log" out
    exits 0 play nodes play.lua batched snap.flow
    holds out 'snap value=7.25'
    exits 0 play nodes play.lua batched tables.flow
    holds out 'gun cost=80 size=large'
    exits 0 play nodes play.lua batched lists.flow
    holds out '007.0 [14, 4] has=false pair=[4, 3] size=2 where=2'
    exits 0 play nodes play.lua batched rotations.flow
    holds out '0.383 2.000 0.785 (0, 3, 4)'
    holds out '[3.000, 2.000, 0.785, 1.175, 1.543, 0.762, 1.444, 1.317, 0.549]'
    exits 0 play nodes play.lua batched time.flow
    holds out 'rang key=1 state=inner'
    holds out 'left remaining=0 scale=2'
    "$build/flowc" nodes | sed -n 's/^### `\([a-z_0-9]*\)`.*/\1/p; s/^| `\([a-z_0-9]*\)(.*/\1/p' >types
    holds types wait_all
    cat "$kept"/nodes/*.flow >graphs
    while read -r type; do grep -qF "\"type\": \"$type\"" graphs || fail "no graph has a $type"; done <types
}

the_scenario_agrees_in_every_form() {
    exits 0 "$build/flowbench" verify "$kept/scenario"
}

check the_c_program_works the_program_with_transient_names_works every_exported_function_is_used \
    the_program_with_tickets_and_profiles_works the_program_that_links_a_scene_works \
    the_stored_blob_opens_away_from_its_sources the_program_with_lists_and_text_works \
    the_program_that_checks_its_c_works the_program_that_describes_and_debugs_works \
    the_archives_define_only_reserved_names the_program_that_embeds_lua_works gates_carry_on_from_the_stored_save \
    the_program_like_a_binding_works every_node_keeps_its_pins_and_meaning the_scenario_agrees_in_every_form \
    the_camp_carries_on_from_its_stored_save_and_blob the_program_with_scripts_works every_lua_function_is_used
. "$kept/flags.sh"
. "$kept/more_flags.sh"
finish
