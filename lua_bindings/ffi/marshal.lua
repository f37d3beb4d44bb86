-- Values to and from the words that the FFI passes to C. A shape is text with a byte for each word's
-- type, and its functions are written out without a loop, so that LuaJIT folds their checks into
-- the trace of whoever calls. They are shared by all scenes, and hold none alive.
local parts = ...
local ffi = require "ffi"
local types, HANDLE, CODES, CLASS = parts.native.types, parts.objects.HANDLE, parts.objects.CODES, parts.objects.CLASS

-- By the type of a word. A value whose words have no row here is left to the classic methods.
-- @ is the value and # the index of its word. `load` makes the value from a double. `read` and `write` are for a
-- thunk's words. `number` and `text` turn a name into its number and back.
local WHOLE = "words.low# + words.high# * 2 ^ 32" -- an int64_t would be garbage in the interpreter
local WORDS = {
  bool = { wrong = 'type(@) ~= "boolean"', store = "wholes[#] = @", load = "@ = @ ~= 0", read = "words.byte# ~= 0",
    write = "words.whole# = @" },
  int = { wrong = 'type(@) ~= "number" or tobit(@) ~= @', store = "wholes[#] = @", read = "words.int#",
    write = "words.whole# = @" },
  -- LuaJIT would take a NaN with certain bits for a pointer.
  number = { wrong = 'type(@) ~= "number"', store = "numbers[#] = @", write = "words.number# = @",
    read = "band(words.high#, 0x7FFFFFFF) <= 0x7FF00000 and words.number# or NAN" },
  entity = {
    first = 'if @ == nil then @ = 0 elseif type(@) == "table" then @ = handle_in(state, @) end',
    wrong = 'type(@) ~= "number" or not (@ >= 0 and @ < 2 ^ 53) or floor(@) ~= @',
    store = "wholes[#] = @", write = "words.whole# = @",
    load = "if @ == 0 then @ = nil end", read = "(words.int# ~= 0 or words.high# ~= 0) and " .. WHOLE .. " or nil",
  },
  name = { number = "@ = state.names[@]", wrong = "not @", store = "wholes[#] = @", text = "@ = state.texts[@]",
    read = WHOLE, write = "words.whole# = @" },
}

local TEMPLATE = [[
local type, floor, tobit, band, numbers, wholes, ints, TURN, NAN, handle_in = ...
return function(state, at$parameters)
$checks
  local turn = ints[TURN]
  if at == 0 then turn = tobit(turn + 1) ints[TURN] = turn end
$stores
  return turn
end, function(state, from)
$doubles
$loads
  return $values
end, function(state, words)
$reads
  return $values
end, function(state, words$parameters)
$checks
$writes
  return true
end]]

-- Around those four, for a shape with names. A trace gives up at a new name, and LuaJIT bars a function
-- whose traces often do so from every later trace. These take `...`, so they never start one.
local NAMED = [[
local pack, unpack, read, write = ...
return function(state, at$parameters, ...)
$numbers
  return (pack(state, at$parameters))
end, function(state, from, ...)
  local $values = unpack(state, from)
$texts
  return $values
end, function(state, words, ...)
  local $values = read(state, words)
$texts
  return $values
end, function(state, words$parameters, ...)
$numbers
  return (write(state, words$parameters))
end]]

-- Lua allows a function 200 locals.
local MAX_WORDS = 96

local function never() return false end

-- The memory that all calls share: see entry_points.c.
local SHARED_WORDS = parts.native.constants.SHARED_WORDS
local memory = ffi.new("double[?]", SHARED_WORDS + 1)
local numbers, ints, wholes = ffi.cast("double *", memory), ffi.cast("int32_t *", memory), ffi.cast("int64_t *", memory)
local tobit, band, TURN = require("bit").tobit, require("bit").band, 2 * SHARED_WORDS

-- What was read from the memory is a turn's own if `ints[TURN]` still holds that turn afterwards. A
-- trace has room for few constants, and each call in it takes some, so that test is no function.
local words = { memory = memory, numbers = numbers, ints = ints, TURN = TURN }

