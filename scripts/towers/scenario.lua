-- Winding lanes lie side by side, each with its towers, so that the density is the same at every size.
local rules = require "rules"

local TOWERS, WIDTH, DEPTH = 16, 32, 14 -- to a lane, and its metres
local BENDS = { { 0, 3 }, { 7, 2 }, { 8, 11 }, { 16, 12 }, { 17, 3 }, { 24, 2 }, { 25, 11 }, { 31, 10 } }
local GUNS = { "arrow", "arrow", "cannon", "frost", "venom" }

return {
  description = "A tower defence's combat: waves from tables, paths, a state machine, targeting and stacking effects.",
  apart = true,
  behaviours = { "lane", "enemy", "tower" },
  size = 500,
  frames = 100,
  warmup = 1500, -- for the JIT to have settled on the plain Lua
  dt = 1 / 10,
  quick = { size = 100, frames = 100, warmup = 400 },
  observe = {
    properties = {
      "wave", "waiting", "afield", "gold", "lives", "kind", "position", "travelled", "health", "mode", "chill",
      "poison", "level", "aim", "shots",
    },
    events = { "cleared" },
  },

  setup = function(scene, behaviours, size, random)
    for _, name in ipairs { "lane", "enemy", "tower" } do scene:prefab(name, { behaviours = { behaviours[name] } }) end
    local world, files, path = { lanes = {}, towers = {} }, math.ceil(math.sqrt(size / TOWERS)), {}
    for i = 1, size do
      local lane = #world.lanes
      if i > lane * TOWERS then
        local x, z = lane % files * WIDTH, math.floor(lane / files) * DEPTH
        for j, bend in ipairs(BENDS) do path[j] = { x + bend[1] + random(), 0, z + bend[2] + random() } end
        world.lanes[lane + 1] = scene:spawn("lane", { path = path })
      end
      -- A tower stands a metre or two to one side of some leg.
      local leg, along, aside = random(#path - 1), random(), (1 + random()) * (2 * random(2) - 3)
      local from, to = path[leg], path[leg + 1]
      local dx, dz = to[1] - from[1], to[3] - from[3]
      aside = aside / math.sqrt(dx * dx + dz * dz)
      world.towers[i] = scene:spawn("tower", {
        position = { from[1] + dx * along - dz * aside, 0, from[3] + dz * along + dx * aside },
        gun = GUNS[random(#GUNS)], aim = rules.aims[random(#rules.aims)], level = random(4) == 1 and 2 or 1,
      })
    end
    return world
  end,

  -- Each lane is asked for a wave every two seconds, and takes it unless it is still sending the last.
  -- A tower gets an order about every 100 seconds.
  tape = function(tape, world, random, frame)
    for i = frame % 20 + 1, #world.lanes, 20 do tape:post(world.lanes[i], "start_wave", random(#rules.waves)) end
    for _ = 1, math.floor(#world.towers / 1000 + random()) do
      tape:post(world.towers[random(#world.towers)], random(3) == 1 and "upgrade" or "next_aim")
    end
  end,
}
