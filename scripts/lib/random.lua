-- An entity's random stream (docs/execution.md) for the plain.lua files, kept in its field `stream`.
-- The two VMs spell operations on bits differently, and LuaJIT cannot parse those of Lua 5.4.

local LUA54 = [[
  return function(object)
    local x = object.stream
    x = (x ~ x * 8192) & 0xffffffff
    x = x ~ x >> 17
    x = (x ~ x * 32) & 0xffffffff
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

-- To LuaJIT's interpreter a product is cheaper than a call, and bxor keeps only its low 32 bits.
local LUAJIT_INTERPRETED = [[
  local bxor, rshift = bit.bxor, bit.rshift
  return function(object)
    local x = object.stream
    x = bxor(x, x * 8192)
    x = bxor(x, rshift(x, 17))
    x = bxor(x, x * 32)
    object.stream = x
    return x * 2^-32 % 1
  end]]

local source = not jit and LUA54 or jit.status() and LUAJIT or LUAJIT_INTERPRETED

---@type fun(object: { stream: integer }): number from 0 up to 1
local random = assert(load(source, "=random"))()

return random
