-- Run in this folder, with an executor's name and maybe a blob: prints what every_node.flow logs.
local flow = require "flow"

local scene = flow.scene { seed = 11 }
scene:prefab("coin", {
  properties = { position = { 0, 0, 0 }, gold = { type = "int" } },
  behaviours = { flow.behaviour { name = "shine" } },
})
local graph = assert(flow.load(arg[2] or "every_node.flow", { executor = arg[1] }))
scene:prefab("actor", { behaviours = { graph } })
scene:bind("square", function(_, n) return n * n end)
-- Six decimals, since the C library's last digits may differ between machines.
scene:on_log(function(_, text) print((text:gsub("(%.%d%d%d%d%d%d)%d+", "%1"))) end)

scene:spawn("coin", { position = { 3, 0, 0 }, gold = 1 })
scene:spawn("coin", { position = { 9, 0, 0 }, gold = 10 })
scene:send(scene:spawn("actor"), "go")
for _ = 1, 6 do scene:update(0.25) end
print("coins " .. scene:count("coin"))
