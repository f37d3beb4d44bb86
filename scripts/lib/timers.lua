-- A general timer list for a game with a fixed time step, shared by the plain.lua files. It has a
-- bucket for each frame in which something is due, so starting and firing take constant time.

local ceil, remove = math.ceil, table.remove

local CLOCK_RATE = 705600000 -- the scene rounds times to these units, and a twin must fire when it does

local Timers = {}

---The methods keep their state in upvalues, which an interpreter reaches sooner than fields.
---@param dt number
---@return Timers
function Timers.new(dt)
  local step = math.floor(dt * CLOCK_RATE + 0.5) -- a frame, in the clock's units
  local frame, rate, slack = 0, CLOCK_RATE / step, 0.5 / step
  local buckets = {} -- by frame: the index of the last item, then callbacks, objects and arguments
  local spare = {} -- buckets to use again
  local latest_seconds, latest_bucket = -1.0, {} -- timers often start in runs that have one delay
  local interpreted = not (jit and jit.status()) -- to the JIT, finding the bucket is cheaper than a branch

  ---@class Timers
  ---@field now number seconds since the start
  ---@field frame integer
  ---@field rate number frames in a second
  local timers = { now = 0.0, frame = frame, rate = rate }

  -- luacheck: ignore 212/self

  ---Calls `callback(object, argument)` in the first later frame by which that time has passed.
  ---@param seconds number above 0
  ---@param callback function
  ---@param object any
  ---@param argument? any
  function timers:after(seconds, callback, object, argument)
    local bucket = latest_bucket
    if seconds ~= latest_seconds then
      local due = frame + ceil(seconds * rate - slack)
      bucket = buckets[due]
      if not bucket then
        bucket = remove(spare) or { 1 }
        buckets[due] = bucket
      end
      if interpreted then latest_seconds, latest_bucket = seconds, bucket end
    end
    local last = bucket[1] + 3
    bucket[1] = last
    bucket[last - 2] = callback
    bucket[last - 1] = object
    bucket[last] = argument or false
  end

  ---Call it first in each frame.
  function timers:advance()
    frame, latest_seconds = frame + 1, -1.0
    self.frame, self.now = frame, frame * step / CLOCK_RATE
  end

  ---Fires this frame's timers, in the order of their starting.
  function timers:fire()
    local bucket = buckets[frame]
    if not bucket then return end
    for i = 2, bucket[1], 3 do bucket[i](bucket[i + 1], bucket[i + 2]) end
    bucket[1], buckets[frame] = 1, nil
    spare[#spare + 1] = bucket
  end

  return timers
end

return Timers
