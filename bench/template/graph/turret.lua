-- turret.flow, written in Lua.
local flow = require "flow"

return flow.behaviour {
  name = "turret",
  properties = { heat = 0 },
  events = { fire = { { name = "power", type = "number" } }, cooled = {} },
  functions = { play_sound = { inputs = { { name = "sound", type = "name" } } } },
  on = {
    fire = function(scene, self, power)
      local heat = scene:get(self, "heat")
      if heat >= 100 then return end
      heat = heat + power
      scene:set(self, "heat", heat)
      if heat >= 100 then
        scene:call(self, "play_sound", "hiss")
        scene:after(2, self, "cooled")
      end
    end,
    cooled = function(scene, self) scene:set(self, "heat", 0) end,
  },
}
