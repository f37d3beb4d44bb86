#!/bin/sh
# flowedit, as a page and a game use it. Each case starts its own, on a free port of loopback.
. tests/shell/checks.sh
unset FLOW_EDITOR

DOOR='{ "flow": 1, "use": "shared.flow", "events": { "push": [{ "name": "force", "type": "int" }] }, "nodes": {
  "push": { "type": "on", "event": "push", "out": "swing" },
  "swing": { "type": "set", "property": "open", "value": { "expr": "push.force > 5" } } } }'

# Serves the folder `game`, and sets `address`, `site` and `token`.
start() {
    mkdir -p game page
    echo "$DOOR" >game/door.flow
    echo '{ "flow": 1, "properties": { "open": { "type": "bool" } } }' >game/shared.flow
    echo '{ "flow": 1, "properties": { "secret": { "type": "int" } } }' >outside.flow
    echo 'the page' >page/index.html
    mkfifo said
    "$build/flowedit-bare" --page page "${@:---no-open}" game >said &
    server=$!
    trap 'kill "$server" && wait "$server"' EXIT
    read -r address <said
    site=${address%%/#*} token=${address##*=}
}

# ask STATUS PATH CURL-OPTION...: with no token. The body is left in the file `out`.
ask() {
    wanted=$1 target=$2
    shift 2
    got=$(curl --silent --noproxy '*' --path-as-is --max-time 60 --output out --write-out '%{http_code}' "$@" "$site$target") || true
    [ "$got" = "$wanted" ] || fail "$target gave $got, not $wanted: $(head -c 1000 out)"
}
api() {
    wanted=$1 target=$2
    shift 2
    ask "$wanted" "/api/$target" --header "Authorization: Bearer $token" "$@"
}
post() { api "${3:-200}" "$1" --data-binary "$2"; }
is() { jq --exit-status "$1" out >/dev/null || fail "not $1: $(head -c 2000 out)"; }
version() { api 200 files && jq --raw-output ".files[] | select(.path == \"$1\").version" out; }
save() { api "${3:-200}" "file?path=$1" --request PUT --header "If-Match: $(version "$1")" --data-binary "$2"; }
create() { api "$2" "file?path=$1" --request PUT --header 'If-None-Match: *' --data-binary '{}'; }
draft() { jq --null-input --arg text "$2" "{ path: \"$1\", texts: { \"$1\": \$text } }"; }

# eventually REQUEST BODY TEST
eventually() {
    for _ in $(seq 300); do
        api 200 "$1" ${2:+--data-binary "$2"}
        if jq --exit-status "$3" out >/dev/null; then return; fi
        sleep 0.05
    done
    is "$3"
}

a_wrong_call_says_what_is_wrong() {
    exits 2 "$build/flowedit-bare" --no-open missing
    holds err 'missing: No such file'
    exits 2 "$build/flowedit-bare" --port 70000 .
    start
    exits 2 "$build/flowedit-bare" --no-open --port "${site##*:}" .
    holds err 'cannot listen'
}

it_listens_on_loopback_only() {
    start
    port=$(printf '%04X' "${site##*:}")
    [ "$(cat /proc/net/tcp* | awk '$4 == "0A" { print $2 }' | grep ":$port\$")" = "0100007F:$port" ]
}

it_wants_the_token_and_its_own_host_and_origin() {
    start
    ask 200 / --dump-header headers
    holds out 'the page'
    holds headers "Content-Security-Policy: default-src 'self'"
    for path in files catalog 'file?path=door.flow' sessions attach; do ask 401 "/api/$path"; done
    ask 401 /api/files --header 'Authorization: Bearer 00000000000000000000000000000000'
    ask 401 "/api/files?token=$token"
    api 200 files --header "Origin: $site"
    api 403 files --header 'Origin: http://example.invalid'
    api 403 files --header 'Origin: null'
    api 403 files --header "Origin: ${site}0"
    api 403 files --header "Host: example.invalid:${site##*:}"
    ask 403 / --header "Host: localhost.example.invalid:${site##*:}"
}

each_start_has_a_token_of_its_own() {
    mkdir first
    earlier=$(cd first && start && echo "$token")
    start
    [ "${#token}" = 32 ]
    ask 401 /api/files --header "Authorization: Bearer $earlier"
}

# libflow can call a compiler, and the server a browser. Here each would leave a file.
no_request_starts_a_program() {
    mkdir bin
    printf '#!/bin/sh\n: >"%s/ran"\n' "$PWD" >bin/cc
    chmod +x bin/cc
    cp bin/cc bin/xdg-open
    export PATH="$PWD/bin:$PATH" CC="$PWD/bin/cc" XDG_CACHE_HOME="$PWD/cache"
    start
    wish='"path": "door.flow", "executor": "native", "native": true, "cc": "cc", "command": "cc"'
    post check "{ $wish }"
    post play "{ $wish }"
    post 'session?id=1' "{ \"do\": \"advance\", \"frames\": 2, $wish }"
    for action in cc load reload; do post 'session?id=1' "{ \"do\": \"$action\", $wish }" 400; done
    ask 401 '/launch?key=cc'
    absent ran
}

names_and_notes_stay_text() {
    start
    odd='<b>"$(touch ran)" `touch ran` %s%n'
    jq --null-input --arg odd "$odd" '{ flow: 1, note: $odd, properties: { ($odd): { type: "name", default: $odd } },
        nodes: { ($odd): { type: "on", event: "spawned", note: $odd, out: "say" }, say: { type: "log", message: $odd } } }' >odd
    encoded=$(jq --null-input --raw-output --arg odd "$odd" '$odd + ".flow" | @uri')
    api 200 "file?path=$encoded" --request PUT --header 'If-None-Match: *' --data-binary @odd
    api 200 "file?path=$encoded" --dump-header headers
    cmp odd out
    holds headers 'Content-Type: application/octet-stream'
    holds headers 'X-Content-Type-Options: nosniff'
    export odd
    request=$(jq --null-input '{ path: (env.odd + ".flow") }')
    api 200 check --data-binary "$request" --dump-header headers
    holds headers 'Content-Type: application/json'
    is '.runs and .nodes[env.odd].type == "on"'
    post play "$request"
    post 'session?id=1' '{ "do": "look", "entity": 1 }'
    is '(.entity.fields[0] | .name == env.odd and (.value.text | contains("%s%n"))) and (.log[0].text | contains(env.odd))'
    [ -z "$(find . -name ran)" ]
}

