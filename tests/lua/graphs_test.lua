local test = ...
local flow, check = require "flow", require "check"
local equal, all, raises, holds, pins = check.equal, check.all, check.raises, check.holds, check.pins

local DOOR = [[
{ "flow": 1, "name": "door", // opens
  "properties": { "open": { "type": "bool" } }, "events": { "knock": [] },
  "nodes": { "knock": { "type": "on", "event": "knock", "out": "open" },
             "open": { "type": "set", "property": "open", "value": true } } }]]

local function opens(graph)
  local scene, door = check.scene_with(graph)
  scene:send(door, "knock")
  return scene:get(door, "open")
end

test("text, a file and a blob give one graph, in each executor", function()
  for _, executor in ipairs(check.executors) do
    local results = all(flow.load(check.file(DOOR), { executor = executor }))
    local graph = results[1]
    equal({ results.n, graph:name(), graph:executor(), opens(graph), graph:warnings() },
      { 1, "door", executor == "default" and "batched" or executor, true, {} })
    assert(opens(assert(flow.compile(graph:blob(), { executor = executor }))))
  end
  equal(flow.compile(DOOR):executor(), "batched")
  equal(flow.compile(DOOR, { portable = true }):dispatch(), "portable")
  equal(flow.compile(DOOR, { strip = true }):sources(), {})
  holds(flow.compile(DOOR):emit_c("my_door"), "my_door")
end)

test("a table compiles to the same blob as its text", function()
  local graph = assert(flow.compile({
    flow = 1, name = "door", properties = { open = { type = "bool" } }, events = { knock = {} }, functions = {},
    nodes = {
      knock = { type = "on", event = "knock", out = { "open" } },
      open = { type = "set", property = "open", value = true, out = {} },
    },
  }, { strip = true }))
  assert(graph:blob() == flow.compile(DOOR, { strip = true }):blob())
end)

test("a table keeps its numbers and texts exactly, and a switch's labels may be numbers", function()
  local text = 'a "quote", \\, a\nline and é'
  local scene, e = check.scene_with(check.graph {
    properties = { n = { type = "number", default = 0.1 + 0.2 }, word = { type = "name", default = text } },
    events = { pick = pins("which:int") },
    nodes = {
      pick = { type = "on", event = "pick", out = "switch" },
      switch = { type = "switch", value = { from = "pick.which" }, cases = { [1] = "one" } },
      one = { type = "set", property = "n", value = -1e-300 },
    },
  })
  equal({ scene:get(e, "n"), scene:get(e, "word") }, { 0.1 + 0.2, text })
  scene:send(e, "pick", 1)
  equal(scene:get(e, "n"), -1e-300)
end)

test("a table that no text could stand for is a fault", function()
  local cycle = {}
  cycle.nodes = cycle
  holds(select(2, flow.compile(cycle)), "holds itself")
  holds(select(2, flow.compile { nodes = { a = { value = print } } }), "nodes.a.value: a graph cannot hold a function")
  holds(select(2, flow.compile { nodes = { a = { value = 1 / 0 } } }), "cannot hold the number")
  raises("a string or a table", flow.compile, 3)
  raises('"executor" must be one of', flow.compile, DOOR, { executor = "fast" })
end)

test("all faults come back, with file and line", function()
  local graph, message, diagnostics = flow.compile(
    '{ "flow": 1, "nodes": {\n"a": { "type": "onn" },\n"b": { "type": "dellay" } } }', { path = "bad.flow" })
  equal({ graph, #diagnostics, diagnostics[2].file, diagnostics[2].line, diagnostics[2].warning },
    { nil, 2, "bad.flow", 3, false })
  equal(message, diagnostics[1].text .. "\n" .. diagnostics[2].text)
  holds(message, "bad.flow:2: ")
  holds(select(2, flow.load("no such file.flow")), "no such file.flow")
end)

test("a graph keeps its warnings", function()
  local warnings = check.graph { nodes = { lonely = { type = "once" } } }:warnings()
  equal({ #warnings, warnings[1].warning }, { 1, true })
  holds(warnings[1].text, "lonely")
end)

test("read stands in for the file system, also for files that a graph uses", function()
  local archive = {
    ["level/main.flow"] = '{ "flow": 1, "use": ["shared.flow"], "nodes": {} }',
    ["level/shared.flow"] = '{ "flow": 1, "properties": { "gold": { "type": "int", "default": 3 } } }',
  }
  local function read(path)
    collectgarbage()
    return archive[path] and archive[path] .. " "
  end
  local graph = assert(flow.load("level/main.flow", { read = read }))
  local scene, e = check.scene_with(graph)
  equal({ graph:name(), graph:sources(), scene:get(e, "gold") }, { "main", { "main.flow", "shared.flow" }, 3 })
  archive["level/shared.flow"] = nil
  holds(select(2, flow.load("level/main.flow", { read = read })), "shared.flow")
  raises("torn archive", flow.load, "a.flow", { read = function() error("torn archive") end })
  raises("a string or nil", flow.load, "a.flow", { read = function() return 5 end })
end)

test("a graph and a Lua behaviour on one entity meet in its properties", function()
  local fall = check.graph {
    name = "fall", properties = { height = { type = "number", default = 10 } },
    variables = { steps = { type = "int" } },
    nodes = {
      tick = { type = "tick", out = { "drop", "count" } },
      drop = { type = "set", property = "height", value = { expr = "self.height - tick.dt" } },
      count = { type = "set_variable", variable = "steps", value = { expr = "steps + 1" } },
    },
  }
  local scene, e = check.scene_with(fall, {
    name = "halve", properties = { height = 0 },
    tick = function(scene, self) scene:set(self, "height", scene:get(self, "height") / 2) end,
  })
  scene:update(2)
  equal({ scene:get(e, "height"), scene:get(e, "fall.steps") }, { 4, 1 })
  holds(fall:explain(), "batched")
  holds(scene:explain(), "fall")
end)

test("an expression of literals wraps only where an int is needed, and then with a warning", function()
  local function outcome(kind, text)
    local graph = check.graph { constants = { big = 100000 }, properties = { r = { type = kind } }, nodes = {
      born = { type = "on", event = "spawned", out = "put" },
      put = { type = "set", property = "r", value = { expr = text } } } }
    local scene, e = check.scene_with(graph)
    return { scene:get(e, "r"), #graph:warnings() }
  end
  check.equal(outcome("number", "60 * 60 * 24 * 365 * 100 * 2"), { 6307200000, 0 })
  check.equal(outcome("number", "max(big // 2, 1) * big"), { 5e9, 0 })
  check.equal(outcome("bool", "2147483647 + 1 > 0"), { true, 0 })
  check.equal(outcome("int", "big * big"), { 1410065408, 1 })
  check.equal(outcome("int", "0x80000000 - 1"), { 2147483647, 0 })
end)
