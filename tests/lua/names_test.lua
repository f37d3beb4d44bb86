-- Names last for as long as something holds them.
local test = ...
local flow, check = require "flow", require "check"
local equal, all = check.equal, check.all

local function new_scene(on_tick)
  local scene = flow.scene()
  scene:prefab("npc", { behaviours = { flow.behaviour {
    name = "npc", properties = { title = "a default" }, events = { say = { { name = "what", type = "name" } } },
    tick = on_tick,
  } } })
  return scene
end

local function kilobytes()
  for _ = 1, 2 do collectgarbage() end
  return collectgarbage("count")
end

local function churn(scene, first, last)
  for i = first, last do
    local e = scene:spawn("npc", { title = "title " .. i })
    scene:set_name(e, "npc " .. i)
    equal(all(scene:get(e, "title"), scene:find("npc " .. i), scene:find("player " .. i)), all("title " .. i, e, nil))
    scene:has(e, "property " .. i)
    scene:destroy(e)
    scene:update(0)
  end
end

test("neither a save nor memory holds the names of the past", function()
  local scene = new_scene()
  churn(scene, 1, 2000)
  local before = kilobytes()
  churn(scene, 2001, 20000)
  assert(kilobytes() - before < 1000, kilobytes() - before)
  assert(#scene:save() < 500, #scene:save())
end)

test("names that are made only in callbacks go too", function()
  local made = 0
  local scene = new_scene(function(inner, self)
    made = made + 1
    inner:set(self, "title", "title " .. made)
  end)
  local e, before = scene:spawn("npc"), kilobytes()
  for _ = 1, 40000 do scene:update(0) end
  assert(kilobytes() - before < 1000, kilobytes() - before)
  equal(scene:get(e, "title"), "title 40000")
end)

test("whatever holds a name keeps its text, also through a save", function()
  local scene, heard = new_scene(), {}
  local e = scene:spawn("npc", { title = "in a " .. "property" })
  scene:set_name(e, "an entity's")
  scene:after(1, e, "say", "in a timer")
  churn(scene, 1, 3000)
  scene:post(e, "say", "in a post")
  for i = 1, 5000 do scene:find("nobody " .. i) end
  local save = scene:save()
  for _, going_on in ipairs { scene, new_scene() } do
    if going_on ~= scene then assert(going_on:restore(save)) end
    for i = 1, 5000 do going_on:find("no one " .. i) end
    going_on:on("say", function(_, what) heard[#heard + 1] = what end)
    going_on:update(1)
    equal(all(going_on:find("an entity's"), going_on:get(e, "title")), all(e, "in a property"))
    equal(going_on:get(going_on:spawn("npc"), "title"), "a default")
  end
  equal(heard, { "in a post", "in a timer", "in a post", "in a timer" })
end)
