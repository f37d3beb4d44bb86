local test = ...
local flow, check = require "flow", require "check"
local equal, all, raises, pins = check.equal, check.all, check.raises, check.pins

local function recorder(events)
  local log, on = {}, {}
  for name in pairs(events) do
    on[name] = function(_, _, ...) log[#log + 1] = all(name, ...) end
  end
  local scene, e = check.scene_with { name = "recorder", events = events, on = on }
  return scene, e, log
end

test("every type arrives by send, post, after, every and broadcast, from outside and from a callback", function()
  local scene, e, log =
    recorder { mixed = pins("a:bool", "b:int", "c:number", "d:vec3", "e:entity", "f:name", "g:entity") }
  local function send_all()
    scene:send(e, "mixed", true, -3, 0.5, 1, 2, 3, e, "word", nil)
    scene:post(e, "mixed", true, -3, 0.5, 1, 2, 3, e, "word", nil)
    scene:after(0.5, e, "mixed", true, -3, 0.5, 1, 2, 3, e, "word", nil)
    scene:every(0.75, e, "mixed", true, -3, 0.5, 1, 2, 3, e, "word", nil)
    scene:broadcast("recorder", "mixed", true, -3, 0.5, 1, 2, 3, e, "word", nil)
  end
  send_all()
  scene:event("go")
  scene:on("go", send_all)
  scene:send(e, "go")
  scene:update(1)
  equal(#log, 10)
  for _, got in ipairs(log) do equal(got, all("mixed", true, -3, 0.5, 1, 2, 3, e, "word", nil)) end
end)

test("an event of 32 vectors arrives whole", function()
  local list, values = {}, {}
  for i = 1, 32 do list[i] = { name = "v" .. i, type = "vec3" } end
  for i = 1, 96 do values[i] = i end
  local scene, e, log = recorder { wide = list }
  for _ = 1, 2 do scene:post(e, "wide", check.unpack(values)) end
  scene:update(0)
  equal(log, { all("wide", check.unpack(values)), all("wide", check.unpack(values)) })
end)

test("wrong values are named, and nothing is sent", function()
  local scene, e, log = recorder { hit = pins("damage:number", "by:entity") }
  for _, send in ipairs { scene.send, scene.post } do
    raises('event "hit" takes 2 values (damage: number, by: entity), but got 1', send, scene, e, "hit", 1)
    raises("but got 3", send, scene, e, "hit", 1, e, 2)
    raises('event "hit": "damage" needs a number, but got the string "lots"', send, scene, e, "hit", "lots", e)
    raises('unknown event "hti"', send, scene, e, "hti")
    raises("spawned", send, scene, e, "spawned")
  end
  raises("a number of seconds is needed", scene.after, scene, "soon", e, "hit", 1, e)
  raises("dt must be", scene.update, scene, -1)
  scene:update(1)
  equal(log, {})
end)

test("events to nil or to the dead are dropped", function()
  local scene, e, log = recorder { ping = {} }
  scene:after(1, e, "ping")
  scene:destroy(e)
  for _, target in ipairs { e, false } do
    target = target or nil
    scene:send(target, "ping")
    scene:post(target, "ping")
    scene:after(0, target, "ping")
  end
  scene:update(2)
  equal(log, {})
end)

test("an event sent from a handler waits for it, and listeners come after behaviours", function()
  local log = {}
  local scene, e = check.scene_with {
    name = "b", events = { first = {}, second = {} },
    on = {
      first = function(scene, self)
        scene:send(self, "second")
        log[#log + 1] = scene:busy() and "first"
      end,
      second = function() log[#log + 1] = "second" end,
    },
  }
  scene:on("first", function(entity) log[#log + 1] = entity == e and "listener" end)
  scene:send(e, "first")
  equal({ log, scene:busy() }, { { "first", "listener", "second" }, false })
end)

test("a five second timer fires on update 150, 300 or 720", function()
  for rate, due in pairs { [30] = 150, [60] = 300, [144] = 720 } do
    local scene, e, log = recorder { ring = {} }
    scene:after(5, e, "ring")
    local updates = 0
    while #log == 0 do
      scene:update(1 / rate)
      updates = updates + 1
    end
    equal({ updates, scene:time() }, { due, 5 })
  end
end)

test("cancel ends an entity's timers for one event", function()
  local scene, e, log = recorder { ring = {}, knock = {} }
  scene:every(1, e, "ring")
  scene:after(2.5, e, "knock")
  scene:update(2)
  scene:cancel(e, "ring")
  scene:update(2)
  equal(log, { all("ring"), all("ring"), all("knock") })
end)

test("a listener can be removed, also by itself, and its number is never used again", function()
  local scene, e = recorder { ping = {} }
  local log, once = {}, nil
  once = scene:on("ping", function()
    log[#log + 1] = "once"
    assert(scene:off(once))
    scene:on("ping", function() log[#log + 1] = "later" end)
  end)
  scene:send(e, "ping")
  equal(scene:off(once), false)
  scene:send(e, "ping")
  equal(log, { "once", "later" })
  raises("a function is needed", scene.on, scene, "ping", 3)
end)

test("a change is queued, with the value and the previous one", function()
  local log = {}
  local function note(...) log[#log + 1] = all(...) end
  local scene, e = check.scene_with {
    name = "b", properties = { position = { 0, 0, 0 }, mood = "calm" }, variables = { step = 0 },
    on_change = { position = function(_, ...) note(...) end, step = function(_, ...) note(...) end },
  }
  scene:on_change("mood", note)
  scene:set(e, "position", 1, 2, 3)
  scene:set(e, "position", 1, 2, 3)
  scene:set(e, "mood", "angry")
  scene:set(e, "b.step", 1)
  equal(log, {})
  scene:update(0)
  equal(log, { all(e, 1, 2, 3, 0, 0, 0), all(e, "angry", "calm"), all(e, 1, 0) })
end)

test("a behaviour hears any entity or a named one, and learns which", function()
  local log = {}
  local function note(label) return function(_, ...) log[#log + 1] = all(label, ...) end end
  local scene, quest = check.scene_with {
    name = "quest", events = { died = pins("score:int") }, properties = { down = { type = "bool", own = false } },
    hear = {
      { event = "died", any = true, run = note("any") },
      { change = "down", entity = "plate", run = note("plate") },
    },
  }
  scene:prefab("plate", { properties = { down = false } })
  local plate, other = scene:spawn("plate"), scene:spawn("plate")
  scene:set_name(plate, "plate")
  scene:send(other, "died", 5)
  scene:set(other, "down", true)
  scene:set(plate, "down", true)
  scene:update(0)
  equal(log, { all("any", quest, other, 5), all("plate", quest, plate, true, false) })
end)

test("two entities that answer each other for ever meet the budget, and the next update works", function()
  local scene = flow.scene { budget = 500 }
  local count = 0
  scene:prefab("echo", { behaviours = { flow.behaviour {
    name = "echo", events = { ping = pins("from:entity") },
    on = { ping = function(_, self, from) count = count + 1 scene:send(from, "ping", self) end },
  } } })
  local a, b = scene:spawn("echo"), scene:spawn("echo")
  check.holds(raises("budget", scene.send, scene, a, "ping", b), "echo")
  scene:update(1)
  equal(count, 576)
end)

test("names that start with $ are reserved", function()
  local scene, reserved = flow.scene(), 'event "$paid": names that start with $ are reserved'
  check.raises(reserved, scene.event, scene, "$paid")
  check.raises(reserved, check.scene_with, { name = "b", events = { ["$paid"] = {} } })
  scene:event("paid$")
end)
