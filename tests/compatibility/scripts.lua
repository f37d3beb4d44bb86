-- Run in this folder: a game that uses what the Lua API has beyond program.lua, on both VMs.
local flow = require "flow"

local function same(got, wanted)
  if got ~= wanted then error(("got %s, wanted %s"):format(tostring(got), tostring(wanted)), 2) end
end

local function near(got, wanted)
  local close = math.abs(got - wanted) < 1e-9
  if not close then error(("got %s, wanted %s"):format(got, wanted), 2) end
end

-- Vectors and rotations.
local x, y, z = flow.vec3(1, 0, 0), flow.vec3 { 0, 1, 0 }, flow.vec3():with { z = 1 }
same((x * 3 + y * 8 / 2):length(), 5)
same(x:distance(-x - { 1, 0, 0 }), 3)
same((x * 9):normalize(), x)
same(x:cross(y):dot(z), 1)
same(select(3, z:unpack()), z.z)
same(x:move_toward(x * 5, 2), x * 3)
near(x:angle(y), math.pi / 2)
local quarter, none = flow.axis_angle(z, math.pi / 2), flow.quat()
near((quarter * x):distance(y), 0)
near(quarter:inverse():rotate(y):distance(x), 0)
near((quarter * quarter):angle(none), math.pi)
near(none:slerp(quarter, 0.5):angle(none:move_toward(quarter, math.pi / 4)), 0)
near(flow.quat(0, 0, 1, 1):normalize():dot(quarter), 1)
near((flow.look_at(x, y) * z):distance(x), 0)
same(select(4, none:unpack()), none.w)

-- Scripts and objects.
local story = {}
local function tell(...) story[#story + 1] = table.concat({ ... }, " ") end

local function herald(greeting)
  return flow.script {
    name = "herald",
    use = "camp/rules.flow",
    properties = {
      position = { 0, 0, 0 }, facing = { 0, 0, 0, 1 }, mood = 0, age = 0,
      route = { type = "list", of = "int", default = { 4, 5 } }, title = { type = "text", default = "Sir" },
    },
    variables = { bag = {}, pet = { type = "lua" } },
    events = { hail = { { name = "from", type = "vec3" } }, horn = { { name = "notes", type = "int" } } },
    functions = { twice = { inputs = { { name = "n", type = "int" } }, outputs = { { name = "n", type = "int" } } } },
    effects = { cheer = { type = "number", combine = "sum" } },
    on = { hail = function(self, from) tell(greeting, self.title, ("%g"):format(from:length())) end },
    on_change = { title = function(_, value, previous) tell(previous, "to", value) end },
    hear = { { event = "horn", entity = "king", run = function(self, source) self.bag.king = source end } },
    tick = { each = function(self, dt) self.age = self.age + dt end, start_on = false },
    effect_tick = function(self) self:affect(self:find("king"), "cheer", 2) end,
    update_tick = function(self) self.mood = self:effect("cheer") end,
  }
end

local WEAR = [[{ "flow": 1, "name": "wear", "properties": { "rust": { "type": "int" } }, "nodes": {
  "tick": { "type": "tick", "out": "add" },
  "add": { "type": "set", "property": "rust", "value": { "expr": "self.rust + 1" } } } }]]

local scene, first = flow.scene(), herald("hello")
scene:prefab("herald", { behaviours = { first, assert(flow.compile(WEAR, { executor = "default" })) } })
scene:bind("twice", function(_, n) return 2 * n end)
scene:on_log(function(_, text) tell(text) end)
local king = scene:object(scene:spawn("herald", { position = x, facing = quarter }))
local page = king:spawn("herald", { title = "Page" })
king:set_name("king")
same(king:scene(), scene)
same(scene:object(king:handle()), page:find("king"))
same(page:prefab() .. page:spawn_number(), "herald2")
same(table.remove(page:copy("route")), 5)
same(king.facing, quarter)
same(king.route[2], 5)
same(scene:describe().properties.route.of, "int")
same(king:call("twice", 4), 8)
assert(king:has("position") and king:random() < 1)
page:enable("wear", false)
same(page:enabled("wear"), false)
page:set_ticking("herald", true)
page:set_time_scale(0.5)
scene:set_time_scale(king, 1)
same(page:time_scale() + scene:time_scale(king), 1.5)
king:log("dawn")
king.title = "King"
king:send("hail", x * 2)
scene:sender("hail")(page, 0, 3, 4)
king:post("horn", 1)
scene:update(1)
same(page.bag.king, king)
same(page.age + king.mood, 4.5)

-- Timers and tasks.
king:start(function(self, word)
  self:wait(1)
  tell(word, self:wait_for("horn"))
end, "notes")
scene:start(page, function()
  scene:wait(0.5)
  scene:wait_for(king, "destroyed")
  tell("mourning")
end)
king:cancel(king:start(function(self)
  self:wait(1)
  tell("never")
end))
local again = king:every(1, function(_, word) tell(word) end, "tock")
scene:cancel(king:after(1, "horn", 2))
scene:after(2, king, "horn", 3)
scene:update(1)
king:cancel(again)
scene:update(1)
king:destroy()
same(king:alive(), false)

-- Columns, the scene as C, the time profile and the editor.
scene:each_rows("herald", function(rows) rows:unsafe_column("mood")[1] = 7 end)
same(page.mood, 7)
page:enable("wear")
assert(scene:emit_c("court"):find("court", 1, true))
assert(scene:build_native {} and scene:check_native())
same(scene:executor("herald", "wear"), "native")
scene:time_profile(true)
scene:update(1)
scene:time_profile(false)
local part = scene:read_time_profile()[1]
same(part.kind .. part.behaviour .. part.name .. part.subject .. part.calls .. part.members, "update10")
assert(part.seconds > 0 and scene:chrome_trace():find("traceEvents", 1, true))
local attached, problem = require "flow_attach"(scene, "no address", "Court")
assert(not attached and type(problem) == "string")
same(scene:poll_editor(), false)
scene:detach()

-- Saving and reloading.
page.pet = print
scene:save(function(_, lost) tell(#lost, "lost") end)
same(#assert(scene:restore(scene:save())), 1)
same(#assert(scene:reload(first, herald("welcome"))), 0)
page:send("hail", x)
assert(scene:watch(assert(flow.load("scenario/bell.lua"))):poll() == false)

same(table.concat(story, "; "),
  "dawn; Sir to King; hello King 2; hello Page 5; tock; notes 3; mourning; 1 lost; welcome Page 1")
scene:close()
