local test = ...
local flow, check = require "flow", require "check"
local equal, raises, pins = check.equal, check.raises, check.pins

-- A scene, an object, a log, and a function that adds to the log.
local function stage(def)
  def = def or {}
  def.name, def.events = "s", { hit = pins("amount:number"), ring = pins("what:name") }
  local scene, e = check.scene_with(flow.script(def))
  local log = {}
  local function note(text) log[#log + 1] = text end
  scene:on("ring", function(_, what) note(what) end)
  return scene, scene:object(e), log, note
end

test("waits, functions and events come by due time, and then in the order of starting", function()
  local scene, it, log, note = stage()
  it:after(1, "ring", "a")
  it:start(function(self, word)
    note("begun")
    self:wait(1)
    note(word)
    self:wait(0)
    note("next update")
  end, "b")
  it:after(1, function(self, word) note(self == it and word) end, "c")
  scene:after(0.5, it, "ring", "first")
  scene:update(1)
  equal(log, { "begun", "first", "a", "b", "c" })
  scene:update(0)
  equal(log[6], "next update")
end)

test("wait_for gives the event's values, after the entity's handlers, and never the delivery under way", function()
  local scene, it, log, note
  scene, it, log, note = stage { on = { hit = function(self, amount)
    note("handler " .. math.floor(amount))
    self:start(function() note(("%d then %d"):format(amount, self:wait_for("hit"))) end)
  end } }
  local other = it:spawn("thing")
  it:send("hit", 1)
  it:send("hit", 2)
  other:send("hit", 7)
  it:send("hit", 3)
  scene:update(1)
  equal(log, { "handler 1", "handler 2", "1 then 2", "handler 7", "handler 3", "2 then 3" })
end)

test("a task ends with its entity, or when it is cancelled", function()
  local scene, it, log, note = stage()
  local other = it:spawn("thing")
  it:start(function() it:wait(1) note("timer of the dead") end)
  it:start(function() other:wait_for("hit") note("wait of the dead") end)
  other:start(function() it:wait_for("destroyed") note("mourned") end)
  scene:cancel(other:start(function() other:wait(1) note("cancelled") end))
  other:cancel(other:start(function() other:wait_for("hit") note("cancelled") end))
  it:destroy()
  other:send("hit", 1)
  scene:update(2)
  equal(log, { "mourned" })
end)

test("a task of a script that is switched off hears nothing", function()
  local scene, it, log, note
  scene, it, log, note = stage { on = { ring = function(self)
    self:start(function() note(self:wait_for("hit")) end)
  end } }
  it:send("ring", "go")
  it:enable("s", false)
  it:send("hit", 1)
  scene:enable(it, "s")
  it:send("hit", 2)
  equal(log, { "go", 2 })
end)

test("a task's error has its traceback, and spares the other tasks", function()
  local scene, it, log, note = stage()
  it:start(function() it:wait_for("hit") error("broken") end)
  it:start(function() note(it:wait_for("hit")) end)
  check.holds(raises("broken", it.send, it, "hit", 5), "waiting_test.lua")
  equal(log, { 5 })
  raises("self:start(function() self:wait(...) end)", it.wait, it, 1)
  raises('unknown event "hti"', it.start, it, function() it:wait_for("hti") end)
  raises("only through wait and wait_for", it.start, it, function() coroutine.yield() end)
  raises("scene:after(seconds, entity, function)", scene.after, scene, 1, print)
  raises("cancel needs a timer", scene.cancel, scene, "hit")
  raises("or an entity and an event", scene.cancel, scene, it:handle())
end)

test("cancel ends one timer, even among twins, and only once", function()
  local scene, it, log, note = stage()
  local first, twin = it:after(1, "ring", "twin"), it:after(1, "ring", "twin")
  local far, beat = it:after(100, "ring", "far"), it:every(1, "ring", "beat")
  it:every(1, "ring", "beat")
  local calls = 0
  local repeated
  repeated = it:every(0.25, function()
    calls = calls + 1
    if calls == 3 then it:cancel(repeated) end
  end)
  assert(first ~= twin)
  for _, timer in ipairs { first, first, far, it:after(1, function() note("function") end) } do scene:cancel(timer) end
  scene:update(1)
  scene:cancel(beat)
  scene:cancel(twin)
  scene:cancel(nil)
  scene:update(1)
  it:cancel("ring")
  scene:update(200)
  equal({ log, calls }, { { "twin", "beat", "beat", "beat" }, 3 })
end)

test("a handler can cancel a timer that is due with its own", function()
  local timers = {}
  local scene, it, log = stage { on = { ring = function(self, what) self:cancel(timers[what]) end } }
  for _, what in ipairs { "a", "b", "c", "d", "e", "f" } do timers[#timers + 1] = it:after(1, "ring", what) end
  timers.a, timers.b, timers.d = timers[3], timers[2], timers[5]
  scene:update(1)
  equal(log, { "a", "b", "d", "f" })
end)

test("random starts, cancels, saves and reloads fire what a plain list does", function()
  local function script() return flow.script { name = "s", events = { due = pins("n:int") } } end
  local current, seed = script(), 7
  local function draw(n)
    seed = seed * 16807 % 2147483647
    return seed % n + 1
  end
  local scene, e = check.scene_with(current)
  local entities, timers, got, wanted, now = { e, scene:spawn("thing"), scene:spawn("thing") }, {}, 0, 0, 0
  scene:on("due", function(_, n) got = got + n end)
  for step = 1, 300 do
    for _ = 1, step % 100 < 20 and 400 or 3 do
      local timer = { delay = draw(4) * draw(4) * draw(4), n = draw(50), entity = entities[draw(3)],
        every = draw(40) == 1 }
      timer.due, timer.id = now + timer.delay, scene[timer.every and "every" or "after"](scene, timer.delay,
        timer.entity, "due", timer.n)
      timers[#timers + 1] = timer
      timer = timers[math.max(1, #timers - draw(3000))]
      if draw(2) == 1 then timer.due = scene:cancel(timer.id) end
    end
    if step % 37 == 0 then
      scene:cancel(e, "due")
      for _, timer in ipairs(timers) do timer.due = timer.entity ~= e and timer.due or nil end
    end
    if step % 53 == 0 then equal(scene:restore(scene:save()), {}) end
    if step % 71 == 0 then
      local edited = script()
      equal(scene:reload(current, edited), {})
      current = edited
    end
    now = now + 1
    scene:update(1)
    for _, timer in ipairs(timers) do
      if timer.due == now then wanted, timer.due = wanted + timer.n, timer.every and now + timer.delay or nil end
    end
    equal(got, wanted)
  end
end)

test("a timer that calls a function needs an entity", function()
  local scene = flow.scene()
  check.raises("a timer belongs to an entity", scene.after, scene, 1, print)
  check.raises("a timer belongs to an entity", scene.every, scene, 1, nil, print)
end)

test("a task that cancels itself runs on until it waits", function()
  local scene, it, log, note = stage()
  local task
  task = it:start(function()
    it:wait(1)
    it:cancel(task)
    note("ran on")
    it:wait(1)
    note("woken")
  end)
  for _ = 1, 3 do scene:update(1) end
  equal(log, { "ran on" })
end)

test("a task that waits for the dead ends, and one that waits for their death goes on", function()
  local scene, it, log, note = stage()
  local tasks, other = setmetatable({}, { __mode = "k" }), nil
  for _ = 1, 500 do
    other = it:spawn("thing")
    tasks[it:start(function() other:wait_for("hit") end)] = true
    other:destroy()
  end
  it:start(function() other:wait_for("destroyed") note("mourned") end)
  equal({ log, select(2, scene:save()) }, { { "mourned" } })
  collectgarbage()
  local kept = 0
  for _ in pairs(tasks) do kept = kept + 1 end
  assert(kept < 100, kept)
end)

test("what runs after a script's error is not taken for that script", function()
  local failing = flow.script { name = "a", variables = { v = 1 }, events = { fail = {}, look = {} },
    on = { fail = function(self) self:after(0, function() error("later") end) error("now") end } }
  local scene, e = check.scene_with(failing, flow.script { name = "b", variables = { v = 2 } })
  local it = scene:object(e)
  scene:on("look", function() return it.v end)
  for _ = 1, 3 do
    raises("now", it.send, it, "fail")
    raises("several variables", it.send, it, "look")
    raises("later", scene.update, scene, 1)
    raises("several variables", it.send, it, "look")
  end
end)

test("a task does not hear the delivery under way when another task sent it from outside", function()
  local scene, it, log, note = stage()
  local other = it:spawn("thing")
  scene:on("hit", function(_, amount)
    if amount == 1 then it:start(function() note(it:wait_for("hit")) end) end
  end)
  other:start(function() other:wait_for("hit") end)
  other:start(function() it:send("hit", 1) end)
  it:send("hit", 2)
  equal(log, { 2 })
end)

test("tasks, timers' functions and Lua values that double are stopped by name, and others' go on", function()
  local function fork(self)
    self:wait(0)
    self:start(fork)
    self:start(fork)
  end
  local function split(self)
    self:after(0, split)
    self:after(0, split)
  end
  for _, case in ipairs {
    { 'script "bad": tasks', function(self) self:start(fork) end }, { 'script "bad": tasks', split },
    { 'event "news": Lua values', function(self) self:post("news", {}) end },
  } do
    local scene, beats, problem = flow.scene { budget = 100000 }, 0, nil
    scene:prefab("bad", { behaviours = { flow.script { name = "bad", events = { news = pins("what:lua") }, on = {
      spawned = case[2], news = function(self, what) self:post("news", what) self:post("news", what) end } } } })
    scene:prefab("good", {})
    scene:on("news", function(_, what) beats = beats + (what.beats or 0) end)
    scene:spawn("bad")
    for _ = 1, 10 do
      scene:start(scene:spawn("good"), function(self)
        while true do
          self:post("news", { beats = 1 })
          self:wait(0)
        end
      end)
    end
    for _ = 1, 12 do
      local _, message = pcall(scene.update, scene, 1)
      problem = problem or message
    end
    check.holds(problem, case[1])
    equal(beats, 120)
  end
end)

test("an endless chain of Lua values is stopped by name, and short ones never are", function()
  local scene, passes = flow.scene { budget = 100000 }, 0
  scene:prefab("p", { behaviours = { flow.script { name = "s", events = { pass = pins("what:lua") },
    tick = function(self) self:send("pass", { left = 100 }) end,
    on = { pass = function(self, what)
      passes = passes + 1
      if what.left > 0 then self:send("pass", { left = what.left - 1 }) end
    end } } } })
  local e = scene:spawn("p")
  raises('script "s": event "pass": a chain', scene.send, scene, e, "pass", { left = 1 / 0 })
  assert(passes < 1000, passes)
  passes = 0
  for _ = 1, 10 do scene:update(0) end
  equal(passes, 1010)
end)

test("a script that breeds is stopped by name, and one whose entities replace themselves is not", function()
  local function grown(first, tick)
    local scene, problem = flow.scene { budget = 40000 }, nil
    scene:prefab("p", { behaviours = { flow.script { name = "s", tick = tick } } })
    for _ = 1, first do scene:spawn("p") end
    for _ = 1, 3 do problem = select(2, pcall(scene.update, scene, 1)) or problem end
    return scene:count(), problem
  end
  for _, breed in ipairs {
    function(self) self:spawn("p") end,
    function(self) self:scene():spawn("p") end,
    function(self) self:scene():spawner("p")() end,
  } do
    local count, problem = grown(2000, breed)
    check.holds(problem, 'script "s": prefab "p" breeds past the 5000')
    assert(count < 5100, count)
  end
  equal({ grown(5200, function(self)
    self:spawn("p")
    self:destroy()
  end) }, { 5200 })
end)

test("so is a behaviour, a listener or a task that breeds, and a pair of prefabs, but never a spawner", function()
  local function grown(def, more)
    local scene, problem = flow.scene { budget = 40000 }, nil
    scene:prefab("p", { behaviours = { def.tick and flow.behaviour(def) or def.on and flow.script(def) or nil } })
    scene:event("go", {})
    if more then more(scene) end
    for _ = 1, 2000 do scene:every(1, scene:spawn("p"), "go") end
    for _ = 1, 5 do problem = select(2, pcall(scene.update, scene, 1)) or problem end
    return scene:count("p"), problem
  end
  local function spawning(prefab) return function(scene) scene:spawn(prefab) end end
  local function rows(scene, all)
    for _ = 1, all.count do scene:spawn("p") end
  end
  local function later(self) self:start(function() self:wait(1) self:spawn("p") self:spawn("p") end) end
  local function partner(prefab)
    return function(scene)
      scene:prefab("q", { behaviours = { flow.behaviour { name = "c", tick = spawning(prefab) } } })
      for _ = 1, 2000 do scene:spawn("q") end
    end
  end
  for _, case in ipairs {
    { 'behaviour "b": ', { name = "b", tick = spawning "p" } },
    { 'behaviour "b": ', { name = "b", tick = { rows = rows } } },
    { 'behaviour "b": ', { name = "b", tick = function() end, events = { go = {} }, on = { go = spawning "p" } } },
    { 'script "s": ', { name = "s", on = { spawned = later } } },
    { ": ", {}, function(scene) scene:on("go", function() scene:spawn("p") end) end },
    { 'behaviour "', { name = "b", tick = spawning "q" }, partner "p" },
  } do
    local count, problem = grown(case[2], case[3])
    check.holds(problem, case[1])
    check.holds(problem, "breeds past the 5000")
    assert(count < 7100, count)
  end
  equal({ grown({}, partner "p") }, { 12000 })
  equal({ grown({ name = "b", tick = function() end }, function(scene)
    scene:prefab("q", { behaviours = { check.graph { functions = { lay = {} }, nodes = {
      tick = { type = "tick", out = "lay" }, lay = { type = "call", name = "lay" } } } } })
    scene:bind("lay", function() scene:spawn("p") end)
    for _ = 1, 2000 do scene:spawn("q") end
  end) }, { 12000 })
end)
