#include "api/files.h"

#include "core/buffer.h"

#include <stdio.h>

#ifdef _WIN32
#include <windows.h>
#endif

/* On Windows, a path that is not UTF-8 is in the system's code page, as lua.exe's arguments are. */
static FILE *open_file(lua_State *L) {
    const char *path = lua_tostring(L, 1);
#ifdef _WIN32
    int count = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, NULL, 0);
    if (count) {
        wchar_t *wide = new_userdata(L, (size_t)count * sizeof *wide);
        MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, count);
        return _wfopen(wide, L"rb");
    }
#endif
    return fopen(path, "rb");
}

int flow_binding_read_file(lua_State *L) {
    luaL_checkstring(L, 1);
    buffer *bytes = flow_binding_push_buffer(L);
    FILE *file = open_file(L);
    char piece[8192];
    for (size_t size; file && !bytes->failed && (size = fread(piece, 1, sizeof piece, file));)
        flow_binding_write(bytes, piece, size);
    bool whole = file && !ferror(file);
    if (file) fclose(file);
    if (whole)
        flow_binding_push_bytes(L, bytes);
    else
        lua_pushnil(L);
    return 1;
}
