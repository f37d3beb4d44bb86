# What differs between the systems that CC may compile for.
MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null)

# Whoever loads a Lua module has the VM's functions, except on Windows: there the module is linked
# with the VM's DLL. $(call module_flags,NAME,LIBRARIES OF THE VM) links the module NAME.
ifneq ($(findstring mingw,$(MACHINE))$(findstring windows,$(MACHINE)),)
SYSTEM = windows
EXE = .exe
MODULE = .dll
LIBRARY_LIBS = -lm -static-libgcc
SOCKET_LIBS = -lws2_32
SHARED_LIBRARY := $(BUILD)/libflow-$(ABI_VERSION).dll
SHARED_FLAGS = -shared -Wl,--out-implib,$(BUILD)/libflow.dll.a
module_flags = -shared $2
# See flow/base/avx2.h. Binutils have this from 2.38 on.
UNALIGNED_MOVES = -Wa,-muse-unaligned-vector-move
SYSTEM_CFLAGS := $(shell $(CC) $(UNALIGNED_MOVES) -c -x c /dev/null -o /dev/null 2>/dev/null && \
	echo $(UNALIGNED_MOVES) -DFLOW_UNALIGNED_MOVES)

else ifneq ($(findstring apple,$(MACHINE))$(findstring macos,$(MACHINE)),)
SYSTEM = macos
MODULE = .so
LIBRARY_LIBS = -lm
SONAME = libflow.$(ABI_VERSION).dylib
LINK_NAME = libflow.dylib
SHARED_LIBRARY := $(BUILD)/libflow.$(VERSION).dylib
SHARED_FLAGS = -dynamiclib -Wl,-install_name,$(call quote,$(LIBDIR)/$(SONAME)) -Wl,-current_version,$(VERSION) \
	-Wl,-headerpad_max_install_names
module_flags = -shared -Wl,-undefined,dynamic_lookup

else
SYSTEM = elf
MODULE = .so
LIBRARY_LIBS = -lm -pthread $(if $(findstring bsd,$(MACHINE)),,-ldl)
SONAME = libflow.so.$(ABI_VERSION)
LINK_NAME = libflow.so
SHARED_LIBRARY := $(BUILD)/libflow.so.$(VERSION)
SHARED_FLAGS = -shared -Wl,-soname,$(SONAME)
LIBRARY_SYSTEM_CFLAGS = -fno-semantic-interposition
BINDING_SYSTEM_CFLAGS = -fno-plt
module_flags = -shared -Wl,-z,nodelete -Wl,--version-script=$(BUILD)/generated/$1.exports
endif

# An ELF module exports only the function that opens it, so that no other copy of libflow can take its calls.
$(BUILD)/generated/flow.exports $(BUILD)/generated/flow_attach.exports: $(BUILD)/generated/%.exports: $(BUILD)/settings
	@mkdir -p $(@D)
	echo '{ global: luaopen_$*; local: *; };' > $@
