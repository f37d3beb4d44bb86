#include "core/footprint.h"

#include "core/anchors.h"
#include "core/errors.h"
#include "core/options.h"

#include <stdatomic.h>
#include <stdlib.h>

#define FOOTPRINT_KEY "flow.footprint"

enum { SLACK = 8 << 20 }; /* bytes that are never worth a collection */

/* A host may hold a graph for longer than the Lua state, so this lasts until its last byte is
 * freed. */
typedef struct footprint {
    atomic_size_t bytes; /* and one more while Lua holds it */
    size_t settled;      /* the fewest bytes that were seen since the last collection began */
    flow_allocator host;
} footprint;

static void subtract(footprint *self, size_t bytes) {
    if (atomic_fetch_sub(&self->bytes, bytes) == bytes) free(self);
}

static void *resize(void *user, void *block, size_t old_size, size_t new_size) {
    footprint *self = user;
    void *moved = NULL;
    if (self->host.resize)
        moved = self->host.resize(self->host.user, block, old_size, new_size);
    else if (new_size)
        moved = realloc(block, new_size);
    else
        free(block);
    if (new_size && !moved) return NULL;
    atomic_fetch_add(&self->bytes, new_size);
    if (block) subtract(self, old_size);
    return moved;
}

static int release(lua_State *L) {
    footprint **held = lua_touserdata(L, 1);
    if (*held) subtract(*held, 1);
    *held = NULL;
    return 0;
}

static footprint *push_footprint(lua_State *L, flow_allocator host) {
    lua_getfield(L, LUA_REGISTRYINDEX, FOOTPRINT_KEY);
    footprint **held = lua_touserdata(L, -1);
    if (held && *held && (*held)->host.resize == host.resize && (*held)->host.user == host.user)
        return *held;
    lua_pop(L, 1);
    held = flow_binding_push_memory(L, sizeof(footprint *));
    lua_newtable(L);
    lua_pushcfunction(L, release);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    *held = malloc(sizeof **held);
    if (!*held) flow_binding_raise(L, "out of memory");
    **held = (footprint){.bytes = 1, .host = host};
    lua_pushvalue(L, -1);
    lua_setfield(L, LUA_REGISTRYINDEX, FOOTPRINT_KEY);
    return *held;
}

/* Lua's own rule, applied to both heaps together: collect when they have doubled. A step would not
 * do, since a generational collector frees nothing old until Lua's own heap has grown. */
flow_allocator flow_binding_push_allocator(lua_State *L) {
    footprint *self = push_footprint(L, flow_binding_options(L).allocator);
    size_t bytes = atomic_load(&self->bytes);
    if (bytes < self->settled) self->settled = bytes;
    if (lua_gc(L, LUA_GCISRUNNING, 0) > 0 &&
        bytes - self->settled > self->settled + ((size_t)lua_gc(L, LUA_GCCOUNT, 0) << 10) + SLACK) {
        self->settled = bytes;
        lua_gc(L, LUA_GCCOLLECT, 0);
        self->settled = atomic_load(&self->bytes);
    }
    return (flow_allocator){resize, self};
}
