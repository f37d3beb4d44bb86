#!/bin/sh
# plain.lua by itself and beside a graph, twins that agree only within a tolerance, and twins that
# share a behaviour.
. tests/shell/checks.sh
flowbench=$build/flowbench

verify() {
    wanted_status=$1
    shift
    exits "$wanted_status" "$flowbench" verify game --size 20 --frames 20 "$@"
}

# The template's turrets, with a plain.lua as their twin.
turrets() {
    exits 0 "$flowbench" new game
    cat >game/plain.lua <<'END'
local Timers = require "lib.timers"
local game, turrets, timers, play_sound = {}, {}, nil, nil
local function cool(turret) turret.heat = 0 end
function game.setup(size, _, run)
  timers, play_sound = Timers.new(run.dt), run.call.play_sound
  for id = 1, size do turrets[id] = { heat = 0 } end
end
function game.update(_, count, event, entity, power)
  timers:advance()
  for i = 1, count do
    local turret = turrets[entity[i]]
    if event[i] == "fire" and turret.heat < 100 then
      turret.heat = turret.heat + power[i]
      if turret.heat >= 100 then
        play_sound(entity[i], "hiss")
        timers:after(2, cool, turret)
      end
    end
  end
  timers:fire()
end
function game.state(put)
  for id, turret in ipairs(turrets) do put(id, { heat = turret.heat }) end
end
return game
END
}

tolerate() { sed -i "s/^return {/& tolerance = $1,/" game/scenario.lua; }
scale_heat() { sed -i "s|heat = turret.heat })|heat = turret.heat * ($1) })|" game/plain.lua; }

