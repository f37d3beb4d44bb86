#include "stage.h"

#include <stdio.h>
#include <stdlib.h>

flow_scene *stage;
stage_memory stage_heap;

static char story[4096];
flow_executor stage_executor;
static flow_graph *graphs[16];
static size_t graph_count;

static void *resize(void *user, void *block, size_t old_size, size_t new_size) {
    stage_memory *heap = user;
    if (!new_size) {
        heap->bytes -= old_size;
        free(block);
        return NULL;
    }
    heap->allocations++;
    if (heap->allocations == heap->fail_at ||
        (heap->keeps_failing && heap->fail_at && heap->allocations > heap->fail_at))
        return NULL;
    block = realloc(block, new_size);
    if (block) heap->bytes += new_size - old_size;
    return block;
}

flow_allocator stage_allocator = {resize, &stage_heap};

static void tell_log(flow_scene *scene, flow_entity self, const char *text, void *user) {
    (void)scene, (void)self, (void)user;
    stage_say("%s", text);
}

void stage_renew(flow_scene_def def) {
    flow_scene_free(stage);
    def.allocator = stage_allocator;
    stage = flow_scene_new(&def);
    assert_non_null(stage);
    flow_set_log(stage, tell_log, NULL);
}

int stage_open(void **state) {
    (void)state;
    stage_heap = (stage_memory){0};
    *story = 0;
    stage_renew((flow_scene_def){0});
    return 0;
}

int stage_close(void **state) {
    (void)state;
    flow_scene_free(stage);
    stage = NULL;
    while (graph_count) flow_graph_free(graphs[--graph_count]);
    if (stage_heap.bytes) print_error("%zu bytes leaked\n", stage_heap.bytes);
    if (*story) print_error("this happened too: %s\n", story);
    return stage_heap.bytes || *story;
}

void stage_expect(flow_status got, flow_status status, const char *words, const char *file,
                  int line) {
    const char *message = got == FLOW_OK ? "" : flow_scene_error(stage)->message;
    if (got == status && strstr(message, words)) return;
    print_error("expected %s (%s), got %s (%s)\n", flow_status_text(status), words,
                flow_status_text(got), message);
    _fail(file, line);
}

void stage_say(const char *format, ...) {
    size_t size = strlen(story);
    if (size && size + 1 < sizeof story) story[size++] = ' ';
    va_list args;
    va_start(args, format);
    vsnprintf(story + size, sizeof story - size, format, args);
    va_end(args);
}

void stage_check_story(const char *expected, const char *file, int line) {
    _assert_string_equal(story, expected, file, line);
    *story = 0;
}

flow_status stage_tell(flow_scene *scene, const flow_message *message, void *user) {
    stage_say("%s%d", (const char *)user, (int)flow_spawn_number(scene, message->self));
    return FLOW_OK;
}

void stage_tell_dropped(void *user, const char *what) {
    (void)user;
    stage_say("[%s]", what);
}

flow_graph *stage_graph(const char *name, const char *members) {
    char text[4096];
    int size = snprintf(text, sizeof text, "{'flow': 1, 'name': '%s', %s}", name, members);
    assert_in_range(size, 0, sizeof text - 1);
    assert_in_range(graph_count, 0, sizeof graphs / sizeof(flow_graph *) - 1);
    for (char *at = text; *at; at++) {
        if (*at == '\'') *at = '"';
        if (*at == '`') *at = '\'';
    }
    flow_error error;
    if (flow_graph_compile(text, (size_t)size, NULL,
                           &(flow_graph_options){.executor = stage_executor}, &graphs[graph_count],
                           &error) != FLOW_OK)
        fail_msg("%s", error.message);
    return graphs[graph_count++];
}

flow_prefab stage_prefab(const char *name, flow_behaviour behaviour) {
    OK(DEFINE(.name = name, .behaviours = &behaviour, .behaviour_count = 1));
    return flow_find_prefab(stage, name);
}

flow_event stage_event(const char *name, flow_type type) {
    flow_event event = 0;
    flow_event_def def = {name, {&(flow_pin){"value", type}, type != 0}};
    OK(flow_define_event(stage, &def, &event));
    return event;
}

flow_entity stage_spawn(const char *prefab) {
    flow_entity entity = 0;
    OK(flow_spawn(stage, flow_find_prefab(stage, prefab), NULL, 0, &entity));
    return entity;
}

flow_name stage_name(const char *text) {
    flow_name name = 0;
    OK(flow_intern(stage, text, &name));
    return name;
}

flow_value stage_get(flow_entity entity, const char *property) {
    flow_value value[3] = {0};
    OK(flow_get(stage, entity, flow_find_property(stage, property), value));
    return value[0];
}

void stage_set(flow_entity entity, const char *property, flow_value value) {
    OK(flow_set(stage, entity, flow_find_property(stage, property),
                LIST(flow_value, value, value, value)));
}

void stage_send(flow_entity entity, const char *event, int32_t value) {
    OK(flow_send(stage, entity, flow_find_event(stage, event), &INT(value)));
}

void stage_run(int updates, double dt) {
    for (int i = 0; i < updates; i++) OK(flow_update(stage, dt));
}

bool stage_write(void *user, const void *bytes, size_t size) {
    stage_bytes *out = user;
    char *grown = realloc(out->bytes, out->size + size);
    if (!grown) return false;
    memcpy(grown + out->size, bytes, size);
    *out = (stage_bytes){grown, out->size + size};
    return true;
}

stage_bytes stage_save(void) {
    stage_bytes save = {0};
    OK(flow_save(stage, stage_write, &save));
    return save;
}
