-- Calls into a scene that call Lua back. LuaJIT suspends such a call for each callback.
local test = ...
local check = require "check"
local equal, raises, pins = check.equal, check.raises, check.pins

-- On "ask" the graph adds what the function "answer" gives to `total`, and a listener counts the event.
local function oracle(executor)
  local scene, e = check.scene_with(check.graph({
    properties = { total = { type = "number" } }, events = { ask = pins("n:int") },
    functions = { answer = { inputs = pins("n:int"), outputs = pins("value:number") } },
    nodes = { ask = { type = "on", event = "ask", out = "call" },
      call = { type = "call", name = "answer", args = { n = { from = "ask.n" } }, out = "add" },
      add = { type = "set", property = "total", value = { expr = "self.total + call.value" } } },
  }, executor))
  local heard = { count = 0 }
  scene:on("ask", function() heard.count = heard.count + 1 end)
  scene:bind("answer", function(_, n) return n end)
  scene:send(e, "ask", 0)
  return scene, e, heard
end

test("a sender sends as send does, in every executor", function()
  for _, executor in ipairs(check.executors) do
    local scene, e, heard = oracle(executor)
    local ask = scene:sender("ask")
    for n = 1, 300 do ask(e, n) end
    ask(nil, 1)
    equal({ scene:get(e, "total"), heard.count, scene:sender("ask") == ask }, { 45150, 301, true })
  end
end)

test("a sender refuses what send refuses, and queues from a callback", function()
  local scene, e = oracle()
  local ask = scene:sender("ask")
  raises('event "ask" takes 1 value', ask, e)
  raises('"n" needs an int', ask, e, 0.5)
  raises("an entity is needed", ask, "e", 1)
  raises('"task"', scene.sender, scene, "task")
  scene:bind("answer", function(_, n)
    if n > 1 then ask(e, n - 1) end
    return scene:get(e, "total") * 9 + n
  end)
  ask(e, 3)
  equal(scene:get(e, "total"), 321)
  scene:close()
  raises("the scene is closed", ask, e, 1)
end)

test("values of every type cross both ways", function()
  local values = pins("a:bool", "b:int", "c:entity", "d:name", "e:vec3")
  local scene, e = check.scene_with(check.graph {
    events = { go = pins("d:name"), back = values },
    functions = { first = { outputs = pins("a:bool", "b:int", "c:entity") },
      second = { inputs = pins("d:name"), outputs = pins("d:name") }, third = { outputs = pins("e:vec3") } },
    nodes = { go = { type = "on", event = "go", out = { "first", "second", "third", "back" } },
      first = { type = "call", name = "first" }, third = { type = "call", name = "third" },
      second = { type = "call", name = "second", args = { d = { from = "go.d" } } },
      back = { type = "send", event = "back", args = { a = { from = "first.a" }, b = { from = "first.b" },
        c = { from = "first.c" }, d = { from = "second.d" }, e = { from = "third.e" } } } },
  })
  local round, got
  scene:bind("first", function(self) return round % 2 == 0, -round, round % 3 == 0 and self or nil end)
  scene:bind("second", function(_, name) return name .. round end)
  scene:bind("third", function() return round, 0.5, -1 / 0 end)
  scene:on("back", function(...) got = check.all(...) end)
  for i = 1, 200 do
    round = i
    scene:send(e, "go", "n")
    equal(got, check.all(e, i % 2 == 0, -i, i % 3 == 0 and e or nil, "n" .. i, i, 0.5, -1 / 0))
  end
end)

test("an error or a wrong result ends its own impulse, and the first is raised", function()
  local scene, e, heard = oracle()
  local thrown = {}
  scene:bind("answer", function(_, n)
    if n % 100 == 0 then error("no answer to " .. n) end
    if n == 1001 then error(thrown) end
    return n == 1002 and "text" or 1
  end)
  for n = 1, 500 do scene:post(e, "ask", n) end
  check.holds(raises("no answer to 100\n", scene.update, scene, 1), "stack traceback")
  equal({ scene:get(e, "total"), heard.count, scene:busy() }, { 495, 501, false })
  assert(select(2, pcall(scene.send, scene, e, "ask", 1001)) == thrown)
  local problem = raises('function "answer": "value" needs a number', scene.send, scene, e, "ask", 1002)
  assert(not problem:match("[^\n]*"):find("flow%.[%a_]+:%d"), problem)
end)

