-- Time scales in Lua, and through saves and reloads. tests/graphs has their rules for graphs.
local test = ...
local flow, check = require "flow", require "check"
local equal, all = check.equal, check.all

local function graph()
  return assert(flow.compile { flow = 1, name = "g", events = { go = { { name = "n", type = "int" } }, said = {
    { name = "n", type = "int" } }, pace = {} }, properties = { fade = { type = "number" } }, nodes = {
    go = { type = "on", event = "go", out = { "wait.cancel_one", "wait", "gun" } },
    wait = { type = "delay", seconds = { expr = "go.n / 4" }, key = { from = "go.n" }, done = "say" },
    say = { type = "send", event = "said", args = { n = { from = "wait.key" } } },
    gun = { type = "cooldown", seconds = 1.1, keep_remainder = true, out = { "fade", "beat" } },
    fade = { type = "tween", seconds = 1.5, step = "show" },
    show = { type = "set", property = "fade", value = { expr = "fade.value + gun.remaining + beat.remaining" } },
    beat = { type = "timer", seconds = 0.25, out = "thump" },
    thump = { type = "send", event = "said", args = { n = 0 } },
  } })
end

---What one entity does in a game of random timers. It is either given scales, or updated by so much less.
local function story(seed, scaled, upheaval)
  local scene, behaviour, said, tickets = flow.scene(), graph(), {}, {}
  scene:prefab("p", { behaviours = { behaviour } })
  local other, e = scene:spawn("p"), scene:spawn("p")
  local function roll(n)
    seed = seed * 16807 % 2147483647
    return seed % n + 1
  end
  scene:on("said", function(who, n)
    if who ~= e then return end
    said[#said + 1] = n
    if n % 3 == 1 then scene:cancel(tickets[roll(#tickets + 1)]) end
  end)
  local scale = 1
  for frame = 1, 120 do
    for _ = 1, roll(3) - 1 do
      local n, how = roll(8), roll(8)
      for _, who in ipairs { other, e } do
        local ticket = how <= 2 and scene:every(n / 8, who, "said", 100 + frame)
          or how <= 5 and scene:after(n == 8 and 30 or n / 4, who, "said", 300 + frame)
          or scene:send(who, "go", n)
        if who == e and how <= 5 then tickets[#tickets + 1] = ticket end
      end
    end
    if roll(2) == 1 then scene:cancel(tickets[roll(#tickets + 1)]) end
    if frame == 1 or roll(6) == 1 then scale = ({ 0, 0.25, 0.5, 1, 2, 8 })[roll(6)] end
    if scaled then scene:set_time_scale(e, scale) end
    if upheaval == "restore" and frame % 7 == 0 then assert(scene:restore((scene:save()))) end
    if upheaval == "reload" and frame % 7 == 0 then
      local old = behaviour
      behaviour = graph()
      equal(assert(scene:reload(old, behaviour)), {})
    end
    scene:update(scaled and 0.25 or 0.25 * scale)
    said[#said + 1] = ("(%.9f)"):format(scene:get(e, "fade"))
  end
  return table.concat(said, " ")
end

test("a scaled entity does just what it would with a smaller or larger dt, also through saves and reloads", function()
  for seed = 1, 6 do
    local wanted = story(seed, false)
    assert(#wanted > 2500)
    equal(story(seed, true), wanted)
    equal(story(seed, true, "restore"), wanted)
    equal(story(seed, true, "reload"), wanted)
  end
end)

test("a script's dt, waits and timers follow its scale", function()
  local scene, said = flow.scene(), {}
  local function say(what) said[#said + 1] = ("%s %g"):format(what, scene:time()) end
  scene:prefab("p", { behaviours = { flow.script { name = "s", properties = { age = 0.0 },
    tick = function(self, dt) self.age = self.age + dt end } } })
  local first, slow, last = scene:spawn("p"), scene:object(scene:spawn("p")), scene:spawn("p")
  slow:start(function(self)
    self:wait(1)
    say("woke")
    self:set_time_scale(0)
    self:wait(0)
    say("woke again")
  end)
  slow:after(2, function() say("rang") end)
  slow:set_time_scale(0.5)
  for _ = 1, 10 do scene:update(1) end
  equal(all(slow:time_scale(), scene:time_scale(first)), all(0, 1))
  equal(all(scene:get(first, "age"), slow.age, scene:get(last, "age")), all(10, 1, 10))
  scene:set_time_scale(slow, 1)
  scene:update(1)
  equal(said, { "woke 2", "woke again 11", "rang 11" })
end)

test("a tick of whole rows gets them in runs of one dt", function()
  local scene, runs = flow.scene(), {}
  scene:prefab("p", { behaviours = { flow.behaviour { name = "b",
    tick = { rows = function(_, rows, dt) runs[#runs + 1] = ("%d x %g"):format(rows.count, dt) end } } } })
  for i = 1, 7 do scene:set_time_scale(scene:spawn("p"), ({ 1, 1, 2, 2, 0, 1, 2 })[i]) end
  scene:update(1)
  equal(runs, { "2 x 1", "2 x 2", "1 x 0", "1 x 1", "1 x 2" })
end)

test("what a timer has left follows an edit of its period, as the timer does", function()
  local function beating(seconds)
    return assert(flow.compile { flow = 1, name = "g", properties = { left = { type = "number" } }, nodes = {
      born = { type = "on", event = "spawned", out = "beat" },
      beat = { type = "timer", seconds = { expr = seconds }, out = "show" },
      show = { type = "set", property = "left", value = { from = "beat.remaining" } },
    } })
  end
  local scene, old = flow.scene(), beating("4 / 2")
  scene:prefab("p", { behaviours = { old } })
  local e = scene:spawn("p")
  scene:update(1)
  equal(assert(scene:reload(old, beating("6 / 2"))), {})
  scene:update(1.5)
  equal(scene:get(e, "left"), 2.5)
  scene:update(2.5)
  equal(scene:get(e, "left"), 3)
end)

test("a scale is in the checksum and the save, and must be in range", function()
  local scene = flow.scene()
  scene:prefab("p", {})
  local e = scene:spawn("p")
  local plain, before = scene:checksum(), scene:save()
  scene:set_time_scale(e, 0.5)
  local slow, after = scene:checksum(), scene:save()
  assert(slow ~= plain)
  scene:set_time_scale(e, 1)
  equal(scene:checksum(), plain)
  assert(scene:restore(after))
  equal(all(scene:time_scale(e), scene:checksum()), all(0.5, slow))
  assert(scene:restore(before))
  equal(scene:time_scale(e), 1)
  for _, scale in ipairs { -1, 0 / 0, math.huge } do
    check.raises("a time scale must be from 0 to 1000000", scene.set_time_scale, scene, e, scale)
  end
end)
