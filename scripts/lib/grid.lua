-- A uniform grid over the ground, shared by the plain.lua files. Each cell is a list linked through
-- its objects, so filling the grid makes no garbage. The outer cells take in whatever lies beyond them.

local floor, huge = math.floor, math.huge

---@class Grid.Object
---@field id integer
---@field x number
---@field z number
---@field next_in_cell Grid.Object|false

---@class Grid
---@field private scale number cells in a metre
---@field private last_column integer
---@field private last_row integer
---@field private stride integer a row has an empty cell at each end
---@field private cells (Grid.Object|false)[] with an empty row after the last
local Grid = {}
Grid.__index = Grid

---@param width number
---@param depth number
---@param cell_size number
---@return Grid
function Grid.new(width, depth, cell_size)
  local last_column, last_row, cells = floor(width / cell_size), floor(depth / cell_size), {}
  for i = 1, (last_column + 3) * (last_row + 2) do cells[i] = false end
  return setmetatable({
    scale = 1 / cell_size, last_column = last_column, last_row = last_row, stride = last_column + 3, cells = cells,
  }, Grid)
end

---@param at number in cells
---@param last integer
---@return integer
local function clamped(at, last)
  if at <= 0 then return 0 elseif at >= last then return last end
  return floor(at)
end

---Empties the grid, and puts these in it.
---@param objects Grid.Object[]
function Grid:fill(objects)
  local cells, scale, stride = self.cells, self.scale, self.stride
  local last_column, last_row = self.last_column, self.last_row
  for i = 1, #cells do cells[i] = false end
  for i = 1, #objects do
    local object = objects[i]
    local cell = clamped(object.z * scale, last_row) * stride + clamped(object.x * scale, last_column) + 2
    object.next_in_cell = cells[cell]
    cells[cell] = object
  end
end

---The cells that a circle touches.
---@private
---@return integer first, integer last the first cells of the first and the last row
---@return integer more the further cells in each row
function Grid:cover(x, z, radius)
  local scale, stride, last_column, last_row = self.scale, self.stride, self.last_column, self.last_row
  local column = clamped((x - radius) * scale, last_column)
  return clamped((z - radius) * scale, last_row) * stride + column + 2,
    clamped((z + radius) * scale, last_row) * stride + column + 2,
    clamped((x + radius) * scale, last_column) - column
end

---Counts the objects within the radius, and finds the nearest of them: on a tie, the one with the least id.
---@param x number
---@param z number
---@param radius number
---@return integer count, any nearest, number square of the distance to the nearest
function Grid:survey(x, z, radius)
  local cells, reach = self.cells, radius * radius
  local first, last, more = self:cover(x, z, radius)
  local count, nearest, best = 0, nil, huge
  for row = first, last, self.stride do
    for cell = row, row + more do
      local object = cells[cell]
      while object do
        local dx, dz = object.x - x, object.z - z
        local square = dx * dx + dz * dz
        if square <= reach then
          count = count + 1
          if square <= best and (not nearest or square < best or object.id < nearest.id) then
            nearest, best = object, square
          end
        end
        object = object.next_in_cell
      end
    end
  end
  return count, nearest, best
end

---Lists the objects within the radius, and stops early when it has `enough`.
---@param x number
---@param z number
---@param radius number
---@param found any[] filled from 1
---@param enough? integer
---@return integer count
function Grid:select(x, z, radius, found, enough)
  local cells, reach, count = self.cells, radius * radius, 0
  local first, last, more = self:cover(x, z, radius)
  for row = first, last, self.stride do
    for cell = row, row + more do
      local object = cells[cell]
      while object do
        local dx, dz = object.x - x, object.z - z
        if dx * dx + dz * dz <= reach then
          count = count + 1
          found[count] = object
          if count == enough then return count end
        end
        object = object.next_in_cell
      end
    end
  end
  return count
end

---Meets `object` with `other` and with those that follow it in its cell.
local function meet_list(object, other, reach, meet)
  local x, z = object.x, object.z
  repeat
    local dx, dz = other.x - x, other.z - z
    local square = dx * dx + dz * dz
    if square < reach then meet(object, other, dx, dz, square) end
    other = other.next_in_cell
  until not other
end

---Calls `meet` once for each pair that is closer than the radius, which is at most a cell's size.
---@param radius number
---@param meet fun(a: any, b: any, dx: number, dz: number, square: number) with the way from a to b
function Grid:each_pair(radius, meet)
  local cells, stride, reach = self.cells, self.stride, radius * radius
  for cell = 1, #cells - stride do
    local object = cells[cell]
    if object then
      local above = cell + stride
      local east, north_west, north, north_east = cells[cell + 1], cells[above - 1], cells[above], cells[above + 1]
      repeat
        local following = object.next_in_cell
        if following then meet_list(object, following, reach, meet) end
        if east then meet_list(object, east, reach, meet) end
        if north_west then meet_list(object, north_west, reach, meet) end
        if north then meet_list(object, north, reach, meet) end
        if north_east then meet_list(object, north_east, reach, meet) end
        object = following
      until not object
    end
  end
end

return Grid
