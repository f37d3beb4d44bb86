-- Checks that the folders of flow/ and lua_bindings/ use one another only as a declaration allows.
-- Usage, from the project's root: lua5.4 tools/check-layers.lua DECLARATION OBJECT...
-- An object's path ends with its source's. CC and CFLAGS say how to compile flow's headers.
local TREES = "flow lua_bindings"
local INCLUDE_PATH = { "flow", "flow/include", "lua_bindings", "lua_bindings/include" }

local declaration = arg[1]
if not arg[2] then
  io.stderr:write("usage: lua5.4 tools/check-layers.lua DECLARATION OBJECT...\n")
  os.exit(2)
end

local fault_count = 0

---@param format string
---@param ... string|integer
local function fault(format, ...)
  fault_count = fault_count + 1
  io.stderr:write(format:format(...), "\n")
end

local function stop_if_faulty()
  if fault_count == 0 then return end
  io.stderr:write(("%d %s in the layers.\n"):format(fault_count, fault_count == 1 and "fault" or "faults"))
  os.exit(1)
end

---@param text string
---@return string
local function quote(text) return "'" .. text:gsub("'", [['\'']]) .. "'" end

---@param command string
---@return boolean succeeded
---@return string output
local function shell(command)
  local pipe = assert(io.popen("exec 2>&1; " .. command))
  local output = pipe:read("a")
  return pipe:close() == true, output
end

---@param path string
---@return string
local function read(path)
  local file = assert(io.open(path, "rb"))
  local text = file:read("a")
  file:close()
  return text
end

-- A C file without its block comments, every line in its place. The `/*` in a string opens none.
---@param path string
---@return string
local function read_code(path)
  local text = read(path):gsub('"[^"\n]*"', function(literal) return (literal:gsub("/%*", "/ ")) end)
  return (text:gsub("/%*.-%*/", function(comment) return (comment:gsub("[^\n]", "")) end))
end

---@param path string
---@return string
local function folder_of(path) return path:match("^(.*)/") or "." end

---@param path string
---@return string
local function tree_of(path) return path:match("^[^/]*") end

