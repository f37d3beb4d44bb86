-- quest.flow, written in Lua.
local flow = require "flow"

local WOLVES = 3

local function talked_to(self)
  if self.stage == "offered" then
    self.stage = "hunting"
    self:call("journal", "accepted")
  elseif self.stage == "returning" then
    self.stage = "done"
    self:send("rewarded", 50)
  end
end

local function objective_met(self, entry)
  self:call("journal", entry)
  if self.wolves >= WOLVES and self.amulet then
    self.stage = "returning"
    self:call("journal", "see_the_elder")
  end
end

local function killed(self, victim)
  if self.stage ~= "hunting" or not victim:has("species") or victim.species ~= "wolf" then return end
  self.wolves = self.wolves + 1
  if self.wolves == WOLVES then objective_met(self, "wolves_dead") end
end

local function picked_up(self, _, item)
  if self.stage ~= "hunting" or item ~= "amulet" or self.amulet then return end
  self.amulet = true
  objective_met(self, "amulet_found")
end

return flow.script {
  name = "quest",
  properties = { stage = "offered", species = { type = "name", own = false } },
  variables = { wolves = 0, amulet = false },
  events = {
    talked_to = {},
    killed = {},
    picked_up = { { name = "item", type = "name" } },
    rewarded = { { name = "gold", type = "int" } },
  },
  functions = { journal = { inputs = { { name = "entry", type = "name" } } } },
  hear = {
    { event = "talked_to", entity = "elder", run = talked_to },
    { event = "killed", any = true, run = killed },
    { event = "picked_up", any = true, run = picked_up },
  },
}
