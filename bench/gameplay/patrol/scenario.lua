local WAYPOINTS, BARRICADES = 16, 6

return {
  description = "Enemies follow waypoints through a switch on their state, and look for barricades.",
  behaviours = { "enemy", "barricade", "base" },
  size = 5000,
  frames = 300,
  warmup = 300,
  tolerance = 1e-9,
  observe = { properties = { "position", "hits", "leaks" } },

  setup = function(scene, behaviours, size, random)
    scene:prefab("waypoint", { properties = { position = { 0, 0, 0 }, next = { type = "entity" }, pause = 0.0 } })
    for _, name in ipairs { "barricade", "base", "enemy" } do
      scene:prefab(name, { behaviours = { behaviours[name] } })
    end
    local function on_road(at) return { 10 * at, 0, 6 * math.abs(at % 2 - 1) } end
    local road = {}
    for i = 1, WAYPOINTS do
      road[i] = scene:spawn("waypoint", { position = on_road(i), pause = i % 4 == 0 and 0.5 or 0 })
      if i > 1 then scene:set(road[i - 1], "next", road[i]) end
    end
    for i = 1, BARRICADES do scene:spawn("barricade", { position = on_road(2 * i + 0.5) }) end
    scene:set_name(scene:spawn("base", { goal = road[1] }), "base")
    for _ = 1, size do
      local goal = random(WAYPOINTS)
      scene:spawn("enemy", { goal = road[goal], position = on_road(goal - random()), speed = 2.5 + random() })
    end
  end,
}
