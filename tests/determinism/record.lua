-- Writes a scenario down so that replay.c can run it where there is no Lua: its graphs, its prefabs, a save made
-- after `setup`, and its tape, at the quick size. Usage: lua5.4 record.lua SCENARIO_FOLDER OUT_FOLDER
local flow = require "flow"
local folder, out = arg[1], arg[2]
package.path = ("%s/?.lua;%s/../?.lua"):format(folder, folder)
-- flowbench loads a scenario in its own folder, which Lua alone cannot enter.
local open = io.open
rawset(io, "open", function(path, mode) return open(folder .. "/" .. path, mode) end)
local scenario = dofile(folder .. "/scenario.lua")
rawset(io, "open", open)
local recording = assert(io.open(out .. "/recording", "w"))

local function write_file(name, text)
  local file <close> = assert(io.open(out .. "/" .. name, "wb"))
  assert(file:write(text))
end

local function say(...)
  local words = table.pack(...)
  for i = 1, words.n do
    words[i] = math.type(words[i]) == "float" and ("%a"):format(words[i]) or tostring(words[i] or 0)
  end
  assert(recording:write(table.concat(words, " "), "\n"))
end

local function random(low, high)
  if not low then return math.random() end
  return high and math.random(low, high) or math.random(low)
end

local generated, graphs, numbers = {}, {}, {}
if scenario.generate then
  scenario.generate(function(name, text)
    generated[name] = true
    write_file(name, text)
  end)
end
for i, name in ipairs(scenario.behaviours) do
  local path = ("%s/%s.flow"):format(generated[name .. ".flow"] and out or folder, name)
  graphs[name] = assert(flow.load(path))
  numbers[graphs[name]] = i - 1
  say("graph", path)
end

local plain_types = { boolean = "bool", number = "number", string = "name", table = "vec3" }

local function say_prefab(name, def)
  for _, behaviour in ipairs(def.behaviours or {}) do say("behaviour", assert(numbers[behaviour])) end
  for property, value in pairs(def.properties or {}) do
    local declared = type(value) == "table" and value.type
    if declared then value = value.default or declared == "vec3" and { 0, 0, 0 } or 0 end
    say("property", property, declared or plain_types[type(value)], not declared,
      table.unpack(type(value) == "table" and value or { value }))
  end
  say("prefab", name, def.extends)
end

-- Stands for the scene during `setup`, to hear the prefabs being defined.
local scene = flow.scene { seed = scenario.seed or 1 }
local overheard = setmetatable({}, {
  __index = function(_, method)
    return function(_, ...)
      if method == "prefab" then say_prefab(...) end
      return scene[method](scene, ...)
    end
  end,
})

math.randomseed(1)
local quick = scenario.quick or {}
local world = scenario.setup(overheard, graphs, quick.size or 1000, random)
write_file("save", scene:save())
say("restore", out .. "/save")

local tape = { post = function(_, entity, event, ...) say("post", entity, event, ...) end }
for frame = 1, (quick.warmup or scenario.warmup or 0) + (quick.frames or scenario.frames or 600) do
  if scenario.tape then scenario.tape(tape, world, random, frame) end
  say("update", scenario.dt or 1 / 60)
end
assert(recording:close())
