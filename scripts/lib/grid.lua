-- A uniform grid over the ground, shared by the plain.lua files. Filling it sorts the objects by cell,
-- so that neighbouring cells of a row are one run of places, and it makes no garbage. The outer cells
-- take in whatever lies beyond them.

local floor, huge = math.floor, math.huge

---@class Grid.Object
---@field id integer
---@field x number
---@field z number

---@class Grid
---@field private x_scale number cells in a metre
---@field private z_scale number
---@field private last_column integer
---@field private last_row integer
---@field private stride integer a row has an empty cell at each end, and an empty row follows the last
---@field private starts integer[] cell c holds the places from starts[c] to starts[c + 1] - 1
---@field private count integer
---@field private unsorted_cells integer[]
---@field private objects Grid.Object[] by place, like the next three
---@field private xs number[]
---@field private zs number[]
---@field private cells integer[]
local Grid = {}
Grid.__index = Grid

---@param width number
---@param depth number
---@param cell_width number
---@param cell_depth number
---@return Grid
function Grid.new(width, depth, cell_width, cell_depth)
  local last_column, last_row, starts = floor(width / cell_width), floor(depth / cell_depth), {}
  for i = 1, (last_column + 3) * (last_row + 2) + 1 do starts[i] = 1 end
  return setmetatable({
    x_scale = 1 / cell_width, z_scale = 1 / cell_depth, last_column = last_column, last_row = last_row,
    stride = last_column + 3, starts = starts, count = 0, unsorted_cells = {}, objects = {}, xs = {}, zs = {},
    cells = {},
  }, Grid)
end

---@param at number in cells
---@param last integer
---@return integer
local function clamped(at, last)
  if at <= 0 then return 0 elseif at >= last then return last end
  return floor(at)
end

-- The JIT compiles these without a branch, where an interpreter would make two calls.
if jit and jit.status() then
  local max, min = math.max, math.min
  clamped = function(at, last) return floor(min(max(at, 0), last)) end
end

---Empties the grid, and puts these in it.
---@param list Grid.Object[]
function Grid:fill(list)
  local x_scale, z_scale, last_column, last_row = self.x_scale, self.z_scale, self.last_column, self.last_row
  local starts, stride, unsorted_cells = self.starts, self.stride, self.unsorted_cells
  local objects, xs, zs, cells = self.objects, self.xs, self.zs, self.cells
  for i = #objects + 1, #list do objects[i], xs[i], zs[i], cells[i] = list[i], 0.0, 0.0, 0 end
  self.count = #list

  for cell = 1, #starts do starts[cell] = 0 end
  for i = 1, #list do
    local object = list[i]
    local cell = clamped(object.z * z_scale, last_row) * stride + clamped(object.x * x_scale, last_column) + 2
    unsorted_cells[i], starts[cell] = cell, starts[cell] + 1
  end
  local total = 1
  for cell = 1, #starts do
    total = total + starts[cell]
    starts[cell] = total
  end
  for i = 1, #list do
    local object, cell = list[i], unsorted_cells[i]
    local place = starts[cell] - 1
    starts[cell], objects[place], cells[place], xs[place], zs[place] = place, object, cell, object.x, object.z
  end
end

---The cells that a circle touches.
---@private
---@return integer first, integer last the first cells of the first and the last row
---@return integer length of each row
function Grid:cover(x, z, radius)
  local x_scale, z_scale, last_column, last_row = self.x_scale, self.z_scale, self.last_column, self.last_row
  local column, stride = clamped((x - radius) * x_scale, last_column), self.stride
  return clamped((z - radius) * z_scale, last_row) * stride + column + 2,
    clamped((z + radius) * z_scale, last_row) * stride + column + 2,
    clamped((x + radius) * x_scale, last_column) - column + 1
end

---Counts the objects within the radius, and finds the nearest of them: on a tie, the one with the least id.
---@param x number
---@param z number
---@param radius number
---@return integer count, any nearest, number square of the distance to the nearest
function Grid:survey(x, z, radius)
  local starts, objects, xs, zs, reach = self.starts, self.objects, self.xs, self.zs, radius * radius
  local first, last, length = self:cover(x, z, radius)
  local count, nearest, best = 0, 0, huge
  for cell = first, last, self.stride do
    for i = starts[cell], starts[cell + length] - 1 do
      local dx, dz = xs[i] - x, zs[i] - z
      local square = dx * dx + dz * dz
      if square <= reach then
        count = count + 1
        if square <= best and (square < best or objects[i].id < objects[nearest].id) then nearest, best = i, square end
      end
    end
  end
  return count, objects[nearest], best
end

---Lists the objects within the radius, and stops early when it has `enough`.
---@param x number
---@param z number
---@param radius number
---@param found any[] filled from 1
---@param enough? integer
---@return integer count
function Grid:select(x, z, radius, found, enough)
  local starts, objects, xs, zs, reach = self.starts, self.objects, self.xs, self.zs, radius * radius
  local first, last, length = self:cover(x, z, radius)
  local count = 0
  for cell = first, last, self.stride do
    for i = starts[cell], starts[cell + length] - 1 do
      local dx, dz = xs[i] - x, zs[i] - z
      if dx * dx + dz * dz <= reach then
        count = count + 1
        found[count] = objects[i]
        if count == enough then return count end
      end
    end
  end
  return count
end

---Calls `meet` once for each pair that is closer than the radius, which is at most a cell's shorter side.
---@param radius number
---@param meet fun(a: any, b: any, dx: number, dz: number, square: number) with the way from a to b
function Grid:each_pair(radius, meet)
  local starts, objects, xs, zs, cells = self.starts, self.objects, self.xs, self.zs, self.cells
  local stride, reach = self.stride, radius * radius
  for i = 1, self.count do
    local x, z, cell = xs[i], zs[i], cells[i]
    for j = i + 1, starts[cell + 2] - 1 do -- the rest of its own row
      local dx, dz = xs[j] - x, zs[j] - z
      local square = dx * dx + dz * dz
      if square < reach then meet(objects[i], objects[j], dx, dz, square) end
    end
    for j = starts[cell + stride - 1], starts[cell + stride + 2] - 1 do -- and the next row
      local dx, dz = xs[j] - x, zs[j] - z
      local square = dx * dx + dz * dz
      if square < reach then meet(objects[i], objects[j], dx, dz, square) end
    end
  end
end

return Grid
