#!/bin/sh
# A CMake project outside the checkout takes Flow from a git URL, and then from where that installed it.
. tests/shell/checks.sh
unset FLOW_CACHE LUA_CPATH LUA_PATH MAKEFLAGS MAKELEVEL MFLAGS
prefix="$scratch/my prefix"

plays() {
    exits 0 "$1"
    holds out '3.5 s: shot at 15 m'
}

# The project asks for fast arithmetic, which neither libflow nor generated C may get.
a_game_fetches_flow_from_git() {
    cp -R "$root/scripts/examples/embedded" game
    cmake -S game -B out-of-source -D FLOW_REPOSITORY="file://$root" -D FLOW_TAG="$(git -C "$root" rev-parse HEAD)" \
        -D CMAKE_C_FLAGS=-ffast-math -D FLOW_INSTALL=ON -D FLOW_TESTS=OFF
    cmake --build out-of-source --parallel 2
    plays out-of-source/game
    cmake --install out-of-source --prefix "$prefix"
}

the_installed_flowc_writes_the_c_that_makes_does() {
    "$build/flowc" emit-c "$root/scripts/examples/boss.flow" -o wanted.c
    "$prefix/bin/flowc" emit-c "$root/scripts/examples/boss.flow" | cmp - wanted.c
}

a_game_finds_the_installed_package() {
    cp -R "$root/scripts/examples/embedded" game
    cp "$root/tests/editor/game.c" game/attaching.c
    cp -R "$root/tests/compatibility/embedding" game
    cat >>game/CMakeLists.txt <<'CMAKE'
add_executable(attaching attaching.c)
target_link_libraries(attaching PRIVATE flow::attach)
find_package(Lua 5.4 EXACT REQUIRED)
add_executable(host embedding/host.c)
target_include_directories(host PRIVATE ${LUA_INCLUDE_DIR})
target_link_libraries(host PRIVATE flow::lua54 ${LUA_LIBRARIES})
file(GENERATE OUTPUT lua5.4 CONTENT "$<TARGET_FILE_DIR:flow::lua54_module>")
file(GENERATE OUTPUT luajit CONTENT "$<TARGET_FILE_DIR:flow::luajit_module>")
CMAKE
    cmake -S game -B made -D CMAKE_PREFIX_PATH="$prefix"
    cmake --build made
    plays made/game
    for vm in lua5.4 luajit; do
        modules="$(cat made/$vm)/?.so"
        (cd "$root" && LUA_CPATH=$modules $vm -l flow_attach tests/compatibility/program.lua)
    done
}

a_graph_is_compiled_again_when_a_file_that_it_uses_changes() {
    echo '{ "flow": 1, "use": "my parts.flow", "nodes": {} }' >door.flow
    echo '{ "flow": 1 }' >'my parts.flow'
    printf '%s\n' 'cmake_minimum_required(VERSION 3.21)' 'project(assets NONE)' 'find_package(flow REQUIRED)' \
        'add_custom_target(assets ALL)' 'flow_add_graphs(assets GRAPHS door.flow DESTINATION data)' >CMakeLists.txt
    cmake -B made -D CMAKE_PREFIX_PATH="$prefix"
    cmake --build made
    "$build/flowc" check made/data/door.flowb
    exits 0 cmake --build made
    lacks out Generating
    echo '{ "flow": 1, "properties": { "x": { "type": "nothing" } } }' >'my parts.flow'
    exits 2 cmake --build made
    holds err 'my parts.flow:1:'
}

check a_game_fetches_flow_from_git the_installed_flowc_writes_the_c_that_makes_does a_game_finds_the_installed_package \
    a_graph_is_compiled_again_when_a_file_that_it_uses_changes
finish
