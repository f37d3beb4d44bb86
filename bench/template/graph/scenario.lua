-- A scenario for flowbench: turrets that overheat. Put your own behaviour in its place, as a graph
-- and as Lua. `flowbench verify` on this folder shows whether the two agree, and `flowbench run`
-- times them. The manual's page on scenarios has every key, and the optional tuned.lua and C files.
return {
  behaviours = { "turret" }, -- turret.flow against turret.lua
  size = 10000,
  warmup = 200, -- frames before the timed ones: enough for the first turrets to cool down
  frames = 300,
  dt = 1 / 60,

  -- Runs before timing. What it returns is handed to `tape`.
  setup = function(scene, behaviours, size)
    scene:prefab("turret", { behaviours = { behaviours.turret } })
    local turrets = {}
    for i = 1, size do turrets[i] = scene:spawn("turret") end
    return turrets
  end,

  -- One frame's events, written before timing. `random(n)` gives 1 to n, the same on every VM.
  tape = function(tape, turrets, random)
    for _ = 1, math.ceil(#turrets / 20) do
      tape:post(turrets[random(#turrets)], "fire", random(40))
    end
  end,
}
