/* Collects what libflow writes, without calling Lua. It is a userdata, so an error frees it. */
#ifndef FLOW_LUA_CORE_BUFFER_H
#define FLOW_LUA_CORE_BUFFER_H

#include "core/anchors.h"
#include "core/errors.h"

typedef struct buffer {
    char *bytes;
    size_t size, capacity;
    bool failed; /* out of memory: something is missing */
} buffer;

buffer *flow_binding_push_buffer(lua_State *L);
/* A flow_write_fn. */
bool flow_binding_write(void *user, const void *bytes, size_t size);
/* A flow_dropped_fn: writes the text and its terminator. */
void flow_binding_write_text(void *user, const char *text);

/* Both empty the buffer, and raise if it failed. The second pushes a list of its texts. */
void flow_binding_push_bytes(lua_State *L, buffer *written);
void flow_binding_push_texts(lua_State *L, buffer *written);

/* The results of a restore or a reload: the list of what was dropped, or nil and a message. Bad
 * data is a result; only a call at the wrong time raises. */
int flow_binding_push_dropped(lua_State *L, const binding *scene, flow_status status,
                              buffer *dropped);

#endif
