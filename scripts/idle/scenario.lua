return {
  description = "100 of 100,000 lamps get an event each frame: the others must cost nothing.",
  behaviours = { "lamp" },
  size = 100000,
  frames = 1200,
  warmup = 3000, -- for nearly every lamp to have been touched
  quick = { size = 10000, frames = 300, warmup = 180 },

  setup = function(scene, behaviours, size)
    scene:prefab("lamp", { behaviours = { behaviours.lamp } })
    local lamps = {}
    for i = 1, size do lamps[i] = scene:spawn("lamp") end
    return lamps
  end,

  -- 100 at any size.
  tape = function(tape, lamps, random)
    for _ = 1, 100 do tape:post(lamps[random(#lamps)], "passed") end
  end,
}
