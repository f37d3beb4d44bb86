-- Run in this folder: gates.save carries on as the game that it was saved from does.
local flow = require "flow"

local said = {}

local function new_scene(executor)
  local scene = flow.scene { seed = 9 }
  scene:prefab("panel", { behaviours = { assert(flow.load("gates.flow", { executor = executor })) } })
  scene:on("said", function(_, what, n) said[#said + 1] = n == 0 and what or ("%s %d"):format(what, n) end)
  return scene
end

-- A step is a node to poke or seconds to wait, and then what is said.
local function play(scene, steps)
  for i, step in ipairs(steps) do
    said = {}
    if type(step[1]) == "number" then
      scene:update(step[1])
    else
      scene:send(scene:find("panel"), "poke", step[1], step.n or 0)
    end
    local got, wanted = table.concat(said, ", "), step[2] or ""
    assert(got == wanted, ("step %d, %s: got %q, wanted %q"):format(i, step[1], got, wanted))
  end
end

local BEFORE_THE_SAVE = {
  { "gate", "passed" }, { "toggle" },
  { "flip_flop", "out 1" },
  { "counter", "count 1" }, { "counter", "count 2" },
  { "do_n", "count 1" }, { "do_n", "count 2" },
  { "key" }, { "lamp" },
  { "multi_gate", "out 1" },
  { "shuffle", "out 2" },
  { "cooldown", "passed" }, { "debounce", n = 7 }, { 0.5 }, { "debounce", n = 8 }, { 0.25 },
}

local AFTER_THE_SAVE = {
  { "gate" }, { "toggle" }, { "gate", "passed" },
  { "flip_flop", "out 2" }, { "flip_flop", "out 1" },
  { "counter", "count 3, reached" },
  { "do_n", "count 3" }, { "do_n" },
  { "key" }, { "map", "passed" }, { "map" },
  { "multi_gate", "out 2" }, { "multi_gate", "out 3" }, { "multi_gate" },
  { "shuffle", "out 1" }, { "shuffle", "out 3" }, { "shuffle" },
  { "cooldown", "blocked" }, { 0.625 }, { 0.125, "settled 8" },
  { 0.375 }, { "cooldown", "blocked" }, { 0.125 }, { "cooldown", "passed" },
}

local original = new_scene()
original:set_name(original:spawn("panel"), "panel")
play(original, BEFORE_THE_SAVE)
play(original, AFTER_THE_SAVE)

local file = assert(io.open("gates.save", "rb"))
local save = file:read("*a")
file:close()
for _, executor in ipairs { "stepped", "batched" } do
  local scene = new_scene(executor)
  local dropped = assert(scene:restore(save))
  assert(#dropped == 0, "dropped " .. table.concat(dropped, ", "))
  play(scene, AFTER_THE_SAVE)
end
