-- Tables and enums across edits, and events whose values have defaults.
local test = ...
local flow, check = require "flow", require "check"
local equal, all, holds, raises = check.equal, check.all, check.holds, check.raises

local function balance(members, rows)
  return ([[{ "flow": 1, "enums": { "kind": [%s] }, "tables": { "kinds": { "key": "kind",
    "columns": [{ "name": "kind", "type": "kind" }, { "name": "speed", "type": "number" }], "rows": [%s] } } }]])
    :format(members, rows)
end

local function walker(data)
  return check.file(([[{ "flow": 1, "name": "walker", "use": %q,
    "properties": { "kind": { "type": "kind" }, "x": { "type": "number" } }, "nodes": {
    "tick": { "type": "tick", "out": "go" },
    "go": { "type": "set", "property": "x", "value": { "expr": "self.x + kinds[self.kind].speed" } } } }]])
    :format(data:match("[^/]*$")))
end

test("members keep their meaning when the watcher reloads them in another order, and in saves", function()
  local data = check.file(balance('"grunt", "runner"', '["grunt", 1], ["runner", 2]'))
  local graph = assert(flow.load(walker(data)))
  local scene, grunt = check.scene_with(graph)
  local runner, watcher = scene:spawn("thing", { kind = "runner" }), scene:watch(graph)
  scene:update(1)
  local save = scene:save()
  check.file(balance('"boss", "runner", "grunt"', '["runner", 20], ["boss", 300], ["grunt", 10]'), data)
  equal(all(watcher:poll()), all(true, {}))
  for _ = 1, 2 do
    scene:update(1)
    equal({ scene:get(grunt, "kind"), scene:get(grunt, "x") }, { "grunt", 11 })
    equal({ scene:get(runner, "kind"), scene:get(runner, "x") }, { "runner", 22 })
    equal(scene:restore(save), {})
  end
  equal(scene:get(scene:spawn("thing"), "kind"), "boss")
  check.file(balance('"boss"', '["bos", 1]'), data)
  holds(select(2, watcher:poll()), 'row 1: "kind" is wrong: enum "kind" has no member "bos"')
end)

