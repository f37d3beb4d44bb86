-- Plays the room through its keyboard, edits its graphs meanwhile, and checks the outcome. `run` puts
-- this in a copy of the room, in place of its main.lua, which becomes game.lua.
local game = require "game"
local update = love.update
local held = {}

function love.keyboard.isDown(key) return held[key] or false end

function love.errorhandler(problem)
  print(debug.traceback("FAILED: " .. tostring(problem), 2))
  os.exit(1)
end

local function get(entity, property) return game.scene:get(entity, property) end
local function hero() return game.scene:find("hero") end

local function wait(seconds)
  for _ = 1, math.ceil(seconds * 60) do update(1 / 60) end
end

-- Lets LÖVE draw a frame.
local show = coroutine.yield

local function walk_to(x, y)
  for _ = 1, 600 do
    local at_x, at_y = get(hero(), "position")
    held = { left = at_x > x + 0.06, right = at_x < x - 0.06, up = at_y > y + 0.06, down = at_y < y - 0.06 }
    if not (held.left or held.right or held.up or held.down) or get(hero(), "escaped") then return true end
    update(1 / 60)
  end
  held = {}
  return false
end

local function walk(...)
  for _, point in ipairs { ... } do
    if not walk_to(point[1], point[2]) then
      error(("the hero is stuck at %.1f, %.1f"):format(get(hero(), "position")), 2)
    end
  end
  wait(0.1)
  show()
end

local function edit(name, old, new)
  local path = love.filesystem.getSource() .. "/graphs/" .. name .. ".flow"
  local text = love.filesystem.read("graphs/" .. name .. ".flow")
  local first, last = text:find(old, 1, true)
  assert(first, "nothing to edit")
  local file = assert(io.open(path, "wb"))
  file:write(text:sub(1, first - 1), new, text:sub(last + 1))
  file:close()
  wait(0.3)
  show()
end

local function zombie_speed()
  local dx, dy = get(game.scene:entities("zombie")[1], "velocity")
  return math.sqrt(dx * dx + dy * dy)
end

local function screenshot()
  local image
  love.graphics.captureScreenshot(function(taken) image = taken end)
  show()
  return assert(image)
end

local function play()
  local doors = game.scene:entities("door")
  assert(game.scene:uses_ffi(), "LÖVE's LuaJIT should take the FFI path")
  walk({ 5.5, 7.5 }, { 7.5, 7.5 }, { 7.5, 5.5 })
  assert(not walk_to(9.5, 5.5) and get(doors[1], "solid"), "the hero walked through a shut door")
  walk({ 7.5, 9.5 }, { 6.5, 9.5 })
  assert(get(hero(), "load") == 1, "the gem is not in the sack")
  walk({ 6.5, 6.5 }, { 7.5, 5.5 }, { 10.5, 5.5 }, { 14.5, 5.5 })
  assert(get(hero(), "load") == 4, "the idol is not in the sack")
  wait(1)
  assert(game.scene:count("zombie") == 3, "the ambush did not spring")
  local ambushed_at = game.scene:time()

  local image = screenshot()
  local x, y = get(hero(), "position")
  local red, _, blue = image:getPixel(x * 48, y * 48 + 8)
  assert(blue > 0.9 and red < 0.5, "the hero is not drawn where the scene has it")
  local picture = os.getenv("SCREENSHOT")
  if picture and picture ~= "" then
    local file = assert(io.open(picture, "wb"))
    file:write(image:encode("png"):getString())
    file:close()
  end

  edit("zombie", "* 1.3", "* slowly")
  assert(game.faults["graphs/zombie.flow"]:find("zombie.flow:15:", 1, true), "the faulty edit is not reported")
  assert(math.abs(zombie_speed() - 1.3) < 1e-6, "the old graph did not run on")
  edit("zombie", "* slowly", "* 0")
  assert(not next(game.faults) and zombie_speed() == 0, "the edit did not stop the zombies")

  walk({ 14.5, 2.5 })
  assert(get(hero(), "load") == 4 and game.notice:find("does not fit"), "the anvil went into the sack")
  walk({ 14.5, 8.5 })
  wait(1)
  assert(get(doors[1], "solid") and get(doors[2], "solid"), "a door is open that should be shut")
  walk({ 14.5, 9.5 }, { 11.5, 9.5 }, { 14.5, 9.5 }, { 14.5, 8.5 })
  assert(get(hero(), "load") == 5, "the second gem is not in the sack")
  walk({ 18.5, 8.5 }, { 18.5, 3.5 })
  assert(get(hero(), "escaped"), "the hero did not get out")

  assert(game.scene:count("zombie") == 3)
  wait(ambushed_at + 20 - game.scene:time())
  assert(game.scene:count("zombie") == 0, "the zombies' timers did not survive the reload")
  for _, ball in ipairs(game.scene:entities("ball")) do
    local ball_x, ball_y = get(ball, "position")
    assert(ball_x > 1 and ball_x < 20 and ball_y > 1 and ball_y < 11, "a ball has left the room")
  end

  -- A second game, in which the sack is emptied by hand and by a zombie.
  love.keypressed("r")
  edit("zombie", "* 0", "* 3")
  walk({ 2.5, 9.5 }, { 6.5, 9.5 }, { 6.5, 8.5 })
  love.keypressed("space")
  wait(0.1)
  assert(get(hero(), "load") == 0 and not get(hero(), "escaped"), "the gem was not put back")
  walk({ 6.5, 9.5 }, { 6.5, 6.5 }, { 7.5, 5.5 }, { 10.5, 5.5 })
  wait(4)
  assert(get(hero(), "load") == 0 and get(hero(), "position") < 8, "no zombie caught the hero")
  print("The room was played to its end, with a graph edited on the way.")
  love.event.quit(0)
end

local script = coroutine.wrap(play)

function love.update()
  script()
end
