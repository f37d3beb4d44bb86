-- Balls as objects, with a method for each of the two behaviours.
local balls = {}

---@class bounce.Ball
---@field drag number
---@field bounciness number
local Ball = {}
Ball.__index = Ball

function Ball:kick(x, y, z) self.vx, self.vy, self.vz = self.vx + x, self.vy + y, self.vz + z end

function Ball:move(dt)
  local damping = 1 - self.drag * dt
  local vx, vy, vz = self.vx * damping, (self.vy - 9.81 * dt) * damping, self.vz * damping
  self.vx = vx
  self.vy = vy
  self.vz = vz
  self.x = self.x + vx * dt
  self.y = self.y + vy * dt
  self.z = self.z + vz * dt
end

function Ball:hit_walls()
  local x, y, z = self.x, self.y, self.z
  if x > 10 or x < -10 then self.x, self.vx = x > 0 and 10.0 or -10.0, -self.vx * self.bounciness end
  if y > 10 or y < -10 then self.y, self.vy = y > 0 and 10.0 or -10.0, -self.vy * self.bounciness end
  if z > 10 or z < -10 then self.z, self.vz = z > 0 and 10.0 or -10.0, -self.vz * self.bounciness end
end

local game = {}

function game.setup(_, _, run)
  for id = 1, run.count do
    local x, y, z = run.get(id, "position")
    local vx, vy, vz = run.get(id, "velocity")
    balls[id] = setmetatable({
      x = x, y = y, z = z, vx = vx, vy = vy, vz = vz, drag = run.get(id, "drag"),
      bounciness = run.get(id, "bounciness"),
    }, Ball)
  end
end

function game.update(dt, count, event, entity, x, y, z)
  for i = 1, count do
    local ball = balls[entity[i]]
    ball[event[i]](ball, x[i], y[i], z[i])
  end
  for i = 1, #balls do
    local ball = balls[i]
    ball:move(dt)
    ball:hit_walls()
  end
end

function game.state(put)
  for id, ball in ipairs(balls) do
    put(id, { position = { ball.x, ball.y, ball.z }, velocity = { ball.vx, ball.vy, ball.vz } })
  end
end

return game
