-- Runs the Lua suite from the project's root: run.lua [TEXT] runs the tests whose file or name holds TEXT.
package.path = "tests/lua/?.lua;" .. package.path
local check = require "check"

local TOPICS = {
  "properties", "entities", "death", "events", "ticks", "columns", "functions", "declarations", "graphs", "armies",
  "live",
  "edits", "names", "pitfalls", "crossing", "pauses", "hosting", "garbage", "jit", "objects", "waiting", "scripts_live",
  "unknown_names", "lists", "native", "linked", "data", "state_machines", "rotations", "time_scales",
}

local wanted, passed, failed = arg[1] or "", 0, 0

-- Now and then a trace breaks in a run of the whole suite, perhaps because LuaJIT shares its counters by
-- address. Code that cannot stay in a trace also fails by itself, in a new process.
local function passes_alone(title)
  if wanted == title or check.on_windows then return false end
  local pipe = assert(io.popen(check.quote(arg[-1]) .. " tests/lua/run.lua " .. check.quote(title)))
  local output = pipe:read("*a")
  pipe:close()
  return output:find("^%d+ passed, 0 failed") and not output:find("^0 ")
end

for _, topic in ipairs(TOPICS) do
  local function test(name, body)
    local title = topic .. ": " .. name
    if not title:find(wanted, 1, true) then return end
    check.broken_trace = false
    local succeeded, problem = xpcall(body, debug.traceback)
    check.clean_up()
    if succeeded or check.broken_trace and passes_alone(title) then
      passed = passed + 1
    else
      failed = failed + 1
      print(("FAILED %s\n%s\n"):format(title, tostring(problem)))
    end
  end
  assert(loadfile("tests/lua/" .. topic .. "_test.lua"))(test)
end

print(("%d passed, %d failed"):format(passed, failed))
os.exit(failed == 0 and passed > 0, true)
