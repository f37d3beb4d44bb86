#!/bin/sh
# flowc.exe, the DLLs and programs that link them, under Wine. mk/windows.mk starts it.
. tests/shell/checks.sh
mingw=x86_64-w64-mingw32
kept=$root/tests/compatibility
host_flowc=$(cd "$HOST_BUILD" && pwd)/flowc
flowc() { wine "$build/flowc.exe" "$@"; }
# Windows' programs end their lines with CR and LF.
plain() { tr -d '\r' <"$1"; }

# No one code page has all of these.
FOLDER='Spiele für 日本 и 🎲'

make_game() {
    mkdir -p "$FOLDER/déjà"
    echo '{ "flow": 1, "properties": { "open": { "type": "int", "default": 7 } } }' >"$FOLDER/déjà/共有.flow"
    printf '%s\r\n' '{ "flow": 1, "name": "door", "use": "déjà/共有.flow", "nodes": {} }' >"$FOLDER/дверь.FLOW"
}

flowc_takes_any_path_and_writes_the_bytes_that_it_does_on_linux() {
    make_game
    exits 0 flowc build "$FOLDER\\дверь.FLOW" -o "$FOLDER\\ü.flowb" --depfile rule
    exits 0 flowc build "$FOLDER/дверь.FLOW" -o "$FOLDER/ü.flowb"
    "$host_flowc" build "$FOLDER/дверь.FLOW" -o - | cmp - "$FOLDER/ü.flowb"
    holds rule '🎲/déjà/共有.flow'
    exits 0 flowc emit-c "$root/scripts/examples/boss.flow"
    "$host_flowc" emit-c "$root/scripts/examples/boss.flow" | cmp - out
    exits 0 flowc build "$FOLDER/дверь.FLOW" -o NUL

    exits 0 flowc check "$FOLDER"
    echo '{ "flow": 1, "nodes": { "a": { "type": "nothing" } } }' >"$FOLDER/déjà/ошибка.flow"
    exits 1 flowc check "$FOLDER"
    holds err "$FOLDER/déjà/ошибка.flow:1:"
    exits 2 flowc build "$FOLDER/дверь.FLOW" -o "$FOLDER/déjà/../ДВЕРЬ.FLOW"
    holds err 'would replace'
}

the_modules_load_and_watch_any_path() {
    make_game
    echo 'return require("flow").script { name = "bell", use = "déjà/共有.flow" }' >"$FOLDER/鐘.lua"
    cat >game.lua <<LUA
local flow = require "flow"
local scene = flow.scene()
local door, bell = assert(flow.load("$FOLDER\\\\дверь.FLOW")), assert(flow.load("$FOLDER/鐘.lua"))
scene:prefab("door", { behaviours = { door } })
scene:prefab("bell", { behaviours = { bell } })
print(scene:get(scene:spawn("door"), "open"), scene:get(scene:spawn("bell"), "open"), scene:watch(door):poll())
print(select(2, flow.load("$FOLDER/дверь.FLOW", { executor = "native" })))
LUA
    for vm in lua5.4:lua luajit:luajit; do
        LUA_CPATH="$build/${vm%:*}/?.dll" exits 0 wine "${vm#*:}.exe" game.lua
        holds out "$(printf '7\t7\tfalse')"
        holds out 'native code is not built at run time'
    done
}

imports() { $mingw-objdump -p "$1" | sed -n 's/.*DLL Name: //p' | LC_ALL=C sort | xargs; }

the_dlls_need_only_windows_and_the_dll_that_love_ships() {
    for wanted in 'luajit/flow.dll:KERNEL32.dll lua51.dll msvcrt.dll' 'lua5.4/flow.dll:KERNEL32.dll lua54.dll msvcrt.dll' \
        'luajit/flow_attach.dll:KERNEL32.dll WS2_32.dll lua51.dll msvcrt.dll' \
        "$(cd "$build" && ls -t libflow-*.dll | head -n 1):KERNEL32.dll msvcrt.dll"; do
        [ "$(imports "$build/${wanted%:*}")" = "${wanted#*:}" ] || fail "not $wanted: $(imports "$build/${wanted%:*}")"
    done
}

the_whole_api_works_through_the_dll() {
    cp "$build"/libflow-*.dll .
    $mingw-gcc -I"$root/flow/include" "$kept/whole_api.c" -L"$build" -lflow -o whole_api.exe
    exits 0 wine whole_api.exe "$kept/graph/chest.flow"
    holds out ok
}

a_graphs_c_runs() {
    cp "$root"/scripts/examples/embedded/* .
    fresh_make CC=$mingw-gcc FLOWC="wine $build/flowc.exe" FLOW_CFLAGS="-I$root/flow/include" \
        FLOW_LIBS="$build/libflow.a" CFLAGS='-Wall -Wextra -Werror'
    exits 0 wine game.exe
    [ "$(plain out | sed -n '1p;$p' | xargs)" = '0.0 s: shot at 50 m 3.5 s: shot at 15 m' ] || fail "$(cat out)"
}

a_scenes_c_runs() {
    $mingw-gcc -I"$root/flow/include" "$kept/linking.c" "$build/libflow.a" -o linking.exe
    exits 0 wine linking.exe write
    $mingw-gcc -O2 -DSHIPPED -I"$root/flow/include" "$kept/linking.c" "$build/libflow.a" -x c out -o shipped.exe
    exits 0 wine shipped.exe
}

check flowc_takes_any_path_and_writes_the_bytes_that_it_does_on_linux the_modules_load_and_watch_any_path \
    the_dlls_need_only_windows_and_the_dll_that_love_ships the_whole_api_works_through_the_dll a_graphs_c_runs \
    a_scenes_c_runs
finish
