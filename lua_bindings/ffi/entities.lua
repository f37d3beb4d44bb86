-- Entities through the FFI: see shared.lua.
local parts = ...
local calls, relay, numbers = parts.ffi_shared, parts.native.relay, parts.ffi_marshal.numbers
local C, methods, state_of, handle = calls.C, calls.methods, calls.state_of, calls.handle
local type, select, next, FAILED, ints, c_draw = type, select, next, calls.FAILED, parts.ffi_marshal.ints, C.draw
local take_turn = parts.ffi_marshal.take_turn
local c_spawn, c_run_spawner, c_destroy, c_alive = C.spawn, C.run_spawner, C.destroy, C.alive
local c_clock_time = C.clock_time

local OVERRIDE_WORDS = 1 + parts.native.constants.FLOW_MAX_VALUE_WORDS
local PHASES = { tick = 0, effect = 1, update = 2 }

---Lays out the next of a table's properties as a flow_override. Returns its key, nil after the last,
---or false for one that is wrong. Games make names up, so it may not start a trace: see NAMED in marshal.lua.
local function add_override(state, properties, previous, at, ...) -- luacheck: ignore 212
  local key, value = next(properties, previous)
  if key == nil then return nil end
  local property = state.properties[key]
  if not property then return false end
  if property.count > 1 then
    if not property.pack_vectors(state, at + 1, value) then return false end
  elseif not property.pack(state, at + 1, value) then
    return false
  end
  ints[2 * at] = property.number
  return key
end

---Returns how many overrides it laid out, or nil. The first few take no loop, which would be a trace
---of its own.
local function add_overrides(state, properties, ...) -- luacheck: ignore 212
  local key, count = add_override(state, properties, nil, 0), 0
  if key then key, count = add_override(state, properties, key, OVERRIDE_WORDS), 1 end
  if key then key, count = add_override(state, properties, key, 2 * OVERRIDE_WORDS), 2 end
  if key then key, count = add_override(state, properties, key, 3 * OVERRIDE_WORDS), 3 end
  if key then key, count = add_override(state, properties, key, 4 * OVERRIDE_WORDS), 4 end
  while key and count < 32 do
    key, count = add_override(state, properties, key, (count + 1) * OVERRIDE_WORDS), count + 1
  end
  return key == nil and count or nil
end

function methods.spawn(self, name, properties, ...)
  local state = state_of(self)
  local prefab, turn = state.no_lua_callbacks[0] > 0 and state.prefabs[name], take_turn()
  local count = prefab and (properties == nil and 0 or type(properties) == "table" and add_overrides(state, properties))
  if count then
    local result = c_spawn(state.binding, prefab, count, numbers, turn)
    if result > 0 then return result end
    if result == -FAILED then return relay(state.raise_failure) end
  end
  return relay(state.classic.spawn, self, name, properties, ...)
end

local function spawner(state, classic, made, shape)
  return function(...)
    local turn = state.no_lua_callbacks[0] > 0 and select("#", ...) == shape.count and shape.pack(state, 0, ...)
    if turn then
      local result = c_run_spawner(state.binding, made, numbers, turn)
      if result > 0 then return result end
      if result == -FAILED then return relay(state.raise_failure) end
    end
    return relay(classic, ...)
  end
end

function methods.spawner(self, ...)
  local state = state_of(self)
  local made, classic = pcall(relay, state.classic.spawner, self, ...)
  if not made then error(classic, 2) end
  return spawner(state, classic, state.describe(classic))
end

function methods.destroy(self, entity, ...)
  local state = state_of(self)
  if state.no_lua_callbacks[0] > 0 then
    local result = c_destroy(state.binding, handle(entity))
    if result == 0 then return end
    if result == FAILED then return relay(state.raise_failure) end
  end
  return relay(state.classic.destroy, self, entity, ...)
end

function methods.alive(self, entity)
  local state = state_of(self)
  local alive = c_alive(state.binding, handle(entity))
  if alive >= 0 then return alive ~= 0 end
  return relay(state.classic.alive, self, entity)
end

function methods.count(self, name)
  local state = state_of(self)
  local prefab = name == nil and 0 or state.prefabs[name]
  local count = prefab and C.count(state.binding, prefab) or -1
  if count >= 0 then return count end
  return relay(state.classic.count, self, name)
end

function methods.prefab_of(self, entity, ...)
  local state = state_of(self)
  local prefab = C.prefab_of(state.binding, handle(entity))
  if prefab < 0 then return relay(state.classic.prefab_of, self, entity, ...) end
  if prefab == 0 then return nil end
  if not state.prefab_names[prefab] then state.prefab_names[prefab] = relay(state.classic.prefab_of, self, entity) end
  return state.prefab_names[prefab]
end

function methods.spawn_number(self, entity)
  local state = state_of(self)
  local number = C.spawn_number(state.binding, handle(entity))
  if number >= 0 then return number end
  return relay(state.classic.spawn_number, self, entity)
end

-- It names the bounds that math.random would take, to refuse them: with `...` it could not start a trace.
function methods.random(self, entity, low, high)
  local state = state_of(self)
  local drawn = type(entity) == "number" and low == nil and high == nil and c_draw(state.binding, entity) or -1
  if drawn >= 0 then return drawn end
  return relay(state.classic.random, self, entity, low, high)
end

function methods.time(self)
  local state = state_of(self)
  local time = c_clock_time(state.binding)
  if time >= 0 then return time end
  return relay(state.classic.time, self)
end

function methods.busy(self)
  local state = state_of(self)
  local busy = C.busy(state.binding)
  if busy >= 0 then return busy ~= 0 end
  return relay(state.classic.busy, self)
end

-- Games make these names up, so neither may start a trace: see NAMED in marshal.lua.
-- luacheck: push ignore 212
function methods.set_name(self, entity, text, ...)
  local state = state_of(self)
  local name = state.names[text]
  if not name or C.set_name(state.binding, handle(entity), name) ~= 0 then
    return relay(state.classic.set_name, self, entity, text)
  end
end

function methods.find(self, text, ...)
  local state = state_of(self)
  local name = state.names[text]
  local found = name and C.find(state.binding, name) or -1
  if found >= 0 then return found ~= 0 and found or nil end
  return relay(state.classic.find, self, text)
end
-- luacheck: pop

function methods.enable(self, entity, behaviour, ...)
  local state = state_of(self)
  local name, on = state.names[behaviour], select("#", ...) == 0 or ...
  if not (name and type(on) == "boolean" and C.enable(state.binding, handle(entity), name, on) == 0) then
    return relay(state.classic.enable, self, entity, behaviour, ...)
  end
end

function methods.enabled(self, entity, behaviour)
  local state = state_of(self)
  local name = state.names[behaviour]
  local on = name and C.enabled(state.binding, handle(entity), name) or -1
  if on >= 0 then return on ~= 0 end
  return relay(state.classic.enabled, self, entity, behaviour)
end

function methods.set_ticking(self, entity, behaviour, on, phase)
  local state = state_of(self)
  local name, pass = state.names[behaviour], phase == nil and 0 or PHASES[phase]
  if not (name and pass and type(on) == "boolean"
    and C.set_ticking(state.binding, handle(entity), name, pass, on) == 0) then
    return relay(state.classic.set_ticking, self, entity, behaviour, on, phase)
  end
end

calls.wear_in(spawner)
