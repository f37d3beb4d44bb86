local market = require "market"

return {
  description = "Lua gameplay sends events into small graphs, which call Lua back: the cost of crossing.",
  apart = true,
  behaviours = { "merchant" },
  size = 10000,
  frames = 300,
  warmup = 150,
  quick = { size = 1000, frames = 200, warmup = 100 },
  observe = { calls = {} }, -- the market's books show every call

  setup = function(scene, behaviours, size, random)
    scene:bind("worth", market.worth)
    scene:bind("record_sale", market.record_sale)
    scene:prefab("merchant", { behaviours = { behaviours.merchant } })
    local merchants = {}
    for i = 1, size do
      merchants[i] = scene:spawn("merchant", { greed = 1 + random(), stock = random(8) })
    end
    return merchants
  end,

  tape = function(tape, merchants, random)
    for _ = 1, math.ceil(#merchants / 20) do
      tape:post(merchants[random(#merchants)], "offer", random(market.items), 20 + 100 * random())
    end
  end,

  gameplay = function(scene)
    local offer = scene:sender("offer")
    return function(count, _, merchant, item, bid)
      for i = 1, count do offer(merchant[i], item[i], bid[i]) end
    end
  end,

  result = market.books,
}
