-- Values to and from the words that the FFI passes to C. A shape is text with a byte for each word's
-- type, and its two functions are written out without a loop, so that LuaJIT folds their checks into
-- the trace of whoever calls. They are shared by all scenes, and hold none alive.
local parts = ...
local ffi = require "ffi"
local types = parts.native.types

-- A 64-bit integer would be boxed whenever the interpreter read it, so these read two halves.
local HANDLE = "halves[2 * # + 1] * 4294967296 + halves[2 * #]"

-- By the type of a word. A value whose words have no row here is left to the classic methods.
-- @ is the value and # the index of its word. A name is turned into its number first.
local WORDS = {
  bool = { wrong = 'type(@) ~= "boolean"', store = "wholes[#] = @", load = "local @ = bytes[8 * #] ~= 0" },
  int = { wrong = 'type(@) ~= "number" or tobit(@) ~= @', store = "wholes[#] = @", load = "local @ = ints[2 * #]" },
  number = { wrong = 'type(@) ~= "number"', store = "numbers[#] = @", load = "local @ = numbers[#]" },
  entity = {
    first = "if @ == nil then @ = 0 end",
    wrong = 'type(@) ~= "number" or not (@ >= 0 and @ < 2 ^ 53) or floor(@) ~= @',
    store = "wholes[#] = @",
    load = "local @ = " .. HANDLE .. " if @ == 0 then @ = nil end",
  },
  name = {
    first = "@ = state.names[@]",
    wrong = "not @",
    store = "wholes[#] = @",
    load = "local @ = state.texts[" .. HANDLE .. "]",
  },
}

local TEMPLATE = [[
local type, floor, tobit, numbers, wholes, halves, ints, bytes = ...
return function(state, at%s)
%s
%s
%s
  return true
end, function(state, at)
%s
  return %s
end]]

-- Lua allows a function 200 locals.
local MAX_WORDS = 96

local function never() return false end

-- Room for the largest list, a transaction's.
local memory = ffi.new("double[256]")
local words = { numbers = memory, ints = ffi.cast("int32_t *", memory) }
local views = { ffi.cast("int64_t *", memory), ffi.cast("uint32_t *", memory), words.ints,
  ffi.cast("uint8_t *", memory) }

local function lines(shape, part, format)
  local made = {}
  for i = 1, #shape do
    local code = WORDS[types[shape:byte(i)].word][part]
    if code then made[#made + 1] = format:format((code:gsub("@", "v" .. i):gsub("#", ("(at + %d)"):format(i - 1)))) end
  end
  return table.concat(made, "\n")
end

local function compile(shape)
  local values = {}
  for i = 1, #shape do
    if i > MAX_WORDS or not WORDS[types[shape:byte(i)].word] then return { count = #shape, pack = never } end
    values[i] = "v" .. i
  end
  local list = table.concat(values, ", ")
  local source = TEMPLATE:format(#shape > 0 and ", " .. list or "", lines(shape, "first", "  %s"),
    lines(shape, "wrong", "  if %s then return false end"), lines(shape, "store", "  %s"),
    lines(shape, "load", "  %s"), list)
  local pack, unpack = assert(load(source, "=flow.marshal"))(type, math.floor, require("bit").tobit, memory,
    views[1], views[2], views[3], views[4])
  return { count = #shape, pack = pack, unpack = unpack }
end

---By shape: `count`; `pack(state, at, ...)`, which is false if a value is wrong; `unpack(state, at)`.
words.shapes = setmetatable({}, {
  __index = function(shapes, shape)
    shapes[shape] = compile(shape)
    return shapes[shape]
  end,
})

return words
