-- Tasks, and timers that call a function. Both are jobs of an entity. A job waits on one of the scene's
-- own timers or listeners, so it keeps the order that those have.
local parts = ...
local each_pair = parts.each_pair
local objects, piles, raise, shown = parts.objects, parts.piles, parts.native.raise, parts.declare.shown
local copies, unpack = parts.copies, table.unpack or unpack
local waiting = {}

-- The event of a job's timer, which module.lua declares. Its value is the job's number.
local WAKE = parts.native.wake_event
local FIRST_SWEEP = 64

---@class flow._Job
---@field number integer
---@field owner flow.Object
---@field script string? The script that started it.
---@field thread thread? A task's.
---@field run function? A timer's, with its `arguments`.
---@field timer number?
---@field copies table? See copies.lua.
---@field awaited string? The event that it waits for, on `target`.
---@field [string] any

local Task = { __name = "flow.task" }
function Task.__tostring(job) return "flow.task of " .. tostring(job.owner) end

---@param job flow._Job
local function finish(jobs, job)
  jobs.all[job.number], job.awaited = nil, nil
  -- A task that has ended itself runs on until it waits.
  if job.thread and not job.resumed then jobs.of_thread[job.thread] = nil end
  if job.timer then jobs.of_timer[job.timer] = nil end
  if job.listener then jobs.scene:off(job.listener) end
end

---Stops listening for an event once nothing waits for it.
local function release(jobs, event)
  local hearing = jobs.hearings[event]
  if not hearing or hearing.targets > 0 then return end
  jobs.scene:off(hearing.listener)
  jobs.hearings[event] = nil
end

---Nothing can wake a task that waits for an event of the dead.
local function can_go_on(jobs, job)
  return jobs.scene:prefab_of(job.owner) and (not job.awaited or jobs.scene:prefab_of(job.target))
end

