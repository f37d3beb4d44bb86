/* Reading a file by a path in UTF-8, which io.open() cannot do on Windows. */
#ifndef FLOW_LUA_API_FILES_H
#define FLOW_LUA_API_FILES_H

#include "core/lua_compat.h"

/* Takes a path. Returns the file's bytes, or nil. */
int flow_binding_read_file(lua_State *L);

#endif
