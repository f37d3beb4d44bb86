-- tower.flow, written in Lua.
local flow = require "flow"
local rules = require "rules"

local known_scene, by_travel, by_health
local caught = {}

local function watch(scene, self)
  if scene ~= known_scene then
    known_scene = scene
    by_travel = scene:query { prefab = "enemy", shape = "ball", value = "travelled" }
    by_health = scene:query { prefab = "enemy", shape = "ball", value = "health" }
  end
  local stats, aim = rules.guns[scene:get(self, "gun")][scene:get(self, "level")], scene:get(self, "aim")
  local x, y, z = scene:get(self, "position")
  local _, target
  if aim == "nearest" then
    target = by_travel:nearest(x, y, z, stats.range, nil)
  else
    _, target = (aim == "first" and by_travel or by_health):maximum(x, y, z, stats.range, nil)
  end
  if not target then return end

  x, y, z = scene:get(target, "position")
  scene:send(self, "fired", x, y, z)
  scene:set(self, "shots", scene:get(self, "shots") + 1)
  caught[1] = target
  for i = 1, stats.splash > 0 and by_travel:select_unordered(caught, x, y, z, stats.splash, nil) or 1 do
    scene:send(caught[i], "hit", stats.damage, stats.chill, stats.dose, stats.stuns)
  end
  scene:set_ticking(self, "tower", false)
  scene:after(stats.reload, self, "reloaded")
end

local next_aims = {}
for i, aim in ipairs(rules.aims) do next_aims[aim] = rules.aims[i % #rules.aims + 1] end

return flow.behaviour {
  name = "tower",
  properties = {
    position = { 0, 0, 0 }, gun = "arrow", aim = "first", level = { type = "int", default = 1 },
    shots = { type = "int" },
  },
  events = { fired = { { name = "at", type = "vec3" } }, reloaded = {}, upgrade = {}, next_aim = {} },
  on = {
    reloaded = function(scene, self) scene:set_ticking(self, "tower", true) end,
    upgrade = function(scene, self)
      scene:set(self, "level", math.min(scene:get(self, "level") + 1, rules.top_level))
    end,
    next_aim = function(scene, self) scene:set(self, "aim", next_aims[scene:get(self, "aim")]) end,
  },
  tick = watch,
}