lists_and_text_are_compared_by_what_they_hold() {
    mkdir game
    cat >game/walker.flow <<'END'
{ "flow": 1, "properties": { "path": { "type": "list", "of": "vec3", "default": [[1, 2, 3]] }, "label": { "type": "text", "default": "1" } },
  "events": { "told": [{ "name": "label", "type": "text" }] },
  "nodes": { "tick": { "type": "tick", "out": ["add", "name", "tell"] },
    "add": { "type": "append", "property": "path", "value": [0, 0, 1] },
    "name": { "type": "set", "property": "label", "value": { "expr": "#self.path .. ''" } },
    "tell": { "type": "send", "event": "told", "args": { "label": { "expr": "self.label" } } } } }
END
    cat >game/scenario.lua <<'END'
return { behaviours = { "walker" }, warmup = 1, observe = { events = true }, setup = function(scene, behaviours)
  scene:prefab("walker", { behaviours = { behaviours.walker } })
  scene:spawn("walker")
end }
END
    cat >game/plain.lua <<'END'
local path, told
return {
  setup = function(_, _, run) path, told = run.get(1, "path"), run.event.told end,
  update = function() path[#path + 1] = { 0, 0, 1 } told(1, tostring(#path)) end,
  state = function(put) put(1, { path = path, label = tostring(#path) }) end,
}
END
    verify 0 --only flow,lua54-plain,luajit-plain
    sed -i 's/0, 0, 1/0, 1, 0/' game/plain.lua
    verify 1 --only flow,lua54-plain
    holds out 'property "path" is [(1, 2, 3), (0, 1, 0)] in lua54-plain, but [(1, 2, 3), (0, 0, 1)] in flow'
    sed -i 's/0, 1, 0/0, 0, #path == 18 and 7 or 1/' game/plain.lua
    verify 1 --only flow,luajit-plain
    holds out 'property "path" is ...'
    holds out '18: (0, 0, 1), 19: (0, 0, 7)] in luajit-plain, but ...'
    sed -i 's/told(1, tostring(#path))/told(1, #path .. "\\té")/' game/plain.lua
    verify 1 --only flow,lua54-plain
    holds out 'is "told" ("2\té") in lua54-plain, but "told" ("2") in flow'
}

a_misspelt_key_of_put_is_named() {
    turrets
    sed -i 's/{ heat = turret.heat }/{ haet = turret.heat, id = id }/' game/plain.lua
    for contenders in flow,lua54-plain luajit-plain,lua54,flow; do
        verify 1 --only $contenders
        holds out 'was given no "heat" for this entity'
        holds out 'it ignored "haet", "id", which name no property'
    done
}

a_plain_lua_runs_by_itself_on_each_vm() {
    exits 0 "$flowbench" new --plain game
    [ "$(ls game)" = plain.lua ] || fail "it wrote $(ls game)"
    exits 2 "$flowbench" new game --plain
    verify 0
    holds out '3 contenders agree'
    exits 0 "$flowbench" run game --size 20 --frames 20 --rounds 2 --out .
    [ "$(jq -r '[.scenarios[0].contenders[].name] | join(" ")' results.json)" = \
        'lua54-plain luajit-plain luajit-nojit-plain' ] || fail "other contenders ran"
}

its_modules_and_settings_are_found() {
    mkdir game rules
    echo 'return { step = 3 }' >rules/init.lua
    echo 'return { dt = 0.5, warmup = 0 }' >game/scenario.lua
    echo 'local sum, rules = 0, require "rules"
return { update = function(dt, ...) sum = sum + dt * rules.step + select("#", ...) end,
  result = function() assert(sum == 30, sum) return { sum } end }' >game/plain.lua
    verify 0
}

a_plain_lua_with_no_result_is_not_said_to_agree() {
    mkdir game
    echo 'return { update = function() end }' >game/plain.lua
    verify 0
    holds out 'has no `result` to compare'
}

math_random_repeats_on_one_vm_and_is_named_when_vms_differ() {
    mkdir game
    echo 'local sum = 0
return { update = function() sum = sum + math.random() end, result = function() return { sum } end }' >game/plain.lua
    exits 0 "$flowbench" run game --frames 5 --only lua54-plain --rounds 3 --out .
    verify 1
    holds out 'frame 1: result 1 is'
    holds out 'hint: The same code ran on both. The VMs differ in math.random'
}

# refused TEXT MESSAGE
refused() {
    echo "$1" >game/plain.lua
    verify 2 --only lua54-plain
    holds out "$2"
}

a_faulty_plain_lua_is_explained() {
    mkdir game
    refused 'function update() end' 'plain.lua must return a table'
    refused 'return { Update = print }' 'unknown key `Update`'
    refused 'return { setup = function() end }' 'needs the function `update`'
    refused 'return { update = 1 }' '`update` must be a function'
    refused 'return { update = type, result = function() return { score = 1 } end }' 'with no names or gaps'
    echo 'return { tape = print }' >game/scenario.lua
    refused 'return { update = type }' '`tape` needs `behaviours`'
    rm -r game
    turrets
    refused 'return { update = type }' 'needs the function `state(put)`'
}

it_is_compared_with_a_graph() {
    turrets
    verify 0 --only flow,lua54-plain,luajit-plain,luajit-nojit-plain
    holds out '4 contenders agree'
    sed -i 's/"hiss"/"fizz"/' game/plain.lua
    verify 1 --only flow,luajit-plain
    holds out 'is "play_sound" ("fizz") in luajit-plain, but "play_sound" ("hiss") in flow'
    holds out 'hint: The usual causes'
}

host_c_is_given_names_as_texts() {
    turrets
    printf '#include <flowbench.h>\n%s\n' \
        'FLOWBENCH_HOST(play_sound, double self, double sound) { return self + sound; }' >game/host.c
    verify 0 --only flow,lua54-plain,luajit-plain
    sed -i 's/"hiss"/{}/' game/plain.lua
    verify 2 --only lua54-plain
    holds out "a name's text expected"
}

a_behaviour_may_be_called_plain() {
    exits 0 "$flowbench" new game
    mv game/turret.lua game/plain.lua
    rm game/turret.flow
    sed -i 's/{ "turret" }/{ "plain" }/; s/behaviours.turret/behaviours.plain/' game/scenario.lua
    verify 0
    holds out '3 contenders agree'
}

last_digits_fail_without_a_tolerance_and_pass_with_one() {
    turrets
    scale_heat '1 + 2^-50'
    verify 1 --only flow,lua54-plain
    holds out 'put `tolerance = 1e-9` in scenario.lua'
    tolerate 1e-9
    verify 0 --only flow,lua54-plain
    holds out 'within the tolerance of 1e-09'
    exits 0 "$flowbench" run game --size 20 --frames 20 --only flow,lua54-plain --rounds 3 --out .
    jq -e '.scenarios[0] | .tolerance == 1e-9 and (.contenders | .[1].agrees_with == .[0].checksum and
        .[1].deviation > 0 and (.[1].rounds | length) == 3)' results.json
}

the_first_difference_beyond_the_tolerance_is_named() {
    turrets
    tolerate 1e-9
    scale_heat 'timers.frame < 37 and 1 + 2^-50 or 1 + 4e-9'
    verify 1 --only flow,lua54-plain
    holds out 'frame 37, entity '
    holds out 'They differ by 4e-09, and the tolerance is 1e-09'
}

a_tolerance_does_not_cover_calls_that_differ_earlier() {
    turrets
    tolerate 0.5
    sed -i 's/"hiss"/timers.frame < 100 and "fizz" or "hiss"/' game/plain.lua
    verify 1 --only flow,lua54-plain
    holds out '("fizz") in lua54-plain'
}

a_tolerance_does_not_cover_ints_or_what_is_not_finite() {
    turrets
    tolerate 0.5
    cp game/plain.lua right.lua
    for factor in 'math.huge' '0 / 0'; do
        cp right.lua game/plain.lua
        scale_heat "turret.heat > 0 and $factor or 1"
        verify 1 --only flow,lua54-plain
    done
    sed -i 's/scene:prefab("turret", {/& properties = { ammo = { type = "int", default = 1000 } },/' game/scenario.lua
    sed 's/heat = turret.heat }/ammo = 1001, &/' right.lua >game/plain.lua
    verify 1 --only flow,lua54-plain
    holds out 'after setup, entity 1: property "ammo" is 1001'
    sed -i 's/tolerance = 0.5/tolerance = 5/' game/scenario.lua
    verify 2
    holds out '`tolerance` must be a fraction under 1'
}

shared_behaviours_are_told_from_compared_ones() {
    exits 0 "$flowbench" new game
    sed -i 's/name = "turret"/name = "gun"/' game/turret.lua
    set -- run game --size 20 --frames 20 --only flow,lua54 --rounds 2 --out .
    exits 0 "$flowbench" "$@"
    jq -e '.scenarios[0] | has("shared") | not' results.json
    sed -i 's/{ behaviours.turret }/{ behaviours.turret, require("flow").behaviour { name = "enemy", tick = type } }/' \
        game/scenario.lua
    exits 0 "$flowbench" "$@"
    jq -e '.scenarios[0] | .shared == ["enemy"] and all(.contenders[];
        .shared_share > 0 and .shared_share < 1 and (.compared.rounds | length == 3 and min > 0))' results.json
    holds out 'share behaviours (enemy)'
    holds out 'flow vs lua54'
}

check shared_behaviours_are_told_from_compared_ones lists_and_text_are_compared_by_what_they_hold \
    a_misspelt_key_of_put_is_named a_plain_lua_runs_by_itself_on_each_vm its_modules_and_settings_are_found \
    a_plain_lua_with_no_result_is_not_said_to_agree math_random_repeats_on_one_vm_and_is_named_when_vms_differ \
    a_faulty_plain_lua_is_explained it_is_compared_with_a_graph host_c_is_given_names_as_texts \
    a_behaviour_may_be_called_plain last_digits_fail_without_a_tolerance_and_pass_with_one \
    the_first_difference_beyond_the_tolerance_is_named a_tolerance_does_not_cover_calls_that_differ_earlier \
    a_tolerance_does_not_cover_ints_or_what_is_not_finite
finish
