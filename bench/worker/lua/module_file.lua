-- Loads plain.lua and tuned.lua, and checks the tables that they give (docs/scenarios.md).

local module_file = {}

local function fail(format, ...) error(format:format(...), 0) end

---@param name string
---@return function
function module_file.load(name)
  local file = io.open(name, "rb")
  local start = file and file:read(2)
  if file then file:close() end
  if start == "\255\254" or start == "\254\255" then fail("%s: Lua cannot read UTF-16; save it as UTF-8", name) end
  local chunk, fault = loadfile(name)
  return chunk or error(fault, 0)
end

---@param name string the file's
---@param module table
---@param keys string with commas between
local function check_keys(name, module, keys)
  for key in pairs(module) do
    if type(key) ~= "string" then fail("%s's table has a key that is a %s, not a name", name, type(key)) end
    if not (", " .. keys .. ","):find(", " .. key .. ",", 1, true) then
      fail("%s: unknown key `%s`; the keys are %s", name, key, keys)
    end
  end
end

---@param module any what tuned.lua's function returned
---@return table
function module_file.check_tuned(module)
  if type(module) ~= "table" or not module.frame or not module.state then
    fail("tuned.lua's function must return a table with `frame` and `state`")
  end
  check_keys("tuned.lua", module, "events, frame, names, result, state, tape")
  return module
end

---@param module any what plain.lua returned
---@param has_twins boolean whether the scenario has behaviours
---@return table
function module_file.check_plain(module, has_twins)
  if type(module) ~= "table" then fail("plain.lua must return a table with the function `update`") end
  check_keys("plain.lua", module, "result, setup, state, update")
  for key, value in pairs(module) do
    if type(value) ~= "function" then fail("plain.lua: `%s` must be a function, not a %s", key, type(value)) end
  end
  if not module.update then fail("plain.lua needs the function `update`") end
  if has_twins and not module.state then
    fail("plain.lua needs the function `state(put)`, so that its objects can be compared with the scene's")
  end
  return module
end

return module_file
