# Flow for Windows, built with mingw-w64 and run under Wine. `make test-windows WINDOWS_TESTS=test-c-scene` runs a part.
.PHONY: test-windows windows-tools test-windows-programs test-windows-checksums
MINGW = x86_64-w64-mingw32
WINDOWS_TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/flow-tools/windows
WINDOWS_TESTS = test-c test-lua test-windows-programs test-windows-checksums
HOST_BUILD ?= $(BUILD)

WITH_WINE = WINEPATH=$(WINDOWS_TOOLS)/bin tests/windows/with-wine $(WINDOWS_TOOLS)/wine
FOR_WINDOWS = HOST_BUILD=$(BUILD) AR=$(MINGW)-ar WERROR=1 SAY=@: TEST_OPTIMISATION=-O0 RUN_TEST=wine LUA_RUN=wine \
	LUA54=lua.exe LUA54_CFLAGS=-I$(WINDOWS_TOOLS)/include/lua5.4 LUA54_LIBS=$(WINDOWS_TOOLS)/bin/lua54.dll \
	LUAJIT=luajit.exe LUAJIT_CFLAGS=-I$(WINDOWS_TOOLS)/include/luajit LUAJIT_LIBS=$(WINDOWS_TOOLS)/bin/lua51.dll

windows-tools:
	tools/build-for-windows $(WINDOWS_TOOLS)

test-heavy: test-windows
# The two take turns at one Wine, and whichever waited for it would leave a core idle.
test-windows: | $(if $(filter test-heavy,$(MAKECMDGOALS)),test-msvc-mode)
test-windows: windows-tools $(if $(filter test-windows-%,$(WINDOWS_TESTS)),$(RECORDINGS) $(FLOWC) $(BUILD)/flowedit-bare)
	$(WITH_WINE) $(MAKE) BUILD=$(BUILD)/windows $(FOR_WINDOWS) CC=$(MINGW)-gcc CFLAGS='-O1 $(ASSERTIONS)' $(WINDOWS_TESTS)

# ---- Within that build
ifeq ($(SYSTEM),windows)
$(BUILD)/obj/tests/%.o $(BUILD)/obj/lua5.4/tests/%.o $(BUILD)/obj/luajit/tests/%.o: private ALL_CFLAGS += \
	-isystem $(WINDOWS_TOOLS)/include -Itests/windows/include -include posix.h -Wno-format
WINDOWS_HELPERS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/windows/*.c))
TEST_LIBS += -L$(WINDOWS_TOOLS)/lib -static -pthread -Wl,--wrap=flow_graph_compile,--wrap=flow_graph_load
$(C_TESTS:%=$(BUILD)/tests/test_%): $(WINDOWS_HELPERS)
$(BUILD)/tests/host_lua5.4 $(BUILD)/tests/host_luajit: $(BUILD)/obj/tests/windows/memory_streams.o
$(BUILD)/tests/host_lua5.4 $(BUILD)/tests/host_luajit: private LDFLAGS += -L$(WINDOWS_TOOLS)/lib

$(BUILD)/obj/tests/windows/%.o: tests/windows/%.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -c $< -o $@

test-windows-programs: library lua attach
	BUILD=$(BUILD) HOST_BUILD=$(HOST_BUILD) TOOLS=$(WINDOWS_TOOLS) sh tests/windows/programs.sh
	BUILD=$(HOST_BUILD) WINDOWS_BUILD=$(abspath $(BUILD)) sh tests/editor/server.sh games_on_windows_attach

test-windows-checksums: $(BUILD)/replay
	tests/determinism/compare.sh $(HOST_BUILD) none wine $<.exe
endif
