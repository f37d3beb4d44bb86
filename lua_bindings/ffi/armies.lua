-- Effects, queries and transactions through the FFI: see shared.lua.
local parts = ...
local each_pair = parts.each_pair
local ffi = require "ffi"
local calls, relay, numbers = parts.ffi_shared, parts.native.relay, parts.ffi_marshal.numbers
local C, methods, state_of, handle = calls.C, calls.methods, calls.state_of, calls.handle
local type, select = type, select
local take_turn, ints, TURN = parts.ffi_marshal.take_turn, parts.ffi_marshal.ints, parts.ffi_marshal.TURN
local c_affect, c_get_effect, c_aggregate, c_request = C.affect, C.get_effect, C.aggregate, C.request

-- Where get_effect() leaves the count: after the longest value.
local COUNT_AT = parts.native.constants.FLOW_MAX_VALUE_WORDS

function methods.affect(self, giver, target, name, ...)
  local state = state_of(self)
  local effect = state.effects[name]
  if effect then
    local x, y, z, priority = ...
    local surplus = select("#", ...) - effect.count
    if effect.count == 1 then priority = y end
    if surplus == 0 then priority = 0 end
    local turn = (surplus == 0 or surplus == 1) and type(priority) == "number" and effect.pack(state, 0, x, y, z)
    if turn and c_affect(state.binding, handle(giver), handle(target), effect.number, priority, numbers, turn) == 0 then
      return
    end
  end
  return relay(state.classic.affect, self, giver, target, name, ...)
end

function methods.effect(self, entity, name)
  local state = state_of(self)
  local effect, turn = state.effects[name], take_turn()
  if effect and c_get_effect(state.binding, handle(entity), effect.number, effect.type, numbers) == 0 then
    local count, x, y, z = numbers[COUNT_AT], effect.unpack(state, numbers)
    if ints[TURN] == turn then
      if effect.count == 3 then return x, y, z, count end
      return x, count
    end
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
  if given == shape.count or given == query.fewest then return (shape.pack(query.state, 0, ...)) end
  return (given == shape.values or given == query.fewest_values) and shape.pack_vectors(query.state, 0, ...)
end

local query_methods = {}
for fold, method in ipairs { "count", "sum", "average", "minimum", "maximum", "nearest" } do
  query_methods[method] = function(self, ...)
    local query = prepared_of(self)
    local turn = packs(query, select("#", ...), ...)
    if not turn or c_aggregate(query.state.binding, query.made, fold - 1, numbers, turn) ~= 0 then
      return relay(query.classic[method], self, ...)
    end
    local x, y, z, entity, count = numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]
    if ints[TURN] ~= turn then return relay(query.classic[method], self, ...) end
    if method == "count" then return count end
    if method == "sum" or method == "average" then
      if query.value_words == 3 then return x, y, z, count end
      return x, count
    end
    if entity == 0 then entity = nil end
    if method == "nearest" then return entity, x end
    return x, entity
  end
end

-- Where select_members() leaves them. It is shared like `numbers`, and goes by the same turns.
local selection = { room = 256, members = ffi.new("double[256]") }

for method, ordered in each_pair { select = true, select_unordered = false } do
  query_methods[method] = function(self, into, ...)
    local query, mine = prepared_of(self), selection
    local members, room = mine.members, mine.room
    local turn = type(into) == "table" and packs(query, select("#", ...), ...)
    if turn and C.select_members(query.state.binding, query.made, ordered, members, room, numbers, turn) == 0 then
      local count = numbers[0]
      if ints[TURN] == turn and count <= room then
        for i = 1, count do into[i] = members[i - 1] end
        into[count + 1] = nil
        if ints[TURN] == turn then return count end
      elseif ints[TURN] == turn then
        selection = { room = 2 * count, members = ffi.new("double[?]", 2 * count) }
      end
    end
    return relay(query.classic[method], self, into, ...)
  end
end

local armies = {}

---Puts a query, as api/queries.c made it, on the FFI.
function armies.query(state, query, value_words, has_tests)
  local made, shape = state.describe(query.count)
  local classic = {}
  for name, method in each_pair(query_methods) do classic[name], query[name] = query[name], method end
  query._prepared = { state = state, classic = classic, made = made, shape = shape, value_words = value_words,
    fewest = has_tests and shape.count or shape.count - 1,
    fewest_values = not has_tests and shape.values and shape.values - 1 }
end

local function requester(state, classic, made, shape)
  return function(...)
    local turn = select("#", ...) == shape.count and shape.pack(state, 0, ...)
    if not turn or c_request(state.binding, made, numbers, turn) ~= 0 then
      return relay(classic, ...)
    end
  end
end

---@return function request
function armies.transaction(state, classic) return requester(state, classic, state.describe(classic)) end

calls.wear_in(requester)
jit.off(armies.query)

return armies
