# The checks of flowedit's page, which need Node and Chromium. editor.mk builds it.
PAGE_PACKAGES := editor/page/node_modules/.package-lock.json
PAGE_PROGRAMS := $(BUILD)/editor/tests
RUN_PAGE_PROGRAM = $(TEST_ENVIRONMENT) BUILD=$(BUILD) node --enable-source-maps $(PAGE_PROGRAMS)

.PHONY: lint-editor format-editor test-editor-page test-editor-text test-editor-browser bench-editor run-bench-editor
test-heavy: lint-editor test-editor-page
test-editor-page: test-editor-text test-editor-browser

lint-editor format-editor: %-editor: $(PAGE_PACKAGES)
	$(SAY) NPM 'run $*'
	cd editor/page && npm run --silent $*

# Node 18 does not read TypeScript. The link lets the bundles find their packages.
$(PAGE_PROGRAMS)/node_modules: $(PAGE_PACKAGES) FORCE
	rm -rf $(@D)
	cd editor/page && node_modules/.bin/esbuild tests/*.test.ts tests/benchmark.ts --bundle --sourcemap --log-level=warning \
		--platform=node --format=esm --packages=external --out-extension:.js=.mjs --outdir=$(call quote,$(abspath $(@D)))
	ln -s $(call quote,$(CURDIR)/editor/page/node_modules) $@

test-editor-text: $(PAGE_PROGRAMS)/node_modules
	$(RUN_PAGE_PROGRAM)/text.test.mjs

test-editor-browser: $(PAGE_PROGRAMS)/node_modules $(BUILD)/flowedit $(BUILD)/flowc attach lua
	$(RUN_PAGE_PROGRAM)/browser.test.mjs

bench-editor:
	tools/dependencies editor browser
	$(MAKE) $(JOBS) run-$@

run-bench-editor: $(PAGE_PROGRAMS)/node_modules $(BUILD)/flowedit
	$(RUN_PAGE_PROGRAM)/benchmark.mjs
