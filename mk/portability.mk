# The heavy tests: Flow built in other ways, each in a folder of its own under $(BUILD).
.PHONY: test-heavy test-sanitizers test-determinism test-unoptimised test-windows test-install

# Other parts add theirs to this list.
test-heavy: test-install test-sanitizers test-determinism test-unoptimised test-windows

# ---- The C and Lua suites under ASan and UBSan
SANITIZE = -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all

# The stock VMs are not built with ASan, so its runtime has to be loaded first, but not into the C compiler.
test-sanitizers:
	$(MAKE) BUILD=$(BUILD)/sanitizers CC=gcc CFLAGS='-O1 -g1 $(ASSERTIONS) $(SANITIZE)' \
		LUA_RUN="env LD_PRELOAD=$$(gcc -print-file-name=libasan.so) CC='env -u LD_PRELOAD gcc'" \
		test-c test-lua

# ---- The same bits from every compiler, level and processor
build_gcc-O0 = CC=gcc CFLAGS=-O0
build_clang-O0 = CC=clang CFLAGS=-O0
build_clang-O3 = CC=clang CFLAGS=-O3
build_aarch64 = CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar CFLAGS=-O3
OTHER_REPLAYS = $(patsubst %,$(BUILD)/%/replay,gcc-O0 clang-O0 clang-O3 aarch64)
REPLAY_TESTS := $(patsubst scripts/%/scenario.lua,test-determinism-%,$(wildcard scripts/*/scenario.lua))
.PHONY: $(REPLAY_TESTS)

$(BUILD)/replay: tests/determinism/replay.c $(LIBRARY)
	$(CC) $(filter-out -MMD -MP,$(ALL_CFLAGS)) $(LDFLAGS) $^ $(LIBRARY_LIBS) -o $@

$(OTHER_REPLAYS): $(BUILD)/%/replay: FORCE
	$(SAY) BUILD $(@D)
	$(MAKE) BUILD=$(@D) $(build_$*) SAY=@: $@

test-determinism: $(REPLAY_TESTS)
$(REPLAY_TESTS): test-determinism-%: $(BUILD)/replay $(OTHER_REPLAYS) $(BUILD)/lua5.4/flow.so
	$(TEST_ENVIRONMENT) tests/determinism/compare.sh scripts/$* $(BUILD)

# ---- Large graphs where no compiler has turned recursion into loops
test-unoptimised: $(BUILD)/gcc-O0/replay
	$(MAKE) BUILD=$(BUILD)/gcc-O0 $(build_gcc-O0) SAY=@: test-shell-limits

# ---- Windows: built and linked, not run
MINGW = x86_64-w64-mingw32
WINDOWS = $(abspath $(BUILD))/windows

test-windows: $(FLOWC)
	$(MAKE) BUILD=$(BUILD)/windows CC=$(MINGW)-gcc AR=$(MINGW)-ar CFLAGS='-O1 -Werror' SAY=@: \
		PREFIX=$(WINDOWS)/prefix install-library
	rm -rf $(WINDOWS)/example
	cp -R scripts/examples/embedded $(WINDOWS)/example
	PKG_CONFIG_PATH=$(WINDOWS)/prefix/lib/pkgconfig $(MAKE) -s -C $(WINDOWS)/example CC=$(MINGW)-gcc \
		CFLAGS='-Wall -Wextra -Werror' FLOWC=$(abspath $(FLOWC))
	$(MINGW)-gcc tests/compatibility/whole_api.c -I$(WINDOWS)/prefix/include -L$(WINDOWS)/prefix/lib -lflow \
		-o $(WINDOWS)/whole_api.exe
	$(SAY) PASS 'libflow, flowc and two programs link for Windows'

# ---- Installing from the archive, from a clone of HEAD, and with LuaRocks
INSTALL_TESTS = test-install-archive test-install-clone test-install-rocks
.PHONY: $(INSTALL_TESTS)
test-install: $(INSTALL_TESTS)
$(INSTALL_TESTS): test-install-%: dist
	BUILD=$(BUILD) sh tests/shell/install.sh $*
