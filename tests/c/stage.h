/* What the scene's tests share: a scene whose memory is counted and can run out, a story of what
 * happened in it, and short ways to say things. Each helper fails the test if its call fails. */
#ifndef TESTS_STAGE_H
#define TESTS_STAGE_H

#include "flow.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

typedef struct stage_memory {
    size_t bytes, allocations;
    size_t fail_at; /* the number of the allocation that fails, or 0 */
    bool keeps_failing;
} stage_memory;

typedef struct stage_bytes {
    char *bytes;
    size_t size;
} stage_bytes;

extern flow_scene *stage;
extern stage_memory stage_heap;
extern flow_allocator stage_allocator;
extern flow_executor stage_executor; /* of the graphs that stage_graph() makes */

/* A test between these has a new `stage`, and fails if that leaks. */
int stage_open(void **state);
int stage_close(void **state);
#define STAGE_TEST(test) cmocka_unit_test_setup_teardown(test, stage_open, stage_close)
void stage_renew(flow_scene_def def);

#define OK(call) stage_expect(call, FLOW_OK, "", __FILE__, __LINE__)
#define REFUSED(call, status, words) stage_expect(call, status, words, __FILE__, __LINE__)
void stage_expect(flow_status got, flow_status status, const char *words, const char *file,
                  int line);

/* The story is words with spaces between. STORY() checks it and starts a new one. */
void stage_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define STORY(expected) stage_check_story(expected, __FILE__, __LINE__)
void stage_check_story(const char *expected, const char *file, int line);
/* Says `user`, which is text, and the spawn number of the message's `self`. */
flow_status stage_tell(flow_scene *scene, const flow_message *message, void *user);
void stage_tell_dropped(void *user, const char *what);

/* In `members`, ' stands for a double quote and ` for a single one. `log` nodes join the story.
 * The graph lasts until the test's end. */
flow_graph *stage_graph(const char *name, const char *members);
flow_prefab stage_prefab(const char *name, flow_behaviour behaviour);
flow_event stage_event(const char *name, flow_type type); /* with one value, unless `type` is 0 */
flow_entity stage_spawn(const char *prefab);
flow_name stage_name(const char *text);
flow_value stage_get(flow_entity entity, const char *property);
void stage_set(flow_entity entity, const char *property, flow_value value);
void stage_send(flow_entity entity, const char *event, int32_t value);
void stage_run(int updates, double dt);
/* A flow_write_fn into stage_bytes, whose `bytes` the caller frees. */
bool stage_write(void *user, const void *bytes, size_t size);
stage_bytes stage_save(void);

#define LIST(type, ...)                                                                            \
    (const type[]) { __VA_ARGS__ }
#define COUNT(type, ...) (sizeof(LIST(type, __VA_ARGS__)) / sizeof(type))
#define PROPERTIES(...)                                                                            \
    .properties = LIST(flow_field_def, __VA_ARGS__),                                               \
    .property_count = COUNT(flow_field_def, __VA_ARGS__)
#define VARIABLES(...)                                                                             \
    .variables = LIST(flow_field_def, __VA_ARGS__),                                                \
    .variable_count = COUNT(flow_field_def, __VA_ARGS__)
#define HANDLERS(...)                                                                              \
    .handlers = LIST(flow_handler_def, __VA_ARGS__),                                               \
    .handler_count = COUNT(flow_handler_def, __VA_ARGS__)
#define BEHAVIOURS(...)                                                                            \
    .behaviours = LIST(flow_behaviour, __VA_ARGS__),                                               \
    .behaviour_count = COUNT(flow_behaviour, __VA_ARGS__)
#define IN_C(...) ((flow_behaviour){.def = &(flow_behaviour_def){__VA_ARGS__}})
#define GRAPH(name, members) ((flow_behaviour){.graph = stage_graph(name, members)})
#define DEFINE(...) flow_define_prefab(stage, &(flow_prefab_def){__VA_ARGS__}, NULL)
#define TELL(event_name, text)                                                                     \
    { .event = (event_name), .run = stage_tell, .user = (text) }
#define INT(x) ((flow_value){.bits = (uint32_t)(x)})
#define NUMBER(x) ((flow_value){.number = (x)})
#define FIELD(field, field_type, initial)                                                          \
    {                                                                                              \
        .name = (field), .type = (field_type), .value = { initial }                                \
    }

#endif
