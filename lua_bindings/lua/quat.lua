-- Rotations as values, which never change. They take the steps of flow/compiler/nodes/rotations.c in
-- the same order. Their keys differ from a vector's, so that core/objects.c cannot take one for the other.
local parts = ...
local raise, vec3, geometry = parts.native.raise, parts.vec3, parts.geometry
local direction, cross, vector_operand, number_operand = geometry.direction, geometry.cross, vec3.operand, vec3.number
local type, setmetatable, getmetatable, sqrt, abs = type, setmetatable, getmetatable, math.sqrt, math.abs

local Quat, methods = { __name = "flow.quat" }, {}

---@param x number
---@param y number
---@param z number
---@param w number
---@return flow.Quat
local function new(x, y, z, w)
  local made = setmetatable({ _i = x, _j = y, _k = z, _w = w }, Quat)
  return made
end

---The numbers of a flow.quat or of `{ x, y, z, w }`, and nothing for any other value. Lua 5.4's integers
---become floats, which never wrap round.
---@return number?, number?, number?, number?
local function numbers_of(value)
  if getmetatable(value) == Quat then return value._i, value._j, value._k, value._w end
  if type(value) ~= "table" or getmetatable(value) or #value ~= 4 then return nil end
  local x, y, z, w = value[1], value[2], value[3], value[4]
  if type(x) == "number" and type(y) == "number" and type(z) == "number" and type(w) == "number" then
    return x * 1.0, y * 1.0, z * 1.0, w * 1.0
  end
end

---@param operation string
---@return number, number, number, number
local function operand(value, operation)
  local x, y, z, w = numbers_of(value)
  if not x then
    raise(("%s needs a quat or { x, y, z, w }, but got %s"):format(operation, parts.declare.shown(value)))
  end
  return x --[[@as number]], y --[[@as number]], z --[[@as number]], w --[[@as number]]
end

local function product(ax, ay, az, aw, bx, by, bz, bw)
  local x, y, z = cross(ax, ay, az, bx, by, bz)
  return bx * aw + ax * bw + x, by * aw + ay * bw + y, bz * aw + az * bw + z, aw * bw - (ax * bx + ay * by + az * bz)
end

local function or_identity(x, y, z, w) return x, y, z, x * x + y * y + z * z + w * w > 0 and w or 1.0 end

local function unit(...)
  local length, x, y, z, w = direction(...)
  return x, y, z, length > 0 and w or 1.0
end

local function about_axis(angle, length, x, y, z)
  local sine, cosine = geometry.circle_point(angle * 0.5)
  return x * sine, y * sine, z * sine, length > 0 and cosine or 1.0
end

---The angle and the axis of the shorter turn from `q` to the other.
---@return number angle, number length, number x, number y, number z
local function turn_between(q, ...)
  local x, y, z, w = unit(q._i, q._j, q._k, q._w)
  x, y, z, w = product(0.0 - x, 0.0 - y, 0.0 - z, w, unit(...))
  if w < 0 then x, y, z = 0.0 - x, 0.0 - y, 0.0 - z end
  local length, ax, ay, az = direction(x, y, z, 0)
  return 2 * geometry.arc(length, abs(w)), length, ax, ay, az
end

local function turned(q, ...)
  local x, y, z, w = unit(q._i, q._j, q._k, q._w)
  return (new(product(x, y, z, w, about_axis(...))))
end

function methods.rotate(q, vector)
  local x, y, z, w, vx, vy, vz = q._i, q._j, q._k, q._w, vector_operand(vector, "rotate")
  local square = x * x + y * y + z * z + w * w
  local scale = square > 0 and 2 / square or 0.0
  local sx, sy, sz = cross(x, y, z, vx, vy, vz)
  x, y, z = cross(x, y, z, sx, sy, sz)
  return (vec3.new(vx + (sx * w + x) * scale, vy + (sy * w + y) * scale, vz + (sz * w + z) * scale))
end

function Quat.__mul(a, b)
  if getmetatable(a) == Quat and vec3.numbers_of(b) then return (methods.rotate(a, b)) end
  local x, y, z, w = or_identity(operand(a, "*"))
  return (new(product(x, y, z, w, or_identity(operand(b, "*")))))
end

function Quat.__eq(a, b)
  return getmetatable(a) == getmetatable(b) and a._i == b._i and a._j == b._j and a._k == b._k and a._w == b._w
end

function Quat.__tostring(q) return ("(%.14g, %.14g, %.14g, %.14g)"):format(q._i, q._j, q._k, q._w) end

