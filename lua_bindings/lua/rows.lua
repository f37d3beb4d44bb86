-- The `rows` of whole-table ticks and managers. Calls nest, so a scene keeps one object for each
-- depth, and each object keeps its columns and lists from call to call.
local parts = ...
local each_pair = parts.each_pair
local relay, types = parts.native.relay, parts.native.types

-- As in api/rows.c.
local PROPERTY, EFFECT, STREAMS, ENTITIES, SPAWN_NUMBERS = 1, 2, 3, 4, 5

---@type table<string, any>
local Rows = { __name = "flow.rows" }
Rows.__index = Rows

---@param rows table
---@param wanted integer
---@param name any A property or effect, as the user gave it.
---@param component integer
---@param bare boolean Whether a bare pointer is wanted, if there can be one.
---@return any column, integer type
local function fetch(rows, wanted, name, component, bare)
  local records = rows._kept[wanted][name]
  local record = records and records[component]
  local opened, column, kind, cells, readable, writable =
    pcall(relay, rows._private.open_column, rows._depth, wanted, name, component, record and record.column)
  if not opened then error(column, 3) end
  if not records then
    records = { [0] = {}, {}, {}, {} }
    rows._kept[wanted][name], record = records, records[component]
  end
  record.column = column
  local pointer = rows._state and parts.ffi_columns.open(rows._state, record, kind, cells, readable, writable)
  return bare and pointer or column, kind
end

for method, wanted in each_pair { column = PROPERTY, unsafe_column = PROPERTY, effect = EFFECT } do
  local bare = method == "unsafe_column"
  Rows[method] = function(rows, name)
    local first, kind = fetch(rows, wanted, name, 0, bare)
    local words = types[kind].words
    if words == 1 then return first end
    local y, z = fetch(rows, wanted, name, 1, bare), (fetch(rows, wanted, name, 2, bare))
    if words == 3 then return first, y, z end
    return first, y, z, (fetch(rows, wanted, name, 3, bare))
  end
end

function Rows.streams(rows) return (fetch(rows, STREAMS, false, 0, false)) end

for method, wanted in each_pair { entities = ENTITIES, spawn_numbers = SPAWN_NUMBERS } do
  Rows[method] = function(rows)
    local kept = rows._kept[wanted]
    kept.array = kept.array or {}
    local outdated = kept.call ~= rows._call and kept.array
    local listed, problem = pcall(relay, rows._private.list_rows, rows._depth, wanted, outdated)
    if not listed then error(problem, 2) end
    for stale = kept.count or 0, rows.count + 1, -1 do kept.array[stale] = nil end
    kept.count, kept.call = rows.count, rows._call
    return kept.array
  end
end

---Makes the function that C calls before it hands over rows, and the metatable of their columns.
---@param private table The scene's private functions.
---@param state table? The scene's state in ffi/, if it uses the FFI.
return function(private, state)
  local by_depth = {}

  local function open(depth, count, prefab)
    local rows = by_depth[depth]
    if not rows then
      rows = { _private = private, _state = state or false, _depth = depth, _kept = { {}, {}, {}, {}, {} }, _call = 0 }
      by_depth[depth] = setmetatable(rows, Rows)
    end
    rows.count, rows.prefab, rows._call = count, prefab, rows._call + 1
    return rows
  end

  local access = state and parts.ffi_columns or private
  return open, { __name = "flow.column", __metatable = "flow.column",
    __index = access.read_cell, __newindex = access.write_cell, __len = access.count_cells }
end
