-- Fighters as objects, with a timer for each respawn.
local Timers = require "lib.timers"
local random = require "lib.random"

local fighters = {}
local timers ---@type Timers
local announce_death

---@class damage.Fighter
---@field id integer
---@field stream integer
---@field armour number
---@field max_health number
---@field max_shield number
local Fighter = {}
Fighter.__index = Fighter

function Fighter:respawn() self.health, self.shield = self.max_health, self.max_shield end

function Fighter:hit(attacker, damage, piercing)
  local health = self.health
  if health <= 0 then return end
  if random(self) < attacker.critical_chance then damage = damage * 2 end

  local shield = self.shield
  if shield >= damage then
    self.shield = shield - damage
    return
  elseif shield > 0 then
    self.shield, damage = 0.0, damage - shield
  end
  if not piercing then
    damage = damage - self.armour
    if damage < 1 then damage = 1.0 end
  end
  health = health - damage
  self.health = health

  if health <= 0 then
    attacker.kills = attacker.kills + 1
    announce_death(self.id, attacker.id)
    timers:after(3, Fighter.respawn, self)
  end
end

local game = {}

function game.setup(_, _, run)
  local get = run.get
  timers, announce_death = Timers.new(run.dt), run.event.died
  for id = 1, run.count do
    fighters[id] = setmetatable({
      id = id, health = get(id, "health"), shield = get(id, "shield"), armour = get(id, "armour"),
      max_health = get(id, "max_health"), max_shield = get(id, "max_shield"),
      critical_chance = get(id, "critical_chance"), kills = 0, stream = run.stream(id),
    }, Fighter)
  end
end

function game.update(_, count, event, entity, attacker, damage, piercing)
  timers:advance()
  for i = 1, count do
    local fighter = fighters[entity[i]]
    fighter[event[i]](fighter, fighters[attacker[i]], damage[i], piercing[i])
  end
  timers:fire()
end

function game.state(put)
  for id, fighter in ipairs(fighters) do put(id, fighter) end
end

return game
