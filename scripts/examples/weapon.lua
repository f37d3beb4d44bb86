-- weapon.flow, written in Lua.
local flow = require "flow"

local function reload(self)
  if self.reloading or self.spare <= 0 or self.loaded >= self.magazine then return end
  self.reloading = true
  self:call("play_sound", "reload")
  self:after(1.5, "reloaded")
end

local function reloaded(self)
  local rounds = math.min(self.magazine - self.loaded, self.spare)
  self.spare = self.spare - rounds
  self.loaded = self.loaded + rounds
  self.reloading = false
end

local function trigger(self)
  -- In the clock's whole units: summed seconds would sometimes make a shot one frame late.
  local now = math.floor(self:scene():time() * flow.clock_rate + 0.5)
  if self.reloading or now < self.ready then return end
  self.ready = now + 0.25 * flow.clock_rate

  if self.loaded <= 0 then return self:call("play_sound", "click") end
  self.loaded = self.loaded - 1
  self:send("fired", -2 + 4 * self:random())
  if self.loaded == 0 then reload(self) end
end

return flow.script {
  name = "weapon",
  properties = {
    loaded = { type = "int", default = 6 },
    magazine = { type = "int", default = 6 },
    spare = { type = "int", default = 12 },
    reloading = false,
  },
  variables = { ready = 0 },
  events = { trigger = {}, reload = {}, reloaded = {}, fired = { { name = "spread", type = "number" } } },
  functions = { play_sound = { inputs = { { name = "sound", type = "name" } } } },
  on = { trigger = trigger, reload = reload, reloaded = reloaded },
}
