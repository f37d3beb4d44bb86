-- Each lane's path, by its handle, for lane.lua and enemy.lua.
---@type table<integer, number[][]>
return {}
