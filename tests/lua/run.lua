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

for _, topic in ipairs(TOPICS) do
  local function test(name, body)
    local title = topic .. ": " .. name
    if not title:find(wanted, 1, true) then return end
    local succeeded, problem = xpcall(body, debug.traceback)
    check.clean_up()
    if succeeded then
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
