-- A list field gives a copy, so `self.path[1] = v` would change nothing. The copy must be a plain table, or `#` and
-- `ipairs` would not work on LuaJIT, and such a table cannot refuse a change. So each copy is watched until it is
-- handed back to the scene, and one that has changed by its deadline raises an error.
--
-- A book lists the copies with one deadline: `world.copies` those of the script's callback or job that is running,
-- and `world.loose_copies` all others. Each is false while empty, and core/callbacks.c empties both after an error.
local parts = ...
local copies = {}

-- A book keeps so many of its newest copies, and any older ones that have changed.
local RECENT = 16

local MESSAGE = '%s: the list "%s" was changed but not assigned again, and a field gives only a copy.'
  .. " Write `local list = self.%s`, change that, and then `self.%s = list`; or take a copy to keep with self:copy(%q)"

---@param items table? What the list held, with its `object` and `key`; nil once it has been handed back.
local function has_changed(list, items)
  if not items then return false end
  for i = 1, #items do
    local now, before = list[i], items[i]
    if not rawequal(now, before) and (now == now or before == before) then return true end
  end
  local keys = 0
  for _ in pairs(list) do keys = keys + 1 end
  return keys ~= #items
end

---@return string? message
local function fault_of(world, list)
  local items = world.watched[list]
  if not has_changed(list, items) then return nil end
  world.watched[list] = nil
  return MESSAGE:format(tostring(items.object), items.key, items.key, items.key, items.key)
end

local function thinned(world, book)
  local kept = {}
  for i, list in ipairs(book) do
    if i > #book - RECENT or has_changed(list, world.watched[list]) then kept[#kept + 1] = list end
  end
  kept.limit = 2 * #kept
  return kept
end

---A loose copy's deadline may be far off, so reading its field again is one too.
local function check_last(world, book, object, key)
  local items = world.watched[book[#book]]
  local fault = items and items.object == object and items.key == key and fault_of(world, book[#book])
  if fault then parts.native.raise(fault) end
end

---@param list table What the object's field has just given.
function copies.watch(world, object, key, list)
  local shelf = world.running and "copies" or "loose_copies"
  local book, items = world[shelf] or { limit = 2 * RECENT }, { object = object, key = key }
  if not world.running then
    if book[1] then check_last(world, book, object, key) end
    parts.saves.call_after_update(world.scene)
  end
  for i = 1, #list do items[i] = list[i] end
  world.watched[list], book[#book + 1] = items, list
  world[shelf] = #book < book.limit and book or thinned(world, book)
end

---Empties a book.
---@param shelf "copies"|"loose_copies"
---@return string? fault
function copies.settle(world, shelf)
  local book = world[shelf]
  world[shelf] = false
  for _, list in ipairs(book or {}) do
    local fault = fault_of(world, list)
    local script = shelf == "copies" and world.running and world.running.script
    if fault then return script and ('script "%s": %s'):format(script, fault) or fault end
  end
end

---Empties a book, and raises its fault.
---@param shelf "copies"|"loose_copies"
function copies.check(world, shelf)
  local fault = copies.settle(world, shelf)
  if fault then error(fault, 0) end
end

return copies
