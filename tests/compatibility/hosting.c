/* Tickets, a save with the host's own bytes, a reload in C, warnings and the time profile. */
#include <flow.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(holds)                                                                               \
    do {                                                                                           \
        if (!(holds)) exit(printf("line %d: %s\n", __LINE__, #holds) > 0);                         \
    } while (0)
#define OK(call) CHECK((call) == FLOW_OK)

typedef struct bytes {
    char items[1 << 16];
    size_t size;
} bytes;

static bool append(void *user, const void *more, size_t size) {
    bytes *to = user;
    if (size >= sizeof to->items - to->size) return false;
    memcpy(to->items + to->size, more, size);
    to->size += size;
    return true;
}

static flow_status count_ring(flow_scene *scene, const flow_message *message, void *rings) {
    (void)scene, (void)message;
    ++*(int *)rings;
    return FLOW_OK;
}

static void count_updates(void *updates, const flow_part_time *part) {
    if (!strcmp(flow_part_kind_text(part->kind), "update")) *(uint64_t *)updates += part->calls;
}

static void count_runs(void *runs, const char *behaviour, const char *node, uint64_t count) {
    if (!strcmp(behaviour, "wear") && !strcmp(node, "add")) *(uint64_t *)runs += count;
}

static void count_warning(flow_scene *scene, flow_entity self, const char *text, void *warnings) {
    (void)scene;
    *(int *)warnings += !self && !strncmp(text, "warning: ", 9);
}

static const char wear[] =
    "{\"flow\": 1, \"name\": \"wear\", \"properties\": {\"age\": {\"type\": \"int\"}}, \"nodes\": {"
    "\"tick\": {\"type\": \"tick\", \"out\": \"add\"},"
    "\"add\": {\"type\": \"set\", \"property\": \"age\", \"value\": {\"expr\": \"self.age + "
    "1\"}}}}";

static void use_profiles(flow_scene *scene) {
    static bytes trace;
    uint64_t updates = 0, runs = 0;
    OK(flow_set_time_profile(scene, true));
    OK(flow_update(scene, 0.1));
    OK(flow_read_time_profile(scene, count_updates, &updates));
    OK(flow_write_chrome_trace(scene, append, &trace));
    CHECK(updates == 1 && strstr(trace.items, "traceEvents"));
    OK(flow_set_time_profile(scene, false));
    OK(flow_set_profile(scene, true));
    OK(flow_update(scene, 0.1));
    flow_read_operations(scene, count_runs, &runs);
    CHECK(runs > 0);
}

static void use_warnings(flow_scene *scene) {
    int warnings = 0;
    flow_name unknown;
    flow_set_log(scene, count_warning, &warnings);
    OK(flow_intern(scene, "bel", &unknown));
    CHECK(flow_list(scene, unknown, 0, NULL, 0) == 0 && flow_has_warnings(scene));
    flow_log_warnings(scene);
    CHECK(warnings == 1 && !flow_has_warnings(scene));
    flow_set_log(scene, NULL, NULL);
}

int main(void) {
    static bytes book_bytes, save;
    int old_rings = 0, new_rings = 0;
    flow_handler_def handlers[] = {{.event = "ring", .run = count_ring, .user = &old_rings},
                                   {.event = "ring", .run = count_ring, .user = &new_rings}};
    flow_behaviour_def old_bell = {.name = "bell", .handlers = handlers, .handler_count = 1};
    flow_behaviour_def new_bell = {.name = "bell", .handlers = handlers + 1, .handler_count = 1};
    flow_behaviour behaviours[] = {{.def = &old_bell}, {0}};
    flow_field_def floors = {
        .name = "floors", .type = FLOW_NUMBER, .value = {{.number = 3}}, .guessed = true};
    flow_scene *scene = flow_scene_new(NULL);
    flow_prefab prefab;
    flow_event ring;
    flow_entity tower;
    CHECK(scene);
    OK(flow_graph_compile(wear, strlen(wear), NULL, NULL, &behaviours[1].graph, NULL));
    OK(flow_define_event(scene, &(flow_event_def){.name = "ring"}, &ring));
    OK(flow_define_prefab(scene,
                          &(flow_prefab_def){.name = "tower",
                                             .properties = &floors,
                                             .property_count = 1,
                                             .behaviours = behaviours,
                                             .behaviour_count = 2},
                          NULL));
    OK(flow_narrow_property(scene, flow_find_property(scene, "floors")));
    CHECK(flow_describe_property(scene, flow_find_property(scene, "floors"))->type == FLOW_INT);
    CHECK(flow_require_prefab(scene, "towr", &prefab) == FLOW_ERROR_UNKNOWN);
    OK(flow_require_prefab(scene, "tower", &prefab));
    OK(flow_spawn(scene, prefab, NULL, 0, &tower));

    flow_tickets *book = flow_tickets_new(scene);
    flow_ticket first, second;
    const void *data;
    size_t size;
    CHECK(book);
    OK(flow_ticket_start(book, 1, false, tower, ring, NULL, &first));
    OK(flow_ticket_start(book, 1, false, tower, ring, NULL, &second));
    OK(flow_tickets_save(book, append, &book_bytes));
    OK(flow_save_with(scene, book_bytes.items, book_bytes.size, append, &save));
    OK(flow_restore_with(scene, save.items, save.size, &data, &size, NULL, NULL));
    OK(flow_tickets_restore(book, data, size));
    OK(flow_reload_def(scene, &old_bell, &new_bell, NULL, NULL));
    OK(flow_tickets_refresh(book));
    OK(flow_ticket_cancel(book, first));
    CHECK(!flow_ticket_pending(book, first) && flow_ticket_pending(book, second));
    OK(flow_update(scene, 2));
    CHECK(old_rings == 0 && new_rings == 1);
    flow_tickets_free(book);

    OK(flow_set_time_scale(scene, tower, 0.5));
    CHECK(flow_time_scale(scene, tower) == 0.5);

    use_profiles(scene);
    use_warnings(scene);
    flow_graph_free(behaviours[1].graph);
    flow_scene_free(scene);
    return 0;
}
