-- A puzzle room for LÖVE 11.4. Input, physics and drawing are Lua; every rule is a file in graphs/.
-- Start it with `make demo`, then edit one of those files while it runs. With FLOW_EDITOR set to the address that
-- `make editor` prints, it attaches to the editor.
local major, minor = love.getVersion()
assert(major > 11 or major == 11 and minor >= 4, "Flow needs LÖVE 11.4 or later")
---@diagnostic disable: duplicate-set-field (each game has its own)
local flow = require "flow"
local level, physics, sprites, hud = require "level", require "physics", require "sprites", require "hud"

local STEP, POLL_SECONDS = 1 / 60, 0.25

---@class Game
---@field scene flow.Scene
---@field watchers table<string, flow.Watcher>
---@field faults table<string, string> By file, while its last edit is faulty.
---@field notice string
---@field notice_until number
local game = { faults = {}, watchers = {}, notice = "", notice_until = 0 }
local unspent, next_poll = 0, 0

local function say(text)
  game.notice, game.notice_until = text, game.scene:time() + 4
end

local function start()
  if game.scene then game.scene:close() end
  local scene = flow.scene { seed = 7 }
  game.scene, game.notice_until = scene, 0
  physics.start(scene)
  scene:bind("say", function(_, text) say(text) end)
  level.build(scene, function(name)
    local path = "graphs/" .. name .. ".flow"
    -- A restart takes the last graph that worked, so that a faulty edit cannot stop it.
    local watcher = game.watchers[path]
    local graph = watcher and watcher:graph() or assert(flow.load(path, { read = love.filesystem.read }))
    game.watchers[path] = scene:watch(graph)
    return graph
  end)
  if os.getenv("FLOW_EDITOR") then
    local attached, problem = require "flow_attach"(scene, nil, "The room")
    say(attached and "Attached to the editor" or problem)
  end
end

local function reload_edits()
  for path, watcher in pairs(game.watchers) do
    if watcher:poll() then say("Reloaded " .. path) end
    game.faults[path] = watcher:fault()
  end
end

function love.load()
  sprites.load()
  hud.load()
  start()
end

function love.update(dt)
  next_poll = next_poll - dt
  if next_poll <= 0 then
    next_poll = POLL_SECONDS
    reload_edits()
  end
  unspent = math.min(unspent + dt, 0.25)
  while unspent >= STEP do
    unspent = unspent - STEP
    physics.step(game.scene, STEP)
    -- An edit may compile and still fail as it runs, as by spawning a prefab that does not exist.
    local ran, problem = pcall(game.scene.update, game.scene, STEP)
    if not ran then say(tostring(problem):match("[^\n]*")) end
  end
end

function love.keypressed(key)
  if key == "space" then game.scene:broadcast("item", "put_back") end
  if key == "r" then start() end
  if key == "escape" then love.event.quit() end
end

function love.draw()
  sprites.draw(game.scene)
  hud.draw(game)
end

return game
