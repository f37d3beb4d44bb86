local test = ...
local flow, check = require "flow", require "check"
local equal, raises, pins, vec3 = check.equal, check.raises, check.pins, flow.vec3

local TYPED = { health = 100, ammo = { type = "int", default = 3 }, awake = true, mood = "calm",
  position = { 1, 2, 3 }, target = { type = "entity" } }

local function object_with(...)
  local scripts = {}
  for i, def in ipairs { ... } do scripts[i] = getmetatable(def) and def or flow.script(def) end
  local scene, e = check.scene_with(check.unpack(scripts))
  return scene, scene:object(e)
end

test("vectors have operators and methods, and never change", function()
  local v = vec3(1, 2, 2)
  equal({ (v + vec3(1, 1, 1) * 2 - { 0, 1, 0 }):unpack() }, { 3, 3, 4 })
  equal({ (-(2 * v) / 4):unpack() }, { -0.5, -1, -1 })
  equal({ v.x, v.y, v.z, v[3], v:length(), v:dot { 1, 0, 1 }, v:distance(vec3(1, 2, 7)) }, { 1, 2, 2, 2, 3, 3, 5 })
  assert(vec3(1, 0, 0):cross(vec3(0, 1, 0)) == vec3 { 0, 0, 1 } and v ~= vec3() and vec3():normalize() == vec3())
  assert(vec3(0, 3, 4):normalize() == vec3(0, 0.6, 0.8) and v:with { y = 0 } == vec3(1, 0, 2))
  equal(tostring(v / 2), "(0.5, 1, 1)")
  raises("self.position = self.position:with { y = 1 }", function() v.y = 1 end)
  raises("cannot be changed", function() v[1] = 1 end)
  raises("multiplied only by a number, not by a vec3", function() return v * v end)
  raises("+ needs a vec3 or { x, y, z }, but got 1", function() return v + 1 end)
  raises('no "w"', function() return v.w end)
  raises("needs three numbers", vec3, 1, 2)
end)

test("fields of every type are the scene's own values, whoever drives the entity", function()
  local graph = check.graph { name = "g", properties = { open = { type = "bool" } },
    variables = { count = { type = "int", default = 4 } }, nodes = {} }
  local scene, it = object_with({ name = "s", properties = TYPED, variables = { heat = 7 } }, graph)
  equal({ it.health, it.ammo, it.awake, it.mood, it.position.z, it.heat, it["s.heat"], it.open, it["g.count"] },
    { 100, 3, true, "calm", 3, 7, 7, false, 4 })
  assert(it.target == nil)
  local other = scene:spawn("thing")
  it.health, it.ammo, it.awake, it.mood, it.position, it.target, it.heat = 1.5, -2, false, "new", { 4, 5, 6 }, other, 8
  equal({ scene:get(it, "health"), scene:get(it, "ammo"), scene:get(it, "awake"), scene:get(it, "mood"),
    scene:get(it, "target"), scene:get(it, "s.heat"), scene:get(it, "position") },
    { 1.5, -2, false, "new", other, 8, 4, 5, 6 })
  assert(rawequal(it.target, scene:object(other)) and rawequal(scene:object(it), it) and scene:object(nil) == nil)
  it.target, it.health = it, 0 / 0
  assert(it.target.target == it and it.health ~= it.health)
  it.target = nil
  equal({ tostring(it), it:prefab(), it:handle() == scene:entities("thing")[1], it.target },
    { "thing#1", "thing", true })
end)

