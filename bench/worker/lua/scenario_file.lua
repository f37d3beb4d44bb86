-- Reads a scenario.lua, checks it and fills in its defaults (docs/scenarios.md).

local scenario_file = {}

local function fail(format, ...) error("scenario.lua: " .. format:format(...), 0) end

---@param value any
---@return string
local function show(value)
  if type(value) == "string" then return ("the text %q"):format(value) end
  if type(value) == "number" or type(value) == "boolean" then return tostring(value) end
  return "a " .. type(value)
end

---Fails, or returns the value to use.
---@alias scenario_file.Check fun(value: any, key: string): any

---@param wanted type
---@return scenario_file.Check
local function of_type(wanted)
  return function(value, key)
    if type(value) ~= wanted then fail("`%s` must be a %s, not %s", key, wanted, show(value)) end
    return value
  end
end

---@param least integer
---@param most integer
---@return scenario_file.Check
local function whole(least, most)
  return function(value, key)
    if type(value) ~= "number" or value ~= math.floor(value) or value < least or value > most then
      fail("`%s` must be a whole number from %.0f to %.0f, not %s", key, least, most, show(value))
    end
    return math.floor(value)
  end
end

---@type scenario_file.Check
local function names(value, key)
  if type(value) ~= "table" then fail("`%s` must be a list of names, not %s", key, show(value)) end
  for index, name in pairs(value) do
    if type(index) ~= "number" or type(name) ~= "string" then fail("`%s` must be a list of names", key) end
  end
  return value
end

---@type scenario_file.Check
local function set_of_names(value, key)
  if type(value) == "boolean" then return value end
  local set = {}
  for _, name in ipairs(names(value, key)) do set[name] = true end
  return set
end

