-- enemy.flow, written in Lua. Reading a list from the scene copies it, so this keeps the next waypoint at hand,
-- doses as a count and a sum, and chills in tables of its own.
local flow = require "flow"
local paths, rules = require "paths", require "rules"

local sqrt, remove = math.sqrt, table.remove
local chills, spare = {}, {} -- by enemy, the oldest first; and empty lists to use again

local function vanish(scene, self, bounty, toll)
  local list = chills[self]
  if list then
    for i = #list, 1, -1 do list[i] = nil end
    chills[self], spare[#spare + 1] = nil, list
  end
  scene:send(scene:get(self, "lane"), "gone", bounty, toll)
  scene:destroy(self)
end

local function arrive(scene, self)
  local waypoint = scene:get(self, "waypoint") + 1
  local goal = paths[scene:get(self, "lane")][waypoint]
  if not goal then return vanish(scene, self, 0, rules.enemies[scene:get(self, "kind")].toll) end
  scene:set(self, "waypoint", waypoint)
  scene:set(self, "goal", goal[1], goal[2], goal[3])
end

-- `speed` is 0 while the enemy is stunned, and otherwise allows for its chill.
local function set_speed(scene, self)
  if scene:get(self, "mode") == "stunned" then return end
  scene:set(self, "speed", rules.enemies[scene:get(self, "kind")].speed * (1 - scene:get(self, "chill")))
end

local function tick(scene, self, dt)
  local health = scene:get(self, "health")
  if health <= 0 then return vanish(scene, self, rules.enemies[scene:get(self, "kind")].bounty, 0) end
  local poison, step = scene:get(self, "poison"), scene:get(self, "speed") * dt
  if poison > 0 then scene:set(self, "health", health - poison * dt) end
  if step == 0 then return end
  local x, y, z = scene:get(self, "position")
  local gx, gy, gz = scene:get(self, "goal")
  local dx, dy, dz = gx - x, gy - y, gz - z
  local length = sqrt(dx * dx + dy * dy + dz * dz)
  scene:set(self, "travelled", scene:get(self, "travelled") + step)
  if length > step then
    scene:set(self, "position", x + dx / length * step, y + dy / length * step, z + dz / length * step)
  else
    scene:set(self, "position", gx, gy, gz)
    arrive(scene, self)
  end
end

local function add_poison(scene, self, doses, dose)
  scene:set(self, "doses", scene:get(self, "doses") + doses)
  scene:set(self, "poison", scene:get(self, "poison") + dose)
end

local function hit(scene, self, damage, chill, dose, stuns)
  local harm = damage - rules.enemies[scene:get(self, "kind")].armor
  scene:set(self, "health", scene:get(self, "health") - (harm > 1 and harm or 1))
  if chill > 0 then
    local list = chills[self] or remove(spare) or {}
    chills[self], list[#list + 1] = list, chill
    scene:after(rules.chill_seconds, self, "thaw")
    if chill > scene:get(self, "chill") then
      scene:set(self, "chill", chill)
      set_speed(scene, self)
    end
  end
  if dose > 0 and scene:get(self, "doses") < rules.most_doses then
    add_poison(scene, self, 1, dose)
    scene:after(rules.poison_seconds, self, "recover", dose)
  end
  if stuns and scene:get(self, "mode") == "walking" then
    scene:set(self, "mode", "stunned")
    scene:set(self, "speed", 0)
    scene:after(rules.stun_seconds, self, "wake")
  end
end

local function thaw(scene, self)
  local list, coldest = chills[self], 0.0
  for i = 1, #list do
    local chill = list[i + 1]
    list[i] = chill
    if chill and chill > coldest then coldest = chill end
  end
  scene:set(self, "chill", coldest)
  set_speed(scene, self)
end

local function number(name) return { name = name, type = "number" } end

return flow.behaviour {
  name = "enemy",
  properties = {
    kind = "grunt", mode = "walking", lane = { type = "entity" }, position = { 0, 0, 0 }, goal = { 0, 0, 0 },
    travelled = 0, health = 0, chill = 0, poison = 0, speed = 0,
    waypoint = { type = "int", default = 2 }, doses = { type = "int" },
  },
  events = {
    hit = { number "damage", number "chill", number "dose", { name = "stuns", type = "bool" } },
    thaw = {}, recover = { number "dose" }, wake = {},
  },
  on = {
    hit = hit,
    thaw = thaw,
    recover = function(scene, self, dose) add_poison(scene, self, -1, -dose) end,
    wake = function(scene, self)
      scene:set(self, "mode", "walking")
      set_speed(scene, self)
    end,
  },
  tick = tick,
}
