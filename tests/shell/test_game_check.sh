#!/bin/sh
# flowc check FOLDER.
. tests/shell/checks.sh
flowc=$build/flowc

# write_game BEHAVIOUR PREFAB: a tower that names them in every way that a graph can.
write_game() {
    mkdir -p game/enemies
    echo '{ "flow": 1, "variables": { "alert": { "type": "bool" } } }' >game/enemies/guard.flow
    cat >game/tower.flow <<END
{ "flow": 1, "events": { "alarm": [] },
  "properties": { "$1.alert": { "type": "bool", "own": false } },
  "nodes": {
    "t": { "type": "on", "event": "spawned", "out": ["shout", "calm", "visit", "build", "tell"] },
    "shout": { "type": "broadcast", "behaviour": "$1", "event": "alarm" },
    "calm": { "type": "enable", "behaviour": "$1", "on": { "from": "is.value" } },
    "is": { "type": "enabled", "behaviour": "$1" },
    "visit": { "type": "for_each", "behaviour": "$1" },
    "build": { "type": "spawn", "prefab": "$2" },
    "many": { "type": "count", "prefab": "$2" },
    "tell": { "type": "log", "message": "", "args": { "n": { "from": "many.value" } } }
} }
END
    echo '{ "flow": 1, "prefabs": ["soldier"], "behaviours": ["physics"] }' >game/flow-game.json
}

a_sound_game_passes_in_silence() {
    write_game guard soldier
    exits 0 "$flowc" check game --strict
    [ ! -s err ]
    [ ! -s out ]
    write_game physics soldier
    exits 0 "$flowc" check game/
}

every_use_of_an_unknown_name_is_a_fault() {
    write_game gaurd Soldier
    exits 1 "$flowc" check game
    diff -u - err <<'END'
game/tower.flow:2: variable "gaurd.alert": unknown behaviour "gaurd"; did you mean "guard"?
game/tower.flow:5: node "shout": unknown behaviour "gaurd"; did you mean "guard"?
game/tower.flow:6: node "calm": unknown behaviour "gaurd"; did you mean "guard"?
game/tower.flow:7: node "is": unknown behaviour "gaurd"; did you mean "guard"?
game/tower.flow:8: node "visit": unknown behaviour "gaurd"; did you mean "guard"?
game/tower.flow:9: node "build": unknown prefab "Soldier"; letter case matters: did you mean "soldier"?
game/tower.flow:10: node "many": unknown prefab "Soldier"; letter case matters: did you mean "soldier"?
END
    exits 0 "$flowc" check game/tower.flow
}

a_spawned_property_that_nothing_declares_is_a_warning() {
    write_game guard soldier
    echo '{ "flow": 1, "properties": { "owner": { "type": "entity" } } }' >game/shot.flow
    cat >game/gun.flow <<'END'
{ "flow": 1, "nodes": { "t": { "type": "tick", "out": "fire" },
  "fire": { "type": "spawn", "prefab": "soldier", "properties": {
    "owner": null, "guard.alert": true,
    "ownr": null } } } }
END
    exits 0 "$flowc" check game
    diff -u - err <<'END'
game/gun.flow:4: warning: node "fire": property "ownr" is in no graph, nor among the "properties" of flow-game.json; did you mean "owner"?
END
    exits 1 "$flowc" check game --strict
    echo '{ "flow": 1, "prefabs": ["soldier"], "properties": ["ownr"] }' >game/flow-game.json
    exits 0 "$flowc" check game --strict
}

a_behaviour_is_no_prefab() {
    write_game soldier guard
    exits 1 "$flowc" check game
    holds err 'unknown prefab "guard", though there is a behaviour of that name'
    holds err 'unknown behaviour "soldier", though there is a prefab of that name'
}

the_declaration_is_asked_for_and_may_lie_elsewhere() {
    write_game guard soldier
    mv game/flow-game.json mine.json
    exits 1 "$flowc" check game
    holds err 'unknown prefab "soldier"'
    holds err flow-game.json
    exits 0 "$flowc" check game --game mine.json
    exits 0 "$flowc" check game/tower.flow game/enemies/guard.flow --game mine.json
    exits 1 "$flowc" check game/tower.flow --game mine.json
    exits 2 "$flowc" check game --game missing.json
}

a_faulty_declaration_names_its_line() {
    write_game guard soldier
    printf '{ "flow": 1,\n"behaviors": [],\n"prefabs": [3] }' >game/flow-game.json
    exits 1 "$flowc" check game
    diff -u - err <<'END'
game/flow-game.json:2: unknown key "behaviors"; did you mean "behaviours"?
game/flow-game.json:3: each of "prefabs" must be a name in quotes, not a number
END
    echo '{ "flow": 2 }' >game/flow-game.json
    exits 1 "$flowc" check game
    holds err 'needs "flow": 1'
    printf '\357\273\277// ours\r\n{ "flow": 1, "prefabs": ["soldier",], }\r\n' >game/flow-game.json
    exits 0 "$flowc" check game
}

a_faulty_graph_is_still_a_behaviour() {
    write_game guard soldier
    echo '{ "flow": 1, "name": "guard", "nodes": { "a": { "type": "tik" } } }' >game/enemies/other.flow
    rm game/enemies/guard.flow
    exits 1 "$flowc" check game
    holds err 'other.flow:1: node "a"'
    lacks err 'unknown behaviour'
}

a_subgraph_is_blamed_once_and_is_no_behaviour() {
    mkdir game
    cat >game/part.flow <<'END'
{ "flow": 1, "interface": { "in_events": ["go"] }, "nodes": {
  "go": { "type": "input", "out_events": { "go": "off" } },
  "off": { "type": "enable", "behaviour": "part", "on": false } } }
END
    for name in one two; do
        echo '{ "flow": 1, "nodes": { "t": { "type": "tick", "out": "p.go" },
            "p": { "type": "subgraph", "file": "part.flow" } } }' >game/$name.flow
    done
    exits 1 "$flowc" check game
    [ "$(grep -c 'part.flow:3: node "off": unknown behaviour "part"' err)" = 1 ] || fail "$(cat err)"
}

a_fault_in_a_shared_file_is_told_once() {
    mkdir game
    echo '{ "flow": 1, "enums": { "kind": [] } }' >game/rules.flow
    for name in one two; do echo '{ "flow": 1, "use": "rules.flow" }' >game/$name.flow; done
    exits 1 "$flowc" check game
    [ "$(cat err)" = 'game/rules.flow:1: enum "kind" needs at least one member' ] || fail "$(cat err)"
}

hidden_files_and_looping_links_are_passed_over() {
    write_game guard soldier
    echo rubbish >game/._tower.flow
    ln -s .. game/enemies/up
    exits 0 "$flowc" check game
    mkdir empty
    exits 2 "$flowc" check empty
    holds err 'holds no .flow file'
}

check a_sound_game_passes_in_silence every_use_of_an_unknown_name_is_a_fault a_behaviour_is_no_prefab \
    the_declaration_is_asked_for_and_may_lie_elsewhere a_faulty_declaration_names_its_line \
    a_faulty_graph_is_still_a_behaviour a_subgraph_is_blamed_once_and_is_no_behaviour \
    a_spawned_property_that_nothing_declares_is_a_warning \
    a_fault_in_a_shared_file_is_told_once hidden_files_and_looping_links_are_passed_over
finish
