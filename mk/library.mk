# libflow, static and shared, and flowc.
LIBRARY_SOURCES := $(filter-out flow/cli/%,$(wildcard flow/*/*.c flow/*/*/*.c))
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/obj/%.o)
FLOWC_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard flow/cli/*.c))
LIBRARY := $(BUILD)/libflow.a
LIBRARY_CFLAGS = -Iflow -I$(BUILD)/generated -fPIC -fvisibility=hidden -DFLOW_EXPORT \
	-fno-semantic-interposition

# abi/operations.h refuses these too, but Clang defines no macro for some of them.
INEXACT_FLAGS := $(filter -Ofast -ffast-math -ffp-model=fast -funsafe-math-optimizations -fassociative-math \
	-freciprocal-math -ffinite-math-only -fno-signed-zeros -fno-honor-nans -fno-honor-infinities -fapprox-func, \
	$(CC) $(CFLAGS) $(CPPFLAGS) $(LDFLAGS))
ifneq ($(INEXACT_FLAGS),)
$(error Flow needs IEEE 754 arithmetic: build it without $(INEXACT_FLAGS))
endif

# Rises when a public layout changes, since a program linked against an earlier libflow.so would break.
ABI_VERSION = 0

ifneq ($(findstring mingw,$(shell $(CC) -dumpmachine 2>/dev/null)),)
EXE = .exe
LIBRARY_LIBS = -lm -static -pthread
SHARED_LIBRARY := $(BUILD)/libflow-$(ABI_VERSION).dll
SHARED_FLAGS = -Wl,--out-implib,$(BUILD)/libflow.dll.a
else
LIBRARY_LIBS = -lm -pthread -ldl
SONAME = libflow.so.$(ABI_VERSION)
SHARED_LIBRARY := $(BUILD)/libflow.so.$(VERSION)
SHARED_FLAGS = -Wl,-soname,$(SONAME)
endif
FLOWC := $(BUILD)/flowc$(EXE)

.PHONY: library
all: library
library: $(LIBRARY) $(SHARED_LIBRARY) $(if $(FLOWC_OBJECTS),$(FLOWC))

$(BUILD)/obj/flow/%.o: flow/%.c
	$(SAY) CC $<
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LIBRARY_CFLAGS) -c $< -o $@

$(LIBRARY): $(LIBRARY_OBJECTS)
	$(SAY) AR $@
	rm -f $@
	$(AR) rcs $@ $^

$(SHARED_LIBRARY): $(LIBRARY_OBJECTS)
	$(SAY) LINK $@
	$(CC) -shared $(CFLAGS) $(LDFLAGS) $(SHARED_FLAGS) $^ $(LIBRARY_LIBS) -o $@
ifdef SONAME
	ln -sf $(@F) $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $(BUILD)/libflow.so
endif

$(FLOWC): $(FLOWC_OBJECTS) $(LIBRARY)
	$(SAY) LINK $@
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARY_LIBS) -o $@

# The library that tests link has its assertions and validators on. The interpreter has none and is
# slow to compile, so its objects are the release's.
ASSERTIONS = -DFLOW_ASSERTIONS
ifeq ($(filter $(ASSERTIONS),$(CFLAGS)),)
CHECKED_LIBRARY := $(BUILD)/checked/libflow.a
$(CHECKED_LIBRARY): $(filter $(BUILD)/obj/flow/vm/%,$(LIBRARY_OBJECTS)) \
		$(patsubst %.c,$(BUILD)/checked/%.o,$(filter-out flow/vm/%,$(LIBRARY_SOURCES)))
	$(SAY) AR $@
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/checked/%.o: %.c
	$(SAY) CC '$< (with assertions)'
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LIBRARY_CFLAGS) $(ASSERTIONS) -c $< -o $@
else
CHECKED_LIBRARY := $(LIBRARY)
endif
