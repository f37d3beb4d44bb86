-- What a game's Lua may do around a scene: hooks, finalizers, strict globals, and dropping things.
local test = ...
local flow, check = require "flow", require "check"
local equal, pins = check.equal, check.pins

-- Returns a function that uses each kind of call on a scene of its own, and checks the results.
local function errand(base)
  local scene, heard, found = flow.scene(), nil, {}
  scene:prefab("unit", { behaviours = { flow.behaviour { name = "unit",
    properties = { position = { 0, 0, 0 }, health = 0 }, events = { hit = pins("by:number") } } } })
  scene:on("hit", function(_, by) heard = by end)
  local e = scene:spawn("unit")
  local near, spawn = scene:query { prefab = "unit", shape = "ball", value = "health" }, scene:spawner("unit", "health")
  local hit, get = scene:sender("hit"), scene:property("position")
  local quiet = flow.scene()
  quiet:prefab("stone", { properties = { weight = 0 } })
  return function()
    scene:set(e, "health", base)
    scene:set(e, "position", base, 1, 2)
    assert(scene:get(e, "health") == base and scene:get(e, "position") == base and get(e) == base)
    assert(near:sum(base, 1, 2, 0.5) == base and near:select(found, base, 1, 2, 0.5) == 1 and found[1] == e)
    scene:send(e, "hit", base + 1)
    assert(heard == base + 1)
    hit(e, base + 2)
    assert(heard == base + 2)
    scene:post(e, "hit", base + 3)
    scene:update(0)
    assert(heard == base + 3 and scene:count() == 1 and scene:alive(e) and scene:time() == 0)
    local made, stone = spawn(base + 4), quiet:spawn("stone", { weight = base + 5 })
    assert(scene:get(made, "health") == base + 4 and quiet:get(stone, "weight") == base + 5)
    scene:destroy(made)
    quiet:destroy(stone)
  end
end

test("a debug hook may use a scene at any instruction of a call", function()
  local work, interruption = errand(100), errand(200)
  work()
  if jit then jit.flush() end
  for _, every in ipairs { 1, 7, 31 } do
    debug.sethook(interruption, "", every)
    local succeeded, problem = pcall(work)
    debug.sethook()
    assert(succeeded, problem)
  end
end)

test("so may a finalizer", function()
  local work, interruption, problems, ran = errand(100), errand(200), {}, 0
  local function finalize()
    ran = ran + 1
    problems[#problems + 1] = select(2, pcall(interruption))
  end
  for _ = 1, 3000 do
    local proxy = jit and _G.newproxy(true)
    if proxy then getmetatable(proxy).__gc = finalize else setmetatable({}, { __gc = finalize }) end
    work()
  end
  collectgarbage()
  equal({ problems, ran > 2000 }, { {}, true })
end)

local VM = jit and "luajit" or "lua5.4"

test("the module reads and writes no global of its own", function()
  equal(check.run_on(VM, [[
    local function refuse(_, name) error("undeclared global " .. name, 2) end
    setmetatable(_G, { __index = refuse, __newindex = refuse })
    local flow = require "flow"
    local scene = flow.scene()
    scene:prefab("p", { behaviours = { assert(flow.compile { flow = 1, nodes = {} }), flow.behaviour { name = "b",
      properties = { x = 1 }, tick = { rows = function(_, rows) io.write(#rows:column("x")) end } } } })
    scene:spawn("p")
    scene:update(0)]]), "1")
end)

test("under LuaJIT, the module refuses a LÖVE older than 11.4", function()
  local source = [[
    package.loaded.love = { getVersion = function() return %s end }
    local loaded, problem = pcall(require, "flow")
    io.write(loaded and "loaded" or problem)]]
  for version, wanted in pairs { ["0, 10"] = "11.4 or later, and this is 0.10", ["11, 4"] = "loaded",
    ["11, 3"] = "11.4 or later, and this is 11.3", ["12, 0"] = "loaded" } do
    check.holds(check.run_on("luajit", source:format(version)), wanted)
  end
end)

-- How many of the things that `make` returns were waiting for the collector at once, at most, beside
-- a Lua heap of some 10 MB.
local function most_waiting(times, make)
  local heap, waiting, most = ("x"):rep(10 * 2 ^ 20), setmetatable({}, { __mode = "v" }), 0
  collectgarbage()
  for i = 1, times do
    waiting[i] = make()
    local count = 0
    for _ in pairs(waiting) do count = count + 1 end
    most = math.max(most, count)
  end
  return #heap and most
end

local function large_scene()
  local scene, properties = flow.scene(), {}
  for i = 1, 100 do properties["p" .. i] = { 0, 0, 0 } end
  scene:prefab("unit", { properties = properties })
  for _ = 1, 2000 do scene:spawn("unit") end
  return scene
end

test("dropped scenes of 5 MB are collected in good time", function()
  assert(most_waiting(30, large_scene) <= 10)
end)

test("so are their saves", function()
  local scene = large_scene()
  assert(most_waiting(30, function() return { scene:save() } end) <= 15)
end)

test("so are dropped graphs", function()
  local blob = assert(flow.compile('{ "flow": 1, "nodes": {} }' .. (" "):rep(4 * 2 ^ 20))):blob()
  assert(#blob > 4 * 2 ^ 20)
  assert(most_waiting(30, function() return assert(flow.compile(blob)) end) <= 15)
end)

test("a collector that the game has stopped stays so", function()
  collectgarbage()
  collectgarbage("stop")
  local canary = setmetatable({ {} }, { __mode = "v" })
  for _ = 1, 10 do large_scene() end
  local survived = canary[1] ~= nil
  collectgarbage("restart")
  assert(survived)
end)
