-- The figures of docs/armies.md. `make bench-armies` runs it on LuaJIT, for its clock:
--
--   luajit bench/armies.lua FLOWBENCH [scaling] [plan] [march] [threads] [capacity]
--
-- Each ratio is the median over rounds in which the scenes take turns, with the quartiles after it.
local ffi = require "ffi"
local flow = require "flow"

ffi.cdef [[
int clock_gettime(int clock, long *time);
int fork(void), pipe(int *ends), close(int file), waitpid(int child, int *status, int options);
long read(int file, void *bytes, size_t size), write(int file, const void *bytes, size_t size);
void _exit(int status);
]]
local MONOTONIC, DT = 1, 1 / 10
local UPDATES = 3 -- in one turn of a race
local EXECUTORS = { "default", "batched", "native" }
local CONTENDERS = {
  "flow", "flow-native", "lua54", "lua54-tuned", "luajit", "luajit-tuned", "luajit-nojit", "luajit-nojit-tuned",
}
local flowbench = assert(arg[1], "usage: luajit bench/armies.lua FLOWBENCH [PART...]")

---@return number seconds
local function now()
  local time = ffi.new("long[2]")
  ffi.C.clock_gettime(MONOTONIC, time)
  return assert(tonumber(time[0])) + assert(tonumber(time[1])) * 1e-9
end

---A shipped scenario's scene, without its tape.
---@param name string
---@param size integer
---@param executor flow.Executor
---@param options? flow.SceneOptions
---@return flow.Scene, flow.Entity[]
local function stage(name, size, executor, options)
  local scenario, behaviours = dofile(("scripts/%s/scenario.lua"):format(name)), {}
  for _, behaviour in ipairs(scenario.behaviours) do
    behaviours[behaviour] = assert(flow.load(("scripts/%s/%s.flow"):format(name, behaviour), { executor = executor }))
  end
  local scene = flow.scene(options)
  math.randomseed(1)
  return scene, scenario.setup(scene, behaviours, size, math.random)
end

---Seconds per update, by scene and round. The untimed first update of a turn warms the caches and
---wakes the threads, as the frame before would have.
---@param scenes flow.Scene[]
---@param rounds integer
---@return number[][]
local function race(scenes, rounds)
  local times = {}
  for i in ipairs(scenes) do times[i] = {} end
  for round = 1, rounds do
    for turn = 1, #scenes do
      local i = (turn + round) % #scenes + 1
      scenes[i]:update(DT)
      local start = now()
      for _ = 2, UPDATES do scenes[i]:update(DT) end
      times[i][round] = (now() - start) / (UPDATES - 1)
    end
  end
  return times
end

