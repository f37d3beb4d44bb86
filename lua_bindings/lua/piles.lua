-- Tasks, timers' functions and Lua values take far more time and memory than the scene's records
-- of them, so runaways of those are found sooner, and here. docs/budget.md has the rules.
local parts = ...
local each_pair = parts.each_pair
local piles = {}

local SHARE, BUDGET_FOR_ONE = 128, 256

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
  for kind, holders in each_pair(counts) do
    local over, excess = {}, 0
    for holder, count in each_pair(holders) do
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

return piles
