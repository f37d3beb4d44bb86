-- A list field gives a copy, so `self.path[1] = v` would change nothing. The copy must be a plain table, or `#` and
-- `ipairs` would not work on LuaJIT, and such a table cannot refuse a change. So each copy is watched until it is
-- handed back to the scene, and one that has changed by its deadline raises an error.
--
-- A book lists the copies with one deadline: `world.copies` those of the script's callback or job that is running,
-- and `world.loose_copies` all others. Each is false while empty, and core/callbacks.c empties both after an error.
-- A job may have kept copies from before it waited, so it has a weak book of those, which it takes up when it runs.
local parts = ...
local each_pair = parts.each_pair
local copies = {}

-- A full book keeps the copies that have changed, and so many of the first and of the last of each field.
local FEW, FIRST_LIMIT = 4, 32
local WEAK = { __mode = "v" }

local MESSAGE = '%s: the list "%s" was changed but not assigned again, and a field gives and takes only copies.'
  .. " Write `local list = self.%s`, change that, and then `self.%s = list`; or take a copy to keep with self:copy(%q)"

---@param items table? What the list held, with its `object` and `key`, and whether the table is the game's `own`;
---nil once it has been handed back.
local function has_changed(list, items)
  if not items then return false end
  for i = 1, #items do
    local now, before = list[i], items[i]
    if not rawequal(now, before) and (now == now or before == before) then return true end
  end
  local keys = 0
  for _ in each_pair(list) do keys = keys + 1 end
  return keys ~= #items
end

---@return string? message
local function fault_of(world, list)
  local items = world.watched[list]
  if not has_changed(list, items) then return nil end
  world.watched[list] = nil
  return MESSAGE:format(tostring(items.object), items.key, items.key, items.key, items.key)
end

---Adds to the count for the field of `items`, and returns it.
local function count(counts, items, more)
  local of_object = counts[items.object] or {}
  counts[items.object], of_object[items.key] = of_object, (of_object[items.key] or 0) + more
  return of_object[items.key]
end

local function thinned(world, book)
  local kept, before, after, watched = {}, {}, {}, world.watched
  for _, list in ipairs(book) do
    if watched[list] then count(after, watched[list], 1) end
  end
  for _, list in ipairs(book) do
    local items = watched[list]
    if items and (math.min(count(before, items, 1) - 1, count(after, items, -1)) < FEW or has_changed(list, items)) then
      kept[#kept + 1] = list
    end
  end
  kept.limit = math.max(2 * #kept, FIRST_LIMIT)
  return kept
end

---A loose copy's deadline may be far off, so reading its field again is one too.
local function check_last(world, book, object, key)
  local items = book[1] and world.watched[book[#book]]
  local fault = items and items.object == object and items.key == key and fault_of(world, book[#book])
  if fault then parts.native.raise(fault) end
end

local function current_shelf(world) return world.running and "copies" or "loose_copies" end

local function add(world, list, items)
  local shelf = current_shelf(world)
  local book = world[shelf] or { limit = FIRST_LIMIT }
  if not world.running then parts.saves.call_after_update(world.scene) end
  for i = 1, #list do items[i] = list[i] end
  world.watched[list], book[#book + 1] = items, list
  world[shelf] = #book < book.limit and book or thinned(world, book)
end

---@param list table What the object's field has just given.
function copies.watch(world, object, key, list)
  if not world.running and world.loose_copies then check_last(world, world.loose_copies, object, key) end
  add(world, list, { object = object, key = key })
end

---Sets a list field. The scene takes a copy, so a later change to the table would be lost too.
---@param name string The field's full name.
function copies.assign(world, object, handle, key, name, list)
  local before = world.watched[list]
  world.scene:set(handle, name, list)
  add(world, list, { object = object, key = key, own = not before or before.own })
end

---Has a job remember the copies in a book, from place `first` on. The game's own tables may have other uses by the
---time that it runs.
---@param job flow._Job
local function remember(world, job, book, first)
  local kept = job.copies or setmetatable({ count = 0 }, WEAK)
  for i = first, #book do
    local items = world.watched[book[i]]
    if items and not items.own then kept.count, kept[kept.count + 1] = kept.count + 1, book[i] end
  end
  job.copies = kept
end

---A new job's function may use the newest copies of the code that has started it.
---@param job flow._Job
function copies.hand_on(world, job)
  local book = world[current_shelf(world)]
  if book then remember(world, job, book, math.max(#book - FIRST_LIMIT, 0) + 1) end
end

---The book with which a job goes on. A copy that has changed meanwhile is some other code's to answer for.
---@param job flow._Job
---@return table|false
function copies.take_up(world, job)
  local kept, book = assert(job.copies), {}
  job.copies = nil
  for i = 1, kept.count do
    local list = kept[i]
    if list and world.watched[list] and not has_changed(list, world.watched[list]) then book[#book + 1] = list end
  end
  book.limit = 2 * #book + FIRST_LIMIT
  return book[1] and book or false
end

---Before the book of a job that will run again is emptied.
---@param job flow._Job
function copies.put_by(world, job)
  local book = world.copies
  remember(world, job, #book > 2 * FEW and thinned(world, book) or book, 1)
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
