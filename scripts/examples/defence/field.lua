-- Draws the map and all that is on it, in metres. It only reads the scene.
local graphics = love.graphics

local field = { METRE = 32 }

local SHOT_SECONDS = 0.18
local GUN_COLOURS = {
  arrow = { 0.95, 0.85, 0.55 }, cannon = { 1, 0.5, 0.25 }, frost = { 0.55, 0.85, 1 }, venom = { 0.6, 0.95, 0.3 },
}
local LOOKS = {
  grunt = { 0.32, { 0.8, 0.3, 0.3 } }, runner = { 0.24, { 0.95, 0.6, 0.75 } },
  brute = { 0.44, { 0.5, 0.3, 0.55 } }, ogre = { 0.65, { 0.3, 0.2, 0.2 } },
}
local PLAIN_LOOK, WHITE = { 0.32, { 0.6, 0.6, 0.6 } }, { 1, 1, 1 } -- for kinds and guns that an edit adds

local shots = {} ---@type table<flow.Entity, { x: number, z: number, time: number }> each tower's last

---@param scene flow.Scene
function field.start(scene)
  shots = {}
  scene:on("fired", function(tower, x, _, z) shots[tower] = { x = x, z = z, time = scene:time() } end)
end

local function disc(colour, x, z, radius, alpha)
  graphics.setColor(colour[1], colour[2], colour[3], alpha or 1)
  graphics.circle("fill", x, z, radius, 40)
end

local function draw_road(path, colour, width)
  graphics.setLineWidth(width)
  for i, point in ipairs(path) do
    disc(colour, point[1], point[3], width / 2)
    if i > 1 then graphics.line(path[i - 1][1], path[i - 1][3], point[1], point[3]) end
  end
end

local function draw_keep(x, z)
  graphics.setColor(0.5, 0.52, 0.58)
  graphics.rectangle("fill", x - 0.6, z - 1.2, 2.1, 2.4)
  for corner = 0, 3 do
    disc({ 0.66, 0.68, 0.74 }, x - 0.6 + corner % 2 * 2.1, z + (corner < 2 and -1.2 or 1.2), 0.45)
  end
  graphics.setColor(0.25, 0.17, 0.1)
  graphics.rectangle("fill", x - 0.6, z - 0.45, 0.5, 0.9)
end

---@param scene flow.Scene
---@param enemy flow.Entity
local function draw_enemy(scene, enemy)
  local look, x, _, z = LOOKS[scene:get(enemy, "kind")] or PLAIN_LOOK, scene:get(enemy, "position")
  local radius = look[1]
  if scene:get(enemy, "chill") > 0 then disc(GUN_COLOURS.frost, x, z, radius + 0.14) end
  disc(look[2], x, z, radius)
  for dose = 1, #scene:get(enemy, "enemy.doses") do
    disc(GUN_COLOURS.venom, x + math.cos(dose * 1.26) * radius * 0.6, z + math.sin(dose * 1.26) * radius * 0.6, 0.08)
  end
  if scene:get(enemy, "mode") == "stunned" then disc(WHITE, x, z, radius, 0.7) end
  local share = math.max(scene:get(enemy, "health") / scene:get(enemy, "full_health"), 0)
  graphics.setColor(0, 0, 0, 0.6)
  graphics.rectangle("fill", x - 0.4, z - radius - 0.3, 0.8, 0.12)
  graphics.setColor(1 - share * 0.7, 0.3 + share * 0.6, 0.25)
  graphics.rectangle("fill", x - 0.4, z - radius - 0.3, 0.8 * share, 0.12)
end

---@param scene flow.Scene
---@param tower flow.Entity
local function draw_tower(scene, tower)
  local colour, x, _, z = GUN_COLOURS[scene:get(tower, "gun")] or WHITE, scene:get(tower, "position")
  local shot = shots[tower] or { x = x, z = z - 1, time = -1 }
  local angle, fresh = math.atan2(shot.z - z, shot.x - x), 1 - (scene:time() - shot.time) / SHOT_SECONDS
  disc({ 0.2, 0.21, 0.26 }, x, z, 0.7)
  disc(colour, x, z, 0.36)
  graphics.setLineWidth(0.22)
  graphics.line(x, z, x + math.cos(angle) * 0.8, z + math.sin(angle) * 0.8)
  local level = scene:get(tower, "level")
  for pip = 1, level do disc(WHITE, x + (pip - (level + 1) / 2) * 0.3, z + 1.05, 0.1) end
  if fresh > 0 then
    disc(colour, shot.x, shot.z, 0.6 - 0.3 * fresh, fresh * 0.8)
    graphics.setLineWidth(0.08)
    graphics.line(x, z, shot.x, shot.z)
  end
end

---@param scene flow.Scene
---@param game flow.Entity
function field.draw(scene, game)
  graphics.clear(0.25, 0.4, 0.27)
  graphics.push("all")
  graphics.scale(field.METRE)
  graphics.setLineStyle("rough")
  local path, chosen = scene:get(game, "path"), scene:get(game, "tower")
  draw_road(path, { 0.47, 0.41, 0.28 }, 1.7)
  draw_road(path, { 0.72, 0.63, 0.45 }, 1.4)
  for i, site in ipairs(scene:get(game, "sites")) do
    if i == scene:get(game, "plot") then disc(WHITE, site[1], site[3], 0.9) end
    disc({ 0.36, 0.5, 0.36 }, site[1], site[3], 0.8)
  end
  if chosen and scene:alive(chosen) then
    local x, _, z = scene:get(chosen, "position")
    disc(WHITE, x, z, scene:get(game, "range"), 0.12)
  end
  scene:each("enemy", function(enemy) draw_enemy(scene, enemy) end)
  scene:each("tower", function(tower) draw_tower(scene, tower) end)
  draw_keep(path[#path][1], path[#path][3])
  graphics.pop()
end

return field
