-- Sends that one graph alone hears. On LuaJIT its machine code pauses at each call of a Lua function.
local test = ...
local check = require "check"
local equal, raises, pins = check.equal, check.raises, check.pins

-- On "ask" the graph adds what "answer" gives for each index below `n` to `total`, and then sends "done" if n is odd.
local function adder()
  local scene, e = check.scene_with(check.graph {
    properties = { total = { type = "number" } }, events = { ask = pins("n:int"), done = {} },
    functions = { answer = { inputs = pins("index:int"), outputs = pins("value:number") } },
    nodes = { ask = { type = "on", event = "ask", out = "loop" },
      loop = { type = "repeat", count = { from = "ask.n" }, body = "call", done = "odd" },
      call = { type = "call", name = "answer", args = { index = { from = "loop.index" } }, out = "add" },
      add = { type = "set", property = "total", value = { expr = "self.total + call.value" } },
      odd = { type = "branch", condition = { expr = "ask.n % 2 == 1" }, yes = "tell" },
      tell = { type = "send", event = "done" } },
  })
  local told = { count = 0 }
  scene:on("done", function() told.count = told.count + 1 end)
  scene:bind("answer", function(_, index) return index end)
  return scene, e, told
end

test("a loop goes on after each call, and what it sends is delivered before send returns", function()
  local scene, e, told = adder()
  local ask, total = scene:sender("ask"), 0
  for n = 1, 200 do
    ask(e, n % 8)
    total = total + n % 8 * (n % 8 - 1) / 2
    equal({ scene:get(e, "total"), told.count, scene:busy() }, { total, math.ceil(n / 2), false })
  end
end)

