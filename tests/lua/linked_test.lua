-- What linked code works out once or does in line, beside the stepped executor and the right values.
local test = ...
local flow, check = require "flow", require "check"
local equal = check.equal

local function graph(name, executor, nodes)
  return assert(flow.compile(([[{ "flow": 1, "name": "%s", "events": { "poke": [], "echo": [] }, "properties": {
    "position": { "type": "vec3" }, "who": { "type": "entity" }, "n": { "type": "number" },
    "k": { "type": "int" }, "power": { "type": "number" } }, "nodes": { %s } }]]):format(name, nodes),
    { executor = executor }))
end

local function on_both(body)
  for _, executor in ipairs { "default", "stepped" } do body(executor, flow.scene()) end
end

-- Reading a position that it also writes keeps the tick in order, and so out of the batched executor.
local SEEKER = [[
  "tick": { "type": "tick", "out": ["who", "far", "many", "move"] },
  "near": { "type": "nearest", "prefab": "post"%s },
  "all":  { "type": "count", "prefab": "post", "radius": 2 },
  "who":  { "type": "set", "property": "who", "value": { "from": "near.entity" } },
  "far":  { "type": "set", "property": "n", "value": { "from": "near.value" } },
  "many": { "type": "set", "property": "k", "value": { "from": "all.count" } },
  "move": { "type": "set", "property": "position",
            "value": { "expr": "self.position + vec3(0, 0 * min(self.who.position.y, 1), 0)" } }]]

for _, case in ipairs { { 0, 2 }, { 5, 2 }, { 16, 2 }, { 17, 2 }, { 5 } } do
  local count, radius = case[1], case[2]
  test(("a scan of %d members within %s finds the first of the nearest"):format(count, radius or "any distance"),
    function()
      on_both(function(executor, scene)
        scene:prefab("post", { properties = { position = { 0, 0, 0 } } })
        local nodes = SEEKER:format(radius and ', "radius": ' .. radius or "")
        scene:prefab("seeker", { behaviours = { graph("seeker", executor, nodes) } })
        -- The first post dies, so that rows are not in the order of spawning.
        local gone, posts, seekers = scene:spawn("post"), {}, {}
        for i = 1, count do posts[i] = scene:spawn("post", { position = { 2 * (count - i), 0, 0 } }) end
        scene:destroy(gone)
        for x = -4, 18 do seekers[x] = scene:spawn("seeker", { position = { x, 0, 0 } }) end
        for _ = 1, 3 do scene:update(0.1) end
        for x, seeker in pairs(seekers) do
          local best, least, within = nil, radius or math.huge, 0
          for i = count, 1, -1 do
            local distance = math.abs(2 * (count - i) - x)
            if distance <= least then best, least = posts[i], distance end
            if distance <= 2 then within = within + 1 end
          end
          equal(scene:get(seeker, "who"), best)
          equal(scene:get(seeker, "n"), best and least or 0)
          equal(scene:get(seeker, "k"), within)
        end
      end)
    end)
end

test("a named entity's property is read anew when the tick itself changes it", function()
  on_both(function(executor, scene)
    scene:prefab("cell", { behaviours = { graph("cell", executor, [[
      "tick": { "type": "tick", "out": "twice" },
      "twice": { "type": "repeat", "count": 2, "body": "add" },
      "add": { "type": "set", "property": "power", "value": { "expr": "self.power + find('third').power" } }]]) } })
    local cells = {}
    for i = 1, 9 do cells[i] = scene:spawn("cell", { power = 1 }) end
    scene:set_name(cells[3], "third")
    scene:update(0.1)
    for i, expected in ipairs { 3, 3, 4, 9, 9, 9, 9, 9, 9 } do equal(scene:get(cells[i], "power"), expected) end
  end)
end)

test("find misses an entity from the row that destroys it, and follows a name between updates", function()
  on_both(function(executor, scene)
    scene:prefab("lamp", { properties = { power = 0.0 } })
    scene:prefab("moth", { behaviours = { graph("moth", executor, [[
      "tick": { "type": "tick", "out": ["read", "last"] },
      "read": { "type": "set", "property": "n", "value": { "expr": "find('lamp').power" } },
      "last": { "type": "branch", "condition": { "expr": "self.k == 1" }, "yes": "out" },
      "out": { "type": "destroy", "entity": { "expr": "find('lamp')" } }]]) } })
    local moths = {}
    for i = 1, 9 do moths[i] = scene:spawn("moth", { k = i == 5 and 1 or 0 }) end
    for _, power in ipairs { 3, 7 } do
      scene:set_name(scene:spawn("lamp", { power = power }), "lamp")
      scene:update(0.1)
      for i, moth in ipairs(moths) do equal(scene:get(moth, "n"), i <= 5 and power or 0) end
    end
  end)
end)

test("a burst delivers what each event sends before the next, and passes over those who die meanwhile", function()
  on_both(function(executor, scene)
    scene:prefab("domino", { behaviours = { graph("domino", executor, [[
      "poke": { "type": "on", "event": "poke", "out": ["count", "tell"] },
      "count": { "type": "set", "property": "k", "value": { "expr": "self.k + 1" } },
      "tell": { "type": "send", "event": "echo", "to": { "expr": "self.who" } },
      "echo": { "type": "on", "event": "echo", "out": "fall" },
      "fall": { "type": "destroy" }]]) } })
    local row, poked = {}, {}
    for i = 1, 40 do row[i] = scene:spawn("domino") end
    for i = 1, 39 do scene:set(row[i], "who", row[i + 1]) end
    for i = 1, 40 do scene:post(row[i], "poke") end
    scene:update(0.1)
    for i = 1, 40 do poked[i] = scene:alive(row[i]) and scene:get(row[i], "k") end
    for i = 1, 40 do equal(poked[i], i % 2 == 1 and 1) end
  end)
end)
