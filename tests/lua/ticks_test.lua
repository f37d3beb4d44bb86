local test = ...
local flow, check = require "flow", require "check"
local equal, raises = check.equal, check.raises

local function crowd(count, def)
  def.name, def.properties = "b", def.properties or { ticks = 0 }
  local scene = flow.scene()
  scene:prefab("thing", { behaviours = { flow.behaviour(def) } })
  local entities = {}
  for i = 1, count do entities[i] = scene:spawn("thing") end
  return scene, entities
end

test("each entity ticks once, in row order, past any chunk", function()
  local seen = {}
  local scene, entities
  scene, entities = crowd(700, { tick = function(given, self, dt)
    assert(given == scene and dt == 0.25)
    seen[#seen + 1] = self
  end })
  scene:update(0.25)
  equal(seen, entities)
end)

test("those there at the start tick once, whatever the pass spawns or destroys", function()
  local seen = {}
  local scene, entities = crowd(300, { tick = function(scene, self)
    seen[#seen + 1] = self
    for _ = 1, 5 do scene:spawn("thing") end
    scene:destroy(self)
  end })
  scene:update(1)
  equal({ seen, scene:count() }, { entities, 1500 })
end)

test("an entity that is switched off during the pass is skipped", function()
  for _, switch in ipairs { "enable", "set_ticking" } do
    local seen, wanted, entities = {}, {}, nil
    local scene
    scene, entities = crowd(600, { tick = function(_, self)
      seen[#seen + 1] = self
      scene[switch](scene, entities[scene:spawn_number(self) + 1], "b", false)
    end })
    scene:update(1)
    for i = 1, 600, 2 do wanted[#wanted + 1] = entities[i] end
    equal(seen, wanted)
  end
end)

test("a tick can start off, and the phases run in order", function()
  local log = {}
  local function note(phase) return function() log[#log + 1] = phase end end
  local scene, entities = crowd(1, {
    tick = { each = note("tick"), start_on = false }, effect_tick = note("effect"), update_tick = note("update"),
  })
  scene:update(1)
  scene:set_ticking(entities[1], "b", true)
  scene:update(1)
  scene:set_ticking(entities[1], "b", false, "effect")
  scene:update(1)
  equal(table.concat(log, " "), "effect update tick effect update tick update")
end)

test("an error ends one entity's tick, and the first is raised after the update", function()
  local scene, entities = crowd(600, { tick = function(scene, self)
    local number = scene:spawn_number(self)
    if number % 128 <= 1 then error("broken " .. number) end
    scene:set(self, "ticks", scene:get(self, "ticks") + 1)
  end })
  check.holds(raises("broken 1\n", scene.update, scene, 1), "stack traceback")
  for i, e in ipairs(entities) do equal(scene:get(e, "ticks"), i % 128 <= 1 and 0 or 1) end
end)
