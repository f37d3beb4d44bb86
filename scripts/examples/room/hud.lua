-- The bar below the room, and what lies over it.
local paint = require("sprites").paint
local graphics = love.graphics
local hud = {}

local TOP, WIDTH = 576, 1008
local KEYS = "Arrows or WASD: walk     Space: put the loot back     R: restart     Edit graphs/*.flow while you play"
local small, large, huge

function hud.load() small, large, huge = graphics.newFont(12), graphics.newFont(17), graphics.newFont(44) end

local function draw_sack(load, capacity)
  paint(0xaab2d5)
  graphics.print(("Sack: %g of %g kg"):format(load, capacity), small, 20, TOP + 14)
  for slot = 1, math.min(capacity, 6) do
    paint(slot <= load and 0xf2bf45 or 0x2c3148)
    graphics.rectangle("fill", 26 * slot - 6, TOP + 35, 22, 20, 4)
  end
end

local function cover(rgb, top, height)
  paint(rgb, 0.88)
  graphics.rectangle("fill", 0, top, WIDTH, height)
  paint(0xffffff)
end

---@param game Game
function hud.draw(game)
  local scene = game.scene
  local hero = scene:object(scene:find("hero"))
  paint(0x14161f)
  graphics.rectangle("fill", 0, TOP, WIDTH, 72)
  paint(0x7881a8)
  graphics.print(KEYS, small, 200, TOP + 42)
  paint(0xf0f2ff)
  local goal = "The last plate needs a full sack. Fill it, and get out."
  graphics.print(scene:time() < game.notice_until and game.notice or goal, large, 200, TOP + 13)
  if hero then draw_sack(hero.load, hero.capacity) end
  if hero and hero.escaped then
    cover(0x14161f, 230, 116)
    graphics.printf("You got out with the loot", huge, 0, 262, WIDTH, "center")
  end
  local _, fault = next(game.faults)
  if fault then
    cover(0x8c1d2b, 0, 72)
    graphics.printf("The old graph runs on until this is put right:\n" .. fault, small, 20, 10, WIDTH - 40)
  end
end

return hud
