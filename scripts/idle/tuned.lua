-- Timers are a list for each frame, so a frame touches only the lamps that something happens to.
-- With so many lamps each touch is a cache miss, so a lamp is one number: its passes, above the count
-- of those who are nearby. It is lit while that count is not 0.
local tuning = require "lib.tuning"
-- luacheck: ignore 431 432

local function start(run, records)
  local turn, waiting = tuning.delay(run, 2, "record"), 0

  local function frame(count, _, entity)
    local records = records
    local started, due, due_count = turn(waiting, count)
    for i = 1, count do
      local e = records[entity[i]]
      e.counts = e.counts + (2^24 + 1)
      started[i] = e
    end
    for i = 1, due_count do
      local e = due[i]
      e.counts = e.counts - 1
    end
    waiting = count
  end

  local function state(put)
    local values = {}
    for n = 1, run.count do
      local e = records[n]
      values["lit"], values["passes"] = e.counts % 2^24 > 0, math.floor(e.counts / 2^24)
      put(n, values)
    end
  end

  return { frame = frame, state = state }
end

return tuning.specialise(start, {
  fields = "counts:number",
  layout = { lua54 = "columns", luajit = "columns", ["luajit-nojit"] = "columns" },
})