test("a function sees a busy scene with the stores so far, and may change it", function()
  local scene, e, told = adder()
  local story = {}
  scene:bind("answer", function(self, index)
    story[#story + 1] = ("%s %g %d"):format(tostring(scene:busy()), scene:get(self, "total"), told.count)
    scene:send(self, "done")
    for _ = 1, 100 do scene:spawn("thing") end
    if index == 1 then scene:each_rows(nil, function(rows) rows:column("total")[1] = 50 end) end
    return 1
  end)
  scene:send(e, "ask", 1)
  scene:send(e, "ask", 4)
  equal(story, { "true 0 0", "true 1 2", "true 2 2", "true 51 2", "true 52 2" })
  equal({ scene:get(e, "total"), told.count }, { 53, 6 })
end)

test("an error or a wrong result ends the impulse, names its node, and leaves the queue to be delivered", function()
  local scene, e, told = adder()
  local fault
  scene:bind("answer", function(self, index)
    if index < 2 or not fault then return 1 end
    scene:send(self, "done")
    return fault()
  end)
  for round = 1, 100 do
    fault = nil
    scene:send(e, "ask", 4)
    fault = round % 2 == 0 and function() error("no answer") end or function() return "text" end
    local problem = raises(round % 2 == 0 and "no answer" or '"value" needs a number', scene.send, scene, e, "ask", 5)
    check.holds(problem, 'node "call"')
    equal({ scene:get(e, "total"), told.count, scene:busy() }, { 6 * round, round, false })
  end
end)

test("a function may be bound anew or unbound between two of its calls", function()
  local scene, e = adder()
  scene:send(e, "ask", 2)
  scene:bind("answer", function()
    scene:bind("answer", function()
      scene:bind("answer", nil)
      return 100
    end)
    return 10
  end)
  raises('nothing is bound to the function "answer"', scene.send, scene, e, "ask", 4)
  scene:bind("answer", function() return 1000 end)
  scene:send(e, "ask", 2)
  equal(scene:get(e, "total"), 2111)
end)

test("in a scene with many callbacks a long loop still makes every call", function()
  local scene, e, told = adder()
  for _ = 1, 20 do scene:on("done", function() end) end
  for _ = 1, 3 do scene:send(e, "ask", 11) end
  equal({ scene:get(e, "total"), told.count }, { 165, 3 })
end)

test("a function cannot yield, and its coroutine can again afterwards", function()
  local scene, e = adder()
  local yields = false
  scene:bind("answer", function() return yields and coroutine.yield() or 1 end)
  local step = coroutine.wrap(function()
    for n = 1, 400 do
      yields = n % 100 == 0
      coroutine.yield(select(2, pcall(scene.send, scene, e, "ask", 1 + n % 2)))
    end
  end)
  for n = 1, 400 do
    local problem = step()
    equal({ problem and problem:find("cannot yield") ~= nil, scene:busy() }, { n % 100 == 0 or nil, false })
  end
  equal(scene:get(e, "total"), 596)
end)

test("a hook may raise at any instruction, whether a function sets it or it was there before", function()
  local scene, e = adder()
  local delay
  local function stop()
    debug.sethook()
    error("stopped")
  end
  local function stop_while_busy() assert(not scene:busy(), "stopped") end
  scene:bind("answer", function(_, index)
    if index == 0 and delay then debug.sethook(stop, "", delay) end
    return 0
  end)
  for instructions = 1, 400 do
    delay = instructions % 2 == 0 and instructions / 2 or nil
    pcall(function()
      if not delay then debug.sethook(stop_while_busy, "", (instructions + 1) / 2) end
      pcall(scene.send, scene, e, "ask", 3)
      debug.sethook()
    end)
    debug.sethook()
    equal(scene:busy(), false)
  end
end)

test("making the first scene leaves a debug hook as it was", function()
  equal(check.run_on(jit and "luajit" or "lua5.4", [[
    local function hook() end
    debug.sethook(hook, "r", 1000)
    require("flow").scene()
    local now, mask, count = debug.gethook()
    io.write(tostring(now == hook), mask, count)]]), "truer1000")
end)

test("values of every type reach a function, come back, and outlast later calls", function()
  local values = pins("a:bool", "b:int", "c:entity", "d:name", "e:number", "f:vec3")
  local args, properties, kept, nodes = {}, {}, {}, {}
  for i, pin in ipairs(values) do
    nodes[pin.name] = { type = "call", name = pin.name, args = { [pin.name] = { from = "go." .. pin.name } },
      out = values[i + 1] and values[i + 1].name or "keep" }
    args[pin.name], properties[pin.name] = { inputs = { pin }, outputs = { pin } }, { type = pin.type }
    kept[pin.name] = { from = pin.name .. "." .. pin.name }
  end
  nodes.go, nodes.keep = { type = "on", event = "go", out = "a" }, { type = "set", properties = kept }
  local scene, e = check.scene_with(check.graph { events = { go = values }, functions = args, properties = properties,
    nodes = nodes })
  local strangers = 0
  for _, pin in ipairs(values) do
    scene:bind(pin.name, function(self, ...)
      strangers = strangers + (self == e and 0 or 1)
      return ...
    end)
  end
  scene:destroy(e)
  e = scene:spawn("thing")
  local entities, numbers = { e, 2 ^ 32, 2 ^ 31, 2 ^ 53 - 1 }, { 0.5, 1 / 0, -1 / 0, 0 / 0, -0.0, 1e-310 }
  for i = 1, 300 do
    local who, number = entities[i % 5], numbers[1 + i % 6]
    scene:send(e, "go", i % 2 == 0, -i, who, "n" .. i % 3, number, i, 0.5, number)
    equal({ scene:get(e, "a"), scene:get(e, "b"), scene:get(e, "c"), scene:get(e, "d"), scene:get(e, "e"),
      scene:get(e, "f") }, { i % 2 == 0, -i, who, "n" .. i % 3, number, i, 0.5, number })
  end
  equal(strangers, 0)
end)

test("each prefab runs its own handler, and the dead run none", function()
  local scene, e = adder()
  scene:prefab("heir", { extends = "thing", properties = { total = 100 } })
  scene:prefab("rock", {})
  local heir, dead = scene:spawn("heir"), scene:spawn("thing")
  scene:destroy(dead)
  local all = { e, heir, scene:spawn("rock"), dead, scene:spawn("thing") }
  for i = 1, 500 do scene:send(all[1 + i % 5], "ask", 2) end
  equal({ scene:get(e, "total"), scene:get(heir, "total"), scene:get(all[5], "total") }, { 100, 200, 100 })
end)

test("a number that is no handle is refused, however near it is to one", function()
  local scene, e = adder()
  local ask = scene:sender("ask")
  for _ = 1, 100 do
    ask(e, 2)
    for _, wrong in ipairs { e + 0.5, -e, 0 / 0, 1 / 0, 2 ^ 53 + e, 2 ^ 63, 2 ^ 64 } do
      raises("an entity is needed", ask, wrong, 2)
    end
  end
  equal(scene:get(e, "total"), 100)
end)

if check.compiles and jit.os == "Linux" then
  test("such sends stay in the trace, also when they lead to a listener", function()
    local scene, e = adder()
    local ask = scene:sender("ask")
    for n = 1, 2 do
      check.whole(check.traces_of(function()
        for _ = 1, 1000 do ask(e, n) end
      end))
    end
  end)
end
