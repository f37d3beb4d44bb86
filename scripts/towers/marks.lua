-- For tuned.lua: the places along a path at which a walker comes within a tower's reach, leaves it, or turns.
local Grid = require "lib.grid"

local PADDING = 0.01 -- metres, so that rounding cannot hide an enemy

---@class towers.Site: Grid.Object
---@field reach number

---@class towers.Mark
---@field left number metres to the end of the leg
---@field tower integer the id of the tower whose reach begins, its negative where it ends, or 0 at the leg's end
---@field port integer the same where a tower's reach begins and ends, and not in use between
---@field near towers.Mark[] where those towers' reach began that reach a walker who has not yet passed the mark
---@field goal number[] the end of the leg
---@field length number of the leg

---@param from number[]
---@param to number[]
---@param sites towers.Site[] those that may reach the leg
---@param inside table<integer, boolean> by id, kept from leg to leg
---@return towers.Mark[]
local function marks_of_leg(from, to, sites, inside)
  local dx, dz, marks = to[1] - from[1], to[3] - from[3], {}
  local length = math.sqrt(dx * dx + dz * dz)
  local function mark(at, tower)
    marks[#marks + 1] = { left = length - at, tower = tower, port = 0, goal = to, length = length }
  end
  for _, site in ipairs(sites) do
    local x, z = site.x - from[1], site.z - from[3]
    local along, aside = (x * dx + z * dz) / length, (x * dz - z * dx) / length
    local half = math.sqrt(math.max((site.reach + PADDING) ^ 2 - aside ^ 2, 0))
    local first, last = math.max(along - half, 0), math.min(along + half, length)
    if first < last and not inside[site.id] then mark(first, site.id) end
    if first < last and last < length then mark(last, -site.id) end
    if first >= last and inside[site.id] then mark(0, -site.id) end
    inside[site.id] = first < last and last == length
  end
  mark(length, 0)
  table.sort(marks, function(a, b) return a.left > b.left or a.left == b.left and a.tower > b.tower end)
  return marks
end

---@param sites towers.Site[]
---@return fun(path: number[][]): towers.Mark[]
return function(sites)
  local width, depth, reach = 0, 0, 0
  for _, site in ipairs(sites) do
    width, depth, reach = math.max(width, site.x), math.max(depth, site.z), math.max(reach, site.reach)
  end
  local grid = Grid.new(width, depth, 16, 16)
  grid:fill(sites)

  return function(path)
    local marks, inside, near = {}, {}, {}
    for leg = 2, #path do
      local from, to, found = path[leg - 1], path[leg], {}
      grid:select(from[1], from[3], math.abs(to[1] - from[1]) + math.abs(to[3] - from[3]) + reach + 1, found)
      for _, mark in ipairs(marks_of_leg(from, to, found, inside)) do
        marks[#marks + 1], mark.near, near = mark, near, {}
        local taken = {}
        for _, open in ipairs(mark.near) do
          taken[open.port] = true
          if open.tower == -mark.tower then mark.port = open.port else near[#near + 1] = open end
        end
        if mark.tower > 0 then
          repeat mark.port = mark.port + 1 until not taken[mark.port]
          near[#near + 1] = mark
        end
      end
    end
    return marks
  end
end
