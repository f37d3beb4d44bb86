# Guarding performance (docs/regressions.md), and the figures of the library by itself.
.PHONY: check-perf run-check-perf baseline run-baseline check-sensitivity bench-library \
	test-regressions

BASELINE = results/baseline.json
# The library, and the bindings by both of their ways in: the classic API, and LuaJIT's FFI.
BASELINE_OPTIONS = --only flow-stepped,flow,flow-native,lua54,luajit

check-perf baseline:
	tools/dependencies check-perf
	$(MAKE) $(JOBS) run-$@

run-baseline: $(BUILD)/flowbench bench-home
	$(BUILD)/flowbench baseline --baseline $(BASELINE) $(BASELINE_OPTIONS)

# The fallback builds a commit and counts twice, so it leaves out the timing.
run-check-perf: $(BUILD)/flowbench bench-home
	$(BUILD)/flowbench check --baseline $(BASELINE) --rounds 0 \
		--fallback "$$(git log -1 --format=%H -- $(BASELINE) 2>/dev/null)" \
		--markdown $(BUILD)/check-perf.md --benchmark-json $(BUILD)/check-perf.json

check-sensitivity: bench-tools
	BUILD=$(BUILD) sh bench/sensitivity/run.sh

$(BUILD)/bench-library: $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard bench/library/*.c)) $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARY_LIBS) -o $@

bench-library: $(BUILD)/bench-library bench-tools $(LUA54_MODULE)
	$(BUILD)/bench-library times
	LUA_CPATH=$(call quote,$(BUILD)/lua5.4/?.so) $(LUA54) bench/library/level.lua
	BUILD=$(BUILD) sh bench/library/counts.sh
	for file in scripts/*/scenario.lua bench/gameplay/*/scenario.lua; do \
		$(BUILD)/flowbench profile "$${file%/*}" --only flow --cost || exit; done

JUDGING_TESTS := $(addprefix $(BUILD)/tests/test_,statistics findings report)
$(JUDGING_TESTS): $(BENCH_LIBRARY)
$(JUDGING_TESTS): private TEST_LIBS += -ljansson
$(JUDGING_TESTS:$(BUILD)/tests/%=$(BUILD)/obj/tests/c/%.o): TEST_CFLAGS += $(BENCH_CFLAGS)
test-shell-measuring: $(BUILD)/flowc bench-tools

test-heavy: test-regressions
test-regressions: $(BUILD)/bench-library bench-tools
	BUILD=$(BUILD) sh tests/shell/regressions.sh
