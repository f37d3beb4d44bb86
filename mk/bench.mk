# flowbench, and its home: the workers, the shipped scenarios and their prebuilt code.
BENCH_HOME := $(BUILD)/bench
BENCH_CFLAGS = -D_GNU_SOURCE -Ibench -Ibench/include -Ilua_bindings/include \
	-DBENCH_COMPILER=$(call quote,"$(CC)") -DBENCH_FLAGS=$(call quote,"$(subst ",\",$(CFLAGS)) $(MATH_FLAGS)")
BENCH_LIBS = -ljansson -lm
LINT_CFLAGS += $(BENCH_CFLAGS)

BENCH_SOURCES := $(filter-out bench/worker/% bench/library/%,$(wildcard bench/*/*.c))
BENCH_LIBRARY := $(BUILD)/obj/bench/libbench.a
WORKER_SOURCES := $(wildcard bench/worker/*.c)
WORKERS := $(BENCH_HOME)/worker-lua5.4 $(BENCH_HOME)/worker-luajit
BENCH_LINKS := $(addprefix $(BENCH_HOME)/,scenarios claims template lua include/flowbench.h include/flow.h include/flow)
PREBUILT := $(patsubst %/scenario.lua,$(BUILD)/obj/prebuilt/%,$(wildcard scripts/*/scenario.lua bench/claims/*/scenario.lua))

.PHONY: bench-tools bench-home run-bench publish-results
all: $(BUILD)/flowbench bench-home
bench-tools: $(BUILD)/flowbench $(WORKERS) $(BENCH_LINKS) $(BENCH_HOME)/commit
bench-home: $(WORKERS) $(BENCH_LINKS) $(BENCH_HOME)/commit $(PREBUILT)

run-bench: all
	$(BUILD)/flowbench run

RUNS = $(addprefix $(BUILD)/reference/,1 2 3)
publish-results: all
	tools/dependencies test
	for run in $(RUNS); do $(BUILD)/flowbench run --out "$$run" || exit; done
	tools/publish-results $(RUNS) results/reference

test-shell-reference_run: $(BUILD)/flowbench
test-shell-plain_lua: $(BUILD)/flowc bench-tools

$(BUILD)/obj/bench/%.o: bench/%.c
	$(SAY) CC $<
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(BENCH_CFLAGS) -c $< -o $@

$(BENCH_LIBRARY): $(BENCH_SOURCES:%.c=$(BUILD)/obj/%.o)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/flowbench: $(BUILD)/obj/bench/main.o $(BENCH_LIBRARY)
	$(SAY) LINK $@
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(BENCH_LIBS) -o $@

# The stock interpreters hold their VM statically, which is faster than a shared library, so the
# workers do too where there is an archive. $(call static_vm,LIBS) is LIBS with it in place of -lNAME.
vm_archive = $(firstword $(wildcard $(patsubst -L%,%/lib$2.a,$(filter -L%,$1)) \
	$(if $(filter -L%,$1),,$(filter /%,$(shell $(CC) -print-file-name=lib$2.a)))))
static_vm = $(foreach word,$1,$(or $(if $(filter -llua%,$(word)),$(call vm_archive,$1,$(word:-l%=%))),$(word)))

# A worker exports the whole library, for limit.c.
define WORKER_RULES
$(BUILD)/obj/bench/worker/$1/%.o: bench/worker/%.c
	$$(SAY) CC '$$< for $1'
	@mkdir -p $$(@D)
	$$(CC) $$(ALL_CFLAGS) $$(BENCH_CFLAGS) $$($2_CFLAGS) -c $$< -o $$@

$(BENCH_HOME)/worker-$1: $(WORKER_SOURCES:bench/worker/%.c=$(BUILD)/obj/bench/worker/$1/%.o) \
		$(BUILD)/$1/libflow_lua.a $(LIBRARY) $(addprefix $(BUILD)/obj/bench/, \
		system/files.o system/process.o system/text.o measure/contenders.o measure/order.o)
	$$(SAY) LINK $$@
	@mkdir -p $$(@D)
	$$(CC) $$(CFLAGS) $$(LDFLAGS) -rdynamic $$(filter %.o,$$^) -Wl,--whole-archive $$(filter %.a,$$^) \
		-Wl,--no-whole-archive $$(call static_vm,$$($2_LIBS)) $$(BENCH_LIBS) $$(LIBRARY_LIBS) -o $$@
endef
$(eval $(call WORKER_RULES,lua5.4,LUA54))
$(eval $(call WORKER_RULES,luajit,LUAJIT))

$(BENCH_HOME)/scenarios: | scripts
$(BENCH_HOME)/claims: | bench/claims
$(BENCH_HOME)/template: | bench/template
$(BENCH_HOME)/lua: | bench/worker/lua
$(BENCH_HOME)/include/flowbench.h: | bench/include/flowbench.h
$(BENCH_HOME)/include/flow.h: | flow/include/flow.h
$(BENCH_HOME)/include/flow: | flow/include/flow
$(BENCH_LINKS):
	@mkdir -p $(@D)
	ln -sfnr $| $@

# Rewritten only when it changes. Outside a clone it is empty.
$(BENCH_HOME)/commit: FORCE
	@mkdir -p $(@D)
	commit=$$(test -e .git && git describe --always --abbrev=12 --exclude='*' --dirty 2>/dev/null); \
	test -f $@ && test "$$commit" = "$$(cat $@)" || echo "$$commit" > $@

# The worker compiles only what has changed. What does not build is tried again, and reported
# against its contender, when the scenario runs.
$(PREBUILT): $(BUILD)/obj/prebuilt/%: $(BENCH_HOME)/worker-lua5.4 $(wildcard scripts/lib/*) | $(BENCH_LINKS)
	$(SAY) NATIVE $*
	@mkdir -p $(@D)
	worker=$(call quote,$(abspath $<)); \
	if (cd $* && "$$worker" prebuild); then touch $@; else echo 'warning: $* is not prebuilt'; fi
$(foreach stamp,$(PREBUILT),$(eval $(stamp): $(wildcard $(stamp:$(BUILD)/obj/prebuilt/%=%)/*)))

$(BUILD)/tests/test_harness $(BUILD)/tests/test_harness_system: $(BENCH_LIBRARY)
$(BUILD)/tests/test_harness $(BUILD)/tests/test_harness_system: TEST_LIBS += $(BENCH_LIBS)
$(BUILD)/obj/tests/c/test_harness.o $(BUILD)/obj/tests/c/test_harness_system.o: TEST_CFLAGS += $(BENCH_CFLAGS)
test-c-harness: bench-tools $(BUILD)/flowc
