-- Each state is a table of functions. A timer carries the count of its deer's changes of state, and does
-- nothing if that has moved on. The ground is flat.
local Timers = require "lib.timers"
local random = require "lib.random"

local sqrt = math.sqrt
local herd = {}
local timers ---@type Timers
local grazing, wandering, resting = { name = "grazing" }, { name = "wandering" }, { name = "resting" }
local alert, fleeing = { name = "alert" }, { name = "fleeing" }

---@param deer table
---@param state table
local function go(deer, state)
  local exit = deer.state.exit
  if exit then exit(deer) end
  deer.state, deer.changes = state, deer.changes + 1
  state.enter(deer)
end

---@param deer table
---@param changes integer
local function time_up(deer, changes)
  if deer.changes == changes then go(deer, deer.state == grazing and wandering or grazing) end
end

---@param deer table
---@param changes integer
local function chew(deer, changes)
  if deer.changes ~= changes then return end
  deer.food = deer.food + 1
  if deer.food >= 12 then go(deer, resting) else timers:after(0.7, chew, deer, changes) end
end

function grazing.enter(deer)
  timers:after(0.7, chew, deer, deer.changes)
  timers:after(deer.patience, time_up, deer, deer.changes)
end

function wandering.enter(deer)
  deer.spot_x = deer.home_x + (-4 + 8 * random(deer))
  deer.spot_z = deer.home_z + (-4 + 8 * random(deer))
end

function wandering.tick(deer, dt)
  local dx, dz, step = deer.spot_x - deer.x, deer.spot_z - deer.z, 1.5 * dt
  local distance = sqrt(dx * dx + dz * dz)
  if distance > step then
    deer.x, deer.z = deer.x + dx / distance * step, deer.z + dz / distance * step
  elseif distance > 0 then
    deer.x, deer.z = deer.spot_x, deer.spot_z
  else
    go(deer, grazing)
  end
end

function resting.enter(deer) timers:after(6 + 4 * random(deer), time_up, deer, deer.changes) end

function resting.exit(deer) deer.food = 0 end

function alert.enter(deer)
  deer.since = timers.now
  timers:after(2, time_up, deer, deer.changes)
end

function alert.tick(deer)
  local left = 1 - (timers.now - deer.since) / 0.3
  deer.head = left > 0 and 1 - left * left or 1.0
end

function alert.exit(deer) deer.head = 0.0 end

function fleeing.enter(deer) timers:after(1 + random(deer), time_up, deer, deer.changes) end

function fleeing.tick(deer, dt)
  deer.x, deer.z = deer.x + deer.away_x * (6 * dt), deer.z + deer.away_z * (6 * dt)
end

---@param deer table
---@param x number
---@param z number
---@param loudness number
local function hear(deer, x, z, loudness)
  if deer.state == alert then
    local dx, dz = deer.x - x, deer.z - z
    local distance = sqrt(dx * dx + dz * dz)
    deer.away_x, deer.away_z = dx / distance, dz / distance
    go(deer, fleeing)
  elseif deer.state ~= fleeing and loudness > 0.4 then
    go(deer, alert)
  end
end

local game = {}

function game.setup(_, _, run)
  timers = Timers.new(run.dt)
  for id = 1, run.count do
    local x, _, z = run.get(id, "home")
    herd[id] = {
      x = x, z = z, home_x = x, home_z = z, spot_x = x, spot_z = z, away_x = 0.0, away_z = 0.0, head = 0.0, since = 0.0,
      food = run.get(id, "food"), patience = run.get(id, "patience"), stream = run.stream(id),
      state = grazing, changes = 0,
    }
    grazing.enter(herd[id])
  end
end

function game.update(dt, count, _, entity, x, _, z, loudness)
  timers:advance()
  for i = 1, count do hear(herd[entity[i]], x[i], z[i], loudness[i]) end
  timers:fire()
  for i = 1, #herd do
    local deer = herd[i]
    local tick = deer.state.tick
    if tick then tick(deer, dt) end
  end
end

function game.state(put)
  for id, deer in ipairs(herd) do
    put(id, { position = { deer.x, 0, deer.z }, mood = deer.state.name, food = deer.food, head = deer.head })
  end
end

return game
