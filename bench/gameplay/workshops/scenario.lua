local EACH = 3 -- a town's workshops for each good
local TIERS = { { "wood", "ore", "coal", "wool", "dye" }, { "plank", "iron", "cloth" }, { "chair", "cart" } }

return {
  description = "In each town, 30 workshops queue orders, and buy from each other by a table of recipes.",
  behaviours = { "workshop", "market" },
  size = 100,
  frames = 600,
  warmup = 900,
  quick = { size = 3, frames = 300, warmup = 300 },
  observe = { properties = { "gold", "queue", "shelf", "sign" } },

  setup = function(scene, behaviours, size)
    scene:prefab("workshop", { behaviours = { behaviours.workshop } })
    scene:prefab("market", { behaviours = { behaviours.market } })
    local markets = {}
    for town = 1, size do
      local suppliers = {}
      for _, goods in ipairs(TIERS) do
        local tier = {}
        for _, good in ipairs(goods) do
          for _ = 1, EACH do tier[#tier + 1] = scene:spawn("workshop", { makes = good, suppliers = suppliers }) end
        end
        suppliers = tier
      end
      markets[town] = scene:spawn("market", { suppliers = suppliers })
    end
    return markets
  end,

  tape = function(tape, markets, random)
    for _ = 1, math.floor(#markets / 20 + random()) do
      tape:post(markets[random(#markets)], "wanted", TIERS[3][random(2)])
    end
  end,
}
