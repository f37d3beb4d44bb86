-- State machines under edits, and what they cost when idle. tests/graphs has their rules.
local test = ...
local flow, check = require "flow", require "check"
local equal, all = check.equal, check.all

---A graph with one machine, in which each state's `enter` and `exit` log its name.
local function machine(node, id)
  local nodes = { count = { type = "set", property = "ticks", value = { expr = "self.ticks + 1" } } }
  local function link(states)
    for name, state in pairs(states or {}) do
      state.enter, state.exit = "+" .. name, "-" .. name
      nodes["+" .. name] = { type = "log", message = "+" .. name }
      nodes["-" .. name] = { type = "log", message = "-" .. name }
      link(state.states)
    end
  end
  if node then
    link(node.states)
    node.type, node.property = "state_machine", "mode"
    nodes[id or "m"] = node
  end
  return assert(flow.compile { flow = 1, name = "g", nodes = nodes, events = { go = {} },
    properties = { mode = { type = "name" }, ticks = { type = "int" } } })
end

local function usual()
  return { initial = "a", states = {
    a = { transitions = { { on = "go", to = "b" } } },
    b = { transitions = { { after = 3, to = "a" } } },
  } }
end

---Runs `body` after each way of editing a scene in which one entity is in `a`, and one has been in `b` for 1 s.
local function edit(new, body, old)
  for _, way in ipairs { "reload", "restore" } do
    local graph, said = old or machine(usual()), {}
    local function open(behaviour)
      local scene = flow.scene()
      scene:prefab("p", { behaviours = { behaviour } })
      scene:on_log(function(_, text) said[#said + 1] = text end)
      return scene
    end
    local scene = open(graph)
    local first, second = scene:spawn("p"), scene:spawn("p")
    scene:send(second, "go")
    scene:update(1)
    said = {}
    local dropped
    if way == "reload" then
      dropped = assert(scene:reload(graph, new))
    else
      local save = scene:save()
      scene = open(new)
      dropped = assert(scene:restore(save))
    end
    equal(said, {})
    body(function(seconds)
      said = {}
      scene:update(seconds)
      return scene:get(first, "mode") .. " " .. scene:get(second, "mode") .. ": " .. table.concat(said, " ")
    end, dropped, function() return all(scene:get(first, "ticks"), scene:get(second, "ticks")) end)
  end
end

test("an instance stays in its state, with its time, when others are added", function()
  local new = usual()
  new.initial, new.states.aa, new.states.b.transitions[1].after = "aa", {}, 50
  table.insert(new.states.b.transitions, 1, { after = 60, to = "aa" })
  edit(machine(new), function(update, dropped)
    equal(dropped, {})
    equal(update(1.5), "a b: ")
    equal(update(0.5), "a a: -b +a")
  end)
end)

test("a state and a machine follow `was`", function()
  local new = { was = "m", initial = "x", states = {
    x = { was = "a" }, y = { was = "b", transitions = { { after = 3, to = "x" } } },
  } }
  edit(machine(new, "brain"), function(update, dropped)
    equal(dropped, {})
    equal(update(1.5), "x y: ")
    equal(update(0.5), "x x: -y +x")
  end)
end)

test("an instance whose state is gone enters the initial one", function()
  edit(machine { initial = "c", states = { a = {}, c = {} } }, function(update, dropped)
    equal(dropped, { 'g: state "m.after[b>a]"', 'g: state "m.in[b]"', 'g: timer "m.after[b>a]"' })
    equal(update(0), "a c: +c")
  end)
end)

test("a state that gains a parent, children, a tick or a timed transition has them at once", function()
  local new = usual()
  new.states.a.transitions[2] = { after = 1, to = "b" }
  new.states.b.tick, new.states.b.initial, new.states.b.states = "count", "inner", { inner = {} }
  new.initial, new.states.outer, new.states.a = "outer", { initial = "a", states = { a = new.states.a } }, nil
  edit(machine(new), function(update, dropped, ticks)
    equal(dropped, {})
    equal(update(0), "a inner: +outer +inner")
    equal(ticks(), all(0, 1))
    equal(update(1), "inner inner: -a -outer +b +inner")
  end)
end)

test("a state that is moved out of its parent leaves that", function()
  local old = machine { initial = "p", states = { p = { initial = "a", states = usual().states } } }
  local new = usual()
  new.initial, new.states.p, new.states.a = "p", { initial = "a", states = { a = new.states.a } }, nil
  edit(machine(new), function(update) equal(update(0), "a b: -p") end, old)
end)

test("a machine that is new to running instances starts", function()
  edit(machine(usual()), function(update, dropped)
    equal(dropped, {})
    equal(update(0), "a a: +a +a")
    equal(update(0), "a a: ")
  end, machine())
end)

test("a timed transition follows the time scale, and a save keeps the state and the time left", function()
  local graph = machine(usual())
  local function open()
    local scene = flow.scene()
    scene:on_log(nil)
    scene:prefab("p", { behaviours = { graph } })
    return scene
  end
  local scene = open()
  local e = scene:spawn("p")
  scene:send(e, "go")
  scene:set_time_scale(e, 0.5)
  scene:update(2)
  local save = scene:save()
  scene = open()
  equal(assert(scene:restore(save)), {})
  scene:update(3.5)
  equal(scene:get(e, "mode"), "b")
  scene:update(0.5)
  equal(scene:get(e, "mode"), "a")
end)

test("a machine keeps the lists and text of an event for its states to read", function()
  local scene = flow.scene()
  scene:prefab("p", { behaviours = { assert(flow.compile { flow = 1, name = "g",
    events = { go = { { name = "who", type = "text" }, { name = "path", type = "list", of = "int" } } },
    properties = { said = { type = "text" } },
    nodes = {
      m = { type = "state_machine", initial = "a", states = {
        a = { transitions = { { on = "go", to = "b" } } }, b = { transitions = { { after = 1, out = "say" } } } } },
      say = { type = "set", property = "said", value = { expr = "format('{} {} {}', m.state, m.who, m.path[2])" } },
    } }) } })
  local e = scene:spawn("p")
  scene:send(e, "go", "the guard", { 4, 5 })
  for _ = 1, 4 do scene:update(0.25) end
  equal(scene:get(e, "said"), "b the guard 5")
end)

test("only the instances in a state that ticks are visited, and a trace names the states", function()
  local node = usual()
  node.states.b.tick = "count"
  local scene = flow.scene()
  scene:on_log(nil)
  scene:prefab("p", { behaviours = { machine(node) } })
  local e, steps = scene:spawn("p"), {}
  for _ = 1, 50 do scene:spawn("p") end
  scene:send(e, "go")
  scene:time_profile(true)
  for _ = 1, 5 do scene:update(1) end
  scene:time_profile(false)
  local visits = 0
  for _, part in ipairs(scene:read_time_profile()) do visits = visits + (part.kind == "tick" and part.calls or 0) end
  equal(visits, 2)
  scene:trace(function(step)
    if step.node == "m" then steps[#steps + 1] = step.event .. " " .. step.subject end
  end)
  scene:send(e, "go")
  scene:update(1)
  equal(steps, { "exit a", "enter b", "tick b" })
end)
