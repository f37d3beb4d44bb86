-- A whole scene as C, and saying which executor runs.
local test = ...
local flow, check = require "flow", require "check"
local equal, holds, raises = check.equal, check.holds, check.raises

local DRIFT = [[{"flow": 1, "name": "drift", "properties": {"x": {"type": "number"}}, "nodes": {
  "tick": {"type": "tick", "out": "move"},
  "move": {"type": "set", "property": "x", "value": {"expr": "self.x * 0.9 + random() * tick.dt"}}}}]]

local function new_scene(options)
  local scene, graph = flow.scene(), assert(flow.compile(DRIFT, options))
  scene:prefab("leaf", { behaviours = { graph, flow.behaviour { name = "still" } } })
  for _ = 1, 9 do scene:spawn("leaf") end
  return scene, graph
end

local function play(scene)
  for _ = 1, 5 do scene:update(0.1) end
  return scene:checksum()
end

test("a scene that is built as C gives the stepped executor's bits", function()
  local scene = new_scene()
  if check.on_windows then return holds(select(2, scene:build_native()), "not built at run time") end
  equal(scene:build_native(), true)
  equal(play(scene), play(new_scene { executor = "stepped" }))
  equal(scene:executor("leaf", "drift"), "native")
  equal(scene:check_native(), true)
  holds(scene:explain(), "executor: the scene's native code")
  scene:on_change("x", function() end)
  holds(select(2, scene:check_native()), 'no longer fits behaviour "drift" of prefab "leaf"')
end)

test("a scene says what runs each graph, and why", function()
  local scene, graph = new_scene()
  equal(scene:executor("leaf", "drift"), graph:dispatch() == "avx2" and "machine code" or "batched")
  holds(scene:explain(), graph:dispatch() == "avx2" and "executor: machine code\n" or "interpreted (batched)")
  equal(scene:executor("leaf", "still"), nil)
  scene:trace(function() end)
  equal(scene:executor("leaf", "drift"), "stepped")
  holds(scene:explain(), "interpreted (stepped), because a trace or a profile is on")
  holds(new_scene { executor = "batched" }:explain(), "interpreted (batched), because the graph was opened so")
  equal(new_scene { portable = true }:executor("leaf", "drift"), "batched")
end)

test("a scene's C is text, and a failed build is a result", function()
  local scene = new_scene()
  holds(scene:emit_c(), "const struct flow_native_scene flow_scene_code =")
  holds(scene:emit_c "autumn", "autumn_leaf_drift_tick_")
  raises("not a C identifier", scene.emit_c, scene, "a b")
  raises('"compiler" and "cache"', scene.build_native, scene, { complier = "cc" })
  scene:prefab("twig", { behaviours = { assert(flow.compile((DRIFT:gsub("drift", "never_built")))) } })
  holds(select(2, scene:build_native { compiler = "/nowhere/cc" }),
    check.on_windows and "not built at run time" or "cannot run the C compiler")
  equal(play(scene), play(new_scene()))
end)
