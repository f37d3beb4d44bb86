-- Run in this folder: camp.save carries on as the game that it was saved from does, from the graph and from its blob.
local flow = require "flow"

local stores = flow.script {
  name = "stores",
  variables = { chest = { coins = 1 } },
  events = { deliver = { { name = "crate", type = "lua" } }, raid = {} },
  on = {
    deliver = function(self, crate) self.chest.crate = crate end,
    raid = function(self) self.chest.coins = 0 end,
  },
}

local function new_scene(file, executor)
  local scene = flow.scene()
  scene:prefab("camp", { behaviours = { assert(flow.load(file, { executor = executor })), stores } })
  scene:prefab("tent", {})
  return scene
end

local function play(scene, seconds)
  for _ = 1, seconds * 4 do scene:update(0.25) end
end

local function expect(camp, wanted)
  local got = ("%s, %d gold, crew %s, %d drums, %.2f degrees"):format(
    camp.mode, camp.gold, table.concat(camp.crew, " and "), camp.drums, math.deg(camp.facing:angle(flow.quat())))
  assert(got == wanted, ("got %q, wanted %q"):format(got, wanted))
end

local function before_the_save(scene)
  local camp = scene:object(scene:spawn("camp"))
  camp:set_name("camp")
  camp:set_time_scale(0.5)
  camp:send("hire", "cook")
  camp:send("hire", "scout", 2)
  camp:send("pitch", "tent")
  camp.chest.raid = camp:after(2, "raid")
  camp:after(2, "deliver", { from = camp, at = flow.vec3(1, 2, 3), tilt = flow.quat(), "rope", 1.5, true })
  play(scene, 3)
end

local function after_the_save(scene)
  local camp = scene:object(scene:find("camp"))
  expect(camp, "day, 0 gold, crew cook and scout, 1 drums, 33.75 degrees")
  assert(camp.sign == "2 of 2: onward!" and camp.path[2] == flow.vec3(0, 0, 2.5) and scene:count("tent") == 1)
  camp:send("fire", "scout")
  camp:cancel(camp.chest.raid)
  play(scene, 3)
  expect(camp, "night, 0 gold, crew scout, 3 drums, 67.50 degrees")
  local crate = camp.chest.crate
  assert(camp.chest.coins == 1 and crate.from == camp and crate.at == flow.vec3(1, 2, 3) and crate.tilt == flow.quat())
  assert(crate[1] == "rope" and crate[2] == 1.5 and crate[3] == true)
end

local original = new_scene("camp.flow")
before_the_save(original)
after_the_save(original)

local file = assert(io.open("camp.save", "rb"))
local save = file:read("*a")
file:close()
for _, graph in ipairs { "camp.flow", "camp.flowb" } do
  for _, executor in ipairs { "stepped", "batched", "default" } do
    local scene = new_scene(graph, executor)
    local dropped = assert(scene:restore(save))
    assert(#dropped == 0, "dropped " .. table.concat(dropped, ", "))
    after_the_save(scene)
  end
end
