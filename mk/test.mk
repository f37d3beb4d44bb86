# `make test`, and the C tests. Other suites join as prerequisites of `test-suites`.
.PHONY: test test-suites test-c

test:
	tools/dependencies test
	$(MAKE) $(JOBS) --output-sync=target test-suites
	@echo 'All test suites passed.'

test-suites: test-c

# Each tests/c/test_TOPIC.c is a program, and `make test-c-TOPIC` runs it. The other C files there
# are helpers, in an archive from which a test takes what it uses. A test that needs more gets it
# as prerequisites of its program, and through TEST_CFLAGS and TEST_LIBS.
C_TESTS := $(patsubst tests/c/test_%.c,%,$(wildcard tests/c/test_*.c))
ifeq ($(SYSTEM),windows)
# These try flowbench, and building native code at run time.
C_TESTS := $(filter-out harness harness_system statistics findings report native native_scene,$(C_TESTS))
endif
TEST_HELPER_SOURCES := $(filter-out tests/c/test_%,$(wildcard tests/c/*.c))
TEST_HELPERS := $(BUILD)/tests/libhelpers.a
TEST_CFLAGS += -Iflow -I$(BUILD)/generated -DTEST_BUILD='"$(BUILD)"'
TEST_LIBS += -lcmocka
TEST_OPTIMISATION = -O1

# Tests keep their native code out of the user's cache.
TEST_ENVIRONMENT = FLOW_CACHE=$(call quote,$(abspath $(BUILD))/cache)

.PHONY: $(C_TESTS:%=test-c-%)
test-c: $(patsubst %,test-c-%,$(filter-out $(LEFT_OUT),$(C_TESTS)))

$(C_TESTS:%=test-c-%): test-c-%: $(BUILD)/tests/test_%
	$(TEST_ENVIRONMENT) tools/run-cmocka $(RUN_TEST) $<$(EXE)

$(BUILD)/obj/tests/c/%.o: tests/c/%.c
	$(SAY) CC $<
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(TEST_CFLAGS) $(TEST_OPTIMISATION) -c $< -o $@

$(TEST_HELPERS): $(TEST_HELPER_SOURCES:%.c=$(BUILD)/obj/%.o)
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $^

$(C_TESTS:%=$(BUILD)/tests/test_%): $(BUILD)/tests/%: $(BUILD)/obj/tests/c/%.o $(TEST_HELPERS) $(CHECKED_LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(filter-out $(CHECKED_LIBRARY),$(filter %.a,$^)) \
		$(CHECKED_LIBRARY) $(TEST_LIBS) $(LIBRARY_LIBS) -o $@

# Each tests/shell/test_TOPIC.sh tries the built programs as a user would: `make test-shell-TOPIC`.
SHELL_TESTS := $(patsubst tests/shell/test_%.sh,test-shell-%,$(wildcard tests/shell/test_*.sh))
.PHONY: $(SHELL_TESTS)
test-suites: $(SHELL_TESTS)
$(SHELL_TESTS): test-shell-%: library
	$(TEST_ENVIRONMENT) BUILD=$(BUILD) CC=$(call quote,$(CC)) sh tests/shell/test_$*.sh

# The manual's examples. `make test-docs PAGES=docs/lua.md` runs one page's.
PAGES = README.md CHANGELOG.md $(wildcard docs/*.md)
PAGE_TESTS := $(addprefix test-page-,$(wildcard $(PAGES)))
.PHONY: test-docs $(PAGE_TESTS)
test-suites: test-docs
test-docs: $(PAGE_TESTS)
$(PAGE_TESTS): test-page-%: all
	$(TEST_ENVIRONMENT) CC=$(call quote,$(CC)) CFLAGS=$(call quote,$(CFLAGS) $(LDFLAGS)) \
		lua5.4 tests/docs/run_examples.lua $* $(call quote,$(abspath $(BUILD)))

# A locale with a decimal comma, which few machines have installed.
test-c-graph_files test-c-lists: $(if $(EXE),,$(BUILD)/tests/locales/tr_TR.ISO-8859-9/LC_NUMERIC)
$(BUILD)/tests/locales/tr_TR.ISO-8859-9/LC_NUMERIC:
	@mkdir -p $(@D)
	localedef --inputfile=tr_TR --charmap=ISO-8859-9 $(@D)

test-shell-limits test-shell-oracle: $(BUILD)/tests/test_graphs
test-shell-compatibility test-shell-examples_runner: all