the_browser_gets_a_link_that_works_once() {
    mkdir bin
    mkfifo opened
    printf '#!/bin/sh\necho "$1" >opened\n' >bin/xdg-open
    chmod +x bin/xdg-open
    PATH=$PWD/bin:$PATH
    start --port 0
    link=$(cat opened)
    case $link in *"$token"*) fail 'the token stands in the arguments' ;; esac
    ask 401 '/launch?key=0'
    ask 303 "${link#"$site"}" --dump-header headers
    holds headers "Location: /#token=$token"
    ask 401 "${link#"$site"}"
}

it_reaches_only_graph_files_under_its_folder() {
    start
    mkdir elsewhere game/.hidden
    cp outside.flow game/.hidden/a.flow
    cp outside.flow game/notes.txt
    cp outside.flow beside.html
    ln -s ../outside.flow game/link.flow
    ln -s notes.txt game/notes.flow
    ln -s ../elsewhere game/away
    ln -s door.flow game/alias.flow
    mkfifo game/pipe.flow
    api 200 files
    is '[.files[].path] == ["alias.flow", "door.flow", "shared.flow"]'
    for path in ../outside.flow %2e%2e/outside.flow "$PWD/outside.flow" link.flow notes.txt notes.flow .hidden/a.flow \
        door.flow%00.txt; do
        api 403 "file?path=$path"
        api 403 "file?path=$path" --request PUT --header 'If-Match: "0"' --data-binary '{}'
    done
    api 403 'file?path=pipe.flow'
    for path in ../new.flow away/new.flow away/deeper/new.flow new.sh; do create "$path" 403; done
    create link.flow 412
    post move '{ "from": "door.flow", "to": "away/door.flow" }' 403
    post move '{ "from": "link.flow", "to": "in.flow" }' 403
    [ -z "$(ls elsewhere)" ]
    holds outside.flow secret
    for path in ../outside.flow "$PWD/outside.flow" link.flow notes.txt; do
        post check "$(draft a.flow "{ \"flow\": 1, \"use\": \"$path\" }")"
        is '.declarations == [] and (.diagnostics[0].message | startswith("cannot read"))'
        post check "$(draft a.flow "{ \"flow\": 1, \"nodes\": { \"s\": { \"type\": \"subgraph\", \"file\": \"$path\" } } }")"
        is '.declarations == [] and (.diagnostics[0].message | contains("cannot read"))'
    done
    ask 404 /../beside.html
}

