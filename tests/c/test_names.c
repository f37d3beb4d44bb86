/* How long a scene keeps the text of a name. */
#include "stage.h"

#include <stdio.h>
#include <stdlib.h>

static flow_name transient(const char *text) {
    flow_name name = 0;
    OK(flow_intern_transient(stage, text, &name));
    return name;
}

static void collect_twice(size_t held) {
    size_t left = 0;
    for (int i = 0; i < 2; i++) OK(flow_collect_names(stage, &left));
    assert_int_equal(left, held);
}

static void an_interned_name_lasts_but_is_saved_only_while_it_is_held(void **state) {
    (void)state;
    stage_bytes empty = stage_save();
    flow_name name = transient("kept");
    const char *text = flow_name_text(stage, stage_name("kept"));
    collect_twice(0);
    assert_ptr_equal(flow_name_text(stage, name), text);
    assert_string_equal(text, "kept");
    stage_bytes save = stage_save();
    assert_int_equal(save.size, empty.size);
    free(empty.bytes), free(save.bytes);
}

static void a_transient_name_lasts_while_it_is_held(void **state) {
    (void)state;
    OK(DEFINE(.name = "p", PROPERTIES({.name = "title", .type = FLOW_NAME})));
    flow_entity entity = stage_spawn("p");
    flow_name held = transient("held"), loose = transient("loose");
    stage_set(entity, "title", (flow_value){.name = held});
    OK(flow_collect_names(stage, NULL));
    assert_string_equal(flow_name_text(stage, loose), "loose");
    collect_twice(1);
    assert_string_equal(flow_name_text(stage, loose), "");
    assert_string_equal(flow_name_text(stage, held), "held");
    OK(flow_destroy(stage, entity));
    collect_twice(0);
    assert_string_equal(flow_name_text(stage, held), "");
}

static void names_that_come_and_go_take_no_more_memory(void **state) {
    (void)state;
    OK(DEFINE(.name = "p"));
    size_t bytes = 0;
    for (int i = 0; i < 20000; i++) {
        char text[32];
        snprintf(text, sizeof text, "npc %05d", i);
        flow_entity entity = stage_spawn("p");
        OK(flow_set_name(stage, entity, transient(text)));
        OK(flow_destroy(stage, entity));
        stage_run(1, 0);
        if (i % 100 == 99) OK(flow_collect_names(stage, NULL));
        if (i == 999) bytes = stage_heap.bytes;
    }
    assert_int_equal(stage_heap.bytes, bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(an_interned_name_lasts_but_is_saved_only_while_it_is_held),
        STAGE_TEST(a_transient_name_lasts_while_it_is_held),
        STAGE_TEST(names_that_come_and_go_take_no_more_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
