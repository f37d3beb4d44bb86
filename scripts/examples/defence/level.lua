-- Puts the graphs together. The combat is that of the scenario `towers`, and the rest is in graphs/.
local flow = require "flow"

local COMBAT = { lane = true, enemy = true, tower = true }
local PREFABS = {
  { "game", "lane", "director", "shop", "dialogue", "hud" },
  { "enemy", "enemy", "gauge" },
  { "tower", "tower", "deed" },
  { "button", "button" },
}

local level = {}

---@param folder string where this file is
---@param options? table for flow.load
---@return table<string, flow.Graph> graphs by name
function level.load(folder, options)
  local graphs = {}
  for _, prefab in ipairs(PREFABS) do
    for i = 2, #prefab do
      local name = prefab[i]
      local path = folder .. (COMBAT[name] and "/../../towers/" or "/graphs/") .. name .. ".flow"
      graphs[name] = assert(flow.load(path, options))
    end
  end
  return graphs
end

---@param graphs table<string, flow.Graph>
---@return flow.Scene scene, flow.Entity game
function level.start(graphs)
  local scene = flow.scene()
  for _, prefab in ipairs(PREFABS) do
    local behaviours = {}
    for i = 2, #prefab do behaviours[i - 1] = graphs[prefab[i]] end
    scene:prefab(prefab[1], { behaviours = behaviours })
  end
  local game = scene:spawn("game")
  scene:set_name(game, "game")
  for slot = 1, 5 do scene:spawn("button", { slot = slot, position = { 6.3 * slot - 5.85, 0, 18.4 } }) end
  return scene, game
end

return level
