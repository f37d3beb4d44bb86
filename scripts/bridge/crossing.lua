-- What it costs to cross between Lua and a graph, and how much a graph must do to be worth it.
-- `make bench-bridge` runs this on each VM.
local flow = require "flow"
local measure = dofile "scripts/bridge/measure.lua"

local ENTITIES, pass_of = measure.ENTITIES, measure.pass_of
local SIZES = { 1, 2, 4, 8, 16, 32, 64, 128 }
local EXECUTORS = { "default", "batched" }
local PROPERTIES = { "a", "b", "c", "d" }

local calls = 0
local function report() calls = calls + 1 end

---Step i of the logic is one `set` node: this property = min(that one * factor + amount, 100).
---@param i integer
---@return string this, string that, number factor
local function step(i)
  return PROPERTIES[i % #PROPERTIES + 1], PROPERTIES[(i + 2) % #PROPERTIES + 1], 0.25 + i % 32 / 64
end

---@param size integer `set` nodes
---@param callbacks integer calls of a Lua function, after those
---@param executor flow.Executor
local function graph_of(size, callbacks, executor)
  local nodes, properties = { poke = { type = "on", event = "poke" } }, {}
  local last = nodes.poke
  for i = 1, size + callbacks do
    local this, that, factor = step(i)
    last.out = "step" .. i
    last = i > size and { type = "call", name = "report" } or { type = "set", property = this,
      value = { expr = ("min(self.%s * %.17g + poke.amount, 100)"):format(that, factor) } }
    nodes["step" .. i] = last
  end
  for _, name in ipairs(PROPERTIES) do properties[name] = { type = "number" } end
  return assert(flow.compile({
    flow = 1, properties = properties, nodes = nodes, functions = { report = { query = false } },
    events = { poke = { { name = "amount", type = "number" } } },
  }, { executor = executor }))
end

---The same logic as the body of a Lua function.
---@param size integer
---@param callbacks integer
---@param statement string with $this, $that and $factor
local function lua_of(size, callbacks, statement)
  local lines = { "local report, min = ..., math.min return function(scene, self, amount) local value" }
  for i = 1, size do
    local this, that, factor = step(i)
    lines[#lines + 1] = statement:gsub("%$(%a+)", { this = this, that = that, factor = ("%.17g"):format(factor) })
  end
  lines[#lines + 1] = ("report(self) "):rep(callbacks) .. "end"
  return assert(load(table.concat(lines, "\n")))(report)
end

---@param behaviour flow.Graph
---@return flow.Scene, flow.Entity[]
local function scene_of(behaviour)
  local scene, all = flow.scene(), {}
  scene:bind("report", report)
  scene:prefab("thing", { behaviours = { behaviour } })
  for i = 1, ENTITIES do all[i] = scene:spawn("thing") end
  return scene, all
end

local function time_send(size, callbacks, executor)
  return measure.time(pass_of('scene:send(all[i], "poke", i * 0.01)', scene_of(graph_of(size, callbacks, executor))))
end

local function time_post(size, callbacks, executor)
  local scene, all = scene_of(graph_of(size, callbacks, executor))
  local post = pass_of('scene:post(all[i], "poke", i * 0.01)', scene, all)
  return measure.time(function()
    post()
    scene:update(1 / 60)
  end)
end

-- Lua's side is a direct call of its handler: it has nothing to cross but its own property access.
local function time_lua_on_scene(size, callbacks)
  local scene, all = scene_of(graph_of(0, 0, "default"))
  local handler = lua_of(size, callbacks,
    'scene:set(self, "$this", min(scene:get(self, "$that") * $factor + amount, 100))')
  return measure.time(pass_of("handler(scene, all[i], i * 0.01)", scene, all, handler))
end

local function time_lua_on_tables(size, callbacks)
  local all = {}
  for i = 1, ENTITIES do all[i] = { a = 0.0, b = 0.0, c = 0.0, d = 0.0 } end
  local compiled = jit and jit.status()
  local handler = lua_of(size, callbacks, compiled and "self.$this = min(self.$that * $factor + amount, 100)"
    or "value = self.$that * $factor + amount; if value > 100 then value = 100.0 end; self.$this = value")
  return measure.time(pass_of("handler(nil, all[i], i * 0.01)", nil, all, handler))
end

---@param time fun(size: integer, callbacks: integer, executor?: string): number
---@return number[] nanoseconds for each of SIZES
local function sweep(time, callbacks, executor)
  local times = {}
  for i, size in ipairs(SIZES) do times[i] = time(size, callbacks, executor) end
  return times
end

---The least size from which the graph stays ahead.
local function break_even(graph, lua)
  local from = #SIZES + 1
  while from > 1 and graph[from - 1] <= lua[from - 1] do from = from - 1 end
  return SIZES[from] and tostring(SIZES[from]) or ("over " .. SIZES[#SIZES])
end

local function row(label, cell)
  print(("  %-58s %9s %9s"):format(label, cell(EXECUTORS[1]), cell(EXECUTORS[2])))
end

local function nanoseconds(label, time)
  row(label, function(executor) return ("%.1f"):format(time(executor)) end)
end

print(jit and jit.version .. (jit.status() and "" or ", JIT off") or _VERSION)
row("One crossing, in nanoseconds", function(executor) return executor end)
nanoseconds("  Lua to a graph of one node, by send", function(executor) return time_send(1, 0, executor) end)
nanoseconds("  the same by post, with its share of the update", function(executor) return time_post(1, 0, executor) end)
nanoseconds("  a graph to a Lua function and back", function(executor)
  return (time_send(1, 16, executor) - time_send(1, 0, executor)) / 16
end)
assert(calls > 0, "the graphs never called back")

print("  Set nodes from which a graph that Lua sends to is faster")
for callbacks = 0, 1 do
  local name, graphs = callbacks == 0 and "with no call back" or "with one call back", {}
  for _, executor in ipairs(EXECUTORS) do graphs[executor] = sweep(time_send, callbacks, executor) end
  local on_scene, on_tables = sweep(time_lua_on_scene, callbacks), sweep(time_lua_on_tables, callbacks)
  row("  " .. name .. ", than Lua on the scene", function(executor) return break_even(graphs[executor], on_scene) end)
  row("  " .. name .. ", than Lua on its own tables", function(executor)
    return break_even(graphs[executor], on_tables)
  end)
end
