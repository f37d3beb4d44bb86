# `make` builds everything into build/ and never installs a package; `make help` lists the rest.
# Each part's rules are in mk/.
BUILD ?= build
CFLAGS ?= -O3 -g

VERSION := $(shell sed -n 's/^.define FLOW_VERSION "\(.*\)"/\1/p' flow/include/flow/base.h)
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
# The first two let loops vectorise, and the third keeps the executors' bits equal.
MATH_FLAGS = -fno-math-errno -fno-trapping-math -ffp-contract=off
# valgrind before 3.20 gives up on the DWARF 5 that clang writes by default. This adds no -g itself.
DEBUG_FORMAT := $(if $(findstring clang,$(shell $(CC) --version 2>/dev/null)),-fdebug-default-version=4)
ALL_CFLAGS = -std=c11 $(DEBUG_FORMAT) $(WARNINGS) $(if $(WERROR),-Werror) $(CFLAGS) $(MATH_FLAGS) $(SYSTEM_CFLAGS) \
	-Iflow/include $(CPPFLAGS) -MMD -MP

# A recipe names its step with `$(SAY) CC $@`. V=1 shows the commands themselves.
ifeq ($(V),1)
SAY = @:
else
SAY = @printf '  %-7s %s\n'
.SILENT:
endif
MAKEFLAGS += --no-print-directory --no-builtin-rules

# For a sub-make: every core, unless the caller chose a number.
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell getconf _NPROCESSORS_ONLN 2>/dev/null || echo 1))
# $(call quote,TEXT) is TEXT as one word of the shell.
quote = '$(subst ','\'',$1)'

.DELETE_ON_ERROR:
.PHONY: all bench demo defence clean help FORCE
all:

FIRST_RULES = mk/sources.mk mk/system.mk mk/library.mk
include $(FIRST_RULES)
include $(filter-out $(FIRST_RULES),$(sort $(wildcard mk/*.mk)))

# These install what is missing, then start make again so that it finds the new packages.
bench demo defence:
	tools/dependencies $(@:defence=demo)
	$(MAKE) $(JOBS) run-$@

clean:
	rm -rf $(BUILD)

help:
	@sed -n '/^| `make/s/^| `\([^`]*\)` | \(.*\) |$$/\1\t\2/p' docs/contributing.md | tr -d '`' | expand -t 26

# An object is rebuilt when a header that it read changes, or the compiler, or the flags.
SETTINGS := $(strip $(CC) $(shell $(CC) -dumpversion 2>/dev/null) $(filter-out -Werror,$(ALL_CFLAGS)) $(LDFLAGS))
ifneq ($(SETTINGS),$(shell cat $(BUILD)/settings 2>/dev/null))
$(BUILD)/settings: FORCE
endif
$(BUILD)/settings:
	@mkdir -p $(@D)
	printf '%s\n' $(call quote,$(SETTINGS)) > $@

# A folder with a `settings` file of its own holds another build.
DEPENDENCY_FILES := $(shell find $(BUILD) -mindepth 1 -maxdepth 1 -type d ! -exec test -f {}/settings \; \
	-exec find {} -name '*.d' -type f \; 2>/dev/null)
$(DEPENDENCY_FILES:.d=.o) $(LIBRARY_OBJECTS): $(BUILD)/settings
-include $(DEPENDENCY_FILES)
