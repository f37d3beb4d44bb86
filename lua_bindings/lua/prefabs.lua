-- Defining prefabs and events, and reloading behaviours. A scene's `_behaviours` lists the Lua
-- behaviours of each prefab, whose variables its objects have.
local parts = ...
local each_pair = parts.each_pair
local declare = parts.declare
local prefabs = {}

if parts.native.jit then parts.native.jit.off(true, true) end

---A behaviour's lists as this scene takes them, which differ if it meets events with Lua values.
local function lists_for(scene, lists, events, added)
  if scene._lists[lists] then return scene._lists[lists] end
  local handlers = parts.lua_events.handlers(scene, lists.handlers, added)
  if not (handlers or lists.has_lua_events) then return lists end
  return setmetatable({ events = events, handlers = handlers }, { __index = lists })
end

---What a graph or a C behaviour declares, as `describe` gives it in a scene that has nothing else.
---@return flow.Declarations
local function declared_by(behaviour)
  local alone = parts.module.scene { ffi = false }
  -- A C behaviour may need the prefab's others, and then shows nothing.
  pcall(alone.prefab, alone, "alone", { behaviours = { behaviour } })
  local declared = alone:describe()
  alone:close()
  return declared
end

---Refuses a graph that declares an event which carries Lua values.
local function check_graph(scene, graph, added, place)
  if not (next(added) or scene._world and scene._world.lua_events) then return end
  local events = {}
  for name, values in each_pair(declared_by(graph).events) do events[#events + 1] = declare.event(name, values) end
  parts.lua_events.translate(scene, events, added, place)
end

local function name_of(behaviour)
  return type(behaviour) == "table" and behaviour.name or parts.native.name_of(behaviour)
end

local function has_type(behaviour, property, kind)
  if type(behaviour) ~= "table" then return (declared_by(behaviour).properties[property] or {}).type == kind end
  for _, field in ipairs(behaviour.properties) do
    if field.name == property then return parts.native.types[field.type].name == kind end
  end
  return false
end

---The scene names the other place of a clash if it was declared there. For a guessed type this looks
---among the refused one's.
---@param message string
local function with_other_place(message, behaviours)
  local start, property, kind = message:match('^(.*property "([^"]*)" is .* but an? (%w+)) elsewhere in the scene')
  for _, behaviour in ipairs(start and behaviours or {}) do
    if has_type(behaviour, property, kind) then return ('%s in behaviour "%s"'):format(start, name_of(behaviour)) end
  end
  return message
end

---Puts in each attachment what the scene is to take. Returns the function to call once it has.
---@param attachments { behaviour: any }[]
---@param prefab string? None in a reload.
local function prepare(scene, attachments, prefab)
  local added, events, taken = {}, {}, {}
  for _, first in ipairs { true, false } do
    for i, item in ipairs(attachments) do
      local behaviour = item.behaviour
      local name, owner = ('behaviour "%s"'):format(name_of(behaviour)), prefab and ('prefab "%s"'):format(prefab)
      local place = { here = (owner or "reload") .. ": " .. name,
        there = "in " .. name .. (owner and " of " .. owner or "") }
      if type(behaviour) == "table" and behaviour.has_lua_events == first then
        events[i] = parts.lua_events.translate(scene, behaviour.events, added, place)
      elseif type(behaviour) ~= "table" and not first then
        check_graph(scene, behaviour, added, place)
      end
    end
  end
  for i, item in ipairs(attachments) do
    if events[i] then
      local lists = item.behaviour
      item.behaviour = lists_for(scene, lists, events[i], added)
      taken[lists] = item.behaviour
    end
  end
  return function()
    parts.lua_events.admit(scene, added)
    for lists, own in each_pair(taken) do
      scene._lists[lists] = own
      if lists.takes_objects then parts.objects.world_of(scene) end
      if lists.lua_variables[1] then parts.lua_values.declare(scene, lists) end
    end
    if scene._observing then parts.tracing.apply(scene) end
  end
end

---Forgets what is known of properties and events, since one that changes its type or values gets a new number.
local function refresh(scene)
  for name in each_pair(scene._state and scene._state.properties or {}) do scene._state.properties[name] = nil end
  for name in each_pair(scene._state and scene._state.events or {}) do scene._state.events[name] = nil end
  parts.objects.refresh(scene)
end

---Calls `define`, which returns a message if it fails. A property that is a number only by the guess
---from plain whole values becomes an int when it is declared so.
---@param define fun(): string?
---@return string? message
local function narrowing(scene, define)
  while true do
    local message = define()
    local name = type(message) == "string" and message:match('property "([^"]*)" is an int here, but a number')
    if not name then return message end
    local obstacle = scene._private.narrow(name)
    if obstacle then return ("%s (%s)"):format(message, obstacle) end
    refresh(scene)
  end
end

---What has taken the place of a Lua behaviour, or of another load of its file. A file that was read after its
---latest version may have been changed back.
local function latest(scene, behaviour)
  local successors, file = scene._successors, type(behaviour) == "table" and behaviour.file
  local found = successors[behaviour] or file and successors[file] or behaviour
  while successors[found] do found = successors[found] end
  if successors[behaviour] or found == behaviour or (found.load or 0) > behaviour.load then return found end
  return behaviour
end

function prefabs.define(scene, name, def)
  local checked, written = declare.prefab(name, def), {}
  for i, item in ipairs(checked.behaviours) do
    item.behaviour = latest(scene, item.behaviour)
    written[i] = item.behaviour
  end
  local admit = prepare(scene, checked.behaviours, name)
  local message = narrowing(scene, function() return select(2, pcall(scene._private.define_prefab, checked)) end)
  if message then error(with_other_place(message, written), 0) end
  local own, replaced = {}, {}
  for _, behaviour in ipairs(written) do
    if type(behaviour) == "table" then own[#own + 1] = behaviour end
    replaced[name_of(behaviour)] = true
  end
  for _, lists in ipairs(scene._behaviours[checked.extends] or {}) do
    if not replaced[lists.name] then own[#own + 1] = lists end
  end
  scene._behaviours[name] = own
  admit()
end

function prefabs.define_event(scene, name, values)
  local added, event = {}, declare.event(name, values)
  local place = { here = "scene:event", there = "in scene:event" }
  scene._private.define_event(parts.lua_events.translate(scene, { event }, added, place)[1])
  parts.lua_events.admit(scene, added)
end

---Has the prefabs list the new behaviour, and carries its Lua values over.
local function follow(scene, old, new, dropped)
  local values = scene._world and parts.lua_values.list(scene._world)
  local defaults = values and parts.lua_values.defaults(scene._world)
  scene._successors[old] = new
  scene._successors[new] = nil
  if old.file then scene._successors[old.file] = old end
  for _, all in each_pair(scene._behaviours) do
    for i, lists in ipairs(all) do all[i] = lists == old and new or lists end
  end
  for _, item in ipairs(values or {}) do
    local class = parts.objects.parts_of(scene._world.objects[item.entity])
    for key, name in each_pair(class.own[old.name] or {}) do
      if item.name == name then item.name = new.name .. "." .. key end
    end
  end
  refresh(scene)
  if not values then return end
  for _, texts in each_pair(defaults) do
    for _, variable in ipairs(old.lua_variables) do
      texts[new.name .. "." .. variable.name] = texts[old.name .. "." .. variable.name]
    end
  end
  parts.lua_values.replace(scene._world, values, dropped)
  parts.lua_values.keep_defaults(scene._world, defaults)
  if old.name ~= new.name then parts.waiting.rename(scene, old.name, new.name) end
end

---Takes two graphs, or the lists of two Lua behaviours.
local function replace(scene, old, new)
  local attachment, dropped, in_lua = { behaviour = new }, nil, type(old) == "table"
  local prepared, admit = pcall(prepare, scene, { attachment })
  if not prepared then return nil, admit --[[@as string]] end
  local message = narrowing(scene, function()
    local refusal
    dropped, refusal = scene._private.reload(scene, scene._lists[old] or old, attachment.behaviour)
    return refusal
  end)
  if not dropped then return nil, message end
  if in_lua then follow(scene, old, new, dropped) else refresh(scene) end
  admit()
  return dropped
end

---The loads of a Lua behaviour's file, with the same text, that some prefab runs; in order of loading.
local function running_copies(scene, lists)
  local copies, seen = {}, {}
  for _, all in each_pair(lists.file and scene._behaviours or {}) do
    for _, other in ipairs(all) do
      if not seen[other] and other.file == lists.file and other.source == lists.source then
        copies[#copies + 1], seen[other] = other, true
      end
    end
  end
  table.sort(copies, function(a, b) return a.load < b.load end)
  return copies
end

local function replace_copies(scene, old, new)
  local copies = running_copies(scene, old)
  -- Each copy may have a watcher, and the first to poll has replaced them all.
  if not copies[1] then copies = { old.file and old.file == new.file and latest(scene, old) or old } end
  local all, listed = {}, {}
  for _, copy in ipairs(copies) do
    local dropped, message = replace(scene, copy, new)
    if not dropped then return nil, message end
    for _, what in ipairs(dropped) do all[#all + 1], listed[what] = not listed[what] and what or nil, true end
  end
  return all
end

---@return string[]? dropped
---@return string? message
function prefabs.reload(scene, old, new)
  local old_lists, new_lists = declare.lists_of(old), declare.lists_of(new)
  if (old_lists == nil) ~= (new_lists == nil) then
    error("reload takes two graphs or two Lua behaviours", 0)
  end
  if old_lists then return replace_copies(scene, old_lists, new_lists) end
  parts.native.origin(old) -- each raises unless it is a graph
  parts.native.origin(new)
  return replace(scene, old, new)
end

return prefabs
