/* Lists and text. Each is one word, a handle to a value that never changes, and 0 is the empty one.
 * The word travels wherever another value's does, within the scene that made it.
 *
 * A value that you make or retain is yours until you release it. The scene takes its own hold on
 * what you give it, so you may release a value as soon as you have passed it on, even as the result
 * of a callback. Any other is borrowed: it is good until your callback returns or, outside
 * callbacks, until the next call that RUNS. A handle that is no longer good is refused with
 * FLOW_ERROR_ARGUMENT, and reads as empty. */
#ifndef FLOW_LISTS_H
#define FLOW_LISTS_H

#include "behaviour.h"

enum { FLOW_MAX_LENGTH = 1000000 }; /* items of a list, and bytes of a text */

/* `type` is the list's, such as FLOW_VEC3_LIST. `items` holds the words of `count` items. */
FLOW_API flow_status flow_make_list(flow_scene *scene, flow_type type, const flow_value *items,
                                    size_t count, flow_value *list);
FLOW_API flow_status flow_make_text(flow_scene *scene, const char *bytes, size_t size,
                                    flow_value *text);

/* The words of a list's items, and a text's bytes with a NUL after them. Neither is ever NULL. They
 * are not copied, and stay where they are until the scene next runs a graph or frees the value.
 * `count` and `size` may be NULL. */
FLOW_API const flow_value *flow_read_list(const flow_scene *scene, flow_type type, flow_value list,
                                          size_t *count);
FLOW_API const char *flow_read_text(const flow_scene *scene, flow_value text, size_t *size);

/* Neither does anything to an empty value, or in a callback that runs on several threads. */
FLOW_API void flow_retain_value(flow_scene *scene, flow_value value);
FLOW_API void flow_release_value(flow_scene *scene, flow_value value);

/* The bytes that lists and text take at present, and the most that they may. */
FLOW_API size_t flow_heap_size(const flow_scene *scene);
FLOW_API size_t flow_heap_limit(const flow_scene *scene);

#endif
