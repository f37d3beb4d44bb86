local test = ...
local flow, check = require "flow", require "check"
local equal, raises = check.equal, check.raises

local HINT = ' "gaurd" reaches nobody; did you mean "guard"?'

local function logged_scene(options)
  local scene, lines = flow.scene(options), {}
  scene:on_log(function(entity, text) lines[#lines + 1] = entity == nil and text or "from an entity: " .. text end)
  return scene, lines
end

local function guard_graph(nodes, executor, phase)
  return assert(flow.compile(([[{ "flow": 1, "events": { "alarm": [] }, "functions": { "ring": {} },
    "properties": { "position": { "type": "vec3" }, "n": { "type": "number" } }, "nodes": {
    "t": { "type": "tick", "phase": "%s", "out": "act" },
    %s } }]]):format(phase or "tick", nodes), { path = "guard.flow", executor = executor }))
end

local function kept(node)
  return '"who": { ' .. node .. ' }, "act": { "type": "set", "property": "n", "value": { "expr": "who.count" } }'
end

-- The node that is blamed, the kind of name, and the nodes.
local USES = {
  { "act", "behaviour", '"act": { "type": "broadcast", "behaviour": "gaurd", "event": "alarm" }' },
  { "act", "behaviour", '"act": { "type": "enable", "behaviour": "gaurd", "on": false }' },
  { "who", "behaviour", '"who": { "type": "enabled", "behaviour": "gaurd" }, '
    .. '"act": { "type": "set", "property": "n", "value": { "expr": "select(who.value, 1, 2)" } }' },
  { "act", "prefab", '"act": { "type": "for_each", "prefab": "gaurd" }' },
  { "who", "prefab", kept '"type": "count", "prefab": "gaurd"' },
  { "who", "behaviour", kept '"type": "nearest", "behaviour": "gaurd", "radius": 3' },
  { "who", "prefab", kept '"type": "sum", "prefab": "gaurd", "radius": 2, "value": { "expr": "who.each.n * 2" }' },
}

test("a graph's unknown name is logged once, with its place and the nearest name", function()
  for _, executor in ipairs(check.executors) do
    for _, use in ipairs(USES) do
      local graph = guard_graph(use[3], executor)
      local scene, lines = logged_scene()
      scene:prefab("guard", { behaviours = { graph } })
      scene:update(1)
      equal(lines, {})
      for _ = 1, 40 do scene:spawn("guard") end
      scene:update(1)
      equal(lines, { ('warning: guard.flow:4: node "%s": unknown %s'):format(use[1], use[2]) .. HINT })
      scene:update(1)
      equal(#lines, 1)
    end
  end
end)

test("workers report an unknown name as one thread does", function()
  for _, plan in ipairs { "adaptive", "grid", "scan" } do
    local scene, lines = logged_scene { threads = 3, plan = plan }
    scene:prefab("guard", { behaviours = { guard_graph(USES[6][3], nil, "update") } })
    for _ = 1, 1500 do scene:spawn("guard") end
    scene:update(1)
    scene:update(1)
    equal(lines, { 'warning: guard.flow:4: node "who": unknown behaviour' .. HINT })
  end
end)

test("a name that is defined before its first use is not reported", function()
  for _, use in ipairs(USES) do
    local scene, lines = logged_scene()
    scene:prefab("guard", { behaviours = { guard_graph(use[3]) } })
    local query = scene:query { prefab = "gaurd" }
    scene:update(1)
    scene:spawn("guard")
    scene:prefab("gaurd", { behaviours = { flow.behaviour { name = "gaurd" } } })
    scene:update(1)
    equal(query:count(), 0)
    equal(scene:list("gaurd"), {})
    equal(lines, {})
  end
end)

test("a name that is defined after its warning works", function()
  local scene, lines = logged_scene()
  scene:prefab("guard", { behaviours = { guard_graph(USES[5][3]) } })
  local guard = scene:spawn("guard")
  scene:update(1)
  scene:prefab("gaurd")
  scene:spawn("gaurd")
  scene:update(1)
  equal(scene:get(guard, "n"), 1)
  equal(#lines, 1)
end)

test("another behaviour's variable is reported once an entity has the graph", function()
  local scene, lines = logged_scene()
  scene:prefab("p", { behaviours = { check.graph {
    name = "guard", properties = { ["gaurd.alert"] = { type = "bool", own = false } },
  } } })
  scene:update(1)
  equal(lines, {})
  scene:spawn("p")
  scene:update(1)
  scene:update(1)
  equal(lines, { 'warning: behaviour "guard": unknown behaviour' .. HINT })
end)

test("each of Lua's calls reports an unknown name at once", function()
  local calls = {
    { "behaviour", function(scene) scene:broadcast("gaurd", "alarm") end },
    { "behaviour", function(scene) scene:each("gaurd", error) end },
    { "behaviour", function(scene) scene:each_rows("gaurd", error) end },
    { "behaviour", function(scene) equal(scene:list("gaurd"), {}) end },
    { "behaviour", function(scene, entity) equal(scene:enabled(entity, "gaurd"), false) end },
    { "behaviour", function(scene) equal(scene:query { behaviour = "gaurd" }:count(), 0) end },
    { "prefab", function(scene) equal(scene:query { prefab = "gaurd" }:select({}), 0) end },
    { "prefab", function(scene) equal(scene:query { prefab = "gaurd", shape = "ball" }:nearest(0, 0, 0, 1), nil) end },
  }
  for _, call in ipairs(calls) do
    local scene, lines = logged_scene()
    scene:prefab("guard", { behaviours = { guard_graph '"act": { "type": "sequence" }' } })
    local entity = scene:spawn("guard")
    for _ = 1, 2 do
      call[2](scene, entity)
      equal(lines, { "warning: unknown " .. call[1] .. HINT })
    end
  end
end)

test("calls that refuse an unknown name give the nearest", function()
  local scene = flow.scene()
  scene:prefab("guard", { behaviours = { guard_graph '"act": { "type": "spawn", "prefab": "gaurd" }' } })
  local entity, hint = scene:spawn("guard"), 'did you mean "guard"?'
  for _, method in ipairs { "spawn", "spawner", "count", "entities" } do raises(hint, scene[method], scene, "gaurd") end
  raises(hint, scene.enable, scene, entity, "gaurd")
  raises(hint, scene.prefab, scene, "captain", { extends = "gaurd" })
  raises(hint, scene.update, scene, 1)
end)

test("a prefab's name given for a behaviour is pointed out", function()
  local scene, lines = logged_scene()
  scene:prefab("tower")
  scene:list("tower")
  equal(lines, { 'warning: unknown behaviour "tower" reaches nobody, though there is a prefab of that name' })
end)

test("warnings are bounded, and their hook may use the scene or fail", function()
  local scene, lines = logged_scene()
  for i = 1, 1100 do scene:list("made up " .. i) end
  equal(#lines, 1001)
  check.holds(lines[1001], "will not be shown")
  scene = flow.scene()
  local heard = 0
  scene:on_log(function()
    heard = heard + 1
    scene:list("second")
    if heard == 2 then error("no paper") end
  end)
  raises("no paper", scene.list, scene, "first")
  equal(heard, 2)
end)

test("a failure names its file, line, node and entity", function()
  local failures = {
    { '"act": { "type": "call", "name": "ring" }', 'nothing is bound to the function "ring"' },
    { '"act": { "type": "spawn", "prefab": "shot" }', 'behaviour "guard" spawns the prefab "shot"' },
    { '"act": { "type": "repeat", "count": 2000000000 }', "" },
  }
  for _, executor in ipairs(check.executors) do
    for _, failure in ipairs(failures) do
      local scene = flow.scene()
      scene:prefab("p", { behaviours = { guard_graph(failure[1], executor) } })
      scene:destroy(scene:spawn("p"))
      local place = ('guard.flow:4: node "act", entity %.0f (p#2): '):format(scene:spawn("p"))
      raises(place .. failure[2], scene.update, scene, 1)
    end
  end
end)

test("a Lua function's error keeps its traceback, and one that is no string is left alone", function()
  local scene, thrown = flow.scene(), {}
  scene:prefab("p", { behaviours = { guard_graph '"act": { "type": "call", "name": "ring" }' } })
  scene:spawn("p")
  scene:bind("ring", function() error("cracked", 0) end)
  raises('guard.flow:4: node "act", entity 1 (p#1): cracked\nstack traceback:', scene.update, scene, 1)
  scene:bind("ring", function() error(thrown) end)
  assert(select(2, pcall(scene.update, scene, 1)) == thrown)
end)

test("a stripped blob names its behaviour", function()
  local scene, lines = logged_scene()
  local graph = guard_graph((USES[2][3]:gsub(" }$", ', "out": "go" }, "go": { "type": "call", "name": "ring" }')))
  scene:prefab("p", { behaviours = { assert(flow.compile(graph:blob(), { strip = true })) } })
  scene:spawn("p")
  raises('behaviour "guard", entity 1 (p#1): nothing is bound', scene.update, scene, 1)
  equal(lines, { 'warning: behaviour "guard": unknown behaviour' .. HINT })
end)
