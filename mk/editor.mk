# flowedit, and the modules by which a game attaches to it. Only flowedit needs Node and libmicrohttpd.
EDITOR_CFLAGS = -D_GNU_SOURCE -Ieditor/attach -Ilua_bindings -fPIC
LINT_CFLAGS += -Ieditor/attach
EDITOR_PAGE := $(BUILD)/editor/page
SERVER_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard editor/server/*.c))
CONNECT_OBJECTS := $(CONNECT_FILES:%.c=$(BUILD)/obj/%.o)
ATTACH_LIBRARY := $(BUILD)/libflow_attach.a
ATTACH_MODULES := $(BUILD)/lua5.4/flow_attach$(MODULE) $(BUILD)/luajit/flow_attach$(MODULE)
FOLDER = scripts

.PHONY: editor flowedit flowedit-bare attach install-editor test-editor
all: attach
attach: $(ATTACH_LIBRARY) $(ATTACH_MODULES)
flowedit: $(BUILD)/flowedit
flowedit-bare: $(BUILD)/flowedit-bare

editor:
	tools/dependencies editor
	$(MAKE) $(JOBS) flowedit
	$(BUILD)/flowedit $(call quote,$(FOLDER))

$(BUILD)/obj/editor/%.o: editor/%.c
	$(SAY) CC $<
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(EDITOR_CFLAGS) -c $< -o $@

# ---- Attaching
$(ATTACH_LIBRARY): $(BUILD)/obj/editor/attach/attach.o $(CONNECT_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/lua5.4/flow_attach$(MODULE): VM = LUA54
$(BUILD)/luajit/flow_attach$(MODULE): VM = LUAJIT
$(ATTACH_MODULES): editor/attach/lua_module.c $(CONNECT_OBJECTS) $(BUILD)/generated/flow_attach.exports
	$(SAY) LINK $@
	@mkdir -p $(@D)
	$(CC) $(filter-out -MMD -MP,$(ALL_CFLAGS)) $(EDITOR_CFLAGS) $($(VM)_CFLAGS) $(LDFLAGS) $(filter %.c %.o,$^) \
		$(call module_flags,flow_attach,$($(VM)_LIBS)) $(SOCKET_LIBS) -o $@

# ---- The page, as C
editor/page/node_modules/.package-lock.json: editor/page/package-lock.json
	$(SAY) NPM 'the page'"'"'s packages'
	cd editor/page && npm ci --no-audit --no-fund --loglevel=error

PAGE_SOURCES = $(shell find editor/page -name node_modules -prune -o -type f -print 2>/dev/null)
$(EDITOR_PAGE)/index.html: $(PAGE_SOURCES) editor/page/node_modules/.package-lock.json
	$(SAY) BUNDLE $(@D)
	rm -rf $(@D)
	mkdir -p $(@D)
	cd editor/page && OUT=$(call quote,$(abspath $(@D))) npm run --silent build
	touch $@

# $(call embed_page,FILES) prints the table that editor/server/page.h declares.
embed_page = echo '\#include "page.h"'; echo 'const page_file page_files[] = {'; \
	for file in $1; do \
		printf '{"%s", (const unsigned char[]){\n' "$${file\#\#*/}"; \
		od -An -v -tu1 "$$file" | sed 's/[0-9][0-9]*/&,/g'; echo "0}, $$(wc -c < "$$file")},"; \
	done; echo '{0}};'

$(BUILD)/generated/page.c: $(EDITOR_PAGE)/index.html
	@mkdir -p $(@D)
	{ $(call embed_page,$(EDITOR_PAGE)/*); } > $@

$(BUILD)/generated/page-bare.c:
	@mkdir -p $(@D)
	{ $(call embed_page,); } > $@

# ---- The server. flowedit-bare has no page but what --page gives it, and so needs no Node.
$(SERVER_OBJECTS): EDITOR_CFLAGS += -Iflow

$(BUILD)/flowedit: $(BUILD)/generated/page.c
$(BUILD)/flowedit-bare: $(BUILD)/generated/page-bare.c
$(BUILD)/flowedit $(BUILD)/flowedit-bare: $(SERVER_OBJECTS) $(CONNECT_OBJECTS) $(LIBRARY)
	$(SAY) LINK $@
	$(CC) $(CFLAGS) $(LDFLAGS) -Ieditor/server -Iflow -Iflow/include $(filter %.c %.o,$^) $(LIBRARY) \
		-lmicrohttpd -ljansson $(LIBRARY_LIBS) -o $@

install-editor:
	tools/dependencies editor
	$(MAKE) $(JOBS) flowedit
	$(SAY) INSTALL flowedit
	$(call put,755,$(BUILD)/flowedit,$(BINDIR))

# ---- Tests. Those of the page are in editor_page.mk.
$(BUILD)/tests/test_describe $(BUILD)/tests/test_debugger: private TEST_LIBS += -ljansson

test-heavy: test-editor
test-editor: $(BUILD)/flowedit-bare attach lua
	$(TEST_ENVIRONMENT) BUILD=$(BUILD) CC=$(call quote,$(CC)) CFLAGS=$(call quote,$(CFLAGS)) sh tests/editor/server.sh
