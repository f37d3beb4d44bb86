-- Enemies as objects. The barricades are few, so each walker looks at them all.
local sqrt = math.sqrt
local things, barricades, enemies = {}, {}, {}
local base, last_id

---@param id integer
---@param x number
---@param y number
---@param z number
---@param goal table
---@param speed number
local function add_enemy(id, x, y, z, goal, speed)
  enemies[#enemies + 1] = { id = id, x = x, y = y, z = z, goal = goal, speed = speed, state = "walking", wait = 0.0 }
end

---@param x number
---@param y number
---@param z number
---@return table?
local function barricade_near(x, y, z)
  local best, least = nil, 0.25
  for i = 1, #barricades do
    local barricade = barricades[i]
    local dx = barricade.x - x
    if dx * dx <= least then
      local dy, dz = barricade.y - y, barricade.z - z
      local square = dx * dx + dy * dy + dz * dz
      if square <= least then best, least = barricade, square end
    end
  end
  return best
end

---@param enemy table
---@param dt number
---@return boolean? leaked
local function walk(enemy, dt)
  local x, y, z, wait = enemy.x, enemy.y, enemy.z, enemy.wait
  if wait > 0 then
    enemy.wait = wait > dt and wait - dt or 0.0
  else
    local barricade = barricade_near(x, y, z)
    if barricade then
      barricade.hits = barricade.hits + 1
      enemy.state, enemy.wait = "fighting", 1.0
      return
    end
  end
  local goal, step = enemy.goal, enemy.speed * dt
  local dx, dy, dz = goal.x - x, goal.y - y, goal.z - z
  local distance = sqrt(dx * dx + dy * dy + dz * dz)
  if distance > step then
    local share = step / distance
    enemy.x, enemy.y, enemy.z = x + dx * share, y + dy * share, z + dz * share
  elseif not goal.next then
    return true
  else
    if goal.pause > 0 then enemy.state, enemy.wait = "resting", goal.pause end
    enemy.goal = goal.next
  end
end

local game = {}

function game.setup(_, _, run)
  last_id = run.count
  for id = 1, run.count do
    local prefab = run.prefab(id)
    if prefab == "base" then
      base = { id = id, leaks = 0, goal = things[run.get(id, "goal")] }
    else
      local x, y, z = run.get(id, "position")
      if prefab == "enemy" then
        add_enemy(id, x, y, z, things[run.get(id, "goal")], run.get(id, "speed"))
      elseif prefab == "barricade" then
        things[id] = { x = x, y = y, z = z, hits = 0 }
        barricades[#barricades + 1] = things[id]
      else
        things[id] = { x = x, y = y, z = z, pause = run.get(id, "pause") }
        if id > 1 then things[id - 1].next = things[id] end
      end
    end
  end
end

function game.update(dt)
  local leaks = 0
  for i = #enemies, 1, -1 do
    local enemy = enemies[i]
    if enemy.state ~= "walking" then
      local wait = enemy.wait - dt
      if wait > 0 then enemy.wait = wait else enemy.state, enemy.wait = "walking", 1.0 end
    elseif walk(enemy, dt) then
      leaks = leaks + 1
      enemies[i] = enemies[#enemies]
      enemies[#enemies] = nil
    end
  end
  for _ = 1, leaks do
    base.leaks, last_id = base.leaks + 1, last_id + 1
    add_enemy(last_id, 0.0, 0.0, 0.0, base.goal, 2.5 + base.leaks % 16 / 16)
  end
end

function game.state(put)
  for id, thing in ipairs(things) do put(id, { position = { thing.x, thing.y, thing.z }, hits = thing.hits }) end
  put(base.id, { leaks = base.leaks })
  for _, enemy in ipairs(enemies) do put(enemy.id, { position = { enemy.x, enemy.y, enemy.z } }, "enemy") end
end

return game
