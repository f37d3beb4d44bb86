rockspec_format = "3.0"
package = "flow"
version = "0.1.0-1"
source = { url = "file://build/flow-0.1.0.tar.gz", dir = "flow-0.1.0" } -- what `make dist` writes
description = {
  summary = "A data-oriented visual scripting runtime, for Lua 5.4 and LuaJIT",
  license = "MIT",
}
dependencies = { "lua >= 5.1, ~= 5.2, ~= 5.3, < 5.5" }
build = {
  type = "make",
  build_target = "rock",
  install_target = "install-rock",
  variables = { BUILD = "build/rock", ROCK_HEADERS = "$(LUA_INCDIR)", ROCK_DIR = "$(LIBDIR)" },
  copy_directories = { "docs" },
  platforms = {
    windows = { type = "cmake", variables = { ROCK_LIBRARY = "$(LUA_LIBDIR)/$(LUALIB)" } },
  },
}
