local test = ...
local flow, check = require "flow", require "check"
local equal, raises = check.equal, check.raises

local function expr(text) return { expr = text } end

local function total(scene, prefab, property)
  local sum = 0
  for _, entity in ipairs(scene:entities(prefab)) do sum = sum + scene:get(entity, property) end
  return sum
end

-- Calls `body` with a scene and a maker of graphs, for each executor, with and without threads.
local function every_way(body)
  for _, executor in ipairs(check.executors) do
    for _, threads in ipairs { 1, 3 } do
      body(flow.scene { threads = threads }, function(nodes)
        local properties = { position = { type = "vec3" }, gold = { type = "int" }, other = { type = "entity" } }
        return check.graph({ name = "g", properties = properties, nodes = nodes }, executor)
      end)
    end
  end
end

local EARN = { type = "set", property = "gold", value = expr "self.gold + 1" }

test("each coin is collected once, however many reach for it", function()
  every_way(function(scene, graph)
    scene:prefab("coin", { properties = { position = { 0, 0, 0 } } })
    scene:prefab("player", { behaviours = { graph {
      look = { type = "tick", phase = "update", out = "there" },
      coin = { type = "nearest", prefab = "coin", radius = 1 },
      there = { type = "branch", condition = expr "coin.count > 0", yes = { "earn", "take" } },
      earn = EARN,
      take = { type = "destroy", entity = { from = "coin.entity" } },
    } } })
    for i = 1, 200 do scene:spawn("coin", { position = { 5 * i, 0, 0 } }) end
    for i = 0, 599 do scene:spawn("player", { position = { 5 * (i % 200 + 1), 0, 0 } }) end
    scene:update(1)
    equal({ total(scene, "player", "gold"), scene:count("coin") }, { 200, 0 })
  end)
end)

test("a tick that destroys its own entity sees earlier rows' deaths in its own population", function()
  for _, among in ipairs { { prefab = "cell" }, { prefab = "base" }, { behaviour = "g" } } do
    every_way(function(scene, graph)
      scene:prefab("base")
      scene:prefab("cell", { extends = "base", behaviours = { graph {
        look = { type = "tick", phase = "update", out = "crowded" },
        near = { type = "count", prefab = among.prefab, behaviour = among.behaviour, radius = 1 },
        crowded = { type = "branch", condition = expr "near.value > 1", yes = "die" },
        die = { type = "destroy" },
      } } })
      for i = 0, 599 do scene:spawn("cell", { position = { 5 * math.floor(i / 3), 0, 0 } }) end
      scene:update(1)
      equal(scene:count("cell"), 200)
    end)
  end
end)

test("of two that would die with or destroy each other, one is left", function()
  local ticks = {
    { act = { type = "destroy", entity = expr "self.other" } },
    { act = { type = "branch", condition = expr "alive(self.other)", yes = "die" }, die = { type = "destroy" } },
  }
  for _, nodes in ipairs(ticks) do
    nodes.tick = { type = "tick", phase = "update", out = "act" }
    every_way(function(scene, graph)
      scene:prefab("duellist", { behaviours = { graph(nodes) } })
      for _ = 1, 300 do
        local first = scene:spawn("duellist")
        scene:set(first, "other", scene:spawn("duellist", { other = first }))
      end
      scene:update(1)
      equal(scene:count("duellist"), 300)
    end)
  end
end)

test("a tick that destroys only its own entity and searches others stays batched", function()
  local graph = check.graph({ name = "g", properties = { position = { type = "vec3" } }, nodes = {
    look = { type = "tick", out = "hit" },
    walls = { type = "count", prefab = "wall", radius = 1 },
    hit = { type = "branch", condition = expr "walls.value > 0", yes = "die" },
    die = { type = "destroy" },
  } }, "batched")
  check.holds(graph:explain(), "tick phase: batched")
end)

