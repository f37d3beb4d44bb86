-- Events that carry Lua values. The scene knows such an event under another name, so that no graph can
-- handle it, and carries the number of a parcel in place of each value. Only a scene that has such
-- events gets the methods here.
local parts = ...
local each_pair = parts.each_pair
local objects, piles, raise = parts.objects, parts.piles, parts.native.raise
local unpack = table.unpack or unpack
local lua_events = {}

local PREFIX, FIRST_SWEEP = "lua:", 16
local types = parts.native.types

---@class flow._Parcel
---@field value any
---@field event string
---@field kind "sent"|"posted"|"timer"
---@field time number The scene's, when it was sent.
---@field timer number?
---@field depth integer? Its place in a chain of sent events. Not saved.
---@field to any The entity's handle, or for a broadcast the behaviour.
---@field in_order boolean? False if it is sent from outside, and so after what earlier changes lead to. Not saved.

---@return string[]? types Of an event that carries Lua values.
function lua_events.types_of(world, name) return world.lua_events and world.lua_events.types[name] end

---What a word of an event stands for, by the index of its value.
function lua_events.open(world, name, index, word)
  if world.lua_events.types[name][index] ~= "lua" then return word end
  return (world.lua_events.parcels[word] or {}).value
end

---Lets go of the parcels that nothing can deliver any more, and looks for piles.
local function sweep(state)
  local scene, left, counts = state.scene, 0, {}
  local time, idle = scene:time(), not scene:busy()
  for number, parcel in each_pair(state.parcels) do
    local over
    if parcel.kind == "timer" then
      over = not (parcel.timer and scene._private.timer_pending(parcel.timer) and scene:prefab_of(parcel.to))
    elseif parcel.in_order and number < state.opened[parcel.kind] then
      over = true
    elseif parcel.kind == "posted" then
      over = parcel.time < (idle and time or state.earlier)
    else
      over = idle or parcel.time < time
    end
    if over then state.parcels[number] = nil else left = left + 1 end
    if not over and parcel.to then piles.add(counts, parcel.event, parcel.to) end
  end
  state.until_sweep, state.piled = piles.patience(scene, left, FIRST_SWEEP), piles.find(scene, counts)
end

local function words_of(pin) return pin == "lua" and 1 or parts.native.types[pin].words end

