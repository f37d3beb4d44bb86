/* Saves, for Lua and for a C host alike. What the binding keeps beside the scene goes where a save
 * has room for a host's data:
 *
 *   | header | the book of tickets | Lua's part, from lua/saves.lua | a C host's own data |
 *
 * If the binding has nothing to keep, the host's data stands alone. */
#include "api/saves.h"

#include "api/timers.h"
#include "core/buffer.h"
#include "core/callbacks.h"

#include <stdlib.h>
#include <string.h>

#define MARK "Flow\0Lua"

typedef struct header {
    char mark[sizeof MARK - 1];
    uint64_t book_size, lua_size;
} header;

typedef struct span {
    const char *bytes; /* NULL for none */
    size_t size;
} span;

typedef struct contents {
    span book, lua, host;
} contents;

static bool has_header(span data) {
    return data.size >= sizeof(header) && memcmp(data.bytes, MARK, sizeof MARK - 1) == 0;
}

static contents split(span data) {
    header head;
    if (!has_header(data)) return (contents){.host = data};
    memcpy(&head, data.bytes, sizeof head);
    size_t left = data.size - sizeof head;
    if (head.book_size > left || head.lua_size > left - head.book_size)
        return (contents){.host = data};
    const char *book = data.bytes + sizeof head, *lua = book + head.book_size;
    left -= head.book_size + head.lua_size;
    return (contents){{book, head.book_size},
                      {head.lua_size ? lua : NULL, head.lua_size},
                      {left ? lua + head.lua_size : NULL, left}};
}

static flow_status refuse_memory(const binding *scene) {
    flow_fail(scene->scene, "out of memory");
    return FLOW_ERROR_MEMORY;
}

static flow_status write_save(binding *scene, span lua, span host, flow_write_fn write,
                              void *user) {
    header head = {.lua_size = lua.size};
    memcpy(head.mark, MARK, sizeof head.mark);
    buffer all = {0};
    flow_binding_write(&all, &head, sizeof head);
    flow_status status = flow_tickets_save(scene->tickets, flow_binding_write, &all);
    head.book_size = all.size - sizeof head;
    span data = host;
    if (head.book_size || lua.size || has_header(host)) {
        flow_binding_write(&all, lua.bytes, lua.size);
        flow_binding_write(&all, host.bytes, host.size);
        if (!all.failed) memcpy(all.bytes, &head, sizeof head);
        data = (span){all.bytes, all.size};
    }
    if (all.failed) status = refuse_memory(scene);
    if (status == FLOW_OK) {
        const flow_save_hooks hooks = flow_swap_save_hooks(scene->scene, (flow_save_hooks){0});
        status = flow_save_with(scene->scene, data.bytes, data.size, write, user);
        flow_swap_save_hooks(scene->scene, hooks);
    }
    free(all.bytes);
    return status;
}

typedef struct report {
    flow_dropped_fn dropped;
    void *user;
} report;

static void tell(report to, const char *what) {
    if (to.dropped) to.dropped(to.user, what);
}

static flow_status read_save(binding *scene, span save, contents *found, report to) {
    const void *data = NULL;
    size_t size = 0;
    scene->foreign_numbers = true;
    const flow_save_hooks hooks = flow_swap_save_hooks(scene->scene, (flow_save_hooks){0});
    flow_status status =
        flow_restore_with(scene->scene, save.bytes, save.size, &data, &size, to.dropped, to.user);
    flow_swap_save_hooks(scene->scene, hooks);
    if (status != FLOW_OK) return status;
    *found = split((span){data, size});
    if (flow_tickets_restore(scene->tickets, found->book.bytes, found->book.size) != FLOW_OK) {
        flow_tickets_restore(scene->tickets, NULL, 0);
        tell(to, "the numbers by which timers are cancelled");
    }
    return FLOW_OK;
}

/* ---- For lua/saves.lua ----------------------------------------------------------------------- */

static span span_at(lua_State *L, int index) {
    span found = {0};
    found.bytes = lua_tolstring(L, index, &found.size);
    return found;
}

static void push_span(lua_State *L, span pushed) {
    if (pushed.bytes)
        lua_pushlstring(L, pushed.bytes, pushed.size);
    else
        lua_pushnil(L);
}

/* Takes the scene, and Lua's part or nil. */
static int scene_save(lua_State *L) {
    lua_settop(L, 2);
    buffer *save = flow_binding_push_buffer(L);
    binding *scene = binding_self(L);
    flow_status status = write_save(scene, span_at(L, 2), (span){0}, flow_binding_write, save);
    if (!save->failed) binding_check(L, scene, status);
    flow_binding_push_bytes(L, save);
    return 1;
}

