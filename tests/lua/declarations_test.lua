local test = ...
local flow, check = require "flow", require "check"
local equal, raises, pins = check.equal, check.raises, check.pins

test("a mistake in a behaviour is named", function()
  for _, case in ipairs {
    { '"name" must be a string, but is nil', { name = false } },
    { 'behaviour "b": unknown key "propertes"', { propertes = {} } },
    { 'property "hp": the type must be one of "bool", "int"', { properties = { hp = { type = "float" } } } },
    { 'property "hp" is of type int, but its value is 1.5', { properties = { hp = { type = "int", default = 1.5 } } } },
    { 'property "hp": unknown key "value"', { properties = { hp = { type = "int", value = 1 } } } },
    { "a vec3 is { x, y, z }, but this has 2 numbers", { properties = { at = { 1, 2 } } } },
    { "a key must be a name, but one is 1", { properties = { "health" } } },
    { 'property "hp" cannot be a function', { properties = { hp = print } } },
    { 'event "hit" must be a list, but has the key "damage"', { events = { hit = { damage = "number" } } } },
    { 'on "hit" must be a function', { on = { hit = 3 } } },
    { '"tick" needs either "each" or "rows"', { tick = {} } },
    { 'needs either "any" or "entity"', { hear = { { event = "hit", run = print } } } },
    { '"combine" must be one of', { effects = { damage = { type = "number", combine = "total" } } } },
  } do
    case[2].name = case[2].name == nil and "b" or nil
    raises(case[1], flow.behaviour, case[2])
  end
end)

test("a mistake in a prefab or a scene is named", function()
  local scene, good = flow.scene(), flow.behaviour { name = "good" }
  raises('unknown key "behaviors"', scene.prefab, scene, "p", { behaviors = {} })
  raises("behaviours[1] must be a graph, a flow.script or a flow.behaviour, but is nil", scene.prefab, scene, "p",
    { behaviours = { nil, good } })
  raises("must be a graph, a flow.script", scene.prefab, scene, "p", { behaviours = { { name = "raw" } } })
  raises("must be a graph, a flow.script", scene.prefab, scene, "p", { behaviours = { io.stdout } })
  raises("missing", scene.prefab, scene, "p", { extends = "missing" })
  raises("hit", scene.prefab, scene, "p", { behaviours = { flow.behaviour { name = "b", on = { hit = print } } } })
  raises('"seed" must be a whole number from 0 to 4294967295', flow.scene, { seed = 1.5 })
  raises('"plan" must be one of', flow.scene, { plan = "tree" })
  scene:prefab("p", { behaviours = { good } })
end)

test("a key that would have no effect is refused", function()
  local scene, foreign = flow.scene(), { heat = { type = "int", own = false } }
  raises('variable "heat": unknown key "own"', flow.behaviour, { name = "b", variables = foreign })
  raises('prefab "p": property "heat": unknown key "own"', scene.prefab, scene, "p", { properties = foreign })
  scene:prefab("p", { properties = { team = 1 }, behaviours = { flow.behaviour { name = "b", properties = foreign } } })
  raises('where[1]: unknown key "value"', scene.query, scene, { prefab = "p", where = { { "team", "==", value = 1 } } })
  raises('"path" is an option of flow.compile', flow.load, "a.flow", { path = "b.flow" })
end)

test("too many arguments are refused at the caller's line, and trailing nils are not", function()
  local function refused(name, most, run, ...)
    local arguments = check.all(...)
    for i = 1, most + 1 do arguments[arguments.n + i] = false end
    local problem = raises(("too many arguments: %s takes at most %d"):format(name, most), function()
      local result = run(check.unpack(arguments, 1, arguments.n + most + 1))
      return result
    end)
    check.holds(problem, "declarations_test.lua")
  end
  for name, most in pairs { load = 2, compile = 2, behaviour = 1, scene = 1 } do
    refused("flow." .. name, most, flow[name])
  end
  local graph = assert(flow.load(check.file '{ "flow": 1 }', nil, nil))
  for _, name in ipairs { "name", "executor", "dispatch", "warnings", "sources", "blob", "explain" } do
    refused(name, 0, graph[name], graph)
  end
  refused("emit_c", 1, graph.emit_c, graph)
  for _, ffi in ipairs { true, false } do
    local scene = flow.scene { ffi = ffi }
    scene:prefab("thing", { properties = { health = 1 } }, nil)
    for most, names in pairs {
      [0] = "checksum close describe explain read_profile uses_ffi",
      "off on_log profile property query random restore save trace transaction watch",
      "bind bind_node each each_rows entities event list log on on_change prefab reload",
    } do
      for name in names:gmatch("%S+") do refused(name, most, scene[name], scene) end
    end
    local watcher, thing = scene:watch(graph), scene:spawn("thing")
    for _, name in ipairs { "poll", "graph", "fault" } do refused(name, 0, watcher[name], watcher) end
    raises("random takes at most 1", scene.random, scene, thing, 6)
    raises("random takes at most 1", scene.random, scene, thing, 1, 6)
    raises("property takes at most 1", scene.property, scene, "health", thing)
    assert(scene:random(thing, nil) < 1 and scene:list(nil, nil, nil)[1] == thing)
  end
end)