---Calls `send` with the event's other name and its words, and returns what that does.
local function send_parcels(state, kind, to, name, send, ...)
  local words, at, time, made = { n = select("#", ...), ... }, 1, state.scene:time(), {}
  local is_later = time ~= state.latest
  if is_later then state.earlier, state.latest = state.latest, time end
  state.until_sweep, to = state.until_sweep - 1, select(2, objects.parts_of(to)) or to
  if state.until_sweep <= 0 or is_later and next(state.piled) then sweep(state) end
  if state.piled[name] and state.piled[name][to] then
    raise(('event "%s": Lua values pile up past what the budget allows; %d wait for %s'):format(name,
      state.piled[name][to], tostring(type(to) == "number" and objects.of(state.scene, to) or to)))
  end
  local busy = state.scene:busy()
  if is_later or not busy then state.chained, state.depth = 0, 0 end
  local depth = kind == "sent" and state.depth + 1 or 0
  if piles.chains_too_long(state.scene, state, depth) then
    local running = state.scene._world.running
    state.depth = 0 -- which the error would leave to the next handler
    raise(('%sevent "%s": a chain of events with Lua values is longer than the budget allows'):format(
      running and running.script and ('script "%s": '):format(running.script) or "", name))
  end
  for _, pin in ipairs(state.types[name]) do
    if pin == "lua" then
      if type(words[at]) == "table" then state.scene._world.watched[words[at]] = nil end
      state.last = state.last + 1
      made[#made + 1] = { value = words[at], event = name, kind = kind, time = time, to = to,
        in_order = kind == "posted" or busy, depth = depth }
      state.parcels[state.last], words[at], words.n = made[#made], state.last, math.max(words.n, at)
    end
    at = at + (type(words[at]) == "number" and words_of(pin) or 1)
  end
  local timer = send(PREFIX .. name, unpack(words, 1, words.n))
  for _, parcel in ipairs(made) do parcel.timer = timer end
  return timer
end

---A callback that takes parcels' numbers after `before` other arguments, for one that takes their values.
local function opening(state, name, before, run)
  return function(...)
    local words, at, first = { n = select("#", ...), ... }, before + 1, nil
    for _, pin in ipairs(state.types[name]) do
      local parcel = pin == "lua" and state.parcels[words[at]]
      -- Sent and posted events each keep their order, so the earlier ones of this kind are over.
      if parcel and parcel.in_order and not first then first, state.opened[parcel.kind] = true, words[at] end
      if parcel then state.depth = parcel.depth or 0 end
      if pin == "lua" then words[at] = (parcel or {}).value end
      at = at + words_of(pin)
    end
    run(unpack(words, 1, words.n))
    state.depth = 0
  end
end

local function install(scene, state)
  for method, kind in each_pair { send = "sent", broadcast = "sent", post = "posted" } do
    local plain = scene[method]
    scene[method] = function(self, to, name, ...)
      if not state.types[name] then return plain(self, to, name, ...) end
      send_parcels(state, kind, to, name, function(...) plain(self, to, ...) end, ...)
    end
  end
  for _, method in ipairs { "after", "every" } do
    local plain = scene[method]
    scene[method] = function(self, seconds, to, name, ...)
      if not state.types[name] then return plain(self, seconds, to, name, ...) end
      return send_parcels(state, "timer", to, name, function(...) return plain(self, seconds, to, ...) end, ...)
    end
  end
  local cancel, on, sender = scene.cancel, scene.on, scene.sender
  function scene.cancel(self, entity, name) cancel(self, entity, state.types[name] and PREFIX .. name or name) end
  function scene.on(self, name, run, ...)
    if not (state.types[name] and type(run) == "function") then return on(self, name, run, ...) end
    return on(self, PREFIX .. name, opening(state, name, 1, run), ...)
  end
  function scene.sender(self, name, ...)
    if not state.types[name] then return sender(self, name, ...) end
    return function(entity, ...) self:send(entity, name, ...) end
  end
end

local function state_of(scene)
  local world = objects.world_of(scene)
  if not world.lua_events then
    world.lua_events = { scene = scene, types = {}, parcels = {}, last = 0, until_sweep = FIRST_SWEEP, earlier = 0,
      latest = 0, opened = { sent = 0, posted = 0 }, piled = {}, depth = 0, chained = 0 }
    install(scene, world.lua_events)
  end
  return world.lua_events
end

---Where an event without Lua values was declared, which the scene tells when it refuses other values.
local function declarer_of(scene, name, count)
  local values = count == 0 and { { name = "other", type = types.bool.number } } or {}
  local _, refusal = pcall(scene._private.define_event, { name = name, values = values })
  return tostring(refusal):match("here, but %b() (.*)") or "elsewhere in the scene"
end

---Checks events against the scene's and each other, and returns them as the scene is to declare them.
---@param events table[] As declare.lua lists them.
---@param added table<string, string[]> Gets the types of those that carry Lua values, for `admit`.
---@param place { here: string, there: string } How a clash names these events, if they come second or first.
---@return table[]
function lua_events.translate(scene, events, added, place)
  local known, translated = scene._world and scene._world.lua_events, {}
  for i, event in ipairs(events) do
    local list, pins = {}, {}
    for k, pin in ipairs(event.values) do
      list[k] = pin.lua and "lua" or types[pin.type].name
      pins[k] = { name = pin.name, type = pin.type }
    end
    local other = added[event.name] or known and known.types[event.name]
    if event.lua and not other then
      other = select(2, pcall(scene._private.types_of, "event", event.name))
      other = type(other) == "table" and other or nil
    end
    if other and table.concat(other, ", ") ~= table.concat(list, ", ") then
      local for_lua = added[event.name] or known and known.types[event.name]
      error(('%s: event "%s" has the values (%s) here, but (%s) %s; only Lua can handle Lua values'):format(
        place.here, event.name, table.concat(list, ", "), table.concat(other, ", "),
        for_lua and other.place or declarer_of(scene, event.name, #other)), 0)
    end
    list.place = other and other.place or place.there
    added[event.name] = event.lua and list or nil
    translated[i] = event.lua and { name = PREFIX .. event.name, values = pins } or event
  end
  return translated
end

---A behaviour's handlers, with those of such events made to open their parcels. Nil if it has none.
---@return table[]?
function lua_events.handlers(scene, handlers, added)
  local known, made, changed = scene._world and scene._world.lua_events, {}, false
  for i, handler in ipairs(handlers) do
    made[i] = handler
    if added[handler.event] or known and known.types[handler.event] then
      local before = (handler.any or handler.entity) and 3 or 2
      changed, made[i] = true, { event = PREFIX .. handler.event, any = handler.any, entity = handler.entity,
        run = opening(state_of(scene), handler.event, before, handler.run), original = handler }
    end
  end
  return changed and made or nil
end

---Comes once the scene has accepted what `translate` returned.
function lua_events.admit(scene, added)
  for name, list in each_pair(added) do state_of(scene).types[name] = list end
end

---The parcels that are on their way, in order, each with its `number`.
---@return table[]
function lua_events.list(world)
  local list, state = {}, world.lua_events
  if not state then return list end
  sweep(state)
  for number, parcel in each_pair(state.parcels) do
    list[#list + 1] = { number = number, value = parcel.value, event = parcel.event, kind = parcel.kind,
      time = parcel.time, timer = parcel.timer, to = parcel.to }
  end
  table.sort(list, function(a, b) return a.number < b.number end)
  return list
end

function lua_events.replace(world, list)
  local state = list[1] and state_of(world.scene) or world.lua_events
  if not state then return end
  state.parcels, state.earlier, state.latest = {}, 0, 0
  state.opened, state.piled = { sent = 0, posted = 0 }, {}
  for _, parcel in ipairs(list) do
    state.parcels[parcel.number], state.last = parcel, math.max(state.last, parcel.number)
  end
end

return lua_events
