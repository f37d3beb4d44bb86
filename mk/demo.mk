# The examples in LÖVE. `make test-love SCREENSHOTS=docs/images` also renews their pictures.
.PHONY: run-demo run-defence test-love
LOVE_ENVIRONMENT = LUA_CPATH=$(call quote,$(abspath $(BUILD))/luajit/?.so)

run-demo: $(BUILD)/luajit/flow.so $(BUILD)/luajit/flow_attach.so
	$(LOVE_ENVIRONMENT) love scripts/examples/room

run-defence: $(BUILD)/luajit/flow.so
	$(LOVE_ENVIRONMENT) love scripts/examples/defence

test-heavy: test-love
test-love: $(BUILD)/luajit/flow.so
	$(SAY) TEST 'the room and the tower defence in LÖVE'
	for game in room defence; do \
		$(LOVE_ENVIRONMENT) SCREENSHOT=$(if $(SCREENSHOTS),$(call quote,$(SCREENSHOTS))/$$game.png) \
			tests/love/run $$game || exit; done
