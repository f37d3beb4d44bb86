-- Values to and from the words that the FFI passes to C. A shape is text with a byte for each word's
-- type, and its functions are written out without a loop, so that LuaJIT folds their checks into
-- the trace of whoever calls. They are shared by all scenes, and hold none alive.
local parts = ...
local ffi = require "ffi"
local types, HANDLE, CLASS = parts.native.types, parts.objects.HANDLE, parts.objects.CLASS

-- By the type of a word. A value whose words have no row here is left to the classic methods.
-- @ is the value and # the index of its word. `load` makes the value from a double, and `result`
-- a double from the value. `number` and `text` turn a name into its number and back.
local WORDS = {
  bool = { wrong = 'type(@) ~= "boolean"', store = "wholes[#] = @", load = "@ = @ ~= 0", result = "@ = @ and 1 or 0" },
  int = { wrong = 'type(@) ~= "number" or tobit(@) ~= @', store = "wholes[#] = @" },
  number = { wrong = 'type(@) ~= "number"', store = "numbers[#] = @" },
  entity = {
    first = 'if @ == nil then @ = 0 elseif type(@) == "table" then @ = handle_in(state, @) end',
    wrong = 'type(@) ~= "number" or not (@ >= 0 and @ < 2 ^ 53) or floor(@) ~= @',
    store = "wholes[#] = @",
    load = "if @ == 0 then @ = nil end",
  },
  name = { number = "@ = state.names[@]", wrong = "not @", store = "wholes[#] = @", text = "@ = state.texts[@]" },
}

local TEMPLATE = [[
local type, floor, tobit, numbers, wholes, ints, TURN, handle_in = ...
return function(state, at$parameters)
$checks
  local turn = ints[TURN]
  if at == 0 then turn = tobit(turn + 1) ints[TURN] = turn end
$stores
  return turn
end, function(state, from)
$reads
$loads
  return $values
end, function(state$parameters)
$checks
$results
  return true$parameters$padding
end]]

-- Around those three, for a shape with names. A trace gives up at a new name, and LuaJIT bars a function
-- whose traces often do so from every later trace. These take `...`, so they never start one.
local NAMED = [[
local pack, unpack, results = ...
return function(state, at$parameters, ...)
$numbers
  return (pack(state, at$parameters))
end, function(state, from, ...)
  local $values = unpack(state, from)
$texts
  return $values
end, function(state$parameters, ...)
$numbers
  local suits, x, y, z = results(state$parameters)
  return suits, x, y, z
end]]

-- Lua allows a function 200 locals.
local MAX_WORDS = 96

local function never() return false end

-- The memory that all calls share: see entry_points.c.
local SHARED_WORDS = parts.native.constants.SHARED_WORDS
local memory = ffi.new("double[?]", SHARED_WORDS + 1)
local numbers, ints, wholes = ffi.cast("double *", memory), ffi.cast("int32_t *", memory), ffi.cast("int64_t *", memory)
local tobit, TURN = require("bit").tobit, 2 * SHARED_WORDS

-- What was read from the memory is a turn's own if `ints[TURN]` still holds that turn afterwards. A
-- trace has room for few constants, and each call in it takes some, so that test is no function.
local words = { memory = memory, numbers = numbers, ints = ints, TURN = TURN }

---Comes before each use of the memory that does not start with `pack`.
---@return integer turn
function words.take_turn()
  local turn = tobit(ints[TURN] + 1)
  ints[TURN] = turn
  return turn
end

local function lines(shape, part, format)
  local made = {}
  for i = 1, #shape do
    local code = WORDS[types[shape:byte(i)].word][part]
    if code then made[#made + 1] = format:format((code:gsub("@", "v" .. i):gsub("#", ("(at + %d)"):format(i - 1)))) end
  end
  return table.concat(made, "\n")
end

---The handle of an object of this scene, and false for any other table.
local function handle_in(state, value)
  return getmetatable(value) == "flow.object" and value[CLASS][1] == state.binding and value[HANDLE]
end

---Adds `pack_vectors`, which takes each vec3 or quat as one of `values` arguments, and has `results` take a vec3 so.
---@param names string[] Of the words.
local function with_vectors(made, shape, names)
  local parameters, spreads, at = { "state", "at" }, {}, 1
  while at <= #shape do
    local count = types[shape:byte(at)].words
    parameters[#parameters + 1] = names[at]
    if count > 1 then
      spreads[#spreads + 1] = ("local %s = of_%s(%s)"):format(table.concat(names, ", ", at, at + count - 1),
        types[shape:byte(at)].name, names[at])
    end
    at = at + count
  end
  made.has_entities = shape:find(string.char(types.entity.number), 1, true) ~= nil
  if not spreads[1] then return made end
  local source = ("local pack, of_vec3, of_quat = ... return function(%s) %s return (pack(state, at, %s)) end"):format(
    table.concat(parameters, ", ") .. (made.has_names and ", ..." or ""),
    table.concat(spreads, " "), table.concat(names, ", "))
  local numbers_of, results = parts.vec3.numbers_of, made.results
  made.values = #parameters - 2
  made.pack_vectors = assert(load(source, "=flow.marshal"))(made.pack, numbers_of, parts.quat.numbers_of)
  if #shape == 3 then
    function made.results(state, x, y, z)
      if type(x) == "table" then x, y, z = numbers_of(x) end
      return results(state, x, y, z)
    end
  end
  return made
end

local function compile(shape)
  local values, reads = {}, {}
  for i = 1, #shape do
    if i > MAX_WORDS or not WORDS[types[shape:byte(i)].word] then return { count = #shape, pack = never } end
    values[i], reads[i] = "v" .. i, ("  local v%d = from[%d]"):format(i, i - 1)
  end
  local list = table.concat(values, ", ")
  local pieces = {
    values = list, parameters = #shape > 0 and ", " .. list or "", padding = (", 0"):rep(3 - #shape),
    checks = lines(shape, "first", "  %s") .. "\n" .. lines(shape, "wrong", "  if %s then return false end"),
    stores = lines(shape, "store", "  %s"), reads = table.concat(reads, "\n"), loads = lines(shape, "load", "  %s"),
    results = lines(shape, "result", "  %s"),
    numbers = lines(shape, "number", "  %s"), texts = lines(shape, "text", "  %s"),
  }
  local function fill(template) return assert(load(template:gsub("%$(%a+)", pieces), "=flow.marshal")) end
  local pack, unpack, results = fill(TEMPLATE)(type, math.floor, tobit, numbers, wholes, ints, TURN, handle_in)
  local has_names = pieces.numbers ~= ""
  if has_names then pack, unpack, results = fill(NAMED)(pack, unpack, results) end
  local made = { count = #shape, has_names = has_names, pack = pack, unpack = unpack, results = results }
  return with_vectors(made, shape, values)
end

---By shape, its `count` and three functions. The first and the last are false if a value is wrong.
---`pack(state, at, ...)` stores values from word `at` on. It takes a turn if that is 0, and returns the turn.
---`unpack(state, doubles)` returns values. `results(state, ...)` returns true and the first three doubles.
words.shapes = setmetatable({}, {
  __index = function(shapes, shape)
    shapes[shape] = compile(shape)
    return shapes[shape]
  end,
})

return words
