-- The metamethods of columns, for traces to run through. Whatever is unusual or wrong is left to
-- api/columns.c. In a loop, all that they look up is invariant, and only the index and value are tested.
local parts = ...
local ffi = require "ffi"
local relay, types, C = parts.native.relay, parts.native.types, parts.ffi_shared.C
local type, floor, tobit = type, math.floor, require("bit").tobit
local columns = {}

-- By column, what rows.lua keeps for it. Weak, so that no scene is held alive.
local records = setmetatable({}, { __mode = "kv" })

-- The count of the column that was opened last. A trace that takes its bound from here tests an
-- index once for all the columns of that length.
local latest = 0

-- A 64-bit integer would be boxed whenever the interpreter read it, so these go by two halves.
local function read_wide(cells, i) return cells[2 * i] * 4294967296 + cells[2 * i - 1] end

local function write_wide(cells, i, whole)
  local high = floor(whole / 4294967296)
  cells[2 * i], cells[2 * i - 1] = high, whole - high * 4294967296
  return true
end

local function read(cells, i) return cells[i] end

local function write(cells, i, value)
  cells[i] = value
  return true
end

-- By the type of a word. `write` is false for a value that it does not take.
local WORDS = {
  number = { pointer = "double *", bare = true, read = read,
    write = function(cells, i, value) return type(value) == "number" and write(cells, i, value) end },
  bool = { pointer = "bool *", bare = true, read = read,
    write = function(cells, i, value) return type(value) == "boolean" and write(cells, i, value) end },
  int = { pointer = "int32_t *", bare = true, read = read,
    write = function(cells, i, value)
      return type(value) == "number" and tobit(value) == value and write(cells, i, value)
    end },
  entity = { pointer = "uint32_t *",
    read = function(cells, i)
      local entity = read_wide(cells, i)
      return entity ~= 0 and entity or nil
    end,
    write = function(cells, i, value)
      if value == nil then value = 0 end
      return type(value) == "number" and value >= 0 and value < 2 ^ 53 and floor(value) == value
        and write_wide(cells, i, value)
    end },
  name = { pointer = "uint32_t *",
    read = function(cells, i, state) return state.texts[read_wide(cells, i)] end,
    write = function(cells, i, value, state)
      local name = state.names[value]
      return name and write_wide(cells, i, name)
    end },
}

local STREAMS = { pointer = "uint32_t *", read = read,
  write = function(cells, i, value)
    return type(value) == "number" and value >= -2 ^ 31 and value < 2 ^ 32 and floor(value) == value
      and write(cells, i, tobit(value))
  end }

---Notes what C has just opened `record.column` on.
---@return any? pointer The bare pointer, if the type has one.
function columns.open(state, record, kind, cells, readable, writable)
  local word = kind > #types and STREAMS or WORDS[types[kind].word]
  if not record.open then record.open = ffi.cast("const uint16_t *", record.column) end
  record.state, record.readable, record.writable = state, 0, 0
  records[record.column] = record
  if not word then return nil end
  if word == WORDS.number then C.tame_nans(state.binding, cells, readable) end
  if record.address ~= cells or record.word ~= word then
    record.cells, record.read, record.write = ffi.cast(word.pointer, cells) - 1, word.read, word.write
    record.address, record.word = cells, word
  end
  record.readable, record.writable, latest = readable, writable, readable
  return word.bare and record.cells or nil
end

-- LuaJIT hoists no test of an index but that of its own arrays, so both bounds are tested at once: adding
-- 2^31 - 1 takes 1 to the least int, and what is below 1 to the greatest.
local function reaches(record, count, i)
  if count == latest then count = latest end
  return record.open[0] ~= 0 and type(i) == "number" and tobit(i) == i
    and tobit(tobit(i) + 0x7FFFFFFF) < tobit(count - 0x80000000)
end

local function record_of(column)
  local record = records[column]
  if not record then error("a column is valid only during the call that was given its rows", 3) end
  return record
end

function columns.read_cell(column, i)
  local record = record_of(column)
  if reaches(record, record.readable, i) then return (record.read(record.cells, i, record.state)) end
  return relay(record.state.private.read_cell, column, i)
end

function columns.write_cell(column, i, value)
  local record = record_of(column)
  if not (reaches(record, record.writable, i) and record.write(record.cells, i, value, record.state)) then
    return relay(record.state.private.write_cell, column, i, value)
  end
end

function columns.count_cells(column)
  local record = record_of(column)
  if reaches(record, record.readable, 1) then return record.readable end
  return relay(record.state.private.count_cells, column)
end

return columns
