-- An interpreter does best to call each handler straight from a table. For the JIT that one
-- call site would grow a chain of 600 guards, so there the frame's events are first grouped by
-- behaviour, in order, and each behaviour has a loop of its own, and so its own traces. Within a frame
-- no prop can see another, so the results allow it.
local code, plan, tuning = require "code", require "plan", require "lib.tuning"

local STEPS = {
  raise = "do local sum = e.$property + amount * $number; sum = min(sum, 100.0); e.$property = sum end",
  lower = "do local rest = e.$property - amount * $number; rest = max(rest, 0.0); e.$property = rest end",
  blend = "do local from = e.$property; e.$property = from + (e.$other - from) * $number end",
  roll = "do local r = draw(e); e.$property = r * ($number - 5.0) + 5.0 end",
  tally = "e.uses = e.uses + 1",
  toggle = "e.active = 1 - e.active",
  sound = 'do local used = logged\nused = observe(log, used, run.code.play_sound, e.id, run.name("$sound"))\n'
    .. "logged = used end",
  signal = "do local n = signal_count + 1; signal_count = n; signals[n] = e.link end",
  branch = "do $test then\n$body\nend end",
  choose = "do $test then\n$body\nelse\n$otherwise\nend end",
  every = "do local n = e.$state + 1; if n < $number then e.$state = n else e.$state = 0\n$body\nend end",
  flip_flop = "if e.$state == 0 then e.$state = 1\n$body\nelse e.$state = 0\n$otherwise\nend",
  cooldown = "if now >= e.$state then e.$state = now + $frames\n$body\nend",
  delay = "do local list = wheel[slot + $frames]; local n = list[1] + 2; "
    .. "list[1] = n; list[n - 1] = e; list[n] = $later end",
}

local TESTS = {
  above = "if e.$property > $number",
  less = "if e.$property < e.$other",
  active = "if e.active == 1",
  chance = "local r = draw(e); if r < $number",
  strong = "if amount > $number",
}

-- The wheel has a list for each frame, of its length and then pairs of a prop and what it is to do.
-- It stands twice over, so that a delay needs no remainder.
local START = [=[
function(run, records)
  local log, min, max = run.log, math.min, math.max
  local slots, wheel, signals = tuning.frames(run, 2) + 1, {}, {}
  local now, slot, logged, signal_count = 0, 1, 1, 0
  for i = 1, slots do
    wheel[i] = { 1 }
    wheel[i + slots] = wheel[i]
  end
  $frame
  for n = 1, run.count do
    local e = records[n]
    e.charge, e.heat, e.wear = run.get(n, "charge"), run.get(n, "heat"), run.get(n, "wear")
    e.link, e.stream = records[run.get(n, "link")], tuning.stream(run, n)
    attach(e, tonumber(run.prefab(n):match("%d+")))
  end
  local function state(put)
    for n = 1, run.count do
      local e = records[n]
      put(n, { charge = e.charge, heat = e.heat, wear = e.wear, uses = e.uses, active = e.active })
    end
  end
  return { frame = frame, state = state, events = { touch = 1, use = 2 } }
end]=]

-- Where a prop's three handlers are. Lua 5.4 has columns, since its tables miss the cache more, and
-- there a prop's kind is their place in one list. LuaJIT's interpreter has them in the first slots.
local DISPATCH = {
  lua54 = { fields = "kind:int ", attach = "e.kind = kind * 3 - 3", handler = "handlers[e.kind + %1]" },
  ["luajit-nojit"] = {
    fields = "on_touch:int on_use:int on_signal:int ",
    attach = "for i = 1, 3 do e[i] = handlers[kind * 3 - 3 + i] end",
    handler = "e[%1]",
  },
}

local CALLING = [=[
  local handlers, later = {}, {}
  $handlers
  local function attach(e, kind) $attach end
  local function frame(count, event, entity, amounts)
    local records = records
    local signals, handlers = signals, handlers
    now, slot, logged = now + 1, slot % slots + 1, 1
    for i = 1, signal_count do
      local e = signals[i]
      handler<3>(e)
    end
    signal_count = 0
    for i = 1, count do
      local e = records[entity[i]]
      handler<event[i]>(e, amounts[i])
    end
    local due = wheel[slot]
    for i = 2, due[1], 2 do due[i + 1](due[i]) end
    due[1], log[1] = 1, logged
  end
]=]

