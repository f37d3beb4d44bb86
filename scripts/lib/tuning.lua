-- What the tuned.lua files share: a source rewriter that does for each VM what an expert would do
-- by hand, so that one readable text gives the best code on all three. It is run before any timing.
--
--   as written                                   becomes
--   records[n], e.field, e.id                    the chosen layout (see LAYOUTS); id is the spawn number
--   local r = draw(e)                            the generator, inline, on e.stream
--   used = observe(log, used, code, ...)         stores into the log, inline
--   x = min(x, 1.0), x = max(x, 1.0)             a branch for interpreters, where those are calls
--   floor(x), x - x % 1                          floor division in Lua 5.4, where both call C
--   bit.band(a, b)                               a call of a local, since traces look globals up again
--   run.name("x"), run.code.x, run.dt            literals
--   local a, b = a, b                            kept for interpreters, where a local beats an upvalue;
--                                                dropped for the JIT, where an upvalue is a constant
--
-- Each of these must stand on one line. records[0] is a spare, which serves as "no record".

local tuning = {}

local CLOCK_RATE = 705600000
local C_TYPES = { number = "double", int = "int32_t", bool = "bool", record = "int32_t" }
local ZEROS = { number = "0.0", int = "0", bool = "false", record = "false" }
local BIT_FUNCTIONS = "tobit, bnot, band, bor, bxor, lshift, rshift, arshift"

local DRAW = {
  lua54 = "local $r = $e.stream; $r = ($r ~ $r * 8192) & 0xffffffff; $r = $r ~ $r >> 17; "
    .. "$r = ($r ~ $r * 32) & 0xffffffff; $e.stream = $r; $r = $r * 2^-32",
  luajit = "local $r = $e.stream; $r = bxor($r, lshift($r, 13)); $r = bxor($r, rshift($r, 17)); "
    .. "$r = bxor($r, lshift($r, 5)); $e.stream = $r; $r = (bxor($r, 0x80000000) + 2^31) * 2^-32",
  -- A product is cheaper than a call, and bxor keeps only its low 32 bits.
  ["luajit-nojit"] = "local $r = $e.stream; $r = bxor($r, $r * 8192); $r = bxor($r, rshift($r, 17)); "
    .. "$r = bxor($r, $r * 32); $e.stream = $r; $r = $r * 2^-32 % 1",
}

---@class tuning.Field
---@field name string
---@field type "number"|"int"|"bool"|"record"
---@field slot integer
---@field layout? table its own, if it is kept apart

---@param fields tuning.Field[]
---@param separator string
---@param format fun(field: tuning.Field): string
local function join(fields, separator, format)
  local parts = {}
  for i, field in ipairs(fields) do parts[i] = format(field) end
  return table.concat(parts, separator)
end

-- `declare` makes the storage, and `access` is a field of the record in variable `e`. Where a layout
-- is `indexed`, that variable holds the spawn number, and otherwise a table.
local LAYOUTS = {
  -- A table for each entity, with its fields in the array part.
  slots = {
    declare = function(fields)
      return ("local records = {} for n = 0, run.count do records[n] = { %s, n } end")
        :format(join(fields, ", ", function(field) return ZEROS[field.type] end))
    end,
    access = function(e, field) return ("%s[%d]"):format(e, field.slot) end,
  },
  -- An array for each field: an FFI array with the JIT on, and otherwise a table.
  columns = {
    indexed = true,
    declare = function(fields)
      return join(fields, " ", function(field)
        return ("local all_%s = tuning.array(run, %q, run.count, %s)")
          :format(field.name, field.type, field.type == "record" and "0" or ZEROS[field.type])
      end)
    end,
    access = function(e, field) return ("all_%s[%s]"):format(field.name, e) end,
  },
  -- One FFI array of structs, for the JIT.
  structs = {
    indexed = true,
    declare = function(fields)
      return ('local all = tuning.allocate("struct { %s }", run.count + 1)')
        :format(join(fields, " ", function(field) return C_TYPES[field.type] .. " " .. field.name .. ";" end))
    end,
    access = function(e, field) return ("all[%s].%s"):format(e, field.name) end,
  },
}

