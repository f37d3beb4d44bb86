local test = ...
local flow, check = require "flow", require "check"
if not check.compiles then return end
local equal, pins, traces_of, whole = check.equal, check.pins, check.traces_of, check.whole

local function arena(options, tick)
  local scene = flow.scene(options)
  scene:prefab("unit", { behaviours = { flow.behaviour {
    name = "unit", tick = tick,
    properties = { position = { 0, 0, 0 }, ammo = { type = "int" }, target = { type = "entity" },
      mood = "calm", awake = true },
    events = { hit = pins("damage:number", "by:entity", "kind:name") },
    functions = { aim = { inputs = pins("n:int"), outputs = pins("n:int") } },
  } } })
  scene:prefab("spark", { properties = { position = { 0, 0, 0 } } })
  scene:on("hit", function() end)
  return scene, scene:spawn("unit")
end

local function access_and_post(options)
  local scene, e = arena(options)
  local get, set = scene:property("ammo")
  local ends = traces_of(function()
    for i = 1, 2000 do
      local x, y, z = scene:get(e, "position")
      scene:set(e, "position", x + 1, y, z)
      set(e, get(e) + 2)
      scene:set(e, "target", e)
      scene:set(e, "awake", scene:get(e, "awake"))
      scene:post(scene:get(e, "target"), "hit", i, e, scene:get(e, "mood"))
    end
  end)
  equal({ get(e), scene:get(e, "position") }, { 8000, 4000, 0, 0 })
  return ends
end

test("a hot loop over property access and post compiles with no abort or stitch", function()
  whole(access_and_post())
end)

test("names that were made up as the game ran keep no later loop from compiling", function()
  local scene, e = arena()
  local function make_up()
    for i = 1, 100000 do
      scene:set(e, "mood", "mood " .. i)
      scene:post(e, "hit", 1, e, "kind " .. i)
      scene:set_name(e, "unit " .. i)
      scene:find("nobody " .. i)
      if i % 100 == 0 then scene:update(0) end
    end
  end
  jit.off(make_up)
  jit.flush()
  make_up()
  whole(access_and_post())
  whole(traces_of(function()
    for _ = 1, 1000 do scene:set_name(scene:find("boss") or e, "boss") end
  end))
end)

test("spawning with names that were made up keeps no later spawn from compiling", function()
  local scene = flow.scene()
  scene:prefab("pet", { properties = { called = "", age = 0 } })
  local function make_up()
    for i = 1, 100000 do scene:destroy(scene:spawn("pet", { called = "pet " .. i })) end
  end
  jit.off(make_up)
  jit.flush()
  make_up()
  whole(traces_of(function()
    for i = 1, 1000 do scene:destroy(scene:spawn("pet", { age = i, called = "Rex" })) end
  end))
end)

test("a result that is used after later calls is still the first call's", function()
  local scene, e = arena()
  local first, second, wrong = scene:spawn("spark", { position = { 1, 2, 3 } }), scene:spawn("spark"), 0
  scene:set(e, "ammo", 5)
  whole(traces_of(function()
    for _ = 1, 500 do
      local x = scene:get(first, "position")
      local number, ammo = scene:spawn_number(first), scene:get(e, "ammo")
      wrong = wrong + (scene:get(second, "position") - x + 1) + (scene:spawn_number(second) - number - 1) + ammo - 5
    end
  end))
  equal(wrong, 0)
end)

test("a hot loop on the classic path does break its trace", function()
  local ends = access_and_post { ffi = false }
  assert(ends.stitch or ends.abort)
end)

test("a tick that sends, spawns, destroys, calls and queries compiles as one loop", function()
  local near, spawn
  local scene = arena(nil, function(scene, self, dt)
    local x, y, z = scene:get(self, "position")
    scene:send(self, "hit", scene:random(self) * dt, self, "fire")
    scene:after(scene:time(), self, "hit", near:count(x, y, z, 1), nil, "ice")
    scene:cancel(self, "hit")
    scene:destroy(spawn(x, y, z))
    scene:destroy(scene:spawn("spark"))
    if scene:alive(self) then scene:set(self, "ammo", scene:call(self, "aim", scene:get(self, "ammo"))) end
  end)
  near, spawn = scene:query { prefab = "spark", shape = "ball" }, scene:spawner("spark", "position")
  scene:bind("aim", function(_, n) return n + 1 end)
  local last
  for _ = 1, 250 do last = scene:spawn("unit") end
  local function update() coroutine.wrap(scene.update)(scene, 1) end
  jit.off(update)
  whole(traces_of(update))
  equal(scene:get(last, "ammo"), 2)
end)