---@param checks table<string, scenario_file.Check>
---@return scenario_file.Check
local function record(checks)
  return function(value, key)
    local checked, prefix = {}, key == "" and "" or key .. "."
    for name, field in pairs(of_type("table")(value, key)) do
      if not checks[name] then
        local known = {}
        for other in pairs(checks) do known[#known + 1] = other end
        table.sort(known)
        fail("unknown key `%s%s`; the keys are %s", prefix, tostring(name), table.concat(known, ", "))
      end
      checked[name] = checks[name](field, prefix .. name)
    end
    return checked
  end
end

---@param check scenario_file.Check
---@return scenario_file.Check
local function list_of(check)
  return function(value, key)
    local checked = {}
    for index, item in pairs(of_type("table")(value, key)) do
      if type(index) ~= "number" then fail("`%s` must be a list, but has the key `%s`", key, tostring(index)) end
      checked[index] = check(item, ("%s[%s]"):format(key, index))
    end
    return checked
  end
end

local FORMAT = 1

local text = of_type "string"
local check_size, check_frames, check_warmup = whole(1, 100000000), whole(1, 10000000), whole(0, 10000000)

local check_scenario = record {
  format = of_type "number",
  behaviours = names,
  contenders = names,
  setup = of_type "function",
  tape = of_type "function",
  generate = of_type "function",
  gameplay = of_type "function",
  result = of_type "function",
  size = check_size,
  frames = check_frames,
  warmup = check_warmup,
  seed = whole(0, 4294967295),
  quick = record { size = check_size, frames = check_frames, warmup = check_warmup },
  observe = record { properties = set_of_names, calls = set_of_names, events = set_of_names },
  description = text,
  apart = of_type "boolean",
  scene = of_type "table",
  claim = record {
    title = text, question = text, limits = text,
    comparisons = list_of(record { label = text, subject = text, against = text }),
  },
  dt = function(value, key)
    if type(value) == "number" and value >= 0 and value < math.huge then return value end
    fail("`%s` must be a number of seconds, not %s", key, show(value))
  end,
  tolerance = function(value, key)
    if type(value) == "number" and value >= 0 and value < 1 then return value end
    fail("`%s` must be a fraction under 1, such as 1e-9, not %s", key, show(value))
  end,
  collector = function(value, key)
    if value == "generational" or value == "incremental" then return value end
    fail('`%s` must be "generational" or "incremental", not %s', key, show(value))
  end,
  variants = function(value, key)
    for name, options in pairs(of_type("table")(value, key)) do
      if type(name) ~= "string" or not name:find("^[a-z0-9_-]+$") then
        fail("a variant's name is made of a-z, 0-9, _ and -, unlike %s", show(name))
      end
      of_type("table")(options, key .. "." .. name)
    end
    return value
  end,
}

local DEFAULTS = {
  size = 10000, frames = 600, dt = 1 / 60, seed = 1, apart = false, collector = "generational",
  quick = {}, observe = {}, scene = {}, variants = {},
}

---@param path string
---@return string?
local function read_file(path)
  local file = io.open(path, "rb")
  local source = file and file:read("*a")
  if file then file:close() end
  return source
end

---@return table
local function run_file()
  local source = read_file("scenario.lua")
  if not source and read_file("plain.lua") then return {} end
  local start = source and source:sub(1, 2)
  if start == "\255\254" or start == "\254\255" then fail("Lua cannot read UTF-16; save it as UTF-8") end
  local chunk, fault = loadfile("scenario.lua")
  local scenario = (chunk or error(fault, 0))()
  if type(scenario) ~= "table" then fail("it must end with `return { ... }`") end
  -- Before the keys are checked, since a later format may have others.
  if scenario.format ~= nil and scenario.format ~= FORMAT then
    fail("`format` is %s, but this flowbench reads only format %d", show(scenario.format), FORMAT)
  end
  return scenario
end

---A plain.lua can run by itself, on a scene that stays empty.
---@param scenario table
local function leave_scene_empty(scenario)
  for _, key in ipairs { "tape", "gameplay", "result" } do
    if scenario[key] then fail("`%s` needs `behaviours` and `setup`; without them plain.lua does all the work", key) end
  end
  scenario.plain_only, scenario.behaviours, scenario.setup = true, {}, function() end
end

---@param folder string the scenario's, which is also the current one
---@param home string flowbench's
---@param quick boolean
---@param size integer 0 for the scenario's own, and likewise the next
---@param frames integer
---@return table
function scenario_file.read(folder, home, quick, size, frames)
  package.path = ("./?.lua;./?/init.lua;%s/../?.lua;%s/../?/init.lua;%s/scenarios/?.lua;%s")
    :format(folder, folder, home, package.path)
  local scenario = check_scenario(run_file(), "")
  for key, default in pairs(DEFAULTS) do
    if scenario[key] == nil then scenario[key] = default end
  end
  if not scenario.setup and not scenario.behaviours and read_file("plain.lua") then
    leave_scene_empty(scenario)
  elseif not scenario.setup then
    fail("it needs a `setup` function")
  elseif #(scenario.behaviours or {}) == 0 then
    fail("`behaviours` must name at least one")
  end
  if quick then
    scenario.size = scenario.quick.size or math.ceil(scenario.size / 10)
    scenario.frames = scenario.quick.frames or scenario.frames
    scenario.warmup = scenario.quick.warmup or scenario.warmup
  end
  scenario.warmup = scenario.warmup or math.floor(scenario.frames / 4)
  if size > 0 then scenario.size = size end
  if frames > 0 then scenario.frames = frames end
  local observe = scenario.observe
  scenario.observed = {
    properties = observe.properties == nil or observe.properties,
    calls = observe.calls == nil or observe.calls,
    events = observe.events,
  }
  return scenario
end

---Whether all behaviours have a file with this ending. It is a fault if only some do.
---@param behaviours string[]
---@param ending string
---@return boolean
local function all_have(behaviours, ending)
  local present, missing
  for _, name in ipairs(behaviours) do
    local file = io.open(name .. ending)
    if file then file:close() end
    present = present or file and name
    missing = missing or not file and name
  end
  if present and missing then
    error(("%s%s is missing, though there is %s%s"):format(missing, ending, present, ending), 0)
  end
  return not missing
end

---@param scenario table
---@return boolean graphs, boolean lua, boolean plain
function scenario_file.forms(scenario)
  if scenario.plain_only then return false, false, true end
  local first = scenario.behaviours[1]
  local graphs, lua = all_have(scenario.behaviours, ".flow"), all_have(scenario.behaviours, ".lua")
  if not graphs and not lua then fail("it names %q, but there is no %s.flow or %s.lua", first, first, first) end
  local plain = read_file("plain.lua") ~= nil
  for _, name in ipairs(scenario.behaviours) do plain = plain and name ~= "plain" end
  return graphs, lua, plain
end

local MOST_SOURCES, LONGEST_SOURCE = 8, 100000

---For reports: the text of plain.lua or tuned.lua, then of the modules that it is seen to require.
---@param form "plain"|"tuned"
---@return { form: string, name: string, text: string }[]
function scenario_file.sources(form)
  local sources, seen = {}, {}
  local function add(name, path)
    local source = path and not seen[name] and #sources < MOST_SOURCES and read_file(path)
    if not source or #source > LONGEST_SOURCE then return end
    seen[name], sources[#sources + 1] = true, { form = form, name = name, text = source }
    for module in source:gmatch("require[ (]*[\"']([%w_./-]+)") do
      add(module:gsub("%.", "/") .. ".lua", package.searchpath(module, package.path))
    end
  end
  add(form .. ".lua", form .. ".lua")
  return sources
end

---The names of the host functions that the behaviours declare.
---@param behaviours table<string, flow.Graph|flow.Behaviour>
---@return string[]
function scenario_file.functions(behaviours)
  local found, list = {}, {}
  for _, behaviour in pairs(behaviours) do
    local scene = require("flow").scene()
    -- A fault here comes again in `setup`, where the message can say more.
    pcall(scene.prefab, scene, "probe", { behaviours = { behaviour } })
    for name in pairs(scene:describe().functions) do found[name] = true end
    scene:close()
  end
  for name in pairs(found) do list[#list + 1] = name end
  table.sort(list)
  return list
end

---The names that the scene knows the behaviours by, which need not be those of their files.
---@param behaviours table<string, flow.Graph|flow.Behaviour>
---@return table<string, true>
function scenario_file.own_names(behaviours)
  local found = {}
  for _, behaviour in pairs(behaviours) do
    local name = behaviour.name
    found[type(name) == "string" and name or name(behaviour)] = true
  end
  return found
end

---@param scenario table
---@param variant string?
---@return flow.Scene
function scenario_file.new_scene(scenario, variant)
  local options = { seed = scenario.seed }
  for _, more in ipairs { scenario.scene, scenario.variants[variant or ""] } do
    for key, value in pairs(more) do options[key] = value end
  end
  return require("flow").scene(options)
end

return scenario_file
