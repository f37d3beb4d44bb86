-- What follows an edit of a running graph, by a reload and by a restore.
local test = ...
local flow, check = require "flow", require "check"
local equal, all, holds = check.equal, check.all, check.holds

local function read(path)
  local file = assert(io.open(path, "rb"))
  local bytes = file:read("*a")
  file:close()
  return bytes
end

local LIFT = read "tests/compatibility/save/lift.flow"

---The lift's graph, with each of the texts replaced by the one that follows it.
local function lift(...)
  local text, edits = LIFT, { ... }
  for i = 1, #edits, 2 do
    local first, last = assert(text:find(edits[i], 1, true))
    text = text:sub(1, first - 1) .. edits[i + 1] .. text:sub(last + 1)
  end
  return assert(flow.compile(text, { path = "lift.flow" }))
end

local function scene_of(graph)
  local scene = flow.scene()
  scene:prefab("p", { behaviours = { graph } })
  return scene
end

---Brings the lift to where lift.save has it, and then to the edited graph in one of three ways.
local function edited(way, new, old)
  old = old or lift()
  local scene = scene_of(old)
  local e = scene:spawn("p")
  scene:update(1)
  for _, event in ipairs { "b", "next", "next" } do scene:send(e, event) end
  if way == "reload" then return scene, e, assert(scene:reload(old, new)) end
  local save = way == "restore" and scene:save() or read "tests/compatibility/save/lift.save"
  scene = scene_of(new)
  return scene, e, assert(scene:restore(save))
end

local WAYS = { "reload", "restore", "old save" }
local WIRES = {
  seconds = { '"seconds": 2', '"seconds": { "expr": "self.top / 100" }' },
  start = { '"start": 100', '"start": { "expr": "self.top / 2" }' },
  ["end"] = { '"end": 200', '"end": { "expr": "self.top" }' },
}

local function goes_on_to_200(scene, e, dropped)
  equal(dropped, {})
  scene:update(0.5)
  equal(scene:get(e, "height"), 175)
  scene:update(1)
  equal(scene:get(e, "height"), 200)
end

test("a running tween keeps its inputs, whatever they become", function()
  goes_on_to_200(edited("old save", lift()))
  for _, way in ipairs { "reload", "restore" } do
    goes_on_to_200(edited(way, lift('"end": 200', '"end": 900')))
    for _, wire in pairs(WIRES) do
      goes_on_to_200(edited(way, lift(wire[1], wire[2])))
      goes_on_to_200(edited(way, lift(), lift(wire[1], wire[2])))
    end
  end
end)

test("a tween whose input an old save lacks stops where it is, and is listed", function()
  for input, wire in pairs(WIRES) do
    local scene, e, dropped = edited("old save", lift(wire[1], wire[2]))
    equal(dropped, { ('lift: state "move.%s"'):format(input) })
    scene:update(2)
    equal(scene:get(e, "height"), 150)
  end
end)

test("wait_all knows its events by name", function()
  for _, way in ipairs(WAYS) do
    local scene, e, dropped = edited(way, way == "old save" and lift() or lift('["a", "b"]', '["b", "a"]'))
    equal(dropped, {})
    scene:send(e, "b")
    equal(scene:get(e, "said"), 0)
    scene:send(e, "a")
    equal(scene:get(e, "said"), 1)
  end
  local scene, e, dropped = edited("reload", lift('["a", "b"]', '["a"]', '"both.b"', "[]"))
  equal(dropped, { 'lift: state "both.arrived[b]"' })
  scene:send(e, "a")
  equal(scene:get(e, "said"), 1)
end)

test("a multi_gate that is made random fires only the outs that are left", function()
  for _, way in ipairs(WAYS) do
    local scene, e, dropped = edited(way, lift('"multi_gate"', '"multi_gate", "order": "random"'))
    equal(dropped, {})
    for _ = 1, 2 do
      scene:send(e, "next")
      equal(scene:get(e, "said"), 1)
    end
  end
end)

