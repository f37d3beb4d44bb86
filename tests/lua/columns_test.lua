local test = ...
local flow, check = require "flow", require "check"
local equal, all, raises = check.equal, check.all, check.raises

local function crowd(count, def)
  def.name, def.properties = "b", def.properties or { ticks = 0 }
  local scene, first = check.scene_with(def)
  local entities = { first }
  for i = 2, count do entities[i] = scene:spawn("thing") end
  return scene, entities
end

local TYPED = {
  flag = false, count = { type = "int" }, health = 1, position = { 0, 0, 0 }, target = { type = "entity" },
  mood = "calm",
}

test("a whole-table tick reads and writes columns of every type", function()
  local scene, entities = crowd(5, { properties = TYPED, tick = { rows = function(_, rows, dt)
    local x, _, z = rows:column("position")
    local flag, count, health = rows:column("flag"), rows:column("count"), rows:column("health")
    local target, mood, own = rows:column("target"), rows:column("mood"), rows:entities()
    equal({ rows.prefab, #own, rows:column("health") == health }, { "thing", rows.count, true })
    for i = 1, rows.count do
      flag[i], count[i], health[i] = not flag[i], count[i] - rows:spawn_numbers()[i], health[i] + dt
      x[i], z[i], mood[i] = x[i] + 1, z[i] - 1, mood[i] .. "er"
      target[i] = target[i] == nil and own[i] or nil
    end
  end } })
  scene:destroy(entities[2])
  scene:update(0.5)
  for _, i in ipairs { 1, 3, 5 } do
    local e = entities[i]
    equal({ scene:get(e, "flag"), scene:get(e, "count"), scene:get(e, "health"), scene:get(e, "target"),
      scene:get(e, "mood"), scene:get(e, "position") }, { true, -i, 1.5, e, "calmer", 1, 0, -1 })
  end
  for _ = 1, 1000 do scene:spawn("thing") end
  scene:update(0.5)
  equal(all(scene:get(entities[1], "health"), scene:get(entities[1], "target")), all(2, nil))
end)

test("an unsafe column is a bare pointer exactly where the FFI is used", function()
  local scene, entities = crowd(2, { properties = TYPED })
  scene:each_rows("b", function(rows)
    local _, y = rows:unsafe_column("position")
    y[2] = 4
    equal({ type(y), type(rows:column("health")), type(rows:unsafe_column("mood")) },
      { check.compiles and "cdata" or "userdata", "userdata", "userdata" })
  end)
  equal({ scene:get(entities[2], "position") }, { 0, 4, 0 })
end)

test("columns hold while the tick spawns, and what set wrote to another row stays", function()
  local scene, entities = crowd(2, { tick = { rows = function(scene, rows)
    local ticks = rows:column("ticks")
    for _ = 1, 5000 do scene:spawn("thing") end
    ticks[1] = 7
    scene:set(rows:entities()[2], "ticks", 8)
  end } })
  scene:update(1)
  equal({ scene:get(entities[1], "ticks"), scene:get(entities[2], "ticks") }, { 7, 8 })
end)

test("a stream's state gives the scene's next draw, and can be put back", function()
  local scene, entities = crowd(1, {})
  local first, state = scene:random(entities[1]), nil
  scene:each_rows("b", function(rows) state = rows:streams()[1] end)
  equal(state / 2 ^ 32, first)
  local second = scene:random(entities[1])
  scene:each_rows("b", function(rows) rows:streams()[1] = state end)
  equal(scene:random(entities[1]), second)
end)

test("rows nest, keep what was written before an error, and are refused afterwards", function()
  local scene, entities = crowd(3, {})
  scene:prefab("other", { properties = { weight = 2 }, behaviours = { flow.behaviour { name = "heavy" } } })
  scene:spawn("other")
  local kept
  raises('prefab "thing" has no property "weight"', scene.each_rows, scene, "b", function(outer)
    kept = outer
    scene:each_rows("heavy", function(inner) outer:column("ticks")[3] = inner:column("weight")[1] + inner.count end)
    outer:column("weight")
  end)
  equal(scene:get(entities[3], "ticks"), 3)
  raises("rows are valid only during the call", kept.column, kept, "ticks")
end)

-- Runs the body on the rows often enough for LuaJIT to have compiled it.
local function hot(scene, body)
  scene:each_rows("b", function(rows)
    for _ = 1, 150 do body(rows) end
  end)
end

local function store(column, index, value) column[index] = value end

test("outside its rows a column reads nil, and refuses a write", function()
  local scene = crowd(8, { properties = TYPED })
  local before = scene:checksum()
  hot(scene, function(rows)
    for name, value in pairs { health = 5, count = 5, flag = true, mood = "odd", target = 1 } do
      local column = rows:column(name)
      equal(#column, 8)
      for _, index in ipairs { 0, -1, 9, 1.5, 2 ^ 32 + 1, 1 / 0, 0 / 0, "x" } do
        equal(column[index], nil)
        raises("an index from 1 to 8 is needed", store, column, index, value)
      end
    end
  end)
  equal(scene:checksum(), before)
end)

test("a loop that runs past the end stops there, at its own line", function()
  local scene, entities = crowd(500, { properties = TYPED, tick = { rows = function(_, rows)
    local health = rows:column("health")
    for i = 1, rows.count + 1 do health[i] = 3 end
  end } })
  assert(raises("from 1 to 500 is needed, but got 501", scene.update, scene, 1):find("columns_test.lua:%d+: an index"))
  equal(scene:get(entities[500], "health"), 3)
end)

test("a column takes what set takes", function()
  local scene = crowd(1, { properties = TYPED })
  local before = scene:checksum()
  hot(scene, function(rows)
    for _, wrong in ipairs { { "target", "nobody" }, { "target", -1 }, { "target", 0.5 }, { "count", 1.5 },
      { "count", 2 ^ 31 }, { "health", "1" }, { "health", true }, { "health" }, { "flag", 1 }, { "mood", 1 } } do
      raises(('property "%s" needs'):format(wrong[1]), store, rows:column(wrong[1]), 1, wrong[2])
    end
    raises("a stream's state is needed", store, rows:streams(), 1, 0.5)
  end)
  equal(scene:checksum(), before)
end)

test("a column that was kept raises, also after its table has moved or its scene is gone", function()
  local kept
  local scene = crowd(1, { tick = { rows = function(_, rows)
    kept = kept or rows:column("ticks")
    for i = 1, 200 do kept[1] = kept[1] + i end
  end } })
  scene:update(1)
  for _ = 1, 1000 do scene:spawn("thing") end
  raises("valid only during the call", scene.update, scene, 1)
  scene:close()
  collectgarbage()
  raises("valid only during the call", store, kept, 1, 0)
  raises("valid only during the call", function() return kept[1] end)
end)

test("a column, get and set reach one value", function()
  local scene, entities = crowd(300, { properties = TYPED, tick = { rows = function(scene, rows)
    local health, mood, own = rows:column("health"), rows:column("mood"), rows:entities()
    for i = 1, rows.count do
      health[i], mood[i] = health[i] + 1, "wild"
      scene:set(own[i], "health", scene:get(own[i], "health") * 10)
      scene:set(own[i], "mood", scene:get(own[i], "mood") .. "er")
      health[i], mood[i] = health[i] + 3, mood[i] .. "ness"
    end
  end } })
  scene:update(1)
  for _, e in ipairs(entities) do equal({ scene:get(e, "health"), scene:get(e, "mood") }, { 23, "wilderness" }) end
end)

test("in the effect phase properties are only read, and effects always are", function()
  local function write(rows) raises("cannot be changed in the effect phase", store, rows:column("ticks"), 1, 5) end
  local scene, entities = crowd(1, { effects = { heat = { type = "number", combine = "sum" } },
    effect_tick = { rows = function(scene, rows)
      write(rows)
      hot(scene, write)
      rows:streams()[1] = 7
    end },
    update_tick = { rows = function(_, rows)
      raises('effect "heat" can only be read', store, rows:effect("heat"), 1, 5)
      rows:column("ticks")[1] = rows:column("ticks")[1] + rows:streams()[1]
    end } })
  scene:update(1)
  equal(scene:get(entities[1], "ticks"), 7)
end)

test("a NaN with any bits is a NaN in a column", function()
  local save = check.run_on("lua5.4", [[
    local scene = require("flow").scene()
    scene:prefab("thing", { properties = { ticks = 0 } })
    for tag = 0, 31 do
      local bits = 0x7FF8000000000008 | (tag & 15) << 47 | tag >> 4 << 63
      scene:spawn("thing", { ticks = string.unpack("d", string.pack("i8", bits)) })
    end
    io.write((scene:save():gsub(".", function(byte) return ("%02x"):format(byte:byte()) end)))]])
  save = save:gsub("..", function(digits) return string.char(tonumber(digits, 16)) end)
  local scene, seen = flow.scene(), 0
  scene:prefab("thing", { properties = { ticks = 0 } })
  assert(scene:restore(save))
  scene:each_rows(nil, function(rows)
    local ticks = rows:column("ticks")
    for i = 1, rows.count do
      if type(ticks[i]) == "number" and type(-ticks[i]) == "number" and ticks[i] ~= ticks[i] then seen = seen + 1 end
    end
  end)
  equal(seen, 32)
end)

local function listen(scene, property, heard)
  scene:on_change(property, function(e, ...) heard[#heard + 1] = { scene:spawn_number(e), ... } end)
end

test("watchers hear once of each value that a call has changed through its columns", function()
  for _, method in ipairs { "column", "unsafe_column" } do
    local heard = {}
    local scene = crowd(3, { properties = TYPED, tick = { rows = function(_, rows)
      local x, _, z = rows[method](rows, "position")
      local flag = rows[method](rows, "flag")
      x[1], z[1], x[2], flag[3] = 1, 2, 0, true
    end } })
    listen(scene, "position", heard)
    listen(scene, "flag", heard)
    for _ = 1, 2 do scene:update(1) end
    equal(heard, { { 3, true, false }, { 1, 1, 0, 2, 0, 0, 0 } })
  end
end)

test("changes through a column and through set are heard in order, with no gap", function()
  local scene, entities = crowd(2, {})
  local heard = {}
  scene:each_rows("b", function(rows)
    local ticks = rows:column("ticks")
    ticks[2] = 9
    listen(scene, "ticks", heard)
    ticks[1] = 1
    scene:set(entities[1], "ticks", 2)
    scene:each_rows("b", function(inner) inner:column("ticks")[2] = 10 end)
    ticks[1] = 3
  end)
  equal(heard, { { 1, 1, 0 }, { 1, 2, 1 }, { 1, 3, 2 }, { 2, 10, 9 } })
end)
