-- Graphs from files, text and tables, and the watcher that follows their files.
local parts = ...
local each_pair = parts.each_pair
local native, declare = parts.native, parts.declare
local graphs = {}

-- A graph as a table ------------------------------------------------------------------------------

-- Lua cannot tell an empty list from an empty map. These places, with * for any name, hold lists.
local LISTS = {}
for place in ([[
  use own enums.* tables.*.columns tables.*.key tables.*.rows events.* functions.*.inputs functions.*.outputs
  interface.in_events interface.out_events interface.inputs interface.outputs
  node_types.*.in_events node_types.*.out_events node_types.*.later
  node_types.*.inputs node_types.*.outputs node_types.*.state
]]):gmatch("%S+") do
  LISTS[#LISTS + 1] = "^" .. place:gsub("%.", "\n"):gsub("%*", "[^\n]*") .. "$"
end
local MAPS_OF_NODES = { args = true, properties = true, cases = true, key = true, out_events = true }

local function holds_list(path)
  if path[1] == "nodes" then return #path > 3 or #path == 3 and not MAPS_OF_NODES[path[3]] end
  local place = table.concat(path, "\n")
  for _, pattern in ipairs(LISTS) do
    if place:find(pattern) then return true end
  end
  return false
end

local function quoted(text)
  return '"' .. text:gsub('[%z\1-\31"\\]', function(c) return ("\\u%04x"):format(c:byte()) end) .. '"'
end

local function place_of(path) return #path == 0 and "the graph" or table.concat(path, ".") end

local function encode_number(value, path)
  if value == math.huge or value == -math.huge or value ~= value then
    error(("%s: a graph cannot hold the number %s"):format(place_of(path), value), 0)
  end
  -- Where Lua tells 5.0 from 5, so does the text.
  if tostring(value):find("^%-?%d+%D0$") then return ("%.0f.0"):format(value) end
  -- The shortest form that reads back the same, whatever the locale's decimal mark.
  local text = ("%.15g"):format(value):gsub("[^%de+-]+", ".")
  return tonumber(text) == value and text or (("%.17g"):format(value):gsub("[^%de+-]+", "."))
end

---Graph text for a table, with one line for each declaration and each node.
---@param path (string|integer)[] The keys that lead to `value`.
---@return string
local function encode(value, path)
  value = parts.declare.listed(value)
  local kind = type(value)
  if kind == "string" then return quoted(value) end
  if kind == "boolean" then return tostring(value) end
  if kind == "number" then return encode_number(value, path) end
  if kind ~= "table" then error(("%s: a graph cannot hold a %s"):format(place_of(path), kind), 0) end
  if #path > 16 then error(("%s: the table holds itself, or is nested too deeply"):format(place_of(path)), 0) end
  local items, depth = {}, #path + 1
  if value[1] ~= nil or next(value) == nil and holds_list(path) then
    local keys = 0
    for _ in each_pair(value) do keys = keys + 1 end
    for i, item in ipairs(value) do
      path[depth] = i
      items[i] = encode(item, path)
    end
    path[depth] = nil
    if keys ~= #items then error(("%s: a list cannot have holes or named keys"):format(place_of(path)), 0) end
    return "[" .. table.concat(items, ", ") .. "]"
  end
  for i, key in ipairs(declare.sorted_keys(value, place_of(path))) do
    path[depth] = key
    items[i] = quoted(key) .. ": " .. encode(value[key], path)
  end
  path[depth] = nil
  local space = depth > 2 and " " or "\n" .. ("  "):rep(depth)
  return "{" .. space .. table.concat(items, "," .. space) .. " }"
end

-- The labels of a switch on an int are numbers in Lua, and would read as a list.
local function with_text_labels(graph)
  if type(graph.nodes) ~= "table" then return graph end
  local function copy(source)
    local made = {}
    for key, value in each_pair(source) do made[key] = value end
    return made
  end
  graph = copy(graph)
  graph.nodes = copy(graph.nodes)
  for id, node in each_pair(graph.nodes) do
    if type(node) == "table" and type(node.cases) == "table" then
      local cases = {}
      for label, targets in each_pair(node.cases) do
        cases[type(label) == "number" and encode_number(label, { "nodes", id, "cases" }):gsub("%.0$", "")
          or label] = targets
      end
      graph.nodes[id] = copy(node)
      graph.nodes[id].cases = cases
    end
  end
  return graph
end

-- Compiling ---------------------------------------------------------------------------------------

---@param text string? Nil reads `options.path`.
---@param options table Checked.
local function build(text, options)
  local graph, flat, message = native.compile(text, options)
  local diagnostics, faults = {}, {}
  for i = 1, #flat, 4 do
    local item = { warning = flat[i] == "warning", file = flat[i + 1], line = tonumber(flat[i + 2]),
      text = flat[i + 3] }
    diagnostics[#diagnostics + 1] = item
    if not item.warning then faults[#faults + 1] = item.text end
  end
  if not graph then return nil, #faults > 0 and table.concat(faults, "\n") or message, diagnostics end
  local origin = native.origin(graph)
  origin.warnings, origin.options = diagnostics, not text and options or nil
  return graph
end

local loads = 0

---As `build` for a file, which may hold a Lua behaviour. That keeps what was read, for a watcher.
local function build_file(options)
  if not options.path:lower():find("%.lua$") then return build(nil, options) end
  local seen, recording = {}, { path = options.path }
  function recording.read(path)
    seen[path] = (options.read or parts.files.read_from_disk)(path) or false
    return seen[path]
  end
  local behaviour, message = parts.files.run(recording)
  if not behaviour then return nil, message, { { file = options.path, line = 0, text = message, warning = false } } end
  behaviour._origin = { options = options, seen = seen }
  -- By these a reload knows other loads of the file.
  local lists = behaviour._lists
  loads = loads + 1
  lists.file, lists.source, lists.load = options.path:gsub("%f[^/%z]%./", ""), seen[options.path], loads
  return behaviour
end

local function origin_of(behaviour)
  return declare.lists_of(behaviour) and (behaviour._origin or {}) or native.origin(behaviour)
end

function graphs.load(path, options)
  options = declare.graph_options(options)
  if options.path then error('"path" is an option of flow.compile, not of flow.load', 0) end
  options.path = declare.expect(path, "string", "a graph's path")
  return build_file(options)
end

function graphs.compile(source, options)
  options = declare.graph_options(options)
  if type(source) == "string" then return build(source, options) end
  if type(source) ~= "table" then error("flow.compile needs a string or a table, but got " .. type(source), 0) end
  local encoded, text = pcall(function() return encode(with_text_labels(source), {}) end)
  if not encoded then return nil, text, {} end
  return build(text, options)
end

-- The watcher -------------------------------------------------------------------------------------

local Watcher = { __name = "flow.watcher" }
Watcher.__index = Watcher

function Watcher:graph(...)
  declare.no_more("graph", 0, ...)
  return self._graph
end

function Watcher:fault(...)
  declare.no_more("fault", 0, ...)
  return self._fault
end

local function has_changed(watcher)
  if not watcher._seen then return true end
  for path, bytes in each_pair(watcher._seen) do
    if (watcher._read(path) or false) ~= bytes then return true end
  end
  return false
end

-- Every file that a compile asks for is watched, also one that is missing or is part of a faulty
-- edit. A graph's first poll always compiles, which catches an edit made since the graph was loaded.
function Watcher:poll(...)
  declare.no_more("poll", 0, ...)
  if self._scene:busy() then error("a watcher cannot be polled from one of the scene's callbacks", 2) end
  if not has_changed(self) then return false end
  local seen, options = {}, {}
  for key, value in each_pair(self._options) do options[key] = value end
  function options.read(path)
    if seen[path] == nil then seen[path] = self._read(path) or false end
    return seen[path]
  end
  local graph, message = build_file(options)
  self._seen, self._fault = seen, message
  if not graph then return nil, message end
  origin_of(graph).options = self._options
  if not declare.lists_of(graph) and graph:blob() == self._graph:blob() then return false end
  local dropped, refusal = self._scene:reload(self._graph, graph)
  self._fault = refusal
  if not dropped then return nil, refusal end
  self._graph = graph
  return true, dropped
end

function graphs.watch(scene, graph)
  local origin = origin_of(graph)
  local options = origin.options
  if not options then error("only a graph from flow.load can be watched, or a Lua behaviour from there", 0) end
  local read = options.read or parts.files.read_from_disk
  return setmetatable({ _scene = scene, _graph = graph, _options = options, _read = read, _seen = origin.seen },
    Watcher)
end

return graphs
