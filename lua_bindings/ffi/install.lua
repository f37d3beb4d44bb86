-- Puts a scene on the FFI: see shared.lua.
local parts = ...
local each_pair = parts.each_pair
local ffi = require "ffi"
local calls, relay, shapes = parts.ffi_shared, parts.native.relay, parts.ffi_marshal.shapes
local C, methods, state_of = calls.C, calls.methods, calls.state_of
local direct = { armies = parts.ffi_armies }

-- These add their methods as they load.
assert(parts.ffi_properties and parts.ffi_events and parts.ffi_entities)

local constants = parts.native.constants

local TICK_LOOP = [[
local chunk, ticking, cast = ...
local address, switches
return function(tick, scene, count, dt, where, before)
  if where ~= address then address, switches = where, cast("const int32_t *", where) end
  local now, known, seen = switches, before, switches[0]
  for i = 1, count do
    chunk[0] = i - 1
    if seen == known or ticking(scene._binding, chunk[i]) then tick(scene, chunk[i], dt) end
    if now[0] ~= seen then
      seen = now[0]
      if not ticking(scene._binding, chunk[i]) then known = known + 1 end
    end
  end
  chunk[1] = known - before
end]]

---A table that finds what it lacks. A trace gives up at a miss, which is rare, rather than break there.
local function cache(find)
  local function miss(found, key)
    local value = find(key)
    if value ~= nil then found[key] = value end
    return value
  end
  return setmetatable({}, { __index = miss })
end

local function typed(look_up, role)
  return cache(function(name)
    local number, text = look_up(role, name)
    if not number then return nil end
    local shape = shapes[text]
    -- The methods for effects are written out for at most three words.
    if role ~= constants.ROLE_EVENT and not shape.unpack then return end
    if role == constants.ROLE_EFFECT and shape.count > 3 then return end
    return { number = number, type = text:byte(), count = shape.count, pack = shape.pack, unpack = shape.unpack,
      values = shape.values, pack_vectors = shape.pack_vectors }
  end)
end

local function relayed(name)
  return function(self, ...) return relay(state_of(self).classic[name], self, ...) end
end

---Puts a scene on the FFI. Returns the function that makes the loop of a tick.
function direct.install(scene, private)
  local binding, look_up, classic = scene._binding, private.look_up, {}
  for name, closure in each_pair(scene) do
    if type(closure) == "function" and name ~= "_run" then
      methods[name] = methods[name] or relayed(name)
      classic[name], scene[name] = closure, methods[name]
    end
  end
  scene._state = {
    binding = binding,
    no_lua_callbacks = ffi.cast("const int32_t *", binding),
    classic = classic,
    anchors = private.anchors,
    private = private,
    raise_failure = private.raise_failure,
    check_results = private.check_results,
    properties = typed(look_up, constants.ROLE_PROPERTY),
    events = typed(look_up, constants.ROLE_EVENT),
    effects = typed(look_up, constants.ROLE_EFFECT),
    names = cache(function(text) return (look_up(constants.ROLE_NAME, text)) end),
    texts = cache(private.name_text),
    prefabs = cache(function(name) return (look_up(constants.ROLE_PREFAB, name)) end),
    prefab_names = {},
    functions = cache(function(name)
      local symbol, inputs, outputs = look_up(constants.ROLE_FUNCTION, name)
      if not (symbol and shapes[outputs].unpack) then return nil end
      return { symbol = ffi.cast("void *", symbol), inputs = shapes[inputs], outputs = shapes[outputs] }
    end),
    describe = function(closure)
      local made, shape = relay(private.describe_prepared, closure)
      return ffi.cast("void *", made), shapes[shape]
    end,
  }
  parts.ffi_callbacks.install(scene._state)
  -- symbols.c empties these when it collects names.
  private.anchors[constants.ANCHOR_NAME_CACHE] = scene._state.names
  private.anchors[constants.ANCHOR_TEXT_CACHE] = scene._state.texts
  -- Each tick gets a loop of its own, and so a trace of its own.
  return function() return assert(load(TICK_LOOP, "=flow.tick"))(C.chunk(binding), C.ticking, ffi.cast) end
end

for _, cold in ipairs { cache, typed, direct.install } do jit.off(cold, true) end

return direct
