-- The formulas that vectors and rotations share, on plain numbers. They take the steps of
-- flow/compiler/nodes/geometry.c in the same order, so that a script and a graph give the same bits.
local sqrt, floor, abs, PI = math.sqrt, math.floor, math.abs, math.pi
local LARGE, SMALL = 2.0 ^ 700, 2.0 ^ -700
local geometry = {}

---@param x number
---@param y number
---@param z number
---@param w number 0 for a vector.
---@return number length
---@return number x, number y, number z, number w Divided by the length, or zeros if that is 0 or NaN.
function geometry.direction(x, y, z, w)
  x, y, z, w = x * 1.0, y * 1.0, z * 1.0, w * 1.0
  local square, scale = x * x + y * y + z * z + w * w, 1.0
  if square < SMALL or square > LARGE then
    scale = square < SMALL and LARGE or SMALL
    x, y, z, w = x * scale, y * scale, z * scale, w * scale
    square = x * x + y * y + z * z + w * w
  end
  local size = sqrt(square)
  if size > 0 then return size / scale, x / size, y / size, z / size, w / size end
  return size, 0.0, 0.0, 0.0, 0.0
end

---@return number, number, number
function geometry.cross(ax, ay, az, bx, by, bz) return ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx end

---atan2(y, x) for a `y` that is not negative. Two zeros, or a NaN, give 0.
---@param y number
---@param x number
---@return number
function geometry.arc(y, x)
  local low, high = y, abs(x)
  local steep = high < low
  if steep then low, high = high, low end
  local wide = high * 0.41421356237309503 < low
  local u = wide and (low - high) / (low + high) or high > 0 and low / high or 0.0
  local s = u * u
  local rest = s * (s * (s * (s * (s * -0.019174543572021332 + 0.03922974453661223) - 0.05085383488842831)
    + 0.058581362519061465) - 0.06664509989818045)
  rest = s * (s * (s * (rest + 0.07692183087342026) - 0.0909090457366906) + 0.11111111015146714)
  rest = s * (s * (s * (rest - 0.1428571428466518) + 0.19999999999995513) - 0.3333333333333333)
  local angle = u + u * rest
  if wide then angle = angle + PI / 4 end
  if steep then angle = PI / 2 - angle end
  if x < 0 then angle = PI - angle end
  return angle > 0 and angle or 0.0
end

---@param angle number
---@return number sine, number cosine
function geometry.circle_point(angle)
  local turns = floor(angle * (2 / PI) + 0.5)
  local rest = angle - turns * 1.5707963267341256 - turns * 6.077100506303966e-11 - turns * 2.0222662487959506e-21
  if rest < -0.8 then rest = -0.8 elseif rest > 0.8 then rest = 0.8 end
  local s = rest * rest
  local odd = s * (s * (s * (s * (1 / 355687428096000) - 1 / 1307674368000) + 1 / 6227020800) - 1 / 39916800)
  odd = s * (s * (s * (s * (odd + 1 / 362880) - 1 / 5040) + 1 / 120) - 1 / 6)
  local even = s * (s * (s * (s * (1 / 20922789888000) - 1 / 87178291200) + 1 / 479001600) - 1 / 3628800)
  even = s * (s * (s * (s * (even + 1 / 40320) - 1 / 720) + 1 / 24) - 1 / 2)
  local sine, cosine, quarter = rest + rest * odd, even + 1, turns % 4
  if quarter == 1 or quarter == 3 then sine, cosine = cosine, -sine end
  if quarter >= 2 then return -sine, -cosine end
  return sine, cosine
end

return geometry
