-- Plays the tower defence with no window, by clicks alone: to a win and to a loss, in each executor.
local FOLDER = "scripts/examples/defence"
local level = dofile(FOLDER .. "/level.lua")

local STEP, GO_ON = 1 / 20, 5
local ARROW, CANNON, FROST, VENOM = 1, 2, 3, 4
local UPGRADE, AIM, SELL = 1, 2, 3

-- Plots, and the button to press there as soon as it can be paid for.
local PLAN = {
  { 4, ARROW }, { 5, ARROW }, { 8, ARROW }, { 9, CANNON }, { 4, UPGRADE }, { 5, UPGRADE }, { 11, FROST },
  { 8, UPGRADE }, { 9, UPGRADE }, { 12, VENOM }, { 12, AIM }, { 4, UPGRADE }, { 5, UPGRADE },
  { 12, UPGRADE }, { 9, UPGRADE }, { 8, UPGRADE }, { 12, UPGRADE }, { 2, VENOM }, { 2, UPGRADE }, { 2, UPGRADE },
  { 6, CANNON }, { 6, UPGRADE }, { 6, UPGRADE }, { 11, UPGRADE }, { 13, VENOM }, { 13, UPGRADE }, { 13, UPGRADE },
}

local function equal(got, wanted)
  if got ~= wanted then error(("%q is not %q"):format(tostring(got), tostring(wanted)), 2) end
end

local function start(graphs)
  local scene, game = level.start(graphs)
  local buttons, player = scene:entities("button"), { scene = scene }
  function player.get(property) return scene:get(game, property) end
  function player.label(slot) return scene:get(buttons[slot], "label"), scene:get(buttons[slot], "too_dear") end
  local function click(x, z)
    scene:post(game, "click", x, 0, z)
    scene:update(STEP)
  end
  function player.choose(plot)
    local site = player.get("sites")[plot]
    click(site[1] + 0.3, site[3] - 0.3)
  end
  function player.press(slot)
    local x, _, z = scene:get(buttons[slot], "position")
    click(x + 1, z + 1)
  end
  scene:update(STEP)
  return player
end

local function play(graphs, plan)
  local player, done, heard = start(graphs), 0, {}
  while player.get("phase") ~= "won" and player.get("phase") ~= "lost" do
    assert(player.scene:time() < 900, "the game does not end")
    local phase, order = player.get("phase"), plan[done + 1]
    heard[player.get("line")] = true
    if phase == "talking" then
      player.press(player.label(1) == "Sell the stone" and 1 or GO_ON)
    elseif order and player.get("plot") ~= order[1] then
      player.choose(order[1])
    elseif order and not select(2, player.label(order[2])) then
      player.press(order[2])
      done = done + 1
    else
      player.press(GO_ON)
    end
  end
  player.scene:update(STEP)
  return player, heard
end

local function shop(graphs)
  local player = start(graphs)
  equal(player.get("speaker"), "Captain")
  player.choose(1)
  player.press(CANNON)
  equal(player.scene:count("tower"), 0)
  player.press(GO_ON)
  player.press(GO_ON)
  equal(player.get("outlook"), "8 x grunt in 20 s")
  equal(player.label(CANNON), "Build cannon\n70 gold")
  player.press(CANNON)
  equal(player.get("score"), "Lives 20     Gold 130     Wave 0 of 8")
  equal(player.get("details"), "Level 1 cannon: 14 damage every 1.8 s, range 3.5, splashes")
  player.press(UPGRADE)
  player.press(UPGRADE)
  equal(player.get("notice"), "You need 80 more gold")
  player.press(AIM)
  equal(player.label(AIM), "Change aim\nnow: strongest")
  player.press(SELL)
  equal(player.get("gold"), 50 + 52 + 60)
  equal(player.get("details"), "An empty plot")
  player.scene:update(20)
  player.scene:update(STEP)
  equal(player.get("outlook"), "8 left")
end

local checksums = {}
for _, executor in ipairs { "default", "batched", "stepped" } do
  local graphs = level.load(FOLDER, { executor = executor })
  shop(graphs)

  local winner, heard = play(graphs, PLAN)
  equal(winner.get("phase"), "won")
  equal(winner.get("line"), "victory")
  assert(heard.runners and heard.sold and heard.ogres and not heard.refused)

  local loser = play(graphs, { { 1, ARROW } })
  equal(loser.get("outlook"), "You have lost. R plays again.")
  equal(loser.get("line"), "defeat")

  checksums[#checksums + 1] = winner.scene:checksum() .. loser.scene:checksum()
  equal(checksums[#checksums], checksums[1])
end
print("The tower defence was won and lost alike in each executor.")
