-- Objects through the FFI: see shared.lua and lua/objects.lua. One is `{ handle, class }`.
local parts = ...
local C, marshal, objects, vec3 = parts.ffi_shared.C, parts.ffi_marshal, parts.objects, parts.vec3
local c_get, c_get_number, c_set_number, c_get_vector, c_set = C.get, C.get_number, C.set_number, C.get_vector, C.set
local numbers, ints, TURN, take_turn = marshal.numbers, marshal.ints, marshal.TURN, marshal.take_turn
local read, write, new_vector, numbers_of, type = objects.read, objects.write, vec3.new, vec3.numbers_of, type

local types = parts.native.types
local BOOL, INT, VEC3, ENTITY = types.bool.number, types.int.number, types.vec3.number, types.entity.number

local Object = { __name = "flow.object", __metatable = "flow.object", __tostring = objects.label }

-- luacheck: ignore 212
function Object.__index(self, key, ...)
  local class = self[2]
  local number = class.numbers[key]
  if number then
    local value = c_get_number(class[1], self[1], number)
    if value == value then return value end
    return (read(self, key))
  end
  local field = class.fields[key]
  if not field then return class.methods[key] or (read(self, key)) end
  local kind = field.type
  if kind == VEC3 then
    local turn = take_turn()
    if c_get_vector(class[1], self[1], field.number, numbers) == 0 then
      local x, y, z = numbers[0], numbers[1], numbers[2]
      if ints[TURN] == turn then return (new_vector(x, y, z)) end
    end
  else
    local value = c_get(class[1], self[1], field.number, kind)
    if value == value then
      if kind == INT then return value end
      if kind == BOOL then return value ~= 0 end
      if kind == ENTITY then return value ~= 0 and class.objects[value] or nil end
      return class.state.texts[value]
    end
  end
  return (read(self, key))
end

function Object.__newindex(self, key, value, ...)
  local class = self[2]
  local number = class.numbers[key]
  if number then
    if type(value) ~= "number" or c_set_number(class[1], self[1], number, value) ~= 0 then write(self, key, value) end
    return
  end
  local field, turn = class.fields[key], false
  if field and field.type == VEC3 then
    turn = field.pack(class.state, 0, numbers_of(value))
  elseif field then
    turn = field.pack(class.state, 0, value)
  end
  if not (turn and c_set(class[1], self[1], field.number, numbers, turn) == 0) then write(self, key, value) end
end

local form = {}

---@param class table A flow._Class, which gets what the metamethods look for.
function form.prepare(class)
  local state = class.world.scene._state
  class.state, class.objects, class.numbers, class.fields = state, class.world.objects, {}, {}
  for key, name in pairs(class.names) do
    if class.types[name] == "number" then
      class.numbers[key] = state.properties[name].number
    elseif class.types[name] ~= "lua" then
      class.fields[key] = state.properties[name]
    end
  end
end

---Makes an object, or gives one another class.
function form.make(class, handle, object)
  object = object or setmetatable({ handle, class }, Object)
  object[2] = class
  return object
end

jit.off(form.prepare)

return form
