-- Effects, queries and transactions through the FFI: see shared.lua.
local parts = ...
local calls, relay, numbers = parts.ffi_shared, parts.native.relay, parts.ffi_marshal.numbers
local C, methods, state_of, handle = calls.C, calls.methods, calls.state_of, calls.handle
local type, select, ints = type, select, parts.ffi_marshal.ints

-- Where get_effect() leaves the count: after the longest value.
local COUNT_AT = 2 * parts.native.constants.FLOW_MAX_VALUE_WORDS

function methods.affect(self, giver, target, name, ...)
  local state = state_of(self)
  local effect = state.effects[name]
  if effect then
    local x, y, z, priority = ...
    local surplus = select("#", ...) - effect.count
    if effect.count == 1 then priority = y end
    if surplus == 0 then priority = 0 end
    if (surplus == 0 or surplus == 1) and type(priority) == "number" and effect.pack(state, 0, x, y, z)
      and C.affect(state.binding, handle(giver), handle(target), effect.number, priority, numbers) == 0 then
      return
    end
  end
  return relay(state.classic.affect, self, giver, target, name, ...)
end

function methods.effect(self, entity, name)
  local state = state_of(self)
  local effect = state.effects[name]
  if effect and C.get_effect(state.binding, handle(entity), effect.number, numbers) == 0 then
    local count = ints[COUNT_AT]
    if effect.count == 3 then return numbers[0], numbers[1], numbers[2], count end
    return effect.unpack(state, 0), count
  end
  return relay(state.classic.effect, self, entity, name)
end

local function prepared_of(self)
  local query = type(self) == "table" and self._prepared
  if not query then error("a method needs its own query first: call it with a colon", 3) end
  return query
end

local function packs(query, given, ...)
  local shape = query.shape
  return (given == shape.count or given == query.fewest) and shape.pack(query.state, 0, ...) and true
end

local query_methods = {}
for fold, method in ipairs { "count", "sum", "average", "minimum", "maximum", "nearest" } do
  query_methods[method] = function(self, ...)
    local query = prepared_of(self)
    if not packs(query, select("#", ...), ...)
      or C.aggregate(query.state.binding, query.made, fold - 1, numbers) ~= 0 then
      return relay(query.classic[method], self, ...)
    end
    if method == "count" then return numbers[4] end
    if method == "sum" or method == "average" then
      if query.value_words == 3 then return numbers[0], numbers[1], numbers[2], numbers[4] end
      return numbers[0], numbers[4]
    end
    local entity = numbers[3] ~= 0 and numbers[3] or nil
    if method == "nearest" then return entity, numbers[0] end
    return numbers[0], entity
  end
end

for method, ordered in pairs { select = true, select_unordered = false } do
  query_methods[method] = function(self, into, ...)
    local query = prepared_of(self)
    local binding = query.state.binding
    if type(into) ~= "table" or not packs(query, select("#", ...), ...)
      or C.select_members(binding, query.made, ordered, numbers) ~= 0 then
      return relay(query.classic[method], self, into, ...)
    end
    local count, member = numbers[0], C.member
    for i = 1, count do into[i] = member(binding, i - 1) end
    into[count + 1] = nil
    return count
  end
end

local armies = {}

---Puts a query, as api/queries.c made it, on the FFI.
function armies.query(state, query, value_words, has_tests)
  local made, shape = state.describe(query.count)
  local classic = {}
  for name, method in pairs(query_methods) do classic[name], query[name] = query[name], method end
  query._prepared = { state = state, classic = classic, made = made, shape = shape, value_words = value_words,
    fewest = has_tests and shape.count or shape.count - 1 }
end

local function requester(state, classic, made, shape)
  return function(...)
    if select("#", ...) ~= shape.count or not shape.pack(state, 0, ...)
      or C.request(state.binding, made, numbers) ~= 0 then
      return relay(classic, ...)
    end
  end
end

---@return function request
function armies.transaction(state, classic) return requester(state, classic, state.describe(classic)) end

calls.wear_in(requester)
jit.off(armies.query)

return armies
