local test = ...
local flow, check = require "flow", require "check"
local equal, all, raises = check.equal, check.all, check.raises

local function zoo()
  local scene = flow.scene()
  local sprite = flow.behaviour { name = "sprite", properties = { image = "blob", position = { 0, 0, 0 } } }
  scene:prefab("animal", { properties = { health = 10 }, behaviours = { sprite } })
  scene:prefab("wolf", { extends = "animal", properties = { health = 30, image = "wolf" } })
  scene:prefab("rock", { properties = { weight = 5 } })
  return scene
end

-- Runs `body` from outside, and again from a callback, where LuaJIT takes the FFI.
local function idle_and_busy(make, body)
  body(make())
  local scene = make()
  scene:event("go")
  scene:prefab("starter")
  scene:on("go", function() body(scene) end)
  scene:send(scene:spawn("starter"), "go")
end

test("a spawn's values win over the prefab's, and those over a behaviour's", function()
  idle_and_busy(zoo, function(scene)
    local wolf = scene:spawn("wolf", { position = { 1, 2, 3 }, health = 4 })
    equal(all(scene:get(wolf, "position")), all(1, 2, 3))
    equal({ scene:get(wolf, "health"), scene:get(wolf, "image") }, { 4, "wolf" })
    equal(scene:get(scene:spawn("animal"), "image"), "blob")
    equal({ scene:count("animal"), scene:count("wolf"), scene:prefab_of(wolf) }, { 2, 1, "wolf" })
  end)
end)

test("a spawn takes any number of properties", function()
  for _, count in ipairs { 0, 1, 4, 5, 6, 32, 33, 80 } do
    local defaults, values = {}, {}
    for i = 1, count do defaults["p" .. i], values["p" .. i] = 0, i end
    idle_and_busy(function()
      local scene = flow.scene()
      scene:prefab("wide", { properties = defaults })
      return scene
    end, function(scene)
      local e = scene:spawn("wide", values)
      for name, value in pairs(values) do equal(scene:get(e, name), value) end
    end)
  end
end)

test("a wrong spawn spawns nothing", function()
  idle_and_busy(zoo, function(scene)
    raises('unknown prefab "bear"', scene.spawn, scene, "bear")
    raises('unknown property "helth"', scene.spawn, scene, "wolf", { helth = 1 })
    raises("weight", scene.spawn, scene, "wolf", { weight = 1 })
    raises("a vec3, as { x, y, z }", scene.spawn, scene, "wolf", { position = { 1, 2 } })
    raises("a property's name is needed, but got number", scene.spawn, scene, "wolf", { 1 })
    raises("a table of properties is needed", scene.spawn, scene, "wolf", 3)
    equal(scene:count("animal"), 0)
  end)
end)

test("a spawner takes its values in order", function()
  idle_and_busy(zoo, function(scene)
    local spawn = scene:spawner("wolf", "position", "image")
    local wolf = spawn(4, 5, 6, "cub")
    equal(all(scene:get(wolf, "position")), all(4, 5, 6))
    equal(scene:get(wolf, "image"), "cub")
    raises("takes 4 values (position: vec3, image: name), but got 3", spawn, 4, 5, 6)
    raises('prefab "rock" has no property "health"', scene.spawner, scene, "rock", "health")
  end)
end)

test("a stale handle never reaches the entity that took its place", function()
  local scene = zoo()
  local old = scene:spawn("wolf")
  scene:destroy(old)
  scene:destroy(old)
  scene:destroy(nil)
  scene:update(0)
  local new = scene:spawn("wolf")
  equal({ scene:alive(old), scene:alive(new), scene:alive(nil) }, { false, true, false })
  equal(all(scene:prefab_of(old), scene:spawn_number(old), scene:spawn_number(new)), all(nil, 0, 2))
end)

