# Random graphs, played in every executor (docs/contributing.md).
RANDOM_OBJECTS := $(patsubst %,$(BUILD)/obj/tests/random/%.o,grammar graphs play reach relift repair targets)
DIFFERENTIAL := $(BUILD)/tests/differential
DIFFERENTIAL_RUN = $(DIFFERENTIAL) --folder $(BUILD)/differences

$(BUILD)/obj/tests/random/%.o: tests/random/%.c
	$(SAY) CC $<
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -Iflow -O1 -c $< -o $@

$(DIFFERENTIAL): $(BUILD)/obj/tests/random/differential.o $(RANDOM_OBJECTS) $(CHECKED_LIBRARY)
	$(SAY) LINK $@
	@mkdir -p $(@D) $(BUILD)/differences
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARY_LIBS) -o $@

$(patsubst %,$(BUILD)/tests/test_%,verifier batching native hostile_input lifting): $(RANDOM_OBJECTS)

ifeq ($(SYSTEM),windows)
$(BUILD)/tests/test_machine_code: private TEST_LIBS += -Wl,--wrap=flow_executable_new,--wrap=flow_executable_free
else
$(BUILD)/tests/test_machine_code: private TEST_LIBS += -Wl,--wrap=mmap,--wrap=mprotect,--wrap=munmap
endif

# Counts of instructions are right only if valgrind runs new code where old code was.
.PHONY: test-valgrind
test-suites: test-valgrind
test-valgrind: $(BUILD)/tests/test_machine_code
	valgrind --quiet --tool=callgrind --callgrind-out-file=$<.counts $< 'a_reload*' >$<.log 2>&1 || { cat $<.log; false; }
	$(SAY) PASS 'machine code under valgrind'

.PHONY: test-differential differential fuzz
test-suites: test-differential
test-differential: $(DIFFERENTIAL)
	$(DIFFERENTIAL_RUN) --count 600 --complete
	$(DIFFERENTIAL_RUN) --first 600 --count 8 --compiler $(call quote,$(CC))

# The long run. tcc builds native code some 100 times faster than an optimising compiler.
FIRST ?= 31000
GRAPHS ?= 100000
OPTIMISED_GRAPHS ?= 500
differential: $(DIFFERENTIAL)
	$(DIFFERENTIAL_RUN) --first $(FIRST) --count $(GRAPHS) --compiler tcc
	$(DIFFERENTIAL_RUN) --first $(FIRST) --count $(OPTIMISED_GRAPHS) --compiler $(call quote,$(CC))

# libFuzzer. What it finds is left in $(BUILD)/fuzz.
FUZZ_TARGETS = text blob save
FUZZ_SECONDS ?= 600
FUZZER := $(BUILD)/fuzz/tests/fuzzer
FUZZ_FLAGS = -O1 -g1 $(ASSERTIONS) -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all \
	-fno-sanitize-coverage=trace-cmp

$(BUILD)/tests/fuzzer: $(BUILD)/obj/tests/random/fuzzer.o $(RANDOM_OBJECTS) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $^ $(LIBRARY_LIBS) -o $@

# Instrumenting its hundreds of inlined handlers would take clang minutes.
ifneq ($(findstring fuzzer,$(CFLAGS)),)
$(BUILD)/obj/flow/vm/stepped.o: LIBRARY_CFLAGS += -O0
endif

$(FUZZER): $(DIFFERENTIAL) FORCE
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(FUZZ_FLAGS)' SAY=@: $@
	mkdir -p $(FUZZ_TARGETS:%=$(BUILD)/fuzz/samples/%)
	$(DIFFERENTIAL) --samples --count 96 --folder $(BUILD)/fuzz/samples
	find scripts tests -name '*.flow' -size -8k -exec cp -f {} $(BUILD)/fuzz/samples/text \;

.PHONY: $(FUZZ_TARGETS:%=fuzz-%)
fuzz: $(FUZZ_TARGETS:%=fuzz-%)
$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: $(FUZZER)
	FUZZ_TARGET=$* $(FUZZER) -max_total_time=$(FUZZ_SECONDS) -timeout=30 -max_len=65536 \
		-artifact_prefix=$(BUILD)/fuzz/$*- -print_final_stats=1 $(BUILD)/fuzz/samples/$*

# Tracking variables through hundreds of handlers would double this file's compile time.
$(BUILD)/obj/flow/vm/stepped.o: ALL_CFLAGS += $(if $(filter -g,$(CFLAGS)),-g1)
