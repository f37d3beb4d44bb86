-- Walkers as objects. The engine's functions are ordinary C functions, and take handles for names.
local Timers = require "lib.timers"
local random = require "lib.random"

local walkers = {}
local timers ---@type Timers
local surface_at, play_sound, show_effect
local assets, steps = {}, {} -- name → handle, and a surface's handle → the method for a step on it
local spare_point = false ---@type table|false the first of a list of points to use again

---@class footsteps.Walker
---@field id integer
---@field stream integer
---@field weight number
local Walker = {}
Walker.__index = Walker

function Walker:grass(volume)
  if random(self) * 10 < 9 then
    play_sound(self.id, assets.rustle, volume, 0.75 + 0.5 * random(self))
  else
    play_sound(self.id, assets.snap, 1.0, 1.0)
  end
end

function Walker:stone(volume, x, y, z)
  play_sound(self.id, assets.tap, volume, 0.875 + 0.25 * random(self))
  if self.wet_steps > 0 then
    show_effect(self.id, assets.footprint, x, y, z)
    self.wet_steps = self.wet_steps - 1
  end
end

function Walker:sand(volume, x, y, z, speed)
  play_sound(self.id, assets.crunch, volume, 1.0)
  if speed > 3 and random(self) < 0.5 then show_effect(self.id, assets.dust, x, y, z) end
end

function Walker:ripple(at)
  show_effect(self.id, assets.ripple, at.x, at.y, at.z)
  at.next = spare_point
  spare_point = at
end

function Walker:water(volume, x, y, z)
  play_sound(self.id, assets.splash, volume, 0.75 + 0.5 * random(self))
  show_effect(self.id, assets.spray, x, y, z)
  self.wet_steps = 4
  local at = spare_point or { x = x, y = y, z = z, next = false }
  spare_point = at.next
  at.x, at.y, at.z = x, y, z
  timers:after(0.25, Walker.ripple, self, at)
end

function Walker:footstep(x, y, z, speed)
  local step = steps[surface_at(self.id, x, y, z)]
  if not step then return end
  local volume = self.weight * speed * 0.2
  step(self, volume < 1 and volume or 1.0, x, y, z, speed)
end

local game = {}

function game.setup(_, _, run)
  timers = Timers.new(run.dt)
  surface_at, play_sound, show_effect = run.call.surface_at, run.call.play_sound, run.call.show_effect
  for _, name in ipairs { "rustle", "snap", "tap", "crunch", "splash", "footprint", "dust", "spray", "ripple" } do
    assets[name] = run.name(name)
  end
  for _, surface in ipairs { "grass", "stone", "sand", "water" } do steps[run.name(surface)] = Walker[surface] end
  for id = 1, run.count do
    walkers[id] = setmetatable({
      id = id, weight = run.get(id, "weight"), wet_steps = 0, stream = run.stream(id),
    }, Walker)
  end
end

function game.update(_, count, event, entity, x, y, z, speed)
  timers:advance()
  for i = 1, count do
    local walker = walkers[entity[i]]
    walker[event[i]](walker, x[i], y[i], z[i], speed[i])
  end
  timers:fire()
end

function game.state(put)
  for id, walker in ipairs(walkers) do put(id, walker) end
end

return game