a_write_is_whole_and_never_replaces_another_programs() {
    start
    printf '\377\376{\000\r\000\n\000}\000' >utf16
    chmod 640 game/door.flow
    ln game/door.flow before
    save door.flow @utf16
    cmp utf16 game/door.flow
    holds before swing
    [ "$(stat -c %a game/door.flow)" = 640 ]
    api 200 'file?path=door.flow'
    cmp utf16 out
    seen=$(version door.flow)
    echo theirs >game/door.flow
    api 412 'file?path=door.flow' --request PUT --header "If-Match: $seen" --data-binary mine
    api 428 'file?path=door.flow' --request PUT --data-binary mine
    create door.flow 412
    post move '{ "from": "shared.flow", "to": "door.flow" }' 412
    holds game/door.flow theirs
    create 'new/caf%C3%A9%20bar.flow' 200
    post move '{ "from": "new/café bar.flow", "to": "bar.flow" }'
    [ "$(find game -type f | sort | xargs)" = 'game/bar.flow game/door.flow game/shared.flow' ]
}

a_large_or_broken_request_is_refused() {
    start
    truncate --size 33M large
    api 413 check --data-binary @large
    api 411 check --header 'Transfer-Encoding: chunked' --data-binary '{}'
    for body in '' '[]' '{' '{}' '{ "path": 5 }'; do
        for request in check offers complete rename play; do post "$request" "$body" 400; done
    done
    post 'session?id=7' '{ "do": "look" }' 404
}

unsaved_texts_stand_in_for_files() {
    start
    api 200 catalog
    is '.types[0] == { name: "bool", zero: false }'
    post check '{ "path": "door.flow" }'
    is '.runs and .nodes.swing.inputs[1].type == "bool"'
    post check '{ "path": "door.flow", "texts": { "shared.flow": "{ \"flow\": 1 }" } }'
    is '.diagnostics[0] | .node == "swing" and .pin == "property"'
    post complete "$(draft a.flow '{ "flow": 1, "nodes": { "s": { "type": "subgraph" } } }' | jq '. + { node: "s", setting: "file" }')"
    is '[.options[].label] == ["door.flow", "shared.flow"]'
}

a_rename_reaches_the_graphs_that_share_the_name() {
    start
    echo "$DOOR" >game/gate.flow
    echo '{ "flow": 1, "properties": { "open": { "type": "bool" } }, "variables": { "n": { "type": "int" } } }' >game/apart.flow
    echo '{ "flow": 1, "properties": { "apart.n": { "type": "int", "own": false } } }' >game/reader.flow
    post rename '{ "path": "door.flow", "kind": "properties", "name": "open", "to": "ajar" }'
    is '[.edits[].file] == ["door.flow", "shared.flow", "gate.flow"]'
    post rename '{ "path": "apart.flow", "kind": "variables", "name": "n", "to": "m" }'
    is '.edits[-1] == { file: "reader.flow", key: ["properties", "apart.n"], name: "apart.m" }'
    post rename '{ "path": "shared.flow", "kind": "file", "name": "shared.flow", "to": "lib/all.flow" }'
    is '[.edits[].value] == ["lib/all.flow", "lib/all.flow"]'
    post rename '{ "path": "door.flow", "kind": "node", "name": "push", "to": "swing" }' 400
}

a_graph_plays_and_takes_edits() {
    start
    post play "$(draft door.flow '{')" 400
    post play '{ "path": "door.flow" }'
    is '.id == 1'
    api 200 sessions
    is '.sessions[0] | .kind == "play" and .graphs[0].path == "door.flow"'
    post 'play?id=1' "$(draft door.flow "$(echo "$DOOR" | sed 's/> 5/> 2/')")"
    post 'session?id=1' '{ "do": "send", "entity": 1, "event": "push", "args": { "force": 3 } }'
    post 'session?id=1' '{ "do": "run", "on": true }'
    eventually 'session?id=1' '{ "do": "look", "entity": 1 }' '.frame > 2 and .entity.fields[0].value.text == "true"'
    api 200 'session?id=1' --request DELETE
    post 'session?id=1' '{ "do": "look" }' 404
}

