local DRONES_EACH = 5

return {
  description = "Gunners fire fans of bullets, which fly, strike drones and leave sparks.",
  behaviours = { "spark", "bullet", "drone", "gunner", "hive" },
  size = 100,
  frames = 600,
  warmup = 300,
  quick = { size = 10, frames = 120, warmup = 120 },
  tolerance = 1e-9,
  observe = { properties = { "position", "health", "kills", "glow" } },

  setup = function(scene, behaviours, size, random)
    for _, name in ipairs { "spark", "bullet", "drone", "gunner", "hive" } do
      scene:prefab(name, { behaviours = { behaviours[name] } })
    end
    local width = 20 * math.sqrt(size)
    local function anywhere() return { width * random(), 0, width * random() } end
    scene:set_name(scene:spawn("hive", { width = width }), "hive")
    for _ = 1, size do scene:spawn("gunner", { position = anywhere(), warm_up = random(12) / 60 }) end
    for _ = 1, DRONES_EACH * size do
      scene:spawn("drone", { position = anywhere(), velocity = { 6 * random() - 3, 0, 6 * random() - 3 } })
    end
  end,
}