---@param number number
local function literal(number)
  local text = ("%.17g"):format(number)
  -- Lua 5.4 compares and stores a float and an integer differently, so keep which it is.
  return tostring(number):find("^%-?%d+%.0$") and text .. ".0" or text
end

---@param arguments string
local function inline_observe(arguments)
  local stores = {}
  for word in arguments:gmatch("[^,]+") do
    stores[#stores + 1] = ("log[used + %d] =%s;"):format(#stores + 1, word)
  end
  return ("%s used = used + %d"):format(table.concat(stores, " "), #stores)
end

---@param source string
---@param run table
local function inline_calls(source, run)
  if run.vm ~= "luajit" then
    source = source:gsub("(%w+) = min%(%1, ([%d.]+)%)", "if %1 > %2 then %1 = %2 end")
      :gsub("(%w+) = max%(%1, ([%d.]+)%)", "if %1 < %2 then %1 = %2 end")
  end
  if run.vm == "lua54" then
    source = source:gsub("([^%w_.])floor(%b())", "%1(%2 // 1 | 0)"):gsub("(%w+) %- %1 %% 1%f[^%w.]", "%1 // 1")
  end
  return (source
    :gsub("local (%w+) = draw%((%w+)%)", function(r, e) return (DRAW[run.vm]:gsub("%$(%a)", { r = r, e = e })) end)
    :gsub("used = observe%(log, used,([^\n]*)%)", inline_observe)
    :gsub('run%.name%("([%w_]+)"%)', function(text) return literal(run.name(text)) end)
    :gsub("run%.code%.([%w_]+)", function(name) return literal(run.code[name]) end)
    :gsub("run%.dt", literal(run.dt)))
end

---@param source string
---@param layout table
---@param fields tuning.Field[]
local function lay_out(source, layout, fields)
  local by_name = { id = { slot = #fields + 1 } }
  for _, field in ipairs(fields) do by_name[field.name] = field end
  if layout.indexed then
    source = source:gsub("records(%b[])", function(index) return index:sub(2, -2) end)
      :gsub("local records = records\n", "\n")
  end
  return (source:gsub("([%a_][%w_]*)%.([%a_][%w_]*)", function(e, name)
    if e == "run" or e == "tuning" or not by_name[name] then return nil end
    return layout.indexed and name == "id" and e or (by_name[name].layout or layout).access(e, by_name[name])
  end))
end

---@class tuning.Options
---@field fields string the records' fields, as in "health:number kills:int"
---@field layout table<string, "slots"|"columns"|"structs"> for each VM
---@field apart? string fields that stay columns beside `structs`: those that are read without the rest

---Rewrites the text of a `function(run, records, draw, observe)`, and calls it.
---@param run table
---@param source string
---@param options tuning.Options
---@param name string the chunk's name
---@return table
function tuning.start(run, source, options, name)
  local fields, layout = {}, LAYOUTS[options.layout[run.vm]]
  local apart, together = {}, {}
  for field, type in options.fields:gmatch("([%w_]+):(%a+)") do
    local alone = layout == LAYOUTS.structs and (" %s "):format(options.apart or ""):find(" " .. field .. " ")
    fields[#fields + 1] = { name = field, type = type, slot = #fields + 1, layout = alone and LAYOUTS.columns }
    table.insert(alone and apart or together, fields[#fields])
  end
  if layout == LAYOUTS.columns and run.vm ~= "luajit" then
    local columns = join(fields, ", ", function(field) return "all_" .. field.name end)
    source = source:gsub("local records = records\n", ("local %s = %s\n"):format(columns, columns))
  end
  source = lay_out(inline_calls(source, run), layout, fields)

  local head = ("local tuning, run = ... %s %s"):format(layout.declare(together), LAYOUTS.columns.declare(apart))
  if run.vm ~= "lua54" then
    head = ("%s local %s = %s"):format(head, BIT_FUNCTIONS, BIT_FUNCTIONS:gsub("%a+", "bit.%0"))
    source = source:gsub("%f[%w_]bit%.", "")
  end
  if run.vm == "luajit" then
    source = source:gsub("local ([%w_, ]+) = %1\n", "\n")
    jit.opt.start("hotexit=3") -- so that the warm-up compiles the exits that a frame takes only once
  end
  local tuned = assert(load(("%s return (%s)(run, records)"):format(head, source), name))(tuning, run)
  -- No frame makes garbage, so the collector has nothing to do.
  collectgarbage()
  collectgarbage("stop")
  return tuned
end

---Makes what tuned.lua returns from a function that begins and ends on lines of its own, and that
---uses no local from outside but `tuning`. Line numbers in errors and in -jv stay right.
---@param start fun(run: table, records: table, draw: function, observe: function): table
---@param options tuning.Options
---@return fun(run: table): table
function tuning.specialise(start, options)
  local info, lines = debug.getinfo(start, "S"), {}
  for line in io.lines(info.source:sub(2)) do
    if #lines == info.lastlinedefined then break end
    lines[#lines + 1] = #lines + 1 < info.linedefined and "" or line
  end
  local source = table.concat(lines, "\n"):gsub("local function [%w_]+", "function", 1)
  return function(run) return tuning.start(run, source, options, info.source) end
end

local storage = setmetatable({}, { __mode = "k" }) -- by pointer, which alone would not keep it alive

---A zeroed C array that begins a cache line. It is given as a pointer, which the JIT makes a constant:
---an upvalue that is an array is loaded and checked in every trace, and often in every turn of a loop.
---@param type string
---@param length integer
---@return any
function tuning.allocate(type, length)
  local ffi = require "ffi"
  local item = ffi.typeof(type)
  local bytes = ffi.new("char[?]", length * ffi.sizeof(item) + 63)
  local pointer = ffi.cast(ffi.typeof("$ *", item), bytes + (-ffi.cast("uintptr_t", bytes)) % 64)
  storage[pointer] = bytes
  return pointer
end

---An array with the indexes 0 to `last`.
---@param run table
---@param type "number"|"int"|"bool"|"record"
---@param last integer
---@param value any
---@return any
function tuning.array(run, type, last, value)
  local array = run.vm == "luajit" and tuning.allocate(C_TYPES[type], last + 1) or {}
  for i = 1, last do array[i] = value end
  array[0] = value
  return array
end

---Entity n's random stream, in the form that `draw` works on.
---@param run table
---@param n integer
---@return integer
function tuning.stream(run, n)
  local state = math.floor(run.stream(n))
  return run.vm ~= "lua54" and state >= 2 ^ 31 and state - 2 ^ 32 or state
end

---@param seconds number
---@return integer units as the scene's clock counts them
function tuning.units(seconds) return math.floor(seconds * CLOCK_RATE + 0.5) end

---How many frames after its start a timer fires.
---@param run table
---@param seconds number
---@return integer
function tuning.frames(run, seconds)
  return math.max(math.ceil(tuning.units(seconds) / tuning.units(run.dt)), 1)
end

---Timers that all have one delay need no due times and no sorting: only a list for each frame.
---Call the result at the start of each frame, with how many items the last frame added and how many
---this one may add. It gives the list to add to, from 1, and the list that is due with its length.
---@param run table
---@param seconds number
---@param type "number"|"record"
---@return fun(added: integer, room: integer): any, any, integer
function tuning.delay(run, seconds, type)
  local size = tuning.frames(run, seconds) + 1
  local lists, lengths, rooms, slot, following = {}, {}, {}, size, 1
  return function(added, room)
    if not lists[1] then
      for i = 1, size do lists[i], lengths[i], rooms[i] = tuning.array(run, type, room, 0), 0, room end
    end
    lengths[slot] = added
    local adding = following
    local due = adding % size + 1
    slot, following = adding, due
    if rooms[adding] < room then
      lists[adding], rooms[adding] = tuning.array(run, type, room, 0), room
    end
    return lists[adding], lists[due], lengths[due]
  end
end

return tuning
