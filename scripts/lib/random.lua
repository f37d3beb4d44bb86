-- An entity's random stream (docs/execution.md) for the plain.lua files, kept in its field `stream`.
-- The two VMs spell operations on bits differently, and LuaJIT cannot parse those of Lua 5.4.

local LUA54 = [[
  return function(object)
    local x = object.stream
    x = (x ~ x << 13) & 0xffffffff
    x = x ~ x >> 17
    x = (x ~ x << 5) & 0xffffffff
    object.stream = x
    return x * 2^-32
  end]]

local LUAJIT = [[
  local bxor, lshift, rshift = bit.bxor, bit.lshift, bit.rshift
  return function(object)
    local x = object.stream
    x = bxor(x, lshift(x, 13))
    x = bxor(x, rshift(x, 17))
    x = bxor(x, lshift(x, 5))
    object.stream = x
    return x * 2^-32 % 1
  end]]

---@type fun(object: { stream: integer }): number from 0 up to 1
local random = assert(load(jit and LUAJIT or LUA54, "=random"))()

return random
