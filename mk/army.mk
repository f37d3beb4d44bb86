# Queries, effects and transactions: their test under ThreadSanitizer, and their benchmark.
.PHONY: test-threads bench-armies

test-heavy: test-threads

# ThreadSanitizer cannot map its shadow memory under the wide address randomisation of some kernels.
FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)

test-threads:
	$(FIXED_ADDRESSES) $(MAKE) BUILD=$(BUILD)/threads WERROR= TOOLING_CFLAGS=-O0 CFLAGS='-O1 -g1 $(ASSERTIONS) -fsanitize=thread' SAY=@: \
		test-c-effects test-c-armies

# PARTS chooses among scaling, plan, march, threads and capacity.
bench-armies: bench-tools $(BUILD)/luajit/flow.so
	$(TEST_ENVIRONMENT) LUA_CPATH='$(BUILD)/luajit/?.so' $(LUAJIT) bench/armies.lua $(BUILD)/flowbench $(PARTS)
