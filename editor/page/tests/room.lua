-- Runs the room with a zombie in it, and prints its speed whenever that changes. The browser test puts this in a copy
-- of the room in place of main.lua, which becomes game.lua, and ends it by making the file `quit`.
local game = require "game"
local update = love.update
local last

function love.errorhandler(problem)
  print(debug.traceback("FAILED: " .. tostring(problem), 2))
  os.exit(1)
end

function love.update(dt)
  if love.filesystem.getInfo("quit") then return love.event.quit(0) end
  local zombie = game.scene:entities("zombie")[1] or game.scene:spawn("zombie", { position = { 16.5, 5.5, 0 } })
  update(dt)
  local dx, dy = game.scene:get(zombie, "velocity")
  local speed = ("speed %.2f"):format(math.sqrt(dx * dx + dy * dy))
  if speed ~= last then
    print(speed)
    io.stdout:flush()
  end
  last = speed
  love.timer.sleep(0.03) -- drawing without a graphics card would take a whole core
end
