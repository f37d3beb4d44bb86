-- Plays the tower defence with its mouse and keys, and edits its tables meanwhile. `run` puts this in a copy of the
-- game, in place of its main.lua, which becomes game.lua.
local defence = require "game"
local update, METRE = love.update, require("field").METRE

function love.errorhandler(problem)
  print(debug.traceback("FAILED: " .. tostring(problem), 2))
  os.exit(1)
end

local function get(property) return defence.scene:get(defence.game, property) end

-- Lets LÖVE draw a frame.
local show = coroutine.yield

local function wait(seconds)
  for _ = 1, math.ceil(seconds * 60) do update(1 / 60) end
end

local function press(key)
  love.keypressed(key)
  wait(0.05)
end

local function choose(plot)
  local site = get("sites")[plot]
  love.mousepressed(site[1] * METRE, site[3] * METRE)
  wait(0.05)
end

local function edit(old, new)
  local path = love.filesystem.getSource() .. "/../../towers/rules.flow"
  local file = assert(io.open(path, "rb"))
  local text = file:read("*a")
  file:close()
  local first, last = assert(text:find(old, 1, true))
  file = assert(io.open(path, "wb"))
  file:write(text:sub(1, first - 1), new, text:sub(last + 1))
  file:close()
  wait(0.3)
  show()
end

local function screenshot(path)
  local image
  love.graphics.captureScreenshot(function(taken) image = taken end)
  show()
  if path and path ~= "" then
    local file = assert(io.open(path, "wb"))
    file:write(image:encode("png"):getString())
    file:close()
  end
  return assert(image)
end

local function fight()
  while get "phase" ~= "fighting" do press(get "line" == "offer" and "1" or "space") end
end

local function finish_wave()
  fight()
  while get "phase" == "fighting" do wait(1) end
  while get "phase" == "talking" do
    wait(2)
    show()
    press(get "line" == "offer" and "1" or "space")
  end
end

local function play()
  wait(2)
  show()
  press("space")
  press("space")
  -- For each wave, plots and the key to press there.
  for _, orders in ipairs {
    { 4, "1", 5, "1", 2, "1" }, { 6, "4" }, { 8, "3", 4, "1" }, { 9, "2", 5, "1" }, { 6, "1", 8, "1" },
  } do
    if defence.scene:count("tower") > 0 then finish_wave() end
    for i = 1, #orders, 2 do
      choose(orders[i])
      press(orders[i + 1])
    end
  end
  assert(defence.scene:count("tower") == 6 and get "wave" == 4, get "score")
  fight()
  wait(23)
  local x, _, z = defence.scene:get(get "tower", "position")
  local red, _, blue = screenshot(os.getenv("SCREENSHOT")):getPixel(x * METRE, z * METRE)
  assert(blue > 0.9 and red < 0.6, "the frost tower is not drawn where the scene has it")

  edit('["frost",  2,  50, 4.0', '["forst",  2,  50, 4.0')
  assert(defence.fault:find('rules.flow:%d+: .*did you mean "frost"'), defence.fault)
  edit('["forst",  2,  50, 4.0', '["frost",  2,  50, 9.0')
  assert(not defence.fault and get("details"):find("range 9.0"), get "details")
  assert(get "phase" == "fighting" and defence.scene:count("enemy") > 0, "the wave did not survive the reload")

  while get "phase" ~= "lost" and get "phase" ~= "won" do finish_wave() end
  show()
  assert(get "phase" == "lost" and not defence.fault, defence.fault)
  press("r")
  assert(get "line" == "welcome" and get "lives" == 20 and defence.scene:count("enemy") == 0, "it did not start again")
  print("The tower defence was played to its end, with a table edited on the way.")
  love.event.quit(0)
end

local script = coroutine.wrap(play)

function love.update()
  script()
end
