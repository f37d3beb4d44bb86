-- Variables that hold any Lua value. They live beside the scene, by object and full name.
local parts = ...
local each_pair = parts.each_pair
local objects = parts.objects
local lua_values = {}

-- Stands for nil, which would mean that the variable is still at its default.
local NIL = {}

---A default for one entity: plain tables are copied, however deep, and all else is shared.
local function copy(value, copies)
  if type(value) ~= "table" or getmetatable(value) then return value end
  if not copies[value] then
    local made = {}
    copies[value] = made
    for key, item in each_pair(value) do made[key] = copy(item, copies) end
  end
  return copies[value]
end

function lua_values.copy(value) return (copy(value, {})) end

local function store(world, object, name, value)
  local own = world.values[object] or {}
  world.values[object], own[name] = own, value == nil and NIL or value
  return value
end

function lua_values.read(world, object, name, default)
  local own = world.values[object]
  local value = own and own[name]
  if value == nil and type(default) == "function" then return default end
  if value == nil then return (store(world, object, name, copy(default, {}))) end
  if rawequal(value, NIL) then return nil end
  return value
end

function lua_values.write(world, object, name, value)
  world.scene._private.check_writable()
  if type(value) == "table" then world.watched[value] = nil end
  store(world, object, name, value)
end

---Has `get`, `set` and `has` know these variables. Only a scene that has some pays for that.
function lua_values.declare(scene, lists)
  local world = objects.world_of(scene)
  local known = world.lua_variables or {}
  for _, variable in ipairs(lists.lua_variables) do known[lists.name .. "." .. variable.name] = true end
  if world.lua_variables then return end
  world.lua_variables = known
  local get, set, has = scene.get, scene.set, scene.has
  local function object_with(self, entity, name)
    local object = known[name] and objects.of(self, entity)
    return object and objects.parts_of(object).types[name] == "lua" and object
  end
  function scene.get(self, entity, name, ...)
    local object = object_with(self, entity, name)
    if object then return object[name] end
    return get(self, entity, name, ...)
  end
  function scene.set(self, entity, name, ...)
    local object = object_with(self, entity, name)
    if object then object[name] = ... else set(self, entity, name, ...) end
  end
  function scene.has(self, entity, name)
    if object_with(self, entity, name) then return self:prefab_of(entity) ~= nil end
    return has(self, entity, name)
  end
end

---The variables of the living that have left their defaults, by handle and then by name.
---@return { entity: number, name: string, value: any }[]
function lua_values.list(world)
  local list = {}
  for object, own in each_pair(world.values) do
    local _, handle = objects.parts_of(object)
    for name, value in each_pair(world.scene:alive(handle) and own or {}) do
      list[#list + 1] = { entity = handle, name = name }
      if not rawequal(value, NIL) then list[#list].value = value end
    end
  end
  table.sort(list, function(a, b) return a.entity < b.entity or a.entity == b.entity and a.name < b.name end)
  return list
end

---An entity takes its copy of a default when it is first read, so one that has not must be given the old
---default after an edit. A default that is not plain data, such as a function, is code, and follows the edit.
---@return table<string, table<string, string|false>> defaults As text, by prefab and full name.
function lua_values.defaults(world)
  local defaults = {}
  for prefab, behaviours in each_pair(world.lua_variables and world.scene._behaviours or {}) do
    for _, lists in ipairs(behaviours) do
      for _, variable in ipairs(lists.lua_variables) do
        local plain, text = pcall(parts.plain_data.encode, world, { variable.default }, {}, error)
        defaults[prefab] = defaults[prefab] or {}
        defaults[prefab][lists.name .. "." .. variable.name] = plain and text
      end
    end
  end
  return defaults
end

local function keep_default(world, prefab, name, text)
  for _, handle in ipairs(world.scene:entities(prefab)) do
    local object = world.objects[handle]
    if objects.parts_of(object).prefab == prefab and (world.values[object] or {})[name] == nil then
      store(world, object, name, parts.plain_data.decode(world, text)[1])
    end
  end
end

---@param before table What `defaults` gave before the edit.
function lua_values.keep_defaults(world, before)
  for prefab, texts in each_pair(lua_values.defaults(world)) do
    for name, text in each_pair(texts) do
      local old = before[prefab] and before[prefab][name]
      if old and old ~= text then keep_default(world, prefab, name, old) end
    end
  end
end

---Replaces all values with a list's, and names the variables that have no place any more.
---@param dropped string[]
function lua_values.replace(world, list, dropped)
  local named = {}
  world.values = {}
  for _, item in ipairs(list) do
    local object = world.objects[item.entity]
    local class = objects.parts_of(object)
    if class.types[item.name] == "lua" then
      store(world, object, item.name, item.value)
    elseif class.prefab and not named[item.name] then
      named[item.name] = true
      dropped[#dropped + 1] = ('%s: variable "%s"'):format(item.name:match("^(.*)%.(.*)$"))
    end
  end
end

return lua_values
