-- What LuaJIT's methods share. They are the classic ones again, through the FFI, so that a trace runs
-- through them. Each tries entry_points.c, and leaves whatever is unusual or wrong to the classic method.
--
-- Three things keep them fast. They are shared by all scenes and find theirs in `_state`, so a trace
-- serves the next scene too and holds none alive. No fast path ends in a tail call, since a trace may
-- hold only a few. And a method that branches takes `...`, so that it never starts a trace of its own,
-- whose side traces would wander into its callers. The small functions below it do start traces,
-- which serve callers that are still interpreted. A trace has room for 500 constants, of which a call
-- or a field takes about three, so the entry points that ticks use most are kept in locals.
local parts = ...
local each_pair = parts.each_pair
local ffi = require "ffi"
local type = type
local constants = parts.native.constants
local calls = { C = {}, methods = {}, FAILED = constants.FAILED, STAGED = constants.STAGED }

-- On x86, LuaJIT may put off a load from C memory until the value is used, even past a call that
-- overwrites it. It never moves one past a store, so each call starts with one.
local ENTRY_POINT = [[
local run, fence = ...
return function(%s)
  fence[0] = 0
  return (run(%s))
end]]

local fence = ffi.new("int32_t[1]")
for name, point in each_pair(parts.native.entry_points) do
  local _, commas = point.type:gsub(",", "")
  local parameters = "a0"
  for i = 1, commas do parameters = parameters .. ", a" .. i end
  local source = ENTRY_POINT:format(parameters, parameters)
  calls.C[name] = assert(load(source, "=flow." .. name))(ffi.cast(point.type, point.address), fence)
end

function calls.state_of(self)
  local state = type(self) == "table" and self._state
  if not state then error("a method needs its own scene first: call it with a colon, as in scene:time()", 3) end
  return state
end

---What entry_points.c takes for the entity that a call is about. It declines a negative one.
function calls.handle(entity)
  if type(entity) == "number" then return entity end
  return entity == nil and 0 or -1
end

---LuaJIT builds a closure into a trace until it has seen three of its kind, and would keep its scene.
---@param make function Makes one closure.
function calls.wear_in(make, ...)
  for _ = 1, 3 do make(...) end
end

return calls
