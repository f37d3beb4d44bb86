-- Faults that users of other bindings have met. Running out of memory is in host_test.c.
local test = ...
local flow, check = require "flow", require "check"
local equal, raises, holds, pins = check.equal, check.raises, check.holds, check.pins

local function pinged()
  return check.scene_with {
    name = "b", properties = { n = { type = "int" } }, events = { ping = {}, count = pins("n:int") },
    functions = { ask = { outputs = pins("n:int") } },
  }
end

local function collect()
  for _ = 1, 4 do collectgarbage() end
end

test("a callback registered inside a coroutine that has ended runs on the caller's state", function()
  local scene, e = pinged()
  local seen = {}
  local function note() seen[#seen + 1] = coroutine.running() or "main" end
  coroutine.wrap(function()
    scene:on("ping", note)
    scene:prefab("late", { behaviours = { flow.behaviour { name = "late", tick = note } } })
    scene:spawn("late")
  end)()
  collect()
  local function drive()
    scene:send(e, "ping")
    scene:update(1)
  end
  drive()
  local other = coroutine.create(drive)
  assert(coroutine.resume(other))
  local main = coroutine.running() or "main"
  assert(#seen == 4 and seen[1] == main and seen[2] == main and seen[3] == other and seen[4] == other)
end)

test("a callback may use its scene from a coroutine of its own", function()
  local scene, e = pinged()
  scene:bind("ask", function() return 4 end)
  scene:on("ping", function() coroutine.wrap(function() scene:send(e, "count", scene:call(e, "ask")) end)() end)
  scene:on("count", function(_, n) scene:set(e, "n", n) end)
  scene:send(e, "ping")
  equal(scene:get(e, "n"), 4)
end)

test("a callback's error reaches the caller with a traceback, and the scene stays whole", function()
  local scene, e = pinged()
  local function faulty_helper(n) error("broken at " .. n .. (" and so on"):rep(200)) end
  scene:on("count", function(_, n)
    if n < 3 then faulty_helper(n) end
    scene:set(e, "n", n)
  end)
  for n = 1, 3 do scene:post(e, "count", n) end
  local problem = raises("broken at 1", scene.update, scene, 1)
  holds(problem, "stack traceback")
  holds(problem, "faulty_helper")
  equal({ scene:get(e, "n"), scene:busy(), scene:time() }, { 3, false, 1 })
  scene:send(e, "count", 4)
  equal(scene:get(e, "n"), 4)
end)

test("an error that is a table arrives as it is", function()
  local scene, e = pinged()
  local thrown = {}
  scene:on("ping", function() error(thrown) end)
  for _ = 1, 2 do assert(select(2, pcall(scene.send, scene, e, "ping")) == thrown) end
end)

test("a callback that yields is a clear error, and the scene stays usable", function()
  local scene, e = pinged()
  local listener = scene:on("ping", function() coroutine.yield() end)
  scene:prefab("sleeper",
    { behaviours = { flow.behaviour { name = "sleep", tick = function() coroutine.yield() end } } })
  local sleeper = scene:spawn("sleeper")
  for _, drive in ipairs { function() scene:send(e, "ping") end, function() scene:update(1) end } do
    raises("a callback of a scene cannot yield", drive)
    raises("a callback of a scene cannot yield", coroutine.wrap(drive))
  end
  scene:off(listener)
  scene:destroy(sleeper)
  scene:send(e, "ping")
  scene:update(1)
  equal(scene:time(), 3)
end)

test("a hot call that reaches a Lua callback only rarely does not panic", function()
  local scene, e = check.scene_with(check.graph {
    events = { step = pins("n:int") }, functions = { rare = {} },
    nodes = {
      step = { type = "on", event = "step", out = "test" },
      test = { type = "branch", condition = { expr = "step.n % 5000 == 0" }, yes = "rare" },
      rare = { type = "call", name = "rare" },
    },
  })
  local calls = 0
  local function drive(first, last)
    for n = first, last do
      scene:send(e, "step", n)
      scene:post(e, "step", n)
      scene:update(0)
    end
  end
  -- The loop is compiled while the scene has no callback at all.
  drive(1, 4000)
  scene:bind("rare", function() calls = calls + 1 end)
  drive(4001, 20000)
  equal(calls, 8)
end)

test("a closed scene and everything made from it raise errors", function()
  local scene, e = pinged()
  local get, set = scene:property("n")
  local spawn, query = scene:spawner("thing"), scene:query { prefab = "thing" }
  local request = scene:transaction { name = "t", steps = { { add = "n" } } }
  scene:on("ping", function() raises("cannot be closed from one of its own callbacks", scene.close, scene) end)
  scene:send(e, "ping")
  scene:after(1, e, "ping")
  scene:close()
  scene:close()
  for _, use in ipairs {
    { get, e }, { set, e, 1 }, { spawn }, { query.count, query }, { request, e, e, 1 }, { scene.get, scene, e, "n" },
    { scene.set, scene, e, "n", 1 }, { scene.post, scene, e, "ping" }, { scene.prefab, scene, "other" },
    { scene.query, scene, { prefab = "thing" } }, { scene.property, scene, "n" }, { scene.read_profile, scene },
    { scene.watch, scene }, { scene.spawner, scene, "thing" },
  } do
    raises("the scene is closed", check.unpack(use))
  end
  for name, method in pairs(scene) do
    if type(method) == "function" and name ~= "close" then raises("the scene is closed", method, scene) end
  end
end)

test("__gc called by hand gives errors, not a crash", function()
  local scene, e = pinged()
  for _ = 1, 2 do getmetatable(scene).__gc(scene) end
  raises("the scene is closed", scene.get, scene, e, "n")

  scene, e = pinged()
  local finalize = getmetatable(scene._binding).__gc
  scene:on("ping", function() finalize(scene._binding) end)
  scene:send(e, "ping")
  for _ = 1, 2 do finalize(scene._binding) end
  raises("the scene is closed", scene.send, scene, e, "ping")
  assert(not pcall(finalize, io.stdout))

  local graph = check.graph { nodes = {} }
  scene = check.scene_with(graph)
  for _ = 1, 2 do getmetatable(graph).__gc(graph) end
  raises("the graph has been freed", graph.name, graph)
  raises("the graph has been freed", scene.prefab, scene, "other", { behaviours = { graph } })
  scene:update(1)
end)

test("a scene keeps its graphs and behaviours alive, and an accessor its scene", function()
  local get, e, update
  do
    local scene
    scene, e = check.scene_with(check.graph {
      properties = { n = { type = "number" } },
      nodes = { tick = { type = "tick", out = "add" },
        add = { type = "set", property = "n", value = { expr = "self.n + 1" } } },
    }, { name = "double", tick = function(given, self) given:set(self, "n", given:get(self, "n") * 2) end })
    get = scene:property("n")
    update = function() scene:update(1) end
  end
  collect()
  update()
  update = nil -- luacheck: ignore 311
  collect()
  equal(get(e), 2)
end)

test("a scene whose callbacks close over it is collected, also after its calls were hot", function()
  local alive = setmetatable({}, { __mode = "v" })
  local function hammer(scene, e, get)
    for n = 1, 300 do
      scene:set(e, "n", get(e) + 1)
      scene:post(e, "count", n)
    end
  end
  local function build(round)
    local scene, e = pinged()
    scene:on("count", function() return scene end)
    scene:bind("ask", function() return scene end)
    scene:prefab("ticker", { behaviours = { flow.behaviour { name = "t", tick = function() return scene end } } })
    -- LuaJIT itself keeps a hot closure alive until it has seen three of its kind, so ours stay cold until then.
    for _ = 1, round > 3 and 300 or 1 do scene:spawn("ticker") end
    scene:update(1)
    hammer(scene, e, (scene:property("n")))
    if round > 3 then scene:update(1) end
    alive[round] = scene
  end
  for round = 1, 5 do build(round) end
  collect()
  equal(next(alive), nil)
end)

test("3.0 is accepted as an int, and 3.5 is an error", function()
  local scene, e = pinged()
  local heard
  scene:on("count", function(_, n) heard = n end)
  scene:set(e, "n", 3.0)
  scene:post(e, "count", 3.0)
  scene:update(0)
  equal({ tostring(scene:get(e, "n")), tostring(heard), scene:get(scene:spawn("thing", { n = 3.0 }), "n") },
    { "3", "3", 3 })
  for _, wrong in ipairs { 3.5, 0 / 0, 1 / 0, 2 ^ 32 + 3 } do
    raises("needs an int", scene.set, scene, e, "n", wrong)
    raises("needs an int", scene.post, scene, e, "count", wrong)
    raises("needs an int", scene.spawn, scene, "thing", { n = wrong })
  end
end)

test("without the FFI or with the JIT off, LuaJIT takes the classic path to the same result", function()
  local world = require "world"
  local wanted = world.run(world.peopled(), 100)
  for prelude, uses_ffi in pairs { [""] = true, ["jit.off()"] = false, ["package.preload.ffi = nil"] = false } do
    equal(check.run_on("luajit", prelude .. [[
      local world = dofile "tests/lua/world.lua"
      local scene = world.peopled()
      print(scene:uses_ffi(), world.run(scene, 100))
    ]]), ("%s\t%s\n"):format(uses_ffi, wanted))
  end
  equal(flow.scene { ffi = false }:uses_ffi(), false)
end)

-- The state is never closed, and a leak checker cannot see what LuaJIT's own heap points to.
test("leaving the program from a callback is safe", function()
  for _, vm in ipairs { "lua5.4", "luajit" } do
    equal(check.run_on(vm, [[
      local scene = require("flow").scene()
      scene:prefab("p")
      scene:on("spawned", function() print("leaving") os.exit(0) end)
      scene:spawn("p")
    ]], "ASAN_OPTIONS=detect_leaks=0"), "leaving\n")
  end
end)
