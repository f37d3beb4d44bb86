/* Properties as numbers, through accessors. */
#include "stage.h"

#include <math.h>
#include <stdlib.h>

static flow_accessor accessor_of(const char *property) {
    return (flow_accessor){.property = flow_find_property(stage, property)};
}

static void an_accessor_is_right_for_any_entity(void **state) {
    (void)state;
    OK(DEFINE(.name = "a", PROPERTIES(FIELD("x", FLOW_NUMBER, NUMBER(1.5)))));
    OK(DEFINE(.name = "b",
              PROPERTIES(FIELD("n", FLOW_INT, INT(-7)), FIELD("x", FLOW_NUMBER, NUMBER(4)))));
    OK(DEFINE(.name = "c", PROPERTIES(FIELD("other", FLOW_NUMBER, NUMBER(9)))));
    flow_entity a = stage_spawn("a"), b = stage_spawn("b"), c = stage_spawn("c");
    flow_accessor x = accessor_of("x"), n = accessor_of("n");
    for (int round = 0; round < 3; round++) {
        assert_true(flow_get_scalar(&x, a, stage) == 1.5 + round);
        OK(flow_set_scalar(&x, a, stage, 2.5 + round));
        assert_true(isnan(flow_get_scalar(&x, c, stage)));
        assert_true(flow_get_scalar(&x, b, stage) == 4 && flow_get_scalar(&n, b, stage) == -7);
        REFUSED(flow_set_scalar(&x, c, stage, 1), FLOW_ERROR_UNKNOWN, "has no property");
    }
    assert_true(stage_get(a, "x").number == 4.5 && flow_get_scalar(&x, a, stage) == 4.5);
    OK(flow_destroy(stage, a));
    stage_spawn("a");
    assert_true(isnan(flow_get_scalar(&x, a, stage)));
    REFUSED(flow_set_scalar(&x, a, stage, 1), FLOW_ERROR_DEAD, "\"x\"");
}

static void a_number_must_suit_the_type_and_is_heard(void **state) {
    (void)state;
    OK(DEFINE(.name = "p",
              PROPERTIES(FIELD("n", FLOW_INT, INT(0)), FIELD("on", FLOW_BOOL, INT(0)),
                         FIELD("at", FLOW_VEC3, NUMBER(0)), FIELD("who", FLOW_ENTITY, INT(0)))));
    flow_entity e = stage_spawn("p");
    flow_accessor n = accessor_of("n"), on = accessor_of("on"), at = accessor_of("at"),
                  who = accessor_of("who");
    OK(flow_listen_change(stage, n.property, stage_tell, "n", NULL));
    for (int round = 1; round <= 2; round++) {
        OK(flow_set_scalar(&n, e, stage, -round));
        OK(flow_set_scalar(&on, e, stage, 1));
        OK(flow_set_scalar(&who, e, stage, (double)e));
        REFUSED(flow_set_scalar(&n, e, stage, 0.5), FLOW_ERROR_ARGUMENT, "cannot hold");
        REFUSED(flow_set_scalar(&n, e, stage, 0x1p31), FLOW_ERROR_ARGUMENT, "cannot hold");
        REFUSED(flow_set_scalar(&n, e, stage, NAN), FLOW_ERROR_ARGUMENT, "cannot hold");
        REFUSED(flow_set_scalar(&on, e, stage, 2), FLOW_ERROR_ARGUMENT, "cannot hold");
        REFUSED(flow_set_scalar(&who, e, stage, -1), FLOW_ERROR_ARGUMENT, "cannot hold");
        REFUSED(flow_set_scalar(&at, e, stage, 1), FLOW_ERROR_ARGUMENT, "cannot hold");
        assert_true(isnan(flow_get_scalar(&at, e, stage)));
    }
    stage_run(1, 0);
    STORY("n1 n1");
    assert_true(flow_get_scalar(&n, e, stage) == -2 && flow_get_scalar(&on, e, stage) == 1);
    assert_true(flow_get_scalar(&who, e, stage) == (double)e);
}

static void an_accessor_outlasts_a_restore_and_scattered_rows(void **state) {
    (void)state;
    OK(DEFINE(.name = "a", PROPERTIES(FIELD("x", FLOW_NUMBER, NUMBER(0)))));
    flow_entity all[40];
    flow_accessor x = accessor_of("x");
    for (int i = 0; i < 40; i++) OK(flow_set_scalar(&x, all[i] = stage_spawn("a"), stage, i));
    stage_bytes save = stage_save();
    OK(flow_destroy(stage, all[3]));
    stage_run(1, 0);
    for (int i = 0; i < 40; i++)
        assert_true(i == 3 ? isnan(flow_get_scalar(&x, all[i], stage))
                           : flow_get_scalar(&x, all[i], stage) == i);
    OK(flow_set_scalar(&x, all[0], stage, -1));
    OK(flow_restore(stage, save.bytes, save.size, NULL, NULL));
    for (int i = 0; i < 40; i++) assert_true(flow_get_scalar(&x, all[i], stage) == i);
    free(save.bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(an_accessor_is_right_for_any_entity),
        STAGE_TEST(a_number_must_suit_the_type_and_is_heard),
        STAGE_TEST(an_accessor_outlasts_a_restore_and_scattered_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
