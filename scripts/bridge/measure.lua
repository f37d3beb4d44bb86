-- Timing a statement for crossing.lua and fields.lua. Times are processor time, the best of several rounds.
local measure = { ENTITIES = 1000 }

local ROUNDS, ROUND_SECONDS = 5, 0.01

---@param pass fun() does one thing for each entity
---@return number nanoseconds for one entity
function measure.time(pass)
  local best = math.huge
  for round = 0, ROUNDS do
    local passes, began = 0, os.clock()
    repeat
      for _ = 1, 10 do pass() end
      passes = passes + 10
    until os.clock() - began >= ROUND_SECONDS
    if round > 0 then best = math.min(best, (os.clock() - began) / passes) end
  end
  return best / measure.ENTITIES * 1e9
end

---A loop of its own for each measurement, so that none inherits another's traces.
---@param statement string It may use `i`, set `kept`, and name the further arguments `scene`, `all` and `handler`.
---@return fun()
function measure.pass_of(statement, ...)
  if jit then jit.flush() end
  local text = "local scene, all, handler = ... return function() local kept for i = 1, %d do %s end return kept end"
  return assert(load(text:format(measure.ENTITIES, statement)))(...)
end

return measure
