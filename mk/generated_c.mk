# The headers that generated C carries, as string literals for flow/codegen/c: a graph's, and a scene's.
GENERATED_HEADERS += $(BUILD)/generated/carried_headers.inc $(BUILD)/generated/scene_headers.inc

$(BUILD)/generated/carried_headers.inc: $(CARRIED_HEADERS)
$(BUILD)/generated/scene_headers.inc: $(SCENE_HEADERS)
$(BUILD)/generated/carried_headers.inc $(BUILD)/generated/scene_headers.inc:
	@mkdir -p $(@D)
	sed -e '/^#include "/d' -e 's/[\\"?]/\\&/g' -e 's/.*/"&\\n",/' $(filter %.h,$^) > $@

$(BUILD)/obj/flow/codegen/c/emit.o $(BUILD)/checked/flow/codegen/c/emit.o: $(BUILD)/generated/carried_headers.inc
$(BUILD)/obj/flow/codegen/c/scene_file.o $(BUILD)/checked/flow/codegen/c/scene_file.o: $(BUILD)/generated/scene_headers.inc
