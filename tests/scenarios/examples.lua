-- Plays each of scripts/examples in Lua and as a graph in every executor. A scripted game must tell
-- the expected story, and seeded random games must tell the same story in all four forms.
local flow = require "flow"

local DT = 1 / 60

local function new_game(seed)
  local game = { scene = flow.scene { seed = seed }, story = {}, frame = 0 }
  function game.note(text) game.story[#game.story + 1] = game.frame .. " " .. text end
  function game.wait(frames)
    for _ = 1, frames do
      game.frame = game.frame + 1
      game.scene:update(DT)
    end
  end
  function game.hear(name) game.scene:bind(name, function(_, what) game.note(what) end) end
  return game
end

local examples = {}

examples[1] = {
  name = "weapon",
  start = function(game, behaviour)
    game.hear("play_sound")
    game.scene:prefab("gun", { properties = { loaded = 2, magazine = 3, spare = 4 }, behaviours = { behaviour } })
    local gun = game.scene:spawn("gun")
    game.scene:on("fired", function(_, spread)
      assert(spread >= -2 and spread < 2)
      game.note("bang")
      game.spread = (game.spread or 0) + spread
    end)
    local function send(event) return function() game.scene:send(gun, event) end end
    return { send("trigger"), send("reload"), send("trigger"), send("trigger") }
  end,
  script = function(game, moves)
    for _ = 1, 300 do
      moves[1]()
      game.wait(1)
    end
  end,
  story = "0 bang, 15 reload, 15 bang, 105 bang, 120 bang, 135 reload, 135 bang, 225 bang, 240 click, 255 click, "
    .. "270 click, 285 click",
}

examples[2] = {
  name = "quest",
  start = function(game, behaviour)
    local scene = game.scene
    game.hear("journal")
    scene:prefab("quest", { behaviours = { behaviour } })
    scene:prefab("animal", { properties = { species = "wolf" } })
    scene:prefab("person")
    local elder, player = scene:spawn("person"), scene:spawn("person")
    local wolf, deer = scene:spawn("animal"), scene:spawn("animal", { species = "deer" })
    scene:set_name(elder, "elder")
    scene:spawn("quest")
    scene:on("rewarded", function(_, gold) game.note(("%d gold"):format(gold)) end)
    return {
      function() scene:send(elder, "talked_to") end,
      function() scene:send(wolf, "killed") end,
      function() scene:send(player, "picked_up", "amulet") end,
      function() scene:send(deer, "killed") end,
      function() scene:send(player, "killed") end,
      function() scene:send(player, "picked_up", "stick") end,
      function() scene:send(player, "talked_to") end,
    }
  end,
  script = function(game, moves)
    for _, move in ipairs { 2, 3, 7, 1, 2, 4, 5, 6, 3, 3, 2, 1, 2, 2, 1, 1 } do
      game.wait(1)
      moves[move]()
    end
  end,
  story = "4 accepted, 9 amulet_found, 13 wolves_dead, 13 see_the_elder, 15 50 gold",
}

examples[3] = {
  name = "boss",
  start = function(game, behaviour)
    local scene = game.scene
    scene:bind("attack", function(_, move)
      game.note("attack")
      game.moves = (game.moves or "") .. move
    end)
    scene:prefab("boss", { behaviours = { behaviour } })
    scene:prefab("minion")
    local boss = scene:spawn("boss")
    scene:on_change("phase", function(_, phase) game.note(phase) end)
    scene:on("defeated", function() game.note("defeated") end)
    return {
      function() scene:send(boss, "provoked") end,
      function() scene:send(boss, "hit", game.damage or 30) end,
      function()
        local minion = scene:entities("minion")[1]
        scene:send(minion, "minion_died")
        if minion then scene:destroy(minion) end
      end,
    }
  end,
  script = function(game, moves)
    game.damage = 250
    for _, move in ipairs { 2, 1, 2, 1, 2, 2, 3, 3, 3, 2, 2, 2 } do
      moves[move]()
      game.wait(100)
    end
  end,
  story = "100 duel, 220 attack, 340 attack, 400 shield, 800 rage, 845 attack, 890 attack, 935 attack, "
    .. "980 attack, 1000 dead, 1000 defeated",
}

local function scripted(example, behaviour)
  local game = new_game(1)
  example.script(game, example.start(game, behaviour))
  return table.concat(game.story, ", ")
end

local function random_play(example, behaviour, seed)
  local game, state = new_game(seed), seed
  local function random(n)
    state = state * 16807 % 2147483647
    return math.floor(state / 128) % n + 1
  end
  local moves = example.start(game, behaviour)
  for _ = 1, 150 do
    moves[random(#moves)]()
    game.wait(random(21) - 1)
    game.note(game.scene:checksum())
  end
  return ("%s %.17g %s"):format(table.concat(game.story, "\n"), game.spread or 0, game.moves or "")
end

local on_windows = package.config:sub(1, 1) == "\\"
for _, example in ipairs(examples) do
  local path = "scripts/examples/" .. example.name
  local twin = dofile(path .. ".lua")
  local story = scripted(example, twin)
  assert(story == example.story, ("%s.lua told another story: %s"):format(path, story))
  for _, executor in ipairs { "stepped", "batched", "default", not on_windows and "native" or nil } do
    local graph = assert(flow.load(path .. ".flow", { executor = executor }))
    assert(#graph:warnings() == 0, path .. ".flow has warnings")
    story = scripted(example, graph)
    assert(story == example.story, ("%s.flow, %s, told another story: %s"):format(path, executor, story))
    for seed = 1, 20 do
      assert(random_play(example, graph, seed) == random_play(example, twin, seed),
        ("%s.flow, %s, and its twin differ with seed %d"):format(path, executor, seed))
    end
  end
end
print(("The %d examples agree in Lua and in every executor."):format(#examples))