---@param over number[]
---@param under number[]
---@return string text, number median
local function ratio(over, under)
  local ratios = {}
  for round in ipairs(over) do ratios[round] = over[round] / under[round] end
  table.sort(ratios)
  local function at(share) return ratios[math.floor((#ratios - 1) * share + 1.5)] end
  return ("%6.2f  (%.2f to %.2f)"):format(at(0.5), at(0.25), at(0.75)), at(0.5)
end

---@param scenes flow.Scene[]
---@param agree boolean Whether they played the same game.
local function close(scenes, agree)
  local checksum = scenes[1]:checksum()
  for _, scene in ipairs(scenes) do
    assert(not agree or scene:checksum() == checksum, "the scenes disagree")
    scene:close()
  end
end

local function show(executor, label, text) print(("  %-8s %-34s %s"):format(executor, label, text)) end

local parts = {}

function parts.scaling()
  print "Time for ten times the units, at constant density (goal: at most 13)"
  for _, name in ipairs { "nudge", "battle" } do
    for _, executor in ipairs(EXECUTORS) do
      local scenes = {}
      for i, size in ipairs { 1000, 10000, 100000 } do scenes[i] = stage(name, size, executor) end
      local times = race(scenes, 15)
      show(executor, name .. ", 10,000 over 1,000", (ratio(times[2], times[1])))
      show(executor, name .. ", 100,000 over 10,000", (ratio(times[3], times[2])))
      close(scenes, false)
    end
  end
end

function parts.plan()
  print "The scan's time over the chosen plan's, at 10,000 units (goal: at least 30)"
  for _, name in ipairs { "nudge", "battle" } do
    for _, executor in ipairs(EXECUTORS) do
      local scenes = { (stage(name, 10000, executor, { plan = "scan" })), (stage(name, 10000, executor)) }
      local times = race(scenes, 7)
      show(executor, name, (ratio(times[1], times[2])))
      close(scenes, true)
    end
  end
end

---Stands each army in a square of the given side, with a gap between the two.
local function deploy(scene, soldiers, side, gap)
  math.randomseed(2)
  for _, soldier in ipairs(soldiers) do
    local x, z = side * math.random() + scene:get(soldier, "team") * (side + gap), side * math.random()
    scene:set(soldier, "position", x, 0, z)
    scene:set(soldier, "home", x, 0, z)
  end
end

function parts.march()
  print "The adaptive plan's time over the better fixed plan's, in one battle of 2,000 (goal: at most 1.1)"
  local phases = { { "march", 45, 1000 }, { "clash", 45, 0 }, { "melee", 20, -20 }, { "all in one spot", 2, -2 } }
  local scenes, armies = {}, {}
  for i, plan in ipairs { "adaptive", "scan", "grid" } do
    scenes[i], armies[i] = stage("battle", 2000, "batched", { plan = plan })
  end
  for _, phase in ipairs(phases) do
    for i, scene in ipairs(scenes) do deploy(scene, armies[i], phase[2], phase[3]) end
    local times = race(scenes, 15)
    local to_scan, scan = ratio(times[1], times[2])
    local to_grid, grid = ratio(times[1], times[3])
    local chosen = scenes[1]:explain():match('plan of "foes": (%a+)')
    show("batched", phase[1], ("%s  chose %s; the better is %s"):format(scan > grid and to_scan or to_grid, chosen,
      scan > grid and "scan" or "grid"))
  end
  close(scenes, true)
end

---Two copies of a scene, one in another process, that update at the same time. They share nothing,
---so they show what a second core is worth on this machine at this moment.
---@param scene flow.Scene
---@return flow.Scene # As far as `update` and `close` go.
local function with_twin(scene)
  local orders, replies, byte = ffi.new("int[2]"), ffi.new("int[2]"), ffi.new("char[1]")
  assert(ffi.C.pipe(orders) == 0 and ffi.C.pipe(replies) == 0)
  local child = ffi.C.fork()
  assert(child >= 0, "cannot start a second process")
  if child == 0 then
    ffi.C.close(orders[1])
    while ffi.C.read(orders[0], byte, 1) == 1 do
      for _ = 1, UPDATES do scene:update(DT) end
      ffi.C.write(replies[1], byte, 1)
    end
    ffi.C._exit(0)
  end
  local updates = 0
  local twins = {}
  function twins.update()
    if updates % UPDATES == 0 then ffi.C.write(orders[1], byte, 1) end
    scene:update(DT)
    updates = updates + 1
    if updates % UPDATES == 0 then assert(ffi.C.read(replies[0], byte, 1) == 1) end
  end
  function twins.close()
    for _, file in ipairs { orders[0], orders[1], replies[0], replies[1] } do ffi.C.close(file) end
    ffi.C.waitpid(child, nil, 0)
    scene:close()
  end
  return twins
end

function parts.threads()
  print "One thread's time over two threads', on battle (goal: at least 1.6)"
  for _, size in ipairs { 10000, 100000 } do
    for _, executor in ipairs(EXECUTORS) do
      local twins = with_twin((stage("battle", size, executor)))
      local scenes = { (stage("battle", size, executor)), (stage("battle", size, executor, { threads = 2 })) }
      local times = race({ scenes[1], scenes[2], twins }, 31)
      local _, apart = ratio(times[1], times[3])
      show(executor, size .. " units", ("%s  two processes: %.2f"):format(ratio(times[1], times[2]), 2 * apart))
      twins:close()
      close(scenes, true)
    end
  end
end

---@param text string
local function quoted(text) return "'" .. text:gsub("'", [['\'']]) .. "'" end

---@param contender string
---@param size number
---@return number seconds for a frame of battle
local function measure(contender, size)
  local folder = "results/latest/armies"
  local command = ("%s run scripts/battle --only %s --size %d --frames 5 --rounds 1 --out %s >/dev/null 2>&1")
    :format(quoted(flowbench), contender, size, folder)
  local status = os.execute(command)
  assert(status == true or status == 0, "failed: " .. command)
  local file = assert(io.open(folder .. "/results.json"))
  local nanoseconds = file:read("*a"):match('"frame_p50_ns":%s*([%d.e+]+)')
  file:close()
  return assert(tonumber(nanoseconds)) * 1e-9
end

-- Each figure comes from a run at about that many units, since a larger army is slower by the head.
function parts.capacity()
  print "Units that battle holds on one thread, at 60 and at 10 ticks a second"
  for _, contender in ipairs(CONTENDERS) do
    local guess = 10000 / 60 / measure(contender, 10000)
    local at_60 = guess / 60 / measure(contender, guess)
    local at_10 = 6 * at_60 / 10 / measure(contender, 6 * at_60)
    print(("  %-20s %9.0f %9.0f"):format(contender, at_60, at_10))
  end
end

io.stdout:setvbuf("line")
table.remove(arg, 1)
for _, name in ipairs(arg[1] and arg or { "scaling", "plan", "march", "threads", "capacity" }) do
  assert(parts[name], "no part is named " .. name)()
end
