#include "worker/run.h"

#include "system/text.h"
#include "worker/observers.h"
#include "worker/vm.h"

#include <stdlib.h>

static uint32_t *streams; /* by spawn number */

static const worker *worker_of(lua_State *L) { return lua_touserdata(L, lua_upvalueindex(1)); }

static size_t check_spawn_number(lua_State *L) {
    double number = luaL_checknumber(L, 1);
    luaL_argcheck(L, number >= 1 && number <= (double)worker_of(L)->spawned_count, 1,
                  "a spawn number from 1 to run.count expected");
    return (size_t)number;
}

static int run_prefab(lua_State *L) {
    const worker *self = worker_of(L);
    flow_prefab prefab = flow_prefab_of(self->scene, self->spawned[check_spawn_number(L)]);
    lua_pushstring(L, prefab ? flow_prefab_name(self->scene, prefab) : NULL);
    return 1;
}

static int run_get(lua_State *L) {
    const worker *self = worker_of(L);
    flow_entity entity = self->spawned[check_spawn_number(L)];
    flow_property property = flow_find_property(self->scene, luaL_checkstring(L, 2));
    if (!property) return luaL_error(L, "there is no property \"%s\"", lua_tostring(L, 2));
    flow_value value[FLOW_MAX_VALUE_WORDS];
    if (flow_get(self->scene, entity, property, value) != FLOW_OK)
        return luaL_error(L, "%s", flow_scene_error(self->scene)->message);
    layout words = layout_of_type(flow_describe_property(self->scene, property)->type);
    for (uint32_t i = 0; i < words.count; i++) {
        if (flow_is_counted(words.types[i]))
            list_push(self, L, words.types[i], value[i]);
        else
            word_push_value(self, L, words.types[i], value[i]);
    }
    return (int)words.count;
}

static int run_stream(lua_State *L) {
    word_push(L, FLOW_INT, streams[check_spawn_number(L)]);
    return 1;
}

static int run_name(lua_State *L) {
    word_push(L, FLOW_NAME, word_from_text(worker_of(L), luaL_checkstring(L, 1)));
    return 1;
}

static flow_status copy_streams(flow_scene *scene, const flow_rows *rows, void *user) {
    (void)scene, (void)user;
    for (uint32_t i = 0; i < rows->count; i++) streams[rows->spawn_numbers[i]] = rows->streams[i];
    return FLOW_OK;
}

static void set_integer(lua_State *L, const char *key, double value) {
    word_push(L, FLOW_INT, value);
    lua_setfield(L, -2, key);
}

static void set_text(lua_State *L, const char *key, const char *text) {
    lua_pushstring(L, text);
    lua_setfield(L, -2, key);
}

/* As a list of run_calls.Source. */
static void push_sources(const worker *self) {
    lua_State *L = self->L;
    lua_newtable(L);
    log_source *source;
    for (size_t i = 0; (source = log_source_at(i)); i++) {
        lua_newtable(L);
        set_text(L, "name", source->about.name);
        set_text(L, "kind", source->about.kind == FACT_EVENT ? "event" : "call");
        set_integer(L, "code", source->code);
        set_integer(L, "words", source->about.words.count);
        set_integer(L, "outputs", source->output_words);
        if (source->host) {
            lua_pushlightuserdata(L, (void *)source->host);
            lua_setfield(L, -2, "address");
            observers_push_function(self, source);
            lua_setfield(L, -2, "classic");
        }
        lua_rawseti(L, -2, (int)i + 1);
    }
}

void run_push(worker *self) {
    static const luaL_Reg functions[] = {
        {"prefab", run_prefab}, {"get", run_get}, {"stream", run_stream}, {"name", run_name}, {0}};
    lua_State *L = self->L;
    streams = allocated(calloc(self->spawned_count + 1, sizeof *streams));
    vm_check(self, flow_each(self->scene, 0, copy_streams, NULL));
    lua_newtable(L);
    lua_pushlightuserdata(L, self);
    luaL_setfuncs(L, functions, 1);
    set_text(L, "vm", VM_NAMES[self->who.vm]);
    set_text(L, "variant", self->who.variant);
    set_integer(L, "size", (double)self->size);
    set_integer(L, "frames", (double)self->frames);
    set_integer(L, "warmup", (double)self->warmup);
    set_integer(L, "seed", vm_number_at(L, SLOT_SCENARIO, "seed"));
    set_integer(L, "count", (double)self->spawned_count);
    lua_pushnumber(L, self->dt);
    lua_setfield(L, -2, "dt");

    vm_push_helper(self, "run_calls", "add");
    lua_pushvalue(L, -2);
    push_sources(self);
    lua_pushlightuserdata(L, log_words);
    lua_pushboolean(L, self->who.kind == KIND_TUNED && self->who.vm == VM_LUAJIT);
    lua_call(L, 4, 1);
    lua_replace(L, SLOT_LOG);
}
