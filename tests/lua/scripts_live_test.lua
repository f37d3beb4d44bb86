local test = ...
local flow, check = require "flow", require "check"
local equal, raises, pins, vec3 = check.equal, check.raises, check.pins, flow.vec3

local function looter(got)
  local scene, e = check.scene_with(flow.script { name = "s", properties = { gold = 0 },
    variables = { bag = { "rope" }, note = { type = "lua" }, timer = 0 },
    events = { loot = pins("at:vec3", "items:lua", "n:int"), ring = {} },
    on = { loot = function(self, at, items, n)
      got[#got + 1] = { at.z, items, n }
      self.note = items
    end, ring = function(self) self.gold = self.gold + 1 end } })
  return scene, scene:object(e)
end

test("a variable holds any Lua value, and each entity has its own default", function()
  local scene, it = looter {}
  local other = it:spawn("thing")
  table.insert(it.bag, "lamp")
  scene:set(other:handle(), "s.note", print)
  equal({ it.bag, scene:get(other, "s.bag"), it.note, other.note == print, it:has("s.bag") },
    { { "rope", "lamp" }, { "rope" }, nil, true, true })
  it.bag = nil
  assert(it.bag == nil)
  raises("make it one of a behaviour's variables", flow.script, { name = "s", properties = { bag = {} } })
  raises("cannot be heard", flow.script, { name = "s", variables = { bag = {} }, on_change = { bag = print } })
end)

test("an event carries Lua values by every road, and no graph may declare it", function()
  local got, items, heard = {}, { "gem" }, 0
  local scene, it = looter(got)
  scene:on("loot", function(_, _, _, _, value) heard = heard + (value == items and 1 or 0) end)
  it:start(function() heard = (select(2, it:wait_for("loot")) == items and 100 or 0) + heard end)
  it:post("loot", vec3(0, 0, 1), items, 4)
  it:after(1, "loot", 0, 0, 1, items, 5)
  scene:cancel(it:after(1, "loot", vec3(), items, 9))
  it:send("loot", vec3(0, 0, 1), items, 1)
  scene:sender("loot")(it, 0, 0, 1, items, 2)
  scene:broadcast("s", "loot", { 0, 0, 1 }, items, 3)
  for _ = 1, 100 do scene:send(nil, "loot", vec3(), {}, 0) end
  scene:update(1)
  for n = 1, 5 do assert(got[n][1] == 1 and got[n][2] == items and got[n][3] == n) end
  equal({ #got, heard }, { 5, 105 })
  raises("only Lua can handle Lua values", scene.prefab, scene, "p",
    { behaviours = { check.graph { events = { loot = pins("at:vec3", "items:number", "n:int") }, nodes = {} } } })
end)

test("plain data, events on their way and timers' numbers are saved", function()
  local scene, it = looter {}
  local bag = { 1, 2.5, -0.0, 1e300, math.huge, "a;\0b", [true] = false, at = vec3(1, 2, 3), [it] = it }
  bag.again, it.bag, it.note = bag, bag, bag
  it:post("loot", vec3(), bag, 1)
  it:after(2, "loot", vec3(), "later", 2)
  it.timer = it:after(1, "ring")
  it:after(1, "ring")
  local got, save = {}, check.all(scene:save())
  equal({ save.n, save[1] == scene:save() }, { 1, true })
  scene, it = looter(got)
  equal(scene:restore(save[1]), {})
  bag = it.bag
  assert(bag.again == bag and it.note == bag and bag[it] == it and bag.at == vec3(1, 2, 3) and bag[true] == false)
  equal({ check.unpack(bag) }, { 1, 2.5, -0.0, 1e300, math.huge, "a;\0b" })
  it:cancel(it.timer)
  scene:update(2)
  assert(got[1][2] == bag and got[2][2] == "later" and it.gold == 1)
  equal(check.scene_with({ name = "s", properties = { gold = 0 }, variables = { timer = 0 },
    events = { ring = {} } }):restore(save[1])[2], 's: variable "bag"')
end)

test("Lua values are restored on the other VM", function()
  local start = [[local flow = require "flow" local scene = flow.scene()
    scene:prefab("p", { behaviours = { flow.script { name = "s", variables = { bag = {} } } } }) ]]
  local path = ("%q"):format(check.file(""))
  for from, to in pairs { luajit = "lua5.4", ["lua5.4"] = "luajit" } do
    equal(check.run_on(from, start .. [[scene:object(scene:spawn("p")).bag = { 3, 0.1, deep = { "x" } }
      local file = io.open(]] .. path .. [[, "wb") file:write(scene:save()) file:close()]]), "")
    equal(check.run_on(to, start .. [[assert(scene:restore(io.open(]] .. path .. [[, "rb"):read("*a")))
      local bag = scene:object(scene:entities("p")[1]).bag print(bag[1], bag[2] == 0.1, bag.deep[1])]]), "3\ttrue\tx\n")
  end
end)

test("what a save cannot hold is named by save and by restore", function()
  local scene, it = looter {}
  local ran = false
  it.bag, it.note = { use = print, kept = setmetatable({ 1 }, {}) }, print
  it:start(function() it:wait(1) ran = true end)
  it:start(function() it:wait_for("ring") ran = true end)
  it:every(1, function() ran = true end)
  local save, lost = scene:save()
  equal(lost, { 'thing#1: variable "s.note": a function', 'thing#1: variable "s.bag": a function',
    "thing#1: variable \"s.bag\": a table's metatable", "thing#1: a task that waits",
    'thing#1: a task that waits for "ring"', "thing#1: a timer that calls a function" })
  equal(scene:restore(save, lost), lost)
  it:send("ring")
  scene:update(5)
  equal({ ran, it.bag, check.all(scene:save()).n }, { false, { kept = { 1 } }, 1 })
end)

test("a save that a callback asks for is made at the update's end", function()
  local saves = {}
  local scene, e = check.scene_with(flow.script { name = "s", properties = { n = 0 }, tick = function(self)
    raises("scene:save(function(save) ... end)", self:scene().save, self:scene())
    if self.n % 100 == 0 then self:scene():save(function(save) saves[#saves + 1] = save end) end
  end, update_tick = function(self) self.n = self.n + 1 end })
  for _ = 1, 250 do scene:update(1) end
  assert(scene:restore(saves[3]))
  equal({ #saves, scene:get(e, "n") }, { 3, 201 })
end)

test("a reload keeps state, objects, timers and tasks, and names what it drops", function()
  local old = flow.script { name = "s", properties = { n = 0 },
    variables = { kept = 1, gone = 2, mode = 3, bag = {}, junk = {} },
    events = { ring = {} }, tick = function(self) self.n = self.n + 1 end }
  local scene, e = check.scene_with(old)
  scene:prefab("child", { extends = "thing" })
  local it, child = scene:object(e), scene:object(scene:spawn("child"))
  it.kept, it.bag[1], it.junk[1] = 5, "rope", "dust"
  it:start(function() it:wait(2) it.kept = it.kept + 1 end)
  it:after(2, "ring")
  scene:update(1)
  local new = flow.script { name = "s", properties = { n = 0 },
    variables = { kept = 0, mode = "calm", bag = {}, added = 9 },
    events = { ring = {} }, on = { ring = function(self) self.added = 10 end },
    tick = function(self) self.n = self.n + 10 end }
  equal(scene:reload(old, new), { 's: variable "gone"', 's: variable "mode"', 's: variable "junk"' })
  scene:update(1)
  equal({ it.n, child.n, it.kept, it.mode, it.bag, it.added }, { 11, 11, 6, "calm", { "rope" }, 10 })
  raises('no field "gone"', function() print(it.gone) end)
  check.holds(select(2, scene:reload(old, new)), 'that version of the behaviour "s"')
  check.holds(select(2, scene:reload(new, flow.script { name = "s", properties = { n = true } })), 'property "n"')
  scene:prefab("late", { behaviours = { old } })
  local late = it:spawn("late")
  scene:update(1)
  equal({ it.n, late.n }, { 21, 10 })
end)

test("a watcher follows a script's file, and the files that it uses", function()
  local files = { ["game/shared.flow"] = '{ "flow": 1, "nodes": {}, "properties": { "n": { "type": "int" } } }' }
  local function write(step)
    files["game/s.lua"] = ("\239\187\191return require('flow').script { name = 's', use = 'shared.flow',\r\n"
      .. "tick = function(self) self.n = self.n + %s end }"):format(step)
  end
  write(1)
  local script = assert(flow.load("game/s.lua", { read = function(path) return files[path] end }))
  local scene, e = check.scene_with(script)
  local watcher = scene:watch(script)
  equal(watcher:poll(), false)
  write("+")
  check.holds(select(2, watcher:poll()), "game/s.lua:2:")
  scene:update(1)
  write(10)
  equal({ watcher:poll() }, { true, {} })
  scene:update(1)
  files["game/shared.flow"] = files["game/shared.flow"]:gsub('"n"', '"m": { "type": "bool" }, "n"')
  equal({ watcher:poll(), scene:get(e, "n"), scene:get(e, "m") }, { true, 11, false })
  check.holds(select(2, flow.load("none.lua")), "none.lua: cannot read")
end)

test("traces and profiles show Lua behaviours", function()
  local scene, e = check.scene_with(flow.script { name = "s", events = { hit = pins("at:vec3", "items:lua") },
    on = { hit = function() end }, tick = function() end }, { name = "b", tick = { rows = function() end } })
  local steps = {}
  scene:spawn("thing")
  scene:profile(true)
  scene:trace(function(step) steps[#steps + 1] = step end)
  scene:send(e, "hit", 1, 2, 3, "gem")
  scene:trace(nil)
  scene:update(1)
  scene:profile(false)
  scene:update(1)
  local step = steps[1]
  check.holds(step.file, "scripts_live_test.lua")
  equal({ #steps, step.self, step.behaviour, step.node, step.type, step.subject, step.values },
    { 1, e, "s", "on.hit", "on", "hit", { at = { 1, 2, 3 }, items = "gem" } })
  equal(scene:read_profile(), { { behaviour = "b", node = "tick", count = 2 },
    { behaviour = "s", node = "tick", count = 2 }, { behaviour = "s", node = "on.hit", count = 1 } })
end)

test("a wait that runs out while its script is off goes on once that is on again", function()
  local scene, woken = flow.scene(), {}
  scene:prefab("p", { behaviours = { flow.script { name = "s", on = { spawned = function(self)
    self:start(function()
      self:wait(1)
      woken[#woken + 1] = scene:time()
    end)
  end } } } })
  local e = scene:spawn("p")
  scene:enable(e, "s", false)
  for _ = 1, 3 do scene:update(1) end
  scene:enable(e, "s")
  for _ = 1, 2 do scene:update(1) end
  equal(woken, { 4 })
  equal(select(2, scene:save()), nil)
end)

test("a new default of a Lua value applies to later spawns, whether or not the old one was read", function()
  local function script(name, n)
    local bag = { n = n }
    local made = flow.script { name = name, variables = { bag = bag, think = function() return n end } }
    bag.n = "changed after its declaration"
    return made
  end
  local old = script("s", 1)
  local scene, e = check.scene_with(old)
  equal(scene:object(e).think(), 1)
  local save, lost = scene:save()
  local restored = check.scene_with(script("s", 2))
  equal({ lost, restored:restore(save), scene:reload(old, script("renamed", 2)) }, { nil, {}, {} })
  for _, edited in ipairs { scene, restored } do
    local it = edited:object(e)
    equal({ it.bag, it:spawn("thing").bag, it.think() }, { { n = 1 }, { n = 2 }, 2 })
  end
end)

test("a save that a callback asks for is made even if the update fails", function()
  local saves = 0
  local function ask(self) self:scene():save(function() saves = saves + 1 end) end
  local unbound = check.graph { functions = { f = {} }, nodes = { t = { type = "tick", out = "f" },
    f = { type = "call", name = "f" } } }
  for problem, other in pairs { broken = { name = "b", tick = function() error("broken") end }, bound = unbound } do
    local scene = check.scene_with(flow.script { name = "s", tick = ask }, other)
    for _ = 1, 2 do raises(problem, scene.update, scene, 1) end
  end
  equal(saves, 4)
end)

test("a long chain of events lets go of its Lua values, and loses none that is on its way", function()
  local held, most, got = setmetatable({}, { __mode = "k" }), 0, nil
  local scene, e = check.scene_with(flow.script { name = "s", properties = { n = 0 },
    events = { pass = pins("what:lua"), last = pins("what:lua") },
    on_change = { n = function(self) self:send("pass", { left = 500 }) end },
    on = { last = function(_, what) got = what end, pass = function(self, what)
      held[what] = true
      if what.left > 0 then return self:send("pass", { left = what.left - 1 }) end
      collectgarbage()
      for _ in pairs(held) do most = most + 1 end
    end } })
  scene:set(e, "n", 1)
  scene:send(e, "last", "kept")
  equal({ got, most > 0 and most < 50 }, { "kept", true })
end)

test("a save holds the Lua values of the timers of the living alone", function()
  local got = {}
  local scene, it = looter(got)
  it:after(1, "loot", vec3(), "kept", 1)
  local other = it:spawn("thing")
  other:every(1, "loot", vec3(), print, 1)
  other:destroy()
  local save, lost = scene:save()
  equal({ lost, scene:restore(save), scene:restore(scene:save()) }, { nil, {}, {} })
  scene:update(1)
  equal(got, { { 0, "kept", 1 } })
end)