-- Each behaviour's work is a linked list, built from the back. The arrays are constants to the JIT, so
-- they are sized once, for eight events a prop in one frame.
local GROUPING = [=[
  local ffi, room = require "ffi", 8 * run.count + 1024
  local items = tuning.allocate("struct { double amount; int32_t prop, what, following; }", room)
  local heads = tuning.allocate("int32_t", $count + 1)
  jit.opt.start("hotloop=2")
  local function attach(e, kind) e.kind = kind end
  local function add(i, e, what)
    local kind = e.kind
    items[i].prop, items[i].what, items[i].following = e, what, heads[kind]
    heads[kind] = i
  end
  local function group(count, event, entity, amounts)
    local due = wheel[slot]
    local timers, first_signal = due[1], count + due[1]
    assert(first_signal + signal_count < room, "too many events in one frame")
    for i = timers - 1, 2, -2 do add(count + i, due[i], due[i + 1]) end
    for i = count, 1, -1 do
      add(i, entity[i], event[i])
      items[i].amount = amounts[i]
    end
    for i = 1, signal_count do add(first_signal + i, signals[i], 3) end
    due[1], signal_count = 1, 0
  end
  local function frame(count, event, entity, amounts)
    now, slot, logged = now + 1, slot % slots + 1, 1
    if now <= slots + 30 then
      -- Peeling pays in the grouping. In the handlers it would hoist nothing, and double the traces.
      jit.opt.start("+loop")
      group(count, event, entity, amounts)
      jit.opt.start("-loop")
    else
      group(count, event, entity, amounts)
    end
    -- By now the paths that are left are too rare to be worth compiling at once.
    if now == run.warmup then jit.opt.start("hotexit=50") end
    $handlers
    ffi.fill(heads, 4 * ($count + 1))
    log[1] = logged
  end
]=]

---@param run table
---@param behaviour level.Behaviour
---@param number integer
local function write_handlers(run, behaviour, number)
  local handlers, states, laters = code.handlers(behaviour), {}, {}
  for i, variable in ipairs(code.variables(behaviour)) do states[variable.id] = "state_" .. i end
  for i, handler in ipairs(handlers) do
    laters[handler.name] = run.vm == "luajit" and i or ("later.%s_%s"):format(behaviour.name, handler.name)
  end
  local dialect = { indent = "", steps = STEPS, tests = TESTS, words = {
    state = function(step) return states[step.id] end,
    frames = function(step) return tuning.frames(run, step.number) end,
    later = function(step) return laters[step.id] end,
  } }

  local parts = {}
  for i, handler in ipairs(handlers) do
    local body = code.block(handler.steps, dialect, "")
    if run.vm == "luajit" then
      parts[i] = ("if what == %d then local amount = items[i].amount\n%s"):format(i, body)
    else
      local place = handler.later and laters[handler.name] or ("handlers[%d]"):format(number * 3 - 3 + i)
      parts[i] = ("%s = function(e%s)\n%send\n"):format(place, i <= 2 and ", amount" or "", body)
    end
  end
  if run.vm ~= "luajit" then return table.concat(parts) end
  -- With the test inside the loop, all paths share one exit trace, rather than each compiling its own.
  return ("do local i = heads[%d]\nwhile true do if i == 0 then break end\n"
    .. "local e, what = items[i].prop, items[i].what\n%s"
    .. "end i = items[i].following end end\n"):format(number, table.concat(parts, "else"))
end

return function(run)
  local behaviours, handlers, most_states = plan.behaviours(), {}, 0
  for i, behaviour in ipairs(behaviours) do
    handlers[i] = write_handlers(run, behaviour, i)
    most_states = math.max(most_states, #code.variables(behaviour))
  end
  local dispatch = DISPATCH[run.vm]
  local fields = (dispatch and dispatch.fields or "kind:int ")
    .. "stream:int charge:number heat:number wear:number uses:int active:int link:record"
  for i = 1, most_states do fields = fields .. " state_" .. i .. ":int" end

  local frame = (dispatch and CALLING:gsub("handler<(.-)>", dispatch.handler) or GROUPING)
    :gsub("%$(%a+)", { handlers = table.concat(handlers), count = #behaviours, attach = dispatch and dispatch.attach })
  return tuning.start(run, (START:gsub("%$(%a+)", { frame = frame })), {
    fields = fields,
    layout = { lua54 = "columns", luajit = "structs", ["luajit-nojit"] = "slots" },
  }, "=level")
end
