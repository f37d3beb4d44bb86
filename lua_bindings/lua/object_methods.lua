-- The methods of an object. Each is the scene's method of that name, about this entity, and gives
-- objects and vectors where that gives handles and numbers.
local parts = ...
local objects, raise, numbers_of = parts.objects, parts.native.raise, parts.vec3.numbers_of
local parts_of, lift_for = objects.parts_of, objects.lift_for
local methods = {}

---@return table scene
---@return number handle
---@return flow._World
local function open(self)
  local class, handle = parts_of(self)
  if not class then raise("a method needs its own object first: call it with a colon, as in self:destroy()") end
  return class.world.scene, handle, class.world
end

function methods.scene(self) return (open(self)) end

function methods.handle(self)
  local _, handle = open(self)
  return handle
end

function methods.copy(self, key)
  open(self)
  return (objects.read(self, key, true))
end

for _, name in ipairs { "send", "post", "destroy", "set_name", "enable", "set_ticking", "set_time_scale", "log" } do
  methods[name] = function(self, ...)
    local class, handle = parts_of(self)
    local scene = class and class.world.scene or open(self)
    scene[name](scene, handle, ...)
  end
end

for _, name in ipairs { "alive", "prefab_of", "spawn_number", "enabled", "time_scale", "random", "has", "start" } do
  methods[name == "prefab_of" and "prefab" or name] = function(self, ...)
    local scene, handle = open(self)
    return (scene[name](scene, handle, ...))
  end
end

for _, name in ipairs { "after", "every" } do
  methods[name] = function(self, seconds, ...)
    local scene, handle = open(self)
    return (scene[name](scene, seconds, handle, ...))
  end
end

function methods.cancel(self, what)
  local scene, handle = open(self)
  if type(what) == "string" then scene:cancel(handle, what) else scene:cancel(what) end
end

function methods.wait(self, seconds) open(self):wait(seconds) end

function methods.wait_for(self, event) return open(self):wait_for(self, event) end

function methods.spawn(self, prefab, properties)
  local scene, _, world = open(self)
  return world.objects[scene:spawn(prefab, properties)]
end

function methods.find(self, name)
  local scene, _, world = open(self)
  local found = scene:find(name)
  return found and world.objects[found]
end

function methods.call(self, name, ...)
  local scene, handle, world = open(self)
  return lift_for(world, "function", name)(world.objects, scene:call(handle, name, ...))
end

function methods.affect(self, target, name, ...)
  local scene, handle, world = open(self)
  local class, other = parts_of(target)
  if class and class.world == world then target = other end
  local x, y, z = numbers_of((...))
  if x then
    scene:affect(handle, target, name, x, y, z, select(2, ...))
  else
    scene:affect(handle, target, name, ...)
  end
end

function methods.effect(self, name)
  local scene, handle, world = open(self)
  local value, count = lift_for(world, "effect", name)(world.objects, scene:effect(handle, name))
  return value, count
end

return methods
