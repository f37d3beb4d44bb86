local test = ...
local flow, check = require "flow", require "check"
local equal, raises = check.equal, check.raises

local function list(of, default) return { type = "list", of = of, default = default } end

local function bag(more)
  local def = {
    name = "bag",
    properties = { label = { type = "text", default = "new" }, counts = list("int", { 1, 2 }), sizes = list "number",
      flags = list "bool", path = list "vec3", foes = list "entity", tags = list("name", { "red" }) },
    events = { give = { { name = "counts", type = "list", of = "int" }, { name = "note", type = "text" } } },
    functions = { reverse = { inputs = { { name = "path", type = "list", of = "vec3" } },
      outputs = { { name = "path", type = "list", of = "vec3" }, { name = "note", type = "text" } } } },
  }
  for key, value in pairs(more or {}) do def[key] = value end
  return def
end

test("lists are tables and text is a string, and each is a copy", function()
  local scene, e = check.scene_with(bag())
  equal({ scene:get(e, "label"), scene:get(e, "counts"), scene:get(e, "path"), scene:get(e, "tags") },
    { "new", { 1, 2 }, {}, { "red" } })
  local values = { label = "a\0é", counts = { -1, 2 ^ 31 - 1 }, sizes = { 0.5, 1 / 0 }, flags = { false, true },
    path = { { 1, 2, 3 }, { 4, 5, 6 } }, foes = { e, false, e }, tags = { "", "blue" } }
  for name, value in pairs(values) do
    scene:set(e, name, value)
    equal(scene:get(e, name), value)
    equal(scene:get(scene:spawn("thing", { [name] = value }), name), value)
    equal(scene:get(scene:spawner("thing", name)(value), name), value)
    local get, set = scene:property(name)
    set(e, name == "label" and "" or {})
    equal(#get(e), 0)
  end
  local given = { 7 }
  scene:set(e, "counts", given)
  given[1], scene:get(e, "counts")[1] = 8, 9
  equal(scene:get(e, "counts"), { 7 })
  equal(scene:describe().properties.path, { type = "list", of = "vec3", variable = false })
end)

test("a wrong list is refused, and names its item", function()
  local scene, e = check.scene_with(bag())
  raises('"counts" needs an int (a whole number of 32 bits) as item 2, but got 0.5', scene.set, scene, e, "counts",
    { 1, 0.5 })
  raises("a vec3, as { x, y, z } as item 1", scene.set, scene, e, "path", { 1, 2, 3 })
  raises("with keys from 1 up and no gaps", scene.set, scene, e, "counts", { 1, x = 2 })
  raises("with keys from 1 up and no gaps", scene.set, scene, e, "foes", { e, nil, e })
  raises("needs a list of int (a table), but got 5", scene.set, scene, e, "counts", 5)
  raises("needs a list of entity (a table), but got an object", scene.set, scene, e, "foes", scene:object(e))
  raises("needs text (a string), but got 5", scene.set, scene, e, "label", 5)
  raises("a text has at most 1000000 bytes", scene.set, scene, e, "label", ("x"):rep(1000001))
  raises("has no column", scene.each_rows, scene, "bag", function(rows) rows:column "counts" end)
  raises('"of" must be one of', flow.behaviour, { name = "b", properties = { x = list "text" } })
  raises('only a list has "of"', flow.behaviour, { name = "b", properties = { x = { type = "int", of = "int" } } })
  equal(scene:get(e, "counts"), { 1, 2 })
end)

test("a prefab gives plain tables and strings to what is declared as a list or text", function()
  local scene, e = check.scene_with(bag())
  local values = { label = "boss", counts = { 4, 5, 6 }, sizes = { 1, 2 }, path = { { 1, 2, 3 } }, tags = {},
    flags = { true } }
  scene:prefab("boss", { extends = "thing", properties = values })
  scene:prefab("heir", { extends = "boss" })
  for name, value in pairs(values) do equal(scene:get(scene:spawn("heir"), name), value) end
  equal(scene:get(e, "label"), "new")
  raises('"counts" is a list of number here, but a list of int', scene.prefab, scene, "odd",
    { extends = "thing", properties = { counts = { 0.5 } } })
  raises("is not declared as a list, and a vec3 is three numbers", scene.prefab, scene, "odd",
    { properties = { spot = { 1, 2 } } })
end)

test("events, timers, changes and functions carry them", function()
  local heard = {}
  local scene, e = check.scene_with(bag { on = { give = function(_, _, counts, note) heard[note] = counts end } })
  scene:on_change("label", function(_, value, previous) heard[value] = previous end)
  scene:send(e, "give", { 1 }, "sent")
  scene:broadcast("bag", "give", { 2 }, "broadcast")
  scene:post(e, "give", { 3 }, "posted")
  scene:after(100, e, "give", { 4 }, "timed")
  scene:set(e, "label", "new")
  scene:set(e, "label", "old")
  for i = 1, 600 do
    scene:set(e, "counts", { i })
    scene:update(0.25)
  end
  equal(heard, { sent = { 1 }, broadcast = { 2 }, posted = { 3 }, timed = { 4 }, old = "new" })
  scene:bind("reverse", function(_, path) return { path[2], path[1] }, "done" end)
  equal({ scene:call(e, "reverse", { { 1, 1, 1 }, { 2, 2, 2 } }) }, { { { 2, 2, 2 }, { 1, 1, 1 } }, "done" })
end)

test("as fields and arguments, their items are objects and vectors", function()
  local got
  local scene, e = check.scene_with(flow.script(bag {
    events = { meet = { { name = "foes", type = "list", of = "entity" } } },
    on = { meet = function(_, foes) got = foes end },
  }))
  local self = scene:object(e)
  self.path, self.foes, self.label = { flow.vec3(1, 2, 3), { 4, 5, 6 } }, { self, false }, "named"
  assert(self.path[2] == flow.vec3(4, 5, 6) and self.foes[1] == self and self.foes[2] == false)
  equal({ self.label, self.counts, self.tags }, { "named", { 1, 2 }, { "red" } })
  self:send("meet", { self })
  assert(#got == 1 and got[1] == self)
end)

local LOST = 'the list "counts" was changed but not assigned again'

local function script_with(poke)
  local scene, e = check.scene_with(flow.script(bag { events = { poke = {}, give = bag().events.give },
    variables = { kept = {} }, on = { poke = poke } }))
  return scene, scene:object(e)
end

test("a script that changes a field's list in place is told what to write", function()
  for _, change in ipairs {
    function(self) self.counts[1] = 5 end,
    function(self) self.counts[3] = 5 end,
    function(self) self.counts[9] = 5 end,
    function(self) table.insert(self.counts, 1, 5) end,
    function(self) table.remove(self.counts) end,
    function(self) table.sort(self.counts, function(a, b) return a > b end) end,
    function(self)
      self.counts[1] = #self.sizes
      for _ = 1, 100 do assert(self.counts[1] == 1) end
    end,
    function(self)
      local counts = self.counts
      for _ = 1, 100 do assert(self.counts[1] == 1 and self.tags[1]) end
      collectgarbage()
      counts[#counts + 1] = 5
    end,
    function(self)
      local counts = { 1, 2 }
      self.counts = counts
      counts[3] = 5
    end,
    function(self)
      local counts = self.counts
      self.counts = counts
      self:after(0, function() table.insert(counts, 5) end)
    end,
    function(self)
      local counts = self.counts
      self:start(function() self:wait(0) counts[1] = 5 end)
    end,
    function(self) self:start(function() self.counts[1] = 5 self:wait(9) end) end,
    function(self) self:start(function() self:wait(0) self.counts[1] = 5 end) end,
    function(self) self:after(0, function() self.counts[1] = 5 end) end,
  } do
    local scene, self = script_with(change)
    self:post("poke")
    local problem = raises('script "bag": thing#1: ' .. LOST, function() for _ = 1, 2 do scene:update(1) end end)
    check.holds(problem, "`self.counts = list`")
    scene:update(1)
    equal(self.counts, { 1, 2 })
  end
end)

test("a copy that a task or a periodic timer keeps is watched however long it is kept", function()
  for _, begin in ipairs {
    function(self)
      self:start(function()
        local counts = self.counts
        for _ = 1, 50 do self:wait(self.counts[1]) end
        counts[#counts + 1] = 5
      end)
    end,
    function(self)
      local counts = self.counts
      self:every(1, function() counts[1] = self:scene():time() < 50 and self.counts[1] or 5 end)
    end,
  } do
    for _, in_script in ipairs { true, false } do
      local scene, self = script_with(begin)
      if in_script then self:send("poke") else begin(self) end
      for i = 1, 49 do
        scene:update(1)
        if i == 25 then collectgarbage() end
      end
      raises(LOST, scene.update, scene, 1)
    end
  end
end)

test("a job answers only for what it has changed, and not for the game's own tables", function()
  local scene, self = script_with(function() end)
  local counts, own = self.counts, {}
  self:start(function()
    while true do
      own[#own + 1] = 1
      if #own % 2 == 1 then self.sizes = own end
      self:wait_for("poke")
    end
  end)
  scene:update(0)
  counts[1] = 5
  for _ = 1, 4 do self:send("poke") end
  self.counts = counts
  scene:update(0)
  equal({ self.counts, #self.sizes }, { { 5, 2 }, 5 })
end)

test("outside scripts that is raised by the next update, save or read", function()
  local scene, self = script_with(function() end)
  for _, deadline in ipairs { function() scene:update(1) end, function() scene:save() end,
    function() return self.counts[1] end } do
    self.counts[1] = 5
    raises(LOST, deadline)
    deadline()
  end
  scene:on("poke", function() table.insert(self.counts, 5) end)
  self:post("poke")
  raises(LOST, scene.update, scene, 1)
end)

test("a list that is only read, is handed back, or is taken to keep raises nothing", function()
  local fails = false
  local scene, self = script_with(function(self)
    local counts, sent, kept, own = self.counts, self.counts, self.counts, self:copy("counts")
    counts[#counts + 1], sent[1], kept[1], own[1] = #self.counts + 1, 0, 0, 0
    assert(not fails, "interrupted")
    self:start(function() assert(self.sizes[1] ~= self.sizes[1]) end)
    self:send("give", sent, "")
    self.counts, self.kept = counts, kept
  end)
  self.sizes = { 0 / 0 }
  local tags = self.tags
  tags[1] = "blue"
  self:send("poke")
  scene:set(self, "tags", tags)
  fails = true
  raises("interrupted", self.send, self, "poke")
  fails = false
  self:send("poke")
  scene:update(1)
  equal({ self.counts, self.tags }, { { 1, 2, 3, 4 }, { "blue" } })
  raises('copy needs a list, but "label" is of type text', self.copy, self, "label")
end)

test("reading lists without ever updating keeps few of them", function()
  local _, self = script_with(function() end)
  local read, left = setmetatable({}, { __mode = "k" }), 0
  for _ = 1, 1000 do read[self.counts] = true end
  collectgarbage()
  for _ in pairs(read) do left = left + 1 end
  assert(left < 100, left)
end)

test("a save has them, with the timers that carry them", function()
  local heard = {}
  local def = bag { on = { give = function(_, _, counts, note) heard[note] = counts end } }
  local scene, e = check.scene_with(def)
  scene:set(e, "tags", { "only here" })
  scene:set(e, "foes", { e })
  scene:after(1, e, "give", { 1 }, "kept")
  local timer = scene:after(1, e, "give", { 2 }, "cancelled")
  scene:post(e, "give", { 3 }, "posted")
  local save, other = scene:save(), check.scene_with(def)
  other:set(e, "label", "taken before")
  equal(other:restore(save), {})
  equal({ other:checksum(), other:get(e, "tags"), other:get(e, "label") }, { scene:checksum(), { "only here" }, "new" })
  assert(other:save() == save)
  other:cancel(timer)
  other:update(2)
  equal(heard, { kept = { 1 }, posted = { 3 } })
  other:set(e, "counts", { 2, 1 })
  assert(other:checksum() ~= scene:checksum())
end)

test("a list keeps its names, however many come and go", function()
  local scene, e = check.scene_with(bag())
  local tags = {}
  for i = 1, 5000 do tags[i] = "tag" .. i end
  scene:set(e, "tags", tags)
  for i = 1, 20000 do scene:find("passer" .. i) end
  equal(scene:get(e, "tags"), tags)
end)
