local test = ...
local flow, check = require "flow", require "check"
local equal, raises, pins = check.equal, check.raises, check.pins
local unpack, atan2, pi = table.unpack or unpack, rawget(math, "atan2") or math.atan, math.pi
local vec3, quat, axis_angle, look_at = flow.vec3, flow.quat, flow.axis_angle, flow.look_at
local X, Y, Z = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1)

local seed = 1
local function random()
  seed = seed * 16807 % 2147483647
  return seed / 2147483647 * 2 - 1
end
local function some_vector() return vec3(random(), random(), random()) end
local function some_rotation() return quat(random(), random(), random(), random()):normalize() end

local function near(got, wanted, within)
  local a, b = { got }, { wanted }
  if type(got) ~= "number" then a, b = { got:unpack() }, { wanted:unpack() } end
  for i = 1, #b do
    if math.abs(a[i] - b[i]) > within or a[i] ~= a[i] then error(("got %.17g, wanted %.17g"):format(a[i], b[i]), 2) end
  end
end

-- Arithmetic --------------------------------------------------------------------------------------

test("its own sine, cosine and arc agree with the C library's to the last digits", function()
  for i = 1, 3000 do
    local angle = random() * 10 ^ (i % 12 - 5)
    local turn = axis_angle(Z, 2 * angle)
    local drift = check.on_windows and 4e-21 * math.abs(angle) or 0 -- mingw-w64's come from the x87, with 66 bits of pi
    near(turn.z, math.sin(angle), 4e-16 * math.abs(math.sin(angle)) + drift)
    near(turn.w, math.cos(angle), 4e-16 * math.abs(math.cos(angle)) + drift)
    local x, y = random(), math.abs(angle)
    near(X:angle { x, y, 0 }, atan2(y, x), 7e-16 * atan2(y, x))
  end
  for _, angle in ipairs { 1e9, -1e15, 1e19, 1e300 } do
    local turn = axis_angle(Z, angle)
    near(turn:dot(turn), 1, 5e-16)
    if math.abs(angle) < 1e16 then near(turn.z, math.sin(angle / 2), math.abs(angle) * 2e-16) end
  end
end)

test("a rotation is Rodrigues's, a product is one after the other, and an inverse undoes", function()
  for _ = 1, 200 do
    local axis, angle, v, other = some_vector():normalize(), 7 * random(), some_vector(), some_rotation()
    local turn, cosine = axis_angle(axis * 1e200, angle), math.cos(angle)
    near(turn * v, v * cosine + axis:cross(v) * math.sin(angle) + axis * (axis:dot(v) * (1 - cosine)), 2e-15)
    near((other * turn) * v, other * (turn * v), 2e-15)
    near(turn:inverse():rotate(turn * v), v, 2e-15)
    near(quat(turn.x * 3, turn.y * 3, turn.z * 3, turn.w * 3) * v, turn * v, 2e-15)
  end
end)

test("look_at points z along any direction, and keeps x level", function()
  local function try(forward, up)
    local turn = look_at(forward, up)
    near(turn:dot(turn), 1, 1e-15)
    near(turn * Z, forward:normalize(), 2e-15)
    near((turn * X):dot(up:normalize()), 0, 1e-12)
    assert((turn * Y):dot(up:normalize()) > -1e-12)
  end
  for i = 1, 300 do
    local forward = some_vector()
    try(forward, some_vector())
    try(forward, forward * (i % 2 * 6 - 3) + some_vector() * 10 ^ -(i % 20))
  end
  for _, forward in ipairs { X, Y, Z, -X, -Y, -Z } do
    for _, up in ipairs { X, Y, Z, -X, -Y, -Z, vec3() } do try(forward, up) end
  end
end)

test("slerp and move_toward turn evenly, the shorter way", function()
  for i = 1, 200 do
    local a, axis, angle, t = some_rotation(), some_vector(), 3.1 * 10 ^ -(i % 12), 2 * random()
    local b = a * axis_angle(axis, i % 2 == 0 and angle or angle - 2 * pi)
    near(a:angle(b), angle, 2e-15)
    near(a:slerp(b, t), a * axis_angle(axis, angle * t), 3e-15)
    near(a:move_toward(b, angle / 4), a * axis_angle(axis, angle / 4), 3e-15)
    assert(a:slerp(b, 0) == a and a:slerp(b, 1) == b and a:move_toward(b, 3.2) == b and a:angle(a) == 0)
  end
end)

