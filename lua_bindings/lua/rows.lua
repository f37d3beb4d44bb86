-- The `rows` of whole-table ticks and managers. Calls nest, so a scene keeps one object for each
-- depth, and each object keeps its arrays from call to call.
local parts = ...
local relay = parts.native.relay

local types = parts.native.types

-- As in api/rows.c.
local STREAMS, SPAWN_NUMBERS, ENTITIES, PROPERTY, EFFECT = #types + 1, #types + 2, #types + 3, #types + 4, #types + 5

-- By a column's type. One that has no pointer is copied.
local POINTERS, WORDS = {}, {}
for number, row in ipairs(types) do
  POINTERS[number], WORDS[number] = ({ bool = "bool *", int = "int32_t *", number = "double *" })[row.word], row.words
end
POINTERS[STREAMS] = "uint32_t *"

---@type table<string, any>
local Rows = { __name = "flow.rows" }
Rows.__index = Rows

local function refresh(rows, column, cells, kind, writable)
  local ffi = rows._ffi
  if ffi and POINTERS[kind] then
    if column.cells ~= cells then column.array = ffi.cast(POINTERS[kind], cells) - 1 end
  else
    local array = column.array or {}
    column.snapshot = relay(rows._private.copy_in, rows._depth, cells, kind, array, column.snapshot)
    for stale = column.count or 0, rows.count + 1, -1 do array[stale] = nil end
    column.array, column.count = array, rows.count
    if writable then
      rows._copied = rows._copied + 1
      rows._copies[rows._copied] = column
    end
  end
  column.cells, column.kind, column.call = cells, kind, rows._call
end

---@param rows table
---@param wanted integer
---@param name any A property or effect, as the user gave it.
---@param component integer
local function fetch(rows, wanted, name, component)
  local located, cells, kind = pcall(relay, rows._private.locate, rows._depth, wanted, name, component)
  if not located then error(cells, 3) end
  local columns = rows._columns[wanted][name]
  if not columns then
    columns = { [0] = { name = name }, { name = name }, { name = name } }
    rows._columns[wanted][name] = columns
  end
  local column = columns[component]
  if column.call ~= rows._call then refresh(rows, column, cells, kind, wanted == PROPERTY or wanted == STREAMS) end
  return column.array, kind
end

for method, wanted in pairs { column = PROPERTY, effect = EFFECT } do
  Rows[method] = function(rows, name)
    local first, kind = fetch(rows, wanted, name, 0)
    if WORDS[kind] == 1 then return first end
    return first, (fetch(rows, wanted, name, 1)), (fetch(rows, wanted, name, 2))
  end
end

for method, wanted in pairs { entities = ENTITIES, spawn_numbers = SPAWN_NUMBERS, streams = STREAMS } do
  Rows[method] = function(rows) return (fetch(rows, wanted, false, 0)) end
end

---Makes the two functions that C calls before and after it hands over rows.
---@param private table The scene's private functions.
---@param ffi table? The FFI, if columns are to be raw.
return function(private, ffi)
  local by_depth = {}

  local function open(depth, count, prefab)
    local rows = by_depth[depth]
    if not rows then
      local columns = {}
      for wanted = STREAMS, EFFECT do columns[wanted] = {} end
      rows = { _private = private, _ffi = ffi or false, _depth = depth, _columns = columns, _copies = {}, _call = 0 }
      by_depth[depth] = setmetatable(rows, Rows)
    end
    rows.count, rows.prefab, rows._copied, rows._call = count, prefab, 0, rows._call + 1
    return rows
  end

  local function close(depth)
    local rows = by_depth[depth]
    if not rows then return end
    local copied = rows._copied or 0
    rows.count, rows._copied = 0, 0
    for i = 1, copied do
      local column = rows._copies[i]
      relay(private.copy_out, depth, column.cells, column.kind, column.array, column.snapshot, column.name)
    end
  end

  return open, close
end
