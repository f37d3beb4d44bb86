-- soldier.flow, written in Lua.
local flow = require "flow"

local known_scene, friends, foes

local function snap(x) return math.floor(x * 65536 + 0.5) / 65536 end

local function think(scene, self)
  if scene ~= known_scene then
    known_scene = scene
    friends = scene:query { behaviour = "soldier", shape = "ball", where = { { "team", "==" } } }
    foes = scene:query { behaviour = "soldier", shape = "ball", where = { { "team", "~=" } } }
  end
  local x, y, z = scene:get(self, "position")
  local team = scene:get(self, "team")
  local target, distance = foes:nearest(x, y, z, math.huge, nil, team)
  if not target then return end

  local afraid = foes:count(x, y, z, 4, nil, team) > 2 * friends:count(x, y, z, 4, nil, team)
  if not afraid and distance <= scene:get(self, "reach") then
    scene:affect(self, target, "damage", snap(scene:get(self, "strength") * (0.5 + scene:random(self))))
  elseif distance > 0 then
    local tx, ty, tz = scene:get(target, "position")
    if afraid then distance = -distance end
    scene:affect(self, self, "heading", snap((tx - x) / distance), snap((ty - y) / distance), snap((tz - z) / distance))
  end
end

local function act(scene, self, dt)
  local max_health = scene:get(self, "max_health")
  local change = (scene:effect(self, "healing") - scene:effect(self, "damage")) * dt
  local health = math.min(scene:get(self, "health") + change, max_health)
  if health <= 0 then
    scene:set(self, "deaths", scene:get(self, "deaths") + 1)
    scene:set(self, "health", max_health)
    scene:set(self, "position", scene:get(self, "home"))
    return
  end
  scene:set(self, "health", health)
  local dx, dy, dz, moves = scene:effect(self, "heading")
  if moves > 0 then
    local x, y, z = scene:get(self, "position")
    local step = scene:get(self, "speed") * dt
    scene:set(self, "position", x + dx * step, y + dy * step, z + dz * step)
  end
end

return flow.behaviour {
  name = "soldier",
  properties = {
    position = { 0, 0, 0 }, home = { 0, 0, 0 }, team = { type = "int" }, deaths = { type = "int" },
    health = 0, max_health = 0, strength = 0, reach = 0, speed = 0,
  },
  effects = {
    damage = { type = "number", combine = "sum" },
    healing = { type = "number", combine = "max" },
    heading = { type = "vec3", combine = "sum" },
  },
  events = { stone = { { name = "damage", type = "number" } } },
  on = {
    stone = function(scene, self, damage) scene:set(self, "health", scene:get(self, "health") - damage) end,
  },
  effect_tick = think,
  update_tick = act,
}
