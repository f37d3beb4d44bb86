-- Objects through the FFI: see shared.lua and lua/objects.lua. One is a table of its handle and its class's codes.
--
-- A trace cannot hoist what depends on the object, so a field of one word takes a single look-up. That gives its
-- code: the address of a `field` (see entry_points.c). It is negated for an entity or a name, and FAR further from 0
-- for a bool or an entity, so that a trace tells the type by two comparisons. The codes also hold the tables
-- that such a field needs, under keys that no game would use.
local parts = ...
local each_pair = parts.each_pair
local ffi = require "ffi"
local C, marshal, objects, vec3 = parts.ffi_shared.C, parts.ffi_marshal, parts.objects, parts.vec3
local c_get_field, c_set_field, c_get_vector, c_set = C.get_field, C.set_field, C.get_vector, C.set
local numbers, ints, TURN, take_turn = marshal.numbers, marshal.ints, marshal.TURN, marshal.take_turn
local read, write, new_vector, numbers_of = objects.read, objects.write, vec3.new, vec3.numbers_of
local c_get_quat, new_quat, numbers_of_quat = C.get_quat, parts.quat.new, parts.quat.numbers_of
local type, FAR = type, 2 ^ 48
local HANDLE, CODES, CLASS, OBJECTS, TEXTS = objects.HANDLE, objects.CODES, objects.CLASS, -4.25, -5.25

local types = parts.native.types
local VEC3, QUAT = types.vec3.number, types.quat.number
local BOOL, ENTITY, NAME = types.bool.number, types.entity.number, types.name.number

local Accessors = ffi.typeof("struct { uint32_t property; uint64_t stamp; void *table, *column, *scene; }[?]")
local Object = { __name = "flow.object", __metatable = "flow.object", __tostring = objects.label }

-- luacheck: ignore 212
function Object.__index(self, key, ...)
  local codes = self[CODES]
  local code = codes[key]
  if code and code > 0 then
    if code < FAR then
      local value = c_get_field(code, self[HANDLE])
      if value == value then return value end
    else
      local value = c_get_field(code - FAR, self[HANDLE])
      if value > 0 then return true elseif value == 0 then return false end
    end
    return (read(self, key))
  elseif code then
    if code > -FAR then
      local value = c_get_field(-code, self[HANDLE])
      if value >= 0 then return codes[TEXTS][value] end
    else
      local value = c_get_field(-FAR - code, self[HANDLE])
      if value > 0 then return codes[OBJECTS][value] elseif value == 0 then return nil end
    end
    return (read(self, key))
  end
  local class = codes[CLASS]
  local field = class.fields[key]
  if not field then return class.methods[key] or (read(self, key)) end
  local turn = take_turn()
  if field.type == QUAT then
    if c_get_quat(class[1], self[HANDLE], field.number, numbers) == 0 then
      local x, y, z, w = numbers[0], numbers[1], numbers[2], numbers[3]
      if ints[TURN] == turn then return (new_quat(x, y, z, w)) end
    end
  elseif c_get_vector(class[1], self[HANDLE], field.number, numbers) == 0 then
    local x, y, z = numbers[0], numbers[1], numbers[2]
    if ints[TURN] == turn then return (new_vector(x, y, z)) end
  end
  return (read(self, key))
end

function Object.__newindex(self, key, value, ...)
  local codes = self[CODES]
  local code, number = codes[key], nil
  if code and type(value) == "number" and code > 0 and code < FAR then
    number = value
  elseif code and type(value) == "boolean" and code > FAR then
    code, number = code - FAR, value and 1 or 0
  elseif code and type(value) == "string" and code < 0 and code > -FAR then
    code, number = -code, codes[CLASS].state.names[value]
  end
  if number then
    if c_set_field(code, self[HANDLE], number) ~= 0 then write(self, key, value) end
    return
  end
  local class = codes[CLASS]
  local field, turn = class.fields[key], false
  if field and field.type == VEC3 then
    turn = field.pack(class.state, 0, numbers_of(value))
  elseif field and field.type == QUAT then
    turn = field.pack(class.state, 0, numbers_of_quat(value))
  elseif field then
    turn = field.pack(class.state, 0, value)
  end
  if not (turn and c_set(class[1], self[HANDLE], field.number, numbers, turn) == 0) then write(self, key, value) end
end

local form = {}

---@param class table A flow._Class, which gets what the metamethods look for.
function form.prepare(class)
  local state, scalars = class.world.scene._state, {}
  class.state, class.fields = state, {}
  class.codes = { [CLASS] = class, [OBJECTS] = class.world.objects, [TEXTS] = state.texts }
  for key, name in each_pair(class.names) do
    class.fields[key] = class.types[name] ~= "lua" and state.properties[name] or nil
    if class.fields[key] and class.fields[key].count == 1 then scalars[#scalars + 1] = key end
  end
  class.accessors = Accessors(#scalars)
  for i, key in ipairs(scalars) do
    local accessor, field = class.accessors + (i - 1), class.fields[key]
    accessor.scene, accessor.property = class[1], field.number
    local address = tonumber(ffi.cast("uintptr_t", accessor))
    if field.type == BOOL or field.type == ENTITY then address = address + FAR end
    class.codes[key] = (field.type == ENTITY or field.type == NAME) and -address or address
  end
end

---Makes an object, or gives one another class.
function form.make(class, handle, object)
  object = object or setmetatable({ [HANDLE] = handle, [CODES] = class.codes }, Object)
  object[CODES] = class.codes
  return object
end

jit.off(form.prepare)

return form
