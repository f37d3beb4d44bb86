-- Traces and profiles of Lua behaviours. While either is on, each callback is replaced, where C keeps it,
-- by one that reports first. So while both are off they cost nothing.
local parts = ...
local each_pair = parts.each_pair
local unpack = table.unpack or unpack
local tracing = {}

local PHASES = { "tick", "effect_tick", "update_tick" }

---A callback's arguments by name, as a graph's step has them.
local function values_of(scene, item, ...)
  if not (item.event or item.change) then return { dt = ... } end
  local words, values, at = { ... }, {}, 1
  if item.any or item.entity then values.source, at = words[1], 2 end
  local types, names = scene._private.types_of(item.event and "event" or "change", item.event or item.change)
  if item.change then types, names = { types[1], types[1] }, { "value", "previous" } end
  for i, kind in ipairs(types) do
    local value, count = words[at], parts.native.types[kind].words
    if count > 1 then
      value = { unpack(words, at, at + count - 1) }
    elseif item.original then
      value = parts.lua_events.open(scene._world, item.original.event, i, value)
    end
    values[names[i]], at = value, at + count
  end
  return values
end

local function reporting(state, behaviour, item, phase)
  local written, run = item.original or item, item.run
  local kind, subject = phase or written.event and "on" or "on_change", written.event or written.change or ""
  local node = phase or ("%s.%s"):format((item.any or item.entity) and "hear" or kind, subject)
  local source = debug.getinfo(written.written or written.run, "S")
  local key = behaviour .. "\0" .. node
  return function(scene, self, ...)
    if state.profiling then
      local count = state.counts[key] or { behaviour = behaviour, node = node, count = 0 }
      state.counts[key], count.count = count, count.count + (item.rows and self.count or 1)
    end
    if state.hook then
      state.hook { self = not item.rows and self or nil, behaviour = behaviour, node = node, type = kind, event = "out",
        subject = subject, file = source.short_src, line = source.linedefined, values = values_of(scene, item, ...) }
    end
    run(scene, self, ...)
  end
end

---Brings the callbacks of every Lua behaviour in line with what is switched on.
function tracing.apply(scene)
  local state, anchors = scene._observing, scene._private.anchors
  local on = state.hook or state.profiling
  for lists, slots in each_pair(anchors[parts.native.behaviours_anchor]) do
    local function replace(item, phase)
      if item then anchors[slots[item]] = on and reporting(state, lists.name, item, phase) or item.run end
    end
    for _, handler in ipairs(lists.handlers) do replace(handler) end
    for i, phase in ipairs(PHASES) do replace(lists.ticks[i], phase) end
  end
end

local function state_of(scene)
  scene._observing = scene._observing or { counts = {} }
  return scene._observing
end

function tracing.trace(scene, hook)
  scene._private.trace(scene, hook)
  state_of(scene).hook = hook
  tracing.apply(scene)
end

function tracing.profile(scene, on)
  scene._private.profile(scene, on)
  local state = state_of(scene)
  state.profiling, state.counts = on, on and {} or state.counts
  tracing.apply(scene)
end

---@return { behaviour: string, node: string, count: integer }[]
function tracing.read_profile(scene)
  local flat, counts = scene._private.list_profile(), {}
  for i = 1, #flat, 3 do
    counts[#counts + 1] = { behaviour = flat[i], node = flat[i + 1], count = tonumber(flat[i + 2]) }
  end
  for _, own in each_pair(state_of(scene).counts) do
    counts[#counts + 1] = { behaviour = own.behaviour, node = own.node, count = own.count }
  end
  table.sort(counts, function(a, b)
    if a.count ~= b.count then return a.count > b.count end
    if a.behaviour ~= b.behaviour then return a.behaviour < b.behaviour end
    return a.node < b.node
  end)
  return counts
end

return tracing
