-- boss.flow, written in Lua.
local flow = require "flow"

local MINIONS = 3

-- Begins a phase, in which the boss attacks every `period` seconds, or not at all.
local function enter(self, phase, period)
  self.phase = phase
  self:cancel("strike")
  if period then self:every(period, "strike") end
end

local function provoked(self)
  if self.phase == "asleep" then enter(self, "duel", 2) end
end

local function strike(self) self:call("attack", self:random() < 0.75 and "swipe" or "stomp") end

local function hit(self, damage)
  if self.phase ~= "duel" and self.phase ~= "rage" then return end
  self.health = math.max(self.health - damage, 0)
  if self.phase == "duel" and self.health <= 600 then
    enter(self, "shield")
    for _ = 1, MINIONS do self:spawn("minion") end
  elseif self.phase == "rage" and self.health == 0 then
    enter(self, "dead")
    self:send("defeated")
  end
end

local function minion_died(self)
  self.losses = self.losses + 1
  if self.losses == MINIONS then enter(self, "rage", 0.75) end
end

return flow.script {
  name = "boss",
  properties = { health = 1000, phase = "asleep" },
  variables = { losses = 0 },
  events = {
    provoked = {}, strike = {}, minion_died = {}, defeated = {},
    hit = { { name = "damage", type = "number" } },
  },
  functions = { attack = { inputs = { { name = "move", type = "name" } } } },
  on = { provoked = provoked, strike = strike, hit = hit },
  hear = { { event = "minion_died", any = true, run = minion_died } },
}
