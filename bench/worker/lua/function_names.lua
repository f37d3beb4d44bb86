-- Names a Lua function by the text that defines it. Lua itself knows a function only by its line,
-- which moves with every edit above it, and has no name at all for one that C calls.

local function_names = {}

---@param line string
---@return string?
local function name_on(line)
  return line:match("%f[%w_]function%s+([%w_.:]+)")
    or line:match("([%w_.]+)%s*=%s*function%f[^%w_]")
    or line:match("[\"']([^\"']+)[\"']%s*[],]%s*=?%s*function%f[^%w_]")
    or line:match("%f[%w_]function%s*%(") and "a function"
end

---@type table<string, string[]>
local names_by_file = {}

---By line. Namesakes are numbered from the second on.
---@param path string
---@return string[]
local function names_in(path)
  if names_by_file[path] then return names_by_file[path] end
  local names, uses, number = { [0] = "the main chunk" }, {}, 0
  for line in io.lines(path) do
    number = number + 1
    local name = not line:find("^%s*%-%-") and name_on(line)
    if name then
      uses[name] = (uses[name] or 0) + 1
      names[number] = uses[name] == 1 and name or ("%s (%d)"):format(name, uses[name])
    end
  end
  names_by_file[path] = names
  return names
end

---@param path string the function's file
---@param line integer where it begins
---@param folder string the scenario's
---@param home string flowbench's
---@return { name: string, place: string }
function function_names.describe(path, line, folder, home)
  local file = path
  for _, prefix in ipairs { folder .. "/", home .. "/scenarios/", "./" } do
    if file:sub(1, #prefix) == prefix then file = file:sub(#prefix + 1) end
  end
  return {
    name = ("%s in %s"):format(names_in(path)[line] or "a function", file),
    place = ("line %d"):format(line),
  }
end

return function_names