-- A thunk's words have a field for each way to read them, since an item of an array would be garbage too.
local views = {}
for i = 1, parts.native.constants.FLOW_PAUSE_WORDS do
  views[i] = ("union { double number#; int64_t whole#; int32_t int#; uint8_t byte#;"
    .. " struct { uint32_t low#; int32_t high#; }; };"):gsub("#", i - 1)
end
words.ThunkWords = ffi.typeof("struct { " .. table.concat(views, " ") .. " } *")

---Comes before each use of the memory that does not start with `pack`.
---@return integer turn
function words.take_turn()
  local turn = tobit(ints[TURN] + 1)
  ints[TURN] = turn
  return turn
end

---@param place string? Of a word, from its index.
local function lines(shape, part, format, place)
  local made = {}
  for i = 1, #shape do
    local code = WORDS[types[shape:byte(i)].word][part]
    made[#made + 1] = code and format:format(code):gsub("@", "v" .. i):gsub("#", (place or "%d"):format(i - 1))
  end
  return table.concat(made, "\n")
end

---A thunk's first word is its entity, which few functions use. A trace converts it only if a later read branches.
local function first_last(text) return (text:gsub("^([^\n]*)\n(.*)", "%2\n%1")) end

---The handle of an object of this scene, and false for any other table.
local function handle_in(state, value)
  return getmetatable(value) == "flow.object" and value[CODES][CLASS][1] == state.binding and value[HANDLE]
end

---Adds `pack_vectors`, which takes each vec3 or quat as one of `values` arguments, and has `write` take a vec3 so.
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
  local numbers_of, write = parts.vec3.numbers_of, made.write
  made.values = #parameters - 2
  made.pack_vectors = assert(load(source, "=flow.marshal"))(made.pack, numbers_of, parts.quat.numbers_of)
  if #shape == 3 then
    function made.write(state, to, x, y, z)
      if type(x) == "table" then x, y, z = numbers_of(x) end
      return write(state, to, x, y, z)
    end
  end
  return made
end

local function compile(shape)
  local values, doubles = {}, {}
  for i = 1, #shape do
    if i > MAX_WORDS or not WORDS[types[shape:byte(i)].word] then return { count = #shape, pack = never } end
    values[i], doubles[i] = "v" .. i, ("  local v%d = from[%d]"):format(i, i - 1)
  end
  local list = table.concat(values, ", ")
  local pieces = {
    values = list, parameters = #shape > 0 and ", " .. list or "",
    checks = lines(shape, "first", "  %s") .. "\n" .. lines(shape, "wrong", "  if %s then return false end"),
    stores = lines(shape, "store", "  %s", "(at + %d)"),
    doubles = table.concat(doubles, "\n"), loads = lines(shape, "load", "  %s"),
    reads = first_last(lines(shape, "read", "  local @ = %s")), writes = lines(shape, "write", "  %s"),
    numbers = lines(shape, "number", "  %s"), texts = lines(shape, "text", "  %s"),
  }
  local function fill(template) return assert(load(template:gsub("%$(%a+)", pieces), "=flow.marshal")) end
  local pack, unpack, read, write = fill(TEMPLATE)(type, math.floor, tobit, band, numbers, wholes, ints, TURN,
    math.abs(0 / 0), handle_in)
  local has_names = pieces.numbers ~= ""
  if has_names then pack, unpack, read, write = fill(NAMED)(pack, unpack, read, write) end
  local made = { count = #shape, has_names = has_names, pack = pack, unpack = unpack, read = read, write = write }
  return with_vectors(made, shape, values)
end

---By shape, its `count` and four functions. The first and the last are false if a value is wrong.
---`pack(state, at, ...)` stores values from word `at` on. It takes a turn if that is 0, and returns the turn.
---`unpack(state, doubles)` returns values. `read(state, words)` and `write(state, words, ...)` are for ThunkWords.
words.shapes = setmetatable({}, {
  __index = function(shapes, shape)
    shapes[shape] = compile(shape)
    return shapes[shape]
  end,
})

return words
