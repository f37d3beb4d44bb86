-- Objects: entities as Lua values with fields. A scene's `world` has one object for each handle, so
-- equal entities are equal objects, and holds all else that Lua keeps beside the scene's own state.
--
-- An object is a userdata whose metamethods are in api/objects.c or, in a scene that uses the FFI, a
-- table whose metamethods are in ffi/objects.lua. Both serve the usual cases, and leave the rest to
-- `read` and `write` here.
local parts = ...
local each_pair = parts.each_pair
local raise, new_vector, new_quat = parts.native.raise, parts.vec3.new, parts.quat.new
local type, classic_parts_of = type, parts.native.parts_of

-- The keys of an object that is a table, and that of its class in its codes. No game would write to them.
-- core/objects.c has them too.
local HANDLE, CODES, CLASS = -1.25, -2.25, -3.25
local objects = { HANDLE = HANDLE, CODES = CODES, CLASS = CLASS }

---What the objects of one prefab share. Item 1 is the scene's binding, by which C knows its own.
---@class flow._Class
---@field world flow._World
---@field prefab string? None for handles that were dead when first seen.
---@field names table<string, string> A field's full name, by each key that has one meaning.
---@field types table<string, string> By full name; "lua" for a Lua value.
---@field defaults table<string, any> Of Lua values.
---@field shared table<string, string[]> The variables that share a short name.
---@field own table<string, table<string, string>> By Lua behaviour, its variables' full names by their short ones.

---@class flow._World
---@field scene table
---@field objects table<number, flow.Object> By handle; a miss makes the object.
---@field departed table<number, flow.Object> Weak: objects of the dead that something still holds.
---@field classes table<string|false, flow._Class>
---@field values table<flow.Object, table<string, any>> Variables that hold Lua values.
---@field running { script: string?, event: string? }|false The script's callback or job that the scene is running.
---@field watched table<table, table> Weak: see copies.lua.
---@field [string] any

local function label(object)
  local class, handle = objects.parts_of(object)
  local open, number = pcall(class.world.scene.spawn_number, class.world.scene, handle)
  if open and number > 0 then return ("%s#%d"):format(class.prefab, number) end
  return "a dead " .. (class.prefab or "entity")
end
objects.label = label

---The class and handle of an object, and nil for any other value.
---@return any class A flow._Class.
---@return any handle
function objects.parts_of(value)
  if type(value) == "userdata" then return classic_parts_of(value) end
  if getmetatable(value) == "flow.object" then return value[CODES][CLASS], value[HANDLE] end
  return nil, nil
end

-- Without LuaJIT every object is a userdata.
if not parts.native.jit then objects.parts_of = classic_parts_of end

-- Fields ------------------------------------------------------------------------------------------

