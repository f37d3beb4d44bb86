-- Rendering as a behaviour: its manager lists what to draw, and properties say how.
local flow = require "flow"
local graphics = love.graphics
local sprites = {}

local TILE, COLUMNS, ROWS = 48, 21, 12
local font

sprites.sprite = flow.script {
  name = "sprite",
  -- `level` is whatever a look animates, from 0 to 1: how open a door is, how bright a ball.
  properties = { position = { 0, 0, 0 }, look = "thing", layer = 0, visible = true, level = 0 },
}

---Sets the colour from 0xRRGGBB.
---@param rgb integer
---@param alpha number?
function sprites.paint(rgb, alpha)
  graphics.setColor(math.floor(rgb / 65536) / 255, math.floor(rgb / 256) % 256 / 255, rgb % 256 / 255, alpha or 1)
end
local paint = sprites.paint

local function box(rgb, x, y, width, height, corner, alpha)
  paint(rgb, alpha)
  graphics.rectangle("fill", x, y, width, height, corner or 0)
end

local function disc(rgb, x, y, radius, alpha)
  paint(rgb, alpha)
  graphics.circle("fill", x, y, radius, 32)
end

local function halo(rgb, radius, strength)
  for ring = 1, 8 do disc(rgb, 0, 0, radius * ring / 8, strength / 8) end
end

local function shadow(width)
  paint(0x000000, 0.3)
  graphics.ellipse("fill", 0, 15, width, 6)
end

local function label(rgb, text, y)
  paint(rgb)
  graphics.printf(text, font, -40, y, 80, "center")
end

local function face(scene, entity, white, pupil)
  local dx, dy = scene:get(entity, "velocity")
  local length = math.max(math.sqrt(dx * dx + dy * dy), 1)
  for side = -6, 6, 12 do
    disc(white, side + 3 * dx / length, -4 + 2 * dy / length, 4.5)
    disc(pupil, side + 5 * dx / length, -4 + 4 * dy / length, 2.2)
  end
end

-- Each draws in pixels around the entity's centre.
---@type table<string, fun(scene: flow.Scene, entity: flow.Entity, level: number)>
local looks = {}

function looks.wall()
  box(0x000000, -24, 24, 48, 7, 0, 0.25)
  box(0x39405c, -24, -24, 48, 48)
  for _, brick in ipairs { { -23, -23, 46 }, { -23, -7, 22 }, { 1, -7, 22 }, { -23, 9, 46 } } do
    box(0x4c557a, brick[1], brick[2], brick[3], 14, 2)
    box(0x5d6791, brick[1], brick[2], brick[3], 3, 2)
  end
end

function looks.door(_, _, open)
  local leaf = 24 - 20 * open
  box(0x14161f, -10, -24, 20, 48)
  for _, top in ipairs { -24, 24 - leaf } do
    box(0xa8672f, -10, top, 20, leaf, 2)
    box(0xd9984f, -6, top + 1, 12, leaf - 2, 2)
  end
end

function looks.plate(scene, entity, pressed)
  local colour = pressed > 0 and 0x7be495 or 0xe8b84b
  local x, y = scene:get(entity, "position")
  local door_x, door_y = scene:get(scene:get(entity, "door"), "position")
  paint(colour, 0.45)
  graphics.setLineWidth(3)
  graphics.line(0, 0, 0, (door_y - y) * TILE + 0.01, (door_x - x) * TILE, (door_y - y) * TILE)
  halo(colour, 36, 0.35 * pressed)
  box(0x14161f, -19, -19, 38, 38, 7)
  box(colour, -15, -15, 30, 30, 5)
  if scene:get(entity, "needs") > 0 then label(0x14161f, ("%g kg"):format(scene:get(entity, "needs")), -7) end
end

function looks.trap(_, _, sprung)
  halo(0xff4d5e, 40, 0.4 * sprung)
  paint(sprung > 0 and 0xff4d5e or 0x3a3f57)
  graphics.setLineWidth(2)
  graphics.circle("line", 0, 0, 17, 32)
  graphics.polygon("line", 0, -17, 14.7, 8.5, -14.7, 8.5)
end

function looks.exit(scene)
  halo(0x6fd3ff, 62 + 4 * math.sin(3 * scene:time()), 0.55)
  for step = 0, 3 do box(0xcdf1ff, -18 + 3 * step, 10 - 9 * step, 36 - 6 * step, 7, 2, 1 - 0.2 * step) end
end

local function treasure(draw)
  return function(scene, entity)
    shadow(11)
    label(0xaab2d5, ("%g kg"):format(scene:get(entity, "weight")), 20)
    graphics.translate(0, 2 * math.sin(3 * scene:time() + scene:spawn_number(entity)) - 2)
    draw()
  end
end

looks.gem = treasure(function()
  halo(0x4fe0d0, 24, 0.25)
  paint(0x27b3a8)
  graphics.polygon("fill", -12, -4, -6, -11, 6, -11, 12, -4, 0, 12)
  paint(0xa5f7ee)
  graphics.polygon("fill", -5, -4, 0, -11, 5, -4, 0, 12)
end)

looks.idol = treasure(function()
  halo(0xffd35c, 34, 0.35)
  box(0xc7922b, -12, 7, 24, 7, 2)
  box(0xf2bf45, -7, -6, 14, 14, 3)
  disc(0xffdd7a, 0, -11, 8)
  box(0x8a5d14, -5, -13, 10, 2)
end)

looks.anvil = treasure(function()
  box(0x6d7590, -11, 6, 22, 7, 2)
  box(0x6d7590, -5, -3, 10, 10)
  paint(0xa3abc4)
  graphics.polygon("fill", -19, -11, 15, -11, 15, -2, -9, -2)
end)

function looks.ball(_, _, glow)
  shadow(9)
  halo(0xff8ad1, 28, 0.7 * glow)
  disc(0xe0569f, 0, 0, 11)
  disc(0xffffff, -3, -4, 3.5, 0.6 + 0.4 * glow)
end

function looks.zombie(scene, entity, risen)
  graphics.scale(math.max(risen, 0.01))
  graphics.rotate(0.15 * math.sin(6 * scene:time() + scene:spawn_number(entity)))
  shadow(15)
  box(0x4f8a3d, -16, -16, 32, 32, 9)
  box(0x7dbb5a, -14, -16, 28, 28, 8)
  face(scene, entity, 0xf4f1c0, 0xc22b3a)
  box(0x2c4a24, -7, 5, 14, 3, 1)
end

function looks.hero(scene, entity)
  shadow(15)
  disc(0x9a6a3b, -14, 6, 6 + 1.4 * scene:get(entity, "load"))
  disc(0x3f72d8, 0, 0, 17)
  disc(0x69a0ff, 0, -2, 15)
  face(scene, entity, 0xffffff, 0x14161f)
end

function sprites.load() font = graphics.newFont(11) end

local listed = {}

---@param scene flow.Scene
function sprites.draw(scene)
  for row = 0, ROWS - 1 do
    for column = 0, COLUMNS - 1 do
      box((row + column) % 2 == 0 and 0x212535 or 0x252a3c, column * TILE, row * TILE, TILE, TILE)
    end
  end
  scene:list("sprite", listed)
  for layer = 0, 3 do
    for _, entity in ipairs(listed) do
      local look = looks[scene:get(entity, "look")]
      if look and scene:get(entity, "layer") == layer and scene:get(entity, "visible") then
        local x, y = scene:get(entity, "position")
        graphics.push()
        graphics.translate(x * TILE, y * TILE)
        look(scene, entity, (scene:get(entity, "level")))
        graphics.pop()
      end
    end
  end
end

return sprites
