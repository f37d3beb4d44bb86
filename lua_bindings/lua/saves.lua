-- Saving and restoring, with what Lua keeps beside the scene. api/saves.c puts that part in the save.
local parts = ...
local objects, raise, shown = parts.objects, parts.native.raise, parts.declare.shown
local saves = {}

if parts.native.jit then parts.native.jit.off(true, true) end

---@return string? part None if Lua has nothing to keep.
---@return string[] lost
local function make_part(scene)
  local world, lost = scene._world, {}
  if not world then return nil, lost end
  local root = { variables = {}, defaults = parts.lua_values.defaults(world), parcels = parts.lua_events.list(world) }
  local places, named = {}, {}
  local function lose(place, what)
    local text = ("%s: %s"):format(place, what)
    if not named[text] then named[text], lost[#lost + 1] = true, text end
  end
  for _, item in ipairs(parts.lua_values.list(world)) do
    places[item] = ('%s: variable "%s"'):format(tostring(world.objects[item.entity]), item.name)
    if parts.plain_data.is_plain(world, item.value) then
      table.insert(root.variables, item)
    else
      lose(places[item], shown(item.value))
    end
  end
  for _, parcel in ipairs(root.parcels) do places[parcel] = ('event "%s"'):format(parcel.event) end
  -- `lost` must be whole before it is written, so the rest is written first.
  local rest = parts.plain_data.encode(world, root, places, lose)
  local owners = parts.waiting.describe(scene, lost)
  if not (next(root.defaults) or root.parcels[1] or lost[1]) then return nil, lost end
  return parts.plain_data.encode(world, { rest = rest, lost = lost, owners = owners }, {}, error), lost
end

---@return string save
---@return string[] lost
local function make(scene)
  local part, lost = make_part(scene)
  return scene._private.save(scene, part), lost
end

---For flow_save(), which has no result for what is lost.
function saves.part_for_host(scene)
  local part, lost = make_part(scene)
  for _, what in ipairs(lost) do scene:log(nil, "the save leaves out " .. what) end
  return part
end

---Has `after_update` called when the update in progress, or the next, has ended.
function saves.call_after_update(scene)
  scene._after_update_is_due = true
  scene._private.call_after_update()
end

---A save that has lost nothing is the only result, so that it can be handed straight to `write`.
function saves.save(scene, receive, surplus)
  if surplus ~= nil then raise("too many arguments: save takes at most 1") end
  if receive ~= nil and type(receive) ~= "function" then
    raise("save takes a function or nothing, but got " .. shown(receive))
  end
  if scene:busy() then
    if not receive then
      raise("cannot save from a callback at once: scene:save(function(save) ... end) saves at the update's end")
    end
    scene._receivers = scene._receivers or {}
    table.insert(scene._receivers, receive)
    return saves.call_after_update(scene)
  end
  if scene._world then parts.copies.check(scene._world, "loose_copies") end
  local save, lost = make(scene)
  if receive then return receive(save, lost) end
  if lost[1] then return save, lost end
  return save
end

---Makes the save that callbacks have asked for. One receiver's error does not keep it from the others.
local function serve_receivers(scene)
  local receivers, failure = scene._receivers, nil
  if not receivers then return end
  scene._receivers = nil
  local save, lost = make(scene)
  for _, receive in ipairs(receivers) do
    local done, problem = pcall(receive, save, lost)
    if not done then failure = failure or { problem } end
  end
  if failure then error(failure[1], 0) end
end

function saves.after_update(scene)
  scene._after_update_is_due = nil
  serve_receivers(scene)
  if scene._world then parts.copies.check(scene._world, "loose_copies") end
end

local function put_back(scene, data, dropped)
  local world = objects.world_of(scene)
  local outer, root = { lost = {}, owners = {} }, { variables = {}, defaults = {}, parcels = {} }
  if data then
    outer = parts.plain_data.decode(world, data)
    root = parts.plain_data.decode(world, outer.rest)
  end
  parts.waiting.reset(scene, outer.owners)
  parts.lua_values.replace(world, root.variables, dropped)
  parts.lua_values.keep_defaults(world, root.defaults or {})
  parts.lua_events.replace(world, root.parcels)
  for _, what in ipairs(outer.lost) do dropped[#dropped + 1] = what end
end

---Follows a restore of the scene, whose save may have had a `part`. Adds to `dropped`, and returns it.
function saves.restored(scene, part, dropped)
  scene._receivers = nil
  objects.refresh(scene)
  if (part or scene._world) and not pcall(put_back, scene, part, dropped) then
    put_back(scene, nil, dropped)
    dropped[#dropped + 1] = "Lua's values, which could not be read"
  end
  return dropped
end

---The second result of `save` may follow the first.
function saves.restore(scene, save, lost)
  if lost ~= nil and type(lost) ~= "table" then raise("too many arguments: restore takes at most 1") end
  local dropped, part = scene._private.restore(scene, save)
  if not dropped then return nil, part end
  return (saves.restored(scene, part, dropped))
end

return saves
