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

test("a graph from a Lua table may have empty tables and lists", function()
  local scene, e = check.scene_with(check.graph {
    own = {}, constants = { start = 3 }, properties = { n = { type = "int" } },
    tables = { none = { columns = check.pins "x:int", rows = {} } },
    nodes = { born = { type = "on", event = "spawned", out = "set" },
      set = { type = "set", properties = { n = { expr = "start + #none" } } } },
  })
  equal(scene:get(e, "n"), 3)
end)
