-- A tower defence for LÖVE 11. Lua passes on clicks and keys, and draws; every rule is a graph.
-- Start it with `make defence`, then edit a graph or a table while it runs.
---@diagnostic disable: duplicate-set-field (each game has its own)
local level, field, panel = require "level", require "field", require "panel"

local STEP, POLL_SECONDS = 1 / 60, 0.25
local SLOTS = { ["1"] = 1, ["2"] = 2, ["3"] = 3, ["4"] = 4, space = 5 }

---@class Defence
---@field scene flow.Scene
---@field game flow.Entity
---@field fault string? What is wrong with the last edit.
local defence = {}
local graphs, watchers = {}, {}
local unspent, next_poll = 0, 0
local failure ---@type string? An edit may compile and still fail as it runs.

local function start()
  if defence.scene then defence.scene:close() end
  defence.scene, defence.game = level.start(graphs)
  for name, graph in pairs(graphs) do watchers[name] = defence.scene:watch(graph) end
  field.start(defence.scene)
  failure = nil
end

local function reload_edits()
  local fault
  for name, watcher in pairs(watchers) do
    if watcher:poll() then graphs[name], failure = watcher:graph(), nil end
    fault = fault or watcher:fault()
  end
  defence.fault = fault or failure
end

function love.load()
  graphs = level.load(love.filesystem.getSource())
  panel.load()
  start()
end

function love.update(dt)
  next_poll = next_poll - dt
  if next_poll <= 0 then
    next_poll = POLL_SECONDS
    reload_edits()
  end
  unspent = unspent + math.min(dt, 0.25) * (love.keyboard.isDown("f") and 4 or 1)
  while unspent >= STEP do
    unspent = unspent - STEP
    local ran, problem = pcall(defence.scene.update, defence.scene, STEP)
    if not ran then failure = tostring(problem):match("[^\n]*") end
  end
end

function love.mousepressed(x, y) defence.scene:post(defence.game, "click", x / field.METRE, 0, y / field.METRE) end

function love.keypressed(key)
  if SLOTS[key] then defence.scene:post(defence.game, "press", SLOTS[key]) end
  if key == "r" then start() end
  if key == "escape" then love.event.quit() end
end

function love.draw()
  field.draw(defence.scene, defence.game)
  panel.draw(defence)
end

return defence
