-- Units as objects, and a grid that meets each close pair once.
local Grid = require "lib.grid"

local floor, sqrt = math.floor, math.sqrt
local STEPS = 65536 -- the graph rounds each push to these parts of a metre

local units = {}
local grid ---@type Grid

---@class nudge.Unit: Grid.Object
---@field width number
---@field depth number
local Unit = {}
Unit.__index = Unit

function Unit:walk(vx, _, vz) self.vx, self.vz = vx, vz end

function Unit:separate(other, dx, dz, square)
  if square == 0 then return end
  local distance = sqrt(square)
  local overlap = (1 - distance) * (0.5 * STEPS)
  dx, dz = dx / distance * overlap, dz / distance * overlap
  other.push_x, other.push_z = other.push_x + floor(0.5 + dx), other.push_z + floor(0.5 + dz)
  self.push_x, self.push_z = self.push_x + floor(0.5 - dx), self.push_z + floor(0.5 - dz)
end

function Unit:move(dt)
  local x, z = self.x + self.vx * dt + self.push_x / STEPS, self.z + self.vz * dt + self.push_z / STEPS
  if x < 0 then x = 0.0 elseif x > self.width then x = self.width end
  if z < 0 then z = 0.0 elseif z > self.depth then z = self.depth end
  self.x, self.z, self.push_x, self.push_z = x, z, 0, 0
end

local game = {}

function game.setup(_, _, run)
  local width, _, depth = run.get(1, "corner")
  grid = Grid.new(width, depth, 1, 1)
  for id = 1, run.count do
    local x, _, z = run.get(id, "position")
    local vx, _, vz = run.get(id, "velocity")
    units[id] = setmetatable({
      id = id, x = x, z = z, vx = vx, vz = vz, push_x = 0, push_z = 0, width = width, depth = depth,
    }, Unit)
  end
end

function game.update(dt, count, event, entity, x, y, z)
  for i = 1, count do
    local unit = units[entity[i]]
    unit[event[i]](unit, x[i], y[i], z[i])
  end
  grid:fill(units)
  grid:each_pair(1.0, Unit.separate)
  for i = 1, #units do units[i]:move(dt) end
end

function game.state(put)
  for id, unit in ipairs(units) do put(id, { position = { unit.x, 0, unit.z }, velocity = { unit.vx, 0, unit.vz } }) end
end

return game
