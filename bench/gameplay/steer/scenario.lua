return {
  description = "One tick with several branches and a square root.",
  behaviours = { "dog" },
  size = 5000,
  frames = 300,
  observe = { properties = { "position", "stamina" } },

  setup = function(scene, behaviours, size, random)
    scene:prefab("dog", { behaviours = { behaviours.dog } })
    local function around(reach) return { reach * (2 * random() - 1), 0, reach * (2 * random() - 1) } end
    for _ = 1, size do scene:spawn("dog", { position = around(4), home = around(4), velocity = around(3) }) end
  end,
}