---Forgets the jobs of the dead, and looks for piles. It runs before the jobs have doubled, so no death
---need call Lua.
local function sweep(jobs)
  local left, counts = 0, {}
  for _, job in each_pair(jobs.all) do
    if can_go_on(jobs, job) then
      left = left + 1
      piles.add(counts, job.script or "", job.owner)
    else
      finish(jobs, job)
    end
  end
  for event, hearing in each_pair(jobs.hearings) do
    for target, list in each_pair(hearing.waiters) do
      local kept = {}
      for _, job in ipairs(list) do kept[#kept + 1] = job.awaited and job or nil end
      hearing.waiters[target] = kept[1] and kept
      if not kept[1] then hearing.targets = hearing.targets - 1 end
    end
    release(jobs, event)
  end
  jobs.until_sweep, jobs.piled = piles.patience(jobs.scene, left, FIRST_SWEEP), piles.find(jobs.scene, counts)
end

---Ends the piles of jobs that a script has started, if the one that it asks for would still add to one.
local function refuse_pile(jobs, asked)
  sweep(jobs)
  local piled = jobs.piled[asked.script or ""]
  if not (piled and piled[asked.owner]) then return end
  for _, job in each_pair(jobs.all) do
    if job.script == asked.script and piled[job.owner] then waiting.cancel(jobs.scene, job.timer or job) end
  end
  sweep(jobs)
  raise(("%stasks and timers' functions pile up past what the budget allows, and are dropped; %s had %d"):format(
    asked.script and ('script "%s": '):format(asked.script) or "", tostring(asked.owner), piled[asked.owner]))
end

local function jobs_of(scene)
  local world = objects.world_of(scene)
  world.jobs = world.jobs or { scene = scene, world = world, all = {}, of_thread = {}, of_timer = {}, hearings = {},
    piled = {}, last = 0, until_sweep = FIRST_SWEEP }
  return world.jobs
end

---@return flow._Job
local function new_job(jobs, entity, job)
  job.owner = objects.of(jobs.scene, entity)
  jobs.until_sweep, jobs.last = jobs.until_sweep - 1, jobs.last + 1
  if jobs.until_sweep == 0 then sweep(jobs) end
  -- A job that a script starts for an entity which has that script is switched off with it.
  local running = jobs.world.running
  job.script = running and running.script or nil
  job.switched = job.script and job.owner and objects.parts_of(job.owner).own[job.script]
  job.number = jobs.last
  local piled = jobs.piled[job.script or ""]
  if piled and piled[job.owner] then refuse_pile(jobs, job) end
  return job
end

local function is_heard(jobs, job) return not job.switched or jobs.scene:enabled(job.owner, job.script)
  or not jobs.scene:alive(job.owner) end

local wake

local function start_timer(jobs, job, method, seconds)
  local scene = jobs.scene
  jobs.listener = jobs.listener or scene:on(WAKE, function(_, number) wake(jobs, jobs.all[number]) end)
  job.timer = scene[method](scene, seconds, job.owner, WAKE, job.number)
  jobs.of_timer[job.timer] = job
end

-- Tasks -------------------------------------------------------------------------------------------

local resume

local function enlist(hearing, job)
  local list = hearing.waiters[job.target]
  if not list then
    list, hearing.targets = {}, hearing.targets + 1
    hearing.waiters[job.target] = list
  end
  list[#list + 1] = job
end

local await

---Resumes tasks in the order in which they began to wait. One's error does not keep the others waiting.
local function tell(jobs, list, event, ...)
  local world, failure = jobs.world, nil
  for _, job in ipairs(list) do
    if not (job.awaited and jobs.scene:prefab_of(job.owner)) then
      finish(jobs, job)
    elseif not is_heard(jobs, job) then
      await(jobs, job, true)
    else
      job.awaited = nil
      local done, problem = pcall(resume, jobs, job, event, objects.lift_for(world, "event", event)(world.objects, ...))
      if not done then failure = failure or { problem } end
    end
  end
  release(jobs, event)
  if failure then error(failure[1], 0) end
end

local function hearing_of(jobs, event)
  if jobs.hearings[event] then return jobs.hearings[event] end
  local hearing = { waiters = {}, targets = 0 }
  hearing.listener = jobs.scene:on(event, function(target, ...)
    local list = hearing.waiters[target]
    if not list then return end
    hearing.waiters[target], hearing.targets = nil, hearing.targets - 1
    tell(jobs, list, event, ...)
  end)
  jobs.hearings[event] = hearing
  return hearing
end

---A task must not hear a delivery that is under way. Unless it is `clear` of one, it first gets a listener
---of its own, which the scene holds back until the next.
---@param clear boolean
function await(jobs, job, clear)
  local event = job.awaited
  if clear or not jobs.hearings[event] then return enlist(hearing_of(jobs, event), job) end
  job.listener = jobs.scene:on(event, function(target, ...)
    jobs.scene:off(job.listener)
    job.listener = nil
    if target == job.target then return tell(jobs, { job }, event, ...) end
    if job.awaited then enlist(hearing_of(jobs, event), job) end
  end)
end

---@param heard string? The event that has woken it.
function resume(jobs, job, heard, ...)
  local world = jobs.world
  local outer, busy = world.running, heard or jobs.scene:busy()
  -- Whether the scene may be delivering an event, and which if that is known.
  job.unknown = not heard and busy and (not outer or outer.unknown)
  job.event = not heard and outer and outer.event or nil
  -- What a task sends from outside the scene runs at once, and is no part of it.
  local outer_copies = world.copies
  world.running, world.copies, job.resumed = busy and job, job.copies and copies.take_up(world, job) or false, true
  local resumed, marker, seconds = coroutine.resume(job.thread, ...)
  if world.copies then copies.put_by(world, job) end
  local fault = world.copies and copies.settle(world, "copies")
  if resumed and fault then resumed, marker = false, fault end
  world.running, world.copies, job.resumed = outer, outer_copies, false
  if resumed and marker == jobs and jobs.all[job.number] then
    if seconds then return start_timer(jobs, job, "after", seconds) end
    return await(jobs, job, not job.unknown and job.event ~= job.awaited)
  end
  finish(jobs, job)
  if resumed and marker ~= jobs and coroutine.status(job.thread) ~= "dead" then
    resumed, marker = false, "a task may yield only through wait and wait_for"
  end
  if not resumed then error(type(marker) == "string" and debug.traceback(job.thread, marker) or marker, 0) end
end

---@param job flow._Job?
function wake(jobs, job)
  if not job then return end
  if not job.periodic then jobs.of_timer[job.timer], job.timer = nil, nil end
  local heard = is_heard(jobs, job)
  if heard and job.thread then return resume(jobs, job, WAKE) end
  -- Nothing tells Lua when a script is switched on again, so the task looks in each update.
  if job.thread then return start_timer(jobs, job, "after", 0) end
  if not job.periodic then finish(jobs, job) end
  if not heard then return end
  local world = jobs.world
  world.running, world.copies = job, job.copies and copies.take_up(world, job) or false
  job.run(job.owner, unpack(job.arguments, 1, job.arguments.n))
  if world.copies and job.periodic then copies.put_by(world, job) end
  if world.copies then copies.check(world, "copies") end
  world.running = false
end

local function running_task(scene, method)
  local jobs = jobs_of(scene)
  local job = jobs.of_thread[coroutine.running() or false]
  if not job then
    raise(("%s works only in a task, as in self:start(function() self:%s(...) end)"):format(method, method))
  end
  return jobs, job
end

function waiting.is_task(value) return getmetatable(value) == Task end

function waiting.start(scene, entity, run, ...)
  if type(run) ~= "function" then raise("start needs a function, but got " .. shown(run)) end
  local jobs = jobs_of(scene)
  local job = new_job(jobs, entity, setmetatable({ thread = coroutine.create(run) }, Task))
  if not scene:prefab_of(job.owner) then return job end
  jobs.all[job.number], jobs.of_thread[job.thread] = job, job
  resume(jobs, job, nil, job.owner, ...)
  if jobs.all[job.number] then copies.hand_on(jobs.world, job) end
  return job
end

function waiting.wait(scene, seconds)
  local jobs = running_task(scene, "wait")
  if type(seconds) ~= "number" then raise("wait needs a number of seconds, but got " .. shown(seconds)) end
  coroutine.yield(jobs, seconds)
end

function waiting.wait_for(scene, entity, event)
  local jobs, job = running_task(scene, "wait_for")
  local target = objects.of(scene, entity)
  if not target then raise("wait_for needs an entity, but got nil") end
  objects.lift_for(jobs.world, "event", event) -- raises if there is no such event
  if event == "destroyed" and not scene:alive(target) then return end
  job.awaited, job.target = event, select(2, objects.parts_of(target))
  return coroutine.yield(jobs)
end

-- Timers ------------------------------------------------------------------------------------------

---@param method "after"|"every"
---@return number timer
function waiting.call_later(scene, method, seconds, entity, run, ...)
  local jobs = jobs_of(scene)
  local job = new_job(jobs, entity, { run = run, arguments = { n = select("#", ...), ... },
    periodic = method == "every" })
  start_timer(jobs, job, method, seconds)
  jobs.all[job.number] = job
  copies.hand_on(jobs.world, job)
  return job.timer
end

---Ends a timer or a task.
function waiting.cancel(scene, timer)
  local jobs = scene._world and scene._world.jobs
  local job = getmetatable(timer) == Task and timer or jobs and jobs.of_timer[timer]
  if job then
    if not jobs or jobs.all[job.number] ~= job then return end
    timer = job.timer
  elseif timer ~= nil and type(timer) ~= "number" then
    raise(("cancel needs a timer, a task, or an entity and an event, but got only %s"):format(shown(timer)))
  end
  if timer then scene._private.cancel_timer(timer) end
  if job then finish(jobs, job) end
end

---After a reload that has given a script another name.
function waiting.rename(scene, old, new)
  for _, job in each_pair(jobs_of(scene).all) do
    if job.script == old then job.script = new end
  end
end

-- Saves -------------------------------------------------------------------------------------------

---Names each job, which no save can hold. Returns the entities that have timers of jobs.
---@param lost string[]
---@return number[]
function waiting.describe(scene, lost)
  local jobs, list, owners = jobs_of(scene), {}, {}
  for _, job in each_pair(jobs.all) do list[#list + 1] = can_go_on(jobs, job) and job or nil end
  table.sort(list, function(a, b) return a.number < b.number end)
  for _, job in ipairs(list) do
    local what = job.run and "a timer that calls a function"
      or job.awaited and ('a task that waits for "%s"'):format(job.awaited) or "a task that waits"
    lost[#lost + 1] = ("%s: %s"):format(tostring(job.owner), what)
    if job.timer then owners[#owners + 1] = select(2, objects.parts_of(job.owner)) end
  end
  return owners
end

---Ends all jobs, as a restore does, and the timers of those that `describe` named.
---@param owners number[]
function waiting.reset(scene, owners)
  local jobs = jobs_of(scene)
  for _, job in each_pair(jobs.all) do finish(jobs, job) end
  sweep(jobs)
  for _, owner in ipairs(owners) do scene:cancel(owner, WAKE) end
end

return waiting