test("`alive` changes within an impulse, and from one turn of a loop to the next", function()
  every_way(function(scene, graph)
    scene:prefab("coin")
    scene:prefab("player", { behaviours = { graph {
      born = { type = "on", event = "spawned", out = { "before", "loop", "after" } },
      before = { type = "branch", condition = expr "alive(self.other)", yes = "earn" },
      loop = { type = "repeat", count = 5, body = "during" },
      during = { type = "branch", condition = expr "alive(self.other)", yes = { "earn", "take" } },
      after = { type = "branch", condition = expr "alive(self.other)", yes = "earn" },
      earn = EARN,
      take = { type = "destroy", entity = expr "self.other" },
    } } })
    equal(scene:get(scene:spawn("player", { other = scene:spawn("coin") }), "gold"), 2)
  end)
end)

test("from `destroy` on, an entity is left out but can be read", function()
  local heard, seen = {}, nil
  local scene, first = check.scene_with {
    name = "b", properties = { health = 7 }, events = { ping = {}, go = {} },
    on = {
      ping = function(_, self) heard[#heard + 1] = self end,
      destroyed = function() heard[#heard + 1] = "end" end,
    },
  }
  local second = scene:spawn("thing")
  scene:set_name(second, "boss")
  scene:on("go", function()
    local visited = {}
    scene:each(nil, function(entity)
      visited[#visited + 1] = entity
      scene:destroy(second)
      scene:destroy(second)
    end)
    scene:broadcast("b", "ping")
    seen = { visited, scene:alive(second), scene:count("thing"), scene:list("b"), scene:entities("thing"),
      scene:find("boss") or "nobody", scene:get(second, "health") }
  end)
  scene:send(first, "go")
  equal(seen, { { first }, false, 1, { first }, { first }, "nobody", 7 })
  equal(heard, { "end", first })
end)

test("a Lua tick passes over an entity that an earlier one destroyed", function()
  local scene, first = check.scene_with {
    name = "b", properties = { other = { type = "entity" } },
    tick = function(scene, self) scene:destroy(scene:get(self, "other")) end,
  }
  scene:set(first, "other", scene:spawn("thing", { other = first }))
  scene:update(1)
  equal(scene:entities("thing"), { first })
end)

test("ticks that destroy their own entities do not hide the death of one far ahead", function()
  local ticks, all = 0, nil
  local scene = check.scene_with { name = "b", tick = function(scene, self)
    local number = scene:spawn_number(self)
    ticks = ticks + 1
    if number % 3 == 0 then scene:destroy(self) end
    if number == 300 or number == 601 then scene:destroy(all[number + 310]) end
  end }
  for _ = 2, 1000 do scene:spawn("thing") end
  all = scene:entities("thing")
  scene:update(1)
  equal({ ticks, scene:count() }, { 998, 1000 - 333 - 2 })
end)

test("an entity hears what was sent before `destroy`, and its last words, and nothing between", function()
  local heard = {}
  local scene, mortal = check.scene_with {
    name = "b", properties = { health = 7 }, events = { say = check.pins("what:name"), go = {} },
    on = { destroyed = function(scene, self)
      scene:send(self, "say", "last")
      scene:set(self, "health", 0)
    end },
    on_change = { health = function(scene, self) scene:send(self, "say", "echo") end },
  }
  local other = scene:spawn("thing")
  scene:on("say", function(source, what)
    heard[#heard + 1] = ("%s %d %d"):format(what, scene:spawn_number(source), scene:get(mortal, "health"))
  end)
  scene:on("go", function()
    scene:send(mortal, "say", "before")
    scene:destroy(mortal)
    scene:send(mortal, "say", "between")
    scene:send(other, "say", "between")
  end)
  scene:send(other, "go")
  equal(heard, { "before 1 7", "between 2 0", "last 1 0", "echo 1 0" })
  raises("is dead", scene.get, scene, mortal, "health")
end)

test("last words that go on for ever end after 16 rounds, also in a long queue", function()
  local heard = 0
  local function again(scene, self) scene:send(self, "again") end
  local scene = check.scene_with { name = "b", events = { again = {} }, on = { destroyed = again, again = again } }
  for _ = 2, 3000 do scene:spawn("thing") end
  scene:on("again", function() heard = heard + 1 end)
  scene:each("b", function(entity) scene:destroy(entity) end)
  scene:update(1)
  equal({ heard, scene:count() }, { 16 * 3000, 0 })
  scene:destroy(scene:spawn("thing"))
  equal(heard, 16 * 3001)
end)

test("searches and effects go on after most of an army has died, and when it has grown again", function()
  for _, threads in ipairs { 1, 3 } do
    local scene = flow.scene { threads = threads }
    scene:prefab("unit", { behaviours = { check.graph {
      name = "g", properties = { position = { type = "vec3" }, gold = { type = "int" } },
      effects = { gift = { type = "int", combine = "sum" } },
      nodes = {
        give = { type = "tick", phase = "effect", out = "near" },
        near = { type = "for_each", prefab = "unit", radius = 1, body = "gift" },
        gift = { type = "affect", effect = "gift", of = expr "near.each", value = 1 },
        take = { type = "tick", phase = "update", out = "keep" },
        got = { type = "effect", effect = "gift" },
        keep = { type = "set", property = "gold", value = expr "got.value" },
      },
    } } })
    for _, pairs_kept in ipairs { 200, 2000 } do
      for i = scene:count(), 3999 do scene:spawn("unit", { position = { 5 * math.floor(i / 2), 0, 0 } }) end
      scene:update(1)
      for _, unit in ipairs(scene:entities("unit")) do
        if scene:get(unit, "position") >= 5 * pairs_kept then scene:destroy(unit) end
      end
      scene:update(1)
      scene:update(1)
      equal(total(scene, "unit", "gold"), 4 * pairs_kept)
    end
  end
end)

test("no handle is given out twice, whatever is restored", function()
  local scene = flow.scene()
  scene:prefab("thing")
  local given, saves = {}, {}
  for round = 1, 200 do
    saves[round] = scene:save()
    for _ = 1, 3 do
      local entity = scene:spawn("thing")
      equal(given[entity], nil)
      given[entity] = true
      local all = scene:entities("thing")
      if round % 4 > 0 then scene:destroy(all[round % #all + 1]) end
    end
    if round % 3 == 0 then assert(scene:restore(saves[round * 7919 % 211 % round + 1])) end
  end
end)

test("a restore brings no slot back whose generations are used up", function()
  local scene = flow.scene()
  scene:prefab("thing")
  local empty, first = scene:save(), scene:spawn("thing")
  local full, given = scene:save(), { [first] = true }
  scene:destroy(first)
  for _ = 1, 65540 do
    local entity = scene:spawn("thing")
    given[entity] = true
    scene:destroy(entity)
  end
  for _, save in ipairs { full, empty } do
    assert(scene:restore(save))
    equal(scene:alive(first), save == full)
    scene:destroy(first)
    for _ = 1, 4 do equal(given[scene:spawn("thing")], nil) end
  end
end)

test("a spawn returns its handle, and the next call raises another entity's error", function()
  local scene, faulty = check.scene_with {
    name = "b", properties = { health = 1 }, on_change = { health = function() error("bug") end },
  }
  scene:prefab("crate")
  scene:prefab("bomb", { behaviours = { flow.behaviour { name = "bomb", on = {
    spawned = function() scene:set(faulty, "health", 3) end,
  } } } })
  scene:prefab("dud", { behaviours = { flow.behaviour { name = "dud", on = {
    spawned = function() error("own") end,
  } } } })
  raises("own", scene.spawn, scene, "dud")
  scene:set(faulty, "health", 2)
  equal({ scene:alive(scene:spawn("crate")), scene:alive(scene:spawner("crate")()) }, { true, true })
  raises("bug", scene.update, scene, 1)
  equal(scene:alive(scene:spawn("bomb")), true)
  raises("bug", scene.update, scene, 1)
  scene:on("spawned", function() error("listener") end)
  equal(scene:alive(scene:spawn("crate")), true)
  raises("listener", scene.update, scene, 1)
  scene:update(1)
end)
