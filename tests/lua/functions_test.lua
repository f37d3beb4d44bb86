local test = ...
local check = require "check"
local equal, all, raises, pins = check.equal, check.all, check.raises, check.pins

local function caller()
  return check.scene_with {
    name = "b", events = { go = {} },
    functions = {
      none = {}, one = { inputs = pins("n:int"), outputs = pins("twice:int") },
      two = { inputs = pins("word:name"), outputs = pins("who:entity", "word:name") },
      three = { inputs = pins("v:vec3"), outputs = pins("v:vec3") },
      four = { outputs = pins("v:vec3", "ok:bool") },
    },
  }
end

local function idle_and_busy(body)
  body(caller())
  local scene, e = caller()
  scene:on("go", function() body(scene, e) end)
  scene:send(e, "go")
end

test("a call returns exactly what is declared", function()
  idle_and_busy(function(scene, e)
    scene:bind("none", function() return "surplus" end)
    scene:bind("one", function(_, n) return 2 * n, "surplus" end)
    scene:bind("two", function(self, word) return self, word .. "!" end)
    scene:bind("three", function(_, x, y, z) return z, y, x end)
    scene:bind("four", function() return 1, 2, 3, true end)
    for i = 1, 3 do
      equal(all(scene:call(e, "none")), all())
      equal(all(scene:call(e, "one", 21)), all(42))
      equal(all(scene:call(e, "two", "new " .. i)), all(e, "new " .. i .. "!"))
      equal(all(scene:call(nil, "two", "")), all(nil, "!"))
      equal(all(scene:call(e, "three", 1, 2, 3)), all(3, 2, 1))
      equal(all(scene:call(e, "four")), all(1, 2, 3, true))
    end
  end)
end)

test("wrong arguments, wrong results and an unbound name are errors that can be caught", function()
  idle_and_busy(function(scene, e)
    raises('nothing is bound to the function "one"', scene.call, scene, e, "one", 1)
    scene:bind("one", function(_, n) return n / 2 end)
    for _ = 1, 2 do
      raises('function "one": "n" needs an int', scene.call, scene, e, "one", 0.5)
      raises('the result of function "one": "twice" needs an int', scene.call, scene, e, "one", 1)
      equal(scene:call(e, "one", 4), 2)
    end
    scene:bind("one", nil)
    raises("nothing is bound", scene.call, scene, e, "one", 1)
    raises('unknown function "five"', scene.call, scene, e, "five")
  end)
end)

