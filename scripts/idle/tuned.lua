-- With so many lamps each touch is a cache miss, so there are no timers to touch a lamp again: it keeps
-- the frame in which it goes dark, and is lit until then.
local tuning = require "lib.tuning"
-- luacheck: ignore 431 432

local function start(run, records)
  local now, lit_frames = 0, tuning.frames(run, 2)

  local function frame(count, _, entity)
    local records = records
    now = now + 1
    local dark = now + lit_frames
    for i = 1, count do
      local e = records[entity[i]]
      e.passes = e.passes + 1
      e.dark = dark
    end
  end

  local function state(put)
    local values = {}
    for n = 1, run.count do
      local e = records[n]
      values["lit"], values["passes"] = e.dark > now, e.passes
      put(n, values)
    end
  end

  return { frame = frame, state = state }
end

return tuning.specialise(start, {
  fields = "passes:int dark:int",
  layout = { lua54 = "columns", luajit = "structs", ["luajit-nojit"] = "columns" },
})
