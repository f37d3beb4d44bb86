local WIDTH = 1000

return {
  description = "Deer graze, wander, rest and bolt, in a state machine with timers.",
  behaviours = { "deer" },
  size = 2000,
  frames = 600,
  warmup = 900,
  quick = { size = 50, frames = 300, warmup = 600 },
  tolerance = 1e-9,
  observe = { properties = { "position", "mood", "food", "head" } },

  setup = function(scene, behaviours, size, random)
    scene:prefab("deer", { behaviours = { behaviours.deer } })
    local herd = {}
    for n = 1, size do
      local home = { WIDTH * random(), 0, WIDTH * random() }
      herd[n] = scene:spawn("deer", { position = home, home = home, food = random(0, 11), patience = random(3, 6) })
    end
    return herd
  end,

  tape = function(tape, herd, random)
    for _ = 1, math.floor(#herd / 400 + random()) do
      tape:post(herd[random(#herd)], "noise", WIDTH * random(), 0, WIDTH * random(), random())
    end
  end,
}
