-- What linking costs in the `level` scenario: all its behaviours at first, and a listener in mid-game.
package.path = "scripts/level/?.lua;scripts/?.lua;" .. package.path
local flow, plan, text_of = require "flow", require "plan", require "graph"
local RUNS, INSTANCES, DT = 9, 10000, 1 / 60

local graphs = {}
for i, behaviour in ipairs(plan.behaviours()) do
  graphs[i] = assert(flow.compile(text_of(behaviour, plan.events), { path = behaviour.name .. ".flow" }))
end

---@param work fun()
---@return number milliseconds
local function timed(work)
  local start = os.clock()
  work()
  return 1e3 * (os.clock() - start)
end

local function ignore() end

---@return number[] milliseconds
local function measure()
  local scene = flow.scene()
  local function update() scene:update(DT) end
  local defining = timed(function()
    for _, graph in ipairs(graphs) do scene:prefab(graph:name(), { behaviours = { graph } }) end
    update()
  end)
  for i = 1, INSTANCES do scene:spawn(graphs[i % #graphs + 1]:name()) end
  update()
  local listening = timed(function() scene:on(plan.events[1], ignore) update() end)
  -- Code that reports the changes is linked a little in each update.
  local watching = timed(function() scene:on_change("heat", ignore) update() end)
  for _ = 1, #graphs do watching = math.max(watching, timed(update)) end
  scene:close()
  return { defining, listening, watching }
end

local runs = {}
for run = 1, RUNS do runs[run] = measure() end
for i, label in ipairs {
  ("define and link the %d behaviours of level"):format(#graphs),
  "  add a listener for an event, and update",
  "  add one for a property: the slowest update from then on",
} do
  table.sort(runs, function(a, b) return a[i] < b[i] end)
  print(("%-64s %12.2f ms"):format(label, runs[math.ceil(RUNS / 2)][i]))
end
