return {
  description = "Players put, take and trade items among shared chests in the same tick, with conflicts.",
  behaviours = { "player" },
  size = 10000,
  frames = 200,
  warmup = 300,
  quick = { size = 1000, frames = 200, warmup = 100 },

  -- Each player starts with one item, and each chest with five.
  setup = function(scene, behaviours, size, random)
    local function int(default) return { type = "int", default = default } end
    scene:prefab("player", { behaviours = { behaviours.player } })
    scene:prefab("chest", { properties = { load = int(0), capacity = int(60) } })
    scene:prefab("item", { properties = { holder = { type = "entity" }, weight = int(1) } })
    local world = { players = {}, chests = {}, items = {} }
    local function give(holder)
      local weight = random(10)
      local item = scene:spawn("item", { holder = holder, weight = weight })
      scene:set(holder, "load", scene:get(holder, "load") + weight)
      world.items[#world.items + 1] = item
      return item
    end
    for i = 1, size do world.players[i] = scene:spawn("player") end
    for i = 1, math.ceil(size / 5) do world.chests[i] = scene:spawn("chest") end
    for _, player in ipairs(world.players) do scene:set(player, "latest", give(player)) end
    for _, chest in ipairs(world.chests) do
      for _ = 1, 5 do give(chest) end
    end
    return world
  end,

  -- A fifth of the players act in each frame. Some items are far more wanted than the rest.
  tape = function(tape, world, random)
    local players, chests, items = world.players, world.chests, world.items
    for _ = 1, math.ceil(#players / 5) do
      local player, choice = players[random(#players)], random(10)
      if choice <= 5 then
        tape:post(player, "take", items[random(choice == 1 and math.ceil(#items / 200) or #items)])
      elseif choice <= 8 then
        tape:post(player, "put", chests[random(#chests)])
      else
        tape:post(player, "trade", players[random(#players)])
      end
    end
  end,
}
