-- The numbers of rules.flow for the Lua twins, so that they are written once: its constants by name, `aims`,
-- `enemies[kind]`, `guns[gun][level]` and `waves[number]`. Each row is a table by column name.
local file = assert(io.open("rules.flow"))
local json = file:read("*a"):gsub("//[^\n]*", "")
file:close()
local lua = json:gsub("[%[%]]", { ["["] = "{", ["]"] = "}" }):gsub('("[%w_]+"):', "[%1] =")
local graph = assert(load("return " .. lua))()

---@param name string
---@return table[]
local function rows_of(name)
  local rows = {}
  for i, cells in ipairs(graph.tables[name].rows) do
    rows[i] = {}
    for at, column in ipairs(graph.tables[name].columns) do
      local cell = cells[at] or column.default or false
      rows[i][column.name] = column.type == "number" and cell + 0.0 or cell
    end
  end
  return rows
end

local rules = graph.constants
rules.aims, rules.waves, rules.enemies, rules.guns = graph.enums.aim, rows_of "waves", {}, {}
for _, row in ipairs(rows_of "enemies") do rules.enemies[row.kind] = row end
for _, gun in ipairs(graph.enums.gun) do rules.guns[gun] = {} end
for _, row in ipairs(rows_of "guns") do rules.guns[row.gun][row.level] = row end
return rules
