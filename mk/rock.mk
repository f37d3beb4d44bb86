# What the rockspec calls: the modules alone, for the VM whose headers are in ROCK_HEADERS.
ifdef ROCK_HEADERS
ROCK_LUA := $(shell sed -n 's/^.define LUA_VERSION_NUM[[:space:]]*//p' $(call quote,$(ROCK_HEADERS)/lua.h))
ifeq ($(ROCK_LUA),504)
ROCK = $(LUA54_MODULE) $(BUILD)/lua5.4/flow_attach$(MODULE)
LUA54_CFLAGS = -I$(call quote,$(ROCK_HEADERS))
else ifeq ($(ROCK_LUA),501)
ROCK = $(LUAJIT_MODULE) $(BUILD)/luajit/flow_attach$(MODULE)
# For "5.1", LuaRocks may name PUC Lua's headers even where LuaJIT is meant. Then pkg-config's stand.
ifneq ($(wildcard $(ROCK_HEADERS)/luajit.h),)
LUAJIT_CFLAGS = -I$(call quote,$(ROCK_HEADERS))
endif
else
$(error Flow needs Lua 5.4 or LuaJIT, and $(ROCK_HEADERS) holds the headers of neither)
endif

.PHONY: rock install-rock
rock:
	$(MAKE) $(JOBS) $(ROCK)

install-rock: $(ROCK)
	install -m 755 $^ $(call quote,$(ROCK_DIR))
endif
