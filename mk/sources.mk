# What each product is made from, as patterns. CMake reads this file too (cmake/sources.cmake), so
# it holds nothing but plain assignments. The library's sources leave out flowc's.
LIBRARY_FILES = flow/*/*.c flow/*/*/*.c
FLOWC_FILES = flow/cli/*.c
BINDING_FILES = lua_bindings/*.c lua_bindings/*/*.c
BINDING_PART_FILES = lua_bindings/ffi/*.lua lua_bindings/lua/*.lua
CONNECT_FILES = editor/attach/connect.c editor/attach/lines.c editor/attach/sockets.c

# The headers that generated C carries, in order: a graph's, and a scene's.
CARRIED_HEADERS = flow/include/flow/value.h flow/abi/operations.h flow/abi/timer_group.h flow/abi/sparse.h \
	flow/abi/context.h flow/abi/native_module.h flow/codegen/c/prelude.h
SCENE_HEADERS = flow/include/flow/value.h flow/abi/operations.h flow/abi/native_scene.h flow/codegen/c/linked_prelude.h

# Rises when a public layout changes, since a program linked against an earlier libflow.so would break.
ABI_VERSION = 1
