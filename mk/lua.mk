# The module `flow`, for each VM as flow.so and, for hosts that embed Lua, as libflow_lua.a.
# To build against another LuaJIT: make BUILD=build/other LUAJIT_PREFIX=/where/it/is
LUA54 ?= lua5.4
LUA54_CFLAGS ?= $(shell pkg-config --cflags lua5.4 2>/dev/null)
LUA54_LIBS ?= $(shell pkg-config --libs lua5.4 2>/dev/null)
ifdef LUAJIT_PREFIX
LUAJIT ?= $(LUAJIT_PREFIX)/bin/luajit
LUAJIT_CFLAGS ?= -I$(LUAJIT_PREFIX)/include/luajit-2.1
LUAJIT_LIBS ?= -L$(LUAJIT_PREFIX)/lib -Wl,-rpath,$(LUAJIT_PREFIX)/lib -lluajit-5.1
else
LUAJIT ?= luajit
LUAJIT_CFLAGS ?= $(shell pkg-config --cflags luajit 2>/dev/null)
LUAJIT_LIBS ?= $(shell pkg-config --libs luajit 2>/dev/null)
endif

BINDING_SOURCES := $(wildcard $(BINDING_FILES))
BINDING_CFLAGS = -I$(BUILD)/generated -Ilua_bindings -Ilua_bindings/include -fPIC -fvisibility=hidden $(BINDING_SYSTEM_CFLAGS)
BINDING_PARTS := $(sort $(wildcard $(BINDING_PART_FILES)))
LUA54_OBJECTS := $(BINDING_SOURCES:%.c=$(BUILD)/obj/lua5.4/%.o)
LUAJIT_OBJECTS := $(BINDING_SOURCES:%.c=$(BUILD)/obj/luajit/%.o)
LUA54_MODULE := $(BUILD)/lua5.4/flow$(MODULE)
LUAJIT_MODULE := $(BUILD)/luajit/flow$(MODULE)
LUA54_ARCHIVE := $(BUILD)/lua5.4/libflow_lua.a
LUAJIT_ARCHIVE := $(BUILD)/luajit/libflow_lua.a
LINT_CFLAGS += -Ilua_bindings/include

.PHONY: lua test-lua test-lua54 test-luajit test-luajit-nojit
all: lua
lua: $(LUA54_MODULE) $(LUAJIT_MODULE) $(LUA54_ARCHIVE) $(LUAJIT_ARCHIVE)

$(BUILD)/generated/lua_parts.h: $(BINDING_PARTS)
	$(SAY) EMBED $@
	@mkdir -p $(@D)
	for file in $^; do \
		printf '{"%s", (const unsigned char[]){\n' "$$(echo $$file | sed 's,.*/ffi/,ffi_,; s,.*/,,; s,[.]lua$$,,')"; \
		od -An -v -tu1 $$file | sed 's/[0-9][0-9]*/&,/g'; echo '0}},'; \
	done > $@

$(BUILD)/obj/lua5.4/lua_bindings/module.o $(BUILD)/obj/luajit/lua_bindings/module.o \
$(BUILD)/lint/lua_bindings/module.c.passed: $(BUILD)/generated/lua_parts.h

$(BUILD)/obj/lua5.4/lua_bindings/%.o: lua_bindings/%.c
	$(SAY) CC '$< (Lua 5.4)'
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(BINDING_CFLAGS) $(LUA54_CFLAGS) -c $< -o $@

$(BUILD)/obj/luajit/lua_bindings/%.o: lua_bindings/%.c
	$(SAY) CC '$< (LuaJIT)'
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(BINDING_CFLAGS) $(LUAJIT_CFLAGS) -c $< -o $@

$(LUA54_MODULE) $(LUA54_ARCHIVE): $(LUA54_OBJECTS)
$(LUAJIT_MODULE) $(LUAJIT_ARCHIVE): $(LUAJIT_OBJECTS)

$(LUA54_ARCHIVE) $(LUAJIT_ARCHIVE):
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $^

$(LUA54_MODULE): VM_LIBS = $(LUA54_LIBS)
$(LUAJIT_MODULE): VM_LIBS = $(LUAJIT_LIBS)
$(LUA54_MODULE) $(LUAJIT_MODULE): $(LIBRARY) $(BUILD)/generated/flow.exports
	$(SAY) LINK $@
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(LIBRARY) $(call module_flags,flow,$(VM_LIBS)) $(LIBRARY_LIBS) -o $@

# The suite runs from the root, and also starts the other VM. LUA_RUN goes before each VM, as when a
# sanitizer's library must be preloaded. ONLY picks the tests whose name holds that text.
LUA_SUITE = $(TEST_ENVIRONMENT) TEST_BUILD=$(BUILD) TEST_LUA54=$(call quote,$(LUA54)) \
	TEST_LUAJIT=$(call quote,$(LUAJIT)) LUA_CPATH='$(BUILD)/$1/?$(MODULE)' $(LUA_RUN) $2 tests/lua/run.lua \
	$(call quote,$(ONLY))

test-suites: test-lua
test-lua: test-lua54 test-luajit test-luajit-nojit

test-lua54: $(LUA54_MODULE) $(LUAJIT_MODULE)
	$(SAY) TEST 'the Lua suite on Lua 5.4'
	$(call LUA_SUITE,lua5.4,$(LUA54))

test-luajit: $(LUA54_MODULE) $(LUAJIT_MODULE)
	$(SAY) TEST 'the Lua suite on LuaJIT'
	$(call LUA_SUITE,luajit,$(LUAJIT))

test-luajit-nojit: $(LUA54_MODULE) $(LUAJIT_MODULE)
	$(SAY) TEST 'the Lua suite on LuaJIT with the JIT off'
	$(call LUA_SUITE,luajit,$(LUAJIT) -joff)

# A C host that embeds each VM, and the program that uses the whole API.
.PHONY: test-lua-host test-lua-program
test-lua: test-lua-host test-lua-program

$(BUILD)/obj/lua5.4/tests/lua/host_test.o $(BUILD)/tests/host_lua5.4: VM = LUA54
$(BUILD)/obj/luajit/tests/lua/host_test.o $(BUILD)/tests/host_luajit: VM = LUAJIT

$(BUILD)/obj/lua5.4/tests/lua/host_test.o $(BUILD)/obj/luajit/tests/lua/host_test.o: tests/lua/host_test.c
	$(SAY) CC $<
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -Ilua_bindings/include $($(VM)_CFLAGS) -O1 -c $< -o $@

$(BUILD)/tests/host_lua5.4 $(BUILD)/tests/host_luajit: $(BUILD)/tests/host_%: \
		$(BUILD)/obj/%/tests/lua/host_test.o $(BUILD)/%/libflow_lua.a $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $($(VM)_LIBS) -lcmocka $(LIBRARY_LIBS) -o $@$(EXE)

test-lua-host: $(BUILD)/tests/host_lua5.4 $(BUILD)/tests/host_luajit
	for program in $^; do tools/run-cmocka $(RUN_TEST) $$program$(EXE) || exit 1; done

test-lua-program: $(LUA54_MODULE) $(LUAJIT_MODULE)
	$(SAY) TEST tests/compatibility/program.lua
	$(TEST_ENVIRONMENT) LUA_CPATH='$(BUILD)/lua5.4/?$(MODULE)' $(LUA_RUN) $(LUA54) tests/compatibility/program.lua
	$(TEST_ENVIRONMENT) LUA_CPATH='$(BUILD)/luajit/?$(MODULE)' $(LUA_RUN) $(LUAJIT) tests/compatibility/program.lua
