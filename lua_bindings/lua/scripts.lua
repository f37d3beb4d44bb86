-- flow.script: a Lua behaviour whose callbacks take objects and vectors.
local parts = ...
local each_pair = parts.each_pair
local declare, objects = parts.declare, parts.objects
local scripts = {}

if parts.native.jit then parts.native.jit.off(true, true) end

-- Each callback gets a function of its own, and so traces of its own. None runs within another, and
-- after an error core/callbacks.c clears `running`.
local CALLBACK = [[
local run, place, lift_for, check_copies = ...
return function(scene, self, %s)
  local world = scene._world
  local objects = world.objects
  world.running = place
  run(objects[self], %s)
  if world.copies then check_copies(world, "copies") end
  world.running = false
end]]

local function adapt(item, place, parameters, arguments)
  item.written = item.run
  item.run = assert(load(CALLBACK:format(parameters, arguments), "=flow.script"))(item.run, place, objects.lift_for,
    parts.copies.check)
end

local function adapt_handler(handler, script)
  local lift = ('(world.lifts.$[place.$] or lift_for(world, "$", place.$))(objects, ...)'):gsub("%$",
    handler.event and "event" or "change")
  local place = { script = script, event = handler.event, change = handler.change }
  if handler.any or handler.entity then
    adapt(handler, place, "source, ...", "objects[source], " .. lift)
  else
    adapt(handler, place, "...", lift)
  end
end

-- Shared declarations -----------------------------------------------------------------------------

local function default_of(kind, x, y, z, w)
  if kind == "vec3" then return { x, y, z } end
  if kind == "quat" then return { x, y, z, w } end
  return x
end

---What a graph with no nodes declares, as the keys of a flow.behaviour. A scene of its own reads that off.
---@return table<string, table>
local function declarations_of(graph)
  local scene = parts.module.scene { ffi = false }
  local found = { properties = {}, variables = {}, effects = {} }
  local described
  local function read_effects(_, self)
    for name, effect in each_pair(described.effects) do
      local own, x, y, z, w = pcall(scene.effect, scene, self, name)
      if own then effect.default = default_of(effect.type, x, y, z, w) end
      effect.own, found.effects[name] = own, effect
    end
  end
  scene:prefab("used", { behaviours = { graph, declare.behaviour { name = "reader", update_tick = read_effects } } })
  described = scene:describe()
  local entity = scene:spawn("used")
  scene:update(0)
  for name, property in each_pair(described.properties) do
    local own, field = scene:has(entity, name), { type = property.type, of = property.of }
    if own then field.default = default_of(property.type, scene:get(entity, name)) else field.own = false end
    if own and property.variable then
      found.variables[name:sub(#graph:name() + 2)] = field
    else
      found.properties[name] = field
    end
  end
  scene:close()
  described.events.spawned, described.events.destroyed = nil, nil
  found.events, found.functions = described.events, described.functions
  return found
end

---Adds to a copy of a script's table what its `use`d files declare. A plain value gives a used field a new default.
---@param place string
local function with_used(def, place)
  local merged = {}
  for key, value in each_pair(def) do merged[key] = value end
  merged.use = nil
  if def.use == nil then return merged end
  local graph, message = parts.files.compile_use(def.use)
  if not graph then error(("%s: %s"):format(place, message), 0) end
  for key, used in each_pair(declarations_of(graph)) do
    for name, own in each_pair(declare.expect(def[key], "table?", ('%s: "%s"'):format(place, key)) or {}) do
      local shared = (key == "properties" or key == "variables") and used[name]
      if shared and not declare.is_long_form(own) then
        own = { type = shared.type, default = own }
      elseif shared and own.type ~= shared.type then
        error(('%s: "%s" is of type %s here, but of type %s in what it uses'):format(place, name, tostring(own.type),
          shared.type), 0)
      end
      used[name] = own
    end
    merged[key] = used
  end
  return merged
end

---@return flow.Behaviour
function scripts.new(def)
  declare.expect(def, "table", "a script")
  local place = type(def.name) == "string" and ('script "%s"'):format(def.name) or "a script"
  local behaviour = declare.behaviour(with_used(def, place), place)
  local lists = behaviour._lists
  lists.takes_objects = true
  for _, handler in ipairs(lists.handlers) do adapt_handler(handler, lists.name) end
  for _, tick in ipairs(lists.ticks) do
    if tick and not tick.rows then adapt(tick, { script = lists.name }, "dt", "dt") end
  end
  return behaviour
end

return scripts
