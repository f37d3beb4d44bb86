-- Saving and restoring, with what Lua keeps beside the scene: Lua values, and the numbers of timers.
local parts = ...
local objects, raise, shown = parts.objects, parts.native.raise, parts.declare.shown
local saves = {}

if parts.native.jit then parts.native.jit.off(true, true) end

-- Tells Lua's part of a save from the data of a C host.
local MARK = "Lua\n"

---@return string save
---@return string[] lost
local function make(scene)
  local world, timers, lost = scene._world, scene._private.save_timers(), {}
  if not (world or timers) then return scene._private.save(scene), lost end
  world = objects.world_of(scene)
  local root, places, named = { timers = timers, variables = {}, parcels = parts.lua_events.list(world) }, {}, {}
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
  if not (timers or root.variables[1] or root.parcels[1] or lost[1]) then return scene._private.save(scene), lost end
  local data = parts.plain_data.encode(world, { rest = rest, lost = lost, owners = owners }, {}, error)
  return scene._private.save(scene, MARK .. data), lost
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
    return scene._private.call_after_update()
  end
  local save, lost = make(scene)
  if receive then return receive(save, lost) end
  if lost[1] then return save, lost end
  return save
end

---Makes the save that callbacks have asked for. One receiver's error does not keep it from the others.
function saves.after_update(scene)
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

local function put_back(scene, data, dropped)
  local world = objects.world_of(scene)
  local outer, root = { lost = {}, owners = {} }, { variables = {}, parcels = {} }
  if data then
    assert(data:sub(1, #MARK) == MARK)
    outer = parts.plain_data.decode(world, data:sub(#MARK + 1))
    root = parts.plain_data.decode(world, outer.rest)
  end
  parts.waiting.reset(scene, outer.owners)
  parts.lua_values.replace(world, root.variables, dropped)
  parts.lua_events.replace(world, root.parcels)
  scene._private.restore_timers(root.timers)
  for _, what in ipairs(outer.lost) do dropped[#dropped + 1] = what end
end

---The second result of `save` may follow the first.
function saves.restore(scene, save, lost)
  if lost ~= nil and type(lost) ~= "table" then raise("too many arguments: restore takes at most 1") end
  local dropped, data = scene._private.restore(scene, save)
  if not dropped then return nil, data end
  scene._receivers = nil
  objects.refresh(scene)
  if not (data or scene._world) then
    scene._private.restore_timers()
  elseif not pcall(put_back, scene, data, dropped) then
    put_back(scene, nil, dropped)
    dropped[#dropped + 1] = "the host's own data"
  end
  return dropped
end

return saves
