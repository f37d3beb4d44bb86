-- Plates, doors and zombies as objects, whose messages to each other are method calls.
local Timers = require "lib.timers"
local random = require "lib.random"

local entities, last_id = {}, 0
local timers ---@type Timers
local play_sound, announce_ambush

---@class trap.Door
---@field id integer
local Door = {}
Door.__index = Door

function Door:open()
  self.is_open = true
  play_sound(self.id, "creak")
end

function Door:close()
  self.is_open = false
  play_sound(self.id, "slam")
end

---@class trap.Zombie
---@field id integer
---@field place integer
---@field home trap.Plate
local Zombie = {}
Zombie.__index = Zombie

local zombies = {} -- the living, in no order; each knows its place

function Zombie.spawn(x, y, z, lifetime, home)
  local place = #zombies + 1
  last_id = last_id + 1
  local zombie = setmetatable({
    id = last_id, place = place, x = x, y = y, z = z, lifetime = lifetime, home = home,
  }, Zombie)
  zombies[place] = zombie
  timers:after(lifetime, Zombie.crumble, zombie)
  return zombie
end

function Zombie:crumble()
  local last = zombies[#zombies]
  zombies[self.place], last.place = last, self.place
  zombies[#zombies] = nil
  self.home:cleared()
end

---@class trap.Plate
---@field id integer
---@field stream integer
---@field door table
local Plate = {}
Plate.__index = Plate

function Plate:stepped_on(who)
  if not self.armed then return end
  self.armed = false
  self.door:open()
  timers:after(5, Plate.release, self, who)
end

function Plate:release(victim)
  local door = self.door
  local zombie = Zombie.spawn(door.x, door.y, door.z + 2, 2 + 2 * random(self), self)
  announce_ambush(self.id, zombie.id, victim.id)
end

function Plate:cleared()
  self.armed = true
  self.door:close()
end

local game = {}

function game.setup(_, _, run)
  timers, last_id = Timers.new(run.dt), run.count
  play_sound, announce_ambush = run.call.play_sound, run.event.ambush
  for id = 1, run.count do
    local prefab = run.prefab(id)
    if prefab == "door" then
      local x, y, z = run.get(id, "position")
      entities[id] = setmetatable({ id = id, is_open = false, x = x, y = y, z = z }, Door)
    elseif prefab == "plate" then
      local door = entities[run.get(id, "door")]
      entities[id] = setmetatable({ id = id, armed = true, door = door, stream = run.stream(id) }, Plate)
    else
      entities[id] = { id = id }
    end
  end
end

function game.update(_, count, event, entity, who)
  timers:advance()
  for i = 1, count do
    local object = entities[entity[i]]
    object[event[i]](object, entities[who[i]])
  end
  timers:fire()
end

function game.state(put)
  for id, object in ipairs(entities) do put(id, { is_open = object.is_open }) end
  for _, zombie in ipairs(zombies) do
    local position = { zombie.x, zombie.y, zombie.z }
    put(zombie.id, { position = position, lifetime = zombie.lifetime, home = zombie.home.id }, "zombie")
  end
end

return game