/* After the dropped list comes Lua's part, if the save has one. */
static int scene_restore(lua_State *L) {
    binding *scene = binding_method(L, "restore", 1);
    if (lua_type(L, 2) != LUA_TSTRING) flow_binding_raise_argument(L, 2, "a save, as a string,");
    buffer *dropped = flow_binding_push_buffer(L);
    const report to = {flow_binding_write_text, dropped};
    contents found = {0};
    binding_open(L, scene);
    flow_status status = read_save(scene, span_at(L, 2), &found, to);
    if (found.host.bytes) tell(to, "the host's own data");
    int results = flow_binding_push_dropped(L, scene, status, dropped);
    if (status == FLOW_OK) push_span(L, found.lua);
    return results + (status == FLOW_OK);
}

/* Takes the world's watched lists. */
static int keep_lua_state(lua_State *L) {
    lua_settop(L, 1);
    lua_rawseti(L, ANCHORS, ANCHOR_WATCHED);
    ((binding *)lua_touserdata(L, lua_upvalueindex(1)))->has_lua_state = true;
    return 0;
}

const luaL_Reg flow_binding_save_privates[] = {
    {"save", scene_save},
    {"restore", scene_restore},
    {"keep_lua_state", keep_lua_state},
    {NULL, NULL},
};

/* ---- For a C host ---------------------------------------------------------------------------- */

/* A busy scene is left for libflow to refuse. */
static bool needs_lua(const binding *scene) {
    return scene->has_lua_state && !flow_scene_busy(scene->scene);
}

static flow_status refuse_outside(const binding *scene) {
    return flow_fail(scene->scene,
                     "this scene has objects, tasks or values in Lua: C must save and "
                     "restore it within flow_lua_run()");
}

typedef struct saving {
    span host;
    flow_write_fn write;
    void *user;
    flow_status status;
} saving;

static void save_with_lua(lua_State *L, binding *scene, void *data) {
    saving *job = data;
    lua_getfield(L, 1, "_part_for_host");
    lua_pushvalue(L, 1);
    lua_call(L, 1, 1);
    binding_open(L, scene);
    job->status = write_save(scene, span_at(L, -1), job->host, job->write, job->user);
}

static flow_status save_for_host(void *owner, const void *data, size_t size, flow_write_fn write,
                                 void *user) {
    binding *scene = owner;
    saving job = {{data, size}, write, user, FLOW_OK};
    if (!needs_lua(scene)) return write_save(scene, (span){0}, job.host, write, user);
    if (!scene->entry) return refuse_outside(scene);
    flow_status status = flow_binding_protect(scene, save_with_lua, &job, 0);
    return status == FLOW_OK ? job.status : status;
}

typedef struct restoring {
    contents found;
    report to;
} restoring;

static void restore_with_lua(lua_State *L, binding *scene, void *data) {
    (void)scene;
    const restoring *job = data;
    lua_getfield(L, 1, "_restored");
    lua_pushvalue(L, 1);
    push_span(L, job->found.lua);
    lua_call(L, 2, 1);
    for (int i = 1; i <= (int)lua_rawlen(L, -1); i++) {
        lua_rawgeti(L, -1, i);
        tell(job->to, lua_tostring(L, -1));
        lua_pop(L, 1);
    }
}

/* The timers of the tasks that are lost with it would otherwise wake later ones. */
static flow_status drop_lua_part(const binding *scene, report to) {
    tell(to, "Lua's values and tasks, since the restore was not within flow_lua_run()");
    size_t count = flow_list(scene->scene, 0, 0, NULL, 0);
    flow_entity *all = malloc((count + 1) * sizeof *all);
    if (!all) return refuse_memory(scene);
    flow_list(scene->scene, 0, 0, all, count);
    flow_event wake = flow_find_event(scene->scene, WAKE_EVENT);
    flow_status status = FLOW_OK;
    for (size_t i = 0; i < count && status == FLOW_OK; i++)
        status = flow_cancel(scene->scene, all[i], wake);
    free(all);
    return status;
}

static flow_status restore_for_host(void *owner, const void *bytes, size_t size, const void **data,
                                    size_t *data_size, flow_dropped_fn dropped, void *user) {
    binding *scene = owner;
    restoring job = {.to = {dropped, user}};
    if (needs_lua(scene) && !scene->entry) return refuse_outside(scene);
    flow_status status = read_save(scene, (span){bytes, size}, &job.found, job.to);
    if (data) *data = job.found.host.bytes;
    if (data_size) *data_size = job.found.host.size;
    if (!data && job.found.host.bytes) tell(job.to, "the host's own data");
    if (status != FLOW_OK || !(scene->has_lua_state || job.found.lua.bytes)) return status;
    return scene->entry ? flow_binding_protect(scene, restore_with_lua, &job, 0)
                        : drop_lua_part(scene, job.to);
}

void flow_binding_share_saves(binding *scene) {
    flow_swap_save_hooks(scene->scene, (flow_save_hooks){save_for_host, restore_for_host, scene});
}