test("with many callbacks each is still called in order, and the first error is raised", function()
  local scene, e = oracle()
  local order, wanted, failing = {}, {}, 0
  for i = 1, 40 do
    wanted[i] = i
    scene:on("ask", function()
      order[#order + 1] = i
      if failing > 0 and i >= failing then error("listener " .. i) end
    end)
  end
  for first = 0, 40 do
    order, failing = {}, first
    local succeeded, problem = pcall(scene.send, scene, e, "ask", 1)
    equal({ order, succeeded or problem:match("listener (%d+)\n") }, { wanted, first == 0 or tostring(first) })
  end
end)

test("a callback cannot yield, however hot the call is elsewhere", function()
  local scene, e, heard = oracle()
  scene:bind("answer", function(_, n) return n == 0 and coroutine.yield() or 1 end)
  local function ask(from)
    for n = from + 300, from, -1 do scene:send(e, "ask", n) end
  end
  ask(1)
  raises("a callback of a scene cannot yield", coroutine.wrap(ask), 0)
  equal({ scene:get(e, "total"), heard.count, scene:busy() }, { 601, 603, false })
end)

test("a coroutine can yield again after a call, however that has ended", function()
  local scene, e = oracle()
  scene:bind("answer", function(_, n)
    if n % 7 == 0 then error("no answer") end
    return n % 11 == 0 and coroutine.yield() or 1
  end)
  local next_result = coroutine.wrap(function()
    for n = 1, 600 do
      -- From here on a call has more callbacks than thunks are used for.
      for _ = 1, n == 300 and 20 or 0 do scene:on("ask", function() end) end
      if n % 2 == 0 then
        coroutine.yield((pcall(scene.send, scene, e, "ask", n)))
      else
        scene:post(e, "ask", n)
        coroutine.yield((pcall(scene.update, scene, 1)))
      end
    end
    scene:send(e, "ask", 7)
  end)
  for n = 1, 600 do equal({ next_result(), scene:busy() }, { n % 7 ~= 0 and n % 11 ~= 0, false }) end
  raises("no answer", next_result)
end)

test("a callback may run coroutines, and other scenes that call back", function()
  local outer, e = oracle()
  local inner, other = oracle()
  inner:bind("answer", function(_, n)
    if n == 200 then error("inner") end
    return outer:get(e, "total") + 1 - inner:get(other, "total")
  end)
  local numbers = coroutine.wrap(function()
    for n = 1, 1000 do coroutine.yield(n) end
  end)
  outer:bind("answer", function()
    return pcall(inner.send, inner, other, "ask", numbers()) and 1 or 0
  end)
  for _ = 1, 300 do outer:send(e, "ask", 0) end
  equal({ outer:get(e, "total"), inner:get(other, "total") }, { 299, 299 })
end)

test("a hook that a callback sets may raise at any later instruction", function()
  local scene, e = oracle()
  local delay
  local function stop()
    debug.sethook()
    error("stopped")
  end
  scene:bind("answer", function(_, n)
    if n == 1 then debug.sethook(stop, "", delay) end
    return 0
  end)
  for instructions = 1, 300 do
    delay = instructions
    for n = 1, 2 do scene:post(e, "ask", n) end
    pcall(function()
      pcall(scene.update, scene, 1)
      debug.sethook()
    end)
    equal(scene:busy(), false)
  end
end)

test("running out of Lua's stack leaves the scene idle", function()
  local scene, e = oracle()
  local function descend(depth)
    if depth > 5000 then scene:send(e, "ask", 1) end
    return descend(depth + 1) + 1
  end
  local function padded(frames) return frames == 0 and descend(1) or padded(frames - 1) + 1 end
  for frames = 0, jit and 10 or 0 do
    assert(not pcall(padded, frames))
    equal(scene:busy(), false)
  end
end)

test("numbers of every kind cross a sender and a bound function as they cross send", function()
  local scene, e = check.scene_with(check.graph {
    events = { go = check.pins("whole:int", "real:number", "who:entity") },
    functions = { echo = { inputs = check.pins("whole:int", "real:number", "who:entity"),
      outputs = check.pins("whole:int", "real:number", "who:entity") } },
    properties = { whole = { type = "int" }, real = { type = "number" }, who = { type = "entity" } },
    nodes = { go = { type = "on", event = "go", out = "echo" },
      echo = { type = "call", name = "echo", out = "keep",
        args = { whole = { from = "go.whole" }, real = { from = "go.real" }, who = { from = "go.who" } } },
      keep = { type = "set",
        properties = { whole = { from = "echo.whole" }, real = { from = "echo.real" },
          who = { from = "echo.who" } } } },
  })
  scene:bind("echo", function(_, ...) return ... end)
  local go = scene:sender("go")
  for _, values in ipairs { { 1, 0.5, e }, { -2147483648, 7, e }, { 3.0, 1 / 0, e + 0.0 }, { 2147483647, -1e300 } } do
    go(e, values[1], values[2], values[3])
    check.equal({ scene:get(e, "whole"), scene:get(e, "real"), scene:get(e, "who") }, values)
  end
  for _, values in ipairs { { 2147483648, 1, e }, { 1.5, 1, e }, { "1", 1, e }, { 1, "1", e }, { 1, 1, -1 } } do
    check.raises("needs", go, e, check.unpack(values))
  end
end)
