-- Soldiers as objects, with a grid for each army. All think and heal first, and then all act.
local Grid = require "lib.grid"
local random = require "lib.random"

local floor, min, sqrt, huge = math.floor, math.min, math.sqrt, math.huge
local STEPS = 65536 -- the graph rounds each blow and each heading to these parts of 1
local SIGHT, AURA_RADIUS = 4.0, 3.0

local soldiers, healers, armies, grids, found = {}, {}, { {}, {} }, {}, {}

---@class battle.Soldier: Grid.Object
---@field friends Grid
---@field foes Grid
---@field stream integer
---@field reach number
---@field strength number
---@field speed number
---@field aura number
---@field max_health number
---@field home_x number
---@field home_z number
local Soldier = {}
Soldier.__index = Soldier

function Soldier:stone(damage) self.health = self.health - damage end

---For a soldier with no foe in sight. The nearest is no further than the last target is.
---@return table target, number square of the distance
function Soldier:look_further()
  local x, z, last, radius = self.x, self.z, self.target, SIGHT
  local limit = last and sqrt((last.x - x) ^ 2 + (last.z - z) ^ 2) + 0.001 or huge
  while true do
    radius = min(2 * radius, limit)
    local _, target, square = self.foes:survey(x, z, radius)
    if target then return target, square end
  end
end

function Soldier:think()
  local x, z = self.x, self.z
  local foes, target, square = self.foes:survey(x, z, SIGHT)
  -- Each friend, and the soldier is one, makes up for two foes.
  local afraid = foes > 2 and foes > 2 * self.friends:select(x, z, SIGHT, found, floor((foes + 1) / 2))
  if not target then target, square = self:look_further() end
  self.target = target

  local distance = sqrt(square)
  if not afraid and distance <= self.reach then
    target.damage = target.damage + floor(self.strength * (0.5 + random(self)) * STEPS + 0.5)
  elseif distance > 0 then
    if afraid then distance = -distance end
    self.heading_x = floor((target.x - x) / distance * STEPS + 0.5) / STEPS
    self.heading_z = floor((target.z - z) / distance * STEPS + 0.5) / STEPS
  end
end

function Soldier:heal_friends()
  local aura = self.aura
  for i = 1, self.friends:select(self.x, self.z, AURA_RADIUS, found) do
    local friend = found[i]
    if friend.healing < aura then friend.healing = aura end
  end
end

function Soldier:act(dt)
  local health, max_health = self.health + (self.healing - self.damage / STEPS) * dt, self.max_health
  if health > 0 then
    local step = self.speed * dt
    self.health = health < max_health and health or max_health
    self.x, self.z = self.x + self.heading_x * step, self.z + self.heading_z * step
  else
    self.health, self.x, self.z, self.deaths = max_health, self.home_x, self.home_z, self.deaths + 1
  end
  self.damage, self.healing, self.heading_x, self.heading_z = 0, 0.0, 0.0, 0.0
end

local game = {}

function game.setup(_, _, run)
  local get, width, depth = run.get, 0, 0
  for id = 1, run.count do
    local x, _, z = get(id, "position")
    width, depth = math.max(width, x), math.max(depth, z)
  end
  grids = { Grid.new(width, depth, 1, SIGHT), Grid.new(width, depth, 1, SIGHT) }
  for id = 1, run.count do
    local x, _, z = get(id, "position")
    local side = get(id, "team") + 1
    local soldier = setmetatable({
      id = id, x = x, z = z, target = false, friends = grids[side], foes = grids[3 - side],
      home_x = x, home_z = z, health = get(id, "health"), max_health = get(id, "max_health"), deaths = 0,
      strength = get(id, "strength"), reach = get(id, "reach"), speed = get(id, "speed"), stream = run.stream(id),
      damage = 0, healing = 0.0, heading_x = 0.0, heading_z = 0.0,
    }, Soldier)
    soldiers[id] = soldier
    table.insert(armies[side], soldier)
    if run.prefab(id) == "healer" then
      soldier.aura = get(id, "aura")
      table.insert(healers, soldier)
    end
  end
end

function game.update(dt, count, event, entity, damage)
  for i = 1, count do
    local soldier = soldiers[entity[i]]
    soldier[event[i]](soldier, damage[i])
  end
  for side = 1, 2 do grids[side]:fill(armies[side]) end
  if #armies[1] > 0 and #armies[2] > 0 then
    for i = 1, #soldiers do soldiers[i]:think() end
  end
  for i = 1, #healers do healers[i]:heal_friends() end
  for i = 1, #soldiers do soldiers[i]:act(dt) end
end

function game.state(put)
  for id, soldier in ipairs(soldiers) do
    put(id, { position = { soldier.x, 0, soldier.z }, health = soldier.health, deaths = soldier.deaths })
  end
end

return game
