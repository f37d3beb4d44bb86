/* An editor of a game's own: it describes a graph, and debugs a scene over a link. */
#include <flow.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(holds)                                                                               \
    ((holds) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #holds), exit(1)))

static const char text[] =
    "{\"flow\": 1, \"properties\": {\"facing\": {\"type\": \"quat\"}}, \"nodes\": {"
    "\"born\": {\"type\": \"on\", \"event\": \"spawned\", \"out\": \"turn\"},"
    "\"turn\": {\"type\": \"set\", \"property\": \"facing\", \"value\": [1, 2, 3, 4]}}}";

static char said[1 << 20];
static size_t used;
static const char *request;

static bool collect(void *user, const void *bytes, size_t size) {
    (void)user;
    CHECK(size < sizeof said - used);
    memcpy(said + used, bytes, size);
    said[used += size] = 0;
    return true;
}

/* Whether that was among what has been written since the last call. */
static bool has_said(const char *part) {
    bool found = strstr(said, part);
    said[used = 0] = 0;
    return found;
}

static bool send_line(void *user, const char *line, size_t size) {
    return collect(user, line, size);
}

/* The link ends when something waits on it. */
static bool receive_line(void *user, double seconds, const char **line) {
    (void)user;
    *line = request;
    request = NULL;
    return *line || seconds == 0;
}

static void describe(void) {
    const flow_draft draft = {text, sizeof text - 1, "door.flow", NULL};
    const flow_cursor cursor = {"turn", "property", NULL};
    const flow_renaming renaming = {.kind = "node", .name = "turn", .to = "swing"};
    CHECK(!flow_describe_catalog(NULL, collect, NULL, NULL) && has_said("\"delay\""));
    CHECK(!flow_describe_graph(&draft, collect, NULL, NULL) && has_said("\"quat\""));
    CHECK(!flow_describe_offers(&draft, NULL, collect, NULL, NULL) && has_said("set facing"));
    CHECK(!flow_describe_completions(&draft, &cursor, collect, NULL, NULL) && has_said("facing"));
    CHECK(!flow_describe_renaming(&draft, &renaming, collect, NULL, NULL) && has_said("swing"));
}

static void debug(void) {
    const flow_debug_def def = {{receive_line, send_line, NULL, NULL}, "game", true};
    flow_scene *scene = flow_scene_new(NULL);
    flow_graph *running = NULL, *edited = NULL;
    CHECK(scene && !flow_debug_attach(scene, &def));
    flow_debug_note_reload(scene, "all is new");
    request = "{\"id\": 1, \"do\": \"look\"}";
    flow_debug_poll(scene);
    CHECK(flow_debug_attached(scene) && has_said("all is new"));
    CHECK(!flow_debug_next_edit(scene, &running, &edited));
    CHECK(!flow_debug_detach(scene) && !flow_debug_attached(scene));
    flow_scene_free(scene);
    request = "{\"id\": 1, \"do\": \"load\"}";
    CHECK(!flow_play(&def.link, NULL) && has_said("\"error\""));
}

int main(void) {
    describe();
    debug();
    return 0;
}
