local test = ...
local flow, check, world = require "flow", require "check", require "world"
local equal, all, raises, holds = check.equal, check.all, check.raises, check.holds

test("a save continues to the same checksum in a new process, on either VM and in any executor", function()
  local scene = world.peopled("stepped")
  local at_save = world.run(scene, 53)
  local path = check.file(scene:save())
  local wanted = world.run(scene, 200)
  assert(wanted ~= at_save)
  for vm, executor in pairs { ["lua5.4"] = check.executors[#check.executors], luajit = "batched" } do
    equal(check.run_on(vm, ([[
      local world = dofile "tests/lua/world.lua"
      local scene = world.empty(%q)
      local dropped = assert(scene:restore(assert(io.open(%q, "rb")):read("*a")))
      print(#dropped, scene:checksum(), world.run(scene, 200))
    ]]):format(executor, path)), ("0\t%s\t%s\n"):format(at_save, wanted))
  end
end)

test("a damaged save is refused and leaves the scene as it was", function()
  local scene = world.peopled()
  local save = scene:save()
  local before = world.run(scene, 30)
  for _, damaged in ipairs { "", "nonsense", save:sub(1, -10), save:sub(1, 99) .. "\254" .. save:sub(101) } do
    local dropped, message = scene:restore(damaged)
    assert(dropped == nil and #message > 0)
    equal(scene:checksum(), before)
  end
  raises("a save, as a string, is needed", scene.restore, scene, nil)
  scene:each("tally", function() raises("save", scene.save, scene) end)
end)

test("the time profile counts Lua behaviours and bound functions, and leaves results alone", function()
  local plain, timed = world.peopled(), world.peopled()
  timed:time_profile(true)
  equal(world.run(timed, 20), world.run(plain, 20))

  local scene = flow.scene()
  scene:prefab("bell", { behaviours = { flow.behaviour {
    name = "bell", events = { ring = {} }, functions = { sound = {} },
    tick = function() end,
    on = { ring = function(s, self) s:call(self, "sound") end },
  } } })
  equal(#scene:read_time_profile(), 0)
  scene:bind("sound", function() raises("time profile", scene.time_profile, scene, false) end)
  scene:time_profile(true)
  local bell = scene:spawn("bell")
  for _ = 1, 300 do scene:send(bell, "ring") end
  for _ = 1, 7 do scene:update(0.1) end
  local calls = {}
  for _, part in ipairs(scene:read_time_profile()) do
    calls[table.concat({ part.kind, part.behaviour, part.name, part.subject }, ",")] = part.calls
    assert(part.seconds >= 0 and part.members == 0)
  end
  equal(calls["handler,bell,,ring"], 300)
  equal(calls["function,,sound,"], 300)
  equal(calls["tick,bell,,tick"], 7)
  equal(calls["behaviour,bell,,"], 307)
  equal(calls["update,,,"], 7)
  assert(scene:chrome_trace():find('"name":"bell (ring)"', 1, true))
end)

local function counter(edit)
  local definition = {
    name = "counter", properties = { total = { type = "int" } }, variables = { spare = { type = "int", default = 3 } },
    events = { add = {} },
    nodes = {
      add = { type = "on", event = "add", out = "count" },
      count = { type = "counter", out = "show" },
      show = { type = "set", property = "total", value = { from = "count.count" } },
    },
  }
  if edit then edit(definition) end
  return check.graph(definition)
end

test("restore lists what it had to drop", function()
  local save = check.scene_with(counter()):save()
  local dropped = check.scene_with(counter(function(graph) graph.variables = nil end)):restore(save)
  equal(#dropped, 1)
  holds(dropped[1], "spare")
end)

test("a reload keeps state by node id, and a refused one leaves the old graph running", function()
  local old = counter()
  local scene, e = check.scene_with(old)
  scene:send(e, "add")
  local new = counter(function(graph) graph.nodes.show.value = { expr = "count.count * 100" } end)
  equal(scene:reload(old, new), {})
  scene:send(e, "add")
  equal(scene:get(e, "total"), 200)
  local dropped, message = scene:reload(new, counter(function(graph) graph.events.add = check.pins("n:int") end))
  equal(dropped, nil)
  holds(message, "add")
  scene:send(e, "add")
  equal(scene:get(e, "total"), 300)
  raises("a graph is needed", scene.reload, scene, new, nil)
end)

test("a variable that a reload gives another type is read as that, also by old accessors", function()
  local old = counter()
  local scene, e = check.scene_with(old)
  local get, set = scene:property("counter.spare")
  equal({ get(e), scene:get(e, "counter.spare") }, { 3, 3 })
  assert(scene:reload(old,
    counter(function(graph) graph.variables.spare = { type = "vec3", default = { 1, 2, 3 } } end)))
  equal(all(get(e)), all(1, 2, 3))
  set(e, 4, 5, 6)
  equal(all(scene:get(e, "counter.spare")), all(4, 5, 6))
end)

test("a watcher follows a file and its subgraph, and reports a faulty edit once", function()
  local function part(value)
    return ([[{ "flow": 1, "interface": { "in_events": ["in"] }, "properties": { "n": { "type": "int" } },
      "nodes": { "in": { "type": "input", "out_events": { "in": "set" } },
                 "set": { "type": "set", "property": "n", "value": %s } } }]]):format(value)
  end
  local inner = check.file(part(1))
  local graph = assert(flow.load(check.file(([[{ "flow": 1, "name": "main", "events": { "go": [] }, "nodes": {
    "go": { "type": "on", "event": "go", "out": "part" }, "part": { "type": "subgraph", "file": %q } } }]])
    :format(inner:match("[^/]*$")))))
  local scene, e = check.scene_with(graph)
  local watcher = scene:watch(graph)
  local function result()
    scene:send(e, "go")
    return scene:get(e, "n")
  end
  equal({ watcher:poll(), result(), watcher:graph() == graph }, { false, 1, true })
  check.file(part(2), inner)
  equal(all(watcher:poll()), all(true, {}))
  equal({ result(), watcher:poll(), watcher:graph() == graph }, { 2, false, false })
  check.file(part('"two"'), inner)
  local reloaded, message = watcher:poll()
  equal(reloaded, nil)
  holds(message, inner:match("[^/]*$") .. ":3:")
  equal({ watcher:poll(), result(), watcher:fault() }, { false, 2, message })
  check.file(part(2), inner)
  equal(all(watcher:poll(), watcher:fault()), all(false, nil))
  os.remove(inner)
  equal(watcher:poll(), nil)
  check.file(part(3), inner)
  equal({ (watcher:poll()), result() }, { true, 3 })
  raises("only a graph from flow.load", scene.watch, scene, counter())
end)

test("a trace finds what wrote a property", function()
  local scene, e = check.scene_with(counter())
  local steps = {}
  scene:trace(function(step) steps[#steps + 1] = step end)
  scene:send(e, "add")
  scene:trace(nil)
  scene:send(e, "add")
  local last = steps[#steps]
  equal({ #steps, last.self, last.behaviour, last.node, last.type, last.event, last.subject, last.values.value },
    { 3, e, "counter", "show", "set", "in", "total", 1 })
  assert(last.line > 1)
  scene:trace(function() scene:set(e, "total", 0) end)
  raises("set a property", scene.send, scene, e, "add")
end)

test("a profile counts each node, the busiest first", function()
  local scene, e = check.scene_with(counter(function(graph) graph.nodes.add.out = { "count", "show" } end))
  scene:profile(true)
  for _ = 1, 3 do scene:send(e, "add") end
  scene:profile(false)
  scene:send(e, "add")
  equal(scene:read_profile(), {
    { behaviour = "counter", node = "show", count = 6 }, { behaviour = "counter", node = "add", count = 3 },
    { behaviour = "counter", node = "count", count = 3 },
  })
end)
