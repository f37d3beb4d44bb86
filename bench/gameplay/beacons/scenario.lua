return {
  description = "Each listener reads 25 named entities in a double loop.",
  behaviours = { "listener" },
  size = 200,
  frames = 300,
  observe = { properties = { "signal" } },

  setup = function(scene, behaviours, size, random)
    scene:prefab("beacon", { properties = { power = 0.0 } })
    scene:prefab("listener", { behaviours = { behaviours.listener } })
    for row in ("abcde"):gmatch(".") do
      for column = 1, 5 do scene:set_name(scene:spawn("beacon", { power = random() }), row .. column) end
    end
    for _ = 1, size do scene:spawn("listener", { gain = random() }) end
  end,
}
