# libflow, static and shared, and flowc.
LIBRARY_SOURCES := $(filter-out $(wildcard $(FLOWC_FILES)),$(wildcard $(LIBRARY_FILES)))
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/obj/%.o)
FLOWC_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(FLOWC_FILES)))
LIBRARY := $(BUILD)/libflow.a
LIBRARY_CFLAGS = -Iflow -I$(BUILD)/generated -fPIC -fvisibility=hidden -DFLOW_EXPORT $(LIBRARY_SYSTEM_CFLAGS)

# abi/operations.h refuses these too, but Clang defines no macro for some of them.
INEXACT_FLAGS := $(filter -Ofast -ffast-math -ffp-model=fast -funsafe-math-optimizations -fassociative-math \
	-freciprocal-math -ffinite-math-only -fno-signed-zeros -fno-honor-nans -fno-honor-infinities -fapprox-func, \
	$(CC) $(CFLAGS) $(CPPFLAGS) $(LDFLAGS))
ifneq ($(INEXACT_FLAGS),)
$(error Flow needs IEEE 754 arithmetic: build it without $(INEXACT_FLAGS))
endif

FLOWC := $(BUILD)/flowc$(EXE)

.PHONY: library
all: library
library: $(LIBRARY) $(SHARED_LIBRARY) $(if $(FLOWC_OBJECTS),$(FLOWC))

$(BUILD)/obj/flow/%.o: flow/%.c
	$(SAY) CC $<
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LIBRARY_CFLAGS) -c $< -o $@

# What does not run in a frame. Builds that only test the runtime give it TOOLING_CFLAGS=-O0, and are made much sooner.
TOOLING = $(foreach folder,compiler describe debug cli driver codegen lir scene/link scene/linker scene/lower \
	scene/live scene/timing scene/diagnostics,$(BUILD)/obj/flow/$(folder)/%)
$(filter $(TOOLING),$(LIBRARY_OBJECTS) $(FLOWC_OBJECTS)): private LIBRARY_CFLAGS += $(TOOLING_CFLAGS)

$(LIBRARY): $(LIBRARY_OBJECTS)
	$(SAY) AR $@
	rm -f $@
	$(AR) rcs $@ $^

$(SHARED_LIBRARY): $(LIBRARY_OBJECTS)
	$(SAY) LINK $@
	$(CC) $(CFLAGS) $(LDFLAGS) $(SHARED_FLAGS) $^ $(LIBRARY_LIBS) -o $@
ifdef SONAME
	ln -sf $(@F) $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $(BUILD)/$(LINK_NAME)
endif

$(FLOWC): $(FLOWC_OBJECTS) $(LIBRARY)
	$(SAY) LINK $@
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARY_LIBS) -o $@

# The library that tests link has its assertions and validators on. The interpreter has none and is
# slow to compile, so its objects are the release's. The rest is optimised less, to compile in half the time.
ASSERTIONS = -DFLOW_ASSERTIONS
ifeq ($(filter $(ASSERTIONS),$(CFLAGS))$(UNCHECKED),)
CHECKED_LIBRARY := $(BUILD)/checked/libflow.a
$(CHECKED_LIBRARY): $(filter $(BUILD)/obj/flow/vm/%,$(LIBRARY_OBJECTS)) \
		$(patsubst %.c,$(BUILD)/checked/%.o,$(filter-out flow/vm/%,$(LIBRARY_SOURCES)))
	$(SAY) AR $@
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/checked/%.o: %.c
	$(SAY) CC '$< (with assertions)'
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LIBRARY_CFLAGS) $(ASSERTIONS) $(if $(filter -O2 -O3,$(CFLAGS)),-O1 -g1) -c $< -o $@
else
CHECKED_LIBRARY := $(LIBRARY)
endif
