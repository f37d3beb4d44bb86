-- Properties through the FFI: see shared.lua.
local parts = ...
local each_pair = parts.each_pair
local calls, relay, numbers = parts.ffi_shared, parts.native.relay, parts.ffi_marshal.numbers
local C, methods, state_of, handle = calls.C, calls.methods, calls.state_of, calls.handle
local type, select, c_get, c_get_vector, c_set = type, select, C.get, C.get_vector, C.set
local take_turn, ints, TURN = parts.ffi_marshal.take_turn, parts.ffi_marshal.ints, parts.ffi_marshal.TURN

local types = parts.native.types
local BOOL, INT, NUMBER = types.bool.number, types.int.number, types.number.number
local VEC3, QUAT, ENTITY = types.vec3.number, types.quat.number, types.entity.number

local function read_vector(binding, entity, number)
  local turn = take_turn()
  if c_get_vector(binding, entity, number, numbers) ~= 0 then return nil end
  local x, y, z = numbers[0], numbers[1], numbers[2]
  if ints[TURN] == turn then return x, y, z end
end

local function read_quat(binding, entity, number)
  local turn = take_turn()
  if C.get_quat(binding, entity, number, numbers) ~= 0 then return nil end
  local x, y, z, w = numbers[0], numbers[1], numbers[2], numbers[3]
  if ints[TURN] == turn then return x, y, z, w end
end

function methods.get(self, entity, name, ...)
  local state = state_of(self)
  local property = state.properties[name]
  if property and type(entity) == "number" then
    local kind = property.type
    if kind == VEC3 then
      local x, y, z = read_vector(state.binding, entity, property.number)
      if x then return x, y, z end
    elseif kind == QUAT then
      local x, y, z, w = read_quat(state.binding, entity, property.number)
      if x then return x, y, z, w end
    else
      local value = c_get(state.binding, entity, property.number, kind)
      if value == value then
        if kind == NUMBER or kind == INT then return value end
        if kind == BOOL then return value ~= 0 end
        if kind == ENTITY then return value ~= 0 and value or nil end
        return state.texts[value]
      end
    end
  end
  return relay(state.classic.get, self, entity, name, ...)
end

function methods.set(self, entity, name, ...)
  local state = state_of(self)
  local property = state.properties[name]
  local turn = property and select("#", ...) == property.count and property.pack(state, 0, ...)
  if not (turn and type(entity) == "number" and c_set(state.binding, entity, property.number, numbers, turn) == 0) then
    return relay(state.classic.set, self, entity, name, ...)
  end
end

local function getter(state, property, classic)
  local binding, number, kind, texts = state.binding, property.number, property.type, state.texts
  if kind == VEC3 then
    return function(entity)
      if type(entity) == "number" then
        local x, y, z = read_vector(binding, entity, number)
        if x then return x, y, z end
      end
      return relay(classic, entity)
    end
  elseif kind == QUAT then
    return function(entity)
      if type(entity) == "number" then
        local x, y, z, w = read_quat(binding, entity, number)
        if x then return x, y, z, w end
      end
      return relay(classic, entity)
    end
  elseif kind == NUMBER or kind == INT then
    return function(entity)
      local value = type(entity) == "number" and c_get(binding, entity, number, kind)
      if value and value == value then return value end
      return relay(classic, entity)
    end
  end
  return function(entity, ...)
    local value = type(entity) == "number" and c_get(binding, entity, number, kind)
    if not value or value ~= value then return relay(classic, entity, ...) end
    if kind == BOOL then return value ~= 0 end
    if kind == ENTITY then return value ~= 0 and value or nil end
    return texts[value]
  end
end

local function setter(state, property, classic)
  local binding, number, count, pack = state.binding, property.number, property.count, property.pack
  return function(entity, ...)
    local turn = select("#", ...) == count and pack(state, 0, ...)
    if not (turn and type(entity) == "number" and c_set(binding, entity, number, numbers, turn) == 0) then
      return relay(classic, entity, ...)
    end
  end
end

function methods.property(self, name, ...)
  local state = state_of(self)
  local property = state.properties[name]
  if not property or select("#", ...) > 0 or C.busy(state.binding) < 0 then
    return relay(state.classic.property, self, name, ...)
  end
  if not property.get then
    local get, set = relay(state.classic.property, self, name)
    property.get, property.set = getter(state, property, get), setter(state, property, set)
  end
  return property.get, property.set
end

function methods.has(self, entity, name, ...)
  local state = state_of(self)
  local property = state.properties[name]
  local has = property and C.has(state.binding, handle(entity), property.number) or -1
  if has >= 0 then return has ~= 0 end
  return relay(state.classic.has, self, entity, name, ...)
end

-- A variable may come out of a reload with another type and number.
function methods.reload(self, ...)
  local state = state_of(self)
  for name in each_pair(state.properties) do state.properties[name] = nil end
  return relay(state.classic.reload, self, ...)
end

for _, kind in ipairs { NUMBER, VEC3, QUAT, BOOL } do calls.wear_in(getter, {}, { type = kind }) end
calls.wear_in(setter, {}, {})
