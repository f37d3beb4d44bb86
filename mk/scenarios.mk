# Tests of the examples and the shipped scenarios, and the benchmarks of the bridge and of ordinary gameplay.
.PHONY: test-examples test-scenarios test-quick-run bench-bridge bench-gameplay

# $(call on_each_vm,SCRIPT) runs it on Lua 5.4, and on LuaJIT with the JIT on and off.
define on_each_vm
	$(TEST_ENVIRONMENT) LUA_CPATH=$(call quote,$(BUILD)/lua5.4/?.so) $(LUA_RUN) $(LUA54) $1
	$(TEST_ENVIRONMENT) LUA_CPATH=$(call quote,$(BUILD)/luajit/?.so) $(LUA_RUN) $(LUAJIT) $1
	$(TEST_ENVIRONMENT) LUA_CPATH=$(call quote,$(BUILD)/luajit/?.so) $(LUA_RUN) $(LUAJIT) -joff $1
endef

test-suites: test-examples
test-examples: $(LUA54_MODULE) $(LUAJIT_MODULE)
	$(call on_each_vm,tests/scenarios/examples.lua)
	$(call on_each_vm,tests/scenarios/defence.lua)

bench-bridge: $(LUA54_MODULE) $(LUAJIT_MODULE)
	$(call on_each_vm,scripts/bridge/crossing.lua)
	$(call on_each_vm,scripts/bridge/fields.lua)

GAMEPLAY := $(dir $(wildcard bench/gameplay/*/scenario.lua))

bench-gameplay: $(BUILD)/flowbench bench-home
	$(BUILD)/flowbench run $(GAMEPLAY) --verbose --out $(BUILD)/gameplay

test-heavy: test-scenarios test-quick-run
test-quick-run: $(BUILD)/flowbench bench-home
	$(TEST_ENVIRONMENT) $(BUILD)/flowbench run --quick --rounds 1 --out $(BUILD)/quick-run >$(BUILD)/quick-run.log 2>&1 || \
		{ cat $(BUILD)/quick-run.log; false; }
	for scenario in $(patsubst scripts/%/scenario.lua,%,$(wildcard scripts/*/scenario.lua)); do \
		grep -q "\"$$scenario\"" $(BUILD)/quick-run/results.json || exit; done
	$(SAY) PASS 'a quick run of every scenario'

# The quick run checks that the other scenarios' contenders agree.
test-scenarios: $(BUILD)/flowbench bench-home
	$(TEST_ENVIRONMENT) $(BUILD)/flowbench verify --quick $(GAMEPLAY)