local function refuse_key(object, class, key)
  if not class.world.scene:prefab_of(object) then
    raise(('%s has no fields, so no "%s": ask :alive() first'):format(label(object), tostring(key)))
  end
  if class.shared[key] then
    raise(('%s has several variables named "%s": outside their scripts, write object["%s"]'):format(label(object), key,
      table.concat(class.shared[key], '"] or object["')))
  end
  local known = {}
  for name in each_pair(class.names) do known[#known + 1] = not name:find(".", 1, true) and name or nil end
  for name in each_pair(class.shared) do known[#known + 1] = name end
  table.sort(known)
  raise(('%s has no field "%s" (%s); declare a new one under properties or variables'):format(label(object),
    tostring(key), #known > 0 and "it has " .. table.concat(known, ", ") or "it has none"))
end

---The full name of a field of an entity that can still be read.
---@param class flow._Class
---@return string
local function resolve(object, class, handle, key)
  local name, world = class.names[key], class.world
  if not name and class.shared[key] then
    local running = world.running
    local own = running and running.script and class.own[running.script]
    name = own and own[key] or class.types[key] and key
  end
  if not (name and world.scene:prefab_of(handle)) then refuse_key(object, class, key) end
  return name
end

---Gives a list from the scene the items that scripts see.
---@param all table The world's objects.
local function lift_list(list, kind, all)
  for i = 1, kind == "list of vec3" and #list or 0 do list[i] = new_vector(list[i][1], list[i][2], list[i][3]) end
  for i = 1, kind == "list of quat" and #list or 0 do list[i] = parts.quat.construct(list[i]) end
  for i = 1, kind == "list of entity" and #list or 0 do list[i] = list[i] and all[list[i]] end
  return list
end

---@param to_keep boolean? Whether a list may be changed without being assigned again.
function objects.read(object, key, to_keep)
  local class, handle = objects.parts_of(object)
  local world, name = class.world, resolve(object, class, handle, key)
  local kind = class.types[name]
  if to_keep and not kind:find("^list") then raise(('copy needs a list, but "%s" is of type %s'):format(key, kind)) end
  if kind == "lua" then return (parts.lua_values.read(world, object, name, class.defaults[name])) end
  local value, y, z, w = world.scene:get(handle, name)
  if kind == "vec3" then return (new_vector(value, y, z)) end
  if kind == "quat" then return (new_quat(value, y, z, w)) end
  if kind == "entity" then return value and world.objects[value] end
  if type(value) ~= "table" then return value end
  lift_list(value, kind, world.objects)
  if not to_keep then parts.copies.watch(world, object, key, value) end
  return value
end

function objects.write(object, key, value)
  local class, handle = objects.parts_of(object)
  local world, name = class.world, resolve(object, class, handle, key)
  if class.types[name] == "lua" then
    parts.lua_values.write(world, object, name, value)
  elseif type(value) == "table" and class.types[name]:find("^list") then
    parts.copies.assign(world, object, handle, key, name, value)
  else
    world.scene:set(handle, name, value)
  end
end

-- Classes -----------------------------------------------------------------------------------------

---@param class flow._Class
local function add_variables(class, lists)
  local own = {}
  class.own[lists.name] = own
  for _, list in ipairs { lists.variables, lists.lua_variables } do
    for _, variable in ipairs(list) do
      local key, name = variable.name, lists.name .. "." .. variable.name
      if list == lists.lua_variables then
        class.names[name], class.types[name], class.defaults[name] = name, "lua", variable.default
      end
      own[key] = name
      local other = class.names[key]
      if other then class.shared[key], class.names[key] = { other }, nil end
      if class.shared[key] then table.insert(class.shared[key], name) else class.names[key] = name end
    end
  end
end

---@param prefab string|false
---@return flow._Class
local function new_class(world, prefab)
  local scene = world.scene
  local class = { scene._binding, world = world, prefab = prefab or nil, names = {}, defaults = {}, shared = {},
    own = {}, types = prefab and scene._private.fields_of(prefab) or {}, methods = {} }
  for name in each_pair(class.types) do class.names[name] = name end
  for _, lists in ipairs(scene._behaviours[prefab] or {}) do add_variables(class, lists) end
  -- A field hides a method, so that a new method never breaks a game.
  for name, method in each_pair(parts.object_methods) do
    if not (class.names[name] or class.shared[name]) then class.methods[name] = method end
  end
  world.form.prepare(class)
  return class
end

local classic = {}

function classic.prepare(class)
  local private, plain = class.world.scene._private, {}
  for key, name in each_pair(class.names) do plain[key] = class.types[name] ~= "lua" and name or nil end
  local layout, index, newindex = private.new_layout(plain, class.methods, class.world.objects, objects.read,
    objects.write)
  class.layout = layout
  class.metatable = { class, __index = index, __newindex = newindex, __tostring = label,
    __name = "flow.object", __metatable = "flow.object" }
end

function classic.make(class, handle, object)
  return parts.native.make_object(handle, class.layout, class.metatable, object)
end

local function class_of(world, handle)
  local prefab = world.scene:prefab_of(handle) or false ---@type any
  local classes = world.classes
  classes[prefab] = classes[prefab] or new_class(world, prefab)
  return classes[prefab]
end

-- The world ---------------------------------------------------------------------------------------

local FIRST_SWEEP = 64

---Lets go of the dead. It runs whenever the objects have doubled, so no death need call Lua.
local function sweep(world)
  local scene, all, living = world.scene, world.objects, 0
  for handle, object in each_pair(all) do
    if scene:prefab_of(handle) then
      living = living + 1
    else
      all[handle], world.departed[handle], world.values[object] = nil, object, nil
    end
  end
  world.until_sweep = living + FIRST_SWEEP
end

local function admit(all, handle)
  local world = getmetatable(all).world
  world.until_sweep = world.until_sweep - 1
  if world.until_sweep == 0 then sweep(world) end
  local object = world.departed[handle] or world.form.make(class_of(world, handle), handle)
  all[handle] = object
  return object
end

local function no_lifts() return { event = {}, change = {}, ["function"] = {}, effect = {} } end

---@return flow._World
function objects.world_of(scene)
  local world = scene._world
  if world then return world end
  world = { scene = scene, classes = {}, values = {}, running = false, until_sweep = FIRST_SWEEP, lifts = no_lifts(),
    departed = setmetatable({}, { __mode = "v" }), form = scene._state and parts.ffi_objects or classic,
    copies = false, loose_copies = false, watched = setmetatable({}, { __mode = "k" }) }
  world.objects = setmetatable({}, { __index = admit, world = world })
  scene._world = world
  scene._private.keep_lua_state(world.watched)
  return world
end

---Gives every object its class anew, after prefabs or entities have been replaced.
function objects.refresh(scene)
  local world = scene._world
  if not world then return end
  world.classes, world.lifts = {}, no_lifts()
  for _, all in ipairs { world.objects, world.departed } do
    for handle, object in each_pair(all) do world.form.make(class_of(world, handle), handle, object) end
  end
end

---The object for a handle or an object, or nil for nil.
---@return flow.Object?
function objects.of(scene, entity)
  local world = scene._world or objects.world_of(scene)
  local object = rawget(world.objects, entity)
  if object or entity == nil then return object end
  -- The scene refuses what is no entity of its own.
  scene:alive(entity)
  if type(entity) ~= "number" then return entity end
  return entity ~= 0 and world.objects[math.floor(entity)] or nil
end

-- Values as scripts see them ----------------------------------------------------------------------

local lifts = {}
local COMPONENTS = { vec3 = "x#, y#, z#", quat = "x#, y#, z#, w#" }

---A function that takes `world.objects` and the words of these types, and returns a value for each type.
---@param types string[]
---@return function
function objects.lift(types)
  local key = table.concat(types, " ")
  if lifts[key] then return lifts[key] end
  local words, values = { "objects" }, {}
  for i, kind in ipairs(types) do
    words[i + 1] = (COMPONENTS[kind] or "v#"):gsub("#", i)
    values[i] = (COMPONENTS[kind] and ("(%s(%s))"):format(kind, COMPONENTS[kind])
      or kind == "entity" and "v# and objects[v#]"
      or kind:find("^list") and ("(list(v#, %q, objects))"):format(kind) or "v#")
      :gsub("#", i)
  end
  local source = ("local vec3, quat, list = ... return function(%s) return %s end"):format(table.concat(words, ", "),
    table.concat(values, ", "))
  lifts[key] = assert(load(source, "=flow.lift"))(new_vector, new_quat, lift_list)
  return lifts[key]
end

---The lift for an event's values, a change's two, a function's results or an effect.
---@param kind "event"|"change"|"function"|"effect"
---@param name string
---@return function
function objects.lift_for(world, kind, name)
  local known = world.lifts[kind]
  if known[name] then return known[name] end
  local types = kind == "event" and parts.lua_events.types_of(world, name) or world.scene._private.types_of(kind, name)
  if kind == "change" then types[2] = types[1] elseif kind == "effect" then types[2] = "int" end
  known[name] = objects.lift(types)
  return known[name]
end

if parts.native.jit then
  for _, cold in ipairs { add_variables, new_class, sweep, objects.refresh, objects.lift } do
    parts.native.jit.off(cold)
  end
end

return objects
