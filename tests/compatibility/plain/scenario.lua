return {
  behaviours = { "kite" },
  size = 5,
  frames = 4,
  warmup = 1,
  tolerance = 1e-9,
  setup = function(scene, behaviours, size, random)
    scene:prefab("kite", { behaviours = { behaviours.kite } })
    local kites = {}
    for n = 1, size do kites[n] = scene:spawn("kite", { height = random() }) end
    return kites
  end,
  tape = function(tape, kites, random) tape:post(kites[random(#kites)], "gust", random()) end,
}