test("mistakes raise at the caller's line, and say what to write", function()
  local scene, it = object_with { name = "s", properties = TYPED }
  local _, stranger = object_with { name = "s" }
  local function fails(part, run) check.holds(raises(part, run):match("^[^:]*"), "objects_test.lua") end
  fails('thing#1 has no field "helth" (it has ammo, awake, health, mood, position, target)',
    function() print(it.helth) end)
  fails("declare a new one under properties or variables", function() it.speed = 1 end)
  fails("self.position = self.position:with { x = 1 }", function() it.position.x = 1 end)
  fails('"ammo" needs an int', function() it.ammo = 0.5 end)
  fails('"health" needs a number, but got nil', function() it.health = nil end)
  fails('"position" needs a vec3', function() it.position = { 1, 2 } end)
  fails("an object of another scene", function() it.target = stranger end)
  fails("an object of another scene", function() scene:destroy(stranger) end)
  fails("call it with a colon", function() it.destroy() end)
  fails('unknown event "nope"', function() it:send("nope") end)
  it:destroy()
  fails('a dead thing has no fields, so no "health": ask :alive() first', function() print(it.health) end)
  fails("ask :alive() first", function() it.health = 1 end)
  equal({ it:alive(), tostring(it) }, { false, "a dead thing" })
  scene:close()
  fails("the scene is closed", function() print(it.health) end)
end)

test("an object stays the same while it is held, and the dead are let go", function()
  local scene, it = object_with { name = "s", properties = TYPED, variables = { bag = {} } }
  local victim = it:spawn("thing")
  it.target = victim
  victim:destroy()
  local function churn()
    for _ = 1, 3000 do
      local made = it:spawn("thing")
      made.bag[1] = ("x"):rep(50)
      made:destroy()
      scene:update(0)
    end
    collectgarbage()
    collectgarbage()
    return collectgarbage("count")
  end
  local before = churn()
  assert(churn() - before < 100 and rawequal(it.target, victim))
end)

test("a field hides a method, and each script has its own variable of a name", function()
  local function counter(name, step)
    return { name = name, variables = { n = 0 }, tick = function(self) self.n = self.n + step end }
  end
  local scene, it = object_with(counter("a", 1), counter("b", 10), { name = "c", properties = { destroy = 5 } })
  scene:update(1)
  equal({ it["a.n"], it["b.n"], it.destroy }, { 1, 10, 5 })
  raises('write object["a.n"] or object["b.n"]', function() print(it.n) end)
  scene:destroy(it)
  assert(not it:alive())
end)