test("among many entities, a bad key ends only its own tick", function()
  local path = walker(check.file(balance('"grunt"', '["grunt", 2]')))
  for _, executor in ipairs { "stepped", "batched", false } do
    local scene, entities = flow.scene { threads = 2 }, {}
    scene:prefab("thing", { behaviours = { assert(flow.load(path, { executor = executor or nil })) } })
    for i = 1, 3000 do entities[i] = scene:spawn("thing", { kind = i % 1000 == 700 and "ogre" or "grunt" }) end
    raises([[(thing#700): table "kinds" has no row with kind 'ogre']], scene.update, scene, 1)
    for i, e in ipairs(entities) do equal(scene:get(e, "x"), i % 1000 == 700 and 0 or 2) end
  end
end)

local function fighter(values, amount)
  return ([[{ "flow": 1, "name": "fighter", "events": { "hit": [{ "name": "damage", "type": "number" }%s], "calm": [] },
    "properties": { "harm": { "type": "number" } }, "nodes": {
    "hit": { "type": "on", "event": "hit", "out": "hurt" },
    "hurt": { "type": "set", "property": "harm", "value": { "expr": "self.harm + %s" } },
    "calm": { "type": "on", "event": "calm", "out": "stop" }, "stop": { "type": "unschedule", "event": "hit" } } }]])
    :format(values, amount or "hit.damage")
end
local PUSH = ', { "name": "push", "type": "vec3", "default": [0, 100, 0] }'
local PUSHED = "hit.damage + hit.push.y"

local function attacker(executor)
  return assert(flow.compile([[{ "flow": 1, "name": "attacker", "properties": { "seen": { "type": "entity" } },
    "events": { "hit": [{ "name": "damage", "type": "number" }], "attack": [{ "name": "whom", "type": "entity" }] },
    "nodes": { "go": { "type": "on", "event": "attack", "out": "swing" },
    "swing": { "type": "send", "event": "hit", "to": { "from": "go.whom" }, "args": { "damage": 2 } },
    "any": { "type": "on", "event": "hit", "any": true, "out": "see" },
    "see": { "type": "set", "property": "seen", "value": { "from": "any.source" } } } }]], { executor = executor }))
end

test("Lua leaves out values that have defaults, of any type", function()
  local scene, e = check.scene_with(assert(flow.compile [[{ "flow": 1, "enums": { "kind": ["cut", "burn"] },
    "events": { "hit": [{ "name": "damage", "type": "number" }, { "name": "kind", "type": "kind", "default": "burn" },
      { "name": "why", "type": "text", "default": "luck" },
      { "name": "dice", "type": "list", "of": "int", "default": [4, 6] }] } }]]))
  local heard = {}
  scene:on("hit", function(_, ...) heard[#heard + 1] = { ... } end)
  scene:send(e, "hit", 1)
  scene:sender("hit")(e, 2, "cut")
  scene:post(e, "hit", 3, nil, "skill")
  scene:after(1, e, "hit", 4)
  scene:update(1)
  equal(heard, { { 1, "burn", "luck", { 4, 6 } }, { 2, "cut", "luck", { 4, 6 } }, { 3, "burn", "skill", { 4, 6 } },
    { 4, "burn", "luck", { 4, 6 } } })
  raises('event "hit"', scene.send, scene, e, "hit")
end)

test("graphs that lack an event's last values send and hear it, in either order of defining", function()
  for _, executor in ipairs { "stepped", "batched", "default" } do
    for _, order in ipairs { { "attacker", "fighter" }, { "fighter", "attacker" } } do
      local scene = flow.scene()
      local graphs = {
        attacker = attacker(executor), fighter = assert(flow.compile(fighter(PUSH, PUSHED), { executor = executor })),
      }
      for _, name in ipairs(order) do scene:prefab(name, { behaviours = { graphs[name] } }) end
      local old, new = scene:spawn("attacker"), scene:spawn("fighter")
      for _ = 1, 500 do scene:post(old, "attack", new) end
      scene:update(1)
      scene:send(new, "hit", 1, 0, 10, 0)
      equal({ scene:get(new, "harm"), scene:get(old, "seen") }, { 500 * 102 + 11, new })
    end
  end
end)

test("a reload that adds a value keeps senders, listeners, posts, timers and saves", function()
  local path = check.file(fighter(""))
  local graph = assert(flow.load(path))
  local scene, e = check.scene_with(graph)
  scene:prefab("attacker", { behaviours = { attacker() } })
  local heard, handled = {}, 0
  scene:prefab("witness", { behaviours = { flow.script { name = "witness",
    events = { hit = check.pins "damage:number" },
    hear = { { event = "hit", any = true, run = function(_, _, damage) handled = handled + damage end } } } } })
  scene:spawn("witness")
  local old, watcher, hit = scene:spawn("attacker"), scene:watch(graph), scene:sender("hit")
  scene:on("hit", function(_, damage) heard[#heard + 1] = damage end)
  scene:post(e, "hit", 3)
  scene:after(1, e, "hit", 4)
  scene:every(5, e, "hit", 1000)
  local ticket = scene:after(1, e, "hit", 2000)
  local save = scene:save()
  check.file(fighter(PUSH, PUSHED), path)
  equal(all(watcher:poll()), all(true, {}))
  for _ = 1, 2 do
    heard, handled = {}, 0
    hit(e, 1)
    scene:send(old, "attack", e)
    scene:cancel(ticket)
    scene:update(1)
    scene:send(e, "calm")
    scene:update(10)
    equal({ heard, handled, scene:get(e, "harm") }, { { 1, 2, 3, 4 }, 10, 410 })
    equal(scene:restore(save), {})
  end
  check.file(fighter(PUSH:gsub("100", "50"), PUSHED), path)
  assert(watcher:poll())
  scene:send(old, "attack", e)
  scene:send(e, "hit", 1)
  equal(scene:get(e, "harm"), 103)
  check.file(fighter(""), path)
  assert(watcher:poll())
  scene:send(e, "hit", 1)
  equal(scene:get(e, "harm"), 104)
end)

test("a value with no default still clashes, and a refused prefab leaves an event as it was", function()
  local scene, e = check.scene_with(assert(flow.compile(fighter(""))))
  raises('event "hit" has the values (damage: number, push: vec3) here, but (damage: number)', scene.prefab, scene, "b",
    { behaviours = { assert(flow.compile(fighter(', { "name": "push", "type": "vec3" }'))) } })
  raises("harm", scene.prefab, scene, "c",
    { behaviours = { assert(flow.compile(fighter(PUSH))) }, properties = { harm = { type = "name" } } })
  equal(#scene:describe().events.hit, 1)
  scene:send(e, "hit", 5)
  equal(scene:get(e, "harm"), 5)
end)

test("a graph from a Lua table may have empty tables and lists", function()
  local scene, e = check.scene_with(check.graph {
    own = {}, constants = { start = 3 }, properties = { n = { type = "int" } },
    tables = { none = { columns = check.pins "x:int", rows = {} } },
    nodes = { born = { type = "on", event = "spawned", out = "set" },
      set = { type = "set", properties = { n = { expr = "start + #none" } } } },
  })
  equal(scene:get(e, "n"), 3)
end)
