local test = ...
local flow, check = require "flow", require "check"
local equal, all, raises = check.equal, check.all, check.raises

local function typed_scene()
  return check.scene_with {
    name = "typed",
    properties = {
      flag = true, count = { type = "int", default = 7 }, health = 2.5, position = { 1, 2, 3 },
      target = { type = "entity" }, mood = "calm",
    },
    variables = { secret = 4 },
  }
end

test("each type starts at its default", function()
  local scene, e = typed_scene()
  equal(all(scene:get(e, "flag")), all(true))
  equal(all(scene:get(e, "count")), all(7))
  equal(all(scene:get(e, "health")), all(2.5))
  equal(all(scene:get(e, "position")), all(1, 2, 3))
  equal(all(scene:get(e, "target")), all(nil))
  equal(all(scene:get(e, "mood")), all("calm"))
  equal(all(scene:get(e, "typed.secret")), all(4))
end)

test("each type keeps its edge values, by name and by accessor", function()
  local scene, e = typed_scene()
  local cases = {
    { "flag", all(false) }, { "flag", all(true) }, { "count", all(-2147483648) }, { "count", all(2147483647) },
    { "health", all(-1 / 0) }, { "health", all(5e-324) }, { "position", all(-1.5, 0, 1e300) },
    { "health", all(0 / 0) }, { "position", all(1, 0 / 0, 3) },
    { "target", all(e) }, { "target", all(nil) }, { "target", all(9007199254740991) },
    { "mood", all("") }, { "mood", all("naïve \"%s\"") }, { "mood", all(("long"):rep(50)) },
    { "typed.secret", all(9) },
  }
  for _, case in ipairs(cases) do
    local name, values = case[1], case[2]
    local get, set = scene:property(name)
    scene:set(e, name, check.unpack(values, 1, values.n))
    equal(all(get(e)), values)
    local other = scene:spawn("thing")
    set(other, check.unpack(values, 1, values.n))
    equal(all(scene:get(other, name)), values)
  end
end)

test("an int is a Lua integer and a number a float, where the VM has both", function()
  local scene, e = typed_scene()
  local kind = math.type or function() end
  scene:set(e, "health", 3)
  equal(all(kind(scene:get(e, "count")), kind(scene:get(e, "health")), (kind(e))),
    math.type and all("integer", "float", "integer") or all(nil, nil, nil))
end)

test("a wrong value names the property, the type and the value, and changes nothing", function()
  local scene, e = typed_scene()
  local before = scene:checksum()
  for _, case in ipairs {
    { 'property "flag" needs a bool, but got 1', "flag", 1 },
    { 'property "flag" needs a bool, but got nil', "flag" },
    { "needs an int (a whole number of 32 bits), but got 2147483648", "count", 2147483648 },
    { 'needs a number, but got the string "3"', "health", "3" },
    { "needs a vec3 (three numbers), but got nil", "position", 1, 2 },
    { "needs a vec3 (three numbers), but got a table", "position", { 1, 2 } },
    { "needs an entity, but got -1", "target", -1 },
    { "needs an entity, but got 1.5", "target", 1.5 },
    { "needs a name (a string), but got 3", "mood", 3 },
    { "a name cannot hold a zero byte", "mood", "a\0b" },
    { 'property "health" takes 1 value (number), but got 3', "health", 1, 2, 3 },
    { 'property "position" takes 3 values (vec3), but got 4', "position", 1, 2, 3, 4 },
  } do
    raises(case[1], scene.set, scene, e, check.unpack(case, 2))
    raises(case[1], select(2, scene:property(case[2])), e, check.unpack(case, 3))
  end
  equal(scene:checksum(), before)
end)

test("a wrong entity or name is an error that says which", function()
  local scene, e = typed_scene()
  scene:prefab("bare")
  raises('unknown property "helth"', scene.get, scene, e, "helth")
  raises('unknown property "helth"', scene.property, scene, "helth")
  raises("a property's name is needed, but got nil", scene.get, scene, e)
  raises('prefab "bare" has no property "health"', scene.get, scene, scene:spawn("bare"), "health")
  raises('property "health" needs an entity, but got nil', scene.set, scene, nil, "health", 1)
  raises("an entity is needed, but got a table", scene.get, scene, {}, "health")
  raises("an entity is needed, but got", scene.get, scene, e + 0.5, "health")
  scene:destroy(e)
  raises("dead", scene.get, scene, e, "health")
  raises("dead", scene.set, scene, e, "health", 1)
end)

test("an error names the caller's line", function()
  local scene, e = typed_scene()
  local get, set = scene:property("health")
  for _, misuse in ipairs {
    function() scene:get(e, "nothing") end,
    function() scene:set(e, "health", "full") end,
    function() get(false) end,
    function() set(e, "full") end,
    function() scene:post(e, "nothing") end,
    function() scene:spawn("nothing") end,
    function() scene:prefab("other", { colour = 1 }) end,
    function() scene:prefab("thing") end,
    function() flow.behaviour {} end,
    function() scene.get(e, "health") end,
  } do
    raises(("properties_test.lua:%d: "):format(debug.getinfo(misuse).linedefined), misuse)
  end
end)

test("a method called with a dot says so", function()
  local scene, e = typed_scene()
  raises("call it with a colon", scene.get, e, "health")
  raises("call it with a colon", scene.count, "thing")
  raises("call it with a colon", scene.prefab, "other", {})
  raises("call it with a colon", scene.checksum)
end)

test("has tells without an error", function()
  local scene, e = typed_scene()
  scene:prefab("bare")
  equal({ scene:has(e, "health"), scene:has(e, "typed.secret") }, { true, true })
  equal({ scene:has(scene:spawn("bare"), "health"), scene:has(e, "nothing"), scene:has(nil, "health") },
    { false, false, false })
end)

test("thousands of names and long property names stay apart", function()
  local long = ("very_"):rep(20) .. "long"
  local scene, e = check.scene_with { name = "b", properties = { mood = "", [long] = 1 } }
  for round = 1, 2 do
    for i = 1, 3000 do
      scene:set(e, "mood", "mood " .. i)
      equal(scene:get(e, "mood"), "mood " .. i)
    end
    collectgarbage()
    equal(scene:get(e, ("very_"):rep(20) .. "long"), round)
    scene:set(e, long, 2)
  end
end)

test("the checksum covers properties and leaves variables out", function()
  local scene, e = typed_scene()
  local before = scene:checksum()
  assert(before:match("^%x+$") and #before == 16)
  scene:set(e, "typed.secret", 5)
  equal(scene:checksum(), before)
  scene:set(e, "count", 8)
  assert(scene:checksum() ~= before)
end)
