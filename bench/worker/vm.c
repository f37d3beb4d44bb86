#include "worker/vm.h"

#include "system/text.h"
#include "worker/repeatable.h"

#include <lualib.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#if LUA_VERSION_NUM == 501
#include <luajit.h>
#endif

static vm_counts counts;
static size_t live_bytes;

static inline void *resize_block(void *block, size_t new_size) {
    if (new_size) return realloc(block, new_size);
    free(block);
    return NULL;
}

static void *resize_for_flow(void *user, void *block, size_t old_size, size_t new_size) {
    (void)user;
    if (!block) old_size = 0;
    counts.allocations += new_size > old_size;
    live_bytes += new_size - old_size;
    return resize_block(block, new_size);
}

const flow_allocator VM_ALLOCATOR = {.resize = resize_for_flow};

#if LUA_VERSION_NUM == 501
static lua_Alloc own_allocator; /* LuaJIT's, which is faster than malloc */
#endif

static void *resize_for_lua(void *user, void *block, size_t old_size, size_t new_size) {
    size_t had = block ? old_size : 0;
    if (new_size > had) {
        counts.allocations++;
        counts.lua_bytes += new_size - had;
    }
#if LUA_VERSION_NUM == 501
    return own_allocator(user, block, old_size, new_size);
#else
    (void)user;
    return resize_block(block, new_size);
#endif
}

lua_State *vm_new(void) {
    lua_State *L = allocated(repeatable_new_state());
    void *user = NULL;
#if LUA_VERSION_NUM == 501
    own_allocator = lua_getallocf(L, &user);
#endif
    lua_setallocf(L, resize_for_lua, user);
    return L;
}

/* Leaves garbage whose finaliser calls this again, once for each cycle of the collector. */
static int count_collection(lua_State *L) {
    vm_counts before = counts;
    lua_newuserdata(L, 1);
    lua_getmetatable(L, 1);
    lua_setmetatable(L, -2);
    counts = before;
    counts.collections++;
    return 0;
}

static void watch_collector(lua_State *L) {
    lua_newuserdata(L, 1);
    lua_newtable(L);
    lua_pushcfunction(L, count_collection);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    lua_pop(L, 1);
}

void vm_push_helper(const worker *self, const char *file, const char *function) {
    lua_State *L = self->L;
    if (luaL_loadfile(L, lua_pushfstring(L, "%s/lua/%s.lua", self->home, file))) lua_error(L);
    lua_call(L, 0, 1);
    lua_getfield(L, -1, function);
    lua_replace(L, -3);
    lua_pop(L, 1);
}

void vm_start(worker *self) {
    lua_State *L = self->L;
    luaL_openlibs(L);
    repeatable_adapt_vm(L);
    lua_getglobal(L, "package");
    lua_getfield(L, -1, "preload");
    lua_pushcfunction(L, luaopen_flow);
    lua_setfield(L, -2, "flow");
    flow_lua_configure(L, &(flow_lua_options){.allocator = VM_ALLOCATOR, .leaf_functions = true});
    watch_collector(L);
    lua_settop(L, 0);
    lua_settop(L, SLOT_COUNT);
    if (self->who.vm == VM_LUA54) return;
    vm_push_helper(self, "jit_watch", "start");
    lua_pushboolean(L, self->who.vm == VM_LUAJIT);
    lua_call(L, 1, 1);
    lua_replace(L, SLOT_JIT);
}

vm_counts vm_count(void) { return counts; }

size_t vm_live_bytes(lua_State *L) {
    /* The first cycle runs finalisers, and the second frees what they had. */
    for (int i = 0; i < 2; i++) lua_gc(L, LUA_GCCOLLECT, 0);
    return live_bytes + (size_t)lua_gc(L, LUA_GCCOUNT, 0) * 1024 +
           (size_t)lua_gc(L, LUA_GCCOUNTB, 0);
}

#if LUA_VERSION_NUM == 501

json_t *vm_version(worker *self) {
    lua_getglobal(self->L, "jit");
    return json_pack("{ss}", "luajit", vm_text_at(self->L, lua_gettop(self->L), "version"));
}

void vm_set_collector(lua_State *L, const char *mode) { (void)L, (void)mode; }

const char *vm_collector(lua_State *L) {
    return lua_gc(L, LUA_GCISRUNNING, 0) ? "incremental" : "stopped";
}

#else

json_t *vm_version(worker *self) {
    (void)self;
    return json_pack("{ss}", "lua54", LUA_RELEASE);
}

void vm_set_collector(lua_State *L, const char *mode) {
    lua_gc(L, strcmp(mode, "generational") == 0 ? LUA_GCGEN : LUA_GCINC, 0, 0, 0);
}

/* Lua tells its mode only when asked to change it. */
const char *vm_collector(lua_State *L) {
    if (!lua_gc(L, LUA_GCISRUNNING, 0)) return "stopped";
    return lua_gc(L, LUA_GCINC, 0, 0, 0) == LUA_GCGEN ? "generational" : "incremental";
}

#endif

void vm_fail(lua_State *L, const char *format, ...) {
    char message[4096];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    lua_pushstring(L, message);
    lua_error(L);
    abort();
}

void vm_check(const worker *self, flow_status status) {
    if (status != FLOW_OK) vm_fail(self->L, "%s", flow_scene_error(self->scene)->message);
}

bool vm_has(lua_State *L, int table, const char *key) {
    lua_getfield(L, table, key);
    bool has = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return has;
}

double vm_number_at(lua_State *L, int table, const char *key) {
    lua_getfield(L, table, key);
    double number = lua_tonumber(L, -1);
    lua_pop(L, 1);
    return number;
}

const char *vm_text_at(lua_State *L, int table, const char *key) {
    lua_getfield(L, table, key);
    const char *text = lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : NULL;
    lua_pop(L, 1);
    return text;
}

json_t *vm_json_at(lua_State *L, int table, const char *key) {
    lua_getfield(L, table, key);
    json_t *value = vm_to_json(L, lua_gettop(L));
    lua_pop(L, 1);
    return value;
}

static json_t *table_to_json(lua_State *L, int table) {
    luaL_checkstack(L, 3, "a table is nested too deeply");
    int length = (int)lua_rawlen(L, table);
    json_t *value = length ? json_array() : json_object();
    for (int i = 1; i <= length; i++) {
        lua_rawgeti(L, table, i);
        json_array_append_new(value, vm_to_json(L, lua_gettop(L)));
        lua_pop(L, 1);
    }
    if (length) return value;
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1))
        if (lua_type(L, -2) == LUA_TSTRING)
            json_object_set_new(value, lua_tostring(L, -2), vm_to_json(L, lua_gettop(L)));
    return value;
}

json_t *vm_to_json(lua_State *L, int index) {
    double number = lua_tonumber(L, index);
    switch (lua_type(L, index)) {
    case LUA_TBOOLEAN: return json_boolean(lua_toboolean(L, index));
    case LUA_TSTRING: return text_to_json(lua_tostring(L, index));
    case LUA_TTABLE: return table_to_json(L, index);
    case LUA_TNUMBER:
        return number == floor(number) && fabs(number) < 0x1p53 ? json_integer((json_int_t)number)
                                                                : json_real(number);
    default: return NULL;
    }
}
