-- Lamps as objects, which cost nothing until an event or a timer reaches them.
local Timers = require "lib.timers"

local lamps = {}
local timers ---@type Timers

---@class idle.Lamp
local Lamp = {}
Lamp.__index = Lamp

function Lamp:left()
  local nearby = self.nearby - 1
  self.nearby = nearby
  self.lit = nearby > 0
end

function Lamp:passed()
  self.passes = self.passes + 1
  self.nearby = self.nearby + 1
  self.lit = true
  timers:after(2, Lamp.left, self)
end

local game = {}

function game.setup(_, _, run)
  timers = Timers.new(run.dt)
  for id = 1, run.count do lamps[id] = setmetatable({ lit = false, passes = 0, nearby = 0 }, Lamp) end
end

function game.update(_, count, event, entity)
  timers:advance()
  for i = 1, count do
    local lamp = lamps[entity[i]]
    lamp[event[i]](lamp)
  end
  timers:fire()
end

function game.state(put)
  for id, lamp in ipairs(lamps) do put(id, lamp) end
end

return game
