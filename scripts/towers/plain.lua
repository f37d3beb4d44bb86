-- Lanes, enemies and towers as objects, with a grid of the enemies. All towers aim first, and then the hits land.
local Grid, Timers = require "lib.grid", require "lib.timers"
local rules = require "rules"

local sqrt, max, remove, huge = math.sqrt, math.max, table.remove, math.huge
local objects, towers, enemies, found = {}, {}, {}, {}
local victims, blows, hit_count = {}, {}, 0
local grid, timers, last_id, cleared

---@class towers.Enemy: Grid.Object
---@field stats table
---@field speed number
---@field lane towers.Lane
---@field chills number[] the oldest first
local Enemy = {}
Enemy.__index = Enemy

function Enemy:thaw()
  local chills, coldest = self.chills, 0.0
  remove(chills, 1)
  for i = 1, #chills do coldest = max(coldest, chills[i]) end
  self.chill = coldest
end

function Enemy:recover(dose) self.doses, self.poison = self.doses - 1, self.poison - dose end

function Enemy:wake() self.stunned = false end

function Enemy:hit(gun)
  local harm, chill, dose = gun.damage - self.stats.armor, gun.chill, gun.dose
  self.health = self.health - (harm > 1 and harm or 1)
  if chill > 0 then
    self.chills[#self.chills + 1] = chill
    if chill > self.chill then self.chill = chill end
    timers:after(rules.chill_seconds, Enemy.thaw, self)
  end
  if dose > 0 and self.doses < rules.most_doses then
    self.doses, self.poison = self.doses + 1, self.poison + dose
    timers:after(rules.poison_seconds, Enemy.recover, self, dose)
  end
  if gun.stuns and not self.stunned then
    self.stunned = true
    timers:after(rules.stun_seconds, Enemy.wake, self)
  end
end

function Enemy:head_for(waypoint)
  local goal = self.lane.path[waypoint]
  self.waypoint, self.goal_x, self.goal_z = waypoint, goal[1], goal[3]
end

---@return boolean? gone
function Enemy:update(dt)
  local health = self.health
  if health <= 0 then
    self.lane:gone(self.stats.bounty, 0)
    return true
  end
  self.health = health - self.poison * dt
  if self.stunned then return end

  local x, z, step = self.x, self.z, self.speed * (1 - self.chill) * dt
  local dx, dz = self.goal_x - x, self.goal_z - z
  local length = sqrt(dx * dx + dz * dz)
  self.travelled = self.travelled + step
  if length > step then
    self.x, self.z = x + dx / length * step, z + dz / length * step
  elseif self.waypoint < #self.lane.path then
    self.x, self.z = self.goal_x, self.goal_z
    self:head_for(self.waypoint + 1)
  else
    self.lane:gone(0, self.stats.toll)
    return true
  end
end

---@class towers.Lane
---@field id integer
---@field path number[][]
local Lane = {}
Lane.__index = Lane

function Lane:send_next()
  local row, start = rules.waves[self.wave], self.path[1]
  local stats = rules.enemies[self.waiting % 4 == 1 and row.escort or row.kind]
  last_id = last_id + 1
  local enemy = setmetatable({
    id = last_id, stats = stats, lane = self, x = start[1], z = start[3], waypoint = 0, goal_x = 0.0, goal_z = 0.0,
    speed = stats.speed, travelled = 0.0, health = stats.health * row.toughness, stunned = false,
    chill = 0.0, chills = {}, poison = 0.0, doses = 0,
  }, Enemy)
  enemy:head_for(2)
  enemies[#enemies + 1] = enemy
  self.waiting, self.afield = self.waiting - 1, self.afield + 1
  if self.waiting > 0 then timers:after(row.gap, Lane.send_next, self) end
end

function Lane:start_wave(wave)
  if self.waiting > 0 then return end
  self.wave, self.waiting = wave, rules.waves[wave].count
  self:send_next()
end

function Lane:gone(bounty, toll)
  self.afield, self.gold, self.lives = self.afield - 1, self.gold + bounty, self.lives - toll
  if self.waiting + self.afield == 0 then cleared(self.id) end
end

---@class towers.Tower
---@field x number
---@field z number
---@field levels table[]
local Tower = {}
Tower.__index = Tower

function Tower:upgrade() self.stats = self.levels[self.stats.level + 1] or self.stats end

function Tower:next_aim() self.aim = self.aim % #rules.aims + 1 end

function Tower:reloaded() self.ready = true end

---@return towers.Enemy?
function Tower:pick()
  local aim = rules.aims[self.aim]
  if aim == "nearest" then
    local _, nearest = grid:survey(self.x, self.z, self.stats.range)
    return nearest
  end
  local key, best, target = aim == "first" and "travelled" or "health", -huge, nil
  for i = 1, grid:select(self.x, self.z, self.stats.range, found) do
    local enemy = found[i]
    local value = enemy[key]
    if value > best or value == best and target and enemy.id < target.id then best, target = value, enemy end
  end
  return target
end

function Tower:watch()
  local target, stats = self:pick(), self.stats
  if not target then return end
  found[1] = target
  for i = 1, stats.splash > 0 and grid:select(target.x, target.z, stats.splash, found) or 1 do
    hit_count = hit_count + 1
    victims[hit_count], blows[hit_count] = found[i], stats
  end
  self.ready, self.shots = false, self.shots + 1
  timers:after(stats.reload, Tower.reloaded, self)
end

local game = {}

function game.setup(_, _, run)
  local get, width, depth, aim_numbers = run.get, 0, 0, {}
  for i, aim in ipairs(rules.aims) do aim_numbers[aim] = i end
  for id = 1, run.count do
    if run.prefab(id) == "lane" then
      objects[id] = setmetatable({
        id = id, path = get(id, "path"), wave = 0, waiting = 0, afield = 0,
        gold = get(id, "gold"), lives = get(id, "lives"),
      }, Lane)
    else
      local levels, x, _, z = rules.guns[get(id, "gun")], get(id, "position")
      objects[id] = setmetatable({
        x = x, z = z, levels = levels, stats = levels[get(id, "level")], aim = aim_numbers[get(id, "aim")],
        ready = true, shots = 0,
      }, Tower)
      towers[#towers + 1], width, depth = objects[id], max(width, x), max(depth, z)
    end
  end
  grid, timers, last_id, cleared = Grid.new(width, depth, 4, 8), Timers.new(run.dt), run.count, run.event.cleared
end

function game.update(dt, count, event, entity, wave)
  timers:advance()
  for i = 1, count do
    local object = objects[entity[i]]
    object[event[i]](object, wave[i])
  end
  timers:fire()
  for i = #enemies, 1, -1 do
    if enemies[i]:update(dt) then
      enemies[i] = enemies[#enemies]
      enemies[#enemies] = nil
    end
  end
  grid:fill(enemies)
  hit_count = 0
  for i = 1, #towers do
    local tower = towers[i]
    if tower.ready then tower:watch() end
  end
  for i = 1, hit_count do victims[i]:hit(blows[i]) end
end

function game.state(put)
  for id, it in ipairs(objects) do
    put(id, it.path and { wave = it.wave, waiting = it.waiting, afield = it.afield, gold = it.gold, lives = it.lives }
      or { level = it.stats.level, aim = rules.aims[it.aim], shots = it.shots })
  end
  for _, it in ipairs(enemies) do
    put(it.id, {
      kind = it.stats.kind, position = { it.x, 0, it.z }, travelled = it.travelled, health = it.health,
      mode = it.stunned and "stunned" or "walking", chill = it.chill, poison = it.poison,
    }, "enemy")
  end
end

return game
