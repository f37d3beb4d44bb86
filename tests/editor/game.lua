-- A game for server.sh. It attaches, and pushes its door until the editor has made that open.
local flow = require "flow"
local scene = flow.scene()
local graph = assert(flow.load("game/door.flow"))
scene:prefab("door", { behaviours = { graph } })
local door, watcher = scene:spawn("door"), scene:watch(graph)
assert(watcher:poll() == false)
assert(require "flow_attach"(scene, nil, "test game"))
while not scene:get(door, "open") and scene:poll_editor() do
  scene:send(door, "push", 3)
  scene:update(1 / 60)
  if package.config:sub(1, 1) == "/" then os.execute("sleep 0.01") end
end
assert(scene:get(door, "open"), "the editor went away")
assert(watcher:poll(), "the watcher must follow the editor's reload")
scene:detach()
assert(not scene:poll_editor())
scene:update(0)
