-- What a scalar field of an object costs, against scene:get. `make bench-bridge` runs this on each VM.
local flow = require "flow"
local measure = dofile "scripts/bridge/measure.lua"

local TYPES = { "bool", "int", "number", "name", "entity" }

local scene, handles, objects = flow.scene(), {}, {}
scene:prefab("thing", { behaviours = { flow.behaviour { name = "thing", properties = {
  bool = true, int = { type = "int" }, number = 1.5, name = "calm", entity = { type = "entity" },
} } } })
for i = 1, measure.ENTITIES do
  handles[i] = scene:spawn("thing", { name = "mood " .. i % 8, entity = handles[math.ceil(i / 2)] })
  objects[i] = scene:object(handles[i])
end
scene:set(handles[1], "entity", handles[1])

---@param expression string With `$` for the entity.
---@param each boolean Whether each turn reads another entity.
---@return fun()
local function reading(expression, entities, each)
  return measure.pass_of("kept = " .. expression:gsub("%$", each and "all[i]" or "all"), scene,
    each and entities or entities[1])
end

print(("  %-38s %19s %19s"):format("A read, in nanoseconds", "of one entity", "of each in turn"))
print(("  %-38s %9s %9s %9s %9s"):format("", "get", "field", "get", "field"))
for _, name in ipairs(TYPES) do
  local times = {}
  for _, each in ipairs { false, true } do
    local get, field = math.huge, math.huge
    -- In turns, so that a busy spell of the machine falls on both.
    for _ = 1, 3 do
      get = math.min(get, measure.time(reading(('scene:get($, "%s")'):format(name), handles, each)))
      field = math.min(field, measure.time(reading("$." .. name, objects, each)))
    end
    times[#times + 1] = ("%9.1f %9.1f"):format(get, field)
  end
  print(("    %-36s %s"):format(name, table.concat(times, " ")))
end
