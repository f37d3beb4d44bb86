# `make lint`, or `make lint FILES='flow/scene tests/c/test_scene.c'` for some files and folders.
# A C file that has passed is checked again only when it, or a header that it reads, changes.
FILES = $(wildcard flow lua_bindings editor/attach editor/server bench scripts tests tools)
LINTED = $(sort $(shell find $(FILES) -type f -name '$1'))
LINT_C := $(call LINTED,*.c)
FORMATTED = $(strip $(LINT_C) $(call LINTED,*.h))
LINT_LUA = $(call LINTED,*.lua) $(wildcard *.rockspec)

LINT_CFLAGS += -std=c11 $(WARNINGS) $(ASSERTIONS) -Werror $(MATH_FLAGS) -Iflow/include -Iflow -Ibench -Ibench/include \
	-Ilua_bindings -Iscripts -I$(BUILD)/generated -DTEST_BUILD='"$(BUILD)"'
lua_headers = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $1))
# The analyser follows fewer paths than by default, and none in tests, which keeps a run from nothing to minutes.
TIDY_FLAGS = -Xclang -analyzer-config -Xclang max-nodes=5000

.PHONY: lint lint-all lint-format lint-c lint-layers lint-lua lint-lua-types lint-workflows format

lint:
	tools/dependencies lint
	$(MAKE) $(JOBS) --keep-going --output-sync=target lint-all
	@echo 'Lint passed.'

lint-all: lint-format lint-layers lint-lua lint-lua-types lint-workflows lint-c

lint-format:
	$(SAY) FORMAT 'C sources and headers'
	$(if $(FORMATTED),clang-format --dry-run --Werror $(FORMATTED))

format:
	$(if $(FORMATTED),clang-format -i $(FORMATTED),@echo 'Nothing to format: only C files are, and FILES names none.')

# The stand-ins for POSIX compile only for Windows, which `make test-windows` does with -Werror.
lint-c: $(patsubst %,$(BUILD)/lint/%.passed,$(filter-out tests/windows/memory_streams.c,$(LINT_C)))

# libflow and the bindings must also be ISO C, to a compiler that is not GNU's on a system that is not POSIX.
STRICT_FLAGS = -pedantic-errors -fgnuc-version=0 -U__unix__ -include tests/strict/no_extensions.h \
	-Wno-literal-range -Wno-macro-redefined -Wno-unused-parameter
is_strict = $(filter $(LIBRARY_SOURCES) $(BINDING_SOURCES),$1)

# gcc sees Lua 5.4's headers and clang LuaJIT's, so code for either VM is checked. clang-tidy gives clang's warnings too.
$(BUILD)/lint/%.passed: % .clang-tidy mk/lint.mk | $(GENERATED_HEADERS)
	$(SAY) LINT $<
	@mkdir -p $(@D)
	gcc $(LINT_CFLAGS) $(call lua_headers,lua5.4) -MMD -MP -MT $@ -MF $(@:.passed=.d) -fsyntax-only $<
	$(if $(call is_strict,$<),clang $(LINT_CFLAGS) $(call lua_headers,luajit) $(STRICT_FLAGS) -fsyntax-only $<)
	clang-tidy --quiet $(if $(filter tests/%,$<),'--checks=-clang-analyzer-*') $< -- $(LINT_CFLAGS) $(call lua_headers,luajit) $(TIDY_FLAGS) -fno-caret-diagnostics
	touch $@

lint-workflows:
	$(SAY) LINT 'the workflows, with actionlint'
	"$$(tools/find-program actionlint)" $(wildcard .github/workflows/*.yml)

lint-lua:
	$(SAY) LINT 'Lua, with luacheck'
	$(if $(strip $(LINT_LUA)),luacheck --quiet --no-color $(LINT_LUA))

lint-lua-types:
	$(SAY) LINT 'Lua, with lua-language-server'
	tools/check-lua-types $(BUILD)/lint/lua-language-server

# Which folder may use which. It takes the whole tree, whatever FILES says.
lint-layers: library lua
	$(SAY) LINT 'the layers, against tools/layers.txt'
	CC=$(call quote,$(CC)) CFLAGS=$(call quote,-std=c11 $(WARNINGS) -I$(BUILD)/generated) \
		$(LUA54) tools/check-layers.lua tools/layers.txt \
		$(LIBRARY_OBJECTS) $(FLOWC_OBJECTS) $(LUA54_OBJECTS) $(LUAJIT_OBJECTS)
