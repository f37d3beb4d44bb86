-- The module's table, and the methods of a scene that are not in C.
local parts = ...
local each_pair = parts.each_pair
local native, declare, graphs = parts.native, parts.declare, parts.graphs
local jit = native.jit

-- These run at set-up, and would only use up traces.
if jit then jit.off(true, true) end

local function conclude(succeeded, ...)
  if succeeded then return ... end
  local problem = ...
  -- Running out of memory has no line, and joining one would need more.
  if type(problem) ~= "string" or problem == "not enough memory" then error(problem, 0) end
  error((problem:gsub("^flow%.[%a_]+:%d+: ", "")), 2)
end

---Wraps a function so that its errors are reported at its caller's line. The wrapper's frame is gone
---by then, through the tail call.
---@param name string
---@param most integer How many arguments it takes, apart from a method's scene.
---@param run function
---@param is_method boolean?
---@return function
local function public(name, most, run, is_method)
  local surplus = most + (is_method and 2 or 1)
  return function(...)
    declare.no_more(name, most, select(surplus, ...))
    return conclude(pcall(run, ...))
  end
end

local direct

---Whether a new scene can use the FFI. Its calls are slower than classic ones unless they are compiled.
local function ffi_is_ready()
  if not (jit and jit.status()) then return false end
  if direct == nil then
    local found, library = pcall(require, "ffi")
    direct = found and type(library) == "table" and library.abi("le") and parts.ffi_install or false
  end
  return direct and true
end

local function private_of(scene)
  local private = type(scene) == "table" and scene._private
  if not private then error("a method needs its own scene first: call it with a colon, as in scene:time()", 0) end
  return private
end

local methods = {}

for name, method in each_pair { prefab = "define", event = "define_event", reload = "reload" } do
  methods[name] = function(scene, ...) return parts.prefabs[method](private_of(scene) and scene, ...) end
end

for _, name in ipairs { "trace", "profile", "read_profile" } do
  methods[name] = function(scene, ...) return parts.tracing[name](private_of(scene) and scene, ...) end
end

for name, method in each_pair { _attach = "attach", detach = "detach", poll_editor = "poll" } do
  methods[name] = function(scene, ...) return parts.debugging[method](private_of(scene) and scene, ...) end
end

function methods.uses_ffi(scene) return private_of(scene) and scene._state ~= nil end

function methods.query(scene, def)
  local private, checked = private_of(scene), declare.query(def)
  local query, value_words = private.define_query(checked)
  if scene._state then direct.armies.query(scene._state, query, value_words, #checked.where > 0) end
  return query
end

function methods.transaction(scene, def)
  local request = private_of(scene).define_transaction(declare.transaction(def))
  return scene._state and direct.armies.transaction(scene._state, request) or request
end

function methods.watch(scene, graph)
  private_of(scene)
  scene:time() -- raises if the scene is closed
  return graphs.watch(scene, graph)
end

local ARGUMENTS = { prefab = 2, event = 2, uses_ffi = 0, query = 1, transaction = 1, watch = 1, reload = 2, trace = 1,
  profile = 1, read_profile = 0, _attach = 2, detach = 0, poll_editor = 0 }
for name, method in each_pair(methods) do methods[name] = public(name, ARGUMENTS[name], method, true) end

-- These run a game's own code or are hot, and so raise at the caller's line by themselves.
for name, method in each_pair(parts.scene_methods) do methods[name] = method end

local function close(scene) scene:close() end

local Scene = { __name = "flow.scene", __index = methods, __close = close }
function Scene.__tostring(scene) return ("flow.scene: %p"):format(scene) end

local function new_scene(options)
  options = declare.scene_options(options)
  local scene, private = native.new_scene(options)
  scene._private, scene._behaviours, scene._lists, scene._successors = private, {}, {}, {}
  scene._budget = options.budget or native.default_budget
  local tick_loop = options.ffi and ffi_is_ready() and direct.install(scene, private)
  local open_rows, column_metatable = parts.rows(private, scene._state)
  private.connect(open_rows, column_metatable, tick_loop)
  -- The binding's own finalizer frees the scene. Set this late, the table's is only for calls by hand.
  Scene.__gc = nil
  setmetatable(scene, Scene)
  Scene.__gc = close
  return scene
end

return {
  version = native.version,
  clock_rate = native.clock_rate,
  native_flags = native.native_flags,
  load = public("flow.load", 2, graphs.load),
  compile = public("flow.compile", 2, graphs.compile),
  behaviour = public("flow.behaviour", 1, function(def) return declare.behaviour(def) end),
  script = public("flow.script", 1, function(def) return parts.scripts.new(def) end),
  vec3 = parts.vec3.construct,
  quat = parts.quat.construct,
  axis_angle = parts.quat.axis_angle,
  look_at = parts.quat.look_at,
  scene = public("flow.scene", 1, new_scene),
}
