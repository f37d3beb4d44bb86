-- Merchants as objects, which call the market directly: there is nothing to cross.
local market = require "market"
local random = require "lib.random"

local floor, worth, record_sale = math.floor, market.worth, market.record_sale

local merchants = {}

---@class bridge.Merchant
---@field stream integer
local Merchant = {}
Merchant.__index = Merchant

function Merchant:offer(item, bid)
  local greed = self.greed
  if bid < worth(self, item) * greed then
    greed = greed - 0.05
    self.greed = greed > 1 and greed or 1.0
    return
  end
  record_sale(self, item, bid)
  greed = greed + 0.1
  self.greed = greed < 2 and greed or 2.0
  local stock = self.stock - 1
  self.stock = stock == 0 and 3 + floor(random(self) * 6) or stock
end

local game = { result = market.books }

function game.setup(_, _, run)
  for id = 1, run.count do
    merchants[id] = setmetatable({
      greed = run.get(id, "greed"), stock = run.get(id, "stock"), stream = run.stream(id),
    }, Merchant)
  end
end

-- Like the scenario's gameplay, it knows that every event is an offer.
function game.update(_, count, _, entity, item, bid)
  for i = 1, count do merchants[entity[i]]:offer(item[i], bid[i]) end
end

function game.state(put)
  for id, merchant in ipairs(merchants) do put(id, merchant) end
end

return game
