-- What the Lua tests share.
local flow = require "flow"
local check = {}

check.unpack = table.unpack or unpack
check.compiles = jit ~= nil and jit.status()
check.on_windows = package.config:sub(1, 1) == "\\"
-- Windows builds no native code at run time.
check.executors = { "stepped", "batched", "default", not check.on_windows and "native" or nil }

local function show(value)
  if type(value) == "number" then return value ~= value and "NaN" or ("%.17g"):format(value) end
  if type(value) == "string" then return ("%q"):format(value) end
  if type(value) ~= "table" then return tostring(value) end
  local items = {}
  for key, item in pairs(value) do items[#items + 1] = ("[%s] = %s"):format(show(key), show(item)) end
  table.sort(items)
  return "{ " .. table.concat(items, ", ") .. " }"
end

-- Tables are compared by content.
function check.equal(got, wanted)
  if show(got) ~= show(wanted) then error(("got %s, wanted %s"):format(show(got), show(wanted)), 2) end
end

-- All of a call's results, nils included.
function check.all(...) return { n = select("#", ...), ... } end

function check.holds(text, part)
  if not tostring(text):find(part, 1, true) then error(("%q does not hold %q"):format(tostring(text), part), 2) end
end

function check.raises(part, run, ...)
  local succeeded, problem = pcall(run, ...)
  if succeeded then error(("no error, wanted one with %q"):format(part), 2) end
  if not tostring(problem):find(part, 1, true) then
    error(("the error %q does not hold %q"):format(tostring(problem), part), 2)
  end
  return problem
end

-- "who:entity", "damage:number" as a list of pins.
function check.pins(...)
  local pins = {}
  for i, text in ipairs { ... } do
    local name, kind = text:match("(.*):(.*)")
    pins[i] = { name = name, type = kind }
  end
  return pins
end

-- A scene whose prefab "thing" has these behaviours, and one such entity.
function check.scene_with(...)
  local scene, behaviours = flow.scene(), {}
  for i, item in ipairs { ... } do
    behaviours[i] = getmetatable(item) and item or flow.behaviour(item)
  end
  scene:prefab("thing", { behaviours = behaviours })
  return scene, scene:spawn("thing")
end

function check.graph(definition, executor)
  definition.flow = 1
  return (assert(flow.compile(definition, { executor = executor })))
end

-- Runs `body`, and returns how its traces ended: a count for each kind of link and for "abort", and a line for each.
function check.traces_of(body)
  local ends, util, start = {}, require "jit.util", nil
  local function note(what, trace, at, pc, reason)
    if what == "start" then start = util.funcinfo(at, pc).loc end
    local kind = what == "stop" and util.traceinfo(trace).linktype or what == "abort" and what
    if not kind then return end
    ends[kind] = (ends[kind] or 0) + 1
    ends[#ends + 1] = ("from %s: %s"):format(start, kind)
      .. (kind == "abort" and (" at %s, for reason %s"):format(util.funcinfo(at, pc).loc, reason) or "")
  end
  -- The first run looks up the names.
  jit.off()
  body()
  -- A finalizer that runs while a trace is recorded aborts it, so earlier tests' scenes go first.
  collectgarbage()
  collectgarbage()
  jit.on()
  jit.flush()
  jit.attach(note, "trace")
  body()
  jit.attach(note)
  return ends
end

if jit then jit.off(check.traces_of, true) end

function check.whole(ends)
  if ends.abort or ends.stitch or ends.interpreter or not ends.loop then
    error("the loop was not compiled whole:\n" .. table.concat(ends, "\n"), 2)
  end
end

local files = {}

-- Windows' own C library may name a file in the root of the drive. Slashes can stand in Lua's strings.
local function temporary_name()
  local name = os.tmpname()
  if not check.on_windows then return name end
  return ((name:match("^\\") and os.getenv("TEMP") .. name .. "tmp" or name):gsub("\\", "/"))
end

-- Writes a file that is removed after the test.
function check.file(content, path)
  path = path or temporary_name()
  files[#files + 1] = path
  local file = assert(io.open(path, "wb"))
  file:write(content)
  file:close()
  return path
end

function check.clean_up()
  for i = #files, 1, -1 do os.remove(table.remove(files, i)) end
end

function check.quote(text) return "'" .. text:gsub("'", "'\\''") .. "'" end

-- Runs Lua text in a new process of "lua5.4" or "luajit", and returns what it printed. `make` says
-- which programs and which build those are.
function check.run_on(vm, source, environment)
  local program = os.getenv(vm == "luajit" and "TEST_LUAJIT" or "TEST_LUA54") or vm
  local modules = (os.getenv("TEST_BUILD") or "build") .. "/" .. vm .. "/?"
  local script = check.file(source)
  local pipe = assert(io.popen(check.on_windows
    and ('set "LUA_CPATH=%s.dll" && "%s" "%s" 2>&1'):format(modules, program, script)
    or ("%s LUA_CPATH=%s %s %s 2>&1"):format(environment or "", check.quote(modules .. ".so"), program,
      check.quote(script))))
  local output = pipe:read("*a")
  pipe:close()
  return output
end

return check
