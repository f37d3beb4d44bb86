-- Checks what users write, and turns it into the lists that declarations.c reads. Maps become lists
-- sorted by name, so that nothing depends on the order of `pairs`.
local parts = ...
local each_pair = parts.each_pair
local declare = {}

-- These run at set-up, and would only use up traces.
if parts.native.jit then parts.native.jit.off(true, true) end

---@param format string
local function fail(format, ...) error(format:format(...), 0) end

local function shown(value)
  if type(value) == "string" then return ('"%s"'):format(value) end
  if getmetatable(value) == "flow.object" then return "an object" end
  if getmetatable(value) == parts.vec3.metatable then return "a vec3" end
  if getmetatable(value) == parts.quat.metatable then return "a quat" end
  return (type(value) == "number" or type(value) == "boolean" or value == nil) and tostring(value)
    or "a " .. type(value)
end
declare.shown = shown

---@param map table
---@param place string
---@return string[]
local function sorted_keys(map, place)
  local keys = {}
  for key in each_pair(map) do
    if type(key) ~= "string" or key == "" or key:find("\0", 1, true) then
      fail("%s: a key must be a name, but one is %s", place, shown(key))
    end
    keys[#keys + 1] = key
  end
  -- `<` would follow the locale.
  table.sort(keys, function(a, b)
    for i = 1, math.min(#a, #b) do
      if a:byte(i) ~= b:byte(i) then return a:byte(i) < b:byte(i) end
    end
    return #a < #b
  end)
  return keys
end
declare.sorted_keys = sorted_keys

---Checks a value's Lua type. A kind that ends in "?" also allows nil.
---@param kind string
---@param place string
local function expect(value, kind, place)
  local wanted = kind:match("^%a+")
  if wanted == "any" or value == nil and kind:sub(-1) == "?" then return value end
  if type(value) ~= wanted then fail("%s must be a %s, but is %s", place, wanted, shown(value)) end
  if wanted == "string" and value:find("\0", 1, true) then fail("%s cannot hold a zero byte", place) end
  return value
end
declare.expect = expect

---Refuses what a function was given after its `most` arguments. Nils are as good as none.
---@param name string
---@param most integer
function declare.no_more(name, most, ...)
  for i = 1, select("#", ...) do
    if select(i, ...) ~= nil then error(("too many arguments: %s takes at most %d"):format(name, most), 3) end
  end
end

---Checks a table against the kind of each key that it may have.
---@param kinds table<string, string>
---@param place string
---@return table
local function record(value, kinds, place)
  expect(value, "table", place)
  local known = sorted_keys(kinds, place)
  for key in each_pair(value) do
    if not kinds[key] then
      fail("%s: unknown key %s (known keys: %s)", place, shown(key), table.concat(known, ", "))
    end
  end
  for _, key in ipairs(known) do expect(value[key], kinds[key], ('%s: "%s"'):format(place, key)) end
  return value
end

---The position of a word among the allowed ones, from 0.
---@param words string[]
---@param place string
---@return integer
local function choice(word, words, place)
  for i, allowed in ipairs(words) do
    if word == allowed then return i - 1 end
  end
  error(('%s must be one of "%s", but is %s'):format(place, table.concat(words, '", "'), shown(word)), 0)
end

---@param place string
---@param convert fun(item: any, place: string): any
---@return any[]
local function each_item(list, place, convert)
  local items, count = {}, 0
  for key in each_pair(list or {}) do
    if type(key) ~= "number" then fail("%s must be a list, but has the key %s", place, shown(key)) end
    count = math.max(count, key)
  end
  for i = 1, count do items[i] = convert(list[i], ("%s[%d]"):format(place, i)) end
  return items
end

---@param kind string What one entry is, with its place before it.
---@param convert fun(value: any, place: string, name: string): table
---@return table[]
local function each_entry(map, kind, convert)
  local items = {}
  for i, name in ipairs(sorted_keys(map or {}, kind)) do
    items[i] = convert(map[name], ('%s "%s"'):format(kind, name), name)
    items[i].name = name
  end
  return items
end

local function one_of(value, first, second, place)
  if (not value[first]) == (not value[second]) then fail('%s needs either "%s" or "%s"', place, first, second) end
end

local types, TYPES = parts.native.types, {}
local ITEMS = {}
for _, row in ipairs(types) do
  local item = row.name:match("^list of (.*)")
  table.insert(item and ITEMS or TYPES, item or row.name)
end
TYPES[#TYPES + 1] = "list"

-- What Lua holds a word in, where that is not a number.
local HOLDERS = { bool = "boolean", name = "string", text = "string" }
local AXES = { "x", "y", "z", "w" }
local GUESSES = { boolean = "bool", number = "number", string = "name", table = "vec3" }

---@param of string? The type of a list's items.
---@return integer
local function type_of(word, place, of)
  choice(word, TYPES, place .. ": the type")
  if word == "list" then return types["list of " .. ITEMS[choice(of, ITEMS, place .. ': "of"') + 1]].number end
  if of then fail('%s: only a list has "of"', place) end
  return types[word].number
end

---@return string?
local function guess(value) return parts.quat.numbers_of(value) and "quat" or GUESSES[type(value)] end

---A list of its numbers for a flow.vec3 or a flow.quat, and any other value as it is.
---@return any
function declare.listed(value)
  local metatable = getmetatable(value)
  return (metatable == parts.vec3.metatable or metatable == parts.quat.metatable) and { value:unpack() } or value
end

local function default_of(value, kind, place)
  if value == nil then return nil end
  value = declare.listed(value) --[[@as any]]
  if kind == "entity" and getmetatable(value) == "flow.object" then return value end
  if kind == "list" then
    if type(value) ~= "table" then fail("%s is a list, but its value is %s", place, shown(value)) end
    return each_item(value, place, function(item) return item end)
  end
  local words = types[kind].words
  local wanted = words > 1 and "table" or HOLDERS[kind] or "number"
  if type(value) ~= wanted then fail("%s is of type %s, but its value is %s", place, kind, shown(value)) end
  if kind == "int" and not (value == math.floor(value) and value >= -2 ^ 31 and value < 2 ^ 31) then
    fail("%s is of type int, but its value is %s", place, shown(value))
  end
  if words == 1 then return value end
  local vector = each_item(value, place, function(item, at) return expect(item, "number", at) end)
  if #vector ~= words then
    fail("%s: a %s is { %s }, but this has %d numbers", place, kind, table.concat(AXES, ", ", 1, words), #vector)
  end
  return vector
end

function declare.is_long_form(value)
  return type(value) == "table" and not getmetatable(value) and value[1] == nil
end

---@param keys table<string, string> Those of the long form.
local function field(value, place, keys)
  if getmetatable(value) == "flow.object" then return { type = types.entity.number, default = value } end
  if declare.is_long_form(value) then
    if next(value) == nil or value.type == "lua" then
      fail("%s cannot hold a Lua value, as graphs could not read it: make it one of a behaviour's variables", place)
    end
    record(value, keys, place)
    local number = type_of(value.type, place, value.of)
    return { type = number, default = default_of(value.default, value.type, place), foreign = value.own == false }
  end
  local kind = guess(value) or fail("%s cannot be %s", place, shown(value))
  return { type = type_of(kind, place), default = default_of(value, kind, place), guessed = true }
end

local function own_field(value, place)
  return field(value, place, { type = "string", of = "string?", default = "any" })
end

---A prefab may give a plain table for what its behaviours declare as a list.
local function prefab_value(value, place)
  local is_list = type(value) == "table" and not getmetatable(value) and (value[1] ~= nil or next(value) == nil)
  if not is_list or parts.vec3.numbers_of(value) or parts.quat.numbers_of(value) then
    return own_field(value, place)
  end
  local item = getmetatable(value[1]) == "flow.object" and "entity" or guess(value[1]) or "number"
  return { type = type_of("list", place, item), default = value, guessed = true }
end

local function any_field(value, place)
  return field(value, place, { type = "string", of = "string?", default = "any", own = "boolean?" })
end

---A table that is no vec3, flow.quat or long form is a Lua value, and so is a function.
local function variable(value, place)
  local kind, is_long, copy = type(value), declare.is_long_form(value), parts.lua_values.copy
  if is_long and value.type == "lua" then
    return { lua = true, default = copy(record(value, { type = "string", default = "any" }, place).default) }
  end
  local is_typed = is_long and (value.type ~= nil or value.default ~= nil) or parts.vec3.numbers_of(value)
    or getmetatable(value) == "flow.object" or getmetatable(value) == parts.quat.metatable
  if kind == "function" or kind == "table" and not is_typed then return { lua = true, default = copy(value) } end
  return own_field(value, place)
end

---@param takes_lua boolean? Whether one may be of type "lua", which the scene carries as a number.
local function pins(list, place, takes_lua)
  return each_item(expect(list, "table?", place), place, function(pin, at)
    record(pin, { name = "string", type = "string", of = "string?" }, at)
    if takes_lua and pin.type == "lua" then return { name = pin.name, type = types.number.number, lua = true } end
    return { name = pin.name, type = type_of(pin.type, at, pin.of) }
  end)
end

local function event(values, place)
  local made = { values = pins(values, place, true) }
  for _, pin in ipairs(made.values) do made.lua = made.lua or pin.lua end
  return made
end

local function host_function(value, place)
  record(value, { inputs = "table?", outputs = "table?", query = "boolean?" }, place)
  return {
    inputs = pins(value.inputs, place .. ": inputs"),
    outputs = pins(value.outputs, place .. ": outputs"),
    query = value.query,
  }
end

local function effect(value, place)
  record(value, { type = "string", combine = "string", default = "any", own = "boolean?" }, place)
  local made = any_field({ type = value.type, default = value.default, own = value.own }, place)
  made.combine = choice(value.combine, { "sum", "min", "max", "average", "any", "priority" }, place .. ': "combine"')
  return made
end

local function tick(value, place)
  if value == nil then return false end
  if type(value) == "function" then return { run = value } end
  if type(value) ~= "table" then fail("%s must be a function or a table, but is %s", place, shown(value)) end
  record(value, { each = "function?", rows = "function?", start_on = "boolean?" }, place)
  one_of(value, "each", "rows", place)
  return { run = value.each or value.rows, rows = value.rows ~= nil, start_off = value.start_on == false }
end

local HEARING = { event = "string?", change = "string?", any = "boolean?", entity = "string?", run = "function" }

local function handlers(def, place)
  local function watched(name)
    return name and def.variables and def.variables[name] ~= nil and def.name .. "." .. name or name
  end
  local all = each_entry(def.on, place .. ": on", function(run, at, name)
    return { event = name, run = expect(run, "function", at) }
  end)
  local changes = each_entry(def.on_change, place .. ": on_change", function(run, at, name)
    return { change = watched(name), run = expect(run, "function", at) }
  end)
  local heard = each_item(def.hear, place .. ": hear", function(item, at)
    record(item, HEARING, at)
    one_of(item, "event", "change", at)
    one_of(item, "any", "entity", at)
    return { event = item.event, change = watched(item.change), any = item.any, entity = item.entity, run = item.run }
  end)
  for _, handler in ipairs(changes) do all[#all + 1] = handler end
  for _, handler in ipairs(heard) do all[#all + 1] = handler end
  return all
end

local BEHAVIOUR = {
  name = "string", properties = "table?", variables = "table?", events = "table?", functions = "table?",
  effects = "table?", on = "table?", on_change = "table?", hear = "table?",
  tick = "any", effect_tick = "any", update_tick = "any",
}

local SCRIPT = { use = "any" }
for key, kind in each_pair(BEHAVIOUR) do SCRIPT[key] = kind end

local Behaviour = { __name = "flow.behaviour" }
function Behaviour:__tostring() return "flow.behaviour: " .. self.name end

---@return table? lists Of a Lua behaviour, and nil for any other value.
function declare.lists_of(value) return getmetatable(value) == Behaviour and value._lists or nil end

---@param place string? Given for a script.
---@return flow.Behaviour
function declare.behaviour(def, place)
  local named = type(def) == "table" and type(def.name) == "string"
  record(def, place and SCRIPT or BEHAVIOUR, place or named and ('behaviour "%s"'):format(def.name) or "a behaviour")
  place = place or ('behaviour "%s"'):format(def.name)
  local lists = {
    name = def.name,
    properties = each_entry(def.properties, place .. ": property", any_field),
    variables = {},
    lua_variables = {},
    has_lua_events = false,
    events = each_entry(def.events, place .. ": event", event),
    functions = each_entry(def.functions, place .. ": function", host_function),
    effects = each_entry(def.effects, place .. ": effect", effect),
    handlers = handlers(def, place),
    ticks = {},
  }
  for _, item in ipairs(each_entry(def.variables, place .. ": variable", variable)) do
    table.insert(item.lua and lists.lua_variables or lists.variables, item)
    for _, handler in ipairs(item.lua and lists.handlers or {}) do
      if handler.change == def.name .. "." .. item.name then
        fail('%s: the variable "%s" holds a Lua value, whose changes cannot be heard', place, item.name)
      end
    end
  end
  for _, item in ipairs(lists.events) do lists.has_lua_events = lists.has_lua_events or item.lua == true end
  for phase, key in ipairs { "tick", "effect_tick", "update_tick" } do
    lists.ticks[phase] = tick(def[key], ('%s: "%s"'):format(place, key))
  end
  return setmetatable({ name = def.name, _lists = lists }, Behaviour)
end

local function attachment(item, place)
  local start_off = false
  if type(item) == "table" and item.behaviour ~= nil then
    record(item, { behaviour = "any", start_on = "boolean?" }, place)
    item, start_off = item.behaviour, item.start_on == false
  end
  if getmetatable(item) == Behaviour then
    item = item._lists
  elseif not parts.native.is_attachable(item) then
    fail("%s must be a graph, a flow.script or a flow.behaviour, but is %s", place, shown(item))
  end
  return { behaviour = item, start_off = start_off }
end

function declare.prefab(name, def)
  local place = ('prefab "%s"'):format(expect(name, "string", "a prefab's name"))
  def = record(def == nil and {} or def, { extends = "string?", properties = "table?", behaviours = "table?" }, place)
  return {
    name = name,
    extends = def.extends,
    properties = each_entry(def.properties, place .. ": property", prefab_value),
    behaviours = each_item(def.behaviours, place .. ": behaviours", attachment),
  }
end

function declare.event(name, values)
  local place = ('event "%s"'):format(expect(name, "string", "an event's name"))
  local made = event(values, place)
  made.name = name
  return made
end

local COMPARISONS = { "==", "~=", "<", "<=", ">", ">=" }

function declare.query(def)
  local place = "a query"
  record(def, {
    prefab = "string?", behaviour = "string?", shape = "string?", position = "string?", where = "table?",
    value = "string?",
  }, place)
  one_of(def, "prefab", "behaviour", place)
  local where = each_item(def.where, place .. ": where", function(test, at)
    if type(test) ~= "table" or #test ~= 2 then
      fail('%s must be a property and a comparison, as in { "team", "~=" }', at)
    end
    for key in each_pair(test) do
      if key ~= 1 and key ~= 2 then
        fail("%s: unknown key %s (the value to compare with is given to each call)", at, shown(key))
      end
    end
    return { property = expect(test[1], "string", at .. "[1]"), comparison = choice(test[2], COMPARISONS, at .. "[2]") }
  end)
  if #where > 4 then fail("%s has at most 4 tests, but this one has %d", place, #where) end
  return {
    prefab = def.prefab, behaviour = def.behaviour, position = def.position, value = def.value, where = where,
    shape = choice(def.shape or "everywhere", { "everywhere", "ball", "box" }, place .. ': "shape"'),
  }
end

local function step(value, place)
  record(value, { expect = "string?", set = "string?", add = "string?" }, place)
  local kind, property = next(value)
  if not kind or next(value, kind) then fail('%s needs one of "expect", "set" and "add"', place) end
  return { property = property, kind = choice(kind, { "expect", "set", "add" }, place) }
end

local function checks(list, place)
  local made = {}
  local function add(property, comparison, limit, at)
    if limit == nil then return end
    if type(limit) ~= "number" and type(limit) ~= "string" then
      fail("%s: a limit must be a number or a property's name, but is %s", at, shown(limit))
    end
    local key = type(limit) == "number" and "limit" or "limit_property"
    made[#made + 1] = { property = property, comparison = choice(comparison, COMPARISONS, at), [key] = limit }
  end
  each_item(list, place, function(check, at)
    record(check, { property = "string", at_most = "any", at_least = "any" }, at)
    if check.at_most == nil and check.at_least == nil then fail('%s needs "at_most" or "at_least"', at) end
    add(check.property, "<=", check.at_most, at)
    add(check.property, ">=", check.at_least, at)
  end)
  return made
end

function declare.transaction(def)
  record(def, { name = "string", steps = "table", checks = "table?", accepted = "string?", rejected = "string?" },
    "a transaction")
  local place = ('transaction "%s"'):format(def.name)
  return {
    name = def.name, accepted = def.accepted, rejected = def.rejected,
    steps = each_item(def.steps, place .. ": steps", step),
    checks = checks(def.checks, place .. ": checks"),
  }
end

local function whole(value, least, most, place)
  if value ~= nil and not (value >= least and value <= most and value == math.floor(value)) then
    fail("%s must be a whole number from %.0f to %.0f, but is %s", place, least, most, shown(value))
  end
  return value
end

function declare.scene_options(options)
  local place = "flow.scene"
  options = record(options == nil and {} or options,
    { seed = "number?", budget = "number?", plan = "string?", threads = "number?", ffi = "boolean?" }, place)
  return {
    seed = whole(options.seed, 0, 2 ^ 32 - 1, place .. ': "seed"'),
    budget = whole(options.budget, 1, 2 ^ 53, place .. ': "budget"'),
    threads = whole(options.threads, 1, 64, place .. ': "threads"'),
    plan = choice(options.plan or "adaptive", { "adaptive", "scan", "grid" }, place .. ': "plan"'),
    ffi = options.ffi ~= false,
  }
end

function declare.graph_options(options)
  local place = "a graph's options"
  options = record(options == nil and {} or options, {
    executor = "string?", read = "function?", path = "string?", strip = "boolean?", portable = "boolean?",
    compiler = "string?", cache = "string?",
  }, place)
  local checked = {}
  for key, value in each_pair(options) do checked[key] = value end
  checked.executor = choice(options.executor or "default", { "default", "stepped", "batched", "native" },
    place .. ': "executor"')
  return checked
end

return declare