a_runaway_hangs_neither_the_server_nor_its_session() {
    start
    post play "$(draft a.flow '{ "flow": 1, "events": { "go": [] }, "nodes": {
        "t": { "type": "tick", "out": "again" }, "go": { "type": "on", "event": "go", "out": "again" },
        "again": { "type": "send", "event": "go" } } }')"
    post 'session?id=1' '{ "do": "run", "on": true }'
    post 'session?id=1' '{ "do": "pause" }'
    eventually 'session?id=1' '{ "do": "look" }' '.stop or .log != []'
    post 'session?id=1' '{ "do": "continue" }'
    post check '{ "path": "door.flow" }'
    api 200 'session?id=1' --request DELETE
}

the_budget_stops_a_runaway_and_the_clock() {
    start
    post play "$(draft a.flow '{ "flow": 1, "nodes": { "t": { "type": "tick", "out": "outer" },
        "outer": { "type": "repeat", "count": 2000000000, "body": "inner" },
        "inner": { "type": "repeat", "count": 2000000000, "body": "say" }, "say": { "type": "log", "message": "hi" } } }')"
    post 'session?id=1' '{ "do": "run", "on": true }'
    eventually 'session?id=1' '{ "do": "look" }' '(.play.running | not) and (.log[-1].text | contains("budget"))?'
}

# The game ends well only once an edit has opened its door.
debug_and_edit() {
    start
    FLOW_EDITOR="$site/#token=00000000000000000000000000000000" exits 1 "$@"
    holds err 'refused the token'
    exits 1 "$@"
    holds err 'FLOW_EDITOR is not set'
    FLOW_EDITOR=$address timeout 60 "$@" &
    game=$!
    eventually sessions '' '.sessions[0] | .name == "test game" and .graphs[0].path == "door.flow"'
    post 'session?id=1' '{ "do": "breakpoints", "breakpoints": [{ "behaviour": "door", "node": "swing" }] }'
    eventually 'session?id=1' '{ "do": "look" }' '.stop.node == "swing"'
    post 'session?id=1' '{ "do": "breakpoints", "breakpoints": [] }'
    post 'session?id=1' '{ "do": "continue" }'
    save shared.flow '{'
    eventually 'session?id=1' '{ "do": "look" }' '.log[0].text | startswith("door runs on as it was")?'
    save shared.flow '{ "flow": 1, "properties": { "open": { "type": "bool" } } }'
    save door.flow "$(echo "$DOOR" | sed 's/> 5/> 2/')"
    wait "$game"
    eventually sessions '' '.sessions == []'
}

a_game_in_lua_54_attaches() { debug_and_edit env LUA_CPATH="$build/lua5.4/?.so" lua5.4 "$root/tests/editor/game.lua"; }
a_game_in_luajit_attaches() { debug_and_edit env LUA_CPATH="$build/luajit/?.so" luajit "$root/tests/editor/game.lua"; }

# shellcheck disable=SC2086
a_game_in_c_attaches() {
    ${CC:-cc} ${CFLAGS:-} -I"$root/flow/include" -I"$root/editor/attach" "$root/tests/editor/game.c" \
        "$build/libflow_attach.a" "$build/libflow.a" -lm -pthread -ldl -o game-in-c
    debug_and_edit ./game-in-c
}

# mk/windows.mk asks for this one by name.
games_on_windows_attach() {
    x86_64-w64-mingw32-gcc -I"$root/flow/include" -I"$root/editor/attach" "$root/tests/editor/game.c" \
        "$WINDOWS_BUILD/libflow_attach.a" "$WINDOWS_BUILD/libflow.a" -lws2_32 -static -pthread -o game.exe
    mkdir c lua
    (cd c && debug_and_edit wine ../game.exe)
    (cd lua && debug_and_edit env LUA_CPATH="$WINDOWS_BUILD/luajit/?.dll" wine luajit.exe "$root/tests/editor/game.lua")
}

if [ $# -gt 0 ]; then
    check "$@"
    finish
    exit
fi

check a_wrong_call_says_what_is_wrong it_listens_on_loopback_only it_wants_the_token_and_its_own_host_and_origin \
    each_start_has_a_token_of_its_own no_request_starts_a_program names_and_notes_stay_text \
    the_budget_stops_a_runaway_and_the_clock the_browser_gets_a_link_that_works_once it_reaches_only_graph_files_under_its_folder \
    a_write_is_whole_and_never_replaces_another_programs a_large_or_broken_request_is_refused \
    unsaved_texts_stand_in_for_files a_rename_reaches_the_graphs_that_share_the_name a_graph_plays_and_takes_edits \
    a_runaway_hangs_neither_the_server_nor_its_session a_game_in_lua_54_attaches a_game_in_luajit_attaches a_game_in_c_attaches
. tests/compatibility/editor_flags.sh
finish