function Quat.__index(q, key)
  if key == "x" or key == 1 then return q._i end
  if key == "y" or key == 2 then return q._j end
  if key == "z" or key == 3 then return q._k end
  if key == "w" or key == 4 then return q._w end
  local method = methods[key]
  if not method and type(key) == "string" then raise(('a quat has x, y, z and w, but no "%s"'):format(key)) end
  return method
end

function Quat.__newindex() raise("a quat cannot be changed: assign a new one") end

function methods.unpack(q) return q._i, q._j, q._k, q._w end

function methods.inverse(q) return (new(0.0 - q._i, 0.0 - q._j, 0.0 - q._k, q._w)) end

function methods.normalize(q) return (new(unit(q._i, q._j, q._k, q._w))) end

function methods.dot(q, other)
  local x, y, z, w = operand(other, "dot")
  return q._i * x + q._j * y + q._k * z + q._w * w
end

function methods.angle(q, other) return (turn_between(q, operand(other, "angle"))) end

function methods.slerp(q, other, t)
  local x, y, z, w = operand(other, "slerp")
  if number_operand(t, "slerp") == 0 then return q elseif t == 1 then return (new(x, y, z, w)) end
  local angle, length, ax, ay, az = turn_between(q, x, y, z, w)
  return (turned(q, angle * t, length, ax, ay, az))
end

function methods.move_toward(q, target, step)
  local x, y, z, w = operand(target, "move_toward")
  local angle, length, ax, ay, az = turn_between(q, x, y, z, w)
  if angle <= number_operand(step, "move_toward") then return (new(x, y, z, w)) end
  return (turned(q, step, length, ax, ay, az))
end

local quat = { new = new, numbers_of = numbers_of, metatable = Quat }

---@return flow.Quat
function quat.construct(x, y, z, w)
  if y == nil and z == nil and w == nil then
    if x == nil then x, y, z, w = 0, 0, 0, 1 else x, y, z, w = numbers_of(x) end
  end
  if type(x) ~= "number" or type(y) ~= "number" or type(z) ~= "number" or type(w) ~= "number" then
    raise("flow.quat needs four numbers, or { x, y, z, w }")
  end
  return (new(x * 1.0, y * 1.0, z * 1.0, w * 1.0))
end

---@return flow.Quat
function quat.axis_angle(axis, angle)
  local x, y, z = vector_operand(axis, "flow.axis_angle")
  return (new(about_axis(number_operand(angle, "flow.axis_angle"), direction(x, y, z, 0))))
end

local function from_axes(xx, xy, xz, yx, yy, yz, zx, zy, zz)
  local x, y, z, w = yz - zy, zx - xz, xy - yx, (1 + xx) + (yy + zz)
  local most, of_x, of_y, of_z = w, (1 + xx) - (yy + zz), (1 + yy) - (zz + xx), (1 + zz) - (xx + yy)
  if most < of_x then most, x, y, z, w = of_x, of_x, xy + yx, zx + xz, yz - zy end
  if most < of_y then most, x, y, z, w = of_y, xy + yx, of_y, yz + zy, zx - xz end
  if most < of_z then x, y, z, w = zx + xz, yz + zy, of_z, xy - yx end
  local size = sqrt(x * x + y * y + z * z + w * w)
  return (new(x / size, y / size, z / size, w / size))
end

---The cross product of two directions, or nothing if they lie on one line but for rounding.
local function across(...)
  local x, y, z = cross(...)
  if x * x + y * y + z * z > 1e-24 then return x, y, z end
end

---@return flow.Quat
function quat.look_at(forward, up)
  local x, y, z = vector_operand(forward, "flow.look_at")
  local length, fx, fy, fz = direction(x, y, z, 0)
  fz = length > 0 and fz or 1.0
  if up == nil then x, y, z = 0, 1, 0 else x, y, z = vector_operand(up, "flow.look_at") end
  local _, ux, uy, uz = direction(x, y, z, 0)
  local sx, sy, sz = across(ux, uy, uz, fx, fy, fz)
  if not sx then sx, sy, sz = across(0.0, 1.0, 0.0, fx, fy, fz) end
  if not sx then sx, sy, sz = 1.0, 0.0, 0.0 end
  ux, uy, uz = cross(fx, fy, fz, sx, sy, sz)
  local size = sqrt(ux * ux + uy * uy + uz * uz)
  ux, uy, uz = ux / size, uy / size, uz / size
  x, y, z = cross(ux, uy, uz, fx, fy, fz)
  return (from_axes(x, y, z, ux, uy, uz, fx, fy, fz))
end

return quat
