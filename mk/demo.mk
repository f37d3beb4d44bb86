# The example in LÖVE. `make test-love SCREENSHOT=docs/images/room.png` also renews its picture.
.PHONY: run-demo test-love
ROOM_ENVIRONMENT = LUA_CPATH=$(call quote,$(abspath $(BUILD))/luajit/?.so)

run-demo: $(BUILD)/luajit/flow.so $(BUILD)/luajit/flow_attach.so
	$(ROOM_ENVIRONMENT) love scripts/examples/room

test-heavy: test-love
test-love: $(BUILD)/luajit/flow.so
	$(SAY) TEST 'the room in LÖVE'
	$(ROOM_ENVIRONMENT) SCREENSHOT=$(call quote,$(SCREENSHOT)) tests/love/run
