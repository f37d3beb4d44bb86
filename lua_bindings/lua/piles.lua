-- Objects, tasks, timers' functions and Lua values take far more time and memory than the scene's records
-- of them, so runaways of those are found sooner, and here. docs/budget.md has the rules.
local parts = ...
local piles = {}

local SHARE, BUDGET_FOR_ONE, LEAST_FULL = 128, 256, 4096

---How many things may be held beyond their holders' shares.
---@return integer
local function allowance(scene)
  return math.max(math.floor(scene._budget / BUDGET_FOR_ONE), SHARE) + 2 * scene:count()
end

---After how many new things to look again, when there are `held` now.
---@return integer
function piles.patience(scene, held, least) return math.min(held, math.floor(allowance(scene) / 2)) + least end

---The holders that are over their share, of each kind whose holders are too far over it together.
---@param counts table<string, table<any, integer>> By kind, and then by holder.
---@return table<string, table<any, integer>> piled Likewise.
function piles.find(scene, counts)
  local piled, most = {}, allowance(scene)
  for kind, holders in pairs(counts) do
    local over, excess = {}, 0
    for holder, count in pairs(holders) do
      if count > SHARE then over[holder], excess = count, excess + count - SHARE end
    end
    piled[kind] = excess > most and over or nil
  end
  return piled
end

function piles.add(counts, kind, holder)
  counts[kind] = counts[kind] or {}
  counts[kind][holder] = (counts[kind][holder] or 0) + 1
end

---Counts an event that follows from `depth` others. Returns whether such long chains have had their allowance.
---@param counter { chained: integer }
function piles.chains_too_long(scene, counter, depth)
  if depth <= SHARE then return false end
  counter.chained = counter.chained + 1
  return counter.chained > allowance(scene)
end

---Raises if a full prefab has grown too fast by its scripts' spawns, and from then on until it is no longer full.
local function check_breeding(world, prefab)
  local scene, script, class = world.scene, world.running.script, world.classes[prefab]
  if not (class and class.own[script]) then return end
  local bulk = math.max(math.min(scene._budget, 2 ^ 21), scene._budget / 8)
  local count, full = scene:count(prefab), math.max(math.floor(bulk / 8), LEAST_FULL)
  if count < full then
    class.overbred = false
    return
  end
  local time = scene:time()
  if class.bred_at ~= time then class.bred_at, class.bred_from = time, count end
  class.overbred = class.overbred or count > class.bred_from + full / 64
  if not class.overbred then return end
  parts.native.raise(('script "%s": prefab "%s" breeds past the %d entities that the budget allows it'):format(script,
    prefab, full))
end

---Has `spawn` and spawners look for breeding. Only a scene that has scripts pays for that.
---@param world flow._World
function piles.watch_spawns(world)
  local scene = world.scene
  local spawn, spawner = scene.spawn, scene.spawner
  if world.watches_spawns then return end
  world.watches_spawns = true
  function scene.spawn(self, prefab, ...)
    if world.running then check_breeding(world, prefab) end
    return (spawn(self, prefab, ...))
  end
  function scene.spawner(self, prefab, ...)
    local run = spawner(self, prefab, ...)
    return function(...)
      if world.running then check_breeding(world, prefab) end
      return (run(...))
    end
  end
end

return piles
