-- Runs the examples of one Markdown page in an empty folder. docs/contributing.md has the conventions.
-- Usage: lua5.4 tests/docs/run_examples.lua PAGE BUILD_FOLDER, with CC and CFLAGS in the environment.
local page, build = arg[1], arg[2]

local function quote(text) return "'" .. text:gsub("'", [['\'']]) .. "'" end

local function read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

local function shell(command)
  local pipe = assert(io.popen(("exec 2>&1 </dev/null; %s"):format(command)))
  local output = pipe:read("a")
  return pipe:close(), output
end

local root = select(2, shell("pwd")):gsub("\n", "")
local folder = build .. "/examples/" .. page:gsub("%W", "-")
local checked, failures = 0, 0

local function fail(block, message)
  failures = failures + 1
  print(("%s:%d: %s"):format(page, block.line, message))
end

local function write(name, text)
  local parent = name:match("(.*)/")
  if parent then shell("mkdir -p " .. quote(folder .. "/" .. parent)) end
  local file <close> = assert(io.open(folder .. "/" .. name, "wb"))
  file:write(text)
end

-- Each block has its language, its words as keys, its first line, its text, and any `output` that follows it.
local function read_blocks()
  local blocks, open, indent, number = {}, nil, "", 0
  for line in io.lines(page) do
    number = number + 1
    local spaces, info = line:match("^(%s*)```(.*)")
    if open and info == "" then
      if open.language == "output" then blocks[#blocks].output = open else blocks[#blocks + 1] = open end
      open = nil
    elseif open then
      open.text = open.text .. line:gsub("^" .. indent, "") .. "\n"
    elseif info then
      open, indent = { language = info:match("%S*"), line = number + 1, text = "" }, spaces
      for key, value in info:gmatch("%s(%a+)=?(%S*)") do open[key] = value end
    end
  end
  return blocks
end

local function squeeze(text) return (text:gsub("%s+", " "):gsub("^ ", ""):gsub(" $", "")) end

-- The first line of `wanted` that does not come, in order, in `text`. `...` stands for anything.
local function missing_line(wanted, text)
  local at = 1
  text = squeeze(text)
  for piece in wanted:gsub("%.%.%.", "\n"):gmatch("[^\n]+") do
    local _, last = text:find(squeeze(piece), at, true)
    if not last then return piece end
    at = last + 1
  end
end

-- Runs a command that stands for these blocks, and checks what they say that it prints.
local function run(blocks, command, should_fail)
  checked = checked + #blocks
  local passed, output = shell(("cd %s && PATH=%s:$PATH && %s"):format(quote(folder), quote(build), command))
  if (passed == true) == (should_fail ~= nil) then
    return fail(blocks[1], ("%s %s:\n%s"):format(command, passed and "should have failed" or "failed", output))
  end
  local wanted = ""
  for _, block in ipairs(blocks) do wanted = wanted .. (block.output and block.output.text or "") end
  local line = missing_line(wanted, output)
  if line then fail(blocks[1], ("%s did not print `%s`, but:\n%s"):format(command, line, output)) end
end

-- Joins blocks, each on the line that it has in the page, so that errors point there.
local function join(blocks)
  local text = ""
  for _, block in ipairs(blocks) do
    text = text .. ("\n"):rep(block.line - 1 - select(2, text:gsub("\n", ""))) .. block.text
  end
  return text
end

local function run_lua(vm, blocks)
  if #blocks == 0 then return end
  write("page.lua", join(blocks))
  run(blocks, ("LUA_CPATH=%s %s page.lua"):format(quote(build .. "/" .. vm .. "/?.so"), vm))
end

local function run_c(blocks)
  if #blocks == 0 then return end
  local text = join(blocks)
  write("page.c", text)
  local compile = ("$CC $CFLAGS -std=c11 -Wall -Wextra -Werror -Wno-unused-function -Wno-unused-parameter -I%s page.c")
    :format(quote(root .. "/flow/include"))
  if not text:find("int main%(") then return run(blocks, compile .. " -fsyntax-only") end
  run(blocks, ("%s %s -lm -pthread -ldl -o page && ./page"):format(compile, quote(build .. "/libflow.a")))
end

local function check_block(block, programs)
  if block.from then
    checked = checked + 1
    local line = missing_line(block.text, read(block.from))
    if line then fail(block, ("%s does not have `%s` there"):format(block.from, line)) end
  elseif block.file and block.file:find("%.flow$") then
    run({ block }, "flowc check " .. quote(block.file), block.faulty)
  elseif block.language == "lua" and (block.file or block.fragment) then
    checked = checked + 1
    local parsed, message = load(join { block }, "@" .. page)
    if not parsed then fail(block, message) end
  elseif block.language == "lua" then
    table.insert(programs.luajit, block)
    if not block.luajit then table.insert(programs["lua5.4"], block) end
  elseif block.language == "c" and not (block.file or block.fragment) then
    table.insert(programs.c, block)
  elseif block.language == "sh" and block.run then
    write("page.sh", block.text)
    run({ block }, ("LUA_CPATH=%s sh -e page.sh"):format(quote(build .. "/lua5.4/?.so")), block.faulty)
  end
end

assert(shell(("rm -rf %s && mkdir -p %s && ln -s %s %s"):format(
  quote(folder), quote(folder), quote(root .. "/scripts"), quote(folder .. "/scripts"))))
local blocks, programs = read_blocks(), { ["lua5.4"] = {}, luajit = {}, c = {} }
for _, block in ipairs(blocks) do
  if block.file then write(block.file, block.from and read(block.from) or block.text) end
end
for _, block in ipairs(blocks) do check_block(block, programs) end
run_lua("lua5.4", programs["lua5.4"])
run_lua("luajit", programs.luajit)
run_c(programs.c)

for line, target in read(page):gmatch("()%]%(([^):#]+)[^):]*%)") do
  if not shell("test -e " .. quote((page:match(".*/") or "") .. target)) then
    fail({ line = select(2, read(page):sub(1, line):gsub("\n", "")) + 1 }, "the link leads nowhere: " .. target)
  end
end

if failures > 0 then os.exit(1) end
if checked > 0 then print(("  PASS    %s: %d examples"):format(page, checked)) end
