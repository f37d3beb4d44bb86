-- unit.flow, written in Lua.
local flow = require "flow"

local known_scene, neighbours
local found = {}

local function snap(x) return math.floor(x * 65536 + 0.5) / 65536 end

local function look(scene, self)
  if scene ~= known_scene then
    known_scene, neighbours = scene, scene:query { behaviour = "unit", shape = "ball" }
  end
  local x, y, z = scene:get(self, "position")
  for i = 1, neighbours:select_unordered(found, x, y, z, 1, self) do
    local other = found[i]
    local dx, dy, dz = scene:get(other, "position")
    dx, dy, dz = dx - x, dy - y, dz - z
    local distance = math.sqrt(dx * dx + dy * dy + dz * dz)
    if distance > 0 then
      local overlap = (1 - distance) * 0.5
      scene:affect(self, other, "push",
        snap(dx / distance * overlap), snap(dy / distance * overlap), snap(dz / distance * overlap))
    end
  end
end

local function step(scene, self, dt)
  local x, _, z = scene:get(self, "position")
  local vx, _, vz = scene:get(self, "velocity")
  local px, _, pz = scene:effect(self, "push")
  local width, _, depth = scene:get(self, "corner")
  x, z = x + vx * dt + px, z + vz * dt + pz
  scene:set(self, "position", math.min(math.max(x, 0), width), 0, math.min(math.max(z, 0), depth))
end

return flow.behaviour {
  name = "unit",
  properties = { position = { 0, 0, 0 }, velocity = { 0, 0, 0 }, corner = { 0, 0, 0 } },
  effects = { push = { type = "vec3", combine = "sum" } },
  events = { walk = { { name = "velocity", type = "vec3" } } },
  on = {
    walk = function(scene, self, x, y, z) scene:set(self, "velocity", x, y, z) end,
  },
  effect_tick = look,
  update_tick = step,
}