test("a plain value takes the type that a behaviour has declared", function()
  local scene = flow.scene()
  local typed = flow.behaviour { name = "typed", properties = { ammo = { type = "int" } }, variables = { heat = 0 } }
  scene:prefab("gun", { properties = { ammo = 6, ["typed.heat"] = 2 }, behaviours = { typed } })
  local gun = scene:spawn("gun")
  equal({ scene:get(gun, "ammo"), scene:get(gun, "typed.heat"), scene:describe().properties.ammo.type },
    { 6, 2, "int" })
  raises("ammo", scene.prefab, scene, "odd", { properties = { ammo = 6.5 } })
  raises("ammo", scene.prefab, scene, "odd", { properties = { ammo = "none" } })
end)

test("a name that was unknown is found once a prefab declares it", function()
  local scene = flow.scene()
  raises("unknown prefab", scene.spawn, scene, "late")
  raises("unknown property", scene.get, scene, 1, "health")
  scene:prefab("late", { properties = { health = 1 } })
  equal(scene:get(scene:spawn("late"), "health"), 1)
end)

test("one behaviour serves several prefabs and scenes, and later edits of its table change nothing", function()
  local def = { name = "b", properties = { n = 0 }, tick = function(scene, self) scene:set(self, "n", 1) end }
  local behaviour = flow.behaviour(def)
  def.properties.n, def.tick = "edited", nil
  for _ = 1, 2 do
    local scene = flow.scene()
    scene:prefab("first", { behaviours = { behaviour } })
    scene:prefab("second", { behaviours = { behaviour } })
    local first, second = scene:spawn("first"), scene:spawn("second")
    scene:update(1)
    equal({ scene:get(first, "n"), scene:get(second, "n"), behaviour.name }, { 1, 1, "b" })
  end
end)

test("describe lists what the scene knows", function()
  local scene = check.scene_with {
    name = "b", properties = { health = 1 }, variables = { awake = false }, events = { hit = pins("damage:number") },
    functions = { ask = { outputs = pins("yes:bool"), query = true } },
    effects = { heal = { type = "number", combine = "max" } },
  }
  local known = scene:describe()
  table.sort(known.prefabs.thing)
  equal(known, {
    prefabs = { thing = { "b.awake", "health" } },
    properties = { health = { type = "number", variable = false }, ["b.awake"] = { type = "bool", variable = true } },
    events = { spawned = {}, destroyed = {}, hit = pins("damage:number") },
    functions = { ask = { inputs = {}, outputs = pins("yes:bool"), query = true } },
    effects = { heal = { type = "number", combine = "max" } },
  })
end)

test("the definitions for editors name exactly what the module has", function()
  local file = assert(io.open("lua_bindings/definitions/flow.lua"))
  local declared = { flow = {}, Graph = {}, Scene = {}, Query = {}, Rows = {}, Watcher = {} }
  for class, name in file:read("*a"):gmatch("\nfunction (%w+)[.:]([%w_]+)") do declared[class][name] = true end
  file:close()
  local function functions_of(object)
    local found = {}
    for _, source in ipairs { type(object) == "table" and object or {}, (getmetatable(object) or {}).__index } do
      for name, value in pairs(source) do found[name] = type(value) == "function" and not name:find("^_") or nil end
    end
    return found
  end
  local graph = assert(flow.load("g.flow", { read = function() return '{ "flow": 1, "nodes": {} }' end }))
  local scene, rows = check.scene_with(graph), nil
  scene:each_rows(nil, function(given) rows = given end)
  equal({
    flow = functions_of(flow), Graph = functions_of(graph), Scene = functions_of(scene), Rows = functions_of(rows),
    Query = functions_of(scene:query { prefab = "thing" }), Watcher = functions_of(scene:watch(graph)),
  }, declared)
end)
