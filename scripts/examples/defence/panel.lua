-- Draws the text and the buttons that hud.flow, dialogue.flow and button.flow have worked out.
local utf8 = require "utf8"
local METRE = require("field").METRE
local graphics = love.graphics

local panel = {}

local KEYS = { "1", "2", "3", "4", "space" }
local small, large

function panel.load() small, large = graphics.newFont(15), graphics.newFont(19) end

---@param scene flow.Scene
---@param button flow.Entity
local function draw_button(scene, button)
  local label, x, _, y = scene:get(button, "label"), scene:get(button, "position")
  local width, _, height = scene:get(button, "size")
  x, y, width, height = x * METRE, y * METRE, width * METRE, height * METRE
  local strength = label == "" and 0.15 or scene:get(button, "too_dear") and 0.4 or 1
  graphics.setColor(0.25, 0.32, 0.45, strength)
  graphics.rectangle("fill", x, y, width, height, 8)
  if label == "" then return end
  graphics.setColor(1, 1, 1, strength)
  graphics.printf(label, small, x, y + (label:find("\n") and 22 or 28), width, "center")
  graphics.setColor(1, 0.85, 0.4, strength)
  graphics.print(KEYS[scene:get(button, "slot")], small, x + 8, y + 3)
end

---@param speaker string
---@param words string
---@param typed number
local function draw_speech(speaker, words, typed)
  graphics.setColor(0.08, 0.09, 0.13, 0.92)
  graphics.rectangle("fill", 112, 430, 800, 100, 10)
  graphics.setColor(1, 0.85, 0.4)
  graphics.print(speaker, large, 132, 440)
  graphics.setColor(1, 1, 1)
  local shown = math.floor(typed * (utf8.len(words) or 0))
  graphics.printf(words:sub(1, utf8.offset(words, shown + 1) - 1), large, 132, 470, 760)
end

---@param defence Defence
function panel.draw(defence)
  local scene, width = defence.scene, graphics.getWidth()
  local function get(property) return scene:get(defence.game, property) end
  graphics.setColor(0.1, 0.11, 0.15)
  graphics.rectangle("fill", 0, 0, width, 40)
  graphics.rectangle("fill", 0, 17 * METRE, width, 4 * METRE)
  graphics.setColor(1, 1, 1)
  graphics.print(get "score", large, 16, 9)
  graphics.printf(get "outlook", large, 0, 9, width - 16, "right")
  graphics.print(get "details", small, 16, 17 * METRE + 13)
  graphics.setColor(1, 0.9, 0.5, get "glow")
  graphics.printf(get "notice", large, 0, 48, width, "center")
  scene:each("button", function(button) draw_button(scene, button) end)
  if get "words" ~= "" then draw_speech(get "speaker", get "words", get "typed") end
  if defence.fault then
    graphics.setColor(0.5, 0.05, 0.05, 0.92)
    graphics.rectangle("fill", 0, 40, width, 60)
    graphics.setColor(1, 1, 1)
    graphics.printf(defence.fault:match("[^\n]*"), small, 16, 50, width - 32)
  end
end

return panel
