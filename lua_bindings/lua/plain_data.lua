-- Plain Lua data to and from text, alike on both VMs. docs/formats.md has the format. Tables are listed one
-- after another and named by number, so cycles and sharing are kept, and no depth is too great.
local parts = ...
local next_pair = next -- by another name, as in each_pair.lua
local objects, vec3, quat = parts.objects, parts.vec3, parts.quat
local plain_data = {}

if parts.native.jit then parts.native.jit.off(true, true) end

local WORDS = { n = 0 / 0, p = math.huge, m = -math.huge, t = true, f = false }
local math_type = rawget(math, "type")

local function encode_number(value)
  if value ~= value then return "n" end
  if value == math.huge or value == -math.huge then return value > 0 and "p" or "m" end
  if math_type and math_type(value) == "integer" then return ("i%d;"):format(value) end
  if not math_type and value % 1 == 0 and math.abs(value) < 2 ^ 53 and 1 / value ~= -math.huge then
    return ("i%.0f;"):format(value)
  end
  return "d" .. ("%.17e"):format(value):gsub("[^%de+-]+", ".") .. ";"
end

---Whether a value can be written, apart from what it holds.
function plain_data.is_plain(world, value)
  local class, kind = objects.parts_of(value), type(value)
  if class then return class.world == world end
  return kind ~= "function" and kind ~= "userdata" and kind ~= "thread" and kind ~= "cdata"
    and not parts.waiting.is_task(value)
end

-- Keys that are tables have no order, and come last.
local RANKS = { number = 1, string = 2, boolean = 3 }

local function precedes(a, b)
  local first, second = RANKS[type(a)] or 4, RANKS[type(b)] or 4
  if first ~= second then return first < second end
  if first == 3 then return b and not a end
  if first == 4 then
    a, b = select(2, objects.parts_of(a)) or math.huge, select(2, objects.parts_of(b)) or math.huge
  end
  return a < b
end

---@param root table
---@param places table<table, string> For some of the tables, what to call all that they hold.
---@param lose fun(place: string, what: string) Hears of each value that is left out.
---@return string
function plain_data.encode(world, root, places, lose)
  local out, tables, numbers = {}, { root }, { [root] = 1 }
  local function encode(value, place)
    local kind = type(value)
    if kind == "boolean" then return value and "t" or "f" end
    if kind == "number" then return encode_number(value) end
    if kind == "string" then return ("s%d;"):format(#value) .. value end
    if objects.parts_of(value) then return ("e%.0f;"):format(select(2, objects.parts_of(value))) end
    if getmetatable(value) == vec3.metatable then
      return "v" .. encode_number(value.x) .. encode_number(value.y) .. encode_number(value.z)
    end
    if getmetatable(value) == quat.metatable then
      return "q" .. encode(value.x) .. encode(value.y) .. encode(value.z) .. encode(value.w)
    end
    if not numbers[value] then
      tables[#tables + 1], places[value] = value, places[value] or place
      numbers[value] = #tables
      if getmetatable(value) then lose(place, "a table's metatable") end
    end
    return ("r%d;"):format(numbers[value])
  end
  for _, current in ipairs(tables) do
    local keys, place = {}, places[current]
    for key, value in next_pair, current do
      local odd = not plain_data.is_plain(world, key) and key or not plain_data.is_plain(world, value) and value
      if odd then lose(place, parts.declare.shown(odd)) else keys[#keys + 1] = key end
    end
    table.sort(keys, precedes)
    for _, key in ipairs(keys) do out[#out + 1] = encode(key, place) .. encode(rawget(current, key), place) end
    out[#out + 1] = "."
  end
  return table.concat(out)
end

---Raises if the text is not what `encode` writes.
---@param text string
---@return table root
function plain_data.decode(world, text)
  local at, tables = 1, { {} }
  local function decode()
    local tag = text:sub(at, at)
    at = at + 1
    if WORDS[tag] ~= nil then return WORDS[tag] end
    if tag == "v" then return vec3.construct(decode(), decode(), decode()) end
    if tag == "q" then return quat.construct(decode(), decode(), decode(), decode()) end
    local digits, after = text:match("^([^;]+);()", at)
    local number = assert(tonumber(digits))
    at = after
    if tag == "i" or tag == "d" then return number end
    if tag == "e" then return objects.of(world.scene, number) end
    if tag == "r" then
      if number == #tables + 1 then tables[number] = {} end
      return assert(tables[number])
    end
    assert(tag == "s" and number >= 0 and at + number <= #text)
    at = at + number
    return text:sub(after, at - 1)
  end
  for _, current in ipairs(tables) do
    while text:sub(at, at) ~= "." do
      local key = decode() ---@type any
      current[key] = decode()
    end
    at = at + 1
  end
  assert(at == #text + 1)
  return tables[1]
end

return plain_data