test("a script and a graph give the same bits, whatever they are given", function()
  local formulas = {
    { "quat", "self.a * self.b", function(e) return e.a * e.b end },
    { "vec3", "rotate(self.a, self.u)", function(e) return e.a * e.u end },
    { "quat", "inverse(self.a)", function(e) return e.a:inverse() end },
    { "quat", "normalize(self.a)", function(e) return e.a:normalize() end },
    { "number", "dot(self.a, self.b)", function(e) return e.a:dot(e.b) end },
    { "number", "angle(self.a, self.b)", function(e) return e.a:angle(e.b) end },
    { "quat", "slerp(self.a, self.b, self.t)", function(e) return e.a:slerp(e.b, e.t) end },
    { "quat", "move_toward(self.a, self.b, self.t)", function(e) return e.a:move_toward(e.b, e.t) end },
    { "quat", "axis_angle(self.u, self.t)", function(e) return axis_angle(e.u, e.t) end },
    { "quat", "look_at(self.u, self.v)", function(e) return look_at(e.u, e.v) end },
    { "quat", "look_at(self.u)", function(e) return look_at(e.u) end },
    { "number", "angle(self.u, self.v)", function(e) return e.u:angle(e.v) end },
    { "vec3", "move_toward(self.u, self.v, self.t)", function(e) return e.u:move_toward(e.v, e.t) end },
  }
  local graph = { nodes = { tick = { type = "tick", out = {} } }, properties = { a = { type = "quat" },
    b = { type = "quat" }, u = { type = "vec3" }, v = { type = "vec3" }, t = { type = "number" } } }
  for i, formula in ipairs(formulas) do
    graph.properties["r" .. i], graph.nodes.tick.out[i] = { type = formula[1] }, "n" .. i
    graph.nodes["n" .. i] = { type = "set", property = "r" .. i, value = { expr = formula[2] } }
  end
  local edges = { 0, 0, 0, 0, 0, 0, 1, 1, -1, 1e-310, 1e-170, -1e170, 1.7e308, 1e18, 1 / 0, 0 / 0 }
  local function edge() return edges[math.floor((random() + 1) / 2 * #edges) + 1] end
  local function wide() return 8 * random() end
  local function numbers(value) return type(value) == "number" and { value } or { value:unpack() } end
  for _, executor in ipairs { "default", "batched", "stepped" } do
    local scene, all = check.scene_with(check.graph(graph, executor)), {}
    for i = 1, 150 do
      local n = i % 2 == 0 and wide or edge
      all[i] = scene:object(scene:spawn("thing", { a = { n(), n(), n(), n() }, b = quat(n(), n(), n(), n()),
        u = { n(), n(), n() }, v = { n(), n(), n() }, t = n() }))
    end
    scene:update(0)
    for _, e in ipairs(all) do
      for i, formula in ipairs(formulas) do
        equal({ formula[2], numbers(e["r" .. i]) }, { formula[2], numbers(formula[3](e)) })
      end
      assert(e.r6 >= 0 and e.r6 <= pi and e.r12 >= 0 and e.r12 <= pi)
    end
  end
end)

test("a quat never changes, and says what it is given wrongly", function()
  local q = quat { 1, 2, 3, 4 }
  equal({ q.x, q.y, q.z, q.w, q[4], tostring(q), tostring(quat()) }, { 1, 2, 3, 4, 4, "(1, 2, 3, 4)", "(0, 0, 0, 1)" })
  assert(q == quat(q) and q ~= quat(1, 2, 3, 5) and q ~= vec3(1, 2, 3))
  raises("a quat cannot be changed", function() q.w = 1 end)
  raises('a quat has x, y, z and w, but no "length"', function() return q:length() end)
  raises("flow.quat needs four numbers", quat, 1, 2, 3)
  raises("* needs a quat or { x, y, z, w }, but got 2", function() return q * 2 end)
  raises("slerp needs a quat or { x, y, z, w }, but got a vec3", q.slerp, q, X, 0.5)
  raises("slerp needs a number, but got nil", q.slerp, q, q)
  raises("flow.axis_angle needs a vec3 or { x, y, z }, but got a quat", axis_angle, q, 1)
end)

-- In a scene --------------------------------------------------------------------------------------

local function turret(more)
  local def = {
    name = "turret",
    properties = { facing = { type = "quat" }, tilt = { 1, 0, 0, 0 }, place = { 0, 0, 0 },
      keys = { type = "list", of = "quat", default = { quat() } }, slots = { type = "list", of = "int" } },
    variables = { rest = quat(0, 1, 0, 0), notes = { type = "lua" } },
    events = { turn = pins("by:quat", "at:vec3", "count:int") },
    functions = { aim = { inputs = pins "from:quat", outputs = pins("to:quat", "ok:bool") } },
    effects = { order = { type = "quat", combine = "priority" } },
  }
  for key, value in pairs(more or {}) do def[key] = value end
  return def
end

test("the scene's methods give four numbers, and take those or a quat", function()
  local scene, e = check.scene_with(turret())
  local get, set = scene:property("facing")
  equal({ { get(e) }, { scene:get(e, "tilt") }, { scene:get(e, "turret.rest") }, scene:get(e, "keys") },
    { { 0, 0, 0, 1 }, { 1, 0, 0, 0 }, { 0, 1, 0, 0 }, { { 0, 0, 0, 1 } } })
  for w, given in ipairs { { 1, 2, 3, 1 }, { quat(1, 2, 3, 2) }, { { 1, 2, 3, 3 } } } do
    scene:set(e, "tilt", unpack(given))
    set(e, unpack(given))
    equal({ scene:get(e, "tilt") }, { 1, 2, 3, w })
    equal({ get(e) }, { 1, 2, 3, w })
    equal({ get(scene:spawner("thing", "facing")(unpack(given))) }, { 1, 2, 3, w })
  end
  set(e, 1, 2, 3, 0 / 0)
  equal({ get(e) }, { 1, 2, 3, 0 / 0 })
  scene:prefab("heir", { extends = "thing", properties = { facing = { 4, 3, 2, 1 }, slots = { 0, 0, 0, 0 },
    keys = { { 1, 2, 3, 4 } } } })
  local heir = scene:spawn("heir")
  equal({ { get(heir) }, scene:get(heir, "slots"), scene:get(heir, "keys") },
    { { 4, 3, 2, 1 }, { 0, 0, 0, 0 }, { { 1, 2, 3, 4 } } })
  raises("needs a quat (four numbers), but got a vec3", scene.set, scene, e, "facing", X, 1, 1, 1)
  raises("a quat, as { x, y, z, w }, but got a vec3", scene.spawn, scene, "thing", { facing = X })
  raises("a vec3, as { x, y, z }, but got a quat", scene.spawn, scene, "thing", { place = quat() })
  raises("needs a quat (four numbers), but got nil", scene.set, scene, e, "facing", 1, 2, 3)
  raises("a quat is { x, y, z, w }, but this has 3 numbers", flow.behaviour,
    { name = "odd", properties = { facing = { type = "quat", default = X } } })
end)

test("events, timers, changes, functions, effects and transactions carry one", function()
  local heard = {}
  local function hear(...) heard[#heard + 1] = { ... } end
  local scene, e = check.scene_with(turret {
    on = { turn = function(_, _, ...) hear(...) end },
    effect_tick = function(scene, self) scene:affect(self, self, "order", quat(5, 6, 7, 8), 1) end,
    update_tick = function(scene, self) hear(scene:effect(self, "order")) end,
  })
  scene:on_change("facing", function(_, ...) hear(...) end)
  scene:send(e, "turn", 1, 2, 3, 4, 5, 6, 7, 1)
  scene:send(e, "turn", quat(1, 2, 3, 4), X, 2)
  scene:after(1, e, "turn", { 1, 2, 3, 4 }, 1, 0, 0, 3)
  scene:transaction { name = "swap", steps = { { expect = "facing" }, { set = "facing" }, { add = "place" } } }(
    e, e, quat(), e, 0, 0, 0, 2, e, X)
  scene:update(1)
  equal(heard, { { 1, 2, 3, 4, 5, 6, 7, 1 }, { 1, 2, 3, 4, 1, 0, 0, 2 }, { 1, 2, 3, 4, 1, 0, 0, 3 }, { 5, 6, 7, 8, 1 },
    { 0, 0, 0, 2, 0, 0, 0, 1 } })
  equal({ scene:get(e, "place") }, { 1, 0, 0 })
  scene:bind("aim", function(_, x, y, z, w) return quat(w, z, y, x), true end)
  equal({ scene:call(e, "aim", quat(1, 2, 3, 4)) }, { 4, 3, 2, 1, true })
end)

test("a script's fields, arguments and trace have them", function()
  local got, steps = {}, {}
  local scene, e = check.scene_with(flow.script(turret {
    events = { turn = pins("by:quat", "extra:lua", "count:int") },
    on = { turn = function(self, by, extra, count)
      self.facing, got.extra, got.count = by * self.rest, extra, count
    end },
    on_change = { facing = function(_, value, previous) got.value, got.previous = value, previous end },
    effect_tick = function(self) self:affect(self, "order", self.facing, 2) end,
    update_tick = function(self) got.order = self:effect("order") end,
  }))
  local self = scene:object(e)
  scene:trace(function(step) steps[#steps + 1] = step.values end)
  self:send("turn", quat(1, 0, 0, 0), "more", 7)
  scene:trace(nil)
  scene:update(0)
  assert(self.facing == quat(0, 0, 1, 0) and got.value == self.facing and got.previous == quat())
  assert(got.order == self.facing and got.extra == "more" and got.count == 7)
  equal(steps, { { by = { 1, 0, 0, 0 }, extra = "more", count = 7 },
    { value = { 0, 0, 1, 0 }, previous = { 0, 0, 0, 1 } } })
  self.keys, self.tilt = { self.facing, { 1, 2, 3, 4 } }, { 4, 3, 2, 1 }
  assert(self.keys[1] == self.facing and self.keys[2] == quat(1, 2, 3, 4) and self.tilt == quat(4, 3, 2, 1))
  raises("but got a vec3", function() self.facing = X end)
  raises("but got a quat", function() self.place = quat() end)
end)

test("a script can use a file that declares quats and lists", function()
  local order
  local shared = check.file [=[{ "flow": 1, "properties": { "facing": { "type": "quat", "default": [1, 2, 3, 4] },
    "keys": { "type": "list", "of": "quat", "default": [[5, 6, 7, 8]] } },
    "events": { "pose": [{ "name": "keys", "type": "list", "of": "quat" }] },
    "effects": { "order": { "type": "quat", "combine": "priority", "default": [4, 3, 2, 1] } } }]=]
  local scene, e = check.scene_with(flow.script { name = "user", use = shared,
    update_tick = function(self) order = self:effect("order") end })
  scene:update(0)
  local self = scene:object(e)
  assert(self.facing == quat(1, 2, 3, 4) and self.keys[1] == quat(5, 6, 7, 8) and order == quat(4, 3, 2, 1))
end)

test("it is four columns", function()
  for _, method in ipairs { "column", "unsafe_column" } do
    local scene, e = check.scene_with(turret { tick = { rows = function(_, rows)
      local x, y, z, w = rows[method](rows, "facing")
      x[1], y[1], z[1], w[1] = 1, 2, 3, w[1] + 3
    end } })
    scene:update(0)
    equal({ scene:get(e, "facing") }, { 1, 2, 3, 4 })
  end
end)

test("saves, checksums and reloads keep all four numbers, and so does the longest timer", function()
  local many, words, heard = {}, {}, {}
  for i = 1, 32 do many[i] = { name = "q" .. i, type = "quat" } end
  for i = 1, 128 do words[i] = i end
  local function version(seconds)
    return check.graph { name = "holder", variables = { pose = { type = "quat" } }, events = { many = many },
      nodes = { born = { type = "on", event = "spawned", out = "swing" }, swing = { type = "tween", seconds = seconds,
        ["end"] = quat(0, 0, 1, 0), step = "put" }, put = { type = "set_variable", variable = "pose",
        value = { from = "swing.value" } } } }
  end
  local old = version(2)
  local scene, e = check.scene_with(turret(), old)
  local other = check.scene_with(turret(), old)
  scene:object(e).notes = { aim = quat(1, 2, 3, 4) }
  scene:every(0.75, e, "many", unpack(words))
  scene:update(0.5)
  local before = scene:checksum()
  scene:set(e, "tilt", 1, 0, 0, 9)
  assert(scene:checksum() ~= before)
  equal(other:restore(scene:save()), {})
  equal({ other:checksum(), other:get(e, "tilt") }, { scene:checksum(), 1, 0, 0, 9 })
  assert(other:object(e).notes.aim == quat(1, 2, 3, 4))
  equal(other:reload(old, version(3)), {})
  other:on("many", function(_, ...) heard[#heard + 1] = { ... } end)
  other:update(1)
  equal(heard, { words, words })
  near(quat(other:get(e, "holder.pose")), axis_angle(Z, 0.75 * pi), 1e-15)
end)
