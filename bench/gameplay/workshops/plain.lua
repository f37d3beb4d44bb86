-- Traders as objects that call each other. Each keeps its suppliers by the good that they make.
local Timers = require "lib.timers"

local remove = table.remove

local RECIPES = {
  wood = { seconds = 0.6, price = 2 },
  ore = { seconds = 1.2, price = 3 },
  coal = { seconds = 1.0, price = 2 },
  wool = { seconds = 0.8, price = 2 },
  dye = { seconds = 0.5, price = 4 },
  plank = { seconds = 0.7, price = 5, first = "wood" },
  iron = { seconds = 1.4, price = 9, first = "ore", second = "coal" },
  cloth = { seconds = 1.1, price = 10, first = "wool", second = "dye" },
  chair = { seconds = 1.2, price = 22, first = "plank", second = "cloth" },
  cart = { seconds = 1.5, price = 25, first = "plank", second = "iron" },
}

local traders = {}
local timers ---@type Timers

---@param list string[]
---@param good string
---@return integer?
local function index_of(list, good)
  for i = 1, #list do
    if list[i] == good then return i end
  end
end

---@class workshops.Trader a workshop, or a market, which makes nothing
---@field id integer
---@field suppliers table<string, workshops.Trader[]>
---@field makes string
---@field recipe table
---@field queue workshops.Trader[]
---@field shelf string[]
local Trader = {}
Trader.__index = Trader

---@param good string
function Trader:buy(good)
  local suppliers = self.suppliers[good]
  local best = suppliers[1]
  for i = 2, #suppliers do
    if #suppliers[i].queue < #best.queue then best = suppliers[i] end
  end
  best:order(self)
end

function Trader:paint() self.sign = self.makes .. ": " .. #self.queue .. " waiting" end

---@param buyer workshops.Trader
function Trader:order(buyer)
  local recipe = self.recipe
  self.queue[#self.queue + 1] = buyer
  self:paint()
  if recipe.first then self:buy(recipe.first) end
  if recipe.second then self:buy(recipe.second) end
  self:start()
end

function Trader:start()
  if self.busy or #self.queue == 0 then return end
  local recipe, shelf = self.recipe, self.shelf
  if recipe.first then
    local first = index_of(shelf, recipe.first)
    if not first or recipe.second and not index_of(shelf, recipe.second) then return end
    remove(shelf, first)
    if recipe.second then remove(shelf, index_of(shelf, recipe.second)) end
  end
  self.busy = true
  timers:after(recipe.seconds, Trader.finish, self)
end

function Trader:finish()
  local buyer = remove(self.queue, 1)
  self:paint()
  self.busy = false
  self:start()
  buyer:receive(self.makes, self)
end

---@param good string
---@param seller workshops.Trader
function Trader:receive(good, seller)
  local price = seller.recipe.price
  self.gold, seller.gold = self.gold - price, seller.gold + price
  if self.makes then
    self.shelf[#self.shelf + 1] = good
    self:start()
  end
end

local game = {}

function game.setup(_, _, run)
  timers = Timers.new(run.dt)
  for id = 1, run.count do
    local trader = { id = id, gold = run.get(id, "gold"), suppliers = {} }
    for _, n in ipairs(run.get(id, "suppliers")) do
      local makers = trader.suppliers[traders[n].makes] or {}
      trader.suppliers[traders[n].makes], makers[#makers + 1] = makers, traders[n]
    end
    if run.prefab(id) == "workshop" then
      trader.makes, trader.sign, trader.busy = run.get(id, "makes"), run.get(id, "sign"), false
      trader.recipe, trader.queue, trader.shelf = RECIPES[trader.makes], {}, {}
    end
    traders[id] = setmetatable(trader, Trader)
  end
end

function game.update(_, count, _, entity, good)
  timers:advance()
  for i = 1, count do traders[entity[i]]:buy(good[i]) end
  timers:fire()
end

function game.state(put)
  for id, trader in ipairs(traders) do
    local queue = trader.queue and {}
    for i, buyer in ipairs(trader.queue or {}) do queue[i] = buyer.id end
    put(id, { gold = trader.gold, queue = queue, shelf = trader.shelf, sign = trader.sign })
  end
end

return game