---@type string[]
local sources = {}
for path in select(2, assert(shell("find " .. TREES .. " -type f"))):gmatch("[^\n]+") do
  if path:find("%.[ch]$") or path:find("%.inc$") or path:find("%.lua$") then sources[#sources + 1] = path end
end
table.sort(sources)

---@class layer
---@field folder string
---@field line integer
---@field listed string[]
---@field allowed? table<string, boolean> itself, what it lists, and what those may use

---@type layer[], table<string, layer>
local layers, layer_of = {}, {}

local function read_declaration()
  local number = 0
  for line in io.lines(declaration) do
    number = number + 1
    local text = line:gsub("#.*", "")
    local folder, rest = text:match("^%s*([^%s:]+)%s*:(.*)")
    if layer_of[folder] then
      fault("%s:%d: %s is already declared on line %d", declaration, number, folder, layer_of[folder].line)
    elseif folder then
      local layer = { folder = folder, line = number, listed = {} }
      for used in rest:gmatch("%S+") do table.insert(layer.listed, used) end
      layers[#layers + 1], layer_of[folder] = layer, layer
    elseif text:find("%S") then
      fault("%s:%d: expected `FOLDER: FOLDER...`", declaration, number)
    end
  end
end

local function check_folders()
  local seen = {}
  for _, path in ipairs(sources) do
    local folder = folder_of(path)
    if not seen[folder] and not layer_of[folder] then
      fault("%s: every folder of sources must be declared, and %s is not (it holds %s)", declaration, folder, path)
    end
    seen[folder] = true
  end
  for _, layer in ipairs(layers) do
    if not seen[layer.folder] then fault("%s:%d: %s holds no sources", declaration, layer.line, layer.folder) end
  end
end

-- Fills in `allowed`, depth first.
---@param layer layer
---@param trail string[] the folders that led here
local function close_over(layer, trail)
  if layer.allowed then return end
  local allowed = { [layer.folder] = true }
  trail[#trail + 1] = layer.folder
  for _, name in ipairs(layer.listed) do
    local used, start = layer_of[name], nil
    for i, folder in ipairs(trail) do start = folder == name and i or start end
    if not used then
      fault("%s:%d: %s lists %s, which is not declared", declaration, layer.line, layer.folder, name)
    elseif start then
      fault("%s:%d: folders may form no cycle: %s -> %s", declaration, layer.line,
        table.concat(trail, " -> ", start), name)
    else
      close_over(used, trail)
      for folder in pairs(used.allowed) do allowed[folder] = true end
    end
  end
  trail[#trail] = nil
  layer.allowed = allowed
end

---@param user string a source's path
---@param used string a source's path
---@param place string where and how the one uses the other
local function check_use(user, used, place)
  local layer = layer_of[folder_of(user)]
  if layer.allowed[folder_of(used)] then return end
  fault("%s, but %s may not use %s (%s:%d)", place, layer.folder, folder_of(used), declaration, layer.line)
end

-- The file that an #include names, or nil for a system's or a generated one.
---@param name string
---@param beside string|false the folder to try first
---@return string?
local function find_included(name, beside)
  for i = beside and 0 or 1, #INCLUDE_PATH do
    local parts = {}
    for part in ((INCLUDE_PATH[i] or beside) .. "/" .. name):gmatch("[^/]+") do
      if part == ".." and #parts > 0 then parts[#parts] = nil elseif part ~= "." then parts[#parts + 1] = part end
    end
    local path = table.concat(parts, "/")
    local file = io.open(path)
    if file then
      file:close()
      return path
    end
  end
end

---@param path string
local function check_includes(path)
  local number = 0
  for line in read_code(path):gmatch("([^\n]*)\n?") do
    number = number + 1
    local opening, name = line:match('^%s*#%s*include%s*(["<])([^">]+)')
    local included = name and find_included(name, opening == '"' and folder_of(path))
    if included then check_use(path, included, ("%s:%d: includes %s"):format(path, number, included)) end
  end
end

---@param object string
---@return string? source
local function source_of(object)
  local ending = "/" .. object:gsub("%.o$", ".c")
  for _, path in ipairs(sources) do
    if ending:sub(-#path - 1) == "/" .. path then return path end
  end
end

---@return table<string, string> headers for each function of the C API, the header that declares it
local function public_functions()
  local headers = {}
  for _, path in ipairs(sources) do
    if path:find("^flow/include/") then
      for name in read_code(path):gmatch("([%w_]+)%s*%(") do headers[name] = headers[name] or path end
    end
  end
  return headers
end

---@param objects string[]
local function check_references(objects)
  local definers, references, seen = {}, {}, {}
  for _, object in ipairs(objects) do
    local source = source_of(object)
    local listed, symbols = shell("nm -P -g " .. quote(object))
    if not listed then
      fault("%s: nm cannot read it: %s", object, symbols)
    elseif not source then
      fault("%s: no source has this object's name", object)
    else
      for symbol, kind in ("\n" .. symbols):gmatch("\n(%S+) (%a) ") do
        if not kind:find("[Uvw]") then
          definers[symbol] = source
        elseif not seen[source .. " " .. symbol] then -- the bindings are built once for each VM
          seen[source .. " " .. symbol] = true
          references[#references + 1] = { source = source, symbol = symbol }
        end
      end
    end
  end
  local public = public_functions()
  for _, reference in ipairs(references) do
    local source, symbol = reference.source, reference.symbol
    local owner = tree_of(source) ~= "flow" and public[symbol] or definers[symbol]
    if owner then check_use(source, owner, ("%s: refers to %s of %s"):format(source, symbol, owner)) end
  end
end

---@param headers string[]
---@return boolean compiled
---@return string messages the first ten lines, since one fault in a macro may give hundreds
local function compile(headers)
  local lines = {}
  for i, header in ipairs(headers) do lines[i] = quote(('#include "%s"'):format(header)) end
  local compiled, messages = shell("printf '%s\\n' " .. table.concat(lines, " ") ..
    " | ${CC:-cc} $CFLAGS -Iflow -Iflow/include -Werror -fsyntax-only -x c -")
  return compiled, messages:match(("[^\n]*\n?"):rep(10))
end

local function check_headers()
  local sound = {}
  for _, path in ipairs(sources) do
    if path:find("^flow/.*%.h$") then
      local compiled, messages = compile { path }
      if compiled then
        sound[#sound + 1] = path
      else
        fault("%s: a header must compile by itself, and this does not:\n%s", path, messages)
      end
    end
  end
  local compiled, messages = compile(sound)
  if not compiled then fault("flow: all headers must compile together, and they do not:\n%s", messages) end
end

read_declaration()
check_folders()
for _, layer in ipairs(layers) do close_over(layer, {}) end
stop_if_faulty()

for _, path in ipairs(sources) do
  if not path:find("%.lua$") then check_includes(path) end
end
check_references(table.move(arg, 2, #arg, 1, {}))
check_headers()
stop_if_faulty()
