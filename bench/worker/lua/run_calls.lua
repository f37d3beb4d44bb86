-- run.call, run.event, run.code and run.log, each by the best means of the VM (docs/scenarios.md).

local run_calls = {}

---@class run_calls.Source
---@field name string
---@field kind "call"|"event"
---@field code integer 0 if it is not observed
---@field words integer
---@field outputs integer words of them
---@field address? lightuserdata of its function in host.c
---@field classic? function the same as a C function, which also observes

---@param type string
---@param address lightuserdata
---@return any
function run_calls.cast(type, address) return require("ffi").cast(type, address) end

---The text of a function with no loop and no varargs, which a trace can take in whole.
---@param source run_calls.Source
---@return string
local function write_function(source)
  local parameters, body = { "self" }, {}
  for i = 1, source.words do parameters[i + 1] = "w" .. i end
  local list = table.concat(parameters, ", ")
  if source.code > 0 then
    body[1] = ("local n = log[1] log[n + 1] = %d"):format(source.code)
    for i, parameter in ipairs(parameters) do body[i + 1] = ("log[n + %d] = %s"):format(i + 1, parameter) end
    body[#body + 1] = ("log[1] = n + %d"):format(#parameters + 1)
  end
  if source.address then
    body[#body + 1] = ("local result = host(%s) return result"):format(list)
  elseif source.outputs > 0 then
    body[#body + 1] = "return 0" .. (", 0"):rep(source.outputs - 1)
  end
  return ("local log, host = ... return function(%s) %s end"):format(list, table.concat(body, " "))
end

---@param run table
---@param sources run_calls.Source[]
---@param words lightuserdata the log that C reads
---@param compiled boolean whether to use the FFI
---@return any log
function run_calls.add(run, sources, words, compiled)
  run.log = compiled and run_calls.cast("double *", words) or { 1 }
  run.call, run.event, run.code = {}, {}, {}
  for _, source in ipairs(sources) do
    if source.address and not compiled then
      run.call[source.name] = source.classic
    else
      local type = ("double (*)(double%s)"):format((", double"):rep(source.words))
      local host = source.address and run_calls.cast(type, source.address)
      run[source.kind][source.name] = assert(load(write_function(source), "=" .. source.name))(run.log, host)
    end
    if source.code > 0 then run.code[source.name] = source.code end
  end
  return run.log
end

return run_calls
