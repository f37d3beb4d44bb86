# make install, uninstall and dist. docs/installing.md shows what goes where.
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
INCLUDEDIR ?= $(PREFIX)/include
LIBDIR ?= $(PREFIX)/lib
DOCDIR ?= $(PREFIX)/share/doc/flow
LUA54_MODULE_DIR ?= $(LIBDIR)/lua/5.4
LUAJIT_MODULE_DIR ?= $(LIBDIR)/lua/5.1
LUA_DEFINITIONS_DIR ?= $(PREFIX)/share/flow/definitions
# flowbench looks for its workers and scenarios here, starting from its own path.
BENCH_HOME_DIR = $(BINDIR)/../lib/flowbench

staged = $(call quote,$(DESTDIR)$1)
# $(call put,MODE,FILES,FOLDER)
put = install -d $(call staged,$3) && install -m $1 $2 $(call staged,$3)
# $(call take,FILES,FOLDER)
take = rm -f $(foreach file,$(notdir $1),$(call staged,$2/$(file)))

PUBLIC_HEADERS := $(wildcard flow/include/flow/*.h)
MANUAL := $(wildcard docs/*.*)

.PHONY: install install-library uninstall dist

install: install-library all
	$(SAY) INSTALL 'flowbench, the Lua modules and the manual'
	$(call put,755,$(BUILD)/flowbench,$(BINDIR))
	$(call put,755,$(BUILD)/lua5.4/flow.so $(BUILD)/lua5.4/flow_attach.so,$(LUA54_MODULE_DIR))
	$(call put,755,$(BUILD)/luajit/flow.so $(BUILD)/luajit/flow_attach.so,$(LUAJIT_MODULE_DIR))
	$(call put,644,$(wildcard lua_bindings/definitions/*.lua),$(LUA_DEFINITIONS_DIR))
	$(call put,644,lua_bindings/include/flow_lua.h editor/attach/flow_attach.h,$(INCLUDEDIR))
	$(call put,644,$(ATTACH_LIBRARY),$(LIBDIR))
	install -m 644 $(BUILD)/lua5.4/libflow_lua.a $(call staged,$(LIBDIR)/libflow_lua5.4.a)
	install -m 644 $(BUILD)/luajit/libflow_lua.a $(call staged,$(LIBDIR)/libflow_luajit.a)
	$(call put,644,README.md CHANGELOG.md LICENSE,$(DOCDIR))
	$(call put,644,$(MANUAL),$(DOCDIR)/docs)
	rm -rf $(call staged,$(BENCH_HOME_DIR))
	install -d $(call staged,$(BENCH_HOME_DIR))
	cp -RL --preserve=timestamps $(BUILD)/bench/. $(call staged,$(BENCH_HOME_DIR))
	chmod -R u=rwX,go=rX $(call staged,$(BENCH_HOME_DIR))

install-library: library
	$(SAY) INSTALL $(call quote,libflow and flowc into $(DESTDIR)$(PREFIX))
	$(call put,755,$(FLOWC),$(BINDIR))
	$(call put,644,flow/include/flow.h,$(INCLUDEDIR))
	$(call put,644,$(PUBLIC_HEADERS),$(INCLUDEDIR)/flow)
	$(call put,644,$(LIBRARY),$(LIBDIR))
ifdef SONAME
	$(call put,755,$(SHARED_LIBRARY),$(LIBDIR))
	ln -sf $(notdir $(SHARED_LIBRARY)) $(call staged,$(LIBDIR)/$(SONAME))
	ln -sf $(SONAME) $(call staged,$(LIBDIR)/$(LINK_NAME))
	if [ -z $(call quote,$(DESTDIR)) ] && [ -w /etc/ld.so.cache ] && \
		grep -qsxF $(call quote,$(LIBDIR)) /etc/ld.so.conf /etc/ld.so.conf.d/*; then ldconfig; fi
else
	$(call put,755,$(SHARED_LIBRARY),$(BINDIR))
	$(call put,644,$(BUILD)/libflow.dll.a,$(LIBDIR))
endif
	install -d $(call staged,$(LIBDIR)/pkgconfig)
	{ printf '%s\n' prefix=$(call quote,$(PREFIX)) includedir=$(call quote,$(INCLUDEDIR)) \
		libdir=$(call quote,$(LIBDIR)) | sed "s/[ '\"]/\\\\&/g"; printf '%s\n' '' 'Name: Flow' \
		'Description: A data-oriented visual scripting runtime' 'Version: $(VERSION)' \
		'Cflags: -I$${includedir}' 'Libs: -L$${libdir} -lflow' 'Libs.private: $(LIBRARY_LIBS)'; \
	} > $(call staged,$(LIBDIR)/pkgconfig/flow.pc)
	chmod 644 $(call staged,$(LIBDIR)/pkgconfig/flow.pc)

uninstall:
	$(SAY) REMOVE $(call quote,Flow from $(DESTDIR)$(PREFIX))
	rm -rf $(call staged,$(BENCH_HOME_DIR))
	$(call take,$(FLOWC) flowbench flowedit $(SHARED_LIBRARY),$(BINDIR))
	$(call take,libflow_attach.a libflow_lua5.4.a libflow_luajit.a,$(LIBDIR))
	$(call take,flow.h flow_lua.h flow_attach.h,$(INCLUDEDIR))
	$(call take,$(PUBLIC_HEADERS),$(INCLUDEDIR)/flow)
	$(call take,$(LIBRARY) $(SHARED_LIBRARY) $(SONAME) $(LINK_NAME) libflow.dll.a,$(LIBDIR))
	$(call take,flow.pc,$(LIBDIR)/pkgconfig)
	$(call take,flow.so flow_attach.so,$(LUA54_MODULE_DIR))
	$(call take,flow.so flow_attach.so,$(LUAJIT_MODULE_DIR))
	$(call take,$(wildcard lua_bindings/definitions/*.lua),$(LUA_DEFINITIONS_DIR))
	$(call take,README.md CHANGELOG.md LICENSE,$(DOCDIR))
	$(call take,$(MANUAL),$(DOCDIR)/docs)
	rmdir $(call staged,$(INCLUDEDIR)/flow) $(call staged,$(DOCDIR)/docs) $(call staged,$(DOCDIR)) \
		$(call staged,$(LUA_DEFINITIONS_DIR)) $(call staged,$(PREFIX)/share/flow) 2>/dev/null || true

# The files that git tracks, as they are in the work tree. The same files give the same bytes.
ARCHIVE = $(BUILD)/flow-$(VERSION).tar.gz
dist:
	$(SAY) DIST $(ARCHIVE)
	@mkdir -p $(BUILD)
	git ls-files --error-unmatch Makefile >/dev/null
	git ls-files -z | tar --create --gzip --file=$(ARCHIVE).part --owner=0 --group=0 --numeric-owner \
		--mode=u+rw,go=rX --mtime=@$$(git log -1 --format=%ct) --transform='s,^,flow-$(VERSION)/,S' \
		--null --files-from=-
	mv $(ARCHIVE).part $(ARCHIVE)