test("sending to a scene that has no Lua callback stays in the trace", function()
  local scene, e = check.scene_with(check.graph {
    properties = { n = { type = "int" } }, events = { add = {} },
    nodes = { on = { type = "on", event = "add", out = "add" },
      add = { type = "set", property = "n", value = { expr = "self.n + 1" } } },
  })
  whole(traces_of(function()
    for _ = 1, 1000 do scene:send(e, "add") end
  end))
  equal(scene:get(e, "n"), 2000)
end)

test("send, a sender and update stay in the trace while callbacks of every kind run, also in a coroutine", function()
  local sum = 0
  local function add(_, n) sum = sum + n return n end
  local scene, e = check.scene_with(check.graph {
    events = { ask = pins("n:int") }, functions = { answer = { inputs = pins("n:int"), outputs = pins("n:int") } },
    nodes = { on = { type = "on", event = "ask", out = "call" },
      call = { type = "call", name = "answer", args = { n = { from = "on.n" } } } },
  }, { name = "b", on = { ask = function(scene, self, n) add(self, scene:alive(self) and n) end } })
  scene:bind("answer", add)
  scene:on("ask", add)
  local ask = scene:sender("ask")
  for _, cross in ipairs {
    function() for n = 1, 1000 do scene:send(e, "ask", n) end end,
    function() for n = 1, 1000 do ask(e, n) end end,
    function()
      for n = 1, 1000 do
        scene:post(e, "ask", n)
        scene:update(0)
      end
    end,
  } do
    sum = 0
    local outside, inside = traces_of(cross), coroutine.wrap(traces_of)(cross)
    if jit.os == "Linux" then -- elsewhere there are no fibers
      whole(outside)
      whole(inside)
    end
    equal(sum, 4 * 3 * 500500)
  end
end)

test("a loop over checked columns of every type is one trace", function()
  local scene, e = arena()
  for _ = 1, 1000 do scene:spawn("unit") end
  scene:each_rows("unit", function(rows)
    local x, y = rows:column("position")
    local ammo, target, mood = rows:column("ammo"), rows:column("target"), rows:column("mood")
    local awake, streams = rows:column("awake"), rows:streams()
    whole(traces_of(function()
      for i = 1, #x do
        x[i], ammo[i], awake[i], streams[i] = x[i] + y[i] + 1, ammo[i] + 2, not awake[i], streams[i]
        target[i], mood[i] = target[i] or e, mood[i]
      end
    end))
  end)
  equal({ scene:get(e, "ammo"), scene:get(e, "target"), scene:get(e, "position") }, { 4, e, 2, 0, 0 })
end)

-- The module searches LuaJIT's state for the word that holds the running coroutine. Others may hold it by chance: the
-- collector's lists, or, as here, the owner of the buffer for strings.
test("sends stay in the trace whatever else points to a coroutine as the first scene is made", function()
  if jit.os ~= "Linux" then return end
  equal(check.run_on("luajit", [[
    local wrap, links = coroutine.wrap, {}
    function coroutine.wrap(run)
      return wrap(function() return run(("%p"):format(run)) end)
    end
    local scene = require("flow").scene()
    scene:prefab("p", {})
    scene:event("go", {})
    scene:on("go", function() end)
    local e, go = scene:spawn("p"), scene:sender("go")
    go(e)
    jit.attach(function(what, trace)
      if what == "stop" then links[require("jit.util").traceinfo(trace).linktype] = true end
    end, "trace")
    for _ = 1, 1000 do go(e) end
    print(links.loop, links.stitch)]]), "true\tnil\n")
end)
