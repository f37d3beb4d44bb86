/* Lists and text through the C API. */
#include <flow.h>

#include <stdio.h>
#include <string.h>

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) return fprintf(stderr, "line %d: %s\n", __LINE__, #condition), 1;        \
    } while (0)

int main(void) {
    flow_scene *scene = flow_scene_new(NULL);
    REQUIRE(scene && flow_heap_size(scene) == 0);
    flow_value numbers[] = {{.number = 1}, {.number = 2.5}}, list, text;
    REQUIRE(flow_make_list(scene, FLOW_NUMBER_LIST, numbers, 2, &list) == FLOW_OK);
    REQUIRE(flow_make_text(scene, "gold and more", 4, &text) == FLOW_OK);
    REQUIRE(flow_heap_size(scene) > 0 && flow_heap_size(scene) < flow_heap_limit(scene));

    flow_retain_value(scene, list);
    flow_release_value(scene, list);
    REQUIRE(flow_update(scene, 1) == FLOW_OK);
    size_t count, size;
    const flow_value *items = flow_read_list(scene, FLOW_NUMBER_LIST, list, &count);
    REQUIRE(count == 2 && items[1].number == 2.5);
    REQUIRE(strcmp(flow_read_text(scene, text, &size), "gold") == 0 && size == 4);

    flow_release_value(scene, list);
    flow_release_value(scene, text);
    REQUIRE(flow_update(scene, 1) == FLOW_OK && flow_heap_size(scene) == 0);
    flow_scene_free(scene);
    return 0;
}