test("callbacks are given objects and vectors", function()
  local seen = {}
  local function note(...)
    for i = 1, select("#", ...) do seen[#seen + 1] = tostring((select(i, ...))) end
  end
  local scene, it = object_with { name = "s", properties = TYPED,
    events = { hit = pins("at:vec3", "by:entity", "kind:name") },
    effects = { push = { type = "vec3", combine = "sum" } },
    on = { hit = note }, on_change = { position = note }, hear = { { event = "hit", any = true, run = note } },
    effect_tick = function(self) self:affect(self, "push", self.position) end,
    update_tick = function(self) note(self:effect("push")) end }
  it:send("hit", vec3(1, 2, 3), nil, "ice")
  it.position = vec3(0, 0, 1)
  scene:update(1)
  equal(seen, { "thing#1", "(1, 2, 3)", "nil", "ice", "thing#1", "thing#1", "(1, 2, 3)", "nil", "ice",
    "thing#1", "(0, 0, 1)", "(1, 2, 3)", "(0, 0, 1)", "1" })
end)

test("objects and vectors stand wherever handles and three numbers do", function()
  local scene, it = object_with { name = "s", properties = TYPED,
    events = { go = pins("a:vec3", "b:vec3", "who:entity") },
    functions = { aim = { inputs = pins("at:vec3", "who:entity"), outputs = pins("to:vec3") },
      pick = { inputs = pins("who:entity"), outputs = pins("who:entity") } } }
  local e, heard = it:handle(), {}
  scene:on("go", function(...) heard[#heard + 1] = { ... } end)
  scene:send(it, "go", vec3(1, 2, 3), { 4, 5, 6 }, it)
  scene:send(e, "go", 1, 2, 3, vec3(4, 5, 6), e)
  scene:sender("go")(it, { 1, 2, 3 }, 4, 5, 6, it)
  scene:broadcast("s", "go", vec3(1, 2, 3), vec3(4, 5, 6), it)
  it:post("go", vec3(1, 2, 3), vec3(4, 5, 6), it)
  it:after(0, "go", vec3(1, 2, 3), vec3(4, 5, 6), it)
  scene:update(1)
  for i = 1, 6 do equal(heard[i], { e, 1, 2, 3, 4, 5, 6, e }) end
  scene:bind("aim", function(_, x, _, _, who) return vec3(x, who == e and 1 or 0, 9) end)
  scene:bind("pick", function(_, who) return who == e and it or nil end)
  local function calls()
    assert(it:call("aim", vec3(7, 0, 0), it) == vec3(7, 1, 9) and it:call("pick", it) == it)
    equal({ scene:call(e, "aim", 7, 0, 0, e) }, { 7, 1, 9 })
    equal(scene:call(e, "pick", e), e)
  end
  calls()
  scene:each("s", calls)
  local far = scene:object(scene:spawn("thing", { position = vec3(9, 9, 9), target = it }))
  local made = scene:spawner("thing", "position", "target")(vec3(5, 5, 5), far)
  local near = scene:query { prefab = "thing", shape = "ball" }
  equal({ near:count(far.position, 7), near:count({ 9, 9, 9 }, 7, far), (near:nearest(it.position, 9, it)) },
    { 2, 1, made })
  scene:set(far, "position", vec3(0, 1, 0))
  scene:prefab("preset", { properties = { position = vec3(3, 2, 1) } })
  assert(far.position.y == 1 and far.target == it and it:spawn("preset").position == vec3(3, 2, 1))
  raises("takes 7 values", it.send, it, "go", vec3(), it)
end)

test("a script shares the declarations of the files that it uses", function()
  local path = check.file([[{ "flow": 1, "nodes": {}, "events": { "hit": [{ "name": "amount", "type": "int" }] },
    "properties": { "gold": { "type": "int", "default": 5 }, "lives": { "type": "int" },
      "team": { "type": "name", "own": false } },
    "effects": { "slow": { "type": "number", "combine": "min", "default": 1 } } }]])
  local slow
  local scene, it = object_with { name = "s", use = path, properties = { lives = 3 },
    on = { hit = function(self, amount) self.gold = self.gold - amount end },
    update_tick = function(self) slow = self:effect("slow") end }
  it:send("hit", 2)
  scene:update(1)
  equal({ it.gold, it.lives, it:has("team"), slow, scene:describe().properties.lives.type }, { 3, 3, false, 1, "int" })
  check.holds(raises('script "s": ', flow.script, { name = "s", use = "missing.flow" }), "missing.flow")
  raises('script "s": unknown key "tik"', flow.script, { name = "s", tik = print })
end)

test("a plain whole number suits an int, in whichever order prefabs are defined", function()
  local function wants_int() return check.graph { name = "purse", properties = { gold = { type = "int" } } } end
  local heard = {}
  local scene, it = object_with { name = "s", properties = { gold = 6 },
    on_change = { gold = function(_, ...) heard = { ... } end } }
  it.gold = 7
  scene:update(0)
  scene:prefab("chest", { properties = { gold = 50 } })
  local chest, get, set = scene:spawn("chest"), scene:property("gold")
  scene:prefab("player", { behaviours = { wants_int() } })
  set(chest, get(chest) + 1)
  equal({ it.gold, scene:get(chest, "gold"), scene:describe().properties.gold.type }, { 7, 51, "int" })
  raises("needs an int", function() it.gold = 0.5 end)
  it.gold = 8
  scene:update(0)
  equal(heard, { 8, 7 })

  scene = flow.scene()
  scene:prefab("chest", { properties = { gold = 0.5 } })
  raises('prefab "player": behaviour "purse": property "gold" is an int here, but a number in prefab "chest"',
    scene.prefab, scene, "player", { behaviours = { wants_int() } })
  scene, it = object_with { name = "s", properties = { gold = 1 } }
  it.gold = 1.5
  raises('a number in behaviour "s" of prefab "thing" (an entity holds a value that is no int)',
    scene.prefab, scene, "player", { behaviours = { wants_int() } })
  equal(it.gold, 1.5)
  raises('behaviour "s": property "gold" is a name here, but an int in behaviour "purse"', object_with, wants_int(),
    { name = "s", properties = { gold = "much" } })
end)

test("a clash of events, functions or effects names both places", function()
  local scene = flow.scene()
  local function define(prefab, ...) scene:prefab(prefab, { behaviours = { ... } }) end
  local function script(name, def)
    def.name = name
    return flow.script(def)
  end
  local function hit(kind) return { events = { hit = pins("n:" .. kind) } } end
  raises('prefab "p": behaviour "b": event "hit" has the values (n: name) here, '
    .. 'but (n: bool) in behaviour "a" of prefab "p"',
    define, "p", script("a", hit "bool"), script("b", hit "name"))
  scene:event("hit", pins("n:number"))
  raises("(n: number) elsewhere in the scene, where the game itself declares it", define, "p", script("a", hit "int"))

  scene = flow.scene()
  define("door", check.graph { name = "hinge", events = { hit = pins("n:int") }, functions = { f = {} },
    effects = { push = { type = "number", combine = "sum" } } })
  define("hero", script("bag", { events = { loot = pins("item:lua") } }))
  local door = 'in behaviour "hinge" of prefab "door"'
  raises(door, define, "p", script("s", hit "name"))
  raises(door, define, "p", script("s", hit "lua"))
  raises(door, scene.event, scene, "hit", {})
  raises(door, define, "p", script("s", { functions = { f = { inputs = pins("n:int") } } }))
  raises(door, define, "p", script("s", { effects = { push = { type = "int", combine = "sum" } } }))
  raises('prefab "p": behaviour "g": event "loot" has the values () here, '
    .. 'but (lua) in behaviour "bag" of prefab "hero"',
    define, "p", check.graph { name = "g", events = { loot = {} } })
end)

local function scalar_work(it, count)
  for i = 1, count do
    it.health, it.ammo, it.awake, it.mood, it.target = it.health + 1, i, not it.awake, it.mood, it.target or it
    it.heat = it.heat + it.target.ammo
  end
end

test("scalar fields make no garbage", function()
  local scene, it = object_with { name = "s", properties = TYPED, variables = { heat = 0 },
    events = { hit = pins("by:entity") }, on = { hit = function(self, by) self.target = by end },
    tick = function(self)
      scalar_work(self, 1)
      self:send("hit", self)
      self:cancel(self:after(1, "hit", self))
    end }
  local function work()
    scalar_work(it, 3000)
    for _ = 1, 3000 do scene:update(0.01) end
  end
  for _ = 1, 5 do work() end
  collectgarbage("stop")
  local before = collectgarbage("count")
  work()
  local made = collectgarbage("count") - before
  collectgarbage("restart")
  assert(made < (check.compiles and 24 or 1), made)
end)

if not check.compiles then return end

test("fields, vectors and an object's methods break no trace", function()
  local scene, it = object_with { name = "s", properties = TYPED, variables = { heat = 0 },
    events = { hit = pins("at:vec3", "by:entity") },
    tick = function(self, dt)
      self.position = self.position + vec3(0, 0, 1) * dt
      self.health = self.health + self:random()
      self:send("hit", self.position, self)
    end }
  for _ = 1, 500 do scene:spawn("thing") end
  for _, body in ipairs { function() scalar_work(it, 2000) end, function() scene:update(1) end } do
    check.whole(check.traces_of(body))
  end
end)

test("an object has no items that a game could read or overwrite", function()
  local scene, e = check.scene_with(flow.script { name = "s", properties = { health = 5 } })
  local it = scene:object(e)
  for key = 0, 4 do
    check.raises("has no field", function() it[key] = 7 end)
    check.raises("has no field", function() return it[key] end)
  end
  check.equal({ it.health, it:handle(), scene:get(it, "health") }, { 5, e, 5 })
end)
