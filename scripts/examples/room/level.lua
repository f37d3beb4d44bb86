-- The room's prefabs and its map. One unit is one tile.
local flow = require "flow"
local physics, sprites = require "physics", require "sprites"
local level = {}

local MAP = {
  "#####################",
  "#.......#.......#...#",
  "#..o....#..g..a.#...#",
  "#.....o.#.......#.X.#",
  "#..#....#...#...#...#",
  "#.......1.T...i.#...#",
  "#.....p.#...#...#...#",
  "#.@.....#.......#...#",
  "#...#...#.g...P.2...#",
  "#.o.o.g.#..g....#...#",
  "#.......#.......#...#",
  "#####################",
}

local function held(...) return love.keyboard.isDown(...) and 1 or 0 end

local keyboard = flow.script {
  name = "keyboard",
  properties = { velocity = { 0, 0, 0 }, speed = 4.5 },
  tick = function(self)
    local way = flow.vec3(held("right", "d") - held("left", "a"), held("down", "s") - held("up", "w"), 0)
    self.velocity = way:normalize() * self.speed
  end,
}

---@param scene flow.Scene
---@param graph fun(name: string): flow.Graph
local function define_prefabs(scene, graph)
  local function prefab(name, extends, properties, ...)
    properties.look = name
    scene:prefab(name, { extends = extends, properties = properties, behaviours = { ... } })
  end
  prefab("thing", nil, {}, physics.body, sprites.sprite)
  prefab("wall", "thing", { layer = 2 })
  prefab("door", "thing", { layer = 1 }, graph "door")
  prefab("marker", "thing", { solid = false, size = 0.5 })
  prefab("plate", "marker", {}, graph "plate")
  prefab("trap", "marker", { size = 1 }, graph "ambush")
  prefab("exit", "marker", {}, graph "exit")
  prefab("item", "marker", { layer = 1 }, graph "item")
  prefab("gem", "item", { weight = 1 })
  prefab("idol", "item", { weight = 3 })
  prefab("anvil", "item", { weight = 9 })
  prefab("mover", "thing", { moves = true, size = 0.7, layer = 3 })
  prefab("ball", "mover", { size = 0.45, bounce = 1 }, graph "ball")
  prefab("zombie", "mover", {}, graph "zombie")
  prefab("hero", "mover", { load = 0, capacity = 5 }, keyboard, graph "hero")
end

---@param scene flow.Scene
---@param graph fun(name: string): flow.Graph Loads one of graphs/.
function level.build(scene, graph)
  define_prefabs(scene, graph)
  local function each_tile(mark, prefab, properties)
    local last
    for row, line in ipairs(MAP) do
      for column in line:gmatch("()" .. mark) do
        properties = properties or {}
        properties.position = { column - 0.5, row - 0.5, 0 }
        last = scene:spawn(prefab, properties)
      end
    end
    return last
  end
  for _, tile in ipairs { { "#", "wall" }, { "T", "trap" }, { "X", "exit" }, { "g", "gem" }, { "i", "idol" },
    { "a", "anvil" }, { "o", "ball" } } do
    each_tile(tile[1], tile[2])
  end
  each_tile("p", "plate", { door = each_tile("1", "door") })
  each_tile("P", "plate", { door = each_tile("2", "door"), needs = 5 })
  scene:set_name(each_tile("@", "hero"), "hero")
end

return level
