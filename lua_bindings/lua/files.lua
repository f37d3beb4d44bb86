-- Lua behaviours from files, and the files that a script uses.
local parts = ...
local declare = parts.declare
local files = {}

if parts.native.jit then parts.native.jit.off(true, true) end

-- The options of the file that is being run, for the scripts in it.
local loading

---@type fun(path: string): string?
files.read_from_disk = parts.native.read_file

---A message that names the file. Lua cuts the start off a long path.
local function naming(path, problem)
  local message = tostring(problem)
  return message:find(path:sub(-20), 1, true) and message or path .. ": " .. message
end

---Runs the file at `options.path`, which returns a behaviour.
---@param options table Checked, as for a graph.
---@return flow.Behaviour?
---@return string? message
function files.run(options)
  local path = options.path
  local source = (options.read or files.read_from_disk)(path)
  if not source then return nil, ("%s: cannot read the file"):format(path) end
  local chunk, message = load((source:gsub("^\239\187\191", "")), "@" .. path, "t")
  if not chunk then return nil, naming(path, message) end
  local outer = loading
  loading = options
  local ran, behaviour = pcall(chunk)
  loading = outer
  if not ran then return nil, naming(path, behaviour) end
  if not declare.lists_of(behaviour) then
    return nil, ("%s: the file must return a flow.script or a flow.behaviour, but returns %s"):format(path,
      declare.shown(behaviour))
  end
  return behaviour
end

---A graph that has nothing but what `use` brings.
---@param use string|string[]
---@return flow.Graph?
---@return string? message
function files.compile_use(use)
  local folder = loading and loading.path:match("^.*[/\\]") or ""
  local graph, message = parts.graphs.compile({ flow = 1, name = "used", use = use, nodes = {} },
    { read = loading and loading.read, path = folder .. "(use)" })
  return graph, message and message:gsub("[^\n]*%(use%):%d+: ", "")
end

return files