test("spawned and destroyed are events, and a dying entity still has its properties", function()
  local log = {}
  local scene, e = check.scene_with {
    name = "b", properties = { health = 3 },
    on = {
      spawned = function(_, self) log[#log + 1] = { "spawned", self } end,
      destroyed = function(scene, self) log[#log + 1] = { "destroyed", scene:get(self, "health") } end,
    },
  }
  scene:destroy(e)
  equal(log, { { "spawned", e }, { "destroyed", 3 } })
end)

test("a name finds its entity until that dies", function()
  local scene = zoo()
  local first, second = scene:spawn("wolf"), scene:spawn("wolf")
  scene:set_name(first, "leader")
  equal(scene:find("leader"), first)
  scene:set_name(second, "leader")
  equal(scene:find("leader"), second)
  scene:destroy(second)
  equal(all(scene:find("leader"), scene:find("nobody")), all(nil, nil))
end)

test("a manager lists those that have the behaviour on", function()
  local scene = zoo()
  local a, rock, b, c = scene:spawn("animal"), scene:spawn("rock"), scene:spawn("wolf"), scene:spawn("wolf")
  scene:enable(b, "sprite", false)
  equal({ scene:enabled(a, "sprite"), scene:enabled(b, "sprite"), scene:enabled(rock, "sprite") },
    { true, false, false })
  local seen, reused = {}, { 1, 2, 3, 4, 5, 6 }
  scene:each("sprite", function(e) seen[#seen + 1] = e end)
  equal(seen, { a, c })
  assert(scene:list("sprite", reused) == reused)
  equal(reused, { a, c })
  scene:enable(b, "sprite")
  equal({ scene:list("sprite"), scene:list(), scene:entities("wolf"), scene:entities("animal") },
    { { a, b, c }, { a, b, c, rock }, { b, c }, { a, b, c } })
end)

test("a manager skips an entity that its visitor switches off, destroys or spawns", function()
  local scene = zoo()
  local a, b, c = scene:spawn("wolf"), scene:spawn("wolf"), scene:spawn("wolf")
  local seen = {}
  scene:each("sprite", function(e)
    seen[#seen + 1] = e
    scene:enable(b, "sprite", false)
    scene:destroy(c)
    scene:spawn("wolf")
  end)
  equal({ seen, scene:alive(c), scene:count("wolf") }, { { a }, false, 3 })
end)

test("a behaviour can start switched off", function()
  local ticks = 0
  local rage = flow.behaviour { name = "rage", tick = function() ticks = ticks + 1 end }
  local scene = flow.scene()
  scene:prefab("boss", { behaviours = { { behaviour = rage, start_on = false } } })
  local boss = scene:spawn("boss")
  scene:update(1)
  scene:enable(boss, "rage", true)
  scene:update(1)
  equal(ticks, 1)
  raises("true or false is needed, but got nil", scene.enable, scene, boss, "rage", nil)
end)

test("random streams follow the seed and the spawn number, not the order of draws", function()
  local function draws(seed, order)
    local scene = flow.scene { seed = seed }
    scene:prefab("die")
    local dice, got = { scene:spawn("die"), scene:spawn("die") }, { {}, {} }
    for _, i in ipairs(order) do table.insert(got[i], scene:random(dice[i])) end
    return got
  end
  local first = draws(5, { 1, 1, 2, 2 })
  equal(draws(5, { 2, 1, 2, 1 }), first)
  assert(first[1][1] ~= first[2][1] and first[1][1] ~= draws(6, { 1 })[1][1])
  assert(first[1][1] >= 0 and first[1][1] < 1)
end)

test("a spawn that raises leaves no entity behind", function()
  local mourned = 0
  local scene = flow.scene()
  scene:prefab("graph", { behaviours = { check.graph { functions = { missing = {} }, nodes = {
    on = { type = "on", event = "spawned", out = "call" }, call = { type = "call", name = "missing" },
  } } } })
  raises('nothing is bound to the function "missing"', scene.spawn, scene, "graph")
  raises('nothing is bound to the function "missing"', scene:spawner("graph"))
  scene:prefab("lua", { behaviours = { flow.behaviour { name = "broken", on = {
    spawned = function() error("stillborn") end,
    destroyed = function() mourned = mourned + 1 error("a second error") end,
  } } } })
  raises("stillborn", scene.spawn, scene, "lua")
  equal({ scene:count(), mourned }, { 0, 1 })
  scene:update(0)
end)
