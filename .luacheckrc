-- Whatever either VM has; the test suites run on both.
std = "max"
max_line_length = 120
read_globals = { "jit" }
globals = { "love" }
-- Declarations for editors have no bodies.
files["lua_bindings/definitions"] = { ignore = { "212", "241" } }
-- See lua_bindings/lua/each_pair.lua.
files["lua_bindings/lua"] = { not_globals = { "pairs" } }
files["lua_bindings/ffi"] = { not_globals = { "pairs" } }