test("an edited period applies from the next firing", function()
  for _, way in ipairs(WAYS) do
    local scene, e, dropped = edited(way, lift('"seconds": 1.5', '"seconds": 0.25'))
    equal(dropped, {})
    scene:update(0.25)
    equal(scene:get(e, "said"), 0)
    scene:update(1.25)
    equal(scene:get(e, "said"), 5)
  end
  for _, way in ipairs { "reload", "restore" } do
    local _, _, dropped = edited(way, lift('"seconds": 1.5', '"seconds": { "expr": "self.top" }'))
    equal(dropped, { 'lift: timer "beat.out": period' })
  end
end)

local function scheduler(nodes, name)
  local starts = {}
  for id, node in pairs(nodes) do
    node.type, node.event, node["repeat"], node.to = "schedule", "a", true, { expr = "go.to" }
    starts[#starts + 1] = id
  end
  nodes.go = { type = "on", event = "go", out = starts }
  return assert(flow.compile { flow = 1, name = name or "beacon", nodes = nodes,
    events = { a = {}, go = { { name = "to", type = "entity" } } } })
end

test("a scheduled timer follows the period of the node that started it, and no other timer does", function()
  for _, way in ipairs { "reload", "restore" } do
    local old, twin = scheduler { x = { seconds = 1 }, y = { seconds = 1 } }, scheduler { x = { seconds = 1 } }
    local new = scheduler({ z = { seconds = 0.5, was = "x" }, x = { seconds = 9 }, y = { seconds = 0.25 } })
    local function open(graph)
      local scene = scene_of(graph)
      scene:prefab("twin", { behaviours = { twin } })
      scene:prefab("rock", {})
      return scene
    end
    local scene, heard = open(old), {}
    local ours, twins, games, sender = scene:spawn("rock"), scene:spawn("rock"), scene:spawn("p"), scene:spawn("p")
    scene:send(sender, "go", ours)
    scene:destroy(sender)
    scene:send(scene:spawn("twin"), "go", twins)
    scene:every(1, games, "a")
    scene:update(0)
    if way == "reload" then
      equal(scene:reload(old, new), {})
    else
      local save = scene:save()
      scene = open(new)
      equal(scene:restore(save), {})
    end
    scene:on("a", function(e) heard[e] = (heard[e] or 0) + 1 end)
    scene:update(2)
    equal(heard, { [ours] = 3 + 5, [twins] = 2, [games] = 2 })
    heard = {}
    equal(scene:reload(new, scheduler({ z = { seconds = 2 }, y = { seconds = 1e12 } }, "renamed")), {})
    scene:update(4)
    equal(heard, { [ours] = 2 + 1, [twins] = 4, [games] = 4 })
  end
end)

test("running timers whose wired period was edited are listed, and no others", function()
  local function wired(text, ...)
    return lift('"seconds": 1.5', '"seconds": { "expr": "' .. text .. '" }', ...)
  end
  local function scheduled(text)
    return wired(text, '"timer"', '"schedule", "event": "a", "repeat": true', ', "out": "add" }', " }")
  end
  local function searching(fold, ...)
    return wired("all.value", '"beat":  {',
      '"all": { "type": "' .. fold .. '", "behaviour": "lift", "value": { "expr": "self.top" } }, "beat": {', ...)
  end
  local MORE, TIMER, EVENT = { '"said":', '"age": { "type": "vec3" }, "said":' }, 'lift: timer "beat.out": period',
    'event "a": period'
  for _, way in ipairs { "reload", "restore" } do
    local function listed(new, old) return (select(3, edited(way, new, old))) end
    for _, text in ipairs { "self.top / 50", "self.height / 100", "self.top * 100" } do
      equal(listed(wired(text), wired "self.top / 100"), { TIMER })
    end
    equal(listed(wired("self.top / 100", MORE[1], MORE[2]), wired "self.top / 100"), {})
    local renamed = wired("self.top / 100", '"beat"]', '"pulse"]', '"beat":  {', '"pulse": { "was": "beat",')
    equal(listed(renamed, wired "self.top / 100"), {})
    equal(listed(searching("sum", MORE[1], MORE[2]), searching "sum"), {})
    equal(listed(searching "maximum", searching "sum"), { TIMER })
    equal(listed(scheduled "self.top / 100", scheduled "self.top / 100"), {})
    equal(listed(scheduled "self.top / 50", scheduled "self.top / 100"), { EVENT })
    equal(listed(scheduled "self.top / 50", scheduled "2"), { EVENT })
    equal(listed(scheduled "2", scheduled "self.top / 100"), {})
  end
end)

test("a timer can be cancelled after an edit has changed its period or its event's values", function()
  local function beacon(seconds, values)
    return assert(flow.compile { flow = 1, name = "beacon", events = { a = values or {}, go = {} }, nodes = {
      go = { type = "on", event = "go", out = "beat" },
      beat = { type = "schedule", event = "a", ["repeat"] = true, seconds = seconds, args = values and { x = 1 } },
    } })
  end
  for _, way in ipairs { "reload", "restore" } do
    local old, heard = beacon(1), {}
    local scene = scene_of(old)
    local first, second = scene:spawn("p"), scene:spawn("p")
    local timers = { scene:every(1, first, "a"), scene:after(2, first, "a"), scene:every(1, second, "a") }
    if way == "reload" then
      assert(scene:reload(old, beacon(0.5)))
    else
      local save = scene:save()
      scene = scene_of(beacon(1, { { name = "x", type = "number" } }))
      equal(scene:restore(save), { 'event "a": value "x"' })
    end
    scene:on("a", function(e) heard[e] = true end)
    scene:cancel(timers[1])
    scene:cancel(timers[2])
    scene:update(3)
    equal(heard, { [second] = true })
    heard = {}
    assert(scene:restore(scene:save()))
    scene:cancel(timers[3])
    scene:update(3)
    equal(heard, {})
  end
end)

test("an output that was not kept, and that an edit reads later, is listed", function()
  local new = lift('"said", "value": { "expr": "self.said + 1"', '"top", "value": { "expr": "move.value"')
  for _, way in ipairs(WAYS) do equal(select(3, edited(way, new)), { 'lift: state "move.value"' }) end
  local with_new_node = lift('"both.a" }', '"kept" }, "kept": { "type": "let", "value": { "expr": "self.said" } }',
    '"self.said + 1"', '"kept.value"')
  equal(select(3, edited("reload", with_new_node)), {})
end)

test("a prefab that is defined with a graph that has been replaced runs the latest", function()
  local function adding(n) return lift('"both.a"', '"add"', "self.said + 1", "self.said + " .. n) end
  local function added(scene, prefab)
    local e = scene:spawn(prefab)
    scene:send(e, "a")
    return scene:get(e, "said")
  end
  local first, second, third = adding(1), adding(2), adding(3)
  local scene = scene_of(first)
  assert(scene:reload(first, second))
  scene:prefab("late", { behaviours = { first } })
  equal(added(scene, "late"), 2)
  assert(scene:reload(second, third))
  scene:prefab("later", { behaviours = { first } })
  equal(all(added(scene, "late"), added(scene, "later")), all(3, 3))
  assert(scene:reload(third, first))
  scene:prefab("last", { behaviours = { second } })
  equal(all(added(scene, "late"), added(scene, "last")), all(1, 1))
  equal(added(scene_of(second), "p"), 2)
end)

local function holder(name, variables)
  return assert(flow.compile { flow = 1, name = name, variables = variables, nodes = {} })
end

test("queries, spawners and accessors follow a variable to its new type or name", function()
  for _, case in ipairs {
    { "g", { v = { type = "number" } }, "g.v", 2.5 },
    { "g", { w = { type = "int", was = "v" } }, "g.w", 2 },
    { "h", { v = { type = "int" } }, "h.v", 2 },
  } do
    local old = holder("g", { v = { type = "int" } })
    local scene = scene_of(old)
    local spawn, get, set = scene:spawner("p", "g.v"), scene:property("g.v")
    local query = scene:query { behaviour = "g", where = { { "g.v", ">" } }, value = "g.v" }
    local e = spawn(1)
    equal(assert(scene:reload(old, holder(case[1], case[2]))), {})
    equal(get(e), 1)
    set(e, 7)
    equal(all(get(spawn(case[4])), get(spawn(5)), scene:get(e, case[3])), all(case[4], 5, 7))
    equal(all(query:sum(nil, 4)), all(12, 2))
  end
end)

test("a type that the host's query could not follow is refused", function()
  local old = holder("g", { v = { type = "int" } })
  local scene = scene_of(old)
  scene:query { behaviour = "g", where = { { "g.v", ">" } } }
  holds(select(2, scene:reload(old, holder("g", { v = { type = "name" } }))), '"g.v" is a name here, but an int')
end)

test("listeners of a variable that is renamed are listed", function()
  local old = holder("g", { v = { type = "int" } })
  local scene = scene_of(old)
  scene:on_change("g.v", function() end)
  equal(scene:reload(old, holder("g", { w = { type = "int", was = "v" } })), { 'listeners of "g.v"' })
end)

---A gate whose outs, each a letter, say their letter. `more` are further keys of its node.
local function gate(outs, more, id)
  local node = { type = "multi_gate", outs = {} }
  local nodes = { on = { type = "on", event = "next", out = id or "gate" }, [id or "gate"] = node }
  for letter in outs:gmatch "." do
    table.insert(node.outs, letter)
    nodes[letter] = { type = "log", message = letter }
  end
  for key, value in pairs(more or {}) do node[key] = value end
  return assert(flow.compile { flow = 1, name = "talk", events = { next = {} }, nodes = nodes })
end

test("a multi_gate knows which outs have fired by their targets", function()
  for _, case in ipairs {
    { gate "dcba", "dc" }, { gate "xabcd", "xcd" }, { gate "bcd", "cd", { 'talk: state "gate.outs[0]"' } },
    { gate "axcd", "cd" }, { gate "abc", "c" }, { gate("cab", { order = "random" }), "c" },
    { gate("dab", { was = "gate" }, "renamed"), "d" }, { gate("ba", { loop = true }), "bababa" },
  } do
    for _, way in ipairs { "reload", "restore" } do
      local old, said = gate "abcd", ""
      local dropped
      local scene = scene_of(old)
      local e = scene:spawn("p")
      scene:on_log(function() end)
      for _ = 1, 2 do scene:send(e, "next") end
      if way == "reload" then
        dropped = scene:reload(old, case[1])
      else
        local save = scene:save()
        scene = scene_of(case[1])
        dropped = scene:restore(save)
      end
      scene:on_log(function(_, text) said = said .. text end)
      for _ = 1, 6 do scene:send(e, "next") end
      equal({ said, dropped }, { case[2], case[3] or {} })
    end
  end
end)

local VERSIONS = {
  [".flow"] = [[{ "flow": 1, "name": "v", "properties": { "n": { "type": "int" } }, "events": { "ask": [] }, "nodes": {
    "on": { "type": "on", "event": "ask", "out": "set" }, "set": { "type": "set", "property": "n", "value": %d } } }]],
  [".lua"] = [[return require("flow").script { name = "v", properties = { n = 0 }, events = { ask = {} },
    on = { ask = function(self) self.n = %d end } }]],
}

test("a file that is loaded several times is reloaded in every copy", function()
  for ending, text in pairs(VERSIONS) do
    local path, other = check.file(""), check.file("")
    path, other = check.file(text:format(1), path .. ending), check.file(text:format(1), other .. ending)
    local scene, copies = flow.scene(), {}
    for i = 1, 3 do copies[i] = assert(flow.load(i == 2 and path:gsub("/", "/./", 1) or path)) end
    local function version_of(prefab, behaviour)
      if behaviour then scene:prefab(prefab, { behaviours = { behaviour } }) end
      local e = scene:spawn(prefab)
      scene:send(e, "ask")
      return scene:get(e, "n")
    end
    equal({ version_of("a", copies[1]), version_of("b", copies[2]), version_of("other", flow.load(other)) },
      { 1, 1, 1 })
    local first, second = scene:watch(copies[1]), scene:watch(copies[2])
    for version = 2, 4 do
      check.file(text:format(version), path)
      equal(all(first:poll()), all(true, {}))
      equal({ version_of "a", version_of "b", version_of "other" }, { version, version, 1 })
      equal(all(second:poll()), all(true, {}))
      first, second = second, first
    end
    equal(version_of("late", copies[3]), 4)
    check.file(text:format(1), path)
    equal(version_of("changed back", flow.load(path)), 1)
  end
end)
