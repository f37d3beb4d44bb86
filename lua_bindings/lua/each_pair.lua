-- `pairs` by another name. LuaJIT gives a loop over the name `pairs` an instruction of its own, whose traces can
-- end the loop early or skip a key (LuaJIT's issues 827 and 1510). A save would then lose values.
return pairs -- luacheck: ignore 113
