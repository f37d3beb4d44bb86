/* What a host with behaviours of its own needs of a running game: single timers, its own bytes in a
 * save, and reloads of behaviours in C. */
#include "stage.h"

#include <stdlib.h>

static flow_status say_value(flow_scene *scene, const flow_message *message, void *user) {
    (void)scene, (void)user;
    stage_say("%d", message->args[0].integer);
    return FLOW_OK;
}

static void a_ticket_ends_its_own_timer_also_after_a_restore(void **state) {
    (void)state;
    flow_event ring = stage_event("ring", FLOW_INT);
    stage_prefab("p", IN_C(.name = "b", HANDLERS({.event = "ring", .run = say_value})));
    flow_entity entity = stage_spawn("p");
    flow_tickets *book = flow_tickets_new(stage);
    flow_ticket tickets[5];
    for (int i = 0; i < 5; i++)
        OK(flow_ticket_start(book, i < 3 ? 1 : 50, i == 4, entity, ring, &INT(i), &tickets[i]));
    OK(flow_ticket_cancel(book, tickets[0]));
    assert_false(flow_ticket_pending(book, tickets[0]));

    stage_bytes kept = {0}, save = {0};
    OK(flow_tickets_save(book, stage_write, &kept));
    OK(flow_save_with(stage, kept.bytes, kept.size, stage_write, &save));
    OK(flow_restore(stage, save.bytes, save.size, stage_tell_dropped, NULL));
    STORY("[the host's own data]");
    const void *data;
    size_t size;
    OK(flow_restore_with(stage, save.bytes, save.size, &data, &size, stage_tell_dropped, NULL));
    assert_int_equal(size, kept.size);
    REFUSED(flow_tickets_restore(book, data, size - 1), FLOW_ERROR_DAMAGED, "damaged");
    OK(flow_tickets_restore(book, data, size));

    OK(flow_ticket_cancel(book, tickets[2]));
    stage_run(1, 50);
    OK(flow_ticket_cancel(book, tickets[4]));
    stage_run(1, 500);
    STORY("1 3 4");
    flow_tickets_free(book);
    free(kept.bytes), free(save.bytes);
}

static void a_behaviour_in_c_is_reloaded_whole_or_not_at_all(void **state) {
    (void)state;
    const flow_behaviour_def old = {
        .name = "b", VARIABLES(FIELD("n", FLOW_INT, INT(1))), HANDLERS(TELL("go", "old"))};
    const flow_behaviour_def edited = {
        .name = "b", VARIABLES(FIELD("n", FLOW_NUMBER, NUMBER(0))), HANDLERS(TELL("go", "new"))};
    stage_event("go", FLOW_INT);
    stage_prefab("p", (flow_behaviour){.def = &old});
    stage_prefab("namesake", IN_C(.name = "b", HANDLERS(TELL("go", "other"))));
    flow_entity entity = stage_spawn("p"), namesake = stage_spawn("namesake");
    for (size_t n = 1;; n++) {
        stage_heap.fail_at = stage_heap.allocations + n;
        flow_status status = flow_reload_def(stage, &old, &edited, NULL, NULL);
        stage_heap.fail_at = 0;
        if (status == FLOW_OK) break;
        assert_int_equal(status, FLOW_ERROR_MEMORY);
        assert_int_equal(stage_get(entity, "b.n").integer, 1);
    }
    stage_send(entity, "go", 0);
    stage_send(namesake, "go", 0);
    STORY("new1 other2");
    assert_true(stage_get(entity, "b.n").number == 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(a_ticket_ends_its_own_timer_also_after_a_restore),
        STAGE_TEST(a_behaviour_in_c_is_reloaded_whole_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
