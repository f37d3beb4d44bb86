-- A general timer list for a game with a fixed time step, shared by the plain.lua files. It has a
-- bucket for each frame in which something is due, so starting and firing take constant time.

local ceil = math.ceil

local CLOCK_RATE = 705600000 -- the scene rounds times to these units, and a twin must fire when it does

---@class Timers
---@field now number seconds since the start
---@field frame integer
---@field private step integer a frame, in the clock's units
---@field rate number frames in a second
---@field private slack number
---@field private buckets table<integer, table> by frame: how many items, then callbacks, objects and arguments
---@field private spare table[] buckets to use again
local Timers = {}
Timers.__index = Timers

---@param dt number
---@return Timers
function Timers.new(dt)
  local step = math.floor(dt * CLOCK_RATE + 0.5)
  return setmetatable({
    now = 0.0, frame = 0, step = step, rate = CLOCK_RATE / step, slack = 0.5 / step, buckets = {}, spare = {},
  }, Timers)
end

---Calls `callback(object, argument)` in the first later frame by which that time has passed.
---@param seconds number above 0
---@param callback function
---@param object any
---@param argument? any
function Timers:after(seconds, callback, object, argument)
  local due = self.frame + ceil(seconds * self.rate - self.slack)
  local bucket = self.buckets[due]
  if not bucket then
    bucket = table.remove(self.spare) or { 1 }
    self.buckets[due] = bucket
  end
  local last = bucket[1]
  bucket[last + 1] = callback
  bucket[last + 2] = object
  bucket[last + 3] = argument or false
  bucket[1] = last + 3
end

---Call it first in each frame.
function Timers:advance()
  self.frame = self.frame + 1
  self.now = self.frame * self.step / CLOCK_RATE
end

---Fires this frame's timers, in the order of their starting.
function Timers:fire()
  local bucket = self.buckets[self.frame]
  if not bucket then return end
  for i = 2, bucket[1], 3 do bucket[i](bucket[i + 1], bucket[i + 2]) end
  bucket[1], self.buckets[self.frame] = 1, nil
  self.spare[#self.spare + 1] = bucket
end

return Timers
