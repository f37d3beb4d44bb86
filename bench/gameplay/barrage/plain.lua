-- A list for each kind of object, and a grid of the drones. The arena is flat.
local Grid = require "lib.grid"
local Timers = require "lib.timers"
local random = require "lib.random"

local sqrt = math.sqrt
local gunners, bullets, drones, sparks = {}, {}, {}, {}
local spent, spent_count = {}, 0 -- the bullets to remove when the frame ends
local hive, last_id
local grid ---@type Grid
local timers ---@type Timers

---@return integer
local function next_id()
  last_id = last_id + 1
  return last_id
end

---@param bullet table
local function spend(bullet)
  if bullet.spent then return end
  spent_count = spent_count + 1
  bullet.spent, spent[spent_count] = true, bullet
end

---@param gunner table
local function fire(gunner)
  timers:after(0.2, fire, gunner)
  local x, z = gunner.x, gunner.z
  local count, target, square = grid:survey(x, z, 20)
  if count == 0 then return end
  local distance = sqrt(square)
  local dx, dz = (target.x - x) / distance, (target.z - z) / distance
  for side = -1, 1 do
    local spread, place = 0.15 * side, #bullets + 1
    local bullet = {
      id = next_id(), x = x, z = z, vx = (dx - dz * spread) * 25, vz = (dz + dx * spread) * 25,
      owner = gunner, place = place, spent = false,
    }
    bullets[place] = bullet
    timers:after(1, spend, bullet)
  end
end

local function fade_sparks()
  local now = timers.now
  for i = #sparks, 1, -1 do
    local spark = sparks[i]
    spark.glow = 1 - (now - spark.born) / 0.25
    if spark.glow < 1e-9 then
      sparks[i] = sparks[#sparks]
      sparks[#sparks] = nil
    end
  end
end

---@param dt number
---@return integer downed
local function fly_bullets(dt)
  local downed = 0
  for i = 1, #bullets do
    local bullet = bullets[i]
    if not bullet.spent then
      local x, z = bullet.x + bullet.vx * dt, bullet.z + bullet.vz * dt
      bullet.x, bullet.z = x, z
      local count, drone = grid:survey(x, z, 0.6)
      if count > 0 then
        drone.health = drone.health - 1
        if drone.health == 0 then bullet.owner.kills, downed = bullet.owner.kills + 1, downed + 1 end
        sparks[#sparks + 1] = { id = next_id(), x = x, z = z, glow = 1.0, born = timers.now }
        spend(bullet)
      end
    end
  end
  for i = 1, spent_count do
    local place, last = spent[i].place, bullets[#bullets]
    bullets[place], last.place = last, place
    bullets[#bullets] = nil
  end
  spent_count = 0
  return downed
end

---@param dt number
local function fly_drones(dt)
  local width = hive.width
  for i = #drones, 1, -1 do
    local drone = drones[i]
    if drone.health > 0 then
      local x, z = drone.x + drone.vx * dt, drone.z + drone.vz * dt
      drone.x, drone.z = x, z
      if x < 0 or z < 0 or x > width or z > width then drone.vx, drone.vz = -drone.vx, -drone.vz end
    else
      drones[i] = drones[#drones]
      drones[#drones] = nil
    end
  end
end

---@param id integer
---@param x number
---@param z number
---@param vx number
---@param vz number
local function add_drone(id, x, z, vx, vz)
  drones[#drones + 1] = { id = id, x = x, z = z, vx = vx, vz = vz, health = 8 }
end

local game = {}

function game.setup(_, _, run)
  hive = { width = run.get(1, "width"), stream = run.stream(1) }
  grid, timers, last_id = Grid.new(hive.width, hive.width, 8, 8), Timers.new(run.dt), run.count
  for id = 2, run.count do
    local x, _, z = run.get(id, "position")
    if run.prefab(id) == "gunner" then
      gunners[#gunners + 1] = { id = id, x = x, z = z, kills = 0 }
      timers:after(run.get(id, "warm_up") + 0.2, fire, gunners[#gunners])
    else
      local vx, _, vz = run.get(id, "velocity")
      add_drone(id, x, z, vx, vz)
    end
  end
end

function game.update(dt)
  timers:advance()
  grid:fill(drones)
  timers:fire()
  fade_sparks()
  local downed = fly_bullets(dt)
  fly_drones(dt)
  for _ = 1, downed do
    local x, z = random(hive) * hive.width, random(hive) * hive.width
    local vx, vz = -3 + 6 * random(hive), -3 + 6 * random(hive)
    add_drone(next_id(), x, z, vx, vz)
  end
end

function game.state(put)
  put(1)
  for prefab, list in pairs { gunner = gunners, bullet = bullets, drone = drones, spark = sparks } do
    for _, it in ipairs(list) do
      put(it.id, { position = { it.x, 0, it.z }, health = it.health, kills = it.kills, glow = it.glow }, prefab)
    end
  end
end

return game
