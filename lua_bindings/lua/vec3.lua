-- Vectors as values. One never changes, so that writing to a part of a field's copy cannot pass for
-- writing to the field. Its numbers are under keys of their own for that reason; core/objects.c and
-- ffi/marshal.lua read them there too.
local parts = ...
local raise, geometry = parts.native.raise, parts.geometry
local type, setmetatable, getmetatable, sqrt = type, setmetatable, getmetatable, math.sqrt

local Vec3, methods = { __name = "flow.vec3" }, {}

---@param x number
---@param y number
---@param z number
---@return flow.Vec3
local function new(x, y, z)
  local made = setmetatable({ _x = x, _y = y, _z = z }, Vec3)
  return made
end

---The numbers of a flow.vec3 or of `{ x, y, z }`, and nothing for any other value.
---@return number?, number?, number?
local function numbers_of(value)
  if getmetatable(value) == Vec3 then return value._x, value._y, value._z end
  if type(value) ~= "table" or getmetatable(value) or #value ~= 3 then return nil end
  local x, y, z = value[1], value[2], value[3]
  if type(x) == "number" and type(y) == "number" and type(z) == "number" then return x, y, z end
end

---@param operation string
---@return number, number, number
local function operand(value, operation)
  local x, y, z = numbers_of(value)
  if not x then raise(("%s needs a vec3 or { x, y, z }, but got %s"):format(operation, parts.declare.shown(value))) end
  return x --[[@as number]], y --[[@as number]], z --[[@as number]]
end

---@param operation string
---@return number
local function number(value, operation)
  if type(value) ~= "number" then
    raise(("%s needs a number, but got %s"):format(operation, parts.declare.shown(value)))
  end
  return value
end

local function scaled_wrongly(operation, factor)
  raise(("a vec3 can be %s only by a number, not by %s"):format(operation, parts.declare.shown(factor)))
end

function Vec3.__add(a, b)
  local ax, ay, az = operand(a, "+")
  local bx, by, bz = operand(b, "+")
  return (new(ax + bx, ay + by, az + bz))
end

function Vec3.__sub(a, b)
  local ax, ay, az = operand(a, "-")
  local bx, by, bz = operand(b, "-")
  return (new(ax - bx, ay - by, az - bz))
end

function Vec3.__mul(v, factor)
  if getmetatable(v) ~= Vec3 then v, factor = factor, v end
  if type(factor) ~= "number" then scaled_wrongly("multiplied", factor) end
  return (new(v._x * factor, v._y * factor, v._z * factor))
end

function Vec3.__div(v, divisor)
  if type(divisor) ~= "number" then scaled_wrongly("divided", divisor) end
  return (new(v._x / divisor, v._y / divisor, v._z / divisor))
end

function Vec3.__unm(v) return (new(-v._x, -v._y, -v._z)) end

function Vec3.__eq(a, b)
  return getmetatable(a) == getmetatable(b) and a._x == b._x and a._y == b._y and a._z == b._z
end

function Vec3.__tostring(v) return ("(%.14g, %.14g, %.14g)"):format(v._x, v._y, v._z) end

function Vec3.__index(v, key)
  if key == "x" or key == 1 then return v._x end
  if key == "y" or key == 2 then return v._y end
  if key == "z" or key == 3 then return v._z end
  local method = methods[key]
  if not method and type(key) == "string" then raise(('a vec3 has x, y and z, but no "%s"'):format(key)) end
  return method
end

function Vec3.__newindex(_, key)
  key = ({ y = "y", z = "z", "x", "y", "z" })[key] or "x"
  raise(("a vec3 cannot be changed: assign a new one, as in self.position = self.position:with { %s = 1 }"):format(key))
end

function methods.unpack(v) return v._x, v._y, v._z end

function methods.length(v) return (sqrt(v._x * v._x + v._y * v._y + v._z * v._z)) end

function methods.distance(v, other)
  local x, y, z = operand(other, "distance")
  x, y, z = v._x - x, v._y - y, v._z - z
  return (sqrt(x * x + y * y + z * z))
end

function methods.normalize(v)
  local length = methods.length(v)
  if length == 0 then return (new(0.0, 0.0, 0.0)) end
  return (new(v._x / length, v._y / length, v._z / length))
end

function methods.dot(v, other)
  local x, y, z = operand(other, "dot")
  return v._x * x + v._y * y + v._z * z
end

function methods.cross(v, other)
  local x, y, z = operand(other, "cross")
  return (new(v._y * z - v._z * y, v._z * x - v._x * z, v._x * y - v._y * x))
end

function methods.angle(v, other)
  local x, y, z = operand(other, "angle")
  local _, ax, ay, az = geometry.direction(v._x, v._y, v._z, 0)
  local _, bx, by, bz = geometry.direction(x, y, z, 0)
  x, y, z = geometry.cross(ax, ay, az, bx, by, bz)
  return (geometry.arc(sqrt(x * x + y * y + z * z), ax * bx + ay * by + az * bz))
end

function methods.move_toward(v, target, step)
  local x, y, z = operand(target, "move_toward")
  local length, dx, dy, dz = geometry.direction(x - v._x, y - v._y, z - v._z, 0)
  if length <= number(step, "move_toward") then return (new(x * 1.0, y * 1.0, z * 1.0)) end
  return (new(v._x + dx * step, v._y + dy * step, v._z + dz * step))
end

---What users call. Lua 5.4's integers become floats, which never wrap round.
---@return flow.Vec3
local function construct(x, y, z)
  if y == nil and z == nil then
    if x == nil then x, y, z = 0, 0, 0 else x, y, z = numbers_of(x) end
  end
  if type(x) ~= "number" or type(y) ~= "number" or type(z) ~= "number" then
    raise("flow.vec3 needs three numbers, or { x, y, z }")
  end
  return (new(x * 1.0, y * 1.0, z * 1.0))
end

function methods.with(v, changes)
  if type(changes) ~= "table" or (changes.x or changes.y or changes.z) == nil then
    raise("with needs a table that has x, y or z, as in v:with { y = 0 }")
  end
  return (construct(changes.x or v._x, changes.y or v._y, changes.z or v._z))
end

return { new = new, construct = construct, numbers_of = numbers_of, operand = operand, number = number,
  metatable = Vec3 }
