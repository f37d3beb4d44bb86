# Flow with compilers that have no GNU C, and for macOS. `make lint` also checks libflow as strict ISO C.
.PHONY: test-plain-c test-msvc-mode test-macos test-macos-aarch64 test-macos-x86_64
test-heavy: test-plain-c test-msvc-mode test-macos

# ---- tcc, with no atomics and as if there were no POSIX, runs the graph tests, the scenarios and flowc dump
PLAIN_C := $(BUILD)/plain-c
TCC = tcc -std=c11 -Wall -Werror -Iflow -Iflow/include -I$(BUILD)/generated

test-plain-c: $(GENERATED_HEADERS) $(RECORDINGS)
	@mkdir -p $(PLAIN_C)/tests
	$(TCC) -U__unix__ -r $(LIBRARY_SOURCES) -o $(PLAIN_C)/flow.o
	$(TCC) tests/determinism/replay.c $(PLAIN_C)/flow.o -lm -o $(PLAIN_C)/replay
	$(TCC) -DTEST_BUILD='"$(PLAIN_C)"' tests/c/test_graphs.c $(wildcard tests/c/transcript*.c) $(PLAIN_C)/flow.o \
		-lcmocka -lm -o $(PLAIN_C)/graphs_with_tcc
	GRAPH_EXECUTORS='stepped batched' tools/run-cmocka $(PLAIN_C)/graphs_with_tcc
	EXECUTORS='stepped batched' tests/determinism/compare.sh $(BUILD) none $(PLAIN_C)/replay
	$(TCC) $(wildcard $(FLOWC_FILES)) $(PLAIN_C)/flow.o -lm -o $(PLAIN_C)/flowc
	BUILD=$(PLAIN_C) sh tests/shell/test_dump.sh

# ---- Clang as Visual Studio builds all that is for Windows, and Wine runs the scenarios
test-msvc-mode: windows-tools $(RECORDINGS)
	$(WITH_WINE) $(MAKE) BUILD=$(BUILD)/msvc $(FOR_WINDOWS) CC=tests/strict/msvc/cc CFLAGS=-O0 EXECUTORS='default batched' \
		$(addprefix $(BUILD)/msvc/,flowc.exe libflow_attach.a luajit/flow.dll luajit/flow_attach.dll) \
		test-windows-checksums

# ---- macOS, with zig: compiled and linked, not run. One processor has make's rules, and the other CMake's.
test-macos: test-macos-aarch64 test-macos-x86_64
test-macos-aarch64 test-macos-x86_64: test-macos-%: $(FLOWC)
	BUILD=$(BUILD) sh tests/shell/macos.sh $*