test("what a function sends waits until it has returned", function()
  local scene, e = caller()
  local log = {}
  scene:on("go", function() log[#log + 1] = "go" end)
  scene:bind("none", function(self)
    scene:send(self, "go")
    log[#log + 1] = "function"
  end)
  scene:call(e, "none")
  equal(log, { "function", "go" })
end)

test("a graph calls Lua and uses its results, in each executor", function()
  for _, executor in ipairs(check.executors) do
    local scene, e = check.scene_with(check.graph({
      properties = { sound = { type = "name" } }, events = { step = pins("at:vec3") },
      functions = { surface = { inputs = pins("at:vec3"), outputs = pins("sound:name"), query = true } },
      nodes = {
        step = { type = "on", event = "step", out = "keep" },
        ask = { type = "call", name = "surface", args = { at = { from = "step.at" } } },
        keep = { type = "set", property = "sound", value = { from = "ask.sound" } },
      },
    }, executor))
    scene:bind("surface", function(self, x, y, z) return self == e and ("%d %d %d"):format(x, y, z) end)
    for i = 1, 3 do
      scene:send(e, "step", i, 2, 3)
      equal(scene:get(e, "sound"), i .. " 2 3")
    end
  end
end)

local function animated(executor)
  return check.scene_with(check.graph({
    properties = { plays = { type = "int" }, landed = { type = "vec3" } }, events = { go = {}, halt = {} },
    node_types = { animate = {
      in_events = { "play", "stop" }, out_events = { "started", "stopped" }, later = { "finished" },
      inputs = pins("clip:name"), outputs = pins("plays:int", "at:vec3"), state = pins("count:int"),
    } },
    nodes = {
      go = { type = "on", event = "go", out = "clip.play" },
      halt = { type = "on", event = "halt", out = "clip.stop" },
      clip = { type = "animate", args = { clip = "jump" }, out_events = { started = "count", finished = "land" } },
      count = { type = "set", property = "plays", value = { from = "clip.plays" } },
      land = { type = "set", property = "landed", value = { from = "clip.at" } },
    },
  }, executor))
end

test("a node written in Lua has state for each instance, and fires now and later", function()
  for _, executor in ipairs(check.executors) do
    local scene, e = animated(executor)
    local other, node = scene:spawn("thing"), nil
    scene:bind_node("animate", function(call)
      if call.event == "stop" then return "stopped" end
      equal(call.inputs, { clip = "jump" })
      node = call.node
      call.state.count = call.state.count + 1
      call.outputs.plays, call.outputs.at[2] = 10 * call.state.count, 7
      return "started"
    end)
    for _, target in ipairs { e, other, e } do scene:send(target, "go") end
    scene:send(e, "halt")
    equal({ scene:get(e, "plays"), scene:get(other, "plays") }, { 20, 10 })
    scene:fire(e, node, "finished")
    scene:fire(other, node, "finished", 0, 4, 5, 6)
    equal({ all(scene:get(e, "landed")), all(scene:get(other, "landed")) }, { all(0, 7, 0), all(4, 5, 6) })
    raises('has no "started" among its "later"', scene.fire, scene, e, node, "started")
    scene:destroy(e)
    scene:fire(e, node, "finished")
  end
end)

test("a node that returns an unknown event or spoils its outputs is an error", function()
  local scene, e = animated()
  raises("nothing is bound to the node type", scene.send, scene, e, "go")
  scene:bind_node("animate", function() return "finished" end)
  raises('has no "finished" among its "out_events"', scene.send, scene, e, "go")
  scene:bind_node("animate", function(call) call.outputs.plays = "many" end)
  raises('node type "animate": "plays" needs an int', scene.send, scene, e, "go")
end)

test("log nodes and scene:log reach the hook, or else the standard error stream", function()
  local scene, e = check.scene_with(check.graph {
    events = { go = {} },
    nodes = { go = { type = "on", event = "go", out = "say" }, say = { type = "log", message = "hello" } },
  })
  local lines = {}
  scene:on_log(function(entity, text) lines[#lines + 1] = { entity, text } end)
  scene:send(e, "go")
  scene:log(e, "again")
  scene:on_log(nil)
  scene:send(e, "go")
  scene:log(e, "unheard")
  equal(lines, { { e, "hello" }, { e, "again" } })
  scene:on_log(function() error("no paper") end)
  raises("no paper", scene.send, scene, e, "go")
  equal(check.run_on("lua5.4", 'require("flow").scene():log(nil, "aloud")'), "aloud\n")
end)

test("a change listener that a function adds hears the rest of that impulse", function()
  local function store(value, out) return { type = "set", property = "n", value = value, out = out } end
  local call = { type = "call", name = "listen" }
  -- So long a part, reached so often, becomes a routine of its own.
  local shared, all_of_them = { first = { type = "sequence", out = { "call" } }, call = call }, {}
  for i = 1, 300 do shared["s" .. i] = store({ expr = "self.n + 1" }, i < 300 and "s" .. i + 1 or nil) end
  for i = 1, 12 do shared.first.out[i + 1] = "s1" end
  for i = 1, 300 * 12 do all_of_them[i] = i end
  for _, case in ipairs {
    { all_of_them, shared },
    { { 2, 3 }, { first = store(1, { "call", "two", "three" }), call = call, two = store(2), three = store(3) } },
    { { 2, 3 }, { first = { type = "repeat", count = 3, body = "add" }, call = call,
      add = store({ expr = "self.n + 1" }, "call") } },
    { { 2 }, { first = { type = "branch", condition = { expr = "self.n == 0" }, yes = { "call", "two" }, no = "two" },
      call = call, two = store(2) } },
  } do
    for _, executor in ipairs { "default", "stepped" } do
      for _, source in ipairs { { type = "on", event = "go", out = "first" }, { type = "tick", out = "first" } } do
        case[2].source = source
        local scene, heard, listener = require("flow").scene(), {}, nil
        scene:prefab("p", { behaviours = { check.graph({ properties = { n = { type = "int" } }, events = { go = {} },
          functions = { listen = {} }, nodes = case[2] }, executor) } })
        scene:bind("listen", function()
          listener = listener or scene:on_change("n", function(_, n) heard[#heard + 1] = n end)
        end)
        scene:send(scene:spawn("p"), "go")
        scene:update(0)
        equal(heard, case[1])
      end
    end
  end
end)
