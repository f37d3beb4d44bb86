# The heavy tests: Flow built in other ways, each in a folder of its own under $(BUILD).
.PHONY: test-heavy test-sanitizers test-determinism test-unoptimised test-install test-cmake

# Other parts add theirs to this list.
test-heavy: test-install test-cmake test-sanitizers test-determinism test-unoptimised

# ---- The C and Lua suites under ASan and UBSan
SANITIZE = -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all

# It leaves out the tests that mostly wait for the C compiler, and the armies, which test-threads has.
# The stock VMs are not built with ASan, so its runtime has to be loaded first, but not into the C compiler.
test-sanitizers:
	GRAPH_EXECUTORS='default stepped batched-portable' $(MAKE) BUILD=$(BUILD)/sanitizers LEFT_OUT='armies back_ends harness' \
		WERROR= TEST_OPTIMISATION=-O0 TOOLING_CFLAGS=-O0 CC=gcc CFLAGS='-O1 -g1 $(ASSERTIONS) $(SANITIZE)' \
		LUA_RUN="env LD_PRELOAD=$$(gcc -print-file-name=libasan.so) CC='env -u LD_PRELOAD gcc'" \
		test-c test-lua

# ---- The same bits from every compiler, level and processor. test-msvc-mode has clang at -O0.
build_gcc-O0 = CC=gcc CFLAGS=-O0
build_clang-O3 = CC=clang CFLAGS=-O3
build_aarch64 = CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar CFLAGS=-O3
replay_gcc-O0 = gcc
replay_clang-O3 = clang
replay_aarch64 = aarch64-linux-gnu-gcc qemu-aarch64 -L /usr/aarch64-linux-gnu
OTHER_BUILDS = gcc-O0 clang-O3 aarch64
RECORDINGS := $(patsubst scripts/%/scenario.lua,$(BUILD)/recordings/%/sums,$(wildcard scripts/*/scenario.lua))
.PHONY: test-determinism-main $(OTHER_BUILDS:%=test-determinism-%)

$(BUILD)/replay: tests/determinism/replay.c $(LIBRARY)
	$(CC) $(filter-out -MMD -MP,$(ALL_CFLAGS)) $(LDFLAGS) $^ $(LIBRARY_LIBS) -o $@

$(RECORDINGS): $(BUILD)/recordings/%/sums: $(BUILD)/replay $(LUA54_MODULE) tests/determinism/record.lua
	@mkdir -p $(@D)
	$(TEST_ENVIRONMENT) LUA_CPATH='$(BUILD)/lua5.4/?.so' $(LUA54) tests/determinism/record.lua scripts/$* $(@D)
	$(BUILD)/replay stepped <$(@D)/recording >$@
$(foreach sums,$(RECORDINGS),$(eval $(sums): $(wildcard scripts/lib/* $(sums:$(BUILD)/recordings/%/sums=scripts/%)/*)))

$(OTHER_BUILDS:%=$(BUILD)/%/replay): $(BUILD)/%/replay: FORCE
	$(SAY) BUILD $(@D)
	$(MAKE) BUILD=$(@D) $(build_$*) TOOLING_CFLAGS=-O0 WERROR= SAY=@: $@

test-determinism: test-determinism-main $(OTHER_BUILDS:%=test-determinism-%)
test-determinism-main: $(RECORDINGS)
	$(TEST_ENVIRONMENT) tests/determinism/compare.sh $(BUILD) gcc $(BUILD)/replay
$(OTHER_BUILDS:%=test-determinism-%): test-determinism-%: $(BUILD)/%/replay $(RECORDINGS)
	$(TEST_ENVIRONMENT) tests/determinism/compare.sh $(BUILD) $(replay_$*) $<

# ---- Large graphs where no compiler has turned recursion into loops
test-unoptimised: $(BUILD)/gcc-O0/replay
	$(MAKE) BUILD=$(BUILD)/gcc-O0 $(build_gcc-O0) UNCHECKED=1 SAY=@: test-shell-limits \
		CASES='a_chain_of_gates one_out_event_with_many_links queries_that_each_read_the_last_twice a_long_sum \
		deep_lists deep_expressions deep_loops deep_subgraphs'

# ---- Installing from the archive and with LuaRocks; and with CMake, from a clone of HEAD
INSTALLS = archive rocks
test-install: dist bench-home
	BUILD=$(BUILD) sh tests/shell/install.sh $(INSTALLS)

test-cmake: $(FLOWC)
	BUILD=$(BUILD) sh tests/shell/cmake.sh
